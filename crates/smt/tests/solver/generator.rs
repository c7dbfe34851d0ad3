//! Random formulas over few symbols, and a hidden model that they can be made true in.

use fastrand::Rng;
use invar_smt::{Model, Sort, Symbol, TermId, Terms};

pub struct Generator {
    pub rng: Rng,
    pub terms: Terms,
    hidden: Model,
    sorts: Vec<Sort>,
    variables: Vec<TermId>,
    functions: Vec<Symbol>,
    made: Vec<TermId>,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let (mut rng, mut terms) = (Rng::with_seed(seed), Terms::new());
        let scalars = [
            Sort::Bool,
            Sort::Int,
            Sort::Int,
            Sort::Bits(1),
            Sort::Bits(2),
            Sort::Bits(5),
            terms.declare_sort("U"),
        ];
        let mut sorts: Vec<Sort> =
            (0..rng.u8(1..3)).map(|_| rng.choice(scalars).unwrap()).collect();
        for _ in 0..rng.u8(0..3) {
            let [index, element] = [(); 2].map(|()| *rng.choice(&sorts).unwrap());
            sorts.push(terms.array_sort(index, element));
        }
        sorts.push(Sort::Bool);
        let (mut hidden, mut variables, mut functions) = (Model::default(), Vec::new(), Vec::new());
        for &sort in &sorts {
            for _ in 0..rng.u8(2..6) {
                let variable = terms.variable("v", sort);
                let value = terms.nth_value(sort, rng.u64(..terms.cardinality(sort).min(4)));
                hidden.set(&terms, variable, Vec::new(), value);
                variables.push(variable);
            }
        }
        for _ in 0..rng.u8(0..4) {
            let parts: Vec<Sort> =
                (0..rng.u8(2..5)).map(|_| *rng.choice(&sorts).unwrap()).collect();
            functions.push(terms.declare("f", &parts[1..], parts[0]));
        }
        Self { rng, terms, hidden, sorts, variables, functions, made: Vec::new() }
    }

    /// A formula that holds in the hidden model.
    pub fn planted(&mut self) -> TermId {
        let formula = self.formula();
        let holds = self.hidden.satisfies(&self.terms, formula);
        self.terms.literal(formula, holds)
    }

    pub fn formula(&mut self) -> TermId {
        let depth = self.rng.u32(1..5);
        self.term(Sort::Bool, depth)
    }

    fn term(&mut self, sort: Sort, depth: u32) -> TermId {
        if depth == 0 || self.rng.u8(..6) == 0 {
            let pool = if self.rng.u8(..3) == 0 { &self.made } else { &self.variables };
            let fitting: Vec<_> =
                pool.iter().filter(|&&term| self.terms.sort(term) == sort).collect();
            return match self.rng.choice(fitting) {
                Some(&term) if self.rng.u8(..8) > 0 => term,
                _ => {
                    let nth = self.rng.u64(..self.terms.cardinality(sort).min(4));
                    self.terms.constant(sort, &self.terms.nth_value(sort, nth))
                }
            };
        }
        let term =
            self.symbolic(sort, depth - 1).unwrap_or_else(|| self.operation(sort, depth - 1));
        self.made.push(term);
        term
    }

    /// An application, a read or a difference, if the draw has this sort.
    fn symbolic(&mut self, sort: Sort, depth: u32) -> Option<TermId> {
        if self.rng.bool() {
            let function = *self.rng.choice(&self.functions)?;
            let declaration = self.terms.declaration(function).clone();
            if declaration.result != sort {
                return None;
            }
            let arguments: Vec<_> =
                declaration.parameters.iter().map(|&sort| self.term(sort, depth)).collect();
            let term = self.terms.apply(function, &arguments);
            // The first application at each point gives the function its hidden value there.
            let point: Vec<_> =
                arguments.iter().map(|&each| self.hidden.value(&self.terms, each)).collect();
            if self
                .hidden
                .function(&self.terms, function)
                .is_none_or(|table| !table.contains_key(&point))
            {
                let nth = self.rng.u64(..self.terms.cardinality(sort).min(4));
                self.hidden.set(&self.terms, term, point, self.terms.nth_value(sort, nth));
            }
            return Some(term);
        }
        let arrays: Vec<_> =
            self.sorts.iter().filter(|sort| matches!(sort, Sort::Array(_))).collect();
        let array_sort = *self.rng.choice(arrays)?;
        let ((index_sort, element_sort), array) =
            (self.terms.array_parts(array_sort), self.term(array_sort, depth));
        if index_sort == sort && self.rng.u8(..8) == 0 {
            let other = self.term(array_sort, depth);
            return Some(self.terms.difference(array, other));
        }
        let index = self.term(index_sort, depth);
        (element_sort == sort).then(|| self.terms.select(array, index))
    }

    fn operation(&mut self, sort: Sort, depth: u32) -> TermId {
        let choice = self.rng.u8(..10);
        let compared = *self.rng.choice(&self.sorts).unwrap();
        let operand = if sort == Sort::Bool && choice > 4 { compared } else { sort };
        let (a, b) = (self.term(operand, depth), self.term(operand, depth));
        match (sort, choice) {
            (_, 0) => {
                let condition = self.term(Sort::Bool, depth);
                self.terms.ite(condition, a, b)
            }
            (Sort::Bool, 1) => self.terms.and(a, b),
            (Sort::Bool, 2 | 3) => self.terms.or(a, b),
            (Sort::Bool, 4) => self.terms.implies(a, b),
            (Sort::Bool, 5 | 6) if compared == Sort::Int => self.terms.at_most(a, b),
            (Sort::Bool, 7) => self.terms.not_equal(a, b),
            (Sort::Bool, _) => self.terms.equal(a, b),
            (Sort::Int | Sort::Bits(_), 1 | 2) => self.terms.add(a, b),
            (Sort::Int | Sort::Bits(_), 3 | 4) => self.terms.subtract(a, b),
            (Sort::Array(_), _) => {
                let (index, element) = self.terms.array_parts(sort);
                let (index, element) = (self.term(index, depth), self.term(element, depth));
                if choice == 1 {
                    self.terms.constant_array(sort, element)
                } else {
                    self.terms.store(a, index, element)
                }
            }
            _ => a,
        }
    }
}
