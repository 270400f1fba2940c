//! The job summary, check and comment: Markdown within a size limit, cut at whole items.

mod failure;
mod inert;
mod inline;
mod links;
mod review;
mod section;

pub use links::{Links, NoLinks};

use self::inert::{block, cell, code, code_within};
use self::section::{Item, Section};
use super::group::Group;
use super::plain;
use super::sections::{Grid, KernelLine, Kernels, List, Sections, not_passed, why_not_passed};
use super::sentence::Sentence;
use crate::ledger::{Ledger, Problem};
use crate::model::{Status, Verdict};
use crate::review::Review;

/// No section but the table and the failures may take more than this share of the limit.
const SECTION_SHARE: usize = 18;
const PROBLEM_OUTPUT_LINES: usize = 4;

pub struct Markdown<'a> {
    pub ledger: &'a Ledger,
    pub review: Option<&'a Review>,
    pub links: &'a dyn Links,
}

impl Markdown<'_> {
    /// At most `limit` bytes, for any limit that GitHub has.
    pub fn render(&self, limit: usize) -> String {
        let sections = Sections::of(self.ledger);
        let share = limit / SECTION_SHARE;
        let before = self.title(&sections.verdict_line) + &table(&sections.grid).fit(2 * share);
        let after = self.after_failures(&sections, share);
        let room = limit.saturating_sub(before.len() + after.len());
        before + &self.groups("### Failures\n\n", &sections.failures).fit(room) + &after
    }

    fn title(&self, verdict_line: &str) -> String {
        let mark = match self.ledger.verdict {
            Verdict::Passed => "✅",
            Verdict::Failed => "❌",
            Verdict::Incomplete => "⚠️",
        };
        format!("### {mark} {} {verdict_line}\n\n", code(&self.ledger.name))
    }

    /// Each section takes at most `share` bytes.
    fn after_failures(&self, sections: &Sections, share: usize) -> String {
        let mut text = String::new();
        for topic in &sections.problems {
            text += &problems(topic).fit(share);
        }
        if let Some(advice) = sections.advice {
            text += &format!("{advice}\n\n");
        }
        for List { title, items } in &sections.callouts {
            text += &Section::list(title, self.sentences(items)).fit(share);
        }
        if let Some(review) = self.review {
            text += &review::coverage(review).fit(share);
            text += &review::mistakes(review, self.links).fit(share);
        }
        text += &self.groups("", &sections.flakes).folded("Flaky tests").fit(share);
        text += &kernels(&sections.kernels).fit(share);
        text += &self.not_passed().fit(share);
        text += &self.notes(sections).fit(share);
        text + &self.footer()
    }

    fn sentences(&self, sentences: &[Sentence]) -> Vec<String> {
        sentences.iter().map(|sentence| inline::sentence(sentence, self.links)).collect()
    }

    fn groups<'s>(&'s self, head: &str, groups: &'s [Group]) -> Section<'s> {
        let total = groups.iter().map(|group| group.rows.len()).sum();
        let item = |group: &Group| Item {
            text: failure::render(group, self.links),
            stands_for: group.rows.len(),
        };
        Section::lazy(head, total, groups.iter().map(item))
    }

    fn not_passed(&self) -> Section<'_> {
        let rows = not_passed(self.ledger);
        let item =
            |row| Item::line(format!("- {}", inline::sentence(&why_not_passed(row), self.links)));
        Section::lazy("", rows.clone().count(), rows.map(item))
            .folded("Skipped, absent and not-run tests")
    }

    fn notes(&self, sections: &Sections) -> Section<'static> {
        let mut items = self.sentences(&sections.notes.items);
        items.extend(self.sentences(&sections.devices.items));
        for Kernels { runner, machines, .. } in &sections.kernels {
            for machine in machines {
                items.push(format!("{} was profiled on {}", code(runner), code(machine)));
            }
        }
        if sections.notes.items.is_empty() {
            let lines = items.iter().map(|item| format!("- {item}"));
            Section::new("", lines.collect()).folded("Machines")
        } else {
            Section::list("Notes and machines", items)
        }
    }

    /// A comment is edited in place, so it has to say which push it is about.
    fn footer(&self) -> String {
        let Some((commit, run)) = self.links.run() else { return String::new() };
        let commit = code(&commit[..commit.floor_char_boundary(7)]);
        format!("<sub>Commit {commit} · [run, logs and full report]({run})</sub>\n")
    }
}

fn table(grid: &Grid) -> Section<'static> {
    let mut rows = Vec::new();
    for line in &grid.lines {
        let optional = if line.is_required { "" } else { " (not required)" };
        let mut row = format!("| {}{optional} | {} |", cell(line.runner), cell(line.suite));
        for &status in &grid.columns {
            row += &match line.counts.get(status) {
                0 => " |".to_owned(),
                count if status.is_failure() || status == Status::NotRun => {
                    format!(" **{count}** |")
                }
                count => format!(" {count} |"),
            };
        }
        rows.push(row);
    }
    let header: String = grid.columns.iter().map(|status| format!(" {status} |")).collect();
    let rule = "--:|".repeat(grid.columns.len());
    Section::new(&format!("| Runner | Suite |{header}\n|---|---|{rule}\n"), rows)
}

fn problems(topic: &List<&Problem>) -> Section<'static> {
    let item = |problem: &&Problem| {
        let mut text = code_within(&problem.message, 500);
        if !problem.gating {
            text += " (not required)";
        }
        if let Some(output) = &problem.output {
            for line in block(&plain::last_lines(output, PROBLEM_OUTPUT_LINES)).lines() {
                text += &format!("\n  {line}");
            }
        }
        text
    };
    Section::list(topic.title, topic.items.iter().map(item))
}

fn kernels(all: &[Kernels]) -> Section<'static> {
    const HEAD: &str =
        "| Runner | Kernel | Calls | Total | Mean | Share |\n|---|---|--:|--:|--:|--:|\n";
    let mut rows = Vec::new();
    for Kernels { runner, top, .. } in all {
        for KernelLine { name, calls, total, mean, share } in top {
            let (runner, name) = (cell(runner), cell(name));
            rows.push(format!("| {runner} | {name} | {calls} | {total} | {mean} | {share} |"));
        }
    }
    Section::new(HEAD, rows).folded("Top kernels")
}
