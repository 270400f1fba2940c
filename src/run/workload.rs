//! The tests that this shard is to run, numbered, with what each needs.

use std::path::{MAIN_SEPARATOR, Path};
use std::time::Duration;

use super::Run;
use super::schedule::{Access, Test, TestId};
use super::suite::{Binary, Suite};
use crate::journal::Journal;
use crate::model::{Arch, Outcome};
use crate::plan::{Decision, Roster};
use crate::process::shell_line;

#[derive(Default)]
pub struct Workload<'a> {
    /// Within a pool they are in the order that their binary runs them.
    pub tests: Vec<Test>,
    binaries: Vec<(&'a Suite<'a>, Binary)>,
    /// Tests that may share a process: those of one binary with the same extra arguments.
    pools: Vec<(usize, &'a [String])>,
}

impl<'a> Workload<'a> {
    pub fn add(
        &mut self,
        suite: &'a Suite,
        binary: Binary,
        roster: &Roster<'a>,
        shard: u32,
        cards: &[Arch],
    ) {
        let settings = &suite.settings;
        for (position, listed) in binary.listing.tests.iter().enumerate() {
            let name = &listed.name;
            let decision = (roster.shard(name) == shard).then(|| roster.decide(listed, cards));
            let Some(Decision::Run(pick)) = decision else { continue };
            let key = (self.binaries.len(), pick.args);
            let pool = self.pools.iter().rposition(|pool| *pool == key).unwrap_or_else(|| {
                self.pools.push(key);
                self.pools.len() - 1
            });
            let mut tags = pick.entry.iter().flat_map(|entry| &entry.tags).chain(&listed.tags);
            let access = if tags.any(|tag| tag == "multigpu") {
                Access::AllDevices
            } else if settings.serializes(name) || binary.framework.demands(name).serial {
                Access::Serial
            } else {
                Access::Pinned
            };
            let alone = !binary.framework.shares_processes()
                || settings.isolates(name)
                || settings.profiles(name)
                || suite.plan.alone.contains(name);
            self.tests.push(Test { pool, position, access, alone });
        }
        self.binaries.push((suite, binary));
    }

    /// Applies what concerns the whole run: isolation, history, and results that are being resumed.
    pub fn adjust(&mut self, run: &Run, earlier: Option<&Journal>) {
        let attempts = earlier.map(Journal::attempts_by_test).unwrap_or_default();
        self.tests.retain_mut(|test| {
            let listing = &self.binaries[self.pools[test.pool].0].1.listing;
            let name = &*listing.tests[test.position].name;
            let past = run.history.test(&run.runner.runner.name, &listing.suite, name);
            let last =
                attempts.get(&(&*listing.suite, &*listing.binary, name)).and_then(|it| it.last());
            let unconfirmed = last.is_some_and(|last| last.outcome.is_failure() && !last.alone);
            test.alone |= run.options.isolate
                || run.plan.audit.is_some()
                || unconfirmed
                || past.is_some_and(|past| past.order_dependent);
            unconfirmed || last.is_none_or(|last| last.outcome == Outcome::NotRun)
        });
    }

    pub fn suite(&self, test: TestId) -> &'a Suite<'a> {
        self.binaries[self.pools[self.tests[test].pool].0].0
    }

    pub fn binary(&self, test: TestId) -> &Binary {
        &self.binaries[self.pools[self.tests[test].pool].0].1
    }

    pub fn args(&self, test: TestId) -> &[String] {
        self.pools[self.tests[test].pool].1
    }

    pub fn name(&self, test: TestId) -> &str {
        &self.binary(test).listing.tests[self.tests[test].position].name
    }

    pub fn timeout(&self, test: TestId) -> Duration {
        let own = self.binary(test).framework.demands(self.name(test)).timeout;
        own.unwrap_or(self.suite(test).settings.timeout())
    }

    /// What to type, where the run was started, to run these tests in one process.
    pub fn reproduce(&self, tests: &[TestId]) -> String {
        let names: Vec<&str> = tests.iter().map(|&test| self.name(test)).collect();
        let command = self.binary(tests[0]).framework.by_hand(&names).args(self.args(tests[0]));
        let here = std::env::current_dir().unwrap_or_default();
        let dir = command.dir.as_deref().unwrap_or(&here);
        let words = std::iter::once(command.program.as_os_str())
            .chain(command.args.iter().map(AsRef::as_ref));
        let words = words.map(|word| match Path::new(word).strip_prefix(dir) {
            Ok(inside) => format!(".{MAIN_SEPARATOR}{}", inside.display()),
            Err(_) => word.to_string_lossy().into_owned(),
        });
        let env = command
            .env
            .iter()
            .filter_map(|(name, value)| Some((&**name, value.as_ref()?.to_str()?)));
        let dir = Some(dir.strip_prefix(&here).unwrap_or(dir)).filter(|dir| *dir != Path::new(""));
        let line = shell_line(dir, &Vec::from_iter(env), &Vec::from_iter(words));
        let before = self.suite(tests[0]).settings.reproduce.iter().flatten();
        before.cloned().chain([line]).collect::<Vec<_>>().join("\n")
    }
}
