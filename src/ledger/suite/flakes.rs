//! The words for flakes that fail the run, and the rule of `flaky: fail-new`.

use super::SuiteLedger;
use crate::journal::Unreported;
use crate::ledger::account::Account;
use crate::ledger::precedent::Precedent;
use crate::ledger::problem::{Problem, ProblemKind};
use crate::ledger::row::Row;
use crate::model::{Cause, FlakyPolicy, Status, counted, some_of};

const MOST_NAMED: usize = 3;

/// What is wrong, and what would accept it.
fn complaint(flakes: &[&Row], policy: Option<FlakyPolicy>) -> String {
    let tests = counted(flakes.len(), "flaky test");
    match policy {
        Some(FlakyPolicy::FailNew) => {
            let tests = counted(flakes.len(), "newly flaky test");
            format!("{tests}, and `flaky: fail-new` is set; `quarantine` would accept that")
        }
        Some(_) => format!("{tests}, and `flaky: fail` is set; `quarantine` would accept that"),
        None => {
            let names = some_of(&Vec::from_iter(flakes.iter().map(|row| row.title())), MOST_NAMED);
            // A retry is made in the same company, and would fail again.
            let is_certain = flakes.iter().all(|row| row.cause == Some(Cause::Order));
            let remedy = if is_certain { "`isolate`" } else { "--retries" };
            format!(
                "{tests} that wavegate's sharing does not explain: {names}; \
                 mend that, or to accept it use {remedy}, `quarantine` or `flaky: warn`"
            )
        }
    }
}

impl SuiteLedger<'_> {
    pub(super) fn flaky_tests(&self, policy: Option<FlakyPolicy>, rows: &mut [Row]) -> Account {
        let is_a_flake = |row: &Row| row.status == Status::Flaky && row.excused.is_none();
        if policy == Some(FlakyPolicy::FailNew) {
            for flake in rows.iter_mut().filter(|row| is_a_flake(row)) {
                flake.is_a_failing_flake |=
                    flake.precedent.as_deref().is_some_and(Precedent::is_new);
            }
        }

        let mut account = Account::default();
        let failing = Vec::from_iter(rows.iter().filter(|row| row.is_a_failing_flake));
        if !failing.is_empty() && self.context.plan.policy().repeats.is_some() {
            let tests = counted(failing.len(), "test");
            let message = format!("{tests} passed only at a retry, which --repeat does not accept");
            account.problems.push(self.problem(ProblemKind::Flaky, &message));
        } else if !failing.is_empty() {
            account.problems.push(self.problem(ProblemKind::Flaky, &complaint(&failing, policy)));
        }
        let history = self.context.history.suite(&self.context.runner().name, self.name());
        if policy == Some(FlakyPolicy::FailNew) && history.is_none() && rows.iter().any(is_a_flake)
        {
            account.notes.push(format!(
                "{}: `flaky: fail-new` only warns, as there is no history to tell new flakes from old",
                self.context.label(self.name())
            ));
        }
        account
    }

    pub(super) fn flaky_binary(&self, death: &Unreported, is_waived: bool) -> Account {
        let Unreported { binary, how, .. } = death;
        let message = format!(
            "{binary} is flaky: it {how} with no one test to blame, and did not in smaller batches"
        );
        let mut account = Account::default();
        if is_waived {
            account.notes.push(format!("{}: {message}", self.context.label(self.name())));
            return account;
        }
        let message = format!("{message}; `flaky: warn` would accept that");
        account.problems.push(Problem {
            suite: Some(self.name().to_owned()),
            binary: Some(binary.clone()),
            ..self.problem(ProblemKind::Flaky, &message)
        });
        account
    }
}
