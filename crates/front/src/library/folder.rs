//! The files that are built into Invar. `build.rs` makes these tables.

/// Files with their text, and the names that they define. Both are sorted.
pub struct Folder {
    files: &'static [(&'static str, &'static str)],
    /// The index of a file, and the length and start of the name in its text.
    names: &'static [(u8, u8, u16)],
}

pub static HEADERS: Folder = include!(concat!(env!("OUT_DIR"), "/include.rs"));
pub static MODELS: Folder = include!(concat!(env!("OUT_DIR"), "/models.rs"));

impl Folder {
    pub fn text(&self, file: &str) -> Option<&'static str> {
        let index = self.files.binary_search_by_key(&file, |&(name, _)| name).ok()?;
        Some(self.files[index].1)
    }

    pub fn files(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.files.iter().map(|&(name, _)| name)
    }

    /// The file that defines a name, and the rest of the text after that name.
    pub fn find(&self, name: &str) -> Option<(&'static str, &'static str)> {
        let index = self.names.binary_search_by_key(&name, |entry| self.name(entry)).ok()?;
        let (file, length, start) = self.names[index];
        let (file, text) = self.files[usize::from(file)];
        Some((file, &text[usize::from(start) + usize::from(length)..]))
    }

    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.names.iter().map(|entry| self.name(entry))
    }

    fn name(&self, &(file, length, start): &(u8, u8, u16)) -> &'static str {
        &self.files[usize::from(file)].1[start.into()..][..length.into()]
    }
}
