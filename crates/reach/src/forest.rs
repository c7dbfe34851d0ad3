//! The theory of equality and of forest orders, for the SAT solver.
//!
//! Each term for an address is a *point*, and each true atom an edge. The transitive closure of the
//! edges is kept as rows of bits, and an atom that it implies is explained by a path when that is
//! asked for. The axioms with a choice in them are added as clauses where a full assignment breaks
//! them: what lies above a point is a chain, and a point with another above it links to the lowest.

use invar_sat::{Lit, Solver, Tag, Theory};

use crate::points::Points;

/// The relation that is equality. Each other is the order of a link.
pub(crate) const EQUAL: usize = 0;
const NULL: usize = 0;

/// A relation, a lower point and an upper one.
type Pair = (usize, usize, usize);

#[derive(Clone, Default)]
struct Row {
    /// The points above it, and those below.
    closure: [Points; 2],
    /// The points that it has an atom with as the lower one, and those atoms.
    partners: Points,
    atoms: Vec<Lit>,
}

#[derive(Default)]
struct Relation {
    rows: Vec<Row>,
    /// The points that atoms have spoken of.
    members: Points,
    /// The function that is its link.
    link: usize,
}

/// The value of a function at a point.
#[derive(Clone, Copy)]
pub(crate) enum Image {
    Point(usize),
    Truth(Lit),
}

#[derive(Clone, Copy, Default)]
enum Atom {
    #[default]
    Other,
    Related(Pair),
    /// A function, at a point.
    Holds(usize, usize),
}

/// Why an atom is true: a pair that the first `edges` edges relate, and perhaps more.
#[derive(Clone, Copy)]
struct Reason {
    pair: Pair,
    is_mutual: bool,
    premise: Option<Lit>,
    edges: usize,
}

#[derive(Clone, Copy)]
struct Edge {
    relation: usize,
    to: usize,
    lit: Lit,
    /// Its position among all edges.
    number: usize,
}

#[derive(Default)]
pub(crate) struct Forests {
    relations: Vec<Relation>,
    /// For each point, the functions that are applied to it, and the edges from it.
    images: Vec<Vec<(usize, Image)>>,
    edges: Vec<Vec<Edge>>,
    /// By variable.
    atoms: Vec<(Atom, Option<Reason>)>,
    /// The point that each edge is from, and each row that has changed with what it was.
    origins: Vec<usize>,
    changes: Vec<(Pair, Points)>,
    /// How many there were of both at the start of each level.
    levels: Vec<[usize; 2]>,
    /// How much of the trail has been read.
    head: usize,
    work: u64,
}

impl Forests {
    /// Forgets what it has read. This must come before a point, image or order is added, with the
    /// solver at level 0.
    pub fn restart(&mut self) {
        self.undo([0; 2]);
        self.head = 0;
    }

    pub fn count(&self) -> usize {
        self.images.len()
    }

    pub fn add_point(&mut self) -> usize {
        self.images.push(Vec::new());
        self.edges.push(Vec::new());
        self.relations.resize_with(self.relations.len().max(1), Relation::default);
        self.add_rows();
        self.count() - 1
    }

    pub fn add_order(&mut self, link: usize) -> usize {
        self.relations.push(Relation { link, ..Relation::default() });
        self.add_rows();
        self.relations.len() - 1
    }

    fn add_rows(&mut self) {
        for Relation { rows, .. } in &mut self.relations {
            for point in rows.len()..self.images.len() {
                rows.push(Row::default());
                rows[point].closure.iter_mut().for_each(|side| side.insert(point));
            }
        }
    }

    pub fn add_image(&mut self, function: usize, point: usize, image: Image) {
        self.images[point].push((function, image));
        if let Image::Truth(lit) = image {
            self.describe(lit, Atom::Holds(function, point));
        }
    }

    fn image(&self, function: usize, point: usize) -> Option<Image> {
        self.images[point].iter().find(|it| it.0 == function).map(|it| it.1)
    }

    fn describe(&mut self, lit: Lit, atom: Atom) {
        self.atoms.resize(self.atoms.len().max(lit.var().index() + 1), Default::default());
        self.atoms[lit.var().index()].0 = atom;
    }

