//! Makes IR expressions, folding what is constant and dropping conversions that change nothing.

use invar_base::{IndexVec, Int};
use invar_ir::{
    Access, BinaryOp, Comparison, DataModel, ExprId, ExprKind, Exprs, ObjectId, PointerFact,
    Scalar, UnaryOp, arithmetic,
};

pub struct Builder {
    pub exprs: Exprs,
    /// The size of each object, where it is constant.
    pub object_sizes: IndexVec<ObjectId, Option<u64>>,
    /// The unsigned type that is as wide as a pointer.
    pub address: Scalar,
    model: DataModel,
}

/// Whether every value of one integer type is a value of another.
pub fn is_subrange(narrow: Scalar, wide: Scalar) -> bool {
    match (narrow, wide) {
        (Scalar::Int { bits, signed }, Scalar::Int { bits: room, signed: has_sign }) => {
            if signed == has_sign { bits <= room } else { has_sign && bits < room }
        }
        (_, Scalar::Unbounded { .. }) => narrow.is_integer(),
        _ => false,
    }
}

impl Builder {
    pub fn new(model: DataModel) -> Self {
        let address = Scalar::unsigned(8 * model.pointer_bytes());
        Self { exprs: Exprs::default(), object_sizes: IndexVec::new(), address, model }
    }

    pub fn ty(&self, id: ExprId) -> Scalar {
        self.exprs[id].ty
    }

    pub fn as_int(&self, id: ExprId) -> Option<&Int> {
        self.exprs.as_int(id)
    }

    pub fn as_truth(&self, id: ExprId) -> Option<bool> {
        self.as_int(id).map(|value| !value.is_zero())
    }

    pub fn int(&mut self, ty: Scalar, value: impl Into<Int>) -> ExprId {
        self.exprs.int(ty, ty.wrap(value.into()))
    }

    pub fn truth(&mut self, holds: bool) -> ExprId {
        self.int(Scalar::BOOL, u8::from(holds))
    }

    pub fn size(&mut self, bytes: u64) -> ExprId {
        self.int(self.address, bytes)
    }

    pub fn zero(&mut self, ty: Scalar) -> ExprId {
        match ty {
            Scalar::Pointer => self.exprs.add(ty, ExprKind::Null),
            Scalar::Float(_) => self.exprs.add(ty, ExprKind::Float(0)),
            _ => self.int(ty, 0),
        }
    }

    pub fn object(&mut self, object: ObjectId) -> ExprId {
        self.exprs.add(Scalar::Pointer, ExprKind::Object(object))
    }

    pub fn load(&mut self, address: ExprId, access: Access) -> ExprId {
        self.exprs.add(access.ty, ExprKind::Load(address, access))
    }

    pub fn reads_memory(&self, id: ExprId) -> bool {
        self.exprs.walk(id).any(|part| matches!(self.exprs[part].kind, ExprKind::Load(..)))
    }

    /// The same integer in the narrowest type that it was converted from.
    pub fn narrowest(&self, id: ExprId) -> ExprId {
        match self.exprs[id].kind {
            ExprKind::Convert(inner) if is_subrange(self.ty(inner), self.ty(id)) => inner,
            _ => id,
        }
    }

    /// The least and greatest value that an integer plainly has.
    pub fn bounds(&self, id: ExprId) -> Option<(Int, Int)> {
        match self.as_int(id) {
            Some(value) => Some((value.clone(), value.clone())),
            None => self.ty(self.narrowest(id)).range(),
        }
    }

    /// Converts as a C cast does, but for the test that a cast to `_Bool` makes. A float must fit.
    pub fn convert(&mut self, id: ExprId, to: Scalar) -> ExprId {
        let from = self.ty(id);
        let kind = match (&self.exprs[id].kind, from, to) {
            _ if from == to => return id,
            (_, Scalar::Pointer, _) => return self.pointer_as_integer(id, to),
            (_, _, Scalar::Pointer) => return self.integer_as_pointer(id),
            (ExprKind::Int(value), _, Scalar::Float(format)) => {
                ExprKind::Float(format.from_int(value))
            }
            (ExprKind::Int(value), ..) => ExprKind::Int(to.wrap(value.clone())),
            (&ExprKind::Float(bits), Scalar::Float(from), Scalar::Float(to)) => {
                ExprKind::Float(from.convert(bits, to))
            }
            (&ExprKind::Float(bits), Scalar::Float(from), _) => {
                ExprKind::Int(to.wrap(from.to_int(bits).unwrap_or_default()))
            }
            (&ExprKind::Convert(inner), ..) if self.is_needless(self.ty(inner), from, to) => {
                return self.convert(inner, to);
            }
            _ => ExprKind::Convert(id),
        };
        self.exprs.add(to, kind)
    }

