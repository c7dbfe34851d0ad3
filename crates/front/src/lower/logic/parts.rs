//! Takes a clause apart at each `&&`, also under `==>` and `\forall` and inside the predicates that
//! are put in, so that each part is a check of its own.

use invar_ir::{ExprId, Quantifier, Span};

use super::{Meaning, Scene};
use crate::logic::{Formula, FormulaKind};
use crate::lower::Lowerer;

pub struct Part {
    pub holds: Meaning<ExprId>,
    /// The operand of the clause's outermost `&&`s that it is in.
    pub outer: Span,
    /// Its own text, if that has several parts.
    pub inner: Option<Span>,
}

type Leaves = Vec<(Meaning<ExprId>, Span)>;

impl Lowerer<'_, '_> {
    pub fn parts(&mut self, formula: &Formula, scene: &Scene) -> Vec<Part> {
        self.logic.steps = 0;
        let (mut parts, mut pending) = (Vec::new(), vec![formula]);
        while let Some(conjunct) = pending.pop() {
            if let FormulaKind::And(operands) = &conjunct.kind {
                pending.extend(operands.iter().rev());
                continue;
            }
            let (outer, mut leaves) = (conjunct.span, self.leaves(conjunct, scene));
            if self.logic.steps > super::MOST_STEPS {
                leaves = vec![(super::too_large(outer), outer)];
            }
            let is_split = leaves.len() > 1;
            parts.extend(leaves.into_iter().map(|(holds, inner)| {
                let holds = holds.and_then(|holds| self.measured(holds, outer));
                Part { holds, outer, inner: is_split.then_some(inner) }
            }));
        }
        parts
    }

    fn leaves(&mut self, formula: &Formula, scene: &Scene) -> Leaves {
        let leaves = self.descend(formula.span).and_then(|()| {
            let leaves = self.split(formula, scene);
            self.logic.depth -= 1;
            leaves
        });
        leaves.unwrap_or_else(|reason| vec![(Err(reason), formula.span)])
    }

    fn split(&mut self, formula: &Formula, scene: &Scene) -> Meaning<Leaves> {
        let span = formula.span;
        Ok(match &formula.kind {
            FormulaKind::And(all) => all.iter().flat_map(|it| self.leaves(it, scene)).collect(),
            FormulaKind::Implies(pair) => {
                let premise = self.term(&pair[0], scene)?;
                self.leaves_under(&pair[1], scene, &|this, holds| this.implies(premise, holds))
            }
            FormulaKind::Quantified(Quantifier::ForAll, binders, body) => {
                let (inner, variables) = self.bind(binders, scene, span)?;
                self.leaves_under(body, &inner, &|this, holds| {
                    this.quantify(Quantifier::ForAll, &variables, holds)
                })
            }
            FormulaKind::Let(binder, parts) => {
                let value = self.formula(&parts[0], scene)?;
                self.leaves(&parts[1], &scene.with(*binder, value))
            }
            FormulaKind::At(label, operand) => {
                self.leaves(operand, &self.scene_at(*label, scene, span)?)
            }
            FormulaKind::Apply(definition, labels, arguments) => {
                match self.unfolding(*definition, labels, arguments, scene, span)? {
                    Some((body, inner)) => self.leaves(&body, &inner),
                    None => vec![(self.term(formula, scene), span)],
                }
            }
            FormulaKind::Valid { .. } => {
                // A plain claim of validity that holds of a block holds of any larger one.
                let sees_extents = self.frame.ledger.sees_extents;
                let holds = self.term(formula, scene);
                self.frame.ledger.sees_extents = sees_extents;
                vec![(holds, span)]
            }
            _ => vec![(self.term(formula, scene), span)],
        })
    }

    fn leaves_under(
        &mut self,
        formula: &Formula,
        scene: &Scene,
        wrap: &dyn Fn(&mut Self, ExprId) -> ExprId,
    ) -> Leaves {
        let leaves = self.leaves(formula, scene).into_iter();
        let wrapped = leaves.map(|(holds, span)| {
            (holds.and_then(|it| self.measured(it, span)).map(|it| wrap(self, it)), span)
        });
        wrapped.collect()
    }
}
