//! Ranges of bytes: whether a write stays in some, and the statements that write all of one.

use invar_base::Int;
use invar_ir::{
    Comparison, ExprId, ExprKind, InputId, InputSource, Quantifier, Scalar, Span, Statement,
};

use crate::lower::Lowerer;
use crate::lower::logic::sets::{Cells, Extent};

/// The most ranges for which a write is followed from one into the next.
pub const MOST_JOINED: usize = 8;

/// What one write covers.
#[derive(Clone, Copy)]
pub struct Bytes {
    pub address: ExprId,
    /// Absent for all up to the end of the block.
    pub length: Option<ExprId>,
    /// It is one scalar, and so lies in one range or in none.
    pub is_scalar: bool,
    /// Where this holds, nothing is written.
    pub is_void: ExprId,
}

impl Lowerer<'_, '_> {
    /// A pointer, and the bytes from it that an extent starts and ends at.
    pub(super) fn constant_range(&self, extent: Extent) -> Option<(ExprId, Int, Int)> {
        let (low, high) = self.build.as_int(extent.low).zip(self.build.as_int(extent.high))?;
        let (base, offset) = self.build.constant_offset(extent.base);
        Some((base, &offset + low * extent.stride, offset + (high + Int::ONE) * extent.stride))
    }

    /// The write of all of some cells, if they need no quantifier.
    pub(super) fn bytes_in(&mut self, cells: &Cells) -> Option<Bytes> {
        let Cells { variables, condition, extent, is_scalar } = cells;
        if !variables.is_empty() {
            return None;
        }
        let (address, count) = (self.start_of(*extent), self.count(*extent));
        // No more can be written than a block holds, and that many bytes do not wrap.
        let most = self.whole(self.most_elements(extent.stride));
        let is_possible = self.at_most(count, most);
        let count = self.exact_select(is_possible, count, most);
        let length = self.bytes_of(count, extent.stride);
        let is_live = self.same_block(address, address);
        let ways = [self.is_empty(*extent), self.build.not(*condition), self.build.not(is_live)];
        let is_void = self.connect_all(false, &ways);
        let [address, length, is_void] = [address, length, is_void].map(|it| self.as_plain(it));
        Some(Bytes { address, length: Some(length), is_scalar: *is_scalar, is_void })
    }

    /// A condition under which all of `inner` is among `outer`.
    pub(super) fn includes(&mut self, outer: &[Cells], inner: &Cells) -> ExprId {
        match self.bytes_in(inner) {
            _ if outer.contains(inner) => self.build.truth(true),
            Some(bytes) => self.allows(outer, Bytes { is_scalar: true, ..bytes }),
            None => self.build.truth(false),
        }
    }

    /// Whether a write stays in some cells.
    pub(super) fn allows(&mut self, all: &[Cells], bytes: Bytes) -> ExprId {
        let (mut ways, mut ranges) = (vec![bytes.is_void], Vec::new());
        for cells in all {
            let is_inside = self.holds_bytes(cells.extent, bytes);
            let is_inside = self.build.and(cells.condition, is_inside);
            ways.push(self.quantify(Quantifier::Exists, &cells.variables, is_inside));
            if cells.variables.is_empty() && self.build.as_truth(cells.condition) == Some(true) {
                ranges.push([self.start_of(cells.extent), self.end_of(cells.extent)]);
            }
        }
        ways.push(self.spans_ranges(&ranges, bytes));
        self.any_of(&ways)
    }

    /// Keeps a long disjunction small enough for one statement.
    pub(super) fn any_of(&mut self, ways: &[ExprId]) -> ExprId {
        if let Some(&sure) = ways.iter().find(|&&it| self.build.as_truth(it) == Some(true)) {
            return sure;
        }
        let mut any = self.build.truth(false);
        for &way in ways {
            if self.build.exprs.size(any) + self.build.exprs.size(way) >= invar_ir::MAX_EXPR_SIZE {
                any = self.as_plain(any);
            }
            any = self.build.or(any, way);
        }
        any
    }

    fn holds_bytes(&mut self, extent: Extent, bytes: Bytes) -> ExprId {
        let length = bytes.length.and_then(|it| self.build.as_int(it)).cloned();
        let (pointer, offset) = self.build.constant_offset(bytes.address);
        if let (Some((base, start, end)), Some(length)) = (self.constant_range(extent), &length)
            && base == pointer
        {
            return self.build.truth(start <= offset && offset + length <= end);
        }
        let in_element = |offset: &Int| {
            length.as_ref().is_some_and(|length| {
                *offset >= Int::ZERO && offset + length <= extent.stride.into()
            })
        };
        let index = match self.build.exprs[pointer].kind {
            ExprKind::Element { base, index, stride }
                if base == extent.base && u64::try_from(stride) == Ok(extent.stride) =>
            {
                in_element(&offset).then_some(index)
            }
            _ if pointer == extent.base && extent.stride > 0 && offset >= Int::ZERO => {
                let index = &offset / extent.stride;
                in_element(&(offset - &index * extent.stride)).then(|| self.whole(index))
            }
            _ => None,
        };
        let Some(index) = index else {
            let range = [self.start_of(extent), self.end_of(extent)];
            return self.lies_between(range, bytes);
        };
        let (is_above, is_below) =
            (self.at_most(extent.low, index), self.at_most(index, extent.high));
        self.build.and(is_above, is_below)
    }

