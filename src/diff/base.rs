//! The version that a change is compared with, from a folder or a git revision.

use std::path::{Path, PathBuf};

use super::revision::Revision;
use crate::config::{Config, Suite};
use crate::error::{Error, Result};
use crate::expected;
use crate::input::Variables;
use crate::model::without_dots;
use crate::process::scratch_folder;
use crate::project::{Files, Project, Source, from_here};

/// What `head` is in `base`. `None` if that had no config or manifests yet.
pub fn load(head: &Source, base: &str) -> Result<Option<Project>> {
    let scratch = scratch_folder()?;
    let files = if Path::new(base).is_dir() {
        Some(in_folder(&head.files, Path::new(base))?)
    } else {
        in_revision(head, base, scratch.path())?
    };
    let Some(files) = files else { return Ok(None) };
    let source = Source { files, overrides: head.overrides.clone() };
    source.project().map(Some).map_err(|error| {
        let scratch_prefix = scratch.path().join("").display().to_string();
        Error::input(format!("in the base, {}", error.to_string().replace(&scratch_prefix, "")))
    })
}

fn in_folder(head: &Files, folder: &Path) -> Result<Files> {
    match head {
        Files::Config(file) => counterpart(file, folder)
            .map(Files::Config)
            .ok_or_else(|| Error::input(format!("{} has no {}", folder.display(), file.display()))),
        Files::Paths { manifests, binaries } => {
            let in_base = |path: &PathBuf| counterpart(path, folder).unwrap_or(folder.to_owned());
            let manifests = manifests.iter().map(in_base).collect();
            Ok(Files::Paths { manifests, binaries: binaries.clone() })
        }
    }
}

/// `folder` stands for the working directory, or else for the one that holds `path`.
fn counterpart(path: &Path, folder: &Path) -> Option<PathBuf> {
    let mirrored = folder.join(from_here(path));
    if mirrored.starts_with(folder) && mirrored.exists() {
        return Some(mirrored);
    }
    let by_name = folder.join(path.file_name()?);
    by_name.is_file().then_some(by_name)
}

/// Writes the revision's files into `target`.
fn in_revision(head: &Source, name: &str, target: &Path) -> Result<Option<Files>> {
    let revision = Revision::find(Path::new("."), name)?;
    match &head.files {
        Files::Paths { manifests, binaries } => {
            let manifests = export(&revision, manifests, target)?;
            if manifests.is_empty() {
                return Ok(None);
            }
            Ok(Some(Files::Paths { manifests, binaries: binaries.clone() }))
        }
        Files::Config(file) => {
            let Some(file) = export(&revision, std::slice::from_ref(file), target)?.pop() else {
                return Ok(None);
            };
            let base = Source { files: Files::Config(file), overrides: head.overrides.clone() };
            // A config that cannot be read is reported when it is loaded again.
            if let Ok(config) = base.config() {
                revision.export(&files_of(&config, target), target)?;
            }
            Ok(Some(base.files))
        }
    }
}

/// Returns the copies of those `paths` that the revision has.
fn export(revision: &Revision, paths: &[PathBuf], target: &Path) -> Result<Vec<PathBuf>> {
    let mut from_root = Vec::new();
    for path in paths {
        let whole = dunce::canonicalize(path).map_err(|cause| Error::reading(path, cause))?;
        let Ok(inside) = whole.strip_prefix(&revision.root) else {
            return Err(Error::input(format!("{} is outside this repository", path.display())));
        };
        from_root.push(inside.to_owned());
    }
    revision.export(&from_root, target)?;
    Ok(from_root.iter().map(|path| target.join(path)).filter(|copy| copy.exists()).collect())
}

/// The manifests and expected results that a config names inside `root`, from there.
fn files_of(config: &Config, root: &Path) -> Vec<PathBuf> {
    let variables = Variables::new(&config.dir);
    let manifests = config.suites.iter().flat_map(Suite::manifests);
    let mut paths = Vec::from_iter(manifests.filter_map(|setting| variables.path(setting).ok()));
    if let Some(folder) = &config.expected {
        paths.extend(config.runners.iter().map(|runner| expected::path_of(folder, &runner.name)));
    }
    paths.iter().filter_map(|path| path.strip_prefix(root).ok()).map(without_dots).collect()
}
