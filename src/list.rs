//! The tests that a run of one runner would start, and whether that is fewer than it seems.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::inventory::{self, Holdings};
use crate::model::{Cards, Role, title};
use crate::plan::{self, Gap, JobPlan, Plan, Roster, SuiteListings};
use crate::select::Decision;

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
        for shard in shards.filter(|shard| is_wanted(shard.job.shard.index)) {
            for entry in &shard.tests {
                let (suite, name) = (entry.suite.clone(), entry.name.clone());
                list.tests.push(Selected { suite, name, variant: None });
            }
        }

        let holdings =
            inventory::look(plan, jobs.iter().copied(), |suite| suite.rules.discover).await;
        let mut rosters = Vec::new();
        for Holdings { job, suite, listings } in &holdings {
            rosters.push(Roster::new(plan, job, suite, listings.as_deref().unwrap_or_default()));
        }
        let mut listed = Vec::new();
        for (Holdings { suite, listings, .. }, roster) in holdings.into_iter().zip(&rosters) {
            match listings {
                Ok(listings) => {
                    listed.push(SuiteListings { roster, cards: Cards::UNKNOWN, listings })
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
        for suite in &listed {
            list.tests.extend(discovered(suite, is_wanted));
            list.gaps.extend(plan::gap_in_suite(plan, suite));
        }
        if list.gaps.is_empty() && list.unasked.is_empty() {
            list.gaps.extend(plan::gap_in_plan(plan, &listed));
            list.warnings = plan::idle_exclusions(plan, &listed);
        }
        list.tests.sort();
        list
    }
}

fn discovered(suite: &SuiteListings, is_wanted: impl Fn(u32) -> bool) -> Vec<Selected> {
    let (roster, mut tests) = (suite.roster, Vec::new());
    let selector = roster.selector(suite.cards);
    for of_binary in suite.listings.chunk_by(|a, b| a.binary == b.binary) {
        // A fixture is in several shards.
        let mut seen = BTreeSet::new();
        for (_, places) in roster.places(of_binary).iter().filter(|(shard, _)| is_wanted(**shard)) {
            for case in roster.cases(&selector, of_binary, places) {
                if matches!(case.decision, Decision::Run(_))
                    && case.test.role() != Role::Hook
                    && seen.insert(case.place)
                {
                    let (suite, name) = (case.listing.suite.clone(), case.test.name.to_string());
                    tests.push(Selected { suite, name, variant: case.variant });
                }
            }
        }
    }
    tests
}
