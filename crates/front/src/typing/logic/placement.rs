//! Finds what each clause is about: the function, loop or statement that follows it.
//!
//! The contract of a statement becomes assertions before and after it.

use invar_ir::Span;

use super::contracts::assumed_at;
use super::{Logician, Site, implies, junction, not, truth};
use crate::logic::{Clause, Contract, Formula, FormulaKind, Label, Mode};
use crate::module::Outcome;
use crate::syntax::acsl::{self, ast};
use crate::tree::{Statement, StatementKind};
use crate::typing::Typer;

/// The clauses that have been read, and whose subject has not.
#[derive(Default)]
pub struct Waiting {
    /// How many of the unit's annotations have been read.
    pub taken: usize,
    pub for_loop: Vec<ast::Clause>,
    /// For a function or a statement. Each annotation's start with a behavior that has no name.
    pub contract: Vec<ast::Clause>,
}

fn assertion(clause: Clause) -> Statement {
    Statement { span: clause.span, kind: StatementKind::Assertion(clause.into()) }
}

impl Typer<'_, '_> {
    /// Reads the annotations up to one of lang-c's offsets. `out` takes the assertions.
    pub(in crate::typing) fn annotate(
        &mut self,
        offset: usize,
        out: &mut Vec<Statement>,
    ) -> Outcome<()> {
        while let Some(annotation) =
            self.unit.annotations.get(self.waiting.taken).filter(|it| it.offset <= offset)
        {
            self.waiting.taken += 1;
            let items = acsl::parse(annotation, &|name| self.is_logic_type(name))
                .map_err(|fault| self.module.error(fault.span, fault.message, fault.help))?;
            if items.iter().any(|item| !matches!(item, ast::Item::Clause(_))) {
                self.extend_theory(&items, annotation.span)?;
            }
            if !self.waiting.contract.is_empty() {
                self.waiting.contract.push(ast::Clause::bare("behavior", annotation.span));
            }
            let first = self.waiting.contract.len();
            for item in items {
                if let ast::Item::Clause(clause) = item {
                    let is_in_contract = self.waiting.contract.len() > first;
                    self.place(clause, is_in_contract, out)?;
                }
            }
        }
        Ok(())
    }

    fn place(
        &mut self,
        clause: ast::Clause,
        is_in_contract: bool,
        out: &mut Vec<Statement>,
    ) -> Outcome<()> {
        let is_in_body = self.context.function.is_some() && self.context.has_started;
        match clause.keyword {
            "extension" if is_in_contract => self.waiting.contract.push(clause),
            "extension" if !is_in_body => {
                let claim = super::contracts::unsupported_clause(&clause, &self.module.sources);
                self.module.theory.unsupported.push(claim);
            }
            "REQUIRES" | "ENSURES" => self.written_as_code(clause, out)?,
            keyword @ ("assert" | "check" | "admit" | "invariant" | "extension") => {
                if !is_in_body {
                    let help = "outside functions, a claim is a `lemma`";
                    return Err(self.error_with(
                        clause.span,
                        format!("`{keyword}` belongs inside a function"),
                        help,
                    ));
                }
                out.push(assertion(Logician::new(self, Site::Code(Label::Pre)).clause(&clause)?));
            }
            keyword if keyword.starts_with("loop") => self.waiting.for_loop.push(clause),
            _ => self.waiting.contract.push(clause),
        }
        Ok(())
    }

    fn written_as_code(&mut self, clause: ast::Clause, before: &[Statement]) -> Outcome<()> {
        use StatementKind::*;
        let is_first =
            before.iter().all(|it| matches!(it.kind, Declare(..) | DeclareStatic(_) | Prepare(_)));
        let (Some(routine), Some((_, result)), 2, true) =
            (self.context.routine, &self.context.function, self.scopes.len(), is_first)
        else {
            let message =
                format!("`{}` must stand at the start of a function's body", clause.keyword);
            return Err(self.error_with(
                clause.span,
                message,
                "to check something further on, use `assert`",
            ));
        };
        let result = *result;
        self.contract_of_definition(routine, &[clause], result)
    }

