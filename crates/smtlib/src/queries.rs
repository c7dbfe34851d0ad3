//! The `get-` commands.

use invar_base::{HashSet, Task};
use invar_smt::terms::{Evaluator, LARGEST_PRODUCT, Model, Printer, Sort, Symbol, TermId, Value};
use invar_smt::{Answer, Interpolation, Reason, interpolate};

use crate::commands::Script;
use crate::scope::Function;
use crate::syntax::{Expr, Result};

fn list(items: impl IntoIterator<Item = impl Into<String>>, separator: &str) -> String {
    format!("({})", items.into_iter().map(Into::into).collect::<Vec<_>>().join(separator))
}

impl<'a> Script<'a> {
    pub fn query(&mut self, command: Expr<'a, '_>, verb: Expr) -> Result<String> {
        let needs = |wanted: Answer, word: &str| match &self.checked {
            Some((answer, _)) if *answer == wanted => Ok(()),
            _ => verb.fail(format!("`{}` must follow a check that answered `{word}`", verb.text())),
        };
        let (after_sat, after_unsat) = (needs(Answer::Sat, "sat"), needs(Answer::Unsat, "unsat"));
        match verb.text() {
            "get-model" => after_sat.map(|()| self.model()),
            "get-value" => after_sat.and_then(|()| self.values(command)),
            "get-assignment" => after_sat.map(|()| self.assignment()),
            "get-unsat-core" if !self.options.produce_unsat_cores => {
                verb.fail("`get-unsat-core` needs `(set-option :produce-unsat-cores true)` first")
            }
            "get-unsat-core" => {
                after_unsat.map(|()| list(self.in_core(self.tracked()).map(Printer::quote), " "))
            }
            "get-unsat-assumptions" => {
                let assumed = self.checked.iter().flat_map(|(_, assumed)| assumed.iter().copied());
                after_unsat.map(|()| list(self.in_core(assumed), " "))
            }
            "get-interpolants" => self.interpolants(command),
            "get-assertions" => Ok(list(self.assertions.iter().map(|each| each.text), "\n ")),
            "get-info" => self.info(command.exactly::<2>("(get-info KEYWORD)")?[1]),
            "get-option" => Ok(match command.exactly::<2>("(get-option KEYWORD)")?[1].text() {
                ":print-success" => self.options.print_success.to_string(),
                ":produce-unsat-cores" => self.options.produce_unsat_cores.to_string(),
                ":global-declarations" => self.options.global_declarations.to_string(),
                ":reproducible-resource-limit" => self.options.resource_limit.to_string(),
                _ => "unsupported".into(),
            }),
            other => verb.fail(format!("the command `{other}` is not supported")),
        }
    }

    fn info(&self, keyword: Expr) -> Result<String> {
        let value = match (keyword.text(), &self.checked) {
            (":name", _) => "\"Invar\"",
            (":version", _) => concat!('"', env!("CARGO_PKG_VERSION"), '"'),
            (":authors", _) => "\"The Invar project\"",
            (":assertion-stack-levels", _) => &self.depth().to_string(),
            (":error-behavior", _) => "immediate-exit",
            (":reason-unknown", Some((Answer::Unknown(reason), _))) => match reason {
                Reason::Budget => "resourceout",
                Reason::Memory => "memout",
                Reason::Incomplete => "incomplete",
                Reason::BadModel => "internal-error",
            },
            (":reason-unknown", _) => {
                return keyword.fail("the last check did not answer `unknown`");
            }
            _ => return Ok("unsupported".into()),
        };
        Ok(format!("({} {value})", keyword.text()))
    }

    fn in_core(
        &self,
        named: impl Iterator<Item = (&'a str, TermId)>,
    ) -> impl Iterator<Item = &'a str> {
        let mut core: HashSet<TermId> = self.solver.core().iter().copied().collect();
        named.filter(move |(_, formula)| core.remove(formula)).map(|(name, _)| name)
    }

    fn show(&mut self, sort: Sort, value: &Value) -> String {
        let term = self.scope.terms.constant(sort, value);
        Printer::verbatim().term(&self.scope.terms, term)
    }

