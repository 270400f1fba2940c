//! The keys by which a change may weaken the gate. A changed key does, unless it is plainly harmless.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{Change, ChangeKind};
use crate::config::{Config, Suite};
use crate::model::{Allowance, FlakyPolicy, PathGlob, Runner, Settings, SlowdownPolicy, Unlisted};
use crate::plan::SuitePlan;

/// They change no result.
const HARMLESS: [&str; 5] = ["timeout_at", "reproduce", "list_timeout", "setup_timeout", "serial"];

/// A suite on a runner, in one version.
#[derive(Clone, Copy)]
pub struct Version<'a> {
    pub config: &'a Config,
    /// With its job's keys applied.
    pub runner: &'a Runner,
    pub suite: &'a SuitePlan,
}

impl<'a> Version<'a> {
    fn written(self) -> &'a Suite {
        let mut suites = self.config.suites.iter();
        suites
            .find(|suite| suite.name == self.suite.name)
            .expect("a planned suite is in the config")
    }

    fn paths(self) -> Option<BTreeSet<String>> {
        self.written().paths.as_ref().map(|paths| spellings(&paths.globs))
    }

    /// The items of `needs` that can leave a test out on a small machine.
    fn gpu_needs(self) -> BTreeSet<String> {
        let needs = self.written().layers().flat_map(|layer| &layer.needs);
        needs.filter_map(|need| Some(json!([need.tests, need.gpus?]).to_string())).collect()
    }
}

pub fn weakened(base: Version, head: Version) -> Vec<Change> {
    let mut keys = BTreeMap::<String, String>::new();
    let mut add = |key: &str, is_weaker: bool, before: Value, after: Value| {
        if is_weaker && before != after {
            keys.insert(key.to_owned(), format!("{} → {}", spell(&before), spell(&after)));
        }
    };
    let (old, new) = (base.runner, head.runner);
    add("required", !new.required, json!(old.required), json!(new.required));
    add("gpus", new.gpus < old.gpus, json!(old.gpus), json!(new.gpus));
    add("health", old.health.is_some(), json!(old.health), json!(new.health));
    let has_expected = |version: Version| json!(version.config.expected.is_some());
    add("expected", head.config.expected.is_none(), has_expected(base), has_expected(head));

    let (old, new) = (spellings(&base.config.ignore_paths), spellings(&head.config.ignore_paths));
    add("ignore-paths", !new.is_subset(&old), json!(old), json!(new));
    let (old, new) = (base.paths(), head.paths());
    let selects_less =
        new.as_ref().is_some_and(|new| old.as_ref().is_none_or(|old| !old.is_subset(new)));
    add("paths", selects_less, json!(old), json!(new));
    let (old, new) = (&base.written().uses, &head.written().uses);
    add("uses", old.iter().any(|used| !new.contains(used)), json!(old), json!(new));
    let (old, new) = (base.gpu_needs(), head.gpu_needs());
    add(
        "needs",
        !new.is_subset(&old),
        json!(old.len()),
        json!(format!("{} with `gpus`", new.len())),
    );

    // `None` stands for any card that no override names.
    let overrides = base.suite.overrides.iter().chain(&head.suite.overrides);
    for card in [None].into_iter().chain(overrides.map(|(card, _)| Some(card))) {
        let on_the_card = |suite: &SuitePlan| {
            let own = suite.overrides.iter().filter(|(target, _)| Some(target) == card);
            own.fold(suite.settings.clone(), |all, (_, over)| all.overlaid(over))
        };
        let (old, new) = (on_the_card(base.suite), on_the_card(head.suite));
        let (before, after) = (by_key(&old), by_key(&new));
        for key in BTreeSet::from_iter(before.keys().chain(after.keys())) {
            let value = |all: &BTreeMap<String, Value>| all.get(key).cloned().unwrap_or_default();
            add(
                &key.replace('_', "-"),
                may_be_weaker(key, &old, &new),
                value(&before),
                value(&after),
            );
        }
    }
    let change = |(key, detail): (String, String)| Change {
        detail: Some(detail),
        location: head.written().location.clone(),
        ..Change::new(&head.runner.name, &head.suite.name, &key, ChangeKind::Weakened)
    };
    keys.into_iter().map(change).collect()
}

fn by_key(settings: &Settings) -> BTreeMap<String, Value> {
    let Value::Object(keys) = json!(settings) else { unreachable!("settings are a struct") };
    let mut keys = BTreeMap::from_iter(keys);
    // However its layers are divided.
    keys.insert("env".to_owned(), json!(BTreeMap::from_iter(settings.env.iter().flatten())));
    keys
}

/// Of a key whose value has changed.
fn may_be_weaker(key: &str, old: &Settings, new: &Settings) -> bool {
    let leniency = |settings: &Settings| match settings.flaky {
        Some(FlakyPolicy::Fail) => 0,
        None => 1,
        Some(FlakyPolicy::FailNew) => 2,
        Some(FlakyPolicy::Warn) => 3,
    };
    match key {
        "flaky" => leniency(new) > leniency(old),
        "known_failures" => new.excuses_known_failures(),
        "slowdown" => old.slowdown == Some(SlowdownPolicy::Fail),
        "slowdown_threshold" => new.slowdown_threshold().0 > old.slowdown_threshold().0,
        "timeout" => new.timeout() > old.timeout(),
        "unlisted" => {
            old.unlisted == Some(Unlisted::Fail) || new.unlisted == Some(Unlisted::Ignore)
        }
        "max_absent" => match (old.max_absent(), new.max_absent()) {
            (_, Allowance::Count(0)) => false,
            (Allowance::Count(old), Allowance::Count(new)) => new > old,
            (Allowance::Share(old), Allowance::Share(new)) => new.0 > old.0,
            _ => true,
        },
        "may_be_absent" => {
            let allowed = old.may_be_absent.as_deref().unwrap_or_default();
            new.may_be_absent.iter().flatten().any(|group| !allowed.contains(group))
        }
        // A command that comes or goes is a change of coverage.
        "tests" => {
            old.tests.iter().any(|(name, old)| new.tests.get(name).is_some_and(|it| it != old))
        }
        _ => !HARMLESS.contains(&key),
    }
}

fn spellings(globs: &[PathGlob]) -> BTreeSet<String> {
    globs.iter().map(PathGlob::to_string).collect()
}

fn spell(value: &Value) -> String {
    match value {
        Value::Null => "not set".to_owned(),
        Value::String(text) => text.clone(),
        _ => value.to_string(),
    }
}
