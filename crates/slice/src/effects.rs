//! The *locations* that a statement reads and writes.
//!
//! An access that may touch many lanes does not touch each. It has a location of its own, which
//! the narrower accesses read or write besides theirs. So a statement has a bounded number of
//! effects, however large the regions are, and a read meets every write that it may overlap in one
//! location or another.

use invar_ir::*;
use invar_regions::{LaneId, RegionId, Site, changed_pointer, has_unknown_effect};

use crate::foreign::Foreign;
use crate::memory::{Memory, constant_length, is_global, measured, named_object};

/// A fill, copy or havoc of at most so many bytes writes its lanes one by one.
const SHORT_RANGE: u64 = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Location {
    Variable(VarId),
    /// Which block a local object has, if any.
    Handle(ObjectId),
    /// A lane, as written by stores that name the object.
    Own(ObjectId, LaneId),
    /// A lane, as written by stores through pointers. Loads that name an object read it.
    Aliased(RegionId, LaneId),
    /// A lane, as written by all stores. Loads through pointers read it.
    Lane(RegionId, LaneId),
    /// Written by long fills, copies and havocs, and read by every load.
    Bulk(RegionId),
    /// Written by all that writes the region, and read by what reads a range of it.
    Whole(RegionId),
    /// Which of the region's blocks are live and writable.
    Life(RegionId),
    /// Which addresses a new block may take over. Written where a block ends whose address may be
    /// read as a number, and read with each such number.
    Addresses,
    /// Written through foreign pointers and by unsupported constructs, and read by every access.
    Wild,
    /// Written by every change to memory, and read through foreign pointers and by formulas.
    Memory,
    /// Written by unsupported constructs, and read with every global.
    Globals,
    Mark(MarkId),
    /// How many values an input has given.
    Draws(InputId),
    /// Nothing reads these three. They list, for criteria, what makes a region's blocks, what
    /// writes an object by name, and what writes a region through pointers.
    Births(RegionId),
    Named(ObjectId),
    Unnamed(RegionId),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Effect {
    Read,
    /// What the location held before may still be read.
    Update,
    Overwrite,
}

pub(crate) struct Effects<'a> {
    pub program: &'a Program,
    pub memory: &'a Memory,
    pub foreign: &'a Foreign,
    pub is_recursive: Vec<bool>,
    /// Reads come before writes.
    pub found: Vec<(Location, Effect)>,
}

