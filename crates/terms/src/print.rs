//! Terms as SMT-LIB 2 text, of a length in step with their size as graphs.

use std::fmt::Write;

use invar_base::{HashMap, HashSet, Int};

use crate::{BitsOp, Op, Sort, TermId, Terms};

/// A subterm with a longer text gets a name even if it is used once, which bounds the copying.
const LONGEST_INLINE: usize = 120;

/// What SMT-LIB's theories and common solvers define, apart from names that start with `bv`.
const RESERVED: &str = "_ ! as let par match exists forall lambda true false not and or xor => = \
    distinct ite + - * / < <= > >= div mod rem abs to_int to_real is_int select store const concat \
    extract repeat zero_extend sign_extend rotate_left rotate_right map default union subset pi \
    euler sin cos tan exp fp NaN head tail nil cons insert min max iff implies Bool Int Real Array BitVec String List Set Seq";

/// What needs a name of its own in a script.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Named {
    Sort(Sort),
    /// An `Apply` or a `Difference`, with the sort of a difference's arrays.
    Function(Op, Option<Sort>),
    /// A term that has been defined.
    Term(TermId),
}

/// Gives every symbol and sort a legal name of its own, the same in all that it prints.
#[derive(Default)]
pub struct Printer {
    names: HashMap<Named, String>,
    taken: HashSet<String>,
    declarations: String,
    keeps_names: bool,
}

impl Printer {
    /// Prints names as they are, for terms that came from a script and go back to its author.
    pub fn verbatim() -> Self {
        Self { keeps_names: true, ..Self::default() }
    }

    /// The declarations that the text printed since the last call needs, a line each. A
    /// `Difference` is declared as an uninterpreted function.
    pub fn take_declarations(&mut self) -> String {
        std::mem::take(&mut self.declarations)
    }

