//! Random programs that are full of what the passes must take care over: counting loops near the
//! ends of their types, unwritten variables and members, dangling addresses, and leaks.

use fastrand::Rng;

const TYPES: [&str; 7] = ["int", "int", "int", "unsigned", "unsigned char", "short", "long long"];
const CONSTANTS: [&str; 14] = [
    "0",
    "0",
    "1",
    "1",
    "2",
    "3",
    "-1",
    "7",
    "100",
    "250",
    "32760",
    "2147483640",
    "4294967290u",
    "-2147483640",
];

struct Generator {
    random: Rng,
    /// How many functions may be called.
    callees: usize,
    labels: usize,
    /// How often, in a hundred, something is left unwritten or otherwise at fault.
    sloppiness: u8,
    /// Whether most statements pass heap blocks around.
    is_about_leaks: bool,
}

impl Generator {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn is_sloppy(&mut self) -> bool {
        self.random.u8(..100) < self.sloppiness
    }

    fn variable(&mut self) -> &'static str {
        self.pick(&["a", "b", "c", "a", "b", "c", "x", "g", "h"])
    }

    fn place(&mut self) -> &'static str {
        match self.random.u8(..3) {
            0 => self.pick(&[
                "s.x", "s.y", "t.x", "t.y", "t.bits", "k.x", "k.y", "r[0]", "r[1]", "m", "*p",
            ]),
            _ => self.variable(),
        }
    }

    fn expr(&mut self, depth: u32) -> String {
        match self.random.u8(..if depth == 0 { 5 } else { 12 }) {
            0 | 1 => self.pick(&CONSTANTS[..9]).into(),
            2..=4 => self.place().into(),
            5 => format!("({})({})", self.pick(&TYPES), self.expr(depth - 1)),
            6 => format!("{}({})", self.pick(&["!", "-", "~"]), self.expr(depth - 1)),
            7 => format!("({} ? {} : {})", self.expr(0), self.expr(depth - 1), self.expr(0)),
            8 => format!(
                "({} {} {})",
                self.expr(depth - 1),
                self.pick(&["/", "%", ">>", "<<"]),
                self.pick(&["1", "2", "3", "5", "1", "2", "(b & 63)"])
            ),
            _ => {
                let op =
                    self.pick(&["+", "-", "*", "&", "|", "^", "<", "<=", "==", "!=", "&&", "||"]);
                format!("({} {op} {})", self.expr(depth - 1), self.expr(depth - 1))
            }
        }
    }

    fn operand(&mut self) -> &'static str {
        if self.random.bool() { self.variable() } else { self.pick(&CONSTANTS) }
    }

    fn counting_loop(&mut self) -> String {
        let (counter, mut body) = (self.variable(), String::new());
        let (relation, step) = match self.random.u8(..7) {
            0 | 1 => (self.pick(&["<", "<", "<="]), self.pick(&["++", "++", " += 2", " += 7"])),
            2 | 3 => (self.pick(&[">", ">", ">="]), self.pick(&["--", "--", " -= 3"])),
            4 | 5 => ("!=", self.pick(&["++", "--"])),
            _ => (self.pick(&["<", ">", "!=", "=="]), self.pick(&["++", "--", " += 2"])),
        };
        for _ in 0..self.random.u8(..4) {
            let (variable, operand) = (self.variable(), self.operand());
            body += &match self.random.u8(..10) {
                0 => format!("if ({variable} > {operand}) break; "),
                1 => format!("assert({variable} < {operand}); "),
                2 => format!("__VERIFIER_assume({variable} >= {operand}); "),
                3 => format!("{variable} = {operand}; "),
                4 => format!("{variable} += {operand}; "),
                _ => format!("{variable} += {}; ", self.pick(&["1", "-1", "3", "100000000", "-5"])),
            };
        }
        let start =
            if self.random.bool() { format!("{counter} = {};", self.operand()) } else { "".into() };
        let bound = self.operand();
        let text = match self.random.u8(..4) {
            0 => format!("do {{ {body}{counter}{step}; }} while ({counter} {relation} {bound});"),
            1 => format!("while ({counter}++ {relation} {bound}) {{ {body}}}"),
            _ => format!("for (; {counter} {relation} {bound}; {counter}{step}) {{ {body}}}"),
        };
        format!("{start} {text} show(a); show(b); show(c);")
    }

    fn memory(&mut self) -> &'static str {
        if self.is_sloppy() {
            return self.pick(&[
                "{ int inner = 4; p = &inner; }",
                "p = 0;",
                "{ struct pair fresh; fresh.x = 1; s = fresh; }",
                "{ int fresh; if (a) fresh = 1; b = fresh; }",
                "{ int fresh[2]; if (a) fresh[0] = 1; b = fresh[1]; c = fresh[0]; }",
                "{ int fresh; if (b) put(&fresh, 2); a = fresh; }",
                "q = malloc(4);",
                "{ int *lost = malloc(4); if (a) abort(); }",
                "{ struct box held; held.to = malloc(4); if (a) exit(0); if (b) free(held.to); }",
                "q = 0;",
                "a = partial(b);",
            ]);
        }
        self.pick(&[
            "s = t;",
            "t = k;",
            "k = s;",
            "s = make(a);",
            "b = total(t);",
            "p = &m;",
            "p = &s.y;",
            "put(&m, a);",
            "put(&t.x, 3);",
            "put(&r[1], b);",
            "memset(&t, 0, sizeof t);",
            "memcpy(&s, &k, sizeof s);",
            "r[a & 1] = b;",
            "free(q); q = malloc(4);",
            "{ int *other = q; q = 0; if (c == 1) abort(); q = other; }",
            "a = table[2] + table[b & 3];",
            "{ int (*call)(int) = twice; a = call(b & 7); }",
        ])
    }

    /// Executions end in many places, since a leak shows in what is held at the end.
    fn ownership(&mut self) -> &'static str {
        self.pick(&[
            "q = fresh();",
            "q = malloc(4);",
            "q = 0;",
            "free(q); q = 0;",
            "kept = q; q = 0;",
            "kept = 0;",
            "q = same(q);",
            "lend(q, any());",
            "{ int *own = q; q = 0; lend(0, any()); q = own; }",
            "{ int *own = fresh(), *copy = own; own = 0; stop(any()); }",
            "{ struct box held = {q}; q = 0; stop(any()); q = held.to; }",
            "{ struct box held, twin; held.to = q; twin = held; q = held.to = 0; stop(any()); }",
            "{ int *own; give(&own); stop(any()); free(own); }",
            "{ long number = (long)q; q = 0; stop(any()); }",
            "lend(fresh(), any());",
            "stop(any());",
            "assert(any() != 2);",
            "for (int i = 0; i < 2; i++) scratch(i);",
        ])
    }

    fn block(&mut self, depth: u32) -> String {
        (0..self.random.u8(1..5)).map(|_| self.statement(depth) + "\n").collect()
    }

    fn statement(&mut self, depth: u32) -> String {
        if self.is_about_leaks && self.random.u8(..4) > 0 {
            return self.ownership().into();
        }
        match self.random.u8(..if depth == 0 { 14 } else { 19 }) {
            0..=2 => format!("{} = {};", self.place(), self.expr(2)),
            3 => format!("{} = {};", self.variable(), self.operand()),
            4 => format!("{} = any();", self.place()),
            5 | 6 => format!("show({});", self.expr(1)),
            7 | 8 => self.memory().into(),
            9 | 10 => self.counting_loop(),
            11 if self.is_sloppy() => format!("assert({});", self.expr(1)),
            11 => format!("if ({} == 3) return {};", self.expr(1), self.expr(0)),
            12 | 13 if self.callees > 0 => {
                format!(
                    "{} = f{}({});",
                    self.place(),
                    self.random.usize(..self.callees),
                    self.expr(1)
                )
            }
            12 | 13 => format!("{} = twice({} & 3);", self.variable(), self.expr(0)),
            14 | 15 => format!(
                "if ({}) {{\n{}}} else {{\n{}}}",
                self.expr(1),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            16 => format!("for (int i = 0; i < 3; i++) {{\n{}}}", self.block(depth - 1)),
            17 => format!(
                "switch ({}) {{ case 0:; {} case 1 ... 3:; {} break; default:; }}",
                self.expr(1),
                self.statement(0),
                self.statement(0)
            ),
            _ => {
                self.labels += 1;
                let (label, condition) = (self.labels, self.expr(0));
                let (first, second) = (self.statement(0), self.statement(0));
                format!(
                    "if ({condition}) goto l{label}; while (any() > 1) {{ {first} l{label}:; {second} }}"
                )
            }
        }
    }

    fn body(&mut self, depth: u32) -> String {
        let mut text = String::new();
        for name in ["a", "b", "c"] {
            let value = if self.is_sloppy() {
                ""
            } else {
                self.pick(&["= any()", "= any()", "= x", "= 0", "= 5"])
            };
            text += &format!("{} {name} {value}; ", self.pick(&TYPES));
        }
        for (declaration, value) in [
            ("struct pair s", "{1, 2}"),
            ("struct pair t", "k"),
            ("int r[2]", "{x}"),
            ("int m", "x"),
        ] {
            text += &if self.is_sloppy() {
                format!("{declaration}; ")
            } else {
                format!("{declaration} = {value}; ")
            };
        }
        let block = self.block(depth) + &self.block(depth);
        format!("{text}int *p = &m, *q = 0;\n{block}show(g); free(q); return {};", self.expr(1))
    }
}

