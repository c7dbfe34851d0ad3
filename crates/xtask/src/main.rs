//! Sets up, builds, serves, tests and measures Invar. Each task installs what it lacks.

mod setup;

use std::path::Path;

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

const USAGE: &str = "\
usage: cargo xtask TASK

  serve [ARGS]   build the playground and serve it; ARGS go to `trunk serve`
  build          write dist/ and target/release/invar
  test           run every linter and test
  bench          measure the page and the core
  soak [COUNT]   run the differential tests on COUNT programs each (default 1000)";

fn main() -> Result<()> {
    let shell = Shell::new()?;
    // Read when the task runs, since a target folder can outlive the checkout that it was built in.
    shell.change_dir(Path::new(&shell.var("CARGO_MANIFEST_DIR")?).join("../.."));
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["serve", ref rest @ ..] => serve(&shell, rest),
        ["build"] => build(&shell),
        ["test"] => test(&shell),
        ["bench"] => bench(&shell),
        ["soak"] => soak(&shell, "1000"),
        ["soak", count] => soak(&shell, count),
        _ => bail!(USAGE),
    }
}

fn say(what: &str) {
    eprintln!("\n==> {what}");
}

fn serve(shell: &Shell, arguments: &[&str]) -> Result<()> {
    let trunk = setup::page_tools(shell)?;
    say("Building and serving the playground");
    Ok(cmd!(shell, "{trunk} serve --release {arguments...}").run()?)
}

fn build(shell: &Shell) -> Result<()> {
    build_page(shell)?;
    say("Building the command line into target/release/invar");
    Ok(cmd!(shell, "cargo build --locked --release --package invar-cli").run()?)
}

fn build_page(shell: &Shell) -> Result<()> {
    let trunk = setup::page_tools(shell)?;
    say("Building the playground into dist/");
    Ok(cmd!(shell, "{trunk} build --release").run()?)
}

fn test(shell: &Shell) -> Result<()> {
    setup::rust_linters(shell)?;
    setup::page_tools(shell)?;
    setup::chromium(shell)?;
    setup::z3(shell)?;
    let has_oracles = setup::c_oracles(shell)?;
    build_page(shell)?;

    say("Linting");
    cmd!(shell, "cargo fmt --all --check").run()?;
    cmd!(shell, "cargo clippy --locked --workspace --all-targets -- -D warnings").run()?;
    let fuzz = ["--manifest-path", "fuzz/Cargo.toml"];
    cmd!(shell, "cargo fmt {fuzz...} --check").run()?;
    cmd!(
        shell,
        "cargo clippy {fuzz...} --locked --no-default-features --target-dir target -- -D warnings"
    )
    .run()?;
    cmd!(shell, "npm run lint").run()?;

    say("Testing the core and the command line");
    let against_gcc = has_oracles.then_some("--include-ignored");
    cmd!(shell, "cargo test --locked --workspace -- {against_gcc...}").run()?;

    say("Testing the playground in Chromium");
    Ok(cmd!(shell, "npm test").run()?)
}

fn bench(shell: &Shell) -> Result<()> {
    setup::chromium(shell)?;
    build_page(shell)?;
    say("Measuring the playground");
    cmd!(shell, "npm run --silent bench").run()?;
    say("Measuring the core");
    cmd!(shell, "cargo bench --locked --package invar --bench core --bench daily --bench domains")
        .run()?;
    say("Measuring the slicer");
    cmd!(shell, "cargo bench --locked --package invar-slice --bench scale").run()?;
    say("Measuring the solver");
    Ok(cmd!(shell, "cargo bench --locked --package invar-smt --bench queries").run()?)
}

fn soak(shell: &Shell, count: &str) -> Result<()> {
    if !setup::c_oracles(shell)? {
        bail!("the differential tests need gcc and Csmith");
    }
    say("Comparing every domain with 4-bit arithmetic");
    let domains = cmd!(shell, "cargo test --locked --release --package invar-domains");
    domains.env("INVAR_THOROUGH", "1").run()?;
    say("Comparing with gcc, and the engines with each other");
    let tests = cmd!(shell, "cargo test --locked --release --package invar --test differential");
    Ok(tests.args(["--", "--include-ignored"]).env("INVAR_SOAK", count).run()?)
}
