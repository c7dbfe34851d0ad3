//! Reads terms: literals, names, `let`, annotations and applications.

use invar_base::{HashSet, Int};
use invar_smt::terms::{Sort, Substitution, TermId, Terms};

use crate::operators::Application;
use crate::scope::{Function, Scope, checked_width};
use crate::syntax::{Expr, Items, Kind, Result};

/// An asserted `distinct` of at most this many terms becomes a disequality for each pair.
const LONGEST_PAIRED: usize = 128;

/// What is left to do for a term whose parts are being read.
enum Step<'a, 'c> {
    Read(Expr<'a, 'c>),
    /// Reads the remaining arguments, and applies `head` to the results from `base` on.
    Apply {
        list: Expr<'a, 'c>,
        head: Expr<'a, 'c>,
        rest: Items<'a, 'c>,
        base: usize,
    },
    /// Binds the last results to the names of a `let`.
    Bind(Items<'a, 'c>),
    /// Gives a name back its meaning from outside a `let`.
    Unbind(&'a str, Option<TermId>),
    Annotate(Items<'a, 'c>),
}

impl<'a> Scope<'a> {
    pub fn term_of_sort(&mut self, expr: Expr<'a, '_>, sort: Sort) -> Result<TermId> {
        let term = self.term(expr)?;
        self.expect_sort(expr, term, sort)
    }

    /// A formula that is as satisfiable as `expr`, where it is asserted. A long `distinct` says that
    /// a new function numbers its arguments, which takes no atom for each pair.
    pub fn asserted_term(&mut self, expr: Expr<'a, '_>) -> Result<TermId> {
        let mut items = expr.items();
        if items.next().is_none_or(|head| head.text() != "distinct")
            || self.functions.contains_key("distinct")
            || items.clone().nth(LONGEST_PAIRED).is_none()
        {
            return self.term_of_sort(expr, Sort::Bool);
        }
        let members: Vec<TermId> =
            items.clone().map(|item| self.term(item)).collect::<Result<_>>()?;
        let sort = self.terms.sort(members[0]);
        let (numbering, mut equations) =
            (self.terms.declare("place", &[sort], Sort::Int), Vec::new());
        for (item, member) in items.zip(members) {
            self.expect_sort(item, member, sort)?;
            let (place, number) =
                (self.terms.apply(numbering, &[member]), self.terms.int(equations.len()));
            equations.push(self.terms.equal(place, number));
        }
        Ok(self.terms.all(&equations))
    }

    pub fn expect_sort(&self, expr: Expr, term: TermId, sort: Sort) -> Result<TermId> {
        let actual = self.terms.sort(term);
        if actual == sort {
            return Ok(term);
        }
        expr.fail(format!(
            "this has the sort {}, where {} is expected",
            self.show_sort(actual),
            self.show_sort(sort)
        ))
    }

    pub fn term(&mut self, root: Expr<'a, '_>) -> Result<TermId> {
        let (mut steps, mut results) = (vec![Step::Read(root)], Vec::new());
        while let Some(step) = steps.pop() {
            match step {
                Step::Read(expr) => {
                    if let Some(term) = self.start(expr, &mut steps, results.len())? {
                        results.push(term);
                    }
                }
                Step::Apply { list, head, mut rest, base } => match rest.next() {
                    Some(next) => {
                        steps.extend([Step::Apply { list, head, rest, base }, Step::Read(next)])
                    }
                    None => {
                        let term =
                            self.apply(Application { list, head, arguments: &results[base..] })?;
                        results.truncate(base);
                        results.push(term);
                    }
                },
                Step::Bind(bindings) => {
                    let body = steps.pop();
                    // They were read last first.
                    for name in bindings.flat_map(|binding| binding.items().next()) {
                        let (name, value) = (name.symbol()?, results.pop().expect("each was read"));
                        steps.push(Step::Unbind(name, self.bound.insert(name, value)));
                    }
                    steps.extend(body);
                }
                Step::Unbind(name, Some(outer)) => drop(self.bound.insert(name, outer)),
                Step::Unbind(name, None) => drop(self.bound.remove(name)),
                Step::Annotate(attributes) => {
                    self.annotate(attributes, results[results.len() - 1])?
                }
            }
        }
        Ok(results[0])
    }

