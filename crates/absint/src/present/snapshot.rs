//! The states at a point as a step shows them: in their domains' notation, and as a shadow on the
//! two variables that are plotted.

use invar_base::IndexMap;
use invar_domains::{Dimension, Interval, Numeric, Term};
use invar_ir::*;
use invar_report::Piece;

use super::sight::{self, Sighting};
use super::wording;
use crate::Numbers;
use crate::memory::{BlockName, Value, keys};
use crate::state::{State, join_all};

const MOST_BINDINGS: usize = 40;
const MOST_RELATIONS: usize = 16;

/// A value as it is shown.
#[derive(Clone)]
pub struct Entry {
    pub text: String,
    /// Its type and range, if it is just an interval.
    pub range: Option<(Scalar, Interval)>,
    pub is_relation: bool,
}

/// By the name of a variable or a linear form.
pub type Shown = IndexMap<String, Entry>;

fn entry(program: &Program, numbers: &Numbers, sighting: &Sighting) -> Entry {
    let Value::Int(range) = sighting.value else {
        return Entry {
            text: wording::notation(program, sighting),
            range: None,
            is_relation: false,
        };
    };
    let term = sighting.dimension.map_or(range.into(), |it| Term::dimension(it, range));
    let text = numbers.scalar(&term).notation(Interval::of_type(sighting.ty));
    let range = (text == wording::interval(range, sighting.ty)).then_some((sighting.ty, range));
    Entry { text, range, is_relation: false }
}

fn show_one(program: &Program, state: &State<Numbers>, places: &[Place]) -> Shown {
    let seen = sight::look(program, state, places);
    let own = |it: &Sighting| (it.name.clone(), entry(program, &state.numbers, it));
    let relations = state.numbers.relations().into_iter().filter_map(|(form, range)| {
        let (name, range) = wording::form_and_news(&seen, &form, range)?;
        let text = wording::interval(range, Scalar::INTEGER);
        Some((name, Entry { text, range: Some((Scalar::INTEGER, range)), is_relation: true }))
    });
    seen.iter().take(MOST_BINDINGS).map(own).chain(relations.take(MOST_RELATIONS)).collect()
}

/// Where partitions differ, a name has a value for each, in one order.
pub fn show(
    program: &Program,
    states: &[State<Numbers>],
    places: &[Place],
    is_apart: bool,
) -> Shown {
    let Some(all) = join_all(states) else { return Shown::default() };
    let mut shown = show_one(program, &all, places);
    if is_apart && states.len() > 1 {
        let parts: Vec<Shown> = states.iter().map(|it| show_one(program, it, places)).collect();
        for (name, entry) in shown.iter_mut().filter(|each| !each.1.is_relation) {
            let texts: Vec<&str> =
                parts.iter().map(|part| part.get(name).map_or("⊥", |it| &it.text)).collect();
            if texts.iter().any(|text| *text != entry.text) {
                (entry.text, entry.range) = (texts.join(" | "), None);
            }
        }
    }
    shown
}

/// An integer that can be plotted.
#[derive(Clone, Copy)]
pub struct Axis {
    place: Place,
    ty: Scalar,
    dimension: Dimension,
}

impl Axis {
    pub fn of(program: &Program, place: Place) -> Option<Self> {
        let ty = match program.symbols.types[program.declaration(place)?.c_type].shape {
            Shape::Number(ty) if ty.is_integer() => ty,
            Shape::Character => Scalar::signed(8),
            _ => return None,
        };
        let (ty, dimension) = match place {
            Place::Variable(variable) => (program.variables[variable].ty, keys::variable(variable)),
            Place::Object(object) => {
                (ty, keys::cell(BlockName::of_object(object), 0, Access::whole(ty))?)
            }
        };
        Some(Self { place, ty, dimension })
    }

    pub fn named(program: &Program, places: &[Place], name: &str) -> Option<Self> {
        let is_it = |&&place: &&Place| program.declaration(place).is_some_and(|it| it.name == name);
        Self::of(program, *places.iter().find(is_it)?)
    }

    /// The expression that reads it.
    pub fn expr(self, exprs: &mut Exprs) -> ExprId {
        let kind = match self.place {
            Place::Variable(variable) => ExprKind::Var(variable),
            Place::Object(object) => {
                let start = exprs.add(Scalar::Pointer, ExprKind::Object(object));
                ExprKind::Load(start, Access::whole(self.ty))
            }
        };
        exprs.add(self.ty, kind)
    }
}

pub fn shadow(program: &Program, states: &[State<Numbers>], axes: [Axis; 2]) -> Vec<Piece> {
    let pieces = |state: &State<Numbers>| {
        let mut numbers = state.numbers.product.clone();
        // What is known of an object may be in its block's contents alone.
        for Sighting { dimension, value, .. } in
            sight::look(program, state, &axes.map(|it| it.place))
        {
            if let (Some(dimension), Value::Int(range)) = (dimension, value) {
                numbers.assign(dimension, &Term::dimension(dimension, range));
            }
        }
        numbers.shadow(axes.map(|axis| (axis.dimension, Interval::of_type(axis.ty))))
    };
    states.iter().flat_map(pieces).collect()
}
