//! Fetches another run's artifacts. A fork made them, so nothing in them is trusted.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use serde_json::Value;

use super::{Client, Context, Failure};
use crate::error::{self, Error};
use crate::{journal, review};

// Each limit is of all artifacts together.
const MOST_DOWNLOADED: u64 = 4 << 30;
const MOST_UNPACKED: u64 = 1 << 30;
const MOST_FILES: usize = 10_000;

/// Unpacks the plans, journals and reviews of `name` into `folder`, and returns a note for each
/// artifact that could not be used.
pub async fn fetch(context: &Context, name: &str, folder: &Path) -> error::Result<Vec<String>> {
    let client = &Client::new(context)?;
    let run = context.run.as_deref().unwrap_or_default();
    let route = format!("{}/actions/runs/{run}/artifacts", client.repository);
    let artifacts = client.persist(async || client.list(&route, &[], "artifacts").await).await;
    let artifacts = artifacts
        .map_err(|why| Error::infrastructure(format!("cannot list the run's artifacts: {why}")))?;
    let downloader = Downloader { client, bytes_left: Cell::new(MOST_DOWNLOADED) };
    let mut unpacker = Unpacker { folder, files: 0, bytes_left: MOST_UNPACKED };
    let mut notes = Vec::new();
    for artifact in artifacts {
        let (Some(id), Some(title)) = (artifact["id"].as_u64(), artifact["name"].as_str()) else {
            continue;
        };
        if !belongs_to(name, title) {
            continue;
        }
        let unpacked = match downloader.download(id, &artifact).await {
            Ok(zip) => unpacker.unpack(zip).map_err(|error| error.to_string()),
            Err(failure) => Err(failure.to_string()),
        };
        if let Err(why) = unpacked {
            notes.push(format!("artifact {title} could not be used: {why}"));
        }
    }
    Ok(notes)
}

fn belongs_to(name: &str, artifact_title: &str) -> bool {
    let kinds = ["plan", "results", "review"];
    kinds.iter().any(|kind| artifact_title.starts_with(&format!("{name}@{kind}@")))
}

struct Downloader<'a> {
    client: &'a Client,
    bytes_left: Cell<u64>,
}

impl Downloader<'_> {
    async fn download(&self, id: u64, artifact: &Value) -> Result<File, Failure> {
        if artifact["expired"] == true {
            return Err(Failure::Rejected("it has expired".into()));
        }
        if artifact["size_in_bytes"].as_u64().is_some_and(|size| size > self.bytes_left.get()) {
            return Err(too_large());
        }
        let route = format!("{}/actions/artifacts/{id}/zip", self.client.repository);
        self.client.persist(async || self.try_download(&route).await).await
    }

    async fn try_download(&self, route: &str) -> Result<File, Failure> {
        let unwritable = |error: io::Error| Failure::Rejected(error.to_string());
        let interrupted = |error: reqwest::Error| Failure::transport(error.without_url());
        let mut response = self.client.stream(route).await?;
        let mut file = tempfile::tempfile().map_err(unwritable)?;
        while let Some(chunk) = response.chunk().await.map_err(interrupted)? {
            let Some(bytes_left) = self.bytes_left.get().checked_sub(chunk.len() as u64) else {
                return Err(too_large());
            };
            self.bytes_left.set(bytes_left);
            file.write_all(&chunk).map_err(unwritable)?;
        }
        Ok(file)
    }
}

fn too_large() -> Failure {
    Failure::Rejected("the artifacts are over the limit of 4 GiB".to_owned())
}

struct Unpacker<'a> {
    folder: &'a Path,
    files: usize,
    bytes_left: u64,
}

impl Unpacker<'_> {
    /// Each file goes into a numbered folder under a name of ours, so no path in the archive is
    /// ever used and none can escape.
    fn unpack(&mut self, zip: File) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(zip)?;
        for index in 0..archive.len() {
            let entry = archive.by_index(index)?;
            let Some(name) = known_file_name(entry.name_raw()) else { continue };
            let size = entry.size();
            self.files += 1;
            if size > self.bytes_left || self.files > MOST_FILES {
                return Err(io::Error::other(
                    "the artifacts unpack past the limit of 1 GiB or 10,000 files",
                ));
            }
            let folder = self.folder.join(self.files.to_string());
            fs::create_dir(&folder)?;
            // The declared size may be a lie, and a damaged file takes room too.
            self.bytes_left -= size;
            if let Err(cause) = copy_checked(entry, size, &folder.join(name)) {
                // What was written of it must not be read as evidence.
                fs::remove_dir_all(&folder)?;
                return Err(io::Error::other(format!("{name} cannot be unpacked: {cause}")));
            }
        }
        Ok(())
    }
}

/// `zip` compares an entry's checksum only on a read past its end, so one more byte is asked for.
fn copy_checked(entry: impl Read, declared_size: u64, target: &Path) -> io::Result<()> {
    let copied = io::copy(&mut entry.take(declared_size + 1), &mut File::create(target)?)?;
    if copied != declared_size {
        return Err(io::Error::other("its size is not the declared one"));
    }
    Ok(())
}

/// The name that a path in an archive ends in, if it is one of our files'.
fn known_file_name(path: &[u8]) -> Option<&'static str> {
    let file_name = path.rsplit(|byte| b"/\\".contains(byte)).next()?;
    [journal::PLAN_FILE, journal::FILE, review::FILE]
        .into_iter()
        .find(|name| name.as_bytes() == file_name)
}
