//! Facts about heaps of any size, most of which need induction.

use invar_reach::{Answer, Field, Logic, Route, Sort, TermId};

struct Theory {
    logic: Logic,
    next: Field,
    other: Field,
    x: TermId,
    y: TermId,
    v: TermId,
    premises: Vec<TermId>,
}

impl Theory {
    fn new() -> Self {
        let mut logic = Logic::default();
        let (next, other, x, y) = (logic.link(), logic.link(), logic.address(), logic.address());
        Self { v: logic.bound(0), logic, next, other, x, y, premises: Vec::new() }
    }

    /// The claim holds at each `v` on the path from `x` whose successor is not null.
    fn assume_of_each_step(&mut self, claim: TermId) {
        let (logic, v) = (&mut self.logic, self.v);
        let next = logic.read(self.next, v);
        let guard =
            [logic.reaches(self.next, self.x, v), logic.terms.not_equal(next, logic.null())];
        let guard = logic.terms.all(&guard);
        let body = logic.terms.implies(guard, claim);
        self.premises.push(logic.for_all(v, body));
    }

    fn assume_inverse(&mut self) {
        let next = self.logic.read(self.next, self.v);
        let back = self.logic.read(self.other, next);
        let inverse = self.logic.terms.equal(back, self.v);
        self.assume_of_each_step(inverse);
    }

    fn assume_y_is_on_the_path(&mut self) {
        let null = self.logic.null();
        self.premises.push(self.logic.reaches(self.next, self.x, self.y));
        self.premises.push(self.logic.terms.not_equal(self.y, null));
    }

    /// The size of the smallest counterexample.
    fn refute(&mut self, claim: TermId) -> Option<usize> {
        let parts = [self.logic.terms.all(&self.premises), self.logic.terms.not(claim)];
        let formula = self.logic.terms.all(&parts);
        let (answer, spent) = crate::decide(&mut self.logic, formula, 30_000_000);
        println!("{spent} fuel");
        match answer {
            Answer::Sat(heap) => Some(heap.size()),
            Answer::Unsat => None,
            Answer::Unknown => panic!("undecided"),
        }
    }
}

#[test]
fn links_that_agree_reach_the_same() {
    let mut it = Theory::new();
    let [first, second] = [it.next, it.other].map(|link| it.logic.read(link, it.v));
    let agree = it.logic.terms.equal(first, second);
    it.assume_of_each_step(agree);
    it.assume_y_is_on_the_path();
    let reached = it.logic.reaches(it.other, it.x, it.y);
    assert_eq!(it.refute(reached), None);
    it.premises.push(it.logic.reaches(it.next, it.x, it.logic.null()));
    let ends = it.logic.reaches(it.other, it.x, it.logic.null());
    assert_eq!(it.refute(ends), Some(1));
}

#[test]
fn a_list_outside_the_footprint_stays_a_list() {
    let mut it = Theory::new();
    let (null, logic) = (it.logic.null(), &mut it.logic);
    let [in_x, in_y] = [it.x, it.y].map(|from| logic.reaches(it.next, from, it.v));
    let [old, new] = [it.next, it.other].map(|link| logic.read(link, it.v));
    let (kept, shared) = (logic.terms.equal(old, new), logic.terms.and(in_x, in_y));
    let is_null = logic.is_null(it.v);
    let bodies = [logic.terms.or(in_x, kept), logic.terms.implies(shared, is_null)];
    it.premises = vec![logic.for_all(it.v, bodies[0]), logic.reaches(it.next, it.y, null)];
    let (disjoint, ends) = (logic.for_all(it.v, bodies[1]), logic.reaches(it.other, it.y, null));
    assert_eq!(it.refute(ends), Some(1));
    it.premises.push(disjoint);
    assert_eq!(it.refute(ends), None);
}

#[test]
fn inverse_links_lead_back() {
    let mut it = Theory::new();
    it.assume_inverse();
    it.assume_y_is_on_the_path();
    let returns = it.logic.reaches(it.other, it.y, it.x);
    assert_eq!(it.refute(returns), None);
    let previous = it.logic.read(it.other, it.y);
    let again = it.logic.read(it.next, previous);
    let is_again = it.logic.terms.equal(again, it.y);
    assert_eq!(it.refute(is_again), Some(1));
    it.premises.push(it.logic.terms.not_equal(it.x, it.y));
    assert_eq!(it.refute(is_again), None);
}

#[test]
fn a_sorted_list_starts_with_its_least() {
    let mut it = Theory::new();
    let (data, next) = (it.logic.field(Sort::Int), it.logic.read(it.next, it.v));
    let [here, there, first, later] = [it.v, next, it.x, it.y].map(|at| it.logic.read(data, at));
    let ascends = it.logic.terms.at_most(here, there);
    it.assume_of_each_step(ascends);
    it.assume_y_is_on_the_path();
    let is_least = it.logic.terms.at_most(first, later);
    assert_eq!(it.refute(is_least), None);
    let is_same = it.logic.terms.equal(first, later);
    assert_eq!(it.refute(is_same), Some(2));
}

#[test]
fn regular_routes_compose() {
    let mut it = Theory::new();
    let steps = vec![Route::Step(it.next), Route::Step(it.other)];
    let down = Route::Repeated(Box::new(Route::Either(steps)));
    let z = it.logic.address();
    it.premises = vec![it.logic.leads(it.x, &down, it.y), it.logic.leads(it.y, &down, z)];
    let child = it.logic.read(it.other, z);
    let below = it.logic.leads(it.x, &down, child);
    assert_eq!(it.refute(below), None);
    let along_one = it.logic.reaches(it.next, it.x, z);
    assert_eq!(it.refute(along_one), Some(1));
}

#[test]
fn the_smallest_ring_of_odd_length_above_three_has_five_cells() {
    let mut it = Theory::new();
    let twice = Route::Repeated(Box::new(Route::Sequence(vec![Route::Step(it.next); 2])));
    let mut at = it.logic.read(it.next, it.x);
    it.premises = vec![it.logic.leads(at, &twice, it.x)];
    for _ in 0..3 {
        it.premises.push(it.logic.terms.not_equal(at, it.x));
        at = it.logic.read(it.next, at);
    }
    assert_eq!(it.refute(invar_reach::Terms::FALSE), Some(5));
}

#[test]
fn deeply_nested_quantifiers_stay_within_the_budget() {
    let mut it = Theory::new();
    let variables: Vec<TermId> = (0..24).map(|number| it.logic.bound(number)).collect();
    let mut cases = vec![it.logic.reaches(it.next, variables[0], it.logic.null())];
    cases.extend(variables.windows(2).map(|pair| it.logic.reaches(it.other, pair[0], pair[1])));
    let body = it.logic.terms.any(&cases);
    let always = variables.iter().fold(body, |body, &variable| it.logic.for_all(variable, body));
    let parts = [always, it.logic.terms.not_equal(it.x, it.logic.null())];
    let formula = it.logic.terms.all(&parts);
    let (answer, spent) = crate::decide(&mut it.logic, formula, 2_000_000);
    assert!(!matches!(answer, Answer::Unsat) && spent < 5_000_000, "{spent} fuel");
}
