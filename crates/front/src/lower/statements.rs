//! Statements. Each that the user wrote starts a node, and so does each condition.

use invar_ir::{Case, CheckKind, Exit, Failure, NodeId, Role, Span};

use super::Lowerer;
use super::conditions::Demand;
use super::places::{Location, Memory};
use crate::tree::{Block, Footprint, LabelId, Loop, Statement, StatementKind, Switch, Term};

/// Where `break` and `continue` go, each with how many blocks are open there.
#[derive(Clone, Copy, Default)]
pub struct JumpTargets {
    on_break: Option<(NodeId, usize)>,
    on_continue: Option<(NodeId, usize)>,
}

impl Lowerer<'_, '_> {
    pub(super) fn statements(&mut self, statements: &[Statement]) {
        let mut declaration = None;
        for statement in statements {
            self.statement(statement, declaration == Some(statement.span));
            let declares =
                matches!(statement.kind, StatementKind::Prepare(_) | StatementKind::Declare(..));
            declaration = declares.then_some(statement.span);
        }
    }

    fn block(&mut self, block: &Block) {
        self.enter_block(block.id);
        self.statements(&block.statements);
        self.exit_block();
    }

    fn statement(&mut self, Statement { kind, span }: &Statement, is_same_declaration: bool) {
        let is_step = match kind {
            StatementKind::Declare(..) | StatementKind::Prepare(_) => !is_same_declaration,
            StatementKind::DeclareStatic(_) | StatementKind::Label(_) | StatementKind::Block(_) => {
                false
            }
            StatementKind::If(..) | StatementKind::Loop(_) | StatementKind::Switch(_) => false,
            StatementKind::Assertion(_) => self.contracts.is_on,
            _ => true,
        };
        if is_step {
            self.step(Role::Statement, *span);
        }
        let temporaries = self.frame.temporaries.len();
        match kind {
            StatementKind::Expression(term) | StatementKind::Prepare(term) => self.discard(term),
            StatementKind::Declare(local, initializer) => {
                self.declare(*local, initializer.as_ref())
            }
            StatementKind::DeclareStatic(global) => {
                let place = self.global_place(*global);
                self.make_visible(place);
            }
            StatementKind::Block(block) => self.block(block),
            StatementKind::If(arms, otherwise) => self.if_chain(arms, otherwise.as_ref()),
            StatementKind::Loop(repetition) => self.repetition(repetition, *span),
            StatementKind::Switch(switch) => self.switch(switch),
            StatementKind::Label(label) => {
                let node = self.label_node(*label);
                self.flow_into(node);
                self.node().span = *span;
                self.note_label(*label, *span);
            }
            StatementKind::Goto(label) => {
                self.jump(*label);
                self.frame.current = self.new_node();
            }
            StatementKind::ComputedGoto(address) => self.computed_goto(address, *span),
            StatementKind::Break => self.leave_to(self.frame.targets.on_break),
            StatementKind::Continue => self.leave_to(self.frame.targets.on_continue),
            StatementKind::Return(value) => self.return_from_function(value.as_ref(), *span),
            StatementKind::Assertion(clause) if self.contracts.is_on => self.assertion(clause),
            StatementKind::Assertion(_) => {}
        }
        self.end_temporaries(temporaries);
    }

    /// Ends the temporary objects of a full expression, which are all but the first `kept`.
    fn end_temporaries(&mut self, kept: usize) {
        for object in self.frame.temporaries.split_off(kept) {
            self.emit(invar_ir::Statement::Leave(object));
        }
    }

    /// The step that tests a condition.
    fn test(&mut self, condition: &Term, then: NodeId, otherwise: NodeId) {
        self.step(Role::Condition, condition.span);
        let (kept, outcomes) = (self.frame.temporaries.len(), [self.new_node(), self.new_node()]);
        self.branch(condition, outcomes[0], outcomes[1]);
        let made = self.frame.temporaries.split_off(kept);
        for (outcome, target) in outcomes.into_iter().zip([then, otherwise]) {
            self.resume(outcome);
            made.iter().for_each(|&object| self.emit(invar_ir::Statement::Leave(object)));
            self.go_to(target);
        }
    }

    fn leave_to(&mut self, target: Option<(NodeId, usize)>) {
        let (node, kept) = target.expect("typing has found the loop or the switch");
        self.leave_blocks(kept, true);
        self.close(Exit::Goto(node));
    }

    /// The span of a block that only calls `__assert_fail`.
    fn failing_block(&mut self, block: &Block) -> Option<Span> {
        let [Statement { kind: StatementKind::Expression(term), .. }] = &block.statements[..]
        else {
            return None;
        };
        self.failed_assertion(term)
    }

    #[inline(never)]
    fn if_chain(&mut self, arms: &[(Term, Block)], otherwise: Option<&Block>) {
        if let ([(condition, then)], Some(otherwise)) = (arms, otherwise)
            && then.statements.is_empty()
            && let Some(span) = self.failing_block(otherwise)
        {
            self.step(Role::Condition, condition.span);
            return self.demand(condition, Demand::Assert(span, condition.span));
        }
        let done = self.new_node();
        for (condition, block) in arms {
            let (then, next) = (self.new_node(), self.new_node());
            self.test(condition, then, next);
            self.resume(then);
            self.block(block);
            self.go_to(done);
            self.resume(next);
        }
        otherwise.into_iter().for_each(|block| self.block(block));
        self.flow_into(done);
    }

