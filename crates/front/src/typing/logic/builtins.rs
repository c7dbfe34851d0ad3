//! The words that start with a backslash.

use invar_ir::{Comparison, Span, UnaryOp};

use super::comparisons::compare;
use super::heap::PREDICATES;
use super::terms::unary;
use super::{Logician, Site, Typed, at, junction, number, truth, unsupported};
use crate::logic::{Formula, FormulaKind, Sort};
use crate::syntax::acsl::Lexeme;
use crate::syntax::acsl::ast::{Expr, ExprKind};

const SUPPORTED: &str = "\\true \\false \\null \\result \\old \\at \\valid \\valid_read \\separated \
    \\abs \\min \\max \\sum \\product \\numof \\subset \\union \\empty \\nothing \\is_finite \
    \\is_NaN \\is_infinite \\is_plus_infinity \\is_minus_infinity \\forall \\exists \\let";

const UNSUPPORTED: &str = "\\allocable \\allocation \\automatic \\base_addr \\block_length \
    \\dangling \\dynamic \\exit_status \\freeable \\fresh \\initialized \\inter \\object_pointer \
    \\offset \\register \\static \\unallocated \\valid_function \\valid_index \\valid_range \
    \\aligned \\Nil \\Cons \\concat \\repeat \\nth \\length \\e \\pi \\sqrt \\pow \\exp \\log \
    \\log10 \\ceil \\floor \\truncate \\cos \\sin \\tan \\cosh \\sinh \\tanh \\acos \\asin \\atan \
    \\atan2 \\hypot \\fmod \\sign \\Positive \\Negative \\round_float \\round_double \\Up \\Down \
    \\ToZero \\NearestAway \\NearestEven \\exact \\model \\round_error \\relative_error \
    \\total_error \\no_overflow_single \\no_overflow_double \\plus_infinity \\minus_infinity \\NaN \
    \\eq_float \\ne_float \\lt_float \\le_float \\gt_float \\ge_float \\eq_double \\ne_double \
    \\lt_double \\le_double \\gt_double \\ge_double";

pub fn all() -> impl Iterator<Item = &'static str> {
    SUPPORTED.split(' ').chain(PREDICATES.map(|(name, _)| name)).chain(UNSUPPORTED.split(' '))
}

