//! Whole lines from arbitrary chunks, in bounded memory.

/// Of a longer line only the end is kept, since that is where a verdict would be.
const LONGEST: usize = 64 << 10;

#[derive(Default)]
pub struct Lines {
    partial: Vec<u8>,
}

impl Lines {
    pub fn feed(&mut self, chunk: &[u8], mut each: impl FnMut(&str)) {
        let mut start = 0;
        for end in memchr::memchr_iter(b'\n', chunk) {
            self.keep(&chunk[start..end]);
            self.emit(&mut each);
            start = end + 1;
        }
        self.keep(&chunk[start..]);
    }

    /// Hands over a last line that lacks its newline.
    pub fn finish(&mut self, each: impl FnMut(&str)) {
        if !self.partial.is_empty() {
            self.emit(each);
        }
    }

    fn keep(&mut self, bytes: &[u8]) {
        self.partial.extend_from_slice(bytes);
        if self.partial.len() > 4 * LONGEST {
            self.partial.drain(..self.partial.len() - LONGEST);
        }
    }

    fn emit(&mut self, mut each: impl FnMut(&str)) {
        let line = &self.partial[self.partial.len().saturating_sub(LONGEST)..];
        each(String::from_utf8_lossy(line).trim_end_matches('\r'));
        self.partial.clear();
    }
}
