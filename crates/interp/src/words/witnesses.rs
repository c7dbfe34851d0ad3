//! Finds the values that show why a condition is false.
//!
//! It follows the part that decides: the first false conjunct, the value at which a quantifier
//! fails, the body of a predicate.

use invar_ir::*;

use super::cells::chain;
use super::{Names, list};
use crate::eval::Evaluator;
use crate::given::chain_link;
use crate::value::Pointer;

const MAX_WITNESSES: usize = 5;
/// How many definitions inside each other are looked into.
const MAX_UNFOLDINGS: usize = 2;

struct Search<'s, 'a> {
    look: &'s Evaluator<'a>,
    names: Names<'a>,
    /// `i = 2`, for each quantifier on the way.
    choices: Vec<String>,
    /// The definition that the last of them is in.
    owner: Option<&'a str>,
    is_under_quantifier: bool,
    values: Vec<String>,
    /// The label that memory is read at, unless that is the present.
    label: Option<&'a str>,
    /// The definitions that are being looked into.
    unfolded: Vec<&'a str>,
}

/// The claim, followed by the values that make its condition false.
pub(super) fn witnessed(look: &Evaluator, claim: String, condition: ExprId) -> String {
    let names = Names::new(look.machine);
    let mut search = Search {
        look,
        names,
        choices: Vec::new(),
        owner: None,
        is_under_quantifier: false,
        values: Vec::new(),
        label: None,
        unfolded: Vec::new(),
    };
    search.visit(condition);
    let choices = if search.choices.is_empty() {
        String::new()
    } else {
        let owner = search.owner.map(|it| format!(" in `{it}`")).unwrap_or_default();
        format!(" for {}{owner}", list(&search.choices))
    };
    if search.values.is_empty() {
        claim + &choices
    } else {
        format!("{claim}{choices}: {}", list(&search.values))
    }
}

/// An expression in the user's names, unless it is a mere number.
pub(super) fn name(program: &Program, id: ExprId) -> Option<String> {
    let text = program.to_c(&program.exprs, id)?;
    text.contains(|it: char| it.is_alphabetic() || it == '_').then(|| format!("`{text}`"))
}

/// The value of an expression, as C.
pub(super) fn shown(look: &Evaluator, id: ExprId) -> Option<String> {
    let (program, names) = (look.machine.program, Names::new(look.machine));
    let c_type = match program.exprs[id].kind {
        ExprKind::Var(variable) => {
            program.variables[variable].declaration.as_ref().map(|it| it.c_type)
        }
        ExprKind::Load(address, access) => {
            let Pointer { base, offset } = look.pointer(address).ok()?;
            let kind = look.memory.blocks[base].kind;
            offset.try_into().ok().and_then(|at| names.path(kind, at, access)).map(|it| it.1)
        }
        _ => None,
    };
    Some(names.value(look.machine, &look.value(id).ok()?, program.exprs[id].ty, c_type))
}

