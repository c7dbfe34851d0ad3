//! The user's files of C and of rules. There is always one of C, no two share a name, and all lines end in `\n`.

use invar_report::link::{DEFAULT_NAME, MAX_BYTES, MAX_FILES};
use invar_report::{Location, SourceFile};

use crate::catalogue::FIRST_RULES;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Workspace {
    pub files: Vec<SourceFile>,
    /// The names of the files of rules. An old link may have C under a name that ends in `.json`.
    rules: Vec<String>,
    pub open: usize,
    pub is_renaming: bool,
    /// Changes when another program is loaded, which ends the editor's undo histories.
    pub program: u32,
    /// Changes when the text changes other than by typing, so that the editor follows.
    pub rewrites: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FileAction {
    /// The editor's text is now this. It says of which program and file, since it can be a moment
    /// behind the state.
    Edit(u32, SourceFile),
    Open(usize),
    Add,
    AddRules,
    StartRenaming,
    Rename(String),
    Close,
    /// Replaces the files that have these names, and adds the others.
    Merge(Vec<SourceFile>),
}

impl Default for Workspace {
    fn default() -> Self {
        let files = vec![SourceFile::new(DEFAULT_NAME, "")];
        Self { files, rules: Vec::new(), open: 0, is_renaming: false, program: 0, rewrites: 0 }
    }
}

impl Workspace {
    pub fn file(&self) -> &SourceFile {
        &self.files[self.open]
    }

    /// A line of the open file, counting from 1.
    pub fn line(&self, line: u32) -> &str {
        self.file().code.lines().nth((line as usize).saturating_sub(1)).unwrap_or_default()
    }

    pub fn index_of(&self, name: &str) -> Option<usize> {
        self.files.iter().position(|file| file.name == name)
    }

    /// The text at a place, which is empty unless it is in one of the files.
    pub fn text(&self, place: &Location) -> &str {
        let code = self.index_of(&place.file).map_or("", |index| &self.files[index].code);
        &code[stretch(code, place)]
    }

    pub fn has_rules(&self) -> bool {
        !self.rules.is_empty()
    }

    pub fn is_rules(&self, file: &SourceFile) -> bool {
        self.rules.contains(&file.name)
    }

    /// Whether a file holds rules, or monitors that rules name, and so is no part of the program.
    pub fn instruments(&self, file: &SourceFile) -> bool {
        let first = self.files.iter().find(|it| !self.is_rules(it));
        let rules = self.files.iter().filter(|it| self.is_rules(it));
        let mut values = rules.flat_map(|it| it.code.split("\"monitor-file\"").skip(1));
        self.is_rules(file)
            || first.is_some_and(|first| first.name != file.name)
                && values.any(|rest| rest.split('"').nth(1) == Some(&file.name))
    }

    /// The files of the program, and those that instrument it.
    pub fn split(&self) -> (Vec<SourceFile>, Vec<SourceFile>) {
        self.files.iter().cloned().partition(|file| !self.instruments(file))
    }

    /// Whether the open file is all the C there is.
    pub fn is_last_source(&self) -> bool {
        !self.is_rules(self.file()) && self.files.len() == self.rules.len() + 1
    }

    pub fn is_blank(&self) -> bool {
        self.files.iter().all(|file| file.code.trim().is_empty())
    }

    pub fn bytes(&self) -> usize {
        self.files.iter().map(|file| file.code.len()).sum()
    }

    pub fn load(&mut self, files: Vec<SourceFile>, instrument: Vec<SourceFile>, open: usize) {
        let rules = instrument.iter().filter(|file| !file.is_of_monitors());
        let rules = rules.map(|file| file.name.clone()).collect();
        let files = files.into_iter().chain(instrument).map(normalised).collect();
        *self = Self { files, rules, open, program: self.program + 1, ..Self::default() };
    }

    /// Says whether the program changed, or why the action is refused.
    pub fn reduce(&mut self, action: FileAction) -> Result<bool, String> {
        let was_renaming = std::mem::take(&mut self.is_renaming);
        match action {
            FileAction::Edit(program, file) => match self.index_of(&file.name) {
                Some(index) if program == self.program => self.files[index] = file,
                _ => return Ok(false),
            },
            FileAction::Open(index) => {
                self.open = index.min(self.files.len() - 1);
                return Ok(false);
            }
            FileAction::StartRenaming => {
                self.is_renaming = true;
                return Ok(false);
            }
            FileAction::Add => {
                let mut names = (2..).map(|number| format!("file{number}.c"));
                let name = names.find(|name| self.index_of(name).is_none()).unwrap_or_default();
                self.merge(vec![SourceFile::new(name, "")])?;
                self.is_renaming = true;
            }
            FileAction::AddRules => {
                let numbered = (2..).map(|number| format!("rules{number}.json"));
                let mut names = std::iter::once("rules.json".into()).chain(numbered);
                let name = names.find(|name| self.index_of(name).is_none()).unwrap_or_default();
                self.merge(vec![SourceFile::new(name, FIRST_RULES)])?;
            }
            FileAction::Rename(name) => return Ok(was_renaming && self.rename(name.trim())?),
            FileAction::Close if self.is_last_source() => return Ok(false),
            FileAction::Close => {
                let closed = self.files.remove(self.open);
                self.rules.retain(|name| *name != closed.name);
                self.open = self.open.saturating_sub(1);
            }
            FileAction::Merge(files) => self.merge(files)?,
        }
        Ok(true)
    }

    /// One with no files, which must be given some of C.
    pub fn empty() -> Self {
        Self { files: Vec::new(), ..Self::default() }
    }

    fn rename(&mut self, name: &str) -> Result<bool, String> {
        if name.is_empty() || name == self.file().name {
            return Ok(false);
        }
        if self.index_of(name).is_some() {
            return Err(format!("There is already a file named `{name}`."));
        }
        if names_rules(name) && self.is_last_source() {
            return Err(
                "A name that ends in `.json` is for rules. Add another file for them.".into()
            );
        }
        let old = std::mem::replace(&mut self.files[self.open].name, name.into());
        self.rules.retain(|name| *name != old);
        self.rules.extend(names_rules(name).then(|| name.into()));
        Ok(true)
    }

    fn merge(&mut self, files: Vec<SourceFile>) -> Result<(), String> {
        let added = files.iter().filter(|file| self.index_of(&file.name).is_none()).count();
        if self.files.len() + added > MAX_FILES {
            return Err(format!("The playground holds at most {MAX_FILES} files."));
        }
        for file in files.into_iter().map(normalised) {
            self.open = self.index_of(&file.name).unwrap_or(self.files.len());
            match self.files.get_mut(self.open) {
                Some(old) => *old = file,
                None => {
                    self.rules.extend(names_rules(&file.name).then(|| file.name.clone()));
                    self.files.push(file);
                }
            }
        }
        self.rewrites += 1;
        Ok(())
    }
}

pub fn names_rules(name: &str) -> bool {
    name.ends_with(".json")
}

/// The text as the editor will hold it, so that the editor and the worker count lines alike.
fn normalised(SourceFile { name, code }: SourceFile) -> SourceFile {
    let code = invar_report::normalize_source(&code);
    SourceFile { name, code }
}

/// The bytes of the code that a place covers.
fn stretch(code: &str, place: &Location) -> std::ops::Range<usize> {
    let offset = |line: u32, column: u32| {
        let before = code.split_inclusive('\n').take(line.saturating_sub(1) as usize);
        let start: usize = before.map(str::len).sum();
        let letters = code[start..].chars().take_while(|&letter| letter != '\n');
        start + letters.take(column.saturating_sub(1) as usize).map(char::len_utf8).sum::<usize>()
    };
    let start = offset(place.line, place.column);
    start..offset(place.end_line, place.end_column).max(start)
}

/// The code with `text` in the place of a stretch of it.
pub fn replaced(code: &str, place: &Location, text: &str) -> String {
    let stretch = stretch(code, place);
    [&code[..stretch.start], text, &code[stretch.end..]].concat()
}

/// Refuses a file by its size alone, before anything reads it.
pub fn admit(name: &str, bytes: f64) -> Result<(), String> {
    match bytes <= MAX_BYTES as f64 {
        true => Ok(()),
        false => Err(format!("`{name}` is too large: the limit is {} MB.", MAX_BYTES >> 20)),
    }
}

/// Reads a file from the user's disk as UTF-8, as the command line does.
pub fn decode(name: String, bytes: &[u8]) -> Result<SourceFile, String> {
    if bytes.contains(&0) {
        return Err(format!("`{name}` is not C source in UTF-8."));
    }
    Ok(SourceFile::new(name, String::from_utf8_lossy(bytes)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_late_edit_goes_to_its_own_file_and_never_to_another_program() {
        let mut workspace = Workspace::default();
        let edit = FileAction::Edit(workspace.program, SourceFile::new("main.c", "late"));
        assert_eq!(workspace.reduce(FileAction::Add), Ok(true));
        assert_eq!(workspace.reduce(edit.clone()), Ok(true));
        assert_eq!(
            (workspace.files[0].code.as_str(), workspace.file().code.as_str()),
            ("late", "")
        );
        workspace.load(Workspace::default().files, Vec::new(), 0);
        assert_eq!(workspace.reduce(edit), Ok(false));
    }

    #[test]
    fn files_are_added_renamed_and_closed_but_names_stay_distinct_and_one_file_stays() {
        let mut workspace = Workspace::default();
        assert_eq!(workspace.reduce(FileAction::Close), Ok(false));
        assert_eq!(workspace.reduce(FileAction::Add), Ok(true));
        assert!(workspace.reduce(FileAction::Rename("main.c".into())).is_err());
        assert_eq!(workspace.file().name, "file2.c");
        assert_eq!(workspace.reduce(FileAction::StartRenaming), Ok(false));
        assert_eq!(workspace.reduce(FileAction::Rename(" a.h ".into())), Ok(true));
        assert_eq!(workspace.file().name, "a.h");
        assert_eq!(workspace.reduce(FileAction::Close), Ok(true));
        assert_eq!(workspace.files, Workspace::default().files);
    }

    #[test]
    fn a_replacement_counts_characters_and_stays_in_the_text() {
        let at = |line, column, end_line, end_column| {
            let place = Location { file: String::new(), line, column, end_line, end_column };
            replaced("é😀x\nyz\n", &place, "_")
        };
        assert_eq!((at(1, 3, 1, 3), at(1, 2, 2, 2)), ("é😀_x\nyz\n".into(), "é_z\n".into()));
        assert_eq!((at(2, 9, 0, 0), at(7, 1, 7, 1)), ("é😀x\nyz_\n".into(), "é😀x\nyz\n_".into()));
    }

    #[test]
    fn a_file_from_disk_loses_its_bom_and_carriage_returns_and_keeps_its_accents() {
        let file = decode("main.c".into(), b"\xef\xbb\xbf// caf\xe9 \xc3\xa9\r\nint x;\r").unwrap();
        let mut workspace = Workspace::default();
        assert_eq!(workspace.reduce(FileAction::Merge(vec![file])), Ok(true));
        assert_eq!(workspace.files, [SourceFile::new("main.c", "// caf\u{fffd} é\nint x;\n")]);
        assert!(decode("a.out".into(), b"\x7fELF\0").is_err() && admit("big.c", 1e9).is_err());
    }
}
