//! The graph that `--list_content=DOT` prints. The plain listing lacks labels and expected failures.

use std::sync::LazyLock;

use regex::Regex;

use crate::framework::Reply;
use crate::process::Exit;

#[derive(Clone, Default)]
pub struct Case {
    /// Such as `suite/inner/case`.
    pub path: String,
    /// Its own, and those of its suites.
    pub labels: Vec<String>,
    pub is_enabled: bool,
    /// How many of its suites are enabled, from the outermost on.
    pub enabled_suites: usize,
    pub expected_failures: usize,
    has_a_timeout: bool,
    /// The outermost of its suites that has one, which is for all that suite's cases together.
    pub timed_suite: Option<String>,
}

/// A brace, or a unit such as `tu7[shape=Mrecord,color=green,label="name|file(3)|labels: @a @b"];`.
/// Nothing in a label is escaped.
static PART: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?mR)^[{}]$|^tu\d+\[.*?color=(\w+),label="((?s).*?)"\];$"#)
        .expect("the pattern is valid")
});

pub fn parse(reply: &Reply) -> Result<Vec<Case>, String> {
    let mut cases = Vec::new();
    let mut suites = Vec::<Case>::new();
    let mut is_whole = false;
    for part in PART.captures_iter(&reply.report) {
        match (&part[0], suites.last()) {
            // The unit before it is a suite, and not a case.
            ("{", _) => suites.extend(cases.pop()),
            ("}", _) => is_whole = suites.pop().is_none(),
            // The module has no place in a path.
            (text, None) => {
                cases.push(Case { has_a_timeout: text.contains("|timeout="), ..Case::default() });
            }
            (text, Some(suite)) => cases
                .push(unit(&part[2], &part[1] == "green", suite).ok_or_else(|| {
                    format!("its listing has a line that cannot be read: {text}")
                })?),
        }
    }
    if is_whole && reply.answer.exit == Exit::SUCCESS {
        Ok(cases)
    } else {
        Err(format!("its listing is not whole, and it {}", reply.answer.complaint()))
    }
}

/// From its end, since a name may hold a `|` too.
fn unit(label: &str, is_enabled: bool, suite: &Case) -> Option<Case> {
    let (rest, labels) = label.rsplit_once("|labels:").unwrap_or((label, ""));
    let (rest, expected_failures) = rest.rsplit_once("|expected failures=").unwrap_or((rest, "0"));
    let (rest, timeout) = rest.rsplit_once("|timeout=").unwrap_or((rest, ""));
    let (name, _place) = rest.rsplit_once('|')?;
    let own_labels = labels.split(" @").skip(1).map(str::to_owned);
    Some(Case {
        path: if suite.path.is_empty() {
            name.to_owned()
        } else {
            format!("{}/{name}", suite.path)
        },
        labels: suite.labels.iter().cloned().chain(own_labels).collect(),
        is_enabled,
        enabled_suites: suite.enabled_suites + usize::from(suite.is_enabled),
        expected_failures: expected_failures.parse().ok()?,
        has_a_timeout: !timeout.is_empty(),
        timed_suite: suite.timed_suite.clone().or(suite.has_a_timeout.then(|| suite.path.clone())),
    })
}
