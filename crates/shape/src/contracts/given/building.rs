//! Makes the abstract heaps of a skeleton: one for each choice of the gaps that have cells.

use std::rc::Rc;

use invar_ir::*;
use invar_lattices::Interval;

use super::patterns::{Claim, Pattern, Subject};
use super::skeleton::{Nature, Skeleton};
use crate::contracts::symbolic::Machine;
use crate::heap::{
    Base, Beyond, Block, Draft, Graph, Kind, NOW, Node, Root, Set, Sites, State, Storage, Value,
};
use crate::numbers::{Facts, Range};

const MOST_GAPS: usize = 9;

struct Builder<'a> {
    program: &'a Program,
    machine: &'a Machine<'a>,
    skeleton: &'a Skeleton,
    patterns: &'a [Pattern],
    /// For each value of the skeleton, its base, and the node of the gap after it if that has cells.
    bases: Vec<Base>,
    gaps: Vec<Option<u32>>,
}

pub fn states(
    program: &Program,
    machine: &Machine,
    skeleton: &Skeleton,
    patterns: &[Pattern],
    states: &mut Vec<State>,
) -> Result<(), Beyond> {
    let (mut bases, mut open, mut cells) = (Vec::new(), Vec::new(), 0);
    for (position, &(_, nature)) in skeleton.values.iter().enumerate() {
        bases.push(match nature {
            Nature::Null => Base::Null,
            // A made-up address that a cell happens to have is covered by the cases of that cell.
            Nature::Nowhere => Base::Freed,
            Nature::Cell(_) => Base::Node(cells),
        });
        let Nature::Cell(next) = nature else { continue };
        cells += 1;
        // What follows the last cell of a path is named, so a gap lies before a cell.
        let is_empty = patterns
            .iter()
            .any(|it| (it.subject, it.claim) == (Subject::Gap(position), Claim::Empty));
        if next.is_some_and(|next| matches!(skeleton.values[next].1, Nature::Cell(_))) && !is_empty
        {
            open.push(position);
        }
    }
    if open.len() > MOST_GAPS {
        return Err(super::TOO_MANY);
    }
    let mut builder = Builder { program, machine, skeleton, patterns, bases, gaps: Vec::new() };
    for choice in 0..1u32 << open.len() {
        builder.gaps = vec![None; skeleton.values.len()];
        let chosen = open.iter().enumerate().filter(|it| choice >> it.0 & 1 == 1);
        chosen.zip(cells..).for_each(|((_, &position), node)| builder.gaps[position] = Some(node));
        states.extend(builder.state()?);
    }
    Ok(())
}

