//! The program's own expressions, for terms that say little by themselves: what is read through a
//! pointer that the caller gave, or computed from floats.

use invar_base::HashMap;
use invar_ir::{
    Callee, ExprId, ExprKind, Logic, Origin, Place, PointerFact, Program, Scalar, Statement, VarId,
};
use invar_smt::terms::{Sort, TermId};

use super::names::{NAMELESS, primed, users};
use super::{Binding, Code, LEFT_OUT, Wording};
use crate::state::variable_key;
use crate::value::Value;
use crate::{Encoder, State};

/// A term with a longer text is shown as an expression that it comes from.
const LONGEST_PREFERRED: usize = 80;

/// What the names in the expressions stand for.
#[derive(Default)]
pub(crate) struct Naming {
    /// For a term with a source: the values that the source's integer variables had.
    held: HashMap<TermId, Vec<(VarId, TermId)>>,
    /// The program with names for its entries' arguments, of which preconditions speak.
    program: Option<Box<Program>>,
}

/// A copy in which the temporaries that generated code passes go by their parameters' names, and
/// bound variables by marks, until [`with_bound_names`].
fn with_named_arguments(program: &Program) -> Program {
    let mut named = program.clone();
    for (id, bound) in named.theory.bound.iter_mut_enumerated() {
        bound.name = format!("#{}#", id.raw());
    }
    let generated = program.functions.iter().filter(|it| it.origin == Origin::Generated);
    for statement in generated.flat_map(|it| &it.nodes).flat_map(|node| &node.statements) {
        let Statement::Call { callee: Callee::Direct(callee), arguments, .. } = statement else {
            continue;
        };
        for (&argument, &parameter) in arguments.iter().zip(&program.functions[*callee].parameters)
        {
            if let ExprKind::Var(variable) = program.exprs[argument].kind
                && program.variables[variable].declaration.is_none()
            {
                named.variables[variable].declaration =
                    program.variables[parameter].declaration.clone();
            }
        }
    }
    named
}

/// Whether an expression is more than integer arithmetic.
fn is_opaque(program: &Program, id: ExprId) -> bool {
    let exprs = &program.exprs;
    exprs.has_logic(id) || exprs.walk(id).any(|part| !exprs[part].ty.is_integer())
}

/// Whether a text has a variable's name, and not a member's or a longer one, at this offset.
fn has_name_at(text: &str, at: usize, name: &str) -> bool {
    let is_in_name = |c: char| c.is_alphanumeric() || "_\\′″‴".contains(c);
    let before = &text[..at];
    text[at..].strip_prefix(name).is_some_and(|after| !after.starts_with(is_in_name))
        && !(before.ends_with(is_in_name) || before.ends_with('.') || before.ends_with("->"))
}

fn mentions(text: &str, name: &str) -> bool {
    text.char_indices().any(|(at, _)| has_name_at(text, at, name))
}

/// Names the bound variables of an expression's text, so that none hides another variable.
fn with_bound_names(program: &Program, id: ExprId, mut text: String) -> String {
    for part in program.exprs.walk(id) {
        if let ExprKind::Logic(Logic::Bound(bound) | Logic::Quantified(_, bound, _)) =
            program.exprs[part].kind
        {
            let mut name = program.theory.bound[bound].name.clone();
            while mentions(&text, &name) {
                name.push('_');
            }
            text = text.replace(&format!("#{}#", bound.raw()), &name);
        }
    }
    text
}

/// A text with values in the place of some variables.
fn substituted(text: &str, values: &[(&str, &Code)]) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (at, _) in text.char_indices() {
        if at >= done
            && let Some((name, value)) = values.iter().find(|it| has_name_at(text, at, it.0))
        {
            result += &text[done..at];
            done = at + name.len();
            let is_index = result.ends_with('[') && text[done..].starts_with(']');
            result +=
                &value.at_least(if is_index { Binding::Conditional } else { Binding::Postfix });
        }
    }
    result + &text[done..]
}

impl Encoder<'_> {
    /// From now on, remembers which expressions terms come from, for a better [`Wording`].
    pub fn remember_sources(&mut self) {
        self.sources.get_or_insert_default();
        let has_contracts = self.program.functions.iter().any(|it| it.contract.is_some());
        let has_formulas = has_contracts || !self.program.theory.bound.is_empty();
        self.naming.program = has_formulas.then(|| with_named_arguments(self.program).into());
    }

    /// The terms that the wording of these roots needs, oldest first.
    pub(super) fn wording_order(&self, roots: &[TermId]) -> Vec<TermId> {
        let mut all = self.terms.subterms(roots);
        let held = all.iter().filter_map(|term| self.naming.held.get(term)).flatten();
        let held: Vec<TermId> = held.map(|it| it.1).collect();
        if !held.is_empty() {
            all = self.terms.subterms(&[roots, &held].concat());
        }
        let mut order: Vec<u32> = all.into_iter().map(TermId::raw).collect();
        order.sort_unstable();
        order.into_iter().map(TermId::from_raw).collect()
    }

    /// One of the program's conditions as C, unless it speaks of a temporary.
    pub fn spell(&self, condition: ExprId) -> Option<String> {
        spelling(self.program, condition).map(|code| code.at_least(Binding::And))
    }

    pub(crate) fn note_source(&mut self, state: &mut State, value: Value, id: ExprId) {
        let is_pointer = self.program.exprs[id].ty == Scalar::Pointer;
        let (term, holds) =
            self.terms.polarity(if is_pointer { value.base } else { value.number.term });
        if let Some(sources) = self.sources.as_mut().filter(|_| !self.terms.is_constant(term)) {
            // A temporary has no name, and what is computed from it may have.
            let program = self.naming.program.as_deref().unwrap_or(self.program);
            if !sources.contains_key(&term) && spelling(program, id).is_some() {
                sources.insert(term, (id, holds));
                if is_opaque(program, id) {
                    let held = program.exprs.walk(id).filter_map(|part| {
                        let ExprKind::Var(variable) = program.exprs[part].kind else { return None };
                        let value = self.home(state, variable).get(variable_key(variable))?;
                        program.exprs[part].ty.is_integer().then_some((variable, value.number.term))
                    });
                    let held = held.collect();
                    self.naming.held.insert(term, held);
                }
            }
        }
    }
}

