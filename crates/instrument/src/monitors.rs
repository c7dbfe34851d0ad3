//! The C of a document's monitors, and the way from a place in it back into the JSON.

use invar_report::{Location, SourceFile};
use jsonc_parser::common::Range;

use crate::json::{Document, Fields, Json, Outcome};

/// For each line of the C, where each character and then its end are in the JSON.
pub struct Origins(Vec<Vec<u32>>);

impl Origins {
    pub fn range(&self, location: &Location) -> Range {
        let offset = |line: u32, column: u32| {
            let line = self.0.get(line as usize - 1).or(self.0.last())?;
            line.get(column as usize - 1).or(line.last()).map(|&offset| offset as usize)
        };
        let start = offset(location.line, location.column).unwrap_or(0);
        Range::new(start, offset(location.end_line, location.end_column).unwrap_or(start))
    }
}

/// The path of the C file that a file of rules names for its monitors.
pub fn monitor_file(rules: &SourceFile) -> Option<String> {
    Some(beside(&rules.name, &Document::new(rules).top_level_text("monitor-file")?))
}

fn beside(rules: &str, name: &str) -> String {
    let folder = rules.rfind('/').filter(|_| !name.starts_with('/')).map_or("", |at| &rules[..=at]);
    format!("{folder}{name}")
}

/// `given` are the files that came with the rules.
pub fn read(
    top: Fields,
    given: &[SourceFile],
    read: &dyn Fn(&str) -> Option<String>,
) -> Outcome<(SourceFile, Option<Origins>)> {
    let rules = top.whole.document.name();
    let Some(named) = top.get("monitor-file") else {
        let (code, origins) = inline(top.get("monitors"))?;
        return Ok((SourceFile::new(format!("{rules} (monitors)"), code), Some(origins)));
    };
    top.forbid(&["monitors"], "cannot be given beside `monitor-file`")?;
    let path = beside(rules, named.text()?);
    if !path.ends_with(".c") {
        return named.refuse("the name of a file of monitors must end in `.c`", None);
    }
    // A link keeps no folders.
    let last_part = path.rsplit('/').next().unwrap_or_default();
    let find = |name| given.iter().find(|file| file.name == name).cloned();
    let from_disk = || read(&path).map(|code| SourceFile::new(&path, code));
    match find(&*path).or_else(from_disk).or_else(|| find(last_part)) {
        Some(file) => Ok((file, None)),
        None => {
            let help = "put it beside the rules, or write its lines under `monitors`";
            named.refuse(format!("cannot read `{path}`"), Some(help.into()))
        }
    }
}

/// Each string ends a line.
fn inline(strings: Option<Json>) -> Outcome<(String, Origins)> {
    let (mut code, mut lines, mut line) = (String::new(), Vec::new(), Vec::new());
    for string in strings.into_iter().flat_map(Json::each) {
        let (written, mut offset) = (string.document.text().as_bytes(), string.range().start + 1);
        for character in string.text()?.chars().chain(['\n']) {
            // The front end would drop these, and count positions without them.
            if !matches!(character, '\r' | '\u{feff}') {
                code.push(character);
                line.push(offset as u32);
            }
            if character == '\n' {
                lines.push(std::mem::take(&mut line));
            }
            offset += match written.get(offset..) {
                Some([b'\\', b'u', ..]) => r"\u0000".len() * character.len_utf16(),
                Some([b'\\', ..]) => r"\n".len(),
                _ => character.len_utf8(),
            };
        }
    }
    Ok((code, Origins(lines)))
}
