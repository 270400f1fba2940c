//! The graph that `--list_content=DOT` prints. The plain listing lacks labels and expected failures.

use crate::framework::Reply;
use crate::process::Exit;

#[derive(Clone, Default)]
pub struct Case {
    /// Such as `suite/inner/case`.
    pub path: String,
    /// Its own, and those of its suites.
    pub labels: Vec<String>,
    pub is_enabled: bool,
    pub expected_failures: usize,
}

pub fn parse(reply: &Reply) -> Result<Vec<Case>, String> {
    let mut cases = Vec::new();
    let mut suites = Vec::<Case>::new();
    let mut is_whole = false;
    for line in reply.report.lines() {
        match line {
            // The unit before it is a suite, and not a case.
            "{" => suites.extend(cases.pop()),
            "}" => is_whole = suites.pop().is_none(),
            _ => cases.extend(unit(line, suites.last())),
        }
    }
    if is_whole && reply.answer.exit == Exit::SUCCESS {
        Ok(cases)
    } else {
        Err(format!("its listing is not whole, and it {}", reply.answer.complaint()))
    }
}

/// From `tu7[shape=Mrecord,color=green,label="name|file(3)|expected failures=1|labels: @a @b"];`.
fn unit(line: &str, suite: Option<&Case>) -> Option<Case> {
    let (looks, label) = line.strip_suffix("\"];")?.split_once(",label=\"")?;
    // The module has no place in a path.
    let Some(suite) = suite else { return Some(Case::default()) };
    let mut fields = label.split('|');
    let name = fields.next()?;
    let mut unit = Case {
        path: if suite.path.is_empty() {
            name.to_owned()
        } else {
            format!("{}/{name}", suite.path)
        },
        labels: suite.labels.clone(),
        is_enabled: looks.ends_with("color=green"),
        expected_failures: 0,
    };
    for field in fields {
        if let Some(count) = field.strip_prefix("expected failures=") {
            unit.expected_failures = count.parse().ok()?;
        } else if let Some(labels) = field.strip_prefix("labels:") {
            unit.labels.extend(labels.split(" @").skip(1).map(str::to_owned));
        }
    }
    Some(unit)
}
