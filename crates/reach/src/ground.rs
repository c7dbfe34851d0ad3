//! Decides reduced formulas, taking each quantifier for an atom.
//!
//! The SAT solver has the connectives, with [`Forests`] as its theory. A comparison of data is an
//! atom there too. Those that a candidate relies on go to the SMT solver, in which each read of data
//! is a variable, and a core comes back as a clause.

use invar_base::{Fuel, HashMap};
use invar_sat::{Lit, Solver, Status, Tag};
use invar_smt::{Answer, Op, Sort, TermId, Value};

use crate::Field;
use crate::forest::{EQUAL, Forests, Image};
use crate::logic::{Logic, Meaning};
use crate::points::MOST_POINTS;

/// How long the SAT solver runs before it pays.
const SLICE: u64 = 50_000;
const MOST_BYTES: u64 = 200 << 20;

#[derive(Default)]
pub(crate) struct Ground {
    sat: Solver,
    forests: Forests,
    /// For a formula the index of its literal, for an address its point, and for a number the id of
    /// its term for the SMT solver.
    codes: HashMap<TermId, usize>,
    /// The free links whose order it has, by their relation less one.
    pub ordered: Vec<Field>,
    data: invar_smt::Solver,
    /// What the SMT solver calls a formula: a comparison, or the condition of a choice of numbers.
    shared: HashMap<TermId, TermId>,
    closures: Vec<TermId>,
    has_grown: bool,
    has_too_many_points: bool,
    paid: u64,
}

impl Ground {
    pub fn assert(&mut self, logic: &mut Logic, formula: TermId) {
        for conjunct in logic.terms.conjuncts(formula) {
            let (denied, is_positive) = logic.terms.polarity(conjunct);
            let clause: Vec<Lit> = if !is_positive && logic.terms.op(denied) == Op::And {
                let parts = logic.terms.operands(denied).to_vec();
                parts.into_iter().map(|part| !self.encode(logic, part)).collect()
            } else {
                vec![self.encode(logic, conjunct)]
            };
            self.sat.add_clause(&clause, Tag(0));
        }
    }

    /// The literal of a formula. Any other term only becomes known.
    pub fn encode(&mut self, logic: &mut Logic, root: TermId) -> Lit {
        if !std::mem::replace(&mut self.has_grown, true) {
            self.sat.backtrack(0, &mut self.forests);
            self.forests.restart();
        }
        for term in
            logic.terms.post_order(&[logic.null(), root], &|it| self.codes.contains_key(&it))
        {
            let operands: Vec<usize> =
                logic.terms.operands(term).iter().map(|it| self.codes[it]).collect();
            self.sat.charge(12);
            let code = match logic.terms.sort(term) {
                Sort::Bool => self.formula(logic, term, &operands).index(),
                Sort::Named(_) => self.address(logic, term, &operands),
                _ => self.number(logic, term, &operands).index(),
            };
            self.codes.insert(term, code);
        }
        Lit::from_index(self.codes[&root])
    }

    fn add(&mut self, clause: &[Lit]) {
        self.sat.add_clause(clause, Tag(0));
    }

    fn formula(&mut self, logic: &mut Logic, term: TermId, operands: &[usize]) -> Lit {
        let (op, meaning) = (logic.terms.op(term), logic.meaning(term));
        let lit = |position: usize| Lit::from_index(operands[position]);
        let sort = logic.terms.operands(term).last().map(|&it| logic.terms.sort(it));
        match (op, meaning, sort) {
            (Op::Bool(holds), ..) => return Lit::TRUE ^ !holds,
            (Op::Not, ..) => return !lit(0),
            (Op::Equal, _, Some(Sort::Named(_))) => {
                return self.forests.atom(&mut self.sat, (EQUAL, operands[0], operands[1]));
            }
            (_, Some(Meaning::Below(link)), _) => {
                let order = self.ordered.iter().position(|&it| it == link).map(|it| it + 1);
                let order = order.unwrap_or_else(|| {
                    self.ordered.push(link);
                    self.forests.add_order(logic.fields[link].read.index())
                });
                return self.forests.atom(&mut self.sat, (order, operands[0], operands[1]));
            }
            _ => {}
        }
        let own = self.sat.new_var().positive();
        match (op, meaning, sort) {
            (Op::And, ..) => {
                (0..operands.len()).for_each(|position| self.add(&[!own, lit(position)]));
                self.add(&(0..operands.len()).map(|it| !lit(it)).chain([own]).collect::<Vec<_>>());
            }
            (Op::Ite | Op::Equal, _, Some(Sort::Bool)) => {
                let otherwise = if op == Op::Ite { lit(2) } else { !lit(1) };
                for (condition, branch) in [(lit(0), lit(1)), (!lit(0), otherwise)] {
                    self.add(&[!condition, !own, branch]);
                    self.add(&[!condition, own, !branch]);
                }
            }
            (Op::Apply(set), Some(Meaning::Read(_)), _) => {
                self.forests.add_image(set.index(), operands[0], Image::Truth(own));
            }
            (_, Some(Meaning::Closure(_)), _) => self.closures.push(term),
            (Op::Apply(_), ..) => {}
            _ => {
                let numbers: Vec<TermId> = operands.iter().map(|&it| TermId::new(it)).collect();
                self.shared.insert(term, logic.terms.rebuild(term, &numbers));
            }
        }
        own
    }

