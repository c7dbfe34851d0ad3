//! Turns what a pass does into the steps of a recording.

use invar_base::{IndexMap, IndexSet};
use invar_ir::{FunctionId, NodeId, Origin, Program, Role, Span};
use invar_report::{HeapDrawing, HeapNode, HeapStep, HeapStepKind};

use super::picture::Painter;
use crate::fixpoint::Event;
use crate::heap::{Base, NOW, State};

const MOST_STEPS: usize = 500;
/// How many states are kept for one point, and for all.
const MOST_AT_POINT: usize = 2_000;
const MOST_STATES: usize = 20_000;

/// Each different drawing, once.
#[derive(Default)]
pub struct Gallery(pub IndexSet<HeapDrawing>);

impl Gallery {
    pub fn hang(&mut self, drawing: HeapDrawing) -> u32 {
        self.0.insert_full(drawing).0 as u32
    }
}

pub struct Recorder<'a> {
    program: &'a Program,
    pub gallery: Gallery,
    pub steps: Vec<HeapStep>,
    pub truncated: bool,
    /// The states at the start of each of the user's statements and functions.
    pub reached: IndexMap<(FunctionId, NodeId), Vec<State>>,
    /// Some of those were left out.
    pub has_overflowed: bool,
    states: usize,
    /// The state that the last step gave, with the ids of its nodes.
    latest: Option<(State, Vec<u32>)>,
}

/// For a state that no other drawing is to be compared with.
pub fn plain_ids(state: &State) -> Vec<u32> {
    (0..state.graph.nodes.len() as u32).collect()
}

/// Gives each node of `after` the id of the node of `before` that the same pointers lead to, or else
/// a new one. A step that `keeps_indices` needs no search.
fn follow(before: &State, ids: &[u32], after: &State, keeps_indices: bool) -> Vec<u32> {
    let mut found: Vec<Option<u32>> = vec![None; after.graph.nodes.len()];
    let node = |base: Option<Base>| base.and_then(Base::node);
    let mut pairs: Vec<(Option<usize>, Option<usize>)> = match keeps_indices {
        true => (0..ids.len().min(found.len())).map(|it| (Some(it), Some(it))).collect(),
        false => after
            .roots
            .iter()
            .map(|it| (node(before.get(it.0).base()), node(it.1.base())))
            .collect(),
    };
    let mut done = 0;
    while let Some(&pair) = pairs.get(done) {
        done += 1;
        let (Some(old), Some(new)) = pair else { continue };
        if found[new].is_some() || found.contains(&Some(ids[old])) {
            continue;
        }
        found[new] = Some(ids[old]);
        if let (Some(old), Some(new)) =
            (before.graph.nodes[old].as_block(), after.graph.nodes[new].as_block())
        {
            let was = |it: &crate::heap::Field| node(old.read(it.layer, it.offset, it.size).base());
            pairs.extend(
                new.fields
                    .iter()
                    .filter(|_| !keeps_indices)
                    .map(|it| (was(it), node(it.value.base()))),
            );
        }
    }
    let mut unused = (0..).filter(|id| !ids.contains(id));
    found.into_iter().filter_map(|id| id.or_else(|| unused.next())).collect()
}

impl<'a> Recorder<'a> {
    pub fn new(program: &'a Program) -> Self {
        let (gallery, steps, reached) = Default::default();
        Self {
            program,
            gallery,
            steps,
            truncated: false,
            reached,
            has_overflowed: false,
            states: 0,
            latest: None,
        }
    }

