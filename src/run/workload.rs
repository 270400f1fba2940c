//! The tests that this shard is to run, numbered, with what each needs.

use std::path::{MAIN_SEPARATOR, Path};
use std::sync::Arc;
use std::time::Duration;

use super::profiling::Profiling;
use super::schedule::{Access, Pool, Test, TestId};
use super::suite::PreparedSuite;
use crate::inventory::Binary;
use crate::model::{Arch, History, Listing, TestKey, says_multi_gpu, says_multi_process};
use crate::plan::{Case, PlannedTest, Roster};
use crate::process::shell_line;
use crate::select::{Decision, Pick};

#[derive(Default)]
pub struct Workload<'a> {
    /// Within a pool they are in the order that their binary runs them.
    tests: Vec<Numbered>,
    pools: Vec<PoolOf<'a>>,
}

struct Numbered {
    pool: usize,
    /// In its binary's listing.
    position: usize,
    variant: Option<String>,
    access: Access,
    alone: bool,
}

struct PoolOf<'a> {
    suite: &'a PreparedSuite<'a>,
    binary: Binary,
}

/// Which of a suite's tests this shard runs, and what is known about them beforehand.
pub struct Share<'a> {
    pub roster: &'a Roster<'a>,
    pub shard: u32,
    pub cards: &'a [Arch],
    pub history: &'a History,
    /// Every test gets a process of its own.
    pub isolate: bool,
}

impl<'a> Workload<'a> {
    /// `binaries` are those of one suite, as `inventory` gives them.
    pub fn add(&mut self, suite: &'a PreparedSuite, binaries: Vec<Binary>, share: &Share) {
        let selector = share.roster.selector(share.cards);
        let mut first_pool = self.pools.len();
        for same in binaries.chunk_by(|a, b| a.listing.binary == b.listing.binary) {
            let listings: Vec<Arc<Listing>> =
                same.iter().map(|each| each.listing.clone()).collect();
            let places = share.roster.places(&listings).remove(&share.shard).unwrap_or_default();
            for case in share.roster.cases(&selector, &listings, &places) {
                let Decision::Run(pick) = &case.decision else { continue };
                let entry = share.roster.entry(&case.test.name);
                let needs =
                    Needs { suite, binary: &same[case.place.listing], case: &case, pick, entry };
                self.tests.push(Numbered {
                    pool: first_pool + case.place.listing,
                    position: case.place.position,
                    variant: case.variant.clone(),
                    access: needs.access(),
                    alone: share.isolate || needs.own_process(share),
                });
            }
            first_pool += same.len();
        }
        self.pools.extend(binaries.into_iter().map(|binary| PoolOf { suite, binary }));
    }

