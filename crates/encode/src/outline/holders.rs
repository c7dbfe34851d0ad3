//! What is true of all the values that a variable or a function's result ever has.
//!
//! The facts flow along assignments, arguments and results, whatever their order. They let a state
//! at a cut point leave out what never varies: a constant, an offset that is always 0, a variable's
//! being written.

use invar_base::{Fuel, IndexVec};
use invar_ir::*;
use invar_regions::{RegionId, Site, SiteId, Target, has_unknown_effect, statements};

use super::{Outline, Placement};

/// After this many rounds, nothing is claimed.
const MOST_ROUNDS: u32 = 64;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Constant {
    #[default]
    NoValue,
    /// A literal or null.
    Literal(ExprId),
    /// The start of the block of a site with a fixed base.
    Start(SiteId),
    Varies,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Facts {
    pub constant: Constant,
    /// It may be a pointer whose offset is not 0.
    pub is_displaced: bool,
    pub may_be_foreign: bool,
    /// It may be read when it is unwritten.
    pub may_be_unwritten: bool,
    /// Some statement writes it.
    pub is_assigned: bool,
    /// Some expression reads it.
    pub is_read: bool,
}

impl Facts {
    const VARYING: Self = Self {
        constant: Constant::Varies,
        is_displaced: false,
        may_be_foreign: false,
        may_be_unwritten: false,
        is_assigned: false,
        is_read: false,
    };
    const ARBITRARY: Self = Self { may_be_foreign: true, ..Self::VARYING };
    const UNWRITTEN: Self = Self { may_be_unwritten: true, ..Self::ARBITRARY };

    /// Takes in the values of `other`, and says whether that changed anything.
    fn admit(&mut self, other: Self) -> bool {
        let before = *self;
        self.constant = match (self.constant, other.constant) {
            (Constant::NoValue, only) | (only, Constant::NoValue) => only,
            (a, b) if a == b => a,
            _ => Constant::Varies,
        };
        self.is_displaced |= other.is_displaced;
        self.may_be_foreign |= other.may_be_foreign;
        self.may_be_unwritten |= other.may_be_unwritten;
        *self != before
    }
}

#[derive(Default)]
pub(crate) struct Holders {
    pub variables: IndexVec<VarId, Facts>,
    pub results: IndexVec<FunctionId, Facts>,
    /// Whether memory may hold a pointer into the region whose offset is not 0.
    pub is_stored_displaced: IndexVec<RegionId, bool>,
}

enum Flow {
    Assign(VarId, ExprId),
    Return(FunctionId, ExprId),
    Receive(VarId, FunctionId),
    /// With the region that the pointers loaded from there are in.
    Store(RegionId, ExprId),
}

impl Outline {
    pub(crate) fn facts(&self, program: &Program, id: ExprId) -> Facts {
        let Expr { ty, ref kind } = program.exprs[id];
        let of = |operand| self.facts(program, operand);
        match *kind {
            ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Null => {
                Facts { constant: Constant::Literal(id), ..Facts::VARYING }
            }
            ExprKind::Object(object) => self.start_of(program, Site::Object(object)),
            ExprKind::Function(function) => self.start_of(program, Site::Function(function)),
            ExprKind::Var(variable) => {
                Facts { may_be_unwritten: false, ..self.holders.variables[variable] }
            }
            ExprKind::Load(..) => {
                let target = self.map.exprs[id];
                let is_displaced = target.is_some_and(|it| self.is_stored_displaced(it.region));
                Facts { is_displaced, ..Facts::ARBITRARY }
            }
            ExprKind::Logic(_) => Facts { is_displaced: ty == Scalar::Pointer, ..Facts::ARBITRARY },
            ExprKind::Select(_, then, otherwise) => {
                let mut facts = of(then);
                facts.admit(of(otherwise));
                facts
            }
            ExprKind::Element { base, .. } => {
                Facts { constant: Constant::Varies, is_displaced: true, ..of(base) }
            }
            _ => {
                // An integer that mixes two addresses is foreign.
                let may_be_foreign = kind
                    .operands()
                    .any(|operand| self.map.exprs[operand].is_some() || of(operand).may_be_foreign);
                Facts { is_displaced: ty == Scalar::Pointer, may_be_foreign, ..Facts::VARYING }
            }
        }
    }

    pub(crate) fn is_stored_displaced(&self, region: RegionId) -> bool {
        self.holders.is_stored_displaced[region] || self.map.regions[region].is_rebased
    }

    fn start_of(&self, program: &Program, site: Site) -> Facts {
        // A variable that is in scope and not yet written must not be taken to hold a block.
        let is_fixed = self.sites[site.id(program)].placement == Placement::Fixed
            && !(self.has_leak_checks && site.is_heap(program));
        let constant = if is_fixed { Constant::Start(site.id(program)) } else { Constant::Varies };
        Facts { constant, ..Facts::VARYING }
    }

    pub(super) async fn settle_holders(&mut self, program: &Program, fuel: &Fuel) {
        self.holders = Holders {
            variables: vec![Facts::default(); program.variables.len()].into(),
            results: vec![Facts::default(); program.functions.len()].into(),
            is_stored_displaced: vec![false; self.map.regions.len()].into(),
        };
        let mut flows = self.initial_flows(program);
        for (id, function) in program.functions.iter_enumerated() {
            self.function_flows(program, id, &mut flows);
            fuel.burn(40 * function.nodes.len() as u64).await;
        }
        for _ in 0..MOST_ROUNDS {
            let has_changed =
                flows.iter().fold(false, |has, flow| self.follow(program, flow) | has);
            if !has_changed {
                return;
            }
            flows.reverse();
            fuel.burn(3 * flows.len() as u64).await;
        }
        let Holders { variables, results, is_stored_displaced } = &mut self.holders;
        for facts in variables.iter_mut().chain(results) {
            facts.admit(Facts { is_displaced: true, ..Facts::UNWRITTEN });
        }
        is_stored_displaced.raw.fill(true);
    }

    fn follow(&mut self, program: &Program, flow: &Flow) -> bool {
        match *flow {
            Flow::Assign(variable, value) => {
                let facts = self.facts(program, value);
                self.holders.variables[variable].admit(facts)
            }
            Flow::Return(function, value) => {
                let facts = self.facts(program, value);
                self.holders.results[function].admit(facts)
            }
            Flow::Receive(variable, function) => {
                self.holders.variables[variable].admit(self.holders.results[function])
            }
            Flow::Store(region, value) => {
                self.facts(program, value).is_displaced
                    && !std::mem::replace(&mut self.holders.is_stored_displaced[region], true)
            }
        }
    }

    /// A pointer that is computed from null or from a plain integer is in no region of its own, and
    /// may have an offset all the same.
    fn stored(&self, place: Option<Target>, value: ExprId) -> Option<Flow> {
        let target = self.map.exprs[value].or_else(|| self.map.pointee_at(place?))?;
        Some(Flow::Store(target.region, value))
    }

    fn initial_flows(&mut self, program: &Program) -> Vec<Flow> {
        let has_unknown = |function| statements(function).any(|(_, it)| has_unknown_effect(it));
        let (has_unknown, mut flows) = (program.functions.iter().any(has_unknown), Vec::new());
        for (id, variable) in program.variables.iter_enumerated() {
            if let VariableStorage::Global { initial } = variable.storage {
                flows.push(Flow::Assign(id, initial));
                if has_unknown {
                    self.holders.variables[id] = Facts { is_assigned: true, ..Facts::ARBITRARY };
                }
            }
        }
        for (id, object) in program.objects.iter_enumerated() {
            let ObjectStorage::Static { initial, .. } = &object.storage else { continue };
            for part in initial {
                if let Initial::Value { offset, value, .. } = *part {
                    let start = self.map.sites[Site::Object(id).id(program)];
                    let place = start.map(|start| self.map.advanced(start, offset));
                    flows.extend(self.stored(place, value));
                }
            }
        }
        for (_, expr) in program.exprs.iter() {
            if let ExprKind::Var(variable) | ExprKind::Written(variable) = expr.kind {
                self.holders.variables[variable].is_read = true;
            }
        }
        flows
    }

    fn function_flows(&mut self, program: &Program, id: FunctionId, flows: &mut Vec<Flow>) {
        let function = &program.functions[id];
        for &variable in &self.live[id][Function::ENTRY] {
            if !function.parameters.contains(&variable) {
                self.holders.variables[variable].admit(Facts::UNWRITTEN);
            }
        }
        for node in &function.nodes {
            for (index, statement) in node.statements.iter().enumerate() {
                let facts = match *statement {
                    Statement::Unset(variable) => {
                        let live = live_before(&program.exprs, &self.live[id], node, index + 1);
                        let is_local =
                            program.variables[variable].storage == VariableStorage::Local(id);
                        if is_local && !live.contains(&variable) {
                            Facts::default()
                        } else {
                            Facts::UNWRITTEN
                        }
                    }
                    _ => self.statement_flows(program, statement, flows),
                };
                if let Some(target) = statement.target() {
                    self.holders.variables[target].admit(facts);
                    self.holders.variables[target].is_assigned = true;
                }
            }
            match node.exit {
                Exit::Return(Some(value)) => flows.push(Flow::Return(id, value)),
                Exit::Return(None) => _ = self.holders.results[id].admit(Facts::UNWRITTEN),
                _ => {}
            }
        }
    }

    /// Returns what the statement gives its target besides.
    fn statement_flows(
        &self,
        program: &Program,
        statement: &Statement,
        flows: &mut Vec<Flow>,
    ) -> Facts {
        match *statement {
            Statement::Assign(variable, value) => flows.push(Flow::Assign(variable, value)),
            Statement::Store { address, value, .. } => {
                flows.extend(self.stored(self.map.exprs[address], value))
            }
            Statement::Allocate { site, .. } => {
                return self.start_of(program, Site::Allocation(site));
            }
            Statement::Call { result, callee, ref arguments, .. } => {
                for callee in self.map.callees(program, statement) {
                    let pairs = program.functions[callee].parameters.iter().zip(arguments);
                    flows.extend(pairs.map(|(&parameter, &value)| Flow::Assign(parameter, value)));
                    flows.extend(result.map(|result| Flow::Receive(result, callee)));
                }
                if let Callee::Pointer { .. } = callee {
                    return Facts::ARBITRARY;
                }
            }
            Statement::Input(_, input) if program.inputs[input].ty == Scalar::Pointer => {
                return Facts::ARBITRARY;
            }
            _ => return Facts::VARYING,
        }
        Facts::default()
    }
}
