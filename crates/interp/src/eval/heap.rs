//! The heap predicates, and the quantifiers that range over cells.

use std::rc::Rc;

use invar_base::IndexSet;
use invar_ir::*;

use super::formula::{Application, UNDECIDED, decided};
use super::{Evaluated, Evaluator};
use crate::memory::Kind;
use crate::value::{BlockId, Pointer, Value};

/// The cells that a route leads to from one cell.
#[derive(Default)]
pub(super) struct Reached {
    cells: IndexSet<BlockId>,
    /// Some link on the way had no value, so there may be more.
    is_partial: bool,
}

impl Evaluator<'_> {
    /// The block that a value is the start of, if that is a cell in the state that is being read.
    pub fn as_cell(&self, cell: &CellType, value: &Value) -> Option<BlockId> {
        let Value::Pointer(Pointer { base, offset }) = value else { return None };
        let block = &self.memory.blocks[*base];
        let Kind::Allocated(site) = block.kind else { return None };
        let is_whole = offset.is_zero() && block.size == cell.size && !block.is_read_only;
        (is_whole
            && self.is_live(block)
            && cell.is_made_by(&self.machine.program.allocations[site]))
        .then_some(*base)
    }

    /// All cells that a variable can be a witness at, if its quantifier is guarded.
    pub(super) fn guarded_cells(
        &self,
        quantifier: Quantifier,
        variable: BoundId,
        body: ExprId,
    ) -> Evaluated<Option<Vec<Value>>> {
        let theory = &self.machine.program.theory;
        let Some((cell, label)) = theory.cell_guard(self.exprs, quantifier, variable, body) else {
            return Ok(None);
        };
        self.work.set(self.work.get() + self.memory.blocks.len() as u64);
        self.at(label, &mut || {
            let starts = self.memory.blocks.indices().map(|id| Value::Pointer(Pointer::to(id)));
            Ok(Some(starts.filter(|start| self.as_cell(cell, start).is_some()).collect()))
        })
    }

    pub(super) fn heap_predicate(
        &self,
        predicate: &HeapPredicate,
        application: &Application,
    ) -> Evaluated<Value> {
        let outer = self.when.replace(application.labels[0]);
        let holds = match predicate {
            HeapPredicate::Cell(cell) => {
                Ok(self.as_cell(cell, &application.arguments[0]).is_some())
            }
            HeapPredicate::Reach(cell, route) => self.reaches(cell, route, application),
        };
        self.when.set(outer);
        holds.map(Value::truth)
    }

    /// A quantifier asks of one start for each cell, so what that leads to is remembered.
    fn reaches(
        &self,
        cell: &CellType,
        route: &PathPattern,
        asked: &Application,
    ) -> Evaluated<bool> {
        let [Some(from), Some(to)] = [0, 1].map(|at| self.as_cell(cell, &asked.arguments[at]))
        else {
            return Ok(false);
        };
        let key = (asked.definition, asked.labels[0], from);
        let known = self.scope.borrow().reached.get(&key).cloned();
        let reached = match known {
            Some(reached) => reached,
            None => {
                let mut reached = Reached::default();
                reached.cells =
                    self.along(cell, route, [from].into_iter().collect(), &mut reached.is_partial)?;
                self.scope.borrow_mut().reached.entry(key).or_insert(Rc::new(reached)).clone()
            }
        };
        match reached.cells.contains(&to) {
            false if reached.is_partial => Err(UNDECIDED),
            holds => Ok(holds),
        }
    }

    /// Where a route leads from any of some cells.
    fn along(
        &self,
        cell: &CellType,
        route: &PathPattern,
        mut starts: IndexSet<BlockId>,
        is_partial: &mut bool,
    ) -> Evaluated<IndexSet<BlockId>> {
        self.work.set(self.work.get() + 2 * starts.len() as u64 + 1);
        self.afford()?;
        let mut ends = IndexSet::default();
        match route {
            PathPattern::Link(offset) => {
                for start in starts {
                    let next = decided(self.read(start, *offset, Access::whole(Scalar::Pointer)))?;
                    *is_partial |= next.is_none();
                    ends.extend(next.and_then(|next| self.as_cell(cell, &next)));
                }
            }
            PathPattern::Sequence(parts) => {
                ends = starts;
                for part in parts {
                    ends = self.along(cell, part, ends, is_partial)?;
                }
            }
            PathPattern::Either(parts) => {
                for part in parts {
                    ends.extend(self.along(cell, part, starts.clone(), is_partial)?);
                }
            }
            PathPattern::Repeated(part) => {
                while !starts.is_empty() {
                    ends.extend(&starts);
                    starts = self.along(cell, part, starts, is_partial)?;
                    starts.retain(|next| !ends.contains(next));
                }
            }
        }
        Ok(ends)
    }
}
