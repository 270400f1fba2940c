//! Text files, within limits.

use std::io::{self, Read};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::file;
use crate::error::{Error, Result};
use crate::model::{Location, portable};

const MIB: usize = 1 << 20;
const MAX_FILE: usize = 64 * MIB;
pub const MAX_LINE: usize = MIB;

/// UTF-8 without a byte-order mark, from UTF-8 or marked UTF-16.
pub fn open(path: &Path) -> io::Result<impl Read + use<>> {
    let mut decoder = DecodeReaderBytesBuilder::new();
    Ok(decoder.utf8_passthru(true).strip_bom(true).build(file::open(path)?))
}

/// The whole of a hand-written file, with `\n` between its lines.
pub fn read(path: &Path) -> Result<String> {
    let bytes = read_bytes(path)?;
    let text = match String::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => text,
        _ => {
            return Err(Error::reading(path, "it is not UTF-8 text")
                .help("save it as UTF-8, or as UTF-16 with a byte-order mark"));
        }
    };
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    for (number, line) in (1..).zip(text.lines()) {
        if line.len() > MAX_LINE {
            return Err(Error::input("the line is over the limit of 1 MiB")
                .at(Location::new(portable(path), number))
                .help("check that it is the right file, or break the line"));
        }
    }
    Ok(text)
}

/// The same, for one that a test or a set-up has written.
pub fn read_regular(path: &Path) -> Result<String> {
    file::check_regular(path).map_err(|cause| Error::reading(path, cause))?;
    read(path)
}

fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    open(path)
        .and_then(|opened| opened.take(MAX_FILE as u64 + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::reading(path, cause))?;
    if bytes.len() > MAX_FILE {
        let cause = format!("it is over the limit of {} MiB", MAX_FILE / MIB);
        return Err(
            Error::reading(path, cause).help("check that it is the right file, or split it")
        );
    }
    Ok(bytes)
}

/// The comment at the end of `line` (from 1), or else the comment lines directly above it.
pub fn comment_for(lines: &[&str], line: u32) -> Option<String> {
    let (own, above) = lines.get(..line as usize)?.split_last()?;
    let comments = match own.split_once(" #") {
        Some((_, trailing)) => vec![trailing],
        None => comments_at_end(above),
    };
    let words: Vec<&str> = comments.iter().flat_map(|comment| comment.split_whitespace()).collect();
    if words.is_empty() { None } else { Some(words.join(" ")) }
}

/// The run of comment lines that `lines` ends with, each without its `#`.
fn comments_at_end<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let mut comments: Vec<&str> =
        lines.iter().rev().map_while(|line| line.trim_start().strip_prefix('#')).collect();
    comments.reverse();
    comments
}
