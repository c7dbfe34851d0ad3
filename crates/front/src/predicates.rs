//! Reads the predicates that a user gives to the refinement loop: C conditions with no place of
//! their own.
//!
//! Each is parsed as if it stood at the end of a file, where that file's macros and types are known.
//! It is then typed at the end of every block, and counts wherever its names mean something.

use invar_ir::{ExprId, FunctionId, Sources};
use invar_report::Diagnostic;
use lang_c::ast::{BlockItem, Expression, ExternalDeclaration, Statement};
use lang_c::span::Node;

use crate::syntax::{self, Environment, Unit};

/// The name that errors in a predicate are located in.
const FILE: &str = "<predicate>";

/// Why one of the predicates was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BadPredicate {
    pub index: usize,
    pub diagnostic: Diagnostic,
}

/// One predicate, on its way through the front end.
#[derive(Default)]
pub(crate) struct Given {
    /// As read after the file that is being typed, unless it is no expression there.
    pub unit: Option<std::rc::Rc<Unit>>,
    /// Of its errors, the one that was met furthest into it.
    pub error: Option<Diagnostic>,
    pub is_typed: bool,
    pub formulas: Vec<(FunctionId, ExprId)>,
}

impl Given {
    pub fn read(
        &mut self,
        text: &str,
        after: &str,
        sources: &mut Sources,
        environment: &Environment,
    ) {
        let text = text.replace(['\n', '\r'], " ");
        self.unit = None;
        if let Some(fault) = shape_fault(&text) {
            return self.error = Some(plain(fault, "write one C condition, such as `i < n`"));
        }
        let wrapped =
            format!("#include \"{after}\"\nvoid __invar_predicate(void) {{ (\n{text}\n); }}");
        let file = sources.add(FILE, &wrapped, false);
        match syntax::parse_file(file, sources, environment) {
            Ok(unit) if expression(&unit).is_some() => self.unit = Some(unit.into()),
            Ok(_) => self.refuse(plain("this is not one expression", "write one C condition")),
            // The parser would speak of the brackets that the user never wrote.
            Err(Diagnostic { location: Some(at), .. }) if at.file == FILE && at.line > 3 => {
                self.refuse(plain("this ends too soon", "an operand is missing at its end"));
            }
            Err(error) => self.refuse(error),
        }
    }

    pub fn refuse(&mut self, error: Diagnostic) {
        let column = |error: &Diagnostic| error.location.as_ref().map_or(u32::MAX, |at| at.column);
        if self.error.as_ref().is_none_or(|old| column(old) < column(&error)) {
            self.error = Some(error);
        }
    }

    /// What it means in each function, or why it means nothing anywhere.
    pub fn finish(self) -> Result<Vec<(FunctionId, ExprId)>, Diagnostic> {
        if !self.formulas.is_empty() {
            return Ok(self.formulas);
        }
        let error = self.error.filter(|error| !self.is_typed || error.location.is_none());
        let mut error = error.unwrap_or_else(|| {
            plain("this is about no function that runs", "use the variables of one that is called")
        });
        // Advice on declaring things is for programs.
        if error.location.take().is_some() && !error.help.iter().any(|it| it.starts_with("did")) {
            let help = "a predicate can use the globals, and the variables of one function";
            error.help = error.message.contains("declared").then(|| help.into());
        }
        Err(Diagnostic { source_line: None, ..error })
    }
}

/// An error with no place. It outranks those that have one.
pub(crate) fn plain(message: &str, help: &str) -> Diagnostic {
    Diagnostic {
        message: message.into(),
        location: None,
        help: Some(help.into()),
        source_line: None,
    }
}

/// What would let a text leave the brackets that it is parsed in.
fn shape_fault(text: &str) -> Option<&'static str> {
    let (mut depth, mut quote, mut letters) = (0, None, text.chars());
    while let Some(letter) = letters.next() {
        match (quote, letter) {
            (Some(_), '\\') => drop(letters.next()),
            (Some(open), _) => quote = quote.filter(|_| letter != open),
            (None, '\'' | '"') => quote = Some(letter),
            (None, ';' | '{' | '}' | '#') => return Some("a predicate is no statement"),
            (None, '(') => depth += 1,
            (None, ')') if depth == 0 => return Some("a `)` has no `(`"),
            (None, ')') => depth -= 1,
            _ => {}
        }
    }
    (depth > 0).then_some("a `(` is never closed")
}

/// The predicate in a unit that [`Given::read`] has made.
pub(crate) fn expression(unit: &Unit) -> Option<&Node<Expression>> {
    // A snippet's `main` comes after it.
    let item = unit.ast.0.iter().rev().nth(usize::from(unit.has_implicit_main))?;
    let ExternalDeclaration::FunctionDefinition(function) = &item.node else { return None };
    let Statement::Compound(items) = &function.node.statement.node else { return None };
    let [Node { node: BlockItem::Statement(only), .. }] = &items[..] else { return None };
    let Statement::Expression(expression) = &only.node else { return None };
    expression.as_deref()
}
