//! Installs what is missing. Build tools go into the user's cache folder, where every checkout
//! finds them and nothing else on the machine is disturbed.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use xshell::{Shell, cmd};

use crate::say;

const WASM_TARGET: &str = "wasm32-unknown-unknown";
const TRUNK_VERSION: &str = "0.21.14";
const BINARYEN_VERSION: &str = "121";
const Z3_VERSION: &str = "5.5.0";

/// The folder that tools are installed into, whose programs this puts on the path.
fn tools_folder(shell: &Shell) -> Result<PathBuf> {
    let tools = dirs::cache_dir().context("this user has no cache folder")?.join("invar-tools");
    let path = shell.var_os("PATH").unwrap_or_default();
    let mut folders: Vec<PathBuf> = std::env::split_paths(&path).collect();
    if !folders.contains(&tools.join("bin")) {
        folders.insert(0, tools.join("bin"));
        folders.insert(1, tools.join("node_modules/.bin"));
        folders.insert(2, tools.join("z3/bin"));
        shell.set_var("PATH", std::env::join_paths(folders)?);
    }
    Ok(tools)
}

/// Provides all that building the page needs, and returns the path of Trunk.
pub fn page_tools(shell: &Shell) -> Result<PathBuf> {
    let tools = tools_folder(shell)?;
    wasm_target(shell)?;
    npm_packages(shell)?;
    if find(shell, "xz").is_none() && !apt_install(shell, &["xz-utils"]) {
        bail!("install xz, which packs the playground's WebAssembly");
    }
    if !has_version(shell, "trunk", TRUNK_VERSION) && !prebuilt_tools(shell, &tools) {
        cargo_install(shell, &tools, "trunk", TRUNK_VERSION)?;
    }
    if !has_version(shell, "wasm-opt", BINARYEN_VERSION) {
        say(&format!("Installing Binaryen {BINARYEN_VERSION} into {}", tools.display()));
        let package = format!("binaryen@{BINARYEN_VERSION}.0.0");
        cmd!(shell, "npm install --no-audit --no-fund --prefix {tools} {package}").run()?;
    }
    // The tool must match the library exactly.
    let id = cmd!(shell, "cargo pkgid wasm-bindgen").quiet().read()?;
    let (_, bindgen_version) = id.rsplit_once('@').context("wasm-bindgen has no version")?;
    if !has_version(shell, "wasm-bindgen", bindgen_version) {
        cargo_install(shell, &tools, "wasm-bindgen-cli", bindgen_version)?;
    }
    find(shell, "trunk").context("Trunk was installed, but cannot be found")
}

pub fn rust_linters(shell: &Shell) -> Result<()> {
    for (subcommand, component) in [("fmt", "rustfmt"), ("clippy", "clippy")] {
        if cmd!(shell, "cargo {subcommand} --version").quiet().output().is_err() {
            say(&format!("Installing {component}"));
            cmd!(shell, "rustup component add {component}").run()?;
        }
    }
    Ok(())
}

/// Finds or installs a browser for the tests, and names it in `CHROMIUM`.
pub fn chromium(shell: &Shell) -> Result<()> {
    const NAMES: [&str; 4] = [
        "chromium",
        "chromium-browser",
        "google-chrome",
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    ];
    if shell.var_os("CHROMIUM").is_some() {
        return Ok(());
    }
    let installed = || NAMES.iter().find_map(|name| find(shell, name));
    let browser = installed().or_else(|| apt_install(shell, &["chromium"]).then(installed)?);
    shell.set_var("CHROMIUM", browser.context("install Chromium, or set CHROMIUM to its path")?);
    Ok(())
}

/// Provides Z3, which judges the solver's answers and the exported certificates.
pub fn z3(shell: &Shell) -> Result<()> {
    let environment = tools_folder(shell)?.join("z3");
    if has_version(shell, "z3", Z3_VERSION) {
        return Ok(());
    }
    say(&format!("Installing Z3 {Z3_VERSION} from PyPI into {}", environment.display()));
    let create = || cmd!(shell, "python3 -m venv {environment}").run().is_ok();
    if !(create() || apt_install(shell, &["python3-venv"]) && create()) {
        bail!("install Python 3 with its `venv` module, or put Z3 {Z3_VERSION} on the path");
    }
    let (pip, package) = (environment.join("bin/pip"), format!("z3-solver=={Z3_VERSION}"));
    Ok(cmd!(shell, "{pip} install --quiet {package}").run()?)
}

