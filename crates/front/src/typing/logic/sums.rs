//! `\sum`, `\product`, `\numof`, `\min` and `\max` over a range, as recursive definitions.
//!
//! All that the summand does not take from its own variable becomes a parameter, so that the sum
//! in a loop invariant and the one in the postcondition are the same definition.

use invar_ir::{BinaryOp, Comparison, MAX_LABELS, Span};

use super::comparisons::compare;
use super::fingerprint::Fingerprint;
use super::places::{is_place, root};
use super::terms::binary;
use super::{Logician, Typed, at, first_read, number, relabel, unsupported};
use crate::logic::{BinderId, Definition, DefinitionId, Formula, FormulaKind, Label, Sort};
use crate::syntax::acsl::ast::{Expr, ExprKind};

/// What is taken out of a summand.
struct Captures {
    /// The summand's variable. Those that are bound inside it come later.
    own: BinderId,
    parameters: Vec<BinderId>,
    arguments: Vec<Formula>,
}

impl Logician<'_, '_, '_> {
    pub(super) fn fold(
        &mut self,
        word: &str,
        [low, high]: [&Expr; 2],
        function: &Expr,
        span: Span,
    ) -> Typed {
        let (variable, body) = match &function.kind {
            ExprKind::Binding(keyword, variables, body)
                if &**keyword == "\\lambda" && variables.len() == 1 =>
            {
                (&variables[0], body)
            }
            _ => {
                return unsupported(&format!(
                    "`{word}` of anything but a `\\lambda` of one variable"
                ));
            }
        };
        if self.sort_of(&variable.ty)? != Sort::Integer {
            return self.fail(
                variable.name.span,
                format!("the variable of `{word}` must be an `integer`"),
            );
        }
        let bounds = vec![self.integer_term(low)?, self.integer_term(high)?];
        let own = self.bind(&variable.name.text, Sort::Integer, variable.name.span);
        let summand = if word == "\\numof" { self.predicate(body)? } else { self.single(body)? };
        self.variables.pop();
        if self.format(summand.sort).is_some() {
            return unsupported("arithmetic on real numbers");
        }
        let summand = self.integer(summand)?;
        self.abstracted(word, own, bounds, summand, span)
    }

    #[inline(never)]
    fn abstracted(
        &mut self,
        word: &str,
        own: BinderId,
        bounds: Vec<Formula>,
        mut summand: Formula,
        span: Span,
    ) -> Typed {
        let (low, _) = self.fresh("low", Sort::Integer, span);
        let mut captures = Captures { own, parameters: vec![low, own], arguments: bounds };
        self.capture(&mut summand, None, &mut captures)?;
        if let Some(read) = first_read(&summand) {
            summand = at(self.current_label(read)?, summand);
        }
        let mut labels = Vec::new();
        relabel(&mut summand, &mut |label| {
            if !labels.contains(label) {
                labels.push(*label);
            }
            *label =
                Label::Parameter(labels.iter().take_while(|known| *known != label).count() as u8);
        });
        if labels.len() > MAX_LABELS {
            return unsupported(&format!("`{word}` over more than {MAX_LABELS} states"));
        }
        let mut print = Fingerprint::new(self.typer.module, word, 0..0);
        print.binders(&captures.parameters);
        print.formula(&summand);
        let key = print.finish();
        let id = match self.typer.module.known_logic.get(&key) {
            Some(&id) => id,
            None => {
                self.define_fold(word, captures.parameters, labels.len() as u8, summand, span)?
            }
        };
        self.typer.module.known_logic.insert(key, id);
        Ok(Formula::new(FormulaKind::Apply(id, labels, captures.arguments), Sort::Integer, span))
    }

    /// Replaces the greatest parts that do not depend on the summand's variables by parameters.
    fn capture(
        &mut self,
        formula: &mut Formula,
        label: Option<Label>,
        captures: &mut Captures,
    ) -> Typed<()> {
        let (sort, span) = (formula.sort, formula.span);
        if matches!(
            formula.kind,
            FormulaKind::Int(_) | FormulaKind::Float(_) | FormulaKind::Truth(_)
        ) {
            return Ok(());
        }
        let is_free = !formula
            .any(&mut |it| matches!(it.kind, FormulaKind::Bound(binder) if binder >= captures.own));
        let is_whole = matches!(sort, Sort::C(ty) if self.types().is_aggregate(ty));
        if is_whole && matches!(formula.kind, FormulaKind::Local(_) | FormulaKind::Global(_)) {
            // An array is summed as it is through a pointer to it.
            let pointer = self.address(formula.clone(), span)?;
            *formula = self.dereference(pointer, span)?;
        } else if is_free
            && !(is_whole
                && (is_place(formula) || matches!(root(formula).kind, FormulaKind::At(..))))
        {
            let (parameter, stand_in) = self.fresh("x", sort, span);
            let argument = std::mem::replace(formula, stand_in);
            captures.parameters.push(parameter);
            captures.arguments.push(match label {
                Some(label) => at(label, argument),
                None => argument,
            });
            return Ok(());
        }
        let label = if let FormulaKind::At(inner, _) = formula.kind { Some(inner) } else { label };
        let mut result = Ok(());
        formula.kind.change_operands(&mut |operand| {
            if result.is_ok() {
                result = self.capture(operand, label, captures);
            }
        });
        result
    }

    /// `fold(low, k) = k < low ? nothing : fold(low, k - 1) op summand`.
    fn define_fold(
        &mut self,
        word: &str,
        parameters: Vec<BinderId>,
        labels: u8,
        summand: Formula,
        span: Span,
    ) -> Typed<DefinitionId> {
        let theory = &self.typer.module.theory;
        let id = theory.definitions.len_idx();
        let bound = |&binder: &BinderId| {
            Formula::new(FormulaKind::Bound(binder), theory.binders[binder].sort, span)
        };
        let mut arguments: Vec<_> = parameters.iter().map(bound).collect();
        let (low, last) = (arguments[0].clone(), arguments[1].clone());
        arguments[1] = binary(BinaryOp::Subtract, last.clone(), number(1, span), span);
        let again = FormulaKind::Apply(id, (0..labels).map(Label::Parameter).collect(), arguments);
        let rest = Formula::new(again, Sort::Integer, span);
        let (nothing, step) = match word {
            "\\sum" | "\\numof" => (number(0, span), binary(BinaryOp::Add, rest, summand, span)),
            "\\product" => (number(1, span), binary(BinaryOp::Multiply, rest, summand, span)),
            _ => {
                let is_single = compare(Comparison::Equal, [last.clone(), low.clone()], span);
                let (only, best) =
                    (self.copy(&summand)?, self.extremum(word == "\\max", [rest, summand], span)?);
                // An empty range has no extremum, as a division by zero has no value.
                (
                    binary(BinaryOp::Divide, last.clone(), number(0, span), span),
                    self.choice(is_single, [only, best], span)?,
                )
            }
        };
        let body =
            self.choice(compare(Comparison::Less, [last, low], span), [nothing, step], span)?;
        Ok(self.typer.module.theory.definitions.push(Definition {
            name: word.into(),
            span,
            labels,
            parameters,
            result: Sort::Integer,
            body: Some(body.into()),
            is_recursive: true,
            reads: None,
        }))
    }
}
