//! Keeps answers on disk between runs: one file for each build of Invar, set of files and options.
//!
//! A cache only saves time, so a file that cannot be read or written is passed over in silence.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use invar::{Cache, Options};

/// Less work than this is quicker done again than kept.
const WORTH_KEEPING: u64 = 2_000_000;
/// The files that were written longest ago go when there are more.
const MOST_FILES: usize = 200;
const EXTENSION: &str = "invar-cache";

pub struct CacheFile {
    path: PathBuf,
    pub cache: Cache,
}

impl CacheFile {
    /// With no `folder`, it is in the user's folder for caches.
    pub fn open(folder: Option<&Path>, files: &[PathBuf], options: &Options) -> Option<Self> {
        let folder =
            folder.map(PathBuf::from).or_else(|| Some(dirs::cache_dir()?.join("invar")))?;
        let (build, mut hasher) =
            (std::env::current_exe().and_then(fs::metadata).ok()?, DefaultHasher::new());
        (build.len(), build.modified().ok()?, std::env::current_dir().ok()?, files, options)
            .hash(&mut hasher);
        let path = folder.join(format!("{:016x}.{EXTENSION}", hasher.finish()));
        let stored = fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        Some(Self { path, cache: stored.unwrap_or_default() })
    }

    pub fn save(&self) {
        if self.cache.statistics().kept_fuel >= WORTH_KEEPING {
            _ = self.write();
        }
    }

    /// The file quotes the user's code, so only they may read it. It appears whole or not at all.
    fn write(&self) -> io::Result<()> {
        let folder = self.path.parent().expect("it was joined to one");
        fs::create_dir_all(folder)?;
        let file = tempfile::NamedTempFile::new_in(folder)?;
        let mut out = BufWriter::new(file.as_file());
        serde_json::to_writer(&mut out, &self.cache)?;
        out.flush()?;
        drop(out);
        file.persist(&self.path)?;

        let paths = fs::read_dir(folder)?.flatten().map(|entry| entry.path());
        let mut ours: Vec<_> =
            paths.filter(|it| it.extension() == Some(EXTENSION.as_ref())).collect();
        if let Some(excess @ 1..) = ours.len().checked_sub(MOST_FILES) {
            ours.sort_by_cached_key(|path| path.metadata().and_then(|it| it.modified()).ok());
            ours[..excess].iter().try_for_each(fs::remove_file)?;
        }
        Ok(())
    }
}
