//! Reads files of any format into one summary.

use std::path::{Path, PathBuf};

use super::format::is_database;
use super::summary::{Summarizer, Summary};
use super::{trace, views};
use crate::error::{Error, Result};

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
