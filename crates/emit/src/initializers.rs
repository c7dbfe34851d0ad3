//! Initialisers in braces, for static objects and for the stores that start a local's life.

use std::collections::BTreeMap;

use invar_base::Int;
use invar_ir::*;

use crate::names::quoted;
use crate::writer::Writer;

/// How deep braces may nest.
const DEEPEST: u32 = 48;
/// Up to this many zeros are written out, and more are skipped with a designator.
const LONGEST_GAP: u64 = 4;
const LINE: usize = 88;

/// What an object holds, where that is not zero.
#[derive(Clone, Default)]
pub(crate) struct Image(BTreeMap<u64, Cell>);

#[derive(Clone, Copy)]
enum Cell {
    Byte(u8),
    /// A value that is no constant starts here.
    Value(Access, ExprId),
}

/// The first bit of an access in its first byte, and how many it has.
fn bits_of(access: Access, model: DataModel) -> (u32, u32) {
    match (access.ty, access.first_bit) {
        (Scalar::Int { bits, .. }, Some(first)) => (first.into(), bits.into()),
        _ => (0, 8 * u32::from(access.bytes(model))),
    }
}

impl Image {
    fn byte(&self, offset: u64) -> u8 {
        if let Some(&Cell::Byte(byte)) = self.0.get(&offset) { byte } else { 0 }
    }

    pub(crate) fn set_byte(&mut self, offset: u64, byte: u8) {
        match byte {
            0 => self.0.remove(&offset),
            _ => self.0.insert(offset, Cell::Byte(byte)),
        };
    }

    pub(crate) fn has_value_at(&self, offset: u64) -> bool {
        matches!(self.0.get(&offset), Some(Cell::Value(..)))
    }

    /// Writes `bits`, and gives those that were there.
    fn exchange(&mut self, offset: u64, (first, count): (u32, u32), bits: u128) -> u128 {
        (0..count).fold(0, |old, bit| {
            let (at, shift) = (offset + u64::from((first + bit) / 8), (first + bit) % 8);
            let (byte, new) = (self.byte(at), (bits >> bit) as u8 & 1);
            if byte >> shift & 1 != new {
                self.set_byte(at, byte ^ 1 << shift);
            }
            old | u128::from(byte >> shift & 1) << bit
        })
    }

    fn first_in(&self, start: u64, end: u64) -> Option<u64> {
        self.0.range(start..end.max(start)).next().map(|cell| *cell.0)
    }

    fn slice(&self, start: u64, end: u64) -> Self {
        Self(self.0.range(start..end).map(|(&offset, &cell)| (offset, cell)).collect())
    }
}

