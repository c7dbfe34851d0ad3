//! Chooses the top-level items that lang-c gets to see, since it costs far more than all else.
//!
//! An item is kept if it must be, or if it declares a name that a kept item mentions.

use std::ops::Range;

use invar_base::HashMap;

use super::grammar::{Item, ItemKind, Outline};
use super::symbol::*;

/// For each item, whether it is a root or declares something that the roots need.
pub fn needed(outline: &Outline, is_root: impl Fn(&Item) -> bool) -> Vec<bool> {
    let mut is_needed: Vec<bool> = outline.items.iter().map(is_root).collect();
    let mut pending: Vec<usize> = (0..is_needed.len()).filter(|&index| is_needed[index]).collect();
    // The items that declare a name are a list threaded through `links`.
    let (mut heads, mut links) = (HashMap::default(), Vec::new());
    for (index, item) in outline.items.iter().enumerate().filter(|&(index, _)| !is_needed[index]) {
        for &name in &outline.declared[item.declared.clone()] {
            links.push((index, heads.insert(name, links.len())));
        }
    }
    while let Some(index) = pending.pop() {
        let item = &outline.items[index];
        for name in
            outline.used[item.used.clone()].iter().chain(&outline.declared[item.declared.clone()])
        {
            let mut link = heads.remove(name);
            while let Some((declarer, next)) = link.map(|link| links[link]) {
                if !std::mem::replace(&mut is_needed[declarer], true) {
                    pending.push(declarer);
                }
                link = next;
            }
        }
    }
    is_needed
}

/// What goes to lang-c, in order.
pub enum Stretch {
    Pieces(Range<usize>),
    /// Text that was not written, at the position of a token.
    Made(&'static [Symbol], u32),
}

/// The kept items of a program. Statements go into a `main` at the end, and with them the
/// variables for which `is_own` holds, unless something outside `main` needs them.
pub fn program(
    outline: &Outline,
    is_kept: &[bool],
    is_own: impl Fn(&Item) -> bool,
    end: u32,
) -> Vec<Stretch> {
    let kept = || outline.items.iter().enumerate().filter(|&(index, _)| is_kept[index]);
    let stretch = |(_, item): (usize, &Item)| Stretch::Pieces(item.pieces.clone());
    let Some(first) = outline.items.iter().find(|item| item.kind == ItemKind::Statement) else {
        return kept().map(stretch).collect();
    };
    let is_outside = needed(outline, |item| match item.kind {
        ItemKind::Statement => false,
        ItemKind::Objects | ItemKind::StaticAssertion => !is_own(item),
        ItemKind::Declaration | ItemKind::Function { .. } => true,
    });
    let header = &[INT, MAIN, OPEN_PAREN, VOID, CLOSE_PAREN, OPEN_BRACE];
    let outside = kept().filter(|&(index, _)| is_outside[index]).map(stretch);
    outside
        .chain([Stretch::Made(header, outline.pieces[first.pieces.start].origin)])
        .chain(kept().filter(|&(index, _)| !is_outside[index]).map(stretch))
        .chain([Stretch::Made(&[CLOSE_BRACE], end)])
        .collect()
}

/// The definition of `name` in a file of models, with what it needs. Other external functions
/// are cut down to prototypes, and other external objects must have `extern` declarations.
pub fn model(outline: &Outline, name: Symbol) -> Vec<Stretch> {
    let declared = &outline.declared;
    let declares = |item: &Item| declared[item.declared.clone()].contains(&name);
    let is_foreign = |item: &Item| item.storage != STATIC && !declares(item);
    let is_kept = needed(outline, declares);
    let mut stretches = Vec::new();
    for (item, _) in outline.items.iter().zip(is_kept).filter(|&(_, is_kept)| is_kept) {
        match item.kind {
            ItemKind::Objects if is_foreign(item) => {}
            ItemKind::Function { body } if is_foreign(item) => {
                stretches.push(Stretch::Pieces(item.pieces.start..body));
                stretches.push(Stretch::Made(&[SEMICOLON], outline.pieces[body].origin));
            }
            _ => stretches.push(Stretch::Pieces(item.pieces.clone())),
        }
    }
    stretches
}
