//! The expressions in bounds and facts: polynomials with rational coefficients, over the numeric
//! domain's dimensions and the elements of arrays.
//!
//! The paper's bounds are `x + c`. More is needed in C: the index of a pointer `p` into an array of
//! `int` at `a` is `(p - a) / 4`. Equal polynomials are equal as data. One that grows too large
//! becomes *lost*, as does all that is computed from it, and nothing is concluded from a lost one.

use std::rc::Rc;

use invar_domains::{Dimension, gcd};
use invar_ir::Scalar;

use crate::memory::BlockName;

const MOST_TERMS: usize = 12;
const HIGHEST_DEGREE: usize = 5;
const LARGEST_COEFFICIENT: u128 = 1 << 72;
const LARGEST_DENOMINATOR: i128 = 1 << 20;

/// An integer that a polynomial is made of. Reasoning eliminates the later kinds first.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Atom {
    Scalar(Dimension),
    /// In a segment's facts, the index of any of its elements.
    Index,
    /// The value that is being assigned or stored.
    Value,
    /// A number that has no other name, while one statement runs.
    Unknown(u32),
    /// The sum of the elements that lie multiples of a stride before a location, from any fixed
    /// start: the next such sum is this one plus the element here.
    Sum(Rc<Location>, i128),
    Element(Rc<Location>),
}

/// A whole scalar in a single block. One that lies outside it has some value that nothing reads.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location {
    pub block: BlockName,
    pub ty: Scalar,
    pub size: u8,
    /// In bytes. It mentions no element.
    pub offset: Polynomial,
}

impl Location {
    pub fn at(&self, offset: Polynomial) -> Self {
        Self { offset, ..*self }
    }

    /// Whether only their offsets tell them apart.
    pub fn is_like(&self, other: &Self) -> bool {
        (self.block, self.ty) == (other.block, other.ty)
    }

    pub fn element(&self) -> Atom {
        Atom::Element(Rc::new(self.clone()))
    }
}

impl Atom {
    pub fn location(&self) -> Option<&Location> {
        match self {
            Self::Element(location) | Self::Sum(location, _) => Some(location),
            _ => None,
        }
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::Scalar(_))
    }

    pub fn is_memory(&self) -> bool {
        self.location().is_some()
    }

    /// The same kind of atom at another offset.
    pub fn moved(&self, offset: Polynomial) -> Self {
        match self {
            Self::Element(location) => Self::Element(Rc::new(location.at(offset))),
            Self::Sum(location, stride) => Self::Sum(Rc::new(location.at(offset)), *stride),
            _ => self.clone(),
        }
    }
}

/// A product of at least one atom, in order.
pub type Monomial = Rc<[Atom]>;

/// `(terms + constant) / denominator`, in lowest terms.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Polynomial {
    /// In order, and none is zero.
    terms: Vec<(Monomial, i128)>,
    constant: i128,
    /// 0 if it is lost.
    denominator: i128,
}

/// What to put in the place of an atom, if anything.
pub type Substitution<'a> = &'a dyn Fn(&Atom) -> Option<Polynomial>;

impl From<Atom> for Polynomial {
    fn from(atom: Atom) -> Self {
        if atom.location().is_some_and(|location| location.offset.is_lost()) {
            return Self::LOST;
        }
        Self::monomial(Rc::new([atom]))
    }
}

impl From<i128> for Polynomial {
    fn from(constant: i128) -> Self {
        Self { terms: Vec::new(), constant, denominator: 1 }.normalized()
    }
}

impl Polynomial {
    pub const LOST: Self = Self { terms: Vec::new(), constant: 0, denominator: 0 };

    pub fn monomial(monomial: Monomial) -> Self {
        Self { terms: vec![(monomial, 1)], constant: 0, denominator: 1 }
    }

    pub fn scalar(dimension: Dimension) -> Self {
        Atom::Scalar(dimension).into()
    }

    pub fn is_lost(&self) -> bool {
        self.denominator == 0
    }

    pub fn unless_lost(self) -> Option<Self> {
        (!self.is_lost()).then_some(self)
    }

    pub fn terms(&self) -> &[(Monomial, i128)] {
        &self.terms
    }

    pub fn constant(&self) -> i128 {
        self.constant
    }

    pub fn denominator(&self) -> i128 {
        self.denominator
    }

    pub fn as_constant(&self) -> Option<i128> {
        (self.terms.is_empty() && self.denominator == 1).then_some(self.constant)
    }

    pub fn as_atom(&self) -> Option<&Atom> {
        match (&self.terms[..], self.constant, self.denominator) {
            ([(monomial, 1)], 0, 1) if monomial.len() == 1 => Some(&monomial[0]),
            _ => None,
        }
    }

