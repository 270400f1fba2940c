//! The report for a terminal. The verdict comes last, where the eye ends up.

use std::ops::Range;

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, Table, presets};

use super::group::Group;
use super::plain;
use super::sections::{Grid, Kernels, List, Sections, remarks, whereabouts};
use super::sentence::Sentence;
use crate::ledger::{Ledger, Row};
use crate::model::{Status, Verdict, counted};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

const FULL_FAILURES: usize = 50;
const OUTPUT_LINES: usize = 15;
const LISTED: usize = 20;

pub fn style(status: Status) -> Style {
    match status {
        Status::Passed => GREEN,
        status if status.is_failure() => RED,
        _ => YELLOW,
    }
}

/// A borderless table whose first `labels` columns are text and the rest figures.
pub fn table(
    header: &[&str],
    labels: usize,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    lay_out(header, labels..header.len(), rows)
}

/// One whose first and last columns are text.
pub fn table_with_remarks(header: &[&str], rows: impl IntoIterator<Item = Vec<String>>) -> String {
    lay_out(header, 1..header.len() - 1, rows)
}

fn lay_out(
    header: &[&str],
    figures: Range<usize>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.to_vec());
    for row in rows {
        table.add_row(row.iter().map(|cell| plain::line(cell, 72)));
    }
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding(if index == 0 { (0, 0) } else { (2, 0) });
        column.set_cell_alignment(if figures.contains(&index) {
            CellAlignment::Right
        } else {
            CellAlignment::Left
        });
    }
    let text = table.trim_fmt();
    let (header, body) = text.split_once('\n').unwrap_or((&text, ""));
    format!("{BOLD}{header}{BOLD:#}\n{body}").trim_end().to_owned()
}

pub fn render(ledger: &Ledger) -> String {
    let sections = Sections::of(ledger);
    let mut parts = Vec::new();
    for groups in [&sections.flakes, &sections.failures] {
        parts.extend(groups.iter().take(FULL_FAILURES).map(failure));
        let rest = groups.iter().skip(FULL_FAILURES).flat_map(|group| &group.rows);
        parts.extend(list("More (--format json has every detail)", rest.map(|row| heading(row))));
    }
    parts.extend(sections.kernels.iter().map(kernels));
    parts.extend(sections.callouts.iter().filter_map(sentences));
    parts.extend(counts(&sections.grid));
    parts.extend(sentences(&sections.devices));
    parts.extend(sentences(&sections.notes));
    parts.extend(problems(&sections));

    let style = match ledger.verdict {
        Verdict::Passed => GREEN,
        Verdict::Failed => RED,
        Verdict::Incomplete => YELLOW,
    };
    parts.push(format!("{style}{}{style:#}\n", sections.verdict_line));
    parts.join("\n\n")
}

fn heading(row: &Row) -> String {
    format!("{} {} ({}, {})", row.status, row.title(), row.suite, whereabouts(row))
}

fn failure(group: &Group) -> String {
    let (row, detail) = (group.lead(), group.detail());
    let style = style(row.status);
    let mut lines = vec![format!("{style}{}{style:#}", plain::line(&heading(row), 500))];
    let mut add = |mut label: &str, text: Option<String>| {
        for line in plain::block(&text.unwrap_or_default()).lines() {
            lines.push(format!("  {DIM}{label:>9} │{DIM:#} {line}"));
            label = "";
        }
    };
    add("note", Some(remarks(row).join("; ")));
    add("after", row.after.as_deref().map(str::to_owned));
    add("at", detail.location.map(|location| location.to_string()));
    add("message", detail.message);
    add("output", detail.output.map(|output| plain::last_lines(&output, OUTPUT_LINES)));
    add("log", detail.log);
    add("reproduce", detail.reproduce);
    let others = &group.rows[1..];
    let mut likewise: Vec<String> = others.iter().take(LISTED).map(|row| heading(row)).collect();
    if others.len() > LISTED {
        likewise.push(format!("and {} more", others.len() - LISTED));
    }
    add("likewise", Some(likewise.join("\n")));
    lines.join("\n")
}

fn counts(grid: &Grid) -> Option<String> {
    if grid.lines.is_empty() {
        return None;
    }
    let mut header = vec!["runner", "suite"];
    header.extend(grid.columns.iter().map(|status| status.word()));
    let rows = grid.lines.iter().map(|line| {
        let mut cells = vec![line.runner.to_owned(), line.suite.to_owned()];
        cells.extend(grid.columns.iter().map(|&status| line.counts.get(status).to_string()));
        cells
    });
    Some(table(&header, 2, rows))
}

fn kernels(kernels: &Kernels) -> String {
    let title = plain::line(&format!("kernels on {}", kernels.runner), 80);
    let rows = kernels.top.iter().map(|line| {
        [line.name, &line.calls, &line.total, &line.mean, &line.share].map(str::to_owned).into()
    });
    let mut text = table(&[&title, "calls", "total", "mean", "share"], 1, rows);
    if kernels.rest > 0 {
        text += &format!("\nand {}", counted(kernels.rest, "more kernel"));
    }
    for machine in &kernels.machines {
        text += &format!("\non {}", plain::line(machine, 200));
    }
    text
}

/// A terminal has them under one heading, next to the verdict.
fn problems(sections: &Sections) -> Option<String> {
    let mut body = String::new();
    for problem in sections.problems.iter().flat_map(|topic| &topic.items) {
        body += &format!("\n  - {}", plain::line(&problem.message, 2000));
        if !problem.gating {
            body += " (not required)";
        }
        let output = problem.output.as_deref().unwrap_or_default();
        for line in plain::last_lines(output, OUTPUT_LINES).lines() {
            body += &format!("\n    {DIM}│{DIM:#} {line}");
        }
    }
    if let Some(advice) = sections.advice {
        body += &format!("\n  {advice}");
    }
    titled("Problems", &body)
}

fn sentences(sentences: &List<Sentence>) -> Option<String> {
    list(sentences.title, sentences.items.iter().map(Sentence::to_string))
}

/// Nothing when there are no items.
pub fn list(title: &str, items: impl Iterator<Item = String>) -> Option<String> {
    let body: String = items.map(|item| format!("\n  - {}", plain::line(&item, 2000))).collect();
    titled(title, &body)
}

fn titled(title: &str, body: &str) -> Option<String> {
    if body.is_empty() { None } else { Some(format!("{BOLD}{title}{BOLD:#}{body}")) }
}
