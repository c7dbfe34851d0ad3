//! The named cells of a precondition, and how one heap arranges them.
//!
//! Each type of cell has one *backbone*: the first link that the precondition follows. Besides the
//! pointers that it mentions, the last cell of each path along that is named, and what it links to,
//! and the cell where two paths meet. So the gaps between named cells have no cell in common.

use invar_ir::*;
use invar_reach::{Field, Heap, Logic, TermId, Terms};

use crate::contracts::symbolic::Machine;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Point {
    pub term: TermId,
    /// The type of cell that it points to, if to any.
    pub kind: usize,
}

pub struct Points {
    points: Vec<Point>,
    /// The points that paths start from.
    sources: Vec<Point>,
    /// By kind, the member that is its backbone.
    backbones: Vec<Option<usize>>,
    /// Each pointer that is picked, as its site and its position among the points.
    picks: Vec<(InputId, usize)>,
    /// What the variables among the points stand for. Every heap has such values.
    pub definitions: TermId,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nature {
    Null,
    Nowhere,
    /// On a path, with the position of the next named value on it.
    Cell(Option<usize>),
}

pub struct Skeleton {
    /// One point for each value.
    pub values: Vec<(Point, Nature)>,
    pub backbones: Vec<Option<usize>>,
    /// Each pointer that is picked, as its site and its position among the values.
    pub picks: Vec<(InputId, usize)>,
    /// Holds of just the heaps that have this skeleton.
    pub formula: TermId,
}

fn set_of(machine: &Machine, kind: usize) -> Field {
    machine.start.fields[machine.kinds[kind].set]
}

pub fn member_of(machine: &Machine, kind: usize, member: usize) -> Field {
    machine.start.fields[machine.kinds[kind].role(member)]
}

/// Whether a picked pointer is a global that the precondition says nothing of. It stays opaque, as
/// each place that it could point to would multiply the cases.
fn is_idle(program: &Program, given: &GivenHeap, site: InputId) -> bool {
    let Some(root) = given.roots.iter().find(|root| root.input == site) else { return false };
    let ExprKind::Var(variable) = program.exprs[root.pointer].kind else { return false };
    let mut statements =
        program.functions[given.start].nodes.iter().flat_map(|node| &node.statements);
    matches!(program.variables[variable].storage, VariableStorage::Global { .. })
        && !statements.any(|it| matches!(*it, Statement::Assume(it) if program.exprs.walk(it).any(|it| it == root.pointer)))
}

impl Points {
    pub fn new(program: &Program, machine: &mut Machine) -> Self {
        let backbone = |kind: usize| {
            let of_kind = &machine.kinds[kind];
            let member = |source: &(TermId, usize)| {
                of_kind.followed.iter().copied().find(|&it| of_kind.role(it) == source.1)
            };
            machine.sources.iter().find_map(member)
        };
        let backbones = (0..machine.kinds.len()).map(backbone).collect();
        let (points, sources, picks) = Default::default();
        let mut all = Self { points, sources, backbones, picks, definitions: Terms::TRUE };
        for draw in &machine.record.draws {
            if let Some(kind) = draw
                .kind
                .filter(|_| !machine.given.is_some_and(|it| is_idle(program, it, draw.site)))
            {
                all.picks.push((draw.site, all.points.len()));
                all.points.push(Point { term: draw.value, kind });
            }
        }
        // Each point as the precondition reads it.
        let mut spellings: Vec<(TermId, Point)> =
            all.points.iter().map(|&it| (it.term, it)).collect();
        for (load, read) in machine.loads.clone() {
            let (field, at) = (
                machine.logic.field_read(read),
                machine.logic.terms.operands(read).first().copied(),
            );
            let Some(&(_, holder)) = spellings.iter().find(|it| Some(it.0) == at) else { continue };
            let members = &machine.kinds[holder.kind].given.members;
            let member =
                (0..members.len()).find(|&it| Some(member_of(machine, holder.kind, it)) == field);
            if let Some((member, target)) =
                member.and_then(|member| Some((member, members[member].target?)))
            {
                let point =
                    Point { term: all.follow(machine, holder, member), kind: target as usize };
                spellings.push((load, all.add(point)));
            }
        }
        for (from, role) in machine.sources.clone() {
            let parts = machine.logic.terms.subterms(&[from]);
            for &(_, point) in spellings.iter().filter(|it| parts.contains(&it.0)) {
                let is_backbone = all.backbones[point.kind]
                    .is_some_and(|it| machine.kinds[point.kind].role(it) == role);
                if is_backbone && !all.sources.contains(&point) {
                    all.add_source(machine, point);
                }
            }
        }
        all
    }

    fn add(&mut self, point: Point) -> Point {
        if !self.points.contains(&point) {
            self.points.push(point);
        }
        point
    }

