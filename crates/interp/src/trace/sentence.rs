//! Says in one sentence what a step did.

use invar_ir::*;

use super::{Step, is_users};
use crate::machine::{Activation, Event, Machine};
use crate::memory::Kind;
use crate::value::{BlockId, Pointer};
use crate::words::{Names, count, list};

const MAX_CLAUSES: usize = 4;
const MAX_QUOTED_OUTPUT: usize = 40;

struct Narrator<'a> {
    machine: &'a Machine<'a>,
    program: &'a Program,
    names: Names<'a>,
    step: &'a Step<'a>,
}

/// Where a step is, and what it did. `output` ends in what it printed.
pub(super) fn describe(machine: &Machine, step: &Step, output: &[u8]) -> (Span, String) {
    let (program, names) = (machine.program, Names::new(machine));
    let narrator = Narrator { machine, program, names, step };
    let Some(origin) = step.origin else {
        let subject = &program.functions[names.subject];
        let start =
            narrator.entered().map(|(name, arguments)| format!("`{name}` starts{arguments}"));
        return (subject.span, start.unwrap_or_else(|| format!("`{}` starts", subject.name)));
    };
    let node = &program.functions[origin.function].nodes[origin.node];
    let mut clauses = Vec::new();
    let mut span = node.span;
    if let Some(callee) = step.returned_from {
        let name = &program.functions[callee].name;
        match origin.effect(program) {
            Some(Statement::Call { span: call, .. }) => {
                span = *call;
                clauses.push(format!("back from `{name}`"));
            }
            _ => clauses.push(format!("`{name}` has returned")),
        }
    }
    let mut effects: Vec<String> = Vec::new();
    for clause in step.events.iter().filter_map(|&event| narrator.event(event)) {
        if effects.len() > MAX_CLAUSES {
            break;
        } else if !effects.contains(&clause) {
            effects.push(clause);
        }
    }
    if effects.len() > MAX_CLAUSES {
        effects[MAX_CLAUSES] = "more changes".into();
    }
    if step.printed > 0 {
        let text = &output[output.len().saturating_sub(step.printed)..];
        let shown = String::from_utf8_lossy(&text[..text.len().min(MAX_QUOTED_OUTPUT)]);
        effects.push(format!(
            "{shown:?}{} is printed",
            if text.len() > MAX_QUOTED_OUTPUT { "…" } else { "" }
        ));
    }
    effects.extend(narrator.turn(origin.function));
    effects.extend(
        narrator.entered().map(|(name, arguments)| format!("`{name}` is called{arguments}")),
    );
    effects.extend(narrator.result());
    if clauses.is_empty() && effects.is_empty() {
        return (span, format!("`{}` runs", program.sources.excerpt(span).trim_end_matches(';')));
    }
    clauses.extend((!effects.is_empty()).then(|| list(&effects)));
    (span, clauses.join(", "))
}

fn writes(event: &Event, to: BlockId) -> bool {
    matches!(*event, Event::Stored { block, .. } if block == to)
}

