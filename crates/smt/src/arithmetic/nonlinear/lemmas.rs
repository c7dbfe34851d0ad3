//! Linear lemmas that exclude wrong values of a product.
//!
//! Nearly all are one rule: if `X - a` and `Y - b` have known signs, so has their product
//! `XY - bX - aY + ab`. With `a` and `b` at 0 or 1 that gives the sign and zero lemmas; at bounds,
//! McCormick's envelope; at the present values, tangent planes; and with `Y` the difference of two
//! factors, the order of two products that share the other. General lemmas go first, since tangents
//! exclude little and never run out.

use invar_sat::{Lit, Tag};
use invar_simplex::{Rational, Side, Variable};

use super::polynomial::Monomial;
use super::{PRODUCTS_A_ROUND, Product};
use crate::arithmetic::Arithmetic;
use crate::arithmetic::atoms::{Affine, Relation};
use crate::theory::Host;

/// Larger bounds are those of types, and give envelopes that are too wide to help.
const LARGEST_CORNER: i64 = 1 << 24;
/// The cost of a value beyond which the search has run away.
const DEAREST_VALUE: u64 = 32;
/// The greatest difference of two factors that order lemmas tell from its neighbours.
const SMALL_GAP: i64 = 2;
/// How many other products a wrong one is compared with.
const PARTNERS: usize = 64;

/// A bound that a factor may have: on this side, at this value.
type Corner = (Side, Rational);

/// `whole = factors[0] * factors[1]`
struct Identity {
    factors: [Affine; 2],
    whole: Affine,
}

impl From<&Product> for Identity {
    fn from(product: &Product) -> Self {
        Self { factors: product.factors.map(Affine::from), whole: product.result.into() }
    }
}

impl Identity {
    /// What is at least zero when the factors are within the corners.
    fn plane(&self, [(x_side, a), (y_side, b)]: [&Corner; 2]) -> Affine {
        let [x, y] = &self.factors;
        let mut plane = self.whole.clone().plus(&-b, x).plus(&-a, y);
        plane.constant += &(a * b);
        if x_side == y_side { plane } else { Affine::default().minus(&plane) }
    }
}

/// The bounds at 0, 1 and -1 that a value satisfies, weakest first.
fn signs(value: &Rational) -> Vec<Corner> {
    if value.is_zero() {
        return Side::BOTH.map(|side| (side, Rational::ZERO)).into();
    }
    let side = Side::Lower.times(value);
    vec![(side, Rational::ZERO), (side, side.opposite().signed(&Rational::ONE))]
}

impl Arithmetic {
    /// Returns false if it has nothing to add.
    pub(super) fn linearise(
        &mut self,
        host: &mut Host,
        wrong: &[Product],
        all: &[Product],
    ) -> bool {
        let first = self.query.refinements as usize * PRODUCTS_A_ROUND % wrong.len();
        let chosen = || wrong[first..].iter().chain(&wrong[..first]).take(PRODUCTS_A_ROUND);
        let mut has_added = false;
        for product in chosen() {
            let corners = product.factors.map(|factor| self.corners(factor));
            has_added |= self.try_planes(host, &product.into(), &corners);
        }
        // Planes at bounds that keep changing need not run out, so they never have all the rounds.
        if !has_added || self.query.refinements.is_multiple_of(3) {
            for product in chosen() {
                has_added |= self.try_binomial(host, product);
                let mut partners =
                    all.iter().filter(|other| other.result != product.result).rev().take(PARTNERS);
                has_added |= partners.any(|other| self.compare(host, product, other));
            }
        }

        if !has_added || self.query.refinements.is_multiple_of(8) {
            for product in chosen() {
                has_added |= self.prefer_small(host, product) || self.add_tangents(host, product);
            }
        }
        has_added
    }

    fn corners(&self, factor: Variable) -> Vec<Corner> {
        let value = self.simplex.value(factor);
        let mut corners = signs(&value);
        let limits =
            Side::BOTH.map(|side| self.intervals.limit(factor, side).map(|(limit, _)| limit));
        let is_fixed = limits[0] == limits[1];
        for (side, limit) in Side::BOTH.into_iter().zip(limits) {
            let is_useful = |limit: &Rational| {
                !side.exceeds(&value, limit) && (is_fixed || limit.abs() <= LARGEST_CORNER.into())
            };
            corners.extend(limit.filter(is_useful).map(|limit| (side, limit)));
        }
        corners
    }

