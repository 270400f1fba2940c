//! The files of a tree that nobody has described, and which of them are manifests.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::error::Result;
use crate::input::{file, text};
use crate::manifest::{Dialect, Format, dialect_of_categories};
use crate::model::ManifestKind;

/// Folders that hold other projects' code, or a tool's own files.
const FOREIGN: [&str; 6] =
    ["CMakeFiles", "_deps", "dist-packages", "node_modules", "site-packages", "target"];

pub struct Manifest {
    pub path: PathBuf,
    pub kind: ManifestKind,
    /// Whether it holds the categories of one library's tests.
    pub is_of_a_library: bool,
}

pub fn files_in(root: &Path) -> Vec<PathBuf> {
    let walk = WalkDir::new(root).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|entry| entry.depth() == 0 || is_worth_a_look(entry)).flatten();
    entries.map(DirEntry::into_path).filter(|path| path.is_file()).collect()
}

fn is_worth_a_look(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let why_not = if name.starts_with('.') {
        "it is hidden"
    } else if FOREIGN.contains(&&*name) {
        "such a folder holds other projects' code or a tool's own files"
    } else if entry.path_is_symlink() && entry.path().is_dir() {
        "it is a link to a folder"
    } else {
        return true;
    };
    file::pass_over(entry.path(), why_not);
    false
}

/// Among files that are mostly something else.
pub fn manifests_among(files: &[PathBuf]) -> Result<Vec<Manifest>> {
    let mut useful = Vec::new();
    for path in files.iter().filter(|path| Format::of(path).is_some()) {
        if !looks_like_manifest(path) {
            file::pass_over(path, "it has none of a manifest's keys");
        } else if dialect_of_categories(path) == Some(Dialect::Ctest) {
            file::pass_over(path, "its categories are labels in the CTest tree already");
        } else {
            useful.push(path.clone());
        }
    }
    classify(useful)
}

pub fn classify(files: Vec<PathBuf>) -> Result<Vec<Manifest>> {
    let mut manifests = Vec::new();
    for path in files {
        let dialect = dialect_of_categories(&path);
        let (kind, is_of_a_library) = if Format::of(&path) == Some(Format::Exclude) {
            (ManifestKind::Exclusions, false)
        } else if dialect == Some(Dialect::Pytest) {
            (ManifestKind::PytestCategories, true)
        } else if dialect == Some(Dialect::Catch2) {
            (ManifestKind::HipGroups, true)
        } else if has_patterns(&text::read(&path)?) {
            (ManifestKind::Categories, true)
        } else {
            (ManifestKind::HipGroups, false)
        };
        manifests.push(Manifest { path, kind, is_of_a_library });
    }
    Ok(manifests)
}

/// What tells GoogleTest's categories from HIP's tiers.
fn has_patterns(text: &str) -> bool {
    let written = text.lines().filter_map(|line| line.split('#').next());
    let mut written = written.map(str::to_lowercase);
    written.any(|line| line.contains("test_patterns") || line.contains("test_yaml"))
}

fn looks_like_manifest(file: &Path) -> bool {
    let text = || text::read(file).unwrap_or_default();
    match Format::of(file) {
        Some(Format::Yaml) => {
            let text = text();
            let signs = ["level", "disabled", "unsupported", "tags", ": *"];
            let has_entries = signs.iter().any(|sign| text.contains(sign));
            has_top_key(&text, "test_categories") || has_top_key(&text, &stem(file)) && has_entries
        }
        Some(Format::Legacy) => text().contains("DisabledTests"),
        Some(Format::Exclude) => stem(file).starts_with("ocl"),
        None => false,
    }
}

/// At the start of a line, or first inside the braces of a whole document.
fn has_top_key(text: &str, key: &str) -> bool {
    let starts_with_key = |text: &str| {
        let rest = text.trim_start_matches(['"', '\'']).strip_prefix(key);
        rest.is_some_and(|rest| rest.trim_start_matches(['"', '\'']).starts_with(':'))
    };
    let in_braces = text.trim_start().strip_prefix('{').map(str::trim_start);
    text.lines().chain(in_braces).any(starts_with_key)
}

pub fn stem(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}
