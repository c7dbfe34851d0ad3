//! No text makes the preprocessor panic or hang.

#![no_main]

use invar_front::syntax::{Environment, preprocessed_tokens};
use invar_ir::Sources;
use invar_report::{Options, SourceFile};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // What follows a form feed is a header that the first part may include.
    let text = String::from_utf8_lossy(bytes);
    let (code, header) = text.split_once('\x0c').unwrap_or((&text, ""));
    let files = [SourceFile::new("a.c", code), SourceFile::new("a.h", header)];
    let options = Options::default();
    let environment = Environment {
        files: &files,
        options: &options,
        is_plain_run: false,
        opens_files: false,
        read: &|_| None,
    };
    let mut sources = Sources::default();
    let file = sources.add("a.c", code, false);
    let _ = preprocessed_tokens(file, &mut sources, &environment);
});
