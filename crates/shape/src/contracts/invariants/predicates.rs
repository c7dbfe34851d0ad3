//! What a loop's invariant may say of an address: how it lies to the pointers in scope, now and in
//! earlier states, and what the program and its contract ask of its data.

use invar_ir::Scalar;
use invar_reach::{Field, Heap, Logic, Op, Property, Renaming, Sort, TermId};

use super::separation::{Clause, Cube, MOST_PREDICATES};
use crate::contracts::symbolic::{CutLoop, Machine};

const MOST_POINTERS: usize = 8;
/// So that the predicates about links keep their room.
const MOST_COMPARISONS: usize = 36;

/// A formula over a loop's symbols and the first bound variable.
pub struct Predicate {
    body: TermId,
    property: Property,
    /// It says that the body holds of some address, and so nothing of the one in question.
    is_existential: bool,
    /// 0 for sets of cells and their data, 1 for single pointers, and 2 for links as they once were.
    tier: u8,
}

/// The predicates that clauses are tried over, in turn. A clause about whole lists says more than one
/// about single cells, and one that relates two states of a link is much harder to prove.
pub fn tiers(predicates: &[Predicate]) -> [Cube; 3] {
    let bits = || predicates.iter().enumerate();
    [0, 1, 2]
        .map(|tier| bits().fold(0, |mask, (bit, it)| mask | Cube::from(it.tier <= tier) << bit))
}

/// What each clause says of the first bound variable.
pub fn bodies(
    logic: &mut Logic,
    predicates: &[Predicate],
    clauses: &[Clause],
    renaming: &Renaming,
) -> Vec<TermId> {
    let (address, mut parts) = (logic.bound(0), Vec::new());
    for clause in clauses {
        let mut literals = Vec::new();
        for (bit, predicate) in
            predicates.iter().enumerate().filter(|it| clause.mask >> it.0 & 1 == 1)
        {
            let mut atom = logic.rename(predicate.body, renaming);
            if predicate.is_existential {
                atom = logic.exists(address, atom);
            }
            literals.push(logic.terms.literal(atom, clause.denied >> bit & 1 == 0));
        }
        parts.push(logic.terms.any(&literals));
    }
    parts
}

/// The cube of each address.
pub fn cubes(logic: &mut Logic, predicates: &[Predicate], heap: &mut Heap) -> Vec<Cube> {
    let mut cubes = vec![0; heap.size() + 1];
    for (bit, predicate) in predicates.iter().enumerate() {
        let members = heap.members(logic, predicate.property);
        let holds_of_all = predicate.is_existential && members.contains(&true);
        for (cube, holds) in cubes.iter_mut().zip(members) {
            *cube |= Cube::from(holds || holds_of_all) << bit;
        }
    }
    cubes
}

fn add<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// Simpler ones come first, since they are preferred.
pub fn of_loop(machine: &mut Machine, index: usize) -> Vec<Predicate> {
    let cut = machine.record.loops[index].clone();
    let blocks: Vec<TermId> = machine.other_blocks().collect();
    let (logic, mut pointers) = (&machine.logic, Vec::new());
    for &value in cut.head.terms.iter().chain(&cut.values) {
        if logic.terms.sort(value) == logic.address_sort()
            && value != logic.null()
            && !blocks.contains(&value)
        {
            add(&mut pointers, value);
        }
    }
    pointers.truncate(MOST_POINTERS);
    let mut builder = Builder { machine, cut: &cut, pointers, bodies: Vec::new() };
    builder.of_variables(&blocks);
    builder.of_paths();
    let comparisons = builder.comparisons();
    builder.of_members(&comparisons);
    let Builder { bodies, .. } = builder;
    let (logic, mut predicates) = (&mut machine.logic, Vec::new());
    let address = logic.bound(0);
    for (body, is_existential) in bodies.into_iter().take(MOST_PREDICATES) {
        let is_earlier = |link| !cut.memories[0].fields.contains(&link);
        let parts = logic.terms.subterms(&[body]);
        let tier = match logic.terms.matches(body, Op::Equal) {
            _ if parts.iter().any(|&part| logic.link_used(part).is_some_and(is_earlier)) => 2,
            Some([left, _]) if logic.terms.sort(left) == logic.address_sort() => {
                u8::from(body != logic.is_null(address))
            }
            _ => 0,
        };
        predicates.push(Predicate {
            tier,
            body,
            property: logic.property(address, body),
            is_existential,
        });
    }
    predicates
}

struct Builder<'a, 'p> {
    machine: &'a mut Machine<'p>,
    cut: &'a CutLoop,
    /// Those that the loop changes come first.
    pointers: Vec<TermId>,
    bodies: Vec<(TermId, bool)>,
}

