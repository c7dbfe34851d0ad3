//! Compares the answers on random formulas with an enumeration of all small heaps, by an evaluator
//! that shares nothing with the crate.

use fastrand::Rng;
use invar_reach::{Answer, Field, Logic, Route, Sort, TermId};

/// The variables that formulas share. Bound ones come after them.
const CONSTANTS: usize = 2;

/// Links 0 and 1 are free. Link 2 is link 0 after `x->link = y`, where `x` is not null.
type Link = usize;

#[derive(Debug)]
enum Term {
    Null,
    Variable(usize),
    Read(Link, Box<Term>),
}

#[derive(Debug)]
enum Formula {
    Equal(Term, Term),
    Before(Link, Term, Term, Term),
    Leads(Term, Route, Term),
    Marked(Term),
    Not(Box<Formula>),
    All(Vec<Formula>),
    ForAll(Box<Formula>),
}

use Formula::*;

struct Generator {
    random: Rng,
    links: &'static [Link],
    has_marks: bool,
    has_routes: bool,
}

fn implies(premise: Formula, conclusion: Formula) -> Formula {
    Not(Box::new(All(vec![premise, Not(Box::new(conclusion))])))
}

impl Generator {
    fn link(&mut self) -> Link {
        self.links[self.random.usize(..self.links.len())]
    }

    fn term(&mut self, variables: usize) -> Term {
        match self.random.u8(..10) {
            0 => Term::Null,
            1..4 => Term::Read(self.link(), Box::new(self.term(variables))),
            4..7 if variables > CONSTANTS => Term::Variable(variables - 1),
            _ => Term::Variable(self.random.usize(..variables)),
        }
    }

    fn route(&mut self, depth: u8) -> Route {
        match self.random.u8(..4) {
            _ if depth == 0 => Route::Step(Field::new(self.link())),
            0 => Route::Sequence(vec![self.route(depth - 1), self.route(depth - 1)]),
            1 => Route::Either(vec![self.route(depth - 1), self.route(depth - 1)]),
            _ => Route::Repeated(Box::new(self.route(depth - 1))),
        }
    }

    /// Something that holds at every address that a constant reaches.
    fn pattern(&mut self, variables: usize) -> Formula {
        let (link, other) = (self.link(), self.link());
        let (here, start) = (|| Term::Variable(variables), self.term(variables));
        let next = || Term::Read(link, Box::new(here()));
        let has_next = Not(Box::new(Equal(next(), Term::Null)));
        let claim = match self.random.u8(..4) {
            0 => Equal(next(), Term::Read(other, Box::new(here()))),
            1 => implies(has_next, Equal(Term::Read(other, Box::new(next())), here())),
            2 if self.has_marks => implies(Marked(here()), Marked(next())),
            _ => self.formula(variables + 1, 1),
        };
        ForAll(Box::new(implies(Before(link, start, here(), here()), claim)))
    }

    fn formula(&mut self, variables: usize, depth: u8) -> Formula {
        let [a, b, c] = [(); 3].map(|()| self.term(variables));
        let formula = match self.random.u8(..if depth == 0 { 6 } else { 12 }) {
            0 if self.has_marks => Marked(a),
            1 if self.has_routes => Leads(a, self.route(2), b),
            0..3 => Equal(a, b),
            3 => Before(self.link(), a, b, c),
            4..6 => Leads(a, Route::Repeated(Box::new(self.route(0))), b),
            6..8 if variables < CONSTANTS + 2 => {
                ForAll(Box::new(self.formula(variables + 1, depth - 1)))
            }
            8..10 if variables == CONSTANTS => self.pattern(variables),
            _ => All(vec![self.formula(variables, depth - 1), self.formula(variables, depth - 1)]),
        };
        if self.random.bool() { Not(Box::new(formula)) } else { formula }
    }
}

/// A heap whose addresses are the indices of its tables.
struct Concrete {
    links: [Vec<usize>; 3],
    marks: usize,
    variables: Vec<usize>,
}

impl Concrete {
    fn new(links: [Vec<usize>; 2], marks: usize, variables: Vec<usize>) -> Self {
        let mut written = links[0].clone();
        if variables[0] != 0 {
            written[variables[0]] = variables[1];
        }
        let [first, second] = links;
        Self { links: [first, second, written], marks, variables }
    }

