//! Static single assignment (Cytron et al., 1991) as a view of the program, which stays as it is.
//!
//! Points are numbered in a preorder of each function's dominator tree, so a definition dominates a
//! range of them. In place of renaming, each *slot* has a timeline of the values that it takes over
//! those ranges, which says what reaches any point, whether or not the slot is read there.
//!
//! A slot is a variable, a local object (which `Enter` and `Leave` define), or the *epoch*, which
//! each call that may write a global defines. A global's definition counts only in its own epoch.

use std::ops::Range;

use invar_base::IndexVec;
use invar_ir::*;
use invar_transform::Lists;
use invar_transform::dominators::{dominators, frontiers, reverse_postorder};

use crate::survey::Who;
use crate::work::{Work, contains, operands_at, visit_places};

/// A node has one point for its phis, one before each statement, and one before its exit.
pub type Point = u32;
/// Below [`Ssa::slots`], it is what that slot has at the start of a function.
pub type ValueId = u32;

const NONE: u32 = u32::MAX;
/// Past this many steps for each point, and [`SPARE_STEPS`], a program is left as it is.
const MOST_STEPS_A_POINT: u64 = 64;
const SPARE_STEPS: u64 = 1 << 19;

pub struct Value {
    pub slot: u32,
    pub point: Point,
    /// For a phi, its part of [`Ssa::operands`].
    operands: Range<u32>,
    /// Another phi of the same node.
    next_phi: ValueId,
    /// For an object, whether it may have no live block.
    pub may_be_unwritten: bool,
}

struct Site {
    function: FunctionId,
    node: NodeId,
    first_phi: ValueId,
    /// For a node's first point, whether an edge goes back to it.
    is_head: bool,
}

#[derive(Clone, Default)]
struct Slot {
    /// Each value reaches from its point to that of the next.
    timeline: Vec<(Point, ValueId)>,
    is_global: bool,
    /// The function that alone writes it, and that no call can re-enter.
    keeper: Option<FunctionId>,
    /// While a function is being added: its definitions there, and its first and last read.
    definitions: Vec<ValueId>,
    reads: Option<(Point, Point)>,
}

#[derive(Default)]
pub struct Ssa {
    pub values: Vec<Value>,
    /// The functions that it covers, with their nodes in the order of their points.
    pub nodes: Vec<(FunctionId, Vec<NodeId>)>,
    /// For each phi, the value that comes from each predecessor.
    operands: Vec<(NodeId, ValueId)>,
    first: IndexVec<FunctionId, IndexVec<NodeId, Point>>,
    sites: Vec<Site>,
    slots: Vec<Slot>,
    variables: u32,
    is_open: bool,
    steps: u64,
}

/// The dominator tree of the function that is being added.
struct Tree {
    id: FunctionId,
    predecessors: Lists<u32>,
    frontiers: Lists<u32>,
    /// The point after all that each node dominates.
    ends: Vec<Point>,
    /// The last slot that was given a phi at each node.
    marks: Vec<u32>,
}

/// The variable that a check or an assumption lets only written values of pass.
pub fn confirmed(exprs: &Exprs, statement: &Statement) -> Option<VarId> {
    let (Statement::Check { holds, .. } | Statement::Assume(holds)) = *statement else {
        return None;
    };
    if let ExprKind::Written(variable) = exprs[holds].kind { Some(variable) } else { None }
}

/// What a statement gives a new value.
pub fn defined(exprs: &Exprs, statement: &Statement) -> Option<Place> {
    match *statement {
        Statement::Enter { object, .. } | Statement::Leave(object) => Some(Place::Object(object)),
        _ => statement.target().or(confirmed(exprs, statement)).map(Place::Variable),
    }
}

impl Ssa {
    /// Surveys the program too. `None` if it is best left as it is.
    pub async fn of_program(work: &mut Work<'_>) -> Option<Self> {
        work.survey();
        Self::new(work, &work.survey.functions).await.filter(|_| !work.survey.is_wild)
    }

    pub async fn new(work: &Work<'_>, functions: &[FunctionId]) -> Option<Self> {
        let (program, survey) = (&work.derived.program, &work.survey);
        let count = program.variables.len() + program.objects.len() + 1;
        let start = |slot| Value {
            slot,
            point: NONE,
            operands: 0..0,
            next_phi: NONE,
            may_be_unwritten: true,
        };
        let mut ssa = Self {
            values: (0..count as u32).map(start).collect(),
            first: program.functions.iter().map(|_| IndexVec::new()).collect(),
            slots: vec![Slot::default(); count],
            variables: program.variables.len() as u32,
            is_open: survey.is_open,
            ..Self::default()
        };
        for (id, &writer) in survey.writers.iter_enumerated() {
            if let VariableStorage::Global { .. } = program.variables[id].storage {
                let slot = &mut ssa.slots[id.index()];
                slot.is_global = true;
                ssa.values[id.index()].may_be_unwritten = survey.may_be_unset[id];
                if let Who::Only(function) = writer {
                    slot.keeper = Some(function).filter(|_| !survey.calls[function].is_recursive);
                }
            }
        }
        work.fuel.charge(2 * count as u64);
        for &id in functions {
            let (points, steps) = (ssa.sites.len(), ssa.steps);
            ssa.add_function(work, id)?;
            work.fuel.burn(12 * (ssa.sites.len() - points) as u64 + 3 * (ssa.steps - steps)).await;
        }
        Some(ssa)
    }

