//! Terms as C, in the user's names.
//!
//! The text is for reading: arithmetic is mathematical, conversions are left out, and what C has no
//! word for is written as in ACSL. Symbols that stand for one variable at different times get primes.

mod names;
mod simplify;
mod sources;

use invar_base::{HashMap, HashSet, IndexSet, Int};
use invar_smt::terms::{BitsOp, Linear, Op, Sort, TermId, Terms, signed};

use crate::Encoder;
pub(crate) use sources::Naming;

/// A longer piece is left out, which also bounds the text of a term with much sharing.
const LONGEST: usize = 1500;
const LEFT_OUT: &str = "…";

/// How tightly a piece of C binds, loosest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Binding {
    Conditional,
    Or,
    And,
    Bits,
    Comparison,
    Shift,
    Sum,
    Product,
    Prefix,
    Postfix,
}

#[derive(Clone)]
struct Code(String, Binding);

impl Code {
    fn atom(text: impl Into<String>) -> Self {
        Self(text.into(), Binding::Postfix)
    }

    fn at_least(&self, binding: Binding) -> String {
        if self.1 >= binding { self.0.clone() } else { format!("({})", self.0) }
    }

    fn prefixed(&self, operator: &str) -> Self {
        Self(format!("{operator}{}", self.at_least(Binding::Postfix)), Binding::Prefix)
    }

    /// Operands of the same binding get brackets.
    fn infix(&self, operator: &str, binding: Binding, right: &Self) -> Self {
        let side =
            |code: &Self| if code.1 > binding { code.0.clone() } else { format!("({})", code.0) };
        Self(format!("{} {operator} {}", side(self), side(right)), binding)
    }

    fn choice(&self, then: &Self, otherwise: &Self) -> Self {
        if then.0 == "true" {
            return Self(
                [self, otherwise].map(|code| code.at_least(Binding::Bits)).join(" || "),
                Binding::Or,
            );
        }
        let [test, then] = [self, then].map(|code| code.at_least(Binding::Or));
        Self(format!("{test} ? {then} : {}", otherwise.0), Binding::Conditional)
    }
}

/// The texts of some terms, in which each symbol has a name of its own.
pub struct Wording<'e, 'a> {
    encoder: &'e Encoder<'a>,
    /// Each term's text, and a formula's when it is denied.
    codes: HashMap<(TermId, bool), Code>,
    primes: HashMap<TermId, usize>,
    /// How many terms go by each text, but for their primes.
    namesakes: HashMap<String, usize>,
    /// The long terms that go by the name of a variable that holds them, oldest first.
    abbreviations: Vec<(String, Code)>,
    /// The user's variables that were mentioned.
    mentioned: IndexSet<String>,
    /// Whether something has no name, or has been left out.
    is_vague: bool,
}

/// A number that is at or next to a limit of the integer types, by that limit's name.
fn near_limit(number: &Int) -> Option<Code> {
    const LIMITS: [(&str, i128); 6] = [
        ("INT_MAX", i32::MAX as i128),
        ("INT_MIN", i32::MIN as i128),
        ("UINT_MAX", u32::MAX as i128),
        ("LLONG_MAX", i64::MAX as i128),
        ("LLONG_MIN", i64::MIN as i128),
        ("ULLONG_MAX", u64::MAX as i128),
    ];
    let number = i128::try_from(number).ok()?;
    let (name, limit) = LIMITS.into_iter().find(|it| number.abs_diff(it.1) <= 100)?;
    Some(match number - limit {
        0 => Code::atom(name),
        more @ 1.. => Code(format!("{name} + {more}"), Binding::Sum),
        less => Code(format!("{name} - {}", -less), Binding::Sum),
    })
}

/// The names of the variables of a quantified formula.
pub fn bound_names(count: usize) -> String {
    (0..count).map(|primes| names::primed("j", primes)).collect::<Vec<_>>().join(", ")
}

