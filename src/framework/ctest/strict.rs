//! Judges a whole entry as CTest does, and then doubts a pass or skip that its framework's own words
//! contradict.

use std::collections::HashSet;
use std::path::PathBuf;

use super::entry::Entry;
use crate::framework::command::{Expression, Output};
use crate::framework::entry_support::{EntrySupport, Sign};
use crate::framework::lines::Lines;
use crate::framework::{Ended, Event, Kind, Parser, recognise};
use crate::model::{Detail, Outcome};
use crate::process::{Command, Exit};

pub struct Strict {
    as_ctest: Output,
    command: Command,
    will_fail: bool,
    pass: Vec<Expression>,
    generates: Option<PathBuf>,
    lines: Lines,
    witnesses: Vec<Witness>,
}

/// What the output would show if it were one framework's.
struct Witness {
    kind: Kind,
    support: &'static EntrySupport,
    seen: HashSet<Sign>,
    /// Those on a line that a pass expression matches, so that the entry is about them.
    expected: HashSet<Sign>,
}

impl Strict {
    /// `command` is the entry's, with its program found.
    pub fn new(name: &str, entry: &Entry, command: Command) -> Self {
        let witness = |kind: Kind| {
            Some(Witness {
                kind,
                support: kind.entry_support?,
                seen: HashSet::new(),
                expected: HashSet::new(),
            })
        };
        Self {
            as_ctest: Output::new(name, entry.rules.clone()),
            command,
            will_fail: entry.rules.will_fail,
            pass: entry.rules.pass.clone(),
            generates: entry.generates.clone(),
            lines: Lines::default(),
            witnesses: Kind::all().filter_map(witness).collect(),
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
        for witness in &self.witnesses {
            if let Some((outcome, what)) = self.objection(witness, ended.outcome, exit)
                && self.is_plainly_of(witness)
            {
                let as_ctest = if ended.outcome == Outcome::Passed { "a pass" } else { "a skip" };
                let message =
                    format!("{} {what}, which CTest takes for {as_ctest}", witness.support.title);
                ended.outcome = outcome;
                ended.detail = Detail::saying(message);
            }
        }
    }

    /// What the entry really came to, and what its framework did.
    fn objection(
        &self,
        witness: &Witness,
        outcome: Outcome,
        exit: &Exit,
    ) -> Option<(Outcome, &str)> {
        let saw = |sign| witness.seen.contains(&sign);
        let is_unexpected = |sign| saw(sign) && !witness.expected.contains(&sign);
        let is_a_plain_pass = outcome == Outcome::Passed && self.pass.is_empty() && !self.will_fail;
        let has_closed = saw(Sign::RanSome) || saw(Sign::RanNone);
        let asks_for_help = ["--help", "-h"].iter().any(|flag| self.command.has_flag(flag));
        if outcome.is_failure() {
            None
        } else if is_unexpected(Sign::Failure) && !(self.will_fail && outcome == Outcome::Passed) {
            Some((Outcome::Failed, "printed a failure"))
        } else if is_unexpected(Sign::RanNone) && !saw(Sign::RanSome) && !saw(Sign::Failure) {
            Some((Outcome::NotRun, "ran no test"))
        } else if is_unexpected(Sign::Help) && !has_closed && !asks_for_help {
            Some((Outcome::NotRun, "printed its help and ran no test"))
        } else if outcome == Outcome::Skipped && saw(Sign::PassedSome) && *exit != Exit::SUCCESS {
            Some((Outcome::Failed, "passed some tests and then exited with an error"))
        } else if !is_a_plain_pass {
            None
        } else if saw(Sign::TestsBegan) && !has_closed {
            Some((Outcome::Failed, "exited in the middle of its run"))
        } else if saw(Sign::RunBegan) && !saw(Sign::TestsBegan)
            || saw(Sign::PassedNone) && !saw(Sign::PassedSome)
        {
            Some((Outcome::Skipped, "skipped every test"))
        } else {
            None
        }
    }

    /// Looking inside the program takes time, so this is asked only when it matters.
    fn is_plainly_of(&self, witness: &Witness) -> bool {
        let has_its_flags = witness.support.flag_prefix.is_some_and(|prefix| {
            self.command
                .args
                .iter()
                .any(|arg| arg.as_encoded_bytes().starts_with(prefix.as_bytes()))
        });
        has_its_flags || recognise(&self.command.program).is_some_and(|kind| kind.is(witness.kind))
    }
}

fn read_line(line: &str, witnesses: &mut [Witness], pass: &[Expression]) {
    let uncoloured;
    let mut line = line;
    if line.contains('\x1b') {
        uncoloured = anstream::adapter::strip_str(line).to_string();
        line = &uncoloured;
    }
    for witness in witnesses {
        let Some(sign) = (witness.support.sign)(line) else { continue };
        witness.seen.insert(sign);
        if pass
            .iter()
            .filter_map(|each| each.regex.as_ref())
            .any(|regex| regex.is_match(line.as_bytes()))
        {
            witness.expected.insert(sign);
        }
    }
}

impl Parser for Strict {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.as_ctest.output(chunk, events);
        self.lines.feed(chunk, |line| read_line(line, &mut self.witnesses, &self.pass));
    }

    fn finish(&mut self, exit: Option<&Exit>, events: &mut Vec<Event>) {
        self.lines.finish(|line| read_line(line, &mut self.witnesses, &self.pass));
        self.as_ctest.finish(exit, events);
        for event in events {
            if let (Event::Ended(ended), Some(exit)) = (event, exit) {
                self.revise(ended, exit);
            }
        }
    }
}
