//! Builds the memory that an entry's precondition speaks of, out of inputs.
//!
//! Each pointer that the precondition calls valid, for all calls or for some, gets a block of any
//! size and contents. An input then chooses between that block and each other place that it may
//! point to. The precondition itself is assumed afterwards, so all that matters here is to leave out
//! no state, and to make it likely that a random one passes.

use std::cmp::Reverse;

use invar_base::{IndexMap, IndexSet, Int};
use invar_ir::{
    Access, BinaryOp, Case, CheckKind, Exit, ExprId, ExprKind, FunctionId, InputSource, Lifetime,
    ObjectStorage, Place, Scalar, Span, Statement,
};

use super::aliasing::{Spot, Usage};
use crate::lower::Lowerer;
use crate::lower::logic::sets::{Demands, Extent};
use crate::tree::{Body, RoutineId, Term, TermKind};
use crate::types::Type;

const INDEX: Scalar = Scalar::signed(64);

/// A pointer that gets a block.
struct Root {
    pointer: ExprId,
    element: Type,
    /// The ranges that are asked of it, and whether each is asked of every call.
    extents: Vec<(Extent, bool)>,
    is_read: bool,
    /// Whether it must be writable, if any call needs that.
    is_written: Option<bool>,
    /// Those that may be in one block have the same number.
    group: usize,
}

impl Root {
    fn sure_extents(&self) -> impl Iterator<Item = Extent> {
        self.extents.iter().filter(|(_, is_sure)| *is_sure).map(|(extent, _)| *extent)
    }
}

/// Somewhere that a pointer may point.
enum Choice {
    /// In an object of this size, one of any number from this address on unless the size is absent.
    Inside(ExprId, Option<u64>, Spot),
    Null,
    Dangling,
}

struct Plan<'a> {
    roots: Vec<Root>,
    usage: &'a Usage,
    /// Where each root that has been built would point in its own block.
    anchors: Vec<ExprId>,
    span: Span,
}

impl Lowerer<'_, '_> {
    /// The arguments of an entry, in any state that its precondition and their types allow. Those
    /// in `known` are given.
    pub fn allowed_arguments(
        &mut self,
        routine: RoutineId,
        subject: FunctionId,
        body: &Body,
        known: Vec<ExprId>,
    ) -> Vec<ExprId> {
        let (mut values, mut pointers) = (known, Vec::new());
        for (position, &(local, _)) in (0..).zip(&body.parameters).skip(values.len()) {
            let crate::tree::Local { ref name, ty, span, .. } = body.declarations.locals[local];
            if self.contracts.is_on && self.types().pointee(ty).is_some() {
                let variable =
                    self.named_temporary(name.as_deref().unwrap_or_default(), ty, Scalar::Pointer);
                values.push(self.read_variable(variable));
                pointers.push((variable, position, span));
            } else {
                values.push(self.any_value(
                    &Term::new(TermKind::Operand, ty, span),
                    InputSource::Parameter(position),
                ));
            }
        }
        if !self.contracts.is_on {
            return values;
        }
        let (hole, given) = (self.hole(), self.callables(body, &values));
        self.logic.demands = Some(Demands::default());
        given.iter().for_each(|it| self.note_pointer(it.value, crate::logic::Sort::C(it.ty)));
        let assumed = self.assume_precondition(routine, &given);
        let demands = self.logic.demands.take().unwrap_or_default();
        let is_main = self.module.routines[routine].name == "main";
        let roots = if is_main { Vec::new() } else { self.roots(&demands, &assumed) };
        let usage =
            if roots.is_empty() { Usage::default() } else { self.usage_from(subject, &assumed) };
        let mut plan = Plan {
            roots,
            usage: &usage,
            anchors: Vec::new(),
            span: self.module.routines[routine].span,
        };
        self.group(&mut plan, &demands, &assumed);
        self.fill(hole, &mut |this| {
            for &(variable, position, span) in &pointers {
                if !plan
                    .roots
                    .iter()
                    .any(|it| this.build.exprs[it.pointer].kind == ExprKind::Var(variable))
                {
                    let site = this.input_site(
                        Scalar::Pointer,
                        None,
                        InputSource::Parameter(position),
                        span,
                    );
                    this.emit(Statement::Input(variable, site));
                }
            }
            (0..plan.roots.len()).for_each(|position| this.build_root(&mut plan, position));
            this.seal_roots(&plan);
        });
        values
    }