    fn value(&self, term: &Term) -> usize {
        match term {
            Term::Null => 0,
            Term::Variable(number) => self.variables[*number],
            Term::Read(link, at) => self.links[*link][self.value(at)],
        }
    }

    /// The set of addresses that a route leads to from a set.
    fn image(&self, route: &Route, from: u32) -> u32 {
        match route {
            Route::Step(link) => (self.links[link.index()].iter().enumerate())
                .fold(0, |image, (at, next)| image | (from >> at & 1) << next),
            Route::Sequence(parts) => parts.iter().fold(from, |set, part| self.image(part, set)),
            Route::Either(parts) => parts.iter().fold(0, |set, part| set | self.image(part, from)),
            Route::Repeated(part) => match from | self.image(part, from) {
                grown if grown == from => from,
                grown => self.image(route, grown),
            },
        }
    }

    fn holds(&mut self, formula: &Formula) -> bool {
        match formula {
            Equal(a, b) => self.value(a) == self.value(b),
            Marked(at) => self.marks >> self.value(at) & 1 == 1,
            Leads(from, route, to) => {
                self.image(route, 1 << self.value(from)) >> self.value(to) & 1 == 1
            }
            Before(link, from, first, second) => {
                let (mut at, first, second) =
                    (self.value(from), self.value(first), self.value(second));
                for _ in 0..self.links[0].len() {
                    if at != first && at != second {
                        at = self.links[*link][at];
                    }
                }
                at == first
            }
            Not(denied) => !self.holds(denied),
            All(parts) => parts.iter().all(|part| self.holds(part)),
            ForAll(body) => (0..self.links[0].len()).all(|address| {
                self.variables.push(address);
                let holds = self.holds(body);
                self.variables.pop();
                holds
            }),
        }
    }
}

/// Whether some heap of this size is a model. Up to renaming, the constants are among the first
/// addresses.
fn has_model(generator: &Generator, formula: &Formula, size: usize) -> bool {
    let tables = (size + 1).pow(size as u32);
    let table = |code: usize| -> Vec<usize> {
        let entries = (0..size).map(|at| code / (size + 1).pow(at as u32) % (size + 1));
        [0].into_iter().chain(entries).collect()
    };
    let seconds = if generator.links.contains(&1) { tables } else { 1 };
    let markings = if generator.has_marks { 2 << size } else { 1 };
    let constants = [[0, 0], [0, 1], [1, 0], [1, 1], [1, 2]].into_iter();
    constants.filter(|pair| pair.iter().all(|&address| address <= size)).any(|pair| {
        (0..tables * seconds).any(|code| {
            let mut heap =
                Concrete::new([table(code % tables), table(code / tables)], 0, pair.into());
            (0..markings).any(|marks| {
                heap.marks = marks;
                heap.holds(formula)
            })
        })
    })
}

struct Translation {
    logic: Logic,
    links: [Field; 3],
    marks: Field,
    variables: Vec<TermId>,
}

impl Translation {
    fn new() -> Self {
        let mut logic = Logic::default();
        let (first, second, x, y) = (logic.link(), logic.link(), logic.address(), logic.address());
        let (stored, is_null) = (logic.store(first, x, y), logic.is_null(x));
        let links = [first, second, logic.choose(is_null, first, stored)];
        Self { marks: logic.field(Sort::Bool), logic, links, variables: vec![x, y] }
    }

    fn term(&mut self, term: &Term) -> TermId {
        match term {
            Term::Null => self.logic.null(),
            Term::Variable(number) => self.variables[*number],
            Term::Read(link, at) => {
                let at = self.term(at);
                self.logic.read(self.links[*link], at)
            }
        }
    }

    fn route(&self, route: &Route) -> Route {
        let all = |parts: &[Route]| parts.iter().map(|part| self.route(part)).collect();
        match route {
            Route::Step(link) => Route::Step(self.links[link.index()]),
            Route::Sequence(parts) => Route::Sequence(all(parts)),
            Route::Either(parts) => Route::Either(all(parts)),
            Route::Repeated(part) => Route::Repeated(Box::new(self.route(part))),
        }
    }

