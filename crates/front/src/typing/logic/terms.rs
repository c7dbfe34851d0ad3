//! Terms: constants, arithmetic, connectives and binders.

use invar_base::Int;
use invar_ir::{BinaryOp, Quantifier, Span, UnaryOp, arithmetic};

use super::{Logician, Stop, Typed, junction, not, number, truth, unsupported};
use crate::logic::{Formula, FormulaKind, Sort};
use crate::syntax::acsl::ast::{Expr, ExprKind, Variable};
use crate::syntax::acsl::{Kind, Lexeme};
use crate::syntax::{integer_parts, limits};

impl Logician<'_, '_, '_> {
    /// A term as it is written: an array has not decayed.
    pub(super) fn term(&mut self, expr: &Expr) -> Typed {
        let span = expr.span;
        let formula = match &expr.kind {
            ExprKind::Constant(lexeme) => self.constant(lexeme),
            ExprKind::Strings(pieces) => {
                let term = self.typer.string(pieces, span);
                self.lifted(term)
            }
            ExprKind::Name { name, labels, arguments } => {
                self.name(name, labels, arguments.as_deref(), span)
            }
            ExprKind::Unary(operator, operand) => self.unary(operator, operand, span),
            ExprKind::Binary(operator, operands) => self.binary(operator, operands, span),
            ExprKind::Logical { is_and, operands } => self.logical(*is_and, operands, span),
            ExprKind::Chain(operands, operators) => self.chain(operands, operators, span),
            ExprKind::Conditional(operands) => self.conditional(operands, span),
            ExprKind::Index(operands) => self.subscript(operands, span),
            ExprKind::Member { record, name, is_indirect } => {
                self.member(record, name, *is_indirect, span)
            }
            ExprKind::Cast(ty, operand) => self.cast(ty, operand, span),
            ExprKind::SizeOf(ty) => self.sort_of(ty).and_then(|sort| self.size_of(sort, span)),
            ExprKind::Binding(keyword, variables, body) => {
                self.quantified(keyword, variables, body, span)
            }
            ExprKind::Let(name, operands) => self.local_name(name, operands, span),
            ExprKind::Range(_) | ExprKind::Set(_) | ExprKind::Comprehension { .. } => {
                self.any_of(expr)
            }
            ExprKind::Route(_) => unsupported("routes"),
            ExprKind::Unsupported(what) => unsupported(what),
        }?;
        if formula.depth > limits::FORMULA_DEPTH {
            return unsupported("formulas that are nested as deeply as this one");
        }
        Ok(Formula { span, ..formula })
    }

    /// A term that stands for one value, even inside a set.
    pub(super) fn single(&mut self, expr: &Expr) -> Typed {
        let open_set = self.open_set.take();
        let term = self.term(expr)?;
        self.open_set = open_set;
        Ok(term)
    }

    pub(super) fn integer_term(&mut self, expr: &Expr) -> Typed {
        let term = self.single(expr)?;
        self.integer(term)
    }

    fn constant(&mut self, lexeme: &Lexeme) -> Typed {
        let &Lexeme { kind, ref text, span } = lexeme;
        if kind == Kind::Character {
            let term = self.typer.character(text, span);
            return self.lifted(term);
        }
        let Some((digits, radix, _)) = integer_parts(text) else {
            return self.exact_real(text, span);
        };
        match u128::from_str_radix(digits, radix) {
            Ok(value) => Ok(number(value, span)),
            Err(_) => unsupported("constants of more than 128 bits"),
        }
    }

    fn logical(&mut self, is_and: bool, operands: &[Expr], span: Span) -> Typed {
        let mut all = Vec::with_capacity(operands.len());
        for operand in operands {
            all.push(self.predicate(operand)?);
        }
        Ok(junction(is_and, all, span))
    }

    fn unary(&mut self, operator: &str, operand: &Expr, span: Span) -> Typed {
        if operator == "!" {
            return Ok(not(self.predicate(operand)?, span));
        }
        let operand = self.term(operand)?;
        match operator {
            "*" => self.dereference(operand, span),
            "&" => self.address(operand, span),
            "sizeof" => self.size_of(operand.sort, span),
            "~" => Ok(unary(UnaryOp::Not, self.integer(operand)?, span)),
            "-" => Ok(unary(UnaryOp::Negate, self.numeric(operand)?, span)),
            _ => self.numeric(operand),
        }
    }

    fn size_of(&mut self, sort: Sort, span: Span) -> Typed {
        let Sort::C(ty) = sort else { return unsupported("`sizeof` of what has no type of C") };
        if self.types().has_variable_size(ty) {
            return unsupported("`sizeof` of an array whose length is variable");
        }
        self.typer.require_complete(ty, span, || "the operand of `sizeof`".into())?;
        Ok(number(self.types().size(ty).unwrap_or(1), span))
    }

    fn binary(&mut self, operator: &str, [left, right]: &[Expr; 2], span: Span) -> Typed {
        match operator {
            "==>" | "<==>" | "^^" => {
                let operands = Box::new([self.predicate(left)?, self.predicate(right)?]);
                Ok(match operator {
                    "==>" => truth(FormulaKind::Implies(operands), span),
                    "<==>" => truth(FormulaKind::Equivalent(operands), span),
                    _ => not(truth(FormulaKind::Equivalent(operands), span), span),
                })
            }
            "\\in" => {
                let (element, set) = (self.single(left)?, self.set(right)?);
                self.membership(&element, set, span)
            }
            _ => {
                let operands = [self.term(left)?, self.term(right)?];
                self.operation(operator, operands, span)
            }
        }
    }

    #[inline(never)]
    fn operation(&mut self, operator: &str, [left, right]: [Formula; 2], span: Span) -> Typed {
        let (left, right) = (self.decayed(left)?, self.decayed(right)?);
        let op = operation_of(operator);
        match (op, self.pointee(left.sort), self.pointee(right.sort)) {
            (BinaryOp::Add, Some(_), None) => return self.offset(left, right, span),
            (BinaryOp::Add, None, Some(_)) => return self.offset(right, left, span),
            (BinaryOp::Subtract, Some(_), None) => {
                let back = unary(UnaryOp::Negate, self.integer(right)?, span);
                return self.offset(left, back, span);
            }
            (BinaryOp::Subtract, Some(first), Some(second)) => {
                if !self.types().can_link(first, second) {
                    return self.misuse(&right, &format!("`{}`", self.spell(left.sort)));
                }
                self.require_stride(&left)?;
                return Ok(Formula::new(
                    FormulaKind::Distance(Box::new([left, right])),
                    Sort::Integer,
                    span,
                ));
            }
            _ => {}
        }
        if self.format(left.sort).or(self.format(right.sort)).is_some() && is_of_floats(op) {
            return self.float_operation(op, [left, right], span);
        }
        let (mut left, right) = (self.integer(left)?, self.integer(right)?);
        if matches!(operator, "-->" | "<-->") {
            left = unary(UnaryOp::Not, left, span);
        }
        Ok(binary(op, left, right, span))
    }

    fn conditional(&mut self, [condition, first, second]: &[Expr; 3], span: Span) -> Typed {
        let condition = self.predicate(condition)?;
        let operands = [self.single(first)?, self.single(second)?];
        self.choice(condition, operands, span)
    }

    pub(super) fn choice(
        &mut self,
        condition: Formula,
        operands: [Formula; 2],
        span: Span,
    ) -> Typed {
        let [first, second] = self.unified(operands)?;
        let sort = first.sort;
        Ok(Formula::new(FormulaKind::Conditional(Box::new([condition, first, second])), sort, span))
    }

    fn quantified(
        &mut self,
        keyword: &str,
        variables: &[Variable],
        body: &Expr,
        span: Span,
    ) -> Typed {
        let quantifier = match keyword {
            "\\forall" => Quantifier::ForAll,
            "\\exists" => Quantifier::Exists,
            _ => return unsupported("`\\lambda` outside `\\sum` and its kin"),
        };
        let (outer, mut binders, mut obstacle) = (self.variables.len(), Vec::new(), None);
        let was_lemma = self.is_lemma;
        let is_leading = was_lemma && quantifier == Quantifier::ForAll;
        for Variable { name, ty } in variables {
            let sort = self.sort_of(ty)?;
            let is_cell = self.pointee(sort).is_some_and(|ty| self.types().as_record(ty).is_some());
            match sort {
                Sort::C(_) if ty.words[0].text.as_ref() == "real" => {
                    obstacle = Some("quantifiers over reals")
                }
                Sort::C(ty) if self.types().scalar(ty).is_none() => {
                    obstacle = Some("quantifiers over structs and arrays");
                }
                _ if is_cell && !is_leading && self.cell_type(sort).is_none() => {
                    obstacle = Some("quantifiers over the cells of a struct that is not defined")
                }
                _ => {}
            }
            binders.push(self.bind(&name.text, sort, name.span));
        }
        self.is_lemma = is_leading && matches!(body.kind, ExprKind::Binding(..));
        let body = self.predicate(body)?;
        self.variables.truncate(outer);
        match obstacle {
            Some(what) => unsupported(what),
            // What holds of all pointers holds of all cells.
            None if is_leading && !body.any(&mut |it| matches!(it.kind, FormulaKind::Heap(..))) => {
                Ok(truth(FormulaKind::Quantified(quantifier, binders, body.into()), span))
            }
            None => Ok(self.over_cells(quantifier, &binders, body, span)),
        }
    }

    fn local_name(
        &mut self,
        name: &Lexeme,
        [value, body]: &[Expr; 2],
        span: Span,
    ) -> Result<Formula, Stop> {
        let value = self.single(value)?;
        let binder = self.bind(&name.text, value.sort, name.span);
        let body = self.single(body)?;
        self.variables.pop();
        let sort = body.sort;
        Ok(Formula::new(FormulaKind::Let(binder, Box::new([value, body])), sort, span))
    }
}

