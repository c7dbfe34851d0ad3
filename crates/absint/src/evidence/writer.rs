//! One state as facts: its variables, cells, relations and notes. `blocks` adds its memory.

use invar_base::{IndexMap, Int};
use invar_domains::{Constraint, Dimension, INFINITY, Interval, Numeric, Strided, Truth};
use invar_ir::*;

use super::connect;
use crate::memory::keys::{self, Meaning, Measure};
use crate::memory::{Base, Pointer, Value};
use crate::notes::Note;
use crate::present::informative;
use crate::state::State;

/// The type of offsets and sizes.
pub const OFFSET: Scalar = Scalar::signed(64);
/// A pointer with more targets is only said not to be null or to dangle.
const MOST_TARGETS: usize = 8;

/// Which part of a state is described.
#[derive(Clone, Copy)]
pub struct Focus<'a> {
    /// Whether a fact may mention a variable at all.
    pub is_named: &'a dyn Fn(VarId) -> bool,
    /// Whether a variable is worth a fact of its own.
    pub matters: &'a dyn Fn(VarId) -> bool,
    /// A block is best found through a variable that is still read, and does not change.
    pub is_live: &'a dyn Fn(VarId) -> bool,
    pub is_changing: &'a dyn Fn(VarId) -> bool,
    pub has_memory: bool,
    pub has_notes: bool,
    /// The type of the result that is staged.
    pub result: Option<Scalar>,
    /// The parameters, where they mean their values on entry.
    pub parameters: &'a [VarId],
}

impl Focus<'_> {
    pub const EVERYTHING: Self = Self {
        is_named: &|_| true,
        matters: &|_| true,
        is_live: &|_| true,
        is_changing: &|_| false,
        has_memory: true,
        has_notes: true,
        result: None,
        parameters: &[],
    };
}

/// How facts get at a single block.
#[derive(Clone, Copy)]
pub struct Anchor {
    /// A pointer into it, and the pointer to its start.
    pub inside: ExprId,
    pub start: ExprId,
    /// Those point there only if this holds.
    pub guard: Option<ExprId>,
}

pub struct Writer<'a, N> {
    pub program: &'a Program,
    pub state: &'a State<N>,
    pub focus: &'a Focus<'a>,
    pub exprs: &'a mut Exprs,
    /// Those of allocated blocks, by name.
    pub anchors: IndexMap<u64, Anchor>,
    pub facts: Vec<Fact>,
    /// The one index at which segments are described, if not at all.
    pub index: Option<i64>,
}

impl<'a, N: Numeric> Writer<'a, N> {
    pub fn describe(
        program: &'a Program,
        state: &'a State<N>,
        focus: &'a Focus<'a>,
        exprs: &'a mut Exprs,
    ) -> Vec<Fact> {
        let (anchors, facts) = Default::default();
        let mut writer = Self { program, state, focus, exprs, anchors, facts, index: None };
        writer.find_anchors();
        let mut holders = state.numbers.dimensions(0..=u64::MAX);
        holders.extend(state.slots.iter().map(|(key, _)| Dimension(key)));
        holders.sort_unstable();
        holders.dedup();
        holders.retain(|&holder| writer.matters(holder));
        holders.into_iter().for_each(|holder| writer.holder(holder));
        writer.blocks();
        writer.arrays();
        state.numbers.constraints().iter().for_each(|constraint| writer.constraint(constraint));
        state.notes.iter().filter(|_| focus.has_notes).for_each(|note| writer.note(note));
        writer.facts
    }

    fn constraint(&mut self, constraint: &Constraint) {
        let dimension = match *constraint {
            Constraint::Linear(ref form, range) => {
                if form.dimensions().any(|dimension| self.matters(dimension)) {
                    let bounds = self.relation(form.summands(), range, None);
                    self.state_all(None, bounds);
                }
                return;
            }
            Constraint::Congruent(dimension, ..) | Constraint::Among(dimension, _) => dimension,
        };
        let subject = self.matters(dimension).then(|| self.subject(dimension)).flatten();
        let Some((mut expr, guard)) = subject else { return };
        if self.exprs[expr].ty == Scalar::Pointer {
            expr = self.exprs.add(OFFSET, ExprKind::Convert(expr));
        }
        let formula = match *constraint {
            Constraint::Congruent(_, modulus, remainder) => {
                self.congruent(expr, modulus, remainder)
            }
            Constraint::Among(_, ref pieces) => Some(self.among(expr, pieces)),
            Constraint::Linear(..) => None,
        };
        self.state_all(guard, formula.into_iter().collect());
    }

