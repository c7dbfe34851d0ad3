//! The map of memory: which blocks each pointer may reach, and how their bytes are used.
//!
//! A *region* is a set of sites whose blocks no pointer tells apart, laid over each other in one
//! system of coordinates. Every pointer into a block of the region has an offset that is known
//! modulo the region's *period*, or exactly if that is 0. The accesses cut the coordinates into
//! *lanes*, so that each access is made of whole lanes: a member or an array's elements where all
//! accesses agree, and single bytes or bits where they do not.
//!
//! The map says nothing of a pointer that is null, nowhere or foreign.

use invar_base::IndexVec;
use invar_ir::*;

invar_base::index_types! {
    pub struct RegionId;
    /// A lane of one region.
    pub struct LaneId;
    /// A function, an object or an allocation site, numbered in that order.
    pub struct SiteId;
}

/// Where blocks come from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Site {
    Function(FunctionId),
    Object(ObjectId),
    Allocation(AllocationId),
}

impl Site {
    pub fn count(program: &Program) -> usize {
        program.functions.len() + program.objects.len() + program.allocations.len()
    }

    pub fn id(self, program: &Program) -> SiteId {
        let (functions, objects) = (program.functions.len(), program.objects.len());
        SiteId::new(match self {
            Self::Function(function) => function.index(),
            Self::Object(object) => functions + object.index(),
            Self::Allocation(site) => functions + objects + site.index(),
        })
    }

    pub fn of(program: &Program, id: SiteId) -> Self {
        let Some(index) = id.index().checked_sub(program.functions.len()) else {
            return Self::Function(FunctionId::new(id.index()));
        };
        match index.checked_sub(program.objects.len()) {
            Some(index) => Self::Allocation(AllocationId::new(index)),
            None => Self::Object(ObjectId::new(index)),
        }
    }

    /// The function in whose calls its blocks live, for a local object.
    pub fn owner(self, program: &Program) -> Option<FunctionId> {
        let Self::Object(object) = self else { return None };
        match program.objects[object].storage {
            ObjectStorage::Local(function) => Some(function),
            ObjectStorage::Static { .. } => None,
        }
    }

    /// Whether `free` takes its blocks.
    pub fn is_heap(self, program: &Program) -> bool {
        matches!(self, Self::Allocation(site) if program.allocations[site].lifetime != Lifetime::Call)
    }

    pub fn leak(self, program: &Program) -> Option<CheckId> {
        let Self::Allocation(site) = self else { return None };
        let Lifetime::Heap { leak } = program.allocations[site].lifetime else { return None };
        leak
    }
}

/// A place in a region's coordinates, in bytes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Target {
    pub region: RegionId,
    pub offset: i64,
    /// It is an integer that has been through arithmetic which leaves its offset unknown.
    pub is_vague: bool,
}

#[derive(Clone, Copy)]
pub struct Lane {
    /// In bits. In a periodic region, it is less than the period.
    pub start: i64,
    pub bits: i64,
    /// The type of all accesses, if they agree, and else an unsigned integer.
    pub ty: Scalar,
    /// What the addresses that it may hold point to.
    pub pointee: Option<Target>,
}

#[derive(Clone, Default)]
pub struct Region {
    /// In bytes.
    pub period: i64,
    /// Sorted and disjoint. Bits that nothing loads have none.
    pub lanes: IndexVec<LaneId, Lane>,
    pub sites: Vec<SiteId>,
    /// Some pointer into it is made from an integer, or from bytes.
    pub is_rebased: bool,
}

impl Region {
    /// The elements of lanes that overlap `bits` bits from `start`, in order, each with the
    /// distance in bits from `start` to its own start.
    pub fn elements(&self, start: i64, bits: i64) -> Vec<(LaneId, i64)> {
        let (period, end, mut found) = (8 * self.period, start + bits, Vec::new());
        let mut origin = if period == 0 { 0 } else { (start.div_euclid(period) - 1) * period };
        while !self.lanes.is_empty() {
            let lanes = &self.lanes.raw;
            let first = lanes.partition_point(|lane| origin + lane.start + lane.bits <= start);
            for (index, lane) in lanes.iter().enumerate().skip(first) {
                if origin + lane.start >= end {
                    break;
                }
                found.push((LaneId::new(index), origin + lane.start - start));
            }
            origin += period;
            if period == 0 || origin >= end {
                break;
            }
        }
        found
    }