pub fn operation_of(operator: &str) -> BinaryOp {
    match operator {
        "+" => BinaryOp::Add,
        "-" => BinaryOp::Subtract,
        "*" => BinaryOp::Multiply,
        "/" => BinaryOp::Divide,
        "%" => BinaryOp::Remainder,
        "<<" => BinaryOp::ShiftLeft,
        ">>" => BinaryOp::ShiftRight,
        "&" => BinaryOp::And,
        "|" | "-->" => BinaryOp::Or,
        _ => BinaryOp::Xor,
    }
}

pub fn is_of_floats(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply | BinaryOp::Divide)
}

pub fn unary(op: UnaryOp, operand: Formula, span: Span) -> Formula {
    match &operand.kind {
        FormulaKind::Int(value) => number(arithmetic::exact_unary(op, value), span),
        _ => {
            let sort = operand.sort;
            Formula::new(FormulaKind::Unary(op, operand.into()), sort, span)
        }
    }
}

/// Constants of ordinary size are folded, so that `INT_MIN` is one.
pub fn binary(op: BinaryOp, left: Formula, right: Formula, span: Span) -> Formula {
    let is_small = |value: &Int| i128::try_from(value.clone()).is_ok();
    if let (FormulaKind::Int(first), FormulaKind::Int(second)) = (&left.kind, &right.kind)
        && is_small(first)
        && is_small(second)
        && (!matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) || *second <= 128.into())
        && let Some(value) = arithmetic::exact(op, first, second)
    {
        return number(value, span);
    }
    let sort = left.sort;
    Formula::new(FormulaKind::Binary(op, Box::new([left, right])), sort, span)
}