    fn formula(&mut self, formula: &Formula) -> TermId {
        match formula {
            Equal(a, b) => {
                let (a, b) = (self.term(a), self.term(b));
                self.logic.terms.equal(a, b)
            }
            Marked(at) => {
                let at = self.term(at);
                self.logic.read(self.marks, at)
            }
            Leads(from, route, to) => {
                let (from, route, to) = (self.term(from), self.route(route), self.term(to));
                self.logic.leads(from, &route, to)
            }
            Before(link, from, first, second) => {
                let [from, first, second] = [from, first, second].map(|term| self.term(term));
                self.logic.before(self.links[*link], from, first, second)
            }
            Not(denied) => {
                let denied = self.formula(denied);
                self.logic.terms.not(denied)
            }
            All(parts) => {
                let parts: Vec<TermId> = parts.iter().map(|part| self.formula(part)).collect();
                self.logic.terms.all(&parts)
            }
            ForAll(body) => {
                let variable = self.logic.bound(self.variables.len() - CONSTANTS);
                self.variables.push(variable);
                let body = self.formula(body);
                self.variables.pop();
                self.logic.for_all(variable, body)
            }
        }
    }

    fn concrete(&mut self, heap: &mut invar_reach::Heap) -> Concrete {
        let [first, second, marks] = [self.links[0], self.links[1], self.marks].map(|field| {
            let entries = (0..=heap.size()).map(|at| heap.entry(&mut self.logic, field, at));
            entries.map(|entry| usize::try_from(entry).unwrap()).collect::<Vec<_>>()
        });
        let marks = marks.iter().rev().fold(0, |all, mark| all << 1 | mark);
        let value = |&term: &TermId| usize::try_from(heap.number(&mut self.logic, term)).unwrap();
        Concrete::new([first, second], marks, self.variables.iter().map(value).collect())
    }
}

/// `INVAR_SEEDS=FIRST..END` chooses other formulas, and has two links enumerated on four addresses.
#[test]
fn answers_agree_with_enumeration() {
    let chosen = std::env::var("INVAR_SEEDS").ok();
    let (first, end) = chosen.as_deref().unwrap_or("0..400").split_once("..").expect("FIRST..END");
    let mut counts = [0; 3];
    for seed in first.parse::<u64>().unwrap()..end.parse().unwrap() {
        let (links, has_marks, has_routes, largest): (&[Link], _, _, _) = match seed % 5 {
            0 => (&[0], false, false, 5),
            1 => (&[0, 2], false, false, 5),
            2 => (&[0, 2], true, true, 4),
            3 => (&[0, 1, 2], false, false, 3 + usize::from(chosen.is_some() && seed % 50 == 3)),
            _ => (&[0, 1], false, true, 3),
        };
        let mut generator =
            Generator { random: Rng::with_seed(seed), links, has_marks, has_routes };
        let mut parts: Vec<_> =
            (0..2 + seed % 4).map(|_| generator.formula(CONSTANTS, 2)).collect();
        parts.push(generator.pattern(CONSTANTS));
        let (formula, mut translation) = (All(parts), Translation::new());
        let term = translation.formula(&formula);
        let (kind, excluded) = match crate::decide(&mut translation.logic, term, 20_000_000).0 {
            Answer::Sat(mut heap) => {
                let holds = translation.concrete(&mut heap).holds(&formula);
                assert!(holds, "seed {seed}: a false model of {formula:?}");
                (0, heap.size().min(largest + 1))
            }
            Answer::Unsat => (1, largest + 1),
            Answer::Unknown => (2, 0),
        };
        counts[kind] += 1;
        let missed = (0..excluded).find(|&size| has_model(&generator, &formula, size));
        assert_eq!(missed, None, "seed {seed}: a model of this size was missed for {formula:?}");
    }
    let [satisfied, refuted, unknown] = counts;
    println!("{satisfied} satisfiable, {refuted} refuted, {unknown} unknown");
    assert!(unknown * 20 <= satisfied + refuted, "too many unknown: {counts:?}");
}
