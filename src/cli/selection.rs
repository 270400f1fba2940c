//! The flags that choose tests, and planning from them.

use std::time::SystemTime;

use super::{changes, terminal};
use crate::error::Result;
use crate::github::{Context, in_actions};
use crate::input::stored;
use crate::model::{Day, Glob, History, Levels, Purpose, Shard};
use crate::plan::{self, Options, Plan};
use crate::project::Project;
use crate::select::{Impact, Selection};

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Selection")]
pub struct Selectors {
    /// Exact levels, such as 0,1 or 0-2 [default: all]
    #[arg(long, value_name = "LEVELS")]
    pub level: Vec<Levels>,
    /// A tier that the manifests or the config define
    #[arg(long)]
    pub tier: Option<String>,
    /// Only these runners; * and ? are wildcards
    #[arg(long, value_delimiter = ',')]
    pub runner: Vec<Glob>,
    /// Only these suites; * and ? are wildcards
    #[arg(long, value_delimiter = ',')]
    pub suite: Vec<Glob>,
    /// Only the suites that can be affected by what has changed since the merge base with REV
    #[arg(long, value_name = "REV")]
    pub changed: Option<String>,
    /// The action's `changed: true`
    #[arg(long, hide = true)]
    pub changed_in_event: bool,
    /// Only these groups
    #[arg(long, value_delimiter = ',')]
    pub group: Vec<String>,
    /// Only tests with one of these tags
    #[arg(long, value_delimiter = ',')]
    pub tag: Vec<String>,
    /// No tests with any of these tags
    #[arg(long, value_name = "TAG", value_delimiter = ',')]
    pub exclude_tag: Vec<String>,
    /// Only tests whose whole name matches; * and ? are wildcards
    #[arg(long, value_name = "GLOB")]
    pub filter: Vec<Glob>,
    /// How many shards each job gets
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=i64::from(Shard::MOST)))]
    pub shards: Option<u32>,
    /// Select only the disabled tests, to find those that pass now; each runs N times
    #[arg(long, value_name = "N", num_args = 0..=1, require_equals = true, default_missing_value = "5")]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    pub audit: Option<u32>,
    /// Accept a selection that matches nothing
    #[arg(long)]
    pub allow_empty: bool,
}

impl Selectors {
    pub fn options(&self, project: &Project) -> Result<Options> {
        Ok(Options {
            selection: Selection {
                levels: self.level.iter().copied().reduce(Levels::union),
                tier: self.tier.clone(),
                groups: self.group.clone(),
                tags: self.tag.clone(),
                exclude_tags: self.exclude_tag.clone(),
                filters: self.filter.clone(),
            },
            runners: self.runner.clone(),
            suites: self.suite.clone(),
            impact: self.impact(project)?,
            shards: self.shards,
            allow_empty: self.allow_empty,
            purpose: self.audit.map_or(Purpose::Check, |runs| Purpose::Audit { runs }),
            today: Day::of(SystemTime::now()),
            ..Options::default()
        })
    }

    fn impact(&self, project: &Project) -> Result<Option<Impact>> {
        if let Some(revision) = &self.changed {
            changes::since(revision, project).map(Some)
        } else if self.changed_in_event {
            Ok(changes::of_event(&Context::from_env()?, project))
        } else {
            Ok(None)
        }
    }
}

pub fn plan(project: &Project, options: Options, history: &History) -> Result<Plan> {
    let context = Context::from_env()?;
    let is_based_on_history = !in_actions() || context.is_based_on_default_branch();
    let options = Options { origin: context.origin(), is_based_on_history, ..options };
    let plan = plan::build(project, &options, history, stored::timestamp(SystemTime::now()))?;
    for warning in plan::warnings(project, &options, &plan) {
        terminal::warn(warning);
    }
    Ok(plan)
}
