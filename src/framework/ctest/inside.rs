//! `cases: true`: which entries can be run case by case, and which of those can share a process.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use indexmap::IndexMap;

use super::cases::{Member, Source};
use super::entry::{Conditions, Entry};
use super::executable::Search;
use crate::framework::Part;
use crate::framework::entry_support::{Choice, EntrySupport, Reading};
use crate::model::{Inside, Listed, Properties};
use crate::process::Command;

/// Each group lists its whole binary. Where every entry has settings of its own, that would take
/// far longer than the tests.
const MOST_GROUPS_OF_A_PROGRAM: usize = 32;

pub struct Opener<'a> {
    pub search: &'a Search,
    pub case_args: &'a [String],
    pub seed: u32,
}

/// What entries of one case must have in common to share a process.
#[derive(PartialEq, Eq, Hash)]
struct ProcessKey {
    base: Command,
    conditions: Conditions,
    timeout: Option<Duration>,
}

/// Entries of one case that have the same `ProcessKey`.
struct Group<'t> {
    source: Source,
    members: Vec<Member>,
    /// The same entries, in the tree's own listing.
    in_the_tree: Vec<&'t mut Listed>,
}

impl Opener<'_> {
    pub fn open(&self, entries: Vec<(&mut Listed, &Entry)>) -> Vec<Part> {
        let mut groups = IndexMap::<ProcessKey, Group>::new();
        let mut of_several_cases = Vec::new();
        for (listed, entry) in entries {
            let properties = listed.properties.as_mut().expect("it is of a tree");
            let (support, reading) = match self.read(entry, properties) {
                Ok(read) => read,
                Err(whole) => {
                    properties.inside = whole;
                    continue;
                }
            };
            let (base, conditions) = (reading.base.args(self.case_args), entry.conditions.clone());
            let member = Member {
                entry: listed.clone(),
                demands: entry.demands.clone(),
                runs_hidden: reading.runs_hidden,
                case: None,
            };
            let source = Source { support, base, conditions, choosing: None, seed: self.seed };
            match reading.choice {
                Choice::One(case) => {
                    let key = ProcessKey {
                        base: source.base.clone(),
                        conditions: source.conditions.clone(),
                        timeout: entry.demands.timeout,
                    };
                    let empty = Group { source, members: Vec::new(), in_the_tree: Vec::new() };
                    let group = groups.entry(key).or_insert(empty);
                    group.members.push(Member { case: Some(case), ..member });
                    group.in_the_tree.push(listed);
                }
                Choice::Several(choosing) => {
                    let source = Source { choosing: Some(choosing), ..source };
                    of_several_cases.push(source.part(vec![member]));
                }
            }
        }
        let mut parts = parts_of_the_largest(groups.into_values().collect());
        parts.extend(of_several_cases);
        parts
    }

    /// The error is for an entry that stays whole.
    fn read(
        &self,
        entry: &Entry,
        properties: &Properties,
    ) -> Result<(&'static EntrySupport, Reading), Inside> {
        let whole = |why: &str| Inside::KeptWhole { why: why.to_owned() };
        let command =
            self.search.resolve(&entry.command).map_err(|why| Inside::NotBuilt { why })?;
        let Some(support) = self.search.support_for(&command.program) else {
            return Err(whole(
                "its program is a script, or a binary of neither GoogleTest nor Catch2 2 or 3",
            ));
        };
        if let Some(obstacle) = &properties.obstacle {
            return Err(Inside::Unlistable { why: obstacle.clone() });
        }
        if properties.serves_a_fixture() {
            return Err(whole("it sets up or cleans up a fixture"));
        }
        if let Some(property) = property_about_the_whole(entry, support) {
            return Err(whole(&format!("its {property} is about its whole process")));
        }
        Ok((support, (support.read)(&command).map_err(|why| whole(&why))?))
    }
}

fn parts_of_the_largest(groups: Vec<Group>) -> Vec<Part> {
    let mut by_program = HashMap::<&Path, Vec<usize>>::new();
    for (position, group) in groups.iter().enumerate() {
        by_program.entry(&group.source.base.program).or_default().push(position);
    }
    let mut is_opened = vec![false; groups.len()];
    for mut positions in by_program.into_values() {
        positions.sort_by_key(|&position| Reverse(groups[position].members.len()));
        for &position in positions.iter().take(MOST_GROUPS_OF_A_PROGRAM) {
            is_opened[position] = true;
        }
    }
    let mut parts = Vec::new();
    for (group, is_opened) in groups.into_iter().zip(is_opened) {
        if is_opened {
            parts.push(group.source.part(group.members));
            continue;
        }
        for entry in group.in_the_tree {
            let why = "too few of its binary's entries have the same settings".to_owned();
            entry.set_inside(Inside::KeptWhole { why });
        }
    }
    parts
}

fn property_about_the_whole(
    Entry { rules, demands, .. }: &Entry,
    support: &EntrySupport,
) -> Option<&'static str> {
    let properties = [
        ("WILL_FAIL", rules.will_fail),
        ("PASS_REGULAR_EXPRESSION", !rules.output.pass.is_empty()),
        ("FAIL_REGULAR_EXPRESSION", !rules.output.fail.is_empty()),
        (
            "SKIP_REGULAR_EXPRESSION",
            rules.output.skip.iter().any(|each| each.text != support.skip_expression),
        ),
        ("SKIP_RETURN_CODE", rules.skip_code.is_some() && rules.skip_code != support.skip_code),
        ("TIMEOUT_AFTER_MATCH", rules.limit_after_match.is_some()),
        ("TIMEOUT_SIGNAL_NAME", demands.last_warning.is_some()),
    ];
    properties.into_iter().find(|(_, is_set)| *is_set).map(|(property, _)| property)
}
