//! gcc and Csmith.

use std::process::{Command, Output};

use invar::DataModel;

pub const CSMITH_HEADERS: &str = "/usr/include/csmith";
pub const SANITIZERS: [&str; 3] =
    ["-g", "-fsanitize=address,undefined,float-cast-overflow", "-fno-sanitize-recover=all"];

pub fn read_header(path: &str) -> Option<String> {
    std::fs::read_to_string(path).ok()
}

pub fn csmith(seed: u64) -> String {
    // Csmith leaves a file in its working folder.
    let scratch = Scratch::new();
    let output =
        Command::new("csmith").current_dir(&scratch.0).args(["--seed", &seed.to_string()]).output();
    String::from_utf8(output.unwrap().stdout).unwrap()
}

pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// Compiles `sources` as `0.c`, `1.c` and so on, and runs them. `None` if that takes too long.
    pub fn run(
        &self,
        sources: &[&str],
        model: DataModel,
        flags: &[&str],
    ) -> Result<Option<Output>, String> {
        const TIMED_OUT: i32 = 124;
        let mut gcc = Command::new("gcc");
        gcc.current_dir(&self.0).args(["-w", "-O0", "-o", "program"]).args(flags);
        if model == DataModel::Ilp32 {
            gcc.args(["-m32", "-msse2", "-mfpmath=sse"]);
        }
        for (index, source) in sources.iter().enumerate() {
            std::fs::write(self.0.path().join(format!("{index}.c")), source).unwrap();
            gcc.arg(format!("{index}.c"));
        }
        let compiled = gcc.arg("-lm").output().unwrap();
        if !compiled.status.success() {
            return Err(format!("gcc refuses it: {}", String::from_utf8_lossy(&compiled.stderr)));
        }
        let seconds = if flags == SANITIZERS { "60" } else { "1" };
        let run = Command::new("timeout")
            .current_dir(&self.0)
            .args([seconds, "./program"])
            .output()
            .unwrap();
        Ok((run.status.code() != Some(TIMED_OUT)).then_some(run))
    }
}
