//! How each object is used: whether its address escapes, and which of its parts are accessed.
//!
//! An address escapes unless it is used on the spot, to load, store, fill or copy, or to ask about
//! the pointer. So what does not escape is accessed only by statements that name it.

use invar_base::IndexVec;
use invar_ir::*;

use crate::layout::{Field, root, small};
use crate::survey::can_hold;
use crate::work::{Work, visit_places};

/// An object with more scalars stays in memory.
pub const MOST_FIELDS: usize = 32;

#[derive(Clone, Default)]
pub struct Usage {
    pub is_mentioned: bool,
    pub escapes: bool,
    pub is_read: bool,
    /// It may keep a block from leaking, so that even a write of one byte may lose the block.
    pub is_holder: bool,
    /// It is accessed in some way that no set of variables can stand for.
    pub is_irregular: bool,
    /// Each with whether it is read.
    pub fields: Vec<(Field, bool)>,
    /// For a local, the size that it is always given.
    pub size: Option<u64>,
}

/// A constant range of an object's bytes.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub object: ObjectId,
    pub offset: u64,
    pub length: u64,
}

impl Stretch {
    pub fn at(exprs: &Exprs, address: ExprId, length: ExprId) -> Option<Self> {
        let (object, Field { offset, .. }) =
            Field::at(exprs, address, Access::whole(Scalar::BOOL))?;
        Some(Self { object, offset, length: small(exprs, length)? })
    }

    pub fn bits(self) -> std::ops::Range<u64> {
        crate::layout::bits(self.offset, self.length)
    }
}

impl Usage {
    /// Says whether that is news.
    pub fn add(&mut self, field: Field, is_read: bool) -> bool {
        match self.fields.iter_mut().find(|it| it.0 == field) {
            Some((_, was_read)) => return is_read && !std::mem::replace(was_read, true),
            None if self.is_irregular => return false,
            None => self.fields.push((field, is_read)),
        }
        self.is_irregular = self.fields.len() > MOST_FIELDS;
        true
    }
}

pub struct Objects {
    pub usages: IndexVec<ObjectId, Usage>,
    /// The target and the source of each copy between constant places.
    pub copies: Vec<[Stretch; 2]>,
    /// The constant places that are filled with a constant, and that byte.
    pub fills: Vec<(Stretch, u8)>,
}

impl Objects {
    pub fn new(work: &Work) -> Self {
        let (program, survey) = (&work.derived.program, &work.survey);
        let (exprs, usages) =
            (&program.exprs, vec![Usage::default(); program.objects.len()].into());
        let mut objects = Self { usages, copies: Vec::new(), fills: Vec::new() };
        // A quantifier over pointers ranges over all blocks.
        let sees_all =
            survey.is_open || program.theory.bound.iter().any(|it| it.ty == Scalar::Pointer);
        for (id, object) in program.objects.iter_enumerated() {
            let is_static = matches!(object.storage, ObjectStorage::Static { .. });
            objects.usages[id].escapes |=
                sees_all || (is_static || object.was_exposed) && survey.has_foreign_pointers;
            let ObjectStorage::Static { initial, .. } = &object.storage else { continue };
            for part in initial {
                if let Initial::Value { value, .. } = *part {
                    objects.escape(exprs, value);
                }
            }
        }
        for variable in &program.variables {
            if let VariableStorage::Global { initial } = variable.storage {
                objects.escape(exprs, initial);
            }
        }
        let bodies = program.theory.definitions.iter().filter_map(|definition| definition.body);
        let laws = program.theory.laws.iter().map(|law| law.formula);
        bodies.chain(laws).for_each(|formula| objects.escape(exprs, formula));
        for &id in &survey.functions {
            for node in &program.functions[id].nodes {
                for statement in &node.statements {
                    match work.is_closed(id) {
                        true => statement
                            .operands()
                            .into_iter()
                            .for_each(|it| objects.escape(exprs, it)),
                        false => objects.statement(exprs, statement),
                    }
                    if survey.watches_leaks {
                        objects.find_holder(program, statement);
                    }
                }
                node.exit.operand().into_iter().for_each(|it| objects.expr(exprs, it));
                work.fuel.charge(2 + 6 * node.statements.len() as u64);
            }
        }
        objects
    }

