//! The theories' operators: their sorts are checked here, and those that the solver lacks are
//! written with those that it has.

use invar_base::Int;
use invar_smt::terms::{Sort, TermId, Terms};

use crate::scope::{Scope, checked_width};
use crate::syntax::{Expr, Kind, Result};

/// `distinct` becomes a disequality for each pair.
const MOST_DISTINCT: usize = 2048;

#[derive(Clone, Copy)]
pub struct Application<'a, 'c, 't> {
    pub list: Expr<'a, 'c>,
    pub head: Expr<'a, 'c>,
    pub arguments: &'t [TermId],
}

type Binary = fn(&mut Terms, TermId, TermId) -> TermId;

/// The one sort of an operator's arguments.
#[derive(Clone, Copy)]
enum Family {
    Any,
    Only(Sort),
    Bits,
}

/// How an operator is put together from a function of two arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Pair,
    Left,
    Right,
    /// Left or right alike, so long lists are halved, which keeps sums quick.
    Associative,
    Chain,
}

fn binary(name: &str) -> Option<(Family, Form, Binary)> {
    use Form::*;
    let (bool, int, bits) = (Family::Only(Sort::Bool), Family::Only(Sort::Int), Family::Bits);
    Some(match name {
        "=" => (Family::Any, Chain, Terms::equal),
        "=>" => (bool, Right, Terms::implies),
        "xor" => (bool, Left, Terms::not_equal),
        "+" => (int, Associative, Terms::add),
        "-" => (int, Left, Terms::subtract),
        "*" => (int, Associative, Terms::multiply),
        "<=" => (int, Chain, Terms::at_most),
        "<" => (int, Chain, Terms::less),
        ">=" => (int, Chain, |t, a, b| t.at_most(b, a)),
        ">" => (int, Chain, |t, a, b| t.less(b, a)),
        "bvadd" => (bits, Associative, Terms::add),
        "bvsub" => (bits, Left, Terms::subtract),
        "bvmul" => (bits, Associative, Terms::multiply),
        "bvand" => (bits, Associative, Terms::bit_and),
        "bvor" => (bits, Associative, Terms::bit_or),
        "bvxor" => (bits, Associative, Terms::bit_xor),
        "bvnand" => (bits, Pair, |t, a, b| complement(t, Terms::bit_and, a, b)),
        "bvnor" => (bits, Pair, |t, a, b| complement(t, Terms::bit_or, a, b)),
        "bvxnor" => (bits, Left, |t, a, b| complement(t, Terms::bit_xor, a, b)),
        "bvcomp" => (bits, Pair, |t, a, b| {
            let (equal, one, zero) = (t.equal(a, b), t.bits(1, 1), t.bits(1, 0));
            t.ite(equal, one, zero)
        }),
        "bvudiv" => (bits, Pair, Terms::unsigned_divide),
        "bvurem" => (bits, Pair, Terms::unsigned_remainder),
        "bvsdiv" => (bits, Pair, Terms::signed_divide),
        "bvsrem" => (bits, Pair, Terms::signed_remainder),
        "bvsmod" => (bits, Pair, signed_modulo),
        "bvshl" => (bits, Pair, Terms::shift_left),
        "bvlshr" => (bits, Pair, Terms::shift_right),
        "bvashr" => (bits, Pair, Terms::shift_right_signed),
        "bvult" => (bits, Pair, Terms::unsigned_less),
        "bvugt" => (bits, Pair, |t, a, b| t.unsigned_less(b, a)),
        "bvule" => (bits, Pair, |t, a, b| deny(t, Terms::unsigned_less, b, a)),
        "bvuge" => (bits, Pair, |t, a, b| deny(t, Terms::unsigned_less, a, b)),
        "bvslt" => (bits, Pair, Terms::signed_less),
        "bvsgt" => (bits, Pair, |t, a, b| t.signed_less(b, a)),
        "bvsle" => (bits, Pair, |t, a, b| deny(t, Terms::signed_less, b, a)),
        "bvsge" => (bits, Pair, |t, a, b| deny(t, Terms::signed_less, a, b)),
        "bvuaddo" => (bits, Pair, |t, a, b| overflows(t, Terms::add, false, a, b)),
        "bvsaddo" => (bits, Pair, |t, a, b| overflows(t, Terms::add, true, a, b)),
        "bvusubo" => (bits, Pair, Terms::unsigned_less),
        "bvssubo" => (bits, Pair, |t, a, b| overflows(t, Terms::subtract, true, a, b)),
        "bvumulo" => (bits, Pair, |t, a, b| overflows(t, Terms::multiply, false, a, b)),
        "bvsmulo" => (bits, Pair, |t, a, b| overflows(t, Terms::multiply, true, a, b)),
        "bvsdivo" => (bits, Pair, |t, a, b| {
            let minus_one = t.bits(t.width(b), -1);
            let (is_least, is_negation) = (is_least(t, a), t.equal(b, minus_one));
            t.and(is_least, is_negation)
        }),
        _ => return None,
    })
}

