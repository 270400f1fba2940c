//! Which modules of the source may use which.

use std::collections::BTreeSet;
use std::path::Path;

use regex::Regex;

use crate::support::repository;

/// In the order of the diagram in `docs/contributing.md`. Each may use only those before it.
const MODULES: [&str; 34] = [
    "model",
    "error",
    "input",
    "git",
    "process",
    "handover",
    "device",
    "profile",
    "framework",
    "manifest",
    "expected",
    "config",
    "project",
    "select",
    "plan",
    "resolve",
    "inventory",
    "journal",
    "gate",
    "schedule",
    "run",
    "repository",
    "list",
    "explain",
    "doctor",
    "lint",
    "diff",
    "review",
    "ledger",
    "accept",
    "compare",
    "history",
    "report",
    "github",
];

/// All that is not a test, of a file or a folder.
fn source(path: &Path) -> String {
    if path.file_stem().is_some_and(|stem| stem == "tests") {
        return String::new();
    }
    if path.is_dir() {
        return path.read_dir().unwrap().map(|entry| source(&entry.unwrap().path())).collect();
    }
    if path.extension().is_none_or(|extension| extension != "rs") {
        return String::new();
    }
    let text = std::fs::read_to_string(path).unwrap();
    text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned()
}

fn source_of(module: &str) -> String {
    let folder = repository().join("src").join(module);
    source(&if folder.is_dir() { folder } else { folder.with_extension("rs") })
}

fn used_by(module: &str) -> BTreeSet<String> {
    let path = Regex::new(r"\bcrate::(?:(\w+)|\{([^;]*)\};)").unwrap();
    let mut used = BTreeSet::new();
    for found in path.captures_iter(&source_of(module)) {
        let names = found.get(1).or(found.get(2)).unwrap().as_str().split(',');
        used.extend(names.map(|name| name.trim().to_owned()));
    }
    used.remove(module);
    used
}

#[test]
fn no_import_runs_against_the_diagram() {
    let main = source_of("main");
    let declared = Regex::new(r"(?m)^mod (\w+);").unwrap();
    let declared = declared.captures_iter(&main).map(|found| found.get(1).unwrap().as_str());
    let unplaced = Vec::from_iter(declared.filter(|module| !MODULES.contains(module)));
    assert_eq!(unplaced, ["cli", "testing"]);
    for (position, module) in MODULES.iter().enumerate() {
        for used in used_by(module) {
            assert!(MODULES[..position].contains(&&*used), "{module} uses {used}");
        }
    }
}

#[test]
fn the_gate_reads_only_journals_and_plain_values() {
    assert_eq!(Vec::from_iter(used_by("gate")), ["journal", "model"]);
    let outside = Regex::new(r"super::super|std::(env|fs|io|process|time)").unwrap();
    assert_eq!(outside.find(&source_of("gate")).map(|found| found.as_str().to_owned()), None);
}

#[test]
fn the_schedule_knows_no_kind_and_starts_no_process() {
    let used = used_by("schedule");
    assert!(!used.contains("framework") && !used.contains("process"), "{used:?}");
}