impl<'a> Encoder<'a> {
    pub fn wording(&self, roots: &[TermId]) -> Wording<'_, 'a> {
        let (codes, primes, namesakes, abbreviations, mentioned) = Default::default();
        let mut wording = Wording {
            encoder: self,
            codes,
            primes,
            namesakes,
            abbreviations,
            mentioned,
            is_vague: false,
        };
        let order = self.wording_order(roots);
        wording.give_primes(&order);
        let mut vague = HashSet::default();
        for term in order {
            wording.is_vague =
                self.terms.operands(term).iter().any(|operand| vague.contains(operand));
            for holds in
                [true, false].into_iter().filter(|&it| it || self.terms.sort(term) == Sort::Bool)
            {
                let mut code = wording.word(term, holds);
                if code.0.len() > LONGEST {
                    code = wording.left_out();
                }
                wording.codes.insert((term, holds), code);
            }
            wording.prefer_source(term);
            vague.extend(wording.is_vague.then_some(term));
        }
        wording.is_vague = roots.iter().any(|root| vague.contains(root));
        wording
    }

    /// `None` if it speaks of a temporary, or is too long to read.
    pub fn to_c(&self, formula: TermId) -> Option<String> {
        let wording = self.wording(&[formula]);
        (!wording.is_vague).then(|| wording.formula(formula, true))
    }
}

impl Wording<'_, '_> {
    /// The text of a root. Unless it `is_alone`, it may stand between `&&`s.
    pub fn formula(&self, root: TermId, is_alone: bool) -> String {
        self.code(root).at_least(if is_alone { Binding::Conditional } else { Binding::And })
    }

    /// The text of a root, in which bounds that are denied become the premise of an implication.
    pub fn implication(&self, root: TermId) -> String {
        let (terms, (denied, holds)) = (self.terms(), self.terms().polarity(root));
        let (mut premises, mut conclusions) = (Vec::new(), Vec::new());
        for &operand in
            terms.operands(denied).iter().filter(|_| !holds && terms.op(denied) == Op::And)
        {
            let is_bound = terms.op(terms.polarity(operand).0) == Op::AtMost
                && terms.subterms(&[operand]).iter().all(|&part| terms.op(part) != Op::Select);
            let list = if is_bound { &mut premises } else { &mut conclusions };
            list.push(self.codes[&(operand, is_bound)].at_least(Binding::Or));
        }
        match premises.is_empty() || conclusions.is_empty() {
            true => self.formula(root, true),
            false => format!("{} ==> {}", premises.join(" && "), conclusions.join(" || ")),
        }
    }

    /// The user's variables in the roots. `None` where [`Encoder::to_c`] gives none.
    pub fn variables(&self) -> Option<Vec<String>> {
        (!self.is_vague).then(|| self.mentioned.iter().cloned().collect())
    }

    fn terms(&self) -> &Terms {
        &self.encoder.terms
    }

    fn code(&self, term: TermId) -> &Code {
        &self.codes[&(term, true)]
    }

    fn left_out(&mut self) -> Code {
        self.is_vague = true;
        Code::atom(LEFT_OUT)
    }

