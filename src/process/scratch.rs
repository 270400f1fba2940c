//! Temporary files for the processes that we start.

use std::cell::{Cell, RefCell};
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::os::is_exhaustion;
use crate::error::{Error, Result};

/// A temporary folder, removed when it is dropped.
pub fn scratch_folder() -> Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new().prefix("wavegate-").tempdir();
    folder.map_err(|cause| Error::writing(&std::env::temp_dir(), cause))
}

/// Names one process's temporary files, and removes them when it is dropped.
pub struct Scratch {
    stem: PathBuf,
    files: RefCell<Vec<PathBuf>>,
    has_folder: Cell<bool>,
}

impl Scratch {
    pub fn new(stem: PathBuf) -> Self {
        Self { stem, files: RefCell::default(), has_folder: Cell::new(false) }
    }

    pub fn stem(&self) -> &Path {
        &self.stem
    }

    pub fn file(&self, extension: &str) -> PathBuf {
        let file = self.stem.with_extension(extension);
        self.files.borrow_mut().push(file.clone());
        file
    }

    /// It has yet to be made.
    pub fn folder(&self) -> PathBuf {
        self.has_folder.set(true);
        self.stem.with_extension("folder")
    }

    /// What the machine has run out of, if one more file cannot be written. A process that meets
    /// the same leaves a report that is cut short, and says nothing.
    pub fn exhaustion(&self) -> Option<io::Error> {
        fs::write(self.file("spare"), [0; 16 << 10]).err().filter(is_exhaustion)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        for file in self.files.get_mut() {
            _ = fs::remove_file(file);
        }
        if self.has_folder.get() {
            _ = fs::remove_dir_all(self.folder());
        }
    }
}
