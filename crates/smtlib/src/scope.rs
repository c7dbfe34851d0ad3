//! What the script's names stand for, and the reading of sorts.

use invar_base::{HashMap, IndexMap};
use invar_smt::terms::{Printer, Sort, Symbol, TermId, Terms};

use crate::syntax::{Expr, Kind, Result};

/// The widest bit-vector.
const WIDEST: u32 = 1 << 20;
/// The most sorts that one sort is made of. It bounds all recursion over sorts.
const LARGEST_SORT: u32 = 64;

#[derive(Clone)]
pub enum Function {
    Declared(Symbol),
    /// A `define-fun` or a named term. The parameters are variables that occur in the body only.
    Defined {
        parameters: Vec<TermId>,
        body: TermId,
    },
}

/// A sort in which a `define-sort`'s parameters may still occur.
#[derive(Clone)]
pub enum Shape {
    Whole(Sort),
    Parameter(usize),
    Array(Box<[Shape; 2]>),
}

#[derive(Default)]
pub struct Scope<'a> {
    pub terms: Terms,
    /// In the order of declaration, so that `pop` truncates them.
    pub functions: IndexMap<&'a str, Function>,
    /// Each with its number of parameters.
    pub sorts: IndexMap<&'a str, (usize, Shape)>,
    /// The terms that `:named` has named, in order.
    pub labels: Vec<(&'a str, TermId)>,
    /// The variables of the enclosing `let`s and `define-fun`.
    pub bound: HashMap<&'a str, TermId>,
    /// What `div` and `mod` by zero give, which SMT-LIB leaves open.
    pub by_zero: [Option<Symbol>; 2],
}

impl<'a> Scope<'a> {
    pub fn add_function(&mut self, name: Expr<'a, '_>, function: Function) -> Result<()> {
        let symbol = name.symbol()?;
        if self.functions.contains_key(symbol) || matches!(symbol, "true" | "false") {
            return name.fail(format!("`{symbol}` is already declared"));
        }
        self.functions.insert(symbol, function);
        Ok(())
    }

    pub fn add_sort(&mut self, name: Expr<'a, '_>, arity: usize, shape: Shape) -> Result<()> {
        let symbol = name.symbol()?;
        if self.sorts.contains_key(symbol) || matches!(symbol, "Bool" | "Int" | "Array") {
            return name.fail(format!("the sort `{symbol}` is already declared"));
        }
        self.sorts.insert(symbol, (arity, shape));
        Ok(())
    }

    pub fn sort(&mut self, expr: Expr) -> Result<Sort> {
        let shape = self.shape(expr, &[])?;
        Ok(self.complete(&shape))
    }

    pub fn shape(&self, expr: Expr, parameters: &[&str]) -> Result<Shape> {
        self.nested_shape(expr, parameters, 0)
    }

    fn nested_shape(&self, expr: Expr, parameters: &[&str], depth: u32) -> Result<Shape> {
        let too_large = || expr.fail(format!("a sort may have at most {LARGEST_SORT} parts"));
        if depth > LARGEST_SORT {
            return too_large();
        }
        let mut items = expr.items();
        let head = items.next().unwrap_or(expr);
        if head.kind() != Kind::Symbol {
            return expr.expected("a sort");
        }
        if head.text() == "_" {
            if items.next().is_none_or(|family| family.text() != "BitVec") {
                return expr.fail("of the indexed sorts, only `(_ BitVec N)` is supported");
            }
            let [_, _, width] = expr.exactly("(_ BitVec N)")?;
            return Ok(Shape::Whole(Sort::Bits(checked_width(width, width.numeral()?.into())?)));
        }
        let name = head.symbol()?;
        let (arity, pattern) = match (parameters.iter().position(|&each| each == name), name) {
            (Some(position), _) if items.clone().next().is_none() => {
                return Ok(Shape::Parameter(position));
            }
            (_, "Bool") => (0, Shape::Whole(Sort::Bool)),
            (_, "Int") => (0, Shape::Whole(Sort::Int)),
            (_, "Array") => (2, Shape::Array([Shape::Parameter(0), Shape::Parameter(1)].into())),
            _ => match self.sorts.get(name) {
                Some(known) => known.clone(),
                None if matches!(name, "Real" | "String" | "RoundingMode")
                    || name.starts_with("Float") =>
                {
                    return head.fail(format!("the sort `{name}` is not supported"));
                }
                None => return head.fail(format!("the sort `{name}` is not declared")),
            },
        };
        let arguments: Vec<Shape> = items
            .map(|item| self.nested_shape(item, parameters, depth + 1))
            .collect::<Result<_>>()?;
        if arguments.len() != arity {
            return head.fail(format!(
                "the sort `{name}` takes {arity} arguments, and has {}",
                arguments.len()
            ));
        }
        let shape = pattern.instantiate(&arguments);
        if shape.size() > LARGEST_SORT { too_large() } else { Ok(shape) }
    }

    fn complete(&mut self, shape: &Shape) -> Sort {
        match shape {
            Shape::Whole(sort) => *sort,
            Shape::Parameter(_) => unreachable!("parameters are in scope in `define-sort` only"),
            Shape::Array(parts) => {
                let (index, element) = (self.complete(&parts[0]), self.complete(&parts[1]));
                self.terms.array_sort(index, element)
            }
        }
    }

    pub fn has_declared_sort(&self, sort: Sort) -> bool {
        match sort {
            Sort::Array(_) => {
                let (index, element) = self.terms.array_parts(sort);
                self.has_declared_sort(index) || self.has_declared_sort(element)
            }
            _ => matches!(sort, Sort::Named(_)),
        }
    }

    pub fn show_sort(&self, sort: Sort) -> String {
        Printer::verbatim().sort(&self.terms, sort)
    }
}

impl Shape {
    fn instantiate(&self, arguments: &[Self]) -> Self {
        match self {
            Self::Whole(_) => self.clone(),
            Self::Parameter(position) => arguments[*position].clone(),
            Self::Array(parts) => {
                Self::Array(parts.each_ref().map(|part| part.instantiate(arguments)).into())
            }
        }
    }

    fn size(&self) -> u32 {
        if let Self::Array(parts) = self { 1 + parts[0].size() + parts[1].size() } else { 1 }
    }
}

pub fn checked_width(at: Expr, width: u64) -> Result<u32> {
    match u32::try_from(width) {
        Ok(width @ 1..=WIDEST) => Ok(width),
        _ => at.fail(format!("a bit-vector has 1 to {WIDEST} bits, and this has {width}")),
    }
}
