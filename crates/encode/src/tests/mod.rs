//! Holds the encoding against the reference semantics. `INVAR_SEEDS=FROM..TO` runs other seeds.

mod generator;
mod operators;
mod programs;

use std::ops::Range;
use std::rc::Rc;

use invar_base::Task;
use invar_front::Purpose;
use invar_ir::Program;
use invar_report::{Options, SourceFile};

use crate::Outline;

fn seeds(default: Range<u64>) -> Range<u64> {
    let chosen = std::env::var("INVAR_SEEDS").ok().and_then(|text| {
        let (from, to) = text.split_once("..")?;
        Some(from.parse().ok()?..to.parse().ok()?)
    });
    chosen.unwrap_or(default)
}

fn lowered(code: &str, options: &Options) -> (Program, Rc<Outline>) {
    let files = [SourceFile::new("test.c", code)];
    let program = invar_front::compile(&files, options, Purpose::Verify, &|_| None)
        .unwrap_or_else(|error| panic!("{error}\n{code}"));
    let borrowed = &program;
    let outline = Task::new(|fuel| async move { Outline::new(borrowed, &fuel).await }).finish();
    assert!(outline.is_closed(&program), "the regions are not closed:\n{code}");
    (program, Rc::new(outline))
}
