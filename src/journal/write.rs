use std::fs::{File, OpenOptions};
use std::io::{self, BufWriter, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::event::Event;
use crate::error::{Error, Result};

pub struct Writer {
    path: PathBuf,
    file: BufWriter<File>,
}

impl Writer {
    /// Writes on after the first `length` bytes, which leaves out a torn last line.
    pub fn open(path: &Path, length: u64) -> Result<Self> {
        let file = open_at(path, length).map_err(|cause| Error::writing(path, cause))?;
        Ok(Self { path: path.to_owned(), file: BufWriter::with_capacity(1 << 16, file) })
    }

    pub fn write(&mut self, event: &Event) -> Result<()> {
        let unwritable = |cause| Error::writing(&self.path, cause);
        serde_json::to_writer(&mut self.file, event)
            .map_err(io::Error::from)
            .map_err(unwritable)?;
        self.file.write_all(b"\n").map_err(unwritable)
    }

    /// Hands what is written to the system, where it survives this process being killed.
    pub fn flush(&mut self) -> Result<()> {
        self.file.flush().map_err(|cause| Error::writing(&self.path, cause))
    }
}

fn open_at(path: &Path, length: u64) -> io::Result<File> {
    let mut file = OpenOptions::new().write(true).create(true).truncate(false).open(path)?;
    file.set_len(length)?;
    file.seek(SeekFrom::End(0))?;
    Ok(file)
}
