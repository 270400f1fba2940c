//! The rules and their order, without a file or a process.

use std::collections::BTreeSet;

use super::*;
use crate::config::{Layer, Suite};
use crate::framework::Kind;
use crate::model::{
    Cards, Catalog, Category, CategoryPattern, Entry, Exclusion, Glob, Listed, Location, Names,
    Off, Patterns, Purpose, Reason, Rule, Runner, Target, Tier, Unlisted,
};

/// A suite on an `amd_linux` runner of any architecture.
#[derive(Default)]
struct Scene {
    selection: Selection,
    catalog: Catalog,
    cards: Cards,
    purpose: Purpose,
}

impl Scene {
    fn with_selector<T>(&self, ask: impl FnOnce(Selector, &[Entry]) -> T) -> T {
        let runner = Runner::new("amd_linux", "amd_linux".parse().unwrap());
        let kind = Kind::all().find(|kind| kind.has_binaries()).unwrap();
        let suite = Suite::new("suite", kind, Layer::default());
        let rules = Rules::new(&self.selection, &runner, &suite, &suite.base, &self.catalog, None);
        let selector = Selector {
            arguments: None,
            is_prerequisite: false,
            suite: "suite",
            kind,
            rules: &rules,
            runner: &runner,
            cards: &self.cards,
            policy: self.purpose.policy(),
            unlisted: Unlisted::Run,
        };
        ask(selector, &self.catalog.entries)
    }

    /// The rule that stops a subject.
    fn stop(&self, subject: Subject) -> Option<Rule> {
        self.with_selector(|selector, _| match selector.decide(subject) {
            Decision::Exclude(reason) => Some(reason.rule),
            Decision::Run(_) | Decision::Refuse => None,
        })
    }

    fn stop_of(&self, test: &str) -> Option<Rule> {
        self.stop(Subject::Test(&Listed::named(test)))
    }

    fn tier_is_empty(&self, tests: &[&str]) -> bool {
        let tests: Vec<Listed> = tests.iter().map(|name| Listed::named(name)).collect();
        self.with_selector(|selector, _| selector.tier_is_empty(tests.iter().map(Subject::Test)))
    }
}

fn off(rule: Rule, target: Option<&str>) -> Off {
    Off { targets: target.map(|word| vec![Target::new(word)]), reason: Reason::new(rule, None) }
}

fn exclusion(glob: &str, rule: Rule, target: Option<&str>) -> Exclusion {
    Exclusion { names: Names::Glob(Glob::new(glob)), off: off(rule, target) }
}

fn entry(name: &str, levels: &str, off: Vec<Off>) -> Entry {
    let (name, group, levels) = (name.to_owned(), "group".to_owned(), levels.parse().ok());
    Entry { name, group, levels, tags: Vec::new(), off, location: None }
}

fn category(pattern: &str, args: &[&str], exclusions: Vec<Exclusion>) -> Category {
    let location = Location::new("categories.yaml", 1);
    Category {
        env: Vec::new(),
        paths: Vec::new(),
        markers: Vec::new(),
        tag_sets: Vec::new(),
        name: pattern.to_owned(),
        labels: ["quick".to_owned()].into(),
        patterns: Patterns::from_iter([CategoryPattern {
            glob: Glob::new(pattern),
            location: location.clone(),
        }]),
        exclusions: Patterns::from_iter(exclusions),
        args: args.iter().map(ToString::to_string).collect(),
        location,
    }
}

#[test]
fn the_first_rule_that_holds_is_the_reason() {
    let mut scene = Scene { purpose: Purpose::Audit { runs: 1 }, ..Scene::default() };
    assert_eq!(scene.stop_of("a"), Some(Rule::Audit));
    scene.selection.filters = vec![Glob::new("other")];
    assert_eq!(scene.stop_of("a"), Some(Rule::Filter));
    scene.selection.tags = vec!["smoke".to_owned()];
    assert_eq!(scene.stop_of("a"), Some(Rule::Tag));
    scene.selection.groups = vec!["other".to_owned()];
    assert_eq!(scene.stop_of("a"), Some(Rule::Group));
    scene.catalog.exclusions.push(exclusion("a", Rule::Unsupported, None));
    assert_eq!(scene.stop_of("a"), Some(Rule::Unsupported));
    let hidden = Listed { hidden: true, ..Listed::named("a") };
    assert_eq!(scene.stop(Subject::Test(&hidden)), Some(Rule::Hidden));
}

