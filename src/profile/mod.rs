//! Profiler output: collecting it, reading every format into one model, validating and comparing.

mod check;
mod collect;
mod compare;
mod database;
mod rules;
mod scrub;
pub mod slowdown;
mod summary;
mod table;
mod trace;

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

pub use check::{Checked, Checker};
pub use collect::{program, wrap};
pub use compare::{Comparison, compare};
pub use rules::{GpuCategory, Rules};
pub use scrub::keep;
pub use summary::{Kernel, Summary};

use self::summary::Summarizer;
use crate::error::{Error, Result};
use crate::model::Hardware;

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

fn is_database(path: &Path) -> bool {
    let mut magic = [0; 16];
    File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_ok()
        && magic == *b"SQLite format 3\0"
}

/// The files named, and those in the folders named that look like profiles.
pub fn files(paths: &[PathBuf]) -> Vec<PathBuf> {
    let is_profile = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_trace = name.contains("kernel_trace") || name.contains("memory_copy_trace");
        name.ends_with(".db")
            || name.ends_with(".sqlite")
            || name.ends_with(".csv") && (is_trace || trace::is_readable(path))
    };
    let within = |path: &PathBuf| -> Vec<PathBuf> {
        if !path.is_dir() {
            return vec![path.clone()];
        }
        let entries = WalkDir::new(path).sort_by_file_name().into_iter().flatten();
        entries.map(walkdir::DirEntry::into_path).filter(is_profile).collect()
    };
    paths.iter().flat_map(within).collect()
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
