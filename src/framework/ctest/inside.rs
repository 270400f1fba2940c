//! `cases: true`: which entries can be run case by case, and which of those can share a process.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use indexmap::{IndexMap, IndexSet};

use super::cases::{Cases, Member};
use super::entry::{Conditions, Entry};
use super::executable::Search;
use crate::framework::entry_support::{Choice, EntrySupport, Reading};
use crate::framework::{Part, recognise};
use crate::model::{Listed, Properties};
use crate::process::Command;

pub struct Opener<'a> {
    pub search: &'a Search,
    pub case_args: &'a [String],
    pub seed: u32,
    /// By program, since looking inside one takes time.
    pub guests: HashMap<PathBuf, Option<&'static EntrySupport>>,
}

/// What entries of one case must have in common to share a process.
#[derive(PartialEq, Eq, Hash)]
struct Company {
    base: Command,
    conditions: Conditions,
    timeout: Option<Duration>,
}

/// What two entries must have in common for one run of a case to do for both.
#[derive(PartialEq, Eq, Hash)]
struct Setting {
    base: Command,
    conditions: Conditions,
    requires: Vec<String>,
    locks: Vec<String>,
    /// An entry that has a place in an order is like no other.
    own_number: Option<usize>,
}

impl Opener<'_> {
    pub fn open(mut self, entries: Vec<(&mut Listed, &Entry)>) -> Vec<Part> {
        let mut settings = IndexSet::new();
        let mut companies = IndexMap::<Company, (&EntrySupport, Vec<Member>)>::new();
        let mut parts = Vec::new();
        for (listed, entry) in entries {
            let properties = listed.properties.as_mut().expect("it is of a tree");
            let (support, Reading { base, choice, runs_hidden }) =
                match self.read(entry, properties) {
                    Ok(read) => read,
                    Err(why) => {
                        properties.kept_whole = Some(why);
                        continue;
                    }
                };
            let (base, conditions) = (base.args(self.case_args), entry.conditions.clone());
            let (setting, _) = settings.insert_full(Setting {
                base: base.clone(),
                conditions: conditions.clone(),
                requires: properties.requires.clone(),
                locks: properties.locks.clone(),
                own_number: properties.has_a_place_in_an_order().then_some(properties.number),
            });
            let mut member = Member {
                entry: listed.clone(),
                demands: entry.demands.clone(),
                runs_hidden,
                case: None,
            };
            member.properties().setting = Some(setting);
            match choice {
                Choice::One(case) => {
                    let company = Company { base, conditions, timeout: entry.demands.timeout };
                    let (_, members) = companies.entry(company).or_insert((support, Vec::new()));
                    members.push(Member { case: Some(case), ..member });
                }
                Choice::Several(choosing) => {
                    let (program, inner) =
                        (base.program.clone(), (support.adapter)(base, Some(choosing), self.seed));
                    parts.push(Cases::part(program, inner, conditions, vec![member]));
                }
            }
        }
        // These come first, so that a case which both kinds of entry run keeps its CTest name.
        let of_company =
            |(company, (support, members)): (Company, (&EntrySupport, Vec<Member>))| {
                let (program, inner) = (
                    company.base.program.clone(),
                    (support.adapter)(company.base, None, self.seed),
                );
                Cases::part(program, inner, company.conditions, members)
            };
        companies.into_iter().map(of_company).chain(parts).collect()
    }

    /// The error says why it stays whole.
    fn read(
        &mut self,
        entry: &Entry,
        properties: &Properties,
    ) -> Result<(&'static EntrySupport, Reading), String> {
        if let Some(obstacle) = &properties.obstacle {
            return Err(obstacle.clone());
        }
        let command = self.search.resolve(&entry.command)?;
        let known = self.guests.entry(command.program.clone());
        let Some(support) = *known.or_insert_with_key(|program| recognise(program)?.entry_support)
        else {
            return Err(
                "its program is a script, or otherwise no GoogleTest or Catch2 binary".to_owned()
            );
        };
        if properties.serves_a_fixture() {
            return Err("it sets up or cleans up a fixture".to_owned());
        }
        if let Some(property) = property_about_the_whole(entry, support) {
            return Err(format!("its {property} is about its whole process"));
        }
        Ok((support, (support.read)(&command)?))
    }
}

fn property_about_the_whole(
    Entry { rules, demands, .. }: &Entry,
    support: &EntrySupport,
) -> Option<&'static str> {
    let properties = [
        ("WILL_FAIL", rules.will_fail),
        ("PASS_REGULAR_EXPRESSION", !rules.pass.is_empty()),
        ("FAIL_REGULAR_EXPRESSION", !rules.fail.is_empty()),
        (
            "SKIP_REGULAR_EXPRESSION",
            rules.skip.iter().any(|each| each.text != support.skip_expression),
        ),
        ("SKIP_RETURN_CODE", rules.skip_code.is_some() && rules.skip_code != support.skip_code),
        ("TIMEOUT_AFTER_MATCH", rules.limit_after_match.is_some()),
        ("TIMEOUT_SIGNAL_NAME", demands.last_warning.is_some()),
    ];
    properties.into_iter().find(|(_, is_set)| *is_set).map(|(property, _)| property)
}
