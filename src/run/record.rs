//! The one way from the run to the journal and the terminal.

use std::time::{Duration, Instant};

use super::folder::Folder;
use crate::error::Result;
use crate::journal::{Event, Events, Header, Trouble, TroubleKind, Writer};
use crate::process::Secrets;

pub struct Recorder<'a> {
    writer: Writer,
    observer: &'a mut dyn FnMut(&Event),
    pub secrets: Secrets,
    began: Instant,
    /// How long before this session the journal was first started.
    resumed_after: Duration,
    /// All events up to the schedule's making, those of earlier sessions first, for it to learn.
    backlog: Option<Vec<Event>>,
}

impl<'a> Recorder<'a> {
    pub fn begin(
        folder: &Folder,
        header: Header,
        earlier: Events,
        secrets: Secrets,
        observer: &'a mut dyn FnMut(&Event),
    ) -> Result<Self> {
        let first_started = match earlier.events.first() {
            Some(Event::Started(first)) => first.time,
            _ => header.time,
        };
        let mut recorder = Self {
            writer: Writer::open(&folder.journal(), earlier.length)?,
            observer,
            secrets,
            began: Instant::now(),
            resumed_after: Duration::from_millis(header.time.saturating_sub(first_started)),
            backlog: Some(earlier.events),
        };
        recorder.record(Event::Started(header))?;
        Ok(recorder)
    }

    pub fn backlog(&self) -> &[Event] {
        self.backlog.as_deref().unwrap_or_default()
    }

    /// From now on, whoever records an event also tells the schedule.
    pub fn take_backlog(&mut self) -> Vec<Event> {
        self.backlog.take().unwrap_or_default()
    }

    pub fn record(&mut self, event: Event) -> Result<()> {
        self.buffer(&event)?;
        if let Some(backlog) = &mut self.backlog {
            backlog.push(event);
        }
        self.flush()
    }

    /// Attempts come in floods, so the caller flushes after each batch of them.
    pub fn buffer(&mut self, event: &Event) -> Result<()> {
        (self.observer)(event);
        self.writer.write(event)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.writer.flush()
    }

    pub fn trouble(&mut self, kind: TroubleKind, suite: Option<&str>, message: &str) -> Result<()> {
        let suite = suite.map(str::to_owned);
        let message = self.secrets.mask(message);
        self.record(Event::Trouble(Trouble { kind, suite, message, output: None }))
    }

    pub fn note(&mut self, note: &str) -> Result<()> {
        self.record(Event::Note(self.secrets.mask(note)))
    }

    /// From the journal's start.
    pub fn time_of(&self, instant: Instant) -> Duration {
        self.resumed_after + instant.duration_since(self.began)
    }
}