impl<'a> Search<'_, 'a> {
    fn note(&mut self, name: Option<String>, id: ExprId) {
        // A pointer is no news where it is the name of what it points to.
        let witness =
            name.zip(shown(self.look, id)).filter(|(name, value)| name.trim_matches('`') != value);
        let witness = witness.map(|(name, value)| format!("{name} is {value}"));
        self.values.extend(witness.filter(|it| {
            let is_known = |known: &String| known == it || known.starts_with(&format!("{it} ->"));
            !self.values.iter().any(is_known) && self.values.len() < MAX_WITNESSES
        }));
    }

    /// Under a quantifier or in a definition, a load is named by the cell that it reads.
    fn load_name(&self, id: ExprId, address: ExprId, access: Access) -> Option<String> {
        let cell = || {
            let Pointer { base, offset } = self.look.pointer(address).ok()?;
            self.names.scalar_in(&self.look.memory.blocks[base], offset.try_into().ok()?, access)
        };
        let program = self.names.program;
        let written = program.to_c(&program.exprs, id);
        // Where pointers overlap, the cell may be named after another one than the user wrote.
        let is_alike = |cell: &String| {
            written.as_ref().is_none_or(|it| {
                it.split(['[', '-', '.']).next() == cell.split(['[', '-', '.']).next()
            })
        };
        let cell = cell()
            .filter(|cell| !self.unfolded.is_empty() || self.is_under_quantifier && is_alike(cell));
        let text = cell.or(written)?;
        Some(match self.label {
            None => format!("`{text}`"),
            Some("Pre" | "Old") => format!("`\\old({})`", text.replace("\\old(", "(")),
            Some(label) => format!("`\\at({text}, {label})`"),
        })
    }

    fn visit(&mut self, id: ExprId) {
        let (program, look) = (self.names.program, self.look);
        let Expr { ty, ref kind } = program.exprs[id];
        match *kind {
            ExprKind::Var(_) => self.note(name(program, id), id),
            ExprKind::Load(address, access) => {
                self.note(self.load_name(id, address, access), id);
                if !self.unfolded.is_empty() {
                    return;
                }
            }
            ExprKind::Logic(logic) => return self.logic(id, logic),
            // A `\dll` is first of all a list.
            ExprKind::Binary(BinaryOp::And, left, right) if self.is_heap_predicate(left) => {
                return self.visit(if look.truth(left).is_ok_and(|holds| holds) {
                    right
                } else {
                    left
                });
            }
            // The guards of a quantifier hold, and say nothing.
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right)
                if ty == Scalar::BOOL && self.is_under_quantifier =>
            {
                let decides = look.truth(left).is_ok_and(|holds| holds == (op == BinaryOp::Or));
                return self.visit(if decides { left } else { right });
            }
            _ => {}
        }
        for operand in kind.operands() {
            let is_address = !matches!(kind, ExprKind::Compare(..))
                && matches!(program.exprs[operand].kind, ExprKind::Var(_) | ExprKind::Load(..))
                && program.exprs[operand].ty == Scalar::Pointer;
            if !is_address {
                self.visit(operand);
            }
        }
    }

    fn is_heap_predicate(&self, id: ExprId) -> bool {
        let Program { exprs, theory, .. } = self.names.program;
        exprs.walk(id).any(|part| {
            matches!(exprs[part].kind, ExprKind::Logic(Logic::Bound(it)) if theory.bound[it].name.starts_with('#'))
        })
    }

    /// For a `\reach`, says where its links lead from its first argument.
    fn note_chain(&mut self, id: ExprId) {
        let (program, look) = (self.names.program, self.look);
        let ExprKind::Logic(Logic::Apply(definition, labels, arguments)) = program.exprs[id].kind
        else {
            return;
        };
        let (Some(HeapPredicate::Reach(cell, route)), Some(start)) = (
            &program.theory.definitions[definition].heap,
            program.exprs.arguments(arguments).next(),
        ) else {
            return;
        };
        let name = match program.exprs[start].kind {
            ExprKind::Load(address, access) => self.load_name(start, address, access),
            _ => name(program, start),
        };
        let (Some(name), Ok(value)) = (name, look.value(start)) else { return };
        let witness = look.at(labels[0], &mut || {
            let verb = if look.mark().is_some() { "was" } else { "is" };
            Ok(format!("{name} {verb} {}", chain(look, cell, chain_link(route), value.clone())))
        });
        if let Ok(witness) = witness {
            // It says more than the pointer's value alone.
            self.values.retain(|known| !witness.starts_with(known));
            self.values.extend((self.values.len() < MAX_WITNESSES).then_some(witness));
        }
    }

    fn visit_numbers(&mut self, arguments: Option<ExprId>) {
        let exprs = &self.names.program.exprs;
        exprs
            .arguments(arguments)
            .filter(|&it| exprs[it].ty != Scalar::Pointer)
            .for_each(|it| self.visit(it));
    }

    fn logic(&mut self, id: ExprId, logic: Logic) {
        let (program, look) = (self.names.program, self.look);
        match logic {
            Logic::Quantified(quantifier, variable, body) => {
                let BoundVariable { name, ty } = &program.theory.bound[variable];
                let is_built_in = name.starts_with('#');
                if is_built_in {
                    program.exprs.walk(body).for_each(|part| self.note_chain(part));
                }
                if let Ok(Some(value)) = look.witness(quantifier, variable, body) {
                    self.is_under_quantifier = true;
                    self.owner = self.unfolded.last().copied();
                    let shown = self.names.value(look.machine, &value, *ty, None);
                    self.choices.extend((!is_built_in).then(|| format!("`{name}` = {shown}")));
                    look.with_bound(variable, value, &mut || self.visit(body));
                }
            }
            Logic::At(label, operand) => {
                let outer = self.label;
                _ = look.at(label, &mut || {
                    self.label = look.mark().map(|mark| &*program.theory.marks[mark]);
                    self.visit(operand);
                    Ok(())
                });
                self.label = outer;
            }
            Logic::Apply(definition, ..)
                if program.theory.definitions[definition].heap.is_some() =>
            {
                self.note_chain(id);
            }
            Logic::Apply(definition, labels, arguments)
                if program.exprs[id].ty == Scalar::BOOL && self.unfolded.len() < MAX_UNFOLDINGS =>
            {
                self.unfolded.push(&program.theory.definitions[definition].name);
                _ = look.application(definition, labels, arguments).and_then(|application| {
                    look.inside(&application, &mut |body| {
                        self.visit(body);
                        Ok(())
                    })
                });
                self.unfolded.pop();
                self.visit_numbers(arguments);
            }
            Logic::Apply(definition, _, arguments) => {
                let own = &program.theory.definitions[definition].name;
                // The parameters of a `\sum` and its kin are not the user's.
                let whole = name(program, id).filter(|_| !own.starts_with('\\'));
                self.note(whole.or_else(|| Some(format!("`{own}(…)`"))), id);
                self.visit_numbers(arguments);
            }
            Logic::Bound(_) | Logic::Arguments(..) => {}
        }
    }
}
