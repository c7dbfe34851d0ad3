#![allow(dead_code)]
#[path = "../src/contracts/mod.rs"]
mod contracts;
use invar_base::Task;
use invar_ir::*;
use invar_transform::*;

fn main() {
    let only = std::env::var("ONLY").ok();
    for path in std::env::args().skip(1) {
        let code = std::fs::read_to_string(&path).unwrap();
        let mut whole = compile(&code);
        if code.contains("--modular") {
            whole = modular(&whole, Mode { calls: Calls::Always, loops: Loops::Kept }).program;
        } else if code.contains("--as-written") {
            whole = modular(&whole, Mode { calls: Calls::Always, loops: Loops::All }).program;
        }
        for entry in whole.entries.indices() {
            let name = &whole.functions[whole.entries[entry].subject].name;
            if only.as_ref().is_some_and(|it| it != name) { continue; }
            let program = &extract(&whole, &[entry]).program;
            let board = &Board::new(program);
            let wanted = &program.checks.indices().collect::<Vec<_>>();
            let mut task = Task::new(|fuel| async move { contracts::deduce(program, board, wanted, &fuel).await });
            let cpu = || std::fs::read_to_string("/proc/self/schedstat").unwrap().split(' ').next().unwrap().parse::<u64>().unwrap() / 1000000;
            let start = cpu();
            let done = task.advance(300_000_000).is_some();
            let mut text = String::new();
            for finding in board.collect() {
                let at = |check: CheckId| format!("{:?}:{}", program.checks[check].kind, program.sources.locate(program.checks[check].span).line);
                match finding {
                    Finding::Violated { check, inputs } => {
                        let count = program.theory.heaps[0].types[0].count;
                        text += &format!(" VIOLATED {} on {}", at(check), inputs.streams[&Stream::Site(count)][0].value)
                    }
                    Finding::Undecided { check, reason } => text += &format!(" ?{}({})", at(check), &reason[..12]),
                    _ => {}
                }
            }
            println!("{:28} {name:20} {:5} ms {:6} kfuel {}{}", path.rsplit('/').next().unwrap(), cpu() - start, task.spent() / 1000, if done { "" } else { "TIMEOUT" }, &text[..text.len().min(150)]);
        }
    }
}
fn compile(code: &str) -> Program {
    let files = [SourceFile::new("main.c", code)];
    invar_front::compile(&files, &Options::default(), Purpose::Verify, &|_| None)
        .unwrap_or_else(|error| panic!("{error}\n{code}"))
}
use invar_front::Purpose;
use invar_report::{Options, SourceFile};
