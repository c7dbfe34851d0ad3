//! The contracts of functions and loops.

use std::rc::Rc;

use invar_ir::{Sources, Span};

use super::fingerprint::Fingerprint;
use super::places::{is_place, root};
use super::{Logician, Site, at, implies, junction, relabel, truth, unsupported};
use crate::logic::{
    Behavior, Clause, Contract, Covering, Formula, FormulaKind, Frame, Label, LoopContract, Set,
    Sort, Subset,
};
use crate::module::Outcome;
use crate::syntax::acsl::Lexeme;
use crate::syntax::acsl::ast::{self, Expr};
use crate::syntax::written_name;
use crate::tree::RoutineId;
use crate::types::Type;
use crate::typing::Typer;

fn typed_clause(written: &ast::Clause, formula: Formula) -> Clause {
    let &ast::Clause { keyword, mode, span, .. } = written;
    Clause { keyword, name: written.name.clone(), mode, formula, span }
}

pub fn unsupported_clause(written: &ast::Clause, sources: &Sources) -> Clause {
    let first_word =
        sources.text(written.span).split(|it: char| !it.is_alphanumeric() && it != '_').next();
    let keyword = first_word.filter(|_| written.keyword == "extension").unwrap_or(written.keyword);
    let prefix = if written.behaviors.is_empty() { "" } else { " for one behavior" };
    let reason = format!("Invar does not support `{keyword}` clauses{prefix}").into();
    typed_clause(written, truth(FormulaKind::Unsupported(reason), written.span))
}

/// That a behavior's `assumes` held at a label.
pub fn assumed_at(label: Label, behavior: &Behavior, span: Span) -> Formula {
    let mut all =
        junction(true, behavior.assumes.iter().map(|it| it.formula.clone()).collect(), span);
    relabel(&mut all, &mut |own| *own = if *own == Label::Here { label } else { *own });
    at(label, all)
}

impl Typer<'_, '_> {
    /// Adds the clauses of one declaration, whose parameters have these names and types.
    pub(in crate::typing) fn add_contract(
        &mut self,
        routine: RoutineId,
        written: &[ast::Clause],
        parameters: &[(Option<&str>, Type)],
        result: Type,
    ) -> Outcome<()> {
        let Some(&ast::Clause { span, keyword, .. }) = written.last() else { return Ok(()) };
        let is_code = matches!(keyword, "REQUIRES" | "ENSURES");
        let known = &self.module.routines[routine];
        // A body that is dropped takes its clauses with it.
        if is_code && known.body.is_some() && !known.is_replaceable {
            return Ok(());
        }
        let earlier = Rc::clone(&known.contract);
        // The earlier behaviors are there only to be named.
        let mut contract = Contract { behaviors: earlier.behaviors.clone(), ..Contract::default() };
        let mut logician = Logician::new(self, Site::Entry);
        (logician.is_code, logician.result) = (is_code, Some(result));
        for (position, &(name, ty)) in parameters.iter().enumerate() {
            let formula =
                Formula::new(FormulaKind::Parameter(position), Sort::C(ty.unqualified()), span);
            logician.variables.extend(name.map(|name| (name.into(), formula)));
        }
        logician.contract(
            written,
            [Site::Entry, Site::Frame, Site::Postcondition],
            &mut contract,
        )?;
        // A header is read once for each file that includes it, and its macros may differ.
        let print = self.print_of(&contract, earlier.behaviors.len(), span);
        let known = &mut self.module.routines[routine];
        if !known.contract_prints.contains(&print) {
            known.contract_prints.push(print);
            let mut all = Contract { behaviors: Vec::new(), ..Contract::clone(&earlier) };
            all.absorb(contract);
            known.contract = all.into();
        }
        Ok(())
    }

