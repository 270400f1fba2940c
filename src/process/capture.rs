//! Keeping a bounded part of unbounded output.

use std::fs::File;
use std::io::{self, Write};
use std::path::PathBuf;

use super::Secrets;

/// A log keeps this much of the start of a process's output, and as much of its end.
const LOG_PART: usize = 1 << 20;

/// So much of a tail's start is dropped, since the cut may have left the end of a secret there.
const CUT_EDGE: usize = 64;

/// The last bytes of a stream.
#[derive(Debug)]
pub struct Tail {
    bytes: Vec<u8>,
    keep: usize,
    seen: u64,
}

impl Tail {
    pub fn new(keep: usize) -> Self {
        Self { bytes: Vec::new(), keep, seen: 0 }
    }

    pub fn push(&mut self, chunk: &[u8]) {
        self.seen += chunk.len() as u64;
        self.bytes.extend_from_slice(&chunk[chunk.len().saturating_sub(self.keep)..]);
        if self.bytes.len() > 4 * self.keep {
            self.bytes.drain(..self.bytes.len() - self.keep);
        }
    }

    pub fn push_line(&mut self, line: &str) {
        self.push(line.as_bytes());
        self.push(b"\n");
    }

    fn bytes(&self) -> &[u8] {
        &self.bytes[self.bytes.len().saturating_sub(self.keep)..]
    }

    /// How many bytes have been pushed.
    pub fn seen(&self) -> u64 {
        self.seen
    }

    /// `None` when there is nothing but white space.
    pub fn text(&self) -> Option<String> {
        self.text_after(0)
    }

    /// Without the stream's first `skipped` bytes.
    pub fn text_after(&self, skipped: u64) -> Option<String> {
        let kept = self.bytes();
        let wanted = (self.seen - skipped).min(kept.len() as u64) as usize;
        let text = String::from_utf8_lossy(&kept[kept.len() - wanted..]);
        let text = text.trim_end();
        if text.is_empty() { None } else { Some(text.replace("\r\n", "\n")) }
    }
}

/// A process's output on disk, masked: its head as it comes, and its tail at the end.
/// A process that prints nothing gets no file.
pub struct Log<'a> {
    path: PathBuf,
    secrets: &'a Secrets,
    file: Option<File>,
    /// Output that may be the start of a secret.
    held: Vec<u8>,
    written: usize,
    tail: Tail,
}

impl<'a> Log<'a> {
    pub fn new(path: PathBuf, secrets: &'a Secrets) -> Self {
        Self { path, secrets, file: None, held: Vec::new(), written: 0, tail: Tail::new(LOG_PART) }
    }

    pub fn write(&mut self, chunk: &[u8]) -> io::Result<()> {
        // Most of a flood is thrown away, so the tail is masked only at the end.
        if self.written >= LOG_PART {
            self.tail.push(&std::mem::take(&mut self.held));
            self.tail.push(chunk);
            return Ok(());
        }
        let mut head = Vec::new();
        self.secrets.mask_stream(&mut self.held, chunk, &mut head);
        self.written += head.len();
        if head.is_empty() {
            return Ok(());
        }
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(File::create(&self.path)?),
        };
        file.write_all(&head)
    }

    /// Returns the file, if the process printed anything.
    pub fn finish(mut self) -> io::Result<Option<PathBuf>> {
        self.write(&[])?;
        let Some(mut file) = self.file else { return Ok(None) };
        let mut tail = &self.secrets.mask_bytes(self.tail.bytes())[..];
        let mut omitted = self.tail.seen - self.tail.bytes().len() as u64;
        if omitted > 0 {
            let edge = CUT_EDGE.min(tail.len());
            tail = &tail[edge..];
            omitted += edge as u64;
            write!(file, "\n[wavegate left out {omitted} bytes here]\n")?;
        }
        file.write_all(tail)?;
        Ok(Some(self.path))
    }
}
