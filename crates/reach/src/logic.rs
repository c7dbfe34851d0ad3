//! The language: terms over addresses, fields, routes and quantifiers.
//!
//! A formula is an ordinary term of [`Terms`], in which some function symbols have a fixed
//! [`Meaning`]. So connectives, arithmetic, sharing and substitution come from there. A quantifier
//! is such a symbol too, applied to the outer bound variables that its body reads.

use std::rc::Rc;

use invar_base::{HashMap, IndexVec};
use invar_smt::{Op, Sort, Symbol, TermId, Terms};

use crate::binder::Binder;
use crate::{BinderId, Field};

/// A regular expression over links.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Route {
    Step(Field),
    /// With no parts, the empty path.
    Sequence(Vec<Route>),
    Either(Vec<Route>),
    /// Any number of times, none included.
    Repeated(Box<Route>),
}

/// A formula about one address, made ready for [`Heap::members`](crate::Heap::members).
#[derive(Clone, Copy)]
pub struct Property(pub(crate) BinderId);

/// Terms and fields, each with what is to take its place.
#[derive(Clone, Default)]
pub struct Renaming {
    pub terms: Vec<(TermId, TermId)>,
    pub fields: Vec<(Field, Field)>,
}

/// The terms in a definition have no bound variable.
#[derive(Clone, Copy)]
pub(crate) enum Definition {
    Free,
    Constant(TermId),
    Stored { base: Field, at: TermId, value: TermId },
    Chosen { condition: TermId, then: Field, otherwise: Field },
}

#[derive(Clone, Copy)]
pub(crate) struct FieldSymbols {
    pub definition: Definition,
    pub sort: Sort,
    pub read: Symbol,
    pub link: Option<LinkSymbols>,
}

#[derive(Clone, Copy)]
pub(crate) struct LinkSymbols {
    pub before: Symbol,
    pub below: Symbol,
    pub top: Symbol,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Meaning {
    Read(Field),
    /// See [`Logic::before`].
    Before(Field),
    /// The forest order of a free link, which only the reduction writes.
    Below(Field),
    /// The last address above one in that order.
    Top(Field),
    /// The binder's body holds for each value of its last variable.
    ForAll(BinderId),
    /// The reflexive and transitive closure of the binder's body, which has two variables.
    Closure(BinderId),
}

/// Makes formulas. They speak of a finite set of *addresses*, one of which is null.
pub struct Logic {
    /// For connectives, equality and arithmetic. Variables may be declared there, but no functions
    /// or arrays.
    pub terms: Terms,
    address: Sort,
    null: TermId,
    pub(crate) fields: IndexVec<Field, FieldSymbols>,
    pub(crate) binders: IndexVec<BinderId, Rc<Binder>>,
    pub(crate) reduced: HashMap<TermId, TermId>,
    meanings: Vec<Option<Meaning>>,
    bound: Vec<TermId>,
    /// Each quantifier's atom by its variable and body, so that equal formulas are one term.
    quantified: HashMap<(TermId, TermId), TermId>,
    closures: Vec<(Route, Symbol)>,
}

impl Default for Logic {
    fn default() -> Self {
        let mut terms = Terms::new();
        let address = terms.declare_sort("address");
        let null = terms.variable("null", address);
        let (fields, binders, reduced, meanings, bound, quantified, closures) = Default::default();
        Self {
            terms,
            address,
            null,
            fields,
            binders,
            reduced,
            meanings,
            bound,
            quantified,
            closures,
        }
    }
}

impl Logic {
    pub fn address_sort(&self) -> Sort {
        self.address
    }

    pub fn null(&self) -> TermId {
        self.null
    }

    pub fn is_null(&mut self, address: TermId) -> TermId {
        self.terms.equal(address, self.null)
    }

    /// A new variable for an address.
    pub fn address(&mut self) -> TermId {
        self.terms.variable("address", self.address)
    }

    /// A variable for quantifiers alone. Numbering them by their depth makes equal formulas equal.
    pub fn bound(&mut self, number: usize) -> TermId {
        while self.bound.len() <= number {
            let variable = self.address();
            self.bound.push(variable);
        }
        self.bound[number]
    }

    pub fn is_bound(&self, term: TermId) -> bool {
        self.terms.sort(term) == self.address && self.bound.contains(&term)
    }

    /// An unknown function from addresses to addresses that takes null to null. Routes follow these.
    pub fn link(&mut self) -> Field {
        self.add_field(Definition::Free, self.address, true)
    }

    /// An unknown function of addresses: data, a set, or a pointer that no route follows.
    pub fn field(&mut self, sort: Sort) -> Field {
        self.add_field(Definition::Free, sort, false)
    }

