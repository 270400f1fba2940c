//! The one test of `wavegate debug`. It runs on the terminal, and nothing judges it.

use std::cell::{Cell, OnceCell};
use std::ffi::OsString;

use indexmap::IndexSet;

use super::executor::Executor;
use super::report::{Observed, Report};
use crate::error::{Error, Result};
use crate::journal::Ending;
use crate::model::{Listed, Outcome, TestKey, some_of};
use crate::process::{Command, Exit, Scratch, ShellLine, shell_line};
use crate::run::work::workload::Workload;
use crate::schedule::{Batch, TestId};

const MOST_NAMED: usize = 8;

pub struct Foreground {
    pub wanted: Wanted,
    /// In place of its suite's.
    pub wrapper: Option<Command>,
    pub args: Vec<OsString>,
    pub has_all_gpus: bool,
    /// Is told the command line, just before it starts.
    pub announce: fn(&str),
    pub is_running: Cell<bool>,
    /// One test, or those of one pytest function or class.
    pub chosen: OnceCell<Vec<TestId>>,
    /// The error says why it could not be started.
    pub exit: OnceCell<Result<Exit, String>>,
}

pub struct Wanted {
    /// Of a test, or of a pytest function or class.
    pub name: String,
    pub binary: Option<String>,
    pub variant: Option<String>,
}

impl Wanted {
    /// Whichever binary and variant it is of.
    pub fn has_the_name_of(&self, test: &str) -> bool {
        let Some(rest) = test.strip_prefix(&self.name) else { return false };
        let is_inside = rest.starts_with('[') || rest.starts_with("::");
        rest.is_empty() || is_inside && self.name.contains("::")
    }

    fn is(&self, key: TestKey<&str>) -> bool {
        self.has_the_name_of(key.name)
            && self.binary.as_deref().is_none_or(|binary| binary == key.binary)
            && self.variant.as_deref().is_none_or(|variant| Some(variant) == key.variant)
    }
}

impl Foreground {
    /// Before anything runs. It is an error if several tests have the name.
    pub(in crate::run) fn choose(&self, workload: &Workload) -> Result<()> {
        let tests = (0..workload.count()).filter(|&test| self.wanted.is(workload.key(test)));
        let tests = Vec::from_iter(tests);
        let flags = IndexSet::<String>::from_iter(tests.iter().map(|&it| flags(workload.key(it))));
        if flags.len() > 1 {
            return Err(Error::input(format!("several tests are named {}", self.wanted.name))
                .help(format!("choose with one of: {}", some_of(&flags, MOST_NAMED))));
        }
        if !tests.is_empty() {
            _ = self.chosen.set(tests);
        }
        Ok(())
    }
}

fn flags(TestKey { suite, binary, variant, .. }: TestKey<&str>) -> String {
    let mut words = vec!["--suite", suite, "--binary", binary];
    words.extend(variant.into_iter().flat_map(|variant| ["--variant", variant]));
    shell_line(&ShellLine::of(&Vec::from_iter(words.into_iter().map(str::to_owned))))
}

/// With the earlier tests that they must share a process with, though those are not selected.
fn with_their_bundles(listing: &[Listed], wanted: &[usize]) -> Vec<usize> {
    let comes_before = |position: usize, later: usize| {
        let bundle = listing[later].bundle.as_ref().filter(|bundle| !bundle.is_for_completeness);
        position < later && bundle.is_some() && bundle == listing[position].bundle.as_ref()
    };
    let is_needed = |&position: &usize| {
        wanted.iter().any(|&later| position == later || comes_before(position, later))
    };
    (0..listing.len()).filter(is_needed).collect()
}

impl Executor<'_> {
    /// For a batch of one test that has the wanted name. The schedule is told of a pass, so that it
    /// runs nothing again and goes on to the clean-ups.
    pub(super) async fn run_in_the_foreground(&self, batch: &Batch, own: &Foreground) -> Report {
        let test = batch.tests[0];
        if let Some(chosen) = own.chosen.get()
            && chosen.contains(&test)
            && own.exit.get().is_none()
        {
            _ = own.exit.set(self.run_by_hand(batch, chosen, own).await);
        }
        Report { last: Some(Observed::new(test, Outcome::Passed)), ..Report::new(Ending::Well) }
    }

    async fn run_by_hand(
        &self,
        batch: &Batch,
        tests: &[TestId],
        foreground: &Foreground,
    ) -> Result<Exit, String> {
        let scratch = Scratch::new(self.site.scratch.join(batch.process.to_string()));
        let mut batch = batch.clone();
        if foreground.has_all_gpus {
            batch.devices = Vec::from_iter(0..self.site.devices.len());
        }
        let (invocation, _) = self.invoke(&batch, &scratch);
        if let Some(why) = invocation.obstacle {
            return Err(why);
        }
        let binary = self.workload.binary(tests[0]);
        let positions = with_their_bundles(binary.tests(), &self.workload.positions(tests));
        let mut command = binary.framework.by_hand(binary.tests(), &positions);
        command = binary.framework.seed_the_data(command, batch.seed_offset);
        // A run's arguments would send its report elsewhere, but its variables give it its GPUs.
        command.env.extend(invocation.command.env);
        command = command.args(&foreground.args);
        let own_wrapper = self.workload.suite(tests[0]).wrapper().map(|wrapper| &wrapper.command);
        if let Some(wrapper) = foreground.wrapper.as_ref().or(own_wrapper) {
            command = command.under(wrapper);
        }
        let shown = Command { env: Vec::new(), ..command.clone() };
        (foreground.announce)(&self.site.secrets.mask(&shown.describe()));
        foreground.is_running.set(true);
        let exit = command.run_on_the_terminal().await;
        foreground.is_running.set(false);
        exit.map_err(|cause| format!("{}: {cause}", command.program.display()))
    }
}
