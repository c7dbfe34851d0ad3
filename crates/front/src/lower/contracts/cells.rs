//! Gives an entry that speaks of cells any finite heap of them: see [`GivenHeap`].
//!
//! The precondition is assumed afterwards, so all that matters here is to leave out no heap. That
//! includes cells which no parameter reaches, since a quantifier ranges over those too. A pointer to
//! anything but a cell is taken to dangle: no formula about cells can tell, and code that follows it
//! fails. What `\valid` or a comparison could tell is a listed assumption, and a side condition of
//! each stand-in.

use invar_base::{IndexSet, Int};
use invar_ir::{
    Access, BinaryOp, Callee, Comparison, Exit, ExprId, ExprKind, FunctionId, GivenCells,
    GivenHeap, GivenMember, GivenRoot, InputId, InputSource, Lifetime, Origin, Scalar, Span,
    Statement,
};

use super::functions::Callable;
use super::roots::Root;
use crate::logic::{Contract, Formula, FormulaKind, Sort};
use crate::lower::Lowerer;
use crate::lower::logic::Scene;
use crate::lower::logic::sets::Demands;
use crate::tree::RoutineId;
use crate::types::Type;

const NUMBER: Scalar = Scalar::signed(32);
const POINTER: Access = Access { ty: Scalar::Pointer, first_bit: None };
/// The table of so many cells fits in a block on each data model.
const MOST_CELLS: u32 = 1 << 28;

/// The heap of the start function that is being lowered.
pub struct Picks {
    heap: GivenHeap,
    /// The pointers to cells that are not set yet, each with the position of its type.
    waiting: Vec<(ExprId, u32)>,
    /// Those that have a block of their own, such as an array, and may be to a cell instead.
    others: Vec<(ExprId, u32)>,
    /// Once the builder has been called.
    table: Option<ExprId>,
}

impl Picks {
    pub fn has(&self, pointer: ExprId) -> bool {
        self.waiting.iter().any(|it| it.0 == pointer)
    }
}

impl Lowerer<'_, '_> {
    /// Notes the cells that a function's contract speaks of, or the code that it can run.
    pub(super) fn expect_cells(&mut self, routine: RoutineId, function: FunctionId) {
        let contract = self.module.routines[routine].contract.clone();
        let invariants = self.module.theory.type_invariants.iter().map(|it| &it.clause.formula);
        let (mut found, definitions) = (Vec::new(), &self.module.theory.definitions);
        let mut pending: Vec<&Formula> = entry_formulas(&contract).collect();
        let is_given = |&(_, ty): &(_, _)| self.has_invariant(routine, ty);
        if self.module.routines[routine].body.iter().flat_map(|it| &it.parameters).any(is_given) {
            pending.extend(invariants);
        }
        let mut is_seen = vec![false; definitions.len()];
        while let Some(formula) = pending.pop() {
            formula.any(&mut |part| {
                match part.kind {
                    FormulaKind::Heap(ty, ..) => found.push((ty, part.span)),
                    FormulaKind::Apply(id, ..)
                        if !std::mem::replace(&mut is_seen[id.index()], true) =>
                    {
                        pending.extend(definitions[id].body.as_deref());
                    }
                    _ => {}
                }
                false
            });
        }
        let mut given: IndexSet<u8> =
            found.into_iter().filter_map(|(ty, span)| self.cell_number(ty, span).ok()).collect();
        if !self.logic.heaps.types.is_empty() {
            given.extend(self.usage_from(function, &[]).cell_types);
        }
        self.logic.heaps.given = given;
    }

    /// Adds the globals that may point to a given cell.
    fn demand_globals(&mut self, demands: &mut Demands) {
        for (global, place) in self.globals.clone() {
            let ty = self.module.globals[global].ty;
            if self.given_cells_of(Sort::C(ty)).is_some() && self.is_any_on_entry(global) {
                let pointer = match place {
                    invar_ir::Place::Variable(variable) => self.read_variable(variable),
                    invar_ir::Place::Object(object) => {
                        let address = self.build.object(object);
                        self.build.load(address, POINTER)
                    }
                };
                demands.targets.extend(self.types().pointee(ty).map(|target| (pointer, target)));
            }
        }
    }

