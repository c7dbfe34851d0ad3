//! An abstract heap in which any cell of a chain can be singled out, not only the first and last.
//!
//! A chain is a summary whose cells have one child at most, so it is a regular language of kinds.
//! Here it is a row of pieces, each one cell or a run of cells. Splitting a run gives cases that
//! together stand for the same heaps.

use crate::heap::{Base, Block, Kind, Node, Set, State, Summary};
use crate::numbers::{Facts, Symbol};

/// One or more cells in a row, by the kinds that the first, each and the last may be of.
#[derive(Clone, Copy)]
pub struct Run {
    pub first: Set,
    pub each: Set,
    pub last: Set,
}

#[derive(Clone, Copy)]
pub enum Piece {
    /// `name` stays the same through later splits. The kind's symbols start at `symbols`.
    Cell {
        kind: usize,
        name: u32,
        symbols: Symbol,
    },
    Run(Run),
}

/// What a pointer is to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    /// A base that is no node.
    Outside(Base),
    Block(usize),
    /// The cell with this name in a chain.
    Cell(usize, u32),
    /// The heap block that a quantifier at this depth stands for, which is in no node.
    Hidden(usize),
}

/// Asks for a cell of a run that is of a `wanted` kind, with only cells of some kinds on each side.
#[derive(Clone, Copy)]
pub struct Split {
    pub node: usize,
    pub piece: usize,
    pub wanted: Set,
    pub before: Set,
    pub after: Set,
}

impl Split {
    /// For the first cell that is not of a `usual` kind, or the last.
    pub fn past(node: usize, piece: usize, usual: Set, is_forward: bool) -> Self {
        let (before, after) = if is_forward { (usual, Set::ALL) } else { (Set::ALL, usual) };
        Self { node, piece, wanted: Set::ALL - usual, before, after }
    }
}

#[derive(Clone)]
pub struct Sketch<'a> {
    pub state: &'a State,
    /// By node. It is empty for what is no chain.
    pub chains: Vec<Vec<Piece>>,
    pub facts: Facts,
    names: u32,
}

fn followers(kind: &Kind) -> Set {
    kind.children.first().copied().unwrap_or(Set::EMPTY)
}

impl<'a> Sketch<'a> {
    pub fn new(state: &'a State) -> Self {
        let row = |node: &Node| {
            let language = &node.as_summary()?.language;
            let is_simple = |kind: &Kind| kind.children.len() <= 1 && kind.graph.nodes.len() == 1;
            let (each, last) =
                (language.select(is_simple), language.select(|it| it.children.is_empty()));
            (each.len() == language.kinds.len()).then_some(vec![Piece::Run(Run {
                first: language.first,
                each,
                last,
            })])
        };
        let chains = state.graph.nodes.iter().map(|node| row(node).unwrap_or_default()).collect();
        Self { state, chains, facts: state.graph.facts.clone(), names: 0 }
    }