    /// Of the clauses at one place, whose behaviors are those from `first` on.
    fn print_of(&self, contract: &Contract, first: usize, span: Span) -> Vec<u8> {
        let mut print = Fingerprint::new(self.module, span, 0..0);
        for Behavior { assumes, requires, ensures, exits, assigns, .. } in
            &contract.behaviors[first..]
        {
            let clauses = [assumes, requires, ensures, exits].into_iter().flatten();
            clauses.for_each(|clause| print.formula(&clause.formula));
            for Subset { ranges, condition, element } in assigns.iter().flat_map(|it| &it.places) {
                let ends = ranges.iter().flat_map(|it| it.low.iter().chain(&it.high));
                ends.chain(condition).chain([element]).for_each(|it| print.formula(it));
            }
        }
        let endings = contract.terminates.iter().chain(&contract.decreases);
        endings.for_each(|clause| print.formula(&clause.formula));
        print.finish()
    }

    /// The clauses that wait for the loop whose condition is next.
    pub(in crate::typing) fn loop_contract(&mut self) -> Outcome<LoopContract> {
        let mut contract = LoopContract::default();
        for written in std::mem::take(&mut self.waiting.for_loop) {
            let mut logician = Logician::new(self, Site::Code(Label::Pre));
            match (written.keyword, written.behaviors.is_empty()) {
                ("loop invariant", _) => contract.invariants.push(logician.clause(&written)?),
                ("loop assigns", true) => logician.extend_frame(&written, &mut contract.assigns)?,
                ("loop variant", true) if contract.variant.is_some() => {
                    return Err(self.error(written.span, "this loop already has a variant"));
                }
                ("loop variant", true) => contract.variant = Some(logician.clause(&written)?),
                _ => contract.unsupported.push(unsupported_clause(&written, &self.module.sources)),
            }
        }
        Ok(contract)
    }
}

