//! Which rows have an excuse. `not-run` never has.

use crate::ledger::row::Row;
use crate::ledger::shard::ShardEvidence;
use crate::model::{Arch, Cards, Device, Excuse, Excuses, Listed, Runner, Status};
use crate::plan::Roster;

/// For one suite on one machine.
pub struct Excuser<'a> {
    excuses: &'a Excuses,
    runner: &'a Runner,
    cards: &'a Cards,
    devices: &'a [Device],
    excuses_known_failures: bool,
}

impl<'a> Excuser<'a> {
    pub fn new(roster: &Roster<'a>, shard: &'a ShardEvidence) -> Self {
        let cards = &shard.cards;
        let devices = shard.journal.map_or(&[][..], |journal| &journal.session.devices);
        let Roster { suite, runner, .. } = *roster;
        let excuses_known_failures = suite.settings_for(runner, cards).excuses_known_failures();
        Self { excuses: &suite.excuses, runner, cards, devices, excuses_known_failures }
    }

    /// `test` is the row's own, or the command that it is a case of.
    pub fn excuse(&self, row: &mut Row, test: &Listed) {
        if self.excuses.is_empty() || row.attempts.is_empty() {
            return;
        }
        let names = test.names().chain([&*row.name]);
        let quarantine = self.excuses.quarantine_of(names, self.runner, &self.archs_of(row));
        let went_wrong = row.status.is_failure() || row.status == Status::Flaky;
        if went_wrong && quarantine.is_some_and(|item| !item.expired) {
            row.excused = Some(Excuse::Quarantine);
        } else if self.is_known(row) {
            row.excused = Some(Excuse::Known);
        }
        row.quarantine = quarantine.cloned().map(Box::new);
    }

    fn archs_of(&self, row: &Row) -> Vec<Arch> {
        if !self.cards.is_mixed() {
            return self.cards.archs.clone();
        }
        let own = self.devices.iter().filter(|device| row.devices.contains(&device.id));
        own.filter_map(|device| device.arch.clone()).collect()
    }

    fn is_known(&self, row: &Row) -> bool {
        let (Some(way), Some(failures)) = (row.way(), self.excuses.known.get(&*row.name)) else {
            return false;
        };
        self.excuses_known_failures && row.is_a_case() && row.own_among(failures) == Some(&way)
    }
}
