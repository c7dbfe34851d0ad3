//! The terms that one search knows, with their literals and their nodes in the congruence graph.
//!
//! Entries are numbered apart from the arena, so nothing here costs in proportion to it.

use std::ops::Range;

use invar_base::{HashMap, IndexVec, index_types};
use invar_sat::{Lit, Solver};
use invar_terms::{Op, Sort, TermId, Terms};

use crate::congruence::NodeId;

index_types! {
    pub(crate) struct EntryId;
}

/// The truth values that a term is needed with, by the live formulas and by lemmas. A term that is
/// not a formula is needed with both or with neither.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Need(u8);

impl Need {
    pub const NONE: Self = Self(0);
    /// By a formula that a frame holds, and only for as long as that frame.
    pub const LIVE: Self = Self(0b0011);
    /// By a lemma, for good.
    pub const LEMMA: Self = Self(0b1100);

    /// The part that asks for this truth value.
    pub fn only(self, value: bool) -> Self {
        Self(self.0 & if value { 0b0101 } else { 0b1010 })
    }

    pub fn has(self, value: bool) -> bool {
        self.only(value) != Self::NONE
    }

    pub fn is_live(self) -> bool {
        self.0 & Self::LIVE.0 != 0
    }

    pub fn negated(self) -> Self {
        Self(self.only(true).0 << 1 | self.only(false).0 >> 1)
    }

    pub fn both(self) -> Self {
        self.with(self.negated())
    }

    pub fn with(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

/// What gives a term its meaning.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Constant,
    Variable,
    Not,
    And,
    Equivalence,
    /// Of any sort.
    Ite,
    /// Of arrays or of a named sort.
    Equality,
    IntegerAtom,
    BitsAtom,
    /// A function with arguments, or a `Difference`.
    Application,
    /// A read, a write or a constant array.
    Array,
    /// An operator that yields an integer or a bit-vector.
    Numeric,
}

impl Kind {
    fn of(terms: &Terms, term: TermId) -> Self {
        let operands = terms.operands(term);
        match terms.op(term) {
            Op::Bool(_) | Op::Number(_) => Self::Constant,
            Op::Apply(_) if operands.is_empty() => Self::Variable,
            Op::Apply(_) | Op::Difference => Self::Application,
            Op::Select | Op::Store | Op::ConstantArray => Self::Array,
            Op::Not => Self::Not,
            Op::And => Self::And,
            Op::Ite => Self::Ite,
            _ if terms.sort(term) != Sort::Bool => Self::Numeric,
            _ => match terms.sort(operands[0]) {
                Sort::Bool => Self::Equivalence,
                Sort::Int => Self::IntegerAtom,
                Sort::Bits(_) => Self::BitsAtom,
                Sort::Array(_) | Sort::Named(_) => Self::Equality,
            },
        }
    }
}

pub(crate) struct Entry {
    pub term: TermId,
    pub kind: Kind,
    pub need: Need,
    /// By truth value: whether the clauses that define the literal have been added.
    pub is_defined: [bool; 2],
    pub was_live: bool,
    pub lit: Option<Lit>,
    pub node: Option<NodeId>,
    /// For an equality of arrays, their `Difference`. For a `Difference`, its axiom.
    pub companion: Option<EntryId>,
    /// The last final check that found it relevant.
    pub relevant_in: u32,
    /// Empty until it is opened.
    links: Range<u32>,
}

#[derive(Default)]
pub(crate) struct Atoms {
    pub entries: IndexVec<EntryId, Entry>,
    ids: HashMap<TermId, EntryId>,
    links: Vec<EntryId>,
    /// By variable. Those that a theory has made for itself have none.
    owners: Vec<Option<EntryId>>,
    /// Formulas whose literals a theory has asked for, and that are yet to be defined.
    pub requested: Vec<TermId>,
}

impl Atoms {
    pub fn entry(&mut self, terms: &Terms, term: TermId) -> EntryId {
        *self.ids.entry(term).or_insert_with(|| {
            self.entries.push(Entry {
                term,
                kind: Kind::of(terms, term),
                need: Need::NONE,
                is_defined: [false; 2],
                was_live: false,
                lit: terms.as_bool(term).map(|value| Lit::FALSE ^ value),
                node: None,
                companion: None,
                relevant_in: 0,
                links: 0..0,
            })
        })
    }

    /// Whether a formula of an open frame contains the term.
    pub fn is_live(&self, term: TermId) -> bool {
        self.ids.get(&term).is_some_and(|&entry| self.entries[entry].need.is_live())
    }

    /// Gives the operands entries too, but for the constants of arithmetic. Returns how many.
    pub fn open(&mut self, terms: &Terms, entry: EntryId) -> usize {
        let Entry { term, kind, ref links, .. } = self.entries[entry];
        if links.is_empty() {
            let start = self.links.len() as u32;
            let skips_constants =
                matches!(kind, Kind::Numeric | Kind::IntegerAtom | Kind::BitsAtom);
            for &operand in terms.operands(term) {
                if !(skips_constants && terms.is_constant(operand)) {
                    let link = self.entry(terms, operand);
                    self.links.push(link);
                }
            }
            self.entries[entry].links = start..self.links.len() as u32;
        }
        self.entries[entry].links.len()
    }

    /// The operands of an entry that has been opened.
    #[inline]
    pub fn operands(&self, entry: EntryId) -> &[EntryId] {
        let links = &self.entries[entry].links;
        &self.links[links.start as usize..links.end as usize]
    }

    pub fn literal(&mut self, terms: &Terms, sat: &mut Solver, formula: TermId) -> Lit {
        let entry = self.entry(terms, formula);
        self.literal_of(terms, sat, entry)
    }

    pub fn literal_of(&mut self, terms: &Terms, sat: &mut Solver, entry: EntryId) -> Lit {
        if let Some(lit) = self.entries[entry].lit {
            return lit;
        }
        let lit = if self.entries[entry].kind == Kind::Not {
            self.open(terms, entry);
            !self.literal_of(terms, sat, self.operands(entry)[0])
        } else {
            let var = sat.new_var();
            self.owners.resize(var.index(), None);
            self.owners.push(Some(entry));
            var.positive()
        };
        self.entries[entry].lit = Some(lit);
        lit
    }

    #[inline]
    pub fn owner(&self, lit: Lit) -> Option<&Entry> {
        self.owners.get(lit.var().index())?.map(|entry| &self.entries[entry])
    }

    #[inline]
    pub fn truth(&self, sat: &Solver, entry: EntryId) -> Option<bool> {
        sat.value(self.entries[entry].lit?)
    }

    pub fn bytes(&self) -> u64 {
        80 * self.entries.len() as u64 + 4 * (self.links.len() + self.owners.len()) as u64
    }
}
