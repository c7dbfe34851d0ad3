//! Checks a map of regions against the program, one statement at a time, with no search.
//!
//! If the map is closed then, by induction over an execution, every value that keeps the base of a
//! block points where the map says, and every load is made of whole lanes.

use invar_base::IndexVec;
use invar_ir::*;

use crate::map::*;
use crate::statements::operands;

struct Checker<'a> {
    program: &'a Program,
    map: &'a Regions,
    /// For each region, whether some site's blocks start at a far coordinate.
    starts_far: IndexVec<RegionId, bool>,
}

pub(crate) fn is_closed(program: &Program, map: &Regions) -> bool {
    let mut starts_far: IndexVec<RegionId, bool> = vec![false; map.regions.len()].into();
    for &start in map.sites.iter().flatten() {
        starts_far[start.region] |= is_far(start, program.data_model);
    }
    let checker = Checker { program, map, starts_far };
    let is_listed = |(site, start): (SiteId, &Option<Target>)| {
        start.is_none_or(|start| map.regions[start.region].sites.binary_search(&site).is_ok())
    };
    map.sites.iter_enumerated().all(is_listed)
        && checker.initial_values()
        && program.functions.iter_enumerated().all(|(id, function)| {
            function.nodes.iter().all(|node| {
                node.statements.iter().all(|statement| checker.statement(statement))
                    && node.exit.operand().is_none_or(|operand| checker.tree(operand))
                    && match node.exit {
                        Exit::Return(Some(value)) => {
                            checker.covers(map.results[id], map.exprs[value])
                        }
                        _ => true,
                    }
            })
        })
}