impl Builder<'_> {
    fn claims(&self, subject: Subject, member: usize) -> impl Iterator<Item = Claim> {
        self.patterns
            .iter()
            .filter(move |it| (it.subject, it.member) == (subject, member))
            .map(|it| it.claim)
    }

    /// What the backbone of a named cell links to, and what the next named value comes after.
    fn ends(&self, position: usize) -> Option<(Base, Base)> {
        let Nature::Cell(Some(next)) = self.skeleton.values[position].1 else { return None };
        let gap = self.gaps[position].map(|node| (Base::Node(node), Base::Last(node)));
        Some(gap.unwrap_or((self.bases[next], self.bases[position])))
    }

    /// None if the patterns leave some member no value.
    fn state(&self) -> Result<Option<State>, Beyond> {
        let mut state = State::default();
        for position in (0..self.bases.len()).filter(|&it| self.bases[it].node().is_some()) {
            let mut target = |claim| match claim {
                Claim::Is(value) => Some(self.bases[value]),
                Claim::Successor => Some(self.ends(position)?.0),
                Claim::Predecessor(from) => Some(self.ends(from)?.1),
                _ => None,
            };
            let Some(block) =
                self.block(Subject::Cell(position), &mut target, &mut state.graph.facts)
            else {
                return Ok(None);
            };
            state.graph.add(Node::Block(Rc::new(block)));
        }
        for (position, node) in self.gaps.iter().enumerate() {
            let Some(node) = *node else { continue };
            let has_last =
                state.graph.nodes.iter().flat_map(Node::bases).any(|base| base == Base::Last(node));
            let Some(summary) = self.gap(position, has_last)? else { return Ok(None) };
            state.graph.add(summary);
        }
        for &(site, value) in &self.skeleton.picks {
            state.set(Root::Anchor(site.raw()), Value::start_of(self.bases[value]));
        }
        Ok(Some(state))
    }

    /// A chain with four kinds: its cell is the first or not, and the last or not.
    fn gap(&self, position: usize, has_last: bool) -> Result<Option<Node>, Beyond> {
        let Nature::Cell(Some(next)) = self.skeleton.values[position].1 else { return Ok(None) };
        let mut draft = Draft::default();
        for (is_first, is_last) in [(true, false), (true, true), (false, false), (false, true)] {
            let mut target = |claim| match claim {
                Claim::Is(value) => Some(draft.refer(self.bases[value])),
                Claim::Itself => Some(Base::Node(0)),
                Claim::Successor if is_last => Some(draft.refer(self.bases[next])),
                Claim::Successor => Some(Base::Child(0)),
                Claim::Predecessor(_) if is_first => Some(draft.refer(self.bases[position])),
                Claim::Predecessor(_) => Some(Base::Parent),
                _ => None,
            };
            let mut graph = Graph::default();
            let Some(block) = self.block(Subject::Gap(position), &mut target, &mut graph.facts)
            else {
                return Ok(None);
            };
            graph.add(Node::Block(Rc::new(block)));
            let children = if is_last { Vec::new() } else { vec![Set::of(2) | Set::of(3)] };
            draft.add(Kind { graph, children, is_last: is_last && has_last })?;
        }
        Ok(draft.finish(Set::of(0) | Set::of(1), None).map(Node::Summary))
    }

    fn block(
        &self,
        subject: Subject,
        target: &mut dyn FnMut(Claim) -> Option<Base>,
        facts: &mut Facts,
    ) -> Option<Block> {
        let (Subject::Cell(position) | Subject::Gap(position)) = subject;
        let (point, nature) = self.skeleton.values[position];
        let given = self.machine.kinds[point.kind].given;
        let c_type = self.program.allocations[given.site].element;
        let mut block = Block::new(Storage::Heap(Sites::default()), c_type, given.cell.size.into());
        block.write(NOW, 0, given.cell.size, Value::Any);
        let backbone = self.skeleton.backbones[point.kind].filter(|_| nature != Nature::Cell(None));
        for (index, member) in given.members.iter().enumerate() {
            let value = if member.ty == Scalar::Pointer {
                // What holds of any length is preferred, so that the cases can be folded into one.
                let is_regular =
                    |claim: &Claim| matches!(claim, Claim::Predecessor(_) | Claim::Itself);
                let claims = || self.claims(subject, index);
                let claim = (backbone == Some(index))
                    .then_some(Claim::Successor)
                    .or(claims().find(is_regular))
                    .or(claims().next());
                let base = claim
                    .and_then(|it| if it == Claim::Null { Some(Base::Null) } else { target(it) });
                base.map_or(Value::Any, Value::start_of)
            } else if let Some(whole) = whole_range(member.ty) {
                let range =
                    self.claims(subject, index).try_fold(whole, |range, claim| match claim {
                        Claim::AtLeast(bound) => range.meet(Interval::at_least(bound).into()),
                        Claim::AtMost(bound) => range.meet(Interval::at_most(bound).into()),
                        Claim::Not(value) => range.without(value),
                        _ => Some(range),
                    })?;
                if range == whole { Value::Any } else { Value::Int(facts.fresh(range)) }
            } else {
                Value::Any
            };
            block.write(NOW, member.offset, member.ty.bytes(self.program.data_model).into(), value);
        }
        Some(block)
    }
}

fn whole_range(ty: Scalar) -> Option<Range> {
    let (least, greatest) = ty.range()?;
    Some(
        Interval::new(i64::try_from(least).ok()?.into(), u64::try_from(greatest).ok()?.into())
            .into(),
    )
}
