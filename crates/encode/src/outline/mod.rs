//! What is settled once for a program, before any formula is made.

mod calls;
mod holders;

use invar_base::{Fuel, IndexSet, IndexVec};
use invar_ir::*;
use invar_regions::{changed_pointer, creation, has_unknown_effect, statements};

use crate::Theory;

use calls::{CallGraph, is_in_loop};
pub(crate) use calls::{Footprint, Touch};
pub(crate) use holders::{Constant, Facts};
pub(crate) use invar_regions::{
    Lane, Regions, Target, accepts, bits_of, can_carry, equated_pointers, forgotten_block,
    stored_type,
};
pub use invar_regions::{LaneId, RegionId, Site, SiteId};

/// A program's loops, live variables, calls and regions. It depends on the program alone.
pub struct Outline {
    pub(crate) map: Regions,
    pub(crate) orders: IndexVec<FunctionId, Order>,
    pub(crate) live: IndexVec<FunctionId, IndexVec<NodeId, Vec<VarId>>>,
    pub(crate) calls: CallGraph,
    pub(crate) sites: IndexVec<SiteId, SiteFacts>,
    pub(crate) uses: IndexVec<RegionId, Uses>,
    pub(crate) holders: holders::Holders,
    /// The `alloca`s of each function.
    pub(crate) allocas: IndexVec<FunctionId, Vec<SiteId>>,
    pub(crate) has_leak_checks: bool,
    /// Whether a foreign pointer or an unsupported construct may change any block's contents, and
    /// whether one may end or seal any block.
    pub(crate) may_scramble: Risk,
    pub(crate) may_ravage: Risk,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Risk {
    Never,
    /// Over bit-vectors, a variable's pointer becomes foreign if its offset has no room.
    OverBits,
    Always,
}

impl Risk {
    pub fn is_run_in(self, theory: Theory) -> bool {
        self == Self::Always || (self, theory) == (Self::OverBits, Theory::Bits)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    /// It has one block at a time, and no pointer to an earlier one is left when it makes the next.
    /// So all its blocks can have the same base.
    Fixed,
    /// Each of its blocks has a new base.
    Pooled,
}

#[derive(Clone, Copy)]
pub(crate) struct SiteFacts {
    pub placement: Placement,
    /// The size of all its blocks, if they have the same.
    pub size: Option<u64>,
}

/// What the program does with a region.
#[derive(Clone, Copy, Default)]
pub(crate) struct Uses {
    pub is_changed: bool,
    /// Some statement fills or copies into it.
    pub is_overlaid: bool,
    pub is_freed: bool,
    pub is_sealed: bool,
    /// Some check asks whether its bits are written.
    pub tracks_written: bool,
    /// Its pooled sites include one on the heap, one on the stack, one that may leak.
    pub pools_heap: bool,
    pub pools_stack: bool,
    pub pools_leaks: bool,
    /// The size of all its pooled blocks, if they have the same.
    pub pooled_size: Option<u64>,
}

impl Uses {
    pub fn has_pool(self) -> bool {
        self.pools_heap || self.pools_stack
    }

    pub fn pooled_blocks_end(self) -> bool {
        self.pools_stack || self.is_freed
    }
}

impl Outline {
    pub async fn new(program: &Program, fuel: &Fuel) -> Self {
        let is_watched = |site| Site::Allocation(site).leak(program).is_some();
        let has_leak_checks = program.allocations.indices().any(is_watched);
        let map = Regions::new(program, has_leak_checks, fuel).await;
        let (mut orders, mut live) = (IndexVec::new(), IndexVec::new());
        for function in &program.functions {
            orders.push(Order::new(function));
            let on_entry = live_on_entry(program, function);
            fuel.burn(on_entry.iter().map(|variables| 60 + variables.len() as u64).sum()).await;
            live.push(on_entry);
        }
        let mut outline = Self {
            calls: CallGraph::new(program, &map, &orders),
            sites: vec![SiteFacts { placement: Placement::Fixed, size: None }; map.sites.len()]
                .into(),
            uses: vec![Uses::default(); map.regions.len()].into(),
            holders: holders::Holders::default(),
            allocas: vec![Vec::new(); program.functions.len()].into(),
            map,
            orders,
            live,
            has_leak_checks,
            may_scramble: Risk::Never,
            may_ravage: Risk::Never,
        };
        outline.place_sites(program);
        outline.settle_holders(program, fuel).await;
        outline.note_uses(program);
        outline
    }

    /// Checks the map of regions against each statement, by rules of its own.
    pub fn is_closed(&self, program: &Program) -> bool {
        self.map.is_closed(program)
    }

    pub fn order(&self, function: FunctionId) -> &Order {
        &self.orders[function]
    }

    pub fn is_recursive(&self, function: FunctionId) -> bool {
        self.calls.is_recursive[function]
    }

    /// Whether some execution may get to a loop or a recursion.
    pub fn has_cycle(&self, program: &Program) -> bool {
        let mut reached = program.entries.iter().flat_map(|it| self.calls.reached_from(it.start));
        reached.any(|function| {
            self.is_recursive(function)
                || self.orders[function].positions.iter().any(|it| it.end.is_some())
        })
    }

    pub fn is_loop_head(&self, function: FunctionId, node: NodeId) -> bool {
        self.orders[function].position_of.get(node).is_some() && self.orders[function].is_head(node)
    }

    /// Whether an edge starts another round of the loop whose head is `to`.
    pub fn is_back_edge(&self, function: FunctionId, from: NodeId, to: NodeId) -> bool {
        let position = |node| self.orders[function].position_of.get(node);
        position(to).zip(position(from)).is_some_and(|(to, from)| to <= from)
    }

