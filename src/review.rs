//! What `lint` and `diff` found in a pull request, as handed from their job to the summary's.

use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::diff::Change;
use crate::error::{Error, Result};
use crate::input::stored;
use crate::journal::Results;
use crate::model::{Finding, OUTPUT_FORMAT};
use crate::plan::RunOrigin;

pub const FILE: &str = "review.json";

#[derive(Debug, Serialize, Deserialize)]
pub struct Review {
    pub format: u32,
    pub origin: Option<RunOrigin>,
    /// Milliseconds since 1970. Of several attempts' reviews the newest counts.
    pub created: u64,
    pub findings: Vec<Finding>,
    pub changes: Vec<Change>,
    /// Why there are no changes to show, if they could not be worked out.
    pub diff_error: Option<String>,
}

impl Review {
    pub fn new(
        origin: Option<RunOrigin>,
        findings: Vec<Finding>,
        changes: Result<Vec<Change>>,
    ) -> Self {
        let diff_error = changes.as_ref().err().map(Error::to_string);
        let created = stored::timestamp(SystemTime::now());
        let changes = changes.unwrap_or_default();
        Self { format: OUTPUT_FORMAT, origin, created, findings, changes, diff_error }
    }

    /// This run's, among those in `folders`. `pass_over` hears of each that cannot be read.
    pub fn newest(
        folders: &[PathBuf],
        origin: Option<&RunOrigin>,
        pass_over: impl Fn(Error),
    ) -> Option<Self> {
        let mut own = Vec::new();
        for path in Results::files(folders, FILE) {
            match stored::read::<Self>(&path, "review", |_| {}) {
                Ok(review) if review.origin.as_ref() == origin => own.push(review),
                Ok(_) => {}
                Err(error) => pass_over(error),
            }
        }
        own.into_iter().max_by_key(|review| review.created)
    }
}
