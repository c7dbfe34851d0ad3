//! What a quantified formula is a function of.
//!
//! Its arguments are its largest subexpressions that have none of its variables, as in lambda
//! lifting. What is left is its *shape*, and formulas of one shape are one function. So an invariant
//! about `a[0..i]` and a postcondition about `a[0..n]` are equal where `i` is `n`, with no instance,
//! and one can be matched with the other.

use std::rc::Rc;

use invar_base::HashMap;
use invar_ir::*;

use super::{Name, Universal, asks_of_memory};
use crate::Encoder;

#[derive(Default)]
pub(super) struct Lifting {
    free: HashMap<ExprId, Rc<[Name]>>,
    /// For each quantified expression, the first of its shape.
    firsts: HashMap<ExprId, ExprId>,
}

#[derive(Default)]
struct Shape {
    /// The variables in scope, outermost first.
    open: Vec<Name>,
    arguments: Vec<Name>,
    /// In prefix order. An argument is a null of its type, and a variable goes by its position.
    nodes: Vec<Expr>,
}

/// An expression but for its operands, its labels and the variable that it binds.
fn skeleton(kind: &ExprKind) -> ExprKind {
    use ExprKind::*;
    let (mut kind, none) = (kind.clone(), ExprId::new(0));
    match &mut kind {
        Int(_) | Float(_) | Null | Var(_) | Object(_) | Function(_) | Written(_) => {}
        Load(a, _) | Loadable(a, _) | Unary(_, a) | Points(_, a) => *a = none,
        Convert(a) | BlockSize(a) | Fits(a) => *a = none,
        Binary(_, a, b)
        | Compare(_, a, b)
        | SameBlock(a, b)
        | Element { base: a, index: b, .. }
        | Distance { to: a, from: b, .. }
        | InBounds { address: a, length: b } => (*a, *b) = (none, none),
        Math(_, a, b) | Logic(invar_ir::Logic::Arguments(a, b)) => {
            (*a, *b) = (none, b.and(Some(none)))
        }
        Select(a, b, c) => (*a, *b, *c) = (none, none, none),
        Logic(invar_ir::Logic::Bound(_)) => {}
        Logic(invar_ir::Logic::Quantified(_, bound, a)) => (*bound, *a) = (BoundId::new(0), none),
        Logic(invar_ir::Logic::At(label, a)) => (*label, *a) = (Label::Here, none),
        Logic(invar_ir::Logic::Apply(_, labels, arguments)) => {
            (*labels, *arguments) = ([Label::Here; MAX_LABELS], arguments.and(Some(none)))
        }
    }
    kind
}

