//! An entry's result as CTest has it, from its exit status and from expressions in its output.

use crate::framework::output_rules::{Matches, OutputRules, Scan};
use crate::framework::{Ended, Event, Expression, GoodExit, OwnLimit, Parser};
use crate::model::Outcome;
use crate::process::Exit;

/// How far back a match that changes the time limit may begin. It is looked for at every read.
const LOOK_BACK: usize = 64 << 10;

#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub skip_code: Option<i32>,
    pub will_fail: bool,
    pub output: OutputRules,
    pub limit_after_match: Option<LimitAfterMatch>,
}

#[derive(Clone, Debug)]
pub struct LimitAfterMatch {
    pub limit: OwnLimit,
    pub expressions: Vec<Expression>,
}

pub struct Output {
    name: String,
    skip_code: Option<i32>,
    will_fail: bool,
    scan: Scan,
    /// Until it has matched.
    limit_after_match: Option<LimitAfterMatch>,
}

impl Output {
    pub fn new(name: &str, rules: Rules) -> Self {
        Self {
            name: name.to_owned(),
            skip_code: rules.skip_code,
            will_fail: rules.will_fail,
            scan: Scan::new(rules.output),
            limit_after_match: rules.limit_after_match,
        }
    }

    /// What is wrong, before `WILL_FAIL` is taken into account.
    fn complaint(&self, matches: &Matches, exit: &Exit) -> Option<String> {
        if let Some(found) = &matches.fail {
            Some(format!("its output matches `{}`", found.expression))
        } else if matches.pass.is_some() {
            None
        } else if let Some(Expression { text, regex }) = self.scan.rules.pass.first() {
            let remark = if regex.is_none() { ", which is invalid to CMake" } else { "" };
            Some(format!("its output does not match `{text}`{remark}"))
        } else if *exit != Exit::SUCCESS {
            Some(exit.to_string())
        } else {
            None
        }
    }

    fn result(&self, matches: &Matches, exit: &Exit) -> Ended {
        if self.skip_code.is_some_and(|code| *exit == Exit::Code(code)) {
            return Ended::saying(Outcome::Skipped, exit.to_string());
        }
        if let Some(found) = &matches.skip {
            let reason = format!("its output matches `{}`", found.expression);
            return Ended::saying(Outcome::Skipped, reason);
        }
        match self.complaint(matches, exit) {
            None if self.will_fail => {
                Ended::saying(Outcome::Failed, "it passed, and is marked WILL_FAIL")
            }
            Some(complaint) if !self.will_fail => Ended::saying(Outcome::Failed, complaint),
            _ => Ended::plain(Outcome::Passed),
        }
    }
}

impl Parser for Output {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        if self.scan.rules.is_empty() && self.limit_after_match.is_none() {
            return;
        }
        self.scan.push(chunk);
        let has_matched = |after: &mut LimitAfterMatch| {
            let transcript = &self.scan.transcript;
            let mut expressions = after.expressions.iter();
            expressions.any(|each| transcript.lately_matches(each, chunk.len() + LOOK_BACK))
        };
        if let Some(after) = self.limit_after_match.take_if(has_matched) {
            events.push(Event::NewLimit(after.limit));
        }
    }

    fn finish(&mut self, exit: Option<&Exit>, events: &mut Vec<Event>) {
        events.push(Event::Started(self.name.clone()));
        let Some(exit @ Exit::Code(_)) = exit else { return };
        let matches = self.scan.end();
        events.push(Event::Ended(self.result(&matches, exit)));
        events.push(Event::Closed(GoodExit::AnyStatus));
    }
}
