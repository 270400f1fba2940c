//! Reads what the plugin reports, of a collection and of a run.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashSet};
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::messages::{Message, Node, TestResult};
use crate::framework::lines::Lines;
use crate::framework::parser::TEXT_LIMIT;
use crate::framework::running::Running;
use crate::framework::{Ended, Event, GoodExit, Parser, Reply};
use crate::input::file;
use crate::model::Detail;
use crate::process::{Exit, Tail};

/// pytest's exit statuses.
const SOME_FAILED: i32 = 1;
const NO_TESTS: i32 = 5;

/// Python's account of a crash ends with dozens of frames in these, which would crowd out the test's.
const OWN_FRAMES: [&str; 4] = ["/_pytest/", "/pluggy/", "runpy", "/pytest/__main__.py"];

/// The ids that some process did not collect as they were listed.
pub type Renamed = Rc<RefCell<HashSet<String>>>;

#[derive(Default)]
pub struct Collection {
    pub nodes: Vec<Node>,
    pub sources: Vec<PathBuf>,
    pub is_seeded: bool,
}

pub fn collection(reply: &Reply) -> Result<Collection, String> {
    let mut collection = Collection::default();
    let mut last_file = None;
    for line in reply.report.lines() {
        match serde_json::from_str(line) {
            Ok(Message::Collecting(file)) => last_file = Some(file),
            Ok(Message::Found(node)) => collection.nodes.push(node),
            Ok(Message::Source(file)) => collection.sources.push(file),
            Ok(Message::Seeded) => collection.is_seeded = true,
            Ok(Message::Closed(0 | SOME_FAILED | NO_TESTS)) => return Ok(collection),
            Ok(Message::Closed(_)) => last_file = None,
            _ => break,
        }
    }
    let place = last_file.map(|file| format!(", in or after {file},")).unwrap_or_default();
    let mut why = format!("pytest{place} {}", reply.answer.complaint());
    if why.ends_with("No module named pytest") {
        why += "; name an interpreter that has it with the suite's `python`";
    }
    Err(why)
}

pub struct Report {
    lines: Lines,
    run: Run,
    output_lines: Lines,
    last_words: Tail,
    /// Where the plugin has pytest keep what it captures.
    folder: PathBuf,
}

struct Run {
    wanted: Vec<String>,
    renamed: Renamed,
    running: Running,
    opened: usize,
    closed: usize,
}

impl Report {
    pub fn new<'a>(
        wanted: impl Iterator<Item = &'a str>,
        renamed: Renamed,
        folder: PathBuf,
    ) -> Self {
        let wanted = wanted.map(str::to_owned).collect();
        Self {
            lines: Lines::default(),
            output_lines: Lines::default(),
            last_words: Tail::new(TEXT_LIMIT),
            folder,
            run: Run { wanted, renamed, running: Running::default(), opened: 0, closed: 0 },
        }
    }
}

impl Run {
    fn line(&mut self, line: &str, events: &mut Vec<Event>) {
        match serde_json::from_str(line) {
            Ok(Message::Started(test)) => {
                if let Some(name) = self.wanted.get(test) {
                    self.running.start(name, events);
                }
            }
            Ok(Message::Renamed(test)) => {
                self.renamed.borrow_mut().extend(self.wanted.get(test).cloned());
            }
            Ok(Message::Captured(text)) => events.push(Event::Captured(text)),
            Ok(Message::Ended(result)) => {
                let TestResult { test, outcome, seconds, mut detail } = *result;
                if let Some(name) = self.wanted.get(test) {
                    detail.was_renamed = self.renamed.borrow().contains(name);
                    self.running.end(
                        name,
                        Ended { outcome, seconds: Some(seconds), detail },
                        events,
                    );
                }
            }
            Ok(Message::Opened) => self.opened += 1,
            Ok(Message::Closed(_)) => self.closed += 1,
            Ok(
                Message::Collecting(_) | Message::Found(_) | Message::Source(_) | Message::Seeded,
            )
            | Err(_) => {}
        }
    }
}

/// The end of what pytest had captured of the test that it was in.
fn last_captured(folder: &Path) -> String {
    let files = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let files = files.filter(|file| file.file_name().to_string_lossy().starts_with("captured-"));
    let mut bytes = Vec::new();
    for path in BTreeSet::from_iter(files.map(|file| file.path())) {
        _ = file::open_regular(&path).and_then(|mut file| {
            let length = file.metadata()?.len();
            file.seek(SeekFrom::Start(length.saturating_sub(TEXT_LIMIT as u64)))?;
            file.take(TEXT_LIMIT as u64).read_to_end(&mut bytes)
        });
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

pub fn is_a_frame_of_pytest(line: &str) -> bool {
    line.starts_with("  File \"")
        && OWN_FRAMES.iter().any(|place| line.replace('\\', "/").contains(place))
}

fn keep(last_words: &mut Tail, line: &str) {
    if !is_a_frame_of_pytest(line) {
        last_words.push_line(line);
    }
}

impl Parser for Report {
    fn output(&mut self, chunk: &[u8], _: &mut Vec<Event>) {
        self.output_lines.feed(chunk, |line| keep(&mut self.last_words, line));
    }

    fn report(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.lines.feed(chunk, |line| self.run.line(line, events));
    }

    fn finish(&mut self, _: Option<&Exit>, events: &mut Vec<Event>) {
        self.output_lines.finish(|line| keep(&mut self.last_words, line));
        let detail = |name: &str| {
            let was_renamed = self.run.renamed.borrow().contains(name);
            self.last_words.push_line(&last_captured(&self.folder));
            Detail { output: self.last_words.text(), was_renamed, ..Detail::default() }
        };
        self.run.running.finish(detail, events);
        if self.run.closed > 0 && self.run.closed >= self.run.opened {
            events.push(Event::Closed(GoodExit::ZeroOrAllSkipped(NO_TESTS)));
        }
    }
}
