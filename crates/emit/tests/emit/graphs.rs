//! Any graph, however tangled or deep, keeps its paths.

use fastrand::Rng;
use invar_report::Options;

use crate::faithful;

const LABELS: u32 = 4;

struct Maze {
    random: Rng,
    text: String,
    unplaced: Vec<u32>,
    marks: u32,
}

impl Maze {
    fn block(&mut self, depth: u32, is_in_loop: bool) {
        self.text += "{\n";
        for _ in 0..self.random.u32(..4) {
            if self.random.u8(..5) == 0 {
                self.text.extend(self.unplaced.pop().map(|label| format!("l{label}: tick();")));
            }
            self.marks += 1;
            let (mark, label) = (self.marks, self.random.u32(..LABELS));
            let test =
                ["coin()", "coin() && coin()", "coin() || !coin()", "(coin() ? coin() : x & 1)"]
                    [self.random.u32(..4) as usize];
            match self.random.u8(..if depth == 0 { 7 } else { 14 }) {
                0 => self.text += &format!("if ({test}) goto l{label};\n"),
                1 if is_in_loop => self.text += &format!("if ({test}) continue;\n"),
                2 if is_in_loop => self.text += &format!("if ({test}) break;\n"),
                3 => self.text += &format!("if (coin() && coin() && {test}) return x;\n"),
                4 => {
                    self.text += &format!(
                        "{{ unsigned y = x + {mark}; show(y); if ({test}) y++; x = y; }}\n"
                    )
                }
                5 => self.text += &format!("x += {test};\n"),
                1 | 2 | 6 => self.text += &format!("show({mark});\n"),
                7..9 => {
                    self.text += &format!("if ({test})");
                    self.block(depth - 1, is_in_loop);
                    self.text += "else";
                    self.block(depth - 1, is_in_loop);
                }
                9 => {
                    self.text += "switch (coin() + 2 * coin()) {";
                    for case in ["case 0:", "default:", "case 2:"] {
                        self.text += case;
                        self.block(depth - 1, is_in_loop);
                        self.text += if self.random.bool() { "break;" } else { "" };
                    }
                    self.text += "}\n";
                }
                kind => {
                    let counter = format!("counters{depth}");
                    let (opening, closing) = match kind {
                        10 => (format!("while ({test}) {{"), "}".into()),
                        11 => ("do {".into(), format!("}} while ({test});")),
                        12 => ("for (;;) { tick();".into(), "if (coin()) break; }".into()),
                        _ => (
                            format!(
                                "for ({counter} = 0; {counter} < 3; {counter}++) {{ show({counter});"
                            ),
                            "}".into(),
                        ),
                    };
                    self.text += &opening;
                    self.block(depth - 1, true);
                    self.text += &closing;
                }
            }
        }
        self.text += "}\n";
    }
}

const HELPERS: &str = r#"
    unsigned state, ticks;
    void tick(void) { if (++ticks > 600) exit(0); }
    int coin(void) { tick(); state = state * 69069 + 1; return state >> 20 & 1; }
    void show(unsigned mark) { tick(); printf("%u ", mark); }"#;

/// `INVAR_SEEDS=FIRST..END` chooses other programs.
#[test]
fn tangled_jumps_keep_their_paths() {
    let seeds = std::env::var("INVAR_SEEDS").unwrap_or("0..200".into());
    let (first, end) = seeds.split_once("..").unwrap();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let mut maze = Maze {
            random: Rng::with_seed(seed),
            text: String::new(),
            unplaced: (0..LABELS).collect(),
            marks: 0,
        };
        maze.block(3, false);
        maze.block(3, false);
        let rest: String =
            maze.unplaced.iter().map(|label| format!("l{label}: show({label});")).collect();
        let walk = format!(
            "int walk(void) {{ unsigned x = 0, counters1 = 0, counters2 = 0, counters3 = 0; {} {rest} return x; }}",
            maze.text
        );
        faithful(
            &format!("{HELPERS} {walk} int main(void) {{ for (;;) show(walk()); }}"),
            &Options::default(),
        );
    }
}

#[test]
fn long_chains_stay_shallow() {
    let arms: String =
        (0..1500).map(|at| format!("if (x == {at}) {{ show({at}); goto done; }}")).collect();
    let labels: String = (0..300).map(|at| format!("l{at}: show({at});")).collect();
    let jumps: String =
        (0..300).rev().map(|at| format!("if (coin() && coin()) goto l{at};")).collect();
    let main = format!("int main(void) {{ int x = 1400; {arms} show(0); done: {labels} {jumps} }}");
    let text = faithful(&format!("{HELPERS} {main}"), &Options::default());
    assert!(text.lines().all(|line| line.len() - line.trim_start().len() < 200));
}