impl Narrator<'_> {
    fn variable(
        &self,
        call: Option<&Activation>,
        variable: VarId,
    ) -> Option<(&str, Option<String>)> {
        let Variable { ty, storage, ref declaration } = self.program.variables[variable];
        let Declaration { name, c_type, .. } = declaration.as_ref()?;
        let cell = match storage {
            VariableStorage::Global { .. } => {
                self.machine.cells[self.machine.code.variables[variable] as usize]
            }
            VariableStorage::Local(function) => {
                let call = call.filter(|it| {
                    it.group.function == function && is_users(self.program, it.group)
                })?;
                call.variable(self.machine, variable)
            }
        };
        let value = self.machine.decode(cell, ty);
        Some((name, value.map(|value| self.names.value(self.machine, &value, ty, Some(*c_type)))))
    }

    fn event(&self, event: Event) -> Option<String> {
        let blocks = &self.machine.state.memory.blocks;
        let name = |block: BlockId| {
            self.names.root(blocks[block].kind).or_else(|| {
                (blocks[block].number > 0)
                    .then(|| self.names.label(self.machine, &Pointer::to(block)))
            })
        };
        let is_shown = |block: BlockId| match blocks[block].kind {
            Kind::Object(object) => {
                blocks[block].is_live && self.names.is_users(Place::Object(object))
            }
            _ => true,
        };
        match event {
            Event::Assigned { variable, depth }
                if self.names.is_users(Place::Variable(variable)) =>
            {
                let call = self
                    .machine
                    .activations()
                    .nth(self.machine.state.frames.len().saturating_sub(depth));
                Some(match self.variable(call.as_ref(), variable)? {
                    (name, Some(value)) => format!("`{name}` becomes {value}"),
                    (name, None) => format!("`{name}` has no value yet"),
                })
            }
            Event::Stored { block, offset, access, .. } if is_shown(block) => {
                let name = name(block)?;
                let scalar = access.filter(|_| blocks[block].is_live).and_then(|access| {
                    let (path, c_type) = self.names.path(blocks[block].kind, offset, access)?;
                    let value = self.machine.look().read(block, offset, access).ok()?;
                    let value = self.names.value(self.machine, &value, access.ty, Some(c_type));
                    Some(format!("`{name}{path}` becomes {value}"))
                });
                Some(scalar.unwrap_or_else(|| format!("`{name}` is written")))
            }
            Event::Created(block)
                if blocks[block].number == 0
                    && self.step.events.iter().any(|it| writes(it, block)) =>
            {
                None
            }
            Event::Created(block) if is_shown(block) => Some(match blocks[block].kind {
                Kind::Object(_) => format!("`{}` is declared", name(block)?),
                _ => format!(
                    "`{}` is allocated with {}",
                    name(block)?,
                    count(blocks[block].size, "byte")
                ),
            }),
            Event::Freed(block) => Some(format!("`{}` is freed", name(block)?)),
            _ => None,
        }
    }

    /// How the step's condition came out.
    fn turn(&self, function: FunctionId) -> Option<String> {
        let (nodes, exprs) = (&self.program.functions[function].nodes, &self.program.exprs);
        let (&(from, to), origin) = (self.step.turns.last()?, &nodes[self.step.origin?.node]);
        let written = self.program.sources.excerpt(origin.span);
        let is_negated = self.program.sources.text(origin.span).replace("!=", "").contains('!');
        let is_whole = !is_negated && self.entered().is_none();
        match nodes[from].exit {
            _ if origin.role != Role::Condition => None,
            Exit::Switch { value, .. } => {
                Some(format!("`{written}` is {}", self.machine.look().int(value).ok()?))
            }
            Exit::Branch { then, .. } if is_whole => Some(format!("`{written}` is {}", to == then)),
            // Lowering turns a negation into swapped targets, so only the test itself is known.
            Exit::Branch { condition, then, .. } => {
                Some(format!("`{}` is {}", self.program.to_c(exprs, condition)?, to == then))
            }
            _ => None,
        }
    }

    /// The function that the step went into, and its arguments.
    fn entered(&self) -> Option<(&str, String)> {
        let call =
            self.machine.activations().next().filter(|call| is_users(self.program, call.group))?;
        let function = &self.program.functions[call.group.function];
        let arguments = function.parameters.iter().filter_map(|&parameter| {
            let (name, value) = self.variable(Some(&call), parameter)?;
            let passed = self.names.passed_array(name).filter(|_| self.step.origin.is_none());
            // A pointer is no news where it is the name of what it points to.
            passed.or_else(|| Some(format!("`{name}` = {}", value.filter(|it| it != name)?)))
        });
        let arguments: Vec<String> = arguments.collect();
        let arguments = if arguments.is_empty() {
            String::new()
        } else {
            format!(" with {}", list(&arguments))
        };
        (self.machine.state.frames.len() > self.step.depth).then_some((&function.name, arguments))
    }

    /// What the running function is about to return.
    fn result(&self) -> Option<String> {
        let (machine, group) = (self.machine, self.machine.group());
        let is_returning =
            machine.is_at_mark() && machine.code.instructions[group.start as usize].flag;
        let function = Some(&self.program.functions[group.function]).filter(|_| is_returning)?;
        let value = function.nodes[group.node].exit.operand().and_then(|id| {
            let value = machine.look().value(id).ok()?;
            Some(format!(" {}", self.names.value(machine, &value, self.program.exprs[id].ty, None)))
        });
        Some(format!("`{}` returns{}", function.name, value.unwrap_or_default()))
    }
}
