//! What a pass knows at each point, joined over contexts only when it is asked for.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use invar_base::{HashMap, HashSet, IndexMap, IndexVec};
use invar_domains::{Constraint, Dimension, Interval, Linear, Numeric, Product, Term};
use invar_ir::*;
use invar_report::{Knowledge, LineKnowledge};

use super::{sight, wording};
use crate::iteration::Spot;
use crate::semantics::Context;
use crate::state::{State, join_all};
use crate::structure::statements;
use crate::{Numbers, evidence};

/// More partitions than this are shown as their join.
const MOST_CASES: usize = 12;

/// Facts that hold of every execution.
pub struct Invariants {
    /// `None` if the analysis found out nothing.
    states: Option<IndexMap<Spot, Vec<State<Numbers>>>>,
    /// What an earlier pass knew, if it proved something that this one does not.
    earlier: Option<Box<Invariants>>,
    /// Whether the states at a point were kept apart on purpose, and are shown so.
    is_partitioned: bool,
    /// The conditions of the statements that serve each check.
    conditions: HashMap<CheckId, Vec<ExprId>>,
    /// The places that each function mentions.
    used: IndexVec<FunctionId, OnceCell<HashSet<Place>>>,
}

impl Invariants {
    pub(crate) fn new(cx: &Context, states: Option<IndexMap<Spot, Vec<State<Numbers>>>>) -> Self {
        let program = cx.program;
        let mut conditions: HashMap<CheckId, Vec<ExprId>> = HashMap::default();
        for statement in program.functions.iter().flat_map(statements) {
            if let Statement::Check { check, holds, failure } = *statement {
                conditions.entry(check).or_default().push(match program.failures[failure] {
                    Failure::Assertion { condition } | Failure::Clause { condition, .. } => {
                        condition
                    }
                    _ => holds,
                });
            }
        }
        Self {
            states,
            earlier: None,
            is_partitioned: cx.settings.decisions > 0,
            conditions,
            used: program.functions.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    pub(crate) fn beside(self, earlier: Option<Self>) -> Self {
        Self { earlier: earlier.map(Box::new), ..self }
    }

    fn layers(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |layer| layer.earlier.as_deref())
    }

    /// `None` if no execution gets there.
    fn state(&self, spot: Spot) -> Option<State<Numbers>> {
        match &self.states {
            Some(states) => join_all(states.get(&spot)?),
            None => Some(State::new(Product::light(0).into())),
        }
    }

    fn knowledge(
        &self,
        program: &Program,
        spot: Spot,
        shown: &[Place],
        is_visible: &dyn Fn(Place) -> bool,
    ) -> Knowledge {
        let mut all = Vec::new();
        for layer in self.layers() {
            let Knowledge::Facts(mut facts) = layer.own_knowledge(program, spot, shown, is_visible)
            else {
                return Knowledge::NeverReached;
            };
            facts.retain(|fact| !all.contains(fact));
            all.append(&mut facts);
        }
        Knowledge::Facts(all)
    }

    fn own_knowledge(
        &self,
        program: &Program,
        spot: Spot,
        shown: &[Place],
        is_visible: &dyn Fn(Place) -> bool,
    ) -> Knowledge {
        let Some(state) = self.state(spot) else { return Knowledge::NeverReached };
        let facts = |state: &State<Numbers>| {
            let seen = sight::look(program, state, shown);
            let dimensions: Vec<_> = seen.iter().filter_map(|it| it.dimension).collect();
            let about = |state: &State<Numbers>| state.numbers.product.about(&dimensions);
            // The inequalities that this join alone has thought up are true, and prove nothing.
            let sources = self.states.iter().filter_map(|states| states.get(&spot)).flatten();
            let used: BTreeSet<_> = sources.flat_map(|it| about(it).1).map(|it| it.0).collect();
            let (mut constraints, mut relations) = about(state);
            relations.retain(|(form, range)| range.as_point().is_some() || used.contains(form));
            drop_implied(&state.numbers, &mut relations);
            constraints.retain(|constraint| match constraint {
                Constraint::Linear(..) => false,
                Constraint::Congruent(..) => true,
                Constraint::Among(dimension, pieces) => has_gap(&state.numbers, *dimension, pieces),
            });
            constraints.extend(relations.into_iter().map(|it| Constraint::Linear(it.0, it.1)));
            let mut facts = wording::facts(program, &seen, &constraints, is_visible);
            let each = super::arrays::quantified(program, state, shown).into_iter();
            facts
                .extend(each.map(|it| invar_report::Fact { text: format!("({})", it.text), ..it }));
            Knowledge::Facts(facts)
        };
        let cases = self.states.as_ref().and_then(|states| states.get(&spot));
        let cases =
            cases.filter(|all| self.is_partitioned && (2..=MOST_CASES).contains(&all.len()));
        let apart = cases.map(|cases| Knowledge::either(cases.iter().map(facts).collect()));
        // A choice that is too long to read is left out, and the join then says more.
        apart.filter(|apart| apart.to_c().contains("||")).unwrap_or_else(|| facts(&state))
    }

    /// The locals in scope at a node, and the globals that the function itself mentions.
    fn in_scope(
        &self,
        program: &Program,
        spot: Spot,
        function: FunctionId,
        node: NodeId,
    ) -> Knowledge {
        let body = &program.functions[function];
        let used = self.used[function].get_or_init(|| sight::used_by(program, function));
        let is_head = body.loops.iter().any(|each| each.head == node);
        let is_before = matches!(spot, Spot::Before(..)) && !is_head;
        let mut shown = sight::relevant(program, &body.nodes[node], is_before, used);
        // A long invariant is cut short where it is shown, so what the loop tests comes first.
        if let Some(test) = body.nodes[node].exit.operand().filter(|_| is_head) {
            let tested = sight::mentioned(program, test);
            shown.sort_by_key(|place| !tested.contains(place));
        }
        let visible = sight::visible(program, body.nodes[node].scope);
        self.knowledge(program, spot, &shown, &|place| visible.contains(&place))
    }

    pub fn is_reachable(&self, function: FunctionId, node: NodeId) -> bool {
        let mut known = self.layers().filter_map(|layer| layer.states.as_ref());
        known.all(|states| states.contains_key(&Spot::Before(function, node)))
    }

    /// What holds at the start of each round.
    pub fn at_loop(&self, program: &Program, function: FunctionId, source: &Loop) -> Knowledge {
        self.in_scope(program, Spot::Before(function, source.head), function, source.head)
    }

    /// What holds of the variables that a check uses, just before it.
    pub fn before_check(&self, program: &Program, check: CheckId) -> Knowledge {
        let Some(conditions) = self.conditions.get(&check) else {
            return Knowledge::Facts(Vec::new());
        };
        let mut used: Vec<Place> = Vec::new();
        for place in conditions.iter().flat_map(|&condition| sight::mentioned(program, condition)) {
            if !used.contains(&place) {
                used.push(place);
            }
        }
        let owner = program.checks[check].function;
        let is_visible = |place| match place {
            Place::Object(object) => {
                !matches!(program.objects[object].storage, ObjectStorage::Local(other) if other != owner)
            }
            Place::Variable(_) => true,
        };
        self.knowledge(program, Spot::Check(check), &used, &is_visible)
    }

    /// What holds before the first statement or condition that starts on a line, and after the
    /// last.
    pub fn at_line(&self, program: &Program, file: FileId, line: u32) -> Option<LineKnowledge> {
        let source = &program.sources.files[file];
        let start: usize = source
            .text
            .split_inclusive('\n')
            .take(line.checked_sub(1)? as usize)
            .map(str::len)
            .sum();
        let bytes = start..start + source.text[start..].split_inclusive('\n').next()?.len();
        let is_here = |node: &Node| {
            node.role != Role::Hidden
                && node.span.file == file
                && bytes.contains(&(node.span.start as usize))
        };
        let mut functions = program
            .functions
            .iter_enumerated()
            .filter(|(_, function)| function.origin == Origin::User);
        let (id, function) = functions.find(|(_, function)| function.nodes.iter().any(is_here))?;
        let steps = || function.nodes.iter_enumerated().filter(|(_, node)| is_here(node));
        let (first, _) = steps().min_by_key(|(_, node)| node.span.start)?;
        // The line of a `for` stands for its test, where its counter has a value.
        let start = function.nodes[first].span.start;
        let opened = function
            .loops
            .iter()
            .find(|each| (each.header.start..each.header.end).contains(&start));
        let first = opened.map_or(first, |each| each.head);
        let before = self.in_scope(program, Spot::Before(id, first), id, first);
        let is_straight = steps().all(|(_, node)| node.role == Role::Statement);
        let last = steps().max_by_key(|(_, node)| node.span.start).filter(|_| is_straight);
        let after = last.and_then(|(last, _)| last_node_of_step(function, last));
        let after = after.map(|last| self.in_scope(program, Spot::After(id, last), id, last));
        Some(LineKnowledge { before, after })
    }

    /// What holds of each element of some arrays at the start of a node: ACSL's `\forall`, in the
    /// names that are in scope there.
    pub fn quantified(&self, program: &Program, function: FunctionId, node: NodeId) -> Vec<String> {
        let places = sight::visible(program, program.functions[function].nodes[node].scope);
        let state = self.state(Spot::Before(function, node));
        let facts =
            state.iter().flat_map(|state| super::arrays::quantified(program, state, &places));
        facts.map(|fact| fact.text).collect()
    }

    /// What is known of arrays at the start of a node, as formulas about the elements at some indices.
    pub fn instances(
        &self,
        program: &Program,
        (function, node): (FunctionId, NodeId),
        indices: std::ops::Range<i64>,
        exprs: &mut Exprs,
    ) -> Conjunction {
        let state = self.state(Spot::Before(function, node));
        state.map_or(Vec::new(), |state| evidence::instances(program, &state, indices, exprs))
    }

    /// What holds at each loop head, in all contexts. It need not be inductive.
    pub fn at_loops(&self, program: &Program) -> AnalysedProof {
        let mut known = AnalysedProof::default();
        for (id, function) in program.functions.iter_enumerated() {
            for head in function.loops.iter().map(|each| each.head) {
                let formulas = self.formulas(program, id, head, &mut known.formulas);
                let always: Vec<Fact> = formulas.into_iter().flatten().map(Fact::Holds).collect();
                let (route, cases) = (vec![(id, head, 0)], vec![always.clone()]);
                known.loops.push(LoopFacts { route, always, rounds: 0, cases });
            }
        }
        known
    }

    /// What holds at the start of a node, of whatever is written. `None` if it is never reached.
    pub fn formulas(
        &self,
        program: &Program,
        function: FunctionId,
        node: NodeId,
        exprs: &mut Exprs,
    ) -> Option<Conjunction> {
        let mut all = invar_base::IndexSet::default();
        for layer in self.layers() {
            let state = layer.state(Spot::Before(function, node))?;
            all.extend(evidence::conjunction(program, function, &state, exprs));
        }
        Some(all.into_iter().collect())
    }
}

/// Whether pieces leave out a value that the dimension's congruence allows.
fn has_gap(numbers: &Numbers, dimension: Dimension, pieces: &[Interval]) -> bool {
    let values = numbers.scalar(&Term::dimension(dimension, numbers.range(dimension)));
    let step = values.congruence().map_or(1, |(modulus, _)| modulus);
    pieces.windows(2).any(|pair| pair[1].low().saturating_sub(pair[0].high()) > step)
}

/// Drops the inequalities that follow from the ranges and from plainer ones on the same variables.
fn drop_implied(numbers: &Numbers, relations: &mut Vec<(Linear, Interval)>) {
    let weight = |form: &Linear| {
        form.summands().iter().fold(0u64, |sum, it| sum.saturating_add(it.1.unsigned_abs()))
    };
    let all = relations.clone();
    relations.retain(|(form, range)| {
        let (mut low, mut high) = (false, false);
        for (plainer, known) in all.iter().filter(|it| weight(&it.0) < weight(form)) {
            // The two differ by a sum of the variables, whose range is known.
            let inside = plainer.summands().iter().all(|it| form.coefficient(it.0) != 0);
            for sign in [1, -1].into_iter().filter(|_| inside) {
                let Some(rest) = form.combine(1, plainer, -sign) else { continue };
                let implied =
                    rest.evaluate(|it| numbers.range(it)) + *known * Interval::point(sign.into());
                low |= implied.low() >= range.low();
                high |= implied.high() <= range.high();
            }
        }
        let own = form.evaluate(|it| numbers.range(it));
        let [is_low_plain, is_high_plain] = [own.low() >= range.low(), own.high() <= range.high()];
        range.as_point().is_some() || !((low || is_low_plain) && (high || is_high_plain))
    });
}

/// The one node at which a statement's step ends, unless it ends at several or returns.
fn last_node_of_step(function: &Function, first: NodeId) -> Option<NodeId> {
    let span = function.nodes[first].span;
    let is_inside = |node: &Node| {
        node.role == Role::Hidden
            && node.span.file == span.file
            && span.start <= node.span.start
            && node.span.end <= span.end
    };
    let (mut step, mut ends, mut next) = (invar_base::IndexSet::from_iter([first]), Vec::new(), 0);
    while let Some(&id) = step.get_index(next) {
        next += 1;
        let exit = &function.nodes[id].exit;
        let (inside, outside): (Vec<_>, Vec<_>) =
            exit.successors().partition(|&after| is_inside(&function.nodes[after]));
        if !outside.is_empty() || matches!(exit, Exit::Return(_)) {
            ends.push(id);
        }
        step.extend(inside);
    }
    match ends[..] {
        [last] if matches!(function.nodes[last].exit, Exit::Goto(_)) => Some(last),
        _ => None,
    }
}