    /// The field that has one value everywhere. It is no link.
    pub fn constant(&mut self, value: TermId) -> Field {
        self.add_field(Definition::Constant(value), self.terms.sort(value), false)
    }

    /// A field after a write. Neither term may have a bound variable.
    pub fn store(&mut self, base: Field, at: TermId, value: TermId) -> Field {
        if self.read(base, at) == value {
            return base;
        }
        self.add_field(Definition::Stored { base, at, value }, self.sort(base), self.is_link(base))
    }

    /// One of two fields, by a condition that has no bound variable.
    pub fn choose(&mut self, condition: TermId, then: Field, otherwise: Field) -> Field {
        if then == otherwise || condition == Terms::TRUE {
            return then;
        }
        if condition == Terms::FALSE {
            return otherwise;
        }
        let is_link = self.is_link(then) && self.is_link(otherwise);
        self.add_field(Definition::Chosen { condition, then, otherwise }, self.sort(then), is_link)
    }

    pub fn sort(&self, field: Field) -> Sort {
        self.fields[field].sort
    }

    pub fn is_link(&self, field: Field) -> bool {
        self.fields[field].link.is_some()
    }

    fn add_field(&mut self, definition: Definition, sort: Sort, is_link: bool) -> Field {
        let field = self.fields.next_idx();
        let read = self.declare(Meaning::Read(field), 1, sort);
        let link = is_link.then(|| LinkSymbols {
            before: self.declare(Meaning::Before(field), 3, Sort::Bool),
            below: self.declare(Meaning::Below(field), 2, Sort::Bool),
            top: self.declare(Meaning::Top(field), 1, self.address),
        });
        self.fields.push(FieldSymbols { definition, sort, read, link })
    }

    fn declare(&mut self, meaning: Meaning, arity: usize, result: Sort) -> Symbol {
        let symbol = self.terms.declare("heap", &vec![self.address; arity], result);
        self.meanings.resize(symbol.index(), None);
        self.meanings.push(Some(meaning));
        symbol
    }

    pub(crate) fn meaning(&self, term: TermId) -> Option<Meaning> {
        let Op::Apply(symbol) = self.terms.op(term) else { return None };
        *self.meanings.get(symbol.index())?
    }

    pub(crate) fn link_symbols(&self, link: Field) -> LinkSymbols {
        self.fields[link].link.expect("routes follow links only")
    }

    pub fn read(&mut self, field: Field, at: TermId) -> TermId {
        match self.fields[field].definition {
            Definition::Constant(value) => value,
            Definition::Stored { at: written, value, .. } if written == at => value,
            Definition::Free if at == self.null && self.is_link(field) => at,
            _ => self.terms.apply(self.fields[field].read, &[at]),
        }
    }

    /// Following `link` from `from` gets to `first`, and does not pass `second` before that.
    pub fn before(&mut self, link: Field, from: TermId, first: TermId, second: TermId) -> TermId {
        if from == first {
            return Terms::TRUE;
        }
        if from == second {
            return self.terms.equal(from, first);
        }
        self.terms.apply(self.link_symbols(link).before, &[from, first, second])
    }

    /// Following `link` from `from` gets to `to`, in any number of steps. Either may be null.
    pub fn reaches(&mut self, link: Field, from: TermId, to: TermId) -> TermId {
        self.before(link, from, to, to)
    }

    /// A path that matches `route` leads from `from` to `to`.
    pub fn leads(&mut self, from: TermId, route: &Route, to: TermId) -> TermId {
        match route {
            Route::Step(_) => self.leads_through(from, std::slice::from_ref(route), to),
            Route::Sequence(parts) => self.leads_through(from, parts, to),
            Route::Either(routes) => {
                let cases: Vec<_> = routes.iter().map(|it| self.leads(from, it, to)).collect();
                self.terms.any(&cases)
            }
            Route::Repeated(repeated) => match &**repeated {
                Route::Step(link) => self.reaches(*link, from, to),
                Route::Repeated(_) => self.leads(from, repeated, to),
                Route::Sequence(parts) | Route::Either(parts) if parts.len() == 1 => {
                    self.leads(from, &Route::Repeated(Box::new(parts[0].clone())), to)
                }
                _ if from == to => Terms::TRUE,
                _ => {
                    let symbol = self.closure(repeated);
                    self.terms.apply(symbol, &[from, to])
                }
            },
        }
    }

