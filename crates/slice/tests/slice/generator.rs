//! Random C programs that are rich in what a slicer can get wrong: jumps, halts, aliases, calls
//! through pointers, recursion and shared inputs. Most statements are safe, so runs are long.

use std::fmt::Write;

use fastrand::Rng;

const FUNCTIONS: usize = 4;
const LABELS: usize = 3;

const GLOBALS: &str = "
struct pair { unsigned a, b; unsigned *p; unsigned low : 3, high : 5; };
unsigned g0, g1 = 1, g2 = 2, seen, table[4] = {3, 1, 4, 1}, *gp = &seen, rounds;
struct pair gs = {5, 6, &seen}, gt = {7, 8, &table[1]};
union { unsigned whole; unsigned char bytes[4]; } gu;
unsigned draw(void) { return __VERIFIER_nondet_uint(); }
void require(unsigned c) { if (!c) abort(); }
void put(unsigned *to, unsigned value) { *to = value; }
";

pub const VARIABLES: [&str; 7] = ["x", "y", "z", "n", "g0", "g1", "g2"];

struct Generator {
    random: Rng,
    text: String,
    function: usize,
    loops: usize,
    /// The labels of the function that have been placed.
    labels: usize,
}

pub fn program(seed: u64) -> String {
    let (random, text) = (Rng::with_seed(seed), GLOBALS.into());
    let mut generator = Generator { random, text, function: 0, loops: 0, labels: 0 };
    for function in 0..=FUNCTIONS {
        (generator.function, generator.labels) = (function, 0);
        generator.body();
    }
    generator.text
}

impl Generator {
    fn pick(&mut self, choices: &[&str]) -> String {
        choices[self.random.usize(..choices.len())].into()
    }

    fn line(&mut self, line: &str) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn body(&mut self) {
        if self.function == FUNCTIONS {
            self.line("int main(void) { unsigned n = draw(), *q = &seen;");
        } else {
            self.line(&format!("unsigned f{}(unsigned n, unsigned *q) {{", self.function));
        }
        self.line("unsigned x = n, y = 2, z = 3, m = 4, k = 5, row[2] = {1, 2}, *p = &m, *h = 0;");
        self.line("struct pair s = {1, 2, &k}, *r = &gs; int i = 0;");
        if self.random.u8(..3) == 0 {
            self.line("h = malloc(4);");
        }
        for _ in 0..self.random.usize(3..12) {
            self.statement(0);
        }
        (self.labels..LABELS).for_each(|label| self.line(&format!("l{label}:;")));
        if self.function == FUNCTIONS {
            self.check();
        }
        let (condition, result) = (self.condition(), self.value(1));
        self.line(&format!("if {condition} free(h); return {result}; }}"));
    }

    fn place(&mut self) -> String {
        match self.random.u8(..10) {
            0..=4 => self.pick(&VARIABLES),
            5 | 6 => self.pick(&["m", "k", "seen", "s.a", "s.b", "gs.a", "gt.a", "gt.b", "row[1]"]),
            7 => self.pick(&["*p", "*q", "*gp", "*s.p", "r->a", "r->b", "*r->p"]),
            8 => self.pick(&["gu.whole", "gu.bytes[1]", "gs.low", "r->high", "table[2]"]),
            _ => format!("{}[{} & 1]", self.pick(&["table", "row"]), self.pick(&VARIABLES)),
        }
    }

    /// `is_lasting` asks for an address that outlives the call.
    fn address(&mut self, is_lasting: bool) -> String {
        if is_lasting || self.random.bool() {
            return self.pick(&["&seen", "&gs.a", "&gt.b", "&table[2]", "gp"]);
        }
        self.pick(&["&m", "&k", "&s.b", "row", "p", "q", "(unsigned *)((unsigned long)&s + 4)"])
    }

    fn value(&mut self, depth: u32) -> String {
        match self.random.u8(..if depth == 0 { 4 } else { 8 }) {
            0 => format!("{}u", self.random.u8(..9)),
            1..=3 => format!("(unsigned){}", self.place()),
            4 => format!("({} ? {} : {})", self.condition(), self.value(0), self.value(0)),
            _ => {
                let operator = self.pick(&["+", "+", "-", "*", "^"]);
                format!("({} {operator} {})", self.value(depth - 1), self.value(depth - 1))
            }
        }
    }

    fn condition(&mut self) -> String {
        match self.random.u8(..5) {
            0 => format!("({} {} {})", self.rare(), self.pick(&["&&", "||"]), self.rare()),
            1 | 2 => format!("({} & 1)", self.value(0)),
            _ => format!("({} < {})", self.value(0), self.value(0)),
        }
    }

    fn rare(&mut self) -> String {
        format!("({} % 7 == {})", self.value(0), self.random.u8(..7))
    }

    fn check(&mut self) {
        let condition = format!("{} % 3 == {}", self.value(2), self.random.u8(..3));
        let line = format!("if ({condition} && {}) reach_error();", self.condition());
        self.line(&line);
    }

