//! Every built-in file is read, and the headers say what glibc's say.

use std::io::Write;
use std::process::{Command, Stdio};

use invar_report::{DataModel, Options, SourceFile};

use super::*;
use crate::syntax::preprocessed_tokens;

fn environment(options: &Options, is_plain_run: bool) -> Environment<'_> {
    Environment { files: &[], options, is_plain_run, opens_files: !is_plain_run, read: &|_| None }
}

#[test]
fn every_model_is_well_typed() {
    for (data_model, is_plain_run) in [(DataModel::Lp64, false), (DataModel::Ilp32, true)] {
        let options = Options { data_model, ..Options::default() };
        let mut module = crate::module::Module::new(&environment(&options, is_plain_run));
        for name in MODELS.names().filter(|name| is_plain_run || !name.starts_with("__invar_")) {
            let provision = module.provision(name);
            assert!(
                matches!(provision, Ok(crate::module::Provision::Model(_))),
                "{name}: {provision:?}"
            );
        }
    }
}

#[test]
fn a_standard_function_is_never_taken_for_a_harmless_one() {
    let options = Options::default();
    let mut library = Library::new(&environment(&options, false));
    let mut effect = |name| match library.look_up(name, &mut Sources::default()) {
        Lookup::Unmodelled { effect, .. } => Some(effect),
        _ => None,
    };
    for name in ["pthread_create", "pthread_spin_lock", "_setjmp", "signal", "fork", "fesetround"] {
        assert_eq!(effect(name), Some(UnknownEffect::Everything), "{name}");
    }
    for name in ["freopen", "getenv", "wcslen", "tgamma", "mmap", "__sync_fetch_and_add"] {
        assert_eq!(effect(name), Some(UnknownEffect::Memory), "{name}");
    }
    for name in ["__VERIFIER_nondet_int", "unknown", "assert", "__assert_fail", "size_t", "EOF"] {
        assert_eq!(effect(name), None, "{name}");
    }
}

/// gcc gets each header as Invar preprocesses it, after glibc's own. It rejects a prototype that
/// differs from glibc's, and a constant that does.
#[test]
#[ignore = "needs gcc"]
fn prototypes_and_constants_are_those_of_glibc() {
    let options = Options::default();
    let mut program = String::from("#define _GNU_SOURCE\n");
    let skipped = ["contracts.h", "iso646.h", "tgmath.h", "stdatomic.h", "stdnoreturn.h"];
    let headers = HEADERS.files().filter(|name| {
        !name.starts_with("bits/") && !name.starts_with("invar/") && !skipped.contains(name)
    });
    let includes: String = headers.map(|name| format!("#include <{name}>\n")).collect();
    program += &includes;

    let is_constant = |name: &&str| {
        let (header, rest) = HEADERS.find(name).unwrap();
        name.starts_with(char::is_uppercase)
            && !name.contains(char::is_lowercase)
            && rest.starts_with(' ')
            && !rest.lines().next().unwrap().contains(['{', ';', '"', '*'])
            && includes.contains(header)
            && !["NAN", "MB_CUR_MAX"].contains(name)
    };
    let constants: Vec<_> = HEADERS.names().filter(is_constant).collect();
    let SourceFile { name, code } =
        SourceFile::new("a.c", format!("{includes}@{}", constants.join("@")));
    let mut sources = Sources::default();
    let file = sources.add(&name, &code, false);
    let text =
        preprocessed_tokens(file, &mut sources, &environment(&options, false)).unwrap().join(" ");
    for (name, value) in constants.iter().zip(text.split('@').skip(1)) {
        program += &format!(
            "_Static_assert({name} == {value} && sizeof({name}) == sizeof({value}), \"{name}\");\n"
        );
    }
    for header in HEADERS.files().filter(|name| includes.contains(name)) {
        let is_prototype = |line: &&str| line.ends_with(");") && !line.starts_with("typedef");
        for line in HEADERS.text(header).unwrap().lines().filter(is_prototype) {
            let name = line.split('(').next().unwrap().rsplit([' ', '*']).next().unwrap();
            if !name.starts_with("__builtin_") {
                program += &format!("#undef {name}\n{line}\n");
            }
        }
    }

    let mut gcc = Command::new("gcc");
    let gcc = gcc.args(["-fsyntax-only", "-w", "-xc", "-"]).stdin(Stdio::piped());
    let mut gcc = gcc.spawn().expect("this test needs gcc");
    gcc.stdin.take().unwrap().write_all(program.as_bytes()).unwrap();
    assert!(constants.len() > 250 && gcc.wait().unwrap().success());
}
