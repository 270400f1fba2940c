//! The flags of Boost.Test that are ours to give. It refuses one that is given twice.

use crate::process::Command;

const FILTERS: &str = "BOOST_TEST_RUN_FILTERS";
const RANDOM: &str = "BOOST_TEST_RANDOM";

pub const MEDDLING: [&str; 4] =
    [FILTERS, "BOOST_TEST_LIST_CONTENT", "BOOST_TEST_LIST_LABELS", "BOOST_TEST_RESULT_CODE"];

/// These would keep the log from being read.
const OF_THE_LOG: [&str; 8] = [
    RANDOM,
    "BOOST_TEST_LOGGER",
    "BOOST_TEST_LOG_FORMAT",
    "BOOST_TEST_LOG_SINK",
    "BOOST_TEST_OUTPUT_FORMAT",
    "BOOST_TEST_REPORT_FORMAT",
    "BOOST_TEST_REPORT_SINK",
    "BOOST_TEST_SHOW_PROGRESS",
];

/// Each by its long name and its short one. They need a value.
const WITH_A_VALUE: [(&str, &str); 9] = [
    ("--run_test", "-t"),
    ("--log_level", "-l"),
    ("--log_format", "-f"),
    ("--log_sink", "-k"),
    ("--logger", "--logger"),
    ("--output_format", "-o"),
    ("--report_format", "-m"),
    ("--report_level", "-r"),
    ("--report_sink", "-e"),
];
const SWITCHES: [&str; 10] = [
    "--color_output",
    "--no_color_output",
    "-x",
    "--result_code",
    "--no_result_code",
    "-c",
    "--show_progress",
    "--no_show_progress",
    "-p",
    "--random",
];

pub struct Taken {
    pub filters: Vec<String>,
    pub shuffles: bool,
    /// The other words, with the standard output in place of each file.
    pub dropped: Vec<String>,
}

pub fn without_variables(command: Command) -> Command {
    command.unset(&MEDDLING).unset(&OF_THE_LOG)
}

/// Removes them from a command.
pub fn take(command: &mut Command) -> Taken {
    let variable = |name| Some(command.own_variable(name)?.to_string_lossy().into_owned());
    let of_variable = variable(FILTERS);
    let shuffles = variable(RANDOM).is_some_and(|seed| seed != "0");
    let mut taken = Taken { filters: Vec::new(), shuffles, dropped: Vec::new() };
    let mut args = std::mem::take(&mut command.args).into_iter();
    while let Some(arg) = args.next() {
        let text = arg.to_string_lossy().into_owned();
        let (flag, value) = text.split_once('=').map_or((&*text, None), |(a, b)| (a, Some(b)));
        // A long name may be cut short.
        let is_named = |(long, short): &&(&str, &str)| {
            flag == *short || flag.len() >= "--run".len() && long.starts_with(flag)
        };
        if let Some((long, _)) = WITH_A_VALUE.iter().find(is_named) {
            let mut next = || Some(args.next()?.to_string_lossy().into_owned());
            if *long == "--run_test" {
                taken.filters.extend(value.map(str::to_owned).or_else(next));
            } else if let Some(value) = value {
                taken.dropped.push(format!("{flag}={}", without_files(long, value)));
            } else {
                taken.dropped.push(flag.to_owned());
                taken.dropped.extend(next().map(|value| without_files(long, &value)));
            }
        } else if SWITCHES.contains(&flag) {
            taken.dropped.push(text.clone());
            taken.shuffles |= flag == "--random" && value != Some("0");
        } else {
            command.args.push(arg);
        }
        if text == "--" {
            command.args.extend(&mut args);
        }
    }
    if taken.filters.is_empty() {
        taken.filters.extend(of_variable);
    }
    command.env.retain(|(name, value)| value.is_none() || name != FILTERS);
    taken
}

/// A listing with the `dropped` flags, and with the variables of `base` that a run would unset.
pub fn check(base: &Command, dropped: &[String]) -> Option<Command> {
    let listing = base.without_args().args(dropped).arg("--list_content").args(&base.args);
    let mut check = without_variables(listing);
    let mut has_a_variable = false;
    for name in OF_THE_LOG {
        if let Some(value) = base.own_variable(name) {
            let flag = name.replace("BOOST_TEST_", "--").to_lowercase();
            check = check.env(name, without_files(&flag, &value.to_string_lossy()));
            has_a_variable = true;
        }
    }
    if has_a_variable || !dropped.is_empty() { Some(check) } else { None }
}

fn without_files(flag: &str, value: &str) -> String {
    // Each logger is `format,level,file`, and only the first is required.
    let logger = |logger: &str| {
        let (format, rest) = logger.split_once(',').unwrap_or((logger, ""));
        format!("{format},{},stdout", rest.split(',').next().unwrap_or_default())
    };
    match flag {
        "--log_sink" | "--report_sink" => "stdout".to_owned(),
        "--logger" => {
            // What follows a drive's letter is the rest of a file's name.
            let loggers = value.split(':').filter(|part| !part.starts_with(['\\', '/']));
            Vec::from_iter(loggers.map(logger)).join(":")
        }
        _ => value.to_owned(),
    }
}
