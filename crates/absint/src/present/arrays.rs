//! Segments in the user's names: as strips for the Steps view, and as ACSL's `\forall`.
//!
//! What mentions a scalar that is out of sight is spelt with one that equals it, or is left out.

use invar_domains::{Dimension, INFINITY, Interval, Number, Numeric};
use invar_ir::*;
use invar_report::{Fact, Segment, Strip};

use super::sight::{self, Sighting};
use super::wording;
use crate::memory::{BlockName, Value, keys};
use crate::segments::{
    Array, Atom, Bound, Clause, Element, Held, Length, Literal, Location, Polynomial, Prover,
};
use crate::state::{State, join_all};

/// A declared array, or a pointer into one.
struct Base<'a> {
    name: &'a str,
    block: BlockName,
    offset: Polynomial,
    element: TypeId,
    size: i128,
    is_moving: bool,
}

struct Speller<'a> {
    program: &'a Program,
    prover: Prover<'a>,
    seen: Vec<Sighting>,
    /// Those that stay where they are come first.
    bases: Vec<Base<'a>>,
    index: &'static str,
}

impl<'a> Speller<'a> {
    fn new<N: Numeric>(
        program: &'a Program,
        state: &'a State<N>,
        places: &[Place],
    ) -> Option<Self> {
        let prover = state.prover().filter(|it| !it.tables.arrays.is_empty())?;
        let types = &program.symbols.types;
        let base = |&place: &Place| {
            let Declaration { name, c_type, .. } = program.declaration(place)?;
            let (block, offset, element) = match (place, &types[*c_type].shape) {
                (Place::Object(object), &Shape::Array { element, .. }) => {
                    (BlockName::of_object(object), 0.into(), element)
                }
                (Place::Variable(variable), &Shape::Pointer(element)) => {
                    let holder = keys::variable(variable);
                    let block =
                        state.get(holder, Scalar::Pointer).value().as_pointer()?.single_block()?.0;
                    (block, prover.resolve(&Polynomial::scalar(holder)), element)
                }
                _ => return None,
            };
            let is_moving = prover.roles().rank(&offset) > 1;
            Some(Base {
                name,
                block,
                offset,
                element,
                size: types[element].size.filter(|&it| it > 0)?.into(),
                is_moving,
            })
        };
        let (moving, mut bases): (Vec<_>, Vec<_>) =
            places.iter().filter_map(base).partition(|it| it.is_moving);
        bases.extend(moving);
        let is_taken = |name: &str| {
            places.iter().any(|&it| program.declaration(it).is_some_and(|it| it.name == name))
        };
        let index =
            ["k", "j", "m", "index"].into_iter().find(|name| !is_taken(name)).unwrap_or("k_");
        Some(Self { program, prover, seen: sight::look(program, state, places), bases, index })
    }

    fn sighting(&self, dimension: Dimension) -> Option<&Sighting> {
        self.seen.iter().find(|it| it.dimension == Some(dimension))
    }

    /// With each scalar that is out of sight replaced by a variable that is defined by it.
    fn visible(&self, value: &Polynomial) -> Polynomial {
        value.substitute(&|atom| {
            let &Atom::Scalar(dimension) = atom else { return None };
            let definitions = self
                .prover
                .tables
                .definitions
                .iter()
                .filter(|_| self.sighting(dimension).is_none());
            let mut visible = definitions.filter(|it| self.sighting(it.0).is_some());
            visible
                .find_map(|(defined, form)| form.minus(&Polynomial::scalar(*defined)).solve(atom))
        })
    }

    /// The same with the offset of each pointer replaced by that of a base, plus an unknown atom
    /// for how many elements it lies after that. Returns the texts of those atoms too.
    fn relative(&self, value: &Polynomial) -> (Polynomial, Vec<String>) {
        let (mut value, mut texts) = (self.visible(value), Vec::new());
        for pointer in self.bases.iter().filter(|it| it.is_moving) {
            let is_base =
                |it: &&Base| !it.is_moving && (it.block, it.size) == (pointer.block, pointer.size);
            if let (Some(atom), Some(base)) =
                (pointer.offset.as_atom(), self.bases.iter().find(is_base))
            {
                let distance = Atom::Unknown(texts.len() as u32).into();
                value = value
                    .replace(atom, &self.visible(&base.offset).combine(1, &distance, base.size));
                texts.push(format!("{} - {}", pointer.name, base.name));
            }
        }
        (value, texts)
    }

    fn location(&self, location: &Location) -> Option<String> {
        let spell = |base: &Base| {
            let offset = self.visible(&location.offset).minus(&self.visible(&base.offset));
            let inside = offset.constant().rem_euclid(base.size);
            let is_scalar = |part: &SourceType, _| {
                part.size == Some(location.size.into())
                    && matches!(part.shape, Shape::Number(_) | Shape::Character | Shape::Pointer(_))
            };
            let (path, _) = self.program.symbols.path(base.element, inside as u64, is_scalar)?;
            Some(format!(
                "{}[{}]{path}",
                base.name,
                self.text(&offset.shifted(-inside).over(base.size))?
            ))
        };
        self.bases.iter().filter(|base| base.block == location.block).find_map(spell)
    }

