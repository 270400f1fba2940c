//! The tests that this shard is to run, numbered, with what each needs.

use std::cell::{Cell, RefCell};
use std::collections::{HashMap, HashSet};
use std::time::Duration;

use indexmap::{IndexMap, IndexSet};
use tokio::sync::OnceCell;

use super::locks::Locks;
use super::order;
use super::requirements::Requirements;
use super::specs::Specs;
use crate::framework::Demands;
use crate::inventory::Binary;
use crate::model::{Cards, History, Listed, Listing, Past, Rule, Share, TestKey, Time};
use crate::process::Command;
use crate::resolve::{Case, Roster};
use crate::run::execute::profiling::Profiling;
use crate::run::execute::stacks::Stacks;
use crate::run::prepare::suite::PreparedSuite;
use crate::run::site::Site;
use crate::schedule::{
    Agenda, Batch, Bundle, Demand, Dependency, Devices, Excusal, Isolation, Limits, Pool, Test,
    TestId,
};
use crate::select::Decision;

/// What a start-up is taken to cost at least, since a runtime may start inside the first test.
const SHORTEST_STARTUP: Duration = Duration::from_millis(250);

/// In one binary.
const FEW_EXCUSED: usize = 16;

pub struct Workload<'a> {
    /// Within a pool they are in the order that their binary runs them.
    tests: Vec<Numbered<'a>>,
    /// As their own runners would run them.
    order: Vec<TestId>,
    pools: Vec<PoolOf<'a>>,
    /// By pool and number.
    bundles: IndexMap<(usize, usize), Bundle>,
    locks: Locks,
    specs: Specs,
    dependencies: Vec<Dependency>,
    /// Of each test that has hung.
    stacks: RefCell<HashMap<TestId, Stacks>>,
}

struct Numbered<'a> {
    pool: usize,
    /// In its binary's listing.
    position: usize,
    variant: Option<String>,
    demand: Demand,
    may_need_more: bool,
    isolation: Isolation,
    bundle: Option<usize>,
    excusal: Option<Excusal<'a>>,
    /// History knows its suite, and not it.
    is_new: bool,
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

impl PoolOf<'_> {
    fn first_batch(&self) -> usize {
        let framework = &self.binary.framework;
        if framework.reporter_intrudes() && !self.suite.resolved.settings.allows_parting_for_speed()
        {
            return usize::MAX;
        }
        framework.first_batch(&self.binary.listing.tests)
    }
}

/// Which of a suite's tests this shard runs, and what is known about them beforehand.
pub struct Assignment<'a> {
    pub roster: Roster<'a>,
    pub shard: u32,
    pub cards: &'a Cards,
    pub devices: usize,
    /// For a test that states none.
    pub default_share: Share,
    pub history: &'a History,
    /// Every test gets a process of its own.
    pub isolate: bool,
    /// Not even a bundle's tests count as one.
    pub shares_nothing: bool,
}

impl<'a> Workload<'a> {
    pub fn new() -> Self {
        Self {
            tests: Vec::new(),
            order: Vec::new(),
            pools: Vec::new(),
            bundles: IndexMap::new(),
            locks: Locks::new(),
            specs: Specs::default(),
            dependencies: Vec::new(),
            stacks: RefCell::default(),
        }
    }

