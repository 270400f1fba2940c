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
            let Some((about, path)) = record.split_once('\t') else { continue };
            let (about, path) = (about.split(' ').collect::<Vec<_>>(), Path::new(path));
            if !path.components().all(|part| matches!(part, Component::Normal(_))) {
                continue;
            }
            match about[..] {
                [_, "commit", commit] => self.export_submodule(path, commit, paths, target)?,
                [mode, "blob", blob] if is_wanted(path, paths) => {
                    let mut content =
                        git::bytes(&self.root, &["cat-file", "blob", blob]).map_err(failed)?;
                    if mode == SYMBOLIC_LINK {
                        content = self.follow(path, &String::from_utf8_lossy(&content))?;
                    }
                    let file = target.join(path);
                    std::fs::create_dir_all(file.with_file_name(""))
                        .and_then(|()| std::fs::write(&file, content))
                        .map_err(|cause| Error::writing(&file, cause))?;
                }
                _ => {}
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
        let inside = |path: &PathBuf| match path.strip_prefix(at) {
            Ok(inside) => Some(inside.to_owned()),
            Err(_) => at.starts_with(path).then(PathBuf::new),
        };
        let paths: Vec<_> = paths.iter().filter_map(inside).collect();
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
        file == path
            || file.starts_with(path) && Format::of(file).is_some()
            || is_companion && file.parent().is_some_and(|folder| path.starts_with(folder))
    })
}

fn resolve(root: &Path, name: &str) -> Result<String, String> {
    let parse = |name: &str| {
        git::text(
            root,
            &["rev-parse", "--verify", "--end-of-options", &format!("{name}^{{commit}}")],
        )
    };
    parse(name).or_else(|unknown| {
        // With these, a fetch would write to the repository's own refs.
        if name.contains([':', '+', '*']) {
            return Err(unknown);
        }
        let shallow = git::text(root, &["rev-parse", "--is-shallow-repository"])? == "true";
        let fetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
        if name.contains(['~', '^']) && shallow {
            git::bytes(root, &[&fetch[..], &["--deepen=50", "origin"]].concat())?;
            return parse(name);
        }
        let depth: &[&str] = if shallow { &["--depth=1"] } else { &[] };
        let remote = ["--end-of-options", "origin", name.strip_prefix("origin/").unwrap_or(name)];
        git::bytes(root, &[&fetch, depth, &remote].concat())?;
        parse("FETCH_HEAD")
    })
}
