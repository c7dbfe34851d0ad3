//! Runs each operator on each type, and compares the machine with `ir::arithmetic`.

use fastrand::Rng;
use invar_base::{Int, Task};
use invar_interp::observe;
use invar_ir::arithmetic::{exact, exact_unary, fits};
use invar_ir::*;

const ROUNDS: usize = 150;
const FORMATS: [FloatFormat; 3] = [FloatFormat::Single, FloatFormat::Double, FloatFormat::Extended];
const COMPARISONS: [Comparison; 4] =
    [Comparison::Equal, Comparison::NotEqual, Comparison::Less, Comparison::LessOrEqual];

fn integer_types() -> Vec<Scalar> {
    let widths = [1, 3, 8, 16, 31, 32, 33, 63, 64, 65, 128].into_iter();
    let machine = widths.flat_map(|bits| [Scalar::signed(bits), Scalar::unsigned(bits)]);
    machine.chain([Scalar::Unbounded { bytes: 4 }]).collect()
}

fn all_types() -> Vec<Scalar> {
    integer_types().into_iter().chain(FORMATS.map(Scalar::Float)).collect()
}

/// Mostly at or near a power of two.
fn sample(random: &mut Rng, ty: Scalar) -> Int {
    let bits = if let Scalar::Int { bits, .. } = ty { bits } else { 70 };
    let magnitude = match random.u8(..4) {
        0 => Int::from(random.u8(..=bits)),
        1 => Int::from(random.u128(..) >> random.u8(..128)),
        _ => (Int::ONE << usize::from(random.u8(..=bits))) + random.i8(-1..=1),
    };
    let number = if random.bool() { magnitude } else { -magnitude };
    let Scalar::Float(format) = ty else { return ty.wrap(number) };
    let edges = [f64::NAN, f64::INFINITY, -0.0, 1e-45, 5e-324, 0.1, -0.5, 3.4e38, 1.7e308];
    Int::from(match random.u8(..3) {
        0 => format.from_int(&number),
        1 => format.from_f64(number.to_f64().value() / 3.0),
        _ => format.from_f64(edges[random.usize(..edges.len())]),
    })
}

fn bits(value: &Int) -> u128 {
    value.try_into().unwrap()
}

/// A program that takes two inputs, makes some checks, and computes one result.
struct Bench {
    program: Program,
    operands: [ExprId; 2],
    statements: Vec<Statement>,
    span: Span,
}

impl Bench {
    fn new(types: [Scalar; 2]) -> Self {
        let mut program = Program::default();
        let span = Span { file: program.sources.add("a.c", "", false), start: 0, end: 0 };
        let mut bench = Self { program, operands: [ExprId::new(0); 2], statements: vec![], span };
        bench.operands = types.map(|ty| {
            let (source, name) = (InputSource::Environment, String::new());
            let input =
                bench.program.inputs.push(InputSite { ty, range: None, source, name, span });
            let variable = bench.variable(ty);
            bench.statements.push(Statement::Input(variable, input));
            bench.add(ty, ExprKind::Var(variable))
        });
        bench
    }

    fn add(&mut self, ty: Scalar, kind: ExprKind) -> ExprId {
        self.program.exprs.add(ty, kind)
    }

    fn variable(&mut self, ty: Scalar) -> VarId {
        let storage = VariableStorage::Local(FunctionId::new(0));
        self.program.variables.push(Variable { ty, storage, declaration: None })
    }

    fn assume_fits(&mut self, operation: ExprId) {
        let holds = self.add(Scalar::BOOL, ExprKind::Fits(operation));
        self.statements.push(Statement::Assume(holds));
    }

    /// `expected` gives `None` where the run must end before it has a result.
    fn compare(mut self, result: ExprId, expected: impl Fn(&Int, &Int) -> Option<Int>) {
        let ty = self.program.exprs[result].ty;
        let target = self.variable(ty);
        self.statements.push(Statement::Assign(target, result));
        let (shown, span) = (self.add(ty, ExprKind::Var(target)), self.span);
        let scope = self.program.symbols.scopes.push(Scope::Empty);
        let node = |statements, exit| Node { statements, exit, role: Role::Hidden, span, scope };
        let nodes =
            [node(self.statements, Exit::Goto(NodeId::new(1))), node(vec![], Exit::Halt(None))];
        let start = self.program.functions.push(Function {
            locals: self.program.variables.indices().collect(),
            nodes: nodes.into_iter().collect(),
            ..Function::new(String::new(), Origin::Generated, span, None)
        });
        let entry = self.program.entries.push(Entry { start, subject: start });
        let (program, random) = (&self.program, &mut Rng::with_seed(7));
        for _ in 0..ROUNDS {
            let values = self.operands.map(|operand| sample(random, program.exprs[operand].ty));
            let streams = program.inputs.indices().map(Stream::Site);
            let repeats =
                values.iter().map(|value| vec![Repeat { value: value.clone(), count: 1 }]);
            let inputs = &Inputs { entry, streams: streams.zip(repeats).collect() };
            let mut actual = None;
            let visit = &mut |_, _, view: &invar_interp::View| {
                actual = view.value(&program.exprs, shown);
                true
            };
            Task::new(|fuel| async move { observe(program, inputs, visit, &fuel).await }).finish();
            let (types, kind) =
                (self.operands.map(|it| program.exprs[it].ty), &program.exprs[result].kind);
            assert_eq!(
                actual,
                expected(&values[0], &values[1]),
                "{kind:?} {types:?} {values:?} to {ty:?}"
            );
        }
    }
}

fn is_unsigned(ty: Scalar) -> bool {
    matches!(ty, Scalar::Int { signed: false, .. })
}

