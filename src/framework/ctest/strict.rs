//! Judges a whole entry as CTest does, and then doubts a pass or skip that its framework's own words
//! contradict.

use std::collections::HashSet;
use std::path::PathBuf;

use indexmap::IndexSet;

use super::entry::Entry;
use super::output::Output;
use super::ties;
use crate::framework::entry_support::{EntrySupport, Sign};
use crate::framework::lines::Lines;
use crate::framework::printed_failures::PrintedFailures;
use crate::framework::{Ended, Event, Expression, Kind, Parser};
use crate::model::{Detail, Listed, Outcome};
use crate::process::{Command, Exit};

pub struct Strict {
    as_ctest: Output,
    command: Command,
    will_fail: bool,
    pass: Vec<Expression>,
    generates: Option<PathBuf>,
    /// Its binary listed no case for it, and nothing has run since that could have added one.
    is_empty: bool,
    /// It runs only the cases that skipped before, and the others have passed.
    is_narrowed: bool,
    lines: Lines,
    failures: PrintedFailures,
    /// For each framework that it may be of.
    signs: Vec<Signs>,
}

/// What the output shows, if it is one framework's.
struct Signs {
    kind: Kind,
    support: &'static EntrySupport,
    seen: HashSet<Sign>,
    /// Those that a pass expression is about.
    expected: HashSet<Sign>,
    skipped_cases: IndexSet<String>,
}

/// What an entry really came to.
struct Objection {
    outcome: Outcome,
    what_it_did: &'static str,
}

impl Signs {
    fn of(kind: Kind) -> Option<Self> {
        let support = kind.entry_support?;
        Some(Self {
            kind,
            support,
            seen: HashSet::new(),
            expected: HashSet::new(),
            skipped_cases: IndexSet::new(),
        })
    }

    fn read(&mut self, line: &str, pass: &[Expression]) {
        let Some(sign) = (self.support.sign)(line) else { return };
        self.seen.insert(sign);
        if sign == Sign::SkippedSome
            && let Some(narrowing) = &self.support.narrowing
        {
            self.skipped_cases.extend((narrowing.skipped_case)(line).map(str::to_owned));
        }
        if pass.iter().any(|expression| is_about(expression, sign, line)) {
            self.expected.insert(sign);
        }
    }

    fn has(&self, sign: Sign) -> bool {
        self.seen.contains(&sign)
    }

    fn has_unexpected(&self, sign: Sign) -> bool {
        self.has(sign) && !self.expected.contains(&sign)
    }

    fn has_ended(&self) -> bool {
        self.has(Sign::RanSome) || self.has(Sign::RanNone)
    }

    fn has_failed(&self) -> bool {
        let is_cut_short = self.has(Sign::FailedCheck) && !self.has_ended();
        let is_expected =
            self.expected.contains(&Sign::Failure) || self.expected.contains(&Sign::FailedCheck);
        (self.has(Sign::Failure) || is_cut_short) && !is_expected
    }

    fn ran_no_test(&self) -> bool {
        let ran_some = self.has(Sign::RanSome) || self.has(Sign::Failure);
        self.has_unexpected(Sign::RanNone) && !self.expected.contains(&Sign::Unmatched) && !ran_some
    }

    /// A skip in a global environment comes before any test begins.
    fn skipped_every_test(&self) -> bool {
        let began_none = self.has(Sign::RunBegan) && !self.has(Sign::TestsBegan);
        let passed_none = self.has(Sign::PassedNone) && !self.has(Sign::PassedSome);
        began_none || passed_none
    }
}

/// An expression expects a failure only if it says so. `.*` and a test's name match those lines too.
fn is_about(expression: &Expression, sign: Sign, line: &str) -> bool {
    let speaks_of_failure =
        ["FAIL", "failed", "failure"].iter().any(|word| expression.text.contains(word));
    let is_a_failure = matches!(sign, Sign::Failure | Sign::FailedCheck);
    let matches = expression.regex.as_ref().is_some_and(|regex| regex.is_match(line.as_bytes()));
    matches && (speaks_of_failure || !is_a_failure)
}

impl Strict {
    /// `command` is the entry's, with its program found.
    pub fn new(test: &Listed, entry: &Entry, command: Command) -> Self {
        let is_empty = entry.is_empty && !ties::comes_after_another(test);
        Self {
            as_ctest: Output::new(&test.name, entry.rules.clone()),
            command,
            will_fail: entry.rules.will_fail,
            pass: entry.rules.output.pass.clone(),
            generates: entry.generates.clone(),
            is_empty,
            is_narrowed: false,
            lines: Lines::default(),
            failures: PrintedFailures::default(),
            signs: Kind::all().filter_map(Signs::of).collect(),
        }
    }

    /// Returns the command that runs only these of the entry's cases, if its rules allow for that.
    pub fn narrow(&mut self, cases: &[String]) -> Option<Command> {
        if cases.is_empty() || self.will_fail || !self.pass.is_empty() {
            return None;
        }
        let signs =
            self.signs.iter().find(|signs| signs.kind.recognises(&real_program(&self.command)))?;
        let command = (signs.support.narrowing.as_ref()?.to_cases)(&self.command, cases)?;
        self.is_narrowed = true;
        Some(command)
    }

