//! The verification condition of one check, in the user's names.
//!
//! It is made of the very obligations that the checker discharges. A valid one shows only the
//! premises that it needs, and any other those that bear on its goal.

use std::rc::Rc;

use invar_base::{Fuel, HashMap, HashSet, IndexSet};
use invar_encode::{Aspect, Location, Outline, Path};
use invar_ir::{AnalysedProof, CheckId, Exit, Origin, Program, Proof, Span};
use invar_report::{Condition, Obligation, Premise};
use invar_smt::terms::{Sort, Substitution, TermId, Terms};

use crate::attempts::Refutation;
use crate::checker::Checker;
use crate::evidence::Form;
use crate::invariant::{Conjunct, Standing, combined};
use crate::obligations::{Goal, Obligations, Use};
use crate::prover::{Failure, Prover};
use crate::{reading, titles, written};

const MOST_OBLIGATIONS: usize = 8;
const MOST_PREMISES: usize = 16;
/// The fuel for finding the premises that one obligation needs.
const QUERY_BUDGET: u64 = 3_000_000;

/// The condition under a proof of the check, or failing that under what is `known` of the loops.
/// `None` if it is too large for the budget.
pub async fn condition(
    program: &Program,
    outline: Rc<Outline>,
    (proof, known): (Option<&Proof>, &AnalysedProof),
    check: CheckId,
    budget: u64,
    fuel: &Fuel,
) -> Option<Condition> {
    for form in proof.and_then(Form::of).into_iter().chain([Form::Known(known)]) {
        let deadline = fuel.spent().saturating_add(budget);
        let mut checker =
            Checker::new(program, Rc::clone(&outline), form, [&[check], &[]], deadline);
        checker.is_shown = true;
        while let Some((prover, shown)) = checker.attempt(fuel).await {
            if !shown.is_empty() || matches!(form, Form::Known(_)) {
                return Some(Page::new(prover, !shown.is_empty()).write(check, fuel).await);
            }
        }
    }
    None
}

/// A formula as the solver gets it, and as it is shown.
#[derive(Clone)]
struct Line {
    meant: TermId,
    shown: TermId,
    /// The conjunct of an invariant that it states.
    conjunct: Option<Conjunct>,
    /// It says that this new symbol is what is shown.
    defined: Option<TermId>,
    span: Option<Span>,
}

impl Line {
    fn plain(formula: TermId, span: Option<Span>) -> Self {
        Self { meant: formula, shown: formula, conjunct: None, defined: None, span }
    }
}

/// What an obligation is to show on a path.
enum Aim {
    /// That its last literal is false.
    Refute,
    Establish {
        invariant: usize,
        demand: usize,
    },
}

struct Page<'a> {
    prover: Prover<'a>,
    is_proved: bool,
    /// Where each literal that ends a step of a path comes from.
    origins: HashMap<TermId, Span>,
    /// Puts invariants in the place of their uses.
    meanings: Substitution,
    lines: HashMap<TermId, Vec<Line>>,
    /// The premises that the obligations so far rest on.
    used: Vec<TermId>,
}

impl<'a> Page<'a> {
    fn new(mut prover: Prover<'a>, is_proved: bool) -> Self {
        let origins = origins(&mut prover.obligations);
        let mut symbols: Vec<u32> = prover.grants.keys().map(|symbol| symbol.raw()).collect();
        symbols.sort_unstable();
        let mut page = Self {
            prover,
            is_proved,
            origins,
            meanings: Substitution::default(),
            lines: HashMap::default(),
            used: Vec::new(),
        };
        for symbol in page.prover.obligations.uses.keys() {
            page.meanings.insert(*symbol, Terms::TRUE);
        }
        for symbol in symbols.into_iter().map(TermId::from_raw) {
            let Use { invariant, .. } = page.prover.obligations.uses[&symbol];
            let grant = &page.prover.grants[&symbol];
            let (arguments, stated) = (grant.arguments.clone(), grant.groups.clone());
            let lines = page.invariant_lines(invariant, &arguments, Some(&stated));
            let meant: Vec<TermId> = lines.iter().map(|line| line.meant).collect();
            page.meanings.insert(symbol, page.prover.obligations.encoder.terms.all(&meant));
            page.lines.insert(symbol, lines);
        }
        page
    }