    /// An atom for a formula or a clause.
    pub fn atom(&mut self, solver: &mut Solver, pair @ (relation, lower, upper): Pair) -> Lit {
        for point in [lower, upper].into_iter().filter(|_| relation != EQUAL) {
            if !self.relations[relation].members.has(point) {
                self.relations[relation].members.insert(point);
                // Null is a tree of its own.
                let is_null = self.atom(solver, (EQUAL, point, NULL));
                for pair in [(relation, point, NULL), (relation, NULL, point)] {
                    let is_related = self.literal(solver, pair);
                    solver.add_clause(&[!is_related, is_null], Tag(0));
                }
            }
        }
        let lit = self.literal(solver, pair);
        if lit != Lit::TRUE {
            solver.set_decidable(lit.var(), true);
        }
        lit
    }

    /// An atom that is never decided, and so is false unless it is implied.
    fn literal(&mut self, solver: &mut Solver, (relation, lower, upper): Pair) -> Lit {
        let rows = &mut self.relations[relation].rows;
        if lower == upper {
            return Lit::TRUE;
        } else if rows[lower].partners.has(upper) {
            return rows[lower].atoms[upper];
        }
        let lit = solver.new_var().positive();
        solver.set_decidable(lit.var(), false);
        for (from, to) in
            [(lower, upper), (upper, lower)].into_iter().take(if relation == EQUAL { 2 } else { 1 })
        {
            let Row { partners, atoms, .. } = &mut rows[from];
            partners.insert(to);
            atoms.resize(atoms.len().max(to + 1), Lit::FALSE);
            atoms[to] = lit;
        }
        self.describe(lit, Atom::Related((relation, lower, upper)));
        lit
    }

    fn above(&self, relation: usize, point: usize) -> Points {
        self.relations[relation].rows[point].closure[0]
    }

    fn below(&self, relation: usize, point: usize) -> Points {
        self.relations[relation].rows[point].closure[1]
    }

    pub fn holds(&self, (relation, lower, upper): Pair) -> bool {
        self.relations[relation].rows[lower].closure[0].has(upper)
    }

    /// The first point that is equal to this one.
    pub fn leader(&self, point: usize) -> usize {
        self.above(EQUAL, point).iter().next().unwrap_or(point)
    }

    fn undo(&mut self, [edges, changes]: [usize; 2]) {
        for origin in self.origins.drain(edges..) {
            self.edges[origin].pop();
        }
        for ((relation, point, side), points) in self.changes.drain(changes..).rev() {
            self.relations[relation].rows[point].closure[side] = points;
        }
    }

    fn because(&self, pair: Pair) -> Reason {
        Reason { pair, is_mutual: false, premise: None, edges: self.origins.len() }
    }

    /// None on a conflict.
    fn imply(&mut self, solver: &mut Solver, lit: Lit, reason: Reason) -> Option<()> {
        if solver.value(lit) == Some(true) {
            return Some(());
        }
        self.atoms[lit.var().index()].1 = Some(reason);
        solver.imply(lit).then_some(())
    }

    fn equate(&mut self, solver: &mut Solver, a: usize, b: usize, reason: Reason) -> Option<()> {
        if self.holds((EQUAL, a, b)) {
            return Some(());
        }
        let lit = self.literal(solver, (EQUAL, a, b));
        self.imply(solver, lit, reason)
    }

    /// Closes a relation over an edge that has been added, and implies the atoms that this makes true.
    fn close(&mut self, solver: &mut Solver, pair @ (relation, a, b): Pair) -> Option<()> {
        if self.holds(pair) {
            return Some(());
        }
        let (lowers, uppers) = (self.below(relation, a), self.above(relation, b));
        let changed =
            [lowers.without(self.below(relation, b)), uppers.without(self.above(relation, a))];
        for (side, gained) in [(1, lowers), (0, uppers)] {
            for point in changed[side].iter() {
                let row = &mut self.relations[relation].rows[point];
                let old = row.closure[side];
                row.closure[side] = old.or(gained);
                self.changes.push(((relation, point, side), old));
                self.work += 1;
                let implied =
                    if side == 0 { gained.without(old).and(row.partners) } else { continue };
                for upper in implied.iter() {
                    let lit = self.relations[relation].rows[point].atoms[upper];
                    self.imply(solver, lit, self.because((relation, point, upper)))?;
                }
            }
        }
        Some(())
    }

