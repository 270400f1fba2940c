//! Profiler output: collecting it, reading every format into one model, validating and comparing.

mod check;
mod collect;
mod compare;
mod database;
mod files;
mod rules;
mod scratch;
mod scrub;
pub mod slowdown;
mod summary;
mod sysinfo;
mod table;
mod trace;
mod views;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::read::MultiGzDecoder;

pub use check::{Checked, Checker};
pub use collect::{program, wrap};
pub use compare::{Comparison, compare};
pub use files::files;
pub use rules::{GpuCategory, Rules};
pub use scrub::keep;
pub use summary::{Kernel, Summary};

use self::summary::Summarizer;
use crate::error::{Error, Result};
use crate::input::text;
use crate::model::Hardware;

const UNNAMED: &str = "(unnamed)";

/// One launch of a kernel. Times are nanoseconds.
#[derive(Debug, Default)]
struct Dispatch<'a> {
    name: &'a str,
    start: u64,
    end: u64,
    queue: Option<u64>,
    stream: Option<u64>,
    /// In work-items, not blocks.
    grid: Dimensions,
    workgroup: Dimensions,
    vector_registers: Option<u64>,
    scalar_registers: Option<u64>,
    lds: Option<u64>,
    scratch: Option<u64>,
}

/// A launch's size along each axis that the profiler records.
#[derive(Clone, Copy, Debug, Default)]
struct Dimensions {
    x: Option<u64>,
    y: Option<u64>,
    z: Option<u64>,
}

#[derive(Debug)]
struct Transfer<'a> {
    /// Such as `HOST_TO_DEVICE`.
    direction: &'a str,
    start: u64,
    end: u64,
    bytes: Option<u64>,
}

/// Readers stream into one of these, so no file is ever held whole.
trait Sink {
    fn dispatch(&mut self, dispatch: &Dispatch) -> Result<(), String>;
    fn transfer(&mut self, transfer: &Transfer) -> Result<(), String>;
    fn machine(&mut self, hardware: Hardware);
}

fn elapsed(start: u64, end: u64) -> Result<u64, String> {
    end.checked_sub(start)
        .ok_or_else(|| format!("a record ends at {end}, before its start {start}"))
}

fn is_database(path: &Path) -> bool {
    let mut magic = [0; 16];
    File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *b"SQLite format 3\0"
}

/// A file's bytes, unpacked if it is gzipped, as rocprof-compute's are.
fn unpacked(path: &Path) -> io::Result<Box<dyn Read>> {
    if path.extension().is_some_and(|extension| extension == "gz") {
        Ok(Box::new(MultiGzDecoder::new(File::open(path)?)))
    } else {
        Ok(Box::new(text::open(path)?))
    }
}

/// All that the readable files hold, and an error for each of the others.
pub fn summarize(files: &[PathBuf]) -> (Summary, Vec<Error>) {
    let mut total = Summary::default();
    let mut errors = Vec::new();
    for file in files {
        match summarize_file(file) {
            Ok(summary) => total.absorb(&summary),
            Err(cause) => errors.push(Error::reading(file, cause)),
        }
    }
    (total, errors)
}

fn summarize_file(file: &Path) -> Result<Summary, String> {
    let mut summarizer = Summarizer::default();
    if is_database(file) {
        views::read(file, &mut summarizer)?;
    } else {
        trace::read(file, &mut summarizer)?;
    }
    Ok(summarizer.finish())
}
