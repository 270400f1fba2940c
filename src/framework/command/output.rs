//! A command's result, from its exit status and from expressions in its output.

use std::time::Duration;

use super::transcript::{Expression, Transcript};
use crate::framework::{Ended, Event, GoodExit, Parser};
use crate::model::{Detail, Outcome};
use crate::process::Exit;

/// How far back a match that changes the time limit may begin. It is looked for at every read.
const LOOK_BACK: usize = 64 << 10;

/// All but `skip_code` comes only from CTest's properties.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub skip_code: Option<i32>,
    pub will_fail: bool,
    pub pass: Vec<Expression>,
    pub fail: Vec<Expression>,
    pub skip: Vec<Expression>,
    pub limit_after_match: Option<LimitAfterMatch>,
}

#[derive(Clone, Debug)]
pub struct LimitAfterMatch {
    pub limit: Duration,
    pub expressions: Vec<Expression>,
}

pub struct Output {
    name: String,
    skip_code: Option<i32>,
    will_fail: bool,
    pass: Search,
    fail: Search,
    skip: Search,
    /// Until it has matched.
    limit_after_match: Option<LimitAfterMatch>,
    transcript: Transcript,
}

struct Search {
    expressions: Vec<Expression>,
    /// The first of them that matched.
    found: Option<String>,
}

impl Output {
    pub fn new(name: &str, rules: Rules) -> Self {
        let search = |expressions| Search { expressions, found: None };
        Self {
            name: name.to_owned(),
            skip_code: rules.skip_code,
            will_fail: rules.will_fail,
            pass: search(rules.pass),
            fail: search(rules.fail),
            skip: search(rules.skip),
            limit_after_match: rules.limit_after_match,
            transcript: Transcript::default(),
        }
    }

    fn has_expressions(&self) -> bool {
        let searches = [&self.pass, &self.fail, &self.skip];
        self.limit_after_match.is_some() || searches.iter().any(|each| !each.expressions.is_empty())
    }

    fn search(&mut self) {
        for search in [&mut self.pass, &mut self.fail, &mut self.skip] {
            if search.found.is_none() {
                let found = search.expressions.iter().find(|each| self.transcript.matches(each));
                search.found = found.map(|expression| expression.text.clone());
            }
        }
    }

    /// What is wrong, before `WILL_FAIL` is taken into account.
    fn complaint(&self, exit: &Exit) -> Option<String> {
        if let Some(text) = &self.fail.found {
            Some(format!("its output matches `{text}`"))
        } else if self.pass.found.is_some() {
            None
        } else if let Some(Expression { text, regex }) = self.pass.expressions.first() {
            let remark = if regex.is_none() { ", which is invalid to CMake" } else { "" };
            Some(format!("its output does not match `{text}`{remark}"))
        } else if *exit != Exit::SUCCESS {
            Some(exit.to_string())
        } else {
            None
        }
    }

    fn result(&self, exit: &Exit) -> (Outcome, Detail) {
        if self.skip_code.is_some_and(|code| *exit == Exit::Code(code)) {
            return (Outcome::Skipped, Detail::saying(exit.to_string()));
        }
        if let Some(text) = &self.skip.found {
            return (Outcome::Skipped, Detail::saying(format!("its output matches `{text}`")));
        }
        match self.complaint(exit) {
            None if self.will_fail => {
                (Outcome::Failed, Detail::saying("it passed, and is marked WILL_FAIL"))
            }
            Some(complaint) if !self.will_fail => (Outcome::Failed, Detail::saying(complaint)),
            _ => (Outcome::Passed, Detail::default()),
        }
    }
}

impl Parser for Output {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        if !self.has_expressions() {
            return;
        }
        self.transcript.push(chunk);
        let has_matched = |after: &mut LimitAfterMatch| {
            let mut expressions = after.expressions.iter();
            expressions.any(|each| self.transcript.lately_matches(each, chunk.len() + LOOK_BACK))
        };
        if let Some(after) = self.limit_after_match.take_if(has_matched) {
            events.push(Event::NewLimit(after.limit));
        }
        if self.transcript.is_full() {
            self.search();
            self.transcript.drop_the_oldest();
        }
    }

    fn finish(&mut self, exit: Option<&Exit>, events: &mut Vec<Event>) {
        events.push(Event::Started(self.name.clone()));
        let Some(exit @ Exit::Code(_)) = exit else { return };
        self.transcript.end();
        self.search();
        let (outcome, detail) = self.result(exit);
        events.push(Event::Ended(Ended { outcome, seconds: None, detail }));
        events.push(Event::Closed(GoodExit::AnyStatus));
    }
}
