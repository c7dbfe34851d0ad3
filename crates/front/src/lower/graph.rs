//! The graph of the function that is being lowered: its nodes, variables and temporaries.

use std::rc::Rc;

use invar_base::IndexVec;
use invar_ir::{
    Declaration, Exit, ExprId, ExprKind, FunctionId, Loop, MAX_EXPR_SIZE, Node, NodeId, Object,
    ObjectId, ObjectStorage, Place, Role, Scalar, ScopeId, Span, Statement, VarId, Variable,
    VariableStorage,
};

use super::contracts::Ledger;
use super::monitors::PendingCall;
use super::scopes::OpenBlock;
use super::statements::JumpTargets;
use super::{Lowerer, Site};
use crate::tree::{Body, Footprint, LabelId, LocalId, RoutineId};
use crate::types::Type;

/// A value that is larger goes into a temporary. A statement holds at most three, and some glue.
const LARGEST_VALUE: u32 = MAX_EXPR_SIZE / 4;

pub struct Frame {
    pub id: FunctionId,
    /// Absent in a start function.
    pub body: Option<Rc<Body>>,
    pub routine: Option<RoutineId>,
    pub site: Option<Rc<Site>>,
    pub nodes: IndexVec<NodeId, Node>,
    pub loops: Vec<Loop>,
    /// The node that statements are added to.
    pub current: NodeId,
    /// The names that are visible now.
    pub scope: ScopeId,
    pub places: IndexVec<LocalId, Option<Place>>,
    /// The locals that no path gets here without initialising.
    pub is_initialized: IndexVec<LocalId, bool>,
    /// The writes that may change memory: also those of locals that live there.
    pub memory: Footprint,
    pub blocks: Vec<OpenBlock>,
    pub labels: IndexVec<LabelId, Option<NodeId>>,
    pub targets: JumpTargets,
    /// The temporary objects of the expressions that are being evaluated.
    pub temporaries: Vec<ObjectId>,
    /// What `OldValue` and `Operand` stand for.
    pub update: Option<(ExprId, ExprId)>,
    /// Where a record is returned to.
    pub result_address: Option<ExprId>,
    pub ledger: Ledger,
    pub pending_call: Option<PendingCall>,
    pub is_main: bool,
    /// A formula is being made: nothing is checked, and no statement is emitted.
    pub is_pure: bool,
}

