//! Random terms as SMT-LIB text, so that the reader and the rewriter are under test too. They reuse
//! their subterms and draw on few symbols, which makes conflicts likely.

use std::fmt;

use fastrand::Rng;

#[derive(Clone, Debug, PartialEq)]
pub enum Sort {
    Bool,
    Int,
    Bits(u32),
    Named,
    Array(Box<(Sort, Sort)>),
}

impl fmt::Display for Sort {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bool => write!(out, "Bool"),
            Self::Int => write!(out, "Int"),
            Self::Bits(width) => write!(out, "(_ BitVec {width})"),
            Self::Named => write!(out, "U"),
            Self::Array(parts) => write!(out, "(Array {} {})", parts.0, parts.1),
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Theories {
    pub named: bool,
    pub integers: bool,
    pub products: bool,
    pub bits: bool,
    pub functions: bool,
    pub arrays: bool,
}

impl Theories {
    /// Each theory alone and each combination, in turn.
    pub fn for_seed(seed: u64) -> Self {
        const MIXES: [&str; 16] = [
            "nf", "i", "if", "na", "ia", "iaf", "b", "ba", "i", "b", "bf", "baf", "ip", "ipfa",
            "nibfa", "b",
        ];
        Self::from_initials(MIXES[(seed % 16) as usize])
    }

    pub fn from_initials(initials: &str) -> Self {
        let has = |letter| initials.contains(letter);
        Self {
            named: has('n'),
            integers: has('i'),
            products: has('p'),
            bits: has('b'),
            functions: has('f'),
            arrays: has('a'),
        }
    }
}

#[derive(Clone)]
pub struct Symbol {
    pub name: String,
    pub parameters: Vec<Sort>,
    pub result: Sort,
}

pub struct Generator {
    pub rng: Rng,
    /// What terms are made of. It must keep a variable of each sort that it starts with.
    pub symbols: Vec<Symbol>,
    /// Terms to use again. Clear it when `symbols` shrinks.
    pub made: Vec<(Sort, String)>,
    theories: Theories,
    sorts: Vec<Sort>,
    has_large_numbers: bool,
}

impl Generator {
    pub fn new(seed: u64, theories: Theories) -> Self {
        let mut rng = Rng::with_seed(seed);
        let mut sorts = Vec::new();
        sorts.extend(theories.named.then_some(Sort::Named));
        sorts.extend(theories.integers.then_some(Sort::Int));
        if theories.bits {
            sorts.push(Sort::Bits(rng.choice([1, 2, 3, 4, 4, 5, 6, 8, 8, 16, 32, 65]).unwrap()));
            sorts.extend(rng.bool().then(|| Sort::Bits(rng.u32(1..5))));
        }
        let scalar = |rng: &mut Rng, sorts: &[Sort]| match rng.u8(..10) {
            0 => Sort::Bool,
            _ => rng.choice(sorts).unwrap().clone(),
        };
        if theories.arrays {
            let scalars = sorts.clone();
            let array =
                Sort::Array((scalar(&mut rng, &scalars), scalar(&mut rng, &scalars)).into());
            sorts.extend(
                (rng.u8(..6) == 0)
                    .then(|| Sort::Array((scalar(&mut rng, &scalars), array.clone()).into())),
            );
            sorts.push(array);
        }
        let mut symbols = Vec::new();
        for sort in sorts.iter().chain([&Sort::Bool]) {
            for _ in 0..rng.u8(2..6) {
                symbols.push(Symbol {
                    name: format!("v{}", symbols.len()),
                    parameters: vec![],
                    result: sort.clone(),
                });
            }
        }
        for _ in 0..if theories.functions { rng.u8(1..4) } else { 0 } {
            let parameters = (0..rng.u8(1..3)).map(|_| scalar(&mut rng, &sorts)).collect();
            symbols.push(Symbol {
                name: format!("f{}", symbols.len()),
                parameters,
                result: scalar(&mut rng, &sorts),
            });
        }
        Self {
            has_large_numbers: rng.u8(..4) == 0,
            rng,
            symbols,
            made: Vec::new(),
            theories,
            sorts,
        }
    }

