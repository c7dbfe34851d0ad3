//! The heap predicates in a sketch. A run whose cells all lead one way is passed in one step.

use std::cell::Cell;

use invar_ir::*;

use super::sketch::{Piece, Place, Sketch, Split, Target};
use super::values::Datum;
use super::{Judge, MOST_STEPS, Truth, both, common};
use crate::heap::{Base, Block, Layer, NOW, Set, Storage, Value};

/// The cells of one type, in one state of memory.
#[derive(Clone, Copy)]
struct Cells<'a> {
    program: &'a Program,
    sketch: &'a Sketch<'a>,
    ty: &'a CellType,
    layer: Layer,
    steps: &'a Cell<u64>,
}

impl Judge<'_> {
    pub(super) fn predicate(
        &self,
        sketch: &Sketch,
        layer: Layer,
        predicate: &HeapPredicate,
        ends: &[Datum],
    ) -> Result<Truth, Split> {
        let (HeapPredicate::Cell(ty) | HeapPredicate::Reach(ty, _)) = predicate;
        let cells = Cells { program: self.program, sketch, ty, layer, steps: &self.steps };
        let are_cells = ends.iter().map(|end| cells.has(end)).reduce(both).flatten();
        match (predicate, ends) {
            (HeapPredicate::Reach(_, pattern), [from, to]) if are_cells != Some(false) => {
                Ok(both(are_cells, cells.lead(from, std::slice::from_ref(pattern), to)?))
            }
            _ => Ok(are_cells),
        }
    }
}

fn either(left: Truth, right: Truth) -> Truth {
    both(left.map(|it| !it), right.map(|it| !it)).map(|it| !it)
}

/// The links of which a pattern is any one.
fn links(pattern: &PathPattern) -> Option<Vec<u64>> {
    match pattern {
        PathPattern::Link(offset) => Some(vec![*offset]),
        PathPattern::Either(parts) => {
            Some(parts.iter().map(links).collect::<Option<Vec<_>>>()?.concat())
        }
        _ => None,
    }
}

impl Cells<'_> {
    fn has_block(self, block: &Block) -> Truth {
        let Storage::Heap(sites) = block.storage else { return Some(false) };
        if !block.is_live_in(self.layer) {
            return Some(false);
        }
        let is_whole = block.size.as_constant().map(|size| size == i128::from(self.ty.size));
        let is_writable = (!block.is_read_only || self.layer == NOW).then_some(!block.is_read_only);
        let possible = self.program.allocations.iter_enumerated().filter(|(id, site)| {
            if sites.0 == 0 {
                self.program.theory.heaps.iter().flat_map(|it| &it.types).any(|it| it.site == *id)
                    && site.element == block.c_type
            } else {
                sites.contains(*id)
            }
        });
        both(
            both(is_whole, is_writable),
            common(possible.map(|(_, site)| Some(self.ty.is_made_by(site)))),
        )
    }

    fn has(self, pointer: &Datum) -> Truth {
        match *pointer {
            Datum::Pointer(Place::Outside(Base::Freed), _) => {
                (self.layer == NOW || !self.sketch.state.has_hidden_changes).then_some(false)
            }
            Datum::Pointer(Place::Hidden(_), 0) => None,
            Datum::Pointer(place, 0) => {
                self.sketch.block(place).map_or(Some(false), |it| self.has_block(it.0))
            }
            Datum::Pointer(..) | Datum::Nowhere => Some(false),
            _ => None,
        }
    }

    fn bytes(self) -> u64 {
        self.program.data_model.pointer_bytes().into()
    }

    /// Whether a path matches the patterns in turn, given that both ends are cells.
    fn lead(self, from: &Datum, patterns: &[PathPattern], to: &Datum) -> Result<Truth, Split> {
        self.steps.set(self.steps.get() + 1 + self.sketch.chains.len() as u64);
        if self.steps.get() > MOST_STEPS {
            return Ok(None);
        }
        let Some((first, rest)) = patterns.split_first() else {
            return Ok(self.sketch.are_equal(from, to));
        };
        match (first, from) {
            (PathPattern::Sequence(parts), _) => self.lead(from, &[parts, rest].concat(), to),
            (PathPattern::Either(parts), _) => parts.iter().try_fold(Some(false), |some, part| {
                Ok(either(some, self.lead(from, &[std::slice::from_ref(part), rest].concat(), to)?))
            }),
            (&PathPattern::Link(offset), &Datum::Pointer(place, 0)) => {
                let member = Datum::Pointer(place, offset.into());
                let next = self.sketch.load(self.layer, &member, Scalar::Pointer, self.bytes())?;
                let is_cell = self.has(&next);
                Ok(if is_cell == Some(false) {
                    is_cell
                } else {
                    both(is_cell, self.lead(&next, rest, to)?)
                })
            }
            (PathPattern::Repeated(part), &Datum::Pointer(from, 0)) if rest.is_empty() => {
                links(part).map_or(Ok(None), |links| self.search(from, &links, to))
            }
            _ => Ok(None),
        }
    }

    /// The base that a link starts, if that is known.
    fn link(self, block: &Block, offset: u64) -> Option<Base> {
        match block.read(self.layer, offset, self.bytes()) {
            value if value.is_zero() => Some(Base::Null),
            Value::Pointer(it)
                if it.base == Base::Nowhere || it.offset.as_constant() == Some(0) =>
            {
                Some(it.base)
            }
            _ => None,
        }
    }

    fn search(self, from: Place, links: &[u64], to: &Datum) -> Result<Truth, Split> {
        let (sketch, mut found) = (self.sketch, Some(false));
        let (mut seen, mut pending) = (Vec::new(), vec![Target::Place(from)]);
        while let Some(target) = pending.pop().filter(|_| found != Some(true)) {
            if seen.contains(&target) {
                continue;
            }
            seen.push(target);
            match target {
                Target::Unknown => found = None,
                Target::Place(place) => {
                    let here = Datum::Pointer(place, 0);
                    let is_cell = if place == from { Some(true) } else { self.has(&here) };
                    found = either(found, both(is_cell, sketch.are_equal(&here, to)));
                    match (is_cell, sketch.block(place)) {
                        (Some(false), _) => {}
                        (Some(true), Some((block, _))) => {
                            for &offset in links {
                                let base = self.link(block, offset);
                                pending.push(base.map_or(Ok(Target::Unknown), |it| {
                                    sketch.resolve(it, Some(place))
                                })?);
                            }
                        }
                        _ => found = either(found, None),
                    }
                }
                Target::End { node, piece, is_first } => {
                    let Piece::Run(run) = sketch.chains[node][piece] else {
                        unreachable!("only runs have ends")
                    };
                    let onward = if is_first { Base::Child(0) } else { Base::Parent };
                    let is_usual = |&kind: &usize| {
                        let block = sketch.block_of(node, kind);
                        let mut bases = links.iter().map(|&offset| self.link(block, offset));
                        self.has_block(block) == Some(true)
                            && bases.clone().any(|base| base == Some(onward))
                            && bases.all(|it| {
                                matches!(it, Some(Base::Child(0) | Base::Parent | Base::Null))
                            })
                    };
                    let usual: Set = run.each.iter().filter(is_usual).collect();
                    if usual != run.each {
                        return Err(Split::past(node, piece, usual, is_first));
                    }
                    // A pointer that is known is to no cell of a run.
                    if !matches!(to, Datum::Pointer(..)) {
                        found = None;
                    }
                    let beyond = if is_first { piece + 1 } else { piece.wrapping_sub(1) };
                    pending.push(sketch.end_of(node, beyond, is_first));
                }
            }
        }
        Ok(found)
    }
}
