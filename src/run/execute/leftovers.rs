//! Words on the processes that tests leave running. They are killed, and weigh in no verdict.

use crate::model::{counted, some_of};
use crate::run::work::workload::Workload;
use crate::schedule::Batch;

/// A suite may leave one after every test.
const MOST_NOTES: usize = 10;
const MOST_NAMED: usize = 5;

#[derive(Default)]
pub struct Leftovers {
    notes: usize,
    /// Who has ended since the machine was last swept for daemons, if that is just one process.
    suspect: Option<String>,
    ended: usize,
}

impl Leftovers {
    /// A note, if the process of a batch left children of these names.
    pub fn after(
        &mut self,
        batch: &Batch,
        names: &[String],
        workload: &Workload,
    ) -> Option<String> {
        self.ended += 1;
        self.suspect = (self.ended == 1).then(|| who(batch, workload));
        self.note(|| who(batch, workload), names)
    }

    /// A note, if a sweep has found daemons of these names.
    pub fn after_a_sweep(&mut self, names: &[String]) -> Option<String> {
        let suspect = self.suspect.take();
        if std::mem::take(&mut self.ended) == 0 {
            return None;
        }
        self.note(|| suspect.unwrap_or("some test".to_owned()), names)
    }

    fn note(&mut self, who: impl FnOnce() -> String, names: &[String]) -> Option<String> {
        if names.is_empty() || self.notes == MOST_NOTES {
            return None;
        }
        self.notes += 1;
        let count = counted(names.len(), "child");
        let names = some_of(names, MOST_NAMED);
        let mut note = format!("{} left behind {count}, now killed: {names}", who());
        if self.notes == MOST_NOTES {
            note += "; any more go untold";
        }
        Some(note)
    }
}

fn who(batch: &Batch, workload: &Workload) -> String {
    let first = workload.key(batch.tests[0]);
    match batch.tests.len() {
        1 => first.title(),
        count => format!("one of {count} tests in {}, from {} on,", first.binary, first.title()),
    }
}