    /// Equates the points on the cycles through a point.
    fn collapse(&mut self, solver: &mut Solver, order: usize, point: usize) -> Option<()> {
        let mut cycle = self
            .above(order, point)
            .and(self.below(order, point))
            .without(self.above(EQUAL, point));
        while let Some(other) = cycle.iter().next() {
            cycle = cycle.without(self.above(EQUAL, other));
            self.equate(
                solver,
                point,
                other,
                Reason { is_mutual: true, ..self.because((order, point, other)) },
            )?;
        }
        Some(())
    }

    /// Draws the consequences of an assigned literal.
    fn follow(&mut self, solver: &mut Solver, lit: Lit) -> Option<()> {
        let pair @ (relation, a, b) =
            match self.atoms.get(lit.var().index()).map_or(Atom::Other, |it| it.0) {
                Atom::Related(pair) => pair,
                Atom::Holds(function, point) if lit.is_positive() => {
                    return self.spread(solver, (function, point, lit), self.above(EQUAL, point));
                }
                _ => return Some(()),
            };
        match (self.holds(pair), lit.is_positive()) {
            (true, false) => return self.imply(solver, !lit, self.because(pair)),
            (false, true) => {}
            _ => return Some(()),
        }
        for (from, to) in [(a, b), (b, a)].into_iter().take(if relation == EQUAL { 2 } else { 1 }) {
            self.edges[from].push(Edge { relation, to, lit, number: self.origins.len() });
            self.origins.push(from);
        }
        if relation != EQUAL {
            self.close(solver, pair)?;
            return self.collapse(solver, relation, a);
        }
        let classes = [a, b].map(|point| self.above(EQUAL, point));
        for relation in 0..self.relations.len() {
            self.close(solver, (relation, a, b))?;
            self.close(solver, (relation, b, a))?;
        }
        (1..self.relations.len()).try_for_each(|order| self.collapse(solver, order, a))?;
        self.unite(solver, classes)
    }

    /// Makes a set hold of some points that are equal to one that it holds of.
    fn spread(
        &mut self,
        solver: &mut Solver,
        (set, point, lit): (usize, usize, Lit),
        others: Points,
    ) -> Option<()> {
        for other in others.iter() {
            self.work += 1;
            if let Some(Image::Truth(consequence)) = self.image(set, other) {
                let reason = Reason { premise: Some(lit), ..self.because((EQUAL, point, other)) };
                self.imply(solver, consequence, reason)?;
            }
        }
        Some(())
    }

    /// Makes each function agree on two classes that have become one.
    fn unite(&mut self, solver: &mut Solver, classes: [Points; 2]) -> Option<()> {
        for (own, others) in [(classes[0], classes[1]), (classes[1], classes[0])] {
            let mut done = Vec::new();
            for point in own.iter() {
                self.work += 1;
                for position in 0..self.images[point].len() {
                    match self.images[point][position] {
                        (function, _) if done.contains(&function) => continue,
                        (set, Image::Truth(lit)) if solver.value(lit) == Some(true) => {
                            self.spread(solver, (set, point, lit), others)?;
                        }
                        (_, Image::Truth(_)) => continue,
                        (function, Image::Point(image)) => {
                            let found =
                                others.iter().find_map(|it| Some((it, self.image(function, it)?)));
                            if let Some((other, Image::Point(twin))) =
                                found.filter(|_| own == classes[0])
                            {
                                self.equate(
                                    solver,
                                    image,
                                    twin,
                                    self.because((EQUAL, point, other)),
                                )?;
                            }
                        }
                    }
                    done.push(self.images[point][position].0);
                }
            }
        }
        Some(())
    }

