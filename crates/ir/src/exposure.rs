//! Which objects a pointer from outside may point into: an input, or what a contract says is there.
//!
//! That is a static object, or a local whose address is kept somewhere or compared.

use invar_base::IndexVec;

use crate::{ExprId, ExprKind, Object, ObjectId, ObjectStorage, Program, Statement};

impl Program {
    pub fn exposed_objects(&self) -> IndexVec<ObjectId, bool> {
        let is_known = |object: &Object| {
            object.was_exposed || matches!(object.storage, ObjectStorage::Static { .. })
        };
        let mut is_exposed: IndexVec<ObjectId, bool> = self.objects.iter().map(is_known).collect();
        let mut expose = |mut value: ExprId| loop {
            match self.exprs[value].kind {
                ExprKind::Element { base, .. } => value = base,
                ExprKind::Object(object) => break is_exposed[object] = true,
                _ => break,
            }
        };
        for (_, expr) in self.exprs.iter() {
            // A pointer from outside may turn out to be one that it is compared with.
            use ExprKind::{Compare, Convert, Distance, Logic, SameBlock, Select};
            if let Select(..)
            | Convert(_)
            | Compare(..)
            | Distance { .. }
            | SameBlock(..)
            | Logic(_) = expr.kind
            {
                expr.kind.operands().for_each(&mut expose);
            }
        }
        for node in self.functions.iter().flat_map(|function| &function.nodes) {
            node.exit.operand().into_iter().for_each(&mut expose);
            for statement in &node.statements {
                match statement {
                    Statement::Assign(_, value) | Statement::Store { value, .. } => expose(*value),
                    Statement::Call { arguments, .. } => {
                        arguments.iter().copied().for_each(&mut expose)
                    }
                    _ => {}
                }
            }
        }
        is_exposed
    }
}
