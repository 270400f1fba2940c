use std::collections::HashSet;

use super::history::HistoryFile;
use super::selection::Selectors;
use super::source::Source;
use super::{Format, terminal};
use crate::error::Result;
use crate::explain::{Answer, explain};
use crate::input::Variables;
use crate::model::Reason;
use crate::plan;
use crate::report::{plain, seconds, text};
use crate::run::Suite;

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
    source: Source,
}

impl Args {
    pub async fn execute(self) -> Result<()> {
        let (inputs, history) = (self.source.inputs()?, self.history.load());
        let options = self.selectors.options();
        options.check(&inputs)?;
        let plan = plan::draft(&inputs, &options, &history);
        let (mut listings, mut asked) = (Vec::new(), HashSet::new());
        for planned in &plan.runners {
            for suite in planned.suites.iter().filter(|it| it.discover && asked.insert(&it.name)) {
                // Where its binaries are not at hand, the manifests and history still answer.
                let listed =
                    Suite::look(suite, &planned.runner, Variables::new(&inputs.config.dir));
                listings.extend(listed.await.unwrap_or_default());
            }
        }
        let explanation = explain(&plan, &history, &listings, &self.test)?;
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
    let tests = answers.chunk_by(|a, b| (&a.name, a.suite) == (&b.name, b.suite));
    let lists = tests.filter_map(|test| {
        let listed = test.iter().filter(|it| it.runs).find_map(|it| it.location.as_ref());
        let listed = listed.map(|location| format!(", {location}")).unwrap_or_default();
        let title = format!("{} (suite {}{listed})", test[0].name, test[0].suite);
        text::list(&plain::line(&title, 500), test.iter().map(line))
    });
    lists.collect::<Vec<_>>().join("\n\n") + "\n"
}

fn line(answer: &Answer) -> String {
    let runs = answer.shard.map(|shard| format!("runs in shard {shard}"));
    let stopped = answer.rule.map(|rule| {
        let (location, remark) = (answer.location.clone(), answer.reason.clone());
        format!("does not run: {}", Reason { rule, location, remark })
    });
    let unless = answer.unless.iter().map(|rule| format!("but {rule}"));
    let streaks = answer.history.chunk_by(PartialEq::eq);
    let streaks: Vec<_> = streaks.map(|runs| format!("{} ×{}", runs[0], runs.len())).collect();
    let lately = (!streaks.is_empty()).then(|| format!("lately {}", streaks.join(", then ")));
    let takes = answer.duration_s.map(|duration| format!("takes {}", seconds(duration)));
    let parts: Vec<_> =
        runs.into_iter().chain(stopped).chain(unless).chain(lately).chain(takes).collect();
    format!("{}: {}", answer.runner, parts.join("; "))
}
