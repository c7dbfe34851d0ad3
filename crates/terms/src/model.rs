//! Interpretations of symbols, and the values of terms under them. Evaluation does not use the
//! rewriter or any solver, so it is what checks a solver's model.

use invar_base::{HashMap, IndexMap, Int};

use crate::fold::{fold, is_too_large};
use crate::{ArrayValue, Op, Sort, Symbol, TermId, Terms, Value};

/// A function's value at each listed tuple of arguments. Elsewhere it has its sort's default.
pub type Interpretation = IndexMap<Vec<Value>, Value>;

/// Total: what it does not mention has its sort's default, which is false, 0 or an array of those.
#[derive(Clone, Debug, Default)]
pub struct Model {
    variables: HashMap<Symbol, Value>,
    /// Keyed by operator and result, which for `Difference` is replaced by the arrays' sort.
    functions: HashMap<(Op, Sort), Interpretation>,
}

impl Model {
    pub fn set_variable(&mut self, symbol: Symbol, value: Value) {
        self.variables.insert(symbol, value);
    }

    pub fn variable(&self, symbol: Symbol) -> Option<&Value> {
        self.variables.get(&symbol)
    }

    /// Makes `term`, an `Apply` or a `Difference`, have this value when its operands have those.
    /// Returns what it had there before.
    pub fn set(
        &mut self,
        terms: &Terms,
        term: TermId,
        operands: Vec<Value>,
        value: Value,
    ) -> Option<Value> {
        match terms.as_variable(term) {
            Some(symbol) => self.variables.insert(symbol, value),
            None => {
                self.functions.entry(function_of(terms, term)).or_default().insert(operands, value)
            }
        }
    }

    pub fn function(&self, terms: &Terms, symbol: Symbol) -> Option<&Interpretation> {
        self.functions.get(&(Op::Apply(symbol), terms.declaration(symbol).result))
    }

    pub fn clear(&mut self) {
        self.variables.clear();
        self.functions.clear();
    }

    /// For many terms that share parts, use one [`Evaluator`].
    pub fn value(&self, terms: &Terms, term: TermId) -> Value {
        Evaluator::default().value(terms, self, term).clone()
    }

    pub fn satisfies(&self, terms: &Terms, formula: TermId) -> bool {
        self.value(terms, formula).is_true()
    }

    fn listed(&self, terms: &Terms, term: TermId, operands: &[Value]) -> Option<&Value> {
        match terms.as_variable(term) {
            Some(symbol) => self.variable(symbol),
            None => self.functions.get(&function_of(terms, term))?.get(operands),
        }
    }
}

fn function_of(terms: &Terms, term: TermId) -> (Op, Sort) {
    let op = terms.op(term);
    (op, terms.sort(if op == Op::Difference { terms.operands(term)[0] } else { term }))
}

/// Remembers the values that it has computed, so it must be cleared when the model changes in a
/// symbol that it has read. It leaves alone the branch that an `Ite` does not take.
#[derive(Clone, Debug, Default)]
pub struct Evaluator {
    values: HashMap<TermId, Value>,
    pending: Vec<TermId>,
    has_overflowed: bool,
    work: u64,
}

impl Evaluator {
    pub fn clear(&mut self) {
        self.values.clear();
        self.has_overflowed = false;
    }

    /// Whether a product has had more than [`LARGEST_PRODUCT`](crate::LARGEST_PRODUCT) bits since
    /// the last clearing. It then counted as 0, so the values mean nothing.
    pub fn has_overflowed(&self) -> bool {
        self.has_overflowed
    }

    /// The fuel that evaluation has cost since this was last asked.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work)
    }

    pub fn holds(&mut self, terms: &Terms, model: &Model, formula: TermId) -> bool {
        self.value(terms, model, formula).is_true()
    }

    pub fn value(&mut self, terms: &Terms, model: &Model, root: TermId) -> &Value {
        self.pending.push(root);
        while let Some(&term) = self.pending.last() {
            if self.values.contains_key(&term) {
                self.pending.pop();
                continue;
            }
            let mut needed = terms.operands(term);
            if terms.op(term) == Op::Ite {
                let position =
                    self.values.get(&needed[0]).map_or(0, |holds| 2 - usize::from(holds.is_true()));
                needed = &needed[position..=position];
            }
            self.work += 2 + needed.len() as u64;
            let depth = self.pending.len();
            for &operand in needed {
                if !matches!(terms.op(operand), Op::Number(_))
                    && !self.values.contains_key(&operand)
                {
                    self.pending.push(operand);
                }
            }
            if self.pending.len() == depth {
                let value = self.compute(terms, model, term, needed).unwrap_or_else(|| {
                    self.has_overflowed = true;
                    Value::Number(Int::ZERO)
                });
                self.values.insert(term, value);
                self.pending.pop();
            }
        }
        &self.values[&root]
    }

    /// None for a product that is too large.
    fn compute(
        &self,
        terms: &Terms,
        model: &Model,
        term: TermId,
        operands: &[TermId],
    ) -> Option<Value> {
        let number = |operand: TermId| {
            terms.as_number(operand).unwrap_or_else(|| self.values[&operand].number())
        };
        let value = |operand: TermId| match terms.as_number(operand) {
            Some(number) => Value::Number(number.clone()),
            None => self.values[&operand].clone(),
        };
        let (op, sort) = (terms.op(term), terms.sort(term));
        if (op, sort) == (Op::Product, Sort::Int)
            && is_too_large(&mut operands.iter().map(|&operand| number(operand)))
        {
            return None;
        }
        Some(match op {
            Op::Bool(truth) => Value::Bool(truth),
            Op::Number(_) => value(term),
            Op::Not => Value::Bool(!self.values[&operands[0]].is_true()),
            Op::And => Value::Bool(operands.iter().all(|operand| self.values[operand].is_true())),
            Op::Ite => value(operands[0]),
            Op::Equal => Value::Bool(value(operands[0]) == value(operands[1])),
            Op::Select => self.values[&operands[0]].array().select(&value(operands[1])).clone(),
            Op::Store => {
                let mut array = self.values[&operands[0]].array().clone();
                array.store(terms, sort, value(operands[1]), value(operands[2]));
                array.into()
            }
            Op::ConstantArray => ArrayValue::constant(value(operands[0])).into(),
            Op::Apply(_) | Op::Difference => {
                let arguments: Vec<Value> =
                    operands.iter().map(|&operand| value(operand)).collect();
                let listed = model.listed(terms, term, &arguments).cloned();
                let mut result = listed.unwrap_or_else(|| terms.nth_value(sort, 0));
                if op == Op::Difference {
                    let (a, b) = (arguments[0].array(), arguments[1].array());
                    if a.select(&result) == b.select(&result) {
                        result = a.difference(b, terms, terms.sort(operands[0])).unwrap_or(result);
                    }
                }
                result
            }
            Op::Sum | Op::Product | Op::AtMost | Op::Divide | Op::Modulo | Op::Bits(_) => {
                let fold = |numbers: &[&Int]| {
                    fold(op, sort, terms.sort(operands[operands.len() - 1]), numbers)
                };
                // Checking models is a large part of small queries, and most terms are this short.
                match *operands {
                    [a, b] => fold(&[number(a), number(b)]),
                    [a, b, c, d, e] => fold(&[a, b, c, d, e].map(number)),
                    _ => fold(&operands.iter().map(|&operand| number(operand)).collect::<Vec<_>>()),
                }
            }
        })
    }
}