    /// `None` if the frontiers are too large.
    fn number(&mut self, id: FunctionId, function: &Function) -> Option<Tree> {
        let count = function.nodes.len();
        let graph = |nodes: &mut dyn Iterator<Item = usize>| {
            let (mut edges, mut last) = (Vec::new(), vec![usize::MAX; count]);
            for node in nodes {
                for next in function.nodes.raw[node].exit.successors() {
                    let is_new = std::mem::replace(&mut last[next.index()], node) != node;
                    edges.extend(is_new.then_some((node as u32, next.raw())));
                }
            }
            Lists::new(count, &edges)
        };
        let order = reverse_postorder(&graph(&mut (0..count)));
        let successors = graph(&mut order.iter().copied());
        let predecessors = successors.reversed();
        let mut parent = dominators(0, &successors, &predecessors);
        parent[0] = 0;
        let frontiers = frontiers(&parent, &predecessors)?;
        let own = |node: usize| function.nodes.raw[node].statements.len() as u32 + 2;
        let mut sizes: Vec<u32> = (0..count).map(own).collect();
        order[1..].iter().rev().for_each(|&node| sizes[parent[node]] += sizes[node]);
        // Children are placed in reverse postorder, so only an edge that closes a cycle goes back.
        let (base, mut first, mut ends) = (self.sites.len(), vec![NONE; count], vec![0; count]);
        let mut at = vec![NONE; sizes[0] as usize];
        for &node in &order {
            first[node] = if node == 0 { base as u32 } else { ends[parent[node]] };
            ends[parent[node]] += sizes[node];
            ends[node] = first[node] + own(node);
            at[first[node] as usize - base] = node as u32;
        }
        let nodes: Vec<NodeId> =
            at.into_iter().filter(|&it| it != NONE).map(NodeId::from_raw).collect();
        for &node in &nodes {
            let is_head = predecessors[node.index()]
                .iter()
                .any(|&it| first[it as usize] >= first[node.index()]);
            let site = |_| Site { function: id, node, first_phi: NONE, is_head };
            self.sites.extend((0..own(node.index())).map(site));
        }
        self.first[id] = first.into();
        self.nodes.push((id, nodes));
        Some(Tree { id, predecessors, frontiers, ends, marks: vec![NONE; count] })
    }

    fn add_function(&mut self, work: &Work, id: FunctionId) -> Option<()> {
        let (program, base) = (&work.derived.program, self.values.len());
        let (function, start) = (&program.functions[id], self.sites.len() as Point);
        let (mut tree, mut touched) = (self.number(id, function)?, Vec::new());
        function.parameters.iter().for_each(|it| self.values[it.index()].may_be_unwritten = false);
        for point in start..self.points() {
            let (_, node, Some(index)) = self.locate(point) else { continue };
            let node = &function.nodes[node];
            for operand in operands_at(node, index) {
                visit_places(&program.exprs, operand, &mut |place| {
                    self.touch(self.slot(place), &mut touched).reads.get_or_insert((point, 0)).1 =
                        point;
                });
            }
            let Some(statement) = node.statements.get(index) else { continue };
            let ends_epoch = match *statement {
                Statement::Call { callee: Callee::Direct(it), .. } => {
                    work.survey.calls[it].writes_globals
                }
                _ => matches!(statement, Statement::Call { .. }),
            };
            let target = defined(&program.exprs, statement).map(|place| self.slot(place));
            for slot in target.into_iter().chain(ends_epoch.then(|| self.epoch())) {
                let may_be_unwritten =
                    work.survey.may_unset(statement) || matches!(statement, Statement::Leave(_));
                let value = self.values.len() as ValueId;
                self.values.push(Value {
                    slot,
                    point,
                    operands: 0..0,
                    next_phi: NONE,
                    may_be_unwritten,
                });
                self.touch(slot, &mut touched).definitions.push(value);
            }
        }
        for slot in touched {
            self.add_timeline(slot, &mut tree);
            (self.steps <= SPARE_STEPS + MOST_STEPS_A_POINT * u64::from(self.points()))
                .then_some(())?;
        }
        self.connect(base, &tree, function);
        Some(())
    }

