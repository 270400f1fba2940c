//! A Catch2 command that somebody else wrote, and what it prints.

use std::ffi::OsString;

use super::console::totals;
use crate::framework::entry_support::{Choice, Reading, Sign};
use crate::model::Outcome;
use crate::process::Command;

/// What one of Catch2's options means for running its command case by case.
#[derive(Clone, Copy)]
enum Use {
    Keep,
    /// It says how results are reported or when to stop, which is the adapter's business.
    Drop,
    Forbids(&'static str),
}

const LISTS: Use = Use::Forbids("it only lists or asks for help");

/// The option's use, and whether it takes a value. A `main` may add options of its own.
fn option(name: &str) -> Option<(Use, bool)> {
    Some(match name {
        "-b"
        | "--break"
        | "-e"
        | "--nothrow"
        | "-i"
        | "--invisibles"
        | "-#"
        | "--filenames-as-tags"
        | "--skip-benchmarks"
        | "--benchmark-no-analysis" => (Use::Keep, false),
        "-s" | "--success" | "-a" | "--abort" | "--allow-running-no-tests" => (Use::Drop, false),
        "-r" | "--reporter" | "-o" | "--out" | "-d" | "--durations" | "-D" | "--min-duration"
        | "-x" | "--abortx" | "--use-colour" | "--colour-mode" | "--order" => (Use::Drop, true),
        "-c" | "--section" | "-g" | "--generator-index" | "-p" | "--path-filter" => {
            (Use::Forbids("it runs only some sections"), true)
        }
        "-v" | "--verbosity" => (Use::Forbids("its reporter may refuse its verbosity"), true),
        "-f" | "--input-file" => (Use::Forbids("it reads its cases from a file"), true),
        "--shard-count" | "--shard-index" => {
            (Use::Forbids("it is one of Catch2's own shards"), true)
        }
        "-l" | "-t" | "-h" | "-?" | "--help" | "--libidentify" => (LISTS, false),
        _ if name.starts_with("--list-") => (LISTS, false),
        _ if !name.starts_with("--") && name.len() > 2 => {
            (Use::Forbids("it runs short options together"), false)
        }
        _ => return None,
    })
}

pub fn read(command: &Command) -> Result<Reading, String> {
    let mut kept = Vec::new();
    let mut dropped = Vec::new();
    let mut specs = Vec::new();
    let mut must_all_match = false;
    let mut reorders = false;
    let mut args = command.args.iter().cloned().peekable();
    while let Some(arg) = args.next() {
        if !is_option(&arg) {
            specs.push(arg);
            continue;
        }
        // Version 2's CMake module writes `--reporter xml` as one argument.
        let text = arg.to_string_lossy().into_owned();
        let (name, attached) = match text.split_once([' ', '=', ':']) {
            Some((name, value)) => (name, Some(value)),
            None => (&*text, None),
        };
        let (usage, takes_value) = option(name).unwrap_or((Use::Keep, true));
        let next = args.next_if(|next| takes_value && attached.is_none() && !is_option(next));
        let value = attached.or(next.as_ref().and_then(|next| next.to_str()));
        // An order's name may be cut short.
        reorders |= name == "--order" && value.is_some_and(|order| !"declared".starts_with(order));
        must_all_match |= matches!(value, Some("UnmatchedTestSpec" | "NoTests"));
        match usage {
            Use::Keep => kept.extend([arg].into_iter().chain(next)),
            // Any file's name is accepted, and each entry may have its own.
            Use::Drop if ["-o", "--out"].contains(&name) && value.is_some() => {}
            Use::Drop => dropped.extend([arg].iter().chain(&next).map(with_any_file)),
            Use::Forbids(why) => return Err(why.to_owned()),
        }
    }
    let name = match &specs[..] {
        [spec] => spec.to_str().and_then(only_name),
        _ => None,
    };
    if reorders && name.is_none() {
        return Err("it shuffles or sorts its cases".to_owned());
    }
    if must_all_match && name.is_none() {
        return Err("it fails if any of its specs matches nothing".to_owned());
    }
    let choice = name.map_or(Choice::Several(specs), Choice::One);
    let base = Command { args: kept, ..command.clone() };
    let mut flag_check = None;
    if !dropped.is_empty() {
        flag_check = Some(base.clone().args(dropped).arg("--libidentify"));
    }
    Ok(Reading { base, flag_check, choice, runs_hidden: true })
}

/// Version 3 takes a reporter's file as `junit::out=FILE`.
fn with_any_file(word: &OsString) -> String {
    let word = word.to_string_lossy();
    let parts =
        word.split("::").map(|part| if part.starts_with("out=") { "out=any" } else { part });
    Vec::from_iter(parts).join("::")
}

fn is_option(arg: &OsString) -> bool {
    arg.as_encoded_bytes().starts_with(b"-")
}

/// The name that a spec spells out, if it does no more than that.
fn only_name(spec: &str) -> Option<String> {
    if spec.starts_with(['~', '*']) || spec.starts_with("exclude:") || spec.ends_with('*') {
        return None;
    }
    let mut chars = spec.chars();
    let mut name = String::new();
    while let Some(c) = chars.next() {
        match c {
            '\\' => name.push(chars.next()?),
            ',' | '[' | '"' => return None,
            _ => name.push(c),
        }
    }
    Some(name.trim().to_owned())
}

pub fn sign(line: &str) -> Option<Sign> {
    if line.ends_with(": FAILED:") {
        return Some(Sign::FailedCheck);
    }
    if line.ends_with(": SKIPPED:")
        || line.trim_start().starts_with("<Skip ")
        || line.contains(super::marker::MARKER)
    {
        return Some(Sign::SkippedSome);
    }
    if line.starts_with("No test cases matched") {
        return Some(Sign::Unmatched);
    }
    if let Some(counts) = line.trim_start().strip_prefix("<OverallResultsCases ") {
        return Some(sign_of_xml_totals(counts));
    }
    Some(match totals(line)? {
        Outcome::NotRun => Sign::RanNone,
        Outcome::Failed => Sign::Failure,
        _ => Sign::RanSome,
    })
}

/// As in `successes="1" failures="0" expectedFailures="0"/>`.
fn sign_of_xml_totals(counts: &str) -> Sign {
    if !counts.contains(r#" failures="0""#) {
        Sign::Failure
    } else if counts.contains(|c| matches!(c, '1'..='9')) {
        Sign::RanSome
    } else {
        Sign::RanNone
    }
}