/// Whether the programs that Invar is compared with are there. Only CI insists on them, since
/// they must be for x86 Linux.
pub fn c_oracles(shell: &Shell) -> Result<bool> {
    let are_there = || {
        let scratch = shell.create_temp_dir().ok()?;
        let binary = scratch.path().join("probe");
        let probe = cmd!(shell, "gcc -m32 -x c - -o {binary}").quiet();
        probe.stdin("#include <csmith/csmith.h>\nint main(void) {}").output().ok()?;
        find(shell, "csmith")
    };
    let packages = ["gcc-multilib", "csmith", "libcsmith-dev"];
    if are_there().is_some() || apt_install(shell, &packages) && are_there().is_some() {
        return Ok(true);
    }
    if shell.var_os("CI").is_some() {
        bail!("could not install {}", packages.join(", "));
    }
    say(&format!("Skipping the comparisons with gcc, which need {}", packages.join(", ")));
    Ok(false)
}

fn find(shell: &Shell, program: &str) -> Option<PathBuf> {
    which::which_in(program, shell.var_os("PATH"), shell.current_dir()).ok()
}

fn has_version(shell: &Shell, program: &str, version: &str) -> bool {
    let said =
        find(shell, program).and_then(|path| cmd!(shell, "{path} --version").quiet().read().ok());
    said.is_some_and(|said| said.split_whitespace().any(|word| word == version))
}

fn wasm_target(shell: &Shell) -> Result<()> {
    let libraries =
        cmd!(shell, "rustc --print target-libdir --target {WASM_TARGET}").quiet().read()?;
    if !shell.path_exists(libraries) {
        say("Installing Rust's WebAssembly target");
        cmd!(shell, "rustup target add {WASM_TARGET}").run()?;
    }
    Ok(())
}

fn npm_packages(shell: &Shell) -> Result<()> {
    const INSTALLED: &str = "node_modules/.installed-lock.json";
    let wanted = shell.read_file("package-lock.json")?;
    if shell.read_file(INSTALLED).ok().as_ref() != Some(&wanted) {
        find(shell, "npm").context("install Node.js 20 or later, which brings npm")?;
        say("Installing the npm packages");
        cmd!(shell, "npm ci --no-audit --no-fund").run()?;
        shell.write_file(INSTALLED, wanted)?;
    }
    Ok(())
}

/// Takes Trunk and Binaryen from conda-forge where it can, which saves compiling Trunk.
fn prebuilt_tools(shell: &Shell, tools: &Path) -> bool {
    let Some(micromamba) = find(shell, "micromamba") else { return false };
    say("Installing Trunk and Binaryen from conda-forge");
    let verb = if tools.join("conda-meta").exists() { "install" } else { "create" };
    let packages = [format!("trunk={TRUNK_VERSION}"), format!("binaryen={BINARYEN_VERSION}")];
    cmd!(
        shell,
        "{micromamba} {verb} --yes --quiet --prefix {tools} --channel conda-forge {packages...}"
    )
    .run()
    .is_ok()
}

fn cargo_install(shell: &Shell, tools: &Path, package: &str, version: &str) -> Result<()> {
    say(&format!("Compiling {package} {version} into {}; this happens once", tools.display()));
    // Unoptimised, a tool compiles in a fraction of the time and is quick enough.
    Ok(cmd!(shell, "cargo install --locked --debug --force --root {tools} {package}@{version}")
        .run()?)
}

/// Works on Debian and its kin, as root or where `sudo` asks for no password.
fn apt_install(shell: &Shell, packages: &[&str]) -> bool {
    if find(shell, "apt-get").is_none() {
        return false;
    }
    say(&format!("Installing {} with apt-get", packages.join(", ")));
    let is_root = cmd!(shell, "id -u").quiet().read().is_ok_and(|id| id == "0");
    let apt = || match is_root {
        true => cmd!(shell, "env DEBIAN_FRONTEND=noninteractive apt-get -qq"),
        false => cmd!(shell, "sudo -n env DEBIAN_FRONTEND=noninteractive apt-get -qq"),
    };
    apt().arg("update").run().is_ok()
        && apt().args(["install", "--yes"]).args(packages).run().is_ok()
}