    /// The checks that a call of a function may meet, as far as the call graph tells.
    pub fn checks_from(&self, program: &Program, function: FunctionId) -> Vec<CheckId> {
        let mut checks = IndexSet::default();
        for function in self.calls.reached_from(function) {
            for (_, statement) in statements(&program.functions[function]) {
                match *statement {
                    Statement::Unsupported { effect: UnknownEffect::Everything, .. }
                    | Statement::Call { callee: Callee::Pointer { .. }, .. } => {
                        return program.checks.indices().collect();
                    }
                    Statement::Check { check, .. } | Statement::Unsupported { check, .. } => {
                        checks.insert(check);
                    }
                    Statement::Allocate { site, .. } => {
                        checks.extend(Site::Allocation(site).leak(program))
                    }
                    _ => {}
                }
            }
        }
        checks.into_iter().collect()
    }

    /// Where a site's blocks start. The program must mention it.
    pub(crate) fn start(&self, site: SiteId) -> Target {
        self.map.sites[site].expect("a site with a block is in a region")
    }

    fn place_sites(&mut self, program: &Program) {
        let mut is_kept = vec![false; self.map.regions.len()];
        let globals =
            program.variables.iter().zip(&self.map.variables).filter_map(|(it, target)| {
                target.filter(|_| matches!(it.storage, VariableStorage::Global { .. }))
            });
        let stored = self.map.regions.iter().flat_map(|it| &it.lanes).filter_map(|it| it.pointee);
        globals.chain(stored).for_each(|target| is_kept[target.region.index()] = true);

        let mut is_created = vec![false; self.sites.len()];
        for (id, function) in program.functions.iter_enumerated() {
            let held: IndexSet<RegionId> = function
                .locals
                .iter()
                .filter_map(|&it| Some(self.map.variables[it]?.region))
                .collect();
            for (node, statement) in statements(function) {
                let Some((site, _)) = creation(statement) else { continue };
                let (site_id, region) = (site.id(program), self.start(site.id(program)).region);
                let is_repeated = std::mem::replace(&mut is_created[site_id.index()], true)
                    || is_in_loop(&self.orders[id], node);
                let is_outlived = is_kept[region.index()]
                    || self.map.results[id].is_some_and(|result| result.region == region)
                    || is_repeated && held.contains(&region);
                let is_single = site.owner(program).is_some() && !self.is_recursive(id);
                if (is_repeated || !self.calls.runs_once[id]) && (!is_single || is_outlived) {
                    self.sites[site_id].placement = Placement::Pooled;
                }
                if matches!(site, Site::Allocation(_)) && !site.is_heap(program) {
                    self.allocas[id].push(site_id);
                }
            }
        }
    }

    fn note_uses(&mut self, program: &Program) {
        for (id, object) in program.objects.iter_enumerated() {
            if let ObjectStorage::Static { size, .. } = object.storage {
                self.sites[Site::Object(id).id(program)].size = Some(size);
            }
        }
        let mut is_sized = vec![false; self.sites.len()];
        for (_, statement) in program.functions.iter().flat_map(statements) {
            if let Some((site, size)) = creation(statement) {
                let size = match self.facts(program, size).constant {
                    Constant::Literal(size) => {
                        program.exprs.as_int(size).and_then(|it| it.try_into().ok())
                    }
                    _ => None,
                };
                let site = site.id(program);
                let is_first = !std::mem::replace(&mut is_sized[site.index()], true);
                self.sites[site].size = size.filter(|_| is_first || self.sites[site].size == size);
            }
            self.note_change(program, statement);
        }
        for (_, expr) in program.exprs.iter() {
            if let ExprKind::Loadable(address, _) = expr.kind {
                self.map.exprs[address]
                    .iter()
                    .for_each(|it| self.uses[it.region].tracks_written = true);
            }
        }
        for (id, facts) in self.sites.iter_enumerated() {
            if facts.placement == Placement::Pooled {
                let (site, region) = (Site::of(program, id), self.start(id).region);
                let uses = &mut self.uses[region];
                uses.pooled_size =
                    facts.size.filter(|_| !uses.has_pool() || uses.pooled_size == facts.size);
                uses.pools_heap |= site.is_heap(program);
                uses.pools_stack |= !site.is_heap(program);
                uses.pools_leaks |= site.leak(program).is_some();
            }
        }
    }

    fn note_change(&mut self, program: &Program, statement: &Statement) {
        if has_unknown_effect(statement) {
            (self.may_scramble, self.may_ravage) = (Risk::Always, Risk::Always);
        }
        let Some(pointer) = changed_pointer(program, statement) else { return };
        let is_displaced = |id| match program.exprs[id].kind {
            ExprKind::Var(variable) => self.holders.variables[variable].is_displaced,
            _ => false,
        };
        let risk = match () {
            _ if self.facts(program, pointer).may_be_foreign => Risk::Always,
            _ if program.exprs.walk(pointer).any(is_displaced) => Risk::OverBits,
            _ => Risk::Never,
        };
        let mut unused = Uses::default();
        let uses = self.map.exprs[pointer].map_or(&mut unused, |it| &mut self.uses[it.region]);
        uses.is_overlaid |= matches!(statement, Statement::Fill { .. } | Statement::Copy { .. });
        let (own, any) = match statement {
            Statement::Free(_) => (&mut uses.is_freed, &mut self.may_ravage),
            Statement::Seal(_) => (&mut uses.is_sealed, &mut self.may_ravage),
            _ => (&mut uses.is_changed, &mut self.may_scramble),
        };
        (*own, *any) = (true, risk.max(*any));
    }
}
