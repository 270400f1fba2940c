//! What a shard's tests are built from, by content, so that a resume cannot mix two builds.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use futures_util::StreamExt;
use futures_util::stream::iter;

use super::workload::Workload;
use crate::framework::{is_code, starts_as_a_script};
use crate::input::text;
use crate::journal::Event;
use crate::model::portable;
use crate::process::{Command, libraries};

/// How many files are looked into at a time.
const AT_A_TIME: usize = 8;
/// How much of a digest is kept. Nobody here is trying to forge one.
const BYTES_KEPT: usize = 12;

/// A digest for each file, and for each tree's entries.
pub async fn digests(workload: &Workload<'_>) -> BTreeMap<String, String> {
    let mut files = BTreeSet::new();
    let mut programs = HashSet::new();
    for command in workload.commands() {
        for program in code_of(&command) {
            files.insert(program.clone());
            let library_path = ["LD_LIBRARY_PATH", "LD_PRELOAD", "PATH"];
            let mut loading = Command { program, ..command.without_args() };
            loading.env.retain(|(name, _)| library_path.contains(&name.as_str()));
            programs.insert(loading);
        }
    }
    let mut linked = iter(&programs).map(libraries).buffer_unordered(AT_A_TIME);
    while let Some(found) = linked.next().await {
        files.extend(found.unwrap_or_default());
    }

    let mut digests = BTreeMap::<String, String>::new();
    for binary in workload.binaries() {
        let sources = binary.framework.sources();
        if !sources.is_empty() {
            let all = tokio::task::spawn_blocking(move || digest_of_all(&sources));
            let name = format!("the code of suite {}", binary.listing.suite);
            let earlier = digests.remove(&name).unwrap_or_default();
            digests.insert(name, earlier + &all.await.expect("reading does not panic"));
        }
        let entries = binary.framework.fingerprints();
        if binary.listing.part.is_none() && !entries.is_empty() {
            let mut hasher = DefaultHasher::new();
            entries.hash(&mut hasher);
            let tree =
                format!("the tree {} of suite {}", binary.listing.binary, binary.listing.suite);
            digests.insert(tree, format!("{:x}", hasher.finish()));
        }
    }
    let read =
        |file: PathBuf| tokio::task::spawn_blocking(move || Some((name_of(&file), digest(&file)?)));
    let mut read = iter(files).map(read).buffer_unordered(AT_A_TIME);
    while let Some(file) = read.next().await {
        digests.extend(file.expect("reading does not panic"));
    }
    digests
}

/// The first thing that an earlier session's tests were built from, and that is different or gone.
pub fn first_change<'e>(now: &BTreeMap<String, String>, earlier: &'e [Event]) -> Option<&'e str> {
    let builds = earlier.iter().filter_map(|event| match event {
        Event::Built(digests) => Some(digests),
        _ => None,
    });
    let (name, _) = builds.flatten().find(|&(name, digest)| now.get(name) != Some(digest))?;
    Some(name)
}

/// Its program, and the programs, scripts and libraries that its arguments or a launcher script name.
fn code_of(command: &Command) -> Vec<PathBuf> {
    let dir = command.dir.clone().unwrap_or_default();
    let named = command.args.iter().map(|arg| dir.join(arg));
    let mut code = vec![command.program.clone()];
    code.extend(named.filter(|path| is_code(path)));

    let mut words =
        Vec::from_iter(command.args.iter().map(|arg| arg.to_string_lossy().into_owned()));
    let mut folders = BTreeSet::from([dir]);
    for script in code.iter().filter(|path| starts_as_a_script(path)) {
        words.extend(text::read(script));
        folders.insert(script.with_file_name(""));
    }
    let is_between_paths = |c: char| c.is_whitespace() || "\"'`;&|()<>{}=".contains(c);
    let words = words.iter().flat_map(|text| text.split(is_between_paths));
    for word in words.filter(|word| word.contains('/')).collect::<BTreeSet<&str>>() {
        // As in `"$(dirname "$0")"/test`.
        let places = folders.iter().map(|folder| folder.join(word.trim_start_matches('/')));
        code.extend(places.chain([word.into()]).find(|path| is_code(path)));
    }
    code
}

/// From the working directory, which another machine may have elsewhere.
fn name_of(file: &Path) -> String {
    let file: PathBuf = file.components().collect();
    let here = std::env::current_dir().unwrap_or_default();
    portable(file.strip_prefix(here).unwrap_or(&file))
}

/// One for them all, so that a file which is added counts too. Their paths may be temporary.
fn digest_of_all(files: &[PathBuf]) -> String {
    let each = BTreeSet::from_iter(files.iter().filter_map(|file| digest(file)));
    hex::encode(&blake3::hash(String::from_iter(each).as_bytes()).as_bytes()[..BYTES_KEPT])
}

fn digest(file: &Path) -> Option<String> {
    let mut hasher = blake3::Hasher::new();
    hasher.update_reader(crate::input::file::open_regular(file).ok()?).ok()?;
    Some(hex::encode(&hasher.finalize().as_bytes()[..BYTES_KEPT]))
}