    /// Finds the pointers that are to be set to cells, and takes them out of the demands.
    pub(super) fn plan_cells(&mut self, demands: &mut Demands, span: Span) -> Option<Picks> {
        if self.logic.heaps.given.is_empty() {
            return None;
        }
        self.demand_globals(demands);
        let given = std::mem::take(&mut self.logic.heaps.given);
        let (mut all, mut others) = (Vec::new(), Vec::new());
        for (&pointer, &target) in &demands.targets {
            let position = self.known_cells(target).and_then(|it| given.get_index_of(&it));
            let has_block =
                demands.valid.iter().any(|it| self.build.base(it.extent.base) == pointer);
            if let Some(position) = position.filter(|_| self.is_chosen(pointer, demands)) {
                if has_block { &mut others } else { &mut all }.push((pointer, position as u32));
            }
        }
        demands.cells = all.iter().map(|it| it.0).collect();
        // The builder sets those that lie in cells.
        all.retain(|&(pointer, _)| match self.build.exprs[pointer].kind {
            ExprKind::Load(address, _) => !demands.cells.contains(&self.build.base(address)),
            _ => true,
        });
        for &number in &given {
            let name = &self.logic.heaps.types[usize::from(number)].1.name;
            self.note_assumption(format!(
                "each valid `{name}` that is passed in is a heap block of its own, and pointers of other types do not point into one"
            ));
        }
        let start = std::mem::take(&mut self.frame);
        let heap = self.make_builder(start.id, &given, span);
        self.frame = start;
        Some(Picks { heap, waiting: all, others, table: None })
    }

    /// Sets the pointers that can be read without any of the `unset` roots.
    pub(super) fn pick_cells(&mut self, picks: &mut Option<Picks>, unset: &[Root]) {
        let Some(Picks { heap, waiting, table, .. }) = picks else { return };
        let span = self.program.functions[heap.builder].span;
        let table = *table.get_or_insert_with(|| {
            let table = self.call_for_pointer(heap.builder, Vec::new(), span);
            let holder = self.own_global(Scalar::Pointer);
            self.emit(Statement::Assign(holder, table));
            table
        });
        for (pointer, target) in std::mem::take(waiting) {
            if self
                .pointers_in(pointer)
                .iter()
                .any(|&it| unset.iter().any(|root| root.pointer == it))
            {
                waiting.push((pointer, target));
                continue;
            }
            let name = self.program.to_c(&self.build.exprs, pointer);
            let input = self.number_site(name.unwrap_or_else(|| "a pointer".into()), true, span);
            let value = self.picked(heap.types[target as usize].pick, table, input, span);
            self.set_pointer(pointer, value);
            heap.roots.push(GivenRoot { pointer, input, target });
        }
    }

    /// Sets the rest of the pointers, once all other memory is laid out.
    pub(super) fn finish_cells(&mut self, mut picks: Option<Picks>) {
        self.pick_cells(&mut picks, &[]);
        let Some(Picks { heap, others, table: Some(table), .. }) = picks else { return };
        let span = self.program.functions[heap.builder].span;
        for (pointer, target) in others {
            let is_cell = self.input(Scalar::BOOL, None, InputSource::Layout, span);
            self.when(is_cell, &mut |this| {
                let input = this.number_site("a pointer".into(), true, span);
                let value = this.picked(heap.types[target as usize].pick, table, input, span);
                this.set_pointer(pointer, value);
            });
        }
        self.program.theory.heaps.push(heap);
    }

