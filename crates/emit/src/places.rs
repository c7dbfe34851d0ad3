//! Addresses and accesses, as members and elements where the types have them, and else as casts.

use invar_ir::spelling::{Binding, Code, Root};
use invar_ir::*;

use crate::checks::Operation;
use crate::names::{Symbol, quoted};
use crate::numbers::INT;
use crate::writer::{Value, Writer, atom};

/// An address, as so many bytes into something that C can name.
#[derive(Clone)]
struct Spot {
    root: Root,
    ty: TypeId,
    offset: i64,
    is_const: bool,
    /// The root's own address, where that reads better than with `&`.
    sum: Option<Value>,
    /// The local that it is in.
    object: Option<ObjectId>,
    /// The indices on the way, each with the length of its array.
    indices: Vec<Operation>,
}

impl Spot {
    fn new(root: Root, ty: TypeId, is_const: bool) -> Self {
        Self { root, ty, offset: 0, is_const, sum: None, object: None, indices: Vec::new() }
    }
}

impl Writer<'_> {
    /// The bytes of a string literal, without its terminator.
    pub(crate) fn literal_bytes(&self, object: ObjectId) -> Option<Vec<u8>> {
        let Object { storage, c_type, declaration: None, .. } = &self.program.objects[object]
        else {
            return None;
        };
        let &ObjectStorage::Static { size, read_only: true, ref initial } = storage else {
            return None;
        };
        let types = &self.program.symbols.types;
        let is_text = matches!(types[*c_type].shape, Shape::Array { element, .. } if matches!(types[element].shape, Shape::Character));
        let bytes = match &initial[..] {
            [] => &[][..],
            [Initial::Bytes { offset: 0, bytes }] => bytes,
            _ => return None,
        };
        let text = bytes.strip_suffix(&[0]).filter(|_| bytes.len() as u64 == size).unwrap_or(bytes);
        (is_text && text.len() as u64 + 1 == size).then(|| text.to_vec())
    }

    /// For an array of variable length, that of a pointer to its elements.
    pub(crate) fn object_type(&mut self, id: ObjectId) -> TypeId {
        let Object { ref storage, c_type, .. } = self.program.objects[id];
        let ty = self.types.import(c_type);
        match (storage, self.types.size(ty)) {
            (ObjectStorage::Local(_), Some(_)) => ty,
            (ObjectStorage::Local(_), None) => self.types.pointer(ty, false),
            (&ObjectStorage::Static { size, .. }, Some(declared)) if declared == size => ty,
            (&ObjectStorage::Static { size, .. }, _) => {
                let unit = self.types.element(ty).and_then(|it| Some((it, self.types.size(it)?)));
                match unit {
                    Some((element, unit @ 1..)) => {
                        self.types.array(element, Some(size.div_ceil(unit)))
                    }
                    _ => self.types.bytes(Some(size)),
                }
            }
        }
    }

    pub(crate) fn has_variable_size(&mut self, object: ObjectId) -> bool {
        let Object { ref storage, c_type, .. } = self.program.objects[object];
        let ty = self.types.import(c_type);
        matches!(storage, ObjectStorage::Local(_)) && self.types.size(ty).is_none()
    }

    pub(crate) fn is_read_only(&self, object: ObjectId) -> bool {
        matches!(
            self.program.objects[object].storage,
            ObjectStorage::Static { read_only: true, .. }
        )
    }

    /// A pointer as another and a number of bytes, if that is constant.
    pub(crate) fn base_and_offset(&self, mut id: ExprId) -> (ExprId, Option<i64>) {
        let mut offset = Some(0i64);
        while let ExprKind::Element { base, index, stride } = self.kind(id) {
            let step =
                self.exprs.as_int(index).and_then(|index| i64::try_from(index * stride).ok());
            (id, offset) = (base, offset.zip(step).and_then(|(sum, step)| sum.checked_add(step)));
        }
        (self.unfolded(id), offset)
    }

    fn behind(&mut self, pointer: Value) -> Spot {
        let (ty, is_const) = self.types.target(pointer.ty).expect("it is a pointer");
        Spot::new(Root::Behind(pointer.code), ty, is_const)
    }

    fn spot(&mut self, id: ExprId) -> Spot {
        match self.kind(id) {
            ExprKind::Object(object) => {
                if let Some(bytes) = self.literal_bytes(object) {
                    let character = self.types.plain(Scalar::signed(8));
                    return Spot::new(Root::Behind(atom(quoted(&bytes, '"'))), character, false);
                }
                let name = atom(self.mark(Symbol::Place(Place::Object(object))));
                let ty = self.object_type(object);
                let spot = match self.has_variable_size(object) {
                    true => self.behind(Value::new(name, ty)),
                    false => Spot::new(Root::Named(name), ty, self.is_read_only(object)),
                };
                Spot { object: Some(object), ..spot }
            }
            ExprKind::Element { base, index, stride } => {
                let spot = self.spot(base);
                let is_step = matches!(spot.root, Root::Behind(_))
                    && spot.offset == 0
                    && self.types.size(spot.ty) == Some(stride.unsigned_abs());
                let step = self.exprs.as_int(index).and_then(|it| i64::try_from(it * stride).ok());
                let offset = step.and_then(|step| step.checked_add(spot.offset));
                match offset.filter(|offset| offset.unsigned_abs() < 1 << 62) {
                    Some(offset) if !is_step => Spot { offset, ..spot },
                    _ => self.indexed(spot, index, stride),
                }
            }
            _ => {
                let pointer = self.value(id);
                self.behind(pointer)
            }
        }
    }

    /// Where the spot is a union, a search tries each of its members.
    fn search(
        &self,
        spot: &Spot,
        find: &dyn Fn(TypeId, u64) -> Option<(String, TypeId)>,
    ) -> Option<(String, TypeId)> {
        let offset = spot.offset.try_into().ok()?;
        find(spot.ty, offset).or_else(|| {
            let Shape::Record { members, is_union: true } = self.types.shape(spot.ty) else {
                return None;
            };
            let holds_it =
                |it: &&Member| it.bit_field.is_none() && self.types.size(it.c_type) > Some(offset);
            members.iter().filter(holds_it).find_map(|member| {
                find(member.c_type, offset)
                    .map(|(path, ty)| (format!(".{}{path}", member.name), ty))
            })
        })
    }

    fn part(
        &mut self,
        spot: &Spot,
        wanted: &dyn Fn(&SourceType) -> bool,
    ) -> Option<(String, TypeId)> {
        let is_wanted =
            |part: &SourceType, bit_field: Option<Access>| bit_field.is_none() && wanted(part);
        let found =
            self.search(spot, &|ty, offset| self.types.table.path(ty, offset, is_wanted))?;
        if !found.0.is_empty() {
            self.types.need(spot.ty);
        }
        Some(found)
    }

    fn indexed(&mut self, mut spot: Spot, index: ExprId, stride: i64) -> Spot {
        let (position, size) = (self.value(index).code, stride.unsigned_abs());
        let index = self.unwidened(index);
        if let Some((array, ty)) = self.array_at(&spot, index, stride)
            && let Shape::Array { element, length } = *self.types.shape(ty)
        {
            spot.indices.push(Operation::Index(index, length));
            return Spot {
                root: Root::element(&array, &position.text),
                ty: element,
                offset: 0,
                sum: None,
                ..spot
            };
        }
        let (object, is_whole) =
            (spot.object, matches!(spot.root, Root::Behind(_)) && spot.offset == 0);
        let fitting =
            |part: &SourceType| part.size == Some(size) && !matches!(part.shape, Shape::Opaque);
        let found = self.part(&spot, &fitting).map(|part| part.1);
        let unit = match found {
            Some(unit) => unit,
            None if matches!(size, 1 | 2 | 4 | 8) => {
                self.types.plain(Scalar::signed(8 * size as u8))
            }
            None => self.types.bytes(Some(size)),
        };
        self.types.need(unit);
        // A pointer to the first member would not reach the rest of its record or matrix.
        let start = self.address_of(spot.clone(), None);
        let start = self.pointing_to(start, unit);
        let is_const = self.types.target(start.ty).is_some_and(|target| target.1);
        let sum = Value::infix(
            &start.code,
            if stride < 0 { "-" } else { "+" },
            Binding::Sum,
            &position,
            start.ty,
        );
        let root = match stride < 0 {
            true => Root::Behind(sum.code.clone()),
            false => Root::element(&start.code, &position.text),
        };
        let indices = match object.filter(|_| is_whole) {
            Some(_) => vec![Operation::Index(index, None)],
            None => Vec::new(),
        };
        Spot { root, ty: unit, offset: 0, is_const, sum: Some(sum), object, indices }
    }

    /// The declared array that an index is into. An array at the start of something larger shares
    /// its address, so code that walks over all of that looks the same. This takes the array only
    /// where that is unlikely, or where the index is checked against a length.
    fn array_at(&mut self, spot: &Spot, index: ExprId, stride: i64) -> Option<(Code, TypeId)> {
        let (table, size) = (&self.types.table, u64::try_from(stride).ok()?);
        let has_stride = |part: &SourceType, _| matches!(part.shape, Shape::Array { element, .. } if table.types[element].size == Some(size));
        if matches!(spot.root, Root::Behind(_))
            && spot.offset == 0
            && self.types.size(spot.ty) == Some(size)
        {
            return None;
        }
        let (path, array) = self.search(spot, &|ty, offset| table.path(ty, offset, has_stride))?;
        let is_doubtful = spot.offset == 0
            && self.types.size(array).is_some_and(|own| Some(own) < self.types.size(spot.ty))
            && (size == 1 || path.starts_with('['));
        self.types.need(spot.ty);
        (!is_doubtful || self.frame.bounded.contains(&index))
            .then(|| (spot.root.then(&path), array))
    }

    /// A pointer, if possible to a part that has the wanted type.
    pub(crate) fn address(&mut self, id: ExprId, wanted: Option<TypeId>) -> Value {
        let spot = self.spot(id);
        self.address_of(spot, wanted)
    }

    fn address_of(&mut self, spot: Spot, wanted: Option<TypeId>) -> Value {
        self.frame.exposed.extend(spot.object);
        let name = wanted.map(|wanted| self.types.table.types[wanted].name.clone());
        let exact = name.and_then(|name| self.part(&spot, &|part| part.name == name));
        let is_exact = exact.is_some();
        let Some((path, ty)) = exact.or_else(|| self.part(&spot, &|_| true)) else {
            let (offset, size) = (spot.offset, self.types.size(spot.ty));
            let is_step =
                self.types.scalar_of(spot.ty).is_some() && matches!(spot.root, Root::Behind(_));
            let (unit, count) = match size.and_then(|size| i64::try_from(size).ok()) {
                Some(size) if is_step && offset % size == 0 => (spot.ty, offset / size),
                _ => (self.types.plain(Scalar::signed(8)), offset),
            };
            let start = self.address_of(Spot { offset: 0, ..spot }, None);
            let start = self.pointing_to(start, unit);
            let (operator, count) = (if count < 0 { "-" } else { "+" }, count.unsigned_abs());
            return Value::infix(
                &start.code,
                operator,
                Binding::Sum,
                &atom(count.to_string()),
                start.ty,
            );
        };
        let (code, target) = match (&spot.root, self.types.element(ty), path.strip_suffix("[0]")) {
            _ if path.is_empty() && spot.sum.is_some() => return spot.sum.expect("it is there"),
            (Root::Behind(pointer), ..) if path.is_empty() => (pointer.clone(), ty),
            (root, Some(element), _) if !is_exact => (root.then(&path), element),
            (root, _, Some(array)) => (root.then(array), ty),
            (root, ..) => (root.then(&path).prefixed("&"), ty),
        };
        Value::new(code, self.types.pointer(target, spot.is_const))
    }

    /// A pointer with just this target, which stays `const` if it was.
    pub(crate) fn pointing_to(&mut self, pointer: Value, target: TypeId) -> Value {
        let (own, is_const) = self.types.target(pointer.ty).expect("it is a pointer");
        if own == target {
            return pointer;
        }
        let ty = self.types.pointer(target, is_const);
        self.cast(&pointer.code, ty)
    }

    /// A pointer for a place where C converts it to `to`.
    pub(crate) fn pointer_as(&mut self, id: ExprId, to: TypeId) -> Value {
        let wanted = self.types.target(to).map(|it| it.0).filter(|&it| !self.types.is_void(it));
        let pointer = match self.kind(id) {
            ExprKind::Convert(inner) => {
                let (value, ty) = (self.value(inner), self.exprs[inner].ty);
                let value = if self.exprs.as_int(inner).is_some() {
                    value
                } else {
                    self.in_type(value, ty)
                };
                self.cast(&value.code, to)
            }
            ExprKind::Object(_) | ExprKind::Element { .. } => self.address(id, wanted),
            _ => self.value(id),
        };
        self.assignable(pointer, to)
    }

    /// Adds the cast that C wants before it converts a value to `to`.
    pub(crate) fn assignable(&mut self, value: Value, to: TypeId) -> Value {
        let (Some((from, was_const)), Some((target, is_const))) =
            (self.types.target(value.ty), self.types.target(to))
        else {
            return value;
        };
        let is_open = self.types.is_void(from) || self.types.is_void(target);
        if (from == target || is_open) && (is_const || !was_const) {
            value
        } else {
            self.cast(&value.code, to)
        }
    }

    /// What an access reads or writes.
    pub(crate) fn lvalue(&mut self, address: ExprId, access: Access, is_write: bool) -> Value {
        let mut spot = self.spot(address);
        let bytes = access.bytes(self.types.model).into();
        self.accessed(address, Some(bytes), is_write);
        let found =
            self.search(&spot, &|ty, offset| self.types.table.scalar_path(ty, offset, access));
        if let Some((path, ty)) = found.filter(|_| !(is_write && spot.is_const)) {
            self.types.need(spot.ty);
            std::mem::take(&mut spot.indices).into_iter().for_each(|index| self.perform(index));
            return Value::new(spot.root.then(&path), ty);
        }
        let (ty, path) = match access.first_bit {
            Some(_) => (self.types.around_bit_field(access), ".bits"),
            None => (self.types.plain(access.ty), ""),
        };
        self.types.need(ty);
        let (pointer, wanted) = (self.address_of(spot, None), self.types.pointer(ty, false));
        let pointer = if pointer.ty == wanted { pointer } else { self.cast(&pointer.code, wanted) };
        Value::new(Root::Behind(pointer.code).then(path), self.types.plain(access.ty))
    }

    /// An access of just `length` bytes: of the scalar that is declared there, or else an integer.
    pub(crate) fn scalar_at(&mut self, address: ExprId, length: ExprId) -> Option<Access> {
        let (size, spot) = (self.constant(length)?, self.spot(address));
        let is_scalar = |part: &SourceType| {
            part.size == Some(size)
                && matches!(part.shape, Shape::Number(_) | Shape::Character | Shape::Pointer(_))
        };
        let declared = self.part(&spot, &is_scalar).and_then(|part| self.types.scalar_of(part.1));
        let integer = || matches!(size, 1 | 2 | 4 | 8).then(|| Scalar::signed(8 * size as u8));
        declared.or_else(integer).map(Access::whole)
    }

    pub(crate) fn accessed(&mut self, address: ExprId, bytes: Option<u64>, is_write: bool) {
        let base = self.base_and_offset(address).0;
        self.perform(Operation::Access { address, base, bytes, is_write });
    }

    pub(crate) fn load(&mut self, address: ExprId, access: Access) -> Value {
        let place = self.lvalue(address, access, false);
        match access.ty {
            _ if access.first_bit.is_none() => place,
            Scalar::Int { bits: ..32, .. } => Value { ty: self.types.plain(INT), ..place },
            // gcc computes with a wide bit-field in just its bits.
            ty => {
                let (is_plain, wide) = (self.scalar(&place) == ty, self.types.plain(ty));
                if is_plain { place } else { self.cast(&place.code, wide) }
            }
        }
    }

    /// The two sides of a copy as whole records or scalars of one type, if they are that.
    pub(crate) fn wholes(&mut self, to: ExprId, from: ExprId, size: u64) -> Option<[Code; 2]> {
        let mut spots = [self.spot(to), self.spot(from)];
        let is_whole = |part: &SourceType| {
            part.size == Some(size) && matches!(part.shape, Shape::Record { .. })
        };
        let (target, ty) = self.part(&spots[0], &is_whole).filter(|_| !spots[0].is_const)?;
        let name = self.types.table.types[ty].name.clone();
        let (source, _) = self.part(&spots[1], &|part| part.name == name)?;
        self.types.need(ty);
        for spot in &mut spots {
            std::mem::take(&mut spot.indices).into_iter().for_each(|index| self.perform(index));
        }
        Some([spots[0].root.then(&target), spots[1].root.then(&source)])
    }
}
