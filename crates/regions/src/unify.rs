//! The points-to analysis that draws the map of regions.
//!
//! It unifies as Steensgaard's does ("Points-to analysis in almost linear time", 1996), over
//! classes that keep their members' offsets, as in Lattner and Adve's data structure analysis. Two
//! offsets that must agree shorten the class's period, and do not collapse it. An integer joins a
//! class only once an address flows into it.
//!
//! A round goes over all statements, and then joins what overlapping accesses hold. Rounds repeat
//! until nothing changes. After a fixed number, all is put into one class, which is closed at once.

use invar_base::{Fuel, IndexMap, IndexVec};
use invar_ir::*;
use invar_lattices::gcd;

use crate::map::*;
use crate::statements::operands;

const MOST_ROUNDS: u32 = 64;

struct Class {
    parent: RegionId,
    /// What a coordinate gains in the parent's.
    shift: i64,
    size: u32,
    period: i64,
    is_rebased: bool,
}

/// A load or a store.
struct Slot {
    place: Target,
    access: Access,
    is_load: bool,
    holder: usize,
}

/// Until the end, the region of a [`Target`] is a class.
struct Unifier<'a> {
    program: &'a Program,
    classes: IndexVec<RegionId, Class>,
    /// For the variables, the results, the sites, the bound variables, and then the rest.
    holders: Vec<Option<Target>>,
    /// By address expression, or else by object and offset.
    slots: IndexMap<(u32, Option<u64>, Access), Slot>,
    exprs: IndexVec<ExprId, Option<Target>>,
    /// The functions whose addresses are taken.
    pointed_at: Vec<FunctionId>,
    /// Calls through pointers into one class share holders, so that each need not meet each callee:
    /// this one for the result, and those after it for the arguments.
    indirect_calls: IndexMap<(RegionId, CallTypes), usize>,
    keeps_all_pointers: bool,
    has_changed: bool,
    work: u64,
}

pub(crate) async fn regions(program: &Program, keeps_all_pointers: bool, fuel: &Fuel) -> Regions {
    let holders = program.variables.len()
        + program.functions.len()
        + Site::count(program)
        + program.theory.bound.len();
    let mut unifier = Unifier {
        program,
        classes: IndexVec::new(),
        holders: vec![None; holders],
        slots: IndexMap::default(),
        exprs: program.exprs.iter().map(|_| None).collect(),
        pointed_at: Vec::new(),
        indirect_calls: IndexMap::default(),
        keeps_all_pointers,
        has_changed: false,
        work: 0,
    };
    let mut round = 0;
    loop {
        round += 1;
        if round == MOST_ROUNDS {
            unifier.collapse_everything();
        }
        unifier.initial_values();
        unifier.theory();
        for (id, function) in program.functions.iter_enumerated() {
            for node in &function.nodes {
                unifier.node(id, node);
                fuel.burn(std::mem::take(&mut unifier.work)).await;
            }
        }
        unifier.link_indirect_calls();
        let regions = unifier.cut_lanes();
        if !std::mem::take(&mut unifier.has_changed) {
            return unifier.freeze(regions);
        }
    }
}

