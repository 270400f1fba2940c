//! Watches a stream for hip-tests' skip marker.

use memchr::memmem;

pub const MARKER: &str = "HIP_SKIP_THIS_TEST";

/// Finds the marker as a whole word, wherever the chunks fall.
pub struct Marker {
    recent: Vec<u8>,
    seen: bool,
}

impl Default for Marker {
    fn default() -> Self {
        Self { recent: vec![b'\n'], seen: false }
    }
}

impl Marker {
    pub fn feed(&mut self, chunk: &[u8]) {
        self.recent.extend_from_slice(chunk);
        let recent = &self.recent;
        if recent.len() <= MARKER.len() {
            return;
        }
        let parts =
            |at: usize| recent.get(at).is_some_and(|&b| !b.is_ascii_alphanumeric() && b != b'_');
        self.seen |= memmem::find_iter(recent, MARKER)
            .any(|at| at > 0 && parts(at - 1) && parts(at + MARKER.len()));
        self.recent.drain(..self.recent.len() - MARKER.len() - 1);
    }

    pub fn finish(mut self) -> bool {
        self.feed(b"\n");
        self.seen
    }
}

/// hip-tests prints why it skips just before the marker.
pub fn reason(output: &str) -> String {
    let before = output.split(MARKER).next().unwrap_or_default().trim_end();
    before.lines().last().unwrap_or(MARKER).trim().to_owned()
}
