//! Structs and unions, defined so that gcc gives them the layout that the IR has.
//!
//! A record is written plainly if the System V rules then put each member where it belongs. Any
//! other is packed, with its padding spelt out.

use invar_base::{HashMap, HashSet};
use invar_ir::*;

use super::{Types, container, unqualified};
use crate::names::Names;

#[derive(Clone, Copy)]
pub(super) struct Layout {
    alignment: u64,
    is_plain: bool,
}

/// A member's first bit, and its width if it is a bit-field.
fn bits_of(member: &Member) -> (u128, Option<u128>) {
    let start = 8 * u128::from(member.offset);
    match member.bit_field {
        Some(Access { ty: Scalar::Int { bits, .. }, first_bit }) => {
            (start + u128::from(first_bit.unwrap_or(0)), Some(bits.into()))
        }
        _ => (start, None),
    }
}

impl Types<'_> {
    /// Gives each record one type, however many qualifiers and files it comes with.
    pub(super) fn import_records(&mut self) {
        let source = self.source;
        let (mut known, mut fresh) = (HashMap::<String, TypeId>::default(), Vec::new());
        for (id, record) in source.types.iter_enumerated() {
            let Shape::Record { members, is_union } = &record.shape else { continue };
            let name = unqualified(&record.name);
            let mut key = format!("{name} {}", record.size.unwrap_or(0));
            for member in members {
                let ty = unqualified(&source.types[member.c_type].name);
                key += &format!(";{ty} {} {}", member.name, bits_of(member).0);
            }
            let ty = *known.entry(key).or_insert_with(|| {
                fresh.push(id);
                self.record(name, *is_union, record.size, Shape::Opaque)
            });
            known.entry(name.into()).or_insert(ty);
            self.imported.insert(id, ty);
        }
        for (id, record) in source.types.iter_enumerated() {
            let name = unqualified(&record.name);
            let is_union = name.starts_with("union ");
            if matches!((&record.shape, &record.signature), (Shape::Opaque, None))
                && (is_union || name.starts_with("struct "))
            {
                let declare = || self.record(name, is_union, None, Shape::Opaque);
                let ty = *known.entry(name.into()).or_insert_with(declare);
                self.imported.insert(id, ty);
            }
        }
        for id in fresh {
            let Shape::Record { members, is_union } = &source.types[id].shape else { continue };
            let mut names = Names::default();
            let is_reachable = |it: &&Member| !it.name.is_empty() || it.bit_field.is_none();
            let members = members.iter().filter(is_reachable).map(|member| Member {
                name: names.fresh(if member.name.is_empty() { "part" } else { &member.name }),
                c_type: self.import(member.c_type),
                ..*member
            });
            let shape = Shape::Record { members: members.collect(), is_union: *is_union };
            self.table.types[self.imported[&id]].shape = shape;
        }
    }

    fn record(&mut self, name: &str, is_union: bool, size: Option<u64>, shape: Shape) -> TypeId {
        let tag = name.rsplit(' ').next().filter(|tag| !tag.starts_with('{'));
        let tag = self.tags.fresh(tag.unwrap_or("unnamed"));
        self.add(format!("{} {tag}", if is_union { "union" } else { "struct" }), size, shape)
    }

    /// A struct whose member `bits` is this bit-field, for one that no declared type has.
    pub(crate) fn around_bit_field(&mut self, access: Access) -> TypeId {
        let key = format!("bits {access}");
        if let Some(&known) = self.by_name.get(&key) {
            return known;
        }
        let c_type = self.plain(access.ty);
        let member = Member { name: "bits".into(), c_type, offset: 0, bit_field: Some(access) };
        let shape = Shape::Record { members: vec![member], is_union: false };
        let ty = self.record("bit_field", false, Some(access.bytes(self.model).into()), shape);
        self.by_name.insert(key, ty);
        ty
    }

    fn members(&self, record: TypeId) -> &[Member] {
        if let Shape::Record { members, .. } = self.shape(record) { members } else { &[] }
    }

    /// The records in `root` that `is_new` accepts, each after those that it holds.
    fn inside_out(&self, root: TypeId, is_new: &mut dyn FnMut(TypeId) -> bool) -> Vec<TypeId> {
        let (mut order, mut pending) = (Vec::new(), vec![(self.innermost(root), false)]);
        while let Some((ty, is_done)) = pending.pop() {
            if is_done {
                order.push(ty);
            } else if matches!(self.shape(ty), Shape::Record { .. }) && is_new(ty) {
                pending.push((ty, true));
                let parts = self.members(ty).iter().rev();
                pending.extend(parts.map(|member| (self.innermost(member.c_type), false)));
            }
        }
        order
    }

    /// The alignment that the output gives a type.
    pub(crate) fn alignment(&mut self, ty: TypeId) -> u64 {
        let mut seen = HashSet::default();
        let is_new = &mut |it| !self.layouts.contains_key(&it) && seen.insert(it);
        for record in self.inside_out(ty, is_new) {
            let layout = self.plain_layout(record);
            self.layouts.insert(record, layout.unwrap_or(Layout { alignment: 1, is_plain: false }));
        }
        self.known_alignment(ty)
    }

    fn known_alignment(&self, ty: TypeId) -> u64 {
        let ty = self.innermost(ty);
        let most = if self.model == DataModel::Ilp32 { 4 } else { 16 };
        let of_scalar = self.size(ty).unwrap_or(1).clamp(1, most);
        self.layouts.get(&ty).map_or(of_scalar, |layout| layout.alignment)
    }

    fn bit_size(&self, member: &Member) -> u128 {
        8 * u128::from(self.size(member.c_type).unwrap_or(0))
    }

    fn plain_layout(&self, record: TypeId) -> Option<Layout> {
        let is_union = matches!(self.shape(record), Shape::Record { is_union: true, .. });
        let (mut end, mut alignment) = (0, 1);
        for member in self.members(record) {
            let own = self.known_alignment(member.c_type);
            let (unit, size) = (8 * u128::from(own), self.bit_size(member));
            let (free, (start, width)) = (if is_union { 0 } else { end }, bits_of(member));
            let stays = width.is_some_and(|width| free % unit + width <= size);
            if start != if stays { free } else { free.next_multiple_of(unit) } {
                return None;
            }
            (end, alignment) = (end.max(start + width.unwrap_or(size)), alignment.max(own));
        }
        let size = end.next_multiple_of(8 * u128::from(alignment)) / 8;
        (Some(size) == self.size(record).map(u128::from))
            .then_some(Layout { alignment, is_plain: true })
    }

    /// The declarations of all the records that the output has used.
    pub(crate) fn definitions(&mut self) -> String {
        let (mut text, mut defined, mut done) = (String::new(), HashSet::default(), 0);
        while let Some(&root) = self.needed.get_index(done) {
            done += 1;
            self.alignment(root);
            for record in self.inside_out(root, &mut |it| defined.insert(it)) {
                text += &self.definition(record);
            }
        }
        // A tag that first appears among a member's parameters would be of a type of its own.
        let has_parameters = text.contains(")(");
        let is_early = |ty: &&TypeId| has_parameters || !defined.contains(*ty);
        let early = self.named.iter().filter(is_early);
        let early: String = early.map(|&ty| format!("{};\n", self.table.types[ty].name)).collect();
        if early.is_empty() { text } else { format!("\n{early}{text}") }
    }

    fn definition(&mut self, record: TypeId) -> String {
        let Shape::Record { members, is_union } = self.shape(record).clone() else {
            return String::new();
        };
        let (is_plain, mut names) = (self.layouts[&record].is_plain, Names::default());
        members.iter().for_each(|member| names.reserve(&member.name));
        let mut pad = |text: &mut String, from: u128, to: u128| {
            if is_plain || from >= to {
                return;
            }
            let first = from.next_multiple_of(8).min(to);
            let last = (to - to % 8).max(first);
            for (bits, is_whole) in
                [(first - from, false), (last - first, true), (to - last, false)]
            {
                *text += &match (bits, is_whole) {
                    (0, _) => continue,
                    (_, true) => format!("  char {}[{}];\n", names.fresh("padding"), bits / 8),
                    (_, false) => format!("  unsigned char : {bits};\n"),
                };
            }
        };
        let (mut text, mut end) = (format!("\n{} {{\n", self.table.types[record].name), 0);
        for (at, member) in members.iter().enumerate() {
            let (start, width) = bits_of(member);
            pad(&mut text, end, start);
            let size = self.bit_size(member);
            let is_last = at > 0 && at + 1 == members.len() && is_plain && !is_union;
            let ty = match (self.element(member.c_type), member.bit_field) {
                (Some(element), _) if size == 0 && !is_last => self.array(element, Some(0)),
                (_, Some(access)) if !is_plain => self.plain(container(access.ty)),
                _ => member.c_type,
            };
            let suffix = width.map(|width| format!(" : {width}")).unwrap_or_default();
            text += &format!("  {}{suffix};\n", self.declare(ty, &member.name, false));
            end = if is_union { 0 } else { start + width.unwrap_or(size) };
        }
        pad(&mut text, end, 8 * u128::from(self.size(record).unwrap_or(0)));
        text + if is_plain { "};\n" } else { "} __attribute__((packed));\n" }
    }
}
