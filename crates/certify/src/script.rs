//! Certificates: the obligations that the checker has discharged, as SMT-LIB for another solver.
//!
//! Each invariant is defined once, with the conjuncts that the proof needs, and is applied wherever
//! it is assumed or owed. So an invariant that is edited is edited for all queries.

use std::fmt::Write;
use std::rc::Rc;

use invar_base::{Fuel, HashMap, HashSet, IndexMap};
use invar_encode::Outline;
use invar_ir::{CheckId, Program, Proof};
use invar_report::Fact;
use invar_smt::terms::{Op, Printer, Sort, Substitution, Symbol, TermId, Terms};

use crate::checker::Checker;
use crate::evidence::Form;
use crate::invariant::{Conjunct, Invariant, combined};
use crate::obligations::{Goal, Obligations};
use crate::prover::{Debt, Prover, Task};
use crate::{reading, titles};

const HEADER: &str = "\
; A certificate from Invar. Every (check-sat) must answer unsat.
;
; Each query asks for an execution that breaks one step of a proof: that fails a check, that gets
; to a loop without its invariant, or that goes where the proof says that none does. The queries are
; made by Invar's own translation of the program, which a solver cannot check.
";
/// A term that several others share is written out again if it has no more nodes than this.
const LARGEST_REPEATED: u32 = 7;

/// Whether a text is a certificate, and so may be overwritten by another.
pub fn is_certificate(text: &str) -> bool {
    HEADER.lines().next().is_some_and(|first| text.starts_with(first))
}

/// An SMT-LIB script in which every `(check-sat)` must answer `unsat`.
pub struct Certificate<'a> {
    program: &'a Program,
    outline: Rc<Outline>,
    sections: String,
    is_covered: Vec<bool>,
}

impl<'a> Certificate<'a> {
    pub fn new(program: &'a Program, outline: Rc<Outline>) -> Self {
        Self {
            program,
            outline,
            sections: String::new(),
            is_covered: vec![false; program.checks.len()],
        }
    }

    pub fn covers(&self, check: CheckId) -> bool {
        self.is_covered[check.index()]
    }

    /// Adds the obligations of those of the checks that are not covered yet, as far as the proof
    /// can be re-checked within the budget.
    pub async fn add(&mut self, proof: &Proof, checks: &[CheckId], budget: u64, fuel: &Fuel) {
        let checks: Vec<CheckId> = checks.iter().copied().filter(|&it| !self.covers(it)).collect();
        let Some(form) = Form::of(proof).filter(|_| !checks.is_empty()) else { return };
        let (outline, deadline) = (Rc::clone(&self.outline), fuel.spent().saturating_add(budget));
        let mut checker = Checker::new(self.program, outline, form, [&checks, &[]], deadline);
        while let Some((mut prover, shown)) = checker.attempt(fuel).await {
            if !shown.is_empty() {
                shown.iter().for_each(|check| self.is_covered[check.index()] = true);
                let length = self.sections.len();
                write_section(&mut self.sections, &mut prover, &shown);
                fuel.burn((self.sections.len() - length) as u64).await;
            }
        }
    }

    /// The queries, for a [`script`].
    pub fn into_sections(self) -> String {
        self.sections
    }
}

/// The script with these queries, about parts or abstractions of `program`. `None` if it would cover
/// none of the checks that there are.
pub fn script(program: &Program, sections: &str, left_out: &[CheckId]) -> Option<String> {
    let trivial =
        "\n; No execution gets to an operation that can fail.\n(assert false)\n(check-sat)\n";
    let sections = if sections.is_empty() && left_out.is_empty() { trivial } else { sections };
    let mut text = HEADER.to_string();
    if !left_out.is_empty() {
        text.push_str(";\n; It says nothing of these checks:\n");
    }
    for &check in left_out {
        comment(&mut text, &format!("  {}", titles::check(program, check)));
    }
    (!sections.is_empty()).then(|| text + "\n(set-logic ALL)\n" + sections)
}

/// The user's text cannot end the comment.
fn comment(out: &mut String, text: &str) {
    let is_break = |c: char| c.is_control() || c.is_whitespace();
    let _ = writeln!(out, "; {}", text.replace(is_break, " "));
}

/// An invariant as a function of its parameters, and of the truth of each quantified conjunct.
struct Definition {
    symbol: Symbol,
    /// Which parameters the needed conjuncts have.
    used: Vec<usize>,
    /// The function, applied to its own parameters.
    head: TermId,
    body: TermId,
}

