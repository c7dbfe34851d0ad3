//! The `predicates` engine: counterexample-guided abstraction refinement (Clarke, Grumberg, Jha, Lu
//! and Veith, 2000), with lazy abstraction, adjustable blocks and explicit values.
//!
//! [`search`] is the loop. It grows the [`graph`] by [`abstraction`] of [`blocks`], under each
//! point's [`precision`] and [`values`]. A counterexample's [`unfolding`] is either an
//! [`execution`], or leads to a [`refinement`], and if that goes on and on, to [`generalise`].
//! A complete graph is a [`proof`] of the [`goals`] that it was after.
//!
//! The search starts over the integers. A check whose paths only bit-vectors refute moves to a
//! second search over those, where predicates still compare whole words.

mod abstraction;
mod blocks;
mod execution;
mod generalise;
mod goals;
mod graph;
mod precision;
mod proof;
mod recording;
mod refinement;
mod search;
mod seeds;
mod unfolding;
mod values;

use invar_base::Fuel;
use invar_encode::Theory;
use invar_ir::Board;
pub use recording::record;

use self::goals::Standing;
use self::search::Search;
use crate::Context;

pub async fn predicates(context: &Context<'_>, board: &Board, fuel: &Fuel) {
    let mut searches = vec![Search::new(context, board, Theory::Integers, fuel).await];
    loop {
        let mut has_work = false;
        for at in 0..2 {
            let Some(search) = searches.get_mut(at) else { break };
            has_work |= search.pass(fuel).await;
            for harm in std::mem::take(&mut search.for_bits) {
                if searches.len() == 1 {
                    searches.push(Search::new(context, board, Theory::Bits, fuel).await);
                }
                searches[1].goals.set(harm, Standing::Active);
                searches[1].suspect_all();
            }
        }
        if !has_work {
            return;
        }
    }
}
