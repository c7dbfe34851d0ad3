//! Every run of a program is a run of its modular program: what fails in the one is never proved
//! in the other.

use invar_base::{HashSet, Task};
use invar_interp::{Console, Outcome};
use invar_ir::{Board, CheckId, CheckKind, Finding, Order, Program};
use invar_modelcheck::Context;
use invar_transform::{Calls, Loops, Mode, checks_from, modular, precondition_probe};

use crate::compile;
use crate::generator::{LAST_WORD, STATE, program};

const MODES: [Mode; 3] = [
    Mode { calls: Calls::WherePossible, loops: Loops::Annotated },
    Mode { calls: Calls::WherePossible, loops: Loops::All },
    Mode { calls: Calls::Always, loops: Loops::All },
];

struct Output(Vec<u8>);

impl Console for Output {
    fn read(&mut self) -> Option<u8> {
        None
    }

    fn write(&mut self, _: bool, bytes: &[u8]) {
        self.0.extend(bytes);
    }
}

fn run(program: &Program) -> (Outcome, String) {
    let mut output = Output(Vec::new());
    let console = &mut output;
    let outcome =
        Task::new(|fuel| async move { invar_interp::run(program, console, &fuel).await }).finish();
    (outcome, String::from_utf8(output.0).unwrap())
}

/// Which of some checks the bounded checker proves, and which it finds a way to fail.
fn decide(program: &Program, wanted: &[CheckId]) -> [HashSet<CheckId>; 2] {
    let (board, context) = (&Board::new(program), &Context::new(program));
    program.checks.indices().filter(|it| !wanted.contains(it)).for_each(|it| board.close(it));
    let mut task =
        Task::new(|fuel| async move { invar_modelcheck::bmc(context, board, &fuel).await });
    let [mut proved, mut violated] = [(); 2].map(|()| HashSet::default());
    for _ in 0..20 {
        let is_done = task.advance(100_000).is_some();
        for finding in board.collect() {
            match finding {
                Finding::Proved { safe, unreached, .. } => {
                    proved.extend(safe.into_iter().chain(unreached))
                }
                Finding::Violated { check, .. } => _ = violated.insert(check),
                _ => {}
            }
        }
        proved.iter().chain(&violated).for_each(|&check| board.close(check));
        if is_done {
            break;
        }
    }
    [proved, violated]
}

/// Says whether a run of the modular program was found that fails the check too.
fn fails_alike(original: &Program, check: CheckId, mode: Mode, code: &str) -> bool {
    let modular = modular(original, mode);
    assert_eq!(modular.program.validate(), Ok(()), "{code}");
    let duty = |check: CheckId| modular.program.checks[check].duty;
    let is_side = |&check: &CheckId| duty(check).is_side_condition();
    let made = checks_from(&modular.program, &Vec::from_iter(modular.program.entries.indices()));
    let sides: Vec<CheckId> =
        modular.program.checks.indices().filter(|it| is_side(it) && made.contains(it)).collect();
    let [proved, violated] = decide(&modular.program, &[&[check], &sides[..]].concat());
    let open: Vec<_> = sides.into_iter().filter(|it| !proved.contains(it)).map(duty).collect();
    let is_settled = proved.contains(&check) && modular.speaks_for(check, &open);
    assert!(!is_settled, "{mode:?} proves that {}:\n{code}", original.checks[check].claim);
    violated.contains(&check)
}

/// The line of a clause that a run has not got past.
fn culprit(lines: &[String], program: &Program, outcome: &Outcome) -> usize {
    let last =
        |start: &str, before: usize| lines[..before].iter().rposition(|it| it.starts_with(start));
    let frame = || last("loop assigns", lines.len()).or(last("assigns", lines.len())).unwrap();
    let Outcome::Failed { check, .. } = outcome else { return frame() };
    let check = &program.checks[*check];
    let callee = check.claim.split('`').nth(3).map(|name| format!("unsigned {name}("));
    match check.kind {
        CheckKind::Assigns => frame(),
        CheckKind::Precondition => {
            last("requires", last(&callee.unwrap(), lines.len()).unwrap()).unwrap()
        }
        _ => program.sources.locate(check.span).line as usize - 1,
    }
}

