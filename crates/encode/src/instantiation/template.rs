//! The patterns of a quantified formula: where its body reads arrays and applies functions, and
//! what it compares its variables with.

use std::rc::Rc;

use invar_base::{HashMap, Int};
use invar_ir::{Inference, Rule, Scalar};
use invar_smt::terms::{Op, Sort, TermId, Terms};

use crate::Encoder;
use crate::logic::{Binding, Name, Subject, margins};

/// How many nested quantifiers and definitions are looked into.
const MOST_OPENED: usize = 12;
/// A set of slots. The last stands for the variables of nested quantifiers.
pub(super) type Slots = u64;
const NESTED: Slots = 1 << 63;

pub(crate) struct Template {
    /// A symbol for each term that an instance is given.
    pub(super) slots: Vec<TermId>,
    /// Those of pointers and of states of memory, which only an application can give.
    pub(super) borrowed: Slots,
    /// The slots in each subterm that has any.
    open: HashMap<TermId, Slots>,
    /// Reads and applications.
    pub(super) patterns: Vec<TermId>,
    /// Sums that are 0 where a comparison changes its truth.
    pub(super) edges: Vec<TermId>,
    body: TermId,
}

impl Template {
    pub(super) fn slots_in(&self, term: TermId) -> Slots {
        self.open.get(&term).copied().unwrap_or(0)
    }

    /// Takes in the subterms of a formula, and returns the mentions among them that have a slot.
    fn read(&mut self, encoder: &mut Encoder, root: TermId) -> Vec<TermId> {
        let mut nested = Vec::new();
        for term in encoder.terms.post_order(&[root], &|term| self.open.contains_key(&term)) {
            encoder.work += 6;
            let operands = encoder.terms.operands(term);
            let slots = operands.iter().fold(0, |slots, &operand| slots | self.slots_in(operand));
            if slots == 0 {
                continue;
            }
            self.open.insert(term, slots);
            nested.extend(encoder.is_mention(term).then_some(term));
            match encoder.terms.op(term) {
                _ if slots & NESTED != 0 => {}
                Op::Select if self.slots_in(operands[1]) == 0 => {}
                Op::Select | Op::Apply(_) => self.patterns.push(term),
                Op::Equal if encoder.terms.sort(operands[0]) == Sort::Int => {
                    let (a, b) = (operands[0], operands[1]);
                    self.edges.push(encoder.terms.subtract(a, b));
                }
                Op::AtMost => {
                    for holds in [true, false] {
                        self.edges.extend(margins(&mut encoder.terms, term, holds));
                    }
                }
                _ => {}
            }
        }
        nested
    }
}