    /// That an integer leaves a remainder, in its own type, in which C's may be negative.
    pub fn congruent(&mut self, expr: ExprId, modulus: i128, remainder: i128) -> Option<ExprId> {
        let ty = self.exprs[expr].ty;
        let all = Some(Interval::of_type(ty)).filter(|all| all.contains(modulus))?;
        let divisor = self.exprs.int(ty, modulus);
        let rest = self.exprs.add(ty, ExprKind::Binary(BinaryOp::Remainder, expr, divisor));
        let negative = (remainder > 0 && all.low() < 0).then_some(remainder - modulus);
        let rests: Vec<_> = negative.into_iter().chain([remainder]).map(Interval::point).collect();
        Some(self.among(rest, &rests))
    }

    pub fn among(&mut self, expr: ExprId, pieces: &[Interval]) -> ExprId {
        let mut cases = Vec::new();
        for &piece in pieces {
            if piece.meet(Interval::of_type(self.exprs[expr].ty)).is_some() {
                let bounds = self.within(expr, piece);
                cases.push(connect(self.exprs, BinaryOp::And, &bounds));
            }
        }
        connect(self.exprs, BinaryOp::Or, &cases)
    }

    fn matters(&self, holder: Dimension) -> bool {
        match keys::meaning(holder) {
            Meaning::Variable(variable) => (self.focus.matters)(variable),
            Meaning::Staged => true,
            Meaning::Cell(..) | Meaning::Block(..) => self.focus.has_memory,
        }
    }

    pub fn boolean(&mut self, kind: ExprKind) -> ExprId {
        self.exprs.add(Scalar::BOOL, kind)
    }

    pub fn not(&mut self, formula: ExprId) -> ExprId {
        self.boolean(ExprKind::Unary(UnaryOp::Not, formula))
    }

    pub fn compare(&mut self, comparison: Comparison, left: ExprId, right: ExprId) -> ExprId {
        self.boolean(ExprKind::Compare(comparison, left, right))
    }

    pub fn guarded(&mut self, guard: Option<ExprId>, formula: ExprId) -> ExprId {
        guard.map_or(formula, |guard| super::implication(self.exprs, guard, formula))
    }

    pub fn state_all(&mut self, guard: Option<ExprId>, formulas: Vec<ExprId>) {
        for formula in formulas {
            let formula = self.guarded(guard, formula);
            self.facts.push(Fact::Holds(formula));
        }
    }

    /// The expression for what a variable, a cell or the result holds, and when it means that.
    pub fn subject(&mut self, holder: Dimension) -> Option<(ExprId, Option<ExprId>)> {
        let (variable, ty) = match keys::meaning(holder) {
            Meaning::Variable(variable) if (self.focus.is_named)(variable) => {
                (variable, self.program.variables[variable].ty)
            }
            Meaning::Staged if holder == keys::RESULT => {
                (AnalysedProof::RESULT, self.focus.result?)
            }
            Meaning::Staged => {
                let mut parameters = self.focus.parameters.iter().enumerate();
                let &parameter = parameters.find(|each| keys::on_entry(each.0) == holder)?.1;
                (parameter, self.program.variables[parameter].ty)
            }
            Meaning::Cell(name, offset, access) => return self.load(name, offset, access),
            Meaning::Block(name, Measure::Size) => {
                let anchor = self.anchor(name)?;
                return Some((self.size(anchor), anchor.guard));
            }
            _ => return None,
        };
        Some((self.exprs.add(ty, ExprKind::Var(variable)), None))
    }

    fn holder(&mut self, holder: Dimension) {
        let Some((expr, guard)) = self.subject(holder) else { return };
        let mut formulas = self.value(expr, &self.state.get(holder, self.exprs[expr].ty).value());
        match (&self.exprs[expr].kind, self.state.written(holder)) {
            (&ExprKind::Var(variable), Truth::True) => {
                formulas.push(self.boolean(ExprKind::Written(variable)))
            }
            (&ExprKind::Load(..), _) if self.exprs[expr].ty == Scalar::Pointer => {
                formulas = self.offsets(expr, self.state.numbers.range(holder).into())
            }
            _ => {}
        }
        self.state_all(guard, formulas);
    }