    #[inline(never)]
    fn repetition(&mut self, repetition: &Loop, header: Span) {
        let Loop { condition, step, body, tests_first, contract } = repetition;
        let [head, start, next, again, done] = [(); 5].map(|()| self.new_node());
        let open = self.begin_loop(repetition, head, header);
        let is_once = |term| self.module.evaluator(false).truth(term) == Some(false);
        let position = (!condition.as_ref().is_some_and(is_once)).then(|| {
            self.frame.loops.push(invar_ir::Loop { head, header, contract: None });
            self.frame.loops.len() - 1
        });
        if *tests_first {
            self.loop_test(condition.as_ref(), header, start, done);
            self.resume(start);
        }
        let (outer, depth) = (self.frame.targets, self.frame.blocks.len());
        self.frame.targets =
            JumpTargets { on_break: Some((done, depth)), on_continue: Some((next, depth)) };
        self.block(body);
        self.frame.targets = outer;
        self.flow_into(next);
        if let Some(step) = step {
            self.step(Role::Statement, step.span);
            let kept = self.frame.temporaries.len();
            self.discard(step);
            self.end_temporaries(kept);
        }
        match tests_first {
            true => self.go_to(again),
            false => self.loop_test(condition.as_ref(), header, again, done),
        }
        self.resume(again);
        let contract = self.end_round(contract, head, open);
        if let Some(position) = position {
            self.frame.loops[position].contract = contract;
        }
        self.resume(done);
    }

    fn loop_test(
        &mut self,
        condition: Option<&Term>,
        header: Span,
        then: NodeId,
        otherwise: NodeId,
    ) {
        match condition {
            Some(condition) => self.test(condition, then, otherwise),
            None => {
                self.step(Role::Condition, header);
                self.go_to(then);
            }
        }
    }

    /// A node that jumps to a label from where we are.
    fn way_to(&mut self, label: LabelId) -> NodeId {
        let (origin, start) = (self.frame.current, self.new_node());
        self.resume(start);
        self.jump(label);
        self.frame.current = origin;
        start
    }

    #[inline(never)]
    fn switch(&mut self, Switch { value, cases, default, body }: &Switch) {
        self.step(Role::Condition, value.span);
        let kept = self.frame.temporaries.len();
        let (mut value, done) = (self.value(value), self.new_node());
        if self.frame.temporaries.len() > kept {
            value = self.snapshot(value);
            self.end_temporaries(kept);
        }
        let outer = self.frame.targets;
        self.frame.targets.on_break = Some((done, self.frame.blocks.len()));
        // The body's locals start to live once, and not on the way to each case.
        self.enter_block(body.id);
        let cases = cases.iter().map(|(least, greatest, label)| Case {
            least: least.clone(),
            greatest: greatest.clone(),
            target: self.way_to(*label),
        });
        let cases: Vec<Case> = cases.collect();
        let past = self.new_node();
        let default = default.map_or(past, |label| self.way_to(label));
        self.node().exit = match self.build.as_int(value) {
            Some(known) => {
                let case =
                    cases.iter().find(|case| case.least <= *known && *known <= case.greatest);
                Exit::Goto(case.map_or(default, |case| case.target))
            }
            None => Exit::Switch { value, cases, default },
        };
        self.resume(past);
        self.leave_to(self.frame.targets.on_break);
        self.statements(&body.statements);
        self.exit_block();
        self.frame.targets = outer;
        self.flow_into(done);
    }

    #[inline(never)]
    fn computed_goto(&mut self, address: &Term, span: Span) {
        let value = self.value(address);
        let mut labels = self.body().declarations.addressed_labels.clone();
        labels.sort();
        labels.dedup();
        let cases = labels.into_iter().map(|label| {
            let address = label.index() + 1;
            Case { least: address.into(), greatest: address.into(), target: self.way_to(label) }
        });
        let (cases, default) = (cases.collect(), self.new_node());
        let known = self.build.truth(true);
        let wording = |_: &mut Lowerer| {
            (
                "this jumps to a label".into(),
                Failure::Plain("this jumps to an address that is no label".into()),
            )
        };
        self.show_check(CheckKind::Dangling, span.into(), known, wording);
        self.node().exit = Exit::Switch { value, cases, default };
        self.resume(default);
        let unknown = self.build.not(known);
        self.guard(CheckKind::Dangling, span.into(), unknown, wording);
        self.close(Exit::Halt(None));
    }

    #[inline(never)]
    pub(super) fn return_from_function(&mut self, term: Option<&Term>, span: Span) {
        let result = self.program.functions[self.frame.id].result;
        let mut value = match (term, self.frame.result_address, result) {
            (Some(term), Some(address), _) => {
                let value = self.value(term);
                self.write(Location::Memory(Memory::named(address, span)), term.ty, value);
                None
            }
            (Some(term), None, Some(_)) => Some(self.value(term)),
            (None, None, Some(ty)) if self.frame.is_main => Some(self.build.zero(ty)),
            _ => {
                term.into_iter().for_each(|term| self.discard(term));
                None
            }
        };
        if self.has_cleanups() {
            value = value.map(|value| self.protect(value, Footprint::EVERYTHING));
            self.leave_blocks(0, false);
        }
        let value = self.watch_return(value, span);
        let is_closing_brace = self.frame.body.as_ref().is_some_and(|it| it.closing_brace == span);
        let value = self.end_contract(value, is_closing_brace);
        self.close(Exit::Return(value));
    }
}
