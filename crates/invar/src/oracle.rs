//! The solver, as the abstract interpreter's oracle.
//!
//! Formulas are tried over the integers, where a bitwise operation or a shift by a variable has
//! any value in its range. If that gives a model, they are tried over bit-vectors that are wide
//! enough for nothing to wrap, where a condition on an unbounded integer has any value instead. So
//! either way a formula only gets weaker, and "impossible" is true.

use invar_absint::{Equipment, Formula, FormulaId, Formulas, Oracle, Reply};
use invar_base::{HashMap, Int, Task};
use invar_domains::{INFINITY, Interval};
use invar_ir::{BinaryOp, Scalar};
use invar_smt::{Answer, Reason, Solver, Sort, TermId, Terms, signed};

/// Every domain, and the solver.
pub const EQUIPMENT: Equipment = Equipment::full(new_oracle);

pub fn new_oracle(premise: FormulaId) -> Box<dyn Oracle> {
    Box::new(Session::new(premise, false))
}

struct Session {
    premise: FormulaId,
    is_bits: bool,
    /// Whether an operation was left out that the other theory has.
    is_vague: bool,
    terms: Terms,
    solver: Solver,
    /// `None` for an integer that no bit-vector holds.
    known: HashMap<FormulaId, Option<TermId>>,
}

/// The fewest bits that hold a range: with a sign, if it has negative values.
fn width(range: Interval) -> Option<u32> {
    let bits = |value: i128| 128 - (if value < 0 { !value } else { value }).leading_zeros();
    let size = bits(range.low()).max(bits(range.high())) + u32::from(range.low() < 0);
    range.is_finite().then_some(size.max(1))
}

impl Oracle for Session {
    fn ask(
        &mut self,
        formulas: &Formulas,
        condition: Option<FormulaId>,
        wanted: &[FormulaId],
        fuel: u64,
    ) -> (Reply, u64) {
        let known = self.known.len();
        if known == 0 {
            let premise = self.translate(formulas, self.premise);
            premise.into_iter().for_each(|premise| self.solver.assert(premise));
        }
        let assumed = Vec::from_iter(condition.and_then(|it| self.translate(formulas, it)));
        let values: Vec<_> = wanted.iter().map(|&it| self.translate(formulas, it)).collect();
        let (solver, terms) = (&mut self.solver, &mut self.terms);
        let (answer, spent) = Task::new(|account| async move {
            (solver.check(terms, &assumed, fuel, &account).await, account.spent())
        })
        .finish();
        let spent = spent + 20 * (self.known.len() - known) as u64;
        let reply = match answer {
            Answer::Unsat => Reply::Impossible,
            Answer::Unknown(Reason::Budget) => Reply::Unfinished,
            _ if self.is_vague => {
                *self = Self::new(self.premise, true);
                Reply::Unfinished
            }
            Answer::Unknown(_) => Reply::Unknown,
            Answer::Sat => {
                let values = wanted.iter().zip(values);
                let model = values.map(|(&id, term)| self.value(formulas.range(id), term));
                model.collect::<Option<_>>().map_or(Reply::Unknown, Reply::Model)
            }
        };
        (reply, spent)
    }
}

impl Session {
    fn new(premise: FormulaId, is_bits: bool) -> Self {
        let (terms, solver, known) = (Terms::new(), Solver::new(), HashMap::default());
        Self { premise, is_bits, is_vague: false, terms, solver, known }
    }

    fn value(&self, range: Interval, term: Option<TermId>) -> Option<i128> {
        let Some(term) = term else { return Some(0.clamp(range.low(), range.high())) };
        let mut number = self.solver.model().value(&self.terms, term).number().clone();
        if self.is_bits && range.low() < 0 {
            number = signed(self.terms.width(term), &number);
        }
        i128::try_from(number).ok().filter(|number| number.unsigned_abs() < 1 << 120)
    }

