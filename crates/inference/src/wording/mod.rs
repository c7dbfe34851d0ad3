//! Writes sums and formulas as ACSL over the user's names. What has no name there has no text.

mod places;

use invar_ir::{BinaryOp, Declaration, Place, Scalar, TypeId};

use crate::formula::Formula;
use crate::sum::{Atom, AtomId, Sum};
use crate::walk::{State, Walker};

/// Speaks of one point of a function.
#[derive(Clone)]
pub struct Speaker<'a> {
    pub walker: &'a Walker<'a>,
    /// What stands for some atoms, with the types of the pointers among them.
    pub names: Vec<(AtomId, String, Option<TypeId>)>,
    pub point: Point<'a>,
    /// The locals that are visible, which may hide other names.
    pub locals: &'a [Place],
    /// Whether `INT_MAX` and its kin are defined.
    pub has_limits: bool,
}

#[derive(Clone, Copy)]
pub enum Point<'a> {
    Start,
    /// The function returns in one of these states.
    End(&'a [&'a State]),
    Loop(&'a State),
}

const LIMITS: [(i128, &str); 5] = [
    (i32::MIN as i128, "INT_MIN"),
    (i32::MAX as i128, "INT_MAX"),
    (u32::MAX as i128, "UINT_MAX"),
    (i64::MIN as i128, "LLONG_MIN"),
    (i64::MAX as i128, "LLONG_MAX"),
];

/// The name of an integer type.
pub fn type_name(ty: Scalar) -> Option<String> {
    let Scalar::Int { bits, signed } = ty else { return None };
    let names = [(8, "signed char"), (16, "short"), (32, "int"), (64, "long long")];
    let name = names.iter().find(|it| it.0 == bits)?.1;
    Some(if signed {
        name.into()
    } else {
        format!("unsigned {}", name.trim_start_matches("signed "))
    })
}

/// Puts brackets round all but a primary or postfix expression.
fn tight(text: String) -> String {
    if text.starts_with(['-', '*']) { format!("({text})") } else { operand(text) }
}

/// Puts brackets round an expression with a binary operator at its top.
fn operand(text: String) -> String {
    let mut depth = 0;
    let is_loose = text.chars().any(|c| {
        depth += i32::from("([".contains(c)) - i32::from(")]".contains(c));
        depth == 0 && c == ' '
    });
    if is_loose { format!("({text})") } else { text }
}

fn conjunct(text: String) -> String {
    if text.contains("||") { format!("({text})") } else { text }
}

