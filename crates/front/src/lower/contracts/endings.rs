//! How a call ends: `exits`, `decreases` and `terminates`.
//!
//! An `exits` clause is checked at its function's own calls of `exit`. Before any other call that
//! may exit, the function says in a hidden global which part of the clause would then be false, and
//! each `exit` looks at that.

use invar_base::IndexSet;
use invar_ir::{
    Callee, CheckId, CheckKind, Comparison, Exit, ExprId, ExprKind, FunctionId, NodeId, Origin,
    Scalar, Span, Statement, VarId,
};

use super::CallNote;
use super::clauses::{Checked, Claim};
use super::graph::Graph;
use crate::logic::Contract;
use crate::lower::Lowerer;
use crate::lower::logic::Scene;
use crate::tree::RoutineId;

const NUMBER: Scalar = Scalar::unsigned(32);

/// What one function says of its end.
#[derive(Default)]
pub struct Endings {
    /// Where it must terminate, if it says so.
    pub condition: Option<ExprId>,
    termination: Option<CheckId>,
    /// The checks of each loop that has a variant, by its head.
    pub variants: Vec<(NodeId, [CheckId; 2])>,
    /// The value of `decreases` on entry.
    measure: Option<ExprId>,
    recursion: Vec<CheckId>,
    exits: Vec<Checked>,
    /// Why it may not terminate, where that is plain from one of its calls.
    pub obstacle: Option<String>,
}

pub struct Analysis {
    /// For each component of the call graph, the checks that its termination rests on, or why
    /// there are none.
    premises: Vec<Result<IndexSet<CheckId>, String>>,
    /// The global that says which part of an `exits` clause is false, and the function that looks.
    watch: Option<(VarId, FunctionId)>,
    /// For each number in that global from 1: the check, and its failure unless that is in doubt.
    watched: Vec<(CheckId, Option<String>)>,
}

