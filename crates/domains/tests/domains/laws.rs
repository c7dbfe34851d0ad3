//! The laws that the iterator relies on, for every lattice.

use std::fmt::Debug;

use fastrand::Rng;
use invar_domains::*;

use crate::{Subject, floats, valuations};

const THRESHOLDS: &[i128] = &[-8, -1, 0, 1, 5, 100];

fn check_laws<L: Lattice + Debug>(cost: usize, mut random: impl FnMut(&mut Rng) -> L) {
    let mut rng = Rng::with_seed(7);
    for _ in 0..1200 / cost {
        let (a, b) = (random(&mut rng), random(&mut rng));
        assert!(a.is_within(&a), "{a:?}");
        assert!(a.join(&a).is_within(&a), "{a:?}");
        for how in [Merge::Join, Merge::Widen(THRESHOLDS), Merge::Widen(&[]), Merge::Force] {
            let merged = a.merge(&b, how);
            assert!(
                a.is_within(&merged) && b.is_within(&merged),
                "{a:?} {how:?} {b:?}: {merged:?}"
            );
        }
    }
    for _ in 0..12 / cost {
        let (mut limit, mut ascents) = (random(&mut rng), 0);
        for _ in 0..300 {
            let next = random(&mut rng);
            if !next.is_within(&limit) {
                (limit, ascents) = (limit.merge(&next, Merge::Force), ascents + 1);
                assert!(next.is_within(&limit), "{next:?} {limit:?}");
            }
        }
        assert!(ascents <= 24, "{limit:?}");
    }
}

fn interval(rng: &mut Rng) -> Interval {
    let mut bound = || match rng.u8(..10) {
        0 => INFINITY,
        1 => -INFINITY,
        2 => rng.i128(..) >> rng.u8(1..100),
        _ => rng.i128(-20..20),
    };
    let (a, b) = (bound(), bound());
    Interval::new(a.min(b), a.max(b))
}

fn strided(rng: &mut Rng) -> Strided {
    Strided::multiples(interval(rng), rng.u128(1..9)).plus(Interval::point(rng.i128(-9..9)).into())
}

#[test]
fn values_obey_the_laws() {
    check_laws(1, |rng| [Truth::False, Truth::True, Truth::Unknown][rng.usize(..3)]);
    check_laws(1, interval);
    check_laws(1, strided);
    check_laws(1, |rng| floats::random(rng, invar_ir::FloatFormat::Double).0);
}

pub fn check_product(subject: &Subject) {
    check_laws(subject.cost, |rng| valuations::random(rng, &subject.top, false).0);
    check_laws(4 * subject.cost, |rng| {
        let (state, dimension) = (valuations::random(rng, &subject.top, false).0, Dimension(0));
        state.scalar(&Term::dimension(dimension, state.range(dimension)))
    });
}

#[test]
fn strides_keep_their_members() {
    let members = |set: Strided| -> Vec<i128> { set.values(1000).unwrap().collect() };
    let mut rng = Rng::with_seed(3);
    let mut small = || strided(&mut rng).meet(Interval::new(-30, 30));
    for (a, b) in (0..3000).filter_map(|_| small().zip(small())) {
        let (sums, both) = (members(a.plus(b)), members(a.join(&b)));
        let part = a.meet(b.range()).map(members).unwrap_or_default();
        for x in members(a) {
            assert!(members(b).iter().all(|y| sums.contains(&(x + y)) && both.contains(y)));
            assert!(both.contains(&x));
            assert_eq!(part.contains(&x), b.range().contains(x));
            assert!(!a.is_within(&b) || members(b).contains(&x));
        }
    }
}
