//! A whole journal, folded into what its events say.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::event::{
    AllSlow, Attempt, Backtrace, BadExit, Event, Header, ProcessEnd, Runtime, Sickness, Slowdown,
    Trouble, Unmeasured, Unreported,
};
use super::parse::Parser;
use super::processes::Processes;
use super::read::Reader;
use crate::error::Result;
use crate::model::{Arch, Cards, Device, NodeList, Reason, Resolved, TestKey, TurnedOff};

#[derive(Debug)]
pub struct Journal {
    pub folder: PathBuf,
    /// Its first, with the `attempt` of its last.
    pub header: Header,
    /// How many bytes hold whole events.
    pub length: u64,
    /// The number of a line that is no event. Nothing after it was read.
    pub damaged_line: Option<usize>,
    pub facts: Facts,
    pub processes: Processes,
    pub session: Session,
    pub cards: Cards,
    /// Those of the sessions before this one.
    past_troubles: Vec<Trouble>,
}

/// What holds across every time that the shard was resumed.
#[derive(Debug, Default)]
pub struct Facts {
    /// When each session ran, in seconds from the journal's start.
    pub sessions: Vec<Range<f64>>,
    pub attempts: Vec<Attempt>,
    pub ends: Vec<ProcessEnd>,
    pub bad_exits: Vec<BadExit>,
    pub unreported: Vec<Unreported>,
    pub backtraces: HashMap<TestKey, Backtrace>,
    pub recoveries: Vec<Sickness>,
    pub retirements: Vec<Sickness>,
    pub slowdowns: Vec<Slowdown>,
    /// By suite.
    pub all_slow: BTreeMap<String, AllSlow>,
    pub unmeasured: Vec<Unmeasured>,
    pub runtimes: Vec<Runtime>,
    /// Those of the last session that found any GPU.
    pub archs: Vec<Arch>,
    /// The most that one test could have in any session.
    device_count: usize,
}

impl Facts {
    fn lasted_until(&mut self, at_s: f64) {
        if let Some(session) = self.sessions.last_mut() {
            session.end = session.end.max(at_s);
        }
    }
}

/// What holds only since the shard was last started or resumed.
#[derive(Debug, Default)]
pub struct Session {
    /// Empty if it is not known.
    pub host: String,
    pub devices: Vec<Device>,
    /// By suite and binary.
    pub lists: IndexMap<(String, String), NodeList>,
    pub turned_off: Vec<TurnedOff>,
    /// How many tests were to run, once listing was over.
    pub scheduled: Option<usize>,
    pub troubles: Vec<Trouble>,
    pub notes: Vec<String>,
    pub finished: bool,
    pub stopped: Option<String>,
}

impl Session {
    /// With the names of their binaries.
    pub fn lists_of<'s>(&'s self, suite: &str) -> impl Iterator<Item = (&'s str, &'s NodeList)> {
        let own = self.lists.iter().filter(move |((own, _), _)| own == suite);
        own.map(|((_, binary), list)| (&**binary, list))
    }

    pub fn turned_off(&self, suite: &str, entry: &str) -> Option<&Reason> {
        self.turned_off.iter().find(|off| off.suite == suite)?.entries.get(entry)
    }

    pub(super) fn add_resolved(&mut self, resolved: Arc<Resolved>) {
        let list = self.lists.entry((resolved.suite.clone(), resolved.binary.clone())).or_default();
        list.resolved = Some(resolved);
    }
}

impl Journal {
    /// Those of its last session, and the earlier ones that a resume does not mend.
    pub fn troubles(&self) -> impl Iterator<Item = &Trouble> {
        let lasting = self.past_troubles.iter().filter(|past| past.kind.is_about_results());
        lasting.chain(&self.session.troubles)
    }
    /// That of an attempt's GPUs, or several joined by `+`.
    pub fn arch_of(&self, attempt: &Attempt) -> Option<String> {
        let own = self.session.devices.iter().filter(|device| attempt.devices.contains(&device.id));
        let mut archs = BTreeSet::from_iter(own.flat_map(|it| &it.arch).map(Arch::to_string));
        // An earlier session's machine may have had other ids.
        if archs.is_empty() && !attempt.devices.is_empty() {
            archs.extend(self.facts.archs.iter().map(Arch::to_string));
        }
        archs.into_iter().reduce(|all, next| format!("{all}+{next}"))
    }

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
            processes: Processes::default(),
            session: Session::default(),
            cards: Cards::default(),
            past_troubles: Vec::new(),
        };
        let mut reader = Reader::open(path)?;
        while let Some(event) = reader.next_event(parser)? {
            journal.add(event);
        }
        journal.length = reader.length;
        journal.damaged_line = reader.damaged_line;
        journal.session.finished &= reader.damaged_line.is_none();
        // A machine that was not fit to start is no reason to leave a test out.
        let count = journal.session.scheduled.map(|_| journal.facts.device_count);
        journal.cards = Cards { count, ..Cards::of(&journal.session.devices) };
        Ok(Some(journal))
    }

    fn add(&mut self, event: Event) {
        self.processes.learn(&event);
        let Self { facts, session, .. } = self;
        match event {
            Event::Started(header) => {
                self.past_troubles.extend(std::mem::take(session).troubles);
                self.header.attempt = header.attempt;
                let start_s = header.time.saturating_sub(self.header.time) as f64 / 1e3;
                facts.sessions.push(start_s..start_s);
            }
            Event::Machine { devices, host } => {
                session.host = host;
                if !devices.is_empty() {
                    facts.archs = Cards::of(&devices).archs;
                }
                facts.device_count = facts.device_count.max(Device::count_for_a_test(&devices));
                session.devices = devices;
            }
            Event::Listed(listing) => {
                let binary = (listing.suite.clone(), listing.binary.clone());
                session.lists.entry(binary).or_default().listings.push(listing);
            }
            Event::Resolved(resolved) => session.add_resolved(resolved),
            Event::TurnedOff(off) => session.turned_off.push(off),
            Event::Scheduled { tests, .. } => session.scheduled = Some(tests),
            Event::Attempt(attempt) => {
                facts.lasted_until(attempt.at_s + attempt.duration_s);
                facts.attempts.push(attempt);
            }
            Event::Ended(end) => facts.ends.push(end),
            Event::BadExit(exit) => facts.bad_exits.push(*exit),
            Event::Unreported(death) => facts.unreported.push(death),
            Event::Void(_) | Event::Probed(_) | Event::Replayed(_) | Event::Blame(_) => {}
            Event::Backtrace(trace) => _ = facts.backtraces.insert(trace.test.clone(), trace),
            Event::Loaded(runtime) => facts.runtimes.push(runtime),
            Event::SettingUp { .. } | Event::Built(_) | Event::StillRunning(_) => {}
            Event::Recovered(sickness) => facts.recoveries.push(sickness),
            Event::Retired(sickness) => facts.retirements.push(sickness),
            Event::AllSlow(slow) => _ = facts.all_slow.insert(slow.suite.clone(), slow),
            Event::Slowdown(slowdown) => facts.slowdowns.push(slowdown),
            Event::Unmeasured(unmeasured) => facts.unmeasured.push(unmeasured),
            Event::Trouble(trouble) => session.troubles.push(trouble),
            Event::Note(note) => session.notes.push(note),
            Event::Finished { stopped, at_s } => {
                facts.lasted_until(at_s);
                session.finished = true;
                session.stopped = stopped;
            }
        }
    }
}
