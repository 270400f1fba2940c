//! The cases that a framework says have failed, inside a command or an entry that is run whole.

use super::lines::Lines;
use super::{Event, Kind};
use crate::model::{Check, Checks, Detail};

/// Is given each line of output, and returns the name of a case whose failure it tells of.
pub type FailureReader = Box<dyn FnMut(&str) -> Option<String>>;

/// Listens for every framework, since a script may start any.
pub struct PrintedFailures {
    lines: Lines,
    readers: Vec<FailureReader>,
    cases: Checks,
}

impl Default for PrintedFailures {
    fn default() -> Self {
        let readers = Kind::all().filter_map(|kind| kind.failure_reader).map(|new| new());
        Self { lines: Lines::default(), readers: readers.collect(), cases: Checks::default() }
    }
}

impl PrintedFailures {
    pub fn feed(&mut self, chunk: &[u8]) {
        self.lines.feed(chunk, |line| {
            let uncoloured;
            let mut line = line;
            if line.contains('\x1b') {
                uncoloured = anstream::adapter::strip_str(line).to_string();
                line = &uncoloured;
            }
            let names = self.readers.iter_mut().filter_map(|reader| reader(line));
            self.cases.extend(names.map(|name| Check::new(None, &name, "")));
        });
    }

    /// Adds them to the one test's failure, or to what is known of it if it has not ended.
    pub fn tell(&mut self, events: &mut Vec<Event>) {
        let failed_checks = self.take();
        let ended = events.iter_mut().find_map(|event| match event {
            Event::Ended(ended) => Some(ended),
            _ => None,
        });
        match ended {
            Some(ended) if ended.outcome.is_failure() => ended.detail.failed_checks = failed_checks,
            Some(_) => {}
            None => events.push(Event::Unfinished(Detail { failed_checks, ..Detail::default() })),
        }
    }

    pub fn take(&mut self) -> Checks {
        self.feed(b"\n");
        std::mem::take(&mut self.cases)
    }
}
