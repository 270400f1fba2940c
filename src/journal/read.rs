//! A journal's events, in order.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use super::event::{Event, Header};
use super::parse::Parser;
use super::upgrade;
use crate::error::{Error, Result};
use crate::input::{file, stored};
use crate::model::FORMAT;

/// The room that is kept for lines. A listing's may take gigabytes, and gives the rest back.
const USUAL_LINE: usize = 64 << 10;

/// All that a journal holds, in order.
#[derive(Default)]
pub struct Events {
    pub events: Vec<Event>,
    /// How many bytes hold whole events.
    pub length: u64,
}

pub struct Reader {
    path: PathBuf,
    file: BufReader<File>,
    line: Vec<u8>,
    /// How many bytes the events so far have taken.
    pub length: u64,
    lines_read: usize,
    /// That of the last header.
    format: u32,
    /// An event that the last line held besides its own.
    implied: Option<Event>,
    /// The number of the whole line at which it stopped, because that is no event.
    pub damaged_line: Option<usize>,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let file = file::open(path).map_err(|cause| Error::reading(path, cause))?;
        let file = BufReader::with_capacity(1 << 16, file);
        Ok(Self {
            path: path.to_owned(),
            file,
            line: Vec::new(),
            length: 0,
            lines_read: 0,
            format: FORMAT,
            implied: None,
            damaged_line: None,
        })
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

    pub fn whole(path: &Path) -> Result<Events> {
        let mut reader = Self::open(path)?;
        let mut parser = Parser::default();
        let mut events = Vec::new();
        while let Some(event) = reader.next_event(&mut parser)? {
            events.push(event);
        }
        Ok(Events { events, length: reader.length })
    }

    pub(super) fn next_event(&mut self, parser: &mut Parser) -> Result<Option<Event>> {
        if self.implied.is_some() || !self.read_line()? {
            return Ok(self.implied.take());
        }
        // What follows a damaged line cannot be trusted to be all there is.
        let Ok(event) = parser.parse(&self.line, self.format) else {
            self.damaged_line = Some(self.lines_read);
            return Ok(None);
        };
        if let Event::Started(header) = &event {
            stored::check_format(&self.path, header.format, FORMAT)?;
            self.format = header.format;
        }
        if upgrade::is_old(self.format) {
            self.implied = upgrade::void_in(&self.line, &event).map(Event::Void);
        }
        self.length += self.line.len() as u64;
        Ok(Some(event))
    }

    /// Says whether there is another line. It counts only with its newline.
    fn read_line(&mut self) -> Result<bool> {
        self.line.clear();
        self.line.shrink_to(USUAL_LINE);
        self.lines_read += 1;
        let read = self.file.read_until(b'\n', &mut self.line);
        read.map_err(|cause| Error::reading(&self.path, cause))?;
        Ok(self.line.ends_with(b"\n"))
    }
}