impl Logician<'_, '_, '_> {
    pub(super) fn builtin(
        &mut self,
        name: &Lexeme,
        labels: &[Lexeme],
        arguments: Option<&[Expr]>,
        span: Span,
    ) -> Typed {
        let word = &*name.text;
        match (word, arguments.unwrap_or_default()) {
            ("\\valid" | "\\valid_read", [pointers]) if labels.len() <= 1 => {
                self.valid(pointers, labels.first(), word == "\\valid", span)
            }
            _ if UNSUPPORTED.split(' ').any(|known| known == word) => {
                unsupported(&format!("`{word}`"))
            }
            _ if !labels.is_empty() => self.misused(name),
            ("\\true" | "\\false", []) => Ok(truth(FormulaKind::Truth(word == "\\true"), span)),
            ("\\null", []) => {
                let types = self.typer.types_mut();
                Ok(Formula { sort: Sort::C(types.pointer_to(types.void)), ..number(0, span) })
            }
            ("\\result", []) => self.result(span),
            ("\\old", [operand]) => self.old(operand, span),
            (
                "\\at",
                [operand, Expr { kind: ExprKind::Name { name, arguments: None, .. }, .. }],
            ) => self.at_label(operand, &name.text, name.span),
            ("\\separated", sets @ [_, _, ..]) => {
                let mut all = Vec::new();
                for set in sets {
                    all.push(self.pointers(set)?);
                }
                Ok(truth(FormulaKind::Separated(all), span))
            }
            ("\\subset", [smaller, larger]) => self.inclusion(smaller, larger, span),
            ("\\union" | "\\empty" | "\\nothing", _) => unsupported("sets as values"),
            ("\\abs", [operand]) => self.magnitude(operand, span),
            ("\\min" | "\\max", [left, right]) => {
                let operands = [self.single(left)?, self.single(right)?];
                self.extremum(word == "\\max", operands, span)
            }
            ("\\sum" | "\\product" | "\\numof" | "\\min" | "\\max", [low, high, function]) => {
                self.fold(word, [low, high], function, span)
            }
            ("\\min" | "\\max", [_]) => unsupported(&format!("`{word}` of a set")),
            (_, [operand]) if word.starts_with("\\is_") => self.class(name, operand, span),
            (_, arguments) => self.heap_predicate(name, arguments, span),
        }
    }

    #[inline(never)]
    pub(super) fn misused(&self, name: &Lexeme) -> Typed {
        let word = &*name.text;
        let example = match word {
            "\\at" => "(x, Pre)",
            "\\valid" | "\\valid_read" => "(a + (0 .. n-1))",
            "\\separated" | "\\subset" | "\\min" | "\\max" => "(a, b)",
            "\\sum" | "\\product" | "\\numof" => "(0, n-1, \\lambda integer k; a[k])",
            "\\true" | "\\false" | "\\null" | "\\result" => "",
            "\\reach" => "(x, next*, y)",
            "\\dll" => "(x, next, prev)",
            "\\disjoint" => "(x, y, next)",
            "\\list" | "\\cyclic" | "\\unshared" => "(x, next)",
            _ if all().any(|known| known == word) => "(x)",
            _ => {
                let help = self.typer.suggestion(word, all());
                return Err(self
                    .typer
                    .module
                    .error(name.span, format!("ACSL has no `{word}`"), help)
                    .into());
            }
        };
        self.fail_with(
            name.span,
            format!("`{word}` is not used like this"),
            &format!("write it as in `{word}{example}`"),
        )
    }

    fn result(&self, span: Span) -> Typed {
        let (name, clause) =
            if self.is_code { ("RESULT", "ENSURES") } else { ("\\result", "ensures") };
        match self.result.filter(|_| matches!(self.site, Site::Postcondition | Site::Frame)) {
            None => {
                self.fail(span, format!("`{name}` can be used only in a function's `{clause}`"))
            }
            Some(ty) if self.types().is_void(ty) => {
                self.fail(span, format!("the function returns nothing, so it has no `{name}`"))
            }
            Some(ty) => Ok(Formula::new(FormulaKind::Result, Sort::C(ty.unqualified()), span)),
        }
    }

    fn old(&mut self, operand: &Expr, span: Span) -> Typed {
        let name = if self.is_code { "OLD" } else { "\\old" };
        match self.site {
            Site::Entry => self.fail_with(
                span,
                format!("`{name}` has no meaning in a precondition"),
                "leave it out: nothing has changed yet",
            ),
            Site::Theory | Site::TypeInvariant => {
                let help = "give the definition two labels, as in `predicate Same{K, L}(int *p)`, and use `\\at`";
                self.fail_with(span, "`\\old` has no meaning outside a function", help)
            }
            _ => self.at_label(operand, "Old", span),
        }
    }

    fn at_label(&mut self, operand: &Expr, label: &str, span: Span) -> Typed {
        let label = self.label(label, span)?;
        let outer = self.current.replace(label);
        let operand = self.term(operand)?;
        self.current = outer;
        Ok(if outer == Some(label) { operand } else { at(label, operand) })
    }

    /// A label says where the pointers are valid, and not where they are read.
    fn valid(
        &mut self,
        pointers: &Expr,
        label: Option<&Lexeme>,
        is_for_writing: bool,
        span: Span,
    ) -> Typed {
        let mut kind = FormulaKind::Valid { pointers: self.pointers(pointers)?, is_for_writing };
        let label = label.map(|label| self.label(&label.text, label.span)).transpose()?;
        let Some(label) = label.filter(|_| label != self.current) else {
            return Ok(truth(kind, span));
        };
        let mut unlabelled = None;
        kind.change_operands(&mut |operand| match self.current {
            Some(current) => *operand = at(current, std::mem::replace(operand, number(0, span))),
            None => unlabelled = unlabelled.or(super::first_read(operand)),
        });
        match unlabelled {
            Some(read) => Err(self.needs_label(read).into()),
            None => Ok(at(label, truth(kind, span))),
        }
    }

    fn magnitude(&mut self, operand: &Expr, span: Span) -> Typed {
        let operand = self.single(operand)?;
        let operand = self.numeric(operand)?;
        let (compared, negated) =
            (self.copy(&operand)?, unary(UnaryOp::Negate, self.copy(&operand)?, span));
        let is_negative =
            compare(Comparison::Less, self.comparable([compared, number(0, span)])?, span);
        self.choice(is_negative, [negated, operand], span)
    }

    pub(super) fn extremum(
        &mut self,
        is_greatest: bool,
        [left, right]: [Formula; 2],
        span: Span,
    ) -> Typed {
        let operands = [self.numeric(left)?, self.numeric(right)?];
        let mut operands = self.comparable(operands)?;
        let is_less =
            compare(Comparison::Less, [self.copy(&operands[0])?, self.copy(&operands[1])?], span);
        if is_greatest {
            operands.reverse();
        }
        self.choice(is_less, operands, span)
    }

    fn class(&mut self, name: &Lexeme, operand: &Expr, span: Span) -> Typed {
        let float = self.single(operand)?;
        let Some(format) = self.format(float.sort) else { return self.misuse(&float, "a float") };
        let (least, greatest) =
            (self.infinity(format, true, span), self.infinity(format, false, span));
        let comparison =
            if &*name.text == "\\is_finite" { Comparison::Less } else { Comparison::Equal };
        let low = compare(comparison, [least, self.copy(&float)?], span);
        let high = compare(comparison, [self.copy(&float)?, greatest], span);
        match &*name.text {
            "\\is_NaN" => self.is_nan(&float, span),
            "\\is_finite" => Ok(junction(true, vec![low, high], span)),
            "\\is_infinite" => Ok(junction(false, vec![low, high], span)),
            "\\is_minus_infinity" => Ok(low),
            "\\is_plus_infinity" => Ok(high),
            _ => self.misused(name),
        }
    }
}
