//! The questions that need a solver or the costly domains, which only the full worker links.

use std::cell::RefCell;
use std::rc::Rc;

use invar::Session;
use invar::protocol::{News, Request};

use crate::refinement::Refining;
use crate::verification::{Errand, errand, portion_of};

/// The refinement loop, which goes on from one question to the next.
pub(crate) type Kept = Rc<RefCell<Option<Refining>>>;
pub(crate) type Explain = fn(&Session, &Kept, Request) -> Option<Errand>;

pub(crate) fn explain(session: &Session, kept: &Kept, question: Request) -> Option<Errand> {
    Some(match question {
        Request::Fixpoint { request, setups } => {
            let (mut tasks, mut recordings) = (Vec::new(), Vec::new());
            tasks.extend(setups.into_iter().rev().map(|setup| session.fixpoint(setup)));
            Box::new(move || {
                let Some(task) = tasks.last_mut() else {
                    return Some(News::Fixpoint(request, Some(std::mem::take(&mut recordings))));
                };
                let Some(recording) = portion_of(task)? else {
                    return Some(News::Fixpoint(request, None));
                };
                recordings.push(recording);
                tasks.pop();
                None
            })
        }
        Request::Condition(of) => {
            errand(session.condition(of.check), move |it| News::Condition(of, it.flatten()))
        }
        Request::Certificate => {
            errand(session.certificate(), |text| News::Certificate(text.flatten()))
        }
        Request::Dependence(focus) => errand(session.dependence(&focus), move |it| {
            News::Dependence(focus.clone(), it.flatten())
        }),
        Request::Stages(focus) => errand(session.stages(&focus), move |sizes| {
            News::Stages(focus.clone(), sizes.filter(|it| !it.is_empty()))
        }),
        Request::Listing(focus, stage) => errand(session.c_text(stage, &focus), move |text| {
            News::Listing(focus.clone(), stage, text)
        }),
        Request::HasShapes => {
            let applies = session.has_shapes();
            Box::new(move || Some(News::HasShapes(applies)))
        }
        Request::Heaps => errand(session.heaps(), News::Heaps),
        Request::Refine { request, predicates, rounds } => {
            let same = kept.take().filter(|it| it.predicates == predicates);
            kept.replace(Some(same.unwrap_or_else(|| Refining::new(session, predicates))));
            let kept = Rc::clone(kept);
            Box::new(move || {
                Some(News::Refinement(request, kept.borrow_mut().as_mut()?.work(rounds as usize)?))
            })
        }
        _ => return None,
    })
}
