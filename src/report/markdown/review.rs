//! What `diff` and `lint` found in a pull request, as Markdown.

use std::collections::BTreeMap;

use super::inert::{code, code_within};
use super::inline;
use super::links::Links;
use super::section::Section;
use crate::diff::ChangeKind;
use crate::model::Severity;
use crate::review::Review;

const MOST_NAMED: usize = 5;

pub fn coverage(review: &Review) -> Section<'static> {
    let mut changes = BTreeMap::<(ChangeKind, &str), Vec<&str>>::new();
    for change in &review.changes {
        changes.entry((change.change, &change.runner)).or_default().push(&change.name);
    }
    let mut items = Vec::new();
    for ((kind, runner), names) in changes {
        let mut named: Vec<_> =
            names.iter().take(MOST_NAMED).map(|name| code_within(name, 80)).collect();
        if names.len() > MOST_NAMED {
            named.push("…".to_owned());
        }
        let what = kind.describe(names.len());
        let runner = plain_if_harmless(runner);
        items.push(format!("{what} on {runner}: {}", named.join(", ")));
    }
    if let Some(why) = &review.diff_error {
        items.push(format!("could not be compared with its base: {}", code_within(why, 600)));
    }
    Section::list("This change", items)
}

/// A runner's name has been through an artifact.
fn plain_if_harmless(runner: &str) -> String {
    let is_harmless = runner.len() <= 64
        && !runner.starts_with('_')
        && runner.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    if is_harmless { runner.to_owned() } else { code(runner) }
}

pub fn mistakes(review: &Review, links: &dyn Links) -> Section<'static> {
    let errors = review.findings.iter().filter(|finding| finding.severity == Severity::Error);
    let items = errors.map(|finding| match &finding.location {
        Some(location) => format!("{}: {}", inline::place(location, links), code(&finding.text())),
        None => code(&finding.text()),
    });
    Section::list("Mistakes in the manifests", items)
}
