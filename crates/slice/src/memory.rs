//! What the slicer knows of memory before it looks at the order of statements.

use invar_base::IndexVec;
use invar_ir::*;
use invar_regions::{LaneId, RegionId, Regions, Site, bits_of, statements, stored_type};

pub(crate) struct Memory {
    pub map: Regions,
    pub regions: IndexVec<RegionId, RegionFacts>,
    /// The size of each object's blocks, if they all have the same.
    sizes: IndexVec<ObjectId, Option<u64>>,
    /// Whether several statements give an object a block, so that one may end another's.
    pub is_reentered: IndexVec<ObjectId, bool>,
}

#[derive(Clone, Copy)]
pub(crate) struct RegionFacts {
    /// Nothing copies or seals its blocks, so accesses that name an object can be told apart.
    pub is_split: bool,
    /// All its blocks start out written.
    pub is_static: bool,
    /// The address of one of its blocks may be read as a number.
    pub is_measured: bool,
    /// The function whose locals all its blocks are.
    pub owner: Option<FunctionId>,
}

/// An address, and then each that it is an element or a member of.
pub(crate) fn bases(exprs: &Exprs, address: ExprId) -> impl Iterator<Item = ExprId> + '_ {
    std::iter::successors(Some(address), |&id| match exprs[id].kind {
        ExprKind::Element { base, .. } => Some(base),
        _ => None,
    })
}

/// The object that an address names: `a` for `&a[i].x`.
pub(crate) fn named_object(exprs: &Exprs, address: ExprId) -> Option<ObjectId> {
    match exprs[bases(exprs, address).last()?].kind {
        ExprKind::Object(object) => Some(object),
        _ => None,
    }
}

pub(crate) fn constant_length(exprs: &Exprs, length: ExprId) -> Option<u64> {
    exprs.as_int(length)?.try_into().ok()
}

/// The pointers whose addresses an expression takes as numbers.
pub(crate) fn measured(exprs: &Exprs, id: ExprId) -> impl Iterator<Item = ExprId> + '_ {
    let kind = &exprs[id].kind;
    let measures = matches!(
        kind,
        ExprKind::Convert(_)
            | ExprKind::Distance { .. }
            | ExprKind::Compare(Comparison::Less | Comparison::LessOrEqual, ..)
    );
    kind.operands().filter(move |&it| measures && exprs[it].ty == Scalar::Pointer)
}

impl Memory {
    pub fn new(program: &Program, map: Regions) -> Self {
        let facts = map.regions.iter().map(|region| {
            let mut sites = region.sites.iter().map(|&site| Site::of(program, site));
            let owner = sites.clone().next().and_then(|site| site.owner(program));
            let is_static =
                |site: Site| !matches!(site, Site::Allocation(_)) && site.owner(program).is_none();
            RegionFacts {
                is_split: true,
                is_measured: false,
                is_static: sites.clone().all(is_static),
                owner: owner.filter(|_| sites.all(|site| site.owner(program) == owner)),
            }
        });
        let sizes = program.objects.iter().map(|object| match object.storage {
            ObjectStorage::Static { size, .. } => Some(size),
            ObjectStorage::Local(_) => None,
        });
        let mut is_entered = vec![false; program.objects.len()];
        let (regions, sizes, is_reentered) =
            (facts.collect(), sizes.collect(), is_entered.clone().into());
        let mut memory = Self { map, regions, sizes, is_reentered };
        for (_, statement) in program.functions.iter().flat_map(statements) {
            match *statement {
                Statement::Enter { object, size } => {
                    let is_again = std::mem::replace(&mut is_entered[object.index()], true);
                    let size = constant_length(&program.exprs, size);
                    memory.sizes[object] =
                        size.filter(|_| !is_again || memory.sizes[object] == size);
                    memory.is_reentered[object] = is_again;
                }
                Statement::Copy { to: pointer, .. } | Statement::Seal(pointer) => {
                    if let Some(region) = memory.region(pointer) {
                        memory.regions[region].is_split = false;
                    }
                }
                _ => {}
            }
        }
        let pointers = program.exprs.iter().flat_map(|(id, _)| measured(&program.exprs, id));
        let lanes = memory.map.regions.iter().flat_map(|region| &region.lanes);
        let punned = lanes.filter(|lane| lane.ty != Scalar::Pointer).map(|lane| lane.pointee);
        for target in pointers.map(|it| memory.map.exprs[it]).chain(punned).flatten() {
            memory.regions[target.region].is_measured = true;
        }
        memory
    }

    pub fn region(&self, pointer: ExprId) -> Option<RegionId> {
        Some(self.map.exprs[pointer]?.region)
    }

    pub fn region_of(&self, program: &Program, site: Site) -> Option<RegionId> {
        Some(self.map.sites[site.id(program)]?.region)
    }

    /// The lanes of so many bits, from a bit after an address.
    pub fn lanes_from(&self, address: ExprId, first: u8, bits: i64) -> Vec<LaneId> {
        let Some(place) = self.map.exprs[address] else { return Vec::new() };
        let start = 8 * place.offset + i64::from(first);
        self.map.regions[place.region].elements(start, bits).into_iter().map(|it| it.0).collect()
    }

    pub fn lanes(&self, program: &Program, address: ExprId, access: Access) -> Vec<LaneId> {
        let bits = bits_of(stored_type(access), program.data_model);
        self.lanes_from(address, access.first_bit.unwrap_or(0), bits.into())
    }

    /// Whether some bytes lie inside the object that their address names. Each index must be a
    /// constant, or else one that `is_checked` against its array.
    pub fn is_inside(
        &self,
        exprs: &Exprs,
        address: ExprId,
        bytes: u64,
        is_checked: &dyn Fn(ExprId) -> bool,
    ) -> bool {
        let Some(size) = named_object(exprs, address).and_then(|it| self.sizes[it]) else {
            return false;
        };
        let end = bases(exprs, address).try_fold(bytes, |end, id| match exprs[id].kind {
            ExprKind::Element { index, stride, .. } => match exprs.as_int(index) {
                Some(index) => end.checked_add((index * stride).try_into().ok()?),
                None => is_checked(index).then_some(end),
            },
            _ => Some(end),
        });
        end.is_some_and(|end| end <= size)
    }
}

pub(crate) fn is_global(program: &Program, variable: VarId) -> bool {
    matches!(program.variables[variable].storage, VariableStorage::Global { .. })
}