impl Logician<'_, '_, '_> {
    pub(super) fn clause(&mut self, written: &ast::Clause) -> Outcome<Clause> {
        let Some([expr]) = written.operands.as_deref() else {
            return Ok(unsupported_clause(written, &self.typer.module.sources));
        };
        self.copied = 0;
        let mut formula = match written.keyword {
            "decreases" | "loop variant" => {
                self.or_unsupported(Sort::Integer, expr.span, |this| this.integer_term(expr))?
            }
            _ => self.predicate(expr)?,
        };
        if !written.behaviors.is_empty() {
            let Some(routine) =
                self.typer.context.routine.filter(|_| matches!(self.site, Site::Code(_)))
            else {
                return Err(self
                    .typer
                    .error(written.span, "`for` can be used only inside a function"));
            };
            let all = &self.typer.module.routines[routine].contract.behaviors;
            let mut cases = Vec::new();
            for name in &written.behaviors {
                cases.push(assumed_at(
                    Label::Pre,
                    &all[self.behavior_named(name, all)?],
                    name.span,
                ));
            }
            formula = implies(junction(false, cases, written.span), formula);
        }
        Ok(typed_clause(written, formula))
    }

    fn behavior_named(&self, name: &Lexeme, all: &[Behavior]) -> Outcome<usize> {
        all.iter().rposition(|it| it.name.as_deref() == Some(&name.text)).ok_or_else(|| {
            let help =
                self.typer.suggestion(&name.text, all.iter().filter_map(|it| it.name.as_deref()));
            self.typer.module.error(
                name.span,
                format!("there is no behavior `{}`", written_name(&name.text)),
                help,
            )
        })
    }

    /// `sites` are those of preconditions, frames and postconditions.
    pub(super) fn contract(
        &mut self,
        written: &[ast::Clause],
        sites: [Site; 3],
        contract: &mut Contract,
    ) -> Outcome<()> {
        let first = contract.behaviors.len();
        let (mut open, mut default) = (None, None);
        for clause in written {
            self.site = sites[0];
            match clause.keyword {
                "behavior" if clause.name.is_none() => open = None,
                "behavior"
                    if contract.behaviors[first..].iter().any(|it| it.name == clause.name) =>
                {
                    return Err(self
                        .typer
                        .error(clause.span, "there is already a behavior of this name"));
                }
                "behavior" => {
                    open = Some(contract.behaviors.len());
                    contract
                        .behaviors
                        .push(Behavior { name: clause.name.clone(), ..Behavior::default() });
                }
                "complete behaviors" | "disjoint behaviors" => {}
                "decreases" => contract.add_measure(self.clause(clause)?),
                "terminates" => contract.terminates.push(self.clause(clause)?),
                "assumes" if open.is_none() => {
                    let message = "`assumes` belongs in a behavior".into();
                    return Err(self.typer.error_with(
                        clause.span,
                        message,
                        "for a precondition, write `requires`",
                    ));
                }
                _ if clause.operands.is_none() => contract.unsupported.push(self.clause(clause)?),
                _ => {
                    let position = open.unwrap_or_else(|| {
                        *default.get_or_insert_with(|| {
                            contract.behaviors.push(Behavior::default());
                            contract.behaviors.len() - 1
                        })
                    });
                    self.extend_behavior(clause, sites, &mut contract.behaviors[position])?;
                }
            }
        }
        for clause in written.iter().filter(|it| it.keyword.ends_with("behaviors")) {
            let all = &contract.behaviors;
            let behaviors: Vec<_> = match clause.behaviors.is_empty() {
                true => (first..all.len()).filter(|&it| all[it].name.is_some()).collect(),
                false => clause
                    .behaviors
                    .iter()
                    .map(|name| self.behavior_named(name, all))
                    .collect::<Outcome<_>>()?,
            };
            if behaviors.is_empty() {
                return Err(self.typer.error(clause.span, "this contract has no behaviors"));
            }
            contract.coverings.push(Covering {
                is_disjoint: clause.keyword.starts_with('d'),
                behaviors,
                span: clause.span,
            });
        }
        Ok(())
    }

    fn extend_behavior(
        &mut self,
        written: &ast::Clause,
        sites: [Site; 3],
        behavior: &mut Behavior,
    ) -> Outcome<()> {
        let result = self.result;
        let (site, list) = match written.keyword {
            "assigns" => {
                self.site = sites[1];
                return self.extend_frame(written, &mut behavior.assigns);
            }
            "assumes" => (sites[0], &mut behavior.assumes),
            "requires" | "REQUIRES" => (sites[0], &mut behavior.requires),
            "exits" => {
                self.result = None;
                (sites[2], &mut behavior.exits)
            }
            _ => (sites[2], &mut behavior.ensures),
        };
        self.site = site;
        list.push(self.clause(written)?);
        self.result = result;
        Ok(())
    }

    fn extend_frame(&mut self, written: &ast::Clause, frame: &mut Option<Frame>) -> Outcome<()> {
        let places = self.places(written.operands.as_deref().unwrap_or_default())?;
        frame.get_or_insert(Frame { places: Vec::new(), span: written.span }).places.extend(places);
        Ok(())
    }

    pub(super) fn places(&mut self, written: &[Expr]) -> Outcome<Set> {
        let mut places = Vec::new();
        for expr in written {
            let element = self.or_unsupported(Sort::Other, expr.span, |this| {
                let mut set = this.set(expr)?;
                set.retain(|it| {
                    !matches!(
                        root(&it.element).kind,
                        FormulaKind::Result | FormulaKind::Parameter(_)
                    )
                });
                for Subset { element, .. } in &set {
                    if matches!(root(element).kind, FormulaKind::At(..)) {
                        return unsupported("places at another label");
                    }
                    if !is_place(element) {
                        let text = this.typer.module.sources.excerpt(element.span);
                        let help =
                            "name variables, members or elements, as in `*p` or `a[0 .. n-1]`";
                        return this.fail_with(
                            element.span,
                            format!("`{text}` is a value, and not a place in memory"),
                            help,
                        );
                    }
                }
                let all =
                    truth(FormulaKind::Valid { pointers: set, is_for_writing: true }, expr.span);
                if all.any(&mut |it| matches!(it.kind, FormulaKind::Result)) {
                    return unsupported("`\\result` inside a place of `assigns`");
                }
                Ok(all)
            })?;
            match element.kind {
                FormulaKind::Valid { pointers, .. } => places.extend(pointers),
                _ => places.push(Subset { ranges: Vec::new(), condition: None, element }),
            }
        }
        Ok(places)
    }
}
