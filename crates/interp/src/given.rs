//! The cells that an entry was given, read off when its function is called.
//!
//! They are numbered as a reader meets them: from each pointer in turn, along the links.

use invar_base::{IndexSet, Int};
use invar_ir::*;

use crate::machine::Machine;
use crate::memory::Kind;
use crate::value::{BlockId, Pointer, Value};

#[derive(Clone, Debug)]
pub struct PassedCell {
    /// Tells its block from all others of the run.
    pub(crate) number: u32,
    pub size: u64,
    pub members: Vec<PassedMember>,
}

#[derive(Clone, Debug)]
pub struct PassedMember {
    pub name: String,
    pub offset: u64,
    pub ty: Scalar,
    pub value: MemberValue,
    /// Some contract follows it any number of times, and follows no other link with it.
    pub(crate) is_chain: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MemberValue {
    /// As [`Inputs`] hold a number. For a pointer it is the address, at which there is no object.
    Plain(Int),
    /// By its position.
    Cell(usize),
}

/// The given cells that come from a site.
pub(crate) fn cells_from(program: &Program, kind: Kind) -> Option<&GivenCells> {
    let mut all = program.theory.heaps.iter().flat_map(|heap| &heap.types);
    all.find(|cells| kind == Kind::Allocated(cells.site))
}

/// Whether a block is the builder's own table, which users do not see.
pub(crate) fn is_table(program: &Program, kind: Kind) -> bool {
    let builders = program.theory.heaps.iter().map(|heap| &program.functions[heap.builder]);
    let mut statements = builders.flat_map(|it| &it.nodes).flat_map(|node| &node.statements);
    cells_from(program, kind).is_none()
        && statements.any(
            |it| matches!(*it, Statement::Allocate { site, .. } if kind == Kind::Allocated(site)),
        )
}

/// The link that a route only repeats: `next*` or `next+`.
pub(crate) fn chain_link(route: &PathPattern) -> Option<u64> {
    match route {
        PathPattern::Link(link) => Some(*link),
        PathPattern::Repeated(part) => chain_link(part),
        PathPattern::Sequence(parts) => {
            let link = chain_link(parts.first()?)?;
            parts.iter().all(|part| chain_link(part) == Some(link)).then_some(link)
        }
        PathPattern::Either(_) => None,
    }
}

/// `roots` are the blocks that the caller's pointers are in.
pub(crate) fn survey(machine: &Machine, roots: &[BlockId]) -> Vec<PassedCell> {
    let (program, blocks) = (machine.program, &machine.state.memory.blocks);
    let value = |block: BlockId, member: &GivenMember| {
        machine.look().read(block, member.offset, Access::whole(member.ty)).ok()
    };
    let mut order = IndexSet::default();
    let mut pending: Vec<BlockId> = roots.iter().copied().chain(blocks.indices()).rev().collect();
    while let Some(block) = pending.pop() {
        if let Some(cells) = cells_from(program, blocks[block].kind)
            && order.insert(block)
        {
            pending.extend(cells.members.iter().rev().filter_map(|it| value(block, it)?.base()));
        }
    }
    let passed = |&block: &BlockId| {
        let GivenCells { cell, members, .. } = cells_from(program, blocks[block].kind)?;
        let chain = program.theory.definitions.iter().find_map(|it| match &it.heap {
            Some(HeapPredicate::Reach(own, route)) if own == cell => chain_link(route),
            _ => None,
        });
        let members = members.iter().filter_map(|member| {
            let value = match value(block, member)? {
                Value::Pointer(Pointer { base, offset }) => {
                    order.get_index_of(&base).map_or(MemberValue::Plain(offset), MemberValue::Cell)
                }
                Value::Int(number) => MemberValue::Plain(number),
                Value::Float(bits) => MemberValue::Plain(bits.into()),
                Value::Address(..) | Value::Unknown(..) => return None,
            };
            let (name, offset, ty) = (member.name.clone(), member.offset, member.ty);
            Some(PassedMember { name, offset, ty, value, is_chain: chain == Some(offset) })
        });
        Some(PassedCell {
            number: blocks[block].number,
            size: cell.size,
            members: members.collect(),
        })
    };
    order.iter().filter_map(passed).collect()
}