    fn address(&mut self, logic: &Logic, term: TermId, operands: &[usize]) -> usize {
        self.has_too_many_points |= self.forests.count() == MOST_POINTS;
        if self.has_too_many_points {
            return 0;
        }
        let point = self.forests.add_point();
        match (logic.terms.op(term), operands) {
            (Op::Apply(function), &[at]) => {
                self.forests.add_image(function.index(), at, Image::Point(point))
            }
            (Op::Ite, &[condition, then, otherwise]) => {
                for (is_taken, branch) in [(true, then), (false, otherwise)] {
                    let is_it = self.forests.atom(&mut self.sat, (EQUAL, point, branch));
                    self.add(&[Lit::from_index(condition) ^ is_taken, is_it]);
                }
            }
            _ => {}
        }
        point
    }

    fn number(&mut self, logic: &mut Logic, term: TermId, operands: &[usize]) -> TermId {
        let mut numbers: Vec<TermId> = operands.iter().map(|&it| TermId::new(it)).collect();
        match logic.terms.op(term) {
            Op::Apply(_) if !operands.is_empty() => {
                return logic.terms.variable("read", logic.terms.sort(term));
            }
            Op::Ite => {
                let condition = self.shared.entry(logic.terms.operands(term)[0]);
                numbers[0] =
                    *condition.or_insert_with(|| logic.terms.variable("choice", Sort::Bool));
            }
            _ => {}
        }
        logic.terms.rebuild(term, &numbers)
    }

    /// Whether there is an assignment, data aside. None if it gives up.
    pub async fn solve(
        &mut self,
        logic: &Logic,
        assumptions: &[Lit],
        deadline: u64,
        fuel: &Fuel,
    ) -> Option<bool> {
        self.has_grown = false;
        while fuel.spent() <= deadline && !self.has_too_many_points && self.sat.bytes() < MOST_BYTES
        {
            let status = self.sat.solve(assumptions, &mut self.forests, SLICE);
            let is_done = status == Status::Unsat
                || status == Status::Sat && self.are_closures_congruent(logic);
            fuel.burn(self.sat.work() - std::mem::replace(&mut self.paid, self.sat.work())).await;
            if is_done {
                return Some(status == Status::Sat);
            }
        }
        None
    }

    /// Adds a clause where a closure both holds and does not hold of equal points.
    fn are_closures_congruent(&mut self, logic: &Logic) -> bool {
        let (held, denied): (Vec<TermId>, Vec<TermId>) =
            self.closures.iter().partition(|&&it| self.holds(it));
        self.sat.charge((held.len() * denied.len()) as u64);
        let mut clauses = Vec::new();
        for (&one, &other) in
            held.iter().flat_map(|one| denied.iter().map(move |other| (one, other)))
        {
            let ends =
                [0, 1].map(|end| [one, other].map(|it| self.codes[&logic.terms.operands(it)[end]]));
            if logic.terms.op(one) == logic.terms.op(other)
                && ends.iter().all(|&[a, b]| self.forests.holds((EQUAL, a, b)))
            {
                let [from, to] =
                    ends.map(|[a, b]| !self.forests.atom(&mut self.sat, (EQUAL, a, b)));
                clauses.push([from, to, !self.literal(one), self.literal(other)]);
            }
        }
        clauses.iter().for_each(|clause| self.add(clause));
        clauses.is_empty()
    }

    /// Whether the data can be as the assignment has these terms. If not, it has learnt why.
    pub async fn has_data(
        &mut self,
        logic: &mut Logic,
        terms: &[TermId],
        budget: u64,
        fuel: &Fuel,
    ) -> Option<bool> {
        let (mut assumptions, mut reasons) = (Vec::new(), Vec::new());
        let mut first_reads: Vec<(Op, usize, TermId)> = Vec::new();
        for &term in terms {
            if let Some(&shared) = self.shared.get(&term) {
                assumptions.push(logic.terms.literal(shared, self.holds(term)));
                reasons.push(self.literal(term) ^ !self.holds(term));
            } else if matches!(logic.terms.sort(term), Sort::Int | Sort::Bits(_))
                && logic.field_read(term).is_some()
            {
                let (op, at) = (logic.terms.op(term), self.codes[&logic.terms.operands(term)[0]]);
                let own = TermId::new(self.codes[&term]);
                match first_reads
                    .iter()
                    .find(|it| it.0 == op && self.forests.holds((EQUAL, it.1, at)))
                {
                    Some(&(_, first, other)) => {
                        assumptions.push(logic.terms.equal(own, other));
                        reasons.push(self.forests.atom(&mut self.sat, (EQUAL, first, at)));
                    }
                    None => first_reads.push((op, at, own)),
                }
            }
        }
        if assumptions.is_empty() {
            return Some(true);
        }
        match self.data.check(&mut logic.terms, &assumptions, budget, fuel).await {
            Answer::Sat => Some(true),
            Answer::Unsat => {
                let core = self.data.core();
                let blamed = assumptions.iter().zip(reasons).filter(|it| core.contains(it.0));
                self.add(&blamed.map(|it| !it.1).collect::<Vec<_>>());
                Some(false)
            }
            Answer::Unknown(_) => None,
        }
    }

    fn literal(&self, formula: TermId) -> Lit {
        Lit::from_index(self.codes[&formula])
    }

    /// What the assignment takes a formula that it knows to be.
    pub fn holds(&self, formula: TermId) -> bool {
        self.sat.value(self.literal(formula)) == Some(true)
    }

    /// A number that equal addresses share.
    pub fn class(&self, address: TermId) -> usize {
        self.forests.leader(self.codes[&address])
    }

    pub fn number_value(&self, logic: &Logic, number: TermId) -> Value {
        self.data.model().value(&logic.terms, TermId::new(self.codes[&number]))
    }

    /// For each of some classes, which of them lie above it in the order of a link, itself included.
    pub fn order(&self, position: usize, classes: &[usize]) -> Vec<Vec<bool>> {
        let row = |lower| {
            classes.iter().map(|&upper| self.forests.holds((position + 1, lower, upper))).collect()
        };
        classes.iter().copied().map(row).collect()
    }
}