    /// Gives the term if it has no parts, and else plans the steps that will.
    fn start<'c>(
        &mut self,
        expr: Expr<'a, 'c>,
        steps: &mut Vec<Step<'a, 'c>>,
        base: usize,
    ) -> Result<Option<TermId>> {
        let mut rest = expr.items();
        let Some(head) = rest.next() else { return self.atom(expr).map(Some) };
        match head.text() {
            "let" => {
                let [_, bindings, body] = expr.exactly("(let ((NAME TERM) ...) TERM)")?;
                steps.extend([Step::Read(body), Step::Bind(bindings.list("a list of bindings")?)]);
                let mut names = HashSet::default();
                for binding in bindings.items() {
                    let [name, value] = binding.exactly("(NAME TERM)")?;
                    if !names.insert(name.symbol()?) {
                        return name.fail(format!("this `let` binds `{}` twice", name.text()));
                    }
                    steps.push(Step::Read(value));
                }
            }
            "!" => {
                let Some(inner) = rest.next() else {
                    return expr.expected("`(! TERM ATTRIBUTE ...)`");
                };
                steps.extend([Step::Annotate(rest), Step::Read(inner)]);
            }
            "_" => return self.indexed_literal(expr).map(Some),
            "as" => {
                let [_, name, sort] = expr.exactly("(as NAME SORT)")?;
                let (term, sort) = (self.atom(name)?, self.sort(sort)?);
                return self.expect_sort(name, term, sort).map(Some);
            }
            "forall" | "exists" | "lambda" | "match" => {
                return head.fail(format!("`{}` is not supported", head.text()));
            }
            _ => steps.push(Step::Apply { list: expr, head, rest, base }),
        }
        Ok(None)
    }

    fn atom(&mut self, expr: Expr<'a, '_>) -> Result<TermId> {
        let (radix, bits_a_digit) = match expr.kind() {
            Kind::Symbol => {
                let name = expr.symbol()?;
                return match (self.bound.get(name), name) {
                    (Some(&term), _) => Ok(term),
                    (_, "true" | "false") => Ok(Terms::bool(name == "true")),
                    _ => self.apply(Application { list: expr, head: expr, arguments: &[] }),
                };
            }
            Kind::Numeral => return Ok(self.terms.int(digits(expr, expr.text(), 10)?)),
            Kind::Binary => (2, 1),
            Kind::Hexadecimal => (16, 4),
            Kind::Decimal => return expr.fail("real numbers are not supported"),
            Kind::String => return expr.fail("strings are not supported"),
            Kind::List | Kind::Close | Kind::Keyword => return expr.expected("a term"),
        };
        let text = &expr.text()[2..];
        let width = checked_width(expr, text.len() as u64 * bits_a_digit)?;
        Ok(self.terms.bits(width, digits(expr, text, radix)?))
    }

    fn indexed_literal(&mut self, expr: Expr) -> Result<TermId> {
        const FORM: &str = "(_ bvVALUE WIDTH)";
        let [_, name, width] = expr.exactly(FORM)?;
        let Some(value) = name.text().strip_prefix("bv") else {
            return expr.expected(&format!("`{FORM}`"));
        };
        let width = checked_width(width, width.numeral()?.into())?;
        Ok(self.terms.bits(width, digits(name, value, 10)?))
    }

    fn annotate(&mut self, mut attributes: Items<'a, '_>, term: TermId) -> Result<()> {
        while let Some(keyword) = attributes.find(|item| item.text() == ":named") {
            let Some(name) = attributes.next() else {
                return keyword.expected("a name after `:named`");
            };
            self.add_function(name, Function::Defined { parameters: Vec::new(), body: term })?;
            self.labels.push((name.symbol()?, term));
        }
        Ok(())
    }

    /// The script's own names come first: outside a theory, that theory's names are free to use.
    fn apply(&mut self, application: Application) -> Result<TermId> {
        let Application { head, arguments, .. } = application;
        let name = (head.kind() == Kind::Symbol).then(|| head.text().trim_matches('|'));
        let Some(function) = name.and_then(|name| self.functions.get(name)) else {
            return self.operator(application);
        };
        match function {
            &Function::Declared(symbol) => {
                self.expect_arguments(application, &self.terms.declaration(symbol).parameters)?;
                Ok(self.terms.apply(symbol, arguments))
            }
            Function::Defined { parameters, body } => {
                let sorts: Vec<Sort> =
                    parameters.iter().map(|&each| self.terms.sort(each)).collect();
                self.expect_arguments(application, &sorts)?;
                if arguments.is_empty() {
                    return Ok(*body);
                }
                let mut substitution: Substitution =
                    parameters.iter().copied().zip(arguments.iter().copied()).collect();
                Ok(substitution.apply(&mut self.terms, *body))
            }
        }
    }
}

fn digits(at: Expr, text: &str, radix: u32) -> Result<Int> {
    Int::from_str_radix(text, radix).or_else(|_| at.expected("a number"))
}
