//! A plan's table of runners.

use super::labels;
use crate::model::{Rule, Runner, counted};
use crate::plan::{Plan, ShardPlan};
use crate::report::figures::seconds;
use crate::report::text;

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
                [only] => only.id.shard.to_string(),
                _ => "all".to_owned(),
            },
            selected: format!("{entries}{more}"),
            estimate: longest.map(seconds).unwrap_or_default(),
            ..Self::default()
        }
    }

    fn of_runner(plan: &Plan, runner: &Runner, shards: &[&ShardPlan]) -> Self {
        let mut disabled = 0;
        let mut out_of_level = 0;
        let mut left_out = 0;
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

/// Where there are named jobs, their own table has the shards.
pub fn table(plan: &Plan, lists_shards: bool) -> String {
    let mut lines = Vec::new();
    for runner in plan.runners().map(|planned| planned.runner()) {
        let shards: Vec<&ShardPlan> = plan.shards_of(&runner.name).collect();
        let mut line = Line::of_runner(plan, runner, &shards);
        if !lists_shards && !shards.is_empty() {
            line.shard = counted(shards.len(), "shard");
        }
        lines.push(line);
        if lists_shards && shards.len() > 1 {
            lines.extend(shards.iter().map(|&shard| Line::of_shards(&[shard])));
        }
    }
    let has_estimates = lines.iter().any(|line| !line.estimate.is_empty());
    let width = if has_estimates { Line::HEADER.len() } else { Line::HEADER.len() - 1 };
    let rows = lines.into_iter().map(|line| line.cells()[..width].to_vec());
    text::table(&Line::HEADER[..width], 3, rows)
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
