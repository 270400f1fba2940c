//! Where in the repository each failure is shown.

use serde_json::{Value, json};

use super::{RepositoryLinks, runner};
use crate::ledger::Ledger;
use crate::model::{Location, counted};
use crate::process::Secrets;
use crate::report::{Group, plain};

/// Each fifty cost a request, and nobody reads further.
const MOST: usize = 500;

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
        let annotate = |group: &Group| {
            let (row, detail) = (group.lead(), group.detail());
            let places = [&detail.location, &row.manifest].into_iter().flatten();
            let location = places.into_iter().find_map(|place| links.in_repository(place))?;
            let others = (group.rows.len() > 1)
                .then(|| format!(", and {}", counted(group.rows.len() - 1, "other")));
            let title = format!(
                "{} {} on {}{}",
                row.name,
                row.status,
                row.runner,
                others.unwrap_or_default()
            );
            let title = plain::line(&secrets.mask(&title), 200);
            // GitHub refuses the whole request for one blank message.
            let message = detail.message.as_ref().map(|it| plain::block(&secrets.mask(it)));
            let mut message = message.filter(|it| !it.trim().is_empty()).unwrap_or(title.clone());
            message.truncate(message.floor_char_boundary(4000));
            Some(Self { location, title, message, gating: row.gating })
        };
        Group::failures(ledger).iter().filter_map(annotate).take(MOST).collect()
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
        runner::annotation(
            level,
            Some(&self.location),
            &format!("{}\n{}", self.title, self.message),
        )
    }
}