    pub fn tests(&self) -> Vec<Test<'_>> {
        let test = |(id, numbered): (TestId, &Numbered)| {
            let &Numbered { pool, access, alone, .. } = numbered;
            Test { key: self.key(id), pool, access, alone }
        };
        self.tests.iter().enumerate().map(test).collect()
    }

    pub fn pools(&self) -> Vec<Pool> {
        let pool = |pool: &PoolOf| Pool {
            room_for_names: pool.binary.framework.room_for_names(),
            first_batch: pool.binary.framework.first_batch(&pool.binary.listing.tests),
            own_devices: pool.suite.own_devices(),
        };
        self.pools.iter().map(pool).collect()
    }

    pub fn count(&self) -> usize {
        self.tests.len()
    }

    pub fn listings(&self) -> impl Iterator<Item = &Listing> {
        self.pools.iter().map(|pool| &*pool.binary.listing)
    }

    fn pool(&self, test: TestId) -> &PoolOf<'a> {
        &self.pools[self.tests[test].pool]
    }

    pub fn suite(&self, test: TestId) -> &'a PreparedSuite<'a> {
        self.pool(test).suite
    }

    pub fn binary(&self, test: TestId) -> &Binary {
        &self.pool(test).binary
    }

    pub fn key(&self, test: TestId) -> TestKey<&str> {
        let (numbered, listing) = (&self.tests[test], &self.binary(test).listing);
        TestKey {
            suite: &listing.suite,
            binary: &listing.binary,
            name: &listing.tests[numbered.position].name,
            variant: numbered.variant.as_deref(),
        }
    }

    pub fn positions(&self, tests: &[TestId]) -> Vec<usize> {
        tests.iter().map(|&test| self.tests[test].position).collect()
    }

    pub fn timeout(&self, test: TestId) -> Duration {
        let own = self.binary(test).framework.demands(self.key(test).name).timeout;
        own.unwrap_or(self.suite(test).resolved.settings.timeout())
    }

    /// `None` for a test that is not profiled.
    pub fn profiling(&self, test: TestId) -> Option<&'a Profiling> {
        let suite = self.suite(test);
        if suite.resolved.settings.profiles(self.key(test).name) {
            suite.profiling.as_ref()
        } else {
            None
        }
    }

    /// What to type, where the run was started, to run these tests in one process.
    pub fn reproduce(&self, tests: &[TestId]) -> String {
        let binary = self.binary(tests[0]);
        let command = binary.framework.by_hand(&binary.listing.tests, &self.positions(tests));
        let here = std::env::current_dir().unwrap_or_default();
        let dir = command.dir.as_deref().unwrap_or(&here);

        let mut words = vec![spelt_from(dir, &command.program)];
        words.extend(command.args.iter().map(|arg| spelt_from(dir, arg.as_ref())));
        let mut env = Vec::new();
        for (name, value) in &command.env {
            if let Some(value) = value.as_ref().and_then(|value| value.to_str()) {
                env.push((name.as_str(), value));
            }
        }
        let elsewhere =
            if dir == here { None } else { Some(dir.strip_prefix(&here).unwrap_or(dir)) };
        let mut lines =
            self.suite(tests[0]).resolved.settings.reproduce.clone().unwrap_or_default();
        lines.push(shell_line(elsewhere, &env, &words));
        lines.join("\n")
    }
}

fn spelt_from(dir: &Path, word: &Path) -> String {
    match word.strip_prefix(dir) {
        Ok(inside) => format!(".{MAIN_SEPARATOR}{}", inside.display()),
        Err(_) => word.to_string_lossy().into_owned(),
    }
}

/// All that can say what one test needs.
struct Needs<'a> {
    suite: &'a PreparedSuite<'a>,
    binary: &'a Binary,
    case: &'a Case<'a>,
    pick: &'a Pick<'a>,
    entry: Option<&'a PlannedTest>,
}

impl Needs<'_> {
    fn access(&self) -> Access {
        let name = &self.case.test.name;
        if self.is_multi_gpu() {
            Access::AllDevices
        } else if self.suite.resolved.settings.serializes(name)
            || self.binary.framework.demands(name).serial
        {
            Access::Serial
        } else {
            Access::OneDevice
        }
    }

    /// Such a test often just returns when it sees one GPU, and so would pass untested.
    fn is_multi_gpu(&self) -> bool {
        let test = self.case.test;
        let mut words = vec![&test.name];
        words.extend(&test.tags);
        if let Some(entry) = self.entry {
            words.extend(&entry.tags);
        }
        for category in &self.pick.categories {
            words.push(&category.name);
            words.extend(&category.labels);
        }
        test.multi_gpu || words.into_iter().any(|word| says_multi_gpu(word))
    }

    fn own_process(&self, share: &Share) -> bool {
        let (test, suite) = (self.case.test, &self.suite.resolved);
        let past = share.history.test(&share.roster.runner.name, &suite.plan.name, &test.name);
        let is_order_dependent =
            suite.plan.alone.contains(&test.name) || past.is_some_and(|past| past.order_dependent);
        test.ordinal.is_some()
            || is_order_dependent
            || self.binary.framework.demands(&test.name).alone
            || self.binary.framework.room_for_names() == 0
            || suite.settings.isolates(&test.name)
            || suite.settings.profiles(&test.name)
            || self.is_multi_process() && !suite.settings.refuses_isolation()
    }

    fn is_multi_process(&self) -> bool {
        self.case.test.multi_process
            || says_multi_process(&self.case.listing.binary)
            || self.entry.is_some_and(|entry| says_multi_process(&entry.group))
    }
}
