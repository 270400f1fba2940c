//! Another revision's config and manifests, written out without touching the checkout.

use std::path::{Component, Path, PathBuf};

use crate::error::{Error, Result};
use crate::git;
use crate::manifest::{COMPANIONS, Format};
use crate::model::portable;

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
            let root = git::text(folder, &["rev-parse", "--show-toplevel"])?;
            let root = dunce::canonicalize(root).map_err(|cause| cause.to_string())?;
            Ok(Self { commit: resolve(&root, name)?, root })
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
            } else if entry.kind == "blob" && is_wanted(entry.path, paths) {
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
        let commit_there =
            if checked_out { resolve(&root, commit) } else { Err("it is not checked out".into()) };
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

/// By the text alone, since the folders do not exist yet.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}

fn is_wanted(file: &Path, paths: &[PathBuf]) -> bool {
    let is_companion = COMPANIONS.iter().any(|name| file.ends_with(name));
    paths.iter().any(|path| {
        let is_manifest_beneath = file.starts_with(path) && Format::of(file).is_some();
        let lies_above = file.parent().is_some_and(|folder| path.starts_with(folder));
        file == path || is_manifest_beneath || (is_companion && lies_above)
    })
}

/// The commit that `name` stands for, fetched if need be.
fn resolve(root: &Path, name: &str) -> Result<String, String> {
    match find_commit(root, name) {
        Ok(commit) => Ok(commit),
        // With these, a fetch would write to the repository's own refs.
        Err(why) if name.contains([':', '+', '*']) => Err(why),
        Err(_) => fetch_commit(root, name),
    }
}

fn find_commit(root: &Path, name: &str) -> Result<String, String> {
    git::text(root, &["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")])
}

fn fetch_commit(root: &Path, name: &str) -> Result<String, String> {
    let is_shallow = git::text(root, &["rev-parse", "--is-shallow-repository"])? == "true";
    let names_ancestor = name.contains(['~', '^']);
    let mut fetch = vec!["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
    if is_shallow && names_ancestor {
        fetch.extend(["--deepen=50", "origin"]);
        git::bytes(root, &fetch)?;
        return find_commit(root, name);
    }
    if is_shallow {
        fetch.push("--depth=1");
    }
    fetch.extend(["--end-of-options", "origin", name.strip_prefix("origin/").unwrap_or(name)]);
    git::bytes(root, &fetch)?;
    find_commit(root, "FETCH_HEAD")
}
