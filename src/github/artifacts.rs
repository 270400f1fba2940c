//! Fetches another run's artifacts. A fork made them, so nothing in them is trusted.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use super::{Client, Context, Failure};
use crate::{journal, plan, review};

// Each limit is of all artifacts together.
const MOST_DOWNLOADED: u64 = 4 << 30;
const MOST_UNPACKED: u64 = 1 << 30;
const MOST_FILES: usize = 10_000;

/// Unpacks the plans, journals and reviews of `name` into `folder`, and returns a note for each
/// artifact that could not be used.
pub async fn fetch(
    client: &Client,
    context: &Context,
    name: &str,
    folder: &Path,
) -> Result<Vec<String>, Failure> {
    let route = format!("{}/actions", client.repository);
    let listing = format!("{route}/runs/{}/artifacts", context.run.as_deref().unwrap_or_default());
    let artifacts = client.persist(async || client.list(&listing, &[], "artifacts").await).await?;
    let mut unpacker = Unpacker { folder, files: 0, room: MOST_UNPACKED };
    let (room, mut notes) = (Cell::new(MOST_DOWNLOADED), Vec::new());
    for artifact in artifacts {
        let (Some(id), Some(title)) = (artifact["id"].as_u64(), artifact["name"].as_str()) else {
            continue;
        };
        if !["plan", "results", "review"]
            .iter()
            .any(|kind| title.starts_with(&format!("{name}@{kind}@")))
        {
            continue;
        }
        let zip = format!("{route}/artifacts/{id}/zip");
        let unpacked = match artifact["size_in_bytes"].as_u64() {
            _ if artifact["expired"] == true => Err(Failure::Rejected("it has expired".into())),
            Some(size) if size > room.get() => Err(too_large()),
            _ => client.persist(async || download(client, &zip, &room).await).await,
        };
        let unpacked = unpacked.map_err(|failure| failure.to_string());
        if let Err(why) =
            unpacked.and_then(|file| unpacker.unpack(file).map_err(|it| it.to_string()))
        {
            notes.push(format!("artifact {title} could not be used: {why}"));
        }
    }
    Ok(notes)
}

fn too_large() -> Failure {
    Failure::Rejected("the artifacts are over the limit of 4 GiB".to_owned())
}

async fn download(client: &Client, route: &str, room: &Cell<u64>) -> Result<File, Failure> {
    let unwritable = |error: io::Error| Failure::Rejected(error.to_string());
    let mut response = client.stream(route).await?;
    let mut file = tempfile::tempfile().map_err(unwritable)?;
    while let Some(chunk) =
        response.chunk().await.map_err(|it| Failure::transport(it.without_url()))?
    {
        room.set(room.get().checked_sub(chunk.len() as u64).ok_or_else(too_large)?);
        file.write_all(&chunk).map_err(unwritable)?;
    }
    Ok(file)
}

struct Unpacker<'a> {
    folder: &'a Path,
    files: usize,
    room: u64,
}

impl Unpacker<'_> {
    /// Each file goes into a numbered folder under a name of ours, so no path in the archive is
    /// ever used and none can escape.
    fn unpack(&mut self, zip: File) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(zip)?;
        for index in 0..archive.len() {
            let entry = archive.by_index(index)?;
            let last = entry.name_raw().rsplit(|byte| b"/\\".contains(byte)).next();
            let known = [plan::FILE, journal::FILE, review::FILE];
            let Some(name) = known.into_iter().find(|name| Some(name.as_bytes()) == last) else {
                continue;
            };
            self.files += 1;
            let over =
                || io::Error::other("the artifacts unpack past the limit of 1 GiB or 10,000 files");
            if entry.size() > self.room || self.files > MOST_FILES {
                return Err(over());
            }
            let folder = self.folder.join(self.files.to_string());
            fs::create_dir(&folder)?;
            // The declared size may be a lie, and a damaged file takes room too.
            let size = entry.size();
            self.room -= size;
            io::copy(&mut entry.take(size), &mut File::create(folder.join(name))?)?;
        }
        Ok(())
    }
}
