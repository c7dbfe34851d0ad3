//! Which ghost layer stands for which `Mark`.
//!
//! The marks of the calls in progress have the layers from 1 up, outermost first. A mark that no
//! formula asks about has none, and one that is only asked what was live has no fields. A call's
//! layers are dropped when it returns.

use invar_base::HashMap;
use invar_ir::*;

use super::layers::KEPT;
use crate::fixpoint::{Analysis, ContextId, Point};
use crate::heap::{Layer, Root, State, Value};

/// From here on, a ghost root says that the layer with its number has been taken on every path.
const TAKEN: u32 = 1 << 15;

#[derive(Default)]
pub(super) struct Marks {
    /// For each mark that some formula asks about, whether that reads what blocks held.
    is_read: Option<HashMap<MarkId, bool>>,
    /// The marks that have layers, and how many of them are the callers'.
    of_context: HashMap<ContextId, (Vec<MarkId>, usize)>,
}

fn asked(program: &Program) -> HashMap<MarkId, bool> {
    let (exprs, mut is_read) = (&program.exprs, HashMap::default());
    let mut note = |label, reads: bool| {
        if let Label::Mark(mark) = label {
            *is_read.entry(mark).or_default() |= reads;
        }
    };
    for (_, expr) in exprs.iter() {
        match expr.kind {
            ExprKind::Logic(Logic::At(label, operand)) => {
                let reads =
                    |part| matches!(exprs[part].kind, ExprKind::Load(..) | ExprKind::Loadable(..));
                note(label, exprs.walk(operand).any(reads));
            }
            ExprKind::Logic(Logic::Apply(_, labels, _)) => {
                labels.into_iter().for_each(|it| note(it, true))
            }
            _ => {}
        }
    }
    is_read
}

/// Whether a root says that a layer has been taken.
pub(super) fn is_flag(root: Root) -> bool {
    matches!(root, Root::Ghost(number) if (TAKEN..TAKEN + 8).contains(&number))
}

/// Drops the layers of all but the first `kept` marks.
pub(super) fn forget(state: &mut State, kept: usize) {
    state.graph.drop_layers((1 << KEPT) - (2 << kept));
    state.roots.retain(|it| !is_flag(it.0) || it.0 <= Root::Ghost(TAKEN + kept as u32));
}

impl Analysis<'_> {
    fn is_read(&mut self, mark: MarkId) -> Option<bool> {
        let program = self.world.program;
        let is_read = self.summaries.marks.is_read.get_or_insert_with(|| {
            self.work += 2 * program.exprs.iter().len() as u64;
            asked(program)
        });
        is_read.get(&mark).copied()
    }

    /// Whether the formulas at a point are checked by another analysis of the same call.
    pub fn is_for_effect(&self, point: Point) -> bool {
        let tag = self.contexts[point.context].tag;
        tag.is_some_and(|tag| self.summaries.rows[tag as usize].manner.is_for_effect)
    }

    fn layered(&mut self, context: ContextId) -> (Vec<MarkId>, usize) {
        let known = &self.summaries.marks.of_context;
        let callers =
            std::iter::successors(Some(context), |&it| Some(self.contexts[it].caller?.context));
        let unknown: Vec<ContextId> = callers.take_while(|it| !known.contains_key(it)).collect();
        for &id in unknown.iter().rev() {
            let crate::fixpoint::Context { function, caller, tag, .. } = self.contexts[id];
            let manner = tag.map(|tag| &self.summaries.rows[tag as usize].manner);
            let mut marks = match caller {
                Some(call) => self.summaries.marks.of_context[&call.context].0.clone(),
                None => manner.map(|it| it.inherited.clone()).unwrap_or_default(),
            };
            let (inherited, is_for_effect) =
                (marks.len(), manner.is_some_and(|it| it.is_for_effect));
            let nodes =
                self.world.program.functions[function].nodes.iter().filter(|_| !is_for_effect);
            for statement in nodes.flat_map(|node| &node.statements) {
                self.work += 1;
                if let Statement::Mark(mark) = *statement
                    && marks.len() + 1 < usize::from(KEPT)
                    && !marks.contains(&mark)
                    && self.is_read(mark).is_some()
                {
                    marks.push(mark);
                }
            }
            self.summaries.marks.of_context.insert(id, (marks, inherited));
        }
        self.summaries.marks.of_context[&context].clone()
    }

    /// The marks that have layers at a point, and whether it [is for effect](Self::is_for_effect).
    pub(super) fn marks_at(&mut self, point: Point) -> (Vec<MarkId>, bool) {
        if self.world.program.theory.marks.is_empty() {
            return (Vec::new(), self.is_for_effect(point));
        }
        (self.layered(point.context).0, self.is_for_effect(point))
    }

    /// The layers that formulas can read in a state, each with its mark.
    pub fn layers_at(&mut self, point: Point, state: &State) -> Vec<(MarkId, Layer)> {
        let (marks, is_for_effect) = self.marks_at(point);
        let is_taken =
            |layer: Layer| *state.get(Root::Ghost(TAKEN + u32::from(layer))) != Value::Unwritten;
        marks.into_iter().zip(1..).filter(|it| !is_for_effect && is_taken(it.1)).collect()
    }

    /// Runs a `Mark`.
    pub(crate) fn mark(&mut self, point: Point, state: &mut State, mark: MarkId) {
        let (marks, inherited) = self.layered(point.context);
        if let Some(position) =
            marks.iter().position(|&it| it == mark).filter(|&it| it >= inherited)
        {
            let layer = position as Layer + 1;
            self.work += 30 * state.weight();
            state.graph.take_layer(layer, self.is_read(mark) == Some(true));
            state.set(Root::Ghost(TAKEN + u32::from(layer)), Value::Any);
        }
    }

    /// Drops the layers of the call that is returning.
    pub(crate) fn unmark(&mut self, point: Point, state: &mut State) {
        if !self.world.program.theory.marks.is_empty() {
            let (marks, inherited) = self.layered(point.context);
            if marks.len() > inherited {
                self.work += 20 * state.weight();
                forget(state, inherited);
            }
        }
    }
}
