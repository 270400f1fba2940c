//! Where in the repository each failure is shown.

use serde_json::{Value, json};

use super::{RepositoryLinks, runner};
use crate::ledger::Ledger;
use crate::model::{Location, counted};
use crate::process::Secrets;
use crate::report::{Group, plain, whereabouts};

/// Each fifty cost a request, and nobody reads further.
const MOST_ANNOTATIONS: usize = 500;
const MOST_TITLE_CHARS: usize = 200;
const MOST_MESSAGE_BYTES: usize = 4000;

#[derive(Debug)]
pub struct Annotation {
    location: Location,
    title: String,
    message: String,
    gating: bool,
}

impl Annotation {
    /// One for each cause: on its source line where that is in the repository, and otherwise on
    /// the test's line in its manifest.
    pub fn all(ledger: &Ledger, links: &RepositoryLinks, secrets: &Secrets) -> Vec<Self> {
        Group::failures(ledger)
            .iter()
            .filter_map(|group| Self::of(group, links, secrets))
            .take(MOST_ANNOTATIONS)
            .collect()
    }

    fn of(group: &Group, links: &RepositoryLinks, secrets: &Secrets) -> Option<Self> {
        let row = group.lead();
        let detail = group.detail();
        let in_repository = |place: &Option<Location>| links.in_repository(place.as_ref()?);
        let location = in_repository(&detail.location).or_else(|| in_repository(&row.manifest))?;

        let mut title = format!("{} {} on {}", row.title(), row.status, whereabouts(row));
        if group.rows.len() > 1 {
            title += &format!(", and {}", counted(group.rows.len() - 1, "other"));
        }
        let title = plain::line(&secrets.mask(&title), MOST_TITLE_CHARS);

        let mut message =
            plain::block(&secrets.mask(detail.message.as_deref().unwrap_or_default()));
        // GitHub refuses the whole request for one blank message.
        if message.trim().is_empty() {
            message.clone_from(&title);
        }
        message.truncate(message.floor_char_boundary(MOST_MESSAGE_BYTES));
        Some(Self { location, title, message, gating: row.gating })
    }

    pub(super) fn json(&self) -> Value {
        json!({
            "path": self.location.file,
            "start_line": self.location.line.max(1),
            "end_line": self.location.line.max(1),
            "annotation_level": if self.gating { "failure" } else { "warning" },
            "title": self.title,
            "message": self.message,
        })
    }

    /// For the job's log, where there is no check run to carry it.
    pub fn workflow_command(&self) -> String {
        let level = if self.gating { "error" } else { "warning" };
        let message = format!("{}\n{}", self.title, self.message);
        runner::annotation(level, Some(&self.location), &message)
    }
}