impl Unifier<'_> {
    fn result(&self, function: FunctionId) -> usize {
        self.program.variables.len() + function.index()
    }

    fn first_site(&self) -> usize {
        self.program.variables.len() + self.program.functions.len()
    }

    fn bound(&self, bound: BoundId) -> usize {
        self.first_site() + Site::count(self.program) + bound.index()
    }

    fn root(&self, mut target: Target) -> Target {
        while self.classes[target.region].parent != target.region {
            let class = &self.classes[target.region];
            (target.region, target.offset) = (class.parent, target.offset + class.shift);
        }
        target
    }

    /// What a holder of pointers points to: a new class, if nothing is known yet.
    fn demand(&mut self, holder: usize) -> Target {
        self.holders[holder].unwrap_or_else(|| {
            let parent = self.classes.next_idx();
            self.classes.push(Class { parent, shift: 0, size: 1, period: 0, is_rebased: false });
            let target = Target { region: parent, offset: 0, is_vague: false };
            (self.holders[holder], self.has_changed) = (Some(target), true);
            target
        })
    }

    fn read(&mut self, holder: usize, ty: Scalar) -> Option<Target> {
        if ty == Scalar::Pointer { Some(self.demand(holder)) } else { self.holders[holder] }
    }

    fn site(&mut self, site: Site) -> Target {
        let holder = self.first_site() + site.id(self.program).index();
        if let (Site::Function(function), None) = (site, self.holders[holder]) {
            self.pointed_at.push(function);
        }
        let start = self.demand(holder);
        if self.classes[self.root(start).region].is_rebased {
            self.rebase(start);
        }
        start
    }

    /// Makes coordinates that lie this far apart the same.
    fn fold(&mut self, target: Target, distance: i64) {
        let root = self.root(target).region;
        let class = &mut self.classes[root];
        let mut period = gcd(class.period as u128, distance.unsigned_abs().into());
        if period > LARGEST_DISPLACEMENT as u128 {
            period = gcd(period, LARGEST_DISPLACEMENT as u128);
        }
        self.has_changed |= std::mem::replace(&mut class.period, period as i64) != period as i64;
    }

    /// An offset that has been an integer is known only modulo a power of two, since it may wrap.
    fn rebase(&mut self, target: Target) {
        let root = self.root(target);
        let class = &mut self.classes[root.region];
        self.has_changed |= !std::mem::replace(&mut class.is_rebased, true);
        if target.is_vague {
            self.fold(target, 1);
        } else if class.period != 0 || is_far(root, self.program.data_model) {
            self.fold(target, LARGEST_DISPLACEMENT);
        }
    }

    fn unify(&mut self, a: Target, b: Target) {
        let (mut a, mut b) = (self.root(a), self.root(b));
        if a.region == b.region {
            if !a.is_vague && !b.is_vague {
                self.fold(a, a.offset - b.offset);
            }
            return;
        }
        if self.classes[a.region].size < self.classes[b.region].size {
            std::mem::swap(&mut a, &mut b);
        }
        let child = &mut self.classes[b.region];
        (child.parent, child.shift) = (a.region, a.offset - b.offset);
        let (size, period, is_rebased) = (child.size, child.period, child.is_rebased);
        self.classes[a.region].size += size;
        self.classes[a.region].is_rebased |= is_rebased;
        self.fold(a, period);
        self.has_changed = true;
    }

    fn flow(&mut self, holder: usize, value: Option<Target>) {
        let Some(value) = value else { return };
        match &mut self.holders[holder] {
            Some(held) => {
                self.has_changed |= value.is_vague && !held.is_vague;
                held.is_vague |= value.is_vague;
                let held = *held;
                self.unify(held, value);
            }
            empty => (*empty, self.has_changed) = (Some(value), true),
        }
    }

    /// What memory holds has an offset, since it may be loaded as a pointer.
    fn store(&mut self, holder: usize, value: Option<Target>) {
        if let Some(vague) = value.filter(|value| value.is_vague) {
            self.fold(vague, 1);
        }
        self.flow(holder, value.map(|value| Target { is_vague: false, ..value }));
    }

    fn slot(&mut self, key: (u32, Option<u64>, Access), place: Target, is_load: bool) -> usize {
        let slot = self.slots.entry(key).or_insert_with(|| {
            self.holders.push(None);
            Slot { place, access: key.2, is_load, holder: self.holders.len() - 1 }
        });
        (slot.place, slot.is_load) = (place, slot.is_load || is_load);
        slot.holder
    }

    fn access(&mut self, address: ExprId, access: Access, is_load: bool) -> Option<usize> {
        let place = self.expr(address)?;
        Some(self.slot((address.raw(), None, access), place, is_load))
    }

    fn expr(&mut self, id: ExprId) -> Option<Target> {
        self.work += 2;
        let ty = self.program.exprs[id].ty;
        self.exprs[id] = self.evaluate(id).filter(|_| can_carry(ty));
        self.exprs[id]
    }

    fn evaluate(&mut self, id: ExprId) -> Option<Target> {
        let program = self.program;
        let Expr { ty, ref kind } = program.exprs[id];
        let is_wide = |ty| is_address_wide(ty, program.data_model);
        let vague = |target| Target { is_vague: true, ..target };
        match *kind {
            ExprKind::Var(variable) => self.read(variable.index(), ty),
            ExprKind::Object(object) => Some(self.site(Site::Object(object))),
            ExprKind::Function(function) => Some(self.site(Site::Function(function))),
            ExprKind::Load(address, access) | ExprKind::Loadable(address, access) => {
                let holder = self.access(address, access, true)?;
                self.read(holder, ty)
            }
            ExprKind::Element { base, index, stride } => {
                self.expr(index);
                let mut target = self.expr(base)?;
                match displacement(&program.exprs, index, stride) {
                    Some(bytes) => target.offset += bytes,
                    None => self.fold(target, stride),
                }
                Some(target)
            }
            ExprKind::Select(condition, then, otherwise) => {
                self.expr(condition);
                let (a, b) = (self.expr(then), self.expr(otherwise));
                let Some((a, b)) = a.zip(b) else { return a.or(b) };
                self.unify(a, b);
                Some(Target { is_vague: a.is_vague || b.is_vague, ..a })
            }
            ExprKind::Convert(operand) => {
                let target = self.expr(operand)?;
                if ty == Scalar::Pointer {
                    self.rebase(target);
                    return Some(Target { is_vague: false, ..target });
                }
                Some(if is_wide(ty) && is_wide(program.exprs[operand].ty) {
                    target
                } else {
                    vague(target)
                })
            }
            ExprKind::Unary(_, operand) => self.expr(operand).map(vague),
            ExprKind::Binary(op, left, right) => {
                let (mut target, other, sign) = match (self.expr(left), self.expr(right), op) {
                    (Some(a), Some(b), _) => {
                        self.unify(vague(a), b);
                        return Some(vague(a));
                    }
                    (Some(a), _, BinaryOp::Add) if is_wide(ty) => (a, right, 1),
                    (_, Some(b), BinaryOp::Add) if is_wide(ty) => (b, left, 1),
                    (Some(a), _, BinaryOp::Subtract) if is_wide(ty) => (a, right, -1),
                    (a, b, _) => return a.or(b).map(vague),
                };
                match (addend(program, other), factor(&program.exprs, other)) {
                    (Some(bytes), _) => target.offset += sign * bytes,
                    (None, 1) => target.is_vague = true,
                    (None, factor) => self.fold(target, factor),
                }
                Some(target)
            }
            ExprKind::Logic(Logic::At(_, operand)) => self.expr(operand),
            ExprKind::Logic(Logic::Bound(bound)) => self.read(self.bound(bound), ty),
            ExprKind::Logic(Logic::Apply(definition, _, arguments)) => {
                let parameters = &program.theory.definitions[definition].parameters;
                for (&parameter, argument) in
                    parameters.iter().zip(program.exprs.arguments(arguments))
                {
                    let value = self
                        .expr(argument)
                        .filter(|_| program.exprs[argument].ty == Scalar::Pointer);
                    self.flow(self.bound(parameter), value);
                }
                None
            }
            _ => {
                placed_operands(&program.exprs, kind).into_iter().for_each(|it| _ = self.expr(it));
                None
            }
        }
    }

    fn initial_values(&mut self) {
        let program = self.program;
        for (id, variable) in program.variables.iter_enumerated() {
            if let VariableStorage::Global { initial } = variable.storage {
                let value = self.expr(initial);
                self.flow(id.index(), value);
            }
        }
        for (id, object) in program.objects.iter_enumerated() {
            let ObjectStorage::Static { initial, .. } = &object.storage else { continue };
            for part in initial {
                let Initial::Value { offset, access, value } = *part else { continue };
                let Some(value) = self.expr(value) else { continue };
                let mut place = self.site(Site::Object(id));
                match i64::try_from(offset).ok().filter(|&bytes| bytes <= LARGEST_DISPLACEMENT) {
                    Some(bytes) => place.offset += bytes,
                    None => self.fold(place, 1),
                }
                let holder = self.slot((id.raw(), Some(offset), access), place, false);
                self.store(holder, Some(value));
            }
        }
    }

    /// Gives lanes to what definitions and laws read. Each such read is checked against them anew.
    fn theory(&mut self) {
        let theory = &self.program.theory;
        let bodies = theory.definitions.iter().filter_map(|definition| definition.body);
        bodies.chain(theory.laws.iter().map(|law| law.formula)).for_each(|it| _ = self.expr(it));
    }

    fn node(&mut self, function: FunctionId, node: &Node) {
        for statement in &node.statements {
            operands(self.program, statement)
                .into_iter()
                .for_each(|operand| _ = self.expr(operand));
            self.statement(statement);
        }
        let value = node.exit.operand().and_then(|operand| self.expr(operand));
        if let Exit::Return(_) = node.exit {
            self.flow(self.result(function), value);
        }
    }

    fn statement(&mut self, statement: &Statement) {
        self.work += 6;
        match *statement {
            Statement::Assign(variable, value) => self.flow(variable.index(), self.exprs[value]),
            Statement::Store { address, access, value } => {
                if let Some(holder) = self.access(address, access, false) {
                    self.store(holder, self.exprs[value]);
                }
            }
            Statement::Copy { to, from, .. } => {
                if let Some((to, from)) = self.exprs[to].zip(self.exprs[from]) {
                    self.unify(to, from);
                }
            }
            Statement::Assume(condition) => {
                let sides = equated_pointers(&self.program.exprs, condition);
                if let Some([Some(a), Some(b)]) = sides.map(|sides| sides.map(|it| self.expr(it))) {
                    self.unify(a, b);
                }
            }
            Statement::Enter { object, .. } => _ = self.site(Site::Object(object)),
            Statement::Allocate { result, site, .. } => {
                let start = self.site(Site::Allocation(site));
                self.flow(result.index(), Some(start));
            }
            Statement::Call { result, callee: Callee::Direct(callee), ref arguments, .. } => {
                self.call(callee, arguments, result);
            }
            Statement::Call {
                result,
                callee: Callee::Pointer { target, .. },
                ref arguments,
                ..
            } => {
                let Some(target) = self.exprs[target] else { return };
                let key =
                    (self.root(target).region, CallTypes::new(self.program, arguments, result));
                let first = *self.indirect_calls.entry(key).or_insert_with(|| {
                    self.holders.resize(self.holders.len() + 1 + arguments.len(), None);
                    self.holders.len() - 1 - arguments.len()
                });
                for (index, &argument) in arguments.iter().enumerate() {
                    self.flow(first + 1 + index, self.exprs[argument]);
                }
                result.into_iter().for_each(|it| self.flow(it.index(), self.holders[first]));
            }
            _ => {}
        }
    }

    fn call(&mut self, callee: FunctionId, arguments: &[ExprId], result: Option<VarId>) {
        let function = &self.program.functions[callee];
        for (parameter, &argument) in function.parameters.iter().zip(arguments) {
            self.flow(parameter.index(), self.exprs[argument]);
        }
        if let Some((result, ty)) = result.zip(function.result) {
            let value = self.read(self.result(callee), ty);
            self.flow(result.index(), value);
        }
    }

    /// Passes the values of the calls through pointers to and from the functions that they may call.
    fn link_indirect_calls(&mut self) {
        let (program, mut callees) = (self.program, Vec::new());
        for function in self.pointed_at.clone() {
            let start = self.site(Site::Function(function));
            callees.push((self.root(start).region, function));
        }
        callees.sort_unstable();
        let calls = std::mem::take(&mut self.indirect_calls);
        for ((class, types), &first) in &calls {
            let rest = &callees[callees.partition_point(|it| it.0 < *class)..];
            for &(_, callee) in rest.iter().take_while(|it| it.0 == *class) {
                self.work += 2;
                if !types.fits(program, callee) {
                    continue;
                }
                let function = &program.functions[callee];
                for (index, parameter) in function.parameters.iter().enumerate() {
                    self.flow(parameter.index(), self.holders[first + 1 + index]);
                }
                if let Some(ty) = types.result.and(function.result) {
                    let value = self.read(self.result(callee), ty);
                    self.flow(first, value);
                }
            }
        }
        self.indirect_calls = calls;
    }

    /// Cuts each class into lanes, and joins what the accesses to each lane hold.
    fn cut_lanes(&mut self) -> IndexVec<RegionId, Region> {
        let mut members: IndexVec<RegionId, Vec<(usize, i64)>> =
            self.classes.iter().map(|_| Vec::new()).collect();
        for (index, slot) in self.slots.values().enumerate() {
            let place = self.root(slot.place);
            let start = 8 * place.offset + i64::from(slot.access.first_bit.unwrap_or(0));
            members[place.region].push((index, start));
        }
        self.work += 40 * self.slots.len() as u64 + 4 * self.classes.len() as u64;
        members.iter_enumerated().map(|(class, slots)| self.cut_class(class, slots)).collect()
    }

    fn cut_class(&mut self, class: RegionId, slots: &[(usize, i64)]) -> Region {
        let model = self.program.data_model;
        let mut region = Region { period: self.classes[class].period, ..Region::default() };
        let (period, mut cuts) = (8 * region.period, Vec::new());
        for &(slot, start) in slots {
            let end = start + i64::from(bits_of(stored_type(self.slots[slot].access), model));
            cuts.extend([start, end].map(|cut| cut.checked_rem_euclid(period).unwrap_or(cut)));
        }
        cuts.sort_unstable();
        cuts.dedup();
        cuts.extend(cuts.first().filter(|_| period != 0).map(|first| first + period));
        for pair in cuts.windows(2) {
            let (start, bits) = (pair[0], pair[1] - pair[0]);
            region.lanes.push(Lane {
                start,
                bits,
                ty: Scalar::unsigned(bits as u8),
                pointee: None,
            });
        }

        // For each lane: the type that its accesses agree on, and whether any of them is a load.
        let mut uses: IndexVec<LaneId, (Option<Scalar>, bool)> =
            region.lanes.iter().map(|_| (None, false)).collect();
        for &(slot, start) in slots.iter().chain(slots) {
            let Slot { access, is_load, holder, .. } = self.slots[slot];
            let ty = stored_type(access);
            let elements = region.elements(start, bits_of(ty, model).into());
            for &(id, _) in &elements {
                let (lane, (agreed, is_loaded)) = (&mut region.lanes[id], &mut uses[id]);
                let is_machine = |ty| matches!(ty, Scalar::Int { .. });
                *agreed = Some(match *agreed {
                    _ if elements.len() > 1 => lane.ty,
                    Some(other) if other == ty || is_machine(other) && is_machine(ty) => other,
                    Some(_) => lane.ty,
                    None => ty,
                });
                *is_loaded |= is_load;
                self.flow(holder, lane.pointee);
                lane.pointee = self.holders[holder];
                if let Some(pointee) = lane.pointee.filter(|_| *agreed != Some(Scalar::Pointer)) {
                    self.rebase(Target { is_vague: elements.len() > 1, ..pointee });
                }
            }
        }
        let lanes = std::mem::take(&mut region.lanes);
        for (lane, (agreed, is_loaded)) in lanes.into_iter().zip(uses) {
            let is_kept = is_loaded || self.keeps_all_pointers && lane.pointee.is_some();
            region.lanes.extend(agreed.filter(|_| is_kept).map(|ty| Lane { ty, ..lane }));
        }
        region
    }

    fn collapse_everything(&mut self) {
        self.holders.push(None);
        let all = self.demand(self.holders.len() - 1);
        self.fold(all, 1);
        for holder in 0..self.holders.len() {
            let is_site = (self.first_site()..self.first_site() + Site::count(self.program))
                .contains(&holder);
            if !is_site || self.holders[holder].is_some() {
                self.flow(holder, Some(all));
            }
        }
    }

    fn freeze(self, mut regions: IndexVec<RegionId, Region>) -> Regions {
        let settle = |target: &Option<Target>| target.map(|target| self.root(target));
        let (variables, rest) = self.holders.split_at(self.program.variables.len());
        let (results, rest) = rest.split_at(self.program.functions.len());
        let sites: IndexVec<SiteId, _> =
            rest[..Site::count(self.program)].iter().map(settle).collect();
        for (region, class) in regions.iter_mut().zip(&self.classes) {
            region.is_rebased = class.is_rebased;
            region.lanes.iter_mut().for_each(|lane| lane.pointee = settle(&lane.pointee));
        }
        for (site, start) in sites.iter_enumerated() {
            start.iter().for_each(|start| regions[start.region].sites.push(site));
        }
        Regions {
            regions,
            sites,
            variables: variables.iter().map(settle).collect(),
            results: results.iter().map(settle).collect(),
            exprs: self.exprs.iter().map(settle).collect(),
        }
    }
}
