//! What a proof claims at one place, as terms over the parts of a state.
//!
//! It is put into terms once, in a template state. Assuming it and demanding it are both
//! substitutions into those terms, so they are of one predicate whatever the proof says.

use invar_base::{HashMap, IndexMap, IndexSet};
use invar_encode::{Aspect, Encoder, Location, Part, State, Subject};
use invar_ir::{AnalysedProof, ExprId, ExprKind, Exprs, Fact};
use invar_smt::terms::{Import, Sort, Substitution, TermId, Terms};

use crate::evidence::Claim;

#[derive(Clone, Default)]
pub struct Quantifier {
    pub is_universal: bool,
    pub variables: Vec<TermId>,
    /// Values at which the proof asks for it to be used.
    pub instances: Vec<Vec<TermId>>,
}

#[derive(Clone)]
pub struct Conjunct {
    /// Its index in [`Invariant::switches`].
    pub switch: usize,
    pub formula: TermId,
    pub quantifier: Option<Quantifier>,
    /// The formula of the IR that it stands for, if any.
    pub source: Option<ExprId>,
}

impl Conjunct {
    fn new(formula: TermId) -> Self {
        Self { switch: 0, formula, quantifier: None, source: None }
    }

    /// It in one state, with no quantifier. If it `is_granted`, the result follows from it.
    /// Otherwise it follows from the result.
    ///
    /// A fact that is owed for all values, or granted for some, gets a new symbol. The other two
    /// kinds are instantiated at the values that the proof gives, and later as models demand.
    pub fn state(
        &self,
        encoder: &mut Encoder,
        substitution: &mut Substitution,
        is_granted: bool,
    ) -> TermId {
        let terms = &mut encoder.terms;
        let body = substitution.apply(terms, self.formula);
        let Some(quantifier) = self.quantifier.as_ref().filter(|_| !terms.is_constant(body)) else {
            return body;
        };
        let at = |terms: &mut Terms, values: Vec<TermId>| {
            Substitution::from_iter(quantifier.variables.iter().copied().zip(values))
                .apply(terms, body)
        };
        if quantifier.is_universal != is_granted {
            let witnesses =
                quantifier.variables.iter().map(|&it| terms.variable("j", terms.sort(it)));
            let witnesses = witnesses.collect();
            return at(terms, witnesses);
        }
        let mut granted = Vec::new();
        for instance in &quantifier.instances {
            let values = instance.iter().map(|&it| substitution.apply(terms, it)).collect();
            let instance = at(terms, values);
            granted.push(terms.literal(instance, is_granted));
        }
        let body = terms.literal(body, is_granted);
        granted.push(encoder.each(&quantifier.variables, body));
        let granted = encoder.terms.all(&granted);
        encoder.terms.literal(granted, is_granted)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// No argument has used it so far, so it need not be shown.
    Spare,
    Needed,
    Dropped,
}

/// Conjuncts are kept or dropped by their switch. In cases, all of one shape share a switch: all
/// upper bounds on `i`, say.
pub struct Switch {
    pub variable: TermId,
    pub standing: Standing,
    /// How many different conjuncts it has.
    pub variety: u32,
}

/// A path that gets to the invariant's place, and so must establish it.
pub struct Demand {
    pub state: State,
    /// Where the path last left a cut point, unless it comes from the start.
    pub from: Option<Location>,
}

pub struct Invariant<'a> {
    pub template: State,
    /// The symbols of the template that stand for its parts. With a frame, the other parts have
    /// the values that they came with. With none, the template is the vocabulary's own.
    pub parameters: Vec<(Part, TermId)>,
    pub has_frame: bool,
    /// The states in which its loop and those before it were entered, latest first.
    earlier: Vec<State>,
    pub demands: Vec<Demand>,
    /// Until it is put into terms, which waits until an obligation rests on it.
    claim: Option<Claim<'a>>,
    /// It says that all of these hold, and all those of one of the cases, if there are any.
    pub common: Vec<Conjunct>,
    pub cases: Vec<Vec<Conjunct>>,
    pub switches: Vec<Switch>,
    /// The largest subterms that are older than the parameters, at which substitution can stop.
    fixed: Vec<TermId>,
}

