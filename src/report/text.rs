//! The report for a terminal. The verdict comes last, where the eye ends up.

use std::ops::Range;

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, Table, presets};

use super::differences;
use super::grid::Grid;
use super::group::Group;
use super::plain;
use super::sections::{Kernels, Sections};
use super::sentence::List;
use super::sentence::Sentence;
use super::trouble::not_passed;
use crate::ledger::Ledger;
use crate::model::{Status, Verdict, counted};

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

const FULL_FAILURES: usize = 50;
const OUTPUT_LINES: usize = 15;
const STACK_LINES: usize = 20;
const LISTED_TESTS: usize = 20;
const LISTED_REASONS: usize = 5;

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
    let mut parts = short_lists(&sections.differences);
    let mut excused = Vec::new();
    for groups in [&sections.flakes, &sections.other_failures, &sections.failures] {
        let (brief, groups): (Vec<&Group>, Vec<&Group>) =
            groups.iter().partition(|group| group.lead().excused.is_some());
        for group in brief {
            let status = || Sentence::new().words(format!("{} ", group.lead().status));
            excused.extend(group.occurrences(ledger).map(|test| status().then(test)));
        }
        parts.extend(groups.iter().take(FULL_FAILURES).map(|group| failure(group, ledger)));
        let rest = groups.iter().skip(FULL_FAILURES).flat_map(|group| {
            group.occurrences(ledger).map(|test| format!("{} {test}", group.lead().status))
        });
        parts.extend(list("More (--format json has every detail)", rest));
    }
    parts.extend(list("Excused (--format html has the details)", at_most(LISTED_TESTS, excused)));
    parts.extend(sections.kernels.iter().map(kernels));
    parts.extend(sections.callouts.iter().filter_map(sentences));
    parts.extend(list("Neither passed nor failed", at_most(LISTED_REASONS, not_passed(ledger))));
    parts.extend(counts(&sections.grid));
    parts.extend(
        [&sections.devices, &sections.runtimes, &sections.notes].into_iter().filter_map(sentences),
    );
    parts.extend(problems(&sections));
    if let Some(command) = differences::accept_command(ledger, None) {
        parts.push(format!("If these results are right: {}", plain::line(&command, 2000)));
    }

    let style = match ledger.verdict {
        Verdict::Passed => GREEN,
        Verdict::Failed => RED,
        Verdict::Incomplete => YELLOW,
    };
    let Sections { cost_line, verdict_line, .. } = sections;
    parts.push(format!("{DIM}{cost_line}{DIM:#}\n{style}{verdict_line}{style:#}\n"));
    parts.join("\n\n")
}

/// With the first few items of each.
pub fn short_lists(lists: &[List<Sentence>]) -> Vec<String> {
    let short = |all: &List<Sentence>| list(all.title, at_most(LISTED_TESTS, all.items.clone()));
    lists.iter().filter_map(short).collect()
}

fn at_most(most: usize, sentences: Vec<Sentence>) -> impl Iterator<Item = String> {
    let rest = sentences.len().saturating_sub(most);
    let shown = sentences.into_iter().take(most).map(|sentence| sentence.to_string());
    shown.chain((rest > 0).then(|| format!("and {rest} more")))
}

fn failure(group: &Group, ledger: &Ledger) -> String {
    let (row, detail) = (group.lead(), group.detail());
    let style = if row.gating { style(row.status) } else { YELLOW };
    let mut lines =
        vec![format!("{style}{}{style:#}", plain::line(&group.heading().to_string(), 500))];
    let mut add = |mut label: &str, text: Option<String>| {
        for line in plain::block(&text.unwrap_or_default()).lines() {
            lines.push(format!("  {DIM}{label:>9} │{DIM:#} {line}"));
            label = "";
        }
    };
    let tests = Vec::from_iter(group.occurrences(ledger));
    let label = if tests.len() == 1 { "test" } else { "tests" };
    let tests = at_most(LISTED_TESTS, tests).map(|test| plain::line(&test, 1000));
    add(label, Some(Vec::from_iter(tests).join("\n")));
    add("at", detail.location.map(|location| location.to_string()));
    add("message", group.evidence());
    add("limit", detail.limit);
    add("stacks", detail.stacks.map(|stacks| plain::first_lines(&stacks, STACK_LINES)));
    let output = detail.output.filter(|output| Some(output.trim()) != detail.clue.as_deref());
    add("output", output.map(|output| plain::last_lines(&output, OUTPUT_LINES)));
    add("log", detail.log);
    add("reproduce", detail.reproduce);
    lines.join("\n")
}

fn counts(grid: &Grid) -> Option<String> {
    if grid.lines.is_empty() {
        return None;
    }
    let mut header = vec!["runner", "suite"];
    header.extend(grid.columns.iter().map(|status| status.word()));
    let rows = grid.lines.iter().map(|line| {
        let suites = match line.suites[..] {
            [only] => only.to_owned(),
            _ => counted(line.suites.len(), "suite"),
        };
        let mut cells = vec![line.runner.to_owned(), suites];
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
        body += &format!("\n  - {}", plain::line(&problem.sentence.to_string(), 2000));
        let output = problem.output.unwrap_or_default();
        for line in plain::last_lines(output, OUTPUT_LINES).lines() {
            body += &format!("\n    {DIM}│{DIM:#} {line}");
        }
    }
    if let Some(advice) = sections.advice {
        body += &format!("\n  {advice}");
    }
    titled("Problems", &body)
}

pub fn sentences(sentences: &List<Sentence>) -> Option<String> {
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
