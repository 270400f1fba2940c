//! Another revision's config and manifests, written out without touching the checkout.

use std::path::{Component, Path, PathBuf};

use crate::error::{Error, Result};
use crate::git;
use crate::manifest;
use crate::model::{portable, without_dots};

const SYMBOLIC_LINK: &str = "120000";

pub struct Revision {
    /// The top of the working tree.
    pub root: PathBuf,
    commit: String,
}

impl Revision {
    /// Finds `name` in the repository around `folder`, fetching it if the checkout lacks it.
    pub fn find(folder: &Path, name: &str) -> Result<Self> {
        let find = || {
            let root = git::root(folder)?;
            Ok(Self { commit: git::resolve(&root, name)?, root })
        };
        find().map_err(|why: String| {
            Error::input(format!(
                "`{name}` is no folder, and no revision that git can find or fetch: {why}"
            ))
            .help("fetch it first, or pass a folder that holds the other version")
        })
    }

    /// Writes the manifests at or under `paths`, which start from the root, into `target`.
    pub fn export(&self, paths: &[PathBuf], target: &Path) -> Result<()> {
        let failed = |why| Error::input(format!("cannot read commit {}: {why}", self.commit));
        let listing =
            git::bytes(&self.root, &["ls-tree", "-r", "-z", &self.commit]).map_err(failed)?;
        for record in String::from_utf8_lossy(&listing).split_terminator('\0') {
            let Some(entry) = TreeEntry::parse(record) else { continue };
            if !entry.path.components().all(|part| matches!(part, Component::Normal(_))) {
                continue;
            }
            if entry.kind == "commit" {
                self.export_submodule(entry.path, entry.object, paths, target)?;
            } else if entry.kind == "blob" && manifest::is_read_for(paths, entry.path) {
                let mut content =
                    git::bytes(&self.root, &["cat-file", "blob", entry.object]).map_err(failed)?;
                if entry.mode == SYMBOLIC_LINK {
                    content = self.follow(entry.path, &String::from_utf8_lossy(&content))?;
                }
                let file = target.join(entry.path);
                std::fs::create_dir_all(file.with_file_name(""))
                    .and_then(|()| std::fs::write(&file, content))
                    .map_err(|cause| Error::writing(&file, cause))?;
            }
        }
        Ok(())
    }

    /// The content of the file that a link names, as this commit has it.
    fn follow(&self, link: &Path, to: &str) -> Result<Vec<u8>> {
        let object =
            format!("{}:{}", self.commit, portable(&without_dots(&link.with_file_name(to))));
        git::bytes(&self.root, &["cat-file", "blob", &object]).map_err(|_| {
            Error::input(format!("cannot follow the link {} in the base", link.display()))
                .help("name the manifests by their real path")
        })
    }

    fn export_submodule(
        &self,
        at: &Path,
        commit: &str,
        paths: &[PathBuf],
        target: &Path,
    ) -> Result<()> {
        let paths = paths_within(at, paths);
        if paths.is_empty() {
            return Ok(());
        }
        let root = self.root.join(at);
        let checked_out = root.join(".git").exists();
        let commit_there = if checked_out {
            git::resolve(&root, commit)
        } else {
            Err("it is not checked out".into())
        };
        let commit = commit_there.map_err(|why| {
            Error::input(format!(
                "cannot follow submodule {} to its commit {commit}: {why}",
                at.display()
            ))
            .help("check the submodule out, with access to its origin")
        })?;
        Self { root, commit }.export(&paths, &target.join(at))
    }
}

/// One record of `git ls-tree`: `MODE KIND OBJECT`, a tab, and the path.
struct TreeEntry<'a> {
    mode: &'a str,
    kind: &'a str,
    object: &'a str,
    path: &'a Path,
}

impl<'a> TreeEntry<'a> {
    fn parse(record: &'a str) -> Option<Self> {
        let (mode, rest) = record.split_once(' ')?;
        let (kind, rest) = rest.split_once(' ')?;
        let (object, path) = rest.split_once('\t')?;
        Some(Self { mode, kind, object, path: Path::new(path) })
    }
}

/// What `paths` ask of a submodule, from its own root. An empty path asks for all of it.
fn paths_within(submodule: &Path, paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut within = Vec::new();
    for path in paths {
        if let Ok(inside) = path.strip_prefix(submodule) {
            within.push(inside.to_owned());
        } else if submodule.starts_with(path) {
            within.push(PathBuf::new());
        }
    }
    within
}
