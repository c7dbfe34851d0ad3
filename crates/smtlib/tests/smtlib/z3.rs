//! Z3 as a judge.

use std::io::Write;
use std::process::{Command, Stdio};

/// Runs the scripts in one process, each in a scope of its own, and gives each one's responses, a
/// line each. A check that Z3 finds hard answers `unknown`.
pub fn judge(scripts: &[String]) -> Vec<Vec<String>> {
    let mut input = "(set-option :rlimit 600000)\n".to_owned();
    for script in scripts {
        input += &format!("(push 1)\n{script}\n(pop 1)\n(echo \"@end\")\n");
    }
    let mut z3 = Command::new("z3")
        .arg("-in")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .expect("z3 is on PATH");
    let mut pipe = z3.stdin.take().unwrap();
    std::thread::spawn(move || pipe.write_all(input.as_bytes()));
    let output = String::from_utf8(z3.wait_with_output().unwrap().stdout).unwrap();
    let responses: Vec<Vec<String>> = output
        .split_terminator("@end\n")
        .map(|lines| lines.lines().map(String::from).collect())
        .collect();
    assert_eq!(responses.len(), scripts.len(), "Z3 stopped early: {:?}", responses.last());
    responses
}