/// Whether the result, computed at twice the width, does not fit the operands' width.
fn overflows(
    terms: &mut Terms,
    operation: Binary,
    is_signed: bool,
    a: TermId,
    b: TermId,
) -> TermId {
    let width = terms.width(a);
    let extend = if is_signed { Terms::sign_extend } else { Terms::zero_extend };
    let [a, b] = [a, b].map(|operand| extend(terms, operand, 2 * width));
    let exact = operation(terms, a, b);
    let kept = terms.extract(exact, 0, width);
    let wrapped = extend(terms, kept, 2 * width);
    let [exact, wrapped] = [exact, wrapped].map(|word| terms.extract(word, width, width));
    terms.not_equal(exact, wrapped)
}

/// Whether a word is the one whose negation overflows.
fn is_least(terms: &mut Terms, word: TermId) -> TermId {
    let width = terms.width(word);
    let least = terms.bits(width, Int::ONE << (width as usize - 1));
    terms.equal(word, least)
}

fn complement(terms: &mut Terms, operation: Binary, a: TermId, b: TermId) -> TermId {
    let result = operation(terms, a, b);
    terms.bit_not(result)
}

fn deny(terms: &mut Terms, relation: Binary, a: TermId, b: TermId) -> TermId {
    let holds = relation(terms, a, b);
    terms.not(holds)
}

/// The remainder that has the divisor's sign.
fn signed_modulo(terms: &mut Terms, a: TermId, b: TermId) -> TermId {
    let (remainder, zero) = (terms.signed_remainder(a, b), terms.bits(terms.width(a), 0));
    let signs = [a, b].map(|operand| terms.is_negative(operand));
    let (is_exact, signs_agree) = (terms.equal(remainder, zero), terms.equal(signs[0], signs[1]));
    let (is_right, adjusted) = (terms.or(is_exact, signs_agree), terms.add(remainder, b));
    terms.ite(is_right, remainder, adjusted)
}

fn halving(terms: &mut Terms, operation: Binary, arguments: &[TermId]) -> TermId {
    if let [only] = *arguments {
        return only;
    }
    let (left, right) = arguments.split_at(arguments.len().div_ceil(2));
    let (left, right) = (halving(terms, operation, left), halving(terms, operation, right));
    operation(terms, left, right)
}

impl Application<'_, '_, '_> {
    fn argument(&self, position: usize) -> Expr<'_, '_> {
        self.list.items().nth(position + 1).unwrap_or(self.list)
    }

    fn count(&self, least: usize, most: usize) -> Result<()> {
        let (given, name) = (self.arguments.len(), self.head.text());
        if (least..=most).contains(&given) {
            return Ok(());
        }
        let (bound, wanted) = match (least == most, given < least) {
            (true, _) => ("", least),
            (_, true) => ("at least ", least),
            _ => ("at most ", most),
        };
        let plural = if wanted == 1 { "" } else { "s" };
        self.head.fail(format!("`{name}` takes {bound}{wanted} argument{plural}, and has {given}"))
    }
}

