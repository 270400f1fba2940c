//! The tests that this shard is to run, numbered, with what each needs.

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use indexmap::IndexSet;
use tokio::sync::OnceCell;

use super::locks::Locks;
use super::order;
use super::profiling::Profiling;
use super::requirements::Requirements;
use super::schedule::{Agenda, Demand, Devices, Gate, Pool, Request, Test, TestId};
use super::suite::PreparedSuite;
use crate::framework::{Demands, Resources};
use crate::inventory::Binary;
use crate::model::{Cards, History, Listed, Listing, Past, Rule, TestKey, Time, all_slots, allot};
use crate::plan::Roster;
use crate::select::Decision;

pub struct Workload<'a> {
    /// Within a pool they are in the order that their binary runs them.
    tests: Vec<Numbered<'a>>,
    pools: Vec<PoolOf<'a>>,
    locks: Locks,
    requests: IndexSet<Request>,
    gates: Vec<Gate>,
}

struct Numbered<'a> {
    pool: usize,
    /// In its binary's listing.
    position: usize,
    variant: Option<String>,
    demand: Demand,
    may_need_more: bool,
    alone: bool,
    may_be_excused: bool,
    may_leave_a_server: bool,
    past: Option<&'a Past>,
}

struct PoolOf<'a> {
    suite: &'a PreparedSuite<'a>,
    binary: Binary,
    startup: Duration,
    second_listing: OnceCell<Result<(), String>>,
    has_shown_its_runtime: Cell<bool>,
}

/// Which of a suite's tests this shard runs, and what is known about them beforehand.
pub struct Share<'a> {
    pub roster: Roster<'a>,
    pub shard: u32,
    pub cards: &'a Cards,
    pub devices: usize,
    pub history: &'a History,
    /// Every test gets a process of its own.
    pub isolate: bool,
}

impl<'a> Workload<'a> {
    pub fn new() -> Self {
        Self {
            tests: Vec::new(),
            pools: Vec::new(),
            locks: Locks::new(),
            requests: IndexSet::new(),
            gates: Vec::new(),
        }
    }

    /// `binaries` are those of one suite, as `inventory` gives them.
    pub fn add(&mut self, suite: &'a PreparedSuite, binaries: Vec<Binary>, share: &Share<'a>) {
        let (roster, selector) = (&share.roster, share.roster.selector(share.cards));
        let history = share.history.suite(&roster.runner.name, &roster.suite.name);
        let (first_test, mut first_pool) = (self.tests.len(), self.pools.len());
        let mut short_of_gpus = HashSet::new();
        for same in binaries.chunk_by(|a, b| a.listing.binary == b.listing.binary) {
            let listings: Vec<Arc<Listing>> =
                same.iter().map(|each| each.listing.clone()).collect();
            let places = roster.places(&listings).remove(&share.shard).unwrap_or_default();
            for case in roster.cases(&selector, &listings, &places) {
                if matches!(&case.decision, Decision::Exclude(reason) if reason.rule == Rule::Gpus)
                {
                    short_of_gpus.extend(roster.tree_ties.position(case.test));
                }
                let Decision::Run(pick) = &case.decision else { continue };
                let (name, binary) = (&*case.test.name, &same[case.place.listing]);
                let past = history.and_then(|history| history.tests.get(name));
                let needs = selector.needs(case.test);
                let requirements = Requirements {
                    suite,
                    binary,
                    test: case.test,
                    gpus: roster.gpus(case.test, &needs, pick),
                    entry: roster.entry(name),
                    needs,
                    demands: binary.framework.demands(&binary.listing.tests, case.place.position),
                    past,
                };
                let may_be_excused = requirements.may_be_excused(roster.runner, share.cards);
                let numbered = Numbered {
                    pool: first_pool + case.place.listing,
                    position: case.place.position,
                    variant: case.variant.clone(),
                    demand: Demand {
                        devices: requirements.devices(share.cards, share.devices),
                        lock_set: self.locks.add(requirements.locks()),
                        request: requirements
                            .demands
                            .resources
                            .as_ref()
                            .and_then(|wanted| self.request(wanted)),
                        extra_workers: requirements.demands.extra_workers,
                        serial: requirements.is_serial(),
                    },
                    may_need_more: requirements.may_need_more_gpus(),
                    // Alone, its failure costs no other test its proof.
                    alone: share.isolate || may_be_excused || requirements.own_process(),
                    may_be_excused,
                    may_leave_a_server: requirements.prepares_for_others()
                        || !roster.order.steps_after(name).is_empty(),
                    past,
                };
                self.tests.push(numbered);
            }
            first_pool += same.len();
        }
        let all_startups = history.map_or(0.0, |history| history.startup_s);
        let startup = Time::of_seconds(all_startups / binaries.len() as f64).unwrap_or_default();
        for binary in binaries {
            self.pools.push(PoolOf {
                suite,
                binary,
                startup,
                second_listing: OnceCell::new(),
                has_shown_its_runtime: Cell::new(false),
            });
        }
        let tests = (first_test..self.count()).map(|test| (test, self.listed(test)));
        let gates = order::gates(roster, tests, &short_of_gpus);
        self.gates.extend(gates);
    }

