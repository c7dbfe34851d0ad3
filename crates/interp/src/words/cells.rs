//! Shows linked cells: `a = cell1 -> cell2 -> NULL`.

use invar_base::IndexSet;
use invar_ir::*;

use super::{Names, count};
use crate::eval::Evaluator;
use crate::given::{MemberValue, PassedCell, PassedMember};
use crate::value::{NOWHERE, Value, low_bits};

const MAX_SHOWN_CELLS: usize = 16;
const DANGLING: &str = "a pointer to nothing";

pub(super) fn cell_name(position: usize) -> String {
    format!("cell{}", position + 1)
}

fn spell(PassedMember { ty, value, .. }: &PassedMember) -> String {
    match (value, ty) {
        (MemberValue::Cell(position), _) => cell_name(*position),
        (MemberValue::Plain(address), Scalar::Pointer) if address.is_zero() => "NULL".into(),
        (MemberValue::Plain(_), Scalar::Pointer) => DANGLING.into(),
        (MemberValue::Plain(bits), Scalar::Float(format)) => format.to_c(low_bits(bits)),
        (MemberValue::Plain(number), _) => number.to_string(),
    }
}

/// Puts the given cells into words, and says each thing once.
pub(super) struct Chains<'a> {
    cells: &'a [PassedCell],
    /// The cells whose link along a chain has been shown.
    followed: IndexSet<usize>,
}

impl<'a> Chains<'a> {
    pub fn new(cells: &'a [PassedCell]) -> Self {
        Self { cells, followed: IndexSet::default() }
    }

    /// A cell and those after it, up to one that has been shown.
    pub fn from(&mut self, mut position: usize) -> String {
        let mut text = cell_name(position);
        while let Some(link) = self.cells[position].members.iter().find(|it| it.is_chain)
            && self.followed.insert(position)
        {
            if self.followed.len() > MAX_SHOWN_CELLS {
                return text + " -> …";
            }
            text += &format!(" -> {}", spell(link));
            let MemberValue::Cell(next) = link.value else { break };
            position = next;
        }
        text
    }

    /// What the chains have left out, as names and values.
    pub fn rest(&self) -> Vec<(String, String)> {
        let mut rest = Vec::new();
        for (position, cell) in self.cells.iter().enumerate().take(MAX_SHOWN_CELLS) {
            let is_new = |it: &&PassedMember| !it.is_chain || !self.followed.contains(&position);
            let members = cell.members.iter().filter(is_new);
            let members: Vec<_> =
                members.map(|it| format!(".{} = {}", it.name, spell(it))).collect();
            if !members.is_empty() {
                rest.push((
                    format!("*{}", cell_name(position)),
                    format!("{{{}}}", members.join(", ")),
                ));
            }
        }
        if self.cells.len() > MAX_SHOWN_CELLS {
            rest.push(("the heap".into(), count(self.cells.len(), "cell")));
        }
        rest
    }
}

/// Where a link leads from a pointer, in the state that is being read.
pub(super) fn chain(look: &Evaluator, cell: &CellType, link: Option<u64>, mut at: Value) -> String {
    let (names, mut seen, mut parts) = (Names::new(look.machine), IndexSet::default(), Vec::new());
    loop {
        let name = names.value(look.machine, &at, Scalar::Pointer, None);
        let Some(block) = look.as_cell(cell, &at) else {
            parts.push(match at.base() {
                Some(NOWHERE) => DANGLING.into(),
                _ if name == "NULL" => name,
                _ => format!("{name} (no cell)"),
            });
            break;
        };
        parts.push(name);
        let Some(link) = link.filter(|_| seen.insert(block)) else { break };
        match look.read(block, link, Access::whole(Scalar::Pointer)) {
            Ok(next) if parts.len() < MAX_SHOWN_CELLS => at = next,
            _ => return parts.join(" -> ") + " -> …",
        }
    }
    parts.join(" -> ")
}
