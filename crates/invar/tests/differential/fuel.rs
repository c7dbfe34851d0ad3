//! A report depends on how much fuel was given, and on nothing else.

use invar::{Options, Session, SourceFile};

#[test]
fn slicing_the_fuel_changes_no_report() {
    const TOTAL: u64 = 600_000;
    for seed in crate::seeds(12) {
        let files = [SourceFile::new("program.c", crate::generator::program(seed))];
        let report = |slice: u64| {
            let mut session = Session::new(&files, &Options::default(), &|_| None).unwrap();
            for _ in 0..TOTAL / slice {
                session.advance(slice);
            }
            session.report()
        };
        assert_eq!(report(TOTAL), report(1_000), "seed {seed}");
    }
}

#[test]
fn a_hard_function_leaves_fuel_for_the_others() {
    let easy = |at| format!("unsigned f{at}(unsigned x) {{ return 9 / (x % {at} + 1); }}\n");
    let hard = "void hard(unsigned long n) {
        unsigned steps = 0;
        while (n > 1) n = n % 2 ? 3 * n + 1 : n / 2, steps++;
        assert(steps != 900000); }\n";
    let code: String = ["#include <assert.h>\n".into(), hard.into()]
        .into_iter()
        .chain((1..30).map(easy))
        .collect();
    let files = [SourceFile::new("program.c", code)];
    let mut session = Session::new(&files, &Options::default(), &|_| None).unwrap();
    session.advance(3_000_000);
    for check in session.report().checks {
        assert_eq!(check.status == invar::Status::Proved, check.function != "hard", "{check:?}");
    }
}
