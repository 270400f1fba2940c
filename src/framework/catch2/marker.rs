//! Watches a stream for hip-tests' skip marker.

use memchr::memmem;

pub const MARKER: &str = "HIP_SKIP_THIS_TEST";

/// Finds the marker wherever the chunks fall, and whatever an unfinished line has left before it.
pub struct Marker {
    /// Enough of the stream's end to hold the marker and the byte before it.
    recent: Vec<u8>,
    seen: bool,
    seen_beside_underscore: bool,
}

impl Default for Marker {
    fn default() -> Self {
        Self { recent: vec![b'\n'], seen: false, seen_beside_underscore: false }
    }
}

impl Marker {
    pub fn feed(&mut self, chunk: &[u8]) {
        self.recent.extend_from_slice(chunk);
        let recent = &self.recent;
        if recent.len() <= MARKER.len() {
            return;
        }
        for at in memmem::find_iter(recent, MARKER).filter(|&at| at > 0) {
            match (recent[at - 1], recent.get(at + MARKER.len())) {
                (_, None) => {}
                // It is part of a longer name.
                (b'_', Some(b'_')) => {}
                (b'_', _) | (_, Some(b'_')) => self.seen_beside_underscore = true,
                _ => self.seen = true,
            }
        }
        self.recent.drain(..self.recent.len() - MARKER.len() - 1);
    }

    /// Ends the stream.
    pub fn was_seen(mut self) -> bool {
        self.feed(b"\n");
        self.seen
    }

    /// Ends a stream in which tests' output runs together, so that an underscore on one side of
    /// the marker may be another test's.
    pub fn may_have_been_seen(mut self) -> bool {
        self.feed(b"\n");
        self.seen || self.seen_beside_underscore
    }
}

/// hip-tests prints why it skips just before the marker.
pub fn reason(output: &str) -> String {
    let before = output.split(MARKER).next().unwrap_or_default().trim_end();
    before.lines().last().unwrap_or(MARKER).trim().to_owned()
}