/// A conjunct, with the shape that decides its switch.
type Draft = (u64, Conjunct);

impl<'a> Invariant<'a> {
    /// `changing` has the parts outside the frame, with their values before the loop.
    pub fn framed(
        template: State,
        changing: Vec<(Part, TermId)>,
        earlier: Vec<State>,
        claim: Claim<'a>,
    ) -> Self {
        Self { has_frame: true, parameters: changing, earlier, ..Self::new(template, claim) }
    }

    pub fn new(template: State, claim: Claim<'a>) -> Self {
        Self {
            template,
            has_frame: false,
            parameters: Vec::new(),
            earlier: Vec::new(),
            demands: Vec::new(),
            claim: Some(claim),
            common: Vec::new(),
            cases: Vec::new(),
            switches: Vec::new(),
            fixed: Vec::new(),
        }
    }

    pub fn is_needed(&self, conjunct: &Conjunct) -> bool {
        self.switches[conjunct.switch].standing == Standing::Needed
    }

    /// The common conjuncts, and then each case's.
    pub fn groups(&self) -> impl Iterator<Item = &Vec<Conjunct>> {
        std::iter::once(&self.common).chain(&self.cases)
    }

    /// Puts the claim into terms, unless that has been done.
    pub fn elaborate(&mut self, encoder: &mut Encoder) {
        let Some(claim) = self.claim.take() else { return };
        let guesses = self.guess_from_entry(encoder);
        let mut cases = match claim {
            Claim::Facts { formulas, cases } => self.read_facts(encoder, formulas, &cases),
            Claim::Never => vec![vec![(0, Conjunct::new(Terms::FALSE))]],
            Claim::Terms { proof, plain, quantified } => {
                let mut drafts = Vec::new();
                for index in plain {
                    let formula = encoder.import(
                        self.template.location,
                        &proof.terms,
                        proof.invariants[index].1,
                    );
                    let formula =
                        formula.map_or(Terms::TRUE, |it| encoder.instantiate(it, &self.template));
                    drafts.extend(
                        encoder
                            .terms
                            .conjuncts(formula)
                            .into_iter()
                            .map(|it| (0, Conjunct::new(it))),
                    );
                }
                for index in quantified {
                    let quantified = &proof.quantified[index].1;
                    drafts.extend(self.import_quantified(encoder, &proof.terms, quantified));
                }
                vec![drafts]
            }
        };
        cases
            .iter_mut()
            .for_each(|case| case.extend(guesses.iter().map(|&it| (0, Conjunct::new(it)))));
        self.arrange(&mut encoder.terms, &mut cases);
        self.find_parameters(encoder);
    }

    /// Gives each parameter of a frame its symbol. Returns conjuncts about the encoding's own
    /// bookkeeping, which no proof in the IR's terms can state: that it is as before the loop.
    fn guess_from_entry(&mut self, encoder: &mut Encoder) -> Vec<TermId> {
        let mut guesses = Vec::new();
        for (part, before) in std::mem::take(&mut self.parameters) {
            let symbol = encoder.value(&self.template, part);
            let terms = &mut encoder.terms;
            let is_next = self.parameters.last().is_none_or(|last| last.1 < symbol);
            self.parameters
                .extend((is_next && terms.as_variable(symbol).is_some()).then_some((part, symbol)));
            guesses.extend(match (part.subject, part.aspect) {
                _ if matches!(terms.sort(symbol), Sort::Array(_)) => None,
                (Subject::Memory, Aspect::Count) => Some(terms.at_most(before, symbol)),
                (Subject::Memory | Subject::Blocks(_), _) => Some(terms.equal(before, symbol)),
                _ => None,
            });
        }
        guesses
    }