    pub fn declarations(&self) -> String {
        let declare = |Symbol { name, parameters, result }: &Symbol| {
            let parameters: Vec<String> = parameters.iter().map(Sort::to_string).collect();
            format!("(declare-fun {name} ({}) {result})\n", parameters.join(" "))
        };
        "(declare-sort U 0)\n".to_owned() + &self.symbols.iter().map(declare).collect::<String>()
    }

    pub fn any_sort(&mut self) -> Sort {
        self.rng.choice(&self.sorts).unwrap().clone()
    }

    /// A clause of up to three literals, or now and then any formula.
    pub fn constraint(&mut self) -> String {
        if self.rng.u8(..5) == 0 {
            return self.term(&Sort::Bool, 4);
        }
        let literals: Vec<String> =
            (0..self.rng.choice([1, 1, 2, 2, 3]).unwrap()).map(|_| self.literal()).collect();
        format!("(or {})", literals.join(" "))
    }

    pub fn literal(&mut self) -> String {
        let depth = self.rng.u32(0..4);
        let atom = self.atom(depth);
        if self.rng.u8(..5) < 2 { format!("(not {atom})") } else { atom }
    }

    fn pick<'a>(&mut self, names: &'a str) -> &'a str {
        self.rng.choice(names.split(' ').collect::<Vec<_>>()).unwrap()
    }

    fn apply(&mut self, head: &str, sorts: &[&Sort], depth: u32) -> String {
        let arguments: Vec<String> = sorts.iter().map(|sort| self.term(sort, depth)).collect();
        format!("({head} {})", arguments.join(" "))
    }

    fn atom(&mut self, depth: u32) -> String {
        let sort = self.any_sort();
        let head = self.pick(match sort {
            Sort::Int => "= = = distinct <= <= < >= >",
            Sort::Bits(_) => "= = = = distinct bvult bvule bvugt bvuge bvslt bvsle bvsgt bvsge",
            _ => "= = = distinct",
        });
        let count = if head == "distinct" { self.rng.usize(2..5) } else { 2 };
        self.apply(head, &vec![&sort; count], depth)
    }

    pub fn term(&mut self, sort: &Sort, depth: u32) -> String {
        let earlier: Vec<&String> =
            self.made.iter().filter(|(made, _)| made == sort).map(|(_, text)| text).collect();
        if !earlier.is_empty() && self.rng.u8(..4) == 0 {
            return self.rng.choice(earlier).unwrap().clone();
        }
        if depth == 0 || self.rng.u8(..5) == 0 {
            return self.leaf(sort);
        }
        let text = self.compound(sort, depth - 1);
        if text.len() < 200 {
            self.made.push((sort.clone(), text.clone()));
        }
        text
    }

    fn leaf(&mut self, sort: &Sort) -> String {
        let fits = |symbol: &&Symbol| symbol.result == *sort && symbol.parameters.is_empty();
        let variables: Vec<String> =
            self.symbols.iter().filter(fits).map(|symbol| symbol.name.clone()).collect();
        match (sort, self.rng.choice(variables)) {
            (Sort::Int, _) if self.rng.u8(..4) == 0 => self.integer(),
            (Sort::Bits(width), variable) if variable.is_none() || self.rng.u8(..4) == 0 => {
                let top = 1u128 << (width - 1);
                let (any, power) = (self.rng.u128(..2 * top), 1 << self.rng.u32(..width));
                let value = self
                    .rng
                    .choice([0, 1, top, top - 1, 2 * top - 1, any, any, power, power - 1])
                    .unwrap();
                format!("(_ bv{value} {width})")
            }
            (_, variable) => variable.unwrap(),
        }
    }

    fn integer(&mut self) -> String {
        let value = match self.rng.u8(..8) {
            0 if self.has_large_numbers => {
                (1i128 << self.rng.choice([8, 31, 32, 63, 64]).unwrap()) - self.rng.i128(0..2)
            }
            1 if self.has_large_numbers => self.rng.i128(0..1000),
            _ => self.rng.i128(0..6),
        };
        if self.rng.u8(..3) == 0 { format!("(- {value})") } else { value.to_string() }
    }

    fn compound(&mut self, sort: &Sort, depth: u32) -> String {
        let functions: Vec<Symbol> = self
            .symbols
            .iter()
            .filter(|symbol| symbol.result == *sort && !symbol.parameters.is_empty())
            .cloned()
            .collect();
        let arrays: Vec<Sort> = self
            .sorts
            .iter()
            .filter(|array| matches!(array, Sort::Array(parts) if parts.1 == *sort))
            .cloned()
            .collect();
        match (self.rng.u8(..10), self.rng.choice(functions), self.rng.choice(arrays)) {
            (0, ..) => return self.apply("ite", &[&Sort::Bool, sort, sort], depth),
            (1..=3, Some(function), _) => {
                return self.apply(
                    &function.name,
                    &function.parameters.iter().collect::<Vec<_>>(),
                    depth,
                );
            }
            (4..=6, _, Some(ref array @ Sort::Array(ref parts))) => {
                return self.apply("select", &[array, &parts.0], depth);
            }
            _ => {}
        }
        match sort {
            Sort::Bool => match self.pick("not and or => xor = atom atom atom atom") {
                "atom" => self.atom(depth),
                "not" => self.apply("not", &[sort], depth),
                head => {
                    let count = self.rng.usize(2..4);
                    self.apply(head, &vec![sort; count], depth)
                }
            },
            Sort::Int => self.arithmetic(depth),
            Sort::Bits(width) => self.bit_vector(*width, depth),
            Sort::Named => self.leaf(sort),
            Sort::Array(parts) if self.rng.u8(..8) == 0 && parts.0 != Sort::Named => {
                self.apply(&format!("(as const {sort})"), &[&parts.1], 0)
            }
            Sort::Array(parts) => self.apply("store", &[sort, &parts.0, &parts.1], depth),
        }
    }

    fn arithmetic(&mut self, depth: u32) -> String {
        let int = &Sort::Int;
        match self.pick("+ + + - - * * * div mod abs") {
            "abs" if self.rng.bool() => self.apply("abs", &[int], depth),
            "abs" => self.apply("-", &[int], depth),
            head @ ("*" | "div" | "mod") if !self.theories.products || self.rng.bool() => {
                let constant = self.integer();
                let constant = if matches!(&*constant, "0" | "(- 0)") { "2" } else { &constant };
                format!("({head} {} {constant})", self.term(int, depth))
            }
            head => self.apply(head, &[int, int], depth),
        }
    }

    fn bit_vector(&mut self, width: u32, depth: u32) -> String {
        let (sort, part) = (&Sort::Bits(width), self.rng.u32(1..=width));
        let (low, rest) = (&Sort::Bits(part), width - part);
        match self.rng.u8(..16) {
            0 | 1 => {
                let head = self.pick("bvnot bvneg");
                self.apply(head, &[sort], depth)
            }
            2..=4 => {
                let wide = self.sorts.iter().filter_map(|sort| {
                    if let Sort::Bits(wide) = sort { Some(*wide) } else { None }
                });
                let wide = wide.filter(|&wide| wide > width).max().unwrap_or(width + part.min(4));
                let from = self.rng.u32(..=wide - width);
                self.apply(
                    &format!("(_ extract {} {from})", from + width - 1),
                    &[&Sort::Bits(wide)],
                    depth,
                )
            }
            5 | 6 if rest > 0 => self.apply("concat", &[&Sort::Bits(rest), low], depth),
            7 => {
                let head = format!("(_ {} {rest})", self.pick("zero_extend sign_extend"));
                self.apply(&head, &[low], depth)
            }
            8 if rest > 0 && width.is_multiple_of(part) => {
                self.apply(&format!("(_ repeat {})", width / part), &[low], depth)
            }
            8 if width == 1 => self.apply("bvcomp", &[sort, sort], depth),
            8 => {
                let head = format!("(_ {} {part})", self.pick("rotate_left rotate_right"));
                self.apply(&head, &[sort], depth)
            }
            // Wide multipliers and dividers would take either solver long.
            9..=11 if width <= 8 || self.rng.u8(..20) == 0 => {
                let head = self.pick("bvmul bvmul bvmul bvudiv bvurem bvsdiv bvsrem bvsmod");
                self.apply(head, &[sort, sort], depth)
            }
            _ => {
                let head = self.pick("bvadd bvadd bvadd bvsub bvsub bvand bvand bvor bvor bvxor bvnand bvnor bvxnor bvshl bvlshr bvashr");
                self.apply(head, &[sort, sort], depth)
            }
        }
    }
}