    /// Whether two coordinates are the same, as far as the period tells.
    pub fn is_congruent(&self, a: i64, b: i64) -> bool {
        a == b || self.period != 0 && (a - b) % self.period == 0
    }
}

#[derive(Clone, Default)]
pub struct Regions {
    pub regions: IndexVec<RegionId, Region>,
    /// Where each site's blocks start. None for a site that the program never mentions.
    pub sites: IndexVec<SiteId, Option<Target>>,
    pub variables: IndexVec<VarId, Option<Target>>,
    pub results: IndexVec<FunctionId, Option<Target>>,
    pub exprs: IndexVec<ExprId, Option<Target>>,
}

/// The type in which an access keeps its value, which fills all the bits that it touches.
pub fn stored_type(access: Access) -> Scalar {
    match access.ty {
        Scalar::Int { bits, .. } if access.first_bit.is_none() && bits % 8 != 0 => {
            Scalar::unsigned(bits.next_multiple_of(8))
        }
        ty => ty,
    }
}

/// How many bits a value of this type takes in memory.
pub fn bits_of(ty: Scalar, model: DataModel) -> u8 {
    match ty {
        Scalar::Int { bits, .. } => bits,
        _ => 8 * ty.bytes(model),
    }
}

/// Whether a call with these arguments and this result may go to a function.
pub fn accepts(
    program: &Program,
    function: FunctionId,
    arguments: &[ExprId],
    result: Option<VarId>,
) -> bool {
    CallTypes::new(program, arguments, result).fits(program, function)
}

/// The types that a call passes, and the one that it takes back.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct CallTypes {
    pub arguments: Vec<Scalar>,
    pub result: Option<Scalar>,
}

impl CallTypes {
    pub fn new(program: &Program, arguments: &[ExprId], result: Option<VarId>) -> Self {
        let arguments = arguments.iter().map(|&argument| program.exprs[argument].ty).collect();
        Self { arguments, result: result.map(|result| program.variables[result].ty) }
    }

    pub fn fits(&self, program: &Program, function: FunctionId) -> bool {
        let function = &program.functions[function];
        let wanted = function.parameters.iter().map(|&parameter| &program.variables[parameter].ty);
        wanted.eq(&self.arguments) && self.result.zip(function.result).is_none_or(|(a, b)| a == b)
    }
}

impl Regions {
    /// The functions whose bodies a call statement may run.
    pub fn callees(&self, program: &Program, statement: &Statement) -> Vec<FunctionId> {
        let Statement::Call { result, callee, ref arguments, .. } = *statement else {
            return Vec::new();
        };
        let target = match callee {
            Callee::Direct(function) => return vec![function],
            Callee::Pointer { target, .. } => self.exprs[target],
        };
        let mut callees = Vec::new();
        for &site in target.map_or(&[][..], |target| &self.regions[target.region].sites) {
            if let Site::Function(function) = Site::of(program, site)
                && accepts(program, function, arguments, result)
            {
                callees.push(function);
            }
        }
        callees
    }

    /// What a pointer in a formula points to, if the map has a place for it.
    pub fn target_in(&self, program: &Program, exprs: &Exprs, pointer: ExprId) -> Option<Target> {
        match exprs[pointer].kind {
            ExprKind::Var(variable) => *self.variables.get(variable)?,
            ExprKind::Object(object) => self.sites[Site::Object(object).id(program)],
            ExprKind::Function(function) => self.sites[Site::Function(function).id(program)],
            ExprKind::Element { base, index, stride } => {
                let base = self.target_in(program, exprs, base)?;
                match displacement(exprs, index, stride) {
                    // A pointer less its own offset is the start of its block.
                    None if stride == -1
                        && matches!(exprs[index].kind, ExprKind::Convert(own) if exprs[own].ty == Scalar::Pointer) =>
                    {
                        let mut starts =
                            self.regions[base.region].sites.iter().map(|&site| self.sites[site]);
                        starts.next()?.filter(|&first| starts.all(|start| start == Some(first)))
                    }
                    _ => self.element(base, exprs, index, stride),
                }
            }
            ExprKind::Load(address, _) => self.pointee_at(self.target_in(program, exprs, address)?),
            _ => None,
        }
    }

