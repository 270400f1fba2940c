//! What `--verbose` says of files.

use std::fmt::Display;
use std::fs::File;
use std::io;
use std::path::Path;

use tracing::debug;

use crate::model::portable;

pub fn open(path: &Path) -> io::Result<File> {
    note_reading(path);
    File::open(path)
}

/// For a file that a library opens.
pub fn note_reading(path: &Path) {
    debug!("reading {}", portable(path));
}

pub fn pass_over(path: &Path, why: impl Display) {
    debug!("passing over {}: {why}", portable(path));
}
