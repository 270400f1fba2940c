//! Profiler output: collecting it, reading every format into one model, validating and comparing.

mod check;
mod collect;
mod compare;
mod database;
mod files;
mod rules;
mod scrub;
pub mod slowdown;
mod summary;
mod table;
mod trace;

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
    grid: [Option<u64>; 3],
    workgroup: [Option<u64>; 3],
    vector_registers: Option<u64>,
    scalar_registers: Option<u64>,
    lds: Option<u64>,
    scratch: Option<u64>,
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
    Ok(match path.extension().is_some_and(|it| it == "gz") {
        true => Box::new(MultiGzDecoder::new(File::open(path)?)),
        false => Box::new(text::open(path)?),
    })
}

/// All that the readable files hold, and an error for each of the others.
pub fn summarize(files: &[PathBuf]) -> (Summary, Vec<Error>) {
    let (mut all, mut errors) = (Summary::default(), Vec::new());
    for file in files {
        let mut summarizer = Summarizer::default();
        let read = match is_database(file) {
            true => database::read(file, &mut summarizer),
            false => trace::read(file, &mut summarizer),
        };
        match read {
            Ok(()) => all.absorb(&summarizer.finish()),
            Err(cause) => errors.push(Error::reading(file, cause)),
        }
    }
    (all, errors)
}