    /// `binaries` are those of one suite, as `inventory` gives them. `cases` has this shard's for
    /// each run of them that are one binary's listings.
    pub fn add(
        &mut self,
        suite: &'a PreparedSuite,
        binaries: Vec<Binary>,
        cases: Vec<Vec<Case>>,
        assignment: &Assignment<'a>,
    ) {
        let roster = &assignment.roster;
        let selector = assignment.roster.selector(assignment.cards);
        let history = assignment.history.suite(&roster.runner.name, &roster.suite.name);
        let first_test = self.tests.len();
        let mut first_pool = self.pools.len();
        let mut short_of_gpus = HashSet::new();
        let by_binary = binaries.chunk_by(|a, b| a.listing.binary == b.listing.binary);
        for (same, cases) in by_binary.zip(cases) {
            for case in cases {
                if matches!(&case.decision, Decision::Exclude(reason) if reason.rule == Rule::Gpus)
                {
                    short_of_gpus.extend(roster.order.position(case.test));
                }
                let Decision::Run(pick) = &case.decision else { continue };
                let name = &*case.test.name;
                let binary = &same[case.place.listing];
                let past = history.and_then(|history| history.tests.get(name));
                let needs = selector.needs(case.test);
                let requirements = Requirements {
                    suite,
                    binary,
                    test: case.test,
                    gpus: roster.gpus(case.test, &needs, pick),
                    entry: roster.entry(name),
                    needs,
                    demands: binary.framework.demands(binary.tests(), case.place.position),
                    past,
                };
                let excusal = requirements.excusal(roster.runner, assignment.cards);
                let isolation = match requirements.isolation() {
                    _ if assignment.shares_nothing => Isolation::Alone,
                    Isolation::None | Isolation::Bundle
                        if excusal
                            .is_some_and(|it| !it.may_share() || case.test.bundle.is_some()) =>
                    {
                        Isolation::Alone
                    }
                    Isolation::None if assignment.isolate => Isolation::Bundle,
                    isolation => isolation,
                };
                let pool = first_pool + case.place.listing;
                let devices = requirements.devices(assignment.cards, assignment.devices);
                let wanted = requirements.demands.resources.as_ref();
                let numbered = Numbered {
                    pool,
                    position: case.place.position,
                    variant: case.variant.clone(),
                    demand: Demand {
                        devices,
                        share: requirements.share(devices, assignment.default_share),
                        barred: pick.barred,
                        lock_set: self.locks.add(requirements.locks()),
                        request: wanted.map(|wanted| self.specs.add(wanted, suite)),
                        extra_workers: requirements.demands.extra_workers,
                        serial: requirements.is_serial(assignment.cards),
                    },
                    may_need_more: requirements.may_need_more_gpus(),
                    isolation,
                    bundle: self.join_bundle(pool, case.test),
                    is_new: history.is_some() && past.is_none(),
                    excusal,
                    may_leave_a_server: roster.order.steps_after(case.test).next().is_some(),
                    past,
                };
                self.tests.push(numbered);
            }
            first_pool += same.len();
        }
        self.isolate_the_few_excused(first_test);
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
        let dependencies = order::dependencies(&roster.order, tests, &short_of_gpus);
        self.dependencies.extend(dependencies);
        self.add_to_the_order(first_test);
    }

    /// Tests that may be excused never share a process with the rest, which their failures would cost
    /// their proof. Where they are few, they do not share one with each other either.
    fn isolate_the_few_excused(&mut self, first: TestId) {
        for of_pool in self.tests[first..].chunk_by_mut(|a, b| a.pool == b.pool) {
            let excused = Vec::from_iter(of_pool.iter_mut().filter(|test| test.excusal.is_some()));
            if excused.len() <= FEW_EXCUSED {
                excused.into_iter().for_each(|test| test.isolation = Isolation::Alone);
            }
        }
    }

    /// For the test that is numbered next.
    fn join_bundle(&mut self, pool: usize, test: &Listed) -> Option<usize> {
        let listed = test.bundle.as_ref()?;
        let entry = self.bundles.entry((pool, listed.number));
        let position = entry.index();
        let empty = Bundle { tests: Vec::new(), is_for_completeness: listed.is_for_completeness };
        entry.or_insert(empty).tests.push(self.tests.len());
        Some(position)
    }

    /// Tests are numbered binary by binary. Those that were found in entries run entry by entry.
    fn add_to_the_order(&mut self, first: TestId) {
        let lists: IndexSet<&str> = self.listings().map(|listing| &*listing.binary).collect();
        let mut tests = Vec::from_iter(first..self.count());
        tests.sort_by_cached_key(|&test| {
            let entry = self.listed(test).declared()?.entry.as_ref()?;
            Some((lists.get_index_of(&*entry.list), entry.number))
        });
        self.order.extend(tests);
    }

    /// Gives a process to each new test that only we would have share one, so that a test which leans
    /// on an earlier one is caught by the change that adds it. Returns how many `budget` left out.
    pub fn isolate_new_tests(&mut self, mut budget: Duration) -> usize {
        let mut left_out = 0;
        for test in self.tests.iter_mut().filter(|test| test.is_new) {
            let pool = &self.pools[test.pool];
            if test.isolation != Isolation::None || !pool.binary.framework.is_shared_by_us() {
                continue;
            }
            match budget.checked_sub(pool.startup.max(SHORTEST_STARTUP)) {
                Some(rest) => {
                    budget = rest;
                    test.isolation = Isolation::Alone;
                }
                None => left_out += 1,
            }
        }
        left_out
    }

    pub fn specs(&self) -> &Specs {
        &self.specs
    }

    /// The least that any of its tests takes of a GPU.
    pub fn smallest_share(&self) -> Share {
        let demands = self.tests.iter().map(|test| test.demand);
        let stated =
            demands.filter(|demand| demand.devices == Devices::ONE).map(|demand| demand.share);
        let by_spec = self.tests.iter().any(|test| test.demand.devices == Devices::BySpec);
        stated.chain(by_spec.then(|| self.specs.smallest_share())).min().unwrap_or_default()
    }

