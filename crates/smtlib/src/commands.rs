//! The commands that declare, assert and check.

use invar_base::Task;
use invar_smt::terms::{Sort, TermId};
use invar_smt::{Answer, Solver};

use crate::scope::{Function, Scope, Shape};
use crate::syntax::{Expr, Kind, Result};

/// The most scopes that may be open at once.
const DEEPEST: usize = 1 << 20;

pub enum Response {
    Done,
    Text(String),
    Exit,
}

#[derive(Clone, Copy, Default)]
pub struct Options {
    pub print_success: bool,
    pub produce_unsat_cores: bool,
    pub global_declarations: bool,
    /// The fuel for each check, or 0 for no limit.
    pub resource_limit: u64,
}

pub struct Assertion<'a> {
    pub text: &'a str,
    /// The name and formula of one that is assumed in each check, so that it can be in a core.
    pub tracked: Option<(&'a str, TermId)>,
}

/// How much there was of everything at a `push`.
#[derive(Clone, Copy, Default)]
struct Level {
    functions: usize,
    sorts: usize,
    labels: usize,
    assertions: usize,
}

#[derive(Default)]
pub struct Script<'a> {
    pub options: Options,
    pub scope: Scope<'a>,
    pub solver: Solver,
    pub assertions: Vec<Assertion<'a>>,
    /// The last check's answer and own assumptions, while the assertions are unchanged.
    pub checked: Option<(Answer, Vec<(&'a str, TermId)>)>,
    levels: Vec<Level>,
}

pub fn is_query(command: Expr) -> bool {
    command.items().next().is_some_and(|name| name.text().starts_with("get-"))
}

impl<'a> Script<'a> {
    pub fn execute(&mut self, command: Expr<'a, '_>) -> Result<Response> {
        let Some(name) = command.items().next().filter(|name| name.kind() == Kind::Symbol) else {
            return command.expected("a command, such as `(assert ...)`");
        };
        self.scope.bound.clear();
        match name.text() {
            _ if is_query(command) => return self.query(command, name).map(Response::Text),
            "set-logic" => set_logic(command.exactly::<2>("(set-logic LOGIC)")?[1])?,
            "set-info" => {}
            "set-option" => return self.set_option(command),
            "declare-sort" | "define-sort" => self.introduce_sort(command, name)?,
            "declare-fun" | "declare-const" | "define-fun" | "define-const" => {
                self.introduce_function(command, name)?
            }
            "assert" => self.assert(command.exactly::<2>("(assert TERM)")?[1])?,
            "push" | "pop" => self.change_level(command, name)?,
            "check-sat" => {
                command.exactly::<1>("(check-sat)")?;
                return Ok(self.check(Vec::new()));
            }
            "check-sat-assuming" => {
                let [_, list] = command.exactly("(check-sat-assuming (TERM ...))")?;
                let read = |item: Expr<'a, '_>| {
                    Ok((item.text(), self.scope.term_of_sort(item, Sort::Bool)?))
                };
                let assumptions =
                    list.list("a list of assumptions")?.map(read).collect::<Result<_>>()?;
                return Ok(self.check(assumptions));
            }
            "echo" => {
                return Ok(Response::Text(command.exactly::<2>("(echo STRING)")?[1].text().into()));
            }
            "reset" => *self = Self::default(),
            "reset-assertions" => {
                self.return_to(Level::default());
                (self.solver, self.levels) = Default::default();
            }
            "exit" => return Ok(Response::Exit),
            other => return name.fail(format!("the command `{other}` is not supported")),
        }
        Ok(Response::Done)
    }

    fn set_option(&mut self, command: Expr) -> Result<Response> {
        let [_, keyword, value] = command.exactly("(set-option KEYWORD VALUE)")?;
        let switch = || value.text().parse().or_else(|_| value.expected("`true` or `false`"));
        match keyword.text() {
            ":print-success" => self.options.print_success = switch()?,
            ":produce-unsat-cores" if !self.assertions.is_empty() => {
                return keyword.fail("this option must be set before the first assertion");
            }
            ":produce-unsat-cores" => self.options.produce_unsat_cores = switch()?,
            ":global-declarations" => self.options.global_declarations = switch()?,
            ":reproducible-resource-limit" | ":rlimit" => {
                self.options.resource_limit =
                    value.text().parse().or_else(|_| value.expected("a numeral"))?;
            }
            // These are always on.
            ":produce-models"
            | ":produce-assignments"
            | ":produce-assertions"
            | ":produce-interpolants"
            | ":produce-unsat-assumptions"
            | ":incremental" => drop(switch()?),
            _ => return Ok(Response::Text("unsupported".into())),
        }
        Ok(Response::Done)
    }

    fn introduce_sort(&mut self, command: Expr<'a, '_>, verb: Expr) -> Result<()> {
        if verb.text() == "define-sort" {
            let [_, name, parameters, body] =
                command.exactly("(define-sort NAME (PARAMETER ...) SORT)")?;
            let parameters: Vec<&str> = parameters
                .list("a list of parameters")?
                .map(Expr::symbol)
                .collect::<Result<_>>()?;
            let shape = self.scope.shape(body, &parameters)?;
            return self.scope.add_sort(name, parameters.len(), shape);
        }
        let name = match command.exactly::<2>("") {
            Ok([_, name]) => name,
            Err(_) => match command.exactly("(declare-sort NAME 0)")? {
                [_, name, arity] if arity.numeral()? == 0 => name,
                [_, _, arity] => {
                    return arity.fail("declared sorts with parameters are not supported");
                }
            },
        };
        let sort = self.scope.terms.declare_sort(name.symbol()?);
        self.scope.add_sort(name, 0, Shape::Whole(sort))
    }

    fn introduce_function(&mut self, command: Expr<'a, '_>, verb: Expr) -> Result<()> {
        let (name, parameters, result, body) = match verb.text() {
            "declare-const" => command
                .exactly("(declare-const NAME SORT)")
                .map(|[_, name, sort]| (name, None, sort, None)),
            "define-const" => command
                .exactly("(define-const NAME SORT TERM)")
                .map(|[_, name, sort, body]| (name, None, sort, Some(body))),
            "declare-fun" => command
                .exactly("(declare-fun NAME (SORT ...) SORT)")
                .map(|[_, name, list, sort]| (name, Some(list), sort, None)),
            _ => command
                .exactly("(define-fun NAME ((NAME SORT) ...) SORT TERM)")
                .map(|[_, name, list, sort, body]| (name, Some(list), sort, Some(body))),
        }?;
        let scope = &mut self.scope;
        let parameters = parameters
            .map(|list| list.list("a list of parameters"))
            .transpose()?
            .into_iter()
            .flatten();
        let result = scope.sort(result)?;
        let Some(body) = body else {
            let sorts: Vec<Sort> =
                parameters.map(|sort| scope.sort(sort)).collect::<Result<_>>()?;
            let symbol = scope.terms.declare(name.symbol()?, &sorts, result);
            return scope.add_function(name, Function::Declared(symbol));
        };
        let mut variables = Vec::new();
        for parameter in parameters {
            let [name, sort] = parameter.exactly("(NAME SORT)")?;
            let sort = scope.sort(sort)?;
            let variable = scope.terms.variable(name.symbol()?, sort);
            if scope.bound.insert(name.symbol()?, variable).is_some() {
                return name.fail(format!("two parameters are called `{}`", name.text()));
            }
            variables.push(variable);
        }
        let body = scope.term_of_sort(body, result)?;
        scope.add_function(name, Function::Defined { parameters: variables, body })
    }

    fn assert(&mut self, expr: Expr<'a, '_>) -> Result<()> {
        let labels = self.scope.labels.len();
        let formula = self.scope.asserted_term(expr)?;
        let label = self.scope.labels[labels..].last().filter(|(_, named)| *named == formula);
        let tracked = label.copied().filter(|_| self.options.produce_unsat_cores);
        if tracked.is_none() {
            self.solver.assert(formula);
        }
        self.assertions.push(Assertion { text: expr.text(), tracked });
        self.checked = None;
        Ok(())
    }

    fn change_level(&mut self, command: Expr, verb: Expr) -> Result<()> {
        let count = match command.exactly::<1>("") {
            Ok(_) => 1,
            Err(_) => {
                command.exactly::<2>(&format!("({} NUMERAL)", verb.text()))?[1].numeral()? as usize
            }
        };
        let depth = self.depth();
        self.checked = None;
        if verb.text() == "push" {
            if count > DEEPEST - depth {
                return command.fail(format!("at most {DEEPEST} scopes may be open"));
            }
            let Scope { functions, sorts, labels, .. } = &self.scope;
            let (functions, sorts, labels) = (functions.len(), sorts.len(), labels.len());
            self.levels.resize(
                depth + count,
                Level { functions, sorts, labels, assertions: self.assertions.len() },
            );
            (0..count).for_each(|_| self.solver.push());
        } else if count > depth {
            return command.fail(format!("this closes more scopes than the {depth} that are open"));
        } else if count > 0 {
            self.return_to(self.levels[depth - count]);
            self.levels.truncate(depth - count);
            (0..count).for_each(|_| self.solver.pop());
        }
        Ok(())
    }

    fn return_to(&mut self, level: Level) {
        if !self.options.global_declarations {
            self.scope.functions.truncate(level.functions);
            self.scope.sorts.truncate(level.sorts);
            self.scope.labels.truncate(level.labels);
        }
        self.assertions.truncate(level.assertions);
        self.checked = None;
    }

    pub fn tracked(&self) -> impl Iterator<Item = (&'a str, TermId)> {
        let assertions = if self.options.produce_unsat_cores { &self.assertions[..] } else { &[] };
        assertions.iter().filter_map(|assertion| assertion.tracked)
    }

    /// How many scopes are open.
    pub fn depth(&self) -> usize {
        self.levels.len()
    }

    pub fn budget(&self) -> u64 {
        if self.options.resource_limit == 0 { u64::MAX } else { self.options.resource_limit }
    }

    fn check(&mut self, assumed: Vec<(&'a str, TermId)>) -> Response {
        let assumptions: Vec<TermId> =
            self.tracked().chain(assumed.iter().copied()).map(|(_, formula)| formula).collect();
        let (budget, solver, terms) = (self.budget(), &mut self.solver, &mut self.scope.terms);
        let answer =
            Task::new(|fuel| async move { solver.check(terms, &assumptions, budget, &fuel).await })
                .finish();
        self.checked = Some((answer, assumed));
        Response::Text(
            match answer {
                Answer::Sat => "sat",
                Answer::Unsat => "unsat",
                Answer::Unknown(_) => "unknown",
            }
            .into(),
        )
    }
}

fn set_logic(logic: Expr) -> Result<()> {
    let name = logic.symbol()?;
    let is_supported = name.strip_prefix("QF_").is_some_and(|rest| {
        let rest = rest.trim_start_matches("AX").trim_start_matches('A').trim_start_matches("UF");
        matches!(rest, "" | "BV" | "LIA" | "NIA" | "IDL")
    });
    if is_supported || name == "ALL" {
        return Ok(());
    }
    logic.fail(format!("the logic `{name}` is not supported: Invar has functions, arrays, integers and bit-vectors, with no quantifiers"))
}
