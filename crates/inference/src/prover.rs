//! Decides the easy consequences of linear facts, in microseconds. Its "no" means "not shown".
//!
//! A sum is at most 0 if its atoms' ranges say so once a few facts have been subtracted from it:
//! a search for a short certificate in the sense of Farkas' lemma.

use std::cell::Cell;

use crate::formula::Formula;
use crate::sum::{Atom, Atoms, Sum};

/// The most facts in a certificate, and the most that are tried for one question.
const DEPTH: u32 = 4;
const MOST_TRIES: u64 = 400;
const LARGEST_MULTIPLIER: i128 = 64;
/// Only so many of the latest facts are looked at.
const MOST_FACTS: usize = 48;
const TRY_COST: u64 = 20;

#[derive(Default)]
pub struct Prover {
    pub atoms: Atoms,
    /// The fuel for all that has been done with these atoms.
    pub cost: Cell<u64>,
    is_hasty: Cell<bool>,
}

impl Prover {
    pub fn charge(&self, fuel: u64) {
        self.cost.set(self.cost.get() + fuel);
    }

    /// For questions whose answer is mostly no: it looks at the shortest certificates only.
    pub fn sees(&self, facts: &[Formula], goal: &Formula) -> bool {
        self.is_hasty.set(true);
        let is_shown = self.follows(&facts[facts.len().saturating_sub(MOST_FACTS)..], goal);
        self.is_hasty.set(false);
        is_shown
    }

    pub fn entails(&self, facts: &[Formula], goal: &Formula) -> bool {
        let facts = &facts[facts.len().saturating_sub(MOST_FACTS)..];
        if self.follows(facts, goal) {
            return true;
        }
        // One choice among the facts is taken apart: the latest that bears on the goal.
        let atoms = goal.atoms();
        let cases = facts.iter().rev().find_map(|fact| match fact {
            Formula::Any(cases) if fact.atoms().iter().any(|it| atoms.contains(it)) => Some(cases),
            _ => None,
        });
        cases.is_some_and(|cases| {
            cases.iter().all(|case| {
                self.follows(facts, &case.not())
                    || self.follows(&[facts, &case.clone().conjuncts()].concat(), goal)
            })
        })
    }

    fn follows(&self, facts: &[Formula], goal: &Formula) -> bool {
        self.charge(5 + facts.len() as u64 / 2);
        facts.contains(goal)
            || match goal {
                Formula::AtMost(sum) => self.is_at_most(facts, sum),
                Formula::Zero(sum) => {
                    self.is_at_most(facts, sum) && self.is_at_most(facts, &sum.times(-1))
                }
                Formula::NonZero(sum) => {
                    [1, -1].iter().any(|&sign| self.is_at_most(facts, &sum.times(sign).shifted(1)))
                }
                Formula::All(parts) => parts.iter().all(|part| self.follows(facts, part)),
                Formula::Any(parts) => (0..parts.len()).any(|at| {
                    let others = parts.iter().filter(|&it| *it != parts[at]).map(Formula::not);
                    let mut facts = facts.to_vec();
                    facts.extend(others.flat_map(Formula::conjuncts));
                    self.follows(&facts, &parts[at])
                }),
            }
    }

    fn is_at_most(&self, facts: &[Formula], sum: &Sum) -> bool {
        // Short certificates are tried first, as most are.
        let mut tries = MOST_TRIES;
        let depths: &[u32] = if self.is_hasty.get() { &[2] } else { &[2, DEPTH] };
        depths.iter().any(|&depth| self.search(facts, sum, depth, &mut tries))
            || facts.iter().any(|fact| {
                let Formula::NonZero(hole) = fact else { return false };
                let weaker = sum.shifted(-1);
                (weaker == *hole || weaker == hole.times(-1))
                    && self.search(facts, &weaker, DEPTH, &mut { MOST_TRIES })
            })
    }

    /// Gets rid of the latest atom by a fact, or else by its range.
    fn search(&self, facts: &[Formula], sum: &Sum, depth: u32, tries: &mut u64) -> bool {
        self.charge(TRY_COST);
        if self.atoms.bounds(sum).is_some_and(|(_, greatest)| greatest <= 0) {
            return true;
        }
        let Some(&(atom, own)) = sum.summands.last().filter(|_| depth > 0 && sum.is_small()) else {
            return false;
        };
        for fact in facts.iter().rev() {
            let (Formula::AtMost(known) | Formula::Zero(known)) = fact else { continue };
            let (factor, is_equation) = (known.factor(atom), matches!(fact, Formula::Zero(_)));
            let cancels = own.signum() == factor.signum() || is_equation && factor != 0;
            if cancels && factor.abs() <= LARGEST_MULTIPLIER && known.is_small() && *tries > 0 {
                *tries -= 1;
                // Among integers, `m * sum < m` is enough.
                let rest = sum.times(factor.abs()).plus(-own * factor.signum(), known);
                if self.search(facts, &rest.shifted(1 - factor.abs()), depth - 1, tries) {
                    return true;
                }
            }
        }
        let end =
            self.atoms.range(atom).map(|(least, greatest)| if own > 0 { greatest } else { least });
        let end = end.map(Sum::from).filter(Sum::is_small);
        end.is_some_and(|end| self.search(facts, &sum.with(&[(atom, end)]), depth, tries))
    }

    /// An equivalent of a formula, given the facts, with no `?:` of which one side settles it.
    pub fn without_choices(&self, facts: &[Formula], formula: Formula) -> Formula {
        let simpler = formula.atoms().into_iter().find_map(|atom| {
            let Atom::Choice(condition, then, otherwise) = &*self.atoms.get(atom).0 else {
                return None;
            };
            let case = |guard: Formula, value: &Sum| {
                let facts = [facts, &guard.clone().conjuncts()].concat();
                match formula.with(&[(atom, value.clone())]) {
                    rest if self.entails(&facts, &rest) => (guard, Formula::TRUE),
                    rest if self.entails(&facts, &rest.not()) => (guard, Formula::FALSE),
                    rest => (guard, rest),
                }
            };
            let (first, second) = (case(condition.clone(), then), case(condition.not(), otherwise));
            [(&first, &second), (&second, &first)].into_iter().find_map(|(settled, other)| {
                match &settled.1 {
                    truth if *truth == Formula::FALSE => {
                        Some(Formula::all([other.0.clone(), other.1.clone()]))
                    }
                    truth if *truth == Formula::TRUE => {
                        Some(Formula::any([settled.0.clone(), other.1.clone()]))
                    }
                    _ => None,
                }
            })
        });
        simpler.map_or(formula, |it| self.without_choices(facts, it))
    }

    /// Drops the formulas that follow from the facts and from the others that stay, the last first.
    pub fn without_implied(&self, facts: &[Formula], mut all: Vec<Formula>) -> Vec<Formula> {
        for at in (0..all.len()).rev() {
            let formula = all.remove(at);
            if !self.entails(&[facts, &all].concat(), &formula) {
                all.insert(at, formula);
            }
        }
        all
    }
}
