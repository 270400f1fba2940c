//! JUnit XML. Whatever keeps the verdict from green is a failure or an error here too.
//!
//! It is written a case at a time, since a tree of a million would take gigabytes.

use std::io::{self, Write};

use indexmap::IndexMap;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{plain, whereabouts};
use crate::ledger::{Ledger, Problem, Row};
use crate::model::Status;

const PROBLEMS: &str = "wavegate.problems";

/// The element inside a case that says how it ended.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Passed,
    Flaky,
    Skipped,
    Failure,
    Error,
}

impl Ending {
    fn of_row(row: &Row) -> Self {
        match row.status {
            Status::Passed => Self::Passed,
            Status::Flaky => Self::Flaky,
            Status::Skipped | Status::Absent | Status::Excluded => Self::Skipped,
            _ if !row.gating => Self::Skipped,
            Status::Failed => Self::Failure,
            Status::Crashed | Status::TimedOut | Status::NotRun => Self::Error,
        }
    }

    fn of_problem(problem: &Problem) -> Self {
        if problem.gating { Self::Error } else { Self::Skipped }
    }

    fn element(self) -> Option<&'static str> {
        match self {
            Self::Passed => None,
            Self::Flaky => Some("flakyFailure"),
            Self::Skipped => Some("skipped"),
            Self::Failure => Some("failure"),
            Self::Error => Some("error"),
        }
    }
}

pub fn write(ledger: &Ledger, out: &mut dyn Write) -> io::Result<()> {
    let mut suites = IndexMap::<_, Vec<&Row>>::new();
    for row in ledger.rows.iter().filter(|row| row.status != Status::Excluded) {
        suites.entry((&row.runner, &row.suite)).or_default().push(row);
    }
    let of_rows = suites.values().flatten().map(|row| Ending::of_row(row));
    let of_problems = ledger.problems.iter().map(Ending::of_problem);

    let mut writer = Writer::new_with_indent(out, ' ', 4);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    write_group(
        &mut writer,
        "testsuites",
        &ledger.name,
        of_rows.chain(of_problems.clone()),
        |writer| {
            for ((runner, suite), rows) in &suites {
                let name = format!("{runner}.{suite}");
                let endings = rows.iter().map(|row| Ending::of_row(row));
                write_group(writer, "testsuite", &name, endings, |writer| {
                    rows.iter().try_for_each(|row| write_row(writer, &name, row))
                })?;
            }
            if ledger.problems.is_empty() {
                return Ok(());
            }
            write_group(writer, "testsuite", PROBLEMS, of_problems, |writer| {
                ledger.problems.iter().try_for_each(|problem| write_problem(writer, problem))
            })
        },
    )?;
    writer.get_mut().write_all(b"\n")
}

fn write_group<W: Write>(
    writer: &mut Writer<W>,
    element: &str,
    name: &str,
    endings: impl Iterator<Item = Ending>,
    content: impl FnOnce(&mut Writer<W>) -> io::Result<()>,
) -> io::Result<()> {
    let endings: Vec<Ending> = endings.collect();
    let count = |wanted| endings.iter().filter(|&&ending| ending == wanted).count().to_string();
    writer
        .create_element(element)
        .with_attribute(("name", &*xml(name)))
        .with_attribute(("tests", &*endings.len().to_string()))
        .with_attribute(("skipped", &*count(Ending::Skipped)))
        .with_attribute(("errors", &*count(Ending::Error)))
        .with_attribute(("failures", &*count(Ending::Failure)))
        .write_inner_content(content)?;
    Ok(())
}

fn write_row<W: Write>(writer: &mut Writer<W>, class: &str, row: &Row) -> io::Result<()> {
    let time = row.duration_s.map(|seconds| format!("{seconds:.3}"));
    let case = writer
        .create_element("testcase")
        .with_attribute(("name", &*xml(&row.title())))
        .with_attribute(("classname", &*xml(class)))
        .with_attributes(time.as_deref().map(|time| ("time", time)));
    let Some(ending) = Ending::of_row(row).element() else {
        case.write_empty()?;
        return Ok(());
    };
    case.write_inner_content(|writer| {
        writer
            .create_element(ending)
            .with_attribute(("message", &*xml(row.reason.as_deref().unwrap_or_default())))
            .with_attribute(("type", row.status.word()))
            .write_text_content(BytesText::new(&xml(&description(row))))?;
        if let Some(output) = row.failure.as_ref().and_then(|failure| failure.output.as_ref()) {
            writer.create_element("system-out").write_text_content(BytesText::new(&xml(output)))?;
        }
        Ok(())
    })?;
    Ok(())
}

fn write_problem<W: Write>(writer: &mut Writer<W>, problem: &Problem) -> io::Result<()> {
    let message = xml(&problem.message);
    let ending = Ending::of_problem(problem).element();
    writer.create_element("testcase").with_attribute(("name", &*message)).write_inner_content(
        |writer| {
            let ending = writer.create_element(ending.expect("no problem is a pass"));
            ending.with_attribute(("message", &*message)).write_empty()?;
            Ok(())
        },
    )?;
    Ok(())
}

fn description(row: &Row) -> String {
    let Some(failure) = &row.failure else { return String::new() };
    let mut lines = Vec::from_iter(failure.location.as_ref().map(ToString::to_string));
    lines.extend(failure.message.clone());
    lines.extend(failure.clue.clone());
    lines.extend(failure.limit.as_ref().map(|limit| format!("the limit is {limit}")));
    if !row.devices.is_empty() {
        lines.push(format!("on {}", whereabouts(row)));
    }
    lines.extend(failure.reproduce.clone());
    lines.extend(failure.stacks.clone());
    lines.join("\n")
}

/// Only characters that XML 1.0 allows, and nothing that a runner would obey.
fn xml(text: &str) -> String {
    plain::defuse(&plain::block(text)).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}
