//! Sparse conditional constant propagation (Wegman and Zadeck, 1991), over the whole program.
//!
//! Beside the values of the SSA form, it follows each function's parameters and result, and all
//! that is ever given to each global. What follows a call counts as reached only once the callee
//! may return. Calls of a recursive function are not followed, since a proof about it would have to
//! say what was found.

use invar_base::HashSet;
use invar_ir::*;
use invar_transform::map_operands;

use crate::fold::{Folder, Known, is_constant};
use crate::ssa::{Point, Ssa, ValueId, confirmed, defined};
use crate::work::Work;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Level {
    Unseen,
    Constant(ExprId),
    Varies,
}

/// Who is to hear when a cell's level falls.
#[derive(Clone, Copy)]
enum Listener {
    Point(Point),
    Cell(u32),
}

/// A cell for each value, and then one for each function's result.
struct Cells {
    levels: Vec<Level>,
    listeners: Vec<Vec<Listener>>,
}

impl Cells {
    fn read(&mut self, cell: u32, listener: Option<Listener>) -> Level {
        let level = self.levels[cell as usize];
        self.listeners[cell as usize].extend(listener.filter(|_| level != Level::Varies));
        level
    }
}

struct Solver<'w, 'a> {
    work: &'w mut Work<'a>,
    ssa: &'w Ssa,
    cells: Cells,
    is_reached: Vec<bool>,
    /// Whether a point listens to all that it reads.
    is_listening: Vec<bool>,
    /// The edges into nodes with phis that have been taken: the exit's point and the target.
    edges: HashSet<(Point, NodeId)>,
    pending: Vec<Point>,
}

/// Where a switch goes on a value.
fn selected(cases: &[Case], default: NodeId, value: &invar_base::Int) -> NodeId {
    let case = cases.get(cases.partition_point(|case| case.greatest < *value));
    case.filter(|case| case.least <= *value).map_or(default, |case| case.target)
}

/// The only way out, if the exit's operand is a constant.
fn decided(exprs: &Exprs, exit: &Exit, operand: ExprId) -> Option<NodeId> {
    let value = exprs.as_int(operand)?;
    match *exit {
        Exit::Branch { then, otherwise, .. } => {
            Some(if value.is_zero() { otherwise } else { then })
        }
        Exit::Switch { ref cases, default, .. } => Some(selected(cases, default, value)),
        _ => None,
    }
}

/// Makes a call through a known pointer direct, if the types match.
fn devirtualise(program: &Program, statement: &mut Statement) {
    if let Statement::Call { result, callee, arguments, .. } = statement
        && let Callee::Pointer { target, .. } = *callee
        && let ExprKind::Function(id) = program.exprs[target].kind
    {
        let (function, ty) = (&program.functions[id], |&it: &VarId| program.variables[it].ty);
        if function.parameters.iter().map(ty).eq(arguments.iter().map(|&it| program.exprs[it].ty))
            && result.zip(function.result).is_none_or(|(result, given)| ty(&result) == given)
        {
            *callee = Callee::Direct(id);
        }
    }
}

impl Solver<'_, '_> {
    fn result_cell(&self, function: FunctionId) -> u32 {
        self.ssa.values.len() as u32 + function.raw()
    }

    fn lower(&mut self, cell: u32, level: Level) {
        let mut falling = vec![(cell, level)];
        while let Some((cell, level)) = falling.pop() {
            let old = self.cells.levels[cell as usize];
            if level == Level::Unseen || old == level || old == Level::Varies {
                continue;
            }
            let new = if old == Level::Unseen { level } else { Level::Varies };
            self.cells.levels[cell as usize] = new;
            for &listener in &self.cells.listeners[cell as usize] {
                match listener {
                    Listener::Point(point) => self.pending.push(point),
                    Listener::Cell(other) => falling.push((other, new)),
                }
            }
        }
    }

    fn connect(&mut self, from: u32, to: u32) {
        let level = self.cells.read(from, Some(Listener::Cell(to)));
        self.lower(to, level);
    }

    fn reach(&mut self, point: Point) {
        if !std::mem::replace(&mut self.is_reached[point as usize], true) {
            self.pending.push(point);
        }
    }

