//! The job summary, check and comment: Markdown within a size limit, cut at whole items.

mod failure;
mod inert;
mod inline;
mod links;
mod review;
mod section;

pub use links::{Links, NoLinks};

use self::inert::{block, cell, code};
use self::section::{Item, Section};
use super::differences::accept_command;
use super::grid::Grid;
use super::group::Group;
use super::plain;
use super::sections::{KernelLine, Kernels, Sections};
use super::sentence::List;
use super::sentence::Sentence;
use super::trouble::{Trouble, not_passed};
use crate::ledger::Ledger;
use crate::model::{Status, Verdict, counted};
use crate::review::Review;

/// The sections around the failures take at most this many shares of the limit between them.
const SECTION_SHARE: usize = 30;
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
        let mut title = self.title(&sections);
        for list in &sections.differences {
            title += &self.list(list).fit(share / 2);
        }
        title += &self.accept();
        let after = self.after_failures(&sections, share);
        let room = limit.saturating_sub(title.len() + after.len());
        title + &self.groups(&sections.failures).fit(room) + &after
    }

    fn title(&self, Sections { verdict_line, cost_line, .. }: &Sections) -> String {
        let mark = match self.ledger.verdict {
            Verdict::Passed => "✅",
            Verdict::Failed => "❌",
            Verdict::Incomplete => "⚠️",
        };
        let mut title = format!("### {mark} {} {verdict_line}", code(&self.ledger.name));
        title.extend(
            self.review.and_then(Review::leniency).map(|how| format!("; this change {how}")),
        );
        format!("{title}\n\n{cost_line}\n\n")
    }

    /// Each section takes at most `share` bytes.
    fn after_failures(&self, sections: &Sections, share: usize) -> String {
        let mut text = self.rerun();
        for topic in &sections.problems {
            text += &self.problems(topic).fit(share);
        }
        if let Some(advice) = sections.advice {
            text += &format!("{advice}\n\n");
        }
        for list in &sections.callouts {
            text += &self.list(list).fit(share);
        }
        if let Some(review) = self.review {
            text += &review::coverage(review).fit(share);
            text += &review::mistakes(review, self.links).fit(share);
        }
        text += &self.list(&sections.notes).fit(share);
        text += &self
            .groups(&sections.other_failures)
            .folded("Failures that do not gate")
            .fit(2 * share);
        text += &self.groups(&sections.flakes).folded("Flaky tests").fit(2 * share);
        text += &kernels(&sections.kernels).fit(share);
        text += &self.particulars(sections, share);
        text + &self.footer()
    }

    /// What every run has, in one fold, so that a green comment is short.
    fn particulars(&self, sections: &Sections, share: usize) -> String {
        let mut machines = self.sentences(&sections.devices.items);
        machines.extend(self.sentences(&sections.runtimes.items));
        for Kernels { runner, machines: profiled, .. } in &sections.kernels {
            let on =
                |machine: &String| format!("{} was profiled on {}", code(runner), code(machine));
            machines.extend(profiled.iter().map(on));
        }
        let mut body = table(&sections.grid).fit(2 * share);
        body += &Section::bullets("", self.sentences(&not_passed(self.ledger))).fit(share);
        body += &Section::bullets("", machines).fit(share);
        if body.is_empty() {
            return body;
        }
        format!("<details><summary>Counts, skips and machines</summary>\n\n{body}</details>\n\n")
    }

    /// The commands that run this run's failures on another machine.
    fn rerun(&self) -> String {
        let has_failures = self.ledger.rows.iter().any(|row| row.gating && row.status.is_failure());
        if !has_failures {
            return String::new();
        }
        let Some((download, folder)) = self.download() else { return String::new() };
        let commands = block(&format!("{download}\nwavegate run --failed {folder}"));
        format!("To run the failures again on your own machine:\n\n{commands}\n")
    }

    fn accept(&self) -> String {
        let commands = match self.download() {
            Some((download, folder)) => accept_command(self.ledger, Some(&folder))
                .map(|accept| format!("{download}\n{accept}")),
            None => accept_command(self.ledger, None),
        };
        let Some(commands) = commands else { return String::new() };
        format!("If these results are right, accept them and commit:\n\n{}\n", block(&commands))
    }

    /// The command that fetches this run's results, and the folder that it puts them in.
    fn download(&self) -> Option<(String, String)> {
        let (repository, run) = self.links.run_for_gh()?;
        let name = &self.ledger.name;
        let command = format!(
            "gh run download {run} --repo {repository} --dir {name}-{run} \
             --pattern '{name}@plan@*' --pattern '{name}@results@*'"
        );
        Some((command, format!("{name}-{run}")))
    }

    fn sentences(&self, sentences: &[Sentence]) -> Vec<String> {
        sentences.iter().map(|sentence| inline::sentence(sentence, self.links)).collect()
    }

    fn list(&self, list: &List<Sentence>) -> Section<'static> {
        Section::list(list.title, self.sentences(&list.items))
    }

    fn groups<'s>(&'s self, groups: &'s [Group]) -> Section<'s> {
        let total = groups.iter().map(|group| group.rows.len()).sum();
        let item = |group: &Group| Item {
            text: failure::render(group, self.ledger, self.links),
            stands_for: group.rows.len(),
        };
        Section::lazy("", total, groups.iter().map(item))
    }

    fn problems(&self, topic: &List<Trouble>) -> Section<'static> {
        let item = |trouble: &Trouble| {
            let mut text = inline::sentence(&trouble.sentence, self.links);
            if let Some(output) = trouble.output {
                for line in block(&plain::last_lines(output, PROBLEM_OUTPUT_LINES)).lines() {
                    text += &format!("\n  {line}");
                }
            }
            text
        };
        Section::list(topic.title, topic.items.iter().map(item))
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
        let suites = match line.suites[..] {
            [only] => cell(only),
            _ => counted(line.suites.len(), "suite"),
        };
        let mut row = format!("| {}{optional} | {suites} |", cell(line.runner));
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
