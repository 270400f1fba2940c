//! The JSON files that we store, each of which says its format.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use serde_json::Value;

use crate::error::{Error, Result};
use crate::model::FORMAT;

const MAX_BYTES: u64 = 1 << 30;
const TOO_LARGE: &str = "it is over the limit of 1 GiB";

/// Milliseconds since 1970.
pub fn timestamp(time: SystemTime) -> u64 {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

/// `newest` is the newest format of such a file that can be read.
pub fn check_format(path: &Path, format: u32, newest: u32) -> Result<()> {
    if format <= newest {
        return Ok(());
    }
    Err(Error::reading(path, format!("it has format {format}, and this wavegate reads {newest}"))
        .help("use the wavegate that wrote it, or a newer one"))
}

/// `upgrade` is given a file of an older format, and makes it one of the newest.
pub fn read<T: DeserializeOwned>(path: &Path, what: &str, upgrade: fn(&mut Value)) -> Result<T> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }

    let unreadable = |cause| Error::reading(path, cause);
    if path.metadata().map_err(unreadable)?.len() > MAX_BYTES {
        return Err(Error::reading(path, TOO_LARGE));
    }
    // A shell's `>` may have written it, and PowerShell's writes UTF-16.
    let text = super::text::open(path).and_then(std::io::read_to_string).map_err(unreadable)?;
    let foreign =
        |cause| Error::reading(path, format!("it is not a whole wavegate {what}: {cause}"));
    let Versioned { format } = serde_json::from_str(&text).map_err(foreign)?;
    check_format(path, format, FORMAT)?;
    if format == FORMAT {
        return serde_json::from_str(&text).map_err(foreign);
    }
    let mut older = serde_json::from_str(&text).map_err(foreign)?;
    upgrade(&mut older);
    serde_json::from_value(older).map_err(foreign)
}

/// Replaces the file in one step, so that no reader sees half of it.
pub fn write(path: &Path, value: &impl Serialize) -> Result<()> {
    let write = || -> std::io::Result<()> {
        let folder = std::path::absolute(path)?.with_file_name("");
        std::fs::create_dir_all(&folder)?;
        // Created the usual way, because a temporary file's permissions would hide it from others.
        let file =
            tempfile::Builder::new().make_in(folder, |name| std::fs::File::create_new(name))?;
        let mut writer = BufWriter::new(file);
        serde_json::to_writer(&mut writer, value)?;
        writer.write_all(b"\n")?;
        let file = writer.into_inner()?;
        if file.as_file().metadata()?.len() > MAX_BYTES {
            return Err(std::io::Error::other(TOO_LARGE));
        }
        file.persist(path)?;
        Ok(())
    };
    write().map_err(|cause| Error::writing(path, cause))
}
