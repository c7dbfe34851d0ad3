//! The shape analysis, recorded for a watcher.

use invar_base::Task;
use invar_report::HeapAnalysis;

use crate::Session;

impl Session {
    /// Whether the program links heap blocks, or its contracts speak of linked cells.
    pub fn has_shapes(&self) -> bool {
        invar_shape::applies(&self.whole().program)
    }

    /// Runs the shape analysis on the program as it is written, apart from any verdict.
    pub fn heaps(&self) -> Task<'static, HeapAnalysis> {
        let whole = self.whole();
        Task::new(|fuel| async move { invar_shape::drawing::record(&whole.program, &fuel).await })
    }
}
