//! A journal's events, sorted by kind.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::event::{
    Attempt, BadExit, Blame, Event, Header, ProcessEnd, Replay, Runtime, Sickness, Slowdown,
    Trouble, Unmeasured, Unreported,
};
use super::parse::Parser;
use super::read::Reader;
use crate::error::Result;
use crate::model::{Device, Listing};

#[derive(Debug)]
pub struct Journal {
    pub folder: PathBuf,
    pub header: Header,
    /// How many bytes hold whole events.
    pub length: u64,
    /// The number of a line that is no event. Nothing after it was read.
    pub damaged_line: Option<usize>,
    pub facts: Facts,
    pub session: Session,
    /// Those of the sessions before this one.
    pub past_troubles: Vec<Trouble>,
}

/// What holds across every time that the shard was resumed.
#[derive(Debug, Default)]
pub struct Facts {
    pub attempts: Vec<Attempt>,
    pub ends: Vec<ProcessEnd>,
    pub bad_exits: Vec<BadExit>,
    pub unreported: Vec<Unreported>,
    pub replays: Vec<Replay>,
    pub blames: Vec<Blame>,
    pub recoveries: Vec<Sickness>,
    pub retirements: Vec<Sickness>,
    pub slowdowns: Vec<Slowdown>,
    pub unmeasured: Vec<Unmeasured>,
    pub runtimes: Vec<Runtime>,
    /// The most that one test could have in any session.
    pub device_count: usize,
}

/// What holds only since the shard was last started or resumed.
#[derive(Debug, Default)]
pub struct Session {
    pub devices: Vec<Device>,
    pub listings: Vec<Arc<Listing>>,
    pub scheduled: bool,
    pub troubles: Vec<Trouble>,
    pub notes: Vec<String>,
    pub finished: bool,
    pub stopped: Option<String>,
}

impl Journal {
    /// `None` when not even its first line is whole.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        Self::read_with(path, &mut Parser::default())
    }

    pub(super) fn read_with(path: &Path, parser: &mut Parser) -> Result<Option<Self>> {
        let Some(header) = Reader::header(path)? else { return Ok(None) };
        let mut journal = Self {
            folder: path.parent().unwrap_or(path).to_owned(),
            header,
            length: 0,
            damaged_line: None,
            facts: Facts::default(),
            session: Session::default(),
            past_troubles: Vec::new(),
        };
        let mut reader = Reader::open(path)?;
        while let Some(event) = reader.next_event(parser)? {
            journal.add(event);
        }
        journal.length = reader.length;
        journal.damaged_line = reader.damaged_line;
        journal.session.finished &= reader.damaged_line.is_none();
        Ok(Some(journal))
    }

    fn add(&mut self, event: Event) {
        let (facts, session) = (&mut self.facts, &mut self.session);
        match event {
            Event::Started(_) => self.past_troubles.extend(std::mem::take(session).troubles),
            Event::Machine { devices } => {
                facts.device_count = facts.device_count.max(Device::count_for_a_test(&devices));
                session.devices = devices;
            }
            Event::Listed(listing) => session.listings.push(listing),
            Event::Scheduled { .. } => session.scheduled = true,
            Event::Attempt(attempt) => facts.attempts.push(attempt),
            Event::Ended(end) => facts.ends.push(end),
            Event::BadExit(exit) => facts.bad_exits.push(exit),
            Event::Unreported(death) => facts.unreported.push(death),
            Event::Replayed(replay) => facts.replays.push(replay),
            Event::Blame(blame) => facts.blames.push(blame),
            Event::Loaded(runtime) => facts.runtimes.push(runtime),
            Event::SettingUp { .. }
            | Event::Built(_)
            | Event::StillRunning(_)
            | Event::Probed { .. } => {}
            Event::Recovered(sickness) => facts.recoveries.push(sickness),
            Event::Retired(sickness) => facts.retirements.push(sickness),
            Event::Slowdown(slowdown) => facts.slowdowns.push(slowdown),
            Event::Unmeasured(unmeasured) => facts.unmeasured.push(unmeasured),
            Event::Trouble(trouble) => session.troubles.push(trouble),
            Event::Note(note) => session.notes.push(note),
            Event::Finished { stopped } => {
                session.finished = true;
                session.stopped = stopped;
            }
        }
    }
}
