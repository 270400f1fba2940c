//! A Boost.Test command that somebody else wrote, and what it prints.

use super::flags;
use super::output::LoggedError;
use crate::framework::entry_support::{Choice, Reading, Sign};
use crate::process::Command;

const ONLY_ASKING: [&str; 5] = ["--help", "-?", "--version", "--list_content", "--list_labels"];

pub fn read(command: &Command) -> Result<Reading, String> {
    if ONLY_ASKING.iter().any(|flag| command.has_flag(flag)) {
        return Err("it runs no case".to_owned());
    }
    let mut base = command.clone();
    let taken = flags::take(&mut base);
    if taken.shuffles {
        return Err("it shuffles its cases".to_owned());
    }
    let flag_check = flags::check(&base, &taken.dropped);
    // Only the listing can tell a case's path from a suite's. One with a `/` is most likely a case's.
    if let [path] = &taken.filters[..]
        && path.contains('/')
        && !path.contains(['*', ',', ':', '@', '!', '+'])
    {
        let choice = Choice::One(path.clone());
        return Ok(Reading { base, flag_check, choice, runs_hidden: true });
    }
    let choosing = taken.filters.iter().map(|filter| format!("--run_test={filter}").into());
    let choice = Choice::Several(choosing.collect());
    Ok(Reading { base, flag_check, choice, runs_hidden: false })
}

pub fn failed_case(line: &str) -> Option<String> {
    Some(LoggedError::parse(line)?.unit.to_owned())
}

pub fn sign(line: &str) -> Option<Sign> {
    if line.contains("Test setup error: no test cases matching filter") {
        return Some(Sign::RanNone);
    }
    let (_, summary) = line.split_once("*** ")?;
    if summary.starts_with("No errors detected") {
        Some(Sign::RanSome)
    } else {
        (summary.contains(" detected") && summary.contains(" in the test module "))
            .then_some(Sign::Failure)
    }
}