impl Writer<'_> {
    /// Adds a store to an image, unless it shares bytes with a value that is no constant.
    pub(crate) fn store_in(
        &self,
        image: &mut Image,
        offset: u64,
        access: Access,
        value: ExprId,
    ) -> bool {
        let model = self.types.model;
        let end = offset + u64::from(access.bytes(model));
        let overlaps = |(&start, cell): (&u64, &Cell)| match *cell {
            Cell::Value(other, _) => {
                start + u64::from(other.bytes(model)) > offset && (start, other) != (offset, access)
            }
            Cell::Byte(_) => false,
        };
        let bits = match self.kind(value) {
            ExprKind::Int(number) => u128::try_from(Scalar::unsigned(128).wrap(number)).ok(),
            ExprKind::Float(bits) => Some(bits),
            ExprKind::Null => Some(0),
            _ if access.first_bit.is_some() => return false,
            _ => None,
        };
        if image.0.range(offset.saturating_sub(16)..end).any(overlaps) {
            return false;
        }
        if image.has_value_at(offset) {
            image.0.remove(&offset);
        }
        image.exchange(offset, bits_of(access, model), bits.unwrap_or(0));
        if bits.is_none() {
            image.0.insert(offset, Cell::Value(access, value));
        }
        true
    }

    /// `None` if the type has no place for some of the image.
    pub(crate) fn initializer(&mut self, ty: TypeId, mut image: Image) -> Option<String> {
        self.types.need(ty);
        let text = self.part_initializer(ty, None, 0, &mut image, 0)?;
        image.0.is_empty().then_some(text)
    }

    /// Takes from the image what it writes.
    fn part_initializer(
        &mut self,
        ty: TypeId,
        bit_field: Option<Access>,
        offset: u64,
        image: &mut Image,
        depth: u32,
    ) -> Option<String> {
        let end = self.types.size(ty).map_or(u64::MAX, |size| offset.saturating_add(size));
        if let Some(scalar) = self.types.scalar_of(ty) {
            return self.scalar_initializer(
                ty,
                bit_field.unwrap_or(Access::whole(scalar)),
                offset,
                image,
            );
        }
        let mut parts = Vec::new();
        match self.types.shape(ty).clone() {
            _ if depth > DEEPEST => return None,
            Shape::Array { element, .. } => {
                let (unit, mut next) = (self.types.size(element)?.max(1), 0);
                if let Some(text) = self.text_initializer(element, offset, end, image) {
                    return Some(text);
                }
                while let Some(found) = image.first_in(offset + next * unit, end) {
                    let index = (found - offset) / unit;
                    let (index, designator) = match index - next > LONGEST_GAP {
                        true => (index, format!("[{index}] = ")),
                        false => (next, String::new()),
                    };
                    parts.push(
                        designator
                            + &self.part_initializer(
                                element,
                                None,
                                offset + index * unit,
                                image,
                                depth + 1,
                            )?,
                    );
                    next = index + 1;
                }
            }
            Shape::Record { members, is_union } if image.first_in(offset, end).is_some() => {
                for Member { name, c_type, offset: own, bit_field } in members {
                    let mut trial = is_union.then(|| image.slice(offset, end));
                    let source = trial.as_mut().unwrap_or(image);
                    let text =
                        self.part_initializer(c_type, bit_field, offset + own, source, depth + 1);
                    match (text, trial) {
                        (text, None) => parts.extend(
                            Some(text?)
                                .filter(|it| !matches!(&**it, "0" | "{0}" | "NULL"))
                                .map(|it| format!(".{name} = {it}")),
                        ),
                        (Some(text), Some(rest)) if rest.0.is_empty() => {
                            while let Some(taken) = image.first_in(offset, end) {
                                image.0.remove(&taken);
                            }
                            return Some(format!("{{.{name} = {text}}}"));
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
        Some(braced(parts))
    }

    fn text_initializer(
        &mut self,
        element: TypeId,
        offset: u64,
        end: u64,
        image: &mut Image,
    ) -> Option<String> {
        let mut cells = image.0.range(offset..end).zip(offset..);
        let is_text = cells.all(|((&at, cell), next)| {
            at == next && matches!(cell, Cell::Byte(b' '..=b'~' | b'\n' | b'\t'))
        });
        let length = image.0.range(offset..end).count() as u64;
        if !is_text || length == 0 || !matches!(self.types.shape(element), Shape::Character) {
            return None;
        }
        let bytes: Vec<u8> =
            (offset..offset + length).map(|at| image.exchange(at, (0, 8), 0) as u8).collect();
        Some(quoted(&bytes, '"'))
    }

    fn scalar_initializer(
        &mut self,
        ty: TypeId,
        access: Access,
        offset: u64,
        image: &mut Image,
    ) -> Option<String> {
        let value = match image.0.get(&offset) {
            Some(&Cell::Value(stored, value)) => {
                image.0.remove(&offset).filter(|_| stored == access).map(|_| value)?
            }
            _ => {
                let bits = image.exchange(offset, bits_of(access, self.types.model), 0);
                let address = Scalar::unsigned(8 * self.types.model.pointer_bytes());
                let kind = match access.ty {
                    Scalar::Pointer if bits == 0 => ExprKind::Null,
                    Scalar::Pointer => ExprKind::Convert(self.exprs.int(address, bits)),
                    Scalar::Float(_) => ExprKind::Float(bits),
                    Scalar::BOOL if bits > 1 => return None,
                    ty => ExprKind::Int(ty.wrap(Int::from(bits))),
                };
                self.exprs.add(access.ty, kind)
            }
        };
        Some(self.converted(value, ty).code.text)
    }
}

fn braced(parts: Vec<String>) -> String {
    let line = parts.join(", ");
    if line.len() <= LINE {
        return format!("{{{}}}", if parts.is_empty() { "0" } else { &line });
    }
    let (mut text, mut column) = (String::from("{"), LINE);
    for part in parts {
        let is_new_line = column + part.len() >= LINE;
        column = if is_new_line { 0 } else { column } + part.len() + 2;
        text.extend([if is_new_line { "\n  " } else { " " }, &part.replace('\n', "\n  "), ","]);
    }
    text + "\n}"
}
