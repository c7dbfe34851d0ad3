//! Best transformers: a state on its way to a point waits until its numbers are the most precise
//! that cover its block.
//!
//! A block is all since the last join or loop head, so its statements are abstracted together.

use invar_ir::{NodeId, Origin, Role};

use super::{Analysis, State};
use crate::symbolic::{Bilateral, Progress};

pub struct Sharpening {
    target: NodeId,
    state: State,
    search: Bilateral,
    /// How much of the search's work has been charged.
    paid: u64,
}

impl Analysis<'_> {
    /// Delivers a state to a node, at once or when it is the best.
    pub(super) fn send(&mut self, target: NodeId, state: State) {
        let (cx, is_hurried, frame) = (self.cx, self.is_hurried(), self.frame());
        let (function, plan) = (&cx.program.functions[frame.function], frame.plan);
        let order = &plan.order;
        if let Some(tools) = cx.tools.filter(|_| cx.settings.best_transformers && !is_hurried)
            && function.origin == Origin::User
            && (function.nodes[target].role != Role::Hidden || order.is_head(target))
            && let Some(search) = (tools.start_best)(&state.numbers, cx.program, tools.oracle)
        {
            return self.sharpening.push_back(Sharpening { target, state, search, paid: 0 });
        }
        self.deliver(order.position_of[target], state);
    }

    pub(super) fn sharpen(&mut self, mut job: Sharpening) {
        let Some(tools) = self.cx.tools else { return };
        let progress = (tools.step_best)(&mut job.search);
        self.cx.charge(job.search.work - std::mem::replace(&mut job.paid, job.search.work));
        if let Some(observer) = &mut self.observer {
            observer.sharpen(self.cx, job.target, &job.state, &job.search, &progress);
        }
        match progress {
            Progress::Impossible => {}
            Progress::Done => {
                job.state.numbers.improve(job.search.upper);
                let position = self.frame().plan.order.position_of[job.target];
                self.deliver(position, job.state);
            }
            _ => self.sharpening.push_front(job),
        }
    }
}