    fn values(&mut self, command: Expr<'a, '_>) -> Result<String> {
        let [_, items] = command.exactly("(get-value (TERM ...))")?;
        let (mut pairs, mut evaluator) = (Vec::new(), Evaluator::default());
        for item in items.list("a list of terms")? {
            let term = self.scope.term(item)?;
            let value = evaluator.value(&self.scope.terms, self.solver.model(), term).clone();
            if evaluator.has_overflowed() {
                return item
                    .fail(format!("this has a product of more than {LARGEST_PRODUCT} bits"));
            }
            pairs.push(format!(
                "({} {})",
                item.text(),
                self.show(self.scope.terms.sort(term), &value)
            ));
        }
        Ok(list(pairs, "\n "))
    }

    fn assignment(&self) -> String {
        let (terms, mut evaluator) = (&self.scope.terms, Evaluator::default());
        let formulas =
            self.scope.labels.iter().filter(|&&(_, term)| terms.sort(term) == Sort::Bool);
        let pair = |&(name, formula): &(&str, TermId)| {
            format!(
                "({} {})",
                Printer::quote(name),
                evaluator.holds(terms, self.solver.model(), formula)
            )
        };
        list(formulas.map(pair), "\n ")
    }

    fn model(&mut self) -> String {
        let (model, mut text) = (self.solver.model().clone(), "(\n".to_owned());
        for (name, function) in self.scope.functions.clone() {
            if let Function::Declared(symbol) = function {
                text += &format!(
                    "  (define-fun {} {})\n",
                    Printer::quote(name),
                    self.definition(&model, symbol)
                );
            }
        }
        text + ")"
    }

    /// A symbol's parameters, sort and body.
    fn definition(&mut self, model: &Model, symbol: Symbol) -> String {
        let declaration = self.scope.terms.declaration(symbol).clone();
        let (sorts, result) = (&declaration.parameters, declaration.result);
        let default = model
            .variable(symbol)
            .cloned()
            .unwrap_or_else(|| self.scope.terms.nth_value(result, 0));
        let (mut cases, mut depth) = (String::new(), 0);
        for (arguments, value) in model.function(&self.scope.terms, symbol).into_iter().flatten() {
            let test = |at: usize| format!("(= x!{at} {})", self.show(sorts[at], &arguments[at]));
            let tests = (0..sorts.len()).map(test).collect::<Vec<_>>().join(" ");
            let test = if sorts.len() == 1 { tests } else { format!("(and {tests})") };
            cases += &format!("(ite {test} {}\n    ", self.show(result, value));
            depth += 1;
        }
        let parameter =
            |(at, &sort): (usize, &Sort)| format!("(x!{at} {})", self.scope.show_sort(sort));
        let parameters = list(sorts.iter().enumerate().map(parameter), " ");
        format!(
            "{parameters} {} {cases}{}{}",
            self.scope.show_sort(result),
            self.show(result, &default),
            ")".repeat(depth)
        )
    }

    /// The formulas are the parts of the sequence; the assertions play no part.
    fn interpolants(&mut self, command: Expr<'a, '_>) -> Result<String> {
        let read = |item| self.scope.term_of_sort(item, Sort::Bool);
        let parts: Vec<TermId> = command.items().skip(1).map(read).collect::<Result<_>>()?;
        if parts.len() < 2 {
            return command.expected("`(get-interpolants TERM TERM ...)`");
        }
        let (budget, terms) = (self.budget(), &mut self.scope.terms);
        match Task::new(|fuel| async move { interpolate(terms, &parts, budget, &fuel).await })
            .finish()
        {
            Interpolation::Interpolants(formulas) => {
                let mut printer = Printer::verbatim();
                Ok(list(
                    formulas.iter().map(|&formula| printer.term(&self.scope.terms, formula)),
                    "\n ",
                ))
            }
            Interpolation::Sat(_) => command.fail("these formulas are satisfiable together"),
            Interpolation::Unknown(_) => Ok("unknown".into()),
        }
    }
}