    fn touch(&mut self, slot: u32, touched: &mut Vec<u32>) -> &mut Slot {
        let own = &mut self.slots[slot as usize];
        touched.extend((own.reads.is_none() && own.definitions.is_empty()).then_some(slot));
        own
    }

    fn add_timeline(&mut self, slot: u32, tree: &mut Tree) {
        let own = &mut self.slots[slot as usize];
        let (mut definitions, reads) = (std::mem::take(&mut own.definitions), own.reads.take());
        let point = |ssa: &Self, value: ValueId| ssa.values[value as usize].point;
        let node = |ssa: &Self, value| ssa.sites[point(ssa, value) as usize].node.index();
        // A lone definition that dominates all reads is the only one that any of them can see.
        let needs_phis = match (reads, &definitions[..]) {
            (None, _) => slot == self.epoch(),
            (Some((first, last)), &[only]) => {
                first <= point(self, only) || last >= tree.ends[node(self, only)]
            }
            _ => true,
        };
        let mut done = 0;
        while let Some(&value) = definitions.get(done).filter(|_| needs_phis) {
            for join in tree.frontiers[node(self, value)].iter().map(|&it| it as usize) {
                self.steps += 1;
                if std::mem::replace(&mut tree.marks[join], slot) != slot {
                    let (point, phi) =
                        (self.first[tree.id].raw[join], self.values.len() as ValueId);
                    let next_phi =
                        std::mem::replace(&mut self.sites[point as usize].first_phi, phi);
                    self.values.push(Value {
                        slot,
                        point,
                        operands: 0..0,
                        next_phi,
                        may_be_unwritten: false,
                    });
                    self.steps += 2 * tree.predecessors[join].len() as u64;
                    definitions.push(phi);
                }
            }
            done += 1;
        }
        let mut sorted: Vec<(Point, ValueId)> =
            definitions.iter().map(|&it| (point(self, it), it)).collect();
        sorted.sort_unstable();
        let (mut open, mut timeline) = (Vec::<(Point, ValueId)>::new(), Vec::new());
        for (point, value) in sorted.into_iter().chain([(NONE, NONE)]) {
            while let Some((end, _)) = open.pop_if(|top| top.0 <= point) {
                timeline.push((end, open.last().map_or(slot, |outer| outer.1)));
            }
            if value != NONE {
                open.push((tree.ends[node(self, value)], value));
                timeline.push((point + 1, value));
            }
        }
        self.slots[slot as usize].timeline.extend(timeline);
    }

    /// Gives the phis from `base` on their operands, and passes unwritten values through them.
    fn connect(&mut self, base: usize, tree: &Tree, function: &Function) {
        let mut users = vec![Vec::new(); self.values.len() - base];
        let mut pending = Vec::new();
        for phi in base..self.values.len() {
            let Value { slot, point, .. } = self.values[phi];
            let (_, node, None) = self.locate(point) else { continue };
            let start = self.operands.len() as u32;
            // They are kept in the order of their points, for `operand` to search.
            let mut exits: Vec<(Point, u32)> = (tree.predecessors[node.index()].iter())
                .map(|&it| (self.first[tree.id].raw[it as usize], it))
                .collect();
            exits.sort_unstable();
            for (first, from) in exits {
                let from = NodeId::from_raw(from);
                let value = self.at(slot, first + 1 + function.nodes[from].statements.len() as u32);
                self.operands.push((from, value));
                if self.values[value as usize].may_be_unwritten {
                    pending.push(phi);
                } else if let Some(index) = (value as usize).checked_sub(base) {
                    users[index].push(phi);
                }
            }
            self.values[phi].operands = start..self.operands.len() as u32;
        }
        while let Some(phi) = pending.pop() {
            self.values[phi].may_be_unwritten = true;
            pending.append(&mut users[phi - base]);
        }
    }

    pub fn slots(&self) -> u32 {
        self.slots.len() as u32
    }

    pub fn points(&self) -> Point {
        self.sites.len() as Point
    }

    fn epoch(&self) -> u32 {
        self.slots() - 1
    }

    pub fn slot(&self, place: Place) -> u32 {
        match place {
            Place::Variable(variable) => variable.raw(),
            Place::Object(object) => self.variables + object.raw(),
        }
    }

    /// The variable that a value is of, if it is of one.
    pub fn variable(&self, value: ValueId) -> Option<VarId> {
        let slot = self.values[value as usize].slot;
        (slot < self.variables).then(|| VarId::from_raw(slot))
    }

    /// The point of a node's phis.
    pub fn start(&self, function: FunctionId, node: NodeId) -> Point {
        self.first[function][node]
    }