    pub fn is_linear(&self) -> bool {
        self.terms.iter().all(|term| term.0.len() == 1)
    }

    fn normalized(mut self) -> Self {
        let numbers = || self.terms.iter().map(|term| term.1).chain([self.constant]);
        if self.denominator > 1 {
            let common = numbers().fold(self.denominator as u128, |a, b| gcd(a, b.unsigned_abs()));
            self.terms.iter_mut().for_each(|term| term.1 /= common as i128);
            self.constant /= common as i128;
            self.denominator /= common as i128;
        }
        let is_modest = |number: i128| number.unsigned_abs() < LARGEST_COEFFICIENT;
        let fits = (1..LARGEST_DENOMINATOR).contains(&self.denominator)
            && self.terms.len() <= MOST_TERMS
            && is_modest(self.constant)
            && self.terms.iter().all(|term| is_modest(term.1) && term.0.len() <= HIGHEST_DEGREE);
        if fits { self } else { Self::LOST }
    }

    /// `ours * self + theirs * other`.
    pub fn combine(&self, ours: i128, other: &Self, theirs: i128) -> Self {
        let scaled =
            |number: i128, factor: i128, by: i128| number.checked_mul(factor)?.checked_mul(by);
        let sum = || {
            let mut terms = Vec::with_capacity(self.terms.len() + other.terms.len());
            let mut constant = 0i128;
            for (part, factor, by) in
                [(self, ours, other.denominator), (other, theirs, self.denominator)]
            {
                constant = constant.checked_add(scaled(part.constant, factor, by)?)?;
                for (monomial, coefficient) in &part.terms {
                    add_term(&mut terms, monomial, scaled(*coefficient, factor, by)?)?;
                }
            }
            Some(Self { terms, constant, denominator: self.denominator * other.denominator })
        };
        sum().map_or(Self::LOST, Self::normalized)
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.combine(1, other, 1)
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.combine(1, other, -1)
    }

    pub fn shifted(&self, amount: i128) -> Self {
        self.plus(&amount.into())
    }

    pub fn times(&self, factor: i128) -> Self {
        self.combine(factor, &0.into(), 0)
    }

    pub fn over(&self, divisor: i128) -> Self {
        let Some(denominator) = self.denominator.checked_mul(divisor.saturating_abs()) else {
            return Self::LOST;
        };
        Self { denominator, ..self.clone() }.normalized().times(divisor.signum())
    }

    pub fn product(&self, other: &Self) -> Self {
        let mut sum = self.times(other.constant);
        for (theirs, factor) in &other.terms {
            let mut part = Self::monomial(theirs.clone()).times(self.constant);
            for (ours, coefficient) in &self.terms {
                let mut atoms = ours.to_vec();
                for atom in theirs.iter() {
                    atoms.insert(atoms.partition_point(|it| it < atom), atom.clone());
                }
                part = part.combine(1, &Self::monomial(atoms.into()), *coefficient);
            }
            sum = sum.combine(1, &part.over(self.denominator), *factor);
        }
        sum.over(other.denominator)
    }

    /// The terms without their common factor, with the last one positive, and that factor.
    pub fn primitive(&self) -> (Self, i128) {
        let common = self.terms.iter().fold(0, |a, term| gcd(a, term.1.unsigned_abs())) as i128;
        let factor = self.terms.last().map_or(1, |last| common * last.1.signum());
        let terms = self.terms.iter().map(|term| (term.0.clone(), term.1 / factor)).collect();
        (Self { terms, constant: 0, denominator: 1 }, factor)
    }

    /// The numerator's coefficient.
    pub fn coefficient(&self, monomial: &[Atom]) -> i128 {
        self.terms.iter().find(|term| *term.0 == *monomial).map_or(0, |term| term.1)
    }

    /// `self - other`, if that is an integer whatever the atoms are.
    pub fn distance_from(&self, other: &Self) -> Option<i128> {
        let is_parallel = !self.is_lost()
            && self.denominator == other.denominator
            && self.terms == other.terms
            && (self.constant - other.constant) % self.denominator == 0;
        is_parallel.then(|| (self.constant - other.constant) / self.denominator)
    }

