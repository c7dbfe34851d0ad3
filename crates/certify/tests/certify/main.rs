//! The checker on proofs that are written by hand, found by the abstract interpreter, and broken
//! on purpose.

mod analysed;
mod certificates;
mod conditions;
mod inductive;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use invar_base::Task;
use invar_certify::{Judgement, Outline, certify};
use invar_encode::{Encoder, Location, Theory};
use invar_ir::*;
use invar_report::{Options, Property, SourceFile};
use invar_smt::terms::{TermId, Terms};

const BUDGET: u64 = 20_000_000;
const PRELUDE: &str = "int __VERIFIER_nondet_int(void); void reach_error(void);\n\
    #define any __VERIFIER_nondet_int\n#define check(c) if (!(c)) reach_error()\n";

struct Subject {
    program: Program,
    outline: Rc<Outline>,
}

impl Subject {
    fn of(program: Program) -> Self {
        let outline = Task::new(|fuel| async { Outline::new(&program, &{ fuel }).await }).finish();
        Self { program, outline: Rc::new(outline) }
    }

    /// With every kind of check.
    fn new(code: &str) -> Self {
        let files = [SourceFile::new("a.c", code)];
        let purpose = invar_front::Purpose::Verify;
        Self::of(invar_front::compile(&files, &Options::default(), purpose, &|_| None).unwrap())
    }

    fn checks(&self) -> Vec<CheckId> {
        self.program.checks.indices().collect()
    }

    fn judgements(
        &self,
        proof: &Proof,
        safe: &[CheckId],
        unreached: &[CheckId],
        budget: u64,
    ) -> Vec<(CheckId, Judgement)> {
        let outline = Rc::clone(&self.outline);
        Task::new(|fuel| async move {
            certify(&self.program, outline, proof, safe, unreached, budget, &fuel).await
        })
        .finish()
    }

    /// The worst judgement on a proof of all checks.
    fn judge(&self, proof: &Proof) -> Judgement {
        self.judgements(proof, &self.checks(), &[], BUDGET)
            .into_iter()
            .map(|it| it.1)
            .max()
            .unwrap()
    }

    /// What the abstract interpreter posts.
    fn analyse(&self) -> Vec<(Rc<Proof>, Vec<CheckId>, Vec<CheckId>)> {
        let (board, invariants) = (&Board::new(&self.program), &RefCell::new(None));
        Task::new(|fuel| async move {
            invar_absint::verify(
                &self.program,
                &Options::default(),
                invar_absint::Equipment::LIGHT,
                board,
                invariants,
                &fuel,
            )
            .await
        })
        .advance(3_000_000);
        let proof = |finding| match finding {
            Finding::Proved { safe, unreached, proof } => Some((proof, safe, unreached)),
            _ => None,
        };
        board.collect().into_iter().filter_map(proof).collect()
    }
}

fn programs(folder: &Path, found: &mut Vec<PathBuf>) {
    for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
        match path.extension() {
            None if path.is_dir() => programs(&path, found),
            Some(extension) if extension == "c" => found.push(path),
            _ => {}
        }
    }
}

/// The annotated test programs that compile with the default options.
fn test_programs() -> impl Iterator<Item = (PathBuf, Program)> {
    let mut paths = Vec::new();
    programs(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/programs"), &mut paths);
    paths.sort();
    paths.into_iter().filter_map(|path| {
        let (files, purpose) = (
            [SourceFile::new("a.c", std::fs::read_to_string(&path).unwrap())],
            invar_front::Purpose::Verify,
        );
        Some((path, invar_front::compile(&files, &Options::default(), purpose, &|_| None).ok()?))
    })
}

/// Where a formula holds: at a loop of `main`, by its number, or around the calls of `f`.
#[derive(Clone, Copy)]
enum At {
    Loop(usize),
    Entry,
    Return,
}

/// A program whose only checks are its `check`s, and a proof that is being written for it.
struct Draft {
    subject: Subject,
    proof: InductiveProof,
}

fn function(program: &Program, name: &str) -> FunctionId {
    program.functions.position(|function| function.name == name).unwrap()
}

fn locate(encoder: &mut Encoder, at: At) -> Location {
    let program = encoder.program;
    let number = match at {
        At::Loop(number) => number,
        At::Entry => return encoder.entry_of(function(program, "f")),
        At::Return => return encoder.return_of(function(program, "f")),
    };
    let Entry { start, subject } = program.entries[0];
    let is_it = |statement: &Statement| matches!(*statement, Statement::Call { callee, .. } if callee == Callee::Direct(subject));
    let mut nodes = program.functions[start].nodes.iter_enumerated();
    let call = nodes
        .find_map(|(id, node)| Some((start, id, node.statements.iter().position(is_it)? as u32)));
    let mut loops = program.functions[subject].loops.clone();
    loops.sort_by_key(|each| each.header);
    encoder.location(&[call.unwrap(), (subject, loops[number].head, 0)]).unwrap()
}

impl Draft {
    /// The formulas are C. `more` may add others over the vocabulary.
    fn with(
        code: &str,
        formulas: &[(At, &str)],
        more: impl FnOnce(&mut Encoder, &mut InductiveProof),
    ) -> Self {
        let files = [SourceFile::new("a.c", format!("{PRELUDE}{code}"))];
        let options = Options { property: Some(Property::UnreachCall), ..Options::default() };
        let texts: Vec<String> = formulas.iter().map(|formula| formula.1.into()).collect();
        let (program, given) =
            invar_front::compile_with_predicates(&files, &options, &|_| None, &texts).unwrap();
        let (subject, mut given) = (Subject::of(program), given.unwrap().into_iter());
        let mut encoder =
            Encoder::new(&subject.program, Rc::clone(&subject.outline), Theory::Integers);
        let mut proof = InductiveProof { depth: 1, ..InductiveProof::default() };
        for &(at, text) in formulas {
            let location = locate(&mut encoder, at);
            let (_, formula) = given.find(|it| it.0 == encoder.function(location)).expect(text);
            let state = encoder.canonical(location, &[]);
            let formula = encoder.formula(&state, &subject.program.exprs, formula).expect(text);
            proof.invariants.push((encoder.route(location), formula));
        }
        more(&mut encoder, &mut proof);
        proof.terms = encoder.terms;
        Self { subject, proof }
    }

    fn new(code: &str, formulas: &[(At, &str)]) -> Self {
        Self::with(code, formulas, |_, _| {})
    }

    fn proof(&self) -> Proof {
        Proof::Inductive(Box::new(self.proof.clone()))
    }

    fn judge(&self) -> Judgement {
        self.subject.judge(&self.proof())
    }
}

/// The symbol at a place whose name starts so.
fn symbol(encoder: &mut Encoder, at: At, name: &str) -> TermId {
    let location = locate(encoder, at);
    let symbols: Vec<TermId> =
        encoder.parts(location).iter().map(|&part| encoder.symbol(part)).collect();
    let terms: &Terms = &encoder.terms;
    let is_it = |&symbol: &TermId| {
        terms.declaration(terms.as_variable(symbol).unwrap()).name.starts_with(name)
    };
    symbols.into_iter().find(is_it).expect(name)
}

const TWO_LOOPS: &str = "int main(void) {
  int n = any(), i = 0, s = 0;
  if (n < 0) return 0;
  while (i < n) { i++; s += 2; }
  while (i > 0) { i--; s -= 2; }
  check(s == 0);
}";
const FIRST: (At, &str) = (At::Loop(0), "s == 2 * i && i >= 0");
const SECOND: (At, &str) = (At::Loop(1), "s == 2 * i && i >= 0");
