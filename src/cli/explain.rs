use super::evidence::HistoryFile;
use super::selection::Selectors;
use super::source::SourceFlags;
use super::terminal::{self, Format};
use crate::error::Result;
use crate::explain::{Answer, explain};
use crate::model::{Expectation, Glob, Gpus, Quarantine, Reason, counted, some_of};
use crate::plan::SuitePlan;
use crate::report::figures::seconds;
use crate::report::{choice, plain, text};
use crate::{inventory, plan};

const MOST_NAMED: usize = 5;

/// Say where a test runs, or which line stops it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate explain 'Unit_hipMemset*' --tier quick")]
pub struct Args {
    /// A test's name, or a glob
    #[arg(value_name = "NAME")]
    test: String,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    history: HistoryFile,
    #[command(flatten)]
    selectors: Selectors,
    #[command(flatten)]
    source: SourceFlags,
}

impl Args {
    pub async fn execute(self) -> Result<()> {
        let project = self.source.project()?;
        let history = self.history.load();
        let options = self.selectors.options(&project)?;
        options.check(&project)?;
        let plan = plan::draft(&project, &options, &history);
        let asked = Glob::new(&self.test);
        let is_in_a_manifest = project.entries().any(|entry| asked.reaches_into(&entry.name));
        let needs_listing = |suite: &SuitePlan| {
            suite.rules.discover
                || suite.rules.needs.has_order()
                || suite.kind.lists_by_selection
                || suite.kind.to_run_a_hidden_test.is_some() && !is_in_a_manifest
        };
        // Where a suite's binaries are not at hand, the manifests and history still answer.
        let holdings = inventory::look(&plan, plan.jobs.iter(), needs_listing).await;
        let explanation = explain(&plan, &history, &holdings, &self.test)?;
        if !explanation.known {
            terminal::warn(
                "no manifest or history knows that name; this holds if a binary lists it",
            );
        }
        match self.format {
            Format::Json => terminal::print_object(explanation),
            Format::Text => terminal::print(&describe(&explanation.tests)),
        }
    }
}

fn describe(answers: &[Answer]) -> String {
    let mut lists = Vec::new();
    for by_runner in answers.chunk_by(|a, b| a.name == b.name && a.suite == b.suite) {
        let Answer { name, suite, .. } = &by_runner[0];
        let mut running = by_runner.iter().filter(|answer| answer.runs);
        let title = match running.find_map(|answer| answer.location.as_ref()) {
            Some(entry) => format!("{name} (suite {suite}, {entry})"),
            None => format!("{name} (suite {suite})"),
        };
        lists.extend(text::list(&plain::line(&title, 500), by_runner.iter().map(line)));
    }
    lists.join("\n\n") + "\n"
}

fn quarantine(item: &Quarantine) -> String {
    let mut words = if item.expired { "was quarantined" } else { "is quarantined" }.to_owned();
    let targets = item.card.iter().chain(item.targets.iter().flatten());
    let targets = Vec::from_iter(targets.map(|target| target.as_str()));
    if !targets.is_empty() {
        words += &format!(" on {}", targets.join(", "));
    }
    words.extend(item.until.map(|day| format!(" until {day}")));
    format!("{words} ({}): {}", item.location, item.reason)
}

fn line(answer: &Answer) -> String {
    let mut parts = Vec::new();
    if let Some(shard) = answer.shard {
        let of_job = answer.job.as_ref().map(|job| format!("job {job}, ")).unwrap_or_default();
        parts.push(format!("runs in {of_job}shard {shard}"));
    }
    parts
        .extend(answer.selected_by.iter().map(|why| format!("selected: {}", choice::because(why))));
    for (word, tests) in [("after", &answer.needs.after), ("before", &answer.needs.before)] {
        if !tests.is_empty() {
            parts.push(format!("{word} {}, in the same shard", some_of(tests, MOST_NAMED)));
        }
    }
    for (words, tests) in
        [("set up by", &answer.needs.setups), ("cleaned up by", &answer.needs.cleanups)]
    {
        if !tests.is_empty() {
            parts.push(format!("{words} {}", some_of(tests, MOST_NAMED)));
        }
    }
    parts.extend(answer.entry.iter().map(|entry| format!("is a case of {entry}")));
    parts.extend(answer.case.iter().map(|case| format!("is the case {case}")));
    parts.extend(answer.kept_whole.iter().map(|why| format!("stays whole, because {why}")));
    match (answer.needs.gpus, answer.needs.share) {
        (None | Some(Gpus::Count(1)), Some(share)) => parts.push(format!("takes {share} of a GPU")),
        (Some(Gpus::Count(count)), _) => parts.push(format!("needs {}", counted(count, "GPU"))),
        (Some(Gpus::All), _) => parts.push("needs every GPU".to_owned()),
        (None, None) => {}
    }
    if !answer.needs.locks.is_empty() {
        parts.push(format!("locks {}", some_of(&answer.needs.locks, MOST_NAMED)));
    }
    if let Some(rule) = answer.rule {
        let (location, remark) = (answer.location.clone(), answer.reason.clone());
        parts.push(format!("does not run: {}", Reason { rule, location, remark }));
    }
    parts.extend(answer.help.map(str::to_owned));
    parts.extend(answer.unless.iter().map(|rule| format!("but {rule}")));
    parts.extend(answer.quarantine.iter().map(quarantine));
    for Expectation { test, result, location, .. } in &answer.expected {
        let arch = test.arch.as_ref().map(|arch| format!(" on {arch}")).unwrap_or_default();
        parts.push(format!("is expected{arch} as {result} ({location})"));
    }
    if !answer.history.is_empty() {
        let streaks = answer.history.chunk_by(|a, b| a == b);
        let streaks: Vec<_> = streaks.map(|runs| format!("{} ×{}", runs[0], runs.len())).collect();
        parts.push(format!("lately {}", streaks.join(", then ")));
    }
    if let Some(duration) = answer.duration_s {
        parts.push(format!("takes {}", seconds(duration)));
    }
    format!("{}: {}", answer.runner, parts.join("; "))
}