    /// An integer with no fractions in it.
    fn text(&self, value: &Polynomial) -> Option<String> {
        let (value, distances) = self.relative(value);
        let atom = |atom: &Atom, is_alone: bool| match atom {
            &Atom::Scalar(dimension) => {
                self.sighting(dimension).filter(|it| it.ty.is_integer()).map(|it| it.name.clone())
            }
            Atom::Index => Some(self.index.into()),
            &Atom::Unknown(number) => distances
                .get(number as usize)
                .map(|it| if is_alone { it.clone() } else { format!("({it})") }),
            Atom::Element(location) => self.location(location),
            _ => None,
        };
        let mut parts: Vec<(bool, String)> = Vec::new();
        for (monomial, factor) in value.terms().iter().rev().filter(|_| value.denominator() == 1) {
            let mut factors = Vec::from_iter((factor.abs() != 1).then(|| factor.abs().to_string()));
            for each in monomial.iter() {
                factors.push(atom(each, *factor == 1 && monomial.len() == 1)?);
            }
            let position =
                if *factor > 0 { parts.partition_point(|it| !it.0) } else { parts.len() };
            parts.insert(position, (*factor < 0, factors.join(" * ")));
        }
        if value.constant() != 0 || parts.is_empty() {
            let position =
                if parts.iter().all(|it| it.0) && value.constant() > 0 { 0 } else { parts.len() };
            parts.insert(position, (value.constant() < 0, value.constant().abs().to_string()));
        }
        let signed = parts.iter().enumerate().map(|(position, (is_negative, part))| {
            match (position, is_negative) {
                (0, false) => part.clone(),
                (0, true) => format!("-{part}"),
                (_, false) => format!(" + {part}"),
                (_, true) => format!(" - {part}"),
            }
        });
        (value.denominator() == 1).then(|| signed.collect())
    }

    /// With the segment's own element on the left, if it has that.
    fn literal(&self, Literal { form, range, is_inside }: &Literal, own: &Atom) -> Option<String> {
        let (monomial, factor) = form
            .terms()
            .iter()
            .find(|it| *it.0 == *std::slice::from_ref(own))
            .or(form.terms().last())?;
        let left = Polynomial::monomial(monomial.clone()).times(factor.abs());
        let (right, range) =
            (left.combine(1, form, -factor.signum()), *range * Interval::point(factor.signum()));
        let (left, is_constant) = (self.text(&left)?, right.terms().is_empty());
        let compare = |operator: &str, bound: i128| {
            Some(format!("{left} {operator} {}", self.text(&right.shifted(bound))?))
        };
        let at_least =
            |low| if low == 1 && !is_constant { compare(">", 0) } else { compare(">=", low) };
        let at_most =
            |high| if high == -1 && !is_constant { compare("<", 0) } else { compare("<=", high) };
        match (range.low(), range.high()) {
            (low, high) if low == high => compare(if *is_inside { "==" } else { "!=" }, low),
            (low, high) if !is_inside => {
                Some(format!("({} || {})", at_most(low - 1)?, at_least(high + 1)?))
            }
            (low, INFINITY) => at_least(low),
            (_, high) if !range.is_finite() => at_most(high),
            (low, high) => Some(format!("{} && {}", at_least(low)?, at_most(high)?)),
        }
    }

    fn facts(&self, element: &Element, own: &Atom) -> Vec<String> {
        let clause = |clause: &Clause| {
            let literals: Vec<String> =
                clause.0.iter().map(|it| self.literal(it, own)).collect::<Option<_>>()?;
            Some(if literals.len() == 1 {
                literals.concat()
            } else {
                format!("({})", literals.join(" || "))
            })
        };
        element.facts.iter().filter_map(clause).collect()
    }

    /// What a value says of the element called `name`.
    fn number(&self, number: &Number, name: &str, own: &Atom, ty: Scalar) -> Vec<String> {
        let (low, high) = wording::informative(number.range(), ty);
        let hull = Interval::new(low.unwrap_or(-INFINITY), high.unwrap_or(INFINITY));
        let gaps = number
            .pieces()
            .windows(2)
            .map(|pair| (Interval::new(pair[0].high() + 1, pair[1].low() - 1), false));
        let clauses = [(hull, true)]
            .into_iter()
            .chain(gaps)
            .filter_map(|it| Clause::new(&own.clone().into(), it.0, it.1));
        let mut parts =
            self.facts(&Element { facts: clauses.collect(), ..Element::default() }, own);
        parts.extend(number.congruence().map(|(modulus, remainder)| match remainder {
            0 => format!("{name} % {modulus} == 0"),
            _ => format!("({name} - {remainder}) % {modulus} == 0"),
        }));
        parts
    }