    /// A name as a symbol, between bars if need be. What cannot be in one becomes `?`.
    pub fn quote(name: &str) -> String {
        let is_simple = |c: char| c.is_ascii_alphanumeric() || "~!@$%^&*_-+=<>.?/".contains(c);
        if name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_simple) {
            return name.into();
        }
        format!("|{}|", name.replace(|c: char| c == '|' || c == '\\' || c.is_control(), "?"))
    }

    fn christen(&mut self, named: Named, wanted: &str) -> String {
        if self.keeps_names {
            return self.names.entry(named).or_insert_with(|| Self::quote(wanted)).clone();
        }
        let is_reserved =
            wanted.starts_with("bv") || RESERVED.split(' ').any(|word| word == wanted);
        // The names of shared subterms start with `?`, and SMT-LIB keeps `@` and `.` for solvers.
        let wanted = wanted.trim_start_matches(['?', '@', '.']);
        let mut name = Self::quote(wanted);
        let mut suffix = self.taken.len();
        if is_reserved || wanted.is_empty() {
            name = Self::quote(&format!("{wanted}!"));
        }
        while !self.taken.insert(name.trim_matches('|').into()) {
            name = Self::quote(&format!("{wanted}!{suffix}"));
            suffix += 1;
        }
        self.names.insert(named, name.clone());
        name
    }

    pub fn sort(&mut self, terms: &Terms, sort: Sort) -> String {
        match sort {
            Sort::Bool => "Bool".into(),
            Sort::Int => "Int".into(),
            Sort::Bits(width) => format!("(_ BitVec {width})"),
            Sort::Array(_) => {
                let (index, element) = terms.array_parts(sort);
                format!("(Array {} {})", self.sort(terms, index), self.sort(terms, element))
            }
            Sort::Named(named) => {
                self.names.get(&Named::Sort(sort)).cloned().unwrap_or_else(|| {
                    let name = self.christen(Named::Sort(sort), terms.sort_name(named));
                    let _ = writeln!(self.declarations, "(declare-sort {name} 0)");
                    name
                })
            }
        }
    }

    fn function(&mut self, terms: &Terms, term: TermId) -> String {
        let (op, operands) = (terms.op(term), terms.operands(term));
        let (wanted, arrays) = match op {
            Op::Apply(symbol) => (terms.declaration(symbol).name.as_str(), None),
            _ => ("@diff", Some(terms.sort(operands[0]))),
        };
        let named = Named::Function(op, arrays);
        self.names.get(&named).cloned().unwrap_or_else(|| {
            let name = self.christen(named, wanted);
            let parameters: Vec<String> =
                operands.iter().map(|&each| self.sort(terms, terms.sort(each))).collect();
            let result = self.sort(terms, terms.sort(term));
            let _ = writeln!(
                self.declarations,
                "(declare-fun {name} ({}) {result})",
                parameters.join(" ")
            );
            name
        })
    }

    /// Adds a definition of a term to the declarations. From now on it is printed by that name.
    pub fn define(&mut self, terms: &Terms, term: TermId) {
        let (text, sort) = (self.term(terms, term), self.sort(terms, terms.sort(term)));
        let name = self.christen(Named::Term(term), &format!("${}", self.names.len()));
        let _ = writeln!(self.declarations, "(define-fun {name} () {sort} {text})");
    }

    /// Adds the definition of a function to the declarations. `head` applies it to its parameters,
    /// which are variables that occur nowhere but in `body`.
    pub fn define_function(&mut self, terms: &Terms, head: TermId, body: TermId) {
        let (declared, mut parameters) = (self.declarations.len(), Vec::new());
        for &parameter in terms.operands(head) {
            let sort = self.sort(terms, terms.sort(parameter));
            parameters.push(format!("({} {sort})", self.function(terms, parameter)));
        }
        let name = self.function(terms, head);
        self.declarations.truncate(declared);
        let (text, sort) = (self.term(terms, body), self.sort(terms, terms.sort(body)));
        let parameters = parameters.join(" ");
        let _ = writeln!(self.declarations, "(define-fun {name} ({parameters}) {sort}\n {text})");
    }

    pub fn term(&mut self, terms: &Terms, root: TermId) -> String {
        let defined = |term| self.names.get(&Named::Term(term));
        let order = terms.post_order(&[root], &|term| defined(term).is_some());
        let mut texts: HashMap<TermId, String> = HashMap::default();
        for &term in order.iter().flat_map(|&user| terms.operands(user)).chain([&root]) {
            texts.extend(defined(term).map(|name| (term, name.clone())));
        }
        let (mut used, mut shared) = (HashSet::default(), HashSet::default());
        for &term in &order {
            // Division mentions its operands twice, to say what dividing by zero gives.
            let repeats = matches!(terms.op(term), Op::Divide | Op::Modulo)
                && !terms.is_constant(terms.operands(term)[1]);
            for &operand in terms.operands(term) {
                if !used.insert(operand) || repeats {
                    shared.insert(operand);
                }
            }
        }
        let (mut bindings, mut depth) = (String::new(), 0);
        for term in order {
            let operands: Vec<&str> = terms
                .operands(term)
                .iter()
                .map(|operand| String::as_str(&texts[operand]))
                .collect();
            let mut text = self.node(terms, term, &operands);
            let is_worth_naming =
                text.len() > LONGEST_INLINE || shared.contains(&term) && text.len() > 24;
            if is_worth_naming && term != root && !operands.is_empty() {
                let _ = write!(bindings, "(let ((?{depth} {text}))\n ");
                text = format!("?{depth}");
                depth += 1;
            }
            texts.insert(term, text);
        }
        bindings + &texts[&root] + &")".repeat(depth)
    }

    fn node(&mut self, terms: &Terms, term: TermId, operands: &[&str]) -> String {
        let (sort, ids) = (terms.sort(term), terms.operands(term));
        let (plus, times) = if sort == Sort::Int { ("+", "*") } else { ("bvadd", "bvmul") };
        let head = match terms.op(term) {
            Op::Bool(truth) => return truth.to_string(),
            Op::Number(_) => return self.number(terms, term),
            Op::Apply(_) | Op::Difference => self.function(terms, term),
            Op::Not => match operands[0].strip_prefix("(<= ") {
                Some(sides) => return format!("(> {sides}"),
                None => "not".into(),
            },
            Op::And => "and".into(),
            Op::Ite => "ite".into(),
            Op::Equal => "=".into(),
            Op::Sum => {
                let scaled = |at: usize| match terms.as_number(ids[at]) {
                    Some(factor) if factor.is_one() => operands[at + 1].into(),
                    _ => format!("({times} {} {})", operands[at], operands[at + 1]),
                };
                let mut summands: Vec<String> = (1..ids.len()).step_by(2).map(scaled).collect();
                if terms.as_number(ids[0]) != Some(&Int::ZERO) {
                    summands.push(operands[0].into());
                }
                return if summands.len() == 1 {
                    summands.remove(0)
                } else {
                    format!("({plus} {})", summands.join(" "))
                };
            }
            Op::Product => times.into(),
            Op::AtMost => "<=".into(),
            op @ (Op::Divide | Op::Modulo) => {
                let (name, by_zero) =
                    if op == Op::Divide { ("div", "0") } else { ("mod", operands[0]) };
                if !terms.is_constant(ids[1]) {
                    return format!(
                        "(ite (= {1} 0) {by_zero} ({name} {0} {1}))",
                        operands[0], operands[1]
                    );
                }
                name.into()
            }
            Op::Bits(op) => bits_name(terms, term, op),
            Op::Select => "select".into(),
            Op::Store => "store".into(),
            Op::ConstantArray => format!("(as const {})", self.sort(terms, sort)),
        };
        if operands.is_empty() { head } else { format!("({head} {})", operands.join(" ")) }
    }

    fn number(&mut self, terms: &Terms, term: TermId) -> String {
        let number = terms.as_number(term).expect("the term is a number");
        match terms.sort(term) {
            Sort::Bits(width) => format!("(_ bv{number} {width})"),
            sort @ Sort::Named(_) => format!("(as @{number} {})", self.sort(terms, sort)),
            _ if *number < Int::ZERO => format!("(- {})", -number),
            _ => number.to_string(),
        }
    }
}

fn bits_name(terms: &Terms, term: TermId, op: BitsOp) -> String {
    match op {
        BitsOp::Not => "bvnot",
        BitsOp::And => "bvand",
        BitsOp::Xor => "bvxor",
        BitsOp::UnsignedDivide => "bvudiv",
        BitsOp::UnsignedRemainder => "bvurem",
        BitsOp::ShiftLeft => "bvshl",
        BitsOp::ShiftRight => "bvlshr",
        BitsOp::ShiftRightSigned => "bvashr",
        BitsOp::Concat => "concat",
        BitsOp::Extract(low) => {
            return format!("(_ extract {} {low})", low + terms.width(term) - 1);
        }
        BitsOp::SignExtend => {
            return format!(
                "(_ sign_extend {})",
                terms.width(term) - terms.width(terms.operands(term)[0])
            );
        }
        BitsOp::UnsignedLess => "bvult",
        BitsOp::SignedLess => "bvslt",
    }
    .into()
}
