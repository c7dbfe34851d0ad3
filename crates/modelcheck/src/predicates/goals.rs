//! Which checks the search is after.
//!
//! It works in passes. A check whose refinements cost more than the pass allows is put off, so the
//! graph can be completed for the others, which are then proved together. The next pass allows more.

use invar_encode::Harm;
use invar_ir::{Board, CheckId, Program};

/// The fuel that one check may take in the first pass, and how much more in each next one.
const FIRST_ALLOWANCE: u64 = 4_000_000;
const GROWTH: u64 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    Active,
    /// Until the next pass.
    Postponed,
    /// It has its answer, or this search cannot give one.
    Closed,
}

pub struct Goals {
    /// For each check and, last, for the limits of the encoding: also the fuel spent on it.
    goals: Vec<(Standing, u64)>,
    allowance: u64,
}

impl Goals {
    pub fn new(program: &Program, standing: Standing) -> Self {
        let mut goals = vec![(standing, 0); program.checks.len()];
        goals.push((Standing::Active, 0));
        Self { goals, allowance: FIRST_ALLOWANCE }
    }

    fn position(&self, harm: Harm) -> usize {
        match harm {
            Harm::Check(check) => check.index(),
            Harm::Limit(_) => self.goals.len() - 1,
        }
    }

    pub fn is_active(&self, harm: Harm, board: &Board) -> bool {
        self.goals[self.position(harm)].0 == Standing::Active
            && !matches!(harm, Harm::Check(check) if !board.is_open(check))
    }

    pub fn set(&mut self, harm: Harm, standing: Standing) {
        let position = self.position(harm);
        self.goals[position].0 = standing;
    }

    /// Puts fuel down to a harm, which is put off if it has had its share.
    pub fn charge(&mut self, harm: Harm, amount: u64) {
        let position = self.position(harm);
        let (standing, spent) = &mut self.goals[position];
        *spent += amount;
        if *standing == Standing::Active && *spent > self.allowance {
            *standing = Standing::Postponed;
        }
    }

    /// The open checks with this standing.
    pub fn checks(&self, standing: Standing, board: &Board) -> Vec<CheckId> {
        let checks = (0..self.goals.len() - 1).map(CheckId::new);
        checks
            .filter(|&check| self.goals[check.index()].0 == standing && board.is_open(check))
            .collect()
    }

    pub fn limits(&self) -> Standing {
        self.goals[self.goals.len() - 1].0
    }

    pub fn start_pass(&mut self) {
        self.allowance = self.allowance.saturating_mul(GROWTH);
        for (standing, _) in self.goals.iter_mut().filter(|goal| goal.0 == Standing::Postponed) {
            *standing = Standing::Active;
        }
    }
}
