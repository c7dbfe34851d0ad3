//! `invar smt` without the rest of Invar, which is quicker to rebuild while tuning the solver.

use std::{env, fs, io};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> io::Result<()> {
    for path in env::args().skip(1) {
        invar_smtlib::run(&String::from_utf8_lossy(&fs::read(path)?), &mut io::stdout())?;
    }
    Ok(())
}
