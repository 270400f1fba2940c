//! The tests that a run of one runner would start, and whether that is fewer than it seems.

use std::sync::Arc;

use serde::Serialize;

use crate::inventory::{self, Holdings};
use crate::model::{Cards, Disposition, Listing, Node, NodeList, title};
use crate::plan::{self, Gap, JobPlan, Plan};
use crate::resolve::{self, Roster, SuiteList};

#[derive(Default)]
pub struct List {
    pub tests: Vec<Selected>,
    /// A line for each suite whose binaries could not be asked.
    pub unasked: Vec<String>,
    pub warnings: Vec<String>,
    /// What would keep that run from being green.
    pub gaps: Vec<Gap>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Selected {
    suite: String,
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<String>,
}

impl Selected {
    pub fn into_name(self) -> String {
        self.name
    }

    pub fn title(&self) -> String {
        title(&self.name, self.variant.as_deref())
    }
}

impl List {
    /// Of every shard of these jobs, or `only` of the one with that index.
    pub async fn of(plan: &Plan, jobs: &[&JobPlan], only: Option<u32>) -> Self {
        let is_wanted = |shard: u32| only.is_none_or(|only| only == shard);
        let gaps = jobs.iter().flat_map(|job| plan::gaps_in_manifests(plan, job));
        let mut list = Self { gaps: gaps.collect(), ..Self::default() };
        let shards = jobs.iter().flat_map(|job| plan.shards_of_job(job));
        for shard in shards.filter(|shard| is_wanted(shard.id.shard.index)) {
            for entry in &shard.tests {
                let (suite, name) = (entry.suite.clone(), entry.name.clone());
                list.tests.push(Selected { suite, name, variant: None });
            }
        }

        let holdings =
            inventory::look(plan, jobs.iter().copied(), |suite| suite.rules.discover).await;
        let mut resolved = Vec::new();
        for Holdings { job, suite, listings } in &holdings {
            match listings {
                Ok(listings) => {
                    let roster = Roster::new(plan, job, suite, listings);
                    let lists = node_lists(&roster, listings, only.unwrap_or(1));
                    resolved.push((roster, lists));
                }
                Err(why) => {
                    let name = &suite.name;
                    list.unasked.push(format!(
                        "only its binaries know the tests of suite {name}, \
                         and they cannot all be asked: {why}"
                    ));
                }
            }
        }
        let mut listed = Vec::new();
        for (Roster { runner, suite, entries, .. }, lists) in &resolved {
            let binaries = lists.iter().collect();
            listed.push(SuiteList { runner, suite, entries, cards: Cards::UNKNOWN, binaries });
        }
        for suite in &listed {
            list.tests.extend(discovered(suite, is_wanted));
            list.gaps.extend(resolve::gap_in_suite(plan, suite));
        }
        if list.gaps.is_empty() && list.unasked.is_empty() {
            list.gaps.extend(resolve::gap_in_plan(plan, &listed));
            list.warnings = resolve::idle_exclusions(plan, &listed);
        }
        list.tests.sort();
        list
    }
}

fn node_lists(roster: &Roster, listings: &[Arc<Listing>], shard: u32) -> Vec<NodeList> {
    let mut lists = Vec::new();
    for of_binary in listings.chunk_by(|a, b| a.binary == b.binary) {
        let (resolved, _) = roster.resolve(Cards::UNKNOWN, of_binary, shard);
        lists.push(NodeList { listings: of_binary.to_vec(), resolved: Some(resolved.into()) });
    }
    lists
}

fn discovered(suite: &SuiteList, is_wanted: impl Fn(u32) -> bool) -> Vec<Selected> {
    let mut tests = Vec::new();
    for Node { listing, test, resolution } in suite.nodes() {
        if matches!(resolution.disposition, Disposition::Runs(_))
            && resolution.shards.iter().any(|&shard| is_wanted(shard))
            && !test.is_a_helper()
        {
            let variant = resolution.variant.clone();
            tests.push(Selected {
                suite: listing.suite.clone(),
                name: test.name.to_string(),
                variant,
            });
        }
    }
    tests
}