impl Default for Frame {
    fn default() -> Self {
        Self {
            id: FunctionId::new(0),
            body: None,
            routine: None,
            site: None,
            nodes: IndexVec::new(),
            loops: Vec::new(),
            current: NodeId::new(0),
            scope: ScopeId::new(0),
            places: IndexVec::new(),
            is_initialized: IndexVec::new(),
            memory: Footprint::MEMORY,
            blocks: Vec::new(),
            labels: IndexVec::new(),
            targets: JumpTargets::default(),
            temporaries: Vec::new(),
            update: None,
            result_address: None,
            ledger: Ledger::default(),
            pending_call: None,
            is_main: false,
            is_pure: false,
        }
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn open_frame(&mut self, id: FunctionId, site: Option<Rc<Site>>) {
        self.frame = Frame { id, site, ..Frame::default() };
        self.add_node(self.program.functions[id].span);
    }

    fn add_node(&mut self, span: Span) -> NodeId {
        let scope = self.frame.scope;
        self.frame.nodes.push(Node {
            statements: Vec::new(),
            exit: Exit::Halt(None),
            role: Role::Hidden,
            span,
            scope,
        })
    }

    pub(super) fn node(&mut self) -> &mut Node {
        &mut self.frame.nodes[self.frame.current]
    }

    /// A node that goes on with the present step.
    pub(super) fn new_node(&mut self) -> NodeId {
        let span = self.node().span;
        self.add_node(span)
    }

    /// Goes on in a node that [`Self::new_node`] made.
    pub(super) fn resume(&mut self, node: NodeId) {
        self.frame.current = node;
        self.node().scope = self.frame.scope;
    }

    /// Ends the current node. What follows is unreachable until something is resumed.
    pub(super) fn close(&mut self, exit: Exit) {
        self.node().exit = exit;
        self.frame.current = self.new_node();
    }

    pub(super) fn go_to(&mut self, target: NodeId) {
        self.node().exit = Exit::Goto(target);
    }

    pub(super) fn flow_into(&mut self, next: NodeId) {
        self.go_to(next);
        self.resume(next);
    }

    pub(super) fn branch_on(&mut self, condition: ExprId, then: NodeId, otherwise: NodeId) {
        self.node().exit = match self.build.as_truth(condition) {
            Some(holds) => Exit::Goto(if holds { then } else { otherwise }),
            None => Exit::Branch { condition, then, otherwise },
        };
    }

    /// Starts a step that users see. In a model there are none.
    pub(super) fn step(&mut self, role: Role, span: Span) {
        if !self.is_idle(self.frame.current) {
            let next = self.new_node();
            self.flow_into(next);
        }
        let (role, scope) =
            (if self.frame.site.is_some() { Role::Hidden } else { role }, self.frame.scope);
        let node = self.node();
        (node.role, node.span, node.scope) = (role, span, scope);
    }

    /// Whether this is still the current node, with nothing in it.
    pub(super) fn is_idle(&self, node: NodeId) -> bool {
        let Node { statements, role, .. } = &self.frame.nodes[node];
        self.frame.current == node && statements.is_empty() && *role == Role::Hidden
    }

    pub(super) fn emit(&mut self, statement: Statement) {
        if !self.frame.is_pure {
            self.node().statements.push(statement);
        }
    }

    pub(super) fn add_variable(&mut self, variable: Variable, footprint: Footprint) -> VarId {
        if let VariableStorage::Local(owner) = variable.storage {
            self.program.functions[owner].locals.push(self.program.variables.len_idx());
        }
        self.footprints.push(footprint);
        self.program.variables.push(variable)
    }

    pub(super) fn temporary(&mut self, ty: Scalar) -> VarId {
        let storage = VariableStorage::Local(self.frame.id);
        self.add_variable(Variable { ty, storage, declaration: None }, Footprint::NOTHING)
    }

    pub(super) fn read_variable(&mut self, variable: VarId) -> ExprId {
        self.build.exprs.add(self.program.variables[variable].ty, ExprKind::Var(variable))
    }

    pub(super) fn add_object(
        &mut self,
        storage: ObjectStorage,
        ty: Type,
        alignment: u64,
        declaration: Option<Declaration>,
    ) -> ObjectId {
        self.build.object_sizes.push(match storage {
            ObjectStorage::Static { size, .. } => Some(size),
            ObjectStorage::Local(owner) => {
                self.program.functions[owner].objects.push(self.program.objects.len_idx());
                self.types().size(ty)
            }
        });
        let c_type = self.source_type(ty);
        self.program.objects.push(Object {
            storage,
            c_type,
            alignment,
            declaration,
            was_exposed: false,
        })
    }

    /// The address of a new, unwritten block that lasts until the end of the statement.
    pub(super) fn temporary_object(&mut self, ty: Type) -> ExprId {
        let alignment = self.types().preferred_alignment(ty);
        let object = self.add_object(ObjectStorage::Local(self.frame.id), ty, alignment, None);
        let size = self.size_of(ty);
        self.emit(Statement::Enter { object, size });
        self.frame.temporaries.push(object);
        self.build.object(object)
    }

    /// The value that an expression has now.
    pub(super) fn snapshot(&mut self, value: ExprId) -> ExprId {
        if self.frame.is_pure {
            return value;
        }
        let temporary = self.temporary(self.build.ty(value));
        self.emit(Statement::Assign(temporary, value));
        self.read_variable(temporary)
    }

    /// Keeps a value as it is now, if `later` writes might change it.
    pub(super) fn protect(&mut self, value: ExprId, later: Footprint) -> ExprId {
        let (exprs, later) = (&self.build.exprs, later.with(self.monitors.writes));
        let is_exposed = later != Footprint::NOTHING
            && exprs.walk(value).any(|part| match exprs[part].kind {
                ExprKind::Var(variable) => self.footprints[variable].meets(later),
                ExprKind::Load(..) | ExprKind::BlockSize(_) => self.frame.memory.meets(later),
                _ => false,
            });
        if is_exposed { self.snapshot(value) } else { value }
    }

    /// As [`Self::protect`], for a value of any C type.
    pub(super) fn protect_value(&mut self, value: ExprId, ty: Type, later: Footprint) -> ExprId {
        if !self.types().is_aggregate(ty) || !self.frame.memory.meets(later) {
            return self.protect(value, later);
        }
        let (to, length) = (self.temporary_object(ty), self.size_of(ty));
        self.emit(Statement::Copy { to, from: value, length });
        to
    }

    pub(super) fn limit_size(&mut self, value: ExprId) -> ExprId {
        if self.build.exprs.size(value) > LARGEST_VALUE { self.snapshot(value) } else { value }
    }
}