fn needed<'i>(
    invariant: &'i Invariant,
    conjuncts: &'i [Conjunct],
) -> impl Iterator<Item = &'i Conjunct> {
    conjuncts.iter().filter(|conjunct| invariant.is_needed(conjunct))
}

impl Definition {
    fn new(terms: &mut Terms, invariant: &Invariant, name: &str) -> Option<Self> {
        invariant.groups().find_map(|group| needed(invariant, group).next())?;
        let (mut truths, mut conjunctions) = (Vec::new(), Vec::new());
        for group in invariant.groups() {
            let mut formulas = Vec::new();
            for conjunct in needed(invariant, group) {
                truths.extend(conjunct.quantifier.as_ref().map(|it| {
                    terms.variable(
                        if it.is_universal { "each-element" } else { "some-element" },
                        Sort::Bool,
                    )
                }));
                formulas.push(
                    conjunct
                        .quantifier
                        .as_ref()
                        .and(truths.last().copied())
                        .unwrap_or(conjunct.formula),
                );
            }
            conjunctions.push(terms.all(&formulas));
        }
        let body = combined(terms, &conjunctions);

        // The definition has variables of its own, as the template's are in use outside it.
        let occurring: HashSet<TermId> = terms.variables(&[body]).into_iter().collect();
        let (mut used, mut own, mut parameters) = (Vec::new(), Vec::new(), Vec::new());
        for (position, &(_, symbol)) in invariant.parameters.iter().enumerate() {
            let name = terms
                .as_variable(symbol)
                .map_or(String::new(), |it| terms.declaration(it).name.clone());
            own.push(terms.variable(&name, terms.sort(symbol)));
            if occurring.contains(&symbol) {
                used.push(position);
                parameters.push(own[position]);
            }
        }
        let body = invariant.substitution(&own).apply(terms, body);
        parameters.extend(truths);
        let sorts: Vec<Sort> = parameters.iter().map(|&parameter| terms.sort(parameter)).collect();
        let symbol = terms.declare(name, &sorts, Sort::Bool);
        Some(Self { symbol, used, head: terms.apply(symbol, &parameters), body })
    }

    /// `stated` has each needed conjunct in the state whose parameters have these values.
    fn apply(
        &self,
        terms: &mut Terms,
        invariant: &Invariant,
        values: &[TermId],
        stated: &[TermId],
    ) -> TermId {
        let mut arguments: Vec<TermId> =
            self.used.iter().map(|&position| values[position]).collect();
        let conjuncts = invariant.groups().flat_map(|group| needed(invariant, group));
        arguments.extend(
            conjuncts.zip(stated).filter_map(|(it, &term)| it.quantifier.as_ref().and(Some(term))),
        );
        terms.apply(self.symbol, &arguments)
    }
}

/// Formulas that have no common model, under a title.
struct Query {
    title: String,
    formulas: Vec<TermId>,
}

/// The laws and the instances that a task's refutation has had to itself.
fn support(prover: &Prover, task: &Task) -> Vec<TermId> {
    let Some(refutation) = &task.refutation else { return Vec::new() };
    let laws = prover.laws.iter().filter(|law| refutation.core.contains(&law.switch));
    laws.map(|law| law.formula).chain(refutation.instances.iter().copied()).collect()
}

/// All that a section prints, while it still speaks of uses.
#[derive(Default)]
struct Section {
    definitions: IndexMap<usize, Definition>,
    queries: Vec<Query>,
    /// Terms whose axioms the queries need.
    mentioned: Vec<TermId>,
}

impl Section {
    fn define_invariants(&mut self, obligations: &mut Obligations) {
        let Obligations { encoder, invariants, .. } = obligations;
        // A frame may speak of what a call has returned, so summaries come first.
        let with =
            |has_frame| invariants.iter().enumerate().filter(move |it| it.1.has_frame == has_frame);
        for (index, invariant) in with(false).chain(with(true)) {
            let name = titles::invariant_name(encoder, invariant.template.location);
            self.definitions.extend(
                Definition::new(&mut encoder.terms, invariant, &name).map(|it| (index, it)),
            );
        }
    }