    pub fn note(&mut self, function: FunctionId, id: NodeId, event: Event) {
        let own = &self.program.functions[function];
        if own.origin != Origin::User {
            return;
        }
        let (span, is_start) = (own.nodes[id].span, id == invar_ir::Function::ENTRY);
        let (kind, before, after) = match event {
            Event::Reached(state) => {
                let is_given = self.program.entries.iter_enumerated().any(|(entry, it)| {
                    it.subject == function && self.program.given_heap(entry).is_some()
                });
                if is_start || own.nodes[id].role != Role::Hidden {
                    self.keep(function, id, state);
                }
                if !(is_start && is_given) {
                    return;
                }
                (HeapStepKind::Assume, state, state)
            }
            Event::Opened { before, after } => (HeapStepKind::Materialise, before, after),
            // At a function's header, values are only saved for `\old`.
            Event::Updated { .. } if span == own.span => return,
            Event::Updated { before, after, .. } => (HeapStepKind::Update, before, after),
            Event::Returned { exit, after } => (HeapStepKind::Call, exit, after),
            Event::Folded { before, after } => (HeapStepKind::Merge, before, after),
            Event::Joined { added, result, has_changed: true } => {
                (HeapStepKind::Join, added, result)
            }
            Event::Joined { added, result, .. } => (HeapStepKind::Stable, added, result),
        };
        self.truncated |= self.steps.len() >= MOST_STEPS;
        if !self.truncated {
            self.step(kind, function, span, before, after);
        }
    }

    fn keep(&mut self, function: FunctionId, node: NodeId, state: &State) {
        let states = self.reached.entry((function, node)).or_default();
        let has_room = states.len() < MOST_AT_POINT && self.states < MOST_STATES;
        self.has_overflowed |= !has_room;
        self.states += usize::from(has_room);
        states.extend(has_room.then(|| state.clone()));
    }

    fn step(
        &mut self,
        kind: HeapStepKind,
        function: FunctionId,
        span: Span,
        before: &State,
        after: &State,
    ) {
        use HeapStepKind::*;
        let painter = Painter { program: self.program, function, layer: NOW, shows_changes: false };
        let old_ids = match &self.latest {
            Some((latest, ids)) if kind != Call => {
                follow(latest, ids, before, latest.graph.nodes == before.graph.nodes)
            }
            _ => plain_ids(before),
        };
        let new_ids = follow(before, &old_ids, after, matches!(kind, Materialise | Update));
        let (old, new) = (painter.draw(before, &old_ids), painter.draw(after, &new_ids));
        let is_as_it_was = |node: &HeapNode| old.nodes.contains(node);
        let changed: Vec<u32> =
            new.nodes.iter().filter(|it| !is_as_it_was(it)).map(|it| it.id).collect();
        let is_idle = match kind {
            Update => old.nodes == new.nodes && old.variables == new.variables,
            Merge => old.nodes == new.nodes,
            _ => false,
        };
        if is_idle {
            return;
        }
        let code = self.program.sources.excerpt(span);
        let sentence = match kind {
            Assume => "This is one of the heaps that the function starts from.".into(),
            Materialise => {
                format!("`{code}` needs a cell of a summary node, so that cell is taken out.")
            }
            Update if changed.is_empty() => format!("`{code}` moves a pointer."),
            Update => format!("`{code}` changes the marked node."),
            Merge => "The cells that no variable points to are merged into summary nodes.".into(),
            Join if old == new => {
                "This heap is new at the loop's head, so the body runs from it.".into()
            }
            Join => {
                "This heap is joined with one of the same shape, and the body runs again.".into()
            }
            Stable => "The loop's head already has this heap, so it adds nothing.".into(),
            Call => {
                format!("A case of the callee's summary is put back into the heap of `{code}`.")
            }
        };
        let (location, name) =
            (self.program.sources.locate(span), &self.program.functions[function].name);
        let old = Vec::from_iter((kind != Assume).then(|| self.gallery.hang(old)));
        let new = self.gallery.hang(new);
        // The cases of one materialisation come one after the other.
        match self.steps.last_mut() {
            Some(last)
                if matches!(kind, Materialise | Assume)
                    && (last.kind, &last.location, &last.before) == (kind, &location, &old) =>
            {
                last.after.extend((!last.after.contains(&new)).then_some(new));
                last.changed.extend(
                    changed.into_iter().filter(|it| !last.changed.contains(it)).collect::<Vec<_>>(),
                );
                if kind == Assume && last.after.len() > 1 {
                    last.sentence = "These are heaps that the function starts from.".into();
                }
            }
            _ => {
                let (function, before, after) = (name.clone(), old, vec![new]);
                self.steps.push(HeapStep {
                    kind,
                    function,
                    location,
                    sentence,
                    before,
                    after,
                    changed,
                });
            }
        }
        self.latest = Some((after.clone(), new_ids));
    }
}