    /// Adds the plane that the values break by most, among corners that they satisfy.
    fn try_planes(
        &mut self,
        host: &mut Host,
        identity: &Identity,
        corners: &[Vec<Corner>; 2],
    ) -> bool {
        let [x, y] = identity.factors.each_ref().map(|factor| self.evaluate(factor));
        let error = &self.evaluate(&identity.whole) - &(&x * &y);
        let mut worst = (Rational::ZERO, None);
        for a in &corners[0] {
            for b in &corners[1] {
                host.sat.charge(5 * error.cost());
                let plane = &error + &(&(&x - &a.1) * &(&y - &b.1));
                let excess = if a.0 == b.0 { -&plane } else { plane };
                if excess > worst.0 {
                    worst = (excess, Some([a, b]));
                }
            }
        }
        worst.1.map(|corners| self.add_plane(host, identity, corners)).is_some()
    }

    /// Returns the lemma: its two premises, denied, and its conclusion.
    fn add_plane(
        &mut self,
        host: &mut Host,
        identity: &Identity,
        corners: [&Corner; 2],
    ) -> [Lit; 3] {
        let [x, y] =
            [0, 1].map(|i| self.within(host, &identity.factors[i], corners[i].0, &corners[i].1));
        let clause = [!x, !y, self.is_natural(host, &identity.plane(corners))];
        host.sat.add_lemma(&clause, Tag::default());
        clause
    }

    fn is_natural(&mut self, host: &mut Host, sum: &Affine) -> Lit {
        self.within(host, sum, Side::Lower, &Rational::ZERO)
    }

    /// Adds that `(x + y)^2` or `(x - y)^2` is not negative, if both squares have variables and the
    /// values say otherwise.
    fn try_binomial(&mut self, host: &mut Host, product: &Product) -> bool {
        let squares = product.factors.map(|x| self.variable_of(&Monomial(vec![x, x])));
        let [Some(a), Some(b)] = squares else { return false };
        let sign = Side::Lower.times(&self.simplex.value(product.result));
        let sum = Affine::from(a)
            .plus(&Rational::ONE, &b.into())
            .plus(&sign.signed(&2.into()), &product.result.into());
        let is_broken = a != b && self.evaluate(&sum).is_negative();
        if is_broken {
            self.add_atom(host, Affine::default().minus(&sum), Relation::AtMost, Lit::TRUE);
            host.sat.pause();
        }
        is_broken
    }

    /// Adds a lemma if the values of two products are in the wrong order for their factors.
    fn compare(&mut self, host: &mut Host, product: &Product, other: &Product) -> bool {
        let [x, y] = product.factors;
        for [u, v] in [other.factors, [other.factors[1], other.factors[0]]] {
            let differing = if x == u { Some((x, y, v)) } else { (y == v).then_some((y, x, u)) };
            if let Some((shared, a, b)) = differing {
                let factors = [shared.into(), Affine::from(a).minus(&b.into())];
                let values = factors.each_ref().map(|factor| self.evaluate(factor));
                let mut corners = values.each_ref().map(signs);
                // Two quotients by one divisor differ by a small amount, and no sign tells which.
                let gap = values[1].clone().clamp((-SMALL_GAP).into(), SMALL_GAP.into());
                corners[1].extend(
                    Side::BOTH
                        .into_iter()
                        .filter(|side| !side.exceeds(&values[1], &gap))
                        .map(|side| (side, gap.clone())),
                );
                let whole = Affine::from(product.result).minus(&other.result.into());
                if self.try_planes(host, &Identity { factors, whole }, &corners) {
                    return true;
                }
            } else if !other.factors.contains(&x) && !other.factors.contains(&y) {
                let other = &Product { factors: [u, v], ..*other };
                if self.try_monotonicity(host, product, other)
                    || self.try_monotonicity(host, other, product)
                {
                    return true;
                }
            }
        }
        false
    }

