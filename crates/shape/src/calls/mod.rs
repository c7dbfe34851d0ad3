//! Relational summaries of recursive procedures.
//!
//! A procedure's summary is a table from the local heaps at its entry to those at its exits, as in
//! Rinetzky, Sagiv and Yahav ("Interprocedural shape analysis for cutpoint-free programs", 2005), with
//! cutpoints. A call cuts out what it passes, adds that to the entries, and plugs each exit of its
//! entry back. An exit that is found later goes to every call that has been made, so one worklist
//! finds the fixpoint.
//!
//! The heaps have two vocabularies, as in Jeannet, Loginov, Reps and Sagiv ("A relational approach to
//! interprocedural shape analysis", 2004): ghost layers say how the present relates to an earlier
//! state. They compose summaries by a meet in three vocabularies, which tree automata over different
//! spanning trees do not have. Here the caller's ghost layers are passed with its cells instead, so an
//! exit is already the composition of the caller's relation with the callee's. A program that never
//! looks back has no ghosts at all.
//!
//! A callee with marks of its own would add a layer at each level. So such a call is analysed twice:
//! with its own layers alone, for its checks, and with its caller's alone, for its effect.

mod back_links;
mod cutting;
mod layers;
mod marks;

use std::rc::Rc;

use cutting::{Frame, Handover};
use invar_base::{HashMap, IndexMap, IndexSet};
use invar_ir::*;
pub use layers::{ENTRY, KEPT, Touch};
use marks::Marks;

use crate::abstraction::Table;
use crate::fixpoint::{Analysis, Event, Point};
use crate::heap::{Beyond, Root, State, Value};

/// What a function, and all that it may call, has to do with its callers.
#[derive(Default)]
struct Footprint {
    globals: IndexSet<Place>,
    has_marks: bool,
}

/// How a call is analysed.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Manner {
    function: FunctionId,
    /// The callers' marks, in the order of their layers.
    inherited: Vec<MarkId>,
    /// Its marks and its formulas are left to another analysis of the same call.
    is_for_effect: bool,
    /// It is for a watcher, and its entries have roots of their own.
    is_shown: bool,
}

/// The exits of one entry.
struct Row {
    manner: Manner,
    start: Point,
    exits: Table,
    callers: Vec<(Point, Frame)>,
}

/// The summaries of one pass.
#[derive(Default)]
pub struct Summaries {
    /// The entries, and the position of each one's row, which is the tag of its contexts.
    entries: IndexMap<Manner, (Table, Vec<u32>)>,
    rows: Vec<Row>,
    footprints: HashMap<FunctionId, Rc<Footprint>>,
    marks: Marks,
}

impl Footprint {
    fn of(program: &Program, function: FunctionId, work: &mut u64) -> Self {
        let (mut footprint, mut functions) = (Self::default(), IndexSet::from_iter([function]));
        let mut operands: Vec<ExprId> =
            program.theory.definitions.iter().flat_map(|it| it.body).collect();
        let (mut done, mut calls_pointers) = (0, false);
        while let Some(&function) = functions.get_index(done) {
            done += 1;
            for node in &program.functions[function].nodes {
                operands.extend(node.exit.operand());
                for statement in &node.statements {
                    operands.extend(statement.operands());
                    footprint.globals.extend(statement.target().map(Place::Variable));
                    match *statement {
                        Statement::Mark(_) => footprint.has_marks = true,
                        Statement::Call { callee: Callee::Direct(callee), .. } => {
                            _ = functions.insert(callee)
                        }
                        Statement::Call { .. } if !std::mem::replace(&mut calls_pointers, true) => {
                            functions.extend(program.exprs.iter().filter_map(|(_, expr)| {
                                match expr.kind {
                                    ExprKind::Function(callee) => Some(callee),
                                    _ => None,
                                }
                            }));
                        }
                        _ => {}
                    }
                }
            }
        }
        for part in operands.into_iter().flat_map(|operand| program.exprs.walk(operand)) {
            *work += 3;
            footprint.globals.extend(match program.exprs[part].kind {
                ExprKind::Var(variable) | ExprKind::Written(variable) => {
                    Some(Place::Variable(variable))
                }
                ExprKind::Object(object) => Some(Place::Object(object)),
                _ => None,
            });
        }
        footprint.globals.retain(|&place| match place {
            Place::Variable(id) => {
                matches!(program.variables[id].storage, VariableStorage::Global { .. })
            }
            Place::Object(id) => {
                matches!(program.objects[id].storage, ObjectStorage::Static { .. })
            }
        });
        footprint
    }

    fn has(&self, root: Root) -> bool {
        match root {
            Root::Variable(variable) => self.globals.contains(&Place::Variable(variable)),
            Root::Object(object) => self.globals.contains(&Place::Object(object)),
            _ => false,
        }
    }
}

