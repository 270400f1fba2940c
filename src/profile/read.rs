//! Reads files of any format into one summary.

use std::path::{Path, PathBuf};

use super::format::is_database;
use super::summary::{Summarizer, Summary};
use super::{trace, views};
use crate::error::{Error, Result};

#[derive(Default)]
pub struct Reading {
    /// All that the readable files hold.
    pub summary: Summary,
    /// One for each of the other files.
    pub errors: Vec<Error>,
}

pub fn summarize(files: &[PathBuf]) -> Reading {
    let mut reading = Reading::default();
    for file in files {
        match summarize_file(file) {
            Ok(summary) => reading.summary.absorb(&summary),
            Err(cause) => reading.errors.push(Error::reading(file, cause)),
        }
    }
    reading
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
