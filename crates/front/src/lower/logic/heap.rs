//! The heap predicates, in terms of the two that the IR has: see [`invar_ir::HeapPredicate`].

use invar_base::{IndexMap, IndexSet};
use invar_ir::{
    Access, BoundId, BoundVariable, CellType, Comparison, Definition, DefinitionId, ExprId,
    HeapPredicate, Label, Link, Logic, MAX_CELL_TYPES, MAX_LABELS, PathPattern, Quantifier, Scalar,
    Span,
};

use super::moments::State;
use super::{Meaning, Scene, Value, refuse};
use crate::logic::{Formula, HeapForm, Sort, Subset};
use crate::lower::Lowerer;
use crate::types::{Length, Type};

/// How many of a cell's numbers and pointers are known by name.
const MOST_MEMBERS: usize = 64;

#[derive(Default)]
pub struct Heaps {
    /// By their numbers.
    pub types: Vec<(Type, CellType)>,
    definitions: IndexMap<HeapPredicate, DefinitionId>,
    /// The two variables that the predicates bind. No argument has either free.
    variables: Option<[BoundId; 2]>,
    /// While an entry's precondition is lowered, the numbers of the types of its given cells.
    pub given: IndexSet<u8>,
}

/// A number or a pointer in a struct.
pub struct Leaf {
    pub name: String,
    pub offset: u64,
    pub ty: Type,
}

/// The cells that a predicate speaks of.
#[derive(Clone, Copy)]
struct Cells {
    number: u8,
    state: State,
    span: Span,
}

impl Lowerer<'_, '_> {
    /// Each after its name, as it is written after `->`. Members of a union overlap.
    pub fn leaves_of(&self, record: Type) -> Vec<Leaf> {
        let mut pending = vec![Leaf { name: String::new(), offset: 0, ty: record }];
        let (types, mut leaves) = (self.types(), Vec::new());
        while let Some(Leaf { name, offset, ty }) = pending.pop() {
            if let Some(layout) = types.layout(ty) {
                for member in layout.members.iter().rev().filter(|it| it.first_bit.is_none()) {
                    let own = crate::syntax::written_name(&member.name);
                    let dot = if name.is_empty() || own.is_empty() { "" } else { "." };
                    let (name, offset) = (format!("{name}{dot}{own}"), offset + member.offset);
                    pending.push(Leaf { name, offset, ty: member.ty });
                }
            } else if let Some((ty, Length::Fixed(length @ ..=4))) = types.as_array(ty) {
                let stride = types.size(ty).unwrap_or(0);
                let element = |index| Leaf {
                    name: format!("{name}[{index}]"),
                    offset: offset + index * stride,
                    ty,
                };
                pending.extend((0..length).rev().map(element));
            } else if types.scalar(ty).is_some() {
                leaves.push(Leaf { name, offset, ty });
            }
            if leaves.len() + pending.len() > 64 * MOST_MEMBERS {
                break;
            }
        }
        // Links come before data where not all can be kept.
        let mut room = MOST_MEMBERS;
        leaves.retain(|leaf| {
            room = room.saturating_sub(1);
            room > 0 || types.pointee(leaf.ty).is_some()
        });
        leaves
    }

    /// The number of a type that some formula has taken for cells.
    pub fn known_cells(&self, ty: Type) -> Option<u8> {
        let mut all = self.logic.heaps.types.iter();
        all.find(|it| self.types().can_link(it.0, ty.unqualified())).map(|it| it.1.number)
    }

    pub fn cell_number(&mut self, ty: Type, span: Span) -> Meaning<u8> {
        if let Some(number) = self.known_cells(ty) {
            return Ok(number);
        }
        let (number, size) = (self.logic.heaps.types.len(), self.types().size(ty).unwrap_or(0));
        if number == MAX_CELL_TYPES {
            return refuse("Invar cannot follow the cells of so many structs", span);
        }
        let is_link = |leaf: &Leaf| {
            self.types().pointee(leaf.ty).is_some_and(|next| self.types().can_link(next, ty))
        };
        let links = self.leaves_of(ty).into_iter().filter(is_link);
        let mut links: Vec<Link> =
            links.map(|it| Link { name: it.name, offset: it.offset }).collect();
        // The members of a union start again.
        let mut end = 0;
        links.retain(|link| link.offset >= end && (end = link.offset + 1, true).1);
        let cell = CellType { name: self.types().spell(ty), number: number as u8, size, links };
        self.logic.heaps.types.push((ty, cell));
        Ok(number as u8)
    }

    /// Says of each allocation site which cells it can make.
    pub fn classify_allocations(&mut self) {
        let mut masks = vec![0; self.program.symbols.types.len()];
        if self.logic.heaps.types.is_empty() {
            return;
        }
        for (&ty, id) in &self.source_types {
            masks[id.index()] = match self.known_cells(ty) {
                Some(number) => 1 << number,
                None if self.is_any_bytes(ty) => u32::MAX,
                None => 0,
            };
        }
        for site in &mut self.program.allocations {
            let mask = site.element.map_or(u32::MAX, |element| masks[element.index()]);
            let is_other = site.lifetime == invar_ir::Lifetime::Call
                || site.given.is_some() && mask == u32::MAX;
            site.cell_types = if is_other { 0 } else { mask };
        }
    }

