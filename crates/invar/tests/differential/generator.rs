//! Random C programs that take inputs. They end, and many of them can fail a check.

use fastrand::Rng;

const INTEGERS: [&str; 9] = [
    "int",
    "int",
    "int",
    "unsigned",
    "signed char",
    "unsigned char",
    "short",
    "long long",
    "unsigned long",
];
const CONSTANTS: [&str; 14] = [
    "100",
    "127",
    "128",
    "255",
    "256",
    "-128",
    "32767",
    "65535",
    "2147483647",
    "2147483646",
    "(-2147483647 - 1)",
    "4294967295u",
    "1000000",
    "-1000",
];

const PRELUDE: &str = "\
#include <alloca.h>
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
int __VERIFIER_nondet_int(void);
unsigned char __VERIFIER_nondet_uchar(void);
_Bool __VERIFIER_nondet_bool(void);
struct item { int key; short pair[2]; unsigned low : 3; int high : 5; struct item *next; };
union word { unsigned whole; unsigned char bytes[4]; short half; };
int total = 3;
unsigned char table[5] = {1, 2, 250};
struct item first, second = {7, {1, 2}, 1, -1, &first};
union word word;
int *alias = &total;
void raise_by(int *to, int step) { *to = (*to & 255) + step; }
void lower_by(int *to, int step) { total = step; *to = -(*to & 15); }
void (*action)(int *, int) = raise_by;
";

pub struct Generator {
    rng: Rng,
    text: String,
    variables: Vec<String>,
    /// Loop counters, which are read and never written.
    counters: Vec<String>,
    functions: usize,
    names: usize,
    /// Whether the program uses pointers and aggregates, and whether it uses floats.
    has_memory: bool,
    has_floats: bool,
}

pub fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut generator = Generator {
        has_memory: rng.u8(..4) > 0,
        has_floats: rng.u8(..4) == 0,
        rng,
        text: PRELUDE.into(),
        variables: Vec::new(),
        counters: Vec::new(),
        functions: 0,
        names: 0,
    };
    for _ in 0..generator.rng.u8(..3) {
        generator.function();
    }
    generator.main();
    generator.text
}