fn spelling(program: &Program, id: ExprId) -> Option<Code> {
    let (before, pointer, after) = match program.exprs[id].kind {
        ExprKind::Points(PointerFact::NotNull, pointer) => ("", pointer, " != NULL"),
        ExprKind::Points(PointerFact::NotDangling, pointer) => ("!\\dangling(", pointer, ")"),
        ExprKind::Points(PointerFact::Writable, pointer) => ("!\\read_only(", pointer, ")"),
        ExprKind::Points(PointerFact::Freeable, pointer) => ("\\freeable(", pointer, ")"),
        ExprKind::InBounds { address, .. } => ("\\in_bounds(", address, ")"),
        ExprKind::Loadable(address, _) => ("\\initialized(", address, ")"),
        ExprKind::Fits(operation) => ("\\fits(", operation, ")"),
        _ => ("", id, ""),
    };
    let is_foreign = |part| match program.exprs[part].kind {
        ExprKind::Var(variable) => users(program, Place::Variable(variable)).is_none(),
        ExprKind::Object(object) => users(program, Place::Object(object)).is_none(),
        _ => false,
    };
    if program.exprs.walk(pointer).any(is_foreign) {
        return None;
    }
    let text = format!("{before}{}{after}", program.to_c(&program.exprs, pointer)?);
    let binding = match program.exprs[id].kind {
        ExprKind::Compare(..) | ExprKind::Points(PointerFact::NotNull, _) => Binding::Comparison,
        _ if text.starts_with(['*', '&', '!']) && (pointer != id || !text.contains(' ')) => {
            Binding::Prefix
        }
        ExprKind::Var(_) | ExprKind::Load(..) if !text.starts_with('*') => Binding::Postfix,
        _ if pointer != id => Binding::Postfix,
        _ => Binding::Conditional,
    };
    Some(Code(text, binding))
}

impl Wording<'_, '_> {
    /// What the names mean that these texts have in the place of long terms, as equations.
    pub fn definitions(&self, texts: &[&str]) -> Vec<String> {
        let (mut texts, mut equations) = (texts.to_vec(), Vec::new());
        for (name, value) in self.abbreviations.iter().rev() {
            if texts.iter().any(|text| mentions(text, name)) {
                equations.insert(0, format!("{name} == {}", value.at_least(Binding::Shift)));
                texts.push(&value.0);
            }
        }
        equations
    }

    /// A source's text, with each variable worded as the value that it had then, as it is elsewhere.
    fn with_values(&self, program: &Program, term: TermId, text: &str) -> String {
        let held = self.encoder.naming.held.get(&term).into_iter().flatten();
        let values = held.filter_map(|&(variable, value)| {
            let name = &*program.variables[variable].declaration.as_ref()?.name;
            let code = self.codes.get(&(value, true)).filter(|_| value != term)?;
            (!code.0.contains(NAMELESS) && !code.0.contains(LEFT_OUT)).then_some((name, code))
        });
        substituted(text, &values.collect::<Vec<_>>())
    }

    pub(super) fn prefer_source(&mut self, term: TermId) {
        let Encoder { program, sources, naming, .. } = self.encoder;
        let (program, sources) = (naming.program.as_deref().unwrap_or(program), sources.as_ref());
        let Some(&(id, holds)) = sources.and_then(|sources| sources.get(&term)) else { return };
        let is_float = |operand| matches!(program.exprs[operand].ty, Scalar::Float(_));
        let is_wanted = self.is_vague
            || self.code(term).0.len() > LONGEST_PREFERRED
            || program.exprs[id].kind.operands().any(is_float);
        // Arithmetic is worded from its operands, whose primes tell the old values from the new.
        let kind = &program.exprs[id].kind;
        let is_holder = matches!(kind, ExprKind::Var(_) | ExprKind::Load(..));
        let is_wanted = is_wanted && (is_holder || is_opaque(program, id));
        let Some(mut code) = spelling(program, id).filter(|_| is_wanted) else { return };
        code.0 =
            with_bound_names(self.encoder.program, id, self.with_values(program, term, &code.0));
        let is_counter = matches!(kind, ExprKind::Var(_)) && !is_opaque(program, id);
        if is_counter && self.terms().as_variable(term).is_none() {
            let count = self.namesakes.entry(code.0.clone()).or_default();
            code.0 = primed(&code.0, std::mem::replace(count, *count + 1));
            if !self.is_vague {
                self.abbreviations.push((code.0.clone(), self.codes[&(term, holds)].clone()));
            }
        }
        if self.terms().sort(term) == Sort::Bool {
            let denial = code.0.strip_prefix("!\\").map(|rest| Code::atom(format!("\\{rest}")));
            self.codes.insert((term, !holds), denial.unwrap_or_else(|| code.prefixed("!")));
        }
        self.codes.insert((term, holds), code);
        // The arithmetic around a float is on its bits, so only a whole test of it is readable.
        self.is_vague = is_float(id);
    }
}
