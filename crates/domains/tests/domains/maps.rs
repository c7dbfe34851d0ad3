//! The persistent map against the standard library's.

use std::collections::BTreeMap;

use fastrand::Rng;
use invar_domains::{Map, Unmatched};

type Pair = (Map<u8>, BTreeMap<u64, u8>);

fn key(rng: &mut Rng) -> u64 {
    let small = rng.u64(..12) << [0, 0, 30, 60][rng.usize(..4)];
    if rng.u8(..8) == 0 { !small } else { small }
}

fn edited(rng: &mut Rng, (mut map, mut model): Pair) -> Pair {
    for _ in 0..rng.u8(..16) {
        let (key, value) = (key(rng), rng.u8(..3));
        if rng.u8(..3) == 0 {
            map.remove(key);
            model.remove(&key);
        } else {
            map.insert(key, value);
            model.insert(key, value);
        }
    }
    (map, model)
}

fn entries(map: &Map<u8>) -> Vec<(u64, u8)> {
    map.iter().map(|(key, value)| (key, *value)).collect()
}

#[test]
fn behaves_like_a_sorted_map() {
    let mut rng = Rng::with_seed(6);
    for _ in 0..5000 {
        let a = edited(&mut rng, Pair::default());
        let start = if rng.bool() { a.clone() } else { Pair::default() };
        let b = edited(&mut rng, start);
        assert_eq!(entries(&a.0), Vec::from_iter(a.1.clone()));
        let (first, last) = (key(&mut rng), key(&mut rng));
        let keys = first.min(last)..=first.max(last);
        assert!(a.0.range(keys.clone()).eq(a.1.range(keys).map(|(key, value)| (*key, value))));
        assert_eq!(a.0.get(first), a.1.get(&first));

        let is_covered = a.1.iter().all(|(key, x)| b.1.get(key).is_some_and(|y| x <= y));
        assert_eq!(a.0.matches_all(&b.0, |x, y| x <= y), is_covered);
        let combine = |x: &u8, y: &u8| (x <= y).then_some(*y);
        for unmatched in [Unmatched::Keep, Unmatched::Drop] {
            let expected = a.1.iter().chain(&b.1).filter_map(|(key, value)| {
                match (a.1.get(key), b.1.get(key)) {
                    (Some(x), Some(y)) => Some((*key, combine(x, y)?)),
                    _ => (unmatched == Unmatched::Keep).then_some((*key, *value)),
                }
            });
            let merged = a.0.merge(&b.0, unmatched, |_, x, y| combine(x, y));
            assert_eq!(entries(&merged), Vec::from_iter(BTreeMap::from_iter(expected)));
        }
    }
}

#[test]
fn merging_relatives_looks_only_at_what_differs() {
    let mut map = Map::default();
    (0..10_000).for_each(|key| map.insert(key, 0));
    let mut changed = map.clone();
    changed.insert(1234, 1);
    let mut visited = Vec::new();
    map.merge(&changed, Unmatched::Drop, |key, _, value| {
        visited.push(key);
        Some(*value)
    });
    assert_eq!(visited, [1234]);
}