    fn is_needless(&self, first: Scalar, middle: Scalar, last: Scalar) -> bool {
        let keeps_low_bits = matches!((middle, last), (Scalar::Int { bits, .. }, Scalar::Int { bits: kept, .. }) if kept <= bits);
        is_subrange(first, middle) || first.is_integer() && keeps_low_bits
    }

    fn pointer_as_integer(&mut self, pointer: ExprId, to: Scalar) -> ExprId {
        let (base, offset) = self.constant_offset(pointer);
        let address = match self.exprs[base].kind {
            ExprKind::Null => self.int(self.address, offset),
            ExprKind::Convert(integer) if base == pointer => integer,
            _ => self.exprs.add(self.address, ExprKind::Convert(pointer)),
        };
        // gcc extends the sign of a pointer.
        let bytes = self.model.pointer_bytes();
        let is_wider = to.bytes(self.model) > bytes;
        let address =
            if is_wider { self.convert(address, Scalar::signed(8 * bytes)) } else { address };
        self.convert(address, to)
    }

    fn integer_as_pointer(&mut self, integer: ExprId) -> ExprId {
        let address = self.convert(integer, self.address);
        self.as_pointer(address)
            .unwrap_or_else(|| self.exprs.add(Scalar::Pointer, ExprKind::Convert(address)))
    }

    /// The pointer that an integer of the address type was made from.
    fn as_pointer(&mut self, address: ExprId) -> Option<ExprId> {
        match self.exprs[address].kind {
            ExprKind::Convert(pointer) if self.ty(pointer) == Scalar::Pointer => Some(pointer),
            _ => (self.as_truth(address) == Some(false)).then(|| self.zero(Scalar::Pointer)),
        }
    }

    /// The operation as it stands, for a `Fits` and for the message when that fails.
    pub fn unfolded(&mut self, kind: ExprKind) -> ExprId {
        let first = kind.operands().next().expect("an operation has operands");
        self.exprs.add(self.ty(first), kind)
    }

    pub fn unary(&mut self, op: UnaryOp, operand: ExprId) -> ExprId {
        match (&self.exprs[operand].kind, self.ty(operand)) {
            (ExprKind::Int(value), ty) => self.int(ty, arithmetic::exact_unary(op, value)),
            (&ExprKind::Float(bits), ty @ Scalar::Float(format)) => {
                self.exprs.add(ty, ExprKind::Float(format.negate(bits)))
            }
            _ => self.unfolded(ExprKind::Unary(op, operand)),
        }
    }