    /// What a member of a point holds, or null if the point is no cell.
    fn follow(&self, machine: &mut Machine, point: Point, member: usize) -> TermId {
        let (set, field) = (set_of(machine, point.kind), member_of(machine, point.kind, member));
        let logic = &mut machine.logic;
        let (is_cell, target) = (logic.read(set, point.term), logic.read(field, point.term));
        if logic.is_link(field) { target } else { logic.terms.ite(is_cell, target, logic.null()) }
    }

    /// Names the cell that a formula holds of, or null if `is_none` holds.
    fn define(&mut self, logic: &mut Logic, point: Point, is_it: TermId, is_none: TermId) {
        let is_null = logic.is_null(point.term);
        let none = logic.terms.and(is_null, is_none);
        let definition = logic.terms.or(is_it, none);
        self.definitions = logic.terms.and(self.definitions, definition);
        self.points.push(point);
    }

    fn add_source(&mut self, machine: &mut Machine, source: Point) {
        let Point { term: from, kind } = source;
        let Some(member) = self.backbones[kind] else { return };
        let (set, link) = (set_of(machine, kind), member_of(machine, kind, member));
        let logic = &mut machine.logic;
        let last = logic.address();
        let after = logic.read(link, last);
        let [has_cells, is_cell, goes_on] = [from, last, after].map(|it| logic.read(set, it));
        let closes = logic.before(link, from, after, last);
        let parts =
            [is_cell, logic.reaches(link, from, last), logic.terms.implies(goes_on, closes)];
        let (is_last, is_empty) = (logic.terms.all(&parts), logic.terms.not(has_cells));
        self.define(logic, Point { term: last, kind }, is_last, is_empty);
        self.points.push(Point { term: after, kind });
        for other in self.sources.clone().into_iter().filter(|other| other.kind == kind) {
            let (meeting, cell) = (logic.address(), logic.bound(0));
            let [is_shared, are_shared] = [meeting, cell].map(|it| {
                let parts = [
                    logic.read(set, it),
                    logic.reaches(link, from, it),
                    logic.reaches(link, other.term, it),
                ];
                logic.terms.all(&parts)
            });
            let is_no_later = logic.before(link, from, meeting, cell);
            let bodies =
                [logic.terms.implies(are_shared, is_no_later), logic.terms.not(are_shared)];
            let [is_first, are_apart] = bodies.map(|body| logic.for_all(cell, body));
            let is_it = logic.terms.and(is_shared, is_first);
            self.define(logic, Point { term: meeting, kind }, is_it, are_apart);
        }
        self.sources.push(source);
    }

    /// None if a path of the heap does not end at a point.
    pub fn skeleton(&self, machine: &mut Machine, heap: &mut Heap) -> Option<Skeleton> {
        let (mut values, mut positions, mut facts) =
            (Vec::<(Point, Nature)>::new(), Vec::new(), Vec::new());
        // Adds the formula or its negation, whichever holds.
        let mut observe = |logic: &mut Logic, formula| {
            let holds = heap.holds(logic, formula);
            facts.push(logic.terms.literal(formula, holds));
            holds
        };
        for &point in &self.points {
            let (set, logic) = (set_of(machine, point.kind), &mut machine.logic);
            let (is_null, is_cell) = (logic.is_null(point.term), logic.read(set, point.term));
            let nature = match observe(logic, is_null) {
                true => Nature::Null,
                false if observe(logic, is_cell) => Nature::Cell(None),
                false => Nature::Nowhere,
            };
            let known = values.iter().position(|&(other, its_nature)| {
                let is_same = logic.terms.equal(point.term, other.term);
                (other.kind, its_nature) == (point.kind, nature) && observe(logic, is_same)
            });
            positions.push(known.unwrap_or(values.len()));
            values.extend(known.is_none().then_some((point, nature)));
        }
        for position in 0..values.len() {
            let (point, nature) = values[position];
            let (Some(member), Nature::Cell(_)) = (self.backbones[point.kind], nature) else {
                continue;
            };
            let (link, logic) = (member_of(machine, point.kind, member), &mut machine.logic);
            let sources = self.sources.iter().filter(|source| source.kind == point.kind);
            let paths: Vec<TermId> =
                sources.map(|it| logic.reaches(link, it.term, point.term)).collect();
            let is_on_path = logic.terms.any(&paths);
            if !observe(logic, is_on_path) {
                continue;
            }
            let after = logic.read(link, point.term);
            let kin = || values.iter().enumerate().filter(|it| it.1.0.kind == point.kind);
            let next = kin().position(|(_, (next, _))| {
                let parts: Vec<_> =
                    kin().map(|it| logic.before(link, after, next.term, it.1.0.term)).collect();
                let is_next = logic.terms.all(&parts);
                observe(logic, is_next)
            });
            let next = kin().nth(next?)?.0;
            values[position].1 = Nature::Cell(Some(next));
        }
        let picks = self.picks.iter().map(|&(site, point)| (site, positions[point])).collect();
        Some(Skeleton {
            values,
            backbones: self.backbones.clone(),
            picks,
            formula: machine.logic.terms.all(&facts),
        })
    }
}
