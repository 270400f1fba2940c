//! What `lint` and `diff` found in a pull request, as handed from their job to the summary's.

use serde::{Deserialize, Serialize};

use crate::diff::Change;
use crate::model::Finding;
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
