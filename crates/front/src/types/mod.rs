//! C's types, interned, with the sizes that gcc gives them in each data model.

mod layout;
mod relations;
mod spelling;

use std::rc::Rc;

use invar_base::{HashMap, IndexSet, IndexVec};
use invar_ir::{Access, DataModel, FloatFormat, Scalar};
use invar_report::{Integers, Options};
pub use layout::{Field, RecordLayout};

use crate::tree::LocalId;

invar_base::index_types! {
    pub struct KindId;
    pub struct RecordId;
    pub struct EnumId;
}

/// A type with its qualifiers. Those of an array are on its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Type {
    pub id: KindId,
    pub is_const: bool,
    pub is_volatile: bool,
    /// `\ghost`: the object belongs to ghost code, which may write it.
    pub is_ghost: bool,
    /// The logarithm of the alignment that a typedef's attribute has set.
    pub alignment_log: Option<u8>,
}

impl Type {
    pub fn unqualified(self) -> Self {
        Self { is_const: false, is_volatile: false, is_ghost: false, ..self }
    }

    fn of(id: KindId) -> Self {
        Self { id, is_const: false, is_volatile: false, is_ghost: false, alignment_log: None }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Void,
    Integer(Integer),
    Float(FloatFormat),
    Pointer(Type),
    Array(Type, Length),
    Record(RecordId),
    Function(Rc<Signature>),
    /// A number that can be stored and copied, but not computed with: `_Complex`, a vector.
    Opaque {
        name: Rc<str>,
        /// What it is several of.
        part: Option<Type>,
        size: u64,
        alignment: u64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Integer {
    pub rank: Rank,
    pub bits: u8,
    pub signed: bool,
    pub enumeration: Option<EnumId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rank {
    Bool,
    /// gcc gives a bit-field a type of its own width, and computes in it if it is wider than `int`.
    BitField,
    PlainChar,
    Char,
    Short,
    Int,
    Long,
    LongLong,
    Int128,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Length {
    /// `[]`, or a length that is not constant in a prototype.
    Unknown,
    Fixed(u64),
    /// Kept in this local when the declaration ran.
    Variable(LocalId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    pub result: Type,
    /// Absent where there is no prototype.
    pub parameters: Option<Vec<Type>>,
    pub is_variadic: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Record {
    pub is_union: bool,
    pub tag: Option<String>,
    /// The first typedef of a record that has no tag.
    pub alias: Option<String>,
    pub is_transparent: bool,
    /// Absent until it is defined.
    pub layout: Option<Rc<Layout>>,
}

#[derive(Debug, Default)]
pub struct Layout {
    pub size: u64,
    pub alignment: u64,
    /// All but the bit-fields that have no name.
    pub members: Vec<Member>,
    /// For each name, the member that has it, or the anonymous member that holds it.
    pub positions: HashMap<String, usize>,
}

#[derive(Clone, Debug)]
pub struct Member {
    /// Empty for an anonymous struct or union.
    pub name: String,
    pub declared: Type,
    /// The type of an access, which for a bit-field has its width.
    pub ty: Type,
    pub offset: u64,
    pub first_bit: Option<u8>,
    pub alignment: u64,
}

pub struct Types {
    pub model: DataModel,
    is_unbounded: bool,
    kinds: IndexSet<Kind>,
    /// How many nodes each type has when read as a tree, records being leaves.
    weights: IndexVec<KindId, u32>,
    pub records: IndexVec<RecordId, Record>,
    /// Each enumeration as C writes it, and its enumerators.
    pub enumerations: IndexVec<EnumId, (String, Vec<(String, invar_base::Int)>)>,
    pub void: Type,
    pub int: Type,
    pub size_t: Type,
}

impl Types {
    pub fn new(options: &Options) -> Self {
        let first = Type::of(KindId::new(0));
        let mut types = Self {
            model: options.data_model,
            is_unbounded: options.integers == Integers::Math,
            kinds: IndexSet::default(),
            weights: IndexVec::new(),
            records: IndexVec::new(),
            enumerations: IndexVec::new(),
            void: first,
            int: first,
            size_t: first,
        };
        types.void = types.intern(Kind::Void);
        types.int = types.integer(Rank::Int, true);
        types.size_t = types.pointer_sized(false);
        types
    }

    pub fn intern(&mut self, kind: Kind) -> Type {
        let parts = match &kind {
            Kind::Pointer(inner) | Kind::Array(inner, _) => self.weight(*inner),
            Kind::Function(signature) => (signature.parameters.iter().flatten())
                .fold(self.weight(signature.result), |sum, &ty| {
                    sum.saturating_add(self.weight(ty))
                }),
            _ => 0,
        };
        let (index, is_new) = self.kinds.insert_full(kind);
        if is_new {
            self.weights.push(parts.saturating_add(1));
        }
        Type::of(KindId::new(index))
    }

    pub fn weight(&self, ty: Type) -> u32 {
        self.weights[ty.id]
    }

    pub fn kind(&self, ty: Type) -> &Kind {
        &self.kinds[ty.id.index()]
    }

    pub fn integer(&mut self, rank: Rank, signed: bool) -> Type {
        let bits = match rank {
            Rank::Bool | Rank::BitField => 1,
            Rank::PlainChar | Rank::Char => 8,
            Rank::Short => 16,
            Rank::Int => 32,
            Rank::Long => 8 * self.model.pointer_bytes(),
            Rank::LongLong => 64,
            Rank::Int128 => 128,
        };
        self.intern(Kind::Integer(Integer { rank, bits, signed, enumeration: None }))
    }

    /// The narrowest standard type that has at least `bits` bits.
    pub fn integer_of_width(&mut self, bits: u8, signed: bool) -> Type {
        let rank = match bits {
            ..=8 => Rank::Char,
            9..=16 => Rank::Short,
            17..=32 => Rank::Int,
            33..=64 if self.model == DataModel::Lp64 => Rank::Long,
            33..=64 => Rank::LongLong,
            _ => Rank::Int128,
        };
        self.integer(rank, signed)
    }

    /// `ptrdiff_t` or `size_t`.
    pub fn pointer_sized(&mut self, signed: bool) -> Type {
        self.integer_of_width(8 * self.model.pointer_bytes(), signed)
    }

    pub fn char(&mut self) -> Type {
        self.integer(Rank::PlainChar, true)
    }

    pub fn float(&mut self, format: FloatFormat) -> Type {
        self.intern(Kind::Float(format))
    }

    pub fn pointer_to(&mut self, target: Type) -> Type {
        self.intern(Kind::Pointer(target))
    }

    pub fn array_of(&mut self, element: Type, length: Length) -> Type {
        self.intern(Kind::Array(element, length))
    }

    pub fn function(&mut self, result: Type, parameters: Option<Vec<Type>>) -> Type {
        self.intern(Kind::Function(Rc::new(Signature { result, parameters, is_variadic: false })))
    }

    /// Adds the qualifiers of `source`.
    pub fn qualified_like(&mut self, ty: Type, source: Type) -> Type {
        Type {
            is_ghost: source.is_ghost,
            ..self.qualified(ty, source.is_const, source.is_volatile)
        }
    }

    pub fn qualified(&mut self, ty: Type, is_const: bool, is_volatile: bool) -> Type {
        match *self.kind(ty) {
            _ if !is_const && !is_volatile => ty,
            Kind::Array(element, length) => {
                let element = self.qualified(element, is_const, is_volatile);
                Type { id: self.array_of(element, length).id, ..ty }
            }
            _ => Type {
                is_const: ty.is_const || is_const,
                is_volatile: ty.is_volatile || is_volatile,
                ..ty
            },
        }
    }

    pub fn as_integer(&self, ty: Type) -> Option<Integer> {
        if let Kind::Integer(integer) = *self.kind(ty) { Some(integer) } else { None }
    }

    pub fn as_array(&self, ty: Type) -> Option<(Type, Length)> {
        if let Kind::Array(element, length) = *self.kind(ty) {
            Some((element, length))
        } else {
            None
        }
    }

    pub fn as_record(&self, ty: Type) -> Option<&Record> {
        if let Kind::Record(id) = *self.kind(ty) { Some(&self.records[id]) } else { None }
    }

    pub fn layout(&self, ty: Type) -> Option<Rc<Layout>> {
        self.as_record(ty)?.layout.clone()
    }

    pub fn signature(&self, ty: Type) -> Option<Rc<Signature>> {
        if let Kind::Function(signature) = self.kind(ty) { Some(signature.clone()) } else { None }
    }

    pub fn pointee(&self, ty: Type) -> Option<Type> {
        if let Kind::Pointer(target) = *self.kind(ty) { Some(target) } else { None }
    }

    /// What an array is made of, below all its dimensions; any other type itself.
    pub fn innermost(&self, mut ty: Type) -> Type {
        while let Some((element, _)) = self.as_array(ty) {
            ty = element;
        }
        ty
    }

    pub fn is_void(&self, ty: Type) -> bool {
        ty.id == self.void.id
    }

    pub fn is_bool(&self, ty: Type) -> bool {
        self.as_integer(ty).is_some_and(|integer| integer.rank == Rank::Bool)
    }

    pub fn is_integer(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Integer(_))
    }

    pub fn is_arithmetic(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Integer(_) | Kind::Float(_) | Kind::Opaque { .. })
    }

    pub fn is_opaque(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Opaque { .. })
    }

    pub fn is_function(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Function(_))
    }

    /// Whether its values are bytes in memory, and not scalars.
    pub fn is_aggregate(&self, ty: Type) -> bool {
        matches!(self.kind(ty), Kind::Array(..) | Kind::Record(_) | Kind::Opaque { .. })
    }

    pub fn is_read_only(&self, ty: Type) -> bool {
        self.innermost(ty).is_const
    }

    pub fn is_complete(&self, ty: Type) -> bool {
        match *self.kind(ty) {
            Kind::Void | Kind::Function(_) | Kind::Array(_, Length::Unknown) => false,
            Kind::Record(id) => self.records[id].layout.is_some(),
            _ => true,
        }
    }

    pub fn has_variable_size(&self, ty: Type) -> bool {
        !self.size_factors(ty).0.is_empty()
    }

    pub fn scalar(&self, ty: Type) -> Option<Scalar> {
        Some(match *self.kind(ty) {
            Kind::Integer(Integer { rank, bits, signed: true, .. })
                if self.is_unbounded && rank >= Rank::Short =>
            {
                Scalar::Unbounded { bytes: bits / 8 }
            }
            Kind::Integer(Integer { bits, signed, .. }) => Scalar::Int { bits, signed },
            Kind::Float(format) => Scalar::Float(format),
            Kind::Pointer(_) => Scalar::Pointer,
            _ => return None,
        })
    }

    pub fn access(&self, ty: Type, first_bit: Option<u8>) -> Option<Access> {
        Some(Access { ty: self.scalar(ty)?, first_bit })
    }

    /// The size in bytes, where it is known and constant.
    pub fn size(&self, ty: Type) -> Option<u64> {
        let word = u64::from(self.model.pointer_bytes());
        Some(match *self.kind(ty) {
            Kind::Void | Kind::Function(_) => return None,
            Kind::Integer(integer) => u64::from(integer.bits).div_ceil(8).next_power_of_two(),
            Kind::Float(FloatFormat::Single) => 4,
            Kind::Float(FloatFormat::Double) => 8,
            Kind::Float(FloatFormat::Extended) => 8 + word,
            Kind::Pointer(_) => word,
            Kind::Array(element, Length::Fixed(length)) => {
                self.size(element)?.checked_mul(length)?
            }
            Kind::Array(..) => return None,
            Kind::Record(id) => self.records[id].layout.as_ref()?.size,
            Kind::Opaque { size, .. } => size,
        })
    }

    /// The size as a product of the locals that hold variable lengths and a constant. As in GNU C,
    /// that of `void` or a function is 1.
    pub fn size_factors(&self, mut ty: Type) -> (Vec<LocalId>, u64) {
        let (mut lengths, mut constant) = (Vec::new(), 1_u64);
        while let Some((element, length)) = self.as_array(ty) {
            match length {
                Length::Variable(local) => lengths.push(local),
                Length::Fixed(length) => constant = constant.saturating_mul(length),
                Length::Unknown => constant = 0,
            }
            ty = element;
        }
        (lengths, constant.saturating_mul(self.size(ty).unwrap_or(1)))
    }

    /// gcc refuses larger objects, and we keep room to add offsets in 64 bits.
    pub fn greatest_size(&self) -> u64 {
        match self.model {
            DataModel::Lp64 => 1 << 60,
            DataModel::Ilp32 => i32::MAX as u64,
        }
    }

    /// The alignment as a member, which is what `_Alignof` gives.
    pub fn alignment(&self, ty: Type) -> u64 {
        self.alignment_up_to(ty, if self.model == DataModel::Ilp32 { 4 } else { 16 })
    }

    /// The alignment as a variable, which is what `__alignof__` gives.
    pub fn preferred_alignment(&self, ty: Type) -> u64 {
        self.alignment_up_to(ty, 16)
    }

    fn alignment_up_to(&self, ty: Type, limit: u64) -> u64 {
        match *self.kind(ty) {
            _ if ty.alignment_log.is_some() => 1 << ty.alignment_log.unwrap_or(0),
            Kind::Array(element, _) => self.alignment_up_to(element, limit),
            Kind::Record(id) => self.records[id].layout.as_ref().map_or(1, |it| it.alignment),
            Kind::Opaque { alignment, .. } => alignment,
            _ => (1 << self.size(ty).unwrap_or(1).trailing_zeros()).min(limit),
        }
    }

    /// How many bytes a variadic argument takes in the block of them.
    pub fn argument_slot(&self, ty: Type) -> u64 {
        self.size(ty).unwrap_or(0).next_multiple_of(self.model.pointer_bytes().into())
    }
}
