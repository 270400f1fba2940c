//! Finding a suite's binaries without running anything, because helpers sit among them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fmt, fs};

use aho_corasick::AhoCorasick;
use regex::Regex;

use super::{Kind, Source, program};
use crate::input::file;

/// The binaries that a file, folder or glob stands for. Those that it promises are included
/// whether or not they exist, so that a missing one is noticed.
pub fn locate(setting: &Path, kind: Kind) -> Vec<PathBuf> {
    let literal = with_suffix(setting);
    if literal.is_dir() {
        return of_folder(literal, kind);
    }
    let pattern = setting.to_string_lossy();
    if literal.exists() || !pattern.contains(['*', '?', '[']) {
        return vec![literal];
    }
    let mut found = BTreeSet::new();
    for pattern in [pattern.to_string(), format!("{pattern}.exe")] {
        for path in glob::glob(&pattern).into_iter().flatten().flatten() {
            if path.is_dir() {
                found.extend(of_folder(path, kind));
            } else if could_be(&path, kind) {
                found.insert(path);
            }
        }
    }
    Vec::from_iter(found)
}

/// The framework whose signature a program holds.
pub fn recognise(path: &Path) -> Option<Kind> {
    static SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
        AhoCorasick::new(signatures().map(|(text, _)| text)).expect("the signatures are short")
    });
    let (_, kind) = signatures().nth(program::first_string(path, &SEARCH)?)?;
    Some(kind)
}

fn signatures() -> impl Iterator<Item = (&'static str, Kind)> {
    Kind::all().flat_map(|kind| {
        let signatures = match kind.source {
            Source::Programs { signatures } => signatures,
            _ => &[],
        };
        signatures.iter().map(move |&signature| (signature, kind))
    })
}

impl Kind {
    /// Whether a program holds this framework's signature.
    pub fn recognises(self, path: &Path) -> bool {
        recognise(path).is_some_and(|found| found.is(self))
    }
}

fn could_be(path: &Path, kind: Kind) -> bool {
    if let Source::Collected { .. } = kind.source {
        return true;
    }
    match recognise(path) {
        Some(found) => is_wanted(path, found, kind),
        None if is_remnant(path) => true,
        None => {
            file::pass_over(path, Unrecognised(path));
            false
        }
    }
}

fn is_wanted(path: &Path, found: Kind, wanted: Kind) -> bool {
    if !found.is(wanted) {
        file::pass_over(path, format_args!("it is of the kind {found}, not {wanted}"));
    }
    found.is(wanted)
}

/// Why `recognise` made nothing of a file. The file is looked at only if this is printed.
pub struct Unrecognised<'a>(pub &'a Path);

impl fmt::Display for Unrecognised<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match program::why_not_a_program(self.0) {
            Some(why) => f.write_str(&why),
            None => f.write_str(
                "it holds no test framework's signature, so it is taken for a helper; \
                 if it is a test binary, name that very file in `binaries`",
            ),
        }
    }
}

/// A dangling link or an empty executable is what a broken download leaves of a binary.
fn is_remnant(path: &Path) -> bool {
    match path.metadata() {
        Ok(file) => file.len() == 0 && which::which(path).is_ok(),
        Err(_) => path.extension().is_none_or(|extension| extension == "exe"),
    }
}

fn with_suffix(path: &Path) -> PathBuf {
    let has_exe = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("exe"));
    let bare = if has_exe { path.with_extension("") } else { path.to_owned() };
    let native = bare.with_added_extension(std::env::consts::EXE_EXTENSION);
    if native.is_file() { native } else { path.to_owned() }
}

fn of_folder(folder: PathBuf, kind: Kind) -> Vec<PathBuf> {
    if !matches!(kind.source, Source::Programs { .. }) {
        return vec![folder];
    }
    let mut found = Vec::new();
    search(&folder, kind, &mut found);
    found
}

/// In each folder, an install's CTest files say which programs are suites, or else signatures do.
fn search(folder: &Path, kind: Kind, found: &mut Vec<PathBuf>) {
    let promised = named_by_ctest(folder);
    let is_of_kind =
        |path: &&PathBuf| recognise(path).is_none_or(|found| is_wanted(path, found, kind));
    found.extend(promised.iter().filter(is_of_kind).cloned());
    for path in entries(folder) {
        let is_a_folder = path.is_dir();
        if is_a_folder && path.is_symlink() {
            file::pass_over(&path, "it is a link to a folder");
        } else if is_a_folder && path.ends_with("CMakeFiles") {
            file::pass_over(&path, "it holds CMake's own files");
        } else if is_a_folder {
            search(&path, kind, found);
        } else if promised.is_empty() {
            if could_be(&path, kind) {
                found.push(path);
            }
        } else if !promised.contains(&path) {
            file::pass_over(&path, "the folder's *_include.cmake files name other programs");
        }
    }
}

fn entries(folder: &Path) -> BTreeSet<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

/// The programs for which an install has a `<program>-<hash>_include.cmake`, or as in 2024 a
/// `<program>_include-<hash>.cmake`. In a build tree such files are named after targets and lie
/// apart from the programs, so they say nothing.
fn named_by_ctest(folder: &Path) -> BTreeSet<PathBuf> {
    static FRAGMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(.+?)(-[0-9a-f]{6,}|\[\d+\])?_include(-[0-9a-f]{6,})?\.cmake$")
            .expect("a valid pattern")
    });
    /// The script that the fragments of 2024 share.
    const SHARED_SCRIPT: &str = "catch_include.cmake";

    let mut programs = BTreeSet::new();
    if folder.join("CMakeFiles").is_dir() || folder.ends_with("script") {
        return programs;
    }
    for file in entries(folder).into_iter().chain(entries(&folder.join("script"))) {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        if let Some(parts) = FRAGMENT.captures(&name)
            && name != SHARED_SCRIPT
        {
            programs.insert(with_suffix(&folder.join(&parts[1])));
        }
    }
    programs
}
