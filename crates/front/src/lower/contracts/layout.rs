//! Builds the memory that an entry's precondition speaks of, out of inputs.
//!
//! Each pointer that the precondition calls valid, for all calls or for some, gets a block of any
//! size and contents. An input then chooses between that block and each other place that it may
//! point to. The precondition itself is assumed afterwards, so all that matters here is to leave out
//! no state, and to make it likely that a random one passes.

use invar_base::Int;
use invar_ir::{
    Access, BinaryOp, Case, CheckKind, Exit, ExprId, ExprKind, FunctionId, InputSource, Lifetime,
    ObjectStorage, Place, Scalar, Span, Statement,
};

use super::aliasing::{Spot, Usage};
use super::roots::Root;
use crate::logic::Sort;
use crate::lower::Lowerer;
use crate::lower::logic::sets::{Demands, Extent};
use crate::tree::{Body, Local, RoutineId, Term, TermKind};

const INDEX: Scalar = Scalar::signed(64);

const OWN_OBJECT: &str =
    "an access outside the memory that a precondition calls valid is out of bounds";
const TYPED_ALIASES: &str = "pointers that are passed in overlap only as their types allow: whole elements of one type, a member of its own type, or bytes";

/// Somewhere that a pointer may point.
enum Choice {
    /// In the object at this address, or else in any of its neighbours, which have this size.
    Inside(ExprId, Option<u64>, Spot),
    Null,
    Dangling,
}

struct Plan {
    roots: Vec<Root>,
    usage: Usage,
    /// Where each root that has been built would point in its own block.
    anchors: Vec<ExprId>,
    span: Span,
}