impl Effects<'_> {
    fn read(&mut self, location: Location) {
        self.found.push((location, Effect::Read));
    }

    fn update(&mut self, location: Location) {
        self.found.push((location, Effect::Update));
    }

    /// The object that an address names, if its accesses are told from the rest of its region's.
    fn split_object(&self, address: ExprId) -> Option<ObjectId> {
        named_object(&self.program.exprs, address).filter(|_| {
            self.memory.region(address).is_some_and(|it| self.memory.regions[it].is_split)
        })
    }

    pub fn expr(&mut self, root: ExprId) {
        let program = self.program;
        let is_formula = program.exprs.has_logic(root);
        for id in program.exprs.walk(root) {
            if measured(&program.exprs, id).next().is_some() {
                self.read(Location::Addresses);
            }
            match program.exprs[id].kind {
                ExprKind::Var(variable) | ExprKind::Written(variable) => {
                    self.read(Location::Variable(variable));
                    if is_global(program, variable) {
                        self.read(Location::Globals);
                    }
                }
                ExprKind::Object(object) => self.read(Location::Handle(object)),
                ExprKind::Logic(Logic::At(label, _)) => self.label(label),
                ExprKind::Logic(Logic::Apply(definition, labels, _)) => {
                    let count = program.theory.definitions[definition].labels.into();
                    labels.into_iter().take(count).for_each(|label| self.label(label));
                }
                ExprKind::Points(PointerFact::NotNull, _) => {}
                ExprKind::Load(..)
                | ExprKind::Loadable(..)
                | ExprKind::Points(..)
                | ExprKind::BlockSize(_)
                | ExprKind::InBounds { .. }
                | ExprKind::SameBlock(..)
                    if is_formula =>
                {
                    self.read(Location::Memory);
                }
                ExprKind::Load(address, access) | ExprKind::Loadable(address, access) => {
                    self.load(address, access);
                }
                ExprKind::Points(_, pointer)
                | ExprKind::BlockSize(pointer)
                | ExprKind::InBounds { address: pointer, .. } => self.read_life(pointer),
                ExprKind::SameBlock(a, b) => [a, b].into_iter().for_each(|it| self.read_life(it)),
                _ => {}
            }
        }
    }

    /// An earlier state is made by some of the changes that make the present one.
    fn label(&mut self, label: Label) {
        self.read(Location::Memory);
        if let Label::Mark(mark) = label {
            self.read(Location::Mark(mark));
        }
    }

    fn read_life(&mut self, pointer: ExprId) {
        self.read(if self.foreign.has_expr(pointer) { Location::Memory } else { Location::Wild });
        if let (Some(region), None) = (self.memory.region(pointer), self.split_object(pointer)) {
            self.read(Location::Life(region));
        }
    }

    fn load(&mut self, address: ExprId, access: Access) {
        self.read_life(address);
        let Some(region) = self.memory.region(address) else { return };
        self.read(Location::Bulk(region));
        for lane in self.memory.lanes(self.program, address, access) {
            if access.ty != Scalar::Pointer
                && self.memory.map.regions[region].lanes[lane].pointee.is_some()
            {
                self.read(Location::Addresses);
            }
            if let Some(object) = self.split_object(address) {
                self.read(Location::Own(object, lane));
                self.read(Location::Aliased(region, lane));
            } else {
                self.read(Location::Lane(region, lane));
            }
        }
    }

    fn read_range(&mut self, start: ExprId) {
        self.read_life(start);
        self.memory.region(start).into_iter().for_each(|it| self.read(Location::Whole(it)));
    }

    /// Of any statement but a call.
    pub fn statement(&mut self, statement: &Statement) {
        let program = self.program;
        statement.operands().into_iter().for_each(|operand| self.expr(operand));
        match *statement {
            // Both ends of a copy have the same lanes, so whatever reads the one also depends on
            // the writes to the other. Only a foreign end breaks that.
            Statement::Copy { to, from, .. } if self.foreign.has_expr(to) => self.read_range(from),
            Statement::Copy { from, .. } => self.read_life(from),
            Statement::Print(ref print) if print.conversion == b's' => self.read_range(print.value),
            Statement::Input(_, site) => {
                self.read(Location::Draws(site));
                self.update(Location::Draws(site));
            }
            Statement::Mark(mark) => self.update(Location::Mark(mark)),
            Statement::Enter { object, .. } => {
                self.found.push((Location::Handle(object), Effect::Overwrite));
                self.make_block(Site::Object(object));
                if self.memory.is_reentered[object] {
                    self.end_object(object);
                }
            }
            Statement::Leave(object) => {
                self.update(Location::Handle(object));
                self.end_object(object);
            }
            Statement::Allocate { site, .. } => self.make_block(Site::Allocation(site)),
            _ if has_unknown_effect(statement) => {
                let all =
                    [Location::Wild, Location::Memory, Location::Globals, Location::Addresses];
                all.into_iter().for_each(|location| self.update(location));
            }
            _ => {}
        }
        if let Some(pointer) = changed_pointer(program, statement) {
            self.change(statement, pointer);
        }
        self.found.extend(statement.target().map(|it| (Location::Variable(it), Effect::Overwrite)));
    }

    fn make_block(&mut self, site: Site) {
        self.update(Location::Memory);
        let region = self.memory.region_of(self.program, site);
        region.into_iter().for_each(|region| self.update(Location::Births(region)));
    }

    fn end_object(&mut self, object: ObjectId) {
        self.update(Location::Memory);
        let region = self.memory.region_of(self.program, Site::Object(object));
        region.into_iter().for_each(|region| self.end_block(region));
    }

    fn end_block(&mut self, region: RegionId) {
        self.update(Location::Life(region));
        if self.memory.regions[region].is_measured {
            self.update(Location::Addresses);
        }
    }

    /// A write does not ask whether its block is live: whatever reads the block does.
    fn change(&mut self, statement: &Statement, pointer: ExprId) {
        let program = self.program;
        self.update(Location::Memory);
        if self.foreign.has_expr(pointer) {
            self.update(Location::Wild);
        }
        let Some(region) = self.memory.region(pointer) else { return };
        let short = |length| {
            let bytes = constant_length(&program.exprs, length).filter(|&it| it <= SHORT_RANGE)?;
            Some(self.memory.lanes_from(pointer, 0, 8 * bytes as i64))
        };
        let lanes = match *statement {
            Statement::Free(_) => return self.end_block(region),
            Statement::Seal(_) => return self.update(Location::Life(region)),
            Statement::Store { access, .. } => Some(self.memory.lanes(program, pointer, access)),
            Statement::Copy { length, .. } | Statement::Fill { length, .. } => short(length),
            Statement::Havoc { to, length: Some(length), .. } if to == pointer => short(length),
            _ => None,
        };
        self.update(Location::Whole(region));
        let named = named_object(&program.exprs, pointer);
        self.update(named.map_or(Location::Unnamed(region), Location::Named));
        let Some(lanes) = lanes else { return self.update(Location::Bulk(region)) };
        let own = self.split_object(pointer).map(|it| (it, self.own_effect(statement, it, region)));
        for lane in lanes {
            match own {
                // No pointer into the region can have written any other block that is live.
                Some((_, Effect::Overwrite)) if self.is_one_block(region) => {
                    let all = [Location::Lane(region, lane), Location::Aliased(region, lane)];
                    self.found.extend(all.map(|location| (location, Effect::Overwrite)));
                }
                _ => self.update(Location::Lane(region, lane)),
            }
            self.found.push(match own {
                Some((object, effect)) => (Location::Own(object, lane), effect),
                None => (Location::Aliased(region, lane), Effect::Update),
            });
        }
    }

    fn is_one_block(&self, region: RegionId) -> bool {
        self.memory.map.regions[region].sites.len() == 1
            && self.memory.regions[region].owner.is_none_or(|it| !self.is_recursive[it.index()])
    }

    /// A store overwrites its lanes if each is one place in the object, and it cannot be invalid.
    fn own_effect(&self, statement: &Statement, object: ObjectId, region: RegionId) -> Effect {
        let Statement::Store { address, access, .. } = *statement else { return Effect::Update };
        let Program { exprs, objects, data_model, .. } = self.program;
        let is_certain = self.memory.map.regions[region].period == 0
            && !matches!(objects[object].storage, ObjectStorage::Static { read_only: true, .. })
            && self.memory.is_inside(exprs, address, access.bytes(*data_model).into(), &|_| false);
        if is_certain { Effect::Overwrite } else { Effect::Update }
    }
}
