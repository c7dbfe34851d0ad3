//! Rebuilds the memory that a precondition made the entry's caller pass in.

use std::fmt::Write;

use invar_interp::{Arrival, Home, MemberValue, PassedMember, PassedPointer, Region};
use invar_ir::spelling::{c_type, literal};
use invar_ir::{AllocationId, Scalar};

use super::Harness;

pub fn block_name(site: AllocationId) -> String {
    format!("invar_passed_{}", site.index())
}

fn cell_name(position: usize) -> String {
    format!("invar_cell{}", position + 1)
}

impl Harness<'_> {
    pub(super) fn make_passed_blocks(&mut self, arrival: &Arrival) {
        for block in &arrival.blocks {
            let name = block_name(block.site);
            let _ = writeln!(
                self.definitions,
                "\n/* What `{}` points into. */\nstatic char *{name};",
                super::comment(&block.name)
            );
            let _ = writeln!(self.preparation, "  {name} = __builtin_calloc({}, 1);", block.size);
        }
        for (position, cell) in arrival.heap.iter().enumerate() {
            let name = cell_name(position);
            let _ = writeln!(self.definitions, "\nstatic char *{name};");
            let _ = writeln!(self.preparation, "  {name} = __builtin_calloc({}, 1);", cell.size);
        }
        for (position, cell) in arrival.heap.iter().enumerate() {
            for PassedMember { name, offset, ty, value, .. } in &cell.members {
                let value = match value {
                    MemberValue::Cell(target) => cell_name(*target),
                    MemberValue::Plain(address) if *ty == Scalar::Pointer => {
                        format!("(void *){address}ul")
                    }
                    MemberValue::Plain(number) => literal(*ty, number),
                };
                let (cell, ty, name) = (cell_name(position), c_type(*ty), super::comment(name));
                let _ = writeln!(
                    self.preparation,
                    "  INVAR_PUT({cell}, {offset}, {ty}, {value}); /* {name} */"
                );
            }
        }
    }

    /// The address of a region, unless the harness cannot name it.
    fn region(&mut self, region: Region) -> Option<String> {
        match region {
            Region::Passed(site) => Some(block_name(site)),
            Region::Cell(position) => Some(cell_name(position)),
            Region::Object(object) => {
                let is_global =
                    self.program.symbols.globals.contains(&invar_ir::Place::Object(object));
                let name =
                    &self.program.objects[object].declaration.as_ref().filter(|_| is_global)?.name;
                self.globals.insert(name);
                Some(name.clone())
            }
        }
    }

    /// Sets the pointers that are in memory, and gives the arguments by their positions.
    pub(super) fn set_passed_pointers(&mut self, arrival: &Arrival) -> Vec<(usize, String)> {
        let mut arguments = Vec::new();
        for PassedPointer { name, home, target, offset, .. } in &arrival.pointers {
            let value = match *target {
                Some(region) => self.region(region).map(|start| format!("{start} + {offset}")),
                None => Some(format!("(void *){offset}ul")),
            };
            let place = match (*home, &value) {
                (Home::Parameter(position), Some(value)) => {
                    arguments.push((position, value.clone()));
                    continue;
                }
                (Home::Global(variable), _) => {
                    self.program.variables[variable].declaration.as_ref().map(|it| {
                        self.globals.insert(&it.name);
                        (it.name.clone(), 0)
                    })
                }
                (Home::Cell(region, offset), _) => self.region(region).map(|start| (start, offset)),
                (Home::Parameter(_), None) => None,
            };
            match place.zip(value) {
                Some(((start, offset), value)) => {
                    _ = writeln!(
                        self.preparation,
                        "  INVAR_PUT({start}, {offset}, void *, {value});"
                    )
                }
                None => _ = self.gaps.insert(format!("`{name}`")),
            }
        }
        arguments
    }
}