    /// What an element of an array at `base` points to, if the map has a place for it.
    pub fn element(
        &self,
        base: Target,
        exprs: &Exprs,
        index: ExprId,
        stride: i64,
    ) -> Option<Target> {
        match displacement(exprs, index, stride) {
            Some(bytes) => Some(Target { offset: base.offset + bytes, ..base }),
            None => self.regions[base.region].is_congruent(stride, 0).then_some(base),
        }
    }

    /// The place some bytes further on. No lane of a region without a period is as far as the most
    /// that this moves.
    pub fn advanced(&self, place: Target, bytes: u64) -> Target {
        let bytes = bytes.checked_rem(self.regions[place.region].period as u64).unwrap_or(bytes);
        Target { offset: place.offset + bytes.min(1 << 58) as i64, ..place }
    }

    /// What a pointer that is loaded from a place points to.
    pub fn pointee_at(&self, place: Target) -> Option<Target> {
        let region = &self.regions[place.region];
        region.lanes[region.elements(8 * place.offset, 1).first()?.0].pointee
    }
}

/// The operands of an expression that need a place in the map. An address that is only compared
/// needs none, so that the end of a range of bytes does not cut an array into bytes.
pub(crate) fn placed_operands(exprs: &Exprs, kind: &ExprKind) -> Vec<ExprId> {
    let mut operands: Vec<ExprId> = kind.operands().collect();
    for at in (0..2).filter(|_| matches!(kind, ExprKind::Compare(..))) {
        while let ExprKind::Element { base, index, .. } = exprs[operands[at]].kind {
            operands[at] = base;
            operands.push(index);
        }
    }
    operands
}

/// The two sides of an assumption that two pointers are equal.
pub fn equated_pointers(exprs: &Exprs, condition: ExprId) -> Option<[ExprId; 2]> {
    let ExprKind::Compare(Comparison::Equal, a, b) = exprs[condition].kind else { return None };
    (exprs[a].ty == Scalar::Pointer).then_some([a, b])
}

/// No displacement is larger, so that sums of them stay far from overflowing.
pub(crate) const LARGEST_DISPLACEMENT: i64 = 1 << 32;

/// Whether a coordinate is so large that its distance from another, as an integer, may wrap.
pub(crate) fn is_far(target: Target, model: DataModel) -> bool {
    target.offset.unsigned_abs() >> (8 * model.pointer_bytes() - 2) != 0
}

/// The bytes that an element lies from its base, if that is a modest constant.
pub(crate) fn displacement(exprs: &Exprs, index: ExprId, stride: i64) -> Option<i64> {
    let bytes = i64::try_from(exprs.as_int(index)? * stride).ok()?;
    (bytes.unsigned_abs() <= LARGEST_DISPLACEMENT as u64).then_some(bytes)
}

/// What an integer as wide as a pointer adds to an address, if it is a modest constant.
pub(crate) fn addend(program: &Program, operand: ExprId) -> Option<i64> {
    let signed = Scalar::signed(8 * program.data_model.pointer_bytes());
    let bytes = i64::try_from(signed.wrap(program.exprs.as_int(operand)?.clone())).ok()?;
    (bytes.unsigned_abs() <= LARGEST_DISPLACEMENT as u64).then_some(bytes)
}

/// A number that an integer is plainly a multiple of, if it does not wrap.
pub(crate) fn factor(exprs: &Exprs, operand: ExprId) -> i64 {
    match exprs[operand].kind {
        ExprKind::Binary(BinaryOp::Multiply, a, b) => {
            let constant = exprs.as_int(a).or(exprs.as_int(b));
            constant.and_then(|it| i32::try_from(it).ok()).map_or(1, i64::from)
        }
        _ => 1,
    }
}

/// Whether a type's values can keep a pointer's base.
pub fn can_carry(ty: Scalar) -> bool {
    ty != Scalar::BOOL && !matches!(ty, Scalar::Float(_))
}

/// Whether a type holds an address with no bit lost or added.
pub(crate) fn is_address_wide(ty: Scalar, model: DataModel) -> bool {
    !matches!(ty, Scalar::Unbounded { .. }) && bits_of(ty, model) == 8 * model.pointer_bytes()
}
