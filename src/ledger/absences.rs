//! Whether too many of a suite's entries are in no binary, and what would accept that.

use std::collections::{BTreeMap, HashSet};

use super::context::Context;
use super::problem::{Problem, ProblemKind};
use super::row::Row;
use crate::model::{Settings, Status, counted};

pub struct Absences<'a> {
    pub context: &'a Context<'a>,
    pub suite: &'a str,
    pub settings: &'a Settings,
    pub rows: &'a [Row],
    /// Those of which some binary has a test.
    pub found_groups: &'a HashSet<&'a str>,
}

/// Of the selected entries, outside some groups.
struct Share {
    absent: usize,
    selected: usize,
}

impl Absences<'_> {
    pub fn problems(&self) -> Vec<Problem> {
        let excused: Vec<&str> =
            self.settings.may_be_absent.iter().flatten().map(String::as_str).collect();
        let mut missing_groups = BTreeMap::<&str, usize>::new();
        for group in self.absent_rows().map(|row| &*row.group) {
            if !excused.contains(&group) && !self.found_groups.contains(group) {
                *missing_groups.entry(group).or_default() += 1;
            }
        }
        let mut messages = Vec::new();
        for (group, &count) in &missing_groups {
            messages.push(format!("group {group} ({}) is in no binary", counted(count, "entry")));
        }
        let (Share { absent, selected }, allowed) =
            (self.share(&excused), self.settings.max_absent());
        if absent > missing_groups.values().sum() && !allowed.permits(absent, selected) {
            messages.push(format!(
                "{absent} of {selected} selected entries are in no binary, and `max-absent` is {allowed}"
            ));
        }
        if let Some(last) = messages.last_mut() {
            let lines = self.accepting(&excused, Vec::from_iter(missing_groups.into_keys()));
            *last += &format!("; if the build is right, add this to the suite: `{lines}`");
        }
        let label = self.context.label(self.suite);
        let problem =
            |message| self.context.problem(ProblemKind::Absent, format!("{label}: {message}"));
        messages.into_iter().map(problem).collect()
    }

    fn absent_rows(&self) -> impl Iterator<Item = &Row> {
        self.rows.iter().filter(|row| row.status == Status::Absent)
    }

    fn share(&self, excused: &[&str]) -> Share {
        let shards = self.context.plan.shards_of_job(self.context.job);
        let entries =
            shards.flat_map(|shard| &shard.tests).filter(|entry| entry.suite == self.suite);
        Share {
            absent: self.absent_rows().filter(|row| !excused.contains(&&*row.group)).count(),
            selected: entries.filter(|entry| !excused.contains(&&*entry.group)).count(),
        }
    }

    /// An override for the runner's platform under which there would be no problem.
    fn accepting(&self, excused: &[&str], missing_groups: Vec<&str>) -> String {
        let groups = [excused, &missing_groups].concat();
        let mut keys = Vec::new();
        if !missing_groups.is_empty() {
            keys.push(format!("may-be-absent: [{}]", groups.join(", ")));
        }
        let Share { absent, selected } = self.share(&groups);
        if !self.settings.max_absent().permits(absent, selected) {
            keys.push(format!("max-absent: {}%", (absent * 100).div_ceil(selected)));
        }
        format!("overrides: {{ {}: {{ {} }} }}", self.context.runner().platform, keys.join(", "))
    }
}