    /// No pointer is ever set to a global that the entry names, such as a sentinel. Where one could
    /// be, the states that are left out stand as a construct that cannot be modelled.
    pub(super) fn doubt_sentinels(&mut self, subject: FunctionId, assumed: &[ExprId], span: Span) {
        let named = self.usage_from(subject, assumed).objects;
        let is_sentinel = |&(&global, &place): &(&crate::tree::GlobalId, &invar_ir::Place)| {
            let ty = self.module.globals[global].ty;
            matches!(place, invar_ir::Place::Object(object) if named.contains(&object))
                && !self.is_any_bytes(ty)
                && self.logic.heaps.types.iter().any(|cell| !self.spots(ty, cell.0).is_empty())
        };
        let Some((&global, _)) = self.globals.iter().find(is_sentinel) else { return };
        let reason = format!(
            "Invar cannot model calls in which a list leads to `{}`, which is no heap block",
            self.module.globals[global].name.as_deref().unwrap_or("a static object")
        );
        let is_reached = self.input(Scalar::BOOL, None, InputSource::Layout, span);
        self.when(is_reached, &mut |this| {
            this.unsupported(span, reason.clone(), invar_ir::UnknownEffect::Everything);
        });
    }

    /// What a call must meet, beyond the precondition, to start in a state of the callee's entry.
    pub(super) fn cells_are_covered(
        &mut self,
        routine: RoutineId,
        function: FunctionId,
        given: &[Callable],
    ) -> Vec<ExprId> {
        if self.logic.heaps.types.is_empty() {
            return Vec::new();
        }
        let contract = self.module.routines[routine].contract.clone();
        let scene = Scene::of_call(given.iter().map(|it| it.value));
        let parts = |this: &mut Self| {
            let mut all = Vec::new();
            for behavior in &contract.behaviors {
                let guard = this.behavior_guard(behavior, &scene);
                for clause in &behavior.requires {
                    let parts = this.guarded_parts(clause, Some(&guard), &scene);
                    all.extend(parts.into_iter().filter_map(|part| part.holds.ok()));
                }
            }
            all
        };
        let checked = parts(self);
        self.expect_cells(routine, function);
        self.logic.demands = Some(Demands::default());
        given.iter().for_each(|it| self.note_pointer(it.value, Sort::C(it.ty)));
        let mut conditions = parts(self);
        let mut demands = self.logic.demands.take().unwrap_or_default();
        self.demand_globals(&mut demands);
        let with_blocks: Vec<_> =
            demands.valid.iter().map(|it| self.build.base(it.extent.base)).collect();
        let pointers = demands.targets.into_iter().filter(|it| !self.build.exprs.has_logic(it.0));
        let pointers: Vec<(ExprId, Type)> = pointers.collect();
        let named = self.usage_from(function, &conditions).objects;
        let mut places = pointers.clone();
        for (&global, &place) in &self.globals {
            if let invar_ir::Place::Object(object) = place
                && named.contains(&object)
            {
                places.push((self.build.object(object), self.module.globals[global].ty));
            }
        }
        conditions.retain(|holds| !checked.contains(holds));
        let span = self.program.functions[function].span;
        let numbers = std::mem::take(&mut self.logic.heaps.given);
        for &number in &numbers {
            let cell = self.logic.heaps.types[usize::from(number)].0;
            let (own, others): (Vec<(ExprId, Type)>, Vec<_>) =
                pointers.iter().partition(|it| self.known_cells(it.1) == Some(number));
            for &(pointer, _) in own.iter().filter(|it| !with_blocks.contains(&it.0)) {
                if given.iter().any(|it| it.value == pointer) {
                    conditions.push(self.is_cell_or_nothing(number, pointer, span));
                }
            }
            for (pointer, target) in others {
                let is_to_cell = self.known_cells(target).is_some_and(|it| numbers.contains(&it));
                if is_to_cell
                    || with_blocks.contains(&pointer)
                    || !self.spots(cell, target).is_empty()
                {
                    conditions.push(self.is_outside_cells(number, pointer, span));
                }
            }
            // A struct that is no cell can be told from a dangling pointer by its other name.
            for place in places.iter().filter(|it| !own.contains(it)) {
                if self.is_any_bytes(place.1) || self.spots(place.1, cell).is_empty() {
                    continue;
                }
                for &(pointer, _) in &own {
                    let is_inside = self.same_block(pointer, place.0);
                    conditions.push(self.build.not(is_inside));
                }
                for &holder in &numbers {
                    conditions.extend(self.links_avoid([holder, number], place.0, span));
                }
            }
        }
        conditions
    }

