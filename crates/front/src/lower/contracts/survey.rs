//! What must be known of the typed tree before it is lowered.

use std::rc::Rc;

use invar_base::IndexSet;

use crate::lower::Lowerer;
use crate::module::{Constant, External, Piece};
use crate::tree::{
    Content, Footprint, LabelId, Loop, RoutineId, Statement, StatementKind, Term, TermKind,
};

/// Visits each statement in a list or inside one of them, and each of their whole expressions.
struct Walk<'v> {
    statement: &'v mut dyn FnMut(&Statement),
    term: &'v mut dyn FnMut(&Term),
}

impl Walk<'_> {
    fn statements(&mut self, statements: &[Statement]) {
        use StatementKind::*;
        for statement in statements {
            (self.statement)(statement);
            match &statement.kind {
                Expression(term) | Prepare(term) | ComputedGoto(term) | Return(Some(term)) => {
                    self.term(term);
                }
                Declare(_, Some(initializer)) => {
                    for part in &initializer.parts {
                        if let Content::Value { term, .. } = &part.content {
                            self.term(term);
                        }
                    }
                }
                Block(block) => self.statements(&block.statements),
                If(arms, otherwise) => {
                    arms.iter().for_each(|(condition, _)| self.term(condition));
                    let blocks = arms.iter().map(|(_, block)| block).chain(otherwise);
                    blocks.for_each(|block| self.statements(&block.statements));
                }
                Loop(repetition) => self.repetition(repetition),
                Switch(switch) => {
                    self.term(&switch.value);
                    self.statements(&switch.body.statements);
                }
                _ => {}
            }
        }
    }

    fn repetition(&mut self, Loop { condition, step, body, .. }: &Loop) {
        condition.iter().chain(step).for_each(|term| self.term(term));
        self.statements(&body.statements);
    }

    fn term(&mut self, term: &Term) {
        (self.term)(term);
        self.blocks_in(term);
    }

    fn blocks_in(&mut self, term: &Term) {
        if let TermKind::Statements(block, _) = &term.kind {
            self.statements(&block.statements);
        }
        if term.writes == Footprint::EVERYTHING {
            term.kind.visit_operands(&mut |operand| self.blocks_in(operand));
        }
    }
}

/// What some statements write, and which labels they have and jump to.
#[derive(Default)]
pub struct Survey {
    pub writes: Footprint,
    pub labels: Vec<LabelId>,
    pub jumps: Vec<LabelId>,
}

impl Survey {
    pub fn of_statements(statements: &[Statement]) -> Self {
        Self::new(&|walk| walk.statements(statements))
    }

    pub fn of_loop(repetition: &Loop) -> Self {
        Self::new(&|walk| walk.repetition(repetition))
    }

    fn new(start: &dyn Fn(&mut Walk)) -> Self {
        let (mut found, mut writes) = (Self::default(), Footprint::NOTHING);
        let statement = &mut |statement: &Statement| match &statement.kind {
            StatementKind::Declare(local, _) => {
                found.writes = found.writes.with(Footprint::of(*local))
            }
            StatementKind::Label(label) => found.labels.push(*label),
            StatementKind::Goto(label) => found.jumps.push(*label),
            StatementKind::Switch(switch) => {
                found.jumps.extend(switch.cases.iter().map(|case| case.2).chain(switch.default));
            }
            _ => {}
        };
        start(&mut Walk { statement, term: &mut |term| writes = writes.with(term.writes) });
        Self { writes: found.writes.with(writes), ..found }
    }
}

impl Lowerer<'_, '_> {
    /// Finds out whether there are contracts at all, so that other programs pay nothing for them.
    pub fn survey_contracts(&mut self) {
        if !self.is_thorough() {
            return;
        }
        self.share_contracts_of_aliases();
        let (routines, theory) = (&self.module.routines, &self.module.theory);
        let mut behaviors = routines.iter().flat_map(|routine| &routine.contract.behaviors);
        let mut has_frames = behaviors.any(|behavior| behavior.assigns.is_some());
        let mut is_on = routines.iter().any(|routine| !routine.contract.is_empty())
            || theory.laws.len() + theory.type_invariants.len() + theory.unsupported.len() > 0;
        let bodies = || routines.iter().filter_map(|routine| routine.body.as_ref());
        let statement = &mut |statement: &Statement| match &statement.kind {
            StatementKind::Assertion(_) => is_on = true,
            StatementKind::Loop(repetition) => {
                is_on |= super::loops::is_annotated(&repetition.contract);
                has_frames |= repetition.contract.assigns.is_some();
            }
            _ => {}
        };
        let mut walk = Walk { statement, term: &mut |_| {} };
        bodies().for_each(|body| walk.statements(&body.block.statements));
        if !is_on {
            return;
        }
        let mut addressed = self.addressed_routines();
        addressed.retain(|&id| !routines[routines[id].alias.unwrap_or(id)].contract.is_empty());
        self.contracts.addressed = addressed.into_iter().collect();
        (self.contracts.is_on, self.contracts.has_frames) = (true, has_frames);
        self.choose_definitions();
    }

    /// An alias is one more declaration of the function that it names.
    fn share_contracts_of_aliases(&mut self) {
        let routines = &mut self.module.routines;
        for id in routines.indices() {
            if let Some(target) = routines[id].alias {
                let own = Rc::unwrap_or_clone(std::mem::take(&mut routines[id].contract));
                Rc::make_mut(&mut routines[target].contract).absorb(own);
            }
        }
    }

    /// The functions that a pointer may call.
    pub fn addressed_routines(&self) -> IndexSet<RoutineId> {
        let images = self.module.globals.iter().filter_map(|global| global.initial.as_ref());
        let initial = images.flat_map(|image| &image.pieces).filter_map(|(_, piece)| match piece {
            Piece::Value(_, Constant::Address(External::Routine(routine), _)) => Some(*routine),
            _ => None,
        });
        let mut addressed: IndexSet<_> = initial.collect();
        let term = &mut |term: &Term| visit_addressed(term, &mut |it| _ = addressed.insert(it));
        let mut walk = Walk { statement: &mut |_| {}, term };
        let bodies = self.module.routines.iter().filter_map(|routine| routine.body.as_ref());
        bodies.for_each(|body| walk.statements(&body.block.statements));
        addressed
    }
}

/// The functions that a term names other than to call them.
fn visit_addressed(term: &Term, visit: &mut dyn FnMut(RoutineId)) {
    match &term.kind {
        TermKind::Routine(routine) => visit(*routine),
        TermKind::Call { callee, arguments } if callee.as_routine().is_some() => {
            arguments.iter().for_each(|argument| visit_addressed(argument, visit));
        }
        kind => kind.visit_operands(&mut |operand| visit_addressed(operand, visit)),
    }
}
