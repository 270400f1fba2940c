//! The one way from the run to the journal and the terminal.

use std::time::{Duration, Instant};

use super::folder::Folder;
use super::schedule::TestId;
use super::watch::Observed;
use super::workload::Workload;
use crate::error::Result;
use crate::journal::{Attempt, BadExit, Event, Trouble, TroubleKind, Writer};
use crate::model::Detail;
use crate::process::Secrets;

pub struct Recorder<'a> {
    writer: Writer,
    observer: &'a mut dyn FnMut(&Event),
    secrets: &'a Secrets,
    began: Instant,
    /// How long before this session the journal was first started.
    resumed_after: Duration,
}

impl<'a> Recorder<'a> {
    pub fn begin(
        folder: &Folder,
        secrets: &'a Secrets,
        observer: &'a mut dyn FnMut(&Event),
    ) -> Result<Self> {
        let earlier = folder.earlier.as_ref();
        let writer = Writer::open(&folder.journal(), earlier.map_or(0, |journal| journal.length))?;
        let gap = earlier.map_or(0, |it| folder.header.time.saturating_sub(it.header.time));
        let resumed_after = Duration::from_millis(gap);
        let mut recorder = Self { writer, observer, secrets, began: Instant::now(), resumed_after };
        recorder.record(Event::Started(folder.header.clone()))?;
        Ok(recorder)
    }

    pub fn record(&mut self, event: Event) -> Result<()> {
        self.buffer(&event)?;
        self.flush()
    }

    pub fn flush(&mut self) -> Result<()> {
        self.writer.flush()
    }

    pub fn trouble(
        &mut self,
        kind: TroubleKind,
        suite: Option<&str>,
        message: String,
    ) -> Result<()> {
        let (suite, message) = (suite.map(str::to_owned), self.secrets.mask(&message));
        self.record(Event::Trouble(Trouble { kind, suite, message }))
    }

    /// Attempts come in floods, so the caller flushes after each batch of them.
    pub fn attempt(
        &mut self,
        workload: &Workload,
        worker: usize,
        observed: Observed,
    ) -> Result<()> {
        let seconds = |duration: Duration| duration.as_micros() as f64 / 1e6;
        let listing = &workload.binary(observed.test).listing;
        self.buffer(&Event::Attempt(Attempt {
            suite: listing.suite.clone(),
            binary: listing.binary.clone(),
            name: workload.name(observed.test).to_owned(),
            outcome: observed.outcome,
            at_s: seconds(self.resumed_after + observed.began.duration_since(self.began)),
            duration_s: seconds(observed.duration),
            startup_s: observed.startup.map(seconds),
            process: observed.process,
            worker: worker as u32,
            alone: observed.alone,
            detail: (observed.detail != Detail::default()).then(|| observed.detail.into()),
            profile: observed.profile,
        }))?;
        let suite = Some(listing.suite.as_str());
        observed.trouble.map_or(Ok(()), |it| self.trouble(TroubleKind::Profile, suite, it))
    }

    pub fn bad_exit(
        &mut self,
        workload: &Workload,
        last: TestId,
        mut detail: Detail,
    ) -> Result<()> {
        let listing = &workload.binary(last).listing;
        let (suite, binary) = (listing.suite.clone(), listing.binary.clone());
        let how = detail.message.take().unwrap_or_default();
        detail.message = Some(format!("{binary} {how} after {} ended", workload.name(last)));
        self.record(Event::BadExit(BadExit { suite, binary, detail }))
    }

    fn buffer(&mut self, event: &Event) -> Result<()> {
        (self.observer)(event);
        self.writer.write(event)
    }
}
