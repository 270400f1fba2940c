//! A GoogleTest command that somebody else wrote, and what it prints.

use std::ffi::OsString;

use indexmap::IndexMap;

use super::flags::FILTER;
use super::printed::{Banner, BannerLine};
use crate::framework::entry_support::{Choice, Reading, Sign};
use crate::model::Outcome;
use crate::process::{Command, argument_room};

/// The flags that say which cases run, in what order, or how they are reported. Each is also a variable.
const READ: [&str; 13] = [
    "filter",
    "also_run_disabled_tests",
    "shuffle",
    "repeat",
    "list_tests",
    "flagfile",
    "total_shards",
    "shard_index",
    "output",
    "color",
    "brief",
    "print_time",
    "fail_fast",
];

enum Setting {
    Flag(String),
    Variable(String),
}

impl Setting {
    fn text(&self) -> &str {
        let (Self::Flag(text) | Self::Variable(text)) = self;
        text
    }

    /// To GoogleTest, a variable that is `false` is on.
    fn is_on(&self) -> bool {
        match self {
            Self::Flag(text) => !text.starts_with(['0', 'f', 'F']),
            Self::Variable(text) => text != "0",
        }
    }
}

pub fn read(command: &Command) -> Result<Reading, String> {
    if ["--help", "-h", "--gtest_help"].iter().any(|flag| command.has_flag(flag)) {
        return Err("it only asks for help".to_owned());
    }
    let mut base = command.clone();
    let flags = take_flags(&mut base);
    let is_on = |flag| flags.get(flag).is_some_and(Setting::is_on);
    let is_a_shard = flags.contains_key("total_shards") || flags.contains_key("shard_index");
    for (is_so, what) in [
        (is_on("shuffle"), "it shuffles its cases"),
        (flags.get("repeat").is_some_and(|count| count.text() != "1"), "it repeats its cases"),
        (is_on("list_tests"), "it only lists its cases"),
        (flags.contains_key("flagfile"), "it has a flag file"),
        (is_a_shard, "it is one of GoogleTest's own shards"),
    ] {
        if is_so {
            return Err(what.to_owned());
        }
    }
    let choice = match flags.get("filter").map(Setting::text) {
        Some(name) if !name.contains(['*', '?', ':', '-']) => Choice::One(name.to_owned()),
        Some(filter) => Choice::Several(vec![format!("{FILTER}{filter}").into()]),
        None => Choice::Several(Vec::new()),
    };
    // GoogleTest refuses no value as it reads its flags, so there is nothing to ask it.
    Ok(Reading { base, flag_check: None, choice, runs_hidden: is_on("also_run_disabled_tests") })
}

/// Removes those of `READ` from a command's variables and arguments, and gives their last values.
fn take_flags(command: &mut Command) -> IndexMap<&'static str, Setting> {
    let mut flags = IndexMap::new();
    for flag in READ {
        let variable = format!("GTEST_{}", flag.to_uppercase());
        if let Some(value) = command.own_variable(&variable) {
            flags.insert(flag, Setting::Variable(value.to_string_lossy().into_owned()));
            command.env.retain(|(name, value)| *name != variable || value.is_none());
        }
    }
    command.args.retain(|arg| match parse_flag(arg) {
        Some((flag, value)) => {
            flags.insert(flag, Setting::Flag(value));
            false
        }
        None => true,
    });
    flags
}

fn parse_flag(arg: &OsString) -> Option<(&'static str, String)> {
    let rest = arg.to_str()?.strip_prefix("--gtest_")?;
    let (name, value) = rest.split_once('=').unwrap_or((rest, "1"));
    Some((READ.into_iter().find(|&flag| flag == name)?, value.to_owned()))
}

/// The closing summary names it too, with nothing after the name but its parameter.
pub fn skipped_case(line: &str) -> Option<&str> {
    let BannerLine { banner, rest, .. } = BannerLine::parse(line)?;
    let name = rest.split([' ', ',']).next()?;
    (matches!(banner, Banner::Verdict(Outcome::Skipped)) && name.contains('.')).then_some(name)
}

/// Or the suite whose set-up or tear-down failed.
pub fn failed_case(line: &str) -> Option<String> {
    let BannerLine { banner, rest, .. } = BannerLine::parse(line)?;
    let name = rest.split([' ', ',']).next()?;
    (banner == Banner::Verdict(Outcome::Failed) && name.contains(['.', ':']))
        .then(|| name.to_owned())
}

pub fn to_cases(command: &Command, cases: &[String]) -> Option<Command> {
    let filter = super::filter::exactly(cases.iter().map(String::as_str));
    // Its own shards would divide the cases anew.
    let can_choose = read(command).is_ok();
    let fits = filter.len() < argument_room(&command.program, &command.args);
    (can_choose && fits).then(|| command.clone().arg(format!("{FILTER}{filter}")))
}

/// Such as ` 2 FAILED TESTS`.
pub fn is_total_of_failures(line: &str) -> bool {
    let count = line.trim_start().split_once(" FAILED TEST");
    count.is_some_and(|(count, _)| count.parse::<u32>().is_ok())
}

pub fn sign(line: &str) -> Option<Sign> {
    if line.starts_with("This program contains tests written using Google Test") {
        return Some(Sign::Help);
    }
    if let Some(count) = line.strip_prefix("[  PASSED  ] ") {
        return Some(if count.starts_with("0 ") { Sign::PassedNone } else { Sign::PassedSome });
    }
    // A listener that prints no banners may still end with this.
    if is_total_of_failures(line) {
        return Some(Sign::Failure);
    }
    let BannerLine { banner, rest, .. } = BannerLine::parse(line)?;
    match banner {
        Banner::Verdict(Outcome::Failed) => Some(Sign::Failure),
        Banner::Verdict(Outcome::Skipped) => Some(Sign::SkippedSome),
        Banner::Divider if rest.starts_with("Global test environment") => Some(Sign::RunBegan),
        Banner::Run | Banner::Divider => Some(Sign::TestsBegan),
        Banner::Frame if rest.starts_with("0 tests from") => Some(Sign::RanNone),
        Banner::Frame if rest.contains(" ran.") => Some(Sign::RanSome),
        Banner::Frame if rest.contains(" tests from ") => Some(Sign::SeveralToRun),
        Banner::Frame | Banner::Verdict(_) => None,
    }
}
