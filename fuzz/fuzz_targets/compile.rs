//! Any text is either refused or becomes a well-formed program, with no panic and no hang.

#![no_main]

use invar_front::{Purpose, compile};
use invar_report::{DataModel, Integers, Options, Property, SourceFile};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The length picks the options, so that every C file is a seed as it stands.
    let is_set = |bit: usize| bytes.len() >> bit & 1 == 1;
    let options = Options {
        data_model: if is_set(0) { DataModel::Ilp32 } else { DataModel::Lp64 },
        integers: if is_set(1) && is_set(2) { Integers::Math } else { Integers::Machine },
        property: (is_set(1) && !is_set(2)).then_some(Property::ValidMemsafety),
        ..Options::default()
    };
    let purpose = if is_set(3) && is_set(4) { Purpose::Run } else { Purpose::Verify };
    let files = [SourceFile::new("a.c", String::from_utf8_lossy(bytes))];
    if let Ok(program) = compile(&files, &options, purpose, &|_| None) {
        program.validate().expect("lowering makes well-formed programs");
    }
});