    #[inline(never)]
    pub(super) fn heap_formula(
        &mut self,
        (ty, form): (Type, &HeapForm),
        arguments: &[Formula],
        scene: &Scene,
        span: Span,
    ) -> Meaning<ExprId> {
        let cells = Cells { number: self.cell_number(ty, span)?, state: scene.state, span };
        let first = self.term(&arguments[0], scene)?;
        let second = arguments.get(1).map_or(Ok(first), |it| self.term(it, scene))?;
        let [u, v] = self.cell_variables();
        let [at_u, at_v] = [u, v].map(|it| self.logic_form(Scalar::Pointer, Logic::Bound(it)));
        Ok(match *form {
            HeapForm::Cell => self.is_cell(cells, first),
            HeapForm::Reach(ref route) => self.reach(cells, route.clone(), [first, second]),
            HeapForm::List(next) => self.is_list(cells, first, next),
            HeapForm::Cyclic(next) => {
                let route = PathPattern::Sequence(vec![PathPattern::Link(next), along(next)]);
                self.reach(cells, route, [first, first])
            }
            HeapForm::DoublyLinked(next, previous) => {
                let [after, before] = [next, previous].map(|it| self.follow(cells, at_v, it));
                let back = self.follow(cells, after, previous);
                let (is_first, has_none) = (self.equal(at_v, first), self.is_null(before));
                let (is_last, leads_back) = (self.is_null(after), self.equal(back, at_v));
                let starts = self.implies(is_first, has_none);
                let goes_on = self.build.or(is_last, leads_back);
                let is_linked = self.build.and(starts, goes_on);
                let is_member = self.reach(cells, along(next), [first, at_v]);
                let holds = self.implies(is_member, is_linked);
                let (is_list, each) =
                    (self.is_list(cells, first, next), self.for_cells(cells, v, holds));
                self.build.and(is_list, each)
            }
            HeapForm::Disjoint(next) => {
                let both = [first, second].map(|it| self.reach(cells, along(next), [it, at_v]));
                let is_shared = self.connect_all(true, &both);
                let holds = self.build.not(is_shared);
                self.for_cells(cells, v, holds)
            }
            HeapForm::Unshared(next) => {
                let [has_u, has_v] =
                    [at_u, at_v].map(|it| self.reach(cells, along(next), [first, it]));
                let [after_u, after_v] = [at_u, at_v].map(|it| self.follow(cells, it, next));
                let meet =
                    [has_u, has_v, self.equal(after_u, after_v), self.is_cell(cells, after_u)];
                let (meet, are_one) = (self.connect_all(true, &meet), self.equal(at_u, at_v));
                let holds = self.implies(meet, are_one);
                let inner = self.for_cells(cells, v, holds);
                self.for_cells(cells, u, inner)
            }
        })
    }

    /// Where an entry is given cells, the only valid objects of their type are those.
    pub(super) fn valid_as_cell(
        &mut self,
        Subset { ranges, condition, element }: &Subset,
        scene: &Scene,
    ) -> Meaning<Option<ExprId>> {
        let number = self.given_cells_of(element.sort);
        let Some(number) = number.filter(|_| ranges.is_empty() && condition.is_none()) else {
            return Ok(None);
        };
        let pointer = self.term(element, scene)?;
        Ok(Some(self.is_cell(Cells { number, state: scene.state, span: element.span }, pointer)))
    }

    /// The number of the given cells that a pointer is to.
    pub fn given_cells_of(&self, sort: Sort) -> Option<u8> {
        let Sort::C(ty) = sort else { return None };
        let number = self.known_cells(self.types().pointee(ty)?);
        number.filter(|number| self.logic.heaps.given.contains(number))
    }

    /// That a pointer is into no cell of a type.
    pub fn is_outside_cells(&mut self, number: u8, pointer: ExprId, span: Span) -> ExprId {
        let [_, v] = self.cell_variables();
        let at_v = self.logic_form(Scalar::Pointer, Logic::Bound(v));
        let is_inside = self.same_block(at_v, pointer);
        let holds = self.build.not(is_inside);
        self.for_cells(Cells { number, state: State::Now, span }, v, holds)
    }

    /// For each member of the first type that points to the second, that no cell has it point into a
    /// pointer's block.
    pub fn links_avoid(
        &mut self,
        [number, to]: [u8; 2],
        pointer: ExprId,
        span: Span,
    ) -> Vec<ExprId> {
        let (cells, [_, v]) = (Cells { number, state: State::Now, span }, self.cell_variables());
        let at_v = self.logic_form(Scalar::Pointer, Logic::Bound(v));
        let mut links = self.leaves_of(self.logic.heaps.types[usize::from(number)].0);
        links.retain(|it| {
            self.types().pointee(it.ty).and_then(|it| self.known_cells(it)) == Some(to)
        });
        let avoids = |link: Leaf| {
            let target = self.follow(cells, at_v, link.offset);
            let is_inside = self.same_block(target, pointer);
            let holds = self.build.not(is_inside);
            self.for_cells(cells, v, holds)
        };
        links.into_iter().map(avoids).collect()
    }

