//! What a run tells the tester: which way each comparison went, how often, and how near it came
//! to going the other way.

use crate::code::{Code, Label};

/// One outcome of one instruction. For checked arithmetic and accesses, the outcomes are the
/// upper and the lower limit, and `right` is that limit.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Side {
    pub hits: u32,
    /// The operands are the bits of doubles.
    pub is_float: bool,
    /// Whether `left` is the greater.
    pub is_above: bool,
    /// The least distance between the operands, and they themselves at that time.
    pub distance: u64,
    pub left: u64,
    pub right: u64,
}

#[derive(Debug, Default)]
pub(crate) struct Probes {
    /// Two for each instruction, and then two for each group's condition on the general path.
    pub sides: Vec<Side>,
    /// Those that were hit, in the order of their first hits.
    pub touched: Vec<u32>,
}

/// A double's place among all doubles.
fn rank(value: f64) -> i64 {
    let magnitude = value.abs().to_bits() as i64;
    if value.is_sign_negative() { -magnitude } else { magnitude }
}

impl Probes {
    pub fn new(code: &Code) -> Self {
        let count = 2 * (code.instructions.len() + code.groups.len());
        Self { sides: vec![Side::default(); count], touched: Vec::new() }
    }

    pub fn clear(&mut self) {
        for index in self.touched.drain(..) {
            self.sides[index as usize].hits = 0;
        }
    }

    #[inline(always)]
    fn hit(&mut self, at: Label, outcome: bool, seen: Side) {
        let index = 2 * at + u32::from(outcome);
        let side = &mut self.sides[index as usize];
        if side.hits == 0 {
            self.touched.push(index);
            *side = seen;
        } else if seen.distance < side.distance {
            *side = Side { hits: side.hits, ..seen };
        }
        side.hits = side.hits.saturating_add(1);
    }

    #[inline]
    pub fn signed(&mut self, at: Label, outcome: bool, left: i64, right: i64) {
        let (distance, is_above) = (left.abs_diff(right), left > right);
        let (left, right) = (left as u64, right as u64);
        self.hit(at, outcome, Side { hits: 0, is_float: false, is_above, distance, left, right });
    }

    pub fn unsigned(&mut self, at: Label, outcome: bool, left: u64, right: u64) {
        let (distance, is_above) = (left.abs_diff(right), left > right);
        self.hit(at, outcome, Side { hits: 0, is_float: false, is_above, distance, left, right });
    }

    pub fn float(&mut self, at: Label, outcome: bool, left: f64, right: f64) {
        let (distance, is_above) = (rank(left).abs_diff(rank(right)), left > right);
        let (left, right) = (left.to_bits(), right.to_bits());
        self.hit(at, outcome, Side { hits: 0, is_float: true, is_above, distance, left, right });
    }
}