pub fn program(seed: u64) -> String {
    let mut random = Rng::with_seed(seed);
    let sloppiness = [0, 5, 25][random.usize(..3)];
    let mut generator = Generator {
        random,
        callees: 0,
        labels: 0,
        sloppiness,
        is_about_leaks: seed.is_multiple_of(3),
    };
    let mut text = format!(
        "struct pair {{ int x; int y; unsigned bits : 3; }}; struct box {{ int *to; }};\n\
        static {} g = 2, h; static struct pair k = {{4, 5, 6}}; static const int table[4] = {{1, 2, 3}};\n\
        static void put(int *to, int value) {{ *to = value; }}\n\
        static int *kept; static void stop(int when) {{ if (when == 2) abort(); }}\n\
        static int *fresh(void) {{ int *block = malloc(4); return block; }}\n\
        static int *same(int *block) {{ return block; }}\n\
        static void give(int **to) {{ *to = fresh(); }}\n\
        static void lend(int *block, int when) {{ stop(when); }}\n\
        static void scratch(int when) {{ int *block = (stop(2 * when), fresh()); }}\n\
        static int twice(int value) {{ return 2 * value; }}\n\
        static int partial(int value) {{ if (value) return 1; }}\n\
        static int total(struct pair pair) {{ return pair.y + pair.bits; }}\n\
        static struct pair make(int x) {{ struct pair made = {{x, 1}}; return made; }}\n",
        generator.pick(&TYPES)
    );
    for index in 0..generator.random.usize(..3) {
        let depth = generator.random.u32(..2);
        text += &format!("static int f{index}(int x) {{ {} }}\n", generator.body(depth));
        generator.callees += 1;
    }
    text + &format!("int main(void) {{ int x = any(); {} }}\n", generator.body(2))
}
