//! The job summary, check and comment: Markdown within a size limit, cut at whole items.

mod inert;
mod section;

use std::collections::{BTreeMap, BTreeSet};

use self::inert::{block, cell, code, code_within};
use self::section::Section;
use super::{Group, nanoseconds, plain};
use crate::diff::ChangeKind;
use crate::ledger::{Ledger, Problem, Row};
use crate::model::{Location, Severity, Shard, Status, Verdict, counted};
use crate::review::Review;

/// No section but the failures may take more than this share of the limit.
const SECTION_SHARE: usize = 16;
const OUTPUT_LINES: usize = 20;
/// One failure must not crowd out the others.
const LONGEST_BLOCK: usize = 2000;
const NAMED_IN_GROUP: usize = 10;
const KERNELS: usize = 10;

/// Where things can be seen. Addresses must be fit to stand inside `(…)`.
pub trait Links {
    /// The place as the repository knows it, and its address.
    fn source(&self, _location: &Location) -> Option<(Location, String)> {
        None
    }

    /// The commit that was tested, and the address of the run.
    fn run(&self) -> Option<(&str, String)> {
        None
    }

    fn job(&self, _runner: &str, _shard: Shard) -> Option<String> {
        None
    }
}

/// Outside GitHub there is nothing to link to.
impl Links for () {}

pub struct Markdown<'a> {
    pub ledger: &'a Ledger,
    pub review: Option<&'a Review>,
    pub links: &'a dyn Links,
}

impl<'a> Markdown<'a> {
    /// At most `limit` bytes, for any limit that GitHub has.
    pub fn render(&self, limit: usize) -> String {
        let ledger = self.ledger;
        let mark = match ledger.verdict {
            Verdict::Passed => "✅",
            Verdict::Failed => "❌",
            Verdict::Incomplete => "⚠️",
        };
        let title =
            format!("### {mark} {} {}\n\n", code(&ledger.name), super::verdict_line(ledger));
        let fit = |section: Section| section.fit(limit / SECTION_SHARE);
        let (policy, infrastructure): (Vec<_>, Vec<_>) =
            ledger.problems.iter().partition(|problem| problem.kind.verdict() == Verdict::Failed);
        let advice = super::retry_advice(ledger).map(|advice| format!("{advice}\n\n"));
        let before = title + &self.table().fit(2 * limit / SECTION_SHARE);
        let after = [
            fit(problems("Also failing the run", &policy)),
            fit(problems("Infrastructure trouble", &infrastructure)) + &advice.unwrap_or_default(),
            fit(self.slowdowns()),
            fit(self.revived()),
            fit(self.coverage()),
            fit(self.vanished()),
            fit(self.lint()),
            fit(self.groups("", Group::flakes(ledger)).folded("Flaky tests")),
            fit(self.kernels()),
            fit(self.not_passed()),
            fit(self.notes()),
            self.footer().unwrap_or_default(),
        ]
        .concat();
        let failures = self.groups("### Failures\n\n", Group::failures(ledger));
        let failures = failures.fit(limit.saturating_sub(before.len() + after.len()));
        [before, failures, after].concat()
    }

    /// A comment is edited in place, so it has to say which push it is about.
    fn footer(&self) -> Option<String> {
        let (commit, run) = self.links.run()?;
        let commit = code(&commit[..commit.floor_char_boundary(7)]);
        Some(format!("<sub>Commit {commit} · [run, logs and full report]({run})</sub>\n"))
    }

