//! Catches a call of `asert` or `prinft`.
//!
//! C takes an undeclared name for a function that is defined elsewhere, and Invar would then
//! assume that it does nothing. That suits `work()` on a slide, but a slip of the keyboard would
//! lose its checks and look proved.

use crate::library::{has_model, modelled_names};
use crate::module::{Module, Outcome, Side};
use crate::syntax::written_name;

/// Shorter names are too often one letter from another by chance.
const SHORTEST: usize = 5;
const LONGEST: usize = 64;
/// Comparing every undeclared name with every function must not take quadratic time.
const MOST_EXAMINED: usize = 100;
const CHECKS: [&str; 4] = ["assert", "assume", "__VERIFIER_assert", "__VERIFIER_assume"];

pub fn refuse_misspelt_calls(module: &Module) -> Outcome<()> {
    let undefined = module.undeclared.iter().map(|&id| &module.routines[id]).filter(|routine| {
        let name = routine.name.as_str();
        routine.body.is_none() && !has_model(name) && !CHECKS.contains(&name)
    });
    for routine in undefined.take(MOST_EXAMINED) {
        let name = written_name(&routine.name);
        if !(SHORTEST..=LONGEST).contains(&name.len()) || crate::library::header_of(&name).is_some()
        {
            continue;
        }
        let own = module.routines.iter().filter(|it| it.side == Side::User && it.body.is_some());
        let mut known =
            own.map(|it| it.name.as_str()).chain(modelled_names().map(|name| -> &str { name }));
        let check = CHECKS.into_iter().find(|check| is_one_slip(&name, check));
        if let Some(meant) = check.or_else(|| known.find(|other| is_slip_inside(&name, other))) {
            let help = format!("did you mean `{meant}`? If not, declare `{name}`");
            return Err(module.error(
                routine.span,
                format!("`{name}` is not declared"),
                Some(help),
            ));
        }
    }
    Ok(())
}

/// A digit is no slip: `unknown1` and `unknown2` are two functions.
fn is_one_slip(name: &str, other: &str) -> bool {
    let letters = |name: &str| name.to_ascii_lowercase().replace(|c: char| c.is_ascii_digit(), "");
    let is_digits_only = !name.eq_ignore_ascii_case(other) && letters(name) == letters(other);
    name.len().abs_diff(other.len()) <= 1
        && !is_digits_only
        && strsim::osa_distance(&name.to_ascii_lowercase(), &other.to_ascii_lowercase()) <= 1
}

/// A change at either end more often makes another word: `print`, `error`, `block`.
fn is_slip_inside(name: &str, other: &str) -> bool {
    let starts_alike =
        name.bytes().zip(other.bytes()).next().is_some_and(|(a, b)| a.eq_ignore_ascii_case(&b));
    starts_alike && !name.starts_with(other) && !other.starts_with(name) && is_one_slip(name, other)
}
