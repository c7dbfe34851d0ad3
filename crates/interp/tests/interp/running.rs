//! Plain runs: the console, `printf`, and the limits.

use invar_interp::Outcome;

use crate::support::run;

/// Each text is what glibc prints.
#[test]
fn conversions_are_formatted_as_glibc_does() {
    let cases = [
        (
            "%d|%5d|%-5d|%05d|%+d|% d|%.3d|%.0d|%08.3d",
            "0, 42, 42, -42, 7, 7, -5, 0, 5",
            "0|   42|42   |-0042|+7| 7|-005||     005",
        ),
        (
            "%u|%o|%#o|%#.0o|%x|%#X|%#x|%#08x",
            "-1u, 8, 8, 0, 255, 255, 0, 255",
            "4294967295|10|010|0|ff|0XFF|0|0x0000ff",
        ),
        (
            "%c|%3c|%-3c|%s|%.2s|%6s|%p",
            "65, 66, 67, \"abc\", \"abc\", \"abc\", (void *)0",
            "A|  B|C  |abc|ab|   abc|(nil)",
        ),
        (
            "%f|%.0f|%.0f|%#.0f|%.2f|%010.3f|%+f|%.20f",
            "1.5, 0.5, 1.5, 2.0, 2.675, -3.14159, -0.0, 0.1",
            "1.500000|0|2|2.|2.67|-00003.142|-0.000000|0.10000000000000000555",
        ),
        (
            "%e|%.0e|%E|%.3e|%e|%.1e",
            "12345.678, 25.0, 1e-300, 9.9996, 0.0, 5e-324",
            "1.234568e+04|2e+01|1.000000E-300|1.000e+01|0.000000e+00|4.9e-324",
        ),
        (
            "%g|%g|%g|%g|%#g|%.0g|%G|%g|%g",
            "100000.0, 1e6, 0.0001, 0.00001234, 1.5, 15.0, 1e-10, 999999.5, 0.0",
            "100000|1e+06|0.0001|1.234e-05|1.50000|2e+01|1E-10|1e+06|0",
        ),
        (
            "%a|%A|%.1a|%.0a|%a|%a|%#a",
            "1.0, 0.1, 1.96875, 1.5, 0.0, 5e-324, 2.0",
            "0x1p+0|0X1.999999999999AP-4|0x2.0p+0|0x2p+0|0x0p+0|0x0.0000000000001p-1022|0x1.p+1",
        ),
        ("%f|%5F|%-6e|%05g", "INFINITY, -INFINITY, NAN, INFINITY", "inf| -INF|nan   |  inf"),
        (
            "%Lf|%.25Lg|%Le|%La|%.0La",
            "1.25L, 0.1L, 1e4000L, 1.0L, 15.5L",
            "1.250000|0.1000000000000000000013553|1.000000e+4000|0x8p-3|0x1p+4",
        ),
        ("%.0f", "1e30", "1000000000000000019884624838656"),
    ];
    for (format, arguments, text) in cases {
        let code = format!("int main(void) {{ printf(\"{format}\", {arguments}); }}");
        assert_eq!(run(&code, ""), (Outcome::Exited(0), text.into()), "{format}");
    }
}

#[test]
fn standard_input_comes_from_the_console() {
    let code = "int main(void) { int c, n = 0; while ((c = getchar()) != EOF) putchar(c + ++n); return n; }";
    assert_eq!(run(code, "aaa"), (Outcome::Exited(3), "bcd".into()));
}

#[test]
fn a_list_linked_by_exclusive_or_runs() {
    let code = "int main(void) { int a = 1, b = 2; uintptr_t link = (uintptr_t)&a ^ (uintptr_t)&b;
        return *(int *)(link ^ (uintptr_t)&a); }";
    assert_eq!(run(code, "").0, Outcome::Exited(2));
}

#[test]
fn a_limit_is_no_verdict() {
    let cases = [
        ("void f(void) { f(); } int main(void) { f(); }", "calls nest"),
        (
            "int main(void) { char *p = malloc(1ul << 40); for (long i = 0;; i += 4096) p[i] = 1; }",
            "memory",
        ),
    ];
    for (code, words) in cases {
        let outcome = run(code, "").0;
        assert!(
            matches!(&outcome, Outcome::Stuck { reason, .. } if reason.contains(words)),
            "{outcome:?}"
        );
    }
}