    fn between(&mut self, expr: ExprId, low: Option<ExprId>, high: Option<ExprId>) -> Vec<ExprId> {
        if let Some(only) = low.filter(|_| low == high) {
            return vec![self.compare(Comparison::Equal, expr, only)];
        }
        let mut bounds = Vec::new();
        bounds.extend(low.map(|low| self.compare(Comparison::LessOrEqual, low, expr)));
        bounds.extend(high.map(|high| self.compare(Comparison::LessOrEqual, expr, high)));
        bounds
    }

    /// The bounds that say more of an integer than its type does.
    pub fn within(&mut self, expr: ExprId, range: Interval) -> Vec<ExprId> {
        let ty = self.exprs[expr].ty;
        let Some(range) = range.meet(Interval::of_type(ty)) else { return Vec::new() };
        let (low, high) = informative(range, ty);
        let [low, high] = [low, high].map(|bound| bound.map(|bound| self.exprs.int(ty, bound)));
        self.between(expr, low, high)
    }

    pub fn value(&mut self, expr: ExprId, value: &Value) -> Vec<ExprId> {
        match (value, self.exprs[expr].ty) {
            (Value::Int(range), _) => self.within(expr, *range),
            (Value::Float(range), ty @ Scalar::Float(format)) => {
                let Some((low, high)) = range.bounds().filter(|_| !range.may_be_nan) else {
                    return Vec::new();
                };
                let [low, high] = [low, high]
                    .map(|bound| Some(self.exprs.add(ty, ExprKind::Float(format.from_f64(bound)))));
                self.between(expr, low, high)
            }
            (Value::Pointer(pointer), _) => self.pointer(expr, pointer),
            _ => Vec::new(),
        }
    }

    /// That an integer is `origin` plus a multiple of `step`.
    pub fn aligned(&mut self, expr: ExprId, origin: i128, step: i128) -> ExprId {
        let [origin, step, zero] = [origin, step, 0].map(|number| self.exprs.int(OFFSET, number));
        let past = self.exprs.add(OFFSET, ExprKind::Binary(BinaryOp::Subtract, expr, origin));
        let rest = self.exprs.add(OFFSET, ExprKind::Binary(BinaryOp::Remainder, past, step));
        self.compare(Comparison::Equal, rest, zero)
    }

    fn offsets(&mut self, pointer: ExprId, offsets: Strided) -> Vec<ExprId> {
        let offset = self.exprs.add(OFFSET, ExprKind::Convert(pointer));
        let (mut formulas, step) = (self.within(offset, offsets.range()), offsets.stride());
        if (2..=64).contains(&step) {
            let origin = (0..step).find(|&origin| offsets.is_aligned(origin, step));
            formulas.extend(origin.map(|origin| self.aligned(offset, origin, step)));
        }
        formulas
    }

    /// What is known of a pointer if it has this base.
    fn target(&mut self, expr: ExprId, base: Base, offsets: Strided) -> Vec<ExprId> {
        let start = match base {
            Base::Null => Some(self.exprs.add(Scalar::Pointer, ExprKind::Null)),
            Base::Function(id) => Some(self.exprs.add(Scalar::Pointer, ExprKind::Function(id))),
            Base::Block(name) => self
                .anchor(name)
                .filter(|anchor| anchor.guard.is_none() && anchor.inside != expr)
                .map(|anchor| anchor.start),
            _ => None,
        };
        let place = start.zip(offsets.range().as_point());
        if let Some(address) = place.and_then(|(start, offset)| self.advanced(start, offset)) {
            return vec![self.compare(Comparison::Equal, expr, address)];
        }
        let is_live = matches!(base, Base::Block(name) if self.state.block(name).is_some_and(|block| !block.may_be_freed));
        let has_base = self.boolean(ExprKind::Points(PointerFact::NotNull, expr));
        let mut formulas = self.offsets(expr, offsets);
        formulas.push(match (base, is_live) {
            (Base::Null, _) => self.not(has_base),
            (_, true) => self.boolean(ExprKind::SameBlock(expr, start.unwrap_or(expr))),
            _ => has_base,
        });
        formulas
    }

