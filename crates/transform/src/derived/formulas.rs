//! Puts expressions over a derived program's variables into its source's terms.

use invar_base::{HashMap, IndexMap};
use invar_ir::*;

use super::Derived;
use crate::references::map_operands;

/// What has become of each expression so far. `None` for one that cannot be put.
pub(super) type Memo = HashMap<ExprId, Option<ExprId>>;

/// Builds an expression again from the bottom up, and passes each part through `replace`.
pub(super) fn rebuild(
    exprs: &mut Exprs,
    root: ExprId,
    memo: &mut Memo,
    replace: &dyn Fn(&mut Exprs, ExprId) -> Option<ExprId>,
) -> Option<ExprId> {
    let mut pending = vec![root];
    while let Some(&id) = pending.last() {
        if !memo.contains_key(&id) {
            let Expr { ty, mut kind } = exprs[id].clone();
            if let Some(operand) = kind.operands().find(|operand| !memo.contains_key(operand)) {
                pending.push(operand);
                continue;
            }
            let mut is_whole = true;
            map_operands(&mut kind, &mut |operand| {
                is_whole &= memo[&operand].is_some();
                memo[&operand].unwrap_or(operand)
            });
            let rebuilt = is_whole.then(|| exprs.add(ty, kind));
            memo.insert(id, rebuilt.and_then(|it| replace(exprs, it)));
        }
        pending.pop();
    }
    memo[&root]
}

/// Copies a meaning or a fact, which is small, into another arena.
pub(super) fn import(from: &Exprs, id: ExprId, to: &mut Exprs) -> ExprId {
    let Expr { ty, mut kind } = from[id].clone();
    map_operands(&mut kind, &mut |operand| import(from, operand, to));
    to.add(ty, kind)
}

/// What a leaf means. `import` brings a meaning into `exprs`.
fn meaning(
    meanings: &IndexMap<Place, ExprId>,
    exprs: &mut Exprs,
    id: ExprId,
    import: &dyn Fn(ExprId, &mut Exprs) -> ExprId,
) -> Option<ExprId> {
    let meant = import(*meanings.get(&exprs[id].kind.place()?)?, exprs);
    let written = match (&exprs[id].kind, &exprs[meant].kind) {
        (ExprKind::Written(_), &ExprKind::Var(variable)) => ExprKind::Written(variable),
        (ExprKind::Written(_), &ExprKind::Load(at, access)) => ExprKind::Loadable(at, access),
        (ExprKind::Written(_), _) => return None,
        _ => return Some(meant),
    };
    Some(exprs.add(Scalar::BOOL, written))
}

/// Lets a leaf say what it names.
pub trait Names {
    fn place(&self) -> Option<Place>;
}

impl Names for ExprKind {
    fn place(&self) -> Option<Place> {
        match *self {
            Self::Var(variable) | Self::Written(variable) => Some(Place::Variable(variable)),
            Self::Object(object) => Some(Place::Object(object)),
            _ => None,
        }
    }
}

impl Derived {
    /// An expression of `program`, with its meaning in the place of all that has one.
    pub fn in_source_terms(&mut self, id: ExprId) -> ExprId {
        let replace = |exprs: &mut Exprs, part| {
            Some(meaning(&self.meanings, exprs, part, &|it, _| it).unwrap_or(part))
        };
        rebuild(&mut self.program.exprs, id, &mut Memo::default(), &replace).unwrap_or(id)
    }

    /// A formula over the variables of `program` as one over those of `source`, in the same arena,
    /// which may be any. `None` if it names something that stands for nothing there.
    pub fn lift_expr(&self, source: &Program, exprs: &mut Exprs, id: ExprId) -> Option<ExprId> {
        self.lift_with(source, exprs, id, &mut Memo::default())
    }

    pub(super) fn lift_with(
        &self,
        source: &Program,
        exprs: &mut Exprs,
        id: ExprId,
        memo: &mut Memo,
    ) -> Option<ExprId> {
        let is_known = |exprs: &Exprs, part: ExprId| match exprs[part].kind.place() {
            Some(Place::Variable(AnalysedProof::INDEX | AnalysedProof::RESULT)) | None => true,
            Some(Place::Variable(variable)) => variable < source.variables.len_idx(),
            Some(Place::Object(object)) => object < source.objects.len_idx(),
        };
        rebuild(exprs, id, memo, &|exprs, part| {
            if is_known(exprs, part) {
                return Some(part);
            }
            let import = |meant, to: &mut Exprs| import(&self.program.exprs, meant, to);
            let meant = meaning(&self.meanings, exprs, part, &import)?;
            exprs.walk(meant).all(|it| is_known(exprs, it)).then_some(meant)
        })
    }
}