fn guarded(ty: Scalar, exact: Int) -> Option<Int> {
    (is_unsigned(ty) || fits(ty, &exact)).then(|| ty.wrap(exact))
}

#[test]
fn integer_arithmetic() {
    use BinaryOp::*;
    for ty in integer_types() {
        for op in [Add, Subtract, Multiply, Divide, Remainder, And, Or, Xor] {
            let mut bench = Bench::new([ty; 2]);
            let [a, b] = bench.operands;
            let checked = if op == Remainder { Divide } else { op };
            if !is_unsigned(ty) && !matches!(op, And | Or | Xor) {
                let operation = bench.add(ty, ExprKind::Binary(checked, a, b));
                bench.assume_fits(operation);
            }
            let result = bench.add(ty, ExprKind::Binary(op, a, b));
            bench.compare(result, |a, b| {
                guarded(ty, exact(checked, a, b)?).and(guarded(ty, exact(op, a, b)?))
            });
        }
        for op in [UnaryOp::Negate, UnaryOp::Not] {
            let mut bench = Bench::new([ty; 2]);
            let result = bench.add(ty, ExprKind::Unary(op, bench.operands[0]));
            if !is_unsigned(ty) && op == UnaryOp::Negate {
                bench.assume_fits(result);
            }
            bench.compare(result, |a, _| guarded(ty, exact_unary(op, a)));
        }
    }
}

#[test]
fn shifts() {
    for ty in integer_types() {
        for op in [BinaryOp::ShiftLeft, BinaryOp::ShiftRight] {
            let width = if let Scalar::Int { bits, .. } = ty { bits } else { 128 };
            let amount = Scalar::unsigned((width.ilog2() as u8).max(1));
            let mut bench = Bench::new([ty, amount]);
            let result = bench.add(ty, ExprKind::Binary(op, bench.operands[0], bench.operands[1]));
            if !is_unsigned(ty) && op == BinaryOp::ShiftLeft {
                bench.assume_fits(result);
            }
            bench.compare(result, |a, b| guarded(ty, exact(op, a, b)?));
        }
    }
}

#[test]
fn comparisons_as_values_and_as_guards() {
    for ty in all_types() {
        for (op, is_guard) in COMPARISONS.into_iter().flat_map(|op| [(op, false), (op, true)]) {
            let mut bench = Bench::new([ty; 2]);
            let result = bench
                .add(Scalar::BOOL, ExprKind::Compare(op, bench.operands[0], bench.operands[1]));
            bench.statements.extend(is_guard.then_some(Statement::Assume(result)));
            bench.compare(result, |a, b| {
                let holds = op.holds(match ty {
                    Scalar::Float(format) => format.compare(bits(a), bits(b)),
                    _ => Some(a.cmp(b)),
                });
                (holds || !is_guard).then(|| u8::from(holds).into())
            });
        }
    }
}

#[test]
fn float_arithmetic() {
    for format in FORMATS {
        let ty = Scalar::Float(format);
        for op in [BinaryOp::Add, BinaryOp::Subtract, BinaryOp::Multiply, BinaryOp::Divide] {
            let mut bench = Bench::new([ty; 2]);
            let result = bench.add(ty, ExprKind::Binary(op, bench.operands[0], bench.operands[1]));
            bench.compare(result, |a, b| Some(format.binary(op, bits(a), bits(b)).into()));
        }
        let mut bench = Bench::new([ty; 2]);
        let result = bench.add(ty, ExprKind::Unary(UnaryOp::Negate, bench.operands[0]));
        bench.compare(result, |a, _| Some(format.negate(bits(a)).into()));
    }
}

#[test]
fn conversions() {
    for from in all_types() {
        for to in all_types().into_iter().filter(|&to| to != from) {
            let mut bench = Bench::new([from; 2]);
            let result = bench.add(to, ExprKind::Convert(bench.operands[0]));
            if !from.is_integer() && to.is_integer() {
                bench.assume_fits(result);
            }
            bench.compare(result, |a, _| match (from, to) {
                (Scalar::Float(from), Scalar::Float(to)) => Some(from.convert(bits(a), to).into()),
                (Scalar::Float(from), _) => from.to_int(bits(a)).filter(|whole| fits(to, whole)),
                (_, Scalar::Float(to)) => Some(to.from_int(a).into()),
                _ => Some(to.wrap(a.clone())),
            });
        }
    }
}

#[test]
fn a_load_gives_what_was_stored_across_a_page_boundary_too() {
    for ty in all_types() {
        let first_bits =
            if let Scalar::Int { .. } = ty { vec![None, Some(0), Some(5)] } else { vec![None] };
        for (first_bit, offset) in first_bits.into_iter().flat_map(|it| [(it, 16), (it, 4095)]) {
            let mut bench = Bench::new([ty; 2]);
            let (span, pointer) = (bench.span, bench.variable(Scalar::Pointer));
            let site = AllocationSite {
                lifetime: Lifetime::Call,
                span,
                element: None,
                given: None,
                cell_types: 0,
            };
            let site = bench.program.allocations.push(site);
            let [size, index] =
                [1 << 40, offset].map(|it: u64| bench.program.exprs.int(Scalar::unsigned(64), it));
            let base = bench.add(Scalar::Pointer, ExprKind::Var(pointer));
            let address = bench.add(Scalar::Pointer, ExprKind::Element { base, index, stride: 1 });
            let access = Access { ty, first_bit };
            bench.statements.push(Statement::Allocate { result: pointer, size, site });
            bench.statements.extend(bench.operands.map(|value| Statement::Store {
                address,
                access,
                value,
            }));
            let result = bench.add(ty, ExprKind::Load(address, access));
            bench.compare(result, |_, b| Some(b.clone()));
        }
    }
}
