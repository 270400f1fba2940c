//! Works out suites from manifests and binaries alone, for use without a config and for `init`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::config::{Layer, Suite};
use crate::error::{Error, Result};
use crate::framework::{Kind, Source, locate, recognise};
use crate::input::text;
use crate::manifest::{self, Dialect, Format, dialect_of_categories};
use crate::model::{ManifestKind, Settings, portable};

/// A suite for each kind of manifest or binary under these paths.
pub fn of_paths(manifests: &[PathBuf], binaries: &[PathBuf]) -> Result<Vec<Suite>> {
    let manifests = classify(manifest::files_of(manifests)?)?;
    let mut suites = Vec::new();
    for kind in kinds_with_programs_or_manifests() {
        // A path that holds nothing known is kept, so that the run says what is wrong with it.
        let is_unknown = |path: &Path| !Kind::all().any(|kind| holds(path, kind));
        let mut paths = binaries.to_vec();
        paths.retain(|path| holds(path, kind) || is_unknown(path));
        if paths.is_empty() {
            paths = binaries.to_vec();
        }
        let is_built = paths.iter().any(|path| holds(path, kind));
        suites.extend(suites_of(kind, &manifests, &paths, is_built));
    }
    if !suites.is_empty() {
        return Ok(suites);
    }
    for (kind, marker) in kinds_of_tree() {
        if binaries.iter().all(|path| path.join(marker).is_file()) {
            return Ok(vec![suite(kind.name, kind, &[], binaries)]);
        }
    }
    for kind in Kind::all() {
        if binaries.iter().all(|path| !folders_of(kind, &files_in(path)).is_empty()) {
            return Ok(vec![suite(kind.name, kind, &[], binaries)]);
        }
    }
    let paths: Vec<_> = binaries.iter().map(|path| portable(path)).collect();
    let message = format!("found no tests of a known kind in {}", paths.join(", "));
    Err(Error::input(message).help("check the path, or name the suite's kind in wavegate.yml"))
}

/// The suites of a whole source and build tree, which holds much that is neither.
pub fn of_tree(root: &Path) -> Result<Vec<Suite>> {
    let files = files_in(root);
    // Categories in CTest's dialect are in the tree already.
    let is_useful = |file: &&PathBuf| {
        looks_like_manifest(file) && dialect_of_categories(file) != Some(Dialect::Ctest)
    };
    let manifests = classify(files.iter().filter(is_useful).cloned())?;
    let mut suites = of_programs(&files, &manifests);
    for kind in Kind::all().filter(|kind| !has_programs(*kind)) {
        let folders = folders_of(kind, &files);
        suites.extend(suites_of(kind, &manifests, &folders, !folders.is_empty()));
    }
    Ok(suites)
}

/// A CTest tree stands for all its programs, unless there are manifests for them.
fn of_programs(files: &[PathBuf], manifests: &[Manifest]) -> Vec<Suite> {
    if manifests.iter().all(|manifest| manifest.kind == ManifestKind::PytestCategories) {
        for (kind, marker) in kinds_of_tree() {
            let markers = files.iter().filter(|file| file.ends_with(marker));
            let trees = outermost(markers.filter_map(|file| file.parent()));
            if !trees.is_empty() {
                return vec![suite(kind.name, kind, &[], &trees)];
            }
        }
    }
    let programs: Vec<&PathBuf> = files.iter().filter(|file| recognise(file).is_some()).collect();
    let mut suites = Vec::new();
    for kind in Kind::all().filter(|kind| has_programs(*kind)) {
        let own = programs.iter().filter(|program| kind.recognises(program));
        let paths: Vec<PathBuf> = if kind.modules.is_some() {
            own.map(|program| program.to_path_buf()).collect()
        } else {
            outermost(own.filter_map(|program| program.parent()))
        };
        let mut found = suites_of(kind, manifests, &paths, !paths.is_empty());
        // The sources have exclusion lists for modules that this build lacks, such as ocldx on Linux.
        let is_built = |suite: &Suite| has_module(kind, &paths, &suite.name);
        if found.iter().any(is_built) {
            found.retain(is_built);
        }
        suites.extend(found);
    }
    suites
}

fn has_programs(kind: Kind) -> bool {
    matches!(kind.source, Source::Programs { .. })
}

fn kinds_with_programs_or_manifests() -> impl Iterator<Item = Kind> {
    Kind::all().filter(|kind| has_programs(*kind) || kind.manifests.is_some())
}

/// What `binaries` should name, for a kind whose tests are not programs of their own.
fn folders_of(kind: Kind, files: &[PathBuf]) -> Vec<PathBuf> {
    match kind.source {
        Source::Roots { markers } => outermost(files.iter().filter_map(|file| {
            let marker = markers.iter().find(|marker| file.ends_with(marker))?;
            file.ancestors().nth(Path::new(marker).components().count())
        })),
        Source::Collected { holds_tests } => outermost(
            files.iter().filter(|file| holds_tests(file)).filter_map(|file| file.parent()),
        ),
        Source::Programs { .. } | Source::Trees { .. } | Source::Config { .. } => Vec::new(),
    }
}

