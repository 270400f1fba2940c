//! What a process of one test comes to. Whatever went wrong around the test is laid on it.

use super::Watch;
use super::death::{Death, cut_off, cut_short};
use crate::journal::Ending;
use crate::model::{Cause, Detail, Outcome, SecondaryFailure};
use crate::process::Exit;
use crate::run::execute::report::{Observed, Report};
use crate::schedule::TestId;

impl Watch<'_> {
    pub(super) fn conclude_alone(mut self, death: &Death) -> Report {
        let test = *self.wanted.values().next().expect("a batch has a test");
        let ended_well = self.ended_well(death);
        let has_odd_status = self.has_an_odd_status(death);
        let mut last = match (self.result.take(), self.current.take(), death) {
            (Some(failure), ..) if failure.outcome.is_failure() => {
                self.with_its_surroundings(failure, death)
            }
            (_, _, Death::Cancelled(reason)) => cut_off(test, reason),
            (_, Some(current), _) => cut_short(current, death),
            (Some(result), None, _) if !ended_well => self.with_bad_exit(result, death),
            (Some(result), None, _) => self.with_stray_skip(result),
            (None, None, _) => self.never_started(test, death, ended_well),
        };
        if let Some(process_error) = &self.process_error {
            last.detail.lead_with(process_error);
            last.detail.besides.insert(SecondaryFailure::Wrapper);
        }
        if let Death::Exited(exit) = death
            && last.outcome.is_failure()
            && (last.outcome == Outcome::Crashed || self.is_judged_by_status() || has_odd_status)
        {
            last.detail.exit = Some(exit.to_string());
        }
        last.began = self.spawned;
        last.duration = self.spawned.elapsed();
        let ending = match death {
            Death::Cancelled(_) => Ending::Cancelled,
            _ if last.detail.cause == Some(Cause::Exit) => Ending::Badly,
            _ if ended_well => Ending::Well,
            _ => Ending::Early,
        };
        // Its start-up cannot be told from its work, but was no longer than the two together.
        let was_cheaper_alone = self.cost_of_sharing > last.duration;
        Report { last: Some(last), was_cheaper_alone, ..Report::new(ending) }
    }

    /// In a process of its own, a stray is the one test's.
    fn with_stray_skip(&mut self, mut result: Observed) -> Observed {
        if result.outcome == Outcome::Passed
            && let Some(stray) = self.stray_skip.take()
        {
            result.outcome = Outcome::Skipped;
            result.detail.message = stray.reason;
        }
        result
    }

    /// Whatever else went wrong is told too, or an excuse for the failure would hide it.
    fn with_its_surroundings(&self, mut failure: Observed, death: &Death) -> Observed {
        // A process that we killed, for whatever reason, was not seen to end well.
        let has_exited = matches!(death, Death::Exited(Exit::Code(_)));
        if !has_exited && failure.outcome == Outcome::Failed {
            failure.detail.end_with(&format!("then the process {}", death.describe()));
            failure.detail.besides.insert(SecondaryFailure::Exit);
        }
        if let Some(outside) = self.outside.as_ref().filter(|outside| !outside.is_set_up) {
            failure.detail.end_with(&format!("then {}", outside.describe()));
            failure.detail.besides.insert(SecondaryFailure::TearDown);
        }
        self.with_set_up(failure)
    }

    /// No retry may make up for a set-up that failed before it.
    fn with_set_up(&self, mut failure: Observed) -> Observed {
        if let Some(outside) = self.outside.as_ref().filter(|outside| outside.is_set_up) {
            failure.detail.lead_with(&outside.describe());
            failure.detail.cause = Some(Cause::Exit);
        }
        failure
    }

    fn with_bad_exit(&mut self, mut result: Observed, death: &Death) -> Observed {
        let was_skipped = result.outcome == Outcome::Skipped;
        let mut detail = Detail {
            cause: Some(Cause::Exit),
            before_exit: Some(result.outcome),
            cases: std::mem::take(&mut result.detail.cases),
            ..Detail::default()
        };
        let Some(outside) = &self.outside else {
            let ending = if was_skipped { "was skipped" } else { "passed" };
            detail.message = Some(match self.process_error.take() {
                Some(process_error) => format!("the test {ending}, but {process_error}"),
                None => format!("the process {} after the test {ending}", death.describe()),
            });
            return Observed { outcome: death.outcome(), detail, ..result };
        };
        detail.message = Some(outside.describe());
        detail.location = outside.detail.location.clone();
        // GoogleTest reports the tests of a failed set-up as skipped. They never ran.
        if was_skipped && outside.is_set_up {
            detail.before_exit = None;
        }
        Observed { outcome: Outcome::Failed, detail, ..result }
    }

    fn never_started(&self, test: TestId, death: &Death, ended_well: bool) -> Observed {
        let outcome = match death {
            Death::Exited(Exit::Code(_)) => Outcome::NotRun,
            _ => death.outcome(),
        };
        let mut observed = Observed::new(test, outcome);
        if self.outside.is_some() {
            return self.with_set_up(Observed { outcome: Outcome::Failed, ..observed });
        }
        observed.detail = Detail::saying(match (self.refusal, death) {
            (Some(refusal), _) => format!("the binary did not run it: {refusal}"),
            (None, Death::Unstarted(why)) => why.clone(),
            (None, _) => format!("the process {} without starting the test", death.describe()),
        });
        if ended_well {
            observed.detail.cause = Some(Cause::PassedOver);
        }
        observed
    }
}
