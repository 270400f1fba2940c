use std::path::PathBuf;

use indexmap::IndexSet;
use serde_json::Value;

use super::evidence::HistoryFile;
use super::selection::Selectors;
use super::source::SourceFlags;
use super::terminal;
use crate::error::Result;
use crate::github::{Context, check_checkout, runner};
use crate::input::stored;
use crate::model::{Rule, Runner, counted};
use crate::plan::{self, Plan, ShardPlan};
use crate::report::figures::seconds;
use crate::report::text;

/// Show what would run on each runner, without running it
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate plan --tier quick --out plan.json")]
pub struct Args {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Also store the plan, for `run --plan`
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    history: HistoryFile,
    #[command(flatten)]
    selectors: Selectors,
    #[command(flatten)]
    source: SourceFlags,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    #[value(alias = "text")]
    Table,
    Json,
    Matrix,
}

impl Args {
    pub fn execute(self) -> Result<()> {
        let project = self.source.project()?;
        check_checkout(&Context::from_env()?, &project.config.dir)?;
        let plan = self.selectors.plan(&project, &self.history.load())?;
        if let Some(out) = &self.out {
            stored::write(out, &plan)?;
        }
        let (matrix, has_jobs) = (plan::matrix(&plan), !plan.shards.is_empty());
        runner::set_outputs([("matrix", matrix.to_string()), ("has-jobs", has_jobs.to_string())])?;
        match self.format {
            Format::Table => terminal::print(&table(&plan)),
            Format::Json => terminal::print_json(&plan),
            Format::Matrix => terminal::print_json(&matrix),
        }
    }
}

/// A line of the table: a runner, or beneath it one of its shards.
#[derive(Default)]
struct Line {
    runner: String,
    runs_on: String,
    shard: String,
    selected: String,
    disabled: String,
    out_of_level: String,
    left_out: String,
    estimate: String,
}

impl Line {
    const HEADER: [&str; 8] = [
        "runner",
        "runs on",
        "shard",
        "selected",
        "disabled",
        "out of level",
        "left out",
        "estimate",
    ];

    fn cells(self) -> Vec<String> {
        let Self { runner, runs_on, shard, selected, disabled, out_of_level, left_out, estimate } =
            self;
        vec![runner, runs_on, shard, selected, disabled, out_of_level, left_out, estimate]
    }

    fn of_shards(shards: &[&ShardPlan]) -> Self {
        let entries: usize = shards.iter().map(|shard| shard.tests.len()).sum();
        let more = if shards.iter().any(|shard| shard.discover) { "+" } else { "" };
        let longest = shards.iter().filter_map(|shard| shard.estimate_s).reduce(f64::max);
        Self {
            shard: match shards {
                [] => "no job".to_owned(),
                [only] => only.job.shard.to_string(),
                _ => "all".to_owned(),
            },
            selected: format!("{entries}{more}"),
            estimate: longest.map(seconds).unwrap_or_default(),
            ..Self::default()
        }
    }

    fn of_runner(plan: &Plan, runner: &Runner, shards: &[&ShardPlan]) -> Self {
        let (mut disabled, mut out_of_level, mut left_out) = (0, 0, 0);
        for excluded in plan.excluded.iter().filter(|excluded| excluded.runner == runner.name) {
            match excluded.reason.rule {
                Rule::Level | Rule::Tier => out_of_level += 1,
                Rule::Disabled | Rule::Unsupported | Rule::Exclude => disabled += 1,
                _ => left_out += 1,
            }
        }
        Self {
            runner: name_with_traits(runner),
            runs_on: labels(&runner.runs_on),
            disabled: disabled.to_string(),
            out_of_level: out_of_level.to_string(),
            left_out: left_out.to_string(),
            ..Self::of_shards(shards)
        }
    }
}

fn table(plan: &Plan) -> String {
    let mut lines = Vec::new();
    for runner in plan.runners.iter().map(|planned| &planned.runner) {
        let shards: Vec<&ShardPlan> = plan.shards_of(&runner.name).collect();
        lines.push(Line::of_runner(plan, runner, &shards));
        if shards.len() > 1 {
            lines.extend(shards.iter().map(|&shard| Line::of_shards(&[shard])));
        }
    }
    let has_estimates = lines.iter().any(|line| !line.estimate.is_empty());
    let width = if has_estimates { Line::HEADER.len() } else { Line::HEADER.len() - 1 };
    let rows = lines.into_iter().map(|line| line.cells()[..width].to_vec());
    let mut text = text::table(&Line::HEADER[..width], 3, rows) + "\n\n";

    let suites = plan.runners.iter().flat_map(|runner| &runner.suites);
    let discovered: IndexSet<&str> =
        suites.filter(|suite| suite.rules.discover).map(|suite| &*suite.name).collect();
    if !discovered.is_empty() {
        let names = Vec::from_iter(discovered).join(", ");
        text += &format!("+ means more tests, which only the binaries can list: {names}\n");
    }
    text + &format!("plan {}: {}\n", plan.id, counted(plan.shards.len(), "job"))
}

fn name_with_traits(runner: &Runner) -> String {
    let mut traits: Vec<String> = runner.arch.iter().map(ToString::to_string).collect();
    if !runner.required {
        traits.push("optional".to_owned());
    }
    if traits.is_empty() {
        return runner.name.clone();
    }
    format!("{} ({})", runner.name, traits.join(", "))
}

fn labels(runs_on: &Value) -> String {
    match runs_on {
        Value::String(label) => label.clone(),
        Value::Array(labels) => {
            labels.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", ")
        }
        group => group.to_string(),
    }
}
