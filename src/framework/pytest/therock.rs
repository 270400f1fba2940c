//! What TheRock's runner does for a pytest category file: where it starts pytest, what it collects,
//! and the words in braces that it fills in.

use std::path::{Path, PathBuf};

use indexmap::IndexSet;

use crate::framework::Setup;
use crate::model::{Arch, Category, OWN_ARCH, SKIP_ON_OWN_ARCH, portable};
use crate::process::Command;

const ROCM_PATH: &str = "{ROCM_PATH}";

pub struct Layout {
    /// What `test_paths` are relative to.
    pub root: PathBuf,
    pub to_collect: Vec<PathBuf>,
    pub notes: Vec<String>,
}

/// A test path may go on to name a class or a function.
fn file_of(test_path: &str) -> &str {
    test_path.split_once("::").map_or(test_path, |(file, _)| file)
}

impl Layout {
    pub fn of(setup: &Setup) -> Result<Self, String> {
        let root = root(setup)?;
        let mut narrowed = IndexSet::new();
        let mut notes = Vec::new();
        for written in test_paths(setup.own_categories.iter().copied()) {
            let path = root.join(file_of(written));
            let inside = setup.sources.iter().filter(|source| source.starts_with(&path));
            let mut shared = Vec::from_iter(inside.cloned());
            let is_there = path.exists();
            if is_there && setup.sources.iter().any(|source| path.starts_with(source)) {
                shared = vec![path];
            }
            if shared.is_empty() {
                let why = if is_there { "is outside `binaries`" } else { "is missing" };
                notes.push(format!("the test path {written} {why}, so none of it runs"));
            }
            narrowed.extend(shared);
        }
        // Their options are often those of a conftest.py, which pytest reads only if it is led there.
        let has_arguments = setup.own_categories.iter().any(|category| !category.args.is_empty());
        if !has_arguments {
            return Ok(Self { root, to_collect: setup.sources.to_vec(), notes });
        }
        if narrowed.is_empty() {
            return Err(notes.join("; "));
        }
        Ok(Self { root, to_collect: Vec::from_iter(narrowed), notes })
    }
}

fn test_paths<'a>(categories: impl Iterator<Item = &'a Category>) -> IndexSet<&'a str> {
    categories.flat_map(|category| &category.paths).map(|path| path.as_str()).collect()
}

/// The suite's `working-directory`; or else the nearest folder, from its `binaries` upwards, that
/// has one of the test paths.
fn root(setup: &Setup) -> Result<PathBuf, String> {
    if let Some(dir) = setup.working_directory {
        return Ok(dir.to_owned());
    }
    let paths = test_paths(setup.categories.iter());
    let has_one = |folder: &&Path| {
        let mut files = paths.iter().map(|path| file_of(path));
        folder.is_dir() && files.any(|file| folder.join(file).exists())
    };
    let first = &setup.sources[0];
    first.ancestors().find(has_one).map(Path::to_owned).ok_or_else(|| {
        format!("none of the `test_paths` is in {}, or in a folder above it", portable(first))
    })
}

/// In its arguments and variables.
pub fn fill_in(mut command: Command, arch: Option<&Arch>) -> Result<Command, String> {
    let rocm_path = command.variable("ROCM_PATH").map(|path| path.to_string_lossy().into_owned());
    for (placeholder, value, lack) in [
        (ROCM_PATH, rocm_path, "ROCM_PATH is not set"),
        (OWN_ARCH, arch.map(Arch::to_string), "no GPU is known; give the runner an `arch`"),
    ] {
        if let Some(value) = value {
            command = command.replacing(placeholder, &value);
        } else if command.words().any(|word| word.to_string_lossy().contains(placeholder)) {
            return Err(format!("its categories need {placeholder}, and {lack}"));
        }
    }
    Ok(command)
}

/// Adds the tags by which a category knows the markers `gfx942` and `skip-gfx942`, on such a card.
pub fn add_tags_for_the_card(markers: &mut Vec<String>, card: &Arch) {
    let names_it = |marker: &str| marker.parse().is_ok_and(|arch: Arch| arch.covers(card));
    if markers.iter().any(|marker| names_it(marker)) {
        markers.push(OWN_ARCH.to_owned());
    }
    if markers.iter().any(|marker| marker.strip_prefix("skip-").is_some_and(names_it)) {
        markers.push(SKIP_ON_OWN_ARCH.to_owned());
    }
}
