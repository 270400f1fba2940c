//! `cases: true`: which entries can be run case by case, and which of those can share a process.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use indexmap::IndexMap;

use super::cases::{Cases, Member, Source};
use super::entry::{Conditions, Entry};
use super::executable::Search;
use super::{declared, declared_mut};
use crate::framework::entry_support::{Choice, EntrySupport, Reading};
use crate::framework::{OwnLimit, Part, Sight};
use crate::model::{Contents, Declared, Listed};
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
    flag_check: Option<Command>,
    conditions: Conditions,
    timeout: Option<OwnLimit>,
}

/// The entries whose cases one listing gives: any number that each name a case and have the same
/// `ProcessKey`, or else one that chooses some.
#[derive(Clone)]
pub struct Group {
    pub source: Source,
    pub members: Vec<Member>,
    /// The numbers of those for which the listing turns out to have no case that would run.
    pub empty: Rc<RefCell<HashSet<usize>>>,
}

impl Group {
    fn new(source: Source) -> Self {
        Self { source, members: Vec::new(), empty: Rc::default() }
    }

    pub fn part(&self) -> Part {
        let demands = &self.members[0].demands;
        let sight = match self.source.conditions.groups.pinned() {
            _ if demands.is_unpinned => Sight::Unpinned,
            _ if demands.takes_gpus_by_spec() => Sight::BySpec,
            0 => Sight::Usual,
            count => Sight::Only(count),
        };
        let framework = Box::new(Cases::new(self.clone()));
        Part { sight, program: self.source.base.program.clone(), framework }
    }

    /// An entry that names its one case hides no other.
    pub fn if_unlistable(&self, why: &str) -> Contents {
        if self.source.choosing.is_none() { Contents::kept_whole(why) } else { unlistable(why) }
    }
}

fn unlistable(why: &str) -> Contents {
    Contents::Unknown { why: Some(why.to_owned()), surely_has_tests: true, has_their_tags: true }
}

impl Opener<'_> {
    /// An entry that is in no group is marked with the reason.
    pub fn open(&self, entries: Vec<(&mut Listed, &Entry)>) -> Vec<Group> {
        let mut of_one_case = IndexMap::<ProcessKey, (Group, Vec<&mut Listed>)>::new();
        let mut of_several_cases = Vec::new();
        for (listed, entry) in entries {
            let (support, reading) = match self.read(entry, declared(listed)) {
                Ok(read) => read,
                Err(whole) => {
                    declared_mut(listed).contents = whole;
                    continue;
                }
            };
            let source = Source {
                support,
                base: reading.base.args(self.case_args),
                flag_check: reading.flag_check,
                conditions: entry.conditions.clone(),
                choosing: None,
                seed: self.seed,
            };
            let member = Member {
                entry: listed.clone(),
                demands: entry.demands.clone(),
                runs_hidden: reading.runs_hidden,
                case: None,
            };
            match reading.choice {
                Choice::One(case) => {
                    let key = ProcessKey {
                        base: source.base.clone(),
                        flag_check: source.flag_check.clone(),
                        conditions: source.conditions.clone(),
                        timeout: entry.demands.timeout.clone(),
                    };
                    let (group, in_the_tree) =
                        of_one_case.entry(key).or_insert((Group::new(source), Vec::new()));
                    group.members.push(Member { case: Some(case), ..member });
                    in_the_tree.push(listed);
                }
                Choice::Several(choosing) => {
                    let group = Group::new(Source { choosing: Some(choosing), ..source });
                    of_several_cases.push(Group { members: vec![member], ..group });
                }
            }
        }
        let mut groups = the_largest(of_one_case.into_values().collect());
        groups.extend(of_several_cases);
        groups
    }

    /// The error is for an entry that stays whole.
    fn read(
        &self,
        entry: &Entry,
        declared: &Declared,
    ) -> Result<(&'static EntrySupport, Reading), Contents> {
        let whole = |why: &str| Contents::kept_whole(why);
        let command = self.search.resolve(&entry.command).map_err(|why| Contents::Unknown {
            why: Some(why),
            surely_has_tests: false,
            has_their_tags: true,
        })?;
        let Some(support) = self.search.support_for(&command.program) else {
            return Err(whole(
                "its program is a script, or a binary of none of GoogleTest, Catch2 2 or 3, and Boost.Test",
            ));
        };
        if let Some(obstacle) = &declared.obstacle {
            return Err(unlistable(obstacle));
        }
        if declared.serves_a_fixture() {
            return Err(whole("it sets up or cleans up a fixture"));
        }
        if let Some(property) = property_about_the_whole(entry, support) {
            return Err(whole(&format!("its {property} is about its whole process")));
        }
        Ok((support, (support.read)(&command).map_err(|why| whole(&why))?))
    }
}

/// Each group comes with its entries in the tree's own listing.
fn the_largest(groups: Vec<(Group, Vec<&mut Listed>)>) -> Vec<Group> {
    let mut by_program = HashMap::<&Path, Vec<usize>>::new();
    for (position, (group, _)) in groups.iter().enumerate() {
        by_program.entry(&group.source.base.program).or_default().push(position);
    }
    let mut is_opened = vec![false; groups.len()];
    for mut positions in by_program.into_values() {
        positions.sort_by_key(|&position| Reverse(groups[position].0.members.len()));
        for &position in positions.iter().take(MOST_GROUPS_OF_A_PROGRAM) {
            is_opened[position] = true;
        }
    }
    let mut opened = Vec::new();
    for ((group, in_the_tree), is_opened) in groups.into_iter().zip(is_opened) {
        if is_opened {
            opened.push(group);
            continue;
        }
        for entry in in_the_tree {
            declared_mut(entry).contents =
                Contents::kept_whole("too few of its binary's entries have the same settings");
        }
    }
    opened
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