impl Analysis {
    pub fn new(graph: &Graph) -> Self {
        Self {
            premises: Vec::with_capacity(graph.components.len()),
            watch: None,
            watched: Vec::new(),
        }
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn begin_endings(&mut self, contract: &Contract, scene: &Scene) {
        let (on_entry, always) = (scene.back_at(scene.pre), self.build.truth(true));
        let mut claim = Claim::new(CheckKind::Postcondition, "the `exits` clause");
        for behavior in contract.behaviors.iter().filter(|it| !it.exits.is_empty()) {
            self.enter_behavior(&mut claim, behavior, scene);
            for clause in behavior.exits.iter().filter(|it| it.mode != crate::logic::Mode::Admit) {
                for part in self.prepare_clause(clause, scene, &mut claim) {
                    self.emit_clause_check(part.check, always, part.message.clone());
                    self.frame.ledger.endings.exits.push(part);
                }
            }
        }
        if let Some(first) = contract.terminates.first().filter(|_| self.makes(CheckKind::Variant))
        {
            let conditions =
                contract.terminates.iter().map(|it| self.meaning(&it.formula, &on_entry));
            match conditions.collect::<Result<Vec<_>, _>>() {
                Ok(conditions) => {
                    let condition = self.connect_all(false, &conditions);
                    let name = &self.program.functions[self.frame.id].name;
                    let claim = match self.build.as_truth(condition) {
                        Some(true) => format!("`{name}` terminates"),
                        _ => {
                            format!("`{name}` terminates if `{}`", self.excerpt(first.formula.span))
                        }
                    };
                    let check = self.check_at(CheckKind::Variant, first.span.into(), claim);
                    self.emit_clause_check(check, always, String::new());
                    self.frame.ledger.endings.condition = Some(self.as_plain(condition));
                    self.frame.ledger.endings.termination = Some(check);
                }
                Err(reason) => self.leave_undecided(CheckKind::Variant, first.span, &reason.text),
            }
        }
        if let Some(clause) = &contract.decreases {
            match self.meaning(&clause.formula, &on_entry) {
                Ok(measure) => {
                    self.frame.ledger.endings.measure = Some(measure);
                    // With no recursive call there is nothing more to show.
                    let checks = self.check_recursion_measure(None);
                    self.frame.ledger.endings.recursion.extend(checks.into_iter().flatten());
                }
                Err(reason) => self.leave_undecided(CheckKind::Variant, clause.span, &reason.text),
            }
        }
    }

    fn check_recursion_measure(&mut self, measures: Option<[ExprId; 2]>) -> Option<[CheckId; 2]> {
        let (contract, measures) =
            (self.own_contract()?, measures.unwrap_or_else(|| [1, 0].map(|it| self.whole(it))));
        let occasions = [" where it leads to a recursive call", "in a recursive call"];
        self.check_measure(contract.decreases.as_ref()?, "the measure", occasions, measures)
    }

    /// Must come just before the program is ended by `exit`.
    pub fn note_exit(&mut self) {
        if self.contracts.is_on && !self.frame.is_pure {
            let parts = std::mem::take(&mut self.frame.ledger.endings.exits);
            parts
                .iter()
                .for_each(|it| self.emit_clause_check(it.check, it.holds, it.message.clone()));
            self.frame.ledger.endings.exits = parts;
            let hole = self.hole();
            self.frame.ledger.exits.push(hole);
        }
    }

    /// Whether the function has said that it never exits, so that its own check fails first.
    pub(super) fn never_exits(&self, function: FunctionId) -> bool {
        let mut parts =
            self.contracts.open[function].iter().flat_map(|it| &it.ledger.endings.exits);
        parts.any(|part| self.build.as_truth(part.holds) == Some(false))
    }

    pub(super) fn check_calls(&mut self, graph: &Graph, analysis: &mut Analysis) {
        let calls = std::mem::take(&mut self.frame.ledger.calls);
        let parts = std::mem::take(&mut self.frame.ledger.endings.exits);
        let first = analysis.watched.len();
        if calls.iter().any(|call| graph.deeds(graph.vertex(call.callee)).exits) {
            for part in &parts {
                let message = self.is_settled(part.holds).then(|| part.message.clone());
                analysis.watched.push((part.check, message));
            }
        }
        for call in &calls {
            self.fill(call.hole, &mut |this| {
                if graph.is_recursive(this.frame.id, call.callee) {
                    this.check_recursive_call(call);
                }
                if let Some((routine, arguments)) = &call.called {
                    this.check_callee_terminates(*routine, arguments);
                }
                if !parts.is_empty() && graph.deeds(graph.vertex(call.callee)).exits {
                    this.watch_exits(call, &parts, first, analysis);
                }
            });
        }
        (self.frame.ledger.calls, self.frame.ledger.endings.exits) = (calls, parts);
    }

    /// Whether no call can change a condition.
    fn is_settled(&self, holds: ExprId) -> bool {
        let exprs = &self.build.exprs;
        let is_global = |part| matches!(exprs[part].kind, ExprKind::Var(id) if !self.is_local(invar_ir::Place::Variable(id)));
        !exprs.has_logic(holds) && !self.asks_of_present(holds) && !exprs.walk(holds).any(is_global)
    }

    fn watch_exits(
        &mut self,
        call: &CallNote,
        parts: &[Checked],
        first: usize,
        analysis: &mut Analysis,
    ) {
        let (watch, _) = *analysis.watch.get_or_insert_with(|| {
            (
                self.own_global(NUMBER),
                self.add_function("exit".into(), Origin::Generated, call.span, None),
            )
        });
        let now = self.read_variable(watch);
        let before = self.snapshot(now);
        for (position, part) in parts.iter().enumerate().rev() {
            let number = self.build.int(NUMBER, first + position + 1);
            let holds =
                if self.is_settled(part.holds) { part.holds } else { self.build.truth(false) };
            let holds = self.as_plain(holds);
            let value = self.build.select(holds, now, number);
            self.emit(Statement::Assign(watch, value));
        }
        self.frame.nodes[call.node].statements.insert(1, Statement::Assign(watch, before));
    }

    pub(super) fn check_callers_exits(&mut self, analysis: &Analysis) {
        if let Some((_, function)) = analysis.watch {
            let (callee, span) = (Callee::Direct(function), self.node().span);
            self.emit(Statement::Call { result: None, callee, arguments: Vec::new(), span });
        }
    }

    pub(super) fn make_exit_checks(&mut self, analysis: &Analysis) {
        let Some((watch, function)) = analysis.watch else { return };
        for id in self.contracts.open.indices() {
            let Some(frame) = self.contracts.open[id].take() else { continue };
            self.frame = frame;
            for hole in self.frame.ledger.exits.clone() {
                self.fill(hole, &mut |this| this.check_callers_exits(analysis));
            }
            self.put_aside();
        }
        self.open_frame(function, None);
        for (position, (check, message)) in analysis.watched.iter().enumerate() {
            let (watch, number) = (self.read_variable(watch), self.build.int(NUMBER, position + 1));
            let holds = self.build.compare(Comparison::NotEqual, watch, number);
            match message {
                Some(message) => self.emit_clause_check(*check, holds, message.clone()),
                None => self.check_softly(*check, holds),
            }
        }
        self.close(Exit::Return(None));
        self.close_frame();
    }

    fn check_recursive_call(&mut self, call: &CallNote) {
        let (text, line) = (self.excerpt(call.span), self.module.sources.locate(call.span).line);
        let contract = call.called.as_ref().and_then(|(routine, _)| self.contract_of(*routine));
        let clause = contract.as_ref().and_then(|contract| contract.decreases.as_ref());
        let after = clause.zip(call.called.as_ref()).and_then(|(clause, (_, arguments))| {
            self.meaning(&clause.formula, &Scene::of_call(arguments.iter().copied())).ok()
        });
        if let Some((before, after)) = self.frame.ledger.endings.measure.zip(after) {
            self.check_recursion_measure(Some([before, after]));
            return;
        }
        let reason =
            format!("the recursive call `{text}` on line {line} has no `decreases` clause");
        if let Some(&check) = self.frame.ledger.endings.recursion.last() {
            self.give_up(check, &reason);
        }
        self.frame.ledger.endings.obstacle.get_or_insert(reason);
    }

    /// A callee that terminates only for some arguments must get those.
    pub(super) fn check_callee_terminates(&mut self, routine: RoutineId, arguments: &[ExprId]) {
        let Some(contract) = self.contract_of(routine).filter(|it| !it.terminates.is_empty())
        else {
            return;
        };
        let scene = Scene::of_call(arguments.iter().copied());
        let conditions =
            contract.terminates.iter().filter_map(|it| self.meaning(&it.formula, &scene).ok());
        let conditions: Vec<_> = conditions.collect();
        let does_end = self.connect_all(false, &conditions);
        let endings = &mut self.frame.ledger.endings;
        match (self.build.as_truth(does_end), endings.termination.zip(endings.condition)) {
            (Some(true), _) => {}
            (None, Some((check, must_end))) => {
                let holds = self.implies(must_end, does_end);
                self.check_softly(check, holds);
            }
            _ => {
                let name = &self.module.routines[routine].name;
                endings.obstacle.get_or_insert(format!("`{name}` need not terminate"));
            }
        }
    }

    /// Makes a check unknown, for a reason.
    pub(super) fn give_up(&mut self, check: CheckId, reason: &str) {
        if !self.contracts.undecided.contains(&check) {
            let claim = &mut self.program.checks[check].claim;
            *claim = format!("Invar cannot show that {claim}: {reason}");
            self.contracts.undecided.push(check);
        }
    }

    /// A function terminates if its loops have variants, its recursions have measures, and its
    /// callees terminate. The library's functions do.
    pub(super) fn check_termination(&mut self, graph: &Graph, analysis: &mut Analysis) {
        if self.contracts.open.iter().flatten().all(|it| it.ledger.endings.termination.is_none()) {
            return;
        }
        for (number, component) in graph.components.iter().enumerate() {
            let mut all: Result<_, String> = Ok(IndexSet::default());
            for &vertex in component {
                let callees = graph.successors[vertex].iter().map(|&it| graph.component_of[it]);
                let callees =
                    callees.filter(|&it| it != number).map(|it| analysis.premises[it].clone());
                for more in callees.chain([self.own_premises(vertex)]) {
                    all = all.and_then(|mut all| {
                        all.extend(more?);
                        Ok(all)
                    });
                }
            }
            let frames =
                component.iter().filter_map(|&it| self.contracts.open.raw.get(it)?.as_ref());
            let claims = frames
                .filter_map(|it| it.ledger.endings.termination.zip(it.ledger.endings.condition));
            let claims: Vec<_> =
                claims.filter(|it| self.build.as_truth(it.1) != Some(false)).collect();
            for &(check, _) in &claims {
                match &all {
                    Ok(premises) => {
                        let others = claims.iter().map(|it| it.0).filter(|&it| it != check);
                        self.program
                            .premises
                            .extend(premises.iter().copied().chain(others).map(|it| (check, it)));
                    }
                    Err(reason) => self.give_up(check, reason),
                }
            }
            let is_claimed = !claims.is_empty();
            analysis.premises.push(if is_claimed {
                Ok(claims.iter().map(|it| it.0).collect())
            } else {
                all
            });
        }
    }

    fn own_premises(&mut self, vertex: usize) -> Result<IndexSet<CheckId>, String> {
        let Some(frame) = self.contracts.open.raw.get_mut(vertex).and_then(Option::take) else {
            return Ok(IndexSet::default());
        };
        self.frame = frame;
        let order = self.frame.ledger.routine.map(|_| self.order());
        let Endings { variants, recursion, obstacle, .. } = &self.frame.ledger.endings;
        let mut premises: Result<IndexSet<_>, _> =
            obstacle.clone().map_or(Ok(recursion.iter().copied().collect()), Err);
        for head in order.iter().flat_map(|it| &it.positions).filter(|it| it.end.is_some()) {
            match (variants.iter().find(|(other, _)| *other == head.node), &mut premises) {
                (Some((_, checks)), Ok(premises)) => premises.extend(checks),
                (None, Ok(_)) => premises = Err(self.lack_of_variant(head.node)),
                _ => {}
            }
        }
        self.put_aside();
        premises
    }

    fn lack_of_variant(&self, head: NodeId) -> String {
        let written = self.frame.loops.iter().find(|it| it.head == head);
        let span: Span = written.map_or(self.frame.nodes[head].span, |it| it.header);
        format!("the loop on line {} has no `loop variant`", self.module.sources.locate(span).line)
    }
}