    /// `bound` pairs the proof's quantified variables with ours.
    fn import(
        &self,
        encoder: &mut Encoder,
        terms: &Terms,
        term: TermId,
        bound: &[(TermId, TermId)],
    ) -> Option<TermId> {
        let mut import = Import::default();
        for variable in terms.variables(&[term]) {
            let image = match bound.iter().find(|pair| pair.0 == variable) {
                Some(pair) => pair.1,
                None => {
                    let symbol = encoder.import(self.template.location, terms, variable)?;
                    encoder.instantiate(symbol, &self.template)
                }
            };
            import.insert(variable, image);
        }
        Some(import.term(terms, &mut encoder.terms, term))
    }

    fn import_quantified(
        &self,
        encoder: &mut Encoder,
        terms: &Terms,
        quantified: &invar_ir::Quantified,
    ) -> Option<Draft> {
        let mut bound = Vec::new();
        for &variable in &quantified.variables {
            let sort @ (Sort::Int | Sort::Bits(_)) = terms.sort(variable) else { return None };
            bound.push((variable, encoder.terms.variable("j", sort)));
        }
        let body = self.import(encoder, terms, quantified.body, &bound)?;
        let mut instances = Vec::new();
        for instance in &quantified.instances {
            let sorts = |list: &[TermId]| list.iter().map(|&it| terms.sort(it)).collect::<Vec<_>>();
            if sorts(instance) == sorts(&quantified.variables) {
                let values = instance.iter().map(|&value| self.import(encoder, terms, value, &[]));
                instances.extend(values.collect::<Option<Vec<_>>>());
            }
        }
        let variables = bound.into_iter().map(|pair| pair.1).collect();
        let quantifier = Some(Quantifier { is_universal: true, variables, instances });
        Some((0, Conjunct { quantifier, ..Conjunct::new(body) }))
    }

    /// A fact that the encoding cannot state is left out.
    fn read_facts(
        &self,
        encoder: &mut Encoder,
        exprs: &Exprs,
        cases: &[&[Fact]],
    ) -> Vec<Vec<Draft>> {
        let mut known: HashMap<Fact, Option<Draft>> = HashMap::default();
        let index = encoder.index_variable();
        let mut read = |fact: Fact| {
            let (formula, is_universal) = match fact {
                Fact::Live(site, most) => {
                    let formula = encoder.at_most_live(&self.template, site, most)?;
                    return Some((!u64::from(site.raw()), Conjunct::new(formula)));
                }
                Fact::Holds(formula) => (formula, None),
                Fact::Each(formula) => (formula, Some(true)),
                Fact::Some(formula) => (formula, Some(false)),
            };
            let quantifier = is_universal.map(|is_universal| Quantifier {
                is_universal,
                variables: vec![index],
                instances: Vec::new(),
            });
            let conjunct = Conjunct::new(encoder.fact(
                &self.template,
                &self.earlier,
                exprs,
                formula,
                index,
            )?);
            Some((
                shape(exprs, formula),
                Conjunct { quantifier, source: Some(formula), ..conjunct },
            ))
        };
        let mut drafts = Vec::new();
        for case in cases {
            let mut case_drafts = Vec::new();
            for &fact in *case {
                case_drafts.extend(known.entry(fact).or_insert_with(|| read(fact)).clone());
            }
            drafts.push(case_drafts);
        }
        drafts
    }

    /// Takes what all cases share out of them, and gives each conjunct its switch.
    fn arrange(&mut self, terms: &mut Terms, cases: &mut Vec<Vec<Draft>>) {
        let is_possible =
            |case: &Vec<Draft>| case.iter().all(|draft| draft.1.formula != Terms::FALSE);
        if cases.iter().any(is_possible) {
            cases.retain(is_possible);
        }
        let mut counts: HashMap<TermId, usize> = HashMap::default();
        for case in cases.iter_mut() {
            let mut seen = IndexSet::default();
            case.retain(|draft| draft.1.formula != Terms::TRUE && seen.insert(draft.1.formula));
            seen.into_iter().for_each(|formula| *counts.entry(formula).or_default() += 1);
        }
        let (total, mut shapes, mut met) = (cases.len(), IndexMap::default(), IndexSet::default());
        for (position, case) in cases.drain(..).enumerate() {
            let mut own = Vec::new();
            for (shape, conjunct) in case {
                let formula = conjunct.formula;
                let is_common = counts[&formula] == total;
                // What speaks only of the frame holds inside the loop if it does before it.
                if is_common && (position > 0 || self.has_frame && !self.varies(terms, formula)) {
                    continue;
                }
                let next = self.switches.len();
                let switch = if is_common { next } else { *shapes.entry(shape).or_insert(next) };
                if switch == next {
                    let variable = terms.variable("kept", Sort::Bool);
                    self.switches.push(Switch { variable, standing: Standing::Spare, variety: 0 });
                }
                self.switches[switch].variety += u32::from(met.insert(formula));
                let list = if is_common { &mut self.common } else { &mut own };
                list.push(Conjunct { switch, ..conjunct });
            }
            self.cases.extend((total > 1).then_some(own));
        }
    }