    pub(super) fn lies_between(&mut self, [start, end]: [ExprId; 2], bytes: Bytes) -> ExprId {
        let is_shared = self.same_block(bytes.address, start);
        let is_above = self.build.compare(Comparison::LessOrEqual, start, bytes.address);
        let is_below = match self.end_of_bytes(bytes) {
            Some(last) => self.build.compare(Comparison::LessOrEqual, last, end),
            None => {
                let one = self.build.size(1);
                let goes_on = self.build.in_bounds(end, one);
                self.build.not(goes_on)
            }
        };
        self.connect_all(true, &[is_shared, is_above, is_below])
    }

    fn end_of_bytes(&mut self, bytes: Bytes) -> Option<ExprId> {
        Some(self.build.element(bytes.address, bytes.length?, 1))
    }

    /// Whether a write goes through ranges that join up: it starts in one, and wherever one ends
    /// before the write does, another goes on.
    pub(super) fn spans_ranges(&mut self, ranges: &[[ExprId; 2]], bytes: Bytes) -> ExprId {
        let is_wanted = !bytes.is_scalar && (2..=MOST_JOINED).contains(&ranges.len());
        let Some(last) = self.end_of_bytes(bytes).filter(|_| is_wanted) else {
            return self.build.truth(false);
        };
        let (one, never) = (self.build.size(1), self.build.truth(false));
        let is_allowed = |this: &mut Self, address: ExprId| {
            let byte = Bytes { address, length: Some(one), is_scalar: true, is_void: never };
            let ways: Vec<_> = ranges.iter().map(|&range| this.lies_between(range, byte)).collect();
            let any = this.any_of(&ways);
            this.as_plain(any)
        };
        let mut all = is_allowed(self, bytes.address);
        for &[_, end] in ranges {
            let byte = Bytes { address: end, length: Some(one), is_scalar: true, is_void: never };
            let (is_met, goes_on) =
                (self.lies_between([bytes.address, last], byte), is_allowed(self, end));
            let holds = self.implies(is_met, goes_on);
            let both = self.build.and(all, holds);
            all = self.as_plain(both);
        }
        all
    }

    /// Writes arbitrary bytes to cells. Where they are not known to be one valid range, it may write
    /// anything in their block.
    pub(super) fn havoc_cells(&mut self, cells: &Cells, source: &InputSource, span: Span) {
        let (base, wide) = (self.build.base(cells.extent.base), Scalar::unsigned(64));
        if cells.variables.iter().any(|&variable| self.mentions(base, variable)) {
            return self.havoc_anywhere(span);
        }
        let input = self.input_site(Scalar::unsigned(8), None, source.clone(), span);
        let (none, mut is_exact) = (self.build.zero(wide), self.build.truth(false));
        if cells.variables.is_empty() {
            let (is_empty, is_absent) =
                (self.is_empty(cells.extent), self.build.not(cells.condition));
            let (is_void, count) = (self.build.or(is_empty, is_absent), self.count(cells.extent));
            let (start, length) =
                (self.start_of(cells.extent), self.bytes_of(count, cells.extent.stride));
            let length = self.build.select(is_void, none, length);
            let (to, length) = (self.as_plain(start), self.as_plain(length));
            let is_inside = self.is_inside(cells.extent);
            is_exact = self.build.or(is_void, is_inside);
            self.emit(Statement::Havoc { to, length: Some(length), input });
        }
        if !cells.is_scalar {
            self.havoc_block(base, is_exact, input, span);
        }
    }

    /// May write anything in a pointer's block, but where a condition holds.
    pub(super) fn havoc_block(&mut self, base: ExprId, unless: ExprId, input: InputId, span: Span) {
        if self.build.as_truth(unless) == Some(true) {
            return;
        }
        let wide = Scalar::unsigned(64);
        let [index, length] =
            [Scalar::signed(64), wide].map(|ty| self.input(ty, None, InputSource::Contract, span));
        let none = self.build.zero(wide);
        let (base, length) = (self.as_plain(base), self.build.select(unless, none, length));
        let (to, length) = (self.build.element(base, index, 1), self.as_plain(length));
        self.emit(Statement::Havoc { to, length: Some(length), input });
    }

    pub(super) fn havoc_anywhere(&mut self, span: Span) {
        let to = self.input(Scalar::Pointer, None, InputSource::Anywhere, span);
        let input = self.input_site(Scalar::unsigned(8), None, InputSource::Contract, span);
        self.emit(Statement::Havoc { to, length: None, input });
    }
}
