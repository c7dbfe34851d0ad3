//! Turns a model of a path into the inputs that make a run take it.
//!
//! A run draws an unwritten value when it first reads it. So each read on the path is followed back
//! through the choices and the arrays that it came from, under the model, to see whether it is the
//! first to meet some arbitrary symbol or element.

use invar_base::{HashMap, HashSet, Int};
use invar_ir::{Access, CheckKind, EntryId, InputId, Inputs, Repeat, Scalar, Stream};
use invar_lattices::Interval;
use invar_smt::terms::{Evaluator, Model, Op, Sort, TermId, Value};

use crate::memory::Address;
use crate::numbers::Number;
use crate::path::{Draw, History};
use crate::{Encoder, Path, State};

/// Where nothing checks accesses, a run is best given blocks in which they are valid.
const ROOMY_SIZE: u32 = 1024;

struct Reader<'e, 'a> {
    encoder: &'e mut Encoder<'a>,
    model: &'e Model,
    evaluator: Evaluator,
    followed: HashSet<TermId>,
    /// Array symbols, each with the index of an element that has been read.
    elements: HashSet<(TermId, Value)>,
    /// For the base of each foreign pointer that has been drawn, the stream that its bytes share.
    given: HashMap<Value, Stream>,
}

impl Encoder<'_> {
    /// The inputs of the execution that a model describes. The paths are in the order of execution.
    /// Memory that was unwritten before a cut point is covered only if no path starts there.
    pub fn inputs(&mut self, entry: EntryId, paths: &[Path], model: &Model) -> Inputs {
        let mut inputs = Inputs { entry, streams: Default::default() };
        for (stream, value, _) in self.draws(paths, model) {
            let repeats = inputs.streams.entry(stream).or_default();
            match repeats.last_mut() {
                Some(last) if last.value == value => last.count += 1,
                _ => repeats.push(Repeat { value, count: 1 }),
            }
        }
        inputs
    }

    /// A run reads memory for its formulas in an order of its own, so it has to ask by position.
    pub(crate) fn note_havoc(&mut self, state: &State, input: InputId, address: Address) {
        let theory = &self.program.theory;
        if !theory.bound.is_empty() || !theory.marks.is_empty() {
            self.havocs.push((input, state.clone(), address));
        }
    }

    /// Whether [`Self::written_value`] has anything to tell.
    pub fn has_havocs(&self) -> bool {
        !self.havocs.is_empty()
    }

    /// In a model, the number at an offset in the block that a `Havoc` has written, when it ran
    /// after so many others of its stream.
    pub fn written_value(
        &mut self,
        model: &Model,
        (stream, earlier): (Stream, u32),
        offset: u64,
        ty: Scalar,
    ) -> Option<Int> {
        let (mut evaluator, mut taken) = (Evaluator::default(), Vec::new());
        for at in 0..self.havocs.len() {
            if Stream::Site(self.havocs[at].0) == stream && taken.len() <= earlier as usize {
                let condition = self.condition(self.havocs[at].1.path);
                taken.extend(evaluator.holds(&self.terms, model, condition).then_some(at));
            }
        }
        let (_, mut state, address) = self.havocs[*taken.get(earlier as usize)?].clone();
        let base = evaluator.value(&self.terms, model, address.pointer.base).number().clone();
        let start = self.outline.start(self.site_of(u64::try_from(&base).ok()?)?);
        let (base, target) = (self.terms.int(base), self.outline.map.advanced(start, offset));
        (ty != Scalar::Pointer && self.has_lanes_for(target, Access::whole(ty))).then_some(())?;
        let pointer = crate::value::Value { number: self.whole(offset), ..self.start_of(base) };
        let value =
            self.load(&mut state, Address { pointer, target: Some(target) }, Access::whole(ty));
        let value = evaluator.value(&self.terms, model, value.number.term).clone();
        self.work += evaluator.take_work();
        Some(self.number_of(ty, value))
    }

    fn number_of(&self, ty: Scalar, value: Value) -> Int {
        match value {
            Value::Number(number) => self.number_type(ty).wrap(number),
            truth => truth.is_true().into(),
        }
    }

    /// Formulas that make what the execution draws plain: each integer within `limit` of 0, and
    /// each block roomy.
    pub fn small_inputs(&mut self, paths: &[Path], model: &Model, limit: u32) -> Vec<TermId> {
        let (mut formulas, limit) = (Vec::new(), Int::from(limit));
        let checks_bounds = self.program.checks.iter().any(|check| check.kind == CheckKind::Bounds);
        for (_, _, draw) in self.draws(paths, model) {
            if draw.ty.is_integer() {
                let number = Number { term: draw.number, range: Interval::of_type(draw.ty) };
                let number = self.exact(draw.ty, number);
                formulas.push(self.between(number, &-&limit, &limit));
            } else if draw.ty == Scalar::Pointer && !checks_bounds {
                let (size, roomy) = (self.foreign_size(draw.base), self.whole(ROOMY_SIZE));
                formulas.push(self.same(size, roomy));
            }
        }
        formulas
    }

    fn draws(&mut self, paths: &[Path], model: &Model) -> Vec<(Stream, Int, Draw)> {
        let (evaluator, followed, elements, given) = Default::default();
        let mut reader = Reader { encoder: self, model, evaluator, followed, elements, given };
        let mut draws = Vec::new();
        for &path in paths {
            for draw in reader.history(path).into_iter().rev() {
                let stream = reader
                    .holds(draw.guard)
                    .then(|| draw.stream.or_else(|| reader.first_unread(draw)));
                draws.extend(
                    stream.flatten().map(|stream| (stream, reader.drawn(draw, stream), draw)),
                );
            }
        }
        let work = reader.evaluator.take_work();
        self.work += work + 20 * draws.len() as u64;
        draws
    }
}

