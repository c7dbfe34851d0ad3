//! Finds short clauses that tell some cubes from others: a hitting set, by iterative deepening.

use invar_base::Fuel;

/// Bit `n` says whether predicate `n` holds.
pub type Cube = u128;

pub const MOST_PREDICATES: usize = Cube::BITS as usize;
const MOST_LITERALS: u32 = 4;
/// For one state. More are seldom needed, and each must be proved.
const MOST_CLAUSES: usize = 3;

/// Denies that the predicates in `mask` have these values.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Clause {
    pub mask: Cube,
    pub denied: Cube,
}

impl Clause {
    pub fn allows(self, cube: Cube) -> bool {
        cube & self.mask != self.denied
    }
}

/// Clauses that allow all of `allowed`, and each not one of `cubes`: the shortest over the first set
/// of predicates that has any.
pub fn shortest(
    allowed: &[Cube],
    cubes: &[Cube],
    tiers: [Cube; 3],
    avoided: &[Clause],
    fuel: &Fuel,
) -> Vec<Clause> {
    let mut found: Vec<Clause> = Vec::new();
    let short =
        tiers.into_iter().flat_map(|tier| (0..MOST_LITERALS).map(move |length| (tier, length)));
    for (tier, length) in short.chain(tiers.map(|tier| (tier, MOST_LITERALS))) {
        for &cube in cubes.iter().filter(|cube| !allowed.contains(cube)) {
            if found.len() < MOST_CLAUSES && found.iter().all(|clause| clause.allows(cube)) {
                let differences: Vec<Cube> =
                    allowed.iter().map(|other| (other ^ cube) & tier).collect();
                let is_wanted = |mask| !avoided.contains(&Clause { mask, denied: cube & mask });
                let mask = hit(&differences, 0, length, &is_wanted, fuel);
                found.extend(mask.map(|mask| Clause { mask, denied: cube & mask }));
            }
        }
        if !found.is_empty() {
            break;
        }
    }
    found
}

/// `chosen` and at most `more` other bits, of which each set has one. Low bits are preferred.
fn hit(
    sets: &[Cube],
    chosen: Cube,
    more: u32,
    is_wanted: &dyn Fn(Cube) -> bool,
    fuel: &Fuel,
) -> Option<Cube> {
    fuel.charge(2 + sets.len() as u64 / 3);
    let Some(mut choices) = sets.iter().copied().min_by_key(|set| set.count_ones()) else {
        return is_wanted(chosen).then_some(chosen);
    };
    if more <= 1 {
        choices = sets.iter().fold(if more == 0 { 0 } else { choices }, |all, set| all & set);
    }
    let mut tried = 0;
    while choices != 0 {
        let bit: Cube = 1 << choices.trailing_zeros();
        let rest: Vec<Cube> =
            sets.iter().filter(|&set| set & bit == 0).map(|set| set & !tried).collect();
        if let Some(mask) = hit(&rest, chosen | bit, more - 1, is_wanted, fuel) {
            return Some(mask);
        }
        (choices, tried) = (choices & !bit, tried | bit);
    }
    None
}
