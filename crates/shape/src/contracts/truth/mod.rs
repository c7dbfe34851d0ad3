//! Whether a clause holds of all the heaps that an abstract heap stands for, or of none.
//!
//! It is evaluated in Kleene's three values, as by Sagiv, Reps and Wilhelm ("Parametric shape
//! analysis via 3-valued logic", 2002). Where the answer would be blurred by a summary, evaluation
//! asks for a [`Split`] and is tried again on each case. A quantifier singles out each kind of cell
//! in each position, and also stands for the cells that are in no node.

mod routes;
mod sketch;
mod values;

use std::cell::Cell;

use invar_base::Fuel;
use invar_ir::*;

use self::sketch::{Piece, Place, Run, Sketch, Split};
use self::values::Datum;
use crate::heap::{Base, Block, Field, Layer, NOW, Node, Set, State, Storage, Value};

/// How many splits may be made one inside another.
const MOST_SPLITS: u32 = 16;
/// How many expressions may be evaluated for one clause.
const MOST_STEPS: u64 = 200_000;

/// `None` is unknown.
type Truth = Option<bool>;

/// The value that a formula has in all heaps of a state, if that can be shown.
pub fn holds(
    program: &Program,
    state: &State,
    formula: ExprId,
    layer_of: &dyn Fn(MarkId) -> Option<Layer>,
    fuel: &Fuel,
) -> Truth {
    let judge = Judge { program, layer_of, steps: Cell::new(0) };
    let truth = judge.in_all_cases(
        &Sketch::new(state),
        Scope { layer: NOW, bound: &[], splits: 0 },
        formula,
    );
    fuel.charge(state.weight() + 4 * judge.steps.get());
    truth
}

struct Judge<'a> {
    program: &'a Program,
    layer_of: &'a dyn Fn(MarkId) -> Option<Layer>,
    steps: Cell<u64>,
}

#[derive(Clone, Copy)]
struct Scope<'a> {
    layer: Layer,
    /// With no place, a variable is some block of a summary that is no chain.
    bound: &'a [(BoundId, Option<Place>)],
    splits: u32,
}

/// The value that all have, if they have one.
fn common(mut truths: impl Iterator<Item = Truth>) -> Truth {
    let first = truths.next()??;
    truths.all(|truth| truth == Some(first)).then_some(first)
}

fn both(left: Truth, right: Truth) -> Truth {
    if left == Some(false) || right == Some(false) { Some(false) } else { left.and(right) }
}