impl Builder<'_, '_> {
    fn add(&mut self, body: TermId) {
        let terms = &self.machine.logic.terms;
        if !terms.is_constant(body) {
            add(&mut self.bodies, (terms.polarity(body).0, false));
        }
    }

    fn add_equation(&mut self, left: TermId, right: TermId) {
        let equal = self.machine.logic.terms.equal(left, right);
        self.add(equal);
    }

    fn moves(&self, pointer: TermId) -> bool {
        self.cut.head.terms.contains(&pointer)
    }

    /// What a field is at the head, on entry to the loop and at the start, each once.
    fn versions(&self, role: usize) -> Vec<Field> {
        let mut versions = Vec::new();
        for memory in self.cut.memories.iter().chain([&self.machine.start]) {
            add(&mut versions, memory.fields[role]);
        }
        versions
    }

    fn followed(&self) -> Vec<usize> {
        let kinds = self.machine.kinds.iter();
        kinds.flat_map(|kind| kind.followed.iter().map(|&member| kind.role(member))).collect()
    }

    fn of_variables(&mut self, blocks: &[TermId]) {
        let (address, null) = (self.machine.logic.bound(0), self.machine.logic.null());
        self.add_equation(address, null);
        for (position, pointer) in self.pointers.clone().into_iter().enumerate() {
            self.add_equation(pointer, null);
            self.add_equation(address, pointer);
            for other in self.pointers.clone().into_iter().take(position) {
                if self.moves(other) {
                    self.add_equation(pointer, other);
                }
            }
        }
        let back = self.cut.back.iter().flat_map(|back| &back.terms).copied();
        let arrivals = self.cut.entry.terms.iter().copied().zip(back);
        for (&symbol, (first, again)) in self.cut.head.terms.iter().zip(arrivals) {
            let terms = &mut self.machine.logic.terms;
            match terms.sort(symbol) {
                Sort::Bool => self.add(symbol),
                Sort::Int => {
                    let bounds = [terms.at_most(first, symbol), terms.at_most(symbol, first)];
                    // An offset or a flag is one of a few constants.
                    let mut leaves =
                        terms.post_order(&[again], &|term| terms.sort(term) != Sort::Int);
                    leaves.retain(|&it| terms.is_constant(it) && terms.op(again) != Op::Sum);
                    bounds.into_iter().for_each(|bound| self.add(bound));
                    leaves.into_iter().for_each(|leaf| self.add_equation(symbol, leaf));
                }
                _ => {
                    let parts = terms.variables(&[first]);
                    for &block in blocks.iter().filter(|block| parts.contains(block)) {
                        self.add_equation(symbol, block);
                    }
                }
            }
        }
        for set in self.machine.kinds.iter().map(|kind| kind.set).collect::<Vec<_>>() {
            for version in self.versions(set) {
                let is_cell = self.machine.logic.read(version, address);
                self.add(is_cell);
            }
        }
    }

    fn of_paths(&mut self) {
        let (address, null) = (self.machine.logic.bound(0), self.machine.logic.null());
        for link in
            self.followed().into_iter().flat_map(|role| self.versions(role)).collect::<Vec<_>>()
        {
            for pointer in self.pointers.clone() {
                for to in [address, null] {
                    let reaches = self.machine.logic.reaches(link, pointer, to);
                    self.add(reaches);
                }
            }
        }
    }

    fn of_members(&mut self, comparisons: &[TermId]) {
        let (address, null) = (self.machine.logic.bound(0), self.machine.logic.null());
        let mut links = Vec::new();
        for kind in self.machine.kinds.clone() {
            for (index, member) in kind.given.members.iter().enumerate() {
                let (role, is_followed) = (kind.role(index), kind.followed.contains(&index));
                let (versions, flags) = (self.versions(role), self.versions(role + 1));
                let logic = &mut self.machine.logic;
                let values: Vec<TermId> =
                    versions.iter().map(|&it| logic.read(it, address)).collect();
                let is_written = logic.read(flags[0], address);
                self.add(is_written);
                values[1..].iter().for_each(|&earlier| self.add_equation(values[0], earlier));
                if member.ty == Scalar::Pointer {
                    links.push((versions, values, is_followed));
                }
            }
        }
        comparisons.iter().take(MOST_COMPARISONS).for_each(|&it| self.add(it));
        for (versions, values, is_followed) in &links {
            self.add_equation(values[0], null);
            if versions.len() > 1 && !is_followed {
                self.add_equation(values[0], address);
            }
            for pointer in self.pointers.clone() {
                if versions.len() > 1 || self.moves(pointer) {
                    self.add_equation(values[0], pointer);
                }
            }
            for (others, ..) in links.iter().filter(|it| it.0.len() > 1 || versions.len() > 1) {
                // It leads back along another link, or along an earlier state of itself.
                for &next in
                    values.iter().skip(usize::from(others == versions)).filter(|_| *is_followed)
                {
                    let back = self.machine.logic.read(others[0], next);
                    self.add_equation(back, address);
                    self.add_equation(next, null);
                }
                if others != versions && others.len() > 1 {
                    let earlier = self.machine.logic.read(versions[versions.len() - 1], address);
                    let other = self.machine.logic.read(others[0], address);
                    self.add_equation(other, earlier);
                }
            }
        }
        self.of_witnesses(comparisons);
        self.of_rings();
    }

