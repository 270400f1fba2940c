//! How a profile's file is stored: as SQLite, or as text that may be gzipped.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use flate2::read::MultiGzDecoder;

use crate::input::{file, text};

pub fn is_database(path: &Path) -> bool {
    let mut magic = [0; 16];
    File::open(path).and_then(|mut opened| opened.read_exact(&mut magic)).is_ok()
        && magic == *b"SQLite format 3\0"
}

/// A file's bytes, unpacked if it is gzipped, as rocprof-compute's are.
pub fn unpacked(path: &Path) -> io::Result<Box<dyn Read>> {
    if path.extension().is_some_and(|extension| extension == "gz") {
        Ok(Box::new(MultiGzDecoder::new(file::open(path)?)))
    } else {
        Ok(Box::new(text::open(path)?))
    }
}