impl Encoder<'_> {
    /// The labels at which an expression's own node reads memory.
    fn labels_of(&self, kind: &ExprKind) -> Vec<Name> {
        match *kind {
            ExprKind::Logic(Logic::Apply(definition, labels, _)) => {
                let count = self.program.theory.definitions[definition].labels.into();
                labels.into_iter().take(count).map(Name::Label).collect()
            }
            _ => Vec::from_iter(asks_of_memory(kind).then_some(Name::Ambient)),
        }
    }

    /// The bound variables and the states of memory that an expression depends on.
    pub(super) fn free_names(&mut self, id: ExprId) -> Rc<[Name]> {
        if let Some(names) = self.formulas.lifting.free.get(&id) {
            return Rc::clone(names);
        }
        let kind = &self.program.exprs[id].kind;
        let (mut names, mut distinct) = (self.labels_of(kind), Vec::new());
        kind.operands().for_each(|operand| names.extend(&*self.free_names(operand)));
        match *kind {
            ExprKind::Logic(Logic::Bound(bound)) => names.push(Name::Bound(bound)),
            ExprKind::Logic(Logic::Quantified(_, bound, _)) => {
                names.retain(|&name| name != Name::Bound(bound))
            }
            ExprKind::Logic(Logic::At(label, _)) => {
                let ambient = names.iter_mut().filter(|name| **name == Name::Ambient);
                ambient.for_each(|name| *name = Name::Label(label));
            }
            _ => {}
        }
        for name in names {
            if !distinct.contains(&name) {
                distinct.push(name);
            }
        }
        Rc::clone(self.formulas.lifting.free.entry(id).or_insert(distinct.into()))
    }

    /// A number is an argument only where it `is_compared` or passed on. `memory` is what the nearest
    /// `At` has chosen, which is an argument of each load.
    fn lift(&mut self, id: ExprId, is_compared: bool, memory: Name, shape: &mut Shape) {
        self.work += 6;
        let (Expr { ty, kind }, free) = (&self.program.exprs[id], self.free_names(id));
        let is_closed = match kind {
            ExprKind::Int(_) => is_compared,
            ExprKind::Logic(Logic::Arguments(..)) => false,
            _ => free.iter().all(|name| *name != Name::Ambient && !shape.open.contains(name)),
        };
        if is_closed {
            shape.arguments.push(Name::Leaf(id));
            return shape.nodes.push(Expr { ty: *ty, kind: ExprKind::Null });
        }
        let (mut own, outer) = (skeleton(kind), shape.open.len());
        match *kind {
            ExprKind::Logic(Logic::Bound(bound)) => {
                let position = shape.open.iter().rposition(|&name| name == Name::Bound(bound));
                own = ExprKind::Logic(Logic::Bound(BoundId::new(position.unwrap_or(0))));
            }
            ExprKind::Logic(Logic::Quantified(_, bound, _)) => shape.open.push(Name::Bound(bound)),
            ExprKind::Logic(Logic::At(label, operand)) => {
                return self.lift(operand, false, Name::Label(label), shape);
            }
            _ => {}
        }
        let labels = self
            .labels_of(kind)
            .into_iter()
            .map(|it| if it == Name::Ambient { memory } else { it });
        shape.arguments.extend(labels.filter(|label| !shape.open.contains(label)));
        shape.nodes.push(Expr { ty: *ty, kind: own });
        let compares =
            matches!(kind, ExprKind::Compare(..) | ExprKind::Logic(Logic::Arguments(..)));
        kind.operands().for_each(|operand| self.lift(operand, compares, memory, shape));
        shape.open.truncate(outer);
    }

    fn shape_of(&mut self, variables: &[Name], body: ExprId) -> Shape {
        let mut shape = Shape { open: variables.into(), ..Shape::default() };
        self.lift(body, false, Name::Ambient, &mut shape);
        shape
    }

    /// The name and the arguments of the function that a formula is. `whole` is the expression, if
    /// the formula has just its variables.
    pub(super) fn lifted(
        &mut self,
        universal: &Universal,
        whole: Option<ExprId>,
    ) -> (String, Vec<Name>) {
        let mut name = match whole {
            Some(whole) => format!("each.{}", self.first_of_shape(whole).raw()),
            None => format!("rest.{}.{}", universal.body.raw(), universal.holds),
        };
        for variable in universal.variables.iter().filter(|_| whole.is_none()) {
            name += &match *variable {
                Name::Bound(bound) => format!(".{}", bound.raw()),
                Name::Label(Label::Parameter(position)) => format!(".L{position}"),
                _ => ".L".into(),
            };
        }
        (name, self.shape_of(&universal.variables, universal.body).arguments)
    }

    fn first_of_shape(&mut self, whole: ExprId) -> ExprId {
        if let Some(&first) = self.formulas.lifting.firsts.get(&whole) {
            return first;
        }
        let mut firsts = HashMap::default();
        for (id, expr) in self.program.exprs.iter() {
            let ExprKind::Logic(Logic::Quantified(quantifier, ..)) = expr.kind else { continue };
            let (variables, body) = self.prefix(id, quantifier);
            let key = (quantifier, self.shape_of(&variables, body).nodes);
            self.formulas.lifting.firsts.insert(id, *firsts.entry(key).or_insert(id));
        }
        self.formulas.lifting.firsts[&whole]
    }
}
