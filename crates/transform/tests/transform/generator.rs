//! Random programs with no inputs, whose contracts are guesses. Each clause has a line to itself.

use fastrand::Rng;

/// Stands for the assertion at the end of `main`.
pub const LAST_WORD: &str = "/* last word */";
/// All that `main` can see at its end.
pub const STATE: [&str; 10] = ["g", "h", "A[0]", "A[1]", "A[2]", "A[3]", "L[0]", "L[1]", "x", "y"];

const PLACES: [&str; 12] =
    ["g", "h", "x", "y", "p[0]", "p[1]", "p[n % 2]", "*q", "A[1]", "A[x % 4]", "L[0]", "L[y % 2]"];
const POINTERS: [&str; 5] = ["p", "A", "A + 1", "A + 2", "L"];
const FRAME: [&str; 7] = ["g", "h", "p[0]", "p[1]", "p[0 .. 1]", "A[0 .. 3]", "A[1]"];

struct Generator {
    random: Rng,
    lines: Vec<String>,
    functions: u32,
}

pub fn program(seed: u64) -> Vec<String> {
    let lines = vec![
        "#include <assert.h>".into(),
        "#include <stdio.h>".into(),
        "unsigned g, h, A[4];".into(),
    ];
    let mut generator = Generator { random: Rng::with_seed(seed), lines, functions: 0 };
    for _ in 0..generator.random.u32(1..4) {
        generator.function();
    }
    generator
        .line("int main(void) {\nunsigned L[2] = {1, 2}, *p = A + 1, *q = L, n = 2, x = 3, y = 0;");
    generator.block(0, 3);
    generator.call();
    generator.line(LAST_WORD);
    generator.line("}");
    generator.lines
}

impl Generator {
    fn line(&mut self, text: &str) {
        self.lines.extend(text.lines().map(String::from));
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.usize(..choices.len())]
    }

    fn value(&mut self) -> String {
        match self.random.u32(..3) {
            0 => self.random.u32(..5).to_string(),
            1 => self.pick(&PLACES).into(),
            _ => format!("{} + {}", self.pick(&PLACES), self.random.u32(1..4)),
        }
    }

    fn frame(&mut self, keyword: &str, always: &str, choices: &[&str]) {
        let places = choices.iter().copied().filter(|_| self.random.u32(..4) > 0);
        let places: Vec<_> = places.chain([always]).collect();
        if self.random.u32(..4) > 0 {
            self.line(&format!("{keyword} {};", places.join(", ")));
        }
    }

    fn comparison(&mut self, terms: &[&'static str]) -> String {
        format!(
            "{} {} {}",
            self.pick(terms),
            self.pick(&["==", "<=", "!=", ">="]),
            self.pick(terms)
        )
    }

    fn function(&mut self) {
        self.line("/*@\nrequires \\valid(p + (0 .. 1));");
        let precondition = self.comparison(&["n", "g", "p[0]", "3"]);
        self.line(&format!("requires {precondition};"));
        self.frame("assigns", "h", &FRAME);
        for _ in 0..4 {
            let terms = [
                "\\result",
                "n",
                "g",
                "\\old(g)",
                "p[0]",
                "\\old(p[0])",
                "p[1]",
                "\\old(A[1])",
                "A[1]",
                "2",
            ];
            let postcondition = self.comparison(&terms);
            self.line(&format!("ensures {postcondition};"));
        }
        self.line(&format!("*/\nunsigned f{}(unsigned *p, unsigned n) {{", self.functions));
        self.line("unsigned L[2] = {0, 4}, *q = p + 1, x = n, y = 1;");
        self.block(0, 3);
        let result = self.value();
        self.line(&format!("return {result};\n}}"));
        self.functions += 1;
    }

    fn call(&mut self) {
        let (target, callee) = (self.pick(&["x", "y", "g"]), self.random.u32(..self.functions));
        let (pointer, number) = (self.pick(&POINTERS), self.value());
        self.line(&format!("{target} = f{callee}({pointer}, {number});"));
    }

    fn block(&mut self, depth: u32, length: u32) {
        for _ in 0..self.random.u32(1..=length) {
            match self.random.u32(..10) {
                0 | 1 if depth < 2 => self.repetition(depth),
                2 | 3 if self.functions > 0 => self.call(),
                4 => {
                    let (target, pointer) = (self.pick(&["p", "q", "q"]), self.pick(&POINTERS));
                    self.line(&format!("{target} = {pointer};"));
                }
                5 if depth > 0 => {
                    let (condition, jump) =
                        (self.comparison(&PLACES), self.pick(&["break", "continue"]));
                    self.line(&format!("if ({condition}) {jump};"));
                }
                _ => {
                    let (place, value) = (self.pick(&PLACES), self.value());
                    self.line(&format!("{place} = {value};"));
                }
            }
        }
    }

    fn repetition(&mut self, depth: u32) {
        let counter = ["i", "j"][depth as usize];
        if self.random.u32(..4) > 0 {
            self.line(&format!("/*@\nloop invariant 0 <= {counter} <= 3;"));
            let terms =
                [counter, "x", "\\at(x, LoopEntry)", "g", "A[1]", "\\at(A[1], LoopEntry)", "L[0]"];
            for _ in 0..2 {
                let invariant = self.comparison(&terms);
                self.line(&format!("loop invariant {invariant};"));
            }
            let growing = format!("A[0 .. {counter}]");
            let places =
                ["g", "h", "x", "y", "p", "q", "L[0 .. 1]", "A[0 .. 3]", "p[0 .. 1]", &growing];
            self.frame("loop assigns", counter, &places);
            self.line("*/");
        }
        self.line(&format!("for (int {counter} = 0; {counter} < 3; {counter}++) {{"));
        self.block(depth + 1, 2);
        self.line("}");
    }
}
