//! Which file selected which suite, and what was left out, in words.

use indexmap::IndexMap;

use super::sentence::Sentence;
use crate::ledger::Choice;
use crate::model::Trigger;
use crate::select::Extent;

pub const TITLE: &str = "Chosen by what changed";
const MOST_NAMED: usize = 60;

/// One for each cause, and one for the suites that were left out.
pub fn sentences(choice: &Choice) -> Vec<Sentence> {
    let mut by_trigger = IndexMap::<&Trigger, Vec<&String>>::new();
    for (suite, trigger) in &choice.selected {
        by_trigger.entry(trigger).or_default().push(suite);
    }
    let mut sentences = Vec::new();
    for (trigger, suites) in by_trigger {
        let selected = if trigger.selects_every_suite() {
            Sentence::new().words("Every suite")
        } else {
            names(&suites)
        };
        sentences.push(selected.words(": ").then(because(trigger)));
    }
    if !choice.left_out.is_empty() {
        let why = match choice.comparison.as_ref().map(|comparison| comparison.extent) {
            Some(Extent::Nothing) => "no file changed",
            Some(Extent::OnlyIgnored) => "every changed file is in ignore-paths",
            Some(Extent::Files) | None => "the change does not affect them",
        };
        let suites = names(&Vec::from_iter(&choice.left_out));
        sentences.push(Sentence::new().words(format!("Left out, as {why}: ")).then(suites));
    }
    sentences
}

pub fn because(trigger: &Trigger) -> Sentence {
    let changed = |file: &str| Sentence::new().foreign(file).words(" changed");
    match trigger {
        Trigger::Path { file } => changed(file),
        Trigger::Manifest { file } => Sentence::new().words("the manifest ").then(changed(file)),
        Trigger::Input { file } => changed(file).words(", which it runs or reads"),
        Trigger::Uses { suite, file } => changed(file).words(", which affects ").foreign(suite),
        Trigger::NoPaths { file } => changed(file).words(", and with no paths any file counts"),
        Trigger::Unclaimed { file } => changed(file).words(", which is in no suite's paths"),
        Trigger::Config { file } => changed(file).words(", which steers the tests"),
        Trigger::Label { label } => Sentence::new().words("asked for by the label ").foreign(label),
        Trigger::FirstJob => Sentence::new().words("a first job runs whenever another does"),
        Trigger::OtherBase => Sentence::new().words("the base is not the default branch"),
        Trigger::NoBase { why } => Sentence::new().words("the base was not found: ").foreign(why),
    }
}

fn names(suites: &[&String]) -> Sentence {
    Sentence::names(suites.iter().map(|suite| suite.as_str()), MOST_NAMED)
}
