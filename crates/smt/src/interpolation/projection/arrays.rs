//! Projects away what is local in literals over arrays, after Komuravelli, Bjørner, Gurfinkel and
//! McMillan, "Compositional verification of procedural programs using Horn clauses over integers and
//! arrays" (2015).
//!
//! An equation says that its sides agree at the indices that they write, and that their bases agree
//! elsewhere. Unlike in the paper, a written index may be local while both bases are kept. It is
//! then named by `Difference`, as in Bruttomesso, Ghilardi and Ranise, "Quantifier-free interpolation
//! of a theory of arrays" (2012).

use invar_terms::{Op, Sort, TermId, Terms};

use super::Projection;

/// An index sort with at most this many values is spelt out.
const LARGEST_LISTED: u64 = 16;

/// The array under the stores. Appends their indices and elements, the outermost first.
pub(in crate::interpolation) fn base_of(
    terms: &Terms,
    mut array: TermId,
    stores: &mut Vec<(TermId, TermId)>,
) -> TermId {
    while let Some([older, index, element]) = terms.matches(array, Op::Store) {
        stores.push((index, element));
        array = older;
    }
    array
}

fn array_equation(terms: &Terms, atom: TermId) -> Option<[TermId; 2]> {
    terms.matches(atom, Op::Equal).filter(|&[side, _]| matches!(terms.sort(side), Sort::Array(_)))
}

fn agree_at(terms: &mut Terms, [a, b]: [TermId; 2], index: TermId) -> TermId {
    let (a, b) = (terms.select(a, index), terms.select(b, index));
    terms.equal(a, b)
}

/// All indices of a sort that is an array's, if they are few.
fn listed_indices(terms: &mut Terms, sort: Sort) -> Option<Vec<TermId>> {
    let Sort::Array(_) = sort else { return None };
    let (sort, _) = terms.array_parts(sort);
    let count = Some(terms.cardinality(sort)).filter(|&count| count <= LARGEST_LISTED)?;
    Some((0..count).map(|n| terms.constant(sort, &terms.nth_value(sort, n))).collect())
}

