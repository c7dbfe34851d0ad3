//! Basis reduction after Lenstra, Lenstra and Lovász, in the floating-point form of Schnorr and
//! Euchner.
//!
//! Each row is divided by the width of the solutions along it, which makes them look like a ball. In
//! a basis reduced for that norm, the last parameters have the fewest values, so a search that
//! branches on them first is short however thin and slanted the solutions are. Floats only choose
//! the exact column operations: rounding can cost time, never a wrong answer.

use invar_base::Fuel;

use super::lattice::Lattice;
use crate::Rational;

/// A parameter whose Gram-Schmidt vector has a smaller squared length has hundreds of values.
const WIDE: f64 = 1e-5;
const LOVASZ_FACTOR: f64 = 0.9;

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// Reduces and reorders the columns `basis`, or stops when `fuel` has spent `deadline`. Returns
/// how many of the first parameters have so many values that they can be rounded.
pub(super) async fn reduce(
    lattice: &mut Lattice,
    basis: &mut [usize],
    widths: &[f64],
    deadline: u64,
    fuel: &Fuel,
) -> usize {
    // The Gram-Schmidt vectors of the columns before the current one, with their squared lengths.
    let mut orthogonal: Vec<(Vec<f64>, f64)> = Vec::new();
    let mut repeats = 0;
    while orthogonal.len() < basis.len() && fuel.spent() < deadline {
        let current = orthogonal.len();
        let mut vector = vec![0.0; widths.len()];
        let (mut is_changed, mut last_share) = (false, 0.0);
        let image = |lattice: &Lattice, column: usize, factor: f64, vector: &mut [f64]| {
            for (row, coefficient) in &lattice.columns[column].entries {
                vector[row.index()] += factor * coefficient.approximate() / widths[row.index()];
            }
        };
        image(lattice, basis[current], 1.0, &mut vector);
        for (earlier, (direction, length)) in orthogonal.iter().enumerate().rev() {
            let share = dot(&vector, direction) / length;
            if share.abs() > 0.51 && share.abs() < 1e36 && repeats < 8 {
                let multiple = (share + 0.5f64.copysign(share)) as i128;
                lattice.subtract(basis[current], basis[earlier], &Rational::from_i128(multiple));
                image(lattice, basis[earlier], -(multiple as f64), &mut vector);
                is_changed = true;
            }
        }
        let work = (4 + current * widths.len() / 4) as u64;
        fuel.burn(work + std::mem::take(&mut lattice.work)).await;
        if is_changed {
            // Cancellation has cost the vector its precision: take it from the exact column again.
            repeats += 1;
            continue;
        }
        repeats = 0;
        for (direction, length) in &orthogonal {
            last_share = dot(&vector, direction) / length;
            vector.iter_mut().zip(direction).for_each(|(x, along)| *x -= last_share * along);
        }
        let length = dot(&vector, &vector);
        let least = |(_, before): &(_, f64)| (LOVASZ_FACTOR - last_share * last_share) * before;
        if orthogonal.last().is_some_and(|last| length < least(last)) {
            basis.swap(current - 1, current);
            orthogonal.pop();
        } else if length > 0.0 && length.is_finite() {
            orthogonal.push((vector, length));
        } else {
            break;
        }
    }
    orthogonal.iter().take_while(|(_, length)| *length < WIDE).count()
}