impl Judge<'_> {
    fn in_all_cases(&self, sketch: &Sketch, scope: Scope, formula: ExprId) -> Truth {
        match self.truth(sketch, scope, formula) {
            Ok(truth) => truth,
            Err(_) if scope.splits == MOST_SPLITS => None,
            Err(split) => {
                let (cases, scope) =
                    (sketch.cases(split), Scope { splits: scope.splits + 1, ..scope });
                self.steps.set(self.steps.get() + 10 * cases.len() as u64);
                common(cases.iter().map(|case| self.in_all_cases(case, scope, formula)))
            }
        }
    }

    fn truth(&self, sketch: &Sketch, scope: Scope, formula: ExprId) -> Result<Truth, Split> {
        Ok(match self.value(sketch, scope, formula)? {
            Datum::Number(number) => sketch.facts.value(&number).map(|value| value != 0),
            _ => None,
        })
    }

    fn layer(&self, label: Label) -> Option<Layer> {
        match label {
            Label::Here => Some(NOW),
            Label::Mark(mark) => (self.layer_of)(mark),
            Label::Parameter(_) => None,
        }
    }

    fn formula(&self, sketch: &Sketch, scope: Scope, form: Logic) -> Result<Datum, Split> {
        Ok(match form {
            Logic::Bound(id) => {
                let place = scope.bound.iter().rfind(|it| it.0 == id).and_then(|it| it.1);
                place.map_or(Datum::Unknown, |place| Datum::Pointer(place, 0))
            }
            Logic::At(label, operand) => match self.layer(label) {
                Some(layer) => self.value(sketch, Scope { layer, ..scope }, operand)?,
                None => Datum::Unknown,
            },
            Logic::Quantified(quantifier, id, body)
                if self
                    .program
                    .theory
                    .cell_guard(&self.program.exprs, quantifier, id, body)
                    .is_some() =>
            {
                let decisive = quantifier == Quantifier::Exists;
                self.is_ever(sketch, scope, (id, body), decisive).map(|it| it == decisive).into()
            }
            Logic::Apply(definition, [label, ..], arguments) => {
                let predicate = self.program.theory.definitions[definition].heap.as_ref();
                let Some((predicate, layer)) = predicate.zip(self.layer(label)) else {
                    return Ok(Datum::Unknown);
                };
                let mut ends = Vec::new();
                for argument in self.program.exprs.arguments(arguments) {
                    ends.push(self.value(sketch, scope, argument)?);
                }
                self.predicate(sketch, layer, predicate, &ends)?.into()
            }
            _ => Datum::Unknown,
        })
    }

    /// Whether the body has the value `sought` at some heap block.
    fn is_ever(
        &self,
        sketch: &Sketch,
        scope: Scope,
        (id, body): (BoundId, ExprId),
        sought: bool,
    ) -> Truth {
        let binding = |place| [scope.bound, &[(id, place)]].concat();
        let mut single = vec![Some(Place::Hidden(scope.bound.len()))];
        let mut runs = Vec::new();
        for (node, row) in sketch.chains.iter().enumerate() {
            match sketch.state.graph.nodes[node] {
                Node::Block(ref block) => {
                    single.extend(block.is_heap().then_some(Some(Place::Block(node))))
                }
                Node::Summary(_) if row.is_empty() => single.push(None),
                Node::Summary(_) => {}
            }
            for (piece, &content) in row.iter().enumerate() {
                match content {
                    Piece::Cell { name, .. } => single.push(Some(Place::Cell(node, name))),
                    Piece::Run(run) => runs.push((node, piece, run)),
                }
            }
        }
        let mut is_certain = true;
        for place in single {
            // A split for one cell's sake would give the quantifier one more cell, and so on.
            let truth = self.in_all_cases(sketch, Scope { bound: &binding(place), ..scope }, body);
            if truth == Some(sought) && !matches!(place, None | Some(Place::Hidden(_))) {
                return Some(true);
            }
            is_certain &= truth == Some(!sought);
        }
        for (node, piece, run) in runs {
            let mut witnesses = Set::EMPTY;
            for kind in run.each.iter() {
                let cases = sketch.single_out(Split {
                    node,
                    piece,
                    wanted: Set::of(kind),
                    before: Set::ALL,
                    after: Set::ALL,
                });
                self.steps.set(self.steps.get() + 10 * cases.len() as u64);
                let truth = common(cases.iter().map(|(case, cell)| {
                    self.in_all_cases(case, Scope { bound: &binding(Some(*cell)), ..scope }, body)
                }));
                is_certain &= truth == Some(!sought);
                if truth == Some(sought) {
                    witnesses |= Set::of(kind);
                }
            }
            if sketch.trim(node, Run { each: run.each - witnesses, ..run }).is_none() {
                return Some(true);
            }
        }
        is_certain.then_some(false)
    }
}

impl Node {
    /// Whether it may have a heap block that is not now as it was at some mark. Once such a node is
    /// dropped, nothing is known of what has become of the cells that are in no node.
    pub fn may_have_changed(&self) -> bool {
        match self {
            Self::Block(block) => may_have_changed(block),
            Self::Summary(summary) => summary
                .language
                .kinds
                .iter()
                .flat_map(|kind| &kind.graph.nodes)
                .any(Self::may_have_changed),
        }
    }
}

fn may_have_changed(block: &Block) -> bool {
    let Storage::Heap(sites) = block.storage else { return false };
    let is_kept = |field: &Field| {
        field.layer == NOW
            || field.value == Value::Same
            || field.value.base().is_some_and(|base| base != Base::Freed)
                && block.read(NOW, field.offset, field.size) == field.value
    };
    block.layers != 0
        && (sites.0 != 0 || !block.is_live_in(NOW) || !block.fields.iter().all(is_kept))
}
