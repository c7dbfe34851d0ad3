//! Where the members of a struct or union lie: the System V rules, with gcc's packing.

use super::{Integer, Kind, Layout, Member, Rank, Type, Types};

/// A member as it was declared.
pub struct Field {
    pub name: String,
    pub ty: Type,
    pub width: Option<u8>,
    pub is_packed: bool,
    /// From `aligned` or `_Alignas`.
    pub alignment: Option<u64>,
}

/// A layout in the making.
pub struct RecordLayout {
    is_union: bool,
    /// The limit of `#pragma pack`.
    packing: Option<u64>,
    used_bits: u128,
    layout: Layout,
}

impl RecordLayout {
    pub fn new(is_union: bool, packing: Option<u64>) -> Self {
        Self {
            is_union,
            packing,
            used_bits: 0,
            layout: Layout { alignment: 1, ..Layout::default() },
        }
    }

    /// Places the next field. The error is a name that the record already has.
    pub fn add(&mut self, types: &mut Types, field: Field) -> Result<(), String> {
        let natural = types.alignment(field.ty);
        let type_bits = 8 * u128::from(types.size(field.ty).unwrap_or(0));
        let limited = |alignment: u64| alignment.min(self.packing.unwrap_or(u64::MAX));
        let aligned = |bit: u128, bytes: u64| bit.next_multiple_of(8 * u128::from(bytes));
        let requested = field.alignment.unwrap_or(1);
        let is_tight = field.is_packed && (field.width.is_none() || self.packing.is_none());
        let mut alignment = limited(if is_tight { requested } else { natural.max(requested) });

        let free = if self.is_union { 0 } else { self.used_bits };
        let start = match field.width {
            None => aligned(free, alignment),
            Some(0) => aligned(free, natural.max(requested)),
            // gcc treats a bit-field that happens to be a whole, aligned integer as one.
            Some(width @ (8 | 16 | 32 | 64))
                if !field.is_packed && free % u128::from(width) == 0 =>
            {
                let whole = types.integer_of_width(width, true);
                let own = match field.alignment {
                    Some(_) => types.preferred_alignment(whole),
                    None => types.alignment(whole),
                };
                alignment = alignment.max(limited(own));
                aligned(free, limited(requested))
            }
            Some(width) => {
                let start = field.alignment.map_or(free, |bytes| aligned(free, limited(bytes)));
                let unit = 8 * u128::from(natural);
                let straddles =
                    (start % unit + u128::from(width)).div_ceil(unit) > type_bits / unit;
                let may_straddle = field.is_packed || self.packing.is_some();
                if straddles && !may_straddle { aligned(start, natural) } else { start }
            }
        };
        self.used_bits = self.used_bits.max(start + field.width.map_or(type_bits, u128::from));
        if field.width.is_some() && field.name.is_empty() {
            return Ok(());
        }

        self.layout.alignment = self.layout.alignment.max(alignment);
        self.register(types, &field)?;
        let ty = match (field.width, types.as_integer(field.ty)) {
            (Some(bits), Some(Integer { rank, signed, .. })) if rank != Rank::Bool => {
                let integer = Integer { rank: Rank::BitField, bits, signed, enumeration: None };
                Type { id: types.intern(Kind::Integer(integer)).id, ..field.ty }
            }
            _ => field.ty,
        };
        self.layout.members.push(Member {
            name: field.name,
            declared: field.ty,
            ty,
            offset: u64::try_from(start / 8).unwrap_or(u64::MAX),
            first_bit: field.width.map(|_| (start % 8) as u8),
            alignment,
        });
        Ok(())
    }

    fn register(&mut self, types: &Types, field: &Field) -> Result<(), String> {
        let names =
            if field.name.is_empty() { types.member_names(field.ty) } else { vec![&*field.name] };
        for name in names {
            if self.layout.positions.insert(name.into(), self.layout.members.len()).is_some() {
                return Err(name.into());
            }
        }
        Ok(())
    }

    pub fn finish(mut self, least_alignment: u64) -> Layout {
        self.layout.alignment = self.layout.alignment.max(least_alignment);
        let size = self.used_bits.div_ceil(8).next_multiple_of(self.layout.alignment.into());
        Layout { size: u64::try_from(size).unwrap_or(u64::MAX), ..self.layout }
    }
}

impl Types {
    /// The names that can follow a `.` after this type.
    pub fn member_names(&self, ty: Type) -> Vec<&str> {
        let (mut names, mut pending) = (Vec::new(), vec![ty]);
        while let Some(ty) = pending.pop() {
            let layout = self.as_record(ty).and_then(|record| record.layout.as_ref());
            for member in layout.iter().flat_map(|layout| &layout.members) {
                match &*member.name {
                    "" => pending.push(member.ty),
                    name => names.push(name),
                }
            }
        }
        names
    }

    /// The way to a named member, through the anonymous ones around it, with the position of each.
    pub fn member_path(&self, mut ty: Type, name: &str) -> Option<Vec<(usize, &Member)>> {
        let mut path = Vec::new();
        loop {
            let layout = self.as_record(ty)?.layout.as_ref()?;
            let position = *layout.positions.get(name)?;
            let member = &layout.members[position];
            path.push((position, member));
            if !member.name.is_empty() {
                return Some(path);
            }
            ty = member.ty;
        }
    }
}