    fn pointer(&mut self, expr: ExprId, pointer: &Pointer) -> Vec<ExprId> {
        if let Some((base, offsets)) = pointer.only() {
            return self.target(expr, base, offsets);
        }
        let mut formulas = Vec::new();
        if pointer.offsets_from(Base::Null).is_none() {
            formulas.push(self.boolean(ExprKind::Points(PointerFact::NotNull, expr)));
        }
        if pointer.targets().len() <= MOST_TARGETS && pointer.offsets_from(Base::Any).is_none() {
            let mut choices = Vec::new();
            for &(base, offsets) in pointer.targets() {
                let parts = self.target(expr, base, offsets);
                choices.push(connect(self.exprs, BinaryOp::And, &parts));
            }
            formulas.push(connect(self.exprs, BinaryOp::Or, &choices));
        }
        formulas
    }

    /// The bounds on a linear form. `measure` is a dimension, and what stands for it.
    pub fn relation(
        &mut self,
        summands: &[(Dimension, i64)],
        range: Interval,
        measure: Option<(Dimension, ExprId)>,
    ) -> Vec<ExprId> {
        let (mut operands, mut guards, mut bits) = (Vec::new(), Vec::new(), 0);
        for &(dimension, coefficient) in summands {
            let quantified = measure.filter(|each| each.0 == dimension).map(|each| (each.1, None));
            let Some((mut expr, guard)) = quantified.or_else(|| self.subject(dimension)) else {
                return Vec::new();
            };
            if self.exprs[expr].ty == Scalar::Pointer {
                expr = self.exprs.add(OFFSET, ExprKind::Convert(expr));
            }
            let width = match self.exprs[expr].ty {
                Scalar::Int { bits, .. } => u32::from(bits),
                _ => 128,
            };
            bits = bits.max(width + coefficient.unsigned_abs().ilog2() + 4);
            operands.push((expr, coefficient));
            guards.extend(guard);
        }
        // The narrowest type in which nothing wraps.
        bits += summands.len().ilog2().saturating_sub(2);
        let exact = match bits {
            ..=64 => Scalar::signed(64),
            65..=128 => Scalar::signed(128),
            _ => Scalar::Unbounded { bytes: 8 },
        };
        let mut sum = self.exprs.int(exact, 0);
        for (expr, coefficient) in operands {
            let is_exact = self.exprs[expr].ty == exact;
            let expr = if is_exact { expr } else { self.exprs.add(exact, ExprKind::Convert(expr)) };
            let factor = self.exprs.int(exact, coefficient);
            let product = self.exprs.add(exact, ExprKind::Binary(BinaryOp::Multiply, factor, expr));
            sum = self.exprs.add(exact, ExprKind::Binary(BinaryOp::Add, sum, product));
        }
        let is_stated =
            |bound: i128| bound.abs() < INFINITY - 1 && Interval::of_type(exact).contains(bound);
        let [low, high] = [range.low(), range.high()]
            .map(|bound| is_stated(bound).then(|| self.exprs.int(exact, Int::from(bound))));
        let guard = (!guards.is_empty()).then(|| connect(self.exprs, BinaryOp::And, &guards));
        let bounds = self.between(sum, low, high);
        bounds.into_iter().map(|bound| self.guarded(guard, bound)).collect()
    }

    fn note(&mut self, note: Note) {
        let formulas = match note {
            Note::Equals(variable, value) => {
                let variable = self.exprs.add(self.exprs[value].ty, ExprKind::Var(variable));
                vec![self.compare(Comparison::Equal, variable, value)]
            }
            Note::Differ(left, right) => vec![self.compare(Comparison::NotEqual, left, right)],
            Note::Holds(formula) => vec![formula],
            Note::Within(load, range) => self.within(load, range),
        };
        // A float differs from itself if it is not a number.
        let is_expressible = |part: ExprId| match self.exprs[part].kind {
            ExprKind::Var(variable) if !(self.focus.is_named)(variable) => false,
            _ => !matches!(self.exprs[part].ty, Scalar::Float(_)),
        };
        if formulas.iter().all(|&formula| self.exprs.walk(formula).all(is_expressible)) {
            self.state_all(None, formulas);
        }
    }
}
