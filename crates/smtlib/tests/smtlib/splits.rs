//! Random unsatisfiable sequences of formulas, in which every part is satisfiable by itself.

use fastrand::Rng;

use crate::generator::{Generator, Sort, Symbol, Theories};
use crate::respond;

pub struct Split {
    pub declarations: String,
    pub parts: Vec<String>,
}

/// Constraints in the order in which they are tried, each with its part.
type Offers = Vec<(usize, String)>;

/// Each kind of split over each mix of theories, in turn. A mix has their initial letters.
pub fn split(seed: u64, mixes: &[&str; 7]) -> Split {
    let theories = Theories::from_initials(mixes[(seed % 7) as usize]);
    let mut rng = Rng::with_seed(seed);
    loop {
        let mut generator = Generator::new(rng.u64(..), theories);
        let count = rng.choice([2, 2, 2, 3, 3, 4, 5, 8]).unwrap();
        let offers = match seed % 8 {
            0..=2 => overlapping(&mut generator, count),
            3 | 4 => relayed(&mut generator, count),
            5 => divisible(&mut generator, count),
            6 => program(&mut generator, count + rng.usize(..8)),
            _ => tangled(&mut generator, count, theories),
        };
        let declarations = generator.declarations();
        if let Some(parts) = grow(&declarations, offers) {
            return Split { declarations, parts };
        }
    }
}

/// Takes offers until the parts contradict each other, but none that contradicts its own part or
/// that makes the conjunction hard to decide.
fn grow(declarations: &str, offers: Offers) -> Option<Vec<String>> {
    let answers = |offers: &[&(usize, String)]| {
        let checks = offers.iter().map(|(_, text)| format!("(assert {text}) (check-sat)\n"));
        let limit = "(set-option :reproducible-resource-limit 1000000)";
        respond(&format!("{limit}{declarations}{}", checks.collect::<String>()))
    };
    let count = offers.iter().map(|(part, _)| part + 1).max()?;
    let mut offers: Vec<&(usize, String)> = offers.iter().collect();
    for _ in 0..8 {
        let responses = answers(&offers);
        let (last, answer) = responses.lines().enumerate().find(|(_, line)| *line != "sat")?;
        assert!(!answer.contains("error"), "{answer}");
        let own = |part| offers[..=last].iter().copied().filter(move |offer| offer.0 == part);
        if answer == "unsat" && !answers(&own(offers[last].0).collect::<Vec<_>>()).contains("un") {
            let texts = |part| own(part).map(|(_, text)| format!("\n  {text}")).collect::<String>();
            return Some((0..count).map(|part| format!("(and true{})", texts(part))).collect());
        }
        offers.remove(last);
    }
    None
}

fn fresh(generator: &mut Generator, sort: &Sort) -> String {
    let name = format!("w{}", generator.symbols.len());
    generator.symbols.push(Symbol { name: name.clone(), parameters: vec![], result: sort.clone() });
    name
}

fn numeral(value: i64) -> String {
    if value < 0 { format!("(- {})", -value) } else { value.to_string() }
}

/// The symbols of each part: one variable of each sort that is its own, and those whose random
/// stretch of parts it is in.
fn scopes(generator: &mut Generator, count: usize) -> Vec<Vec<Symbol>> {
    let (mut scopes, common) = (vec![Vec::new(); count], generator.symbols.clone());
    for symbol in &common {
        let first = generator.rng.usize(..count - 1).saturating_sub(generator.rng.usize(..2));
        let last = generator.rng.usize(first..=count).min(count - 1);
        scopes[first..=last].iter_mut().for_each(|scope| scope.push(symbol.clone()));
    }
    for scope in &mut scopes {
        let mut sorts = Vec::new();
        for symbol in &common {
            if !sorts.contains(&&symbol.result) {
                sorts.push(&symbol.result);
                fresh(generator, &symbol.result);
                scope.extend(generator.symbols.last().cloned());
            }
        }
    }
    scopes
}

/// Any constraints, over symbols that are each in scope for some of the parts.
fn overlapping(generator: &mut Generator, count: usize) -> Offers {
    let scopes = scopes(generator, count);
    let (all, mut offers) = (generator.symbols.clone(), Offers::new());
    for (part, scope) in scopes.into_iter().enumerate() {
        (generator.symbols, generator.made) = (scope, Vec::new());
        for _ in 0..24 {
            let is_literal = generator.rng.bool();
            offers.push((
                part,
                if is_literal { generator.literal() } else { generator.constraint() },
            ));
        }
    }
    generator.symbols = all;
    generator.rng.shuffle(&mut offers);
    offers
}