/// A root that is being built.
struct Building<'a> {
    plan: &'a Plan,
    position: usize,
    root: &'a Root,
    name: String,
    /// A range from the pointer that every call has.
    least: Option<Extent>,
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
            let Local { ref name, ty, span, .. } = body.declarations.locals[local];
            let source = InputSource::Parameter(position);
            if self.contracts.is_on && self.types().pointee(ty).is_some() {
                let variable =
                    self.named_temporary(name.as_deref().unwrap_or_default(), ty, Scalar::Pointer);
                let value = self.read_variable(variable);
                values.push(value);
                pointers.push((variable, value, source, span));
            } else {
                values.push(self.any_value(&Term::new(TermKind::Operand, ty, span), source));
            }
        }
        if !self.contracts.is_on {
            return values;
        }
        let (hole, given) = (self.hole(), self.callables(body, &values));
        if self.module.routines[routine].name != "main" {
            self.expect_cells(routine, subject);
        }
        self.logic.demands = Some(Demands::default());
        given.iter().for_each(|it| self.note_pointer(it.value, Sort::C(it.ty)));
        let assumed = self.assume_precondition(routine, &given);
        let source = &self.module.routines[routine];
        let (span, demands) =
            (source.span, self.logic.demands.take().filter(|_| source.name != "main"));
        let mut demands = demands.unwrap_or_default();
        let mut picks = self.plan_cells(&mut demands, span);
        let (roots, usage) = self.roots(subject, &demands, &assumed);
        pointers.retain(|pointer| picks.iter().all(|picks| !picks.has(pointer.1)));
        pointers.retain(|pointer| roots.iter().all(|root| root.pointer != pointer.1));
        let mut plan = Plan { roots, usage, anchors: Vec::new(), span };
        self.fill(hole, &mut |this| {
            for (variable, _, source, span) in pointers.drain(..) {
                let site = this.input_site(Scalar::Pointer, None, source, span);
                this.emit(Statement::Input(variable, site));
            }
            for position in 0..plan.roots.len() {
                this.pick_cells(&mut picks, &plan.roots[position..]);
                let anchor = this.build_root(&plan, position);
                plan.anchors.push(anchor);
            }
            (0..plan.roots.len()).for_each(|position| this.move_root(&plan, position));
            if picks.is_some() {
                this.finish_cells(picks.take());
                this.doubt_sentinels(subject, &assumed, span);
            }
            this.seal_roots(&plan);
        });
        values
    }

    /// `what` is followed by the pointer's name.
    fn layout_input(&mut self, building: &Building, what: &str, range: (Int, Int)) -> ExprId {
        let value = self.input(INDEX, Some(range), InputSource::Layout, building.plan.span);
        if let Some(site) = self.program.inputs.last_mut() {
            site.name = format!("{what} `{}`", building.name);
        }
        value
    }

    fn assume_at_most(&mut self, left: ExprId, right: ExprId) {
        let holds = self.at_most(left, right);
        let holds = self.as_operand(holds);
        self.assume(holds);
    }

    fn building<'a>(&mut self, plan: &'a Plan, position: usize) -> Building<'a> {
        let root = &plan.roots[position];
        let name = self.program.to_c(&self.build.exprs, root.pointer);
        let name = name.unwrap_or_else(|| "a pointer".into());
        Building { plan, position, root, name, least: self.least_range(&plan.roots[position..]) }
    }

    /// Gives where it would point in its own block.
    fn build_root(&mut self, plan: &Plan, position: usize) -> ExprId {
        let building = &self.building(plan, position);
        let (own, choices) = (self.own_block(building), self.choices(building));
        self.choose(building, choices, own);
        own
    }

    /// Lets a root point into the later ones that it can be a part of, as in `pp == &(*pp)->next`.
    /// The pointers that are read through it move with it.
    fn move_root(&mut self, plan: &Plan, position: usize) {
        let root = &plan.roots[position];
        let later = root.hosts.iter().copied().filter(|&host| host > position);
        let choices = self.places_in(plan, root, later);
        if choices.is_empty() {
            return;
        }
        // Its range may be read through it, and so change.
        let building = &Building { least: None, ..self.building(plan, position) };
        let mut carried = Vec::new();
        for other in &plan.roots[position + 1..] {
            if self.pointers_in(other.pointer).contains(&root.pointer) {
                carried.push((other, self.snapshot(other.pointer)));
            }
        }
        self.choose(building, choices, root.pointer);
        carried.into_iter().for_each(|(other, value)| self.set_root(other, value));
    }

    /// Has an input set a root to one of the choices, or else to `own`.
    fn choose(&mut self, building: &Building, choices: Vec<Choice>, own: ExprId) {
        let root = building.root;
        if choices.is_empty() {
            return self.set_root(root, own);
        }
        let value = self.layout_input(building, "the block of", (Int::ZERO, choices.len().into()));
        let (origin, default, done, mut cases) =
            (self.frame.current, self.new_node(), self.new_node(), Vec::new());
        for (number, choice) in (1..).zip(choices) {
            let target = self.new_node();
            cases.push(Case { least: Int::from(number), greatest: Int::from(number), target });
            self.resume(target);
            let pointer = self.chosen_pointer(building, choice);
            self.set_root(root, pointer);
            self.go_to(done);
        }
        self.frame.nodes[origin].exit = Exit::Switch { value, cases, default };
        self.resume(default);
        self.set_root(root, own);
        self.flow_into(done);
    }

    fn set_root(&mut self, root: &Root, value: ExprId) {
        self.set_pointer(root.pointer, value);
    }

    pub(super) fn set_pointer(&mut self, pointer: ExprId, value: ExprId) {
        let value = self.as_plain(value);
        let statement = match self.build.exprs[pointer].kind {
            ExprKind::Var(variable) => Statement::Assign(variable, value),
            ExprKind::Load(address, _) => Statement::Store {
                address: self.as_plain(address),
                access: Access::whole(Scalar::Pointer),
                value,
            },
            _ => unreachable!("its caller chooses it"),
        };
        self.emit(statement);
    }

    /// Of the first of the roots that are not set yet, if it can be read without them.
    fn least_range(&mut self, unset: &[Root]) -> Option<Extent> {
        let is_ready = |this: &Self, bound: ExprId| {
            let is_set = |&pointer: &ExprId| unset.iter().all(|root| root.pointer != pointer);
            !this.build.exprs.has_logic(bound) && this.pointers_in(bound).iter().all(is_set)
        };
        let mut least: Option<Extent> = None;
        for extent in unset[0].sure_extents() {
            if extent.base != unset[0].pointer
                || !is_ready(self, extent.low)
                || !is_ready(self, extent.high)
            {
                continue;
            }
            let known = least.get_or_insert(extent);
            if (known.low, known.stride) == (extent.low, extent.stride) && known.high != extent.high
            {
                let is_more = self.at_most(known.high, extent.high);
                let high = self.exact_select(is_more, extent.high, known.high);
                known.high = self.as_plain(high);
            }
        }
        least
    }

    /// Makes a block, and gives a pointer into it.
    fn own_block(&mut self, building: &Building) -> ExprId {
        let &Building { plan, position, root, .. } = building;
        let size = self.types().size(root.element).unwrap_or(1).max(1);
        let is_whole = |it: &(Extent, bool)| it.0.base == root.pointer && it.0.stride == size;
        let unit = match root.extents.iter().all(is_whole) {
            true if (plan.usage.sees_addresses || plan.usage.sees_extents) && size > 1 => {
                self.types().alignment(root.element)
            }
            true => size,
            // A flexible array member makes a block that is no whole number of structs.
            false => 1,
        };
        let (most, least) =
            (self.most_elements(unit), building.least.filter(|it| it.stride % unit == 0));
        let from_zero =
            |it: &(Extent, bool)| is_whole(it) && self.build.as_truth(it.0.low) == Some(false);
        let starts_at_zero = root.extents.iter().all(from_zero);
        let is_shared = plan.roots.iter().any(|other| other.hosts.contains(&position));
        let mut before = self.whole(0);
        let (mut index, mut needed) = (before, before);
        if root.is_single || starts_at_zero && !is_shared && !root.is_placed {
            self.note_assumption(OWN_OBJECT.into());
        } else {
            let step = (self.types().alignment(root.element) / unit).max(1);
            let most = Int::from(most / step);
            let lowest = if least.is_some() || starts_at_zero { Int::ZERO } else { -&most };
            let (steps, step) = (
                self.layout_input(building, "the elements before", (lowest, most)),
                self.whole(step),
            );
            before = self.exact(BinaryOp::Multiply, steps, step);
            index = before;
        }
        if let Some(extent) = least {
            let (count, scale) = (self.count(extent), self.whole(extent.stride / unit));
            let [count, skipped] =
                [count, extent.low].map(|it| self.exact(BinaryOp::Multiply, it, scale));
            needed = self.exact(BinaryOp::Add, count, before);
            index = self.exact(BinaryOp::Subtract, before, skipped);
        }
        let count = match root.is_single {
            true if root.has_elements => self.whole(1),
            true => self.layout_input(building, "the length of", (Int::ZERO, Int::ONE)),
            false => self.length_from(building, needed, most),
        };
        let block = self.given_block(building, count, unit);
        if self.build.as_int(needed).is_none() {
            self.assume_at_most(needed, count);
        }
        let index = self.as_plain(index);
        self.build.element(block, index, unit as i64)
    }

    /// Any number from `needed` to `most`, whatever input is drawn for it.
    fn length_from(&mut self, building: &Building, needed: ExprId, most: u64) -> ExprId {
        let (limit, fewest) = (self.whole(most), self.build.as_int(needed).cloned());
        self.assume_at_most(needed, limit);
        let range = (fewest.clone().unwrap_or_default().clamp(Int::ZERO, most.into()), most.into());
        let drawn = self.layout_input(building, "the length of", range);
        if fewest.is_some() {
            return drawn;
        }
        let is_enough = self.at_most(needed, drawn);
        let greater = self.exact_select(is_enough, drawn, needed);
        let greater = self.build.convert(greater, INDEX);
        let greater = self.as_operand(greater);
        self.snapshot(greater)
    }

    /// It is on the heap, so that the function may free it if it gets its start.
    fn given_block(&mut self, building: &Building, count: ExprId, unit: u64) -> ExprId {
        let (bytes, span) = (self.bytes_of(count, unit), building.plan.span);
        let bytes = self.build.convert(bytes, self.build.address);
        let block =
            self.allocate(bytes, Lifetime::Heap { leak: None }, span, Some(building.root.element));
        if let Some(site) = self.program.allocations.last_mut() {
            site.given = Some(building.name.clone());
        }
        let input = self.input_site(Scalar::unsigned(8), None, InputSource::Given, span);
        self.program.inputs[input].name.clone_from(&building.name);
        self.emit(Statement::Havoc { to: block, length: Some(bytes), input });
        // The caller still has the block, and so all that is stored in it.
        if self.checks_leaks() {
            let holder = self.own_global(Scalar::Pointer);
            self.emit(Statement::Assign(holder, block));
        }
        block
    }

    fn places_in(
        &self,
        plan: &Plan,
        root: &Root,
        hosts: impl Iterator<Item = usize>,
    ) -> Vec<Choice> {
        let mut choices = Vec::new();
        for position in hosts {
            let (host, anchor) = (&plan.roots[position], plan.anchors[position]);
            let size = (!host.is_single).then(|| self.types().size(host.element).unwrap_or(1));
            let spots = self.spots(host.element, root.element).into_iter();
            choices.extend(spots.map(|spot| Choice::Inside(anchor, size, spot)));
        }
        choices
    }

    fn choices(&mut self, &Building { plan, position, root, .. }: &Building) -> Vec<Choice> {
        let earlier = root.hosts.iter().copied().filter(|&host| host < position);
        let (mut choices, mut has_company) =
            (self.places_in(plan, root, earlier), plan.roots.len() > 1);
        let is_read_through =
            plan.roots.iter().any(|it| self.pointers_in(it.pointer)[1..].contains(&root.pointer));
        let can_be_constant = (root.is_placed || plan.usage.sees_equality)
            && root.is_written != Some(true)
            && !is_read_through;
        for (&global, &place) in &self.globals {
            if let Place::Object(object) = place
                && let ObjectStorage::Static { read_only, .. } =
                    self.program.objects[object].storage
                && (!read_only || can_be_constant)
                && plan.usage.objects.contains(&object)
                && self.may_be_pointed_to(global)
            {
                let spots = self.spots(self.module.globals[global].ty, root.element).into_iter();
                let address = self.build.object(object);
                choices.extend(spots.map(|spot| Choice::Inside(address, None, spot)));
                has_company = true;
            }
        }
        if has_company {
            self.note_assumption(TYPED_ALIASES.into());
        }
        if !root.has_elements && (root.sure_extents().next().is_none() || plan.usage.sees_null) {
            choices.extend([Choice::Null, Choice::Dangling]);
        } else if !root.has_elements {
            self.note_assumption(OWN_OBJECT.into());
        }
        choices
    }

    fn chosen_pointer(&mut self, building: &Building, choice: Choice) -> ExprId {
        let (mut pointer, size, spot) = match choice {
            Choice::Inside(pointer, size, spot) => (pointer, size, spot),
            Choice::Null => return self.no_value(),
            Choice::Dangling => {
                let address = self.build.size(self.types().greatest_size());
                return self.build.convert(address, Scalar::Pointer);
            }
        };
        let element = building.root.element;
        if let Some(size) = size {
            let is_bytes = self.is_any_bytes(element);
            let stride = if is_bytes { 1 } else { size };
            let most = Int::from(self.most_elements(stride));
            let index = self.layout_input(building, "the position of", (-&most, most));
            pointer = self.build.element(pointer, index, stride as i64);
            if is_bytes {
                return pointer;
            }
        }
        pointer = self.build.member(pointer, spot.offset);
        let mut room = self.whole(1);
        for &(length, stride) in &spot.arrays {
            let index = self.layout_input(building, "the position of", (Int::ZERO, length.into()));
            pointer = self.build.element(pointer, index, stride as i64);
            let length = self.whole(length);
            room = self.exact(BinaryOp::Subtract, length, index);
        }
        // A range that starts in a member ends with it.
        let room = match spot.dimensions_of_member {
            Some(0) => self.whole(1),
            Some(1) => room,
            _ => return pointer,
        };
        let is_from_start = |it: &Extent| {
            Some(it.stride) == self.types().size(element)
                && self.build.as_truth(it.low) == Some(false)
        };
        if let Some(extent) = building.least.filter(is_from_start) {
            let count = self.count(extent);
            self.assume_at_most(count, room);
        }
        pointer
    }

    /// What is only called readable may be read-only, unless a pointer that may write is in its
    /// block. It may also be writable, and so change through a pointer that has no block here.
    fn seal_roots(&mut self, plan: &Plan) {
        for (position, root) in plan.roots.iter().enumerate() {
            if !root.is_read || root.is_written == Some(true) || !self.makes(CheckKind::ReadOnly) {
                continue;
            }
            let block = self.build.base(plan.anchors[position]);
            let writers = plan
                .roots
                .iter()
                .filter(|it| it.hosts.contains(&position) && it.is_written.is_some());
            let mut ways: Vec<_> = writers.map(|it| self.same_block(it.pointer, block)).collect();
            ways.push(self.input(Scalar::BOOL, None, InputSource::Layout, plan.span));
            let is_writable = self.any_of(&ways);
            let is_sealed = self.build.not(is_writable);
            self.when(is_sealed, &mut |this| this.emit(Statement::Seal(block)));
        }
    }
}