    pub fn agenda(&self, site: Site, limits: Limits) -> Agenda<'_> {
        let mut first_to_need = HashMap::new();
        let mut set_up_of = |id: TestId, numbered: &Numbered| {
            let binary = self.binary(id);
            let name = binary.framework.shared_set_up(binary.tests(), numbered.position)?;
            Some(*first_to_need.entry((numbered.pool, name)).or_insert(id))
        };
        let test = |(id, numbered): (TestId, &Numbered<'a>)| Test {
            key: self.key(id),
            pool: numbered.pool,
            demand: numbered.demand,
            may_need_more: numbered.may_need_more,
            isolation: numbered.isolation,
            bundle: numbered.bundle,
            // One worker takes the tests in their order anyway.
            set_up: if limits.workers > 1 { set_up_of(id, numbered) } else { None },
            excusal: numbered.excusal,
            needs_a_pardon: self.suite(id).resolved.settings.flaky.is_none(),
            usual: numbered.past.and_then(|past| Time::of_seconds(past.duration_s?)),
        };
        let pool = |pool: &PoolOf| Pool {
            is_shared_by_us: pool.binary.framework.is_shared_by_us(),
            confirms_every_failure: pool.suite.resolved.plan.excuses.expected.is_some(),
            is_wrapped: pool.suite.wrapper().is_some(),
            room_for_names: pool.binary.framework.room_for_names(),
            first_batch: pool.first_batch(),
            own_devices: pool.suite.own_devices(),
            startup: pool.startup,
        };
        let mut tests: Vec<Test> = self.tests.iter().enumerate().map(test).collect();
        // A test contests its own locks with its copies.
        let lock_sets = if limits.overlaps_repeats {
            self.locks.all()
        } else {
            self.locks.contested(&mut tests)
        };
        Agenda {
            lock_sets,
            tests,
            order: self.order.clone(),
            pools: self.pools.iter().map(pool).collect(),
            bundles: self.bundles.values().cloned().collect(),
            requests: self.specs.requests(),
            specs: self.specs.all(site),
            dependencies: self.dependencies.clone(),
        }
    }

    pub fn has_tests_without_gpus(&self) -> bool {
        self.tests.iter().any(|test| test.demand.devices == Devices::None)
    }

    pub fn has_tests_with_gpus(&self, suite: &str) -> bool {
        let uses_one = |test: TestId| self.tests[test].demand.devices != Devices::None;
        (0..self.count()).any(|test| self.key(test).suite == suite && uses_one(test))
    }

    /// Those that start its tests, apart from the choice of tests in a binary.
    pub fn commands(&self) -> impl Iterator<Item = Command> {
        let is_telling = |&test: &TestId| {
            let is_first = test == 0 || self.tests[test - 1].pool != self.tests[test].pool;
            is_first || self.binary(test).framework.room_for_names() == 0
        };
        (0..self.count()).filter(is_telling).map(|test| {
            let binary = self.binary(test);
            binary.framework.by_hand(binary.tests(), &self.positions(&[test]))
        })
    }

    pub fn binaries(&self) -> impl Iterator<Item = &Binary> {
        self.pools.iter().map(|pool| &pool.binary)
    }

    pub fn has_whole_bundles(&self, batch: &Batch) -> bool {
        let is_there =
            |test| batch.tests.binary_search(test).or(batch.escort.binary_search(test)).is_ok();
        let bundles: HashSet<usize> =
            batch.tests.iter().filter_map(|&test| self.tests[test].bundle).collect();
        bundles.into_iter().all(|bundle| self.bundles[bundle].tests.iter().all(is_there))
    }

    /// A test, after those of its bundle that come before it.
    pub fn with_its_bundle(&self, test: TestId) -> Vec<TestId> {
        match self.tests[test].bundle.map(|bundle| &self.bundles[bundle]) {
            Some(bundle) if !bundle.is_for_completeness => {
                bundle.tests.iter().copied().filter(|&other| other <= test).collect()
            }
            _ => vec![test],
        }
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

    /// What its binary calls it, which may hold a secret.
    pub fn own_name(&self, test: TestId) -> &str {
        &self.binary(test).tests()[self.tests[test].position].name
    }

    /// Whether its binary's processes need be looked into no more.
    pub fn has_shown_its_runtime(&self, test: TestId) -> &Cell<bool> {
        &self.pool(test).has_shown_its_runtime
    }

    pub fn stacks_of(&self, test: TestId) -> Option<Stacks> {
        self.stacks.borrow().get(&test).cloned()
    }

    pub fn remember_stacks(&self, test: TestId, stacks: Stacks) {
        self.stacks.borrow_mut().insert(test, stacks);
    }

    pub fn demands(&self, test: TestId) -> Demands {
        let binary = self.binary(test);
        binary.framework.demands(binary.tests(), self.tests[test].position)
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
        !self.dependencies.is_empty() || self.pools.iter().any(is_set_up)
    }

    pub fn key(&self, test: TestId) -> TestKey<&str> {
        let numbered = &self.tests[test];
        let listing = &self.binary(test).listing;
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