    fn block(&mut self, head: &str, depth: u32, tail: &str) {
        self.line(head);
        (0..self.random.usize(1..4)).for_each(|_| self.statement(depth + 1));
        self.line(tail);
    }

    fn statement(&mut self, depth: u32) {
        let line = match self.random.u8(..if depth < 3 { 32 } else { 25 }) {
            0..=7 => format!("{} = {};", self.place(), self.value(2)),
            8 | 9 => format!(
                "{} = {};",
                self.place(),
                self.pick(&["draw()", "__VERIFIER_nondet_uint()"])
            ),
            10..=13 => self.call(),
            14..=16 => self.memory(),
            17 | 18 => self.stop(),
            19 | 20 => self.jump(),
            21 => return self.check(),
            22 => format!(
                "i = i + (int)({} & 3); y = y + 12u / ({} % 9);",
                self.value(0),
                self.value(1)
            ),
            23 | 24 if self.labels < LABELS => {
                self.labels += 1;
                format!("l{}:;", self.labels - 1)
            }
            23 | 24 => format!("{}++;", self.pick(&VARIABLES)),
            _ => return self.compound(depth),
        };
        self.line(&line);
    }

    fn call(&mut self) -> String {
        let (own, arguments) =
            (self.function, format!("{}, {}", self.value(1), self.address(false)));
        let earlier = |it: &mut Self| format!("f{}", it.random.usize(..own));
        let call = match self.random.u8(..6) {
            0 if own < FUNCTIONS => format!("rounds++ < 3 ? f{own}({arguments}) : 0"),
            1 if own > 0 => {
                format!(
                    "({} ? {} : {})({arguments})",
                    self.condition(),
                    earlier(self),
                    earlier(self)
                )
            }
            2.. if own > 0 => format!("{}({arguments})", earlier(self)),
            _ => return format!("put({}, {});", self.address(false), self.value(1)),
        };
        if self.random.bool() {
            format!("{call};")
        } else {
            format!("{} = {call};", self.pick(&VARIABLES))
        }
    }

    fn memory(&mut self) -> String {
        match self.random.u8(..11) {
            0 | 1 => format!("{} = {};", self.pick(&["p", "q", "s.p"]), self.address(false)),
            2 => format!("{} = {};", self.pick(&["gp", "gs.p"]), self.address(true)),
            3 => format!("r = {};", self.pick(&["&gs", "&gt", "&s"])),
            4 => self.pick(&["gs = gt;", "s = gs;", "*r = gt;"]),
            5 => format!("memset({}, {}, 4);", self.address(false), self.value(0)),
            6 | 7 => {
                format!("free(h); h = malloc(4); if (!h) exit(1); *h = {}; p = h;", self.value(0))
            }
            8 => self.pick(&["free(h); h = 0;", "if (x & 1) h = 0;", "if (h) gp = h, h = 0;"]),
            9 => format!("{{ unsigned t = {}; put(&t, t + 1); z = t; }}", self.value(0)),
            _ => format!("{{ unsigned t = 1; if {} p = &t; }}", self.rare()),
        }
    }

    fn stop(&mut self) -> String {
        let rare = self.rare();
        match self.random.u8(..6) {
            0 => format!("__VERIFIER_assume(!{rare});"),
            1 => format!("require(!{rare});"),
            2 => format!("if {rare} abort();"),
            3 => format!("if {rare} {{ g0++; exit(2); }}"),
            4 => format!("while {rare} {{}}"),
            _ => format!(
                "if {rare} for (;;) {{ x++; if (x % 8 == 7 && {}) reach_error(); }}",
                self.rare()
            ),
        }
    }

    fn jump(&mut self) -> String {
        let condition = self.condition();
        match self.random.u8(..4) {
            0 | 1 if self.loops > 0 => {
                format!("if {condition} {};", self.pick(&["break", "continue"]))
            }
            2 => format!("if {} return {};", self.rare(), self.value(1)),
            _ => format!("if ({condition} && ++i < 4) goto l{};", self.random.usize(..LABELS)),
        }
    }

    fn compound(&mut self, depth: u32) {
        let (condition, value) = (self.condition(), self.value(0));
        match self.random.u8(..6) {
            0 | 1 => self.block(&format!("if {condition} {{"), depth, "}"),
            2 => {
                self.block(&format!("if {condition} {{"), depth, "}");
                self.block("else {", depth, "}");
            }
            3 => {
                self.block(&format!("switch ({value} % 4) {{ case 0:;"), depth, "break;");
                self.block("case 1:;", depth, "");
                self.block("case 3:;", depth, "}");
            }
            kind => {
                self.loops += 1;
                if kind == 4 {
                    self.block(
                        &format!("for (unsigned j = 0; j < {value} % 4; j++) {{"),
                        depth,
                        "}",
                    );
                } else {
                    self.block("do {", depth, &format!("}} while ({condition} && ++i < 6);"));
                }
                self.loops -= 1;
            }
        }
    }
}