    /// The shown conjuncts of an invariant, with these values for its parameters. They are owed,
    /// unless they have been `granted`.
    fn invariant_lines(
        &mut self,
        index: usize,
        values: &[TermId],
        granted: Option<&[Vec<TermId>]>,
    ) -> Vec<Line> {
        let Obligations { encoder, invariants, .. } = &mut self.prover.obligations;
        let (invariant, mut lines) = (&invariants[index], Vec::new());
        let span = Some(titles::span(encoder, invariant.template.location));
        let mut substitution = invariant.substitution(values);
        let mut choices = [vec![Terms::TRUE], vec![Terms::TRUE]];
        for (position, group) in invariant.groups().enumerate() {
            let mut own = Vec::new();
            for (at, conjunct) in group.iter().enumerate() {
                if is_shown(invariant.switches[conjunct.switch].standing, self.is_proved) {
                    let meant = match granted {
                        Some(granted) => granted[position][at],
                        None => conjunct.state(encoder, &mut substitution, false),
                    };
                    let terms = &mut encoder.terms;
                    let shown = substitution.apply(terms, conjunct.formula);
                    let [meant, shown] = [meant, shown].map(|it| self.meanings.apply(terms, it));
                    own.push(Line {
                        meant,
                        shown,
                        conjunct: Some(conjunct.clone()),
                        defined: None,
                        span,
                    });
                }
            }
            if position == 0 {
                lines = own;
                continue;
            }
            let (meant, shown): (Vec<_>, Vec<_>) =
                own.iter().map(|line| (line.meant, line.shown)).unzip();
            choices[0].push(encoder.terms.all(&meant));
            choices[1].push(encoder.terms.all(&shown));
        }
        let [meant, shown] = choices.map(|choices| combined(&mut encoder.terms, &choices));
        lines.push(Line { meant, shown, conjunct: None, defined: None, span });
        lines.retain(|line| line.meant != Terms::TRUE);
        lines
    }

    /// The obligations that end at the check, and then those that they rest on.
    fn aims(&self) -> Vec<(String, Path, Aim)> {
        let Obligations { encoder, list, invariants, .. } = &self.prover.obligations;
        let (mut aims, mut others) = (Vec::new(), Vec::new());
        for obligation in list {
            let origin = titles::origin(encoder, obligation.from);
            let (list, title) = match obligation.goal {
                Goal::Safe(_) | Goal::Unreached(_) => (&mut aims, format!("{origin} to the check")),
                Goal::Unreachable(place) => {
                    (&mut others, format!("No further path to {}", titles::place(encoder, place)))
                }
                Goal::Covered(_) => (&mut others, format!("{origin}, one of the cases applies")),
                Goal::Followed => {
                    (&mut others, format!("{origin}, nothing that Invar cannot model"))
                }
            };
            list.push((title, obligation.path, Aim::Refute));
        }
        for (index, invariant) in invariants.iter().enumerate() {
            if self.is_proved && invariant.switches.iter().any(|it| it.standing == Standing::Needed)
            {
                for (demand, arrival) in invariant.demands.iter().enumerate() {
                    let title = titles::stretch(encoder, arrival.from, invariant.template.location);
                    aims.push((
                        title,
                        arrival.state.path,
                        Aim::Establish { invariant: index, demand },
                    ));
                }
            }
        }
        aims.extend(others);
        aims
    }

    async fn write(mut self, check: CheckId, fuel: &Fuel) -> Condition {
        let (aims, is_proved, mut obligations) = (self.aims(), self.is_proved, Vec::new());
        let hidden_obligations = aims.len().saturating_sub(MOST_OBLIGATIONS) as u32;
        let remark = self.remark();
        for (title, path, aim) in aims.into_iter().take(MOST_OBLIGATIONS) {
            let (premises, goal) = self.sequent(path, aim);
            let obligation = self.judge(title, premises, goal, fuel).await;
            obligations.extend((!obligations.contains(&obligation)).then_some(obligation));
        }
        let is_shown = &|standing| is_shown(standing, is_proved);
        let mut invariants = reading::loops(&mut self.prover.obligations, is_shown, fuel);
        written::add_invariants(&mut self.prover.obligations, &self.used, &mut invariants);
        invariants.extend(reading::hypothesis(&self.prover.obligations, check));
        Condition { invariants, obligations, hidden_obligations, remark }
    }