    /// No term that is older than this has a parameter.
    fn oldest_parameter(&self) -> TermId {
        let oldest = self.parameters.iter().map(|parameter| parameter.1).min();
        oldest.unwrap_or(TermId::from_raw(if self.has_frame { u32::MAX - 1 } else { 0 }))
    }

    fn varies(&self, terms: &Terms, formula: TermId) -> bool {
        let oldest = self.oldest_parameter();
        let parts = terms.post_order(&[formula], &|term| term < oldest);
        // The parameters of a frame are made one after another.
        parts.iter().any(|part| self.parameters.binary_search_by_key(part, |it| it.1).is_ok())
    }

    /// Keeps just the parameters that occur.
    fn find_parameters(&mut self, encoder: &Encoder) {
        let mut roots = Vec::new();
        for conjunct in self.groups().flatten() {
            roots.push(conjunct.formula);
            roots.extend(conjunct.quantifier.iter().flat_map(|it| it.instances.concat()));
        }
        let (terms, oldest) = (&encoder.terms, self.oldest_parameter());
        let mut occurring = Vec::new();
        for term in terms.post_order(&roots, &|term| term < oldest) {
            self.fixed.extend(terms.operands(term).iter().filter(|&&operand| operand < oldest));
            let part = match self.parameters.binary_search_by_key(&term, |it| it.1) {
                Ok(position) => Some(self.parameters[position].0),
                Err(_) => encoder.part_of(term).filter(|_| !self.has_frame),
            };
            occurring.extend(part.map(|part| (part, term)));
        }
        self.fixed.extend(roots.into_iter().filter(|&root| root < oldest));
        self.parameters = occurring;
    }

    /// Gives the parameters these values.
    pub fn substitution(&self, values: &[TermId]) -> Substitution {
        let fixed = self.fixed.iter().map(|&term| (term, term));
        fixed.chain(self.parameters.iter().map(|it| it.1).zip(values.iter().copied())).collect()
    }

    /// The parameters' values in a state.
    pub fn arguments(&self, encoder: &mut Encoder, state: &State) -> Vec<TermId> {
        self.parameters.iter().map(|parameter| encoder.value(state, parameter.0)).collect()
    }
}

/// A hash of a formula that ignores its numbers. It only groups conjuncts, so a collision is safe.
fn shape(exprs: &Exprs, formula: ExprId) -> u64 {
    const MOST_PARTS: usize = 24;
    let mut hash = 0u64;
    for part in exprs.walk(formula).take(MOST_PARTS) {
        let word = match exprs[part].kind {
            ExprKind::Var(AnalysedProof::INDEX) | ExprKind::Int(_) => 0,
            ExprKind::Compare(comparison, ..) => 1 + comparison as u32,
            ExprKind::Binary(..) => 5,
            _ => 6 + part.raw(),
        };
        hash = (hash.rotate_left(23) ^ u64::from(word))
            .wrapping_add(1)
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }
    hash
}

/// An invariant's formula, from one for each of its [groups](Invariant::groups).
pub fn combined(terms: &mut Terms, groups: &[TermId]) -> TermId {
    let any = if groups.len() > 1 { terms.any(&groups[1..]) } else { Terms::TRUE };
    terms.and(groups[0], any)
}