    fn word(&mut self, term: TermId, holds: bool) -> Code {
        let terms = &self.encoder.terms;
        let operands = terms.operands(term);
        let code = match terms.op(term) {
            Op::Bool(truth) => return Code::atom(if truth == holds { "true" } else { "false" }),
            Op::Not => return self.codes[&(operands[0], !holds)].clone(),
            Op::And => {
                // A conjunction inside a disjunction gets brackets, as compilers advise.
                let (operator, binding) =
                    if holds { (" && ", Binding::And) } else { (" || ", Binding::Or) };
                let part = |&operand: &TermId| match &self.codes[&(operand, holds)] {
                    code if code.1 == binding => code.0.clone(),
                    code => code.at_least(Binding::Bits),
                };
                return Code(operands.iter().map(part).collect::<Vec<_>>().join(operator), binding);
            }
            Op::Ite => {
                let [then, otherwise] = [1, 2].map(|at| &self.codes[&(operands[at], holds)]);
                return self.code(operands[0]).choice(then, otherwise);
            }
            Op::Equal => return self.equality(operands[0], operands[1], holds),
            Op::AtMost if self.is_base(operands[0]) => {
                return self.origin(operands[0], operands[1], holds);
            }
            Op::AtMost => return self.inequality(operands[0], operands[1], holds),
            Op::Bits(op @ (BitsOp::UnsignedLess | BitsOp::SignedLess)) => {
                let side = |operand: TermId| match terms.as_number(operand) {
                    Some(number) if op == BitsOp::UnsignedLess => Code::atom(number.to_string()),
                    _ => self.code(operand).clone(),
                };
                let is_turned = terms.is_constant(operands[0]);
                let operator =
                    [[">=", "<"], ["<=", ">"]][usize::from(is_turned)][usize::from(holds)];
                let [left, right] =
                    [is_turned, !is_turned].map(|at| side(operands[usize::from(at)]));
                return left.infix(operator, Binding::Comparison, &right);
            }
            Op::Number(_) | Op::Sum => self.sum(&self.linear(term)),
            Op::Product => {
                let factors: Vec<String> =
                    operands.iter().map(|&it| self.code(it).at_least(Binding::Prefix)).collect();
                Code(factors.join(" * "), Binding::Product)
            }
            Op::Modulo if terms.as_number(operands[1]) == Some(&(Int::ONE << 32)) => {
                self.code(operands[0]).prefixed("(unsigned)")
            }
            Op::Modulo if terms.as_number(operands[1]) == Some(&(Int::ONE << 64)) => {
                self.code(operands[0]).prefixed("(unsigned long long)")
            }
            op @ (Op::Divide | Op::Modulo) => {
                let operator = if op == Op::Divide { "/" } else { "%" };
                self.code(operands[0]).infix(operator, Binding::Product, self.code(operands[1]))
            }
            Op::Bits(op) => self.bits(term, op),
            Op::Apply(_) if operands.is_empty() => self.symbol(term),
            Op::Apply(_) => self.application(term),
            Op::Select => self.element(operands[0], &[operands[1]], 0),
            // Only their elements are worded.
            Op::Store | Op::ConstantArray => Code::atom(LEFT_OUT),
            Op::Difference => self.left_out(),
        };
        if holds { code } else { code.prefixed("!") }
    }

    fn bits(&mut self, term: TermId, op: BitsOp) -> Code {
        let terms = &self.encoder.terms;
        let operands = terms.operands(term);
        let (first, last) = (self.code(operands[0]), self.code(operands[operands.len() - 1]));
        let number = |value: Int| Code::atom(value.to_string());
        let (operator, binding) = match op {
            BitsOp::Not => return first.prefixed("~"),
            BitsOp::SignExtend => return first.clone(),
            BitsOp::Concat if terms.as_number(operands[0]) == Some(&Int::ZERO) => {
                return last.clone();
            }
            BitsOp::Concat => {
                let high =
                    first.infix("<<", Binding::Shift, &number(terms.width(operands[1]).into()));
                let is_shift = terms.as_number(operands[1]) == Some(&Int::ZERO);
                return if is_shift { high } else { high.infix("|", Binding::Bits, last) };
            }
            BitsOp::Extract(low) => {
                let shifted = if low == 0 {
                    first.clone()
                } else {
                    first.infix(">>", Binding::Shift, &number(low.into()))
                };
                let mask = number((Int::ONE << terms.width(term) as usize) - 1);
                let is_top = low + terms.width(term) == terms.width(operands[0]);
                return if is_top { shifted } else { shifted.infix("&", Binding::Bits, &mask) };
            }
            BitsOp::And => ("&", Binding::Bits),
            BitsOp::Xor => ("^", Binding::Bits),
            BitsOp::UnsignedDivide => ("/", Binding::Product),
            BitsOp::UnsignedRemainder => ("%", Binding::Product),
            BitsOp::ShiftLeft => ("<<", Binding::Shift),
            BitsOp::ShiftRight | BitsOp::ShiftRightSigned => (">>", Binding::Shift),
            BitsOp::UnsignedLess | BitsOp::SignedLess => ("<", Binding::Comparison),
        };
        first.infix(operator, binding, last)
    }

    /// A sum, in which a wide bit-vector with its top bit set counts as negative.
    fn linear(&self, term: TermId) -> Linear {
        let mut linear = self.terms().linear(term);
        if let Sort::Bits(width @ 16..) = self.terms().sort(term) {
            for number in
                linear.monomials.iter_mut().map(|it| &mut it.1).chain([&mut linear.constant])
            {
                *number = signed(width, number);
            }
        }
        linear
    }