#[test]
fn what_fails_in_a_run_is_not_proved_by_contracts() {
    let chosen = std::env::var("INVAR_SEEDS").unwrap_or("0..90".into());
    let (from, to) = chosen.split_once("..").expect("INVAR_SEEDS is FROM..TO");
    let (from, to): (u64, u64) = (from.parse().unwrap(), to.parse().unwrap());
    let mut followed = 0;
    for seed in from..to {
        let (mut lines, mode) = (program(seed), MODES[seed as usize % MODES.len()]);
        let text = |lines: &[String], last: &str| lines.join("\n").replace(LAST_WORD, last);
        let print = STATE.map(|place| format!("printf(\"{place} != %u || \", {place});")).concat();
        // Each clause that the run breaks is dropped, until it gets to its end.
        let differs = (0..).find_map(|round| {
            let code = text(&lines, &print);
            let program = compile(&code);
            let (outcome, output) = run(&program);
            match outcome {
                Outcome::Exited(_) => return Some(output),
                Outcome::Failed { check, .. } if round % 4 == 0 => {
                    _ = fails_alike(&program, check, mode, &code)
                }
                _ => {}
            }
            let line = culprit(&lines, &program, &outcome);
            assert!(!std::mem::take(&mut lines[line]).is_empty(), "{outcome:?}\n{code}");
            None
        });
        let code = text(&lines, &format!("assert({} 0);", differs.unwrap()));
        let program = compile(&code);
        let (Outcome::Failed { check, .. }, _) = run(&program) else { panic!("{code}") };
        followed += u64::from(fails_alike(&program, check, mode, &code));
    }
    assert!(followed >= (to - from) / 2, "only {followed} runs were found again");
}

const SUM: &str = "
    //@ requires 0 <= n <= 100; assigns \\nothing; ensures \\result == 2 * n;
    int twice(int n) {
      int sum = 0;
      //@ loop invariant 0 <= i <= n && sum == 2 * i;
      for (int i = 0; i < n; i++) sum += 2;
      return sum;
    }
    int main(void) {
      int total = 0;
      for (int i = 0; i < 2; i++) total = twice(i);
      return total;
    }";

#[test]
fn each_mode_cuts_its_own_loops() {
    let original = compile(SUM);
    for (loops, left) in [(Loops::Kept, 2), (Loops::Annotated, 1), (Loops::All, 0)] {
        let modular = modular(&original, Mode { calls: Calls::WherePossible, loops });
        let positions = modular.program.functions.iter().flat_map(|it| Order::new(it).positions);
        assert_eq!(positions.filter(|position| position.end.is_some()).count(), left);
        assert_eq!(modular.replaced.iter().filter(|&&it| it).count(), 1);
    }
}

#[test]
fn a_body_that_allocates_stays_unless_it_must_go() {
    let original = compile(
        "#include <stdlib.h>
         //@ assigns \\nothing;
         void *make(void) { return malloc(1); }
         int main(void) { make(); }",
    );
    let leak = original.checks.position(|check| check.kind == CheckKind::Leak).unwrap();
    let with = |calls| modular(&original, Mode { calls, loops: Loops::Kept });
    assert!(!with(Calls::WherePossible).differs());
    assert!(!with(Calls::Always).speaks_for(leak, &[]));
}

#[test]
fn the_probe_is_proved_only_if_no_call_is_allowed() {
    for (precondition, is_empty) in [("n > 3 && n < 5", false), ("n > 3 && n < 4", true)] {
        let original = compile(&format!("//@ requires {precondition};\nvoid f(int n) {{}}"));
        let (probe, check) = precondition_probe(&original, 0.into()).unwrap();
        let [proved, violated] = decide(&probe, &[check]);
        assert_eq!([proved.contains(&check), violated.contains(&check)], [is_empty, !is_empty]);
    }
}
