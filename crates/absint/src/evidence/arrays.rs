//! Segments as facts about each element, and the tables beside them as plain ones.
//!
//! What has no expression in the IR, such as a sum of elements, is left out.

use std::ops::Range;

use invar_base::IndexSet;
use invar_domains::{INFINITY, Interval, Numeric};
use invar_ir::*;

use super::connect;
use super::writer::{Focus, OFFSET, Writer};
use crate::segments::{Array, Atom, Clause, Held, Literal, Location, Polynomial};
use crate::state::State;

/// The width that is assumed of an offset. A wider one costs a certificate at worst.
const OFFSET_BITS: u32 = 50;

impl<N: Numeric> Writer<'_, N> {
    pub(super) fn arrays(&mut self) {
        let Some(tables) = self.state.arrays.tables() else { return };
        if self.focus.has_notes {
            let definition =
                |(defined, value): &(_, _)| Clause::equal(&Polynomial::scalar(*defined), value);
            let facts = tables
                .definitions
                .iter()
                .filter_map(definition)
                .chain(tables.ground.iter().cloned());
            facts.for_each(|fact| self.ground(&fact));
            for extent in &tables.extents {
                let (mut guards, own) = (Vec::new(), Polynomial::scalar(extent.holder));
                let parts = [extent.start.minus(&own), extent.end.minus(&extent.start)];
                let [Some(index), Some(length)] = parts.map(|it| self.integer(&it, &mut guards))
                else {
                    continue;
                };
                let Some((base, guard)) = self.subject(extent.holder) else { continue };
                let address =
                    self.exprs.add(Scalar::Pointer, ExprKind::Element { base, index, stride: 1 });
                guards.extend(guard.into_iter().chain(self.within(length, Interval::at_least(1))));
                let length = self.exprs.add(Scalar::unsigned(64), ExprKind::Convert(length));
                let inside = self.boolean(ExprKind::InBounds { address, length });
                let guard = connect(self.exprs, BinaryOp::And, &guards);
                self.state_all(Some(guard), vec![inside]);
            }
        }
        tables.arrays.iter().for_each(|array| self.array(array));
    }

    fn index(&mut self) -> ExprId {
        let kind =
            self.index.map_or(ExprKind::Var(AnalysedProof::INDEX), |it| ExprKind::Int(it.into()));
        self.exprs.add(OFFSET, kind)
    }

    fn ground(&mut self, fact: &Clause) {
        let mut guards = Vec::new();
        let formulas = self.clause(fact, &mut guards);
        let guard = (!guards.is_empty()).then(|| connect(self.exprs, BinaryOp::And, &guards));
        self.state_all(guard, formulas);
    }

    fn array(&mut self, Array { row, segments }: &Array) {
        let Some(roles) = self.state.arrays.roles() else { return };
        let index = Polynomial::from(Atom::Index);
        let mut ends = Vec::new();
        for bound in &segments.bounds {
            let mut usable = bound.expressions.clone();
            usable.retain(|it| self.numerator(it, &mut Vec::new()).is_some());
            let chosen = usable.iter().max_by_key(|it| roles.rank(it)).cloned();
            if let (Some(chosen), true) = (&chosen, self.focus.has_notes) {
                let before = ends.last().cloned().flatten();
                let order =
                    before.and_then(|it| Clause::within(&chosen.minus(&it), bound.length.range()));
                let equalities = usable.iter().filter_map(|other| Clause::equal(chosen, other));
                equalities.chain(order).for_each(|fact| self.ground(&fact));
            }
            ends.push(chosen);
        }
        for (pair, element) in ends.windows(2).zip(&segments.elements) {
            let [Some(start), Some(end)] = pair else { continue };
            let mut guards = Vec::new();
            let Some(address) = self.address(&row.at(&index), &mut guards) else { continue };
            for side in
                [Clause::before(start, &index, 0), Clause::before(&index, end, 1)].iter().flatten()
            {
                let formulas = self.clause(side, &mut guards);
                guards.extend(formulas);
            }
            let access = Access::whole(row.first.ty);
            let load = self.exprs.add(access.ty, ExprKind::Load(address, access));
            let mut formulas = match &element.value {
                Some(Held::Integer(number)) => self.number(load, number),
                Some(Held::Other(value)) => self.value(load, value),
                None => Vec::new(),
            };
            if element.is_written {
                formulas.push(self.boolean(ExprKind::Loadable(address, access)));
            }
            formulas.into_iter().for_each(|formula| self.state_of_each(&guards, formula));
            for fact in &element.facts {
                let mut guards = guards.clone();
                let formulas = self.clause(fact, &mut guards);
                formulas.into_iter().for_each(|formula| self.state_of_each(&guards, formula));
            }
        }
    }

    fn number(&mut self, expr: ExprId, number: &invar_domains::Number) -> Vec<ExprId> {
        let mut formulas = self.within(expr, number.range());
        for pair in number.pieces().windows(2) {
            let gap = self.within(expr, Interval::new(pair[0].high() + 1, pair[1].low() - 1));
            if !gap.is_empty() {
                let inside = connect(self.exprs, BinaryOp::And, &gap);
                formulas.push(self.not(inside));
            }
        }
        let is_narrow = Interval::of_type(self.exprs[expr].ty).fits(Scalar::signed(62));
        if let Some((modulus, member)) =
            number.congruence().filter(|it| is_narrow && it.0 < 1 << 32)
        {
            let wide = self.exprs.add(OFFSET, ExprKind::Convert(expr));
            formulas.push(self.aligned(wide, member, modulus));
        }
        formulas
    }

    /// Formulas that all hold, where the `guards` that it adds do.
    fn clause(&mut self, clause: &Clause, guards: &mut Vec<ExprId>) -> Vec<ExprId> {
        let mut choices = Vec::new();
        for Literal { form, range, is_inside } in &clause.0 {
            let Some(sum) = self.numerator(form, guards) else { return Vec::new() };
            let all = Interval::of_type(self.exprs[sum].ty);
            if [range.low(), range.high()]
                .iter()
                .any(|&it| it.abs() != INFINITY && !all.contains(it))
            {
                return Vec::new();
            }
            let bounds = self.within(sum, *range);
            if *is_inside && clause.0.len() == 1 {
                return bounds;
            }
            let inside = connect(self.exprs, BinaryOp::And, &bounds);
            choices.push(if *is_inside { inside } else { self.not(inside) });
        }
        vec![connect(self.exprs, BinaryOp::Or, &choices)]
    }

    /// The checker finds the instances of a fact where the index is multiplied by a stride alone.
    fn address(&mut self, location: &Location, guards: &mut Vec<ExprId>) -> Option<ExprId> {
        let anchor = self.anchor(location.block)?;
        guards.extend(anchor.guard);
        let offset = &location.offset;
        let stride = if offset.denominator() == 1 { offset.coefficient(&[Atom::Index]) } else { 0 };
        let rest = offset.combine(1, &Atom::Index.into(), -stride);
        let mut address = match rest.as_constant() {
            Some(constant) => self.advanced(anchor.start, constant)?,
            None => {
                let index = self.integer(&rest, guards)?;
                self.exprs.add(
                    Scalar::Pointer,
                    ExprKind::Element { base: anchor.start, index, stride: 1 },
                )
            }
        };
        if stride != 0 {
            let (index, stride) = (self.index(), stride.try_into().ok()?);
            address =
                self.exprs.add(Scalar::Pointer, ExprKind::Element { base: address, index, stride });
        }
        Some(address)
    }

    fn integer(&mut self, value: &Polynomial, guards: &mut Vec<ExprId>) -> Option<ExprId> {
        let numerator = self.numerator(value, guards)?;
        let ty = self.exprs[numerator].ty;
        let divisor = self.exprs.int(ty, value.denominator());
        let quotient = ExprKind::Binary(BinaryOp::Divide, numerator, divisor);
        Some(if value.denominator() == 1 { numerator } else { self.exprs.add(ty, quotient) })
    }

    /// An atom, and how many bits it has.
    fn atom(&mut self, atom: &Atom, guards: &mut Vec<ExprId>) -> Option<(ExprId, u32)> {
        let expr = match atom {
            &Atom::Scalar(dimension) => {
                let (expr, guard) = self.subject(dimension)?;
                guards.extend(guard);
                expr
            }
            Atom::Index => return Some((self.index(), 64)),
            Atom::Element(location) => {
                let address = self.address(location, guards)?;
                self.exprs.add(location.ty, ExprKind::Load(address, Access::whole(location.ty)))
            }
            _ => return None,
        };
        Some(match self.exprs[expr].ty {
            Scalar::Pointer => (self.exprs.add(OFFSET, ExprKind::Convert(expr)), OFFSET_BITS),
            Scalar::Int { bits, .. } => (expr, u32::from(bits) + 1),
            _ => (expr, 128),
        })
    }

    /// In the narrowest type in which nothing wraps.
    fn numerator(&mut self, value: &Polynomial, guards: &mut Vec<ExprId>) -> Option<ExprId> {
        let width = |number: i128| 128 - number.unsigned_abs().leading_zeros();
        let (mut terms, mut bits) = (Vec::new(), width(value.constant()));
        for (monomial, factor) in value.clone().unless_lost()?.terms() {
            let atoms: Vec<_> =
                monomial.iter().map(|atom| self.atom(atom, guards)).collect::<Option<_>>()?;
            bits = bits.max(atoms.iter().map(|it| it.1).sum::<u32>() + width(*factor));
            terms.push((atoms, *factor));
        }
        let exact = match bits + 4 {
            ..=64 => Scalar::signed(64),
            65..=128 => Scalar::signed(128),
            _ => Scalar::INTEGER,
        };
        let mut sum = self.exprs.int(exact, value.constant());
        for (atoms, factor) in terms {
            let mut product = self.exprs.int(exact, factor);
            for (atom, _) in atoms {
                let is_exact = self.exprs[atom].ty == exact;
                let atom =
                    if is_exact { atom } else { self.exprs.add(exact, ExprKind::Convert(atom)) };
                product =
                    self.exprs.add(exact, ExprKind::Binary(BinaryOp::Multiply, product, atom));
            }
            sum = self.exprs.add(exact, ExprKind::Binary(BinaryOp::Add, sum, product));
        }
        Some(sum)
    }
}

/// What the tables of a state say, with each fact about all elements taken at each of some indices.
pub fn instances<N: Numeric>(
    program: &Program,
    state: &State<N>,
    indices: Range<i64>,
    exprs: &mut Exprs,
) -> Conjunction {
    let (anchors, facts) = Default::default();
    let mut writer =
        Writer { program, state, focus: &Focus::EVERYTHING, exprs, anchors, facts, index: None };
    writer.find_anchors();
    for index in indices {
        writer.index = Some(index);
        writer.arrays();
    }
    let mut formulas = IndexSet::default();
    for fact in writer.facts {
        if let Fact::Holds(formula) | Fact::Each(formula) = fact {
            formulas.insert(formula);
        }
    }
    // Only the checker takes a pointer for its offset.
    let is_offset = |part: ExprId| matches!(exprs[part].kind, ExprKind::Convert(it) if exprs[it].ty == Scalar::Pointer);
    formulas.into_iter().filter(|&formula| !exprs.walk(formula).any(is_offset)).collect()
}
