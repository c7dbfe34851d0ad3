//! Embeds the built-in headers and models, with sorted tables of the names that they define, so
//! that finding a name costs a binary search and no file is read until it is needed.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Finds the name that a line defines.
type NameIn = fn(&str) -> Option<&str>;

fn main() -> io::Result<()> {
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let tables = [("include", declared_name as NameIn), ("models", defined_name)];
    for (folder, name_in) in tables {
        println!("cargo::rerun-if-changed={folder}");
        let mut files = BTreeMap::new();
        collect(Path::new(folder), "", &mut files)?;
        fs::write(out.join(format!("{folder}.rs")), table(&files, name_in))?;
    }
    Ok(())
}

fn collect(folder: &Path, prefix: &str, files: &mut BTreeMap<String, String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.file_type()?.is_dir() {
            collect(&entry.path(), &format!("{name}/"), files)?;
        } else if name.ends_with(".h") || name.ends_with(".c") {
            files.insert(name, fs::read_to_string(entry.path())?);
        }
    }
    Ok(())
}

/// A `Folder` as Rust source. A name is a range of its file's text, which costs less than a string.
fn table(files: &BTreeMap<String, String>, name_in: NameIn) -> String {
    let (mut source, mut names) = (String::from("Folder { files: &["), BTreeMap::new());
    for (index, (file, text)) in files.iter().enumerate() {
        let _ = write!(source, "({file:?}, {text:?}),");
        for name in text.lines().filter_map(name_in) {
            let start = name.as_ptr().addr() - text.as_ptr().addr();
            // Of several headers, the last in order is the best known: `stdlib.h` after `malloc.h`.
            names.insert(name, format!("({index}, {}, {start}),", name.len()));
        }
    }
    source + "], names: &[" + &names.into_values().collect::<String>() + "] }"
}

fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

fn last_word(text: &str) -> Option<&str> {
    text.trim_end().rsplit(|character| !is_word(character)).next().filter(|word| !word.is_empty())
}

/// The name that a line of a header declares. Each declaration has one line.
fn declared_name(line: &str) -> Option<&str> {
    if let Some(definition) = line.strip_prefix("#define ") {
        return definition.split(|character| !is_word(character)).next();
    }
    let declarator = line.strip_suffix(';')?.rsplit('}').next()?;
    let declarator = declarator
        .strip_prefix("typedef")
        .map_or(declarator, |rest| rest.split_once("(*").map_or(rest, |(_, pointer)| pointer));
    last_word(declarator.split(['(', ')', '[']).next()?)
}

/// The external name whose definition starts on a line of a model, in its first column.
fn defined_name(line: &str) -> Option<&str> {
    let is_internal = ["static ", "extern ", "typedef "].iter().any(|word| line.starts_with(word));
    let is_prototype = line.ends_with(");") && !line.contains('=');
    if !line.starts_with(is_word) || is_internal || is_prototype {
        return None;
    }
    last_word(&line[..line.find(['(', '[', '='])?])
}