    /// Whether a pointer is one that the entry's caller chooses.
    fn is_chosen(&self, pointer: ExprId, demands: &Demands) -> bool {
        let place = match self.build.exprs[pointer].kind {
            _ if !demands.targets.contains_key(&pointer) || self.build.exprs.has_logic(pointer) => {
                return false;
            }
            ExprKind::Var(variable) => Place::Variable(variable),
            ExprKind::Load(address, _) => match self.build.exprs[self.build.base(address)].kind {
                ExprKind::Object(object) => Place::Object(object),
                _ => return self.is_chosen(self.build.base(address), demands),
            },
            _ => return false,
        };
        self.globals.iter().all(|(&global, &other)| other != place || self.is_any_on_entry(global))
    }

    /// In an order in which each comes after those that it is read through, and wholes come before
    /// their parts.
    fn roots(&self, demands: &Demands, assumed: &[ExprId]) -> Vec<Root> {
        let (exprs, known) = (&self.build.exprs, self.conjuncts(assumed));
        let mut pointers: IndexSet<ExprId> =
            demands.valid.iter().map(|it| self.build.base(it.extent.base)).collect();
        // The end of a range is in the same block as its start.
        for id in assumed.iter().flat_map(|&it| exprs.walk(it)) {
            if let ExprKind::Compare(_, left, right)
            | ExprKind::Distance { to: left, from: right, .. } = exprs[id].kind
            {
                let bases = [left, right].map(|it| self.build.base(it));
                if bases.iter().any(|it| pointers.contains(it))
                    && !self.is_only_separated(id, demands)
                {
                    pointers.extend(bases);
                }
            }
        }
        let read_through: Vec<_> = pointers.iter().flat_map(|&it| self.pointers_in(it)).collect();
        pointers.extend(read_through);
        pointers.retain(|&pointer| self.is_chosen(pointer, demands));
        let root = |&pointer: &ExprId| {
            let (element, extents) = (demands.targets[&pointer], Vec::new());
            (
                pointer,
                Root { pointer, element, extents, is_read: false, is_written: None, group: 0 },
            )
        };
        let mut waiting: IndexMap<ExprId, Root> = pointers.iter().map(root).collect();
        for demand in &demands.valid {
            let Some(root) = waiting.get_mut(&self.build.base(demand.extent.base)) else {
                continue;
            };
            let is_sure = self.conjuncts(&[demand.holds]).iter().all(|it| known.contains(it));
            root.extents.push((demand.extent, is_sure));
            root.is_read |= !demand.is_for_writing;
            root.is_written = root.is_written.max(demand.is_for_writing.then_some(is_sure));
        }
        let mut roots = Vec::new();
        loop {
            let is_ready = |root: &&Root| {
                self.pointers_in(root.pointer).iter().skip(1).all(|it| !waiting.contains_key(it))
            };
            let rank = |root: &&Root| {
                let types = self.types();
                let is_leaf =
                    types.is_arithmetic(root.element) || types.size(root.element).is_none();
                (is_leaf, Reverse(types.size(root.element)), root.is_written.is_none())
            };
            let Some(next) =
                waiting.values().filter(is_ready).min_by_key(rank).map(|it| it.pointer)
            else {
                return roots;
            };
            roots.extend(waiting.shift_remove(&next));
        }
    }

    fn is_only_separated(&self, comparison: ExprId, demands: &Demands) -> bool {
        demands
            .separated
            .iter()
            .any(|&(.., holds)| self.build.exprs.walk(holds).any(|it| it == comparison))
    }

    /// The pointers that an expression reads, outermost first.
    fn pointers_in(&self, expr: ExprId) -> Vec<ExprId> {
        let exprs = &self.build.exprs;
        let is_read = |&id: &ExprId| {
            exprs[id].ty == Scalar::Pointer
                && matches!(exprs[id].kind, ExprKind::Var(_) | ExprKind::Load(..))
        };
        exprs.walk(expr).filter(is_read).collect()
    }

