//! The labels that mean something of their own in ROCm's trees.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use super::entry::Entry;
use super::{declared, declared_mut, number_of};
use crate::framework::{Situation, only_for_some_cards};
use crate::model::{Arch, Listed, says_multi_gpu, some_of};

/// An entry with such a label is for that card, in place of a plain one.
const FOR_A_CARD: &str = "ex_gpu_";
/// What follows a tier's name in a label that drops a test from that tier.
const DROPPED_FROM_A_TIER: [&str; 2] = ["_exclude", "_therock_ci_exclude"];
const MOST_NAMED: usize = 3;

pub fn drops_from_tier(label: &str, tier: &str) -> bool {
    label.strip_prefix(tier).is_some_and(|rest| DROPPED_FROM_A_TIER.contains(&rest))
}

pub fn could_be_a_tier(label: &str) -> bool {
    !label.starts_with(FOR_A_CARD)
        && !DROPPED_FROM_A_TIER.iter().any(|suffix| label.ends_with(suffix))
        && !says_multi_gpu(label)
}

/// Marks the tests that are for other cards, and those that this card has its own in place of.
/// Returns a note if some program then does not run at all.
pub fn pick_for_the_card(
    tests: &mut [Listed],
    entries: &[Entry],
    situation: &Situation,
) -> Result<Option<String>, String> {
    if !tests.iter().any(is_for_a_card) {
        return Ok(None);
    }
    let Situation { runner, cards, has_wanted_tags, .. } = *situation;
    // Nothing says what an entry replaces that is for only some of this machine's GPUs.
    for test in tests.iter().filter(|test| has_wanted_tags(test)) {
        if cards.differ_in(|archs| cards_of(test).any(|card| card.covers(&archs[0]))) {
            return Err(only_for_some_cards(&format!("the entry {}", test.name)));
        }
    }
    let picker = Picker { entries, situation };
    let has_found_cards = cards.count.is_some_and(|count| count > 0);
    if !has_found_cards && runner.gpus > 0 && runner.arch.is_empty() {
        picker.mark_as_waiting(tests);
        return Ok(None);
    }
    picker.mark_passed_over(tests);
    Ok(picker.note_on_lost_programs(tests))
}

struct Picker<'a> {
    entries: &'a [Entry],
    situation: &'a Situation<'a>,
}

/// Entries with the same key stand in for each other.
#[derive(PartialEq, Eq, Hash)]
enum StandInKey<'a> {
    WantedLabel(&'a str),
    /// With no label wanted, only an entry that is the same but for its card.
    Twin {
        labels: BTreeSet<&'a str>,
        program: &'a Path,
    },
}