    fn fold(&mut self, id: ExprId, point: Point) -> ExprId {
        let Self { ssa, cells, work, .. } = self;
        let listener = Some(Listener::Point(point)).filter(|_| !self.is_listening[point as usize]);
        let known = &mut |_: &Program, place| {
            let value = ssa.reaching(place, point);
            match cells.read(value, listener) {
                Level::Constant(it) => Known { value: Some(it), is_written: true },
                _ => {
                    Known { value: None, is_written: !ssa.values[value as usize].may_be_unwritten }
                }
            }
        };
        work.fuel.charge(3 * u64::from(work.derived.program.exprs.size(id)));
        Folder { program: &mut work.derived.program, survey: &work.survey, known }.fold(id)
    }

    fn level(&mut self, id: ExprId, point: Point) -> Level {
        let folded = self.fold(id, point);
        let is_constant = is_constant(&self.work.derived.program, folded);
        if is_constant { Level::Constant(folded) } else { Level::Varies }
    }

    fn is_followed(&self, function: FunctionId) -> bool {
        !self.work.survey.calls[function].is_recursive && !self.work.is_closed(function)
    }

    fn start(&mut self) {
        let (ssa, is_open) = (self.ssa, self.work.survey.is_open);
        self.cells.levels[..ssa.slots() as usize].fill(Level::Varies);
        for index in (0..ssa.slots()).map_while(|it| ssa.variable(it)).filter(|_| !is_open) {
            let Work { derived: work, survey, .. } = &mut *self.work;
            if let VariableStorage::Global { initial } = work.program.variables[index].storage {
                let (program, known) = (&mut work.program, &mut |_: &Program, _| Known::default());
                let initial = Folder { program, survey, known }.fold(initial);
                if is_constant(&work.program, initial) {
                    self.cells.levels[index.index()] = Level::Constant(initial);
                }
            }
        }
        for &(id, _) in &ssa.nodes {
            if self.work.survey.calls[id].has_unknown_callers {
                self.reach(ssa.point(id, Function::ENTRY, 0));
            } else if self.is_followed(id) {
                let parameters = &self.work.derived.program.functions[id].parameters;
                parameters.iter().for_each(|it| self.cells.levels[it.index()] = Level::Unseen);
            }
        }
    }

    /// The level of what a statement defines, or `Unseen` if nothing gets past it.
    fn run(&mut self, statement: &Statement, point: Point) -> Level {
        match *statement {
            Statement::Assign(_, value) | Statement::Enter { size: value, .. } => {
                self.level(value, point)
            }
            Statement::Check { holds, .. } | Statement::Assume(holds) => {
                let folded = self.fold(holds, point);
                let exprs = &self.work.derived.program.exprs;
                if exprs.as_int(folded).is_some_and(|it| it.is_zero()) {
                    return Level::Unseen;
                }
                let before = |it| self.ssa.reaching(Place::Variable(it), point) as usize;
                confirmed(exprs, statement)
                    .map_or(Level::Varies, |it| self.cells.levels[before(it)])
            }
            Statement::Call { callee: Callee::Direct(callee), ref arguments, .. } => {
                for (index, &argument) in arguments.iter().enumerate() {
                    let level = self.level(argument, point);
                    let parameter = self.work.derived.program.functions[callee].parameters[index];
                    self.lower(parameter.raw(), level);
                }
                self.reach(self.ssa.point(callee, Function::ENTRY, 0));
                let listener =
                    (!self.is_listening[point as usize]).then_some(Listener::Point(point));
                self.cells.read(self.result_cell(callee), listener)
            }
            _ => Level::Varies,
        }
    }

    fn visit(&mut self, point: Point) {
        let (function, node, index) = self.ssa.locate(point);
        let node = self.work.node(function, node);
        if let Some(statement) = index.and_then(|index| node.statements.get(index)).cloned() {
            let level = self.run(&statement, point);
            if let Some(place) = defined(&self.work.derived.program.exprs, &statement) {
                self.lower(self.ssa.given(place, point), level);
                // A global's cell for the start has all that it is ever given.
                if matches!(place, Place::Variable(it)
                    if self.work.derived.program.variables[it].storage != VariableStorage::Local(function))
                {
                    self.lower(self.ssa.slot(place), level);
                }
            }
            if level != Level::Unseen {
                self.reach(point + 1);
            }
        } else if let Exit::Return(value) = node.exit {
            let value = value.filter(|_| self.is_followed(function));
            let level = value.map_or(Level::Varies, |value| self.level(value, point));
            self.lower(self.result_cell(function), level);
        } else {
            let exit = node.exit.clone();
            let operand = exit.operand().map(|operand| self.fold(operand, point));
            match operand.and_then(|it| decided(&self.work.derived.program.exprs, &exit, it)) {
                Some(target) => self.take_edge(point, target),
                None => exit.successors().for_each(|target| self.take_edge(point, target)),
            }
        }
        self.is_listening[point as usize] = true;
    }