/// One side of a comparison, the operator, and the other side.
type Comparison = (String, &'static str, String);

impl<'a> Speaker<'a> {
    pub fn new(walker: &'a Walker<'a>, point: Point<'a>, has_limits: bool) -> Self {
        Self { walker, names: Vec::new(), point, locals: &[], has_limits }
    }

    fn number(&self, value: i128) -> String {
        let name = LIMITS.iter().find(|it| self.has_limits && it.0 == value);
        name.map_or_else(|| value.to_string(), |it| it.1.into())
    }

    pub fn sum(&self, sum: &Sum) -> Option<String> {
        if self.walker.atoms().base(sum).is_some() {
            return self.pointer(sum);
        }
        let mut parts = Vec::new();
        for is_added in [true, false] {
            for &(atom, factor) in sum.summands.iter().filter(|it| (it.1 > 0) == is_added) {
                let (text, is_product) = (self.atom(atom)?.0, self.is_product(atom));
                let stands_bare = !is_product || factor == 1 || factor == -1 && !parts.is_empty();
                let text = if stands_bare { text } else { format!("({text})") };
                let size = factor.abs();
                parts.push((is_added, if size == 1 { text } else { format!("{size} * {text}") }));
            }
        }
        match sum.constant {
            constant if parts.is_empty() => return Some(self.number(constant)),
            0 => {}
            constant @ 1.. if !parts[0].0 => parts.insert(0, (true, self.number(constant))),
            constant => parts.push((constant > 0, self.number(constant.abs()))),
        }
        let mut text = String::new();
        for (is_added, part) in parts {
            let signs = if text.is_empty() { ["-", ""] } else { [" - ", " + "] };
            text = text + signs[usize::from(is_added)] + &part;
        }
        Some(text)
    }

    fn is_product(&self, id: AtomId) -> bool {
        use BinaryOp::{Divide, Multiply, Remainder};
        self.names.iter().all(|it| it.0 != id)
            && matches!(
                *self.walker.atoms().get(id).0,
                Atom::Binary(Multiply | Divide | Remainder, ..)
            )
    }

    pub fn declared(&self, place: Place) -> Option<&'a Declaration> {
        let program = self.walker.program;
        let own = program.declaration(place)?;
        let parameters = program.functions[self.walker.function].parameters.iter();
        let mut visible = (self.locals.iter().copied())
            .chain(parameters.map(|&it| Place::Variable(it)))
            .chain(program.symbols.globals.iter().copied());
        let meant =
            visible.find(|&it| program.declaration(it).is_some_and(|it| it.name == own.name));
        // A contract can name only what has been declared before it.
        let span = program.functions[self.walker.function].span;
        let is_late = own.span.file == span.file && own.span.start > span.start;
        let is_early_enough = !is_late || !program.symbols.globals.contains(&place);
        (meant == Some(place) && is_early_enough).then_some(own)
    }

    /// Whether a variable or a load, as it is written here, has this value.
    fn is_current(&self, id: AtomId, atom: &Atom) -> bool {
        let is_kept = |state: &State| match *atom {
            Atom::Entry(variable) => self.walker.read(state, variable) == id.into(),
            Atom::Load(ref at, access, _) => self.walker.load(state, at, access) == id.into(),
            _ => true,
        };
        match (self.point, atom) {
            (Point::Start, _) => !matches!(atom, Atom::Load(.., Some(_))),
            (Point::End(_), &Atom::Entry(variable)) if !self.walker.is_global(variable) => true,
            (Point::End(states), _) => states.iter().all(|state| is_kept(state)),
            (Point::Loop(state), _) => is_kept(state),
        }
    }

    fn atom(&self, id: AtomId) -> Option<(String, Option<TypeId>)> {
        if let Some((_, name, c_type)) = self.names.iter().find(|it| it.0 == id) {
            return Some((name.clone(), *c_type));
        }
        let (atom, ty) = self.walker.atoms().get(id);
        if !self.is_current(id, &atom) {
            let earlier = Self { point: Point::Start, names: Vec::new(), ..self.clone() };
            let (text, c_type) = self.walker.atoms().is_given(id).then(|| earlier.atom(id))??;
            let is_end = matches!(self.point, Point::End(_));
            return Some((
                if is_end { format!("\\old({text})") } else { format!("\\at({text}, Pre)") },
                c_type,
            ));
        }
        let text = match *atom {
            Atom::Entry(variable) => {
                let Declaration { name, c_type, .. } = self.declared(Place::Variable(variable))?;
                return Some((name.clone(), Some(*c_type)));
            }
            Atom::Load(ref address, access, _) => {
                return self.scalar(address, access).map(|(text, c_type)| (text, Some(c_type)));
            }
            Atom::Binary(op, ref left, ref right) => {
                let text = format!(
                    "{} {} {}",
                    operand(self.sum(left)?),
                    op.symbol(),
                    operand(self.sum(right)?)
                );
                if self.is_product(id) { text } else { format!("({text})") }
            }
            Atom::Wrapped(ref value) => format!("({}){}", type_name(ty)?, tight(self.sum(value)?)),
            Atom::Choice(ref condition, ref then, ref otherwise) => {
                format!(
                    "({} ? {} : {})",
                    self.formula(condition)?,
                    self.sum(then)?,
                    self.sum(otherwise)?
                )
            }
            Atom::Object(_) | Atom::Fresh(_) | Atom::Unknown(_) => return None,
        };
        Some((text, None))
    }

    fn comparison(&self, formula: &Formula) -> Option<Comparison> {
        let (sum, mut operator) = match formula {
            Formula::AtMost(sum) => (sum, "<="),
            Formula::Zero(sum) => (sum, "=="),
            Formula::NonZero(sum) => (sum, "!="),
            _ => return None,
        };
        let atoms = self.walker.atoms();
        // An equation is solved for the latest atom that it can be.
        let subject = sum.summands.iter().rfind(|it| operator != "<=" && it.1.abs() == 1).copied();
        let sum = &sum.times(subject.map_or(1, |it| it.1));
        // To leave out just one end of a type is to differ from it.
        if let ("<=", &[(atom, factor)]) = (operator, &sum.summands[..])
            && let Some((least, greatest)) = atoms.range(atom)
            && let end = if factor > 0 { greatest } else { least }
            && factor * end + sum.constant == 1
            && LIMITS.iter().any(|it| it.0 == end)
        {
            return Some((self.sum(&atom.into())?, "!=", self.number(end)));
        }
        let (mut left, mut right) = (Sum::default(), Sum::default());
        left.summands.extend(sum.summands.iter().filter(|it| it.1 > 0));
        right.summands.extend(sum.summands.iter().filter(|it| it.1 < 0).map(|it| (it.0, -it.1)));
        let has_both = !left.summands.is_empty() && !right.summands.is_empty();
        match (operator, subject) {
            // A limit of a type stands alone.
            ("<=", _) if has_both && sum.constant < -(1 << 30) => {
                let (terms, is_least) = (sum.shifted(-sum.constant), sum.constant % 2 == 0);
                (left, right) = match is_least {
                    true => (sum.constant.into(), terms.times(-1)),
                    false => (terms, (-sum.constant).into()),
                };
            }
            ("<=", _) if sum.constant == 1 && (has_both || left.summands.is_empty()) => {
                operator = "<"
            }
            (_, Some((atom, _))) => {
                left = atom.into();
                right = &left - sum;
            }
            _ if left.summands.is_empty() => left.constant = sum.constant,
            _ => right.constant = -sum.constant,
        }
        let is_null = atoms.base(&left).is_some() && right == Sum::default();
        Some((
            self.sum(&left)?,
            operator,
            if is_null { "\\null".into() } else { self.sum(&right)? },
        ))
    }

    pub fn formula(&self, formula: &Formula) -> Option<String> {
        match formula {
            Formula::All(parts) => {
                let parts: Vec<String> = self.chains(parts)?.into_iter().map(conjunct).collect();
                Some(parts.join(" && ")).filter(|it| !it.is_empty())
            }
            Formula::Any(parts) => {
                let part = |it: &Formula| {
                    let text = self.formula(it)?;
                    Some(if text.contains("&&") { format!("({text})") } else { text })
                };
                let parts: Option<Vec<_>> = parts.iter().map(part).collect();
                Some(parts?.join(" || ")).filter(|it| !it.is_empty())
            }
            _ => self.chains(std::slice::from_ref(formula))?.pop(),
        }
    }

    /// `conclusion`, under some premises that have their text and some that do not.
    pub fn implication(
        &self,
        mut premises: Vec<String>,
        more: &[Formula],
        conclusion: String,
    ) -> Option<String> {
        premises.extend(self.chains(more)?.into_iter().map(conjunct));
        Some(if premises.is_empty() {
            conclusion
        } else {
            format!("{} ==> {conclusion}", premises.join(" && "))
        })
    }

    /// Whether C reads its text as ACSL does: it is one comparison with a number, or of two values
    /// of one type.
    pub fn is_plain_c(&self, formula: &Formula) -> bool {
        let atoms = self.walker.atoms();
        let is_value = |&(id, factor): &(AtomId, i128)| {
            factor.abs() == 1 && matches!(*atoms.get(id).0, Atom::Entry(_) | Atom::Unknown(_))
        };
        let [sum] = formula.sums()[..] else { return false };
        sum.summands.iter().all(is_value)
            && match sum.summands[..] {
                [_] => true,
                [a, b] => a.1 != b.1 && atoms.ty(a.0) == atoms.ty(b.0) && sum.constant == 0,
                _ => false,
            }
    }

    /// A name for a bound variable that hides no other.
    pub fn unused_name(&self) -> String {
        let program = self.walker.program;
        let parameters = program.functions[self.walker.function].parameters.iter();
        let places = parameters
            .map(|&it| Place::Variable(it))
            .chain(program.symbols.globals.iter().copied());
        let taken: Vec<&str> =
            places.filter_map(|it| Some(program.declaration(it)?.name.as_str())).collect();
        let mut name = String::from("k");
        while taken.contains(&name.as_str()) {
            name.push('k');
        }
        name
    }

    /// The parts of a conjunction, with orders run together: `0 <= i < n`.
    pub fn chains(&self, parts: &[Formula]) -> Option<Vec<String>> {
        let (mut chains, mut others) = (Vec::<Vec<String>>::new(), Vec::new());
        for part in parts {
            let Some((left, operator, right)) = self.comparison(part) else {
                let is_choice = matches!(part, Formula::Any(_));
                others.push(is_choice.then(|| self.formula(part))??);
                continue;
            };
            let mut chain = vec![left, operator.into(), right];
            let links = |a: &[String], b: &[String]| {
                a.last() == b.first() && a[1].starts_with('<') && b[1].starts_with('<')
            };
            if let Some(at) = chains.iter().position(|it| links(it, &chain)) {
                chain.splice(..1, chains.remove(at));
            }
            if let Some(at) = chains.iter().position(|it| links(&chain, it)) {
                chain.extend(chains.remove(at).into_iter().skip(1));
            }
            chains.push(chain);
        }
        let text = |mut chain: Vec<String>| {
            let is_number = |text: &str| {
                text.trim_start_matches('-').bytes().all(|it| it.is_ascii_digit())
                    || LIMITS.iter().any(|it| it.1 == text)
            };
            if chain.len() == 3 && chain[1].starts_with('<') && is_number(&chain[0]) {
                chain[1] = chain[1].replace('<', ">");
                chain.reverse();
            }
            chain.join(" ")
        };
        Some(chains.into_iter().map(text).chain(others).collect())
    }
}