impl Analysis<'_> {
    fn footprint(&mut self, function: FunctionId) -> Rc<Footprint> {
        let make = || Rc::new(Footprint::of(self.world.program, function, &mut self.work));
        Rc::clone(self.summaries.footprints.entry(function).or_insert_with(make))
    }

    /// Whether a function, or one that it may call, uses a global.
    pub fn uses(&mut self, function: FunctionId, root: Root) -> bool {
        self.footprint(function).has(root)
    }

    /// Makes a call of a function that is already running.
    pub(crate) fn call_by_summary(
        &mut self,
        point: Point,
        mut state: State,
        function: FunctionId,
        arguments: Vec<Value>,
    ) -> Result<(), Beyond> {
        let (program, footprint) = (self.world.program, self.footprint(function));
        let (inherited, was_for_effect) = self.marks_at(point);
        let handover = Handover {
            program,
            function,
            is_shared: &|root| footprint.has(root),
            counts: self.abstraction.settings.counts,
        };
        handover.pin(&mut state, arguments);
        self.release_at(point, true, &mut state);
        state.collect();
        let is_twofold = footprint.has_marks && !was_for_effect && !inherited.is_empty();
        let manner = Manner {
            function,
            inherited,
            is_for_effect: was_for_effect || is_twofold,
            is_shown: false,
        };
        for (entry, frame) in handover.cut(state)? {
            self.work += 8 * (entry.weight() + frame.weight());
            if is_twofold {
                let mut own = entry.clone();
                marks::forget(&mut own, 0);
                self.enter(
                    Manner {
                        function,
                        inherited: Vec::new(),
                        is_for_effect: false,
                        is_shown: false,
                    },
                    own,
                )?;
            }
            let tag = self.enter(manner.clone(), entry)?;
            let Row { exits, callers, .. } = &mut self.summaries.rows[tag as usize];
            self.work += 4 * callers.len() as u64;
            let caller = (point, frame);
            if !callers.contains(&caller) {
                let exits: Vec<State> = exits.states().cloned().collect();
                callers.push(caller.clone());
                exits.iter().try_for_each(|exit| self.give_back(&caller, exit))?;
            }
        }
        Ok(())
    }

    /// Has a function analysed from a state with its parameters, for its effect alone. Gives what
    /// to ask [`Self::exits`] for, once the analysis has run.
    pub fn summarise(&mut self, function: FunctionId, entry: State) -> Result<u32, Beyond> {
        self.enter(
            Manner { function, inherited: Vec::new(), is_for_effect: true, is_shown: true },
            entry,
        )
    }

    pub fn exits(&self, tag: u32) -> &Table {
        &self.summaries.rows[tag as usize].exits
    }

    /// Gives the tag of the entry that includes a state.
    fn enter(&mut self, manner: Manner, mut entry: State) -> Result<u32, Beyond> {
        self.abstraction.fold(&mut entry)?;
        let next = self.summaries.rows.len() as u32;
        let (entries, tags) = self.summaries.entries.entry(manner.clone()).or_default();
        let (index, has_changed) = entries.add(&entry, &mut self.abstraction, true)?;
        tags.extend((index == tags.len()).then_some(next));
        let (tag, entry) = (tags[index], has_changed.then(|| entries.get(index).clone()));
        if tag == next {
            let start = self.start(manner.function, Some(tag));
            self.summaries.rows.push(Row {
                manner,
                start,
                exits: Table::default(),
                callers: Vec::new(),
            });
        }
        // The exits so far stay, as those of a smaller entry.
        entry
            .into_iter()
            .for_each(|entry| self.schedule(self.summaries.rows[tag as usize].start, entry));
        Ok(tag)
    }

    /// Returns from the outermost call of a summary. `exit` has none of that call's own variables.
    pub(crate) fn leave_summary(
        &mut self,
        point: Point,
        tag: u32,
        mut exit: State,
    ) -> Result<(), Beyond> {
        self.release(point, &mut exit);
        self.abstraction.fold(&mut exit)?;
        let Row { exits, callers, .. } = &mut self.summaries.rows[tag as usize];
        let (index, has_changed) = exits.add(&exit, &mut self.abstraction, true)?;
        if has_changed {
            let (exit, callers) = (exits.get(index).clone(), callers.clone());
            callers.iter().try_for_each(|caller| self.give_back(caller, &exit))?;
        }
        Ok(())
    }

    fn give_back(&mut self, (call, frame): &(Point, Frame), exit: &State) -> Result<(), Beyond> {
        self.work += 6 * (exit.weight() + frame.weight());
        if let Some(state) = frame.plug(exit)? {
            self.observe(*call, Event::Returned { exit, after: &state });
            self.resume(*call, state);
        }
        Ok(())
    }
}
