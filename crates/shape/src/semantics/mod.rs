//! What the IR's expressions and statements do to an abstract heap.
//!
//! Evaluation works on one state, and every condition in it has a definite value. Where it cannot
//! go on without knowing more, it stops and says what it needs: a cell out of a summary, or the
//! outcome of a test. The state is then split into cases, and evaluation starts again in each. So a
//! statement changes the heap only once all its operands are known.

mod arithmetic;
mod effects;
mod expressions;
mod memory;
mod pointers;
mod typing;
mod world;

use invar_ir::ExprId;
use invar_lattices::{Interval, Lattice};
pub use world::World;

use crate::heap::{Base, Beyond, State, Value};
use crate::numbers::{Number, Range};

/// One value that an expression may have, and what is then known.
pub struct Case {
    value: Value,
    given: Vec<(Number, Range)>,
}

/// Why evaluation cannot go on in the state as it is.
pub enum Need {
    Open(Base),
    Cases(ExprId, Vec<Case>),
    Beyond(Beyond),
}

pub type Evaluated<T> = Result<T, Need>;

#[derive(Clone)]
pub struct Evaluator<'a> {
    world: &'a World<'a>,
    pub state: State,
    /// The expressions that cases have been made of.
    chosen: Vec<(ExprId, Value)>,
    /// The fuel that it has used since this was last taken.
    pub work: u64,
}

impl<'a> Evaluator<'a> {
    pub fn new(world: &'a World<'a>, state: State) -> Self {
        Self { world, state, chosen: Vec::new(), work: 0 }
    }

    /// The cases in which to start again.
    pub fn split(&self, need: Need) -> Result<Vec<Self>, Beyond> {
        match need {
            Need::Beyond(beyond) => Err(beyond),
            Need::Open(base) => {
                let again =
                    |state| Self { chosen: self.chosen.clone(), ..Self::new(self.world, state) };
                Ok(self.state.open(base)?.into_iter().map(again).collect())
            }
            Need::Cases(id, cases) => {
                let choose = |case: Case| {
                    let mut chosen = self.clone();
                    chosen.chosen.push((id, case.value));
                    let facts = &mut chosen.state.graph.facts;
                    case.given
                        .iter()
                        .all(|(number, range)| facts.assume(number, *range))
                        .then_some(chosen)
                };
                Ok(cases.into_iter().filter_map(choose).collect())
            }
        }
    }

    /// For a condition of which nothing is known.
    fn either(id: ExprId) -> Need {
        let case = |holds| Case { value: Value::truth(holds), given: Vec::new() };
        Need::Cases(id, vec![case(true), case(false)])
    }

    /// The value of a condition that is `outcome` just when each number is in its interval.
    fn test(&self, id: ExprId, outcome: bool, parts: &[(Number, Interval)]) -> Evaluated<Value> {
        let (mut inside, mut outside) = (Vec::new(), Vec::new());
        for (number, wanted) in parts {
            let range = self.state.graph.facts.range(number);
            let hull = range.hull();
            if hull.is_within(wanted) {
                continue;
            }
            if range.meet((*wanted).into()).is_none() {
                return Ok(Value::truth(!outcome));
            }
            inside.push((number.clone(), (*wanted).into()));
            let rest = match wanted.as_point() {
                Some(value) => range.without(value),
                None if hull.low() >= wanted.low() => {
                    Some(Interval::at_least(wanted.high() + 1).into())
                }
                None if hull.high() <= wanted.high() => {
                    Some(Interval::at_most(wanted.low() - 1).into())
                }
                None => None,
            };
            outside.extend(rest.map(|rest| (number.clone(), rest)));
        }
        if inside.is_empty() {
            return Ok(Value::truth(outcome));
        }
        outside.retain(|_| inside.len() == 1);
        let case = |holds, given| Case { value: Value::truth(holds), given };
        Err(Need::Cases(id, vec![case(outcome, inside), case(!outcome, outside)]))
    }
}