    fn take_edge(&mut self, exit: Point, target: NodeId) {
        let (ssa, (function, from, _)) = (self.ssa, self.ssa.locate(exit));
        if ssa.phis(function, target).next().is_some() && self.edges.insert((exit, target)) {
            for phi in ssa.phis(function, target) {
                self.connect(ssa.operand(function, phi, from), phi);
                self.work.fuel.charge(4);
            }
        }
        self.reach(ssa.point(function, target, 0));
    }

    fn note_heads(&mut self, id: FunctionId, node: NodeId) {
        let ssa = self.ssa;
        let phis: Vec<ValueId> = ssa.phis(id, node).filter(|_| ssa.is_head(id, node)).collect();
        for phi in phis {
            if let (Some(variable), Level::Constant(value)) =
                (ssa.variable(phi), self.cells.levels[phi as usize])
            {
                self.work.note_value(id, node, variable, value);
            }
        }
    }

    /// Puts what has been found into a node, and says whether that has changed it.
    fn apply(&mut self, id: FunctionId, node: NodeId) -> bool {
        let (first, mut has_changed) = (self.ssa.point(id, node, 0), false);
        let mut statements = std::mem::take(&mut self.work.node_mut(id, node).statements);
        let mut exit = std::mem::replace(&mut self.work.node_mut(id, node).exit, Exit::Halt(None));
        let points = first as usize..=first as usize + statements.len();
        let reached = self.is_reached[points].iter().take_while(|&&it| it).count();
        let mut is_kept = vec![true; statements.len()];
        for (index, point) in (first..).enumerate().take(reached) {
            let mut fold = |operand| {
                let folded = self.fold(operand, point);
                has_changed |= folded != operand;
                folded
            };
            let Some(statement) = statements.get_mut(index) else {
                map_operands(&mut exit, &mut fold);
                break;
            };
            map_operands(statement, &mut fold);
            devirtualise(&self.work.derived.program, statement);
            if let Statement::Check { holds, .. } | Statement::Assume(holds) = *statement {
                let value = self.work.derived.program.exprs.as_int(holds);
                is_kept[index] = value.is_none_or(|value| value.is_zero());
            }
        }
        let exprs = &self.work.derived.program.exprs;
        if let Some(target) = exit.operand().and_then(|it| decided(exprs, &exit, it)) {
            (exit, has_changed) = (Exit::Goto(target), true);
        }
        // What is never run may still be why a temporary keeps its block when the execution ends.
        if reached <= statements.len() && !self.work.survey.watches_leaks {
            is_kept[reached..].fill(false);
            has_changed |=
                !matches!(std::mem::replace(&mut exit, Exit::Halt(None)), Exit::Halt(None));
        }
        let own = self.work.node_mut(id, node);
        (own.statements, own.exit) = (statements, exit);
        self.work.retain(id, node, &|index| is_kept[index]) || has_changed
    }
}

pub async fn propagate(work: &mut Work<'_>, ssa: &Ssa) -> bool {
    let (fuel, points) = (work.fuel, ssa.points() as usize);
    let count = ssa.values.len() + work.derived.program.functions.len();
    let mut solver = Solver {
        cells: Cells { levels: vec![Level::Unseen; count], listeners: vec![Vec::new(); count] },
        is_reached: vec![false; points],
        is_listening: vec![false; points],
        edges: HashSet::default(),
        pending: Vec::new(),
        work,
        ssa,
    };
    solver.start();
    while let Some(point) = solver.pending.pop() {
        solver.visit(point);
        fuel.burn(6).await;
    }
    let mut has_changed = false;
    for (id, nodes) in &ssa.nodes {
        for &node in nodes {
            if solver.is_reached[ssa.point(*id, node, 0) as usize] {
                solver.note_heads(*id, node);
                has_changed |= solver.apply(*id, node);
            }
            fuel.burn(8).await;
        }
    }
    has_changed
}
