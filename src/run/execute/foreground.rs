//! The one test of `wavegate debug`. It runs on the terminal, and nothing judges it.

use std::cell::OnceCell;
use std::ffi::OsString;

use indexmap::IndexSet;

use super::executor::Executor;
use super::report::{Observed, Report};
use crate::error::{Error, Result};
use crate::journal::Ending;
use crate::model::{Outcome, TestKey, some_of};
use crate::process::{Command, Exit, Scratch, ShellLine, shell_line};
use crate::run::work::workload::Workload;
use crate::schedule::{Batch, TestId};

const MOST_NAMED: usize = 8;

pub struct Foreground {
    pub wanted: Wanted,
    /// In place of its suite's.
    pub wrapper: Option<Command>,
    pub args: Vec<OsString>,
    /// Is told the command line, just before it starts.
    pub announce: fn(&str),
    /// One test, or the instances of one function.
    pub chosen: OnceCell<Vec<TestId>>,
    /// The error says why it could not be started.
    pub exit: OnceCell<Result<Exit, String>>,
}

pub struct Wanted {
    /// Of a test, or of a pytest function.
    pub name: String,
    pub binary: Option<String>,
    pub variant: Option<String>,
}

impl Wanted {
    /// Whichever binary and variant it is of.
    pub fn has_the_name_of(&self, test: &str) -> bool {
        let is_an_instance =
            test.strip_prefix(&self.name).is_some_and(|rest| rest.starts_with('['));
        test == self.name || is_an_instance && self.name.contains("::")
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
        let (invocation, _) = self.invoke(batch, &scratch);
        if let Some(why) = invocation.obstacle {
            return Err(why);
        }
        let binary = self.workload.binary(tests[0]);
        let mut command = binary.framework.by_hand(binary.tests(), &self.workload.positions(tests));
        // A run's arguments would send its report elsewhere, but its variables give it its GPUs.
        command.env.extend(invocation.command.env);
        command = command.args(&foreground.args);
        let own_wrapper = self.workload.suite(tests[0]).wrapper().map(|wrapper| &wrapper.command);
        if let Some(wrapper) = foreground.wrapper.as_ref().or(own_wrapper) {
            command = command.under(wrapper);
        }
        let shown = Command { env: Vec::new(), ..command.clone() };
        (foreground.announce)(&self.site.secrets.mask(&shown.describe()));
        let exit = command.run_on_the_terminal().await;
        exit.map_err(|cause| format!("{}: {cause}", command.program.display()))
    }
}