    /// Appends the literals on a shortest path, among the first `edges` edges.
    fn path(&mut self, (relation, from, to): Pair, edges: usize, literals: &mut Vec<Lit>) {
        // Each point that is reached, with the position here of the one before and the edge between.
        let (mut reached, mut seen, mut next) = (vec![(from, 0, Lit::TRUE)], Points::default(), 0);
        seen.insert(from);
        while !seen.has(to) {
            for edge in self.edges[reached[next].0].iter().take_while(|edge| edge.number < edges) {
                if [EQUAL, relation].contains(&edge.relation) && !seen.has(edge.to) && !seen.has(to)
                {
                    seen.insert(edge.to);
                    reached.push((edge.to, next, edge.lit));
                }
            }
            next += 1;
        }
        self.work += 4 + reached.len() as u64;
        let mut position = reached.len() - 1;
        while position > 0 {
            let (_, earlier, lit) = reached[position];
            literals.extend((!literals.contains(&lit)).then_some(lit));
            position = earlier;
        }
    }

    /// Adds the clause that two atoms imply one of two others.
    fn add_choice(&mut self, solver: &mut Solver, atoms: [Pair; 4]) {
        let [a, b, c, d] = atoms.map(|pair| self.atom(solver, pair));
        solver.add_clause(&[!a, !b, c, d], Tag(0));
    }

    /// Adds the axioms of an order that are broken. False if there are any.
    fn is_forest(&mut self, solver: &mut Solver, order: usize) -> bool {
        let (members, mut leaders) = (self.relations[order].members, Points::default());
        let mut rest = members;
        while let Some(leader) = rest.iter().next() {
            leaders.insert(leader);
            rest = rest.without(self.above(EQUAL, leader));
        }
        let mut is_forest = true;
        for a in leaders.iter() {
            self.work += 10;
            let above = self.above(order, a).without(self.below(order, a)).and(leaders);
            let successor = |point| match self.image(self.relations[order].link, point)? {
                Image::Point(next) if members.has(next) => Some((point, next)),
                _ => None,
            };
            let step = self.above(EQUAL, a).and(members).iter().find_map(successor);
            for b in above.iter() {
                let apart = above.without(self.above(order, b)).without(self.below(order, b));
                let fork = apart
                    .iter()
                    .find(|&c| c > b)
                    .map(|c| [(order, a, b), (order, a, c), (order, b, c), (order, c, b)]);
                let skip = step.and_then(|(a, next)| match self.holds((order, next, a)) {
                    true => Some([(order, a, b), (order, next, a), (EQUAL, a, b), (EQUAL, a, b)]),
                    false if self.holds((order, next, b)) => None,
                    false => Some([(order, a, b), (order, a, b), (EQUAL, a, b), (order, next, b)]),
                });
                for atoms in fork.into_iter().chain(skip) {
                    self.add_choice(solver, atoms);
                    is_forest = false;
                }
            }
        }
        is_forest
    }
}

impl Theory for Forests {
    fn propagate(&mut self, solver: &mut Solver) {
        while let Some(&lit) = solver.trail().get(self.head)
            && self.follow(solver, lit).is_some()
        {
            self.head += 1;
        }
        solver.charge(std::mem::take(&mut self.work));
    }

    fn explain(&mut self, _: &Solver, lit: Lit, because: &mut Vec<Lit>) -> Tag {
        let reason = self.atoms[lit.var().index()].1.expect("it was implied");
        let (relation, lower, upper) = reason.pair;
        self.path(reason.pair, reason.edges, because);
        if reason.is_mutual {
            self.path((relation, upper, lower), reason.edges, because);
        }
        because.extend(reason.premise);
        Tag(0)
    }

    fn final_check(&mut self, solver: &mut Solver) -> bool {
        (1..self.relations.len()).filter(|&order| !self.is_forest(solver, order)).count() == 0
    }

    fn open_level(&mut self) {
        self.levels.push([self.origins.len(), self.changes.len()]);
    }

    fn backtrack(&mut self, level: u32, trail_length: usize) {
        if let Some(&lengths) = self.levels.get(level as usize) {
            self.undo(lengths);
            self.levels.truncate(level as usize);
        }
        self.head = self.head.min(trail_length);
    }
}