/// The first part says something of its own variables and the last denies it of its own. Between
/// them each value is passed on in disguise, so every equality that the proof needs is mixed.
fn relayed(generator: &mut Generator, count: usize) -> Offers {
    let claim = generator.constraint();
    let claim = format!("(and {claim} {})", generator.literal());
    let mut variables = generator.symbols.clone();
    variables
        .retain(|symbol| symbol.parameters.is_empty() && tokens(&claim).any(|x| x == symbol.name));
    let (mut offers, mut bindings) = (Offers::new(), "(unused true)".to_owned());
    for Symbol { name, result: sort, .. } in &variables {
        let mut from = name.clone();
        for part in 1..count {
            let (sent, to) = (fresh(generator, sort), fresh(generator, sort));
            let (send, receive) = disguise(generator, sort, &from, &sent, &to);
            offers.extend([(part - 1, send), (part, receive)]);
            from = to;
        }
        bindings += &format!(" ({name} {from})");
    }
    offers.extend([(0, claim.clone()), (count - 1, format!("(let ({bindings}) (not {claim}))"))]);
    offers
}

/// Two formulas that share `sent`, and together make `from` and `to` equal.
fn disguise(
    generator: &mut Generator,
    sort: &Sort,
    from: &str,
    sent: &str,
    to: &str,
) -> (String, String) {
    let factor = generator.rng.i64(1..6);
    let (shift, slack) = (numeral(generator.rng.i64(-3..4)), generator.rng.i64(0..factor));
    match (sort, generator.rng.u8(..4)) {
        (Sort::Int, 0) => (
            format!(
                "(= (mod (- {sent} (* {factor} {from})) 1000) 0 (div (- {sent} (* {factor} {from})) 1000))"
            ),
            format!("(= {to} (div {sent} {factor}))"),
        ),
        (Sort::Int, 1 | 2) => {
            let near =
                |x: &str, slack| format!("(<= 0 (- {sent} (* {factor} {x}) {shift}) {slack})");
            (near(from, slack), near(to, factor - 1))
        }
        (Sort::Int, 3) if factor < 3 => {
            let parity = fresh(generator, sort);
            let near =
                |x: &str| format!("(and (<= {x} {sent} (+ {x} 1)) (= (mod {x} 2) {parity}))");
            (near(from), near(to))
        }
        (Sort::Array(parts), 0 | 1) => {
            let [index, junk, element] =
                [&parts.0, &parts.1, &parts.1].map(|sort| fresh(generator, sort));
            let send = format!(
                "(and (= {sent} (store {from} {index} {junk})) (= {element} (select {from} {index})))"
            );
            (send, format!("(= {to} (store {sent} {index} {element}))"))
        }
        _ => (format!("(= {from} {sent})"), format!("(= {sent} {to})")),
    }
}

/// Equations and thin slabs with coefficients, which the rationals mostly satisfy.
fn divisible(generator: &mut Generator, count: usize) -> Offers {
    let shared: Vec<String> = (0..=count).map(|_| fresh(generator, &Sort::Int)).collect();
    let mut offers = Offers::new();
    for part in 0..count {
        let mut names = shared[part.saturating_sub(1)..part + 2].to_vec();
        for _ in 0..4 {
            names.push(fresh(generator, &Sort::Int));
            let rng = &mut generator.rng;
            let modulus = rng.choice([2, 2, 3, 4, 4, 6, 8, 12, 256, 1_i64 << 32]).unwrap();
            let mut form = format!("(* {modulus} {})", names.last().unwrap());
            for _ in 0..rng.u8(1..3) {
                let factor = numeral(rng.choice([1, 1, -1, -1, 2, -2, 3, 4]).unwrap());
                form +=
                    &format!(" (* {factor} {})", rng.choice(&names[..names.len() - 1]).unwrap());
            }
            let (least, width) = (rng.i64(-4..5), rng.choice([0, 0, 0, 1, 1, 2]).unwrap());
            offers.push((
                part,
                format!("(<= {} (+ {form}) {})", numeral(least), numeral(least + width)),
            ));
        }
    }
    generator.rng.shuffle(&mut offers);
    offers
}

