//! What each statement reads, writes, calls and checks.

use invar_ir::*;

use super::{Body, Builder, Event};
use crate::effects::{Effect, Location};
use crate::graph::*;

fn stops_of(kind: CheckKind) -> u8 {
    use CheckKind::*;
    match kind {
        Assertion | ReachError | Precondition | Postcondition | Invariant | Variant | Behaviors => {
            stops::CLAIM
        }
        _ => stops::GUARD,
    }
}

impl Builder<'_> {
    /// Returns the work.
    pub(super) fn add_steps(&mut self, body: &mut Body, block: usize) -> u64 {
        let (id, before) = (body.procedure, body.events.len());
        match self.program.functions.get(id.index()) {
            _ if !body.flow.is_reached(block) => {}
            Some(function) => self.add_node(body, function, block),
            None if block > 0 => self.add_chosen_call(body, block),
            None => {}
        }
        10 + 8 * (body.events.len() - before) as u64
    }

    fn add_node(&mut self, body: &mut Body, function: &Function, block: usize) {
        let (id, node) = (body.procedure, &function.nodes[block]);
        for (index, &parameter) in function.parameters.iter().enumerate().take_while(|_| block == 0)
        {
            self.effects.found.push((Location::Variable(parameter), Effect::Overwrite));
            self.record(body, block, self.procedures[id].parameters[index]);
        }
        for (index, statement) in node.statements.iter().enumerate() {
            let step = self.procedures[id].statement(block, index);
            if let Statement::Call { .. } = statement {
                self.add_call(body, block, step, statement);
                continue;
            }
            self.effects.statement(statement);
            self.record(body, block, step);
            self.vertices[step].stops = match *statement {
                Statement::Assume(_) => stops::ASSUMPTION,
                Statement::Check { check, .. } => {
                    self.checks.push((check.raw(), step.raw()));
                    stops_of(self.program.checks[check].kind)
                }
                Statement::Unsupported { check, effect } => {
                    self.checks.push((check.raw(), step.raw()));
                    self.is_incomplete |= effect == UnknownEffect::Everything;
                    stops::UNSUPPORTED
                }
                _ => 0,
            };
        }
        let exit = self.procedures[id].exit(block);
        if let Some(operand) = node.exit.operand().filter(|_| !matches!(node.exit, Exit::Halt(_))) {
            self.effects.expr(operand);
            self.record(body, block, exit);
        }
        if let Exit::Return(Some(_)) = node.exit {
            self.depend(self.procedures[id].returned, exit);
        }
    }

    /// Makes the effects that have been found those of a vertex.
    fn record(&mut self, body: &mut Body, block: usize, vertex: Vertex) {
        for (location, effect) in self.effects.found.drain(..) {
            let location = LocationId::new(self.locations.insert_full(location).0);
            match effect {
                Effect::Read => self.readers.push((location.raw(), body.procedure.raw())),
                _ => self.writers.push((location.raw(), vertex.raw())),
            }
            body.events.push((block as u32, Event::Access(vertex, location, effect)));
        }
    }

    fn add_call(&mut self, body: &mut Body, block: usize, call: Vertex, statement: &Statement) {
        let (Some(id), &Statement::Call { result, callee, ref arguments, .. }) =
            (self.calls.callee(statement), statement)
        else {
            return;
        };
        if let Callee::Pointer { target, mismatch } = callee {
            self.effects.expr(target);
            self.record(body, block, call);
            self.checks.push((mismatch.raw(), call.raw()));
            if self.calls.choice(id).is_some_and(|choice| choice.is_wild) {
                self.wild_calls.push(call);
            }
        }
        let mut actuals = Vec::new();
        for &argument in arguments {
            let vertex = self.add_vertex(Kind::Argument, call);
            self.effects.expr(argument);
            self.record(body, block, vertex);
            actuals.push(vertex);
        }
        let vertex = self.link_call(body, block, call, id, &actuals);
        self.effects.found.extend(result.map(|it| (Location::Variable(it), Effect::Overwrite)));
        self.record(body, block, vertex);
    }

    /// A choice passes its parameters on, and makes all its calls if it makes any.
    fn add_chosen_call(&mut self, body: &mut Body, block: usize) {
        let Some(choice) = self.calls.choice(body.procedure) else { return };
        let callee = ProcedureId::new(choice.targets[block - 1].index());
        let own = &self.procedures[body.procedure];
        let (call, returned, actuals) =
            (own.statement(block, 0), own.returned, own.parameters.clone());
        let result = self.link_call(body, block, call, callee, &actuals);
        self.depend(returned, result);
    }

    /// Returns the vertex of its result.
    fn link_call(
        &mut self,
        body: &mut Body,
        block: usize,
        call: Vertex,
        callee: ProcedureId,
        actuals: &[Vertex],
    ) -> Vertex {
        self.vertices[call].kind = Kind::Call(callee);
        // Each cycle of calls has one whose callee was numbered no earlier than its caller.
        if self.procedures[callee].entry >= self.procedures[body.procedure].entry {
            self.vertices[call].stops = stops::LOOP;
        }
        self.procedures[callee].callers.push(call);
        for (index, &actual) in actuals.iter().enumerate() {
            self.bind(call, self.procedures[callee].parameters[index], actual);
        }
        body.events.push((block as u32, Event::Call(call, callee)));
        let result = self.add_vertex(Kind::Result, call);
        self.depend(result, call);
        self.depend(result, self.procedures[callee].returned);
        result
    }
}
