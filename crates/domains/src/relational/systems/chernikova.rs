//! The double description method (Motzkin, Raiffa, Thompson and Thrall, 1953; Chernikova, 1968):
//! the lines and extreme rays of a cone that is given by constraints. By duality the same algorithm
//! gives the constraints of a cone that is given by lines and rays.
//!
//! Numbers are exact integers of any size. The result can be exponentially larger than the input,
//! so the method gives up at a limit.

use invar_simplex::Rational;

use crate::relational::Base;

/// Sets of inequalities are single words. It also limits the rays, which the dual reads as such.
const MOST_RAYS: usize = u128::BITS as usize;
/// The fuel after which one conversion is given up.
const MOST_WORK: u64 = 150_000;

pub(super) type Vector = Vec<Rational>;

/// Either description of a cone. As constraints, a product with each of `lines` is zero, and one
/// with each of `rays` is not negative.
#[derive(Clone, Default)]
pub(super) struct Cone {
    pub lines: Vec<Vector>,
    pub rays: Vec<Vector>,
}

pub(super) fn product(base: &Base, a: &Vector, b: &Vector) -> Rational {
    let mut sum = Rational::ZERO;
    a.iter().zip(b).filter(|pair| !pair.0.is_zero()).for_each(|(a, b)| sum += &(a * b));
    base.charge(2 + a.len() * sum.cost() as usize / 2);
    sum
}

/// `vector` plus the multiple of `pivot` that makes its product with some constraint zero, scaled
/// by a positive number to coprime integers. Each comes with its own product.
fn cancel(base: &Base, vector: (&Vector, &Rational), pivot: (&Vector, &Rational)) -> Vector {
    let ours = pivot.1.abs();
    let theirs = if pivot.1.is_negative() { vector.1.clone() } else { -vector.1 };
    let sum: Vector =
        vector.0.iter().zip(pivot.0).map(|(a, b)| &(a * &ours) + &(b * &theirs)).collect();
    base.charge(10 + 3 * sum.iter().map(Rational::cost).sum::<u64>() as usize);
    let common = sum.iter().fold(Rational::ZERO, |common, entry| common.gcd(entry));
    if common.is_zero() || common.is_one() {
        return sum;
    }
    sum.iter().map(|entry| entry.divide_exactly(&common)).collect()
}

/// A ray, and the inequalities so far that it saturates.
type Ray = (Vector, u128);

impl Cone {
    /// The other description, which is minimal. Vectors have `length` entries.
    pub fn dual(&self, base: &Base, length: usize) -> Option<Self> {
        if self.rays.len() > MOST_RAYS {
            return None;
        }
        let deadline = base.work.get() + MOST_WORK;
        let unit = |axis| (0..length).map(|index| i64::from(index == axis).into()).collect();
        let (mut lines, mut rays) = ((0..length).map(unit).collect(), Vec::new());
        let equalities = self.lines.iter().map(|line| (line, 0));
        let inequalities = self.rays.iter().enumerate().map(|(index, ray)| (ray, 1u128 << index));
        for (constraint, bit) in equalities.chain(inequalities) {
            if !cut_line(base, &mut lines, &mut rays, constraint, bit) {
                rays = cut_rays(base, rays, constraint, bit, deadline)?;
            }
        }
        Some(Self { lines, rays: rays.into_iter().map(|ray| ray.0).collect() })
    }
}

/// If a line crosses the constraint's plane, moves all else into the plane along it, and keeps the
/// half of it that an inequality allows. `bit` is 0 for an equality.
fn cut_line(
    base: &Base,
    lines: &mut Vec<Vector>,
    rays: &mut Vec<Ray>,
    constraint: &Vector,
    bit: u128,
) -> bool {
    let crossing = lines.iter().position(|line| !product(base, constraint, line).is_zero());
    let Some(line) = crossing.map(|index| lines.remove(index)) else { return false };
    let slope = product(base, constraint, &line);
    for vector in lines.iter_mut().chain(rays.iter_mut().map(|ray| &mut ray.0)) {
        let own = product(base, constraint, vector);
        if !own.is_zero() {
            *vector = cancel(base, (vector, &own), (&line, &slope));
        }
    }
    rays.iter_mut().for_each(|ray| ray.1 |= bit);
    if bit != 0 {
        let half = if slope.is_negative() { line.iter().map(|it| -it).collect() } else { line };
        rays.push((half, bit - 1));
    }
    true
}

/// Keeps the rays that satisfy a constraint, and adds one where each edge crosses its plane. Two
/// rays span an edge if no third saturates all that both do.
fn cut_rays(
    base: &Base,
    rays: Vec<Ray>,
    constraint: &Vector,
    bit: u128,
    deadline: u64,
) -> Option<Vec<Ray>> {
    let products: Vec<Rational> =
        rays.iter().map(|ray| product(base, constraint, &ray.0)).collect();
    let mut kept = Vec::new();
    for (inner, above) in rays.iter().zip(&products).filter(|it| it.1.is_positive()) {
        for (outer, below) in rays.iter().zip(&products).filter(|it| it.1.is_negative()) {
            base.charge(2 + rays.len() / 8);
            let common = inner.1 & outer.1;
            if rays.iter().filter(|ray| ray.1 & common == common).nth(2).is_none() {
                kept.push((cancel(base, (&outer.0, below), (&inner.0, above)), common | bit));
            }
        }
        if kept.len() > 2 * MOST_RAYS || base.work.get() > deadline {
            return None;
        }
    }
    for ((ray, saturated), product) in rays.into_iter().zip(products) {
        if product.is_zero() {
            kept.push((ray, saturated | bit));
        } else if product.is_positive() && bit != 0 {
            kept.push((ray, saturated));
        }
    }
    Some(kept)
}
