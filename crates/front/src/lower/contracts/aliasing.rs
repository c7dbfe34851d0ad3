//! Which pointers of a precondition may point into which blocks, and whether that can matter.
//!
//! C lets a pointer point to objects of its own type, also inside structs and arrays, and a pointer
//! to characters into anything. Most code cannot tell where in a larger array it is, or an empty
//! array from a null pointer, except by an access that is out of bounds either way.

use std::rc::Rc;

use invar_base::{HashSet, IndexSet};
use invar_ir::{
    Comparison, ExprId, ExprKind, FunctionId, HeapPredicate, ObjectId, ObjectStorage, Scalar,
    Statement,
};

use crate::lower::Lowerer;
use crate::types::{Kind, Length, Type};

/// With more places of one type in another, any aligned offset is taken for one.
const MOST_SPOTS: usize = 12;
/// How many of a type's parts are looked at.
const MOST_PARTS: usize = 2000;

/// What some code does with pointers, beyond following them.
#[derive(Clone, Default)]
pub struct Usage {
    /// It orders or subtracts two, frees one, or looks at an address.
    pub sees_order: bool,
    pub sees_addresses: bool,
    pub sees_equality: bool,
    pub sees_null: bool,
    /// Its annotations can tell where a block starts and ends.
    pub sees_extents: bool,
    /// The sizes of the elements by which it moves them.
    pub strides: IndexSet<u64>,
    pub objects: IndexSet<ObjectId>,
    /// The numbers of the types whose cells its formulas speak of.
    pub cell_types: IndexSet<u8>,
    callees: Vec<FunctionId>,
    calls_pointers: bool,
}

/// Where objects of one type lie in another: at an offset, and then at each index of some arrays.
#[derive(Clone, Default)]
pub struct Spot {
    pub offset: u64,
    /// The length and the stride of each, outermost first.
    pub arrays: Vec<(u64, u64)>,
    /// If it is in a member, how many of the arrays are that member's.
    pub dimensions_of_member: Option<usize>,
}

impl Lowerer<'_, '_> {
    /// The usage of a function, of all that it may call, and of some conditions.
    pub(super) fn usage_from(&mut self, function: FunctionId, conditions: &[ExprId]) -> Usage {
        let (mut all, mut seen) = (Usage::default(), IndexSet::from_iter([function]));
        self.scan(&mut all, conditions.to_vec());
        let mut next = 0;
        while let Some(&function) = seen.get_index(next) {
            next += 1;
            let own = self.usage_of(function);
            all.sees_order |= own.sees_order;
            all.sees_addresses |= own.sees_addresses;
            all.sees_equality |= own.sees_equality;
            all.strides.extend(&own.strides);
            all.sees_null |= own.sees_null;
            all.sees_extents |= own.sees_extents;
            all.objects.extend(&own.objects);
            all.cell_types.extend(&own.cell_types);
            seen.extend(&own.callees);
            if own.calls_pointers && !std::mem::replace(&mut all.calls_pointers, true) {
                seen.extend(self.addressed_functions());
            }
        }
        // What a static object points to is as good as named.
        let mut next = 0;
        while let Some(&object) = all.objects.get_index(next) {
            next += 1;
            if let ObjectStorage::Static { initial, .. } = &self.program.objects[object].storage {
                let values = initial.iter().filter_map(|it| match *it {
                    invar_ir::Initial::Value { value, .. } => Some(value),
                    _ => None,
                });
                self.scan(&mut all, values.collect());
            }
        }
        all
    }

    fn usage_of(&mut self, function: FunctionId) -> Rc<Usage> {
        if let Some(known) = self.contracts.usages.get(&function) {
            return known.clone();
        }
        let (mut usage, mut operands) = (Usage::default(), Vec::new());
        let frames = self.contracts.open.get(function).into_iter().flatten();
        usage.sees_extents = frames.clone().any(|frame| frame.ledger.sees_extents);
        for node in frames.flat_map(|frame| &frame.nodes) {
            operands.extend(node.exit.operand());
            for statement in &node.statements {
                operands.extend(statement.operands());
                match statement {
                    Statement::Free(_) => (usage.sees_order, usage.sees_null) = (true, true),
                    Statement::Call { callee: invar_ir::Callee::Direct(callee), .. } => {
                        usage.callees.push(*callee)
                    }
                    Statement::Call { .. } => usage.calls_pointers = true,
                    _ => {}
                }
            }
            let is_check = |it: &Statement| matches!(it, Statement::Check { .. });
            let mut runs = node.statements.split(|it| !is_check(it));
            usage.sees_order |= runs.any(|checks| self.sees_neighbours(checks));
        }
        self.scan(&mut usage, operands);
        self.contracts.usages.entry(function).or_insert(Rc::new(usage)).clone()
    }

    /// Ranges that are apart may still be neighbours in one block. Checks that ranges are separated
    /// can tell, by a range that goes beyond its own, unless they also ask that those are valid.
    fn sees_neighbours(&self, checks: &[Statement]) -> bool {
        let conditions: Vec<ExprId> = checks.iter().flat_map(Statement::operands).collect();
        let parts = conditions.iter().flat_map(|&it| self.build.exprs.walk(it));
        let extents: Vec<_> = parts.filter_map(|it| self.logic.separations.get(&it)).collect();
        if extents.is_empty() {
            return false;
        }
        let checked = self.conjuncts(&conditions);
        let is_valid = |extent| {
            let mut ways = self.logic.validities.get(extent).into_iter().flatten();
            ways.any(|&holds| self.is_among(holds, &checked))
        };
        !extents.into_iter().flatten().all(is_valid)
    }