    /// Its factors, without those in the offsets of locations.
    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.terms.iter().flat_map(|term| term.0.iter())
    }

    /// Whether any atom passes a test, in the offsets of locations too.
    pub fn has(&self, test: &dyn Fn(&Atom) -> bool) -> bool {
        self.atoms().any(|atom| test(atom) || atom.location().is_some_and(|it| it.offset.has(test)))
    }

    pub fn mentions(&self, atom: &Atom) -> bool {
        self.has(&|found| found == atom)
    }

    pub fn reads_memory(&self) -> bool {
        self.atoms().any(Atom::is_memory)
    }

    /// Adds the atoms that are not listed yet, those in offsets too.
    pub fn collect_atoms(&self, found: &mut Vec<Atom>) {
        for atom in self.atoms() {
            if !found.contains(atom) {
                found.push(atom.clone());
                atom.location().into_iter().for_each(|it| it.offset.collect_atoms(found));
            }
        }
    }

    /// Replaces all atoms at once, in the offsets of locations too.
    pub fn substitute(&self, substitution: Substitution) -> Self {
        if !self.has(&|atom| substitution(atom).is_some()) {
            return self.clone();
        }
        let image = |atom: &Atom| {
            substitution(atom).unwrap_or_else(|| {
                let offset = atom.location().map(|it| it.offset.substitute(substitution));
                match offset {
                    Some(offset) if offset.reads_memory() => Self::LOST,
                    Some(offset) => atom.moved(offset).into(),
                    None => atom.clone().into(),
                }
            })
        };
        let mut sum = Self::from(self.constant);
        for (monomial, coefficient) in &self.terms {
            let product = monomial.iter().map(image).reduce(|a, b| a.product(&b));
            sum = sum.combine(1, &product.unwrap_or(Self::LOST), *coefficient);
        }
        sum.over(self.denominator)
    }

    pub fn replace(&self, atom: &Atom, by: &Self) -> Self {
        self.substitute(&|found| (found == atom).then(|| by.clone()))
    }

    /// What an atom is where this is 0, in terms that do not mention it.
    pub fn solve(&self, atom: &Atom) -> Option<Self> {
        let coefficient = self.coefficient(std::slice::from_ref(atom));
        if coefficient == 0 {
            return None;
        }
        let rest = self.combine(-self.denominator, &atom.clone().into(), coefficient);
        rest.over(coefficient).unless_lost().filter(|solution| !solution.mentions(atom))
    }

    /// A polynomial that grows by this one when `counter` grows by `step`.
    pub fn antidifference(&self, counter: &Atom, step: i128) -> Option<Self> {
        let next = Self::from(counter.clone()).shifted(step);
        let (mut rest, mut sum) = (self.clone(), Self::from(0));
        for _ in 0..4 * MOST_TERMS {
            if rest.as_constant() == Some(0) {
                return sum.unless_lost();
            }
            let degree =
                |term: &&(Monomial, i128)| term.0.iter().filter(|it| *it == counter).count();
            let highest = rest.terms.iter().max_by_key(degree);
            let (leading, coefficient) = highest
                .map_or((1.into(), rest.constant), |term| (Self::monomial(term.0.clone()), term.1));
            let part = match leading.as_atom().filter(|_| leading.reads_memory()) {
                Some(Atom::Element(location)) if location.offset.mentions(counter) => {
                    let offset = &location.offset;
                    let stride = offset.replace(counter, &next).distance_from(offset)?;
                    let start = location.at(offset.shifted(0.max(-stride)));
                    Self::from(Atom::Sum(Rc::new(start), stride.abs())).times(stride.signum())
                }
                _ if leading
                    .atoms()
                    .any(|it| it.location().is_some_and(|it| it.offset.mentions(counter))) =>
                {
                    return None;
                }
                _ => {
                    let power = highest.as_ref().map_or(0, degree) as i128 + 1;
                    leading.product(&counter.clone().into()).over(power * step)
                }
            };
            let growth = match part.atoms().last() {
                Some(Atom::Sum(..)) if part.is_linear() => leading,
                _ => part.replace(counter, &next).minus(&part),
            };
            sum = sum.combine(1, &part.over(rest.denominator), coefficient);
            rest = rest.combine(1, &growth.over(rest.denominator), -coefficient).unless_lost()?;
        }
        None
    }
}

fn add_term(terms: &mut Vec<(Monomial, i128)>, monomial: &Monomial, amount: i128) -> Option<()> {
    // Products and elements come last, so that they are eliminated first.
    let order = |it: &Monomial| (it.last(), it.len()).cmp(&(monomial.last(), monomial.len()));
    match terms.binary_search_by(|term| order(&term.0).then_with(|| term.0.cmp(monomial))) {
        Ok(index) => {
            terms[index].1 = terms[index].1.checked_add(amount)?;
            if terms[index].1 == 0 {
                terms.remove(index);
            }
        }
        Err(index) if amount != 0 => terms.insert(index, (monomial.clone(), amount)),
        Err(_) => {}
    }
    Some(())
}
