//! What `lint` and `diff` found in a pull request, as handed from their job to the summary's.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use crate::diff::{Change, ChangeKind};
use crate::error::{Error, Result};
use crate::input::stored;
use crate::journal::Results;
use crate::model::{Finding, OUTPUT_FORMAT, counted};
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

    /// How it makes green easier to get, to follow "this change". `None` if it is known not to.
    pub fn leniency(&self) -> Option<String> {
        if self.diff_error.is_some() {
            return Some("could not be reviewed".to_owned());
        }
        let (mut keys, mut tests) = (BTreeSet::new(), BTreeSet::new());
        for Change { suite, name, change, .. } in &self.changes {
            match change {
                ChangeKind::Weakened => _ = keys.insert(name),
                _ if change.is_lenient() => _ = tests.insert((suite, name)),
                _ => {}
            }
        }
        let mut parts = Vec::new();
        if !tests.is_empty() {
            parts.push(format!("turns off or excuses {}", counted(tests.len(), "test")));
        }
        if !keys.is_empty() {
            parts.push(ChangeKind::Weakened.describe(keys.len()));
        }
        if parts.is_empty() { None } else { Some(parts.join(", and ")) }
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
