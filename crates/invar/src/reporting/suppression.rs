//! Comments that ask not to be told: `// invar: ignore`, with the kinds that it is for or with none.

use invar_base::HashMap;
use invar_ir::Sources;
use invar_report::Location;

const MARK: &str = "invar: ignore";

/// For each line that a comment speaks of, the words after its mark.
pub(super) struct Suppressions<'a>(HashMap<(&'a str, u32), &'a str>);

impl<'a> Suppressions<'a> {
    /// A comment speaks of its own line, or of the next one if it stands alone.
    pub(super) fn new(sources: &'a Sources) -> Self {
        let mut lines = HashMap::default();
        for file in sources.files.iter().filter(|it| !it.is_built_in && it.text.contains(MARK)) {
            for (number, line) in (1..).zip(file.text.lines()) {
                let Some((before, words)) = line.split_once(MARK) else { continue };
                let before = before.trim_end();
                if let Some(code) = before.strip_suffix("//").or(before.strip_suffix("/*")) {
                    let is_alone = code.trim().is_empty();
                    lines.insert((file.name.as_str(), number + u32::from(is_alone)), words);
                }
            }
        }
        Self(lines)
    }

    pub(super) fn covers(&self, location: &Location, kind: &str) -> bool {
        self.0.get(&(location.file.as_str(), location.line)).is_some_and(|words| {
            // A reason may follow a colon.
            let list = words.split([':', '*']).next().unwrap_or_default();
            let mut kinds = list.split([',', ' ', '\t']).filter(|it| !it.is_empty()).peekable();
            kinds.peek().is_none() || kinds.any(|it| it == kind)
        })
    }
}
