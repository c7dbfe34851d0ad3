//! The `induction` engine: guesses invariants, keeps those that are inductive, and proves checks by
//! k-induction with their help.
//!
//! Guesses are fitted to the states of concrete runs, and taken from the program's own conditions
//! and assertions and from other engines. Each stage builds on what earlier ones established.

mod depth;
mod guess;
mod hints;
mod hull;
mod polynomials;
mod prover;
mod runs;
mod search;
mod system;
mod templates;
mod weakening;

use invar_base::Fuel;
use invar_encode::Theory;
use invar_ir::Board;

pub(crate) use self::prover::Prover;
use self::search::Search;
pub(crate) use self::search::{Search as Fitter, analysed_facts};
pub(crate) use self::templates::Level;
use crate::Context;

#[derive(Clone, Copy)]
enum Stage {
    /// Concrete runs, for this much fuel.
    Sample(u64),
    Guess(Level),
    /// Guesses polynomials: early if the program multiplies variables, and else late.
    Polynomials {
        is_early: bool,
    },
    Induct(u32),
}

const STAGES: [Stage; 17] = [
    Stage::Sample(40_000),
    Stage::Guess(Level::Linear),
    Stage::Induct(2),
    Stage::Polynomials { is_early: true },
    Stage::Guess(Level::Pairs),
    Stage::Induct(3),
    Stage::Guess(Level::Table),
    Stage::Guess(Level::Slopes),
    Stage::Sample(400_000),
    Stage::Guess(Level::Cases),
    Stage::Induct(4),
    Stage::Induct(8),
    Stage::Polynomials { is_early: false },
    // Other engines have had time to find more.
    Stage::Guess(Level::Pairs),
    Stage::Induct(16),
    Stage::Induct(32),
    Stage::Induct(64),
];
/// The fuel for the runs that polynomials are fitted to.
const POLYNOMIAL_RUNS: u64 = 2_000_000;

pub async fn induction(context: &Context<'_>, board: &Board, fuel: &Fuel) {
    let Some(mut integers) = Search::new(context, Theory::Integers, fuel).await else { return };
    let needs_bits = integers.system.needs_bits(&mut integers.encoder);
    let mut searches = vec![integers];
    if needs_bits {
        searches.extend(Search::new(context, Theory::Bits, fuel).await);
    }
    while !searches.is_empty() {
        for stage in STAGES {
            for search in &mut searches {
                if !board.has_open() {
                    return;
                }
                perform(stage, search, context, board, fuel).await;
            }
        }
        searches.retain_mut(Search::raise_budget);
    }
}

async fn perform(
    stage: Stage,
    search: &mut Search<'_>,
    context: &Context<'_>,
    board: &Board,
    fuel: &Fuel,
) {
    let level = match stage {
        Stage::Sample(allowance) => return search.sample(allowance, fuel).await,
        Stage::Induct(depth) => return search.induct(depth, board, fuel).await,
        Stage::Guess(Level::Table) if !search.system.is_recursive() => return,
        Stage::Guess(level) => level,
        Stage::Polynomials { is_early } if is_early != search.hints.has_products => return,
        Stage::Polynomials { .. } => {
            search.sample(POLYNOMIAL_RUNS, fuel).await;
            Level::Polynomial
        }
    };
    if search.strengthen(level, context, fuel).await || level == Level::Linear {
        search.conclude(board, fuel).await;
    }
}
