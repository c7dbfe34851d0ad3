//! Bases, and pointers as they are compared.
//!
//! A base is an integer in both theories:
//!
//! | Base | Stands for |
//! |---|---|
//! | Negative | A *foreign* pointer: an input, or one from unwritten or unknown bytes. It is not null, and may otherwise be any at all. The offset counts from there. |
//! | 0, 1 | Null, and nowhere |
//! | 2 | Only in an integer: one that mixes the addresses of several blocks |
//! | 3 and a site's number | The block of a site with a fixed base |
//! | Any higher | A block of a pooled site, in the order of creation |

use std::rc::Rc;

use invar_base::Int;
use invar_ir::{Comparison, Scalar};
use invar_smt::terms::{Op, Sort, TermId, Terms};

use crate::axioms::Law;
use crate::numbers::{EXACT, Number, power};
use crate::outline::SiteId;
use crate::value::Value;
use crate::{Encoder, Precision};

pub(crate) const NULL: usize = 0;
pub(crate) const NOWHERE: usize = 1;
pub(crate) const MIXED: usize = 2;
pub(crate) const FIRST_SITE: u64 = 3;

/// The bases that a symbol may stand for.
#[derive(Clone, Copy)]
pub(crate) struct Bases {
    pub has_foreign: bool,
    pub has_native: bool,
    /// All are less than this.
    pub ceiling: Option<TermId>,
    /// It is null or this.
    pub only: Option<TermId>,
}

impl Bases {
    pub const ARBITRARY: Self =
        Self { has_foreign: true, has_native: false, ceiling: None, only: None };
}

/// The terms that a base chooses among, each with the condition under which it is that one.
pub(crate) type Cases = Rc<[(TermId, TermId)]>;

pub(crate) fn fixed_base(site: SiteId) -> u64 {
    FIRST_SITE + u64::from(site.raw())
}

