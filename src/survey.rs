//! Works out suites from manifests and binaries alone, for use without a config and for `init`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::config::{Layer, Suite};
use crate::error::{Error, Result};
use crate::framework::{self, module_file};
use crate::input::text;
use crate::manifest::{self, Format};
use crate::model::{Kind, Settings, portable};

const CTEST_FILE: &str = "CTestTestfile.cmake";

/// A suite for each kind of manifest or binary under these paths.
pub fn of_paths(manifests: &[PathBuf], binaries: &[PathBuf]) -> Result<Vec<Suite>> {
    let suites = assemble(&manifest::files_of(manifests)?, binaries, |kind| {
        let holds = |path: &&PathBuf| {
            framework::locate(path, kind).iter().any(|it| framework::recognise(it) == Some(kind))
        };
        // A path that holds nothing known is kept, so that the run says what is wrong with it.
        let unknown = |path: &&PathBuf| kinds_in(path).is_empty();
        let own: Vec<_> =
            binaries.iter().filter(|path| holds(path) || unknown(path)).cloned().collect();
        if own.is_empty() { binaries.to_vec() } else { own }
    })?;
    if !suites.is_empty() {
        return Ok(suites);
    }
    if binaries.iter().all(|path| path.join(CTEST_FILE).is_file()) {
        return Ok(vec![suite("ctest", Kind::Ctest, &[], binaries, None)]);
    }
    let paths: Vec<_> = binaries.iter().map(|path| portable(path)).collect();
    Err(Error::input(format!(
        "found no Catch2, GoogleTest or ocltst binary in {}",
        paths.join(", ")
    ))
    .help("check the path, or name the suite's kind in wavegate.yml"))
}

/// The suites of a whole source and build tree, which holds much that is neither.
pub fn of_tree(root: &Path) -> Result<Vec<Suite>> {
    let passed_over = |entry: &walkdir::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        name.starts_with('.') || ["CMakeFiles", "node_modules", "_deps", "target"].contains(&&*name)
    };
    let walk = WalkDir::new(root).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|entry| entry.depth() == 0 || !passed_over(entry)).flatten();
    let files: Vec<PathBuf> =
        entries.map(walkdir::DirEntry::into_path).filter(|it| it.is_file()).collect();
    let manifests: Vec<_> =
        files.iter().filter(|file| looks_like_manifest(file)).cloned().collect();

    let trees =
        outermost(files.iter().filter(|it| it.ends_with(CTEST_FILE)).filter_map(|it| it.parent()));
    if manifests.is_empty() && !trees.is_empty() {
        return Ok(vec![suite("ctest", Kind::Ctest, &[], &trees, None)]);
    }
    let programs: Vec<_> =
        files.iter().filter_map(|it| Some((framework::recognise(it)?, it))).collect();
    let paths: Vec<PathBuf> = programs.iter().map(|(_, path)| (*path).clone()).collect();
    let mut suites = assemble(&manifests, &paths, |kind| {
        let own =
            programs.iter().filter(|(found, _)| *found == kind).map(|(_, path)| path.as_path());
        match kind {
            Kind::Ocltst => own.map(Path::to_owned).collect(),
            _ => outermost(own.filter_map(Path::parent)),
        }
    })?;
    // The sources have exclusion lists for modules that this build lacks, such as ocldx on Linux.
    let built =
        |suite: &Suite| suite.base.settings.module.as_ref().map(|it| has_module(&paths, it));
    if suites.iter().any(|suite| built(suite) == Some(true)) {
        suites.retain(|suite| built(suite) != Some(false));
    }
    Ok(suites)
}

fn looks_like_manifest(file: &Path) -> bool {
    let stem = file.file_stem().unwrap_or_default().to_string_lossy();
    let has_key =
        |text: &str, key: &str| text.lines().any(|line| line.starts_with(&format!("{key}:")));
    match Format::of(file) {
        Some(Format::Yaml) => text::read(file).is_ok_and(|text| {
            let has_entries = ["level", "disabled", "unsupported", "tags", ": *"]
                .iter()
                .any(|sign| text.contains(sign));
            has_key(&text, "test_categories") || has_key(&text, &stem) && has_entries
        }),
        Some(Format::Legacy) => text::read(file).is_ok_and(|text| text.contains("DisabledTests")),
        Some(Format::Exclude) => stem.starts_with("ocl"),
        None => false,
    }
}

