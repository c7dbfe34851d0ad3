//! States as formulas of the IR, over the variables and objects that a function can mention. Each
//! formula holds wherever all that it reads is written.

use invar_base::{IndexMap, Int};
use invar_domains::{Dimension, INFINITY, Interval, Numeric};
use invar_ir::*;

use super::wording::informative;
use crate::iteration::Spot;
use crate::memory::keys::{self, Meaning};
use crate::memory::{Base, BlockName, Pointer, Site, Value};
use crate::state::{State, join_all};

/// The type in which relations are stated, so that nothing wraps.
const EXACT: Scalar = Scalar::Unbounded { bytes: 8 };
const MOST_STRETCHES: usize = 16;
/// How many variables and blocks a proof may describe, over all its cut points.
const MOST_SUBJECTS: usize = 10_000;

struct Writer<'a, N> {
    program: &'a Program,
    function: FunctionId,
    state: &'a State<N>,
    exprs: &'a mut Exprs,
    conjunction: Conjunction,
}

pub fn conjunction<N: Numeric>(
    program: &Program,
    function: FunctionId,
    state: &State<N>,
    exprs: &mut Exprs,
) -> Conjunction {
    let mut writer = Writer { program, function, state, exprs, conjunction: Vec::new() };
    let mut holders = state.numbers.dimensions(0..=u64::MAX);
    holders.extend(
        state.slots.iter().filter(|(_, slot)| slot.value.is_some()).map(|(key, _)| Dimension(key)),
    );
    holders.sort_unstable();
    holders.dedup();
    for holder in holders {
        if let Some((expr, ty)) = writer.holder(holder) {
            writer.value(expr, ty, &state.get(holder, ty).value());
        }
    }
    state.blocks.iter().for_each(|(key, _)| writer.contents(BlockName::from_key(key)));
    for (form, range) in state.numbers.relations() {
        writer.relation(form.summands(), range);
    }
    writer.conjunction
}

/// What holds at each loop head, joined over its contexts.
pub fn proof<N: Numeric>(
    program: &Program,
    states: &IndexMap<Spot, Vec<State<N>>>,
    is_head: impl Fn(FunctionId, NodeId) -> bool,
) -> AnalysedProof {
    let (mut proof, mut room) = (AnalysedProof::default(), MOST_SUBJECTS);
    for (&spot, states) in states {
        let Spot::Before(function, node) = spot else { continue };
        if !is_head(function, node) {
            continue;
        }
        let state = if room > 0 { join_all(states) } else { None };
        let facts = state.map_or(Vec::new(), |state| {
            room = room.saturating_sub(state.slots.iter().count() + state.blocks.iter().count());
            conjunction(program, function, &state, &mut proof.formulas)
        });
        let always: Vec<Fact> = facts.into_iter().map(Fact::Holds).collect();
        let (route, cases) = (vec![(function, node, 0)], vec![always.clone()]);
        proof.loops.push(LoopFacts { route, always, rounds: 0, cases });
    }
    proof
}

