//! Which variables a state needs, and which blocks it has lost.
//!
//! A lost block stays lost, so it is enough to look wherever an execution may end, and before
//! garbage is dropped. Forgetting a variable can only make more blocks seem lost.

use std::rc::Rc;

use invar_ir::*;

use super::{Analysis, Point};
use crate::abstraction::Marking;
use crate::heap::{Base, Root, Sites, State};

/// The locals of one call that hold blocks by the IR's rule for leaks.
pub(super) struct Held {
    pub live: Vec<VarId>,
    /// In scope, and never read again.
    pub dead: Vec<VarId>,
}

impl Analysis<'_> {
    /// Before a statement, or after it but for its result if it is a call that `is_waiting`.
    pub(super) fn held(&mut self, point: Point, is_waiting: bool) -> Rc<Held> {
        let (program, context) = (self.world.program, &self.contexts[point.context]);
        let key = (context.function, point.node, 2 * point.statement + u32::from(is_waiting));
        if let Some(held) = self.held.get(&key) {
            return Rc::clone(held);
        }
        let (function, index) = (&program.functions[context.function], point.statement as usize);
        let node = &function.nodes[point.node];
        let mut live = live_before(
            &program.exprs,
            &context.layout.live,
            node,
            index + usize::from(is_waiting),
        );
        if is_waiting {
            live.retain(|&variable| Some(variable) != node.statements[index].target());
        }
        let variable =
            |place| if let Place::Variable(variable) = place { Some(variable) } else { None };
        let mut dead: Vec<VarId> =
            program.symbols.locals(node.scope).filter_map(variable).collect();
        // A start function stands for a caller, which keeps all that it has.
        if context.caller.is_none() && context.tag.is_none() {
            dead.extend(&function.locals);
        }
        let own = VariableStorage::Local(context.function);
        dead.retain(|it| program.variables[*it].storage == own && !live.contains(it));
        self.work += 200 + 20 * (live.len() + dead.len()) as u64;
        Rc::clone(self.held.entry(key).or_insert(Rc::new(Held { live, dead })))
    }

    /// Forgets the locals of the running call that neither hold a block nor are read again.
    pub(super) fn prune(&self, point: Point, held: &Held, state: &mut State) {
        let own = VariableStorage::Local(self.contexts[point.context].function);
        state.roots.retain(|(root, value)| match *root {
            Root::Variable(variable) if self.world.program.variables[variable].storage == own => {
                let holds =
                    self.has_leak_checks && value.base().is_some_and(|it| it.node().is_some());
                held.live.contains(&variable) || holds && held.dead.contains(&variable)
            }
            _ => true,
        });
    }

    /// Forgets the variables that are not needed at a point, and notes what has leaked by then.
    pub fn release(&mut self, point: Point, state: &mut State) {
        self.release_at(point, false, state);
    }

    /// The same before a statement, or during it if it is a call that `is_waiting`.
    pub fn release_at(&mut self, point: Point, is_waiting: bool, state: &mut State) {
        let held = self.held(point, is_waiting);
        self.prune(point, &held, state);
        self.work += 2 * state.weight();
        if !self.has_leak_checks {
            return;
        }
        let waiting = &self.contexts[point.context].dead;
        let is_dead = |root: Root| match root {
            Root::Variable(it) if !self.abstraction.settings.keeps_dead => {
                held.dead.contains(&it) || waiting.contains(&it)
            }
            _ => false,
        };
        let mut marking = Marking::new(&state.graph);
        let holders =
            state.roots.iter().filter(|it| !is_dead(it.0) && !matches!(it.0, Root::Ghost(_)));
        holders.filter_map(|it| it.1.base()).for_each(|base| marking.hold(base));
        let given = state.graph.nodes.iter().enumerate().filter(|it| it.1.is_given());
        given.for_each(|(node, _)| marking.hold(Base::of_node(node)));
        state.roots.retain(|(root, value)| {
            let Some(base) = value.base().filter(|_| is_dead(*root)) else { return true };
            let is_live = |node: usize| state.graph.nodes[node].sites() != Sites::default();
            let is_needed = base.node().is_some_and(|node| is_live(node) && !marking.is_held(node));
            marking.hold(base);
            is_needed
        });
        let lost = marking.lost();
        self.note_lost(lost);
    }

    /// Notes that an execution may end in a state.
    pub fn end(&mut self, point: Point, mut state: State) {
        if self.has_leak_checks {
            self.release(point, &mut state);
        }
    }

    pub fn note_lost(&mut self, lost: Sites) {
        let sites = self.world.program.allocations.iter_enumerated().filter(|_| lost.0 != 0);
        for (_, site) in sites.filter(|it| lost.contains(it.0)) {
            if let Lifetime::Heap { leak: Some(check) } = site.lifetime {
                self.alarm(check);
            }
        }
    }
}
