//! A command's result, from its exit status, its output and its cases.

use std::path::PathBuf;
use std::rc::Rc;

use super::exit::ExitCheck;
use super::junit::{self, Unreadable};
use super::metrics::PrintedMetrics;
use crate::framework::output_rules::{Matches, OutputRules, Scan};
use crate::framework::printed_failures::PrintedFailures;
use crate::framework::{Ended, Event, GoodExit, Parser};
use crate::model::{Detail, Exclusion, Outcome, Patterns, ReportedCase, counted};
use crate::process::Exit;

pub struct Rules {
    pub skip_code: Option<i32>,
    pub output: OutputRules,
    /// They cannot keep a case from running, but they keep it from counting.
    pub exclusions: Patterns<Exclusion>,
}

pub struct Judge {
    name: String,
    rules: Rc<Rules>,
    scan: Scan,
    failures: PrintedFailures,
    metrics: PrintedMetrics,
    junit: Option<JunitFile>,
}

pub struct JunitFile {
    pub path: PathBuf,
    pub exit: ExitCheck,
}

impl Judge {
    pub fn new(name: &str, rules: Rc<Rules>, junit: Option<JunitFile>) -> Self {
        let scan = Scan::without_colours(&rules.output);
        let (failures, metrics) = (PrintedFailures::default(), PrintedMetrics::default());
        Self { name: name.to_owned(), scan, failures, metrics, rules, junit }
    }

    fn result(&self, matches: &Matches, exit: &Exit) -> Ended {
        let Some(file) = &self.junit else { return self.by_itself(matches, exit) };
        let mut report = match junit::read(&file.path) {
            Ok(report) => report,
            Err(unreadable) => return without_cases(self.by_itself(matches, exit), &unreadable),
        };
        for case in &mut report.cases {
            let candidates = self.rules.exclusions.candidates(&case.name);
            if let Some(exclusion) = candidates.iter().find(|each| each.names.covers(&case.name)) {
                case.excluded = Some(exclusion.off.reason.clone());
            }
        }
        let exit = if file.exit.is_explained(exit, &report) { &Exit::SUCCESS } else { exit };
        let mut own = self.by_itself(matches, exit);
        if report.has_trouble_outside_its_cases && own.outcome == Outcome::Passed {
            own = Ended::saying(Outcome::Failed, "its JUnit file has errors or tests in no case");
        }
        with_cases(own, matches, report.cases)
    }

    /// Apart from any cases.
    fn by_itself(&self, matches: &Matches, exit: &Exit) -> Ended {
        let first_pass_rule = self.rules.output.pass.first();
        if let Some(found) = &matches.fail {
            let message = format!("its output matches `{}`:\n{}", found.expression, found.line);
            Ended::saying(Outcome::Failed, message)
        } else if self.rules.skip_code.is_some_and(|code| *exit == Exit::Code(code)) {
            Ended::saying(Outcome::Skipped, exit.to_string())
        } else if *exit != Exit::SUCCESS {
            Ended::saying(Outcome::Failed, exit.to_string())
        } else if let Some(found) = &matches.skip {
            Ended::saying(Outcome::Skipped, &found.line)
        } else if let Some(rule) = first_pass_rule
            && matches.pass.is_none()
        {
            Ended::saying(Outcome::Failed, format!("its output does not match `{}`", rule.text))
        } else {
            Ended::plain(Outcome::Passed)
        }
    }
}

fn without_cases(mut own: Ended, unreadable: &Unreadable) -> Ended {
    let outcome = match unreadable {
        Unreadable::Missing | Unreadable::Empty if own.outcome == Outcome::Skipped => return own,
        Unreadable::Missing | Unreadable::Empty => Outcome::NotRun,
        Unreadable::Invalid(_) => Outcome::Failed,
    };
    own.outcome = own.outcome.worse(outcome);
    own.detail.lead_with(&unreadable.to_string());
    own
}

fn with_cases(own: Ended, matches: &Matches, cases: Vec<ReportedCase>) -> Ended {
    let counting = || cases.iter().filter(|case| case.excluded.is_none());
    let count = |outcome| counting().filter(|case| case.outcome == outcome).count();
    let (failed, not_run) = (count(Outcome::Failed), count(Outcome::NotRun));
    let mut ended = if failed > 0 {
        let mut detail = Detail { fails_by_itself: own.outcome != Outcome::Passed, ..own.detail };
        detail.lead_with(&format!("{} failed", counted(failed, "case")));
        Ended { outcome: Outcome::Failed, detail, ..own }
    } else if not_run > 0 && matches.fail.is_none() {
        Ended::saying(Outcome::NotRun, format!("{} did not run", counted(not_run, "case")))
    } else if own.outcome == Outcome::Failed {
        let message = own.detail.message.unwrap_or_default();
        Ended::saying(Outcome::Failed, format!("{message}\n(no case that counts has failed)"))
    } else if own.outcome == Outcome::Skipped {
        // Then its passes cannot be believed.
        return own;
    } else if count(Outcome::Passed) == 0 {
        Ended::saying(Outcome::Skipped, "none of its cases ran")
    } else {
        own
    };
    ended.detail = Detail { cases, ..ended.detail };
    ended
}

impl Parser for Judge {
    fn output(&mut self, chunk: &[u8], _: &mut Vec<Event>) {
        if !self.rules.output.is_empty() {
            self.scan.push(chunk);
        }
        if !self.rules.output.metrics.is_empty() {
            self.metrics.feed(chunk, &self.rules.output.metrics);
        }
        match &mut self.junit {
            Some(file) => file.exit.output(chunk),
            None => self.failures.feed(chunk),
        }
    }

    fn expects(&self, report: &str) -> bool {
        self.rules.output.pass.iter().any(|expression| expression.singles_out(report))
    }

    fn finish(&mut self, exit: Option<&Exit>, events: &mut Vec<Event>) {
        events.push(Event::Started(self.name.clone()));
        if let Some(exit @ Exit::Code(_)) = exit {
            let matches = self.scan.end();
            let mut ended = self.result(&matches, exit);
            if ended.outcome == Outcome::Passed {
                match std::mem::take(&mut self.metrics).finish(&self.rules.output.metrics) {
                    Ok(metrics) => ended.detail.metrics = metrics,
                    Err(mistake) => ended = Ended::saying(Outcome::Failed, mistake),
                }
            }
            events.push(Event::Ended(ended));
            events.push(Event::Closed(GoodExit::AnyStatus));
        }
        self.failures.tell(events);
    }
}