    fn add_inner_skips(&self, ended: &mut Ended) {
        if self.is_narrowed && ended.outcome == Outcome::Skipped {
            ended.outcome = Outcome::Passed;
        }
        if ended.outcome == Outcome::Passed
            && let Some(signs) = self.signs.iter().find(|signs| signs.has(Sign::SkippedSome))
        {
            let cases = Vec::from_iter(signs.skipped_cases.iter().cloned());
            ended.detail =
                Detail { inner_skips: Some(cases), ..Detail::saying("some of its cases skipped") };
        }
    }

    fn revise(&self, ended: &mut Ended, exit: &Exit) {
        if let Some(file) = self.generates.as_ref().filter(|file| !file.exists())
            && ended.outcome == Outcome::Passed
        {
            ended.outcome = Outcome::Failed;
            ended.detail =
                Detail::saying(format!("it did not write the resource spec {}", file.display()));
        }
        for signs in &self.signs {
            if let Some(Objection { outcome, what_it_did }) =
                self.objection(signs, ended.outcome, exit)
                && self.is_plainly_of(signs)
            {
                let title = signs.support.title;
                let as_ctest = if ended.outcome == Outcome::Passed { "a pass" } else { "a skip" };
                ended.outcome = outcome;
                ended.detail = Detail::saying(format!(
                    "{title} {what_it_did}, which CTest takes for {as_ctest}"
                ));
            }
        }
    }

    fn objection(&self, signs: &Signs, as_ctest: Outcome, exit: &Exit) -> Option<Objection> {
        if as_ctest.is_failure() {
            return None;
        }
        let failed_as_it_should = self.will_fail && as_ctest == Outcome::Passed;
        let is_a_plain_pass =
            as_ctest == Outcome::Passed && self.pass.is_empty() && !self.will_fail;
        let is_a_bad_skip = as_ctest == Outcome::Skipped && *exit != Exit::SUCCESS;
        let exit_says_why = failed_as_it_should || is_a_bad_skip;
        // It may end its process on purpose, and leaves no other test behind.
        let is_a_lone_test_under_a_rule = !is_a_plain_pass && !signs.has(Sign::SeveralToRun);
        let may_exit_early = exit_says_why || is_a_lone_test_under_a_rule;
        let asks_for_help = ["--help", "-h"].iter().any(|flag| self.command.has_flag(flag));

        let (outcome, what_it_did) = if signs.has_failed() && !failed_as_it_should {
            (Outcome::Failed, "printed a failure")
        } else if signs.ran_no_test() {
            (Outcome::NotRun, "ran no test")
        } else if signs.has_unexpected(Sign::Help) && !signs.has_ended() && !asks_for_help {
            (Outcome::NotRun, "printed its help and ran no test")
        } else if is_a_bad_skip && signs.has(Sign::PassedSome) {
            (Outcome::Failed, "passed some tests and then exited with an error")
        } else if signs.has(Sign::TestsBegan) && !signs.has_ended() && !may_exit_early {
            (Outcome::Failed, "exited in the middle of its run")
        } else if is_a_plain_pass && self.is_empty && !signs.has(Sign::RanSome) {
            (Outcome::NotRun, "lists no test to run")
        } else if is_a_plain_pass && signs.skipped_every_test() {
            (Outcome::Skipped, "skipped every test")
        } else {
            return None;
        };
        Some(Objection { outcome, what_it_did })
    }

    /// Looking inside the program takes time, so this is asked only when it matters.
    fn is_plainly_of(&self, signs: &Signs) -> bool {
        let has_its_flags = signs.support.flag_prefix.is_some_and(|prefix| {
            self.command.args.iter().any(|arg| arg.to_string_lossy().starts_with(prefix))
        });
        has_its_flags || signs.kind.recognises(&real_program(&self.command))
    }
}

/// The one that `env` or `cmake -E env` starts, or else the command's own.
fn real_program(Command { program, args, dir, .. }: &Command) -> PathBuf {
    let name = program.file_stem().unwrap_or_default();
    let is_env = name == "env" || name == "cmake" && args.starts_with(&["-E".into(), "env".into()]);
    if is_env {
        let mut paths = args.iter().map(|arg| dir.clone().unwrap_or_default().join(arg));
        if let Some(started) = paths.find(|path| path.is_file()) {
            return started;
        }
    }
    program.clone()
}

fn read_line(line: &str, all_signs: &mut [Signs], pass: &[Expression]) {
    let uncoloured;
    let mut line = line;
    if line.contains('\x1b') {
        uncoloured = anstream::adapter::strip_str(line).to_string();
        line = &uncoloured;
    }
    for signs in all_signs {
        signs.read(line, pass);
    }
}

impl Parser for Strict {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.as_ctest.output(chunk, events);
        self.failures.feed(chunk);
        self.lines.feed(chunk, |line| read_line(line, &mut self.signs, &self.pass));
    }

    fn expects(&self, report: &str) -> bool {
        self.will_fail || self.pass.iter().any(|expression| expression.singles_out(report))
    }

    fn finish(&mut self, exit: Option<&Exit>, events: &mut Vec<Event>) {
        self.lines.finish(|line| read_line(line, &mut self.signs, &self.pass));
        self.as_ctest.finish(exit, events);
        for event in events.iter_mut() {
            if let (Event::Ended(ended), Some(exit)) = (event, exit) {
                self.revise(ended, exit);
                self.add_inner_skips(ended);
            }
        }
        self.failures.tell(events);
    }
}
