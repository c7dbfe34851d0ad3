//! Inferred postconditions in a form that callers can be verified against.

use invar_ir::*;

use crate::formula::Formula;
use crate::postconditions::{Target, news};
use crate::probe::probe;
use crate::sum::{AtomId, Sum};
use crate::walk::Walker;

/// What a function's result is in terms of its integer parameters, beyond what its contract says.
pub struct Promise {
    /// What stands for each parameter, and last for the result.
    atoms: Vec<Option<AtomId>>,
    /// The part of the precondition that it rests on, so that it holds of any call at all.
    premise: Formula,
    conclusion: Formula,
}

impl Promise {
    /// `None` if there is nothing to add, or no entry to prove it for.
    pub fn infer(program: &Program, function: FunctionId) -> Option<Self> {
        program.entries.iter().find(|entry| entry.subject == function)?;
        let walker = &Walker::new(program, function);
        let target =
            Target::Result(program.functions[function].result.filter(|ty| ty.is_integer())?);
        let integer = |sum: Sum| sum.as_atom().filter(|&it| walker.atoms().ty(it).is_integer());
        let mut atoms: Vec<_> = walker.arguments().into_iter().map(integer).collect();
        let is_stated = |atoms: &[_], it: &Formula| {
            it.atoms().into_iter().all(|atom| atoms.contains(&Some(atom)))
                && it.sums().iter().all(|sum| sum.is_small())
        };
        let mut start = walker.start();
        start.facts.retain(|fact| is_stated(&atoms, fact));
        let returns = walker.walk(start.clone()).filter(|it| !it.is_empty())?;
        let (result, mut claims) = news(walker, &start, &returns, &target);
        atoms.push(Some(result));
        claims.retain(|claim| is_stated(&atoms, claim));
        let (premise, conclusion) = (Formula::all(start.facts), Formula::all(claims));
        (conclusion != Formula::TRUE).then_some(Self { atoms, premise, conclusion })
    }

    /// The program with one entry, for `function`, and a check that the promise is kept.
    pub fn probe(&self, program: &Program, function: FunctionId) -> (Program, CheckId) {
        probe(program, function, &|exprs, values| self.of(exprs, values))
    }

    /// Has a function's stand-in keep it too.
    pub fn add_to(&self, program: &mut Program, stand_in: FunctionId) {
        let Program { functions, variables, exprs, .. } = program;
        let Function { parameters, nodes, .. } = &mut functions[stand_in];
        let read = |&id: &VarId| exprs.add(variables[id].ty, ExprKind::Var(id));
        let parameters: Vec<ExprId> = parameters.iter().map(read).collect();
        for node in nodes {
            if let Exit::Return(Some(result)) = node.exit {
                node.statements.push(Statement::Assume(
                    self.of(exprs, &[&parameters[..], &[result]].concat()),
                ));
            }
        }
    }

    fn of(&self, exprs: &mut Exprs, values: &[ExprId]) -> ExprId {
        self.expression(exprs, values, &Formula::any([self.premise.not(), self.conclusion.clone()]))
    }

    fn expression(&self, exprs: &mut Exprs, values: &[ExprId], formula: &Formula) -> ExprId {
        let (comparison, sum) = match formula {
            Formula::AtMost(sum) => (Comparison::LessOrEqual, sum),
            Formula::Zero(sum) => (Comparison::Equal, sum),
            Formula::NonZero(sum) => (Comparison::NotEqual, sum),
            Formula::All(parts) | Formula::Any(parts) => {
                let is_all = matches!(formula, Formula::All(_));
                let op = if is_all { BinaryOp::And } else { BinaryOp::Or };
                let parts: Vec<_> =
                    parts.iter().map(|it| self.expression(exprs, values, it)).collect();
                let joined = parts
                    .into_iter()
                    .reduce(|a, b| exprs.add(Scalar::BOOL, ExprKind::Binary(op, a, b)));
                return joined.unwrap_or_else(|| exprs.int(Scalar::BOOL, u8::from(is_all)));
            }
        };
        let value = |atom| {
            values[self.atoms.iter().position(|it| *it == Some(atom)).expect("it is stated")]
        };
        // A small sum is exact in twice the bits of its values.
        let width = |atom| {
            if let Scalar::Int { bits, .. } = exprs[value(atom)].ty { bits } else { u8::MAX }
        };
        let ty = match sum.summands.iter().map(|it| width(it.0)).max() {
            Some(..=32) if sum.constant.abs() < 1 << 60 => Scalar::signed(64),
            Some(..=64) => Scalar::signed(128),
            _ => Scalar::INTEGER,
        };
        let mut sides = [None, None];
        let mut add = |exprs: &mut Exprs, is_right: bool, term| {
            let side: &mut Option<ExprId> = &mut sides[usize::from(is_right)];
            *side = Some(
                side.map_or(term, |it| exprs.add(ty, ExprKind::Binary(BinaryOp::Add, it, term))),
            );
        };
        for &(atom, factor) in &sum.summands {
            let mut term = value(atom);
            if exprs[term].ty != ty {
                term = exprs.add(ty, ExprKind::Convert(term));
            }
            if factor.abs() != 1 {
                let factor = exprs.int(ty, factor.abs());
                term = exprs.add(ty, ExprKind::Binary(BinaryOp::Multiply, term, factor));
            }
            add(exprs, factor < 0, term);
        }
        if sum.constant != 0 {
            let constant = exprs.int(ty, sum.constant.abs());
            add(exprs, sum.constant < 0, constant);
        }
        let [left, right] = sides.map(|side| side.unwrap_or_else(|| exprs.int(ty, 0)));
        exprs.add(Scalar::BOOL, ExprKind::Compare(comparison, left, right))
    }
}
