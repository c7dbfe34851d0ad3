//! Programs of any size, each in a shape that makes some textbook step of slicing quadratic.

/// Writes a program with about this many parts.
type Generator = fn(usize) -> String;

pub const ALL: [(&str, Generator); 9] = [
    ("many functions", many_functions),
    ("one huge function", huge_function),
    ("many globals", many_globals),
    ("deep calls", deep_calls),
    ("wide switch", wide_switch),
    ("ladder of gotos", ladder),
    ("crossing gotos", crossing_gotos),
    ("aliased memory", aliased_memory),
    ("function pointers", function_pointers),
];

const START: &str = "void reach_error(void); unsigned __VERIFIER_nondet_uint(void);\n";
const MAIN: &str = "int main(void) { unsigned x = __VERIFIER_nondet_uint();\n";
const END: &str = "if (x == 7) reach_error(); }\n";

fn each(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| part(index) + "\n").collect()
}

fn many_functions(count: usize) -> String {
    let functions = each(count, |i| {
        format!(
            "unsigned f{i}(unsigned a) {{ for (int j = 0; j < 3; j++) total += a; return a ^ total; }}"
        )
    });
    let calls = each(count, |i| format!("x = f{i}(x);"));
    format!("{START}unsigned total;\n{functions}{MAIN}{calls}{END}")
}

fn huge_function(count: usize) -> String {
    let body = each(count, |i| {
        format!(
            "unsigned v{i} = 0; while (v{i} < x % 8) v{i} += 2; if (v{i} == 9) return 1; x += v{};",
            i / 2
        )
    });
    format!("{START}{MAIN}{body}{END}")
}

fn many_globals(count: usize) -> String {
    let globals = each(count, |i| format!("unsigned g{i};"));
    let body = each(count, |i| {
        format!("if (a == {i}) {{ g{i} = g{} + 1; return g{i}; }}", (i + 1) % count)
    });
    let calls = each(count, |_| "x = step(x);".into());
    format!("{START}{globals}unsigned step(unsigned a) {{ {body} return 0; }}\n{MAIN}{calls}{END}")
}

fn deep_calls(count: usize) -> String {
    let functions = each(count, |i| {
        format!(
            "unsigned g{i}; unsigned f{}(unsigned a) {{ g{i} += a; return f{i}(g{i}); }}",
            i + 1
        )
    });
    format!(
        "{START}unsigned f0(unsigned a) {{ return a; }}\n{functions}{MAIN}x = f{count}(x); {END}"
    )
}

fn wide_switch(count: usize) -> String {
    let locals = each(count, |i| format!("unsigned v{i} = 0;"));
    let cases = each(count, |i| format!("case {i}: x = v{i}++; continue;"));
    format!("{START}{MAIN}{locals}for (int i = 0; i < 9; i++) switch (x) {{ {cases} }} {END}")
}

fn ladder(count: usize) -> String {
    let tests = each(count, |i| format!("unsigned v{i} = x++; if (x == {i}) goto l{i};"));
    let rungs = each(count, |i| format!("l{0}: x += v{0};", count - 1 - i));
    format!("{START}{MAIN}{tests}{rungs}{END}")
}

fn crossing_gotos(count: usize) -> String {
    let tests = each(count, |i| format!("if (++x == {}) goto l{i};", 2 * i));
    let middle = each(count, |i| format!("l{i}: if (x++ % 5 == 1) goto m{i};"));
    let landings = each(count, |i| format!("m{i}: x += {i};"));
    format!("{START}{MAIN}{tests}{middle}{landings}{END}")
}

fn aliased_memory(count: usize) -> String {
    let objects = each(count, |i| format!("struct cell c{i};"));
    let body = each(count, |i| {
        format!("c{i}.next = p; if (x & 1) p = &c{i}; p->data += x; x += c{i}.data;")
    });
    let cell = "struct cell { unsigned data; struct cell *next; };\n";
    format!("{START}{cell}{objects}{MAIN}struct cell *p = &c0;\n{body}{END}")
}

fn function_pointers(count: usize) -> String {
    let functions = each(count, |i| format!("unsigned f{i}(unsigned a) {{ return total += a; }}"));
    let calls = each(count, |i| format!("if (x & 1) f = f{i}; x = f(x);"));
    format!("{START}unsigned total;\n{functions}{MAIN}unsigned (*f)(unsigned) = f0;\n{calls}{END}")
}