impl Projection<'_> {
    /// Replaces a local array with few cells by a variable for each, since it has no spare cell in
    /// which to differ from every other array.
    pub(super) fn spell_out(&mut self, terms: &mut Terms, variable: TermId) -> TermId {
        let sort = terms.sort(variable);
        let Some(indices) = listed_indices(terms, sort) else { return variable };
        let blank = terms.constant(sort, &terms.nth_value(sort, 0));
        // An element of a declared sort has no name that a formula can use.
        let is_nameless = |&term: &TermId| matches!(terms.sort(term), Sort::Named(_));
        let mut array = Some(blank).filter(|_| !terms.subterms(&[blank]).iter().any(is_nameless));
        for index in indices {
            let element = terms.select(variable, index);
            let element = self.variable_like(terms, element);
            let older = array.unwrap_or_else(|| terms.constant_array(sort, element));
            array = Some(terms.store(older, index, element));
        }
        array.unwrap_or(variable)
    }

    pub(super) fn read_over_writes(
        &mut self,
        terms: &mut Terms,
        mut array: TermId,
        index: TermId,
    ) -> TermId {
        loop {
            if let Some([older, written, element]) = terms.matches(array, Op::Store) {
                let is_hit = terms.equal(written, index);
                if self.decide(terms, is_hit) {
                    return element;
                }
                array = older;
            } else if let Some([condition, then, otherwise]) = terms.matches(array, Op::Ite) {
                array = if self.decide(terms, condition) { then } else { otherwise };
            } else {
                return terms.select(array, index);
            }
        }
    }

    /// Replaces one equation or disequality between arrays by what it says of their elements.
    pub(super) fn reduce_array_literal(&mut self, terms: &mut Terms) -> bool {
        for place in 0..self.open.len() {
            let (atom, holds) = terms.polarity(self.open[place]);
            let Some(sides) = array_equation(terms, atom) else { continue };
            let mut stores = Vec::new();
            let bases = sides.map(|side| base_of(terms, side, &mut stores));
            if bases.iter().any(|&base| self.is_unnamed_application(terms, base)) {
                continue;
            }
            self.open.remove(place);
            if holds {
                self.equate(terms, sides, bases, stores.iter().map(|store| store.0).collect());
            } else {
                let witness = terms.difference(sides[0], sides[1]);
                let witness = self.variable_like(terms, witness);
                self.differ_at(terms, sides, witness);
            }
            return true;
        }
        false
    }

    pub(super) fn differ_at(&mut self, terms: &mut Terms, sides: [TermId; 2], index: TermId) {
        let agreement = agree_at(terms, sides, index);
        self.open.push(terms.not(agreement));
    }

    fn equate(
        &mut self,
        terms: &mut Terms,
        sides: [TermId; 2],
        bases: [TermId; 2],
        written: Vec<TermId>,
    ) {
        if let Some(indices) = listed_indices(terms, terms.sort(sides[0])) {
            self.open.extend(indices.into_iter().map(|index| agree_at(terms, sides, index)));
            return;
        }
        for &index in &written {
            self.open.push(agree_at(terms, sides, index));
        }
        // Variables first, then constant arrays of something local, then what is shared.
        let rank =
            bases.map(|base| (self.is_local_variable(terms, base), self.is_local(terms, base)));
        let [a, b] = if rank[0] >= rank[1] { bases } else { [bases[1], bases[0]] };
        match (terms.matches(a, Op::ConstantArray), terms.matches(b, Op::ConstantArray)) {
            _ if a == b => {}
            (Some([x]), Some([y])) => _ = self.decide_equal(terms, x, y),
            _ if self.is_local_variable(terms, a) => self.solve(terms, a, b, &written),
            (Some([element]), _) if self.is_local(terms, element) => {
                let name = self.find_element(terms, b, element, written.len());
                self.decide_equal(terms, element, name);
                let constant = terms.constant_array(terms.sort(a), name);
                self.name_differences(terms, b, constant, &written);
            }
            (Some(_), _) => self.name_differences(terms, b, a, &written),
            _ => self.name_differences(terms, a, b, &written),
        }
    }

    pub(super) fn decide_equal(&mut self, terms: &mut Terms, a: TermId, b: TermId) -> bool {
        let equation = terms.equal(a, b);
        self.decide(terms, equation)
    }

    /// Replaces `variable`, which is like `base` but at the written indices. The replacement is
    /// over new variables, since the indices may read the array itself.
    fn solve(&mut self, terms: &mut Terms, variable: TermId, base: TermId, written: &[TermId]) {
        let mut array = base;
        if let Some([element]) = terms.matches(base, Op::ConstantArray) {
            let name = self.alias(terms, element);
            array = terms.constant_array(terms.sort(base), name);
        }
        for &index in written {
            let element = terms.select(variable, index);
            let (index, element) = (self.alias(terms, index), self.variable_like(terms, element));
            array = terms.store(array, index, element);
        }
        self.substitute(terms, variable, array);
    }

    fn alias(&mut self, terms: &mut Terms, term: TermId) -> TermId {
        if !self.is_local(terms, term) {
            return term;
        }
        let name = self.variable_like(terms, term);
        self.open.push(terms.equal(name, term));
        name
    }

    /// A shared read of `array` with the value of `element`, which all but `exceptions` cells have.
    fn find_element(
        &mut self,
        terms: &mut Terms,
        array: TermId,
        element: TermId,
        exceptions: usize,
    ) -> TermId {
        let sort = terms.sort(array);
        let is_numbered = terms.array_parts(sort).0 == Sort::Int;
        let start = if is_numbered { terms.int(0) } else { terms.difference(array, array) };
        let first = terms.select(array, start);
        let (mut read, mut rest, level) = (first, array, terms.constant_array(sort, first));
        for count in 1..=exceptions {
            if self.have_same_value(terms, read, element) {
                break;
            }
            let index = if is_numbered { terms.int(count) } else { terms.difference(rest, level) };
            (read, rest) = (terms.select(array, index), terms.store(rest, index, first));
        }
        read
    }

    /// Says in shared terms that the shared arrays `a` and `b` differ at most at written indices.
    fn name_differences(
        &mut self,
        terms: &mut Terms,
        mut a: TermId,
        b: TermId,
        written: &[TermId],
    ) {
        let mut unnamed = Vec::new();
        for &index in written {
            if self.is_local(terms, index) {
                unnamed.push(index);
            } else {
                let element = terms.select(b, index);
                a = terms.store(a, index, element);
            }
        }
        while !self.have_same_value(terms, a, b) {
            let name = terms.difference(a, b);
            let place = unnamed.iter().position(|&index| self.have_same_value(terms, index, name));
            let Some(place) = place else { break };
            self.open.push(terms.equal(unnamed.remove(place), name));
            let element = terms.select(b, name);
            a = terms.store(a, name, element);
        }
        self.decide_equal(terms, a, b);
    }

    /// Takes out of an application's argument a local store that changes nothing in the model.
    pub(super) fn drop_idle_store(&mut self, terms: &mut Terms) -> bool {
        let arguments = self.applications.iter().flat_map(|each| terms.operands(each.term));
        for array in arguments.copied().collect::<Vec<_>>() {
            let mut stores = Vec::new();
            let base = base_of(terms, array, &mut stores);
            for (place, &(index, element)) in stores.iter().enumerate() {
                let others = stores[..place].iter().chain(&stores[place + 1..]).rev();
                let shorter =
                    others.fold(base, |older, store| terms.store(older, store.0, store.1));
                if (self.is_local(terms, index) || self.is_local(terms, element))
                    && self.have_same_value(terms, array, shorter)
                {
                    self.substitute(terms, array, shorter);
                    self.open.push(terms.equal(array, shorter));
                    return true;
                }
            }
        }
        false
    }

    /// Applies the equations between shared arrays to the reads of them at local indices.
    pub(super) fn read_shared_equations(&mut self, terms: &mut Terms) -> bool {
        let count = self.open.len();
        for &equation in &self.done {
            let Some(sides) = array_equation(terms, equation) else { continue };
            let bases = sides.map(|side| base_of(terms, side, &mut Vec::new()));
            for application in &self.applications {
                if let Some([array, index]) = terms.matches(application.term, Op::Select)
                    && bases.contains(&array)
                    && self.instances.insert((equation, index))
                {
                    self.open.push(agree_at(terms, sides, index));
                }
            }
        }
        self.open.len() > count
    }
}