    fn remark(&self) -> Option<String> {
        let Obligations { evidence, list, .. } = &self.prover.obligations;
        let rounds = match evidence.form {
            _ if list.iter().all(|obligation| obligation.goal.check().is_none()) => {
                return Some("No path to a failure is left once the known values and the ranges of the types are put in.".into());
            }
            Form::Inductive(proof) if proof.depth > 1 => {
                return Some(format!(
                    "Each step may assume that the invariants and checks held in the {} rounds before it.",
                    proof.depth
                ));
            }
            Form::Unrolled { bounds, .. } => bounds.iter().map(|bound| bound.2).max(),
            Form::Analysed(proof) => proof.loops.iter().map(|facts| facts.rounds).max(),
            Form::Inductive(_) | Form::Known(_) | Form::Deduced(_) => None,
        };
        rounds
            .filter(|&rounds| rounds > 1)
            .map(|rounds| format!("Up to {rounds} rounds or calls are followed one by one."))
    }

    /// The premises and the goal of an obligation.
    fn sequent(&mut self, path: Path, aim: Aim) -> (Vec<Line>, Vec<Line>) {
        let Obligations { encoder, invariants, .. } = &mut self.prover.obligations;
        let mut literals = encoder.literals_since(path, None);
        literals.reverse();
        let mut definitions = Vec::new();
        let goal = match aim {
            Aim::Refute => {
                let last =
                    literals.pop_if(|last| !self.lines.contains_key(last)).unwrap_or(Terms::TRUE);
                let last = self.meanings.apply(&mut encoder.terms, last);
                vec![Line::plain(encoder.terms.not(last), None)]
            }
            Aim::Establish { invariant, demand } => {
                let own = &invariants[invariant];
                let mut values = own.arguments(encoder, &own.demands[demand].state);
                // A new value gets a name, or the goal would be simplified beyond recognition.
                for (value, &(part, _)) in values.iter_mut().zip(&own.parameters) {
                    let is_number = matches!(encoder.terms.sort(*value), Sort::Int | Sort::Bits(_));
                    if is_number
                        && part.aspect == Aspect::Number
                        && encoder.terms.as_variable(*value).is_none()
                    {
                        let (symbol, shown) =
                            (encoder.fresh(part), self.meanings.apply(&mut encoder.terms, *value));
                        let meant = encoder.terms.equal(symbol, shown);
                        definitions.push(Line {
                            shown,
                            defined: Some(symbol),
                            ..Line::plain(meant, None)
                        });
                        *value = symbol;
                    }
                }
                self.invariant_lines(invariant, &values, None)
            }
        };
        let (terms, mut premises) = (&mut self.prover.obligations.encoder.terms, Vec::new());
        for literal in literals {
            match self.lines.get(&literal) {
                Some(lines) => premises.extend(lines.iter().cloned()),
                None => {
                    let (formula, span) =
                        (self.meanings.apply(terms, literal), self.origins.get(&literal).copied());
                    premises.extend((formula != Terms::TRUE).then(|| Line::plain(formula, span)));
                }
            }
        }
        let mut seen = HashSet::default();
        premises.retain(|premise| seen.insert(premise.meant));
        premises.extend(definitions);
        (premises, goal)
    }

