//! The labels that mean something of their own in ROCm's CTest trees.

use std::collections::{BTreeSet, HashMap};

use super::decide::Selector;
use super::subject::Traits;
use super::tier::TierMeaning;
use crate::model::{Arch, Listed, Role};

/// An entry with such a label is for that card, in place of a plain one.
const FOR_A_CARD: &str = "ex_gpu_";
/// After a tier's name.
const DROPPED_FROM_A_TIER: [&str; 2] = ["_exclude", "_therock_ci_exclude"];

/// The label by which a tier drops a test, if it has one.
pub fn dropping<'a>(tier: &str, traits: &Traits<'a>) -> Option<&'a String> {
    let drops = |label: &&String| {
        label.strip_prefix(tier).is_some_and(|rest| DROPPED_FROM_A_TIER.contains(&rest))
    };
    traits.tags?.iter().find(drops)
}

/// Entries that stand in for each other: those of one wanted label, or with none wanted, those
/// whose labels are the same.
type Rivalry<'a> = BTreeSet<&'a str>;

impl Selector<'_> {
    /// Of a tree's entries, marks those that are for other cards, and those that this card has its
    /// own in place of. The label that names the card most exactly wins.
    pub fn mark_passed_over(&self, entries: &mut [Listed]) {
        if !entries.iter().any(|entry| cards_of(entry).next().is_some()) {
            return;
        }
        let mut best = HashMap::<Rivalry, Arch>::new();
        for entry in entries.iter().filter(|entry| self.has_wanted_labels(entry)) {
            let Some(fit) = self.fit(entry) else { continue };
            for rivalry in self.rivalries(entry) {
                if best.get(&rivalry).is_none_or(|so_far| so_far.covers(&fit)) {
                    best.insert(rivalry, fit.clone());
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
    }

    fn why_passed_over(&self, entry: &Listed, best: &HashMap<Rivalry, Arch>) -> Option<String> {
        let asked = &self.rules.sieve.selection.tags;
        let is_asked_for =
            entry.tags.iter().any(|label| label.starts_with(FOR_A_CARD) && asked.contains(label));
        if entry.role() != Role::Test || is_asked_for || !self.has_wanted_labels(entry) {
            return None;
        }
        let (cards, fit) =
            (Vec::from_iter(cards_of(entry).map(|card| card.to_string())), self.fit(entry));
        if fit.is_none() && !cards.is_empty() {
            return Some(format!("it is for {}", cards.join(", ")));
        }
        let winners: Vec<Option<&Arch>> =
            self.rivalries(entry).iter().map(|rivalry| best.get(rivalry)).collect();
        if winners.contains(&fit.as_ref()) {
            return None;
        }
        Some(format!("the entries labelled {FOR_A_CARD}{} run in its place", (*winners.first()?)?))
    }

    /// The most exact of an entry's cards that this machine's are.
    fn fit(&self, entry: &Listed) -> Option<Arch> {
        let own = if self.cards.archs.is_empty() { &self.runner.arch } else { &self.cards.archs };
        let fitting = cards_of(entry)
            .filter(|card| !own.is_empty() && own.iter().all(|own| card.covers(own)));
        fitting.reduce(|so_far, card| if so_far.covers(&card) { card } else { so_far })
    }

    fn rivalries<'e>(&self, entry: &'e Listed) -> Vec<Rivalry<'e>> {
        let wanted = match &self.rules.sieve.tier_meaning {
            TierMeaning::Rule(tier) if !tier.tags.is_empty() => &tier.tags,
            _ => &self.rules.sieve.selection.tags,
        };
        let labels = entry.tags.iter().filter(|label| !label.starts_with(FOR_A_CARD));
        if !wanted.is_empty() {
            return labels
                .filter(|label| wanted.contains(label))
                .map(|label| [&**label].into())
                .collect();
        }
        let all: Rivalry = labels.map(String::as_str).collect();
        if all.is_empty() { Vec::new() } else { vec![all] }
    }
}

fn cards_of(entry: &Listed) -> impl Iterator<Item = Arch> {
    entry.tags.iter().filter_map(|label| label.strip_prefix(FOR_A_CARD)?.parse().ok())
}
