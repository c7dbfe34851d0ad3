//! The options as the user sees them: each one that is changed is a chip, which can be removed.

use invar_report::{
    CheckKind, DataModel, Domain, Hint, Integers, Options, SubPolyhedra, VariantArray,
};

use crate::words;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Chip {
    pub label: String,
    /// The options with this one back at its default.
    pub without: Options,
}

/// The kinds that have a switch.
pub fn switchable_kinds() -> impl Iterator<Item = CheckKind> {
    CheckKind::VARIANTS.iter().copied().filter(|&kind| kind != CheckKind::Unsupported)
}

pub fn changed<T: Clone>(options: &T, change: impl FnOnce(&mut T)) -> T {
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

/// A product of domains with this one added or taken out, in the order of the menu.
pub fn with_toggled(domains: &[Domain], domain: Domain) -> Vec<Domain> {
    let is_in = |other: &Domain| domains.contains(other) != (*other == domain);
    Domain::VARIANTS.iter().copied().filter(is_in).collect()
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
        subpolyhedra: SubPolyhedra { reduction, hints },
        best_transformers,
        modular,
        as_written,
        no_slice,
        // Each file of rules has a tab instead.
        instrument: _,
        functions,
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
    chip(list("Only in", functions), &|it| it.functions.clear());
    chip(when(*modular && !as_written, "Modular"), &|it| it.modular = false);
    chip(when(*as_written, "As written"), &|it| (it.modular, it.as_written) = (false, false));
    chip(when(!domains.is_empty(), &words::product(domains)), &|it| it.domains.clear());
    let usual = SubPolyhedra::default();
    chip(when(*reduction != usual.reduction, words::reduction(*reduction)), &|it| {
        it.subpolyhedra.reduction = usual.reduction
    });
    for &hint in Hint::VARIANTS.iter().filter(|hint| !hints.contains(hint)) {
        let label = format!("No hints from {}", words::hint(hint).to_lowercase());
        chip(Some(label), &|it| _ = it.subpolyhedra.hints.insert(hint));
    }
    chip(when(*best_transformers, "Best transformers"), &|it| it.best_transformers = false);
    chip(when(*no_slice, "No slicing"), &|it| it.no_slice = false);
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
            (it.modular, it.as_written, it.best_transformers) = (true, true, true);
            it.domains = with_toggled(&[Domain::Segments], Domain::Signs);
            it.subpolyhedra.reduction = invar_report::Reduction::Basis;
            it.subpolyhedra.hints.remove(&Hint::Hulls);
            it.no_slice = true;
            it.functions = vec!["f".into(), "g".into()];
        });
        let mut labels = Vec::new();
        while let Some(Chip { label, without }) = chips(&options).pop() {
            labels.push(label);
            options = without;
        }
        let expected = [
            "Not checked: memory leak",
            "No slicing",
            "Best transformers",
            "No hints from planar hulls",
            "Basis exploration",
            "Signs × segments",
            "As written",
            "Only in `f g`",
            "Start at `f`",
            "Unbounded integers",
        ];
        assert_eq!(labels, expected);
        assert_eq!(options, Options::default());
    }
}