    /// The table that the builder returns has a row for each type, with a pointer to each cell.
    fn make_builder(&mut self, start: FunctionId, given: &IndexSet<u8>, span: Span) -> GivenHeap {
        let picks: Vec<FunctionId> =
            (0..given.len()).map(|row| self.make_pick(row, span)).collect();
        let builder = self.add_function(
            "choice of cells".into(),
            Origin::Generated,
            span,
            Some(Scalar::Pointer),
        );
        self.open_frame(builder, None);
        let rows = self.build.int(NUMBER, given.len() as u32);
        let table = self.new_row(rows, span);
        let (mut types, mut rows) = (Vec::new(), Vec::new());
        for (position, (&number, &pick)) in given.iter().zip(&picks).enumerate() {
            let (ty, cell) = self.logic.heaps.types[usize::from(number)].clone();
            let count =
                self.number_site(format!("the number of `{}` cells", cell.name), false, span);
            let length = self.drawn(count);
            let row = self.new_row(length, span);
            let address = self.slot(table, position);
            self.emit(Statement::Store { address, access: POINTER, value: row });
            let site = self.program.allocations.len_idx();
            self.for_slots(row, length, &mut |this, address| {
                let size = this.build.size(cell.size);
                let to = this.allocate(size, Lifetime::Heap { leak: None }, span, Some(ty));
                let input = this.input_site(Scalar::unsigned(8), None, InputSource::Given, span);
                this.program.inputs[input].name.clone_from(&cell.name);
                this.emit(Statement::Havoc { to, length: Some(size), input });
                this.emit(Statement::Store { address, access: POINTER, value: to });
            });
            let members = self.given_members(ty, given, span);
            types.push(GivenCells { cell, site, count, pick, members });
            rows.push((row, length));
        }
        for (cells, (row, length)) in types.iter().zip(rows) {
            self.for_slots(row, length, &mut |this, slot| {
                let cell = this.build.load(slot, POINTER);
                let cell = this.snapshot(cell);
                for &GivenMember { offset, ty, input, target, .. } in &cells.members {
                    let value = match target {
                        Some(target) => this.picked(picks[target as usize], table, input, span),
                        None => this.drawn(input),
                    };
                    let address = this.build.member(cell, offset);
                    this.emit(Statement::Store { address, access: Access::whole(ty), value });
                }
            });
        }
        self.close(Exit::Return(Some(table)));
        self.close_frame();
        GivenHeap { start, builder, types, roots: Vec::new() }
    }

    /// Where members overlap, a pointer to a cell is set and the others keep its bytes.
    fn given_members(&mut self, ty: Type, given: &IndexSet<u8>, span: Span) -> Vec<GivenMember> {
        let (leaves, mut members) = (self.leaves_of(ty), Vec::<GivenMember>::new());
        let end = |this: &Self, offset: u64, ty| offset + this.types().size(ty).unwrap_or(1);
        for leaf in &leaves {
            let pointee = self.types().pointee(leaf.ty);
            let target = pointee.and_then(|it| given.get_index_of(&self.known_cells(it)?));
            let overlaps = leaves.iter().filter(|other| {
                other.offset < end(self, leaf.offset, leaf.ty)
                    && leaf.offset < end(self, other.offset, other.ty)
            });
            let (ty, name) = (self.scalar(leaf.ty), leaf.name.clone());
            let input = match target {
                Some(_) if members.iter().any(|it| it.offset == leaf.offset) => continue,
                Some(_) => self.number_site(name.clone(), true, span),
                None if pointee.is_some() || overlaps.count() > 1 => continue,
                None => self.input_site(ty, None, InputSource::Layout, span),
            };
            self.program.inputs[input].name.clone_from(&name);
            let target = target.map(|it| it as u32);
            members.push(GivenMember { name, offset: leaf.offset, ty, input, target });
        }
        members
    }

