//! Plain commands: a process a test, judged by its exit status.

use indexmap::IndexMap;
use regex::bytes::Regex;

use super::{Demands, Ended, Event, Framework, Inquiry, Invocation, Mode, Parser, Reply, Scratch};
use crate::model::{Detail, Listed, Outcome};
use crate::process::{Command, Exit};

/// A pattern is sure to be found if its match is no longer than this.
const WINDOW: usize = 1 << 20;

pub struct Commands(pub IndexMap<String, Spec>);

/// One command and how to judge it. All but `skip_code` comes only from CTest's properties.
#[derive(Clone, Debug, Default)]
pub struct Spec {
    pub command: Command,
    pub skip_code: Option<i32>,
    pub will_fail: bool,
    pub pass_patterns: Vec<Regex>,
    pub fail_patterns: Vec<Regex>,
    pub skip_patterns: Vec<Regex>,
    pub demands: Demands,
}

impl Framework for Commands {
    fn list(&mut self, _: &[Reply], _: &Scratch) -> Result<Inquiry, String> {
        Ok(Inquiry::Done(self.0.keys().map(|name| Listed::named(name)).collect()))
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        _: Mode,
        _: &Scratch,
    ) -> (Invocation, Box<dyn Parser>) {
        let name = listing[wanted[0]].name.clone();
        let mut spec = self.0[&name].clone();
        let command = std::mem::take(&mut spec.command);
        (
            command.into(),
            Box::new(Judge { name, spec, window: Vec::new(), found: [None, None, None] }),
        )
    }

    fn by_hand(&self, names: &[&str]) -> Command {
        self.0[names[0]].command.clone()
    }

    fn shares_processes(&self) -> bool {
        false
    }

    fn demands(&self, name: &str) -> Demands {
        self.0[name].demands
    }
}

struct Judge {
    name: String,
    spec: Spec,
    window: Vec<u8>,
    /// The first pass, fail and skip pattern that matched.
    found: [Option<String>; 3],
}

impl Judge {
    fn patterns(spec: &Spec) -> [&[Regex]; 3] {
        [&spec.pass_patterns, &spec.fail_patterns, &spec.skip_patterns]
    }

    fn search(&mut self) {
        for (found, patterns) in self.found.iter_mut().zip(Self::patterns(&self.spec)) {
            let matching = || patterns.iter().find(|pattern| pattern.is_match(&self.window));
            *found = found.take().or_else(|| matching().map(ToString::to_string));
        }
    }
}

impl Parser for Judge {
    fn output(&mut self, chunk: &[u8], _: &mut Vec<Event>) {
        if Self::patterns(&self.spec).iter().all(|patterns| patterns.is_empty()) {
            return;
        }
        self.window.extend(chunk.iter().filter(|&&byte| byte != b'\r'));
        if self.window.len() > 4 * WINDOW {
            self.search();
            self.window.drain(..self.window.len() - WINDOW);
        }
    }

    fn finish(&mut self, exit: &Exit, events: &mut Vec<Event>) -> bool {
        events.push(Event::Started(self.name.clone()));
        let &Exit::Code(code) = exit else { return false };
        self.search();
        let [pass, fail, skip] = &self.found;
        let needs_pattern = !self.spec.pass_patterns.is_empty();
        let complaint = match fail {
            Some(pattern) => Some(format!("its output matches `{pattern}`")),
            None if needs_pattern => {
                pass.is_none().then(|| "its output lacks what it must say".into())
            }
            None => (code != 0).then(|| exit.to_string()),
        };
        let (outcome, message) = match (skip, complaint) {
            _ if self.spec.skip_code == Some(code) => (Outcome::Skipped, Some(exit.to_string())),
            (Some(it), _) => (Outcome::Skipped, Some(format!("its output matches `{it}`"))),
            (_, None) if self.spec.will_fail => {
                (Outcome::Failed, Some("it passed, and is marked WILL_FAIL".to_owned()))
            }
            (_, Some(complaint)) if !self.spec.will_fail => (Outcome::Failed, Some(complaint)),
            _ => (Outcome::Passed, None),
        };
        let detail = Detail { message, ..Detail::default() };
        events.push(Event::Ended(Ended { outcome, seconds: None, detail }));
        true
    }
}
