//! Where a plan runs less than it seems to. `resolve` finds the gaps that only binaries can show.

use std::collections::BTreeSet;
use std::fmt;

use super::options::Options;
use super::stored::{JobPlan, Plan};
use crate::error::nearest;
use crate::project::Project;

pub enum Gap {
    /// The suite defines the selected tier, and no test belongs to it.
    EmptyTier {
        suite: String,
        runner: String,
    },
    NoTests {
        suite: String,
        runner: String,
    },
    Unmatched {
        /// Such as "the filter `typo`".
        what: String,
        help: Option<String>,
    },
    TooFewGpus,
}

/// Those that planning has already found.
pub fn gaps_in_manifests(plan: &Plan, planned: &JobPlan) -> Vec<Gap> {
    if plan.allow_empty {
        return Vec::new();
    }
    let gap = |suite: &String| Gap::EmptyTier {
        suite: suite.clone(),
        runner: planned.runner.name.clone(),
    };
    planned.empty_tiers.iter().map(gap).collect()
}

/// A warning for each `--exclude-tag` that no entry has, for a plan that has asked no binary.
pub fn exclusions_of_no_entry(project: &Project, options: &Options) -> Vec<String> {
    let excluded = &options.selection.exclude_tags;
    if excluded.is_empty() || options.allow_empty || project.entries().next().is_none() {
        return Vec::new();
    }
    warn_of_unknown(excluded, &project.tags(), |tag| {
        format!("no manifest has the excluded tag `{tag}`, so only a binary's tags can match it")
    })
}

pub fn warn_of_unknown(
    tags: &[String],
    known: &BTreeSet<String>,
    complaint: fn(&str) -> String,
) -> Vec<String> {
    let mut warnings = Vec::new();
    for tag in tags.iter().filter(|tag| !known.contains(*tag)) {
        let mut warning = complaint(tag);
        if let Some(near) = nearest(tag, known.iter().map(String::as_str)) {
            warning += &format!("; did you mean `{near}`?");
        }
        warnings.push(warning);
    }
    warnings
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const REMEDY: &str = "--allow-empty permits that";
        match self {
            Self::EmptyTier { suite, runner } => {
                write!(
                    f,
                    "suite {suite} on {runner}: the tier's levels, tags or patterns match no test; {REMEDY}"
                )
            }
            Self::NoTests { suite, runner } => {
                write!(f, "suite {suite} on {runner}: nothing passed, as its binaries list no test")
            }
            Self::TooFewGpus => {
                write!(f, "every selected test needs more GPUs than its machine has; {REMEDY}")
            }
            Self::Unmatched { what, help } => {
                write!(f, "{what} matched no test in any binary; {REMEDY}")?;
                match help {
                    Some(help) => write!(f, "; {help}"),
                    None => Ok(()),
                }
            }
        }
    }
}
