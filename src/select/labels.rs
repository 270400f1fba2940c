//! The labels that mean something of their own in ROCm's CTest trees.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::decide::Selector;
use super::tier::{DROPPED_FROM_A_TIER, TierMeaning, USUAL_TIERS};
use crate::model::{Arch, Listed, Role, says_multi_gpu, some_of};

/// An entry with such a label is for that card, in place of a plain one.
const FOR_A_CARD: &str = "ex_gpu_";
const MOST_NAMED: usize = 3;

/// The labels of a tree's entries that would serve as tiers: the usual names in their order, and
/// then the most used. Some projects make a label of every Catch2 tag, so there is a limit.
pub fn labels_fit_for_tiers<'a>(entries: impl Iterator<Item = &'a Listed>) -> Vec<String> {
    const MOST: usize = 16;
    let has_its_own_meaning = |label: &str| {
        label.starts_with(FOR_A_CARD)
            || DROPPED_FROM_A_TIER.iter().any(|suffix| label.ends_with(suffix))
            || says_multi_gpu(label)
    };
    let mut uses = BTreeMap::<&str, usize>::new();
    for label in entries.flat_map(|entry| &entry.tags).filter(|label| !has_its_own_meaning(label)) {
        *uses.entry(label).or_default() += 1;
    }
    let usual = USUAL_TIERS.concat();
    let mut labels = Vec::from_iter(uses);
    labels.sort_by_key(|(label, uses)| {
        (usual.iter().position(|name| name == label).unwrap_or(usual.len()), Reverse(*uses))
    });
    labels.into_iter().take(MOST).map(|(label, _)| label.to_owned()).collect()
}

/// Entries with the same key stand in for each other.
#[derive(PartialEq, Eq, Hash)]
enum StandInKey<'a> {
    WantedLabel(&'a str),
    /// With no label wanted, only an entry that is the same but for its card.
    Twin {
        labels: BTreeSet<&'a str>,
        program: &'a str,
    },
}

