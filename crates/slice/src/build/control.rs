//! A procedure's points, and their control dependences (Ferrante, Ottenstein and Warren, "The
//! program dependence graph and its use in optimization", 1987).
//!
//! These take no account of whether a loop ends. What may keep an execution from going on is
//! marked instead, and each criterion says which of that it wants.

use invar_ir::*;
use invar_transform::dominators::{NONE, dominators, frontiers};

use super::{Body, Builder};
use crate::flow::Flow;
use crate::graph::*;

impl Builder<'_> {
    pub(super) fn add_points(&mut self, id: ProcedureId) -> Body {
        let function = self.program.functions.get(id.index());
        let (flow, parameter_count) = match self.calls.choice(id) {
            Some(choice) => (Flow::of_choice(choice.targets.len()), choice.parameter_count),
            None => {
                let function = &self.program.functions[id.index()];
                (Flow::of_function(function), function.parameters.len())
            }
        };
        let entry = self.add_vertex(Kind::Entry(id), self.vertices.next_idx());
        let mut blocks = Vec::with_capacity(flow.len() + 1);
        for block in 0..flow.len() {
            let statements = match function {
                _ if block >= flow.exit => 0,
                Some(function) => function.nodes[block].statements.len(),
                None => usize::from(block > 0),
            };
            let vertex = self.add_vertex(Kind::Block, entry);
            self.depend(vertex, entry);
            for _ in 0..=statements {
                let step = self.add_vertex(Kind::Step, vertex);
                self.depend(step, vertex);
            }
            blocks.push(vertex);
        }
        blocks.push(self.vertices.next_idx());
        let parameters =
            (0..parameter_count).map(|_| self.add_vertex(Kind::Parameter, entry)).collect();
        let returned = self.add_vertex(Kind::Returned, entry);
        let procedure = &mut self.procedures[id];
        (procedure.entry, procedure.blocks) = (entry, blocks);
        (procedure.parameters, procedure.returned) = (parameters, returned);

        self.add_control(id, &flow);
        self.mark_stops(id, &flow, function);
        Body { procedure: id, flow, events: Vec::new() }
    }

    fn add_control(&mut self, id: ProcedureId, flow: &Flow) {
        let successors = flow.with_escapes();
        let post_dominators = dominators(flow.exit, &successors.reversed(), &successors);
        let node = |block| Some(flow.past_joins(block)).filter(|&it| it != flow.exit);
        let bypass = |&block: &usize| (block != NONE).then(|| node(block))?.map(NodeId::new);
        self.procedures[id].bypasses = post_dominators[..flow.exit].iter().map(bypass).collect();

        let frontiers = frontiers(&post_dominators, &successors);
        let entry = self.procedures[id].entry;
        let all_branches = frontiers.is_none().then(|| self.add_vertex(Kind::Merge, entry));
        for block in 0..flow.len() {
            let (vertex, exit) =
                (self.procedures[id].blocks[block], self.procedures[id].exit(block));
            for (index, &next) in successors[block].iter().enumerate() {
                let is_escape = index >= flow.successors[block].len();
                let next = self.procedures[id].blocks[next as usize];
                self.predecessors.push((next.raw(), (exit, is_escape)));
            }
            for &branch in frontiers.iter().flat_map(|frontiers| &frontiers[block]) {
                self.depend(vertex, self.procedures[id].exit(branch as usize));
            }
            if let Some(all_branches) = all_branches {
                self.depend(vertex, all_branches);
                if successors[block].len() > 1 {
                    self.depend(all_branches, exit);
                }
            }
        }
    }

    fn mark_stops(&mut self, id: ProcedureId, flow: &Flow, function: Option<&Function>) {
        let (procedure, Some(function)) = (&mut self.procedures[id], function) else { return };
        for &(sink, _) in &flow.escapes {
            self.vertices[procedure.exit(sink as usize)].stops = stops::ASSUMPTION;
        }
        // A loop that changes nothing waits for its condition, and so assumes it.
        let mut is_waiting = vec![false; flow.exit];
        for cycle in &flow.cycles {
            let mut statements = cycle.iter().flat_map(|&node| &function.nodes[node].statements);
            if statements.all(|it| matches!(it, Statement::Assume(_) | Statement::Check { .. })) {
                cycle.iter().for_each(|&node| is_waiting[node] = true);
            }
        }
        for &(latch, head) in &flow.back_edges {
            self.vertices[procedure.blocks[latch]].stops =
                stops::LOOP | if is_waiting[latch] { stops::ASSUMPTION } else { 0 };
            procedure.loop_heads.push(NodeId::new(head));
        }
    }
}