#[test]
fn an_entry_or_suite_is_left_out_only_if_all_its_tests_would_be() {
    let mut scene = Scene::default();
    scene.selection.filters = vec![Glob::new("Key - int")];
    scene.catalog.exclusions.push(exclusion("Key - char", Rule::Disabled, None));
    let whole = Subject::Suite { lists_tags: false };
    assert_eq!(scene.stop(whole), None);
    assert_eq!(scene.stop(Subject::Entry(&entry("Key", "2", Vec::new()))), None);
    assert_eq!(scene.stop_of("Key - char"), Some(Rule::Disabled));
    assert_eq!(scene.stop_of("Key - long"), Some(Rule::Filter));
    scene.catalog.exclusions.push(exclusion("*", Rule::Disabled, Some("linux")));
    assert_eq!(scene.stop(whole), Some(Rule::Disabled));
}

#[test]
fn a_rule_for_an_architecture_waits_for_the_card() {
    let offs = [off(Rule::Disabled, Some("gfx942"))];
    let test = Listed::named("a");
    let mut scene = Scene::default();
    assert_eq!(scene.stop(Subject::Entry(&entry("a", "2", offs.to_vec()))), None);
    for (card, expected) in [("gfx90a", None), ("gfx942", Some(Rule::Disabled))] {
        scene.cards.archs = vec![card.parse().unwrap()];
        assert_eq!(scene.stop(Subject::TestOfEntry(&test, &offs)), expected);
    }
}

#[test]
fn a_tier_of_categories_is_empty_unless_something_says_so_on_purpose() {
    let is_empty = |pattern, excluded, target| {
        let mut scene = Scene { selection: Selection::of_tier("quick"), ..Scene::default() };
        let exclusions = vec![exclusion(excluded, Rule::Exclude, target)];
        scene.catalog.categories.push(category(pattern, &[], exclusions));
        scene.tier_is_empty(&["A.good", "A.known_bug"])
    };
    assert!(is_empty("*known_bug*", "*known_bug*", None));
    assert!(is_empty("Renamed.*", "*known_bug*", Some("linux")));
    assert!(!is_empty("*", "*known_bug*", None));
    assert!(!is_empty("*known_bug*", "*known_bug*", Some("linux")));
}

#[test]
fn a_disabled_entry_outside_the_tier_does_not_excuse_its_emptiness() {
    let is_empty = |levels| {
        let mut scene = Scene { selection: Selection::of_tier("quick"), ..Scene::default() };
        let location = Some(Location::new("tiers.yaml", 1));
        let tier = Tier { levels: "0".parse().ok(), location, ..Tier::default() };
        scene.catalog.tiers.insert("quick".to_owned(), tier);
        scene.catalog.entries.push(entry("a", levels, vec![off(Rule::Disabled, None)]));
        scene.with_selector(|selector, entries| {
            selector.tier_is_empty(entries.iter().map(Subject::Entry))
        })
    };
    assert!(is_empty("2"));
    assert!(!is_empty("0"));
}

#[test]
fn tests_that_no_category_mentions_need_a_listing_without_arguments() {
    let sets = |pattern, selection| {
        let mut scene = Scene { selection, ..Scene::default() };
        scene.catalog.categories = vec![category(pattern, &["--sample"], Vec::new()); 2];
        scene.with_selector(|selector, _| selector.rules.argument_sets().len())
    };
    assert_eq!(sets("A.*", Selection::default()), 2);
    assert_eq!(sets("*", Selection::default()), 2);
    assert_eq!(sets("A.*", Selection::of_tier("quick")), 1);
}

#[test]
fn a_selector_is_unmatched_only_among_what_is_known() {
    let selection = Selection {
        tags: vec!["gpu".to_owned(), "gup".to_owned()],
        filters: vec![Glob::new("Key - int"), Glob::new("typo")],
        ..Selection::default()
    };
    let unmatched = |known: &Known| selection.unmatched(known).map(|found| found.to_string());
    let mut known = Known::default();
    assert_eq!(unmatched(&known), None);
    known.names = Some(vec!["Key".into()]);
    assert_eq!(unmatched(&known).unwrap(), "the filter `typo`");
    known.tags = Some(BTreeSet::from(["gpu".to_owned()]));
    assert_eq!(unmatched(&known).unwrap(), "the tag `gup`");
}
