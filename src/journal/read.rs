//! A journal's events, in order.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::event::{Event, Header};
use crate::error::{Error, Result};
use crate::input::stored;
use crate::model::{FORMAT, Listing};

const MAX_LINE: u64 = 256 << 20;

pub struct Reader {
    path: PathBuf,
    file: BufReader<File>,
    line: Vec<u8>,
    /// How many bytes the events so far have taken.
    pub length: u64,
    /// It stopped at a whole line that is no event.
    pub is_damaged: bool,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(|cause| Error::reading(path, cause))?;
        let file = BufReader::with_capacity(1 << 16, file);
        Ok(Self { path: path.to_owned(), file, line: Vec::new(), length: 0, is_damaged: false })
    }

    /// `None` when not even the first line is whole.
    pub fn header(path: &Path) -> Result<Option<Header>> {
        let mut reader = Self::open(path)?;
        if !reader.read_line()? {
            return Ok(None);
        }
        // The format comes first, since a newer header may have another shape.
        let first: serde_json::Value = serde_json::from_slice(&reader.line).unwrap_or_default();
        if let Some(format) = first["started"]["format"].as_u64() {
            stored::check_format(path, format.try_into().unwrap_or(u32::MAX), FORMAT)?;
        }
        Ok(serde_json::from_value(first["started"].clone()).ok())
    }

    pub fn next_event(&mut self) -> Result<Option<Event>> {
        self.next_sharing(&mut SharedListings::default())
    }

    pub(super) fn next_sharing(&mut self, listings: &mut SharedListings) -> Result<Option<Event>> {
        if !self.read_line()? {
            return Ok(None);
        }
        // What follows a damaged line cannot be trusted to be all there is.
        let Ok(event) = listings.parse(&self.line) else {
            self.is_damaged = true;
            return Ok(None);
        };
        if let Event::Started(header) = &event {
            stored::check_format(&self.path, header.format, FORMAT)?;
        }
        self.length += self.line.len() as u64;
        Ok(Some(event))
    }

    /// Says whether there is another line. It counts only with its newline.
    fn read_line(&mut self) -> Result<bool> {
        self.line.clear();
        let read = self.file.by_ref().take(MAX_LINE).read_until(b'\n', &mut self.line);
        read.map_err(|cause| Error::reading(&self.path, cause))?;
        Ok(self.line.ends_with(b"\n"))
    }
}

/// Every shard of a runner lists the same tests, so equal lines are parsed and held once.
#[derive(Default)]
pub(super) struct SharedListings {
    by_length: HashMap<usize, Vec<ParsedLine>>,
}

struct ParsedLine {
    line: Vec<u8>,
    listing: Arc<Listing>,
}

impl SharedListings {
    fn parse(&mut self, line: &[u8]) -> serde_json::Result<Event> {
        let mut candidates = self.by_length.get(&line.len()).into_iter().flatten();
        if let Some(seen) = candidates.find(|seen| seen.line == line) {
            return Ok(Event::Listed(seen.listing.clone()));
        }
        let event = serde_json::from_slice(line)?;
        if let Event::Listed(listing) = &event {
            let parsed = ParsedLine { line: line.to_vec(), listing: listing.clone() };
            self.by_length.entry(line.len()).or_default().push(parsed);
        }
        Ok(event)
    }
}
