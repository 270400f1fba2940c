//! The report for a terminal. The verdict comes last, where the eye ends up.

use anstyle::{AnsiColor, Style};
use comfy_table::{CellAlignment, Table, presets};

use super::{Group, nanoseconds, plain};
use crate::ledger::{Ledger, Row};
use crate::model::{Status, Verdict, counted};
use crate::profile::Summary;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
const RED: Style = AnsiColor::Red.on_default().bold();
const GREEN: Style = AnsiColor::Green.on_default().bold();
pub const YELLOW: Style = AnsiColor::Yellow.on_default().bold();

const FULL_FAILURES: usize = 50;
const OUTPUT_LINES: usize = 15;
const KERNELS: usize = 10;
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
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_header(header.to_vec());
    for row in rows {
        table.add_row(row.iter().map(|cell| plain::line(cell, 72)));
    }
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding(if index == 0 { (0, 0) } else { (2, 0) });
        column.set_cell_alignment(if index < labels {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    let text = table.trim_fmt();
    let (header, body) = text.split_once('\n').unwrap_or((&text, ""));
    format!("{BOLD}{header}{BOLD:#}\n{body}").trim_end().to_owned()
}

pub fn render(ledger: &Ledger) -> String {
    let mut parts = Vec::new();
    for groups in [Group::flakes(ledger), Group::failures(ledger)] {
        parts.extend(groups.iter().take(FULL_FAILURES).map(failure));
        let rest = groups.iter().skip(FULL_FAILURES).flat_map(|group| &group.rows);
        parts.extend(list("More (--format json has every detail)", rest.map(|row| heading(row))));
    }
    for profile in &ledger.profiles {
        parts.push(kernels(&format!("kernels on {}", profile.runner), &profile.summary));
    }
    parts.extend(
        callouts(ledger).into_iter().filter_map(|(title, items)| list(title, items.into_iter())),
    );
    parts.extend(counts(ledger));
    let devices =
        super::devices(ledger).into_iter().map(|(runner, found)| format!("{runner}: {found}"));
    parts.extend(list("Devices", devices));
    parts.extend(list("Notes", ledger.notes.iter().cloned()));
    parts.extend(problems(ledger));

    let style = match ledger.verdict {
        Verdict::Passed => GREEN,
        Verdict::Failed => RED,
        Verdict::Incomplete => YELLOW,
    };
    parts.push(format!("{style}{}{style:#}\n", super::verdict_line(ledger)));
    parts.join("\n\n")
}

/// Titled lists of what deserves a look though no test failed.
pub(super) fn callouts(ledger: &Ledger) -> [(&'static str, Vec<String>); 3] {
    let slowdowns = ledger.slowdowns.iter().map(|it| {
        let (name, metric) = (&it.slowdown.name, &it.slowdown.metric);
        format!("{name} ({metric}) on {}: {}", it.runner, super::slowdown_figures(it))
    });
    let revived = super::revived(ledger).map(|(row, line)| {
        let line = line.map(|line| format!("; change {line}")).unwrap_or_default();
        format!(
            "{} passed {} on {}{line}",
            row.name,
            counted(row.attempts.len(), "time"),
            row.runner
        )
    });
    let vanished =
        ledger.vanished.iter().map(|it| format!("{} is {} on {}", it.name, it.status, it.runner));
    [
        ("Slowdowns", slowdowns.collect()),
        ("Disabled tests that now always pass", revived.collect()),
        ("Ran on the base branch, and not here", vanished.collect()),
    ]
}

fn heading(row: &Row) -> String {
    format!("{} {} ({}, {})", row.status, row.name, row.suite, row.runner)
}

fn failure(group: &Group) -> String {
    let (row, detail) = (group.lead(), group.detail());
    let style = style(row.status);
    let mut lines = vec![format!("{style}{}{style:#}", plain::line(&heading(row), 500))];
    let mut add = |label: &str, text: Option<String>| {
        let text = plain::block(&text.unwrap_or_default());
        let labels = std::iter::once(label).chain(std::iter::repeat(""));
        lines.extend(
            labels
                .zip(text.lines())
                .map(|(label, line)| format!("  {DIM}{label:>9} │{DIM:#} {line}")),
        );
    };
    add("note", Some(super::remarks(row).join("; ")));
    add("after", row.after.clone());
    add("at", detail.location.map(|location| location.to_string()));
    add("message", detail.message.clone());
    add("output", detail.output.map(|output| plain::last_lines(&output, OUTPUT_LINES)));
    add("log", detail.log);
    add("reproduce", detail.reproduce);
    let others = &group.rows[1..];
    let named = others.iter().take(LISTED).map(|row| heading(row));
    let more = others.len().checked_sub(LISTED + 1).map(|more| format!("and {} more", more + 1));
    add("likewise", Some(named.chain(more).collect::<Vec<_>>().join("\n")));
    lines.join("\n")
}

fn counts(ledger: &Ledger) -> Option<String> {
    let (columns, cells) = super::grid(ledger);
    let header: Vec<&str> =
        ["runner", "suite"].into_iter().chain(columns.iter().map(|it| it.word())).collect();
    let rows = cells.iter().map(|(runner, suite, counts)| {
        let counts = columns.iter().map(|&status| counts.get(status).to_string());
        [runner.to_string(), suite.to_string()].into_iter().chain(counts).collect()
    });
    (!cells.is_empty()).then(|| table(&header, 2, rows))
}

fn kernels(title: &str, summary: &Summary) -> String {
    let rows = summary.kernels.iter().take(KERNELS).map(|it| {
        let (total, mean) = (nanoseconds(it.total_ns as f64), nanoseconds(it.mean_ns));
        vec![
            it.name.clone(),
            it.calls.to_string(),
            total,
            mean,
            format!("{:.1}%", it.share * 100.0),
        ]
    });
    let mut text = table(&[&plain::line(title, 80), "calls", "total", "mean", "share"], 1, rows);
    if summary.kernels.len() > KERNELS {
        text += &format!("\nand {}", counted(summary.kernels.len() - KERNELS, "more kernel"));
    }
    text.extend(
        summary.machines.iter().map(|it| format!("\non {}", plain::line(&it.to_string(), 200))),
    );
    text
}

fn problems(ledger: &Ledger) -> Option<String> {
    let problems = ledger.problems.iter().map(|problem| {
        let optional = if problem.gating { "" } else { " (not required)" };
        let output = plain::last_lines(problem.output.as_deref().unwrap_or_default(), OUTPUT_LINES);
        let output: String =
            output.lines().map(|line| format!("\n    {DIM}│{DIM:#} {line}")).collect();
        format!("\n  - {}{optional}{output}", plain::line(&problem.message, 2000))
    });
    let advice = super::retry_advice(ledger).map(|advice| format!("\n  {advice}"));
    let body: String = problems.chain(advice).collect();
    (!body.is_empty()).then(|| format!("{BOLD}Problems{BOLD:#}{body}"))
}

/// Nothing when there are no items.
pub fn list(title: &str, items: impl Iterator<Item = String>) -> Option<String> {
    let body: String = items.map(|item| format!("\n  - {}", plain::line(&item, 2000))).collect();
    (!body.is_empty()).then(|| format!("{BOLD}{title}{BOLD:#}{body}"))
}
