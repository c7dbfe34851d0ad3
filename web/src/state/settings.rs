//! The options as the user sees them: each one that is changed is a chip, which can be removed.

use invar_report::{CheckKind, DataModel, Integers, Options, VariantArray};

use crate::words;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chip {
    pub label: String,
    /// The options with this one back at its default.
    pub without: Options,
}

/// The kinds that have a switch. Those of contracts have none, as no program has such a check.
pub fn switchable_kinds() -> impl Iterator<Item = CheckKind> {
    use CheckKind::*;
    let hidden = [Precondition, Postcondition, Invariant, Variant, Behaviors, Assigns, Unsupported];
    CheckKind::VARIANTS.iter().copied().filter(move |kind| !hidden.contains(kind))
}

pub fn changed(options: &Options, change: impl FnOnce(&mut Options)) -> Options {
    let mut options = options.clone();
    change(&mut options);
    options
}

pub fn toggled(options: &Options, kind: CheckKind) -> Options {
    changed(options, |it| {
        if !it.disabled.remove(&kind) {
            it.disabled.insert(kind);
        }
    })
}

pub fn chips(options: &Options) -> Vec<Chip> {
    // Naming every field makes a new option fail to compile until it has a chip.
    let Options {
        property,
        data_model,
        integers,
        entry,
        engine,
        domains,
        disabled,
        scanf_may_fail,
        defines,
        include_paths,
    } = options;
    let mut chips = Vec::new();
    let mut chip = |label: Option<String>, reset: &dyn Fn(&mut Options)| {
        chips.extend(label.map(|label| Chip { label, without: changed(options, reset) }));
    };
    let when = |is_changed: bool, label: &str| is_changed.then(|| label.to_owned());
    let list = |label: &str, items: &[String]| {
        when(!items.is_empty(), &format!("{label} `{}`", items.join(" ")))
    };
    chip(property.map(|it| format!("Only `{it}`")), &|it| it.property = None);
    chip(when(*data_model != DataModel::Lp64, "32-bit (ILP32)"), &|it| {
        it.data_model = DataModel::Lp64
    });
    chip(when(*integers == Integers::Math, "Unbounded integers"), &|it| {
        it.integers = Integers::Machine
    });
    chip(entry.as_ref().map(|it| format!("Start at `{it}`")), &|it| it.entry = None);
    chip(engine.map(|it| format!("{} only", words::engine(it))), &|it| it.engine = None);
    let domains: Vec<String> = domains.iter().map(ToString::to_string).collect();
    chip(list("Domain", &domains), &|it| it.domains.clear());
    chip(when(*scanf_may_fail, "`scanf` may fail"), &|it| it.scanf_may_fail = false);
    chip(list("Macros", defines), &|it| it.defines.clear());
    chip(list("Include from", include_paths), &|it| it.include_paths.clear());
    for &kind in disabled {
        let label = match kind {
            CheckKind::Uninitialized => "Uninitialised values are inputs".into(),
            kind => format!("Not checked: {}", words::failure(kind).to_lowercase()),
        };
        chip(Some(label), &|it| _ = it.disabled.remove(&kind));
    }
    chips
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removing_each_chip_in_turn_gives_the_defaults() {
        let mut options = changed(&toggled(&Options::default(), CheckKind::Leak), |it| {
            (it.integers, it.entry) = (Integers::Math, Some("f".into()));
        });
        let mut labels = Vec::new();
        while let Some(Chip { label, without }) = chips(&options).pop() {
            labels.push(label);
            options = without;
        }
        assert_eq!(labels, ["Not checked: memory leak", "Start at `f`", "Unbounded integers"]);
        assert_eq!(options, Options::default());
    }
}
