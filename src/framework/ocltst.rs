//! ocltst, ROCm's OpenCL test program. Each subtest, `Name[3]`, is a test of ours.
//!
//! It exits 0 after failures and prints PASSED after skips, so all is read from the `-J` messages
//! and from the text between one subtest's start and finish.

use super::lines::Lines;
use super::{
    Ended, Event, Framework, Inquiry, Invocation, Mode, Parser, Reply, Scratch, TEXT_LIMIT, append,
    others,
};
use crate::model::{Detail, Listed, Location, Metric, Outcome, subtest};
use crate::process::{Command, Exit, Tail};

const SKIP_PHRASES: [&str; 9] = [
    "skipping",
    "Skipping",
    "Skipped",
    "SKIPPED",
    "is required for this test",
    "Silent Failure",
    "Two GPUs are required",
    "Unsupported device",
    "not supported",
];

/// What it prints, outside any test, when it cannot do as asked.
const REFUSALS: [(&str, &str); 5] = [
    ("Could not load module", "module not loaded"),
    ("clGetPlatformIDs failed", "no platform"),
    ("clGetDeviceIDs failed", "no device"),
    ("User specified deviceId", "wrong device"),
    (": enable Jenkins service messages", "usage"),
];

/// The file for `module: oclperf` on this system.
pub fn module_file(module: &str) -> String {
    use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
    if module.contains(['/', '\\']) {
        return module.to_owned();
    }
    let linux = module.strip_suffix(".so").map(|name| name.strip_prefix("lib").unwrap_or(name));
    format!("{DLL_PREFIX}{}{DLL_SUFFIX}", linux.or(module.strip_suffix(".dll")).unwrap_or(module))
}

pub struct Ocltst {
    /// Includes `-m`.
    base: Command,
}

impl Ocltst {
    pub fn new(base: Command, module: &str) -> Self {
        // A bare name goes through the library search path, which may lack the program's folder.
        let file = module_file(module);
        let beside = base.program.with_file_name(&file);
        Self { base: base.arg("-m").arg(if beside.is_file() { beside } else { file.into() }) }
    }
}

impl Framework for Ocltst {
    fn list(&mut self, replies: &[Reply], scratch: &Scratch) -> Result<Inquiry, String> {
        let base = self.base.clone();
        let Some(last) = replies.last() else { return Ok(Inquiry::Ask(base.arg("-l").into())) };
        let (stdout, stderr) = (&last.answer.stdout, &last.answer.stderr);
        let unlisted = || match refusal(stdout).or(refusal(stderr)) {
            Some(refusal) => format!("{refusal}: it {}", last.answer.complaint()),
            None => format!("its listing is not whole, and it {}", last.answer.complaint()),
        };
        if replies.len() == 1 {
            // Subtests are named only as they are passed over, so exclude every test.
            let (file, names) = (scratch.file("exclude"), test_names(stdout).ok_or_else(unlisted)?);
            let command = base.args(["-J", "-A"]).arg(&file);
            let input = Some((file, names.join("\n") + "\n"));
            return Ok(Inquiry::Ask(Invocation { command, input, report: None }));
        }
        subtest_names(stdout).map(Inquiry::Done).ok_or_else(unlisted)
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        _: Mode,
        scratch: &Scratch,
    ) -> (Invocation, Box<dyn Parser>) {
        let ranges = ranges(wanted.iter().map(|&index| &*listing[index].name));
        let holes = others(listing, wanted).filter(|name| {
            let inside = |(test, index), &(name, first, last): &(&str, u32, u32)| {
                test == name && (first..=last).contains(&index)
            };
            subtest(name).is_some_and(|it| ranges.iter().any(|range| inside(it, range)))
        });
        let holes: String = holes.flat_map(|name| [name, "\n"]).collect();
        let mut invocation = Invocation::from(self.base.clone().arg("-J").args(selection(&ranges)));
        if !holes.is_empty() {
            let file = scratch.file("exclude");
            invocation.command = invocation.command.arg("-A").arg(&file);
            invocation.input = Some((file, holes));
        }
        (invocation, Box::<Output>::default())
    }

    fn by_hand(&self, names: &[&str]) -> Command {
        self.base.clone().args(selection(&ranges(names.iter().copied())))
    }
}

