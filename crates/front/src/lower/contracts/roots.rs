//! Finds the pointers that an entry's precondition speaks of, and which of them may share a block.

use std::cmp::Reverse;

use invar_base::{IndexMap, IndexSet, Int};
use invar_ir::{Comparison, ExprId, ExprKind, FunctionId, Place, Scalar};

use super::aliasing::Usage;
use crate::lower::Lowerer;
use crate::lower::logic::sets::{Demands, Extent};
use crate::types::Type;

/// A pointer that gets a block.
pub struct Root {
    pub pointer: ExprId,
    pub element: Type,
    /// The ranges that are asked of it, and whether each is asked of every call.
    pub extents: Vec<(Extent, bool)>,
    pub is_read: bool,
    /// Whether every call needs it to be writable, if any does.
    pub is_written: Option<bool>,
    /// Every call has at least one element there.
    pub has_elements: bool,
    /// Nothing can tell its object from one that stands alone.
    pub is_single: bool,
    /// Whether code can tell where in its block it points.
    pub is_placed: bool,
    /// Those that may be in one block have the same number.
    pub group: usize,
    /// The roots in whose blocks it may be: earlier ones, and later ones that it can be a part of.
    pub hosts: Vec<usize>,
}

impl Root {
    pub fn sure_extents(&self) -> impl Iterator<Item = Extent> {
        self.extents.iter().filter(|(_, is_sure)| *is_sure).map(|(extent, _)| *extent)
    }
}

impl Lowerer<'_, '_> {
    /// Each comes after those that it is read through. Otherwise wholes come before their parts.
    pub(super) fn roots(
        &mut self,
        subject: FunctionId,
        demands: &Demands,
        assumed: &[ExprId],
    ) -> (Vec<Root>, Usage) {
        let known = self.conjuncts(assumed);
        let root = |pointer: ExprId| Root {
            pointer,
            element: demands.targets[&pointer],
            extents: Vec::new(),
            is_read: false,
            is_written: None,
            has_elements: false,
            is_single: false,
            is_placed: false,
            group: 0,
            hosts: Vec::new(),
        };
        let pointers = self.demanded_pointers(demands, assumed).into_iter();
        let mut waiting: IndexMap<ExprId, Root> = pointers.map(|it| (it, root(it))).collect();
        if waiting.is_empty() {
            return Default::default();
        }
        for demand in &demands.valid {
            let Some(root) = waiting.get_mut(&self.build.base(demand.extent.base)) else {
                continue;
            };
            let (is_sure, is_empty) =
                (self.is_among(demand.holds, &known), self.is_empty(demand.extent));
            root.extents.push((demand.extent, is_sure));
            root.is_read |= !demand.is_for_writing;
            root.is_written = root.is_written.max(demand.is_for_writing.then_some(is_sure));
            root.has_elements |= is_sure && self.is_excluded(is_empty, &known);
        }
        let (mut roots, usage) = (self.in_order(waiting), self.usage_from(subject, assumed));
        let separated = demands.separated.iter().filter(|it| self.is_among(it.2, &known));
        let separated: Vec<_> = separated.map(|&(first, second, _)| (first, second)).collect();
        self.group(&mut roots, &usage, &separated);
        (roots, usage)
    }

    pub(super) fn is_among(&self, condition: ExprId, known: &IndexSet<ExprId>) -> bool {
        self.conjuncts(&[condition]).iter().all(|it| known.contains(it))
    }

    /// Whether what is known plainly says that an extent is not empty.
    fn is_excluded(&mut self, is_empty: ExprId, known: &IndexSet<ExprId>) -> bool {
        let is_some = self.build.not(is_empty);
        // The value, and the least that a condition lets it be.
        let bound = |condition: ExprId| match self.build.exprs[condition].kind {
            ExprKind::Compare(
                order @ (Comparison::Less | Comparison::LessOrEqual),
                left,
                right,
            ) => {
                let least = self.build.as_int(left)? + Int::from(order == Comparison::Less);
                Some((self.build.narrowest(right), least))
            }
            _ => None,
        };
        let follows = |(value, least): (ExprId, Int)| {
            known
                .iter()
                .filter_map(|&it| bound(it))
                .any(|other| other.0 == value && other.1 >= least)
        };
        self.is_among(is_some, known) || bound(is_some).is_some_and(follows)
    }

    fn demanded_pointers(&self, demands: &Demands, assumed: &[ExprId]) -> IndexSet<ExprId> {
        let exprs = &self.build.exprs;
        let mut pointers: IndexSet<ExprId> =
            demands.valid.iter().map(|it| self.build.base(it.extent.base)).collect();
        // The end of a range is in the same block as its start.
        let mut pending = assumed.to_vec();
        while let Some(id) = pending.pop() {
            match exprs[id].kind {
                _ if self.logic.separations.contains_key(&id) => {}
                ExprKind::Compare(_, left, right)
                | ExprKind::Distance { to: left, from: right, .. }
                    if [left, right].iter().any(|&it| pointers.contains(&self.build.base(it))) =>
                {
                    pointers.extend([left, right].map(|it| self.build.base(it)));
                }
                ref kind => pending.extend(kind.operands()),
            }
        }
        let read_through: Vec<_> = pointers.iter().flat_map(|&it| self.pointers_in(it)).collect();
        pointers.extend(read_through);
        pointers.retain(|it| self.is_chosen(*it, demands) && !demands.cells.contains(it));
        pointers
    }

