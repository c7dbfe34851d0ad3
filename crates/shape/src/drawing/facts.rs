//! Says what is known of a state's integers and lengths, in the user's names.

use invar_lattices::{INFINITY, Interval};

use crate::numbers::{Facts, Number, Range};

/// A number that has been named, less multiples of those before it.
struct Row {
    rest: Number,
    /// `rest`, as a multiple of each name.
    factors: Vec<i128>,
}

/// Expresses each number by those that were named before it, by Gaussian elimination.
pub struct Relations<'a> {
    facts: &'a Facts,
    names: Vec<String>,
    rows: Vec<Row>,
}

impl<'a> Relations<'a> {
    pub fn new(facts: &'a Facts) -> Self {
        Self { facts, names: Vec::new(), rows: Vec::new() }
    }

    /// The number in terms of earlier ones. If there are no such terms, it gets the name.
    pub fn express(&mut self, name: &str, number: &Number) -> Option<String> {
        if let Some(value) = self.facts.value(number) {
            return Some(value.to_string());
        }
        let (mut rest, mut factors) = (self.facts.resolve(number), vec![0; self.names.len()]);
        for row in &self.rows {
            let (pivot, unit) = row.rest.terms()[0];
            let own = rest.terms().iter().find(|term| term.0 == pivot).map_or(0, |term| term.1);
            if let Some(less) = rest.plus(-(own / unit), &row.rest).filter(|_| own % unit == 0) {
                rest = less;
                for (factor, theirs) in factors.iter_mut().zip(&row.factors) {
                    *factor = theirs.saturating_mul(own / unit).saturating_add(*factor);
                }
            }
        }
        if let Some(constant) = rest.as_constant() {
            return Some(self.sum(&factors, constant));
        }
        factors.iter_mut().for_each(|factor| *factor = factor.saturating_neg());
        factors.push(1);
        self.names.push(name.into());
        self.rows.push(Row { rest, factors });
        None
    }

    fn sum(&self, factors: &[i128], constant: i128) -> String {
        let named = factors.iter().copied().zip(self.names.iter().map(String::as_str));
        let terms = named.chain([(constant, "")]).filter(|term| term.0 != 0);
        let (added, taken): (Vec<_>, Vec<_>) = terms.partition(|term| term.0 > 0);
        let mut text = String::new();
        for (factor, name) in added.into_iter().chain(taken) {
            text += match (factor < 0, text.is_empty()) {
                (true, true) => "-",
                (true, false) => " - ",
                (false, true) => "",
                (false, false) => " + ",
            };
            text += &match (factor.unsigned_abs(), name) {
                (size, "") => size.to_string(),
                (1, _) => name.into(),
                (size, _) => format!("{size} * {name}"),
            };
        }
        text
    }
}

/// What a range says of a name that its type, with the range `all`, does not.
pub fn bounds(name: &str, range: Range, all: Interval) -> Option<String> {
    let (low, high) = (range.hull().low(), range.hull().high());
    // A bound next to the type's own only comes of an overflow check or a strict comparison.
    let slack = if all.high() > u16::MAX.into() { 8 } else { 0 };
    let has_low = low > all.low() && (all.low() == 0 || low > all.low() + slack);
    let hull = match (has_low, high < all.high() - slack) {
        _ if low == high => Some(format!("{name} == {low}")),
        (true, true) => Some(format!("{low} <= {name} <= {high}")),
        (true, false) => Some(format!("{name} >= {low}")),
        (false, true) => Some(format!("{name} <= {high}")),
        (false, false) => None,
    };
    let parts: Vec<_> =
        hull.into_iter().chain(range.holes().map(|it| format!("{name} != {it}"))).collect();
    (!parts.is_empty()).then(|| parts.join(" && "))
}

/// `2 or more`, `1 to 5`.
pub fn amount(count: Interval) -> String {
    match (count.low().max(0), count.high()) {
        (low, high) if low == high => low.to_string(),
        (low, high) if high == INFINITY || high >= i32::MAX as i128 / 2 => format!("{low} or more"),
        (low, high) => format!("{low} to {high}"),
    }
}