impl Checker<'_> {
    /// Whether what is said of a holder is true of a value.
    fn covers(&self, holder: Option<Target>, value: Option<Target>) -> bool {
        let Some(value) = value else { return true };
        let region = &self.map.regions[value.region];
        holder.is_some_and(|holder| {
            holder.region == value.region
                && (holder.is_vague
                    || region.period == 1
                    || !value.is_vague && region.is_congruent(holder.offset, value.offset))
        })
    }

    fn site(&self, site: Site) -> Option<Target> {
        self.map.sites[site.id(self.program)]
    }

    /// A value after a step of `bytes`, or else of any multiple of `stride`.
    fn moved(&self, target: Option<Target>, bytes: Option<i64>, stride: i64) -> Option<Target> {
        let target = target?;
        let is_lost = bytes.is_none() && !self.map.regions[target.region].is_congruent(stride, 0);
        let offset = target.offset + bytes.unwrap_or(0);
        Some(Target { offset, is_vague: target.is_vague || is_lost, ..target })
    }

    /// A value whose offset may have wrapped, as an integer's does.
    fn wrapped(&self, target: Option<Target>) -> Option<Target> {
        let target = target?;
        let is_lost = match self.map.regions[target.region].period as u64 {
            0 => self.starts_far[target.region] || is_far(target, self.program.data_model),
            period => !period.is_power_of_two(),
        };
        Some(Target { is_vague: target.is_vague || is_lost, ..target })
    }

    /// Whether a load or a store of `value` agrees with the lanes at its place.
    fn access(
        &self,
        place: Option<Target>,
        access: Access,
        value: Option<Target>,
        is_load: bool,
    ) -> bool {
        let Some(place) = place else { return true };
        let (region, ty) = (&self.map.regions[place.region], stored_type(access));
        let bits = i64::from(bits_of(ty, self.program.data_model));
        let start = 8 * place.offset + i64::from(access.first_bit.unwrap_or(0));
        let mut covered = 0;
        for (lane, distance) in region.elements(start, bits) {
            let lane = &region.lanes[lane];
            let is_whole = lane.bits == bits;
            let crossing = |target: Option<Target>| match () {
                _ if !is_whole => self.moved(target, None, 1),
                _ if lane.ty != Scalar::Pointer => self.wrapped(target),
                _ => target,
            };
            let agrees = match is_load {
                true => !can_carry(access.ty) || self.covers(value, crossing(lane.pointee)),
                false => self.covers(lane.pointee, crossing(value)),
            };
            if !agrees || distance < 0 || distance + lane.bits > bits {
                return false;
            }
            covered += lane.bits;
        }
        !place.is_vague && (!is_load || covered == bits)
    }

    fn tree(&self, root: ExprId) -> bool {
        let exprs = &self.program.exprs;
        self.expr(root)
            && placed_operands(exprs, &exprs[root].kind).into_iter().all(|it| self.tree(it))
    }

    fn expr(&self, id: ExprId) -> bool {
        let (program, targets) = (self.program, &self.map.exprs);
        let Expr { ty, ref kind } = program.exprs[id];
        let is = |value| !can_carry(ty) || self.covers(targets[id], value);
        let is_wide = |ty| is_address_wide(ty, program.data_model);
        let vague = |operand: ExprId| self.moved(targets[operand], None, 1);
        match *kind {
            ExprKind::Var(variable) => is(self.map.variables[variable]),
            ExprKind::Object(object) => {
                self.site(Site::Object(object)).is_some_and(|it| is(Some(it)))
            }
            ExprKind::Function(function) => {
                self.site(Site::Function(function)).is_some_and(|it| is(Some(it)))
            }
            ExprKind::Load(address, access) => {
                self.access(targets[address], access, targets[id], true)
            }
            ExprKind::Element { base, index, stride } => {
                is(self.moved(targets[base], displacement(&program.exprs, index, stride), stride))
            }
            ExprKind::Logic(Logic::At(_, operand)) => is(targets[operand]),
            ExprKind::Select(_, then, otherwise) => is(targets[then]) && is(targets[otherwise]),
            ExprKind::Convert(operand) if ty == Scalar::Pointer => {
                is(self.wrapped(targets[operand]))
            }
            ExprKind::Convert(operand) if is_wide(ty) && is_wide(program.exprs[operand].ty) => {
                is(targets[operand])
            }
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), left, right)
                if is_wide(ty) =>
            {
                let step = |address: ExprId, other: ExprId, sign: i64| {
                    let bytes = addend(program, other).map(|bytes| sign * bytes);
                    self.moved(targets[address], bytes, factor(&program.exprs, other))
                };
                match op {
                    BinaryOp::Add => is(step(left, right, 1)) && is(step(right, left, 1)),
                    _ => is(step(left, right, -1)) && is(vague(right)),
                }
            }
            ExprKind::Convert(_) | ExprKind::Unary(..) | ExprKind::Binary(..) => {
                kind.operands().all(|operand| is(vague(operand)))
            }
            _ => true,
        }
    }

    fn statement(&self, statement: &Statement) -> bool {
        let (map, targets) = (self.map, &self.map.exprs);
        let holds = match *statement {
            Statement::Assign(variable, value) => {
                self.covers(map.variables[variable], targets[value])
            }
            Statement::Store { address, access, value } => {
                self.access(targets[address], access, targets[value], false)
            }
            Statement::Copy { to, from, .. } => {
                targets[to].is_none() || self.covers(targets[to], targets[from])
            }
            Statement::Enter { object, .. } => self.site(Site::Object(object)).is_some(),
            Statement::Allocate { result, site, .. } => {
                let start = self.site(Site::Allocation(site));
                start.is_some() && self.covers(map.variables[result], start)
            }
            Statement::Call { result, ref arguments, .. } => {
                map.callees(self.program, statement).into_iter().all(|callee| {
                    let mut pairs = self.program.functions[callee].parameters.iter().zip(arguments);
                    pairs.all(|(&parameter, &value)| {
                        self.covers(map.variables[parameter], targets[value])
                    }) && result
                        .is_none_or(|it| self.covers(map.variables[it], map.results[callee]))
                })
            }
            _ => true,
        };
        holds && operands(self.program, statement).into_iter().all(|operand| self.tree(operand))
    }

    fn initial_values(&self) -> bool {
        let (program, targets) = (self.program, &self.map.exprs);
        let mut holds = true;
        for (id, variable) in program.variables.iter_enumerated() {
            if let VariableStorage::Global { initial } = variable.storage {
                holds &=
                    self.tree(initial) && self.covers(self.map.variables[id], targets[initial]);
            }
        }
        for (id, object) in program.objects.iter_enumerated() {
            let ObjectStorage::Static { initial, .. } = &object.storage else { continue };
            for part in initial {
                let Initial::Value { offset, access, value } = *part else { continue };
                let bytes =
                    i64::try_from(offset).ok().filter(|&bytes| bytes <= LARGEST_DISPLACEMENT);
                let place = self.moved(self.site(Site::Object(id)), Some(bytes.unwrap_or(0)), 1);
                holds &= self.tree(value)
                    && (targets[value].is_none()
                        || self.access(place, access, targets[value], false));
            }
        }
        holds
    }
}
