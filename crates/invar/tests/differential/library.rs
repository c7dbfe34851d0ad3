//! The library's models print what glibc prints. Each program's standard input is its own text.

use std::cell::RefCell;

use invar::{Console, Ending, SourceFile};

use crate::options;
use crate::oracle::Scratch;

const PROGRAMS: [&str; 4] = [
    include_str!("library/characters.c"),
    include_str!("library/numbers.c"),
    include_str!("library/printing.c"),
    include_str!("library/scanning.c"),
];

const REDIRECTION: &str = r#"
    #include <stdio.h>
    __attribute__((constructor)) static void redirect(void) { freopen("0.c", "r", stdin); }"#;

struct Pipes<'a> {
    input: std::str::Bytes<'a>,
    output: &'a RefCell<Vec<u8>>,
}

impl Console for Pipes<'_> {
    fn read(&mut self) -> Option<u8> {
        self.input.next()
    }

    fn write(&mut self, _: bool, bytes: &[u8]) {
        self.output.borrow_mut().extend(bytes);
    }
}

#[test]
#[ignore = "needs gcc"]
fn models_print_what_glibc_prints() {
    for (code, options) in PROGRAMS.iter().flat_map(|code| [(code, options(0)), (code, options(1))])
    {
        let expected = Scratch::new().run(&[code, REDIRECTION], options.data_model, &[]);
        let expected = expected.unwrap().expect("it ends quickly").stdout;
        let (files, output) = ([SourceFile::new("program.c", *code)], RefCell::default());
        let pipes = Pipes { input: code.bytes(), output: &output };
        let ending = invar::run(&files, &options, &|_| None, pipes).unwrap().finish();
        assert!(matches!(ending, Ending::Exited(0)), "{ending:?}");
        assert_eq!(String::from_utf8_lossy(&output.take()), String::from_utf8_lossy(&expected));
    }
}
