//! Random programs that walk arrays, in the ways that segments follow and in ways that should make
//! them let go: overlapping pointers, writes of other widths, indices that wrap, empty ranges, calls.

use fastrand::Rng;

const PRELUDE: &str = "#include <assert.h>
#include <stdlib.h>
#include <string.h>
int __VERIFIER_nondet_int(void);
struct pair { int first, second; } s[8];
int g[8], limit;
void put(int *p, int at, int value) { p[at] = value; }
void spread(int *p, int count, int value) { for (int i = 0; i < count; i++) p[i] = value; }
void descend(int *p, int count) { if (count > 0) { p[count - 1] = count; limit--; descend(p, count - 1); } }
int depth(int count) { return count > 0 ? 1 + depth(count - 1) : 0; }
";

struct Generator {
    rng: Rng,
}

impl Generator {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.rng.usize(..choices.len())].into()
    }

    fn array(&mut self) -> String {
        self.pick(&["a", "a", "a", "b", "b", "c", "g"])
    }

    fn element(&mut self) -> String {
        let index = match self.rng.u8(..10) {
            0..7 => "i".into(),
            _ => self.pick(&[
                "i - 1",
                "i - 1",
                "i + 1",
                "j",
                "j",
                "j++",
                "0",
                "1",
                "m",
                "n - 1 - i",
                "i / 2",
                "2 * i",
                "(unsigned char)(i + 255)",
                "x & 3",
                "limit",
            ]),
        };
        match self.rng.u8(..14) {
            0 => format!("s[{index}].{}", self.pick(&["first", "second"])),
            1 => format!(
                "(({} *){})[{index}]",
                self.pick(&["char", "short", "unsigned"]),
                self.array()
            ),
            _ => format!("{}[{index}]", self.array()),
        }
    }

    fn value(&mut self) -> String {
        let scalar =
            self.pick(&["0", "1", "7", "-1", "i", "i", "j", "x", "x", "n", "m", "i * i", "limit"]);
        let element = self.element().replace("++", "");
        match self.rng.u8(..9) {
            0..3 => scalar,
            3..5 => element,
            5..8 => format!("{element} {} {scalar}", self.pick(&["+", "+", "-", "*"])),
            _ => "__VERIFIER_nondet_int() % 5".into(),
        }
    }

    fn test(&mut self) -> String {
        let element = self.element().replace("++", "");
        format!("{element} {} {}", self.pick(&["==", "!=", "<", "<=", ">", ">="]), self.value())
    }

    fn step(&mut self, depth: u8) -> String {
        match self.rng.u8(..if depth == 0 { 16 } else { 22 }) {
            0..8 => format!("{} = {};", self.element(), self.value()),
            8..10 => format!("x {} {};", self.pick(&["=", "=", "+=", "-="]), self.value()),
            10 => self.pick(&["j++;", "j = i;", "m = i;", "j--;", "x = 0;", "limit = i;"]),
            11 => format!("put({}, {}, x);", self.array(), self.pick(&["i", "j", "0"])),
            12 => format!("{{ int t = {0}[i]; {0}[i] = {0}[j]; {0}[j] = t; }}", self.array()),
            13 => {
                format!("if ({}) {}", self.test(), self.pick(&["break;", "continue;", "return 0;"]))
            }
            14 => format!("if ({0}[i] > x) x = {0}[i];", self.array()),
            15 => format!("{0}[i] = i > 0 ? {0}[i - 1] + i : 2;", self.array()),
            16..20 => format!("if ({}) {{ {} }}", self.test(), self.step(0)),
            _ => format!("if ({}) {{ {} }} else {{ {} }}", self.test(), self.step(0), self.step(0)),
        }
    }

    fn phase(&mut self) -> String {
        let (array, other) = (self.array(), self.array());
        let count = self.pick(&["n", "n", "n", "n", "m", "n - 1", "4"]);
        let header = match self.rng.u8(..22) {
            0..9 => format!("for (i = 0; i < {count}; i++)"),
            9..11 => format!("for (i = {}; i < {count}; i++)", self.pick(&["1", "1", "m", "j"])),
            11..13 => format!("for (i = {count} - 1; i >= 0; i--)"),
            13 => format!("for (i = 0; i < {count}; i += 2)"),
            14 => format!("for (i = 0, j = {count} - 1; i < j; i++, j--)"),
            15 => format!("for (i = 0, j = 0; i != {count} && i < 8; i++)"),
            16 => {
                return format!(
                    "for (p = {array}; p < {array} + {count}; p++) *p = {};",
                    self.value()
                );
            }
            17 => {
                return format!(
                    "for (p = {array}, q = {other}, i = {count}; i > 0; i--) *p++ = *q++;"
                );
            }
            18 => {
                return format!(
                    "memset({array}, {}, ({count}) * {});",
                    self.pick(&["0", "1", "x"]),
                    self.pick(&["4", "4", "3"])
                );
            }
            19 => return format!("memmove({array}, {other}, ({count}) * sizeof(int));"),
            20 => {
                return self.pick(&[
                    "spread(b, m, x);",
                    "descend(a, m);",
                    "m = depth(m);",
                    "n = m;",
                    "c = b;",
                ]);
            }
            _ => return format!("i = m; {} = {};", self.element(), self.value()),
        };
        let body: Vec<String> = (0..self.rng.u8(1..4)).map(|_| self.step(1)).collect();
        format!("{header} {{\n    {}\n  }}", body.join("\n    "))
    }
}

pub fn program(seed: u64) -> String {
    let mut generator = Generator { rng: Rng::with_seed(seed) };
    let mut code = format!("{PRELUDE}int main(void) {{\n");
    let least = generator.rng.u8(..3);
    code += &format!(
        "  int n = __VERIFIER_nondet_int() & 7, m = __VERIFIER_nondet_int() & 7;\n  if (n < {least}) return 0;\n"
    );
    code += &generator.pick(&["", "  if (m > n) m = n;\n", "  if (m >= n) return 0;\n"]);
    code += "  int i = 0, j = 0, x = __VERIFIER_nondet_int() % 4, *p, *q;\n";
    for name in ["a", "b"] {
        code += &match generator.rng.u8(..5) {
            0 => format!("  int {name}[8] = {{0}};\n"),
            1 if least > 0 => format!("  int {name}[n];\n"),
            2 => format!("  int *{name} = calloc(n + 1, sizeof(int));\n  if (!{name}) abort();\n"),
            _ => format!("  int *{name} = malloc(n * sizeof(int));\n  if (!{name}) abort();\n"),
        };
        if generator.rng.u8(..4) > 0 {
            let value = generator.pick(&["0", "i", "x", "__VERIFIER_nondet_int() % 5"]);
            code += &format!("  for (i = 0; i < n; i++) {name}[i] = {value};\n");
        }
    }
    code += &format!(
        "  int *c = {};\n",
        generator.pick(&["a", "a + 1", "g + m", "g", "x > 1 ? a : b"])
    );
    for _ in 0..generator.rng.u8(1..4) {
        code += &format!("  {}\n", generator.phase());
    }
    code + &format!(
        "  for (i = 0; i < n; i++) assert({});\n  return x + m + j;\n}}\n",
        generator.test()
    )
}
