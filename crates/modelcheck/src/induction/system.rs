//! A program as Horn clauses: its cut points, and the blocks that lead from one to the next.

use invar_base::{Fuel, IndexMap, IndexVec};
use invar_encode::{Encoder, Harm, Location, Part, Recursion, State, Subject};
use invar_ir::CheckId;
use invar_smt::terms::{Sort, Substitution, TermId, Terms};

/// Inlining can multiply the loops of a program without end.
const MOST_POINTS: usize = 400;

invar_base::index_types! {
    pub struct PointId;
}

/// A loop head, or the entry or return of a recursive function.
pub struct Point {
    pub location: Location,
    /// The vocabulary of the state there.
    pub symbols: Vec<TermId>,
    /// The block that starts here. A return has none.
    pub block: Option<usize>,
}

/// If `guard` holds, a block gets to `target` with these values for its symbols.
pub struct Edge {
    pub guard: TermId,
    pub target: PointId,
    pub values: Vec<TermId>,
    renaming: Substitution,
}

impl Edge {
    /// A formula about the target, as one about the block.
    pub fn instantiate(&mut self, terms: &mut Terms, formula: TermId) -> TermId {
        self.renaming.apply(terms, formula)
    }
}

pub struct Block {
    /// Absent at the start of an entry.
    pub source: Option<PointId>,
    /// The first are to the entries of the recursive calls, one for each of `returns`.
    pub edges: Vec<Edge>,
    /// What each recursive call gives back. Its guard is a variable that the paths after it assume.
    pub returns: Vec<Edge>,
    pub hazards: Vec<(Harm, TermId)>,
    pub reached: Vec<(CheckId, TermId)>,
}

impl Block {
    /// All formulas and values that decide where it goes and whether it fails.
    pub fn roots(&self) -> Vec<TermId> {
        let mut roots: Vec<TermId> = self.hazards.iter().map(|(_, condition)| *condition).collect();
        roots.extend(self.edges.iter().map(|edge| edge.guard));
        self.edges.iter().for_each(|edge| roots.extend(&edge.values));
        roots
    }
}

#[derive(Default)]
pub struct System {
    pub points: IndexVec<PointId, Point>,
    /// In the order of discovery, the entries first.
    pub blocks: Vec<Block>,
    ids: IndexMap<Location, PointId>,
}

impl System {
    /// `None` if it has too many cut points.
    pub async fn new(encoder: &mut Encoder<'_>, fuel: &Fuel) -> Option<Self> {
        let mut system = Self::default();
        let mut entries = encoder.program.entries.indices();
        let mut next = PointId::new(0);
        while system.points.len() <= MOST_POINTS {
            let (source, state) = if let Some(entry) = entries.next() {
                (None, encoder.initial(entry))
            } else if let Some(point) = system.points.get_mut(next) {
                next += 1;
                if point.location.is_return() {
                    continue;
                }
                point.block = Some(system.blocks.len());
                (Some(next - 1), encoder.canonical(point.location, &[]))
            } else {
                return Some(system);
            };
            let outcome = encoder.block(state, Recursion::Summarised, &|_, _| false, fuel).await;
            let (mut edges, mut returns) = (Vec::new(), Vec::new());
            for state in outcome.calls.iter().map(|call| &call.entry).chain(&outcome.arrivals) {
                let guard = encoder.condition(state.path);
                edges.push(system.edge(encoder, guard, state));
            }
            for call in &outcome.calls {
                returns.push(system.edge(encoder, call.returns, &call.exit));
            }
            let hazards = outcome
                .hazards
                .iter()
                .map(|hazard| (hazard.harm, encoder.condition(hazard.path)))
                .collect();
            let reached = outcome
                .reached
                .iter()
                .map(|&(check, path)| (check, encoder.condition(path)))
                .collect();
            system.blocks.push(Block { source, edges, returns, hazards, reached });
            fuel.burn(encoder.take_work()).await;
        }
        None
    }

    fn edge(&mut self, encoder: &mut Encoder, guard: TermId, state: &State) -> Edge {
        let (location, parts) = (state.location, encoder.parts(state.location));
        let target = *self.ids.entry(location).or_insert_with(|| {
            let symbols = parts.iter().map(|&part| encoder.symbol(part)).collect();
            self.points.push(Point { location, symbols, block: None })
        });
        let values: Vec<TermId> = parts.iter().map(|&part| encoder.value(state, part)).collect();
        let renaming =
            self.points[target].symbols.iter().copied().zip(values.iter().copied()).collect();
        Edge { guard, target, values, renaming }
    }

    pub fn point_at(&self, location: Location) -> Option<PointId> {
        self.ids.get(&location).copied()
    }

    /// At a recursive function's return, the symbols that hold its integer arguments.
    pub fn arguments(&self, encoder: &Encoder, point: PointId) -> Vec<TermId> {
        let Point { location, symbols, .. } = &self.points[point];
        let is_argument = |&symbol: &TermId| match encoder.part_of(symbol) {
            Some(Part { subject: Subject::Variable(variable), .. }) => {
                let parameters = &encoder.program.functions[encoder.function(*location)].parameters;
                parameters.contains(&variable) && encoder.terms.sort(symbol) == Sort::Int
            }
            _ => false,
        };
        symbols
            .iter()
            .copied()
            .filter(|symbol| location.is_return() && is_argument(symbol))
            .collect()
    }

    pub fn is_recursive(&self) -> bool {
        self.blocks.iter().any(|block| !block.returns.is_empty())
    }

    /// Whether it has a bitwise operator that the integers can only approximate.
    pub fn needs_bits(&self, encoder: &mut Encoder) -> bool {
        let (terms, mut mentions) = (&mut encoder.terms, Vec::new());
        for root in self.blocks.iter().flat_map(Block::roots) {
            let probe = terms.variable("probe", terms.sort(root));
            mentions.push(terms.equal(probe, root));
        }
        let all = terms.all(&mentions);
        encoder.needs_bits(all)
    }
}
