//! Fetches a run's artifacts. A fork may have made them, so nothing in them is trusted.

use std::cell::Cell;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use futures_util::{StreamExt, stream};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Client, Context, Failure};
use crate::error::{self, Error};
use crate::input::stored;
use crate::journal::{self, Results};
use crate::model::Verdict;
use crate::review;

pub const GATE_FILE: &str = "gate.json";
const AT_ONCE: usize = 8;

// Each limit is of all artifacts together.
const MOST_DOWNLOADED: u64 = 4 << 30;
const MOST_UNPACKED: u64 = 1 << 30;
const MOST_FILES: usize = 10_000;

/// What a run's own gate said.
#[derive(Serialize, Deserialize)]
pub struct Gate {
    pub format: u32,
    pub verdict: Verdict,
}

impl Gate {
    pub fn verdict_in(folder: &Path) -> Option<Verdict> {
        let file = Results::files(&[folder.to_owned()], GATE_FILE).pop_first()?;
        Some(stored::read::<Self>(&file, "verdict", |_| {}).ok()?.verdict)
    }
}

/// In the order in which they are fetched.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Contents {
    /// All that the others hold, and the gate's verdict.
    Digest,
    Plan,
    Results,
    Review,
}

struct Artifact<'a> {
    id: u64,
    title: &'a str,
    contents: Contents,
    facts: &'a Value,
}

/// Unpacks the plans, journals and reviews of `name` into `folder`, and returns a note for each
/// artifact that could not be used.
pub async fn fetch(context: &Context, name: &str, folder: &Path) -> error::Result<Vec<String>> {
    let client = &Client::new(context)?;
    let run = context.run.as_deref().unwrap_or_default();
    let route = format!("{}/actions/runs/{run}/artifacts", client.repository);
    let listed = client.persist(async || client.list(&route, &[], "artifacts").await).await;
    let listed = listed
        .map_err(|why| Error::infrastructure(format!("cannot list the run's artifacts: {why}")))?;
    let own = listed.iter().filter_map(|facts| Artifact::of(facts, name, context.attempt));
    let (digest, mut others): (Vec<_>, Vec<_>) =
        own.partition(|it| it.contents == Contents::Digest);
    others.sort_by_key(|artifact| artifact.contents);

    let downloader = &Downloader { client, bytes_left: Cell::new(MOST_DOWNLOADED) };
    let mut unpacker = Unpacker { folder, files: 0, bytes_left: MOST_UNPACKED, has_a_plan: false };
    let mut notes = Vec::new();
    for artifacts in [digest, others].iter().filter(|artifacts| !artifacts.is_empty()) {
        let downloads = stream::iter(artifacts).map(async |it| (it, downloader.download(it).await));
        let mut downloads = downloads.buffered(AT_ONCE);
        while let Some((artifact, zip)) = downloads.next().await {
            let unpacked = match zip {
                Ok(zip) => unpacker.unpack(zip, artifact.contents).map_err(|it| it.to_string()),
                Err(failure) => Err(failure.to_string()),
            };
            if let Err(why) = unpacked {
                notes.push(format!("artifact {} could not be used: {why}", artifact.title));
            }
        }
        if notes.is_empty() {
            break;
        }
    }
    Ok(notes)
}

impl<'a> Artifact<'a> {
    fn of(facts: &'a Value, name: &str, attempt: u32) -> Option<Self> {
        let title = facts["name"].as_str()?;
        let contents = match title.strip_prefix(name)?.strip_prefix('@')?.split_once('@')? {
            ("digest", of_attempt) if of_attempt == attempt.to_string() => Contents::Digest,
            ("plan", _) => Contents::Plan,
            ("results", _) => Contents::Results,
            ("review", _) => Contents::Review,
            _ => return None,
        };
        Some(Self { id: facts["id"].as_u64()?, title, contents, facts })
    }
}

struct Downloader<'a> {
    client: &'a Client,
    bytes_left: Cell<u64>,
}

impl Downloader<'_> {
    async fn download(&self, artifact: &Artifact<'_>) -> Result<File, Failure> {
        let Artifact { id, facts, .. } = artifact;
        if facts["expired"] == true {
            return Err(Failure::Rejected("it has expired".into()));
        }
        if facts["size_in_bytes"].as_u64().is_some_and(|size| size > self.bytes_left.get()) {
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
    /// Then the copy that each shard's results hold is not needed.
    has_a_plan: bool,
}

impl Unpacker<'_> {
    /// Each file goes into a numbered folder under a name of ours, so no path in the archive is
    /// ever used and none can escape.
    fn unpack(&mut self, zip: File, contents: Contents) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(zip)?;
        for index in 0..archive.len() {
            let entry = archive.by_index(index)?;
            let Some(name) = known_file_name(entry.name_raw()) else { continue };
            if name == journal::PLAN_FILE && contents == Contents::Results && self.has_a_plan {
                continue;
            }
            let size = entry.size();
            self.files += 1;
            if size > self.bytes_left || self.files > MOST_FILES {
                return Err(io::Error::other(
                    "the artifacts unpack past the limit of 1 GiB or 10,000 files",
                ));
            }
            let folder = self.folder.join(self.files.to_string());
            fs::create_dir_all(&folder)?;
            // The declared size may be a lie, and a damaged file takes room too.
            self.bytes_left -= size;
            if let Err(cause) = copy_checked(entry, size, &folder.join(name)) {
                // What was written of it must not be read as evidence.
                fs::remove_dir_all(&folder)?;
                return Err(io::Error::other(format!("{name} cannot be unpacked: {cause}")));
            }
            self.has_a_plan |= contents == Contents::Plan;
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
    [journal::PLAN_FILE, journal::FILE, review::FILE, GATE_FILE]
        .into_iter()
        .find(|name| name.as_bytes() == file_name)
}
