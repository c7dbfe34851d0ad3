//! The program's own expressions, for terms that say little by themselves: what is read through a
//! pointer that the caller gave, or computed from floats.

use invar_ir::{ExprId, ExprKind, Place, PointerFact, Scalar};
use invar_smt::terms::{Sort, TermId};

use super::names::{primed, users};
use super::{Binding, Code, Wording};
use crate::Encoder;
use crate::value::Value;

/// A term with a longer text is shown as an expression that it comes from.
const LONGEST_PREFERRED: usize = 80;

impl Encoder<'_> {
    /// From now on, remembers which expressions terms come from, for a better [`Wording`].
    pub fn remember_sources(&mut self) {
        self.sources.get_or_insert_default();
    }

    /// One of the program's conditions as C, unless it speaks of a temporary.
    pub fn spell(&self, condition: ExprId) -> Option<String> {
        spelling(self.program, condition).map(|code| code.at_least(Binding::And))
    }

    pub(crate) fn note_source(&mut self, value: Value, id: ExprId) {
        let is_pointer = self.program.exprs[id].ty == Scalar::Pointer;
        let (term, holds) =
            self.terms.polarity(if is_pointer { value.base } else { value.number.term });
        if let Some(sources) = self.sources.as_mut().filter(|_| !self.terms.is_constant(term)) {
            // A temporary has no name, and what is computed from it may have.
            if !sources.contains_key(&term) && spelling(self.program, id).is_some() {
                sources.insert(term, (id, holds));
            }
        }
    }
}

fn spelling(program: &invar_ir::Program, id: ExprId) -> Option<Code> {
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
    pub(super) fn prefer_source(&mut self, term: TermId) {
        let (program, sources) = (self.encoder.program, self.encoder.sources.as_ref());
        let Some(&(id, holds)) = sources.and_then(|sources| sources.get(&term)) else { return };
        let is_float = |operand| matches!(program.exprs[operand].ty, Scalar::Float(_));
        let is_wanted = self.is_vague
            || self.code(term).0.len() > LONGEST_PREFERRED
            || program.exprs[id].kind.operands().any(is_float);
        // Arithmetic is worded from its operands, whose primes tell the old values from the new.
        let kind = &program.exprs[id].kind;
        let is_holder = matches!(kind, ExprKind::Var(_) | ExprKind::Load(..));
        let is_opaque = |part| !program.exprs[part].ty.is_integer();
        let is_wanted = is_wanted
            && (is_holder || program.exprs.has_logic(id) || program.exprs.walk(id).any(is_opaque));
        let Some(mut code) = spelling(program, id).filter(|_| is_wanted) else { return };
        let is_counter = matches!(kind, ExprKind::Var(_)) && !is_opaque(id);
        if is_counter && self.terms().as_variable(term).is_none() {
            let count = self.namesakes.entry(code.0.clone()).or_default();
            code.0 = primed(&code.0, std::mem::replace(count, *count + 1));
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