impl Encoder<'_> {
    /// Symbols for the slots of a quantified formula, which of them are borrowed, and its body.
    fn opened(&mut self, atom: TermId) -> Option<(Vec<TermId>, Slots, TermId)> {
        let mention = self.formulas.mentions.get(&atom)?.clone();
        let universal = match mention.subject {
            Subject::Application(_) => return None,
            Subject::Each(variables, body) => return Some((variables.to_vec(), 0, body)),
            Subject::Universal(universal) => universal,
        };
        let (mut bindings, mut borrowed): (Vec<Binding>, Slots) = (Vec::new(), 0);
        for &name in &universal.variables {
            let first = self.terms_of(&bindings).len() as u32;
            bindings.push(self.placeholder(name));
            borrowed |= match name {
                Name::Label(_) | Name::Ambient => 1u64.unbounded_shl(first),
                _ if self.type_of(name) == Scalar::Pointer => 3u64.unbounded_shl(first),
                _ => 0,
            };
        }
        let (body, _) = self.body_at(&universal, &mention.scope, &bindings, Terms::FALSE);
        Some((self.terms_of(&bindings), borrowed, body))
    }

    pub(super) fn template(&mut self, atom: TermId) -> Option<Rc<Template>> {
        if let Some(template) = self.formulas.templates.get(&atom) {
            return Some(Rc::clone(template));
        }
        let (slots, borrowed, body) = self.opened(atom).filter(|it| it.0.len() < 63)?;
        let open = slots.iter().enumerate().map(|(at, &slot)| (slot, 1 << at)).collect();
        let (patterns, edges) = Default::default();
        let mut template = Template { slots, borrowed, open, patterns, edges, body };
        let (mut nested, mut next) = (template.read(self, body), 0);
        // A law is about the definitions that it names, and not about all that they read.
        while let Some(&term) = nested.get(next).filter(|_| borrowed == 0 && next < MOST_OPENED) {
            next += 1;
            let inner = match self.definition_of(term) {
                Some(definition) if self.nature(definition).cycle.is_some() => None,
                Some(_) => self.infer(&mut plain(Rule::Unfolding, &[term])).map(|it| it.conclusion),
                None => self.opened(term).map(|(slots, _, body)| {
                    template.open.extend(slots.into_iter().map(|slot| (slot, NESTED)));
                    body
                }),
            };
            nested.extend(inner.map_or(Vec::new(), |inner| template.read(self, inner)));
        }
        let Template { edges, slots, .. } = &mut template;
        edges.retain(|&edge| {
            self.terms.linear(edge).monomials.iter().any(|it| slots.contains(&it.0))
        });
        Some(Rc::clone(self.formulas.templates.entry(atom).or_insert(Rc::new(template))))
    }

    /// The measures that induction on a quantified formula may go by, best first, as
    /// [`Rule::Counterexample`] takes them: those of the recursive functions in it, and the
    /// distances from the bounds of its variables.
    pub(super) fn measures(&mut self, atom: TermId) -> Vec<Vec<Option<TermId>>> {
        let (Some(template), Subject::Universal(universal)) =
            (self.template(atom), self.formulas.mentions[&atom].subject.clone())
        else {
            return Vec::new();
        };
        let mut forms = Vec::new();
        for &pattern in template.patterns.iter().rev() {
            if let Some(definition) = self.definition_of(pattern)
                && self.nature(definition).cycle.is_some()
            {
                forms.push(self.descent(definition).measure(&mut self.terms, pattern));
            }
        }
        let fails = self.terms.not(template.body);
        for literal in self.terms.conjuncts(fails) {
            let (atom, holds) = self.terms.polarity(literal);
            if self.terms.op(atom) == Op::AtMost {
                forms.extend(margins(&mut self.terms, atom, holds));
            }
        }
        let (mut counted, mut at) = (Vec::new(), 0);
        for &name in &universal.variables {
            counted.extend(self.is_counted(name).then(|| template.slots[at]));
            at += 1 + usize::from(self.type_of(name) == Scalar::Pointer);
        }
        let mut measures: Vec<Vec<Option<TermId>>> = Vec::new();
        for form in forms {
            let mut rest = self.terms.linear(form);
            rest.constant += Int::ONE;
            let own: Vec<_> = rest.monomials.extract_if(.., |it| counted.contains(&it.0)).collect();
            if own.is_empty() || rest.monomials.iter().any(|it| template.slots_in(it.0) != 0) {
                continue;
            }
            let mut measure = Vec::new();
            for slot in &counted {
                let factor =
                    own.iter().find(|it| it.0 == *slot).map_or(Int::ZERO, |it| it.1.clone());
                measure.push(Some(self.terms.int(factor)));
            }
            if measures.iter().all(|other| !other.starts_with(&measure)) {
                measure.push(Some(self.terms.sum(Sort::Int, rest)));
                measures.push(measure);
            }
        }
        measures
    }
}

/// An inference that takes no values.
pub(super) fn plain(rule: Rule, subjects: &[TermId]) -> Inference {
    Inference { rule, subjects: subjects.into(), values: Vec::new(), witnesses: Vec::new() }
}
