//! GoogleTest writes its report file only at the end, so results are read from what it prints.

use crate::framework::lines::Lines;
use crate::framework::{Ended, Event, Parser, TEXT_LIMIT, append, explains};
use crate::model::{Detail, Location, Outcome};
use crate::process::{Exit, Tail};

#[derive(Default)]
pub struct Output {
    lines: Lines,
    run: Run,
}

#[derive(Default)]
struct Run {
    test: Option<Test>,
    closed: bool,
    failed: bool,
}

struct Test {
    name: String,
    /// A test can print anything, so a verdict stands only once the framework has moved on.
    verdict: Option<(Outcome, Option<f64>)>,
    detail: Detail,
    in_message: bool,
    output: Tail,
}

impl Parser for Output {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.lines.feed(chunk, |line| self.run.line(line, events));
    }

    fn finish(&mut self, exit: &Exit, events: &mut Vec<Event>) -> bool {
        self.lines.finish(|line| self.run.line(line, events));
        self.run.end_test(events);
        self.run.closed && explains(exit, self.run.failed)
    }
}

impl Run {
    fn line(&mut self, line: &str, events: &mut Vec<Event>) {
        let (before, banner, rest) = split_banner(line);
        match (&mut self.test, banner) {
            (Some(test), "RUN" | "-" | "=") if test.verdict.is_none() => test.text(line),
            (_, "RUN" | "-" | "=") => {
                self.end_test(events);
                self.closed |= banner == "=" && rest.contains(" ran.");
                if banner == "RUN" {
                    events.push(Event::Started(rest.to_owned()));
                    self.test = Some(Test::new(rest));
                }
            }
            (Some(test), _) => match test.verdict_in(banner, rest) {
                Some(verdict) => {
                    test.output.push(before.as_bytes());
                    test.verdict = Some(verdict);
                }
                None => test.text(line),
            },
            (None, _) => {}
        }
    }

    fn end_test(&mut self, events: &mut Vec<Event>) {
        let Some(Test { verdict, mut detail, output, .. }) = self.test.take() else { return };
        detail.message = detail.message.map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
        let with_output = |detail| Detail { output: output.text(), ..detail };
        self.failed |= matches!(verdict, Some((Outcome::Failed, _)));
        events.push(match verdict {
            None => Event::Unfinished(with_output(detail)),
            Some((outcome, seconds)) => Event::Ended(Ended {
                detail: match outcome {
                    Outcome::Passed => Detail::default(),
                    Outcome::Skipped => detail,
                    _ => with_output(detail),
                },
                outcome,
                seconds,
            }),
        });
    }
}

/// Finds the last `[  BANNER  ]`, which follows a test's output if that lacks its newline.
fn split_banner(line: &str) -> (&str, &'static str, &str) {
    const BANNERS: [(&str, &str); 6] = [
        ("[ RUN      ] ", "RUN"),
        ("[       OK ] ", "OK"),
        ("[  FAILED  ] ", "FAILED"),
        ("[  SKIPPED ] ", "SKIPPED"),
        ("[----------] ", "-"),
        ("[==========] ", "="),
    ];
    let banner_at = |(at, _)| {
        let (before, text) = line.split_at(at);
        BANNERS.iter().find_map(|(banner, word)| Some((before, *word, text.strip_prefix(banner)?)))
    };
    line.rmatch_indices('[').find_map(banner_at).unwrap_or((line, "", ""))
}

impl Test {
    fn new(name: &str) -> Self {
        let (detail, output) = (Detail::default(), Tail::new(TEXT_LIMIT));
        Self { name: name.to_owned(), verdict: None, detail, in_message: false, output }
    }

    fn verdict_in(&self, banner: &str, rest: &str) -> Option<(Outcome, Option<f64>)> {
        let outcome = match banner {
            "OK" => Outcome::Passed,
            "FAILED" => Outcome::Failed,
            "SKIPPED" => Outcome::Skipped,
            _ => return None,
        };
        let after = rest.strip_prefix(&self.name)?;
        let milliseconds = || after.strip_suffix(" ms)")?.rsplit_once('(')?.1.parse::<f64>().ok();
        (after.is_empty() || after.starts_with([' ', ',']))
            .then(|| (outcome, milliseconds().map(|milliseconds| milliseconds / 1000.0)))
    }

    fn text(&mut self, line: &str) {
        self.output.push(line.as_bytes());
        self.output.push(b"\n");
        let heading = [": Failure", ": Skipped", ": error: "]
            .iter()
            .find_map(|kind| line.split_once(kind))
            .map(|(place, rest)| (Location::parse(place), place, rest))
            .filter(|(location, place, _)| location.is_some() || *place == "unknown file");
        match heading {
            Some((location, _, rest)) => {
                self.detail.location = self.detail.location.take().or(location);
                self.in_message = true;
                append(&mut self.detail.message, rest);
            }
            None if self.in_message => append(&mut self.detail.message, line),
            None => {}
        }
    }
}
