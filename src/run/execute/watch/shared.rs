//! What a shared process comes to, besides the results that have been told already.

use super::Watch;
use super::death::{Death, cut_off, cut_short};
use crate::framework::Remedy;
use crate::journal::Ending;
use crate::model::Detail;
use crate::run::execute::report::{BadExit, Mishap, Report};

impl Watch<'_> {
    pub(super) fn conclude_shared(mut self, death: &Death) -> Report {
        let mut report = Report::new(Ending::Early);
        let ended_well = self.ended_well(death);
        match (self.result.take(), self.current.take(), death) {
            (Some(failure), ..) => report.last = Some(failure),
            (None, _, Death::Late) => report.ending = Ending::Cancelled,
            (None, current, Death::Cancelled(reason)) => {
                report.ending = Ending::Cancelled;
                report.last = current.map(|current| cut_off(current.test, reason));
            }
            (None, ..) if self.is_interleaved => {
                self.unclear.for_a_process_each.extend(self.wanted.values());
            }
            (None, ..) if !self.unfinished.is_empty() => {
                self.unclear.for_a_process_each.append(&mut self.unfinished);
                self.unclear.died = true;
                report.mishap = Some(Mishap::DiedWithNoTestToBlame(death.describe()));
            }
            (None, Some(current), _) => report.last = Some(cut_short(current, death)),
            (None, None, _) if ended_well => {
                if !self.has_an_odd_status(death) {
                    report.ending = Ending::Well;
                }
                self.set_aside_unended();
            }
            (None, None, _) if self.ended.is_empty() => {
                self.set_aside_unended();
                self.unclear.died = true;
                if !matches!(death, Death::Unstarted(_)) {
                    report.mishap = Some(Mishap::DiedWithNoTestToBlame(death.describe()));
                }
            }
            (None, None, _) => {
                report.bad_exit = Some(match self.process_error.take() {
                    Some(process_error) => {
                        BadExit { detail: Detail::saying(process_error), after: None }
                    }
                    None => {
                        BadExit { detail: Detail::saying(death.describe()), after: self.last_ended }
                    }
                });
            }
        }
        if let Some(outside) = &self.outside {
            report.bad_exit = Some(BadExit { detail: outside.as_detail(), after: None });
        }
        if report.bad_exit.is_some() {
            report.ending = Ending::Badly;
        }
        report.hid_a_skip = self.stray_skip.is_some();
        if self.stray_skip.is_some_and(|stray| stray.remedy == Remedy::SmallerBatches) {
            self.unclear.for_smaller_batches.append(&mut self.told_passes);
        }
        Report { unclear: self.unclear, ..report }
    }

    fn set_aside_unended(&mut self) {
        let unended = self.wanted.values().filter(|test| !self.ended.contains_key(test));
        self.unclear.for_smaller_batches.extend(unended);
    }
}
