use serde_json::json;

use super::selection::Selectors;
use super::source::Source;
use super::{Format, terminal};
use crate::error::{Error, Result};
use crate::github::in_actions;
use crate::input::Variables;
use crate::model::{History, Shard};
use crate::plan::{Decision, Roster};
use crate::run::Suite;

/// Print the names selected for a runner, one to a line
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate list --runner amd_windows --level 2")]
pub struct Args {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Only this shard, such as 1/4
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    selectors: Selectors,
    #[command(flatten)]
    source: Source,
}

impl Args {
    pub async fn execute(mut self) -> Result<()> {
        self.selectors.shards = self.shard.map(|shard| shard.count).or(self.selectors.shards);
        let inputs = self.source.inputs()?;
        let plan = self.selectors.plan(&inputs, &History::default())?;
        let [planned] = &plan.runners[..] else {
            let names: Vec<_> = plan.runners.iter().map(|it| &*it.runner.name).collect();
            return Err(Error::input("a list is of one runner")
                .help(format!("pass --runner with one of {}", names.join(", "))));
        };
        let wanted = |index| self.shard.is_none_or(|shard| shard.index == index);
        let shards = plan.shards.iter().filter(|it| wanted(it.shard.index));
        let mut tests: Vec<_> =
            shards.flat_map(|it| &it.tests).map(|it| (&it.suite, it.name.clone())).collect();

        let mut is_whole = self.shard.is_none();
        for suite in planned.suites.iter().filter(|suite| suite.discover) {
            let roster = Roster::new(&plan, &planned.runner, suite);
            match Suite::look(suite, &planned.runner, Variables::new(&inputs.config.dir)).await {
                Ok(listings) => {
                    let listed = listings
                        .iter()
                        .flat_map(|it| &it.tests)
                        .filter(|it| wanted(roster.shard(&it.name)));
                    let selected =
                        listed.filter(|test| matches!(roster.decide(test, &[]), Decision::Run(_)));
                    tests.extend(selected.map(|test| (&suite.name, test.name.clone())));
                }
                Err(why) => {
                    is_whole = false;
                    let name = &suite.name;
                    terminal::warn(format!(
                        "only its binaries know the tests of suite {name}: {why}"
                    ));
                }
            }
        }
        if tests.is_empty() && is_whole && !plan.allow_empty {
            return Err(Error::input("the selection matches no test in any binary")
                .help("widen the selection, or pass --allow-empty if that is intended"));
        }
        tests.sort();
        if self.format == Format::Json {
            let tests: Vec<_> =
                tests.iter().map(|(suite, name)| json!({ "suite": suite, "name": name })).collect();
            return terminal::print_object(
                json!({ "runner": planned.runner.name, "tests": tests }),
            );
        }
        let lines: String = tests.into_iter().map(|(_, name)| name + "\n").collect();
        if in_actions() { terminal::print(&lines) } else { terminal::print_verbatim(&lines) }
    }
}