    fn ask_of_checks(&mut self, prover: &mut Prover, shown: &[CheckId]) {
        let mut paths: IndexMap<Goal, [Vec<TermId>; 2]> =
            shown.iter().map(|&it| (Goal::Safe(it), Default::default())).collect();
        for task in prover.tasks.iter().filter(|task| prover.matters(task)) {
            self.mentioned.push(task.formula);
            let mut support = support(prover, task);
            self.mentioned.extend(&support);
            match task.debt {
                Debt::Obligation(index) => {
                    let [paths, all] =
                        paths.entry(prover.obligations.list[index].goal).or_default();
                    paths.push(task.formula);
                    all.extend(support);
                }
                Debt::Lemma(index) => {
                    let name = &prover.obligations.encoder.program.theory.laws[index].name;
                    support.push(task.formula);
                    self.queries.push(Query {
                        title: format!("The lemma `{name}` holds."),
                        formulas: support,
                    });
                }
                Debt::Demand { .. } => {}
            }
        }
        let encoder = &mut prover.obligations.encoder;
        for (goal, [paths, mut formulas]) in paths {
            let mut title = titles::goal(encoder, goal);
            if paths.is_empty() {
                title += " Folding constants leaves no such path.";
            }
            formulas.push(encoder.terms.any(&paths));
            self.queries.push(Query { title, formulas });
        }
    }

    fn ask_of_invariants(&mut self, prover: &mut Prover) {
        let mut owed: HashMap<(usize, usize, Option<usize>), [Vec<TermId>; 2]> = HashMap::default();
        for task in prover.tasks.iter().filter(|task| prover.matters(task)) {
            if let Debt::Demand { invariant, demand, common } = task.debt {
                owed.insert(
                    (invariant, demand, common),
                    [task.owed.iter().flatten().map(|it| it.1).collect(), support(prover, task)],
                );
            }
        }
        let Obligations { encoder, invariants, .. } = &mut prover.obligations;
        for (&index, definition) in &self.definitions {
            let invariant = &invariants[index];
            for (demand, arrival) in invariant.demands.iter().enumerate() {
                let (mut stated, mut formulas) = (Vec::new(), Vec::new());
                for common in (0..invariant.common.len()).map(Some).chain([None]) {
                    let [own, support] = owed.remove(&(index, demand, common)).unwrap_or_default();
                    stated.extend(own);
                    formulas.extend(support);
                }
                let values = invariant.arguments(encoder, &arrival.state);
                let holds = definition.apply(&mut encoder.terms, invariant, &values, &stated);
                formulas.extend([encoder.condition(arrival.state.path), encoder.terms.not(holds)]);
                let stretch = titles::stretch(encoder, arrival.from, invariant.template.location);
                let name = &encoder.terms.declaration(definition.symbol).name;
                self.queries.push(Query { title: format!("{stretch}: {name} holds."), formulas });
            }
        }
    }

    /// Puts each invariant in the place of its uses. A use's state speaks only of earlier ones.
    fn meanings(&mut self, prover: &mut Prover) -> Substitution {
        let Obligations { encoder, invariants, uses, .. } = &mut prover.obligations;
        let (terms, mut meanings) = (&mut encoder.terms, Substitution::default());
        let mut symbols: Vec<u32> = uses.keys().map(|symbol| symbol.raw()).collect();
        symbols.sort_unstable();
        for symbol in symbols.into_iter().map(TermId::from_raw) {
            let index = uses[&symbol].invariant;
            let mut meaning = Terms::TRUE;
            if let Some((definition, grant)) =
                self.definitions.get(&index).zip(prover.grants.get(&symbol))
            {
                let (invariant, mut stated) = (&invariants[index], Vec::new());
                for (group, granted) in invariant.groups().zip(&grant.groups) {
                    stated.extend(
                        group
                            .iter()
                            .zip(granted)
                            .filter(|it| invariant.is_needed(it.0))
                            .map(|it| *it.1),
                    );
                }
                let applied = definition.apply(terms, invariant, &grant.arguments, &stated);
                self.mentioned.extend(stated);
                meaning = meanings.apply(terms, applied);
            }
            meanings.insert(symbol, meaning);
        }
        meanings
    }
}

