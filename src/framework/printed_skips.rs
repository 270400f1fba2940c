//! `output.skip` for a framework: a test that passes after printing such a phrase has skipped.
//!
//! A match is laid on a test only where the order of the output, or the framework, says whose it
//! is. Any other is a stray, whose test is found by running fewer at a time.

use super::lines::Lines;
use super::output_rules::{OutputRules, Scan};
use super::{Ended, Event, Parser, Remedy, StraySkip};
use crate::model::{Detail, Outcome};
use crate::process::Exit;

pub struct PrintedSkips {
    inner: Box<dyn Parser>,
    lines: Lines,
    /// Of the output since a test last started or ended, or else of all of it.
    printed: Scan,
    /// Of what the framework has captured for the test that ends next.
    captured: Scan,
    stray: Option<String>,
}

impl PrintedSkips {
    pub fn new(inner: Box<dyn Parser>, rules: &OutputRules) -> Self {
        Self {
            inner,
            lines: Lines::default(),
            printed: Scan::without_colours(rules),
            captured: Scan::without_colours(rules),
            stray: None,
        }
    }

    fn revise(&mut self, events: &mut [Event]) {
        let is_in_step = self.inner.is_in_step_with_output();
        for event in events {
            match event {
                Event::Captured(text) => {
                    self.captured.push_line(text);
                }
                Event::Started(_) if is_in_step => self.note_a_stray(),
                Event::Ended(ended) if is_in_step => skip_if_matched(ended, &mut self.printed),
                Event::Ended(ended) | Event::Reported(_, ended) => {
                    skip_if_matched(ended, &mut self.captured);
                }
                _ => {}
            }
        }
    }

    fn note_a_stray(&mut self) {
        if let Some(found) = self.printed.end().skip {
            self.stray.get_or_insert(found.line);
        }
    }
}

fn skip_if_matched(ended: &mut Ended, scan: &mut Scan) {
    if let Some(found) = scan.end().skip
        && ended.outcome == Outcome::Passed
    {
        ended.outcome = Outcome::Skipped;
        ended.detail = Detail::saying(found.line);
    }
}

fn scan_line(scan: &mut Scan, parser: &dyn Parser, line: &str) {
    if let Some(text) = parser.without_own_words(line) {
        scan.push_line(text);
    }
}

impl Parser for PrintedSkips {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        for piece in chunk.split_inclusive(|&byte| byte == b'\n') {
            self.lines.feed(piece, |line| scan_line(&mut self.printed, &*self.inner, line));
            let known = events.len();
            self.inner.output(piece, events);
            self.revise(&mut events[known..]);
        }
    }

    fn report(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        let known = events.len();
        self.inner.report(chunk, events);
        self.revise(&mut events[known..]);
    }

    fn expects(&self, report: &str) -> bool {
        self.inner.expects(report)
    }

    fn finish(&mut self, exit: Option<&Exit>, events: &mut Vec<Event>) {
        self.lines.finish(|line| scan_line(&mut self.printed, &*self.inner, line));
        let known = events.len();
        self.inner.finish(exit, events);
        self.revise(&mut events[known..]);
        self.note_a_stray();
        if self.stray.is_some() {
            let remedy = Remedy::SmallerBatches;
            let reason = self.stray.take();
            events.push(Event::StraySkip(StraySkip { remedy, reason }));
        }
    }
}