    fn scan(&self, usage: &mut Usage, mut pending: Vec<ExprId>) {
        let (exprs, mut seen) = (&self.build.exprs, HashSet::default());
        let mut apart = Vec::new();
        let is_pointer = |id: ExprId| exprs[id].ty == Scalar::Pointer;
        while let Some(id) = pending.pop() {
            match exprs[id].kind {
                _ if !seen.insert(id) => continue,
                _ if self.logic.separations.contains_key(&id) => {
                    apart.push(id);
                    continue;
                }
                ExprKind::Compare(Comparison::Equal | Comparison::NotEqual, left, right)
                    if is_pointer(left) =>
                {
                    let is_null = [left, right].iter().any(|&it| exprs[it].kind == ExprKind::Null);
                    usage.sees_null |= is_null;
                    usage.sees_equality |= !is_null;
                }
                ExprKind::Compare(_, left, _) if is_pointer(left) => usage.sees_order = true,
                ExprKind::Convert(operand) if is_pointer(operand) => {
                    (usage.sees_order, usage.sees_addresses, usage.sees_null) = (true, true, true);
                }
                ExprKind::Distance { .. } | ExprKind::SameBlock(..) => usage.sees_order = true,
                ExprKind::Element { stride, .. } => _ = usage.strides.insert(stride.unsigned_abs()),
                ExprKind::Object(object) => _ = usage.objects.insert(object),
                ExprKind::Var(variable) => {
                    if let invar_ir::VariableStorage::Global { initial } =
                        self.program.variables[variable].storage
                    {
                        pending.push(initial);
                    }
                }
                ExprKind::Logic(invar_ir::Logic::Apply(applied, ..)) => {
                    let definition = &self.program.theory.definitions[applied];
                    pending.extend(definition.body);
                    let mut parts = definition.body.into_iter().flat_map(|it| exprs.walk(it));
                    usage.sees_extents |=
                        parts.any(|it| matches!(exprs[it].kind, ExprKind::InBounds { .. }));
                    if let Some(HeapPredicate::Cell(cell) | HeapPredicate::Reach(cell, _)) =
                        &definition.heap
                    {
                        usage.cell_types.insert(cell.number);
                    }
                }
                _ => {}
            }
            pending.extend(exprs[id].kind.operands());
        }
        for part in apart.into_iter().flat_map(|id| exprs.walk(id)) {
            if let ExprKind::Object(object) = exprs[part].kind {
                usage.objects.insert(object);
            }
        }
    }

    pub fn is_any_bytes(&self, ty: Type) -> bool {
        self.types().size(ty).is_none()
            || self.types().size(ty) == Some(1) && self.types().is_integer(ty)
    }

    /// Types that differ only in sign or in what they point to are one here.
    fn is_like(&self, first: Type, second: Type) -> bool {
        let types = self.types();
        match (types.kind(first), types.kind(second)) {
            (Kind::Integer(_), Kind::Integer(_)) => types.size(first) == types.size(second),
            (Kind::Pointer(_), Kind::Pointer(_)) => true,
            _ => types.can_link(first.unqualified(), second.unqualified()),
        }
    }

    /// Where a pointer to `part` may point in an object of type `whole`.
    pub(super) fn spots(&self, whole: Type, part: Type) -> Vec<Spot> {
        let types = self.types();
        let everywhere = |step: u64| {
            let length = types.size(whole).unwrap_or(types.greatest_size()) / step;
            vec![Spot { offset: 0, arrays: vec![(length, step)], dimensions_of_member: None }]
        };
        if self.is_any_bytes(part) {
            return everywhere(1);
        }
        let (mut spots, mut pending, mut steps) = (Vec::new(), vec![(whole, Spot::default())], 0);
        while let Some((ty, mut spot)) = pending.pop() {
            steps += 1;
            if steps > MOST_PARTS || spots.len() > MOST_SPOTS {
                return everywhere(types.alignment(part));
            } else if self.is_like(ty, part) {
                let is_signed = |ty| types.as_integer(ty).map(|integer| integer.signed);
                let is_own_type =
                    spot.dimensions_of_member.is_none() || is_signed(ty) == is_signed(part);
                spots.extend(is_own_type.then_some(spot));
            } else if let Some((element, length)) = types.as_array(ty) {
                let stride = types.size(element).unwrap_or(1);
                let length = if let Length::Fixed(length @ 1..) = length {
                    length
                } else {
                    self.most_elements(stride)
                };
                spot.arrays.push((length, stride));
                spot.dimensions_of_member = spot.dimensions_of_member.map(|count| count + 1);
                pending.push((element, spot));
            } else if let Some(layout) = types.layout(ty) {
                spot.dimensions_of_member = Some(0);
                let members =
                    layout.members.iter().rev().filter(|member| member.first_bit.is_none());
                pending.extend(
                    members.map(|it| {
                        (it.ty, Spot { offset: spot.offset + it.offset, ..spot.clone() })
                    }),
                );
            }
        }
        spots
    }
}