impl Selector<'_> {
    /// Of a tree's entries, marks those that are for other cards, and those that this card has its
    /// own in place of. The label that names the card most exactly wins. Returns a note if some
    /// program then does not run at all.
    pub fn mark_passed_over(&self, entries: &mut [Listed]) -> Option<String> {
        if !entries.iter().any(is_for_a_card) {
            return None;
        }
        let has_found_cards = self.cards.count.is_some_and(|count| count > 0);
        if !has_found_cards && self.runner.gpus > 0 && self.runner.arch.is_empty() {
            self.mark_as_waiting(entries);
            return None;
        }
        let mut best = HashMap::<StandInKey, Arch>::new();
        for entry in entries.iter().filter(|entry| self.has_wanted_labels(entry)) {
            let Some(fit) = self.fit(entry) else { continue };
            for key in self.keys(entry) {
                if best.get(&key).is_none_or(|so_far| so_far.covers(&fit)) {
                    best.insert(key, fit.clone());
                }
            }
        }
        let reasons: Vec<Option<String>> =
            entries.iter().map(|entry| self.why_passed_over(entry, &best)).collect();
        for (entry, reason) in entries.iter_mut().zip(reasons) {
            if let Some(properties) = &mut entry.properties {
                properties.passed_over = reason;
            }
        }
        self.note_on_lost_programs(entries)
    }

    /// One that is for only some of this machine's GPUs, so that nothing says what it replaces.
    pub fn entry_for_some_cards<'e>(&self, entries: &'e [Listed]) -> Option<&'e Listed> {
        entries.iter().find(|entry| {
            let fits = |archs: &[Arch]| cards_of(entry).any(|card| card.covers(&archs[0]));
            self.cards.differ_in(fits) && self.has_wanted_labels(entry)
        })
    }

    fn mark_as_waiting(&self, entries: &mut [Listed]) {
        let for_cards =
            entries.iter().filter(|entry| is_for_a_card(entry) && self.has_wanted_labels(entry));
        let contested: HashSet<StandInKey> = for_cards.flat_map(|entry| self.keys(entry)).collect();
        let waits = |entry: &Listed| {
            is_for_a_card(entry) || self.keys(entry).iter().any(|key| contested.contains(key))
        };
        let waiting: Vec<bool> = entries.iter().map(waits).collect();
        for (entry, waits) in entries.iter_mut().zip(waiting) {
            if let Some(properties) = &mut entry.properties {
                properties.waits_for_the_card = waits;
            }
        }
    }

    /// ROCm's own runner loses these too, but says nothing.
    fn note_on_lost_programs(&self, entries: &[Listed]) -> Option<String> {
        let (mut running, mut replaced) = (HashSet::new(), Vec::new());
        for entry in entries.iter().filter(|entry| self.has_wanted_labels(entry)) {
            let properties = entry.properties()?;
            if properties.passed_over.is_none() {
                running.insert(program_of(entry));
            } else if !is_for_a_card(entry) && !properties.serves_a_fixture() {
                replaced.push(entry);
            }
        }
        replaced.retain(|entry| !running.contains(program_of(entry)));
        let names = Vec::from_iter(replaced.iter().map(|entry| &entry.name));
        if names.is_empty() {
            return None;
        }
        Some(format!(
            "this card's entries take the place of {}, though they run other programs",
            some_of(&names, MOST_NAMED)
        ))
    }

    fn why_passed_over(&self, entry: &Listed, best: &HashMap<StandInKey, Arch>) -> Option<String> {
        let asked = &self.rules.asked.selection.tags;
        let is_asked_for =
            entry.tags.iter().any(|label| label.starts_with(FOR_A_CARD) && asked.contains(label));
        if entry.role() != Role::Test || is_asked_for || !self.has_wanted_labels(entry) {
            return None;
        }
        let fit = self.fit(entry);
        if fit.is_none() && is_for_a_card(entry) {
            let cards = Vec::from_iter(cards_of(entry).map(|card| card.to_string()));
            return Some(format!("it is for {}", cards.join(", ")));
        }
        let mut better = None;
        for key in self.keys(entry) {
            let winner = best.get(&key);
            if winner == fit.as_ref() {
                return None;
            }
            better = better.or(winner);
        }
        better.map(|card| format!("the entries labelled {FOR_A_CARD}{card} run in its place"))
    }

    /// The most exact of an entry's cards that this machine's are.
    fn fit(&self, entry: &Listed) -> Option<Arch> {
        let own = if self.cards.archs.is_empty() { &self.runner.arch } else { &self.cards.archs };
        let fitting = cards_of(entry)
            .filter(|card| !own.is_empty() && own.iter().all(|own| card.covers(own)));
        fitting.reduce(|so_far, card| if so_far.covers(&card) { card } else { so_far })
    }

    fn keys<'e>(&self, entry: &'e Listed) -> Vec<StandInKey<'e>> {
        let wanted = match &self.rules.asked.tier_meaning {
            TierMeaning::Rule(tier) if !tier.tags.is_empty() => &tier.tags,
            _ => &self.rules.asked.selection.tags,
        };
        let labels = entry.tags.iter().filter(|label| !label.starts_with(FOR_A_CARD));
        if !wanted.is_empty() {
            return labels
                .filter(|label| wanted.contains(label))
                .map(|label| StandInKey::WantedLabel(label))
                .collect();
        }
        let labels: BTreeSet<&str> = labels.map(String::as_str).collect();
        if labels.is_empty() {
            return Vec::new();
        }
        vec![StandInKey::Twin { labels, program: program_of(entry) }]
    }
}

fn cards_of(entry: &Listed) -> impl Iterator<Item = Arch> {
    entry.tags.iter().filter_map(|label| label.strip_prefix(FOR_A_CARD)?.parse().ok())
}

fn is_for_a_card(entry: &Listed) -> bool {
    cards_of(entry).next().is_some()
}

fn program_of(entry: &Listed) -> &str {
    entry.properties().map_or("", |properties| &properties.program)
}
