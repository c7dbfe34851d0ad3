//! The work of slicing grows in step with the program, whatever its shape.

use invar_base::Task;
use invar_ir::CheckKind;
use invar_report::Options;

use crate::shapes;

fn work(code: &str) -> u64 {
    let program = &crate::compile(code, &Options::default());
    let criterion = &crate::checks_of(program, CheckKind::ReachError);
    let task = Task::new(|fuel| async move {
        let slice = invar_slice::slice(program, criterion, &fuel).await;
        assert_eq!(slice.derived.program.validate(), Ok(()));
        fuel.spent()
    });
    task.finish()
}

#[test]
fn four_times_the_program_takes_about_four_times_the_fuel() {
    for (name, generate) in shapes::ALL {
        let (small, large) = (work(&generate(500)), work(&generate(2000)));
        assert!(large < 5 * small, "{name}: {small}, then {large}");
    }
}