    /// That some cell of a list has a property, such as holding the greatest value so far.
    fn of_witnesses(&mut self, comparisons: &[TermId]) {
        let address = self.machine.logic.bound(0);
        let Some(link) = self.followed().first().map(|&role| self.machine.start.fields[role])
        else {
            return;
        };
        for &property in comparisons.iter().take(MOST_COMPARISONS) {
            let terms = &self.machine.logic.terms;
            let property = terms.polarity(property).0;
            if terms.op(property) != Op::Equal || !terms.variables(&[property]).contains(&address) {
                continue;
            }
            for start in self
                .pointers
                .clone()
                .into_iter()
                .filter(|&it| !self.moves(it))
                .take(2)
                .collect::<Vec<_>>()
            {
                let logic = &mut self.machine.logic;
                let parts = [
                    logic.reaches(link, start, address),
                    logic.terms.not_equal(address, logic.null()),
                    property,
                ];
                add(&mut self.bodies, (logic.terms.all(&parts), true));
            }
        }
    }

    /// On a ring all reach each other, and only the order tells what a pointer has passed.
    fn of_rings(&mut self) {
        let address = self.machine.logic.bound(0);
        for link in
            self.followed().into_iter().flat_map(|role| self.versions(role)).collect::<Vec<_>>()
        {
            for (&from, &to) in self
                .pointers
                .clone()
                .iter()
                .flat_map(|from| self.cut.head.terms.iter().map(move |to| (from, to)))
            {
                if !self.moves(from) && self.pointers.contains(&to) {
                    let is_passed = self.machine.logic.before(link, from, address, to);
                    self.add(is_passed);
                }
            }
        }
    }

    /// The run's comparisons of numbers, as they read at the head, and with each cell in them taken
    /// for the address in question.
    fn comparisons(&mut self) -> Vec<TermId> {
        let (cut, mut found) = (self.cut, Vec::new());
        let links: Vec<Field> =
            self.followed().iter().map(|&role| cut.memories[0].fields[role]).collect();
        let later = self.machine.roles.iter().filter(|it| it.0 >= cut.later_field);
        let fields = later.map(|&(field, role)| (field, cut.memories[0].fields[role])).collect();
        let plain = Renaming { terms: self.machine.loads.clone(), fields };
        let logic = &mut self.machine.logic;
        let address = logic.bound(0);
        let moving = self.pointers.iter().copied().filter(|it| cut.head.terms.contains(it));
        for &comparison in self.machine.record.comparisons.iter().rev() {
            // A load may be at an address that is itself loaded.
            let comparison = (0..3).fold(comparison, |term, _| logic.rename(term, &plain));
            let mut cells = Vec::new();
            for part in logic
                .terms
                .post_order(&[comparison], &|it| logic.terms.sort(it) == logic.address_sort())
            {
                if logic.field_read(part).is_some() {
                    add(&mut cells, logic.terms.operands(part)[0]);
                }
            }
            let mut variants = vec![Vec::new()];
            variants.extend(cells.iter().map(|&cell| vec![(cell, address)]));
            if let [a, b] = cells[..] {
                let others: Vec<TermId> = links
                    .iter()
                    .map(|&link| logic.read(link, address))
                    .chain(moving.clone())
                    .collect();
                for other in others {
                    variants
                        .extend([vec![(a, address), (b, other)], vec![(b, address), (a, other)]]);
                }
            }
            for terms in variants {
                let variant = logic.rename(comparison, &Renaming { terms, fields: Vec::new() });
                let is_known = |&part: &TermId| match logic.field_read(part) {
                    Some(field) => field < cut.later_field,
                    None if logic.is_bound(part) => part == address,
                    None => part < cut.invariant || !matches!(logic.terms.op(part), Op::Apply(_)),
                };
                let parts = logic.terms.subterms(&[variant]);
                let varies = parts.iter().any(|it| *it == address || cut.head.terms.contains(it));
                if varies && parts.iter().all(is_known) {
                    add(&mut found, logic.terms.polarity(variant).0);
                }
            }
        }
        found
    }
}