/// A path through a program in static single assignment, with merged branches, wrap-around and
/// memory. The assignments come first, and then guards until the path is infeasible.
fn program(generator: &mut Generator, count: usize) -> Offers {
    let memory_sort = Sort::Array((Sort::Int, Sort::Int).into());
    let mut memory = fresh(generator, &memory_sort);
    let mut variables: Vec<String> = (0..3).map(|_| fresh(generator, &Sort::Int)).collect();
    let (mut offers, mut guards) = (Offers::new(), Offers::new());
    for name in &variables {
        let start = generator.rng.i64(0..4);
        let most = if generator.rng.bool() { start } else { u32::MAX.into() };
        offers.push((0, format!("(<= {start} {name} {most})")));
    }
    if generator.rng.bool() {
        offers.push((0, format!("(= {memory} ((as const {memory_sort}) 0))")));
    }
    for part in 1..count {
        for _ in 0..generator.rng.u8(1..4) {
            let rng = &mut generator.rng;
            let [a, b, c] = [(); 3].map(|()| rng.choice(&variables).unwrap().clone());
            let (step, target) = (numeral(rng.i64(-2..5)), rng.usize(..3));
            let sides =
                [format!("(select {memory} {a})"), format!("(mod {a} 2)"), a.clone(), a.clone()];
            let test = format!(
                "({} {} {})",
                rng.choice(["<", "<=", "=", "distinct", ">"]).unwrap(),
                rng.choice(sides).unwrap(),
                rng.choice([&b, &step]).unwrap()
            );
            let (value, is_store) = match rng.u8(..9) {
                0 => (format!("(+ {a} {step})"), false),
                1 => (format!("(- {a} {b})"), false),
                2 => (format!("(mod (+ {a} {step}) 4294967296)"), false),
                3 => (format!("(mod (+ {a} (* 2 {b})) 4294967296)"), false),
                4 => (format!("(ite {test} (+ {c} {step}) {b})"), false),
                5 => (format!("(div {a} 2)"), false),
                6 => (format!("(select {memory} {a})"), false),
                7 => (format!("(store {memory} {a} {b})"), true),
                _ => (format!("(ite {test} (store {memory} {c} {step}) {memory})"), true),
            };
            let name = fresh(generator, if is_store { &memory_sort } else { &Sort::Int });
            offers.push((part, format!("(= {name} {value})")));
            guards.push((part, test));
            *if is_store { &mut memory } else { &mut variables[target] } = name;
        }
    }
    generator.rng.shuffle(&mut guards);
    offers.extend(guards);
    offers
}

/// Flat literals over few symbols, in which each part applies shared functions to, and writes
/// shared arrays at, variables of its own that nothing defines.
fn tangled(generator: &mut Generator, count: usize, theories: Theories) -> Offers {
    let sort = if theories.integers { Sort::Int } else { Sort::Named };
    let array_sort = Sort::Array((sort.clone(), sort.clone()).into());
    let arrays = [(); 2].map(|()| fresh(generator, &array_sort));
    let shared = [(); 2].map(|()| fresh(generator, &sort));
    generator.symbols.push(Symbol {
        name: "g".into(),
        parameters: vec![sort.clone()],
        result: sort.clone(),
    });
    let mut offers = Offers::new();
    for part in 0..count.min(4) {
        let own = [(); 3].map(|()| fresh(generator, &sort));
        let rng = &mut generator.rng;
        for _ in 0..14 {
            let [x, y, z] = [(); 3].map(|()| rng.choice(&own).unwrap());
            let [s, t] = [(); 2].map(|()| rng.choice(&shared).unwrap());
            let [a, b] =
                if rng.bool() { [&arrays[0], &arrays[1]] } else { [&arrays[1], &arrays[0]] };
            let image = |array: &str, x: &str| match theories.arrays {
                true => format!("(select {array} {x})"),
                false => format!("(g {x})"),
            };
            let mut choices = vec![
                format!("(= {} {s})", image(a, x)),
                format!("(= {} {y})", image(a, &image(b, x))),
                format!("(distinct {} {})", image(a, x), image(b, if rng.bool() { x } else { y })),
                format!("(distinct {} {s})", image(a, x)),
                format!("(or (= {x} {s}) (= {x} {}))", image(a, t)),
            ];
            if theories.integers {
                choices.push(format!("(<= {s} (* {} {x}) (+ {t} {}))", rng.u8(1..3), rng.u8(..3)));
                choices.push(format!("(<= {s} {x} (+ {s} {}))", rng.u8(..3)));
                choices.push(format!("(< {} {})", image(a, x), rng.choice([y, s]).unwrap()));
                choices.push(format!("(= {} {})", image(a, s), image(a, &format!("(+ {s} 1)"))));
            }
            if theories.arrays {
                choices.push(format!("(= {a} (store {b} {x} {y}))"));
                choices.push(format!("(= (store {a} {x} {y}) (store {b} {z} {s}))"));
            }
            if theories.arrays && theories.integers {
                choices.push(format!("(= {a} (store ((as const {array_sort}) {x}) {y} {z}))"));
            }
            offers.push((part, rng.choice(choices).unwrap()));
        }
    }
    generator.rng.shuffle(&mut offers);
    offers
}

pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    text.split(['(', ')', ' ', '\n']).filter(|token| !token.is_empty())
}
