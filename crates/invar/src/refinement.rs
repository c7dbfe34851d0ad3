//! Runs the refinement loop for a watcher, a round at a time.

use std::cell::RefCell;
use std::rc::Rc;

use invar_base::Task;
use invar_ir::{ExprId, FunctionId, Program};
use invar_report::Round;

/// Predicate abstraction on the program as it is written, apart from any verdict.
pub struct Refiner {
    task: Option<Task<'static, ()>>,
    rounds: Rc<RefCell<Vec<Round>>>,
}

impl Refiner {
    pub(crate) fn new(program: Program, given: Vec<(FunctionId, ExprId)>) -> Self {
        let rounds = Rc::<RefCell<Vec<Round>>>::default();
        let told = Rc::clone(&rounds);
        let task = Task::new(|fuel| async move {
            let tell = |round| told.borrow_mut().push(round);
            invar_modelcheck::record(&program, &given, &tell, &fuel).await;
        });
        Self { task: Some(task), rounds }
    }

    /// Works for this much more fuel, and gives the rounds that that completes.
    pub fn advance(&mut self, fuel: u64) -> Vec<Round> {
        self.task.take_if(|task| task.advance(fuel).is_some());
        self.rounds.take()
    }

    pub fn is_finished(&self) -> bool {
        self.task.is_none()
    }
}
