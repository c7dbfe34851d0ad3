//! What is known of the symbols of one graph.
//!
//! An equality defines a symbol by the others, and anything else bounds a symbol or a form. A
//! question uses one bound on a form at a time, which is enough for `visited + remaining <= limit`.

use invar_ir::BinaryOp;
use invar_lattices::Interval;

use super::{Number, Range, Symbol};

/// How many consequences of one assumption are followed.
const MOST_STEPS: usize = 40;
const MOST_COMPUTED: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
struct Meaning {
    range: Range,
    /// In terms of symbols that had no definition when it was made.
    definition: Option<Number>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    symbols: Vec<Meaning>,
    /// Forms of several symbols.
    pub(super) bounds: Vec<(Number, Range)>,
    /// The latest operations that are not linear, with their operands and their results.
    computed: Vec<(BinaryOp, [Number; 3])>,
}

impl Facts {
    /// How many symbols and bounds it has.
    pub fn size(&self) -> usize {
        self.symbols.len() + self.bounds.len()
    }

    /// A number of which only this is known.
    pub fn fresh(&mut self, range: impl Into<Range>) -> Number {
        let range = range.into();
        range.hull().as_point().and_then(Number::exactly).unwrap_or_else(|| {
            self.symbols.push(Meaning { range, definition: None });
            Number::symbol(self.symbols.len() as Symbol - 1)
        })
    }

    pub fn constant(&mut self, value: i128) -> Number {
        Number::exactly(value).unwrap_or_else(|| self.fresh(Interval::point(value)))
    }

    /// `left + times * right`.
    pub fn sum(&mut self, left: &Number, times: i128, right: &Number) -> Number {
        left.plus(times, right).unwrap_or_else(|| {
            self.fresh(self.interval(left) + Interval::point(times) * self.interval(right))
        })
    }

    /// The exact result of an operation that is not linear. Doing it again soon gives the same
    /// symbol.
    pub fn compute(&mut self, op: BinaryOp, left: &Number, right: &Number) -> Number {
        let mut known = self.computed.iter();
        if let Some((_, [.., result])) =
            known.find(|(own, [a, b, _])| (*own, a, b) == (op, left, right))
        {
            return result.clone();
        }
        let result = self.fresh(self.interval(left).binary(op, self.interval(right)));
        if result.terms.is_some() {
            self.computed.truncate(MOST_COMPUTED - 1);
            self.computed.insert(0, (op, [left.clone(), right.clone(), result.clone()]));
        }
        result
    }

    /// Takes in the symbols of another graph. Returns what to pass to [`Number::shifted`].
    pub fn append(&mut self, other: &Self) -> Symbol {
        let first = self.symbols.len() as Symbol;
        self.symbols.extend(other.symbols.iter().map(|meaning| Meaning {
            range: meaning.range,
            definition: meaning.definition.as_ref().map(|it| it.shifted(first)),
        }));
        self.bounds.extend(other.bounds.iter().map(|(form, range)| (form.shifted(first), *range)));
        first
    }

    /// The same number, with defined symbols replaced.
    pub fn resolve(&self, number: &Number) -> Number {
        let mut number = number.clone();
        loop {
            let replaced = number.terms().iter().find_map(|&(symbol, factor)| {
                let definition = self.symbols[symbol as usize].definition.as_ref()?;
                number.plus(-factor, &Number::symbol(symbol))?.plus(factor, definition)
            });
            match replaced {
                Some(replaced) => number = replaced,
                None => return number,
            }
        }
    }

    /// What the ranges of its symbols alone say.
    pub(super) fn plain(&self, number: &Number) -> Range {
        let of = |symbol: Symbol| self.symbols[symbol as usize].range;
        if let [(symbol, factor)] = *number.terms() {
            return of(symbol).mapped(factor, number.constant);
        }
        let terms = number.terms().iter().map(|it| of(it.0).hull() * Interval::point(it.1));
        terms.fold(Interval::point(number.constant), |sum, term| sum + term).into()
    }