    /// The caller has guarded it. A constant that breaks its guard wraps, and is never used.
    pub fn binary(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> ExprId {
        match (&self.exprs[left].kind, &self.exprs[right].kind, self.ty(left)) {
            (ExprKind::Int(first), ExprKind::Int(second), ty) => {
                match arithmetic::exact(op, first, second) {
                    Some(exact) => self.int(ty, exact),
                    None if ty.range().is_some() => self.int(ty, 0),
                    None => self.unfolded(ExprKind::Binary(op, left, right)),
                }
            }
            (&ExprKind::Float(first), &ExprKind::Float(second), ty @ Scalar::Float(format)) => {
                self.exprs.add(ty, ExprKind::Float(format.binary(op, first, second)))
            }
            _ => self.unfolded(ExprKind::Binary(op, left, right)),
        }
    }

    /// Computes in the unsigned type, so that a signed result wraps.
    pub fn wrapping(&mut self, op: BinaryOp, left: ExprId, right: ExprId) -> ExprId {
        let ty = self.ty(left);
        let Scalar::Int { bits, .. } = ty else { return self.binary(op, left, right) };
        let left = self.convert(left, Scalar::unsigned(bits));
        let right = if op == BinaryOp::ShiftLeft {
            right
        } else {
            self.convert(right, Scalar::unsigned(bits))
        };
        let result = self.binary(op, left, right);
        self.convert(result, ty)
    }

    /// Whether an operation that [`Self::unfolded`] made has an exact result in its type.
    pub fn fits(&mut self, operation: ExprId) -> ExprId {
        let ty = self.ty(operation);
        match self.plainly_fits(operation, ty) {
            Some(holds) => self.truth(holds),
            None => self.exprs.add(Scalar::BOOL, ExprKind::Fits(operation)),
        }
    }

    fn plainly_fits(&self, operation: ExprId, ty: Scalar) -> Option<bool> {
        let (op, left, right) = match self.exprs[operation].kind {
            ExprKind::Binary(op, left, right) => (op, self.bounds(left)?, self.bounds(right)?),
            ExprKind::Unary(_, operand) => {
                (BinaryOp::Subtract, (Int::ZERO, Int::ZERO), self.bounds(operand)?)
            }
            ExprKind::Convert(float) => {
                let (&ExprKind::Float(bits), Scalar::Float(format)) =
                    (&self.exprs[float].kind, self.ty(float))
                else {
                    return None;
                };
                return Some(format.to_int(bits).is_some_and(|whole| arithmetic::fits(ty, &whole)));
            }
            _ => return None,
        };
        let is_constant = left.0 == left.1 && right.0 == right.1;
        let always = if op == BinaryOp::Divide {
            left.0 > ty.range()?.0 || right.0 > Int::NEG_ONE || right.1 < Int::NEG_ONE
        } else {
            let corners = [
                (&left.0, &right.0),
                (&left.0, &right.1),
                (&left.1, &right.0),
                (&left.1, &right.1),
            ];
            corners.iter().all(|(a, b)| {
                arithmetic::exact(op, a, b).is_some_and(|exact| arithmetic::fits(ty, &exact))
            })
        };
        (always || is_constant).then_some(always)
    }

    pub fn compare(&mut self, comparison: Comparison, left: ExprId, right: ExprId) -> ExprId {
        use ExprKind::{Float, Function, Null, Object};
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        let order = match (&self.exprs[left].kind, &self.exprs[right].kind, self.ty(left)) {
            (ExprKind::Int(first), ExprKind::Int(second), _) => Some(first.cmp(second)),
            (&Float(first), &Float(second), Scalar::Float(format)) => format.compare(first, second),
            (Null, Null, _) => Some(std::cmp::Ordering::Equal),
            (Object(_) | Function(_), Null, _) | (Null, Object(_) | Function(_), _)
                if is_equality =>
            {
                None
            }
            (.., ty) => {
                let pointers = is_equality.then(|| self.as_pointers(left, right, ty)).flatten();
                return match pointers {
                    Some((left, right)) => self.compare(comparison, left, right),
                    None => self.compare_unknown(comparison, left, right),
                };
            }
        };
        self.truth(comparison.holds(order))
    }

    fn as_pointers(&mut self, left: ExprId, right: ExprId, ty: Scalar) -> Option<(ExprId, ExprId)> {
        if !matches!(ty, Scalar::Int { bits, .. } if Scalar::unsigned(bits) == self.address) {
            return None;
        }
        let mut pointer = |id: ExprId| match self.exprs[id].kind {
            ExprKind::Convert(address) if self.ty(address) == self.address => {
                self.as_pointer(address)
            }
            _ => self.as_pointer(id),
        };
        pointer(left).zip(pointer(right))
    }

    /// A truth value that was made an `int` and is tested again is that truth value.
    fn compare_unknown(&mut self, comparison: Comparison, left: ExprId, right: ExprId) -> ExprId {
        let inner = self.narrowest(left);
        match (comparison, self.ty(inner), self.as_truth(right)) {
            (Comparison::NotEqual, Scalar::BOOL, Some(false)) => inner,
            (Comparison::Equal, Scalar::BOOL, Some(false)) => self.not(inner),
            _ => self.exprs.add(Scalar::BOOL, ExprKind::Compare(comparison, left, right)),
        }
    }

    /// Compares two integers of any types by their values.
    pub fn compare_exactly(
        &mut self,
        comparison: Comparison,
        left: ExprId,
        right: ExprId,
    ) -> ExprId {
        let (first, second) = (self.ty(left), self.ty(right));
        let holds = |id: ExprId, ty| {
            self.as_int(id)
                .map_or(is_subrange(self.ty(id), ty), |value| arithmetic::fits(ty, value))
        };
        let preferred = if self.as_int(left).is_some() { [second, first] } else { [first, second] };
        let common = (preferred.into_iter().chain([Scalar::signed(64), Scalar::signed(128)]))
            .find(|&ty| holds(left, ty) && holds(right, ty))
            .unwrap_or(Scalar::Unbounded { bytes: 16 });
        let (left, right) = (self.convert(left, common), self.convert(right, common));
        self.compare(comparison, left, right)
    }

    pub fn is_not_negative(&mut self, id: ExprId) -> ExprId {
        if self.bounds(id).is_some_and(|(least, _)| least >= Int::ZERO) {
            return self.truth(true);
        }
        let zero = self.zero(self.ty(id));
        self.compare(Comparison::LessOrEqual, zero, id)
    }

    /// `0 <= index && index < length`.
    pub fn is_below(&mut self, index: ExprId, length: ExprId) -> ExprId {
        let lower = self.is_not_negative(index);
        let upper = self.compare_exactly(Comparison::Less, index, length);
        self.and(lower, upper)
    }

    pub fn is_nonzero(&mut self, id: ExprId) -> ExprId {
        let zero = self.zero(self.ty(id));
        self.compare(Comparison::NotEqual, id, zero)
    }

    pub fn not(&mut self, id: ExprId) -> ExprId {
        let (comparison, left, right) = match self.exprs[id].kind {
            ExprKind::Unary(UnaryOp::Not, inner) => return inner,
            ExprKind::Compare(Comparison::Equal, left, right) => {
                (Comparison::NotEqual, left, right)
            }
            ExprKind::Compare(Comparison::NotEqual, left, right) => {
                (Comparison::Equal, left, right)
            }
            ExprKind::Compare(order, left, right) if !matches!(self.ty(left), Scalar::Float(_)) => {
                (
                    if order == Comparison::Less {
                        Comparison::LessOrEqual
                    } else {
                        Comparison::Less
                    },
                    right,
                    left,
                )
            }
            _ => return self.unary(UnaryOp::Not, id),
        };
        self.exprs.add(Scalar::BOOL, ExprKind::Compare(comparison, left, right))
    }

    pub fn and(&mut self, left: ExprId, right: ExprId) -> ExprId {
        self.connect(true, left, right)
    }

    pub fn or(&mut self, left: ExprId, right: ExprId) -> ExprId {
        self.connect(false, left, right)
    }

    pub fn connect(&mut self, is_and: bool, left: ExprId, right: ExprId) -> ExprId {
        match (self.as_truth(left), self.as_truth(right)) {
            (Some(known), _) => {
                if known == is_and {
                    right
                } else {
                    left
                }
            }
            (_, Some(known)) => {
                if known == is_and {
                    left
                } else {
                    right
                }
            }
            _ => self.binary(if is_and { BinaryOp::And } else { BinaryOp::Or }, left, right),
        }
    }

    pub fn select(&mut self, condition: ExprId, then: ExprId, otherwise: ExprId) -> ExprId {
        match self.as_truth(condition) {
            Some(true) => then,
            Some(false) => otherwise,
            None => self.exprs.add(self.ty(then), ExprKind::Select(condition, then, otherwise)),
        }
    }

    /// A constant index that is as wide as a pointer is read as signed, since generated code writes
    /// `p - 8` as `p + 0xfffffffffffffff8`.
    pub fn element(&mut self, base: ExprId, index: ExprId, stride: i64) -> ExprId {
        let index = match (self.as_int(index).cloned(), self.ty(index)) {
            (Some(value), _) if value.is_zero() || stride == 0 => return base,
            (Some(value), Scalar::Int { bits, .. })
                if bits >= 8 * self.model.pointer_bytes()
                    && !arithmetic::fits(Scalar::signed(bits), &value) =>
            {
                self.int(Scalar::signed(bits), value)
            }
            _ => self.narrowest(index),
        };
        self.exprs.add(Scalar::Pointer, ExprKind::Element { base, index, stride })
    }

    pub fn member(&mut self, base: ExprId, offset: impl Into<Int>) -> ExprId {
        let (base, offset) = match self.exprs[base].kind {
            ExprKind::Element { base: outer, index, stride: 1 } if self.as_int(index).is_some() => {
                (outer, self.as_int(index).cloned().unwrap_or_default() + offset.into())
            }
            _ => (base, offset.into()),
        };
        let index = self.int(Scalar::signed(64), offset);
        self.element(base, index, 1)
    }

    /// A pointer as another and a number of bytes.
    pub fn constant_offset(&self, mut pointer: ExprId) -> (ExprId, Int) {
        let mut offset = Int::ZERO;
        while let ExprKind::Element { base, index, stride } = self.exprs[pointer].kind
            && let Some(index) = self.as_int(index)
        {
            (pointer, offset) = (base, offset + index * stride);
        }
        (pointer, offset)
    }

    /// The simplest pointer into the same block.
    pub fn base(&self, mut pointer: ExprId) -> ExprId {
        while let ExprKind::Element { base, .. } = self.exprs[pointer].kind {
            pointer = base;
        }
        pointer
    }

    /// An object can be named only where it is alive.
    pub fn points(&mut self, fact: PointerFact, pointer: ExprId) -> ExprId {
        let subject = if fact == PointerFact::Freeable { pointer } else { self.base(pointer) };
        match (fact, &self.exprs[subject].kind) {
            (
                PointerFact::NotNull | PointerFact::NotDangling,
                ExprKind::Object(_) | ExprKind::Function(_),
            ) => self.truth(true),
            _ => self.exprs.add(Scalar::BOOL, ExprKind::Points(fact, subject)),
        }
    }

    pub fn in_bounds(&mut self, address: ExprId, length: ExprId) -> ExprId {
        let (base, offset) = self.constant_offset(address);
        if let (&ExprKind::Object(object), Some(length)) =
            (&self.exprs[base].kind, self.as_int(length))
            && self.object_sizes[object]
                .is_some_and(|size| offset >= Int::ZERO && offset + length <= size.into())
        {
            return self.truth(true);
        }
        self.exprs.add(Scalar::BOOL, ExprKind::InBounds { address, length })
    }
}