    fn escape(&mut self, exprs: &Exprs, id: ExprId) {
        visit_places(exprs, id, &mut |place| {
            if let Place::Object(object) = place {
                self.usages[object].escapes = true;
            }
        });
    }

    /// Takes in an address that is used on the spot.
    fn address(&mut self, exprs: &Exprs, id: ExprId) -> Option<&mut Usage> {
        match exprs[id].kind {
            ExprKind::Object(object) => {
                self.usages[object].is_mentioned = true;
                Some(&mut self.usages[object])
            }
            ExprKind::Element { base, index, .. } => {
                self.expr(exprs, index);
                self.address(exprs, base)
            }
            _ => {
                self.expr(exprs, id);
                None
            }
        }
    }

    fn access(&mut self, exprs: &Exprs, address: ExprId, access: Access, is_read: bool) {
        let Some(usage) = self.address(exprs, address) else { return };
        usage.is_read |= is_read;
        match Field::at(exprs, address, access) {
            Some((_, field)) => _ = usage.add(field, is_read),
            None => usage.is_irregular = true,
        }
    }

    fn bulk(&mut self, exprs: &Exprs, address: ExprId, is_regular: bool, is_read: bool) {
        if let Some(usage) = self.address(exprs, address) {
            usage.is_irregular |= !is_regular;
            usage.is_read |= is_read;
        }
    }

    fn expr(&mut self, exprs: &Exprs, id: ExprId) {
        match exprs[id].kind {
            ExprKind::Object(_) | ExprKind::Logic(_) => self.escape(exprs, id),
            ExprKind::Load(address, access) | ExprKind::Loadable(address, access) => {
                self.access(exprs, address, access, true);
            }
            ExprKind::Points(_, address) => self.bulk(exprs, address, false, false),
            ExprKind::InBounds { address, length } => {
                self.bulk(exprs, address, false, false);
                self.expr(exprs, length);
            }
            ref kind => kind.operands().for_each(|operand| self.expr(exprs, operand)),
        }
    }

    fn statement(&mut self, exprs: &Exprs, statement: &Statement) {
        match *statement {
            Statement::Store { address, access, value } => {
                self.access(exprs, address, access, false);
                self.expr(exprs, value);
            }
            Statement::Copy { to, from, length } => {
                let ends = Stretch::at(exprs, to, length).zip(Stretch::at(exprs, from, length));
                let ends = ends.filter(|(to, from)| to.object != from.object);
                self.copies.extend(ends.map(<[_; 2]>::from));
                self.bulk(exprs, to, ends.is_some(), false);
                self.bulk(exprs, from, ends.is_some(), true);
                self.expr(exprs, length);
            }
            Statement::Fill { to, byte, length } => {
                let fill =
                    Stretch::at(exprs, to, length).zip(small(exprs, byte).map(|it| it as u8));
                self.fills.extend(fill);
                self.bulk(exprs, to, fill.is_some(), false);
                [byte, length].into_iter().for_each(|operand| self.expr(exprs, operand));
            }
            Statement::Enter { object, size } => {
                let (usage, own) = (&mut self.usages[object], small(exprs, size));
                usage.is_irregular |= own.is_none() || usage.size.is_some_and(|it| Some(it) != own);
                usage.size = own;
                self.expr(exprs, size);
            }
            _ => statement.operands().into_iter().for_each(|operand| {
                match exprs.has_logic(operand) {
                    true => self.escape(exprs, operand),
                    false => self.expr(exprs, operand),
                }
            }),
        }
    }

    fn find_holder(&mut self, program: &Program, statement: &Statement) {
        let to = match *statement {
            Statement::Store { address, access, .. } if can_hold(access.ty, program.data_model) => {
                address
            }
            Statement::Copy { to, .. } => to,
            _ => return,
        };
        if let Some((object, _)) = root(&program.exprs, to) {
            self.usages[object].is_holder = true;
        }
    }

    /// Whether a statement only writes to an object that nothing reads, not even the search for leaks.
    pub fn is_dead_store(&self, exprs: &Exprs, statement: &Statement) -> bool {
        let (Statement::Store { address: to, .. }
        | Statement::Fill { to, .. }
        | Statement::Copy { to, .. }) = *statement
        else {
            return false;
        };
        let usage = root(exprs, to).map(|(object, _)| &self.usages[object]);
        usage.is_some_and(|it| !it.escapes && !it.is_read && !it.is_holder)
    }
}
