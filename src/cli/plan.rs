use std::path::PathBuf;

use super::history::HistoryFile;
use super::selection::Selectors;
use super::source::Source;
use super::terminal;
use crate::error::Result;
use crate::github::runner;
use crate::model::{Rule, counted};
use crate::plan::{self, Plan, RunnerPlan, ShardPlan};
use crate::report::{seconds, text};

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
    source: Source,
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
        let plan = self.selectors.plan(&self.source.inputs()?, &self.history.load())?;
        self.out.iter().try_for_each(|out| plan.write(out))?;
        let (matrix, has_jobs) = (plan::matrix(&plan), !plan.shards.is_empty());
        runner::set_outputs([("matrix", matrix.to_string()), ("has-jobs", has_jobs.to_string())])?;
        match self.format {
            Format::Table => terminal::print(&table(&plan)),
            Format::Json => terminal::print_json(&plan),
            Format::Matrix => terminal::print_json(&matrix),
        }
    }
}

/// A line for each runner, and beneath it one for each of its shards where it has several.
fn table(plan: &Plan) -> String {
    let mut header =
        vec!["runner", "runs on", "shard", "selected", "disabled", "out of level", "left out"];
    let estimated = plan.shards.iter().any(|shard| shard.estimate_s.is_some());
    header.extend(estimated.then_some("estimate"));
    let rows = plan.runners.iter().flat_map(|runner| rows(plan, runner));
    let table = text::table(&header, 3, rows.map(|row| row[..header.len()].to_vec()));

    let suites =
        plan.runners.iter().flat_map(|runner| &runner.suites).filter(|suite| suite.discover);
    let suites = Vec::from_iter(indexmap::IndexSet::<&str>::from_iter(suites.map(|it| &*it.name)));
    let discovered = match suites.is_empty() {
        true => String::new(),
        false => {
            format!("+ means more tests, which only the binaries can list: {}\n", suites.join(", "))
        }
    };
    format!("{table}\n\n{discovered}plan {}: {}\n", plan.id, counted(plan.shards.len(), "job"))
}

fn rows(plan: &Plan, planned: &RunnerPlan) -> Vec<[String; 8]> {
    let runner = &planned.runner;
    let shards: Vec<&ShardPlan> = plan.shards_of(&runner.name).collect();
    let selected = |shards: &[&ShardPlan]| {
        let more = if shards.iter().any(|shard| shard.discover) { "+" } else { "" };
        format!("{}{more}", shards.iter().map(|shard| shard.tests.len()).sum::<usize>())
    };
    let longest = |shards: &[&ShardPlan]| {
        shards
            .iter()
            .filter_map(|it| it.estimate_s)
            .reduce(f64::max)
            .map(seconds)
            .unwrap_or_default()
    };
    let (mut disabled, mut out_of_level, mut left_out) = (0, 0, 0);
    for excluded in plan.excluded.iter().filter(|excluded| excluded.runner == runner.name) {
        *match excluded.reason.rule {
            Rule::Level | Rule::Tier => &mut out_of_level,
            Rule::Platform => &mut left_out,
            rule if rule.turns_off() => &mut disabled,
            _ => &mut left_out,
        } += 1;
    }
    let labels = match &runner.runs_on {
        serde_json::Value::Array(all) => {
            all.iter().filter_map(|it| it.as_str()).collect::<Vec<_>>().join(", ")
        }
        other => other.as_str().map_or_else(|| other.to_string(), str::to_owned),
    };
    let traits = runner
        .arch
        .iter()
        .map(ToString::to_string)
        .chain((!runner.required).then(|| "optional".into()));
    let traits = Some(traits.collect::<Vec<_>>().join(", ")).filter(|it| !it.is_empty());
    let mut rows = vec![[
        traits.map_or(runner.name.clone(), |traits| format!("{} ({traits})", runner.name)),
        labels,
        match shards[..] {
            [] => "no job".to_owned(),
            [only] => only.shard.to_string(),
            _ => "all".to_owned(),
        },
        selected(&shards),
        disabled.to_string(),
        out_of_level.to_string(),
        left_out.to_string(),
        longest(&shards),
    ]];
    for &shard in shards.iter().filter(|_| shards.len() > 1) {
        let mut row: [String; 8] = Default::default();
        (row[2], row[3], row[7]) = (shard.shard.to_string(), selected(&[shard]), longest(&[shard]));
        rows.push(row);
    }
    rows
}
