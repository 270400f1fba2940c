//! What the gate judged and what it said, in one artifact. A follow-up would otherwise spend a
//! request on each shard, of the 1,000 that a repository has in an hour.

use std::path::{Path, PathBuf};

use super::files;
use crate::error::Result;
use crate::github::artifacts::{GATE_FILE, Gate};
use crate::input::stored;
use crate::journal::{self, Results};
use crate::model::{OUTPUT_FORMAT, Verdict};
use crate::review;

/// `plan` is the file of the one that was judged.
pub fn write(
    digest: &Path,
    plan: Option<PathBuf>,
    from: &[PathBuf],
    verdict: Verdict,
) -> Result<()> {
    stored::write(&digest.join(GATE_FILE), &Gate { format: OUTPUT_FORMAT, verdict })?;
    let plans = match plan {
        Some(plan) => vec![plan],
        // A job that plans for itself has its plan only among its results.
        None => Vec::from_iter(Results::files(from, journal::PLAN_FILE)),
    };
    let others = [journal::FILE, review::FILE].map(|name| Results::files(from, name));
    for (number, file) in plans.into_iter().chain(others.into_iter().flatten()).enumerate() {
        let folder = digest.join(number.to_string());
        files::copy(&file, &folder.join(file.file_name().unwrap_or_default()))?;
    }
    Ok(())
}