impl Reader<'_, '_> {
    fn value(&mut self, term: TermId) -> Value {
        self.evaluator.value(&self.encoder.terms, self.model, term).clone()
    }

    fn holds(&mut self, formula: TermId) -> bool {
        self.value(formula).is_true()
    }

    /// Latest first.
    fn history(&mut self, path: Path) -> Vec<Draw> {
        let (mut draws, mut at) = (Vec::new(), path.history);
        loop {
            self.encoder.work += 3;
            let history = self.encoder.paths.histories[at as usize];
            at = match history {
                History::Start => return draws,
                History::Merged(selector, then, _) if self.holds(selector) => then,
                History::Merged(_, _, otherwise) => otherwise,
                History::Drew(earlier, draw) => {
                    draws.push(draw);
                    earlier
                }
            };
        }
    }

    fn drawn(&mut self, draw: Draw, stream: Stream) -> Int {
        if draw.ty != Scalar::Pointer {
            let value = self.value(draw.number);
            return self.encoder.number_of(draw.ty, value);
        }
        let base = self.value(draw.base);
        if base.number().is_zero() {
            return Int::ZERO;
        }
        self.given.insert(base, stream);
        let size = self.encoder.foreign_size(draw.base);
        self.value(size.term).number().max(&Int::ONE).clone()
    }

    /// The stream of the first arbitrary thing in a value that has not been read. All now have.
    fn first_unread(&mut self, draw: Draw) -> Option<Stream> {
        let (mut pending, mut first) = (vec![draw.base, draw.number], None);
        while let Some(term) = pending.pop() {
            let terms = &self.encoder.terms;
            if terms.is_constant(term) || !self.followed.insert(term) {
                continue;
            }
            self.encoder.work += 4;
            let (op, operands) = (terms.op(term), terms.operands(term).to_vec());
            let stream = match op {
                Op::Ite => {
                    pending.push(operands[if self.holds(operands[0]) { 1 } else { 2 }]);
                    None
                }
                Op::Select => self.follow_element(term, &mut pending),
                Op::Apply(_) if operands.is_empty() => match self.encoder.given_by.get(&term) {
                    Some(&base) => {
                        Some(self.value(base)).and_then(|base| self.given.get(&base).copied())
                    }
                    None => self.encoder.meaning(term).and_then(|meaning| meaning.stream),
                },
                _ => {
                    pending.extend(operands.into_iter().rev());
                    None
                }
            };
            first = first.or(stream);
        }
        first
    }

    /// Follows an element to the value that was stored there, or else to an array symbol.
    fn follow_element(&mut self, mut term: TermId, pending: &mut Vec<TermId>) -> Option<Stream> {
        let mut indices = Vec::new();
        loop {
            self.encoder.work += 3;
            let terms = &self.encoder.terms;
            if indices.is_empty() && terms.op(term) != Op::Select {
                pending.push(term);
                return None;
            }
            let (op, operands) = (terms.op(term), terms.operands(term).to_vec());
            debug_assert!(op == Op::Select || matches!(terms.sort(term), Sort::Array(_)));
            term = match op {
                Op::Select => {
                    indices.push(operands[1]);
                    operands[0]
                }
                Op::Ite => operands[if self.holds(operands[0]) { 1 } else { 2 }],
                Op::Store if self.value(operands[1]) != self.value(*indices.last()?) => operands[0],
                Op::Store | Op::ConstantArray => {
                    indices.pop();
                    *operands.last()?
                }
                _ => {
                    let index = indices.pop()?;
                    let Some(splice) = self.encoder.splice_of(term) else {
                        let element = (term, self.value(index));
                        return self
                            .encoder
                            .meaning(term)?
                            .stream
                            .filter(|_| self.elements.insert(element));
                    };
                    let [is_inside, _, from] = self.encoder.splice_cases(&splice, index);
                    let (array, index) = if self.holds(is_inside) {
                        (splice.source, from)
                    } else {
                        (splice.old, index)
                    };
                    indices.push(index);
                    array
                }
            };
        }
    }
}
