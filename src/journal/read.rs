use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{
    Attempt, BadExit, Blame, Event, Header, Listing, Retirement, Slowdown, Trouble, TroubleKind,
};
use crate::error::{Error, Result};
use crate::input::stored;
use crate::model::Device;

const MAX_LINE: u64 = 256 << 20;

/// A journal's events, sorted by kind.
#[derive(Debug)]
pub struct Journal {
    pub folder: PathBuf,
    pub header: Header,
    /// Only the attempts that count: failures on a device then found sick are left out.
    pub attempts: Vec<Attempt>,
    pub bad_exits: Vec<BadExit>,
    pub blames: Vec<Blame>,
    pub slowdowns: Vec<Slowdown>,
    pub retirements: Vec<Retirement>,
    pub session: Session,
    /// Those of the sessions before this one.
    pub past_listings: Vec<Arc<Listing>>,
    /// How many bytes hold whole events.
    pub length: u64,
    pub last_process: u32,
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

/// Every shard of a runner lists the same tests, so equal lines are parsed and held once.
#[derive(Default)]
pub(super) struct Listings(HashMap<usize, Vec<Parsed>>);

/// A line, and what it says.
type Parsed = (Vec<u8>, Arc<Listing>);

impl Listings {
    fn parse(&mut self, line: &[u8]) -> serde_json::Result<Event> {
        let mut candidates = self.0.get(&line.len()).into_iter().flatten();
        if let Some((_, listing)) = candidates.find(|(seen, _)| seen == line) {
            return Ok(Event::Listed(listing.clone()));
        }
        let event = serde_json::from_slice(line)?;
        if let Event::Listed(listing) = &event {
            self.0.entry(line.len()).or_default().push((line.to_vec(), listing.clone()));
        }
        Ok(event)
    }
}

impl Journal {
    /// `None` when not even its first line is whole.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        Self::read_sharing(path, &mut Listings::default())
    }

    pub(super) fn header(path: &Path) -> Result<Option<Header>> {
        let line = next_line(path, &mut open(path)?)?.unwrap_or_default();
        let first: serde_json::Value = serde_json::from_slice(&line).unwrap_or_default();
        if let Some(format) = first["started"]["format"].as_u64() {
            stored::check_format(path, format.try_into().unwrap_or(u32::MAX))?;
        }
        Ok(serde_json::from_value(first["started"].clone()).ok())
    }

    pub(super) fn read_sharing(path: &Path, listings: &mut Listings) -> Result<Option<Self>> {
        let Some(header) = Self::header(path)? else { return Ok(None) };
        let mut journal = Self {
            folder: path.parent().unwrap_or(path).to_owned(),
            header,
            attempts: Vec::new(),
            bad_exits: Vec::new(),
            blames: Vec::new(),
            slowdowns: Vec::new(),
            retirements: Vec::new(),
            session: Session::default(),
            past_listings: Vec::new(),
            length: 0,
            last_process: 0,
        };
        let mut file = open(path)?;
        while let Some(line) = next_line(path, &mut file)? {
            // What follows a damaged line cannot be trusted to be all there is.
            let Ok(event) = listings.parse(&line) else {
                journal.session.finished = false;
                break;
            };
            journal.length += line.len() as u64;
            journal.apply(event);
        }
        Ok(Some(journal))
    }

    fn apply(&mut self, event: Event) {
        let session = &mut self.session;
        match event {
            Event::Started(_) => {
                // A test whose profile was lost is not run again, so that trouble remains.
                let Session { mut troubles, listings, .. } = std::mem::take(session);
                self.past_listings.extend(listings);
                troubles.retain(|trouble| trouble.kind == TroubleKind::Profile);
                session.troubles = troubles;
            }
            Event::Machine { devices } => session.devices = devices,
            Event::Listed(listing) => session.listings.push(listing),
            Event::Scheduled { .. } => session.scheduled = true,
            Event::Attempt(attempt) => {
                self.last_process = self.last_process.max(attempt.process);
                self.attempts.push(attempt);
            }
            Event::BadExit(exit) => self.bad_exits.push(exit),
            Event::Blame(blame) => self.blames.push(blame),
            Event::Retired(retired) => {
                self.attempts
                    .retain(|it| !it.outcome.is_failure() || !retired.void.contains(&it.process));
                self.retirements.push(retired);
            }
            Event::Slowdown(slowdown) => self.slowdowns.push(slowdown),
            Event::Trouble(trouble) => session.troubles.push(trouble),
            Event::Note(note) => session.notes.push(note),
            Event::Finished { stopped } => (session.finished, session.stopped) = (true, stopped),
        }
    }

    /// Each test's attempts in order, by suite, binary and name.
    pub fn attempts_by_test(&self) -> HashMap<(&str, &str, &str), Vec<&Attempt>> {
        let mut by_test = HashMap::<_, Vec<_>>::with_capacity(self.attempts.len());
        for it in &self.attempts {
            by_test.entry((&*it.suite, &*it.binary, &*it.name)).or_default().push(it);
        }
        by_test
    }
}

fn open(path: &Path) -> Result<BufReader<File>> {
    let file = File::open(path).map_err(|cause| Error::reading(path, cause))?;
    Ok(BufReader::with_capacity(1 << 16, file))
}

/// A line counts only with its newline.
fn next_line(path: &Path, file: &mut impl BufRead) -> Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    let read = file.take(MAX_LINE).read_until(b'\n', &mut line);
    read.map_err(|cause| Error::reading(path, cause))?;
    Ok(line.ends_with(b"\n").then_some(line))
}