    /// Whether a pointer is one that the entry's caller chooses.
    pub(super) fn is_chosen(&self, pointer: ExprId, demands: &Demands) -> bool {
        if !demands.targets.contains_key(&pointer) || self.build.exprs.has_logic(pointer) {
            return false;
        }
        let place = match self.build.exprs[pointer].kind {
            ExprKind::Var(variable) => Place::Variable(variable),
            ExprKind::Load(address, _) => match self.build.exprs[self.build.base(address)].kind {
                ExprKind::Object(object) => Place::Object(object),
                _ => return self.is_chosen(self.build.base(address), demands),
            },
            _ => return false,
        };
        self.is_local(place)
            || self
                .globals
                .iter()
                .all(|(&global, &other)| other != place || self.is_any_on_entry(global))
    }

    /// The pointers that an expression reads, outermost first.
    pub(super) fn pointers_in(&self, expr: ExprId) -> Vec<ExprId> {
        let exprs = &self.build.exprs;
        let is_read = |&id: &ExprId| {
            exprs[id].ty == Scalar::Pointer
                && matches!(exprs[id].kind, ExprKind::Var(_) | ExprKind::Load(..))
        };
        exprs.walk(expr).filter(is_read).collect()
    }

    fn is_part_of(&self, part: Type, whole: Type) -> bool {
        !self.spots(whole, part).is_empty() && self.spots(part, whole).is_empty()
    }

    fn in_order(&self, mut waiting: IndexMap<ExprId, Root>) -> Vec<Root> {
        let types: IndexSet<Type> = waiting.values().map(|root| root.element).collect();
        let wholes =
            |part: &Type| types.iter().filter(|&&whole| self.is_part_of(*part, whole)).count();
        let wholes: Vec<usize> = types.iter().map(wholes).collect();
        let mut roots: Vec<Root> = Vec::new();
        loop {
            let is_ready = |root: &&Root| {
                self.pointers_in(root.pointer)[1..].iter().all(|it| !waiting.contains_key(it))
            };
            let rank = |root: &&Root| {
                let wholes = types.get_index_of(&root.element).map(|it| wholes[it]);
                (
                    self.types().is_arithmetic(root.element) || self.is_any_bytes(root.element),
                    wholes,
                    Reverse(root.is_written),
                )
            };
            let next = waiting.values().filter(is_ready).min_by_key(rank).map(|it| it.pointer);
            let Some(root) = next.and_then(|next| waiting.shift_remove(&next)) else {
                return roots;
            };
            roots.push(root);
        }
    }

    /// Pointers that never overlap, even by way of others, might as well be in different blocks.
    fn group(&self, roots: &mut [Root], usage: &Usage, separated: &[(Extent, Extent)]) {
        for root in roots.iter_mut() {
            let size = self.types().size(root.element).unwrap_or(1);
            let is_moved = self.is_any_bytes(root.element) || usage.strides.contains(&size);
            let is_one = |&(Extent { base, low, high, stride }, _): &(Extent, bool)| {
                (base, stride, low) == (root.pointer, size, high)
                    && self.build.as_truth(low) == Some(false)
            };
            root.is_placed =
                usage.sees_order || usage.sees_extents || usage.sees_equality && is_moved;
            root.is_single = !root.is_placed && !is_moved && root.extents.iter().all(is_one);
        }
        let are_apart = |first: &Root, second: &Root| {
            let is_apart = |&(one, _): &(Extent, bool)| {
                second.extents.iter().all(|&(other, _)| {
                    separated.contains(&(one, other)) || separated.contains(&(other, one))
                })
            };
            let are_unequal =
                first.has_elements && second.has_elements && (first.is_single || second.is_single);
            !usage.sees_order
                && (!usage.sees_equality || are_unequal)
                && !first.extents.is_empty()
                && !second.extents.is_empty()
                && first.extents.iter().all(is_apart)
        };
        for later in 0..roots.len() {
            roots[later].group = later;
            for earlier in 0..later {
                let (first, second) = (&roots[earlier], &roots[later]);
                let can_overlap = !self.spots(first.element, second.element).is_empty()
                    || self.is_part_of(first.element, second.element);
                if can_overlap && !are_apart(first, second) {
                    let old = first.group;
                    roots[..later]
                        .iter_mut()
                        .filter(|it| it.group == old)
                        .for_each(|it| it.group = later);
                }
            }
        }
        // A range that overlaps a single object goes on beyond it.
        for position in 0..roots.len() {
            let root = &roots[position];
            let spreads = |other: &Root| {
                let is_inside = self.is_part_of(other.element, root.element)
                    && !self.is_any_bytes(other.element);
                other.group == root.group
                    && !other.is_single
                    && !is_inside
                    && !self.spots(root.element, other.element).is_empty()
            };
            let is_overlapped = roots.iter().any(spreads);
            roots[position].is_single &= !is_overlapped;
        }
        for position in 0..roots.len() {
            let root = &roots[position];
            let is_host = |&other: &usize| {
                let host = &roots[other];
                host.group == root.group
                    && (other < position || self.is_part_of(root.element, host.element))
                    && !(host.is_single && are_apart(host, root))
            };
            roots[position].hosts = (0..roots.len()).filter(is_host).collect();
        }
    }
}