    fn translate(&mut self, formulas: &Formulas, root: FormulaId) -> Option<TermId> {
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            let mut missing = formulas[id].operands();
            missing.retain(|operand| !self.known.contains_key(operand));
            if !missing.is_empty() {
                pending.extend(missing);
                continue;
            }
            if !self.known.contains_key(&id) {
                let term = self.node(formulas, id);
                self.known.insert(id, term);
            }
            pending.pop();
        }
        self.known[&root]
    }

    fn node(&mut self, formulas: &Formulas, id: FormulaId) -> Option<TermId> {
        match formulas[id] {
            Formula::Not(a) => Some(self.terms.not(self.known[&a]?)),
            Formula::All(ref parts) => {
                let parts: Option<Vec<_>> = parts.iter().map(|part| self.known[part]).collect();
                Some(self.terms.all(&parts?))
            }
            Formula::Within(a, range) => Some(match self.known[&a] {
                Some(term) => self.within(term, formulas.range(a).low() < 0, range),
                None => self.terms.variable("unbounded", Sort::Bool),
            }),
            _ => {
                let range = formulas.range(id);
                let sort = if self.is_bits { Sort::Bits(width(range)?) } else { Sort::Int };
                if let Some(constant) = range.as_point() {
                    return Some(self.terms.number(sort, constant.into()));
                }
                let exact = match sort {
                    Sort::Bits(width) => self.bits(formulas, id, width),
                    _ => self.integer(formulas, id),
                };
                exact.or_else(|| {
                    self.is_vague |= !self.is_bits && formulas[id] != Formula::Unknown;
                    let any = self.terms.variable("any", sort);
                    let bounds = self.within(any, range.low() < 0, range);
                    self.solver.assert(bounds);
                    Some(any)
                })
            }
        }
    }

    fn within(&mut self, term: TermId, is_signed: bool, range: Interval) -> TermId {
        let (sort, terms) = (self.terms.sort(term), &mut self.terms);
        let mut bounds = [range.low(), range.high()]
            .map(|bound| (bound.abs() < INFINITY).then(|| Int::from(bound)));
        if let Sort::Bits(bits) = sort {
            let ty = Scalar::Int { bits: bits as u8, signed: is_signed };
            let (least, greatest) = ty.range().unwrap_or_default();
            let [low, high] = &mut bounds;
            if low.as_ref().is_some_and(|low| *low > greatest)
                || high.as_ref().is_some_and(|high| *high < least)
            {
                return Terms::FALSE;
            }
            if range.as_point().is_none() {
                low.take_if(|low| *low <= least);
                high.take_if(|high| *high >= greatest);
            }
        }
        let [low, high] = bounds.map(|bound| bound.map(|bound| terms.number(sort, bound)));
        if let Some(only) = low.filter(|_| low == high) {
            return terms.equal(term, only);
        }
        let pairs = low.map(|low| (term, low)).into_iter().chain(high.map(|high| (high, term)));
        let sides = pairs.map(|(a, b)| {
            let is_outside = match sort {
                Sort::Int => terms.less(a, b),
                _ if is_signed => terms.signed_less(a, b),
                _ => terms.unsigned_less(a, b),
            };
            terms.not(is_outside)
        });
        let sides: Vec<_> = sides.collect();
        terms.all(&sides)
    }

    fn integer(&mut self, formulas: &Formulas, id: FormulaId) -> Option<TermId> {
        let (known, terms) = (&self.known, &mut self.terms);
        let power = |terms: &mut Terms, bits: u32| terms.int(Int::ONE << bits as usize);
        Some(match formulas[id] {
            Formula::Clamp(a) => known[&a]?,
            Formula::Choice(test, a, b) => terms.ite(known[&test]?, known[&a]?, known[&b]?),
            Formula::Wrap(ty @ Scalar::Int { bits, .. }, a) => {
                let (least, period) = (ty.range()?.0, power(terms, bits.into()));
                let above = terms.offset(known[&a]?, &-&least);
                let rest = terms.modulo(above, period);
                terms.offset(rest, &least)
            }
            Formula::Binary(op, left, right) => {
                let is_swapped = op == BinaryOp::And && formulas.range(left).as_point().is_some();
                let (left, right) = if is_swapped { (right, left) } else { (left, right) };
                let (a, b) = (known[&left]?, known[&right]?);
                match (op, formulas.range(right).as_point()) {
                    (BinaryOp::Add, _) => terms.add(a, b),
                    (BinaryOp::Subtract, _) => terms.subtract(a, b),
                    (BinaryOp::Multiply, _) => terms.multiply(a, b),
                    (BinaryOp::Divide | BinaryOp::Remainder, _) => {
                        let euclidean =
                            if op == BinaryOp::Divide { Terms::divide } else { Terms::modulo };
                        let plain = euclidean(terms, a, b);
                        if formulas.range(left).low() >= 0 {
                            return Some(plain);
                        }
                        let (size, zero) = (terms.negate(a), terms.int(0));
                        let (mirrored, is_negative) =
                            (euclidean(terms, size, b), terms.less(a, zero));
                        let mirrored = terms.negate(mirrored);
                        terms.ite(is_negative, mirrored, plain)
                    }
                    (BinaryOp::ShiftLeft, Some(bits @ 0..128)) => {
                        terms.scale(a, &(Int::ONE << bits as usize))
                    }
                    (BinaryOp::ShiftRight, Some(bits @ 0..128)) => {
                        let divisor = power(terms, bits as u32);
                        terms.divide(a, divisor)
                    }
                    // A mask that is one run of ones.
                    (BinaryOp::And, Some(mask @ 1..))
                        if (mask >> mask.trailing_zeros()).trailing_ones() == mask.count_ones() =>
                    {
                        let [high, low] = [mask.ilog2() + 1, mask.trailing_zeros()].map(|bits| {
                            let modulus = power(terms, bits);
                            terms.modulo(a, modulus)
                        });
                        terms.subtract(high, low)
                    }
                    _ => return None,
                }
            }
            _ => return None,
        })
    }

    /// The low `bits` bits of an integer that has been translated.
    fn resized(&mut self, formulas: &Formulas, id: FormulaId, bits: u32) -> Option<TermId> {
        let term = self.known[&id]?;
        Some(match () {
            _ if bits <= self.terms.width(term) => self.terms.extract(term, 0, bits),
            _ if formulas.range(id).low() < 0 => self.terms.sign_extend(term, bits),
            _ => self.terms.zero_extend(term, bits),
        })
    }

    /// The low `bits` bits of an integer whose operands have been translated.
    fn bits(&mut self, formulas: &Formulas, id: FormulaId, bits: u32) -> Option<TermId> {
        match formulas[id] {
            Formula::Clamp(a) => self.resized(formulas, a, bits),
            Formula::Choice(test, a, b) => {
                let [a, b] = [a, b].map(|arm| self.resized(formulas, arm, bits));
                Some(self.terms.ite(self.known[&test]?, a?, b?))
            }
            // Its range needs no more bits than its type has. The exact result may need far more.
            Formula::Wrap(_, a) if matches!(formulas[a], Formula::Binary(..)) => {
                self.bits(formulas, a, bits)
            }
            Formula::Wrap(_, a) => self.resized(formulas, a, bits),
            Formula::Binary(op, left, right) => {
                use BinaryOp::*;
                let ranges = [left, right].map(|operand| formulas.range(operand));
                let is_signed = ranges.iter().any(|range| range.low() < 0);
                let own = |range: Interval| Some(width(range)? + u32::from(is_signed));
                let wide = match op {
                    Add | Subtract | Multiply | And | Or | Xor => bits,
                    ShiftLeft => bits.max(width(ranges[1])?),
                    Divide | Remainder | ShiftRight => {
                        bits.max(own(ranges[0])?).max(own(ranges[1])?)
                    }
                };
                let [a, b] = [left, right].map(|operand| self.resized(formulas, operand, wide));
                let operation = match op {
                    Add => Terms::add,
                    Subtract => Terms::subtract,
                    Multiply => Terms::multiply,
                    And => Terms::bit_and,
                    Or => Terms::bit_or,
                    Xor => Terms::bit_xor,
                    ShiftLeft => Terms::shift_left,
                    Divide if is_signed => Terms::signed_divide,
                    Divide => Terms::unsigned_divide,
                    Remainder if is_signed => Terms::signed_remainder,
                    Remainder => Terms::unsigned_remainder,
                    ShiftRight if is_signed => Terms::shift_right_signed,
                    ShiftRight => Terms::shift_right,
                };
                let result = operation(&mut self.terms, a?, b?);
                Some(self.terms.extract(result, 0, bits))
            }
            _ => None,
        }
    }
}
