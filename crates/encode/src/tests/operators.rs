//! Each operator on symbols, evaluated under a model and compared with `ir::arithmetic`.
//!
//! Results become operands in their turn, so ranges and deferred wraps are tested too.

use fastrand::Rng;
use invar_base::Int;
use invar_ir::{BinaryOp, Comparison, FloatFormat, MathFunction, Scalar, UnaryOp, arithmetic};
use invar_lattices::{Interval, Lattice};
use invar_report::Options;
use invar_smt::terms::{Model, Op, Sort, TermId, Value, signed, wrap};

use super::{lowered, seeds};
use crate::numbers::{EXACT, Number};
use crate::{Encoder, Theory};

const BINARY: [BinaryOp; 10] = {
    use BinaryOp::*;
    [Add, Subtract, Multiply, Divide, Remainder, ShiftLeft, ShiftRight, And, Or, Xor]
};
const COMPARISONS: [Comparison; 4] =
    [Comparison::Equal, Comparison::NotEqual, Comparison::Less, Comparison::LessOrEqual];

/// A number, and what it is under the model.
#[derive(Clone)]
struct Operand {
    ty: Scalar,
    number: Number,
    value: Int,
}

struct Trial<'a> {
    encoder: Encoder<'a>,
    model: Model,
    random: Rng,
    pool: Vec<Operand>,
    seed: u64,
}

