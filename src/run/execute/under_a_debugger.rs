//! Runs a batch only to see where it crashes.

use std::path::PathBuf;
use std::time::Duration;

use tokio::time::timeout;

use super::executor::Executor;
use super::stacks::{Stacks, debugger};
use super::time_limit::TimeLimit;
use crate::input::text;
use crate::process::{Scratch, Tail, find_tool};
use crate::schedule::{Batch, TestId};

const TIME_TO_READ_SYMBOLS: Duration = Duration::from_secs(30);

impl Executor<'_> {
    pub fn has_a_debugger(&self, test: TestId) -> bool {
        self.debuggers(test).next().is_some()
    }

    /// None for a test under a checker, which would check the debugger.
    fn debuggers(&self, test: TestId) -> impl Iterator<Item = (&'static str, PathBuf)> {
        let suite = self.workload.suite(test);
        let has_a_checker = suite.wrapper().is_some_and(|wrapper| wrapper.checker.is_some());
        let names = if has_a_checker { &[][..] } else { &debugger::GDBS };
        names.iter().filter_map(|&name| Some((name, find_tool(name, &suite.resolved.variables)?)))
    }

    /// `None` if no debugger could run it.
    pub async fn backtrace(&self, batch: &Batch, signal: &str) -> Option<Stacks> {
        let test = batch.tests[0];
        let limit = TimeLimit::of(batch, self.workload).now + TIME_TO_READ_SYMBOLS;
        for (name, program) in self.debuggers(test) {
            let scratch = Scratch::new(self.site.scratch.join(batch.process.to_string()));
            let (invocation, _) = self.invoke(batch, &scratch);
            if invocation.obstacle.is_some() {
                return None;
            }
            invocation.write_inputs().ok()?;
            let log = scratch.file("debugger");
            let debugger = debugger::launching(name, &program, signal, &log).ok()?;
            let mut command = invocation.command.under(&debugger);
            if let Some(wrapper) = self.workload.suite(test).wrapper() {
                command = command.under(&wrapper.command);
            }
            let mut process = command.spawn().ok()?;
            timeout(limit, process.wait(&mut Tail::new(0))).await.ok()?;
            let log = text::read_regular(&log).unwrap_or_default();
            if let Some(stacks) = debugger::backtrace(name, &log) {
                return Some(stacks);
            }
        }
        None
    }
}
