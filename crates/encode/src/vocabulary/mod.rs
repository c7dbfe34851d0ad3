//! A symbol for each part of the state at a cut point, so that an invariant is just a term.
//!
//! The parts at a location are what is live there and is not the same in every execution. A part
//! has the same symbol wherever it appears, and a name that any encoder of the program gives it.

mod build;
mod facts;
mod frames;
mod translation;

use std::rc::Rc;

use invar_base::{HashMap, IndexMap};
use invar_ir::*;
use invar_smt::terms::{Import, Op, Sort, Substitution, TermId, Terms};

pub use self::translation::Translation;
use crate::axioms::{Law, Meaning};
use crate::evaluate::Scratch;
use crate::memory::Block;
use crate::outline::{Footprint, LaneId, RegionId, Site, SiteId};
use crate::pointers::{Bases, NOWHERE, fixed_base};
use crate::state::{Frame, object_key, variable_key};
use crate::value::Shape;
use crate::{Encoder, Location, Precision, State, Theory};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    pub subject: Subject,
    pub aspect: Aspect,
    /// As it was on entry to the recursive function at the root. A parameter that is never assigned
    /// stands for itself.
    pub is_old: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Subject {
    Variable(VarId),
    /// The block that a pooled local object has now.
    Object(ObjectId),
    Result(FunctionId),
    /// A lane's contents. In one block that is a value, or an array over offsets in bytes if the
    /// region has a period. In a pool it is an array of those over bases.
    Cells(Owner, LaneId),
    Blocks(Owner),
    Memory,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    /// The one block of a site with a fixed base.
    Block(SiteId),
    Pool(RegionId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aspect {
    /// An integer's value, a pointer's offset, or a float's bits.
    Number,
    Base,
    Written,
    Size,
    Live,
    Sealed,
    /// Of a pool, how many of its heap blocks are live. Of memory, the next pooled base.
    Count,
    /// Whether something that the encoding does not follow may have changed any block.
    Scrambled,
    /// Whether it may have freed any.
    Ravaged,
}

/// Those of a value, in the order of a row.
const OF_VALUE: [Aspect; 3] = [Aspect::Number, Aspect::Base, Aspect::Written];
/// The most nodes of a formula of the IR that is put into terms.
const LARGEST_FORMULA: u32 = 2048;
const NEXT_BASE: Part = Part { subject: Subject::Memory, aspect: Aspect::Count, is_old: false };

#[derive(Default)]
pub(crate) struct Vocabulary {
    symbols: HashMap<Part, TermId>,
    parts: HashMap<TermId, Part>,
    /// The part that each symbol was made for, fresh ones too.
    pub subjects: HashMap<TermId, Part>,
    at: HashMap<Location, Rc<[Part]>>,
    footprints: HashMap<FunctionId, Rc<Footprint>>,
    lives: HashMap<ObjectId, Rc<[u8]>>,
    initial: Option<State>,
}

impl Encoder<'_> {
    pub fn parts(&mut self, location: Location) -> Rc<[Part]> {
        if let Some(parts) = self.vocabulary.at.get(&location) {
            return Rc::clone(parts);
        }
        let mut parts = Vec::new();
        self.build(location, &mut |this, part| {
            parts.push(part);
            this.symbol(part)
        });
        Rc::clone(self.vocabulary.at.entry(location).or_insert(parts.into()))
    }

    pub fn symbol(&mut self, part: Part) -> TermId {
        if let Some(&symbol) = self.vocabulary.symbols.get(&part) {
            return symbol;
        }
        let has_ceiling =
            part.aspect == Aspect::Base && self.outline.uses.iter().any(|uses| uses.has_pool());
        let ceiling = has_ceiling.then(|| self.symbol(NEXT_BASE));
        let symbol = self.fresh_below(part, ceiling);
        self.vocabulary.symbols.insert(part, symbol);
        self.vocabulary.parts.insert(symbol, part);
        symbol
    }

    pub fn part_of(&self, term: TermId) -> Option<Part> {
        self.vocabulary.parts.get(&term).copied()
    }

    /// A new symbol with a part's sort and axioms.
    pub fn fresh(&mut self, part: Part) -> TermId {
        self.fresh_below(part, None)
    }

    fn fresh_below(&mut self, part: Part, ceiling: Option<TermId>) -> TermId {
        let (sort, law) = match (self.shape(part.subject), part.aspect, part.subject) {
            (Some((shape, has_foreign)), aspect, subject) => {
                let index = OF_VALUE.iter().position(|&it| it == aspect).unwrap_or(0);
                let indices = match subject {
                    Subject::Cells(owner, _) => {
                        self.row_indices(self.region_of(owner), matches!(owner, Owner::Pool(_)))
                    }
                    _ => Vec::new(),
                };
                let bases = Bases { has_foreign, has_native: true, ceiling, only: None };
                let law = [Law::Range(self.number_type(shape.ty)), Law::Base(bases), Law::None];
                (self.row_sort(shape, index, &indices), law[index].clone())
            }
            (_, Aspect::Size, _) => {
                (self.sort_of(self.address_type()), Law::Range(self.address_type()))
            }
            (_, Aspect::Count, Subject::Memory) => {
                (Sort::Int, Law::AtLeast(self.terms.int(self.first_pooled_base())))
            }
            (_, Aspect::Count, _) => (Sort::Int, Law::AtLeast(self.terms.int(0))),
            (_, _, Subject::Blocks(Owner::Pool(_))) => {
                (self.terms.array_sort(Sort::Int, Sort::Bool), Law::None)
            }
            _ => (Sort::Bool, Law::None),
        };
        let symbol = self.variable(
            &self.name(part),
            sort,
            Meaning { law, precision: Precision::Exact, stream: None },
        );
        self.vocabulary.subjects.insert(symbol, part);
        symbol
    }

    pub fn region_of(&self, owner: Owner) -> RegionId {
        match owner {
            Owner::Block(site) => self.outline.start(site).region,
            Owner::Pool(region) => region,
        }
    }

    /// For a subject that holds values: their shape, and whether they may be foreign.
    pub(crate) fn shape(&self, subject: Subject) -> Option<(Shape, bool)> {
        let outline = &self.outline;
        let (ty, facts, target) = match subject {
            Subject::Variable(it) => (
                self.program.variables[it].ty,
                outline.holders.variables[it],
                outline.map.variables[it],
            ),
            Subject::Result(function) => (
                self.program.functions[function].result?,
                outline.holders.results[function],
                outline.map.results[function],
            ),
            Subject::Object(_) => {
                return Some((Shape { ty: Scalar::Pointer, has: [false, true, false] }, false));
            }
            Subject::Cells(owner, lane) => {
                return Some((self.lane_shape((self.region_of(owner), lane)), true));
            }
            Subject::Blocks(_) | Subject::Memory => return None,
        };
        let is_pointer = ty == Scalar::Pointer;
        let has = [
            !is_pointer || facts.is_displaced,
            is_pointer || target.is_some(),
            facts.may_be_unwritten,
        ];
        Some((
            Shape { ty, has },
            facts.may_be_foreign || facts.is_displaced && self.theory == Theory::Bits,
        ))
    }

    pub(crate) fn name(&self, part: Part) -> String {
        let declared = |place| self.program.declaration(place).map_or("", |it| &it.name);
        let owner = |owner| match owner {
            Owner::Block(site) => match Site::of(self.program, site) {
                Site::Object(object) => {
                    format!("{}@{}", declared(Place::Object(object)), site.raw())
                }
                _ => format!("block@{}", site.raw()),
            },
            Owner::Pool(region) => format!("pool@{}", region.raw()),
        };
        let subject = match part.subject {
            Subject::Variable(variable) => {
                format!("{}%{}", declared(Place::Variable(variable)), variable.raw())
            }
            Subject::Object(object) => {
                format!("&{}@{}", declared(Place::Object(object)), object.raw())
            }
            Subject::Result(function) => format!("result%{}", function.raw()),
            Subject::Cells(of, lane) => format!("{}/{}", owner(of), lane.raw()),
            Subject::Blocks(of) => owner(of),
            Subject::Memory => "memory".into(),
        };
        const ASPECTS: [&str; 9] = [
            "",
            ".base",
            ".written",
            ".size",
            ".live",
            ".sealed",
            ".count",
            ".scrambled",
            ".ravaged",
        ];
        format!(
            "{}{subject}{}",
            if part.is_old { "old." } else { "" },
            ASPECTS[part.aspect as usize]
        )
    }

    /// Any state at a location, but for the `known` parts, over fresh symbols. Its path is `true`.
    pub fn arbitrary(&mut self, location: Location, known: &[(Part, TermId)]) -> State {
        let (known, mut ceiling): (IndexMap<Part, TermId>, _) =
            (known.iter().copied().collect(), None);
        self.build_start(location, &mut |this, part| {
            let term = known.get(&part).copied().unwrap_or_else(|| this.fresh_below(part, ceiling));
            ceiling = ceiling.or((part == NEXT_BASE).then_some(term));
            term
        })
    }

    /// The same over the vocabulary's own symbols.
    pub fn canonical(&mut self, location: Location, known: &[(Part, TermId)]) -> State {
        let known: IndexMap<Part, TermId> = known.iter().copied().collect();
        self.build_start(location, &mut |this, part| {
            known.get(&part).copied().unwrap_or_else(|| this.symbol(part))
        })
    }

    /// The frame of the innermost call of a function.
    fn frame_of<'s>(&self, state: &'s State, function: FunctionId) -> Option<&'s Frame> {
        let mut places = std::iter::successors(Some(state.location), |&place| self.caller(place));
        match places.find(|&place| self.function(place) == function)? {
            place if place == state.location => Some(&state.frame),
            place => state.callers.get(self.depth(place).into()),
        }
    }

    /// What a part is in a state: a term of its symbol's sort.
    pub fn value(&mut self, state: &State, part: Part) -> TermId {
        self.work += 10;
        if let Some(&old) = state.old.get(&part) {
            return old;
        }
        self.kept_value(state, part).filter(|_| !part.is_old).unwrap_or_else(|| self.fresh(part))
    }

    fn kept_value(&mut self, state: &State, part: Part) -> Option<TermId> {
        let (memory, index) = (&state.memory, OF_VALUE.iter().position(|&it| it == part.aspect));
        let value = match (part.subject, part.aspect) {
            (Subject::Variable(variable), _) => {
                let values = match self.program.variables[variable].storage {
                    VariableStorage::Global { .. } => &state.globals,
                    VariableStorage::Local(function) => &self.frame_of(state, function)?.0,
                };
                values
                    .get(variable_key(variable))
                    .copied()
                    .unwrap_or_else(|| self.unwritten(variable))
            }
            (Subject::Object(object), _) => {
                let frame = self.frame_of(state, Site::Object(object).owner(self.program)?)?;
                return Some(
                    frame.0.get(object_key(object)).map_or(self.reserved[NOWHERE], |it| it.base),
                );
            }
            (Subject::Result(function), _) => {
                state.result.filter(|_| self.function(state.location) == function)?
            }
            (Subject::Cells(Owner::Pool(region), lane), _) => {
                return memory.pool(region)?.rows[lane][index?];
            }
            (Subject::Cells(Owner::Block(site), lane), _) => {
                let Some(mut block) =
                    memory.block(fixed_base(site)).map(|block| Block::clone(block))
                else {
                    let region = self.outline.start(site).region;
                    return self.zero_row(
                        self.lane_shape((region, lane)),
                        &self.row_indices(region, false),
                    )[index?];
                };
                self.flush(&mut block);
                return block.rows[lane][index?];
            }
            (Subject::Blocks(Owner::Pool(region)), aspect) => {
                let pool = memory.pool(region)?;
                return Some(match aspect {
                    Aspect::Live => pool.live,
                    Aspect::Sealed => pool.sealed,
                    _ => pool.count,
                });
            }
            (Subject::Blocks(Owner::Block(site)), aspect) => {
                let block = memory.block(fixed_base(site));
                return Some(match aspect {
                    Aspect::Live => block.map_or(Terms::FALSE, |block| block.live),
                    Aspect::Sealed => block.map_or(Terms::FALSE, |block| block.sealed),
                    _ => {
                        let (ty, size) =
                            (self.address_type(), block.map_or(self.whole(0), |block| block.size));
                        let size = self.convert(size, crate::numbers::EXACT, ty);
                        self.in_sort(ty, size)
                    }
                });
            }
            (Subject::Memory, Aspect::Count) => return Some(memory.next),
            (Subject::Memory, Aspect::Scrambled) => return Some(memory.scrambled),
            (Subject::Memory, _) => return Some(memory.ravaged),
        };
        self.split(self.shape(part.subject)?.0, value)[index?]
    }

    /// A term over the vocabulary, with each symbol replaced by its part's value in a state.
    pub fn instantiate(&mut self, formula: TermId, state: &State) -> TermId {
        let mut substitution = Substitution::default();
        for symbol in self.terms.variables(&[formula]) {
            if let Some(part) = self.part_of(symbol) {
                let value = self.value(state, part);
                substitution.insert(symbol, value);
            }
        }
        substitution.apply(&mut self.terms, formula)
    }

    /// A `BOOL` formula in a state, which holds where it reads something unwritten. In a canonical
    /// state that is a term over the vocabulary. `None` if it speaks of something that the state
    /// does not keep, such as a dead variable or a cell that nothing loads.
    pub fn formula(&mut self, state: &State, exprs: &Exprs, formula: ExprId) -> Option<TermId> {
        self.evaluate_formula(state.clone(), exprs, formula, false)
    }

    fn evaluate_formula(
        &mut self,
        mut state: State,
        exprs: &Exprs,
        formula: ExprId,
        is_fact: bool,
    ) -> Option<TermId> {
        if exprs.size(formula) > LARGEST_FORMULA || exprs[formula].ty != Scalar::BOOL {
            return None;
        }
        self.scratch = Scratch::default();
        (self.scratch.written, self.scratch.is_fact) = (Some(Terms::TRUE), is_fact);
        let holds = self.truth(&mut state, exprs, formula);
        let Scratch { written, is_missing, .. } = std::mem::take(&mut self.scratch);
        written.filter(|_| !is_missing).map(|written| self.terms.implies(written, holds))
    }

    /// A term over the vocabulary from the arena of another encoder, for the same program and
    /// theory. `None` if it has a variable that is no part at the location.
    pub fn import(&mut self, location: Location, terms: &Terms, formula: TermId) -> Option<TermId> {
        let mut named: HashMap<String, TermId> = HashMap::default();
        for &part in &*self.parts(location) {
            let symbol = self.symbol(part);
            named.insert(self.name(part), symbol);
        }
        self.work += 30 * named.len() as u64;
        let mut import = Import::default();
        for term in terms.subterms(&[formula]) {
            let Op::Apply(symbol) = terms.op(term) else { continue };
            let (name, sort) = (
                &terms.declaration(symbol).name,
                import.sort(terms, &mut self.terms, terms.sort(term)),
            );
            let arguments: Vec<TermId> = terms
                .operands(term)
                .iter()
                .map(|&it| import.term(terms, &mut self.terms, it))
                .collect();
            let image = if arguments.is_empty() {
                *named.get(name)?
            } else {
                let symbol = self.function_named(name, &arguments, sort);
                let sorts = arguments.iter().map(|&argument| self.terms.sort(argument));
                sorts.eq(self.terms.declaration(symbol).parameters.iter().copied()).then_some(())?;
                self.terms.apply(symbol, &arguments)
            };
            import.insert(term, Some(image).filter(|&image| self.terms.sort(image) == sort)?);
        }
        Some(import.term(terms, &mut self.terms, formula))
    }
}