    /// Pointers that never overlap, even by way of others, might as well be in different blocks.
    fn group(&self, plan: &mut Plan, demands: &Demands, assumed: &[ExprId]) {
        if plan.usage.sees_positions {
            return;
        }
        let known = self.conjuncts(assumed);
        let is_sure = |holds: ExprId| self.conjuncts(&[holds]).iter().all(|it| known.contains(it));
        let pairs: Vec<_> =
            demands.separated.iter().filter(|it| is_sure(it.2)).map(|it| (it.0, it.1)).collect();
        let roots = &mut plan.roots;
        for later in 0..roots.len() {
            roots[later].group = later;
            for earlier in 0..later {
                let (first, second) = (&roots[earlier], &roots[later]);
                let is_apart = |&(one, _): &(Extent, bool)| {
                    second.extents.iter().all(|&(other, _)| {
                        pairs.contains(&(one, other)) || pairs.contains(&(other, one))
                    })
                };
                let are_apart = !first.extents.is_empty()
                    && !second.extents.is_empty()
                    && first.extents.iter().all(is_apart);
                if !are_apart && !self.spots(first.element, second.element).is_empty() {
                    let (old, new) = (first.group, second.group);
                    roots[..later]
                        .iter_mut()
                        .filter(|it| it.group == old)
                        .for_each(|it| it.group = new);
                }
            }
        }
    }

    fn layout_input(&mut self, name: &str, (least, greatest): (Int, Int), span: Span) -> ExprId {
        let value = self.input(INDEX, Some((least, greatest)), InputSource::Layout, span);
        if let Some(site) = self.program.inputs.last_mut() {
            site.name = name.into();
        }
        value
    }

    fn build_root(&mut self, plan: &mut Plan, position: usize) {
        let Root { pointer, element, .. } = plan.roots[position];
        let name =
            self.program.to_c(&self.build.exprs, pointer).unwrap_or_else(|| "a pointer".into());
        let least = self.least_range(plan, position);
        let own = self.own_block(plan, position, least, &name);
        plan.anchors.push(own);
        let choices = self.choices(plan, position);
        let assign = |this: &mut Self, value: ExprId| {
            let value = this.as_plain(value);
            match this.build.exprs[pointer].kind {
                ExprKind::Var(variable) => this.emit(Statement::Assign(variable, value)),
                ExprKind::Load(address, _) => {
                    let (address, access) =
                        (this.as_plain(address), Access::whole(Scalar::Pointer));
                    this.emit(Statement::Store { address, access, value });
                }
                _ => unreachable!("it is chosen"),
            }
        };
        if choices.is_empty() {
            return assign(self, own);
        }
        let value = self.layout_input(
            &format!("where `{name}` points"),
            (Int::ZERO, choices.len().into()),
            plan.span,
        );
        let (origin, default, done, mut cases) =
            (self.frame.current, self.new_node(), self.new_node(), Vec::new());
        for (number, choice) in (1..).zip(choices) {
            let target = self.new_node();
            cases.push(Case { least: Int::from(number), greatest: Int::from(number), target });
            self.resume(target);
            let value = self.chosen_pointer(choice, element, least, &name, plan.span);
            assign(self, value);
            self.go_to(done);
        }
        self.frame.nodes[origin].exit = Exit::Switch { value, cases, default };
        self.resume(default);
        assign(self, own);
        self.flow_into(done);
    }

    /// A range from the pointer that every call has, if it can be read before the pointer is set.
    fn least_range(&mut self, plan: &Plan, position: usize) -> Option<Extent> {
        let (root, later) = (&plan.roots[position], &plan.roots[position..]);
        let is_ready = |this: &Self, bound: ExprId| {
            !this.build.exprs.has_logic(bound)
                && this
                    .pointers_in(bound)
                    .iter()
                    .all(|&it| later.iter().all(|root| root.pointer != it))
        };
        let mut least: Option<Extent> = None;
        for extent in root.sure_extents() {
            let is_usable = extent.base == root.pointer
                && is_ready(self, extent.low)
                && is_ready(self, extent.high);
            match &mut least {
                None if is_usable => least = Some(extent),
                Some(known)
                    if is_usable && (known.low, known.stride) == (extent.low, extent.stride) =>
                {
                    let is_more = self.at_most(known.high, extent.high);
                    let high = self.exact_select(is_more, extent.high, known.high);
                    known.high = self.as_plain(high);
                }
                _ => {}
            }
        }
        least
    }