    fn make_pick(&mut self, position: usize, span: Span) -> FunctionId {
        let result = Some(Scalar::Pointer);
        let pick = self.add_function("choice of a cell".into(), Origin::Generated, span, result);
        self.open_frame(pick, None);
        let parameters = [Scalar::Pointer, NUMBER].map(|ty| self.temporary(ty));
        self.program.functions[pick].parameters = parameters.into();
        let [table, number] = parameters.map(|it| self.read_variable(it));
        let (zero, width) = (self.build.zero(NUMBER), self.types().model.pointer_bytes());
        let is_dangling = self.build.compare(Comparison::Less, number, zero);
        self.when(is_dangling, &mut |this| {
            let address = this.build.convert(number, this.build.address);
            let nowhere = this.build.convert(address, Scalar::Pointer);
            this.close(Exit::Return(Some(nowhere)));
        });
        let slot = self.slot(table, position);
        let row = self.build.load(slot, POINTER);
        let row = self.snapshot(row);
        let past = self.build.element(row, number, width.into());
        let address = self.build.member(past, -Int::from(width));
        let (length, is_some) = (self.build.size(width.into()), self.build.is_nonzero(number));
        let is_inside = self.build.in_bounds(address, length);
        let is_cell = self.build.and(is_some, is_inside);
        self.when(is_cell, &mut |this| {
            let cell = this.build.load(address, POINTER);
            this.close(Exit::Return(Some(cell)));
        });
        let null = self.no_value();
        self.close(Exit::Return(Some(null)));
        self.close_frame();
        pick
    }

    fn number_site(&mut self, name: String, may_dangle: bool, span: Span) -> InputId {
        let least = if may_dangle { -Int::from(MOST_CELLS) } else { Int::ZERO };
        let site =
            self.input_site(NUMBER, Some((least, MOST_CELLS.into())), InputSource::Layout, span);
        self.program.inputs[site].name = name;
        site
    }

    fn drawn(&mut self, site: InputId) -> ExprId {
        let variable = self.temporary(self.program.inputs[site].ty);
        self.emit(Statement::Input(variable, site));
        self.read_variable(variable)
    }

    fn picked(&mut self, pick: FunctionId, table: ExprId, site: InputId, span: Span) -> ExprId {
        let number = self.drawn(site);
        self.call_for_pointer(pick, vec![table, number], span)
    }

    fn call_for_pointer(
        &mut self,
        function: FunctionId,
        arguments: Vec<ExprId>,
        span: Span,
    ) -> ExprId {
        let (result, callee) = (self.temporary(Scalar::Pointer), Callee::Direct(function));
        self.emit(Statement::Call { result: Some(result), callee, arguments, span });
        self.read_variable(result)
    }

    /// A block of so many pointers. As it is taken for those, it is no cell.
    fn new_row(&mut self, length: ExprId, span: Span) -> ExprId {
        let types = &mut self.module.types;
        let element = types.pointer_to(types.void);
        let size = self.bytes_of(length, self.types().model.pointer_bytes().into());
        self.allocate(size, Lifetime::Heap { leak: None }, span, Some(element))
    }

    fn slot(&mut self, row: ExprId, position: usize) -> ExprId {
        self.build.member(row, position as u64 * u64::from(self.types().model.pointer_bytes()))
    }

    /// A loop over the addresses in a row.
    fn for_slots(&mut self, row: ExprId, length: ExprId, work: &mut dyn FnMut(&mut Self, ExprId)) {
        let (counter, zero) = (self.temporary(NUMBER), self.build.zero(NUMBER));
        self.emit(Statement::Assign(counter, zero));
        let (index, one) = (self.read_variable(counter), self.build.int(NUMBER, 1));
        let [head, round, done] = [(); 3].map(|()| self.new_node());
        self.flow_into(head);
        let goes_on = self.build.compare(Comparison::Less, index, length);
        self.branch_on(goes_on, round, done);
        self.resume(round);
        let address = self.build.element(row, index, self.types().model.pointer_bytes().into());
        work(self, address);
        let next = self.build.binary(BinaryOp::Add, index, one);
        self.emit(Statement::Assign(counter, next));
        self.go_to(head);
        self.resume(done);
    }
}

/// What a start function assumes. The rest of a contract is lowered with the body.
fn entry_formulas(contract: &Contract) -> impl Iterator<Item = &Formula> {
    let clauses = contract.behaviors.iter().flat_map(|it| it.assumes.iter().chain(&it.requires));
    clauses.map(|clause| &clause.formula)
}
