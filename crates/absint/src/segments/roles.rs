//! How the program uses each variable. Roles steer which facts are kept and how they are spelt, so
//! a wrong one costs precision and never soundness.

use invar_base::IndexVec;
use invar_domains::{Dimension, gcd};
use invar_ir::*;

use super::polynomial::{Atom, Polynomial};
use crate::memory::keys::{self, Meaning};
use crate::structure::statements;

/// How many temporaries are looked through.
const LONGEST_DETOUR: u8 = 4;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// One statement or call gives it its value.
    Fixed,
    Varying,
    /// Some statement adds this to it.
    Counter(i128),
}

#[derive(Debug, Default)]
pub struct Roles {
    roles: IndexVec<VarId, Role>,
    /// The value that each variable is last given in the text.
    values: IndexVec<VarId, Option<ExprId>>,
    is_pointer: IndexVec<VarId, bool>,
}

/// How an address picks one of several like things.
#[derive(Clone, Copy)]
pub struct Indexing {
    /// How far they lie apart, in bytes.
    pub stride: i128,
    /// Whether it is an array's element, and not a struct's member, even at a constant offset.
    pub is_array: bool,
}

impl Roles {
    pub fn new(program: &Program) -> Self {
        let mut counts: IndexVec<VarId, u32> = program.variables.iter().map(|_| 0).collect();
        let mut roles = Self {
            roles: counts.iter().map(|_| Role::Fixed).collect(),
            values: counts.iter().map(|_| None).collect(),
            is_pointer: program.variables.iter().map(|it| it.ty == Scalar::Pointer).collect(),
        };
        let all = || program.functions.iter().flat_map(statements);
        let parameters = program.functions.iter().flat_map(|it| it.parameters.iter().copied());
        for variable in all().filter_map(Statement::target).chain(parameters) {
            counts[variable] += 1;
            roles.roles[variable] = if counts[variable] > 1 { Role::Varying } else { Role::Fixed };
        }
        let assignments = || {
            all().filter_map(|statement| match *statement {
                Statement::Assign(variable, value) => Some((variable, value)),
                _ => None,
            })
        };
        // A declaration without a value comes before the one assignment.
        for statement in all() {
            if let Statement::Unset(variable) = *statement
                && counts[variable] == 2
            {
                roles.roles[variable] = Role::Fixed;
            }
        }
        assignments().for_each(|(variable, value)| roles.values[variable] = Some(value));
        for (variable, value) in assignments() {
            if let Some(step) = roles.increment(program, variable, value, LONGEST_DETOUR) {
                roles.roles[variable] = if step == 0 { Role::Varying } else { Role::Counter(step) };
            }
        }
        roles
    }

    /// The constant that `value` adds to a variable.
    fn increment(&self, program: &Program, to: VarId, value: ExprId, detours: u8) -> Option<i128> {
        let constant = |expr| i32::try_from(program.exprs.as_int(expr)?).ok().map(i128::from);
        let (base, amount) = match program.exprs[value].kind {
            ExprKind::Var(found) if found == to => return Some(0),
            ExprKind::Var(found) if self.roles[found] == Role::Fixed => {
                return self.increment(program, to, self.values[found]?, detours.checked_sub(1)?);
            }
            ExprKind::Convert(operand) => (operand, 0),
            ExprKind::Binary(BinaryOp::Subtract, base, amount) => (base, -constant(amount)?),
            ExprKind::Binary(BinaryOp::Add, a, b) => {
                constant(b).map(|it| (a, it)).or_else(|| Some((b, constant(a)?)))?
            }
            ExprKind::Element { base, index, stride } => {
                (base, constant(index)? * i128::from(stride))
            }
            _ => return None,
        };
        Some(self.increment(program, to, base, detours)? + amount)
    }

    pub fn of(&self, dimension: Dimension) -> Role {
        match keys::meaning(dimension) {
            Meaning::Variable(variable) => self.roles[variable],
            Meaning::Block(..) => Role::Fixed,
            Meaning::Staged | Meaning::Cell(..) => Role::Varying,
        }
    }

    pub fn step(&self, atom: &Atom) -> Option<i128> {
        let &Atom::Scalar(dimension) = atom else { return None };
        if let Role::Counter(step) = self.of(dimension) { Some(step) } else { None }
    }

    /// Whether a dimension is the offset of a pointer.
    pub fn is_offset(&self, dimension: Dimension) -> bool {
        match keys::meaning(dimension) {
            Meaning::Variable(variable) => self.is_pointer[variable],
            Meaning::Cell(_, _, access) => access.ty == Scalar::Pointer,
            _ => false,
        }
    }

    /// How much an atom moves: 3 for a counter, down to 0 for what is no scalar.
    pub fn mobility(&self, atom: &Atom) -> u8 {
        let &Atom::Scalar(dimension) = atom else { return 0 };
        match self.of(dimension) {
            Role::Fixed => 1,
            Role::Varying => 2,
            Role::Counter(_) => 3,
        }
    }

    /// That of its most mobile atom, in offsets too.
    pub fn rank(&self, expression: &Polynomial) -> u8 {
        (1..=3).rev().find(|&it| expression.has(&|atom| self.mobility(atom) == it)).unwrap_or(0)
    }

    /// The common stride of an address's variable indices, and the type of the elements of the array
    /// or pointer that it starts from, with whether that is a declared array.
    fn root(&self, program: &Program, mut address: ExprId) -> (u128, Option<(TypeId, bool)>) {
        let (types, mut common, mut detours) = (&program.symbols.types, 0, LONGEST_DETOUR);
        let (declaration, is_object) = loop {
            match program.exprs[address].kind {
                ExprKind::Element { base, index, stride } => {
                    if program.exprs.as_int(index).is_none() {
                        common = gcd(common, stride.unsigned_abs().into());
                    }
                    address = base;
                }
                ExprKind::Object(object) => break (&program.objects[object].declaration, true),
                ExprKind::Var(variable) => {
                    match (&program.variables[variable].declaration, self.values[variable]) {
                        (None, Some(value)) if detours > 0 => {
                            (address, detours) = (value, detours - 1)
                        }
                        (declaration, _) => break (declaration, false),
                    }
                }
                _ => break (&None, false),
            }
        };
        let mut element = match declaration.as_ref().map(|it| &types[it.c_type].shape) {
            Some(&Shape::Pointer(pointee)) if !is_object => pointee,
            Some(&Shape::Array { element, .. }) => element,
            _ => return (common, None),
        };
        while let Shape::Array { element: inner, .. } = types[element].shape {
            element = inner;
        }
        (common, Some((element, is_object)))
    }

    pub fn indexing(&self, program: &Program, address: ExprId) -> Option<Indexing> {
        let (element, is_object) = match self.root(program, address) {
            (0, root) => root?,
            (common, _) => return Some(Indexing { stride: common as i128, is_array: true }),
        };
        let SourceType { size, shape, .. } = &program.symbols.types[element];
        let is_array = is_object || !matches!(shape, Shape::Record { .. });
        Some(Indexing { stride: size.filter(|&size| size > 0)?.into(), is_array })
    }

    /// The scalar type of the elements that an address is among.
    pub fn element_type(&self, program: &Program, address: ExprId) -> Option<Scalar> {
        match program.symbols.types[self.root(program, address).1?.0].shape {
            Shape::Number(ty) => Some(ty),
            Shape::Character => Some(Scalar::signed(8)),
            Shape::Pointer(_) => Some(Scalar::Pointer),
            _ => None,
        }
    }
}
