use fastrand::Rng;
use invar_base::Int;
use invar_base::int_ops::{DivEuclid, Gcd};
use invar_simplex::Rational;

/// Mostly near the edges of a machine word.
fn random_integer(random: &mut Rng) -> Int {
    let power = Int::ONE << [0, 3, 31, 32, 62, 63, 64, 130][random.usize(..8)];
    (power + random.i64(-2..=2)) * [-3, -1, 1, 1, 2][random.usize(..5)]
}

fn random_fraction(random: &mut Rng) -> (Int, Int) {
    let below = random_integer(random);
    let is_whole = below.is_zero() || random.u8(..3) == 0;
    (random_integer(random), if is_whole { Int::ONE } else { below.signum() * below })
}

fn fraction(above: &Int, below: &Int) -> Rational {
    &Rational::from(above) / &below.into()
}

fn assert_is(value: Rational, above: Int, below: Int) {
    let common = Int::from((&above).gcd(&below)) * below.signum();
    assert_eq!(value.numerator(), &above / &common);
    assert_eq!(value.denominator().numerator(), &below / &common);
    assert_eq!(value, fraction(&above, &below), "equal numbers have one representation");
}

#[test]
fn arithmetic_agrees_with_big_integers() {
    let mut random = Rng::with_seed(1);
    for _ in 0..20_000 {
        let ((a, b), (c, d)) = (random_fraction(&mut random), random_fraction(&mut random));
        let (x, y) = (fraction(&a, &b), fraction(&c, &d));
        assert_is(&x + &y, &a * &d + &c * &b, &b * &d);
        assert_is(&x - &y, &a * &d - &c * &b, &b * &d);
        assert_is(&x * &y, &a * &c, &b * &d);
        assert_is(x.floor(), (&a).div_euclid(&b), Int::ONE);
        assert_is(x.ceil(), -(-&a).div_euclid(&b), Int::ONE);
        assert_eq!(x.cmp(&y), (&a * &d).cmp(&(&c * &b)));
        if !c.is_zero() {
            assert_is(&x / &y, &a * &d, &b * &c);
            assert_is(Rational::from(&a).gcd(&(&c).into()), (&a).gcd(&c).into(), Int::ONE);
            assert_is(
                Rational::from(&a).modulo(&(&c).into()),
                &a - (&a).div_euclid(&c) * &c,
                Int::ONE,
            );
            assert!(
                (x.approximate() / y.approximate() - (&x / &y).approximate()).abs()
                    <= 1e-9 * (&x / &y).approximate().abs()
            );
        }
    }
}