    /// Adds clauses to the function whose parameters have just been declared.
    pub(in crate::typing) fn contract_of_definition(
        &mut self,
        routine: crate::tree::RoutineId,
        clauses: &[ast::Clause],
        result: crate::types::Type,
    ) -> Outcome<()> {
        let name_of = |local| {
            let mut names = self.scopes[1].names.iter();
            names
                .find(|(_, it)| matches!(it, crate::typing::Symbol::Local(it) if *it == local))
                .map(|(name, _)| name.clone())
        };
        let named: Vec<_> = (self.context.parameters.iter().filter(|_| !clauses.is_empty()))
            .map(|&(local, _)| (name_of(local), self.context.declarations.locals[local].ty))
            .collect();
        let parameters: Vec<_> = named.iter().map(|(name, ty)| (name.as_deref(), *ty)).collect();
        self.add_contract(routine, clauses, &parameters, result)
    }

    /// Nothing that the waiting clauses could be about has come.
    pub(in crate::typing) fn refuse_waiting(&self) -> Outcome<()> {
        self.refuse_loop_clauses()?;
        let Some(clause) = self.waiting.contract.first() else { return Ok(()) };
        let message = format!("no function follows this `{}`", clause.keyword);
        Err(self.error_with(
            clause.span,
            message,
            "put the contract just above the function, or above its prototype",
        ))
    }

    pub(in crate::typing) fn refuse_loop_clauses(&self) -> Outcome<()> {
        let Some(clause) = self.waiting.for_loop.first() else { return Ok(()) };
        let message = format!("no loop follows this `{}`", clause.keyword);
        Err(self.error_with(clause.span, message, "put it just above the `for`, `while` or `do`"))
    }

    /// Puts out what must hold before the next statement, and gives what must hold after it.
    pub(in crate::typing) fn statement_contract(
        &mut self,
        out: &mut Vec<Statement>,
    ) -> Outcome<Vec<Statement>> {
        let written = std::mem::take(&mut self.waiting.contract);
        let Some(span) = written.first().map(|first| first.span) else { return Ok(Vec::new()) };
        let position = self.position();
        let start = self.context.declarations.labels.push(Some(position));
        let (mut contract, old) = (Contract::default(), Label::Code(start));
        let sites = [Site::Code(Label::Here), Site::Code(Label::Here), Site::Code(old)];
        Logician::new(self, sites[0]).contract(&written, sites, &mut contract)?;
        let guarded = |guard, clause: &Clause| {
            assertion(Clause { formula: implies(guard, clause.formula.clone()), ..clause.clone() })
        };
        let mut after = Vec::new();
        for behavior in &contract.behaviors {
            out.extend(
                behavior
                    .requires
                    .iter()
                    .map(|it| guarded(assumed_at(Label::Here, behavior, it.span), it)),
            );
            after.extend(
                behavior.ensures.iter().map(|it| guarded(assumed_at(old, behavior, it.span), it)),
            );
        }
        for covering in &contract.coverings {
            let span = covering.span;
            let cases: Vec<_> = covering
                .behaviors
                .iter()
                .map(|&it| assumed_at(Label::Here, &contract.behaviors[it], span))
                .collect();
            out.push(assertion(match covering.is_disjoint {
                true => claim("disjoint behaviors", at_most_one(&cases, span)),
                false => claim("complete behaviors", junction(false, cases, span)),
            }));
        }
        for clause in written
            .iter()
            .filter(|it| matches!(it.keyword, "assigns" | "exits" | "decreases" | "terminates"))
        {
            let reason = format!(
                "Invar does not support `{}` in the contract of a statement",
                clause.keyword
            );
            after.push(assertion(claim(
                clause.keyword,
                truth(FormulaKind::Unsupported(reason.into()), clause.span),
            )));
        }
        after.extend(contract.unsupported.into_iter().map(assertion));
        // A label with no text is called `Old`.
        out.push(Statement {
            kind: StatementKind::Label(start),
            span: Span { end: span.start, ..span },
        });
        Ok(after)
    }
}

fn claim(keyword: &'static str, formula: Formula) -> Clause {
    Clause { keyword, name: None, mode: Mode::Check, span: formula.span, formula }
}

fn at_most_one(cases: &[Formula], span: Span) -> Formula {
    let none_after =
        |position: usize| not(junction(false, cases[position + 1..].to_vec(), span), span);
    junction(
        true,
        cases
            .iter()
            .enumerate()
            .map(|(position, it)| implies(it.clone(), none_after(position)))
            .collect(),
        span,
    )
}