    fn request(&mut self, resources: &Resources) -> Option<u32> {
        let (wants, spec) = (resources.groups.wants(), resources.spec.clone());
        // One that can never be met gets its turn at once, and its adapter then says why it cannot start.
        allot(&wants, &spec, &all_slots(&spec))?;
        self.requests.insert_full(Request { wants, spec }).0.try_into().ok()
    }

    pub fn agenda(&self) -> Agenda<'_> {
        let test = |(id, numbered): (TestId, &Numbered)| {
            let &Numbered { pool, demand, may_need_more, alone, may_be_excused, past, .. } =
                numbered;
            let usual = past.and_then(|past| Time::of_seconds(past.duration_s?));
            Test { key: self.key(id), pool, demand, may_need_more, alone, may_be_excused, usual }
        };
        let pool = |pool: &PoolOf| Pool {
            room_for_names: pool.binary.framework.room_for_names(),
            first_batch: pool.binary.framework.first_batch(&pool.binary.listing.tests),
            own_devices: pool.suite.own_devices(),
            startup: pool.startup,
        };
        let mut tests: Vec<Test> = self.tests.iter().enumerate().map(test).collect();
        Agenda {
            lock_sets: self.locks.contested(&mut tests),
            tests,
            pools: self.pools.iter().map(pool).collect(),
            requests: self.requests.iter().cloned().collect(),
            gates: self.gates.clone(),
        }
    }

    pub fn has_tests_without_gpus(&self) -> bool {
        self.tests.iter().any(|test| test.demand.devices == Devices::None)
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

    /// Whether its binary's listing is whole still, once that has been asked.
    pub fn second_listing(&self, test: TestId) -> &OnceCell<Result<(), String>> {
        &self.pool(test).second_listing
    }

    pub fn listed(&self, test: TestId) -> &Listed {
        &self.binary(test).listing.tests[self.tests[test].position]
    }

    /// Whether its binary's processes need be looked into no more.
    pub fn has_shown_its_runtime(&self, test: TestId) -> &Cell<bool> {
        &self.pool(test).has_shown_its_runtime
    }

    pub fn demands(&self, test: TestId) -> Demands {
        let binary = self.binary(test);
        binary.framework.demands(&binary.listing.tests, self.tests[test].position)
    }

    pub fn may_lose_a_printed_skip(&self, test: TestId) -> bool {
        let has_a_rule = !self.suite(test).resolved.output.skip.is_empty();
        self.binary(test).framework.may_lose_a_printed_skip(has_a_rule)
    }

    /// Whether later tests may need what it leaves running.
    pub fn may_leave_a_server(&self, test: TestId) -> bool {
        self.tests[test].may_leave_a_server
    }

    pub fn may_have_servers(&self) -> bool {
        let is_set_up = |pool: &PoolOf| !pool.suite.resolved.settings.setup().is_empty();
        !self.gates.is_empty() || self.pools.iter().any(is_set_up)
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

    pub fn past(&self, test: TestId) -> Option<&'a Past> {
        self.tests[test].past
    }

    pub fn positions(&self, tests: &[TestId]) -> Vec<usize> {
        tests.iter().map(|&test| self.tests[test].position).collect()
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
}