impl Encoder<'_> {
    pub(crate) fn first_pooled_base(&self) -> u64 {
        FIRST_SITE + self.outline.sites.len() as u64
    }

    pub(crate) fn as_base(&self, term: TermId) -> Option<u64> {
        self.terms.as_number(term)?.try_into().ok()
    }

    /// The site of the block with a base, unless that depends on the execution.
    pub(crate) fn site_of(&self, base: u64) -> Option<SiteId> {
        match base.checked_sub(self.first_pooled_base()) {
            Some(index) => self.created.get(usize::try_from(index).ok()?).copied(),
            None => Some(SiteId::from_raw(base.checked_sub(FIRST_SITE)? as u32)),
        }
    }

    pub(crate) fn address_type(&self) -> Scalar {
        Scalar::unsigned(self.bits_of(Scalar::Pointer))
    }

    pub(crate) fn base_law(&mut self, bases: Bases, base: TermId) -> TermId {
        let (terms, null) = (&mut self.terms, self.reserved[NULL]);
        if let Some(only) = bases.only {
            let cases = [null, only].map(|case| terms.equal(base, case));
            return terms.any(&cases);
        }
        let laws = [
            if bases.has_foreign { Terms::TRUE } else { terms.at_most(null, base) },
            if bases.has_native { Terms::TRUE } else { terms.at_most(base, null) },
            bases.ceiling.map_or(Terms::TRUE, |ceiling| terms.less(base, ceiling)),
        ];
        terms.all(&laws)
    }

    pub(crate) fn cases(&mut self, base: TermId) -> Cases {
        let leaf = |term| -> Cases { Rc::new([(term, Terms::TRUE)]) };
        let mut pending = vec![base];
        while let Some(&term) = pending.last() {
            let choice =
                self.terms.matches(term, Op::Ite).filter(|_| !self.cases.contains_key(&term));
            let Some([condition, then, otherwise]) = choice else {
                pending.pop();
                continue;
            };
            let is_open = |it| self.terms.op(it) == Op::Ite && !self.cases.contains_key(&it);
            if is_open(then) || is_open(otherwise) {
                pending.extend([then, otherwise]);
                continue;
            }
            let [ours, theirs] = [then, otherwise]
                .map(|it| self.cases.get(&it).cloned().unwrap_or_else(|| leaf(it)));
            let mut merged: Vec<_> =
                ours.iter().map(|&(leaf, holds)| (leaf, holds, Terms::FALSE)).collect();
            self.work += (ours.len() * theirs.len()) as u64 / 4;
            for &(leaf, holds) in &*theirs {
                match merged.iter_mut().find(|case| case.0 == leaf) {
                    Some(case) => case.2 = holds,
                    None => merged.push((leaf, Terms::FALSE, holds)),
                }
            }
            let merged =
                merged.into_iter().map(|(leaf, a, b)| (leaf, self.terms.ite(condition, a, b)));
            let merged = merged.filter(|case| case.1 != Terms::FALSE).collect();
            self.cases.insert(term, merged);
        }
        self.cases.get(&base).cloned().unwrap_or_else(|| leaf(base))
    }

    /// A test of a base, made on each of its cases, where it often folds.
    pub(crate) fn test_base(
        &mut self,
        base: TermId,
        test: &dyn Fn(&mut Self, TermId) -> TermId,
    ) -> TermId {
        if self.terms.op(base) != Op::Ite {
            return test(self, base);
        }
        let (mut passes, mut is_certain) = (Vec::new(), true);
        for &(leaf, condition) in &*self.cases(base) {
            let holds = test(self, leaf);
            is_certain &= holds == Terms::TRUE;
            passes.push(self.terms.and(condition, holds));
        }
        if is_certain { Terms::TRUE } else { self.terms.any(&passes) }
    }

    /// What a leaf's symbol says of it.
    fn bases(&self, leaf: TermId) -> Option<Bases> {
        match self.meaning(leaf)?.law {
            Law::Base(bases) => Some(bases),
            _ => None,
        }
    }

    pub(crate) fn may_be_native(&self, leaf: TermId) -> bool {
        self.bases(leaf).is_none_or(|bases| bases.has_native)
    }

    pub(crate) fn is_foreign(&mut self, base: TermId) -> TermId {
        self.test_base(base, &|this, leaf| match this.bases(leaf) {
            Some(Bases { has_foreign: false, .. }) => Terms::FALSE,
            _ if this.as_base(leaf).is_some() => Terms::FALSE,
            _ => this.terms.less(leaf, this.reserved[NULL]),
        })
    }

    pub(crate) fn same_base(&mut self, a: TermId, b: TermId) -> TermId {
        if a == b {
            return Terms::TRUE;
        }
        self.test_base(a, &|this, a| {
            this.test_base(b, &|this, b| {
                let excludes =
                    |x, y| !this.may_be_native(x) && this.as_base(y).is_some_and(|it| it > 0);
                if excludes(a, b) || excludes(b, a) { Terms::FALSE } else { this.terms.equal(a, b) }
            })
        })
    }

    pub(crate) fn has_base(&mut self, base: TermId, reserved: usize) -> TermId {
        self.same_base(base, self.reserved[reserved])
    }

    /// Whether a base is null or nowhere, so that an offset from it is an address.
    pub(crate) fn is_absolute(&mut self, base: TermId) -> TermId {
        let (is_null, is_nowhere) = (self.has_base(base, NULL), self.has_base(base, NOWHERE));
        self.terms.or(is_null, is_nowhere)
    }

    /// A base that is known not to be null, without that case.
    pub(crate) fn without_null(&mut self, base: TermId) -> TermId {
        let (cases, null) = (self.cases(base), self.reserved[NULL]);
        if cases.iter().all(|case| case.0 != null) {
            return base;
        }
        let mut others = cases.iter().filter(|case| case.0 != null);
        let first = others.next().map_or(base, |case| case.0);
        others.fold(first, |rest, &(leaf, condition)| self.terms.ite(condition, leaf, rest))
    }

    /// Unless one of them `is_displaced`, neither has an offset, so neither is nowhere.
    pub(crate) fn pointers_equal(&mut self, a: Value, b: Value, is_displaced: bool) -> TermId {
        let (is_same, difference) =
            (self.same_base(a.base, b.base), self.minus(a.number, b.number));
        let is_level = self.is_zero(difference);
        let mut ways = vec![self.terms.and(is_same, is_level)];
        let are_absolute = if is_displaced {
            [a, b].map(|it| self.is_absolute(it.base))
        } else {
            [Terms::FALSE; 2]
        };
        let are_absolute = self.terms.all(&are_absolute);
        if are_absolute != Terms::FALSE {
            // Addresses wrap, which matters only where they are a whole period apart.
            let last = power(self.bits_of(Scalar::Pointer)) - 1;
            let is_near = self.between(difference, &-&last, &last);
            let is_round = match difference.known() {
                Some(known) => Terms::bool((Int::from(known) & last).is_zero()),
                None if is_near == Terms::TRUE => Terms::FALSE,
                None => self.may_coincide(a.base, b.base, difference),
            };
            let is_equal = self.terms.ite(is_near, is_level, is_round);
            ways.push(self.terms.and(are_absolute, is_equal));
        }
        let are_foreign = [a, b].map(|it| self.is_foreign(it.base));
        let are_null = [a, b].map(|it| self.has_base(it.base, NULL));
        let has_null = self.terms.any(&are_null);
        let is_apart = self.terms.and(has_null, is_level);
        let conditions =
            [self.terms.any(&are_foreign), self.terms.not(is_same), self.terms.not(is_apart)];
        let is_open = self.terms.all(&conditions);
        if is_open != Terms::FALSE {
            let conditions =
                [is_open, self.is_entangled(), self.may_coincide(a.base, b.base, difference)];
            ways.push(self.terms.all(&conditions));
        }
        self.terms.any(&ways)
    }

    /// Whether two pointers are equal, where their bases and offsets do not tell.
    fn may_coincide(&mut self, a: TermId, b: TermId, difference: Number) -> TermId {
        let difference = if a <= b { difference } else { self.negated(difference) };
        let arguments = [a.min(b), a.max(b), self.in_sort(EXACT, difference)];
        self.uninterpreted("coincide", &arguments, Sort::Bool, Law::None, Precision::Approximate)
    }

    /// Whether two bases differ and one is foreign, so that nothing relates the pointers.
    pub(crate) fn are_unrelated(&mut self, a: TermId, b: TermId) -> TermId {
        let (are_foreign, is_same) =
            ([a, b].map(|base| self.is_foreign(base)), self.same_base(a, b));
        let conditions = [self.terms.any(&are_foreign), self.terms.not(is_same)];
        self.terms.all(&conditions)
    }

    pub(crate) fn pointers_ordered(&mut self, op: Comparison, a: Value, b: Value) -> TermId {
        let (is_same, by_offset) =
            (self.same_base(a.base, b.base), self.compare(op, EXACT, a.number, b.number));
        if is_same == Terms::TRUE {
            return by_offset;
        }
        let [x, y] = [a, b].map(|pointer| self.pointer_to_integer(pointer).number);
        let (by_address, are_unrelated) =
            (self.compare(op, self.address_type(), x, y), self.are_unrelated(a.base, b.base));
        let either = self.perhaps(are_unrelated);
        let otherwise = self.terms.ite(are_unrelated, either, by_address);
        self.terms.ite(is_same, by_offset, otherwise)
    }

    /// How many bytes `to` lies after `from`.
    pub(crate) fn distance(&mut self, to: Value, from: Value) -> Number {
        let (is_same, near) =
            (self.same_base(to.base, from.base), self.minus(to.number, from.number));
        if is_same == Terms::TRUE {
            return near;
        }
        let [x, y] = [to, from].map(|pointer| {
            let address = self.address(pointer.base);
            self.exact(self.address_type(), address)
        });
        let (apart, are_unrelated) = (self.minus(x, y), self.are_unrelated(to.base, from.base));
        let mut far = self.plus(apart, near);
        if are_unrelated != Terms::FALSE {
            let unknown = self.unknown_number(EXACT);
            far = self.choose(EXACT, are_unrelated, unknown, far);
        }
        self.choose(EXACT, is_same, near, far)
    }
}