/// What tells GoogleTest's categories from HIP's tiers.
fn has_patterns(text: &str) -> bool {
    let mut written = text.lines().filter_map(|line| line.split('#').next());
    written.any(|line| line.to_lowercase().contains("test_patterns"))
}

fn has_module(binaries: &[PathBuf], module: &str) -> bool {
    let mut programs = binaries.iter().flat_map(|path| framework::locate(path, Kind::Ocltst));
    programs.any(|program| program.with_file_name(module_file(module)).is_file())
}

fn kinds_in(path: &Path) -> BTreeSet<Kind> {
    let candidates = |kind| framework::locate(path, kind).into_iter();
    let kinds = [Kind::Catch2, Kind::Gtest, Kind::Ocltst].into_iter();
    kinds
        .filter(|&kind| candidates(kind).any(|it| framework::recognise(&it) == Some(kind)))
        .collect()
}

fn assemble(
    manifests: &[PathBuf],
    binaries: &[PathBuf],
    binaries_of: impl Fn(Kind) -> Vec<PathBuf>,
) -> Result<Vec<Suite>> {
    let (mut hip, mut categories, mut exclusions) = (Vec::new(), Vec::new(), Vec::new());
    for file in manifests {
        match Format::of(file) {
            Some(Format::Exclude) => exclusions.push(file.clone()),
            _ if has_patterns(&text::read(file)?) => categories.push(file.clone()),
            _ => hip.push(file.clone()),
        }
    }
    let found: BTreeSet<Kind> = binaries.iter().flat_map(|path| kinds_in(path)).collect();
    let mut suites = Vec::new();
    for (name, kind, files) in [("hip", Kind::Catch2, hip), ("gtest", Kind::Gtest, categories)] {
        if !files.is_empty() || found.contains(&kind) {
            let name = if files.is_empty() { kind.to_string() } else { name.to_owned() };
            suites.push(suite(&name, kind, &files, &binaries_of(kind), None));
        }
    }

    let stem = |file: &Path| file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    let programs = binaries_of(Kind::Ocltst);
    let beside = |module: &String| has_module(&programs, module);
    let mut modules: BTreeSet<String> = exclusions.iter().map(|file| stem(file)).collect();
    if modules.is_empty() && found.contains(&Kind::Ocltst) {
        modules.extend(["oclruntime", "oclperf"].map(String::from).into_iter().filter(beside));
    }
    for module in modules {
        let files: Vec<_> =
            exclusions.iter().filter(|file| stem(file) == module).cloned().collect();
        suites.push(suite(&module, Kind::Ocltst, &files, &programs, Some(module.clone())));
    }
    Ok(suites)
}

fn suite(
    name: &str,
    kind: Kind,
    manifests: &[PathBuf],
    binaries: &[PathBuf],
    module: Option<String>,
) -> Suite {
    let spell = |paths: &[PathBuf]| {
        Some(Vec::from_iter(paths.iter().map(|it| portable(it)))).filter(|it| !it.is_empty())
    };
    let settings = Settings { binaries: spell(binaries), module, ..Settings::default() };
    Suite::new(name, kind, Layer { manifests: spell(manifests), settings, ..Layer::default() })
}

/// The folders that lie inside none of the others.
pub fn outermost<'a>(folders: impl Iterator<Item = &'a Path>) -> Vec<PathBuf> {
    let all: BTreeSet<&Path> = folders.collect();
    let is_outermost =
        |folder: &&&Path| !folder.ancestors().skip(1).any(|above| all.contains(above));
    all.iter().filter(is_outermost).map(|folder| folder.to_path_buf()).collect()
}
