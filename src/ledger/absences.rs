//! The words for entries that are in no binary, and for what would accept that.

use super::context::Context;
use super::problem::{Problem, ProblemKind};
use crate::gate::Absences;
use crate::model::{Settings, counted};

pub fn problems(
    context: &Context,
    suite: &str,
    settings: &Settings,
    absences: &Absences,
) -> Vec<Problem> {
    let Absences { missing_groups, absent, selected, is_over_the_limit } = absences;
    let mut messages = Vec::new();
    for (group, &count) in missing_groups {
        messages.push(format!("group {group} ({}) is in no binary", counted(count, "entry")));
    }
    if *is_over_the_limit && *absent > missing_groups.values().sum() {
        let allowed = settings.max_absent();
        messages.push(format!(
            "{absent} of {selected} selected entries are in no binary, and `max-absent` is {allowed}"
        ));
    }
    if let Some(last) = messages.last_mut() {
        let lines = accepting(context, suite, settings, absences);
        *last += &format!("; if the build is right, add this to the suite: `{lines}`");
    }
    let label = context.label(suite);
    let problem = |message| context.problem(ProblemKind::Absent, format!("{label}: {message}"));
    messages.into_iter().map(problem).collect()
}

/// An override for the runner's platform under which there would be no problem.
fn accepting(context: &Context, suite: &str, settings: &Settings, absences: &Absences) -> String {
    let missing_groups = &absences.missing_groups;
    let mut groups = Vec::from_iter(settings.may_be_absent.iter().flatten().map(String::as_str));
    groups.extend(missing_groups.keys());
    let mut keys = Vec::new();
    if !missing_groups.is_empty() {
        keys.push(format!("may-be-absent: [{}]", groups.join(", ")));
    }
    let entries = context.shards().flat_map(|shard| &shard.tests);
    let selected =
        entries.filter(|entry| entry.suite == suite && !groups.contains(&&*entry.group)).count();
    let absent = absences.absent - missing_groups.values().sum::<usize>();
    if !settings.max_absent().permits(absent, selected) {
        keys.push(format!("max-absent: {}%", (absent * 100).div_ceil(selected)));
    }
    format!("overrides: {{ {}: {{ {} }} }}", context.runner().platform, keys.join(", "))
}
