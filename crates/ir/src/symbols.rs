//! The user's names and types. Only what is shown depends on these, never a verdict.

use invar_base::{IndexVec, Int};

use crate::{Access, ObjectId, Scalar, ScopeId, Span, TypeId, VarId};

#[derive(Clone, Debug, Default, Hash)]
pub struct Symbols {
    pub types: IndexVec<TypeId, SourceType>,
    pub scopes: IndexVec<ScopeId, Scope>,
    /// The user's file-scope variables, in source order.
    pub globals: Vec<Place>,
}

#[derive(Clone, Debug, Hash)]
pub struct Declaration {
    pub name: String,
    pub c_type: TypeId,
    pub span: Span,
}

/// Where a declared name keeps its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Place {
    Variable(VarId),
    Object(ObjectId),
}

/// A chain of the local names that are visible at a node, latest first. Static locals are here too.
#[derive(Clone, Copy, Debug, Hash)]
pub enum Scope {
    Empty,
    Declare(Place, ScopeId),
}

impl Symbols {
    /// What an enumeration calls a value.
    pub fn enumerator(&self, c_type: TypeId, value: &Int) -> Option<&str> {
        self.types[c_type].enumerators.iter().find(|it| it.1 == *value).map(|it| it.0.as_str())
    }

    /// The locals in a scope, latest first, hidden ones included.
    pub fn locals(&self, mut scope: ScopeId) -> impl Iterator<Item = Place> + '_ {
        std::iter::from_fn(move || {
            let Scope::Declare(place, outer) = self.scopes[scope] else { return None };
            scope = outer;
            Some(place)
        })
    }
}

#[derive(Clone, Debug, Hash)]
pub struct SourceType {
    /// As C writes it: `unsigned int`, `struct node *`.
    pub name: String,
    /// Absent for an incomplete type and for an array of variable length.
    pub size: Option<u64>,
    pub shape: Shape,
    /// The names that an enumeration gives to its values.
    pub enumerators: Vec<(String, Int)>,
    /// For a function.
    pub signature: Option<Signature>,
}

#[derive(Clone, Debug, Hash)]
pub struct Signature {
    pub result: TypeId,
    pub parameters: Vec<TypeId>,
    pub is_variadic: bool,
}

#[derive(Clone, Debug, Hash)]
pub enum Shape {
    /// `void`, a function, or an incomplete record.
    Opaque,
    Number(Scalar),
    /// Plain `char`, whose values are shown as characters.
    Character,
    Pointer(TypeId),
    Array {
        element: TypeId,
        length: Option<u64>,
    },
    Record {
        members: Vec<Member>,
        is_union: bool,
    },
}

#[derive(Clone, Debug, Hash)]
pub struct Member {
    /// Empty for an anonymous struct or union.
    pub name: String,
    pub c_type: TypeId,
    pub offset: u64,
    pub bit_field: Option<Access>,
}