/// The folders that lie inside none of the others.
pub fn outermost<'a>(folders: impl Iterator<Item = &'a Path>) -> Vec<PathBuf> {
    let all: BTreeSet<&Path> = folders.collect();
    let is_outermost = |folder: &Path| !folder.ancestors().skip(1).any(|above| all.contains(above));
    all.iter().filter(|folder| is_outermost(folder)).map(|folder| folder.to_path_buf()).collect()
}

struct Manifest {
    path: PathBuf,
    kind: ManifestKind,
}

fn classify(files: impl IntoIterator<Item = PathBuf>) -> Result<Vec<Manifest>> {
    let mut manifests = Vec::new();
    for path in files {
        let kind = if Format::of(&path) == Some(Format::Exclude) {
            ManifestKind::Exclusions
        } else if dialect_of_categories(&path) == Some(Dialect::Pytest) {
            ManifestKind::PytestCategories
        } else if has_patterns(&text::read(&path)?)
            && dialect_of_categories(&path) != Some(Dialect::Catch2)
        {
            ManifestKind::Categories
        } else {
            ManifestKind::HipGroups
        };
        manifests.push(Manifest { path, kind });
    }
    Ok(manifests)
}

/// What tells GoogleTest's categories from HIP's tiers.
fn has_patterns(text: &str) -> bool {
    let written = text.lines().filter_map(|line| line.split('#').next());
    let mut written = written.map(str::to_lowercase);
    written.any(|line| line.contains("test_patterns") || line.contains("test_yaml"))
}

fn files_in(root: &Path) -> Vec<PathBuf> {
    let is_passed_over = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_a_python_environment = name == "site-packages" || name == "dist-packages";
        is_a_python_environment
            || name.starts_with('.')
            || ["CMakeFiles", "node_modules", "_deps", "target"].contains(&&*name)
    };
    let walk = WalkDir::new(root).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|entry| entry.depth() == 0 || !is_passed_over(entry)).flatten();
    entries.map(DirEntry::into_path).filter(|path| path.is_file()).collect()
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

fn stem(file: &Path) -> String {
    file.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Each with the file that marks one of its trees.
fn kinds_of_tree() -> impl Iterator<Item = (Kind, &'static str)> {
    Kind::all().filter_map(|kind| match kind.source {
        Source::Trees { marker } => Some((kind, marker)),
        _ => None,
    })
}

fn holds(path: &Path, kind: Kind) -> bool {
    locate(path, kind).iter().any(|binary| kind.recognises(binary))
}

fn has_module(kind: Kind, binaries: &[PathBuf], module: &str) -> bool {
    let Some(modules) = &kind.modules else { return false };
    let mut programs = binaries.iter().flat_map(|path| locate(path, kind));
    programs.any(|program| program.with_file_name((modules.file)(module)).is_file())
}

/// One suite, or one for each module, if the kind has manifests or `is_built`.
fn suites_of(kind: Kind, all: &[Manifest], binaries: &[PathBuf], is_built: bool) -> Vec<Suite> {
    let own = all.iter().filter(|manifest| Some(manifest.kind) == kind.manifests);
    let files: Vec<PathBuf> = own.map(|manifest| manifest.path.clone()).collect();
    if files.is_empty() && !is_built {
        return Vec::new();
    }
    let Some(modules) = &kind.modules else {
        let is_hip = kind.manifests == Some(ManifestKind::HipGroups) && !files.is_empty();
        return vec![suite(if is_hip { "hip" } else { kind.name }, kind, &files, binaries)];
    };
    let mut names: BTreeSet<String> = files.iter().map(|file| stem(file)).collect();
    if names.is_empty() {
        let built = modules.usual.iter().filter(|module| has_module(kind, binaries, module));
        names.extend(built.map(ToString::to_string));
    }
    let of_module = |module: String| {
        let files: Vec<_> = files.iter().filter(|file| stem(file) == module).cloned().collect();
        let mut suite = suite(&module, kind, &files, binaries);
        suite.base.settings.module = Some(module);
        suite
    };
    names.into_iter().map(of_module).collect()
}

fn suite(name: &str, kind: Kind, manifests: &[PathBuf], binaries: &[PathBuf]) -> Suite {
    let settings = Settings { binaries: as_setting(binaries), ..Settings::default() };
    Suite::new(name, kind, Layer { manifests: as_setting(manifests), settings, ..Layer::default() })
}

fn as_setting(paths: &[PathBuf]) -> Option<Vec<String>> {
    if paths.is_empty() {
        return None;
    }
    Some(paths.iter().map(|path| portable(path)).collect())
}