fn write_section(out: &mut String, prover: &mut Prover, shown: &[CheckId]) {
    let mut section = Section::default();
    section.define_invariants(&mut prover.obligations);
    section.ask_of_checks(prover, shown);
    section.ask_of_invariants(prover);
    let mut meanings = section.meanings(prover);
    let in_c = |&index: &usize| reading::needed(&mut prover.obligations, index);
    let texts: Vec<Vec<Fact>> = section.definitions.keys().map(in_c).collect();

    let Obligations { encoder, invariants, .. } = &mut prover.obligations;
    let (mut instances, mut axioms) = (prover.instantiator.lemmas.clone(), prover.bounds.clone());
    let mut explained = HashSet::default();
    for &formula in section.mentioned.iter().chain(&instances).chain(&axioms.clone()) {
        axioms.extend(encoder.new_axioms(formula, &mut explained));
    }
    let mut roots = Vec::new();
    let bodies = section.definitions.values_mut().map(|definition| &mut definition.body);
    let asked = section.queries.iter_mut().flat_map(|query| &mut query.formulas);
    for formula in bodies.chain(&mut axioms).chain(&mut instances).chain(asked) {
        *formula = meanings.apply(&mut encoder.terms, *formula);
        roots.push(*formula);
    }

    let terms = &encoder.terms;
    let mut writer = Writer {
        out,
        terms,
        printer: Printer::default(),
        shared: shared(terms, &roots, &section),
        written: HashSet::default(),
    };
    writer.out.push_str("\n(push 1)\n");
    for ((&index, definition), facts) in section.definitions.iter().zip(texts) {
        writer.heading(&titles::invariant(encoder, invariants[index].template.location));
        facts.iter().for_each(|fact| comment(writer.out, &format!("  {}", fact.text)));
        writer.name_shared(definition.body);
        writer.printer.define_function(terms, definition.head, definition.body);
        writer.flush();
    }
    writer.assertions(
        "What is true of every execution: the ranges of types, and the laws of operators.",
        &axioms,
    );
    writer.assertions(
        "Each of these symbols stands for a fact about all elements, and so implies its instances.",
        &instances,
    );
    for Query { title, formulas } in &section.queries {
        writer.heading(title);
        let texts: Vec<String> = formulas.iter().map(|&formula| writer.text(formula)).collect();
        let _ = writeln!(
            writer.out,
            "(push 1)\n(assert {})\n(check-sat)\n(pop 1)",
            texts.join(")\n(assert ")
        );
    }
    writer.out.push_str("\n(pop 1)\n");
}

/// The terms that are worth a name: those that are large and have several users, and mention no
/// parameter of a definition.
fn shared(terms: &Terms, roots: &[TermId], section: &Section) -> HashSet<TermId> {
    let heads = section.definitions.values().map(|definition| definition.head);
    let mut local: HashSet<TermId> = heads.flat_map(|head| terms.operands(head)).copied().collect();
    let (mut sizes, mut used, mut shared) =
        (HashMap::default(), HashSet::default(), HashSet::default());
    let order = terms.subterms(roots);
    for &term in &order {
        let operands = terms.operands(term);
        sizes.insert(
            term,
            operands.iter().fold(1u32, |size, operand| size.saturating_add(sizes[operand])),
        );
        if operands.iter().any(|operand| local.contains(operand)) {
            local.insert(term);
        }
    }
    let users = order.iter().filter(|&&user| terms.op(user) != Op::Not);
    for &term in users.flat_map(|&user| terms.operands(user)).chain(roots) {
        let (term, _) = terms.polarity(term);
        if !used.insert(term) && sizes[&term] > LARGEST_REPEATED && !local.contains(&term) {
            shared.insert(term);
        }
    }
    shared
}

struct Writer<'w> {
    out: &'w mut String,
    terms: &'w Terms,
    printer: Printer,
    shared: HashSet<TermId>,
    written: HashSet<TermId>,
}

impl Writer<'_> {
    fn heading(&mut self, title: &str) {
        self.out.push('\n');
        comment(self.out, title);
    }

    fn flush(&mut self) {
        self.out.push_str(&self.printer.take_declarations());
    }

    fn name_shared(&mut self, root: TermId) {
        for term in self.terms.post_order(&[root], &|term| self.written.contains(&term)) {
            self.written.insert(term);
            if self.shared.contains(&term) {
                self.printer.define(self.terms, term);
            }
        }
    }

    /// Writes the declarations that a term needs, and returns its text.
    fn text(&mut self, term: TermId) -> String {
        self.name_shared(term);
        let text = self.printer.term(self.terms, term);
        self.flush();
        text
    }

    fn assertions(&mut self, title: &str, formulas: &[TermId]) {
        if !formulas.is_empty() {
            self.heading(title);
        }
        for &formula in formulas {
            let text = self.text(formula);
            let _ = writeln!(self.out, "(assert {text})");
        }
    }
}
