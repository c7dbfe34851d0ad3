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
