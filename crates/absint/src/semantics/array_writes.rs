//! Tells the [`crate::segments`] of a write to memory, before it is made.

use invar_domains::{Dimension, Interval, Numeric, Term};
use invar_ir::{Access, ExprId};

use super::arrays::Reading;
use super::{Address, Context, Evaluated};
use crate::memory::keys::{self, Meaning};
use crate::memory::{Base, BlockName};
use crate::segments::{Atom, Polynomial, Site, Stored, Write};
use crate::state::State;

/// A store at a constant offset starts no array beyond this index, or a table's initialiser would.
const LAST_OPENING_INDEX: i128 = 2;

/// What the segments are told of a write, beyond where it goes.
#[derive(Default)]
pub(super) struct Payload {
    pub stored: Option<Stored>,
    site: Option<Site>,
    /// The access of a store, and where the pointer that it stores comes from.
    store: Option<(Access, Option<Dimension>)>,
}

fn may_overwrite(cx: &Context, address: &Address, length: &Term, cell: Dimension) -> bool {
    let Meaning::Cell(name, offset, access) = keys::meaning(cell) else { return false };
    let last = offset + i128::from(access.bytes(cx.model())) - 1;
    let reach = Interval::new(offset + 1 - length.range.high().max(1), last);
    address.pointer.offsets_from(Base::Block(name)).is_some_and(|it| it.meet(reach).is_some())
}

impl<N: Numeric> State<N> {
    pub(super) fn payload_of_store(
        &self,
        cx: &Context,
        [to, expr]: [ExprId; 2],
        address: &Address,
        access: Access,
        value: &Evaluated,
    ) -> Payload {
        let Some(prover) = self.prover().filter(|_| access.first_bit.is_none()) else {
            return Payload::default();
        };
        let (expression, held, source) = match value {
            Evaluated::Int(_) if self.arrays.has_segments() => {
                let (expression, number) = self.spell(cx, &prover, expr, &mut Reading::default());
                (expression, crate::segments::Held::Integer(number), None)
            }
            Evaluated::Int(term) => {
                (prover.operations().polynomial(term, &[]), self.hold(value), None)
            }
            Evaluated::Pointer(it) => {
                (prover.operations().polynomial(&it.offset, &[]), self.hold(value), it.holder)
            }
            Evaluated::Float(_) => (Polynomial::LOST, self.hold(value), None),
        };
        let is_near = |site: &Site| {
            site.location
                .offset
                .as_constant()
                .is_none_or(|it| it <= LAST_OPENING_INDEX * site.indexing.stride)
        };
        Payload {
            stored: Some(Stored::Scalar {
                ty: access.ty,
                value: held.unless_all(access.ty),
                expression,
            }),
            site: self.site(cx, to, address, access).filter(is_near),
            store: Some((access, source)),
        }
    }

    /// A fill or a copy starts an array if some spelling of its address has a type.
    pub(super) fn payload_of_bulk(
        &self,
        cx: &Context,
        to: ExprId,
        stored: Option<Stored>,
    ) -> Payload {
        let site = || {
            let roles = self.arrays.roles().filter(|_| stored.is_some())?;
            let (spelling, ty) = self
                .spellings(cx, to)
                .find_map(|it| Some((it, roles.element_type(cx.program, it)?)))?;
            self.site_at(cx, spelling, &self.address(cx, to), Access::whole(ty))
        };
        Payload { site: site(), stored, store: None }
    }

    /// `certain` is the block that the write certainly goes to.
    pub(super) fn track_write(
        &mut self,
        cx: &Context,
        address: &Address,
        length: &Term,
        is_written: bool,
        certain: Option<BlockName>,
        payload: &Payload,
    ) {
        self.change_tables(|prover| {
            let mut tables = None;
            for &(base, offsets) in address.pointer.targets() {
                let Base::Block(block) = base else { continue };
                if !block.is_single() || !prover.has_segments() {
                    continue;
                }
                let mut given = Vec::new();
                let start =
                    prover.operations().approximate_offset(&address.offset, offsets, &mut given);
                let length = prover.operations().approximate(length, &mut given);
                let is_unknown = |atom: &Atom| matches!(atom, Atom::Unknown(_));
                let is_certain =
                    certain.is_some() && !start.has(&is_unknown) && !length.has(&is_unknown);
                let site = payload.site.clone().filter(|_| is_certain);
                let stored = payload.stored.as_ref();
                let write =
                    Write { block, start, length, given, is_written, is_certain, stored, site };
                tables = Some(
                    prover.on(tables.as_ref().unwrap_or(prover.tables)).operations().write(&write),
                );
            }
            let own = certain.zip(address.pointer.offsets().as_point()).zip(payload.store);
            let own =
                own.and_then(|((block, offset), (access, _))| keys::cell(block, offset, access));
            let prover = prover.without_memory();
            let is_hit = |cell| Some(cell) != own && may_overwrite(cx, address, length, cell);
            let cells = tables.as_ref().unwrap_or(prover.tables).dimensions(&is_hit);
            let mut values: Vec<_> =
                cells.iter().map(|&cell| (cell, Polynomial::LOST, None)).collect();
            if let (Some(own), Some(Stored::Scalar { expression, .. })) = (own, &payload.stored) {
                let is_stale = |atom: &Atom| match *atom {
                    Atom::Scalar(dimension) => is_hit(dimension),
                    _ => atom.location().is_some_and(|it| Some(it.block) == certain),
                };
                let is_usable = !expression.has(&is_stale) && payload.site.is_none();
                let source = payload.store.and_then(|it| it.1).filter(|&it| !is_hit(it));
                values.push((
                    own,
                    if is_usable { expression.clone() } else { Polynomial::LOST },
                    source,
                ));
            }
            for (cell, value, source) in values {
                let prover = prover.on(tables.as_ref().unwrap_or(prover.tables));
                tables = Some(prover.operations().assign(cell, &value, &[], source));
            }
            // One that had gone may have come back, in the place of another.
            let is_gone = |atom: &Atom| matches!(*atom, Atom::Scalar(it) if is_hit(it));
            if let Some(tables) = tables.as_mut().filter(|it| !it.dimensions(&is_hit).is_empty()) {
                tables.drop_all(&is_gone);
            }
            tables
        });
    }
}
