//! Float intervals against the IR's software arithmetic, on the values where it is delicate.

use fastrand::Rng;
use invar_domains::*;
use invar_ir::{FloatFormat, MathFunction};

use crate::operators::{COMPARISONS, OPERATORS};

const FORMATS: [FloatFormat; 3] = [FloatFormat::Single, FloatFormat::Double, FloatFormat::Extended];

fn value(rng: &mut Rng, format: FloatFormat) -> u128 {
    const LITERALS: &str = "0 0 1 0.1 0.5 1.5 2.5 3 16777217 9007199254740993 1e-45 1e-320 1e-4000 3e38 1e308 1e4000 inf nan";
    let bits = format.parse(rng.choice(LITERALS.split(' ').collect::<Vec<_>>()).unwrap()).unwrap();
    if rng.bool() { format.negate(bits) } else { bits }
}

/// An interval, and one of its members.
pub fn random(rng: &mut Rng, format: FloatFormat) -> (FloatInterval, u128) {
    let member = value(rng, format);
    let others = (0..rng.u8(..3)).map(|_| FloatInterval::constant(format, value(rng, format)));
    (others.fold(FloatInterval::constant(format, member), |a, b| a.join(&b)), member)
}

fn has(range: FloatInterval, format: FloatFormat, bits: u128) -> bool {
    FloatInterval::constant(format, bits).meet(range).is_some()
        && range.contains(format.to_f64(bits))
}

#[test]
fn every_result_lies_inside() {
    use MathFunction::*;
    let mut rng = Rng::with_seed(4);
    for format in FORMATS.into_iter().cycle().take(30_000) {
        let ((a, x), (b, y)) = (random(&mut rng, format), random(&mut rng, format));
        for op in OPERATORS.into_iter().take(4) {
            assert!(
                has(a.binary(op, b, format), format, format.binary(op, x, y)),
                "{a:?} {op:?} {b:?}"
            );
        }
        assert!(has(a.square(format), format, format.binary(OPERATORS[2], x, x)), "{a:?}");
        for function in [
            Abs, CopySign, Floor, Ceil, Truncate, Round, RoundEven, Sqrt, Pow, Hypot, Exp, Exp2,
            Sin, Cos, Atan, Cosh, Tanh,
        ] {
            assert!(
                has(a.math(function, b, format), format, format.math(function, x, y)),
                "{function:?} {a:?} {b:?}"
            );
        }
        for comparison in COMPARISONS {
            let left = a.assume(comparison, b, comparison.holds(format.compare(x, y)), format);
            assert!(
                left.is_some_and(|(a, b)| has(a, format, x) && has(b, format, y)),
                "{a:?} {comparison:?} {b:?}"
            );
        }
        for to in FORMATS {
            assert!(has(a.convert(to), to, format.convert(x, to)), "{a:?} {to:?}");
        }
        if let Some(whole) = format.to_int(x) {
            assert!(Interval::of_int(&whole).is_within(&a.truncate()), "{a:?}");
            let odd = whole + 1;
            for to in FORMATS {
                assert!(
                    has(
                        FloatInterval::of_integers(Interval::of_int(&odd), to),
                        to,
                        to.from_int(&odd)
                    ),
                    "{odd}"
                );
            }
        }
    }
}