    pub fn range(&self, number: &Number) -> Range {
        if let Some(constant) = number.as_constant() {
            return Interval::point(constant).into();
        }
        let number = self.resolve(number);
        let mut range = self.plain(&number);
        for (form, bound) in &self.bounds {
            let mut tried = 0;
            for &(symbol, factor) in form.terms() {
                let times = number.factor(symbol) / factor;
                if times == 0 || times == std::mem::replace(&mut tried, times) {
                    continue;
                }
                let Some(rest) = number.plus(-times, form) else { continue };
                let implied = match rest.as_constant() {
                    Some(constant) => bound.mapped(times, constant),
                    None => (bound.mapped(times, 0).hull() + self.plain(&rest).hull()).into(),
                };
                range = range.meet(implied).unwrap_or(range);
            }
        }
        range
    }

    pub fn interval(&self, number: &Number) -> Interval {
        self.range(number).hull()
    }

    /// Its value, if it can have only one.
    pub fn value(&self, number: &Number) -> Option<i128> {
        number.as_constant().or_else(|| self.interval(number).as_point())
    }

    /// Keeps the cases in which a number is in a range. False if there are none.
    #[must_use]
    pub fn assume(&mut self, number: &Number, range: impl Into<Range>) -> bool {
        let mut pending = vec![(number.clone(), range.into())];
        for _ in 0..MOST_STEPS {
            let Some((number, range)) = pending.pop() else { break };
            if self.narrow(&self.resolve(&number), range, &mut pending).is_none() {
                return false;
            }
        }
        true
    }

    fn narrow(
        &mut self,
        number: &Number,
        wanted: Range,
        pending: &mut Vec<(Number, Range)>,
    ) -> Option<()> {
        let known = self.range(number);
        let range = known.meet(wanted)?;
        if range.hull().as_point().is_some_and(|value| self.equate(number, value, pending)) {
            return Some(());
        }
        match *number.terms() {
            [] => {}
            [(symbol, factor)] => {
                let scaled = range.mapped(1, -number.constant);
                let own = match factor {
                    1 | -1 => scaled.mapped(factor, 0),
                    _ => scaled.hull().divide_exactly(factor)?.into(),
                };
                let slot = &mut self.symbols[symbol as usize].range;
                let before = std::mem::replace(slot, slot.meet(own)?);
                if *slot != before && slot.hull().as_point().is_some() {
                    pending.push((Number::symbol(symbol), *slot));
                }
            }
            _ if range == known => {}
            _ => {
                for &(symbol, factor) in number.terms() {
                    let Some(rest) = number.plus(-factor, &Number::symbol(symbol)) else {
                        continue;
                    };
                    let own = (range.hull() - self.plain(&rest).hull()).divide_exactly(factor)?;
                    pending.push((Number::symbol(symbol), own.into()));
                }
                let form = Number { constant: 0, terms: number.terms.clone() };
                self.bounds.retain(|bound| bound.0 != form);
                self.bounds.push((form, range.mapped(1, -number.constant)));
            }
        }
        Some(())
    }

    /// Defines one of a number's symbols so that the number has this value, if one can be.
    fn equate(&mut self, number: &Number, value: i128, pending: &mut Vec<(Number, Range)>) -> bool {
        let is_free = |symbol: Symbol| self.symbols[symbol as usize].definition.is_none();
        let solve = || {
            let &(symbol, factor) = number.terms().iter().rfind(|term| term.1.abs() == 1)?;
            let zero = number.plus(-1, &Number::exactly(value)?)?;
            Some((symbol, Number::symbol(symbol).plus(-factor, &zero)?))
        };
        let Some((symbol, definition)) = solve() else { return false };
        if !number.terms().iter().all(|term| is_free(term.0)) {
            return false;
        }
        let meaning = &mut self.symbols[symbol as usize];
        pending.push((definition.clone(), meaning.range));
        meaning.definition = Some(definition);
        pending.extend(self.bounds.extract_if(.., |bound| bound.0.factor(symbol) != 0));
        true
    }
}
