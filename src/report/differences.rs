//! Results that are not the expected ones, by sort, and the command that would accept them.

use std::collections::BTreeMap;
use std::path::Path;

use super::figures::figure;
use super::sentence::{List, Sentence};
use crate::ledger::{Difference, Ledger};
use crate::model::{Sort, Status, portable};

pub fn lists(differences: &[Difference]) -> Vec<List<Sentence>> {
    let mut by_sort = BTreeMap::<Sort, Vec<Sentence>>::new();
    for difference in differences {
        by_sort.entry(difference.sort).or_default().push(sentence(difference));
    }
    by_sort.into_iter().map(|(sort, items)| List { title: sort.title(), items }).collect()
}

/// Such as `3 newly failing`.
pub fn counts<'a>(differences: impl Iterator<Item = &'a Difference>) -> Vec<String> {
    let mut by_sort = BTreeMap::<Sort, usize>::new();
    for difference in differences {
        *by_sort.entry(difference.sort).or_default() += 1;
    }
    by_sort.into_iter().map(|(sort, count)| format!("{} {}", figure(count), sort.words())).collect()
}

fn sentence(difference: &Difference) -> Sentence {
    let Difference { runner, test, from, to, .. } = difference;
    let mut sentence = Sentence::new().foreign(test.title());
    if test.binary != test.suite && !test.binary.is_empty() {
        sentence = sentence.words(" of ").foreign(&test.binary);
    }
    sentence = sentence.words(" on ").runner(runner, None);
    if let Some(arch) = &test.arch {
        sentence = sentence.words(" (").prose(arch).words(")");
    }
    if to.is_failure() || *to == Status::NotRun || *to == Status::Excluded {
        sentence = sentence.words(" · ").then(result(*to, &difference.to_signature));
    }
    if !matches!(from, Status::Passed | Status::Absent) {
        sentence = sentence.words(" · before, it ").then(result(*from, &difference.from_signature));
    }
    if difference.is_required { sentence } else { sentence.words(" · not required") }
}

fn result(status: Status, signature: &Option<String>) -> Sentence {
    let verb = Sentence::new().words(status.as_a_verb());
    match signature {
        Some(text) => verb.words(": ").foreign(text),
        None => verb,
    }
}

/// `None` if nothing can be accepted. Without a `folder`, it is for the results where they are.
pub fn accept_command(ledger: &Ledger, folder: Option<&str>) -> Option<String> {
    if !ledger.differences.iter().any(|difference| difference.can_be_accepted) {
        return None;
    }
    let folder = folder.map_or_else(|| results_folder(ledger), str::to_owned);
    let mut words = vec!["wavegate", "accept"];
    if folder != "wavegate-results" {
        words.push(&folder);
    }
    let config = &ledger.expected.as_ref()?.config;
    if config != "wavegate.yml" {
        words.extend(["--config", config]);
    }
    shlex::try_join(words).ok()
}

/// The innermost that holds every shard's.
fn results_folder(ledger: &Ledger) -> String {
    let mut folders =
        ledger.shards.iter().filter_map(|shard| Path::new(shard.folder.as_ref()?).parent());
    let mut common = folders.next().unwrap_or(Path::new(""));
    for folder in folders {
        common =
            common.ancestors().find(|above| folder.starts_with(above)).unwrap_or(Path::new(""));
    }
    if common.as_os_str().is_empty() { ".".to_owned() } else { portable(common) }
}
