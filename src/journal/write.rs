use std::fs::OpenOptions;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use super::Event;
use crate::error::{Error, Result};

pub struct Writer {
    path: PathBuf,
    file: BufWriter<std::fs::File>,
}

impl Writer {
    /// Writes on after the first `length` bytes, which leaves out a torn last line.
    pub fn open(path: &Path, length: u64) -> Result<Self> {
        let open = || -> io::Result<_> {
            let mut file =
                OpenOptions::new().write(true).create(true).truncate(false).open(path)?;
            file.set_len(length)?;
            io::Seek::seek(&mut file, io::SeekFrom::End(0))?;
            Ok(BufWriter::with_capacity(1 << 16, file))
        };
        Ok(Self {
            path: path.to_owned(),
            file: open().map_err(|cause| Error::writing(path, cause))?,
        })
    }

    pub fn write(&mut self, event: &Event) -> Result<()> {
        let written = serde_json::to_writer(&mut self.file, event).map_err(io::Error::from);
        written
            .and_then(|()| self.file.write_all(b"\n"))
            .map_err(|it| Error::writing(&self.path, it))
    }

    /// Hands what is written to the system, where it survives this process being killed.
    pub fn flush(&mut self) -> Result<()> {
        self.file.flush().map_err(|cause| Error::writing(&self.path, cause))
    }
}
