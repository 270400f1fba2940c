//! Finding a suite's binaries without running anything, because helpers sit among them.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use regex::Regex;
use walkdir::WalkDir;

use crate::model::Kind;

const SIGNATURES: [(&str, Kind); 7] = [
    ("--libidentify", Kind::Catch2),
    ("libCatch2", Kind::Catch2),
    ("Catch2.dll", Kind::Catch2),
    ("gtest_list_tests", Kind::Gtest),
    ("libgtest", Kind::Gtest),
    ("gtest.dll", Kind::Gtest),
    ("The OpenCL Testing Module", Kind::Ocltst),
];

/// The binaries that a file, folder or glob stands for. Those that it promises are included
/// whether or not they exist, so that a missing one is noticed.
pub fn locate(setting: &Path, kind: Kind) -> Vec<PathBuf> {
    let literal = with_suffix(setting);
    if literal.is_dir() && kind != Kind::Ctest {
        return in_folder(&literal, kind);
    }
    let pattern = setting.to_string_lossy();
    if literal.exists() || !pattern.contains(['*', '?', '[']) {
        return vec![literal];
    }
    let matches = [pattern.to_string(), format!("{pattern}.exe")]
        .into_iter()
        .flat_map(|pattern| glob::glob(&pattern).into_iter().flatten().flatten());
    let binaries = matches.flat_map(|path| match path.is_dir() {
        true if kind == Kind::Ctest => vec![path],
        true => in_folder(&path, kind),
        false => Vec::from_iter(could_be(&path, kind).then_some(path)),
    });
    BTreeSet::from_iter(binaries).into_iter().collect()
}

/// A dangling link or an empty executable is what a broken download leaves of a binary.
fn could_be(path: &Path, kind: Kind) -> bool {
    let is_remnant = || match path.metadata() {
        Ok(file) => file.len() == 0 && which::which(path).is_ok(),
        Err(_) => path.extension().is_none_or(|extension| extension == "exe"),
    };
    recognise(path).map_or_else(is_remnant, |found| found == kind)
}

/// The framework whose signature a program holds.
pub fn recognise(path: &Path) -> Option<Kind> {
    static SEARCH: LazyLock<AhoCorasick> = LazyLock::new(|| {
        AhoCorasick::new(SIGNATURES.map(|(text, _)| text)).expect("the signatures are short")
    });
    let file = File::open(path).ok().filter(|_| is_program(path))?;
    let found = SEARCH.stream_find_iter(file).next()?.ok()?;
    Some(SIGNATURES[found.pattern()].1)
}

/// By content and name, not permission: artifacts lose their executable bits, and such a binary
/// must be reported rather than passed over.
fn is_program(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let library = name.contains(".so.")
        || [".so", ".dll", ".o", ".debug"].iter().any(|suffix| name.ends_with(suffix));
    let mut magic = [0; 4];
    let read =
        || File::open(path).and_then(|mut it| std::io::Read::read_exact(&mut it, &mut magic));
    !library
        && path.is_file()
        && { read }().is_ok()
        && (magic == *b"\x7fELF" || magic.starts_with(b"MZ") && name.ends_with(".exe"))
}

fn with_suffix(path: &Path) -> PathBuf {
    let bare = match path.extension().is_some_and(|it| it.eq_ignore_ascii_case("exe")) {
        true => path.with_extension(""),
        false => path.to_owned(),
    };
    let native = bare.with_added_extension(std::env::consts::EXE_EXTENSION);
    if native.is_file() { native } else { path.to_owned() }
}

fn in_folder(folder: &Path, kind: Kind) -> Vec<PathBuf> {
    let promised = named_by_ctest(folder);
    if !promised.is_empty() {
        let is_other_kind = |path: &PathBuf| recognise(path).is_some_and(|found| found != kind);
        return promised.into_iter().filter(|path| !is_other_kind(path)).collect();
    }
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    let files = walk.filter_entry(|entry| entry.file_name() != "CMakeFiles").flatten();
    files.map(walkdir::DirEntry::into_path).filter(|path| could_be(path, kind)).collect()
}

/// The programs for which an install has a `<program>-<hash>_include.cmake`. In a build tree such
/// files are named after targets and lie apart from the programs, so there signatures decide.
fn named_by_ctest(folder: &Path) -> BTreeSet<PathBuf> {
    static FRAGMENT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^(.+?)(-[0-9a-f]{6,}|\[\d+\])?_include\.cmake$").expect("a valid pattern")
    });
    if folder.join("CMakeFiles").is_dir() {
        return BTreeSet::new();
    }
    let files = [folder.to_owned(), folder.join("script")].map(fs::read_dir);
    let program = |file: fs::DirEntry| {
        Some(with_suffix(&folder.join(&FRAGMENT.captures(file.file_name().to_str()?)?[1])))
    };
    files.into_iter().flatten().flatten().flatten().filter_map(program).collect()
}