impl Trial<'_> {
    fn any_type(&mut self) -> Scalar {
        let bits = [1, 2, 3, 8, 8, 16, 32, 32, 33, 64, 127, 128][self.random.usize(..12)];
        Scalar::Int { bits, signed: self.random.bool() }
    }

    fn any_value(&mut self, ty: Scalar) -> Int {
        let (least, greatest) = ty.range().unwrap_or((Int::from(i64::MIN), Int::from(i64::MAX)));
        let near = Int::from(self.random.i8(-4..=4));
        ty.wrap(match self.random.u8(..6) {
            0 => least + near,
            1 => greatest + near,
            2 => (Int::ONE << self.random.usize(..70)) + near,
            3 => self.random.i64(..).into(),
            _ => near * self.random.i8(1..9),
        })
    }

    /// A symbol with this value and some range around it, or now and then a constant.
    fn symbol(&mut self, ty: Scalar, value: Int) -> Operand {
        let encoder = &mut self.encoder;
        if self.random.u8(..5) == 0 {
            return Operand { ty, number: encoder.constant(ty, value.clone()), value };
        }
        let sort = encoder.sort_of(ty);
        let term = encoder.terms.variable("x", sort);
        let held = match sort {
            Sort::Bool => Value::Bool(!value.is_zero()),
            _ => Value::Number(wrap(sort, value.clone())),
        };
        self.model.set(&encoder.terms, term, Vec::new(), held);
        let mut number = encoder.of_type(ty, term);
        if self.random.bool() {
            let slack =
                Interval::new(-self.random.i128(..).rem_euclid(40), self.random.i128(1..40));
            number = number.within(Interval::of_int(&value) + slack);
        }
        Operand { ty, number, value }
    }

    fn operand(&mut self, ty: Scalar) -> Operand {
        if self.pool.is_empty() || self.random.u8(..3) == 0 {
            let value = self.any_value(ty);
            return self.symbol(ty, value);
        }
        let old = self.pool[self.random.usize(..self.pool.len())].clone();
        let number = self.encoder.convert(old.number, old.ty, ty);
        self.checked(ty, number, ty.wrap(old.value), "conversion")
    }

    /// Gives `&` its meaning wherever a term abstracts it, and checks its axioms.
    fn evaluate(&mut self, term: TermId) -> Value {
        let terms = &self.encoder.terms;
        for part in terms.subterms(&[term]) {
            if let (Op::Apply(symbol), &[a, b]) = (terms.op(part), terms.operands(part)) {
                assert_eq!(terms.declaration(symbol).name, "and");
                let [a, b] = [a, b].map(|operand| self.model.value(terms, operand));
                let both = Value::Number(a.number() & b.number());
                self.model.set(terms, part, vec![a, b], both);
            }
        }
        for axiom in self.encoder.new_axioms(term, &mut Default::default()) {
            assert!(self.model.satisfies(&self.encoder.terms, axiom), "seed {}", self.seed);
        }
        self.model.value(&self.encoder.terms, term)
    }

    fn checked(&mut self, ty: Scalar, number: Number, value: Int, what: &str) -> Operand {
        let exact = self.encoder.exact(ty, number);
        let found = match (self.evaluate(exact.term), self.encoder.terms.sort(exact.term)) {
            (found, Sort::Bits(width)) => signed(width, found.number()),
            (found, _) => found.number().clone(),
        };
        assert_eq!(found, value, "seed {}: {what} in {ty:?}", self.seed);
        assert!(
            Interval::of_int(&value).is_within(&exact.range),
            "seed {}: the range of {what}",
            self.seed
        );
        Operand { ty, number, value }
    }

    fn holds(&mut self, formula: TermId, expected: bool, what: &str) {
        assert_eq!(self.evaluate(formula).is_true(), expected, "seed {}: {what}", self.seed);
    }

    fn binary(&mut self, ty: Scalar) -> Option<Operand> {
        let (op, a) = (BINARY[self.random.usize(..BINARY.len())], self.operand(ty));
        let mut b = self.operand(ty);
        if matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) {
            let amount = self.random.u8(..self.encoder.bits_of(ty));
            b = self.symbol(Scalar::unsigned(7), amount.into());
            b.number = self.encoder.exact(b.ty, b.number);
        }
        let exact = arithmetic::exact(op, &a.value, &b.value)?;
        let guarded = if op == BinaryOp::Remainder { &a.value / &b.value } else { exact.clone() };
        let fits = arithmetic::fits(ty, &guarded);
        if matches!(
            op,
            BinaryOp::Add
                | BinaryOp::Subtract
                | BinaryOp::Multiply
                | BinaryOp::Divide
                | BinaryOp::ShiftLeft
        ) {
            let formula = self.encoder.fits(op, ty, a.number, b.number);
            self.holds(formula, fits, &format!("whether {op:?} fits {ty:?}"));
        }
        (fits || matches!(ty, Scalar::Int { signed: false, .. })).then(|| {
            let number = self.encoder.binary(op, ty, a.number, b.number);
            self.checked(ty, number, ty.wrap(exact), &format!("{op:?}"))
        })
    }

    /// Cuts a number in two and joins it the other way round.
    fn rotation(&mut self, bits: u8) -> Operand {
        let (ty, cut) = (Scalar::unsigned(bits), self.random.u8(1..bits));
        let Operand { number, value, .. } = self.operand(ty);
        let (low, high) = (
            self.encoder.piece(number, bits, 0, cut),
            self.encoder.piece(number, bits, cut, bits - cut),
        );
        let rotated = ty.wrap(&value << usize::from(bits - cut) | value >> usize::from(cut));
        let joined = self.encoder.joined((low, cut), (high, bits - cut));
        self.checked(ty, joined, rotated, "rotation")
    }

    fn step(&mut self) {
        let ty = if self.random.u8(..12) == 0 { EXACT } else { self.any_type() };
        let result = match (self.random.u8(..10), ty) {
            (0, _) => {
                let (op, a, b) =
                    (COMPARISONS[self.random.usize(..4)], self.operand(ty), self.operand(ty));
                let formula = self.encoder.compare(op, ty, a.number, b.number);
                self.holds(
                    formula,
                    op.holds(Some(a.value.cmp(&b.value))),
                    &format!("{op:?} in {ty:?}"),
                );
                let number = self.encoder.choose(ty, formula, a.number, b.number);
                let chosen = if op.holds(Some(a.value.cmp(&b.value))) { a.value } else { b.value };
                Some(self.checked(ty, number, chosen, "a choice"))
            }
            (1, _) => {
                let (op, a) = (
                    if self.random.bool() { UnaryOp::Not } else { UnaryOp::Negate },
                    self.operand(ty),
                );
                let exact = arithmetic::exact_unary(op, &a.value);
                (arithmetic::fits(ty, &exact) || matches!(ty, Scalar::Int { signed: false, .. }))
                    .then(|| {
                        let number = self.encoder.unary(op, ty, a.number);
                        self.checked(ty, number, ty.wrap(exact), &format!("{op:?}"))
                    })
            }
            (2, Scalar::Int { bits: bits @ 2.., .. }) => Some(self.rotation(bits)),
            _ => self.binary(ty),
        };
        self.pool.extend(result.filter(|_| ty != EXACT));
    }

    /// Arithmetic on floats that come from narrow integers is exact.
    fn tables(&mut self, format: FloatFormat) {
        let (small, ty) = (Scalar::signed(3), Scalar::Float(format));
        let mut floats = Vec::new();
        for _ in 0..2 {
            let value = self.any_value(small);
            let Operand { number, value, .. } = self.symbol(small, value);
            floats.push((self.encoder.float_convert(number, small, ty), format.from_int(&value)));
        }
        let (op, (a, x), (b, y)) =
            (BINARY[self.random.usize(..4)], floats[0], floats[self.random.usize(..2)]);
        let result = self.encoder.float_binary(op, format, a, b);
        self.checked(
            self.encoder.number_type(ty),
            result,
            format.binary(op, x, y).into(),
            "a table",
        );
    }

    fn floats(&mut self) {
        const VALUES: [f64; 12] = [
            0.0,
            -0.0,
            1.0,
            -1.5,
            127.9,
            128.0,
            -128.9,
            -129.0,
            2147483648.0,
            -2147483648.0,
            f64::INFINITY,
            f64::NAN,
        ];
        let format = if self.random.bool() { FloatFormat::Single } else { FloatFormat::Double };
        let holder = self.encoder.number_type(Scalar::Float(format));
        let [x, y] = [(); 2].map(|()| format.from_f64(VALUES[self.random.usize(..VALUES.len())]));
        let [a, b] = [x, y].map(|bits| self.symbol(holder, bits.into()).number);
        for op in COMPARISONS {
            let formula = self.encoder.float_compare(op, format, a, b);
            self.holds(
                formula,
                op.holds(format.compare(x, y)),
                &format!("{op:?} of {x:x} and {y:x}"),
            );
        }
        let ty = self.any_type();
        let formula = self.encoder.float_fits(format, a, ty);
        let fits = format.to_int(x).is_some_and(|whole| arithmetic::fits(ty, &whole));
        self.holds(formula, fits, &format!("whether {x:x} fits {ty:?}"));
        self.tables(format);
        let negated = self.encoder.float_negate(format, a);
        self.checked(holder, negated, format.negate(x).into(), "negation");
        for function in [MathFunction::Abs, MathFunction::CopySign] {
            let result = self.encoder.math(function, format, &[a, b]);
            self.checked(holder, result, format.math(function, x, y).into(), "a sign");
        }
    }
}

fn try_operators(theory: Theory) {
    let (program, outline) = lowered("int main(void) {}", &Options::default());
    for seed in seeds(0..1500) {
        let encoder = Encoder::new(&program, outline.clone(), theory);
        let mut trial = Trial {
            encoder,
            model: Model::default(),
            random: Rng::with_seed(seed),
            pool: Vec::new(),
            seed,
        };
        (0..8).for_each(|_| trial.step());
        trial.floats();
    }
}

#[test]
fn operators_over_the_integers_agree_with_arithmetic() {
    try_operators(Theory::Integers);
}

#[test]
fn operators_over_bits_agree_with_arithmetic() {
    try_operators(Theory::Bits);
}