/// Each test once, with its first and last wanted subtest: naming one twice makes ocltst run
/// another.
fn ranges<'a>(names: impl Iterator<Item = &'a str>) -> Vec<(&'a str, u32, u32)> {
    let subtests: Vec<_> = names.filter_map(subtest).collect();
    let range = |all: &[(&'a str, u32)]| (all[0].0, all[0].1, all[all.len() - 1].1);
    subtests.chunk_by(|a, b| a.0 == b.0).map(range).collect()
}

fn selection(ranges: &[(&str, u32, u32)]) -> impl Iterator<Item = String> {
    ranges.iter().flat_map(|&(test, first, last)| {
        let end = if first == last { String::new() } else { format!("-{last}") };
        ["-t".to_owned(), format!("{test}[{first}{end}]")]
    })
}

fn refusal(text: &str) -> Option<&'static str> {
    REFUSALS.iter().find(|(phrase, _)| text.contains(phrase)).map(|(_, reason)| *reason)
}

/// The names beneath `Module: PATH (N tests)`, if all are there.
pub(super) fn test_names(stdout: &str) -> Option<Vec<&str>> {
    let mut lines = stdout.lines().map(str::trim).skip_while(|line| !line.starts_with("Module: "));
    let count = lines.next()?.rsplit_once('(')?.1.split(' ').next()?.parse().ok()?;
    let is_name = |it: &&str| !it.is_empty() && it.chars().all(|c| c.is_alphanumeric() || c == '_');
    Some(lines.filter(is_name).take(count).collect::<Vec<_>>()).filter(|it| it.len() == count)
}

pub(super) fn subtest_names(stdout: &str) -> Option<Vec<Listed>> {
    let ignored = stdout.lines().filter_map(message).filter(|(_, kind, _)| *kind == "testIgnored");
    let tests = ignored.filter_map(|(_, _, id)| Some(Listed::named(&name(id)?)));
    stdout.contains("[testSuiteFinished").then(|| tests.collect())
}

/// Splits `text##jenkins[kind name='id' …]`.
fn message(line: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = line.split_once("##jenkins[")?;
    let (kind, rest) = rest.split_once(" name='")?;
    Some((before, kind, rest.split_once('\'')?.0))
}

/// `module.Name.3` as `Name[3]`.
fn name(id: &str) -> Option<String> {
    let mut parts = id.rsplit('.');
    let (index, test) = (parts.next()?, parts.next()?);
    Some(format!("{test}[{index}]"))
}

#[derive(Default)]
pub(super) struct Output {
    lines: Lines,
    run: Run,
}

#[derive(Default)]
struct Run {
    span: Option<Span>,
    started: bool,
    closed: bool,
    failed: bool,
}

struct Span {
    failed: bool,
    skip: Option<String>,
    detail: Detail,
    output: Tail,
}

impl Parser for Output {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.lines.feed(chunk, |line| self.run.line(line, events));
    }

    fn finish(&mut self, exit: &Exit, events: &mut Vec<Event>) -> bool {
        self.lines.finish(|line| self.run.line(line, events));
        if let Some(Span { detail, output, .. }) = self.run.span.take() {
            events.push(Event::Unfinished(Detail { output: output.text(), ..detail }));
        }
        // Newer builds exit with some other status after a failure.
        self.run.closed && matches!(exit, Exit::Code(code) if *code == 0 || self.run.failed)
    }
}

impl Run {
    fn line(&mut self, line: &str, events: &mut Vec<Event>) {
        let (text, kind, id) = message(line).unwrap_or((line, "", ""));
        match &mut self.span {
            Some(span) if kind.is_empty() || !text.is_empty() => span.text(text),
            None if !self.started => {
                let none_ran = text.strip_prefix("Total Run Tests:");
                let none_ran = none_ran.filter(|count| count.trim_start().starts_with("0 "));
                events.extend(
                    refusal(text).or(none_ran.and(Some("nothing ran"))).map(Event::Refused),
                );
            }
            _ => {}
        }
        match kind {
            "testStarted" => {
                let (detail, output) = (Detail::default(), Tail::new(TEXT_LIMIT));
                self.span = Some(Span { failed: false, skip: None, detail, output });
                self.started = true;
                events.push(Event::Started(name(id).unwrap_or_default()));
            }
            "testFailed" => self.span.iter_mut().for_each(|span| span.failed = true),
            "testFinished" => {
                let Some(span) = self.span.take() else { return };
                self.failed |= span.failed;
                events.push(Event::Ended(span.end()));
            }
            "testSuiteFinished" => self.closed = true,
            _ => {}
        }
    }
}

impl Span {
    fn text(&mut self, line: &str) {
        self.output.push(line.as_bytes());
        self.output.push(b"\n");
        // A line may begin with the subtest's own label, `Name[  3]`.
        let label = line.split_once(']').filter(|(label, _)| {
            label.split_once('[').is_some_and(|(test, index)| {
                !test.contains(' ') && index.trim().parse::<u32>().is_ok()
            })
        });
        let line = label.map_or(line, |(_, rest)| rest).trim();
        let verdict = |word| {
            let (description, rest) = line.split_once(word)?;
            Some((description, rest.split_once("],")?.1.trim_start()))
        };

        let mut prose = line;
        if let Some((description, value)) = verdict("PASSED: ") {
            prose = description.trim();
            self.detail.metrics.extend(metric(description, value));
        } else if let Some((_, rest)) = verdict("FAILED: ") {
            let message = rest.split_once(' ').map_or("FAILED", |(_, message)| message);
            append(&mut self.detail.message, message.split(" (chksum").next().unwrap_or(message));
        } else if let Some(location) = line.split_once(" - ").and_then(|it| Location::parse(it.0)) {
            self.detail.location.get_or_insert(location);
        }
        // Eleven perf tests print this and still say PASSED.
        if prose.contains("Data validation failed") {
            self.failed = true;
            append(&mut self.detail.message, prose);
        } else if SKIP_PHRASES.iter().any(|phrase| prose.contains(phrase)) {
            self.skip.get_or_insert_with(|| prose.to_owned());
        }
    }

    fn end(self) -> Ended {
        let Self { detail, .. } = self;
        let (outcome, detail) = match self.skip {
            _ if self.failed => (
                Outcome::Failed,
                Detail { output: self.output.text(), metrics: Vec::new(), ..detail },
            ),
            Some(reason) => (Outcome::Skipped, Detail::saying(reason)),
            None => (Outcome::Passed, Detail { metrics: detail.metrics, ..Detail::default() }),
        };
        Ended { outcome, seconds: None, detail }
    }
}

/// The unit is one of the parenthesised words. Zero means unset, and `inf` an elapsed time of 0.
fn metric(description: &str, value: &str) -> Option<Metric> {
    let unit =
        description.split(['(', ')']).skip(1).map(str::trim).find(|it| Metric::is_unit(it))?;
    let value =
        value.split(' ').next()?.parse().ok().filter(|it: &f64| it.is_normal() && *it > 0.0)?;
    Some(Metric { name: "result".to_owned(), unit: unit.to_owned(), value })
}