    fn cell_variables(&mut self) -> [BoundId; 2] {
        let bound = &mut self.program.theory.bound;
        // A name that no user can write is left out of messages.
        let fresh =
            |name: &str| bound.push(BoundVariable { name: name.into(), ty: Scalar::Pointer });
        *self.logic.heaps.variables.get_or_insert_with(|| ["#u", "#v"].map(fresh))
    }

    fn is_list(&mut self, cells: Cells, first: ExprId, next: u64) -> ExprId {
        let [u, _] = self.cell_variables();
        let last = self.logic_form(Scalar::Pointer, Logic::Bound(u));
        let after = self.follow(cells, last, next);
        let ends = [self.reach(cells, along(next), [first, last]), self.is_null(after)];
        let (is_cell, ends) = (self.is_cell(cells, last), self.connect_all(true, &ends));
        let body = self.build.and(is_cell, ends);
        let (is_empty, has_end) =
            (self.is_null(first), self.quantify(Quantifier::Exists, &[u], body));
        self.build.or(is_empty, has_end)
    }

    fn for_cells(&mut self, cells: Cells, variable: BoundId, holds: ExprId) -> ExprId {
        let pointer = self.logic_form(Scalar::Pointer, Logic::Bound(variable));
        let is_cell = self.is_cell(cells, pointer);
        let body = self.implies(is_cell, holds);
        self.quantify(Quantifier::ForAll, &[variable], body)
    }

    fn equal(&mut self, left: ExprId, right: ExprId) -> ExprId {
        self.build.compare(Comparison::Equal, left, right)
    }

    fn is_null(&mut self, pointer: ExprId) -> ExprId {
        let null = self.build.zero(Scalar::Pointer);
        self.equal(pointer, null)
    }

    fn follow(&mut self, cells: Cells, pointer: ExprId, link: u64) -> ExprId {
        let address = Value { expr: self.build.member(pointer, link), state: cells.state };
        self.load_in(address, Access::whole(Scalar::Pointer), Sort::Other)
    }

    /// That a pointer is null, a cell or dangling.
    pub fn is_cell_or_nothing(&mut self, number: u8, pointer: ExprId, span: Span) -> ExprId {
        let null = self.no_value();
        let is_null = self.build.compare(invar_ir::Comparison::Equal, pointer, null);
        let is_cell = self.is_cell(Cells { number, state: State::Now, span }, pointer);
        let is_live = self.build.points(invar_ir::PointerFact::NotDangling, pointer);
        let is_dangling = self.build.not(is_live);
        self.connect_all(false, &[is_null, is_cell, is_dangling])
    }

    fn is_cell(&mut self, cells: Cells, pointer: ExprId) -> ExprId {
        let cell = self.logic.heaps.types[usize::from(cells.number)].1.clone();
        self.built_in(HeapPredicate::Cell(cell), cells, &[pointer])
    }

    fn reach(&mut self, cells: Cells, route: PathPattern, ends: [ExprId; 2]) -> ExprId {
        let cell = self.logic.heaps.types[usize::from(cells.number)].1.clone();
        self.built_in(HeapPredicate::Reach(cell, route), cells, &ends)
    }

    fn built_in(&mut self, predicate: HeapPredicate, cells: Cells, arguments: &[ExprId]) -> ExprId {
        let theory = &mut self.program.theory;
        let applied = *self.logic.heaps.definitions.entry(predicate).or_insert_with_key(|heap| {
            let (name, parameters) = match heap {
                HeapPredicate::Cell(_) => ("cell", &["x"][..]),
                HeapPredicate::Reach(..) => ("reach", &["x", "y"][..]),
            };
            let parameter = |&name: &&str| BoundVariable { name: name.into(), ty: Scalar::Pointer };
            let parameters = parameters.iter().map(|it| theory.bound.push(parameter(it))).collect();
            let (name, span, heap) = (name.into(), cells.span, Some(heap.clone()));
            let result = Scalar::BOOL;
            let body = None;
            theory.definitions.push(Definition {
                name,
                span,
                labels: 1,
                parameters,
                result,
                body,
                heap,
            })
        });
        let mut labels = [Label::Here; MAX_LABELS];
        labels[0] = self.label_of(cells.state);
        let list = arguments.iter().rev().fold(None, |rest, &argument| {
            Some(self.logic_form(Scalar::Pointer, Logic::Arguments(argument, rest)))
        });
        self.logic_form(Scalar::BOOL, Logic::Apply(applied, labels, list))
    }
}

/// Any number of steps along a link.
fn along(link: u64) -> PathPattern {
    PathPattern::Repeated(PathPattern::Link(link).into())
}
