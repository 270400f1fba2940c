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

/// For a path that a test has had its hands on. Opening a FIFO there would never return.
pub fn open_regular(path: &Path) -> io::Result<File> {
    check_regular(path)?;
    open(path)
}

pub fn check_regular(path: &Path) -> io::Result<()> {
    if path.metadata()?.is_file() {
        Ok(())
    } else {
        Err(io::Error::other("it is not a regular file"))
    }
}

/// For a file that a library opens.
pub fn note_reading(path: &Path) {
    debug!("reading {}", portable(path));
}

pub fn pass_over(path: &Path, why: impl Display) {
    debug!("passing over {}: {why}", portable(path));
}