impl Scope<'_> {
    pub fn expect_arguments(&self, application: Application, sorts: &[Sort]) -> Result<()> {
        application.count(sorts.len(), sorts.len())?;
        (0..sorts.len())
            .try_for_each(|position| self.expect_argument(application, position, sorts[position]))
    }

    fn expect_argument(&self, application: Application, position: usize, sort: Sort) -> Result<()> {
        let argument = application.arguments[position];
        if self.terms.sort(argument) != sort {
            self.expect_sort(application.argument(position), argument, sort)?;
        }
        Ok(())
    }

    fn expect_family(
        &self,
        application: Application,
        family: Family,
        least: usize,
        most: usize,
    ) -> Result<()> {
        application.count(least, most)?;
        let sort = match family {
            Family::Only(sort) => sort,
            Family::Any => self.terms.sort(application.arguments[0]),
            Family::Bits => Sort::Bits(self.width_of(application, 0)?),
        };
        (0..application.arguments.len())
            .try_for_each(|position| self.expect_argument(application, position, sort))
    }

    fn width_of(&self, application: Application, position: usize) -> Result<u32> {
        match self.terms.sort(application.arguments[position]) {
            Sort::Bits(width) => Ok(width),
            _ => application.argument(position).expected("a bit-vector"),
        }
    }

    pub fn operator(&mut self, application: Application) -> Result<TermId> {
        const ANY: usize = usize::MAX;
        let Application { head, arguments, .. } = application;
        if head.kind() == Kind::List {
            return self.qualified_operator(application);
        }
        let (name, count) = (head.symbol()?, arguments.len());
        let (bool, int) = (Family::Only(Sort::Bool), Family::Only(Sort::Int));
        let (family, least, most) = match name {
            "not" => (bool, 1, 1),
            "and" | "or" => (bool, 0, ANY),
            "distinct" => (Family::Any, 1, MOST_DISTINCT),
            "-" if count == 1 => (int, 1, 1),
            "abs" => (int, 1, 1),
            "div" => (int, 2, ANY),
            "mod" => (int, 2, 2),
            "bvnot" | "bvneg" | "bvnego" => (Family::Bits, 1, 1),
            "ite" | "select" | "store" | "concat" => return self.mixed_operator(application, name),
            _ => return self.binary_operator(application, name),
        };
        self.expect_family(application, family, least, most)?;
        let terms = &mut self.terms;
        Ok(match name {
            "not" => terms.not(arguments[0]),
            "and" => terms.all(arguments),
            "or" => terms.any(arguments),
            "distinct" => {
                let pairs =
                    (0..count).flat_map(|a| (0..a).map(move |b| (arguments[b], arguments[a])));
                let disequalities: Vec<TermId> =
                    pairs.map(|(a, b)| terms.not_equal(a, b)).collect();
                terms.all(&disequalities)
            }
            "abs" => {
                let (negated, zero) = (terms.negate(arguments[0]), terms.int(0));
                let is_negative = terms.less(arguments[0], zero);
                terms.ite(is_negative, negated, arguments[0])
            }
            "div" | "mod" => {
                arguments[1..].iter().fold(arguments[0], |a, &b| self.division(name == "mod", a, b))
            }
            "bvnot" => terms.bit_not(arguments[0]),
            "bvnego" => is_least(terms, arguments[0]),
            _ => terms.negate(arguments[0]),
        })
    }

    fn division(&mut self, is_modulo: bool, a: TermId, b: TermId) -> TermId {
        let terms = &mut self.terms;
        let (name, operation): (_, Binary) =
            if is_modulo { ("mod0", Terms::modulo) } else { ("div0", Terms::divide) };
        let open = *self.by_zero[usize::from(is_modulo)]
            .get_or_insert_with(|| terms.declare(name, &[Sort::Int], Sort::Int));
        let (zero, by_zero, result) =
            (terms.int(0), terms.apply(open, &[a]), operation(terms, a, b));
        let is_zero = terms.equal(b, zero);
        terms.ite(is_zero, by_zero, result)
    }

    fn binary_operator(&mut self, application: Application, name: &str) -> Result<TermId> {
        let Application { head, arguments, .. } = application;
        let Some((family, form, operation)) = binary(name) else {
            return match name {
                "/" | "to_real" | "to_int" | "is_int" => {
                    head.fail("real numbers are not supported")
                }
                "bv2nat" | "ubv_to_int" | "sbv_to_int" => {
                    head.fail(format!("`{name}` is not supported"))
                }
                _ => match name.strip_prefix('-').filter(|rest| rest.parse::<Int>().is_ok()) {
                    Some(size) => head.fail(format!("a negative number is written `(- {size})`")),
                    None => head.fail(format!("`{name}` is not declared")),
                },
            };
        };
        let least = if form == Form::Associative { 1 } else { 2 };
        self.expect_family(
            application,
            family,
            least,
            if form == Form::Pair { 2 } else { usize::MAX },
        )?;
        let terms = &mut self.terms;
        let (first, last) = (arguments[0], arguments[arguments.len() - 1]);
        Ok(match form {
            Form::Pair | Form::Left => {
                arguments[1..].iter().fold(first, |a, &b| operation(terms, a, b))
            }
            Form::Right => {
                arguments.iter().rev().skip(1).fold(last, |b, &a| operation(terms, a, b))
            }
            Form::Associative => halving(terms, operation, arguments),
            Form::Chain if arguments.len() == 2 => operation(terms, first, last),
            Form::Chain => {
                let links: Vec<TermId> =
                    arguments.windows(2).map(|pair| operation(terms, pair[0], pair[1])).collect();
                terms.all(&links)
            }
        })
    }

    /// An operator whose arguments differ in sort.
    fn mixed_operator(&mut self, application: Application, name: &str) -> Result<TermId> {
        let arguments = application.arguments;
        let count = if matches!(name, "ite" | "store") { 3 } else { 2 };
        application.count(count, if name == "concat" { usize::MAX } else { count })?;
        let (first, second) = (self.terms.sort(arguments[0]), self.terms.sort(arguments[1]));
        match (name, first) {
            ("ite", _) => {
                self.expect_arguments(application, &[Sort::Bool, second, second])?;
                Ok(self.terms.ite(arguments[0], arguments[1], arguments[2]))
            }
            ("concat", _) => {
                let widths = (0..arguments.len())
                    .map(|position| self.width_of(application, position).map(u64::from));
                checked_width(application.list, widths.sum::<Result<u64>>()?)?;
                Ok(halving(&mut self.terms, Terms::concat, arguments))
            }
            (_, Sort::Array(_)) => {
                let (index, element) = self.terms.array_parts(first);
                self.expect_arguments(application, &[first, index, element][..count])?;
                Ok(match *arguments {
                    [array, index, element] => self.terms.store(array, index, element),
                    _ => self.terms.select(arguments[0], arguments[1]),
                })
            }
            _ => application.argument(0).expected("an array"),
        }
    }

    /// `(_ NAME INDEX ...)` or `(as const SORT)`, applied to one argument.
    fn qualified_operator(&mut self, application: Application) -> Result<TermId> {
        let head = application.head;
        let words: Vec<&str> = head.items().take(2).map(Expr::text).collect();
        let name = match words[..] {
            ["as", name @ "const"] => name,
            [
                "_",
                name @ ("extract" | "divisible" | "repeat" | "zero_extend" | "sign_extend"
                | "rotate_left" | "rotate_right"),
            ] => name,
            ["_", name] => {
                return head.fail(format!("the indexed operator `{name}` is not supported"));
            }
            _ => return head.expected("an operator"),
        };
        application.count(1, 1)?;
        let argument = application.arguments[0];
        if name == "extract" {
            let [_, _, high, low] = head.exactly("(_ extract HIGH LOW)")?;
            let (high, low, width) =
                (high.numeral()?, low.numeral()?, self.width_of(application, 0)?);
            if low > high || high >= width {
                return head.fail(format!("bits {high} down to {low} are not among {width} bits"));
            }
            return Ok(self.terms.extract(argument, low, high - low + 1));
        }
        let [_, _, index] = head.exactly(&format!("({} {name} ...)", words[0]))?;
        if name == "const" {
            let sort @ Sort::Array(_) = self.sort(index)? else {
                return index.expected("an array sort");
            };
            let (indices, elements) = self.terms.array_parts(sort);
            // Such an array can force the sort to be finite, and the solver takes it to be infinite.
            if self.has_declared_sort(indices) {
                return index.fail("constant arrays indexed by a declared sort are not supported");
            }
            self.expect_argument(application, 0, elements)?;
            return Ok(self.terms.constant_array(sort, argument));
        }
        if name == "divisible" {
            self.expect_argument(application, 0, Sort::Int)?;
            let Some(divisor) =
                index.text().parse().ok().filter(|divisor: &Int| *divisor > Int::ZERO)
            else {
                return index.expected("a positive numeral");
            };
            let (divisor, zero) = (self.terms.int(divisor), self.terms.int(0));
            let remainder = self.terms.modulo(argument, divisor);
            return Ok(self.terms.equal(remainder, zero));
        }
        let (amount, width) = (index.numeral()?, self.width_of(application, 0)?);
        let (terms, extended) =
            (&mut self.terms, || checked_width(head, u64::from(width) + u64::from(amount)));
        Ok(match name {
            "zero_extend" => terms.zero_extend(argument, extended()?),
            "sign_extend" => terms.sign_extend(argument, extended()?),
            "repeat" => {
                checked_width(head, u64::from(width) * u64::from(amount))?;
                halving(terms, Terms::concat, &vec![argument; amount as usize])
            }
            _ if amount.is_multiple_of(width) => argument,
            _ => {
                let cut =
                    if name == "rotate_right" { amount % width } else { width - amount % width };
                let (low, high) =
                    (terms.extract(argument, 0, cut), terms.extract(argument, cut, width - cut));
                terms.concat(low, high)
            }
        })
    }
}
