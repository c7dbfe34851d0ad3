//! Addresses as the elements and members that users write.

use invar_ir::{Access, Declaration, Member, Place, Shape, TypeId};

use super::{Speaker, tight};
use crate::sum::{Atom, AtomId, Sum};
use crate::walk::{Demand, Need};

/// Something that has an address.
#[derive(Clone)]
pub struct Spot {
    /// `a` and `i` for `a[i]`. Without an index it is a variable's name.
    pub root: String,
    pub index: Option<Sum>,
    /// Whether the root is an array, or a pointer that is used as one.
    is_in_array: bool,
    pub c_type: TypeId,
    /// The bytes from its start to the address that was asked for.
    pub rest: Sum,
}

impl Speaker<'_> {
    /// `void *` counts in bytes, and has no [`Spot`].
    pub fn untyped(&self, base: AtomId) -> Option<String> {
        self.atom(base).map(|it| format!("(char *){}", tight(it.0)))
    }

    /// The variable, or the element behind a pointer, that an address lies in.
    pub fn spot(&self, address: &Sum) -> Option<Spot> {
        let (atoms, types) = (self.walker.atoms(), &self.walker.program.symbols.types);
        let base = atoms.base(address)?;
        let offset = address - &base.into();
        if atoms.base(&offset).is_some() {
            return None;
        }
        if let Atom::Object(object) = *atoms.get(base).0 {
            let Declaration { name, c_type, .. } = self.declared(Place::Object(object))?;
            return Some(Spot {
                root: name.clone(),
                index: None,
                is_in_array: false,
                c_type: *c_type,
                rest: offset,
            });
        }
        let (root, pointer) = self.atom(base)?;
        let Shape::Pointer(c_type) = types[pointer?].shape else { return None };
        let size = types[c_type].size.filter(|_| !matches!(types[c_type].shape, Shape::Opaque));
        let (index, rest) = divide(&offset, size.filter(|&it| it > 0)?.into());
        let is_other_element = |demand: &Demand| matches!(&demand.need, Need::Valid { address, .. } if atoms.base(address) == Some(base) && address.as_atom().is_none());
        let is_in_array = !matches!(types[c_type].shape, Shape::Record { .. })
            && self.walker.log.borrow().demands.iter().any(is_other_element);
        Some(Spot { root, index: Some(index), is_in_array, c_type, rest })
    }

    fn text_of(&self, spot: &Spot, is_followed: bool) -> Option<String> {
        Some(match &spot.index {
            None => spot.root.clone(),
            Some(index) if *index == Sum::default() && !is_followed => format!("*{}", spot.root),
            Some(index) => format!("{}[{}]", tight(spot.root.clone()), self.sum(index)?),
        })
    }

    /// The element or member of a spot that its rest lies in.
    fn inside(&self, spot: &Spot) -> Option<Spot> {
        let types = &self.walker.program.symbols.types;
        match &types[spot.c_type].shape {
            &Shape::Array { element, .. } => {
                let (index, rest) =
                    divide(&spot.rest, types[element].size.filter(|&it| it > 0)?.into());
                Some(Spot {
                    root: self.text_of(spot, true)?,
                    index: Some(index),
                    is_in_array: true,
                    c_type: element,
                    rest,
                })
            }
            Shape::Record { members, is_union: false } => {
                let distance = |member: &&Member| {
                    let (start, size) = (i128::from(member.offset), types[member.c_type].size);
                    let last = start + size.map_or(i128::from(u32::MAX), i128::from) - 1;
                    (start - spot.rest.constant).max(spot.rest.constant - last)
                };
                let can_hold = |it: &&Member| {
                    spot.rest.summands.is_empty()
                        || matches!(
                            types[it.c_type].shape,
                            Shape::Array { .. } | Shape::Record { .. }
                        )
                };
                let member = members.iter().filter(can_hold).min_by_key(distance)?;
                let root = match &spot.index {
                    _ if member.name.is_empty() || member.bit_field.is_some() => return None,
                    Some(index) if *index == Sum::default() && !spot.is_in_array => {
                        format!("{}->{}", tight(spot.root.clone()), member.name)
                    }
                    _ => format!("{}.{}", self.text_of(spot, true)?, member.name),
                };
                let rest = spot.rest.shifted(-i128::from(member.offset));
                Some(Spot { root, index: None, is_in_array: false, c_type: member.c_type, rest })
            }
            _ => None,
        }
    }

    pub(super) fn scalar(&self, address: &Sum, access: Access) -> Option<(String, TypeId)> {
        let spot = std::iter::successors(self.spot(address), |it| self.inside(it)).last()?;
        let symbols = &self.walker.program.symbols;
        let (path, c_type) = symbols.scalar_path(spot.c_type, 0, access)?;
        let is_it = path.is_empty() && spot.rest == Sum::default();
        is_it.then(|| Some((self.text_of(&spot, spot.is_in_array)?, c_type)))?
    }

    /// The whole elements or members that are just these bytes, as `assigns` lists them.
    pub fn location(&self, address: &Sum, length: &Sum) -> Option<String> {
        let types = &self.walker.program.symbols.types;
        std::iter::successors(self.spot(address), |it| self.inside(it)).find_map(|spot| {
            let is_array = matches!(types[spot.c_type].shape, Shape::Array { .. });
            let size = types[spot.c_type].size.filter(|&it| it > 0 && !is_array)?;
            let (count, rest) = length.split(size.into());
            match &spot.index {
                _ if rest != Sum::default() || spot.rest != Sum::default() => None,
                _ if count == 1.into() => self.text_of(&spot, spot.is_in_array),
                first => {
                    let (first, root) = (first.as_ref()?, tight(spot.root.clone()));
                    let last = (first + &count).shifted(-1);
                    Some(format!("{root}[{} .. {}]", self.sum(first)?, self.sum(&last)?))
                }
            }
        })
    }

    pub(super) fn pointer(&self, address: &Sum) -> Option<String> {
        if let Some((text, _)) = address.as_atom().and_then(|it| self.atom(it)) {
            return Some(text);
        }
        let spot = self.spot(address).filter(|it| it.rest == Sum::default())?;
        self.offset(&spot.root, &spot.index?)
    }

    pub fn offset(&self, pointer: &str, index: &Sum) -> Option<String> {
        let text = self.sum(index)?;
        Some(match text.strip_prefix('-') {
            _ if text == "0" => pointer.into(),
            Some(rest) => format!("{pointer} - {rest}"),
            None => format!("{pointer} + {text}"),
        })
    }
}

/// An offset as so many elements and a rest. Where the rest varies it indexes an array inside the
/// element, and a small constant belongs with it.
fn divide(offset: &Sum, size: i128) -> (Sum, Sum) {
    let (mut index, rest) = offset.split(size);
    if !rest.summands.is_empty() && offset.constant.abs() < size {
        index.constant = 0;
    }
    let rest = offset.plus(-size, &index);
    (index, rest)
}