    fn leads_through(&mut self, from: TermId, parts: &[Route], to: TermId) -> TermId {
        match parts {
            [] => self.terms.equal(from, to),
            [Route::Step(link), rest @ ..] => {
                let next = self.read(*link, from);
                self.leads_through(next, rest, to)
            }
            [only] => self.leads(from, only, to),
            [first, rest @ ..] => {
                let taken = self.terms.variables(&[from, to]);
                let number = self.bound.iter().rposition(|variable| taken.contains(variable));
                let middle = self.bound(number.map_or(0, |number| number + 1));
                let head = self.leads(from, first, middle);
                let tail = self.leads_through(middle, rest, to);
                let both = self.terms.and(head, tail);
                self.exists(middle, both)
            }
        }
    }

    fn closure(&mut self, route: &Route) -> Symbol {
        if let Some(&(_, symbol)) = self.closures.iter().find(|(known, _)| known == route) {
            return symbol;
        }
        let (from, to) = (self.bound(0), self.bound(1));
        let step = self.leads(from, route, to);
        let binder = Rc::new(Binder::new(self, vec![from, to], step));
        let id = self.binders.push(binder);
        let symbol = self.declare(Meaning::Closure(id), 2, Sort::Bool);
        self.closures.push((route.clone(), symbol));
        symbol
    }

    /// The body holds at every address, null included. `variable` comes from [`Logic::bound`].
    pub fn for_all(&mut self, variable: TermId, body: TermId) -> TermId {
        if let Some(&atom) = self.quantified.get(&(variable, body)) {
            return atom;
        }
        let mut outer = self.terms.variables(&[body]);
        if !outer.contains(&variable) {
            return body;
        }
        outer.retain(|&other| other != variable && self.is_bound(other));
        let binder = Rc::new(Binder::new(self, [&outer[..], &[variable]].concat(), body));
        let id = self.binders.push(binder);
        let symbol = self.declare(Meaning::ForAll(id), outer.len(), Sort::Bool);
        let atom = self.terms.apply(symbol, &outer);
        self.quantified.insert((variable, body), atom);
        atom
    }

    pub fn exists(&mut self, variable: TermId, body: TermId) -> TermId {
        let denied = self.terms.not(body);
        let never = self.for_all(variable, denied);
        self.terms.not(never)
    }

    pub fn property(&mut self, variable: TermId, body: TermId) -> Property {
        let binder = Rc::new(Binder::new(self, vec![variable], body));
        Property(self.binders.push(binder))
    }

    /// The field that a term reads, if that is what it does.
    pub fn field_read(&self, term: TermId) -> Option<Field> {
        if let Meaning::Read(field) = self.meaning(term)? { Some(field) } else { None }
    }

    /// The link that a term reads or follows, if it does.
    pub fn link_used(&self, term: TermId) -> Option<Field> {
        let (Meaning::Read(link) | Meaning::Before(link)) = self.meaning(term)? else {
            return None;
        };
        self.is_link(link).then_some(link)
    }

    /// The field that will be made next. All that there are come before it.
    pub fn next_field(&self) -> Field {
        self.fields.next_idx()
    }

    /// A term with its parts replaced. It does not look inside quantifiers, closures or the
    /// definitions of fields.
    pub fn rename(&mut self, root: TermId, renaming: &Renaming) -> TermId {
        let mut images: HashMap<TermId, TermId> = renaming.terms.iter().copied().collect();
        let new = |field| renaming.fields.iter().find(|it| it.0 == field).map_or(field, |it| it.1);
        for term in self.terms.post_order(&[root], &|term| images.contains_key(&term)) {
            let operands: Vec<TermId> =
                self.terms.operands(term).iter().map(|it| images[it]).collect();
            let image = match (self.meaning(term), &operands[..]) {
                (Some(Meaning::Read(field)), &[at]) => self.read(new(field), at),
                (Some(Meaning::Before(link)), &[x, y, z]) => self.before(new(link), x, y, z),
                _ => self.terms.rebuild(term, &operands),
            };
            images.insert(term, image);
        }
        images[&root]
    }

    /// The free fields that a field is made from.
    pub(crate) fn bases(&self, field: Field) -> Vec<Field> {
        let (mut found, mut next) = (vec![field], 0);
        while let Some(&field) = found.get(next) {
            let parts = match self.fields[field].definition {
                Definition::Free | Definition::Constant(_) => [field; 2],
                Definition::Stored { base, .. } => [base; 2],
                Definition::Chosen { then, otherwise, .. } => [then, otherwise],
            };
            for part in parts {
                if !found.contains(&part) {
                    found.push(part);
                }
            }
            next += 1;
        }
        found.retain(|&field| matches!(self.fields[field].definition, Definition::Free));
        found
    }
}