    fn table(&self) -> Section<'a> {
        let (columns, cells) = super::grid(self.ledger);
        let header: String = columns.iter().map(|status| format!(" {status} |")).collect();
        let gating = self.ledger.rows.iter().filter(|row| row.gating || self.ledger.audit);
        let required: BTreeSet<&str> = gating.map(|row| &*row.runner).collect();
        let rows = cells.iter().map(|(runner, suite, counts)| {
            let count = |&status: &Status| match counts.get(status) {
                0 => " |".to_owned(),
                count if status.is_failure() || status == Status::NotRun => {
                    format!(" **{count}** |")
                }
                count => format!(" {count} |"),
            };
            format!(
                "| {}{} | {} |{}",
                cell(runner),
                if required.contains(runner) { "" } else { " (not required)" },
                cell(suite),
                String::from_iter(columns.iter().map(count))
            )
        });
        let rule = "--:|".repeat(columns.len());
        Section::new(&format!("| Runner | Suite |{header}\n|---|---|{rule}\n"), rows.collect())
    }

    fn groups<'s>(&'s self, head: &str, groups: Vec<Group<'s>>) -> Section<'s> {
        let total = groups.iter().map(|group| group.rows.len()).sum();
        Section::lazy(head, total, groups.into_iter().map(|it| (self.group(&it), it.rows.len())))
    }

    fn group(&self, group: &Group) -> String {
        let (lead, detail) = (group.lead(), group.detail());
        let mut text = format!("#### {} {}\n\n", code(&lead.name), lead.status);
        let source = detail.location.as_ref().map(|it| format!("at {}", self.source(it)));
        let entry = lead.manifest.as_ref().map(|it| format!("listed in {}", self.source(it)));
        let places = Vec::from_iter(source.into_iter().chain(entry)).join(", ");
        text += &self.occurrences(group);
        if !places.is_empty() {
            text += &format!("- {places}\n");
        }
        text += "\n";
        text.extend(detail.message.map(|message| block(&cut(&message)) + "\n"));

        let label = match (&detail.output, &detail.reproduce) {
            (None, None) => return text,
            (Some(_), None) => "Output",
            (None, Some(_)) => "How to reproduce it",
            (Some(_), Some(_)) => "Output, and how to reproduce it",
        };
        let output = detail.output.map(|it| cut_start(&plain::last_lines(&it, OUTPUT_LINES)));
        let folded = output.into_iter().chain(detail.reproduce.map(|it| cut(&it)));
        let folded: String = folded.map(|it| block(&it) + "\n").collect();
        format!("{text}<details><summary>{label}</summary>\n\n{folded}</details>\n\n")
    }

    /// The tests and runners that share a cause.
    fn occurrences(&self, group: &Group) -> String {
        let named = &group.rows[..group.rows.len().min(NAMED_IN_GROUP)];
        let one_test = named.iter().all(|row| row.name == group.lead().name);
        let item = |row: &&Row| {
            let test = if one_test { String::new() } else { format!("{} ", code(&row.name)) };
            let after = row.after.as_ref().map(|test| format!("after {}", code(test)));
            let remarks = super::remarks(row).into_iter().chain(after).map(|it| format!(" · {it}"));
            format!("- {test}on {}{}\n", self.job(row), String::from_iter(remarks))
        };
        let rest = group.rows.len() - named.len();
        let rest = (rest > 0).then(|| format!("- and {rest} more like it\n"));
        String::from_iter(named.iter().map(item).chain(rest))
    }

    fn source(&self, location: &Location) -> String {
        let (found, address) = self.links.source(location).unzip();
        link(code(&found.as_ref().unwrap_or(location).to_string()), address)
    }

    fn job(&self, row: &Row) -> String {
        link(code(&row.runner), row.shard.and_then(|shard| self.links.job(&row.runner, shard)))
    }

    fn slowdowns(&self) -> Section<'a> {
        let items = self.ledger.slowdowns.iter().map(|it| {
            let (name, metric) = (code(&it.slowdown.name), code(&it.slowdown.metric));
            format!(
                "{name}, {metric}, on {}: {}",
                code(&it.runner),
                code(&super::slowdown_figures(it))
            )
        });
        Section::list("Slowdowns", items)
    }

    fn revived(&self) -> Section<'a> {
        let items = super::revived(self.ledger).map(|(row, line)| {
            let line =
                line.map(|line| format!("; change {}", self.source(line))).unwrap_or_default();
            let times = counted(row.attempts.len(), "time");
            format!("{} passed {times} on {}{line}", code(&row.name), self.job(row))
        });
        Section::list("Disabled tests that now always pass", items)
    }

    fn vanished(&self) -> Section<'a> {
        let items = self.ledger.vanished.iter();
        let items =
            items.map(|it| format!("{} is {} on {}", code(&it.name), it.status, code(&it.runner)));
        Section::list("Ran on the base branch, and not here", items)
    }

    fn coverage(&self) -> Section<'a> {
        const NAMED: usize = 5;
        let mut changes = BTreeMap::<(ChangeKind, &str), Vec<&str>>::new();
        for change in self.review.iter().flat_map(|review| &review.changes) {
            changes.entry((change.change, &change.runner)).or_default().push(&change.name);
        }
        let items = changes.into_iter().map(|((kind, runner), names)| {
            let named: Vec<_> =
                names.iter().take(NAMED).map(|name| code_within(name, 80)).collect();
            let more = if names.len() > NAMED { ", …" } else { "" };
            // A runner's name has been through an artifact, so it is plain only if it is harmless.
            let harmless =
                runner.len() <= 64 && runner.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let runner =
                if harmless && !runner.starts_with('_') { runner.to_owned() } else { code(runner) };
            format!("{} on {runner}: {}{more}", kind.describe(names.len()), named.join(", "))
        });
        let unknown = self.review.and_then(|review| review.diff_error.as_ref());
        let unknown = unknown
            .map(|why| format!("could not be compared with its base: {}", code_within(why, 600)));
        Section::list("This change", items.chain(unknown))
    }

    fn lint(&self) -> Section<'a> {
        let findings = self.review.iter().flat_map(|review| &review.findings);
        let errors =
            findings.filter(|finding| finding.severity == Severity::Error).map(|finding| {
                let place = finding.location.as_ref().map(|it| format!("{}: ", self.source(it)));
                format!("{}{}", place.unwrap_or_default(), code(&finding.message))
            });
        Section::list("Mistakes in the manifests", errors)
    }

    fn kernels(&self) -> Section<'a> {
        let rows = self.ledger.profiles.iter().flat_map(|profile| {
            profile.summary.kernels.iter().take(KERNELS).map(|it| {
                let (total, mean) = (nanoseconds(it.total_ns as f64), nanoseconds(it.mean_ns));
                let (runner, name, share) =
                    (cell(&profile.runner), cell(&it.name), it.share * 100.0);
                format!("| {runner} | {name} | {} | {total} | {mean} | {share:.1}% |", it.calls)
            })
        });
        let head =
            "| Runner | Kernel | Calls | Total | Mean | Share |\n|---|---|--:|--:|--:|--:|\n";
        Section::new(head, rows.collect()).folded("Top kernels")
    }

    fn not_passed(&self) -> Section<'a> {
        let rows = [Status::NotRun, Status::Absent, Status::Skipped]
            .into_iter()
            .flat_map(|status| self.ledger.rows.iter().filter(move |row| row.status == status));
        let total = rows.clone().count();
        let item = |row: &Row| {
            let why = row.reason.as_ref().map(|it| format!(": {}", code(it))).unwrap_or_default();
            (format!("- {} {} on {}{why}\n", code(&row.name), row.status, code(&row.runner)), 1)
        };
        Section::lazy("", total, rows.map(item)).folded("Skipped, absent and not-run tests")
    }

    fn notes(&self) -> Section<'a> {
        let ledger = self.ledger;
        let notes = ledger.notes.iter().map(|note| code_within(note, 600));
        let devices = super::devices(ledger)
            .into_iter()
            .map(|(it, found)| format!("{}: {}", code(it), code(&found)));
        let profiled = ledger.profiles.iter().flat_map(|profile| {
            let machines = profile.summary.machines.iter();
            machines.map(|it| {
                format!("{} was profiled on {}", code(&profile.runner), code(&it.to_string()))
            })
        });
        let items = notes.chain(devices).chain(profiled).map(|item| format!("- {item}"));
        match ledger.notes.is_empty() {
            true => Section::new("", items.collect()).folded("Machines"),
            false => Section::new("### Notes and machines\n\n", items.collect()),
        }
    }
}

fn problems<'a>(title: &str, problems: &[&Problem]) -> Section<'a> {
    let items = problems.iter().map(|problem| {
        let optional = if problem.gating { "" } else { " (not required)" };
        let output = problem.output.as_ref().map(|it| block(&plain::last_lines(it, 4)));
        let output: String =
            output.iter().flat_map(|it| it.lines()).map(|it| format!("\n  {it}")).collect();
        format!("{}{optional}{output}", code_within(&problem.message, 500))
    });
    Section::list(title, items)
}

fn link(label: String, address: Option<String>) -> String {
    address.map_or(label.clone(), |address| format!("[{label}]({address})"))
}

fn cut(text: &str) -> String {
    let more = if text.len() > LONGEST_BLOCK { "…" } else { "" };
    format!("{}{more}", &text[..text.floor_char_boundary(LONGEST_BLOCK)])
}

/// Output says most at its end.
fn cut_start(text: &str) -> String {
    let start = text.ceil_char_boundary(text.len().saturating_sub(LONGEST_BLOCK));
    format!("{}{}", if start > 0 { "…" } else { "" }, &text[start..])
}