    /// The point before a node's statement, or before its exit.
    pub fn point(&self, function: FunctionId, node: NodeId, index: usize) -> Point {
        self.first[function][node] + 1 + index as u32
    }

    /// The index is `None` for the point of the phis.
    pub fn locate(&self, point: Point) -> (FunctionId, NodeId, Option<usize>) {
        let Site { function, node, .. } = self.sites[point as usize];
        (function, node, ((point - self.first[function][node]) as usize).checked_sub(1))
    }

    pub fn statement<'p>(&self, program: &'p Program, point: Point) -> Option<&'p Statement> {
        let (function, node, index) = (point != NONE).then(|| self.locate(point))?;
        program.functions[function].nodes[node].statements.get(index?)
    }

    /// What is evaluated at a point.
    pub fn evaluated(&self, program: &Program, point: Point) -> Vec<ExprId> {
        let (function, node, index) = self.locate(point);
        index.map_or(Vec::new(), |index| {
            operands_at(&program.functions[function].nodes[node], index)
        })
    }

    pub fn is_head(&self, function: FunctionId, node: NodeId) -> bool {
        self.sites[self.start(function, node) as usize].is_head
    }

    pub fn phis(&self, function: FunctionId, node: NodeId) -> impl Iterator<Item = ValueId> {
        let known = |phi: ValueId| Some(phi).filter(|&phi| phi != NONE);
        let first = self.sites[self.start(function, node) as usize].first_phi;
        std::iter::successors(known(first), move |&phi| known(self.values[phi as usize].next_phi))
    }

    /// Empty unless the value is a phi.
    pub fn operands(&self, value: ValueId) -> &[(NodeId, ValueId)] {
        let Range { start, end } = self.values[value as usize].operands;
        &self.operands[start as usize..end as usize]
    }

    /// What a phi gets from one of its node's predecessors.
    pub fn operand(&self, function: FunctionId, phi: ValueId, from: NodeId) -> ValueId {
        let (operands, first) = (self.operands(phi), &self.first[function]);
        operands[operands.partition_point(|it| first[it.0] < first[from])].1
    }

    /// All the values that are defined for a place, some more than once.
    pub fn definitions(&self, place: Place) -> impl Iterator<Item = ValueId> {
        self.slots[self.slot(place) as usize].timeline.iter().map(|change| change.1)
    }

    fn latest(&self, slot: u32, point: Point) -> ValueId {
        let timeline = &self.slots[slot as usize].timeline;
        timeline[..timeline.partition_point(|it| it.0 <= point)].last().map_or(slot, |it| it.1)
    }

    /// Whether no callee can write a slot between two points, of which the first dominates.
    fn is_undisturbed(&self, slot: u32, from: Point, to: Point) -> bool {
        let own = &self.slots[slot as usize];
        !own.is_global
            || !self.is_open
                && (own.keeper == Some(self.sites[to as usize].function)
                    || self.latest(self.epoch(), from) == self.latest(self.epoch(), to))
    }

    fn at(&self, slot: u32, point: Point) -> ValueId {
        let value = self.latest(slot, point);
        let after = || self.values[value as usize].point + 1;
        if value == slot || self.is_undisturbed(slot, after(), point) { value } else { slot }
    }

    /// The value that a place has at a point where it is read. The one at the start also stands for
    /// whatever another function has given a global.
    pub fn reaching(&self, place: Place, point: Point) -> ValueId {
        self.at(self.slot(place), point)
    }

    /// The value that the statement at a point gives a place.
    pub fn given(&self, place: Place, point: Point) -> ValueId {
        self.latest(self.slot(place), point + 1)
    }

    /// Whether an expression at `from`, which dominates `to`, names nothing that changes in between.
    pub fn is_stable(&self, exprs: &Exprs, id: ExprId, from: Point, to: Point) -> bool {
        let mut is_stable = true;
        visit_places(exprs, id, &mut |place| {
            let slot = self.slot(place);
            is_stable &= self.latest(slot, from) == self.latest(slot, to)
                && self.is_undisturbed(slot, from, to);
        });
        is_stable
    }

    pub fn may_be_unwritten(&self, variable: VarId, point: Point) -> bool {
        self.values[self.reaching(Place::Variable(variable), point) as usize].may_be_unwritten
    }

    pub fn may_be_dead(&self, object: ObjectId, point: Point) -> bool {
        self.values[self.reaching(Place::Object(object), point) as usize].may_be_unwritten
    }

    /// Whether evaluating an expression at a point is sure to draw from no input stream.
    pub fn is_quiet(&self, exprs: &Exprs, id: ExprId, point: Point) -> bool {
        !contains(exprs, id, &|part| match part.kind {
            ExprKind::Var(variable) => self.may_be_unwritten(variable, point),
            ExprKind::Load(..) | ExprKind::Logic(_) => true,
            _ => false,
        })
    }
}