    fn sum(&self, Linear { constant, monomials }: &Linear) -> Code {
        let mut parts = Vec::new();
        for is_negative in [false, true] {
            for (term, factor) in monomials.iter().filter(|it| (it.1 < Int::ZERO) == is_negative) {
                let (code, size) =
                    (self.code(*term), if is_negative { -factor } else { factor.clone() });
                let scaled = || {
                    Code(format!("{size} * {}", code.at_least(Binding::Prefix)), Binding::Product)
                };
                parts.push((is_negative, if size.is_one() { code.clone() } else { scaled() }));
            }
        }
        if !constant.is_zero() || parts.is_empty() {
            let is_negative = *constant < Int::ZERO;
            let at = if parts.first().is_some_and(|first| first.0) && !is_negative {
                0
            } else {
                parts.len()
            };
            if let Some(limit) = near_limit(constant).filter(|_| parts.is_empty()) {
                return limit;
            }
            let size = if is_negative { -constant } else { constant.clone() };
            let code = near_limit(&size).unwrap_or_else(|| Code::atom(size.to_string()));
            parts.insert(at, (is_negative, code));
        }
        let mut sum = match &parts[0] {
            (true, code) => Code(
                format!("-{}", code.at_least(Binding::Product)),
                code.1.clamp(Binding::Product, Binding::Prefix),
            ),
            (false, code) => code.clone(),
        };
        for (is_negative, code) in &parts[1..] {
            let operator = if *is_negative { '-' } else { '+' };
            sum = Code(
                format!(
                    "{} {operator} {}",
                    sum.at_least(Binding::Sum),
                    code.at_least(Binding::Product)
                ),
                Binding::Sum,
            );
        }
        sum
    }

    /// The two sides of a comparison of a form with a constant, with no negative coefficient.
    fn sides(&self, form: TermId, constant: TermId) -> [Linear; 2] {
        let (mut left, mut right) = (self.linear(form), self.linear(constant));
        right
            .monomials
            .extend(left.monomials.extract_if(.., |it| it.1 < Int::ZERO).map(|it| (it.0, -it.1)));
        [left, right]
    }

    fn inequality(&self, form: TermId, constant: TermId, holds: bool) -> Code {
        let [left, mut right] = self.sides(form, constant);
        let is_limit = |number: &Int| near_limit(number).is_some_and(|it| it.1 == Binding::Postfix);
        let is_stepped = match right.monomials.is_empty() {
            true if is_limit(&right.constant) => false,
            true if is_limit(&(&right.constant + 1)) => true,
            true => !holds && !right.constant.is_zero() || right.constant == Int::NEG_ONE,
            false => right.constant == Int::NEG_ONE,
        };
        right.constant += u8::from(is_stepped);
        let operator = [[">", "<="], [">=", "<"]][usize::from(is_stepped)][usize::from(holds)];
        self.sum(&left).infix(operator, Binding::Comparison, &self.sum(&right))
    }

    fn equality(&mut self, a: TermId, b: TermId, holds: bool) -> Code {
        let (a, b) = if self.terms().is_constant(a) { (b, a) } else { (a, b) };
        let [left, right] = match self.terms().sort(a) {
            _ if let Some(name) = self.enumerator(a, b) => [self.code(a).clone(), Code::atom(name)],
            Sort::Array(_) => [a, b].map(|array| self.array(array)),
            Sort::Int if self.is_base(a) || self.is_base(b) => {
                let sides = self.bases([a, b]);
                match self.allocation(b).filter(|call| [call, &sides[0].0].contains(&&sides[1].0)) {
                    // The block has no name but that of the call, or that of this very pointer.
                    Some(call) => {
                        let test =
                            Code::atom(format!("\\allocated_by({}, {call})", self.bare(a).0));
                        return if holds { test } else { test.prefixed("!") };
                    }
                    None => sides,
                }
            }
            Sort::Int if self.terms().is_constant(b) => {
                self.sides(a, b).map(|side| self.sum(&side))
            }
            _ => [a, b].map(|side| self.code(side).clone()),
        };
        left.infix(if holds { "==" } else { "!=" }, Binding::Comparison, &right)
    }
}