    async fn judge(
        &mut self,
        title: String,
        mut premises: Vec<Line>,
        goal: Vec<Line>,
        fuel: &Fuel,
    ) -> Obligation {
        let terms = &mut self.prover.obligations.encoder.terms;
        let holds = terms.all(&goal.iter().map(|line| line.meant).collect::<Vec<_>>());
        let formulas: Vec<TermId> =
            [terms.not(holds)].into_iter().chain(premises.iter().map(|it| it.meant)).collect();
        let is_valid = match self.prover.refute(&formulas, QUERY_BUDGET, fuel).await {
            Ok(Refutation { core, .. }) => {
                premises.retain(|premise| core.contains(&premise.meant));
                Some(true)
            }
            Err(failure) => {
                keep_related(&self.prover.obligations.encoder.terms, &mut premises, holds);
                (failure == Failure::Broken).then_some(false)
            }
        };
        self.used.extend(premises.iter().map(|premise| premise.meant));
        let omitted = premises.drain(..premises.len().saturating_sub(MOST_PREMISES)).count();

        let encoder = &self.prover.obligations.encoder;
        let shown: Vec<TermId> = premises
            .iter()
            .chain(&goal)
            .flat_map(|line| [line.shown, line.defined.unwrap_or(line.shown)])
            .collect();
        let wording = encoder.wording(&shown);
        let text = |line: &Line, is_alone: bool| {
            let is_alone = is_alone && line.defined.is_none();
            let text = reading::text(&wording, line.shown, line.conjunct.as_ref(), is_alone);
            line.defined.map_or(text.clone(), |symbol| {
                format!("{} == {text}", wording.formula(symbol, true))
            })
        };
        let location = |line: &Line| line.span.map(|span| encoder.program.sources.locate(span));
        let mut premises: Vec<Premise> = premises
            .iter()
            .map(|it| Premise { text: text(it, true), location: location(it) })
            .collect();
        if omitted > 0 {
            premises.insert(
                0,
                Premise { text: format!("… and {omitted} earlier conditions"), location: None },
            );
        }
        let goal: Vec<String> = goal.iter().map(|line| text(line, goal.len() == 1)).collect();
        let goal = if goal.is_empty() { "true".into() } else { goal.join(" && ") };
        let texts: Vec<&str> = premises.iter().map(|it| &*it.text).chain([&*goal]).collect();
        let definitions = wording.definitions(&texts);
        premises.extend(definitions.into_iter().map(|text| Premise { text, location: None }));
        Obligation { title, premises, goal, is_valid }
    }
}

/// A proof shows what it needs. Without one, all that is known is shown.
fn is_shown(standing: Standing, is_proved: bool) -> bool {
    standing == Standing::Needed || !is_proved && standing == Standing::Spare
}

/// Keeps the premises that a chain of shared symbols ties to the goal.
fn keep_related(terms: &Terms, premises: &mut Vec<Line>, goal: TermId) {
    const MOST_LOOKED_AT: usize = 200;
    premises.drain(..premises.len().saturating_sub(MOST_LOOKED_AT));
    let symbols: Vec<Vec<TermId>> =
        premises.iter().map(|it| terms.variables(&[it.meant])).collect();
    let (mut related, mut known) = (IndexSet::from_iter(terms.variables(&[goal])), 0);
    while std::mem::replace(&mut known, related.len()) < related.len() {
        for own in &symbols {
            if own.iter().any(|symbol| related.contains(symbol)) {
                related.extend(own);
            }
        }
    }
    let mut symbols = symbols.iter();
    premises.retain(|_| {
        symbols.next().is_some_and(|own| known == 0 || own.iter().any(|it| related.contains(it)))
    });
}

/// Where the last literal before each node comes from: the test that leads there, or else the last
/// of the user's statements that was run.
fn origins(obligations: &mut Obligations) -> HashMap<TermId, Span> {
    let (encoder, mut origins, mut latest) = (&obligations.encoder, HashMap::default(), None);
    let test_before = |location: Location| {
        let function = &encoder.program.functions[encoder.function(location)];
        let mut tests = function
            .nodes
            .iter()
            .filter(|it| matches!(it.exit, Exit::Branch { .. } | Exit::Switch { .. }));
        let test = tests.find(|test| test.exit.successors().any(|next| next == location.node));
        test.filter(|_| function.origin == Origin::User).map(|test| test.span)
    };
    for &(location, path) in obligations.visited.iter().flatten() {
        let literal = encoder.last_literal(path);
        if !origins.contains_key(&literal) {
            origins.extend(test_before(location).or(latest).map(|span| (literal, span)));
        }
        let function = &encoder.program.functions[encoder.function(location)];
        if function.origin == Origin::User && !location.is_return() {
            latest = Some(function.nodes[location.node].span);
        }
    }
    origins
}
