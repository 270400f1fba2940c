//! The suite's `args`, which are for `ctest` as it lists.

use std::ffi::OsString;
use std::path::Path;

use crate::process::Command;

pub const SPEC_FLAG: &str = "--resource-spec-file";
pub const LABEL_FLAGS: [&str; 2] = ["-L", "--label-regex"];
const TREE_FLAG: &str = "--test-dir";
const TAKE_A_FILE: [&str; 4] = [SPEC_FLAG, "--tests-from-file", "--exclude-from-file", "-I"];

/// With these, `ctest` finds the tree, or its last results, by itself.
const NEED_THE_REAL_FOLDER: [&str; 2] = ["--preset", "--rerun-failed"];

/// Flags that only matter when `ctest` runs the tests, and what to use in their place.
const ONLY_FOR_RUNNING: [(&str, &str); 7] = [
    ("--timeout", "the suite's `timeout`"),
    ("--repeat", "--retries"),
    ("-j", "--jobs"),
    ("--parallel", "--jobs"),
    ("--stop-on-failure", "--max-failures"),
    ("--stop-time", "--deadline"),
    ("--output-junit", "`wavegate report --format junit`"),
];

pub fn needing_the_real_folder(ctest: &Command) -> Option<&'static str> {
    NEED_THE_REAL_FOLDER.into_iter().find(|flag| ctest.has_flag(flag))
}

/// Whether they may leave a tree with no entry.
pub fn choose_entries(ctest: &Command) -> bool {
    !without(&with_values_apart(&ctest.args), &["-C", "--build-config", SPEC_FLAG]).is_empty()
}

/// Takes `--test-dir` for the folder that the command starts in.
pub fn enter_the_tree(ctest: &mut Command) {
    let args = with_values_apart(&ctest.args);
    if let Some(folder) = value_of(&args, TREE_FLAG) {
        ctest.dir = ctest.dir.as_ref().map(|dir| dir.join(folder));
        ctest.args = without(&args, &[TREE_FLAG]);
    }
}

/// On those that do less than they would under CTest.
pub fn notes(ctest: &Command) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(flag) = needing_the_real_folder(ctest) {
        notes.push(format!(
            "with {flag} in `args`, the tree's `set(ENV{{…}})`, custom commands and resource spec are not known"
        ));
    }
    for (flag, ours) in ONLY_FOR_RUNNING {
        let has_its_number =
            |arg: &OsString| flag == "-j" && arg.as_encoded_bytes().starts_with(b"-j");
        if ctest.has_flag(flag) || ctest.args.iter().any(has_its_number) {
            notes
                .push(format!("{flag} in `args` does nothing, since ctest only lists; use {ours}"));
        }
    }
    notes
}

/// `--flag=value` as two words, for the flags that we look at.
fn with_values_apart(args: &[OsString]) -> Vec<OsString> {
    let is_ours =
        |flag| TAKE_A_FILE.contains(&flag) || LABEL_FLAGS.contains(&flag) || flag == TREE_FLAG;
    let mut words = Vec::new();
    for arg in args {
        match arg.to_str().and_then(|arg| arg.split_once('=')) {
            Some((flag, value)) if is_ours(flag) => words.extend([flag.into(), value.into()]),
            _ => words.push(arg.clone()),
        }
    }
    words
}

/// `ctest` is no longer in the folder that they are relative to.
pub fn with_absolute_files(args: &[OsString], tree: &Path) -> Vec<OsString> {
    let mut words = with_values_apart(args);
    for at in 1..words.len() {
        let file = tree.join(&words[at]);
        if TAKE_A_FILE.iter().any(|flag| words[at - 1] == *flag) && file.is_file() {
            words[at] = file.into();
        }
    }
    words
}

pub fn value_of<'a>(args: &'a [OsString], flag: &str) -> Option<&'a OsString> {
    args.get(args.iter().rposition(|arg| arg == flag)? + 1)
}

/// Without these flags and their values.
pub fn without(args: &[OsString], flags: &[&str]) -> Vec<OsString> {
    let mut args = args.iter();
    let mut kept = Vec::new();
    while let Some(arg) = args.next() {
        if flags.iter().any(|flag| arg == flag) {
            args.next();
        } else {
            kept.push(arg.clone());
        }
    }
    kept
}
