//! A command's result, from its exit status and from patterns in its output.

use regex::bytes::Regex;

use crate::framework::{Ended, Event, GoodExit, Parser};
use crate::model::{Detail, Outcome};
use crate::process::Exit;

/// A pattern is sure to be found if its match is no longer than this.
const WINDOW: usize = 1 << 20;

/// All but `skip_code` comes only from CTest's properties.
#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub skip_code: Option<i32>,
    pub will_fail: bool,
    pub pass: Vec<Regex>,
    pub fail: Vec<Regex>,
    pub skip: Vec<Regex>,
}

pub struct Output {
    name: String,
    skip_code: Option<i32>,
    will_fail: bool,
    pass: Search,
    fail: Search,
    skip: Search,
    window: Vec<u8>,
}

struct Search {
    patterns: Vec<Regex>,
    /// The first of them that matched.
    found: Option<String>,
}

impl Output {
    pub fn new(name: &str, rules: Rules) -> Self {
        let search = |patterns| Search { patterns, found: None };
        Self {
            name: name.to_owned(),
            skip_code: rules.skip_code,
            will_fail: rules.will_fail,
            pass: search(rules.pass),
            fail: search(rules.fail),
            skip: search(rules.skip),
            window: Vec::new(),
        }
    }

    fn search_window(&mut self) {
        for search in [&mut self.pass, &mut self.fail, &mut self.skip] {
            if search.found.is_none() {
                let found = search.patterns.iter().find(|pattern| pattern.is_match(&self.window));
                search.found = found.map(Regex::to_string);
            }
        }
    }

    /// What is wrong, before `WILL_FAIL` is taken into account.
    fn complaint(&self, exit: &Exit) -> Option<String> {
        if let Some(pattern) = &self.fail.found {
            Some(format!("its output matches `{pattern}`"))
        } else if self.pass.found.is_some() {
            None
        } else if !self.pass.patterns.is_empty() {
            Some("its output lacks what it must say".to_owned())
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
        if let Some(pattern) = &self.skip.found {
            return (Outcome::Skipped, Detail::saying(format!("its output matches `{pattern}`")));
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
    fn output(&mut self, chunk: &[u8], _: &mut Vec<Event>) {
        if [&self.pass, &self.fail, &self.skip].iter().all(|search| search.patterns.is_empty()) {
            return;
        }
        self.window.extend(chunk.iter().filter(|&&byte| byte != b'\r'));
        if self.window.len() > 4 * WINDOW {
            self.search_window();
            self.window.drain(..self.window.len() - WINDOW);
        }
    }

    fn finish(&mut self, exit: Option<&Exit>, events: &mut Vec<Event>) {
        events.push(Event::Started(self.name.clone()));
        let Some(exit @ Exit::Code(_)) = exit else { return };
        self.search_window();
        let (outcome, detail) = self.result(exit);
        events.push(Event::Ended(Ended { outcome, seconds: None, detail }));
        events.push(Event::Closed(GoodExit::AnyStatus));
    }
}
