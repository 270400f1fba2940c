//! Everything that is printed goes through here: data to stdout, the rest to stderr.

use std::io::{self, BufWriter, StdoutLock, Write};
use std::path::Path;

use miette::{GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteDiagnostic, NamedSource};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::input::text;
use crate::model::{Location, OUTPUT_FORMAT};
use crate::process::Secrets;
use crate::report::plain;
use crate::report::text::YELLOW;

/// For commands whose output is for people or else for programs.
#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    #[value(alias = "table")]
    Text,
    Json,
}

/// Prints text for people. Its colours are dropped for a pipe or under `NO_COLOR`.
pub fn print(text: &str) -> Result<()> {
    finish(anstream::stdout().lock().write_all(plain::defuse(text).as_bytes()))
}

/// Prints text that has been made safe in the way that its own format calls for.
pub fn print_verbatim(text: &str) -> Result<()> {
    finish(io::stdout().lock().write_all(text.as_bytes()))
}

/// The same, for text that is too large to hold.
pub fn print_with(write: impl FnOnce(&mut BufWriter<StdoutLock>) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    finish(write(&mut out).and_then(|()| out.flush()))
}

/// Prints a value that says its own format.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    print_with(|out| {
        value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, Inert))?;
        out.write_all(b"\n")
    })
}

/// Prints the fields of a value as an object with `"format"`.
pub fn print_object(fields: impl Serialize) -> Result<()> {
    #[derive(Serialize)]
    struct Versioned<T> {
        format: u32,
        #[serde(flatten)]
        fields: T,
    }
    print_json(&Versioned { format: OUTPUT_FORMAT, fields })
}

/// JSON in which no string spells a workflow command.
struct Inert;

impl serde_json::ser::Formatter for Inert {
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        // Looking first saves a copy of each of millions of strings.
        if text.contains('#') {
            out.write_all(text.replace("##[", "\\u0023#[").as_bytes())
        } else {
            out.write_all(text.as_bytes())
        }
    }
}

/// A reader that has seen enough, as `head` does, is no error.
fn finish(written: io::Result<()>) -> Result<()> {
    match written {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::writing(Path::new("stdout"), cause))
        }
        _ => Ok(()),
    }
}

/// One line of progress, which may hold our own colours.
pub fn say(line: &str) {
    let mut styled =
        anstream::AutoStream::new(Vec::new(), anstream::AutoStream::choice(&io::stderr()));
    _ = writeln!(styled, "{}", plain::defuse(line));
    // In one write, because a long run prints very many of these.
    _ = io::stderr().write_all(&styled.into_inner());
}

pub fn warn(message: impl std::fmt::Display) {
    say(&format!(
        "{YELLOW}warning:{YELLOW:#} {}",
        plain::line(&masked(&message.to_string()), 2000)
    ));
}

/// A message may quote a setting with its variables expanded.
fn masked(message: &str) -> String {
    Secrets::among(Secrets::inherited()).mask(message)
}

pub fn error(error: &Error) {
    let excerpt = error.location.as_ref().and_then(excerpt);
    let message = match &error.location {
        Some(location) if excerpt.is_none() => format!("{location}: {}", error.message),
        _ => error.message.clone(),
    };
    let mut diagnostic = MietteDiagnostic::new(plain::line(&masked(&message), 2000));
    diagnostic.help = error.help.as_deref().map(|help| plain::block(&masked(help)));
    let report = match excerpt {
        Some((source, span)) => {
            miette::Report::new(diagnostic.with_label(span)).with_source_code(source)
        }
        None => diagnostic.into(),
    };
    let mut rendered = String::new();
    let handler =
        GraphicalReportHandler::new_themed(GraphicalTheme::unicode()).with_wrap_lines(false);
    _ = handler.render_report(&mut rendered, report.as_ref());
    say(rendered.trim_end());
}

/// The file as far as just past the line, with long lines cut, and the line's place in that.
fn excerpt(location: &Location) -> Option<(NamedSource<String>, LabeledSpan)> {
    let text = text::read(Path::new(&*location.file)).ok()?;
    let number = location.line as usize;
    let lines = text.lines().take(number + 1).map(|line| plain::line(line, 200) + "\n");
    let lines: Vec<String> = lines.collect();
    let (line, before) = lines[..lines.len().min(number)].split_last()?;
    let indent = line.len() - line.trim_start().len();
    let start = before.concat().len() + indent;
    let span = LabeledSpan::underline(start..start + line.trim().len());
    Some((NamedSource::new(&*location.file, lines.concat()), span))
}
