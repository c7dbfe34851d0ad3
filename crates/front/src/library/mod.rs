//! The standard library, as models written in C that are parsed when a program needs them.

mod folder;
#[cfg(test)]
mod tests;
mod unmodelled;

use std::collections::hash_map::Entry;
use std::rc::Rc;

use invar_base::HashMap;
use invar_ir::{Sources, UnknownEffect};
use invar_report::Diagnostic;

use crate::syntax::{Environment, Outlined, Unit, built_in_source};
pub(crate) use folder::{HEADERS, MODELS};

/// What the library knows of a name that the program uses and does not define.
#[derive(Clone, Debug)]
pub enum Lookup {
    /// A unit that defines this function or object (`stdin`), and no other external name. It may
    /// define `static` helper functions. What it only declares is an intrinsic, or is found in the
    /// library in turn, and never in the user's files. Objects exist once in a program, however
    /// many copies of a function there are.
    Model(Rc<Unit>),
    /// A standard function with no model.
    Unmodelled {
        effect: UnknownEffect,
        /// The claim of its check: "Invar cannot model threads (`pthread_create`)".
        reason: String,
    },
    NotStandard,
}

/// The models for one program. Each is parsed at most once.
pub struct Library<'a> {
    pub(crate) environment: Environment<'a>,
    files: HashMap<&'static str, Outlined>,
    models: HashMap<String, Rc<Unit>>,
}

impl<'a> Library<'a> {
    pub fn new(environment: &Environment<'a>) -> Self {
        Self { environment: *environment, files: HashMap::default(), models: HashMap::default() }
    }

    /// Finds a name, or its twin without `__builtin_`. The model's file is added to `sources`.
    pub fn look_up(&mut self, name: &str, sources: &mut Sources) -> Lookup {
        let name = canonical_name(name);
        let Some((file, _)) = MODELS.find(name) else { return unmodelled::look_up(name) };
        match self.model(name, file, sources) {
            Ok(unit) => Lookup::Model(unit),
            Err(fault) => Lookup::Unmodelled {
                effect: UnknownEffect::Everything,
                reason: format!("Invar's model of `{name}` is faulty ({fault})"),
            },
        }
    }

    fn model(
        &mut self,
        name: &str,
        file: &'static str,
        sources: &mut Sources,
    ) -> Result<Rc<Unit>, Diagnostic> {
        if let Some(unit) = self.models.get(name) {
            return Ok(unit.clone());
        }
        let outlined = match self.files.entry(file) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let file = built_in_source(sources, file, MODELS.text(file).unwrap_or_default());
                new.insert(Outlined::read(file, sources, &self.environment)?)
            }
        };
        let unit = Rc::new(outlined.model(name, sources)?);
        self.models.insert(name.into(), unit.clone());
        Ok(unit)
    }
}

/// Functions that are another under a second name, in the "C" locale that every program runs in.
const TWINS: &[(&str, &str)] = &[
    ("_Exit", "_exit"),
    ("_IO_getc", "fgetc"),
    ("_IO_putc", "fputc"),
    ("__kmalloc", "kmalloc"),
    ("__strdup", "strdup"),
    ("bcmp", "memcmp"),
    ("finite", "__finite"),
    ("fopen64", "fopen"),
    ("getc", "fgetc"),
    ("isinf", "__isinf"),
    ("isnan", "__isnan"),
    ("putc", "fputc"),
    ("signbitf", "__signbitf"),
    ("signbitl", "__signbitl"),
    ("srandom", "srand"),
    ("strcoll", "strcmp"),
];

/// The name under which the library defines a function: `memcpy` for `__builtin_memcpy`, `scanf`
/// for `__isoc99_scanf`, and for most the name itself.
pub fn canonical_name(name: &str) -> &str {
    let plain = name.strip_prefix("__builtin_").or(name.strip_prefix("__isoc99_")).unwrap_or(name);
    match TWINS.iter().find(|(twin, _)| *twin == plain) {
        Some((_, original)) => original,
        None if MODELS.find(plain).is_some() => plain,
        None => name,
    }
}

pub fn has_model(name: &str) -> bool {
    MODELS.find(canonical_name(name)).is_some()
}

/// Every name that has a model, Invar's own helpers included.
pub fn modelled_names() -> impl Iterator<Item = &'static str> {
    MODELS.names()
}

/// The text of `<contracts.h>`, which any C compiler can include too.
pub fn contracts_header() -> &'static str {
    HEADERS.text("contracts.h").expect("it is built in")
}

/// The built-in header that declares or defines a name: `stdio.h` for `EOF`.
pub fn header_of(name: &str) -> Option<&'static str> {
    Some(match HEADERS.find(name)?.0 {
        "bits/size.h" | "bits/wchar.h" => "stddef.h",
        "bits/exact.h" => "stdint.h",
        "bits/file.h" | "bits/offsets.h" => "stdio.h",
        "bits/mbstate.h" => "wchar.h",
        "tgmath.h" => "math.h",
        header => header,
    })
}