impl<'a> Picker<'a> {
    fn wanted<'t>(&self, tests: &'t [Listed]) -> impl Iterator<Item = &'t Listed> {
        tests.iter().filter(|test| (self.situation.has_wanted_tags)(test))
    }

    /// The label that names the card most exactly wins.
    fn mark_passed_over(&self, tests: &mut [Listed]) {
        let mut best = HashMap::<StandInKey, Arch>::new();
        for test in self.wanted(tests) {
            let Some(fit) = self.fit(test) else { continue };
            for key in self.keys(test) {
                if best.get(&key).is_none_or(|so_far| so_far.covers(&fit)) {
                    best.insert(key, fit.clone());
                }
            }
        }
        let reasons = Vec::from_iter(tests.iter().map(|test| self.why_passed_over(test, &best)));
        for (test, reason) in tests.iter_mut().zip(reasons) {
            declared_mut(test).passed_over = reason;
        }
    }

    fn mark_as_waiting(&self, tests: &mut [Listed]) {
        let for_cards = self.wanted(tests).filter(|test| is_for_a_card(test));
        let contested: HashSet<StandInKey> = for_cards.flat_map(|test| self.keys(test)).collect();
        let waits = |test: &Listed| {
            is_for_a_card(test) || self.keys(test).iter().any(|key| contested.contains(key))
        };
        let waiting = Vec::from_iter(tests.iter().map(waits));
        for (test, _) in tests.iter_mut().zip(waiting).filter(|(_, waits)| *waits) {
            declared_mut(test).caveat = Some("the card's `ex_gpu_*` labels leave it out");
        }
    }

    /// ROCm's own runner loses these too, but says nothing.
    fn note_on_lost_programs(&self, tests: &[Listed]) -> Option<String> {
        let mut running = HashSet::new();
        let mut replaced = Vec::new();
        for test in self.wanted(tests) {
            if declared(test).passed_over.is_none() {
                running.insert(self.program_of(test));
            } else if !is_for_a_card(test) && !declared(test).serves_a_fixture() {
                replaced.push(test);
            }
        }
        replaced.retain(|test| !running.contains(self.program_of(test)));
        let names = Vec::from_iter(replaced.iter().map(|test| &test.name));
        if names.is_empty() {
            return None;
        }
        Some(format!(
            "this card's entries take the place of {}, though they run other programs",
            some_of(&names, MOST_NAMED)
        ))
    }

    fn why_passed_over(&self, test: &Listed, best: &HashMap<StandInKey, Arch>) -> Option<String> {
        let asked = self.situation.asked_tags;
        let is_asked_for =
            test.tags.iter().any(|label| label.starts_with(FOR_A_CARD) && asked.contains(label));
        let is_plain = !test.is_a_helper() && !test.is_a_stand_in();
        if !is_plain || is_asked_for || !(self.situation.has_wanted_tags)(test) {
            return None;
        }
        let fit = self.fit(test);
        if fit.is_none() && is_for_a_card(test) {
            let cards = Vec::from_iter(cards_of(test).map(|card| card.to_string()));
            return Some(format!("it is for {}", cards.join(", ")));
        }
        let mut better = None;
        for key in self.keys(test) {
            let winner = best.get(&key);
            if winner == fit.as_ref() {
                return None;
            }
            better = better.or(winner);
        }
        better.map(|card| format!("the entries labelled {FOR_A_CARD}{card} run in its place"))
    }

    /// The most exact of an entry's cards that this machine's are.
    fn fit(&self, test: &Listed) -> Option<Arch> {
        let Situation { runner, cards, .. } = self.situation;
        let own = if cards.archs.is_empty() { &runner.arch } else { &cards.archs };
        let fitting =
            cards_of(test).filter(|card| !own.is_empty() && own.iter().all(|own| card.covers(own)));
        fitting.reduce(|so_far, card| if so_far.covers(&card) { card } else { so_far })
    }

    fn keys<'t>(&self, test: &'t Listed) -> Vec<StandInKey<'t>>
    where
        'a: 't,
    {
        let Situation { tier_tags, asked_tags, .. } = *self.situation;
        let wanted = if tier_tags.is_empty() { asked_tags } else { tier_tags };
        let labels = test.tags.iter().filter(|label| !label.starts_with(FOR_A_CARD));
        if !wanted.is_empty() {
            let labels = labels.filter(|label| wanted.contains(label));
            return labels.map(|label| StandInKey::WantedLabel(label)).collect();
        }
        let labels: BTreeSet<&str> = labels.map(String::as_str).collect();
        if labels.is_empty() {
            return Vec::new();
        }
        vec![StandInKey::Twin { labels, program: self.program_of(test) }]
    }

    fn program_of(&self, test: &Listed) -> &'a Path {
        &self.entries[number_of(test)].command.program
    }
}

fn cards_of(test: &Listed) -> impl Iterator<Item = Arch> {
    test.tags.iter().filter_map(|label| label.strip_prefix(FOR_A_CARD)?.parse().ok())
}

fn is_for_a_card(test: &Listed) -> bool {
    cards_of(test).next().is_some()
}