impl<N: Numeric> Writer<'_, N> {
    fn address(&mut self, name: BlockName, offset: i128) -> Option<ExprId> {
        let Site::Object(object) = name.site() else { return None };
        let is_foreign = matches!(self.program.objects[object].storage, ObjectStorage::Local(owner) if owner != self.function);
        if is_foreign || !name.is_single() || !Interval::point(offset).fits(Scalar::signed(64)) {
            return None;
        }
        let base = self.exprs.add(Scalar::Pointer, ExprKind::Object(object));
        let index = self.exprs.int(Scalar::signed(64), offset);
        Some(if offset == 0 {
            base
        } else {
            self.exprs.add(Scalar::Pointer, ExprKind::Element { base, index, stride: 1 })
        })
    }

    /// A load from an object that certainly exists and has these bytes.
    fn load(&mut self, name: BlockName, offset: i128, access: Access) -> Option<ExprId> {
        let end = offset + i128::from(access.bytes(self.program.data_model));
        self.state.anchored.get(name.key())?;
        self.state.block(name).filter(|block| end <= block.size.low())?;
        let address = self.address(name, offset)?;
        Some(self.exprs.add(access.ty, ExprKind::Load(address, access)))
    }

    fn holder(&mut self, holder: Dimension) -> Option<(ExprId, Scalar)> {
        match keys::meaning(holder) {
            Meaning::Variable(variable) => {
                let Variable { ty, storage, .. } = self.program.variables[variable];
                let is_foreign =
                    matches!(storage, VariableStorage::Local(owner) if owner != self.function);
                (!is_foreign).then(|| (self.exprs.add(ty, ExprKind::Var(variable)), ty))
            }
            Meaning::Cell(name, offset, access) if access.ty.is_integer() => {
                Some((self.load(name, offset, access)?, access.ty))
            }
            _ => None,
        }
    }

    fn contents(&mut self, name: BlockName) {
        let Some(block) = self.state.block(name).filter(|block| !block.read_only.may_be(true))
        else {
            return;
        };
        for (extent, stretch) in block.contents.stretches().take(MOST_STRETCHES) {
            let (Some(element), 0xff) = (&stretch.element, stretch.must) else { continue };
            let last = extent.end - i128::from(element.size);
            for offset in [extent.start].into_iter().chain((last > extent.start).then_some(last)) {
                if let Some(load) = self.load(name, offset, Access::whole(element.ty)) {
                    self.value(load, element.ty, &element.value);
                }
            }
        }
    }

    fn compare(&mut self, comparison: Comparison, left: ExprId, right: ExprId) -> ExprId {
        self.exprs.add(Scalar::BOOL, ExprKind::Compare(comparison, left, right))
    }

    fn between(&mut self, expr: ExprId, low: Option<ExprId>, high: Option<ExprId>) -> Vec<ExprId> {
        if let Some(only) = low.filter(|_| low == high) {
            return vec![self.compare(Comparison::Equal, expr, only)];
        }
        let low = low.map(|low| self.compare(Comparison::LessOrEqual, low, expr));
        low.into_iter()
            .chain(high.map(|high| self.compare(Comparison::LessOrEqual, expr, high)))
            .collect()
    }

    fn combine(&mut self, op: BinaryOp, parts: Vec<ExprId>) -> Option<ExprId> {
        parts.into_iter().reduce(|a, b| self.exprs.add(Scalar::BOOL, ExprKind::Binary(op, a, b)))
    }

    fn value(&mut self, expr: ExprId, ty: Scalar, value: &Value) {
        let facts = match (value, ty) {
            (Value::Int(range), _) => {
                let (low, high) = informative(*range, ty);
                let [low, high] =
                    [low, high].map(|bound| bound.map(|bound| self.exprs.int(ty, bound)));
                self.between(expr, low, high)
            }
            (Value::Float(range), Scalar::Float(format)) => {
                let Some((low, high)) = range.bounds().filter(|_| !range.may_be_nan) else {
                    return;
                };
                let [low, high] = [low, high]
                    .map(|bound| Some(self.exprs.add(ty, ExprKind::Float(format.from_f64(bound)))));
                self.between(expr, low, high)
            }
            (Value::Pointer(pointer), _) => self.pointer(expr, pointer).into_iter().collect(),
            _ => return,
        };
        self.conjunction.extend(facts);
    }

    fn pointer(&mut self, expr: ExprId, pointer: &Pointer) -> Option<ExprId> {
        let choice = |&(base, offsets): &(Base, invar_domains::Strided)| {
            let [low, high] =
                [offsets.range().low(), offsets.range().high()].map(|offset| match base {
                    Base::Null if offset == 0 => {
                        Some(self.exprs.add(Scalar::Pointer, ExprKind::Null))
                    }
                    Base::Function(function) if offset == 0 => {
                        Some(self.exprs.add(Scalar::Pointer, ExprKind::Function(function)))
                    }
                    Base::Block(name) => self.address(name, offset),
                    _ => None,
                });
            let parts = self.between(expr, Some(low?), Some(high?));
            self.combine(BinaryOp::And, parts)
        };
        let choices: Option<Vec<ExprId>> = pointer.targets().iter().map(choice).collect();
        match choices.filter(|choices| choices.len() <= 4) {
            Some(choices) => self.combine(BinaryOp::Or, choices),
            None if pointer.offsets_from(Base::Null).is_some() => None,
            None => {
                Some(self.exprs.add(Scalar::BOOL, ExprKind::Points(PointerFact::NotNull, expr)))
            }
        }
    }

    fn relation(&mut self, summands: &[(Dimension, i64)], range: Interval) -> Option<()> {
        let mut sum = None;
        for &(dimension, coefficient) in summands {
            let (expr, _) = self.holder(dimension).filter(|holder| holder.1.is_integer())?;
            let (expr, factor) = (
                self.exprs.add(EXACT, ExprKind::Convert(expr)),
                self.exprs.int(EXACT, coefficient),
            );
            let product = self.exprs.add(EXACT, ExprKind::Binary(BinaryOp::Multiply, factor, expr));
            sum = Some(sum.map_or(product, |sum| {
                self.exprs.add(EXACT, ExprKind::Binary(BinaryOp::Add, sum, product))
            }));
        }
        let [low, high] = [range.low(), range.high()]
            .map(|bound| (bound.abs() < INFINITY).then(|| self.exprs.int(EXACT, Int::from(bound))));
        let facts = self.between(sum?, low, high);
        self.conjunction.extend(facts);
        Some(())
    }
}