impl Generator {
    fn line(&mut self, line: impl AsRef<str>) {
        self.text += line.as_ref();
        self.text.push('\n');
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.u32(..options.len() as u32) as usize].clone()
    }

    fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn function(&mut self) {
        let (id, result) = (self.functions, self.pick(&INTEGERS));
        self.line(format!("{result} f{id}(int depth, int a, int *out) {{"));
        self.variables = vec!["a".into(), "total".into(), "(*out)".into()];
        self.counters = vec!["depth".into()];
        self.locals();
        if self.rng.bool() {
            let (argument, target) = (self.value(1), self.pointer());
            self.line(format!(
                "if (depth > 0) {{ int r = f{id}(depth - 1, {argument}, {target}); a = r; }}"
            ));
        }
        self.block(2);
        let result = self.value(2);
        self.line(format!("return {result};\n}}"));
        self.functions += 1;
    }

    fn main(&mut self) {
        self.line("int main(void) {");
        self.variables = vec!["total".into()];
        self.counters.clear();
        self.locals();
        self.block(3);
        self.block(3);
        for variable in self.variables.clone() {
            self.line(format!("printf(\"%lld\\n\", (long long){variable});"));
        }
        self.line(
            "printf(\"%d %u %d %d %d\\n\", first.key, word.whole, second.high, table[1], row[2]);",
        );
        self.line("return 0;\n}");
    }

    fn locals(&mut self) {
        self.line("int cell = 1, row[4] = {0, 1, 2}; int *p = &cell; struct item own = {0}, *item = &own;");
        self.line("double real = 0.5; float rough = 3;");
        for _ in 0..self.rng.u8(2..5) {
            let (ty, name) = (self.pick(&INTEGERS), self.name("v"));
            let value = if self.rng.bool() { self.input() } else { self.constant() };
            self.line(format!("{ty} {name} = {value};"));
            self.variables.push(name);
        }
    }

    fn input(&mut self) -> String {
        let inputs = ["int()", "int() % 10", "uchar()", "uchar() % 4", "bool()", "bool()"];
        format!("__VERIFIER_nondet_{}", self.pick(&inputs))
    }

    fn constant(&mut self) -> String {
        if self.rng.u8(..7) == 0 {
            self.pick(&CONSTANTS).into()
        } else {
            format!("({})", self.rng.i8(-3..10))
        }
    }

    fn index(&mut self, length: u8) -> String {
        match self.rng.u8(..12) {
            0 => self.value(0),
            1..4 if !self.counters.is_empty() => self.pick(&self.counters.clone()),
            1..8 => self.rng.u8(..length).to_string(),
            _ => format!("(unsigned){} % {length}", self.value(0)),
        }
    }

    fn place(&mut self) -> String {
        if !self.has_memory || self.rng.bool() {
            return self.pick(&self.variables.clone());
        }
        match self.rng.u8(..8) {
            0 => format!("row[{}]", self.index(4)),
            1 => format!("table[{}]", self.index(5)),
            2 => format!("item->pair[{}]", self.index(2)),
            3 => format!("word.bytes[{}]", self.index(4)),
            4 => self.pick(&["(*p)", "(*p)", "(*alias)", "cell", "((unsigned char *)p)[1]"]).into(),
            5 => self.pick(&["item->key", "item->low", "item->high"]).into(),
            6 => self
                .pick(&["first.key", "second.low", "second.high", "own.key", "second.next->key"])
                .into(),
            _ => self.pick(&["word.whole", "word.half"]).into(),
        }
    }

    fn pointer(&mut self) -> String {
        match self.rng.u8(..7) {
            0 => format!("&row[{}]", self.index(4)),
            1 => "(int *)((unsigned long)row + sizeof(int))".into(),
            _ => self.pick(&["&cell", "&total", "&item->key", "&first.key", "p", "alias"]).into(),
        }
    }

    /// An expression with no side effect.
    fn value(&mut self, depth: u8) -> String {
        if depth == 0 {
            return match self.rng.u8(..6) {
                0 => self.constant(),
                1 if !self.counters.is_empty() => self.pick(&self.counters.clone()),
                _ => self.place(),
            };
        }
        let left = self.value(depth - 1);
        match self.rng.u8(..14) {
            0..4 => format!("({left} {} {})", self.pick(&["+", "-"]), self.value(depth - 1)),
            4 => {
                format!("({left} {} {})", self.pick(&["*", "&", "|", "^", "/", "%"]), self.value(0))
            }
            5..7 => format!(
                "({left} {} {})",
                self.pick(&["+", "*", "/", "%", "&", "|"]),
                self.rng.u8(1..9)
            ),
            7 => format!("({left} {} {})", self.pick(&["<<", ">>", ">>"]), self.index(8)),
            8 => format!("({}){left}", self.pick(&INTEGERS)),
            9 => format!("({}{left})", self.pick(&["-", "~", "!"])),
            10 => format!("({} ? {left} : {})", self.condition(depth - 1), self.value(0)),
            11 => self.condition(depth - 1),
            _ => left,
        }
    }

    fn condition(&mut self, depth: u8) -> String {
        let comparison = self.pick(&["<", "<=", ">", ">=", "==", "!="]);
        match self.rng.u8(..10) {
            0 if depth > 0 => {
                format!(
                    "({} {} {})",
                    self.condition(depth - 1),
                    self.pick(&["&&", "||"]),
                    self.condition(depth - 1)
                )
            }
            1 if self.has_memory => self
                .pick(&["(p == &cell)", "(p != alias)", "(!item->next)", "(item != &own)"])
                .into(),
            2 | 3 if self.has_floats => {
                format!("({} {comparison} {})", self.pick(&["real", "rough"]), self.value(0))
            }
            0..7 => format!("({} {comparison} {})", self.value(depth), self.constant()),
            _ => format!("({} {comparison} {})", self.value(depth), self.value(0)),
        }
    }

    fn block(&mut self, depth: u8) {
        for _ in 0..self.rng.u8(1..5) {
            if depth > 0 && self.rng.u8(..5) < 2 { self.compound(depth - 1) } else { self.simple() }
        }
    }

    fn simple(&mut self) {
        let statement = match self.rng.u8(..20) {
            12 if self.has_memory => format!("action({}, {});", self.pointer(), self.index(4)),
            13 if self.has_memory => {
                format!("action = {} ? lower_by : raise_by;", self.condition(0))
            }
            0 => format!("{}{};", self.place(), self.pick(&["++", "--"])),
            1 => format!(
                "{} {} {};",
                self.place(),
                self.pick(&["+=", "-=", "^=", "&="]),
                self.value(1)
            ),
            2 => format!("{} = {};", self.place(), self.input()),
            3 => format!("assert({} || {});", self.condition(1), self.condition(0)),
            4 | 5 if self.functions > 0 => {
                let callee = self.rng.u32(..self.functions as u32);
                let call = format!(
                    "f{callee}({}, {}, {})",
                    self.rng.u8(..3),
                    self.value(1),
                    self.pointer()
                );
                format!("{{ long long r = {call}; {} = r; }}", self.place())
            }
            6 if self.has_memory => format!("p = {};", self.pointer()),
            7 | 8 if self.has_memory => self
                .pick(&[
                    "item = &first;",
                    "item = &second;",
                    "if (item->next) item = item->next;",
                    "own.next = item;",
                    "own = second;",
                    "alias = &first.key;",
                    "memset(row, 1, 6);",
                    "memmove(row + 1, row, 2 * sizeof *row);",
                    "memcpy(&word, p, sizeof word);",
                ])
                .into(),
            9 | 10 if self.has_floats => {
                let (target, operator) =
                    (self.pick(&["real", "rough"]), self.pick(&["+", "-", "*", "/"]));
                format!(
                    "{target} = {} {operator} {};",
                    self.pick(&["real", "rough", "0.1"]),
                    self.value(1)
                )
            }
            11 if self.has_floats => {
                format!("{} = (int){};", self.place(), self.pick(&["real", "rough"]))
            }
            _ => format!("{} = {};", self.place(), self.value(2)),
        };
        self.line(statement);
    }

    fn compound(&mut self, depth: u8) {
        let condition = self.condition(1);
        match self.rng.u8(..11) {
            0..3 => self.counted_loop(depth, &condition),
            6 if self.has_memory => self.stack_array(depth),
            3 => {
                let value = self.value(1);
                self.line(format!("switch ({value}) {{"));
                for label in ["case 0:", "case 2 ... 4:", "default:", "case -1:"] {
                    self.line(label);
                    self.simple();
                    let ending = self.pick(&["break;", "break;", ";"]);
                    self.line(ending);
                }
                self.line("}");
            }
            4 => {
                let label = self.name("skip");
                self.line(format!("if {condition} goto {label};"));
                self.block(depth);
                self.line(format!("{label}:;"));
            }
            5 if self.has_memory => self.allocation(depth),
            _ => {
                self.line(format!("if {condition} {{"));
                self.block(depth);
                self.line("} else {");
                self.simple();
                self.line("}");
            }
        }
    }

    fn counted_loop(&mut self, depth: u8, condition: &str) {
        let (counter, bound) = (self.name("i"), self.pick(&[2, 4, 4, 5, 20]));
        let extra = if self.rng.u8(..3) == 0 { format!(" && {condition}") } else { String::new() };
        self.line(format!("for (int {counter} = 0; {counter} < {bound}{extra}; {counter}++) {{"));
        self.counters.push(counter);
        if self.rng.u8(..3) == 0 {
            let jump = format!("if {} {};", self.condition(0), self.pick(&["break", "continue"]));
            self.line(jump);
        }
        self.block(depth);
        self.counters.pop();
        self.line("}");
    }

    /// An array of a length that is known only when it runs, filled and then read.
    fn stack_array(&mut self, depth: u8) {
        let (array, length) = (self.name("array"), self.index(5));
        let declaration = self.pick(&["int #[#n];", "int *# = alloca(#n * sizeof(int));"]);
        let (bound, value) = (self.pick(&["#n", "#n", "#n", "#n - 1", "#n + 1"]), self.value(0));
        let opening = format!(
            "{{ int #n = 1 + (unsigned char)({length}); {declaration}\n\
             for (int k = 0; k < {bound}; k++) #[k] = {value};"
        );
        self.line(opening.replace('#', &array));
        self.variables.extend([format!("{array}[{array}n - 1]"), format!("{array}[0]")]);
        self.block(depth);
        self.variables.truncate(self.variables.len() - 2);
        let ending = self.pick(&["}", "}", "}", "p = #; }"]);
        self.line(ending.replace('#', &array));
    }

    fn allocation(&mut self, depth: u8) {
        let (block, count) = (self.name("block"), self.index(3));
        let call = self.pick(&["calloc(#, sizeof(int))", "malloc(# * sizeof(int))"]);
        let call = call.replace('#', &format!("(1 + (unsigned char)({count}))"));
        let value = self.value(1);
        self.line(format!(
            "{{ int *{block} = {call}; if ({block}) {{ *{block} = {value}; p = {block};"
        ));
        self.variables.push(format!("{block}[0]"));
        self.block(depth);
        self.variables.pop();
        let ending = match self.rng.u8(..10) {
            0 => "free(#);",
            1 => "p = &cell;",
            2 => "free(p); p = &cell;",
            _ => "free(#); p = &cell;",
        };
        self.line(ending.replace('#', &block) + " } }");
    }
}