    /// The spellings of each bound, the most mobile first.
    fn bounds(&self, array: &Array) -> Vec<Vec<String>> {
        let spellings = |bound: &Bound| {
            let ranked = |rank| {
                bound.expressions.iter().filter(move |it| self.prover.roles().rank(it) == rank)
            };
            let mut texts: Vec<String> =
                (0..=3).rev().flat_map(ranked).filter_map(|it| self.text(it)).collect();
            texts.dedup();
            texts
        };
        array.segments.bounds.iter().map(spellings).collect()
    }

    fn strip(&self, array: &Array) -> Option<Strip> {
        let (own, ty) = (array.row.each(), array.row.first.ty);
        let name = self.location(own.location()?)?;
        let name = name.strip_suffix(&format!("[{}]", self.index)).unwrap_or(&name).to_owned();
        let segment = |(element, upper): (&Element, &Bound)| {
            let limits = Interval::of_type(ty);
            let mut parts = Vec::from_iter(match &element.value {
                Some(Held::Integer(number)) => Some(number.notation(limits)),
                Some(Held::Other(Value::Float(range))) => Some(wording::float_interval(*range, ty)),
                Some(Held::Other(value)) => is_never_null(value).then(|| "not NULL".into()),
                None => None,
            });
            parts.extend(self.facts(element, &own));
            let value = if parts.is_empty() { "⊤".into() } else { parts.join(", ") };
            Segment { value, may_be_empty: upper.length != Length::Positive }
        };
        let segments: Vec<_> = array
            .segments
            .elements
            .iter()
            .zip(array.segments.bounds.iter().skip(1))
            .map(segment)
            .collect();
        let mut bounds = self.bounds(array);
        for bound in &mut bounds {
            bound.reverse();
            bound.extend(bound.is_empty().then(|| "…".into()));
        }
        (!segments.is_empty()).then_some(Strip { array: name, bounds, segments })
    }

    fn quantified(&self, array: &Array) -> Vec<Fact> {
        let (own, ty, index) = (array.row.each(), array.row.first.ty, self.index);
        let Some(name) = own.location().and_then(|it| self.location(it)) else { return Vec::new() };
        let mut facts = Vec::new();
        for (pair, element) in self.bounds(array).windows(2).zip(&array.segments.elements) {
            let (Some(start), Some(end)) = (pair[0].first(), pair[1].first()) else { continue };
            let is_solved = |fact: &Clause| {
                let solution = fact.as_unit().and_then(|unit| unit.zero()?.solve(&own));
                solution.is_some_and(|it| !it.reads_memory() && self.text(&it).is_some())
            };
            let mut parts = match &element.value {
                _ if element.facts.iter().any(is_solved) => Vec::new(),
                Some(Held::Integer(number)) => self.number(number, &name, &own, ty),
                Some(Held::Other(value)) if is_never_null(value) => {
                    vec![format!("{name} != \\null")]
                }
                _ => Vec::new(),
            };
            parts.extend(self.facts(element, &own));
            if !parts.is_empty() {
                let text = format!(
                    "\\forall integer {index}; {start} <= {index} < {end} ==> {}",
                    parts.join(" && ")
                );
                let words: Vec<&str> =
                    text.split(|it: char| !it.is_alphanumeric() && it != '_').collect();
                let names =
                    self.bases.iter().map(|it| it.name).chain(self.seen.iter().map(|it| &*it.root));
                let mut variables: Vec<String> = Vec::new();
                for name in names.filter(|name| words.contains(name)) {
                    variables.extend(variables.iter().all(|it| it != name).then(|| name.into()));
                }
                facts.push(Fact { variables, text });
            }
        }
        facts
    }
}

fn is_never_null(value: &Value) -> bool {
    value.as_pointer().is_some_and(|it| it.targets().iter().all(|target| !target.0.is_absolute()))
}

/// The arrays that some places lead to.
pub fn strips<N: Numeric>(program: &Program, states: &[State<N>], places: &[Place]) -> Vec<Strip> {
    let state = join_all(states.iter().filter(|state| state.arrays.has_segments()));
    let Some(speller) = state.as_ref().and_then(|it| Speller::new(program, it, places)) else {
        return Vec::new();
    };
    speller.prover.tables.arrays.iter().filter_map(|array| speller.strip(array)).collect()
}

/// What holds of each element of the arrays that some places lead to.
pub fn quantified<N: Numeric>(program: &Program, state: &State<N>, places: &[Place]) -> Vec<Fact> {
    let Some(speller) = Speller::new(program, state, places) else { return Vec::new() };
    speller.prover.tables.arrays.iter().flat_map(|array| speller.quantified(array)).collect()
}