    /// If each factor of `small` is at most that of `large` in magnitude, so is the product.
    fn try_monotonicity(&mut self, host: &mut Host, small: &Product, large: &Product) -> bool {
        host.sat.charge(15);
        let sign = |value: &Rational| Side::Upper.times(value).signed(&Rational::ONE);
        let ([x, y, z], [u, v, w]) = (self.values_of(small), self.values_of(large));
        let (z_sign, w_sign) = (&sign(&x) * &sign(&y), &sign(&u) * &sign(&v));
        let (lows, highs) = ([x, y], [u, v]);
        let growth = &(&w * &w_sign) - &(&z * &z_sign);
        if (0..2).any(|i| lows[i].abs() > highs[i].abs()) {
            return false;
        }
        // Where one factor is larger, the product is so by at least the other factor.
        let larger =
            (0..2).find(|&i| lows[i].abs() < highs[i].abs() && growth < highs[1 - i].abs());
        if larger.is_none() && !growth.is_negative() {
            return false;
        }
        let signed = |variable: Variable, sign: &Rational| Affine::from(variable).times(sign);
        let sizes = [0, 1].map(|i| signed(large.factors[i], &sign(&highs[i])));
        let growth = signed(large.result, &w_sign).minus(&signed(small.result, &z_sign));
        let least = larger.map_or(Affine::default(), |i| sizes[1 - i].clone());
        let mut clause = vec![self.is_natural(host, &growth.minus(&least))];
        for (i, size) in sizes.into_iter().enumerate() {
            let low = signed(small.factors[i], &sign(&lows[i]));
            let gap = i64::from(larger == Some(i)).into();
            clause.extend([
                !self.is_natural(host, &low),
                !self.within(host, &size.minus(&low), Side::Lower, &gap),
            ]);
        }
        host.sat.add_lemma(&clause, Tag::default());
        true
    }

    /// Asks the search to try small factors first, unless it has. The simplex likes the ends of a
    /// type's range, from where tangents converge slowly.
    fn prefer_small(&mut self, host: &mut Host, product: &Product) -> bool {
        let mut has_asked = false;
        for factor in product
            .factors
            .into_iter()
            .filter(|x| !self.products.all.contains_key(x))
            .collect::<Vec<_>>()
        {
            let value = self.simplex.value(factor);
            let side = Side::Upper.times(&value);
            for size in [1 << 3, 1 << 8, 1 << 16].map(Rational::from) {
                if value.abs() > size {
                    let is_small = self.within(host, &factor.into(), side, &side.signed(&size));
                    if host.sat.value(is_small).is_none() {
                        self.wish(is_small);
                        has_asked = true;
                    }
                }
            }
        }
        has_asked
    }

    /// Makes the product exact wherever a factor has its present value, and asks the search to keep
    /// the smaller factor there, so that the simplex solves for the other.
    fn add_tangents(&mut self, host: &mut Host, product: &Product) -> bool {
        let [x, y, z] = self.values_of(product);
        if x.cost().max(y.cost()) > DEAREST_VALUE {
            return false;
        }
        let identity = Identity::from(product);
        if product.factors[0] == product.factors[1] {
            self.add_secants(host, &identity, &x, &z);
            return true;
        }
        let kept = usize::from(y.abs() < x.abs());
        for x_side in Side::BOTH {
            for y_side in Side::BOTH {
                let clause =
                    self.add_plane(host, &identity, [&(x_side, x.clone()), &(y_side, y.clone())]);
                self.wish(!clause[kept]);
                self.wish(clause[2]);
            }
        }
        true
    }

    /// Lemmas for a square, at the present root `x` and at the root of the present square `z`.
    fn add_secants(&mut self, host: &mut Host, identity: &Identity, x: &Rational, z: &Rational) {
        let root = Rational::from_i128(z.approximate().max(0.0).sqrt() as i128);
        if *z > x * x {
            // Only a root beyond `edge` has so large a square.
            let edge = [&root - &Rational::ONE, root].into_iter().rfind(|edge| &(edge * edge) < z);
            let edge = edge.map_or(x.abs(), |edge| edge.max(x.abs()));
            self.add_plane(host, identity, [&(Side::Lower, -&edge), &(Side::Upper, edge)]);
            return;
        }
        // No integer lies strictly between neighbours, so their secant is below every square.
        for point in [x - &Rational::ONE, x.clone(), Side::Upper.times(x).signed(&root)] {
            let next = (Side::Lower, &point + &Rational::ONE);
            let excess = Affine::default().minus(&identity.plane([&(Side::Lower, point), &next]));
            self.add_atom(host, excess, Relation::AtMost, Lit::TRUE);
        }
        // Axioms are no news to the search, so it must be told to come back.
        host.sat.pause();
    }
}