    pub fn summary(&self, node: usize) -> &'a Summary {
        self.state.graph.nodes[node].as_summary().expect("only summaries have pieces")
    }

    /// The block of each cell of a kind.
    pub fn block_of(&self, node: usize, kind: usize) -> &'a Block {
        self.summary(node).language.kinds[kind].graph.nodes[0]
            .as_block()
            .expect("a cell is a block")
    }

    /// A named cell's position in its row, its kind and its first symbol.
    pub fn find(&self, node: usize, wanted: u32) -> (usize, usize, Symbol) {
        let found =
            self.chains[node].iter().enumerate().find_map(|(position, piece)| match *piece {
                Piece::Cell { kind, name, symbols } if name == wanted => {
                    Some((position, kind, symbols))
                }
                _ => None,
            });
        found.expect("a cell keeps its name")
    }

    /// The run without the kinds that no row of its cells has, unless there is no such row.
    pub fn trim(&self, node: usize, run: Run) -> Option<Run> {
        let kinds = &self.summary(node).language.kinds;
        let (mut reached, mut ending) = (run.first & run.each, run.last & run.each);
        loop {
            let more =
                reached.iter().fold(reached, |all, kind| all | followers(&kinds[kind]) & run.each);
            let earlier: Set =
                run.each.iter().filter(|&kind| followers(&kinds[kind]).meets(ending)).collect();
            if (more, ending | earlier) == (reached, ending) {
                break;
            }
            (reached, ending) = (more, ending | earlier);
        }
        let each = reached & ending;
        (!each.is_empty()).then_some(Run { first: run.first & each, each, last: run.last & each })
    }

    /// The cases in which the run has the cell that is asked for, each with that cell.
    pub fn single_out(&self, split: Split) -> Vec<(Self, Place)> {
        let Split { node, piece, .. } = split;
        let Piece::Run(run) = self.chains[node][piece] else { unreachable!("only runs are split") };
        let mut cases = Vec::new();
        let kinds = &self.summary(node).language.kinds;
        for kind in (run.each & split.wanted).iter() {
            let last =
                run.each.iter().filter(|&other| followers(&kinds[other]).contains(kind)).collect();
            let before = self.trim(node, Run { each: run.each & split.before, last, ..run });
            let after = self.trim(
                node,
                Run { first: followers(&kinds[kind]), each: run.each & split.after, ..run },
            );
            let sides = |side: Option<Run>, ends: Set| {
                side.map(Some).into_iter().chain(ends.contains(kind).then_some(None))
            };
            for (before, after) in sides(before, run.first)
                .flat_map(|it| sides(after, run.last).map(move |after| (it, after)))
            {
                let mut case = self.clone();
                let cell = Piece::Cell {
                    kind,
                    name: self.names,
                    symbols: case.facts.append(&kinds[kind].graph.facts),
                };
                let pieces = [before.map(Piece::Run), Some(cell), after.map(Piece::Run)];
                case.chains[node].splice(piece..=piece, pieces.into_iter().flatten());
                case.names += 1;
                cases.push((case, Place::Cell(node, self.names)));
            }
        }
        cases
    }

    /// Those cases, and the one in which it has no cell of a wanted kind.
    pub fn cases(&self, split: Split) -> Vec<Self> {
        let mut cases: Vec<Self> = self.single_out(split).into_iter().map(|case| case.0).collect();
        if let Piece::Run(run) = self.chains[split.node][split.piece]
            && let Some(rest) = self.trim(split.node, Run { each: run.each - split.wanted, ..run })
        {
            let mut case = self.clone();
            case.chains[split.node][split.piece] = Piece::Run(rest);
            cases.push(case);
        }
        cases
    }

    /// Where a base leads that a place holds, or that the graph does.
    pub fn resolve(&self, base: Base, holder: Option<Place>) -> Result<Target, Split> {
        if let Some(cell @ Place::Cell(node, name)) = holder {
            let position = self.find(node, name).0;
            return Ok(match base {
                Base::Node(0) => Target::Place(cell),
                Base::Child(_) => self.end_of(node, position + 1, true),
                Base::Parent => self.end_of(node, position.wrapping_sub(1), false),
                Base::Outer(index) => {
                    return self.resolve(self.summary(node).outer[usize::from(index)], None);
                }
                _ if base.is_absolute() => Target::Place(Place::Outside(base)),
                _ => Target::Unknown,
            });
        }
        let Some(node) = base.node() else { return Ok(Target::Place(Place::Outside(base))) };
        match (base, &self.state.graph.nodes[node]) {
            (_, Node::Block(_)) => return Ok(Target::Place(Place::Block(node))),
            (Base::Node(_), _) => return Ok(self.end_of(node, 0, true)),
            _ => {}
        }
        let marked = self.summary(node).language.select(|kind| kind.is_last);
        for (piece, &content) in self.chains[node].iter().enumerate() {
            match content {
                Piece::Cell { kind, .. } if marked.contains(kind) => {
                    return Ok(self.end_of(node, piece, true));
                }
                Piece::Run(run) if run.each.meets(marked) => {
                    return Err(Split::past(node, piece, Set::ALL - marked, true));
                }
                _ => {}
            }
        }
        Ok(Target::Unknown)
    }

    /// The first cell of a piece, or its last.
    pub fn end_of(&self, node: usize, piece: usize, is_first: bool) -> Target {
        match self.chains[node].get(piece) {
            Some(Piece::Cell { name, .. }) => Target::Place(Place::Cell(node, *name)),
            Some(Piece::Run(_)) => Target::End { node, piece, is_first },
            None => Target::Unknown,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Place(Place),
    /// The first or the last cell of a run.
    End {
        node: usize,
        piece: usize,
        is_first: bool,
    },
    Unknown,
}