    /// Makes a block, and gives a pointer into it.
    fn own_block(
        &mut self,
        plan: &Plan,
        position: usize,
        least: Option<Extent>,
        name: &str,
    ) -> ExprId {
        let (root, span) = (&plan.roots[position], plan.span);
        let size = self.types().size(root.element).unwrap_or(1).max(1);
        let is_whole = |it: &(Extent, bool)| it.0.base == root.pointer && it.0.stride == size;
        // A flexible array member makes a block that is no whole number of structs.
        let unit = if root.extents.iter().all(is_whole) { size } else { 1 };
        let (most, least) = (self.most_elements(unit), least.filter(|it| it.stride % unit == 0));
        let from_zero =
            |it: &(Extent, bool)| is_whole(it) && self.build.as_truth(it.0.low) == Some(false);
        let starts_at_zero = root.extents.iter().all(from_zero);
        let is_shared = plan.roots[position + 1..].iter().any(|it| it.group == root.group);
        let is_tight = starts_at_zero && !is_shared && !plan.usage.sees_positions;
        let (zero, lowest) =
            (self.whole(0), if least.is_some() || starts_at_zero { 0 } else { -(most as i64) });
        let before = match is_tight {
            true => zero,
            false => self.layout_input(
                &format!("the elements before `{name}`"),
                (lowest.into(), most.into()),
                span,
            ),
        };
        if is_tight {
            self.note_assumption(
                "an access before the memory that a precondition calls valid is out of bounds"
                    .into(),
            );
        }
        let (mut index, mut needed) = (before, zero);
        if let Some(extent) = least {
            let (count, scale) = (self.count(extent), self.whole(extent.stride / unit));
            let [count, skipped] =
                [count, extent.low].map(|it| self.exact(BinaryOp::Multiply, it, scale));
            needed = self.exact(BinaryOp::Add, count, before);
            index = self.exact(BinaryOp::Subtract, before, skipped);
            let most = self.whole(most);
            let is_possible = self.at_most(needed, most);
            let is_possible = self.as_operand(is_possible);
            self.assume(is_possible);
        }
        let fewest =
            self.build.as_int(needed).filter(|it| **it > Int::ZERO && **it <= most.into()).cloned();
        let mut count = self.layout_input(
            &format!("the length of `{name}`"),
            (fewest.unwrap_or_default(), most.into()),
            span,
        );
        if self.build.as_int(needed).is_none() {
            let is_enough = self.at_most(needed, count);
            let greater = self.exact_select(is_enough, count, needed);
            let greater = self.build.convert(greater, INDEX);
            let greater = self.as_plain(greater);
            count = self.snapshot(greater);
        }
        let bytes = self.bytes_of(count, unit);
        let bytes = self.build.convert(bytes, self.build.address);
        let block = self.allocate(bytes, Lifetime::Heap { leak: None }, span, Some(root.element));
        if let Some(site) = self.program.allocations.last_mut() {
            site.given = Some(name.into());
        }
        let input = self.input_site(Scalar::unsigned(8), None, InputSource::Given, span);
        self.program.inputs[input].name = name.into();
        self.emit(Statement::Havoc { to: block, length: Some(bytes), input });
        if self.build.as_int(needed).is_none() {
            let is_enough = self.at_most(needed, count);
            let is_enough = self.as_operand(is_enough);
            self.assume(is_enough);
        }
        // The caller still has the block, and so all that is stored in it.
        if self.checks_leaks() {
            let holder = self.own_global(Scalar::Pointer);
            self.emit(Statement::Assign(holder, block));
        }
        let index = self.as_plain(index);
        self.build.element(block, index, unit as i64)
    }

    fn choices(&mut self, plan: &Plan, position: usize) -> Vec<Choice> {
        let (root, mut choices) = (&plan.roots[position], Vec::new());
        for (other, &anchor) in plan.roots[..position].iter().zip(&plan.anchors) {
            let size = self.types().size(other.element).unwrap_or(1);
            let spots = self
                .spots(other.element, root.element)
                .into_iter()
                .filter(|_| other.group == root.group);
            choices.extend(spots.map(|spot| Choice::Inside(anchor, Some(size), spot)));
        }
        let is_read_through =
            plan.roots.iter().any(|it| self.pointers_in(it.pointer)[1..].contains(&root.pointer));
        for (global, place) in self.globals.clone() {
            let Place::Object(object) = place else { continue };
            let is_constant = matches!(
                self.program.objects[object].storage,
                ObjectStorage::Static { read_only: true, .. }
            );
            let can_tell = !is_constant
                || plan.usage.sees_positions && root.is_written != Some(true) && !is_read_through;
            if can_tell && plan.usage.objects.contains(&object) && self.may_be_pointed_to(global) {
                let (address, ty) = (self.build.object(object), self.module.globals[global].ty);
                choices.extend(
                    self.spots(ty, root.element)
                        .into_iter()
                        .map(|it| Choice::Inside(address, None, it)),
                );
            }
        }
        if plan.roots.len() > 1 || !plan.usage.objects.is_empty() {
            self.note_assumption("pointers share memory only where their types allow it, and whole objects at a time".into());
        }
        let sure: Vec<_> = root.sure_extents().map(|extent| self.is_empty(extent)).collect();
        if sure.iter().all(|&is_empty| self.build.as_truth(is_empty) != Some(false)) {
            if sure.is_empty() || plan.usage.sees_null {
                choices.extend([Choice::Null, Choice::Dangling]);
            } else {
                self.note_assumption("an access to an array of no elements is out of bounds, even if its pointer is null".into());
            }
        }
        choices
    }

    fn chosen_pointer(
        &mut self,
        choice: Choice,
        element: Type,
        least: Option<Extent>,
        name: &str,
        span: Span,
    ) -> ExprId {
        let (mut pointer, size, Spot { offset, arrays }) = match choice {
            Choice::Inside(pointer, size, spot) => (pointer, size, spot),
            Choice::Null => return self.no_value(),
            Choice::Dangling => {
                let address = self.build.size(self.types().greatest_size());
                return self.build.convert(address, Scalar::Pointer);
            }
        };
        let name = format!("the position of `{name}`");
        let step = self.types().size(element).unwrap_or(1);
        let is_own_type = size == Some(step) || self.is_any_bytes(element);
        if let Some(size) = size {
            let stride = if is_own_type { step } else { size };
            let most = Int::from(self.most_elements(stride));
            let index = self.layout_input(&name, (-&most, most), span);
            pointer = self.build.element(pointer, index, stride as i64);
            if is_own_type {
                return pointer;
            }
        }
        pointer = self.build.member(pointer, offset);
        // A range may start at any index, and ends with the array that it is in.
        let (mut room, low) = (self.whole(1), least.map(|extent| extent.low));
        for (length, stride) in arrays {
            let index = self.layout_input(&name, (Int::ZERO, length.into()), span);
            pointer = self.build.element(pointer, index, stride as i64);
            let length = self.whole(length);
            room = if stride == step {
                self.exact(BinaryOp::Subtract, length, index)
            } else {
                self.whole(1)
            };
        }
        if let Some(extent) = least.filter(|it| it.stride == step && size.is_some())
            && low.is_some_and(|low| self.build.as_truth(low) == Some(false))
        {
            let count = self.count(extent);
            let fits = self.at_most(count, room);
            let fits = self.as_operand(fits);
            self.assume(fits);
        }
        pointer
    }

    /// What is only called readable is read-only, unless a pointer that may write is in its block.
    fn seal_roots(&mut self, plan: &Plan) {
        for (position, root) in plan.roots.iter().enumerate() {
            if !root.is_read || root.is_written == Some(true) || !self.makes(CheckKind::ReadOnly) {
                continue;
            }
            let block = self.build.base(plan.anchors[position]);
            let writers = plan.roots[position + 1..]
                .iter()
                .filter(|it| it.group == root.group && it.is_written.is_some());
            let mut ways: Vec<_> = writers.map(|it| self.same_block(it.pointer, block)).collect();
            if root.is_written.is_some() {
                ways.push(self.input(Scalar::BOOL, None, InputSource::Layout, plan.span));
            }
            let is_writable = self.any_of(&ways);
            let is_sealed = self.build.not(is_writable);
            self.when(is_sealed, &mut |this| this.emit(Statement::Seal(block)));
        }
    }
}
