//! Works out suites from manifests and binaries alone, for use without a config and for `init`.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use tracing::debug;

use super::found::{Manifest, classify, files_in, manifests_among, stem};
use super::libraries::{self, Library, has_name};
use crate::config::{Layer, Suite};
use crate::error::{Error, Result};
use crate::framework::{Kind, Source, Unrecognised, recognise, signed_programs};
use crate::input::{file, text};
use crate::manifest::{self, Format};
use crate::model::{ManifestKind, Settings, portable};

/// The name of the suite that has hip-tests' manifests.
pub const HIP_SUITE: &str = "hip";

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
    for (kind, marker) in kinds_of_build() {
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

/// What a whole source and build tree holds.
#[derive(Default)]
pub struct Survey {
    pub suites: Vec<Suite>,
    /// Category files for which no binary was found, though others were.
    pub unpaired: Vec<PathBuf>,
    /// CTest trees that are no suite, because manifests describe the programs in them.
    pub unused_trees: Vec<String>,
}

impl Survey {
    pub fn of_tree(root: &Path) -> Result<Self> {
        let files = files_in(root);
        let manifests = manifests_among(&files)?;
        let mut survey = Self::default();
        // A CTest tree stands for all its programs, unless there are manifests for them.
        let has_manifests =
            manifests.iter().any(|each| each.kind != ManifestKind::PytestCategories);
        match build_among(&files) {
            Some(tree) if !has_manifests => {
                debug!("taking the tests that CTest lists, so no program is looked at by itself");
                survey.suites.push(tree);
            }
            tree => {
                let folders = tree.and_then(|tree| tree.base.settings.binaries);
                survey.unused_trees = folders.into_iter().flatten().collect();
                survey.add_programs(&files, &manifests);
            }
        }
        for kind in Kind::all().filter(|kind| !has_programs(*kind)) {
            let mut folders = folders_of(kind, &files);
            survey.add_libraries(kind, &manifests, &mut folders);
            survey.suites.extend(suites_of(kind, [], &folders, !folders.is_empty()));
        }
        Ok(survey)
    }

    fn add_programs(&mut self, files: &[PathBuf], manifests: &[Manifest]) {
        let mut programs = Vec::new();
        for path in files.iter().filter(|path| Format::of(path).is_none()) {
            match recognise(path) {
                Some(_) => programs.push(path),
                None => file::pass_over(path, Unrecognised(path)),
            }
        }
        for kind in Kind::all().filter(|kind| has_programs(*kind)) {
            let all = programs.iter().filter(|program| kind.recognises(program));
            let all = Vec::from_iter(all.map(|program| program.to_path_buf()));
            let mut rest = all.clone();
            self.add_libraries(kind, manifests, &mut rest);
            let paths = if kind.modules.is_some() { rest } else { as_folders(&rest, &all) };
            let general = manifests.iter().filter(|manifest| !manifest.is_of_a_library);
            let mut found = suites_of(kind, general, &paths, !paths.is_empty());
            // The sources have exclusion lists for modules that this build lacks, such as ocldx on Linux.
            let is_built = |suite: &Suite| has_module(kind, &paths, &suite.name);
            if found.iter().any(is_built) {
                found.retain(is_built);
            }
            self.suites.extend(found);
        }
    }

    /// A suite for each category file of the kind. Its binaries are taken out of `binaries`.
    fn add_libraries(&mut self, kind: Kind, manifests: &[Manifest], binaries: &mut Vec<PathBuf>) {
        let own = manifests.iter().filter(|each| Some(each.kind) == kind.manifests);
        let has_other_manifests = own.clone().any(|each| !each.is_of_a_library);
        let files = own.filter(|each| each.is_of_a_library).map(|each| each.path.clone());
        let all = binaries.clone();
        for library in libraries::pair(&Vec::from_iter(files), &all) {
            let is_a_guess = library.name.is_empty() && has_other_manifests;
            if is_a_guess || library.binaries.is_empty() && !all.is_empty() {
                self.unpaired.extend(library.files);
                continue;
            }
            binaries.retain(|binary| !library.binaries.contains(binary));
            let paths = paths_of(&library, kind, &all);
            let name = self.unused_name(&library, kind);
            self.suites.push(suite(&name, kind, &without_copies(&library), &paths));
        }
    }

    fn unused_name(&self, library: &Library, kind: Kind) -> String {
        if library.name.is_empty() {
            // Such a library has every binary of the kind, or none is built.
            return kind.to_string();
        }
        let is_taken = library.name == HIP_SUITE
            || Kind::names().contains(&&*library.name)
            || self.suites.iter().any(|suite| suite.name == library.name);
        if is_taken { format!("{}-{kind}", library.name) } else { library.name.clone() }
    }
}

fn build_among(files: &[PathBuf]) -> Option<Suite> {
    for (kind, marker) in kinds_of_build() {
        let markers = files.iter().filter(|file| file.ends_with(marker));
        let trees = outermost(markers.filter_map(|file| file.parent()));
        if !trees.is_empty() {
            return Some(suite(kind.name, kind, &[], &trees));
        }
    }
    None
}

/// What a library's `binaries` should name, so that another library's never join them.
fn paths_of(library: &Library, kind: Kind, all: &[PathBuf]) -> Vec<PathBuf> {
    if !has_programs(kind) {
        return library.binaries.clone();
    }
    if library.name.is_empty() {
        return as_folders(&library.binaries, all);
    }
    if library.binaries.is_empty() {
        return vec![format!("build/**/*{}*", library.name.replace('-', "*")).into()];
    }
    let mut paths = Vec::new();
    for path in as_folders(&library.binaries, all) {
        if has_name(&path, &library.name) {
            paths.push(path);
        } else {
            paths.extend(library.binaries.iter().filter(|each| each.starts_with(&path)).cloned());
        }
    }
    paths
}

/// The folders of `programs`, so that new ones are found; but not a folder with others of `all`.
fn as_folders(programs: &[PathBuf], all: &[PathBuf]) -> Vec<PathBuf> {
    let others = Vec::from_iter(all.iter().filter(|program| !programs.contains(program)));
    outermost(programs.iter().map(|program| match program.parent() {
        Some(folder) if !others.iter().any(|other| other.starts_with(folder)) => folder,
        _ => program,
    }))
}

/// A build copies category files beside its binaries. Planning has no build, so the source is kept.
fn without_copies(library: &Library) -> Vec<PathBuf> {
    let depth_in_the_build = |file: &PathBuf| {
        let has_binary = |folder: &&Path| library.binaries.iter().any(|b| b.starts_with(folder));
        file.ancestors().filter(has_binary).count()
    };
    let mut files = library.files.clone();
    files.sort_by_key(depth_in_the_build);
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(text::read(file).unwrap_or_default()));
    files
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
        Source::Collected { holds_tests, .. } => outermost(
            files.iter().filter(|file| holds_tests(file)).filter_map(|file| file.parent()),
        ),
        Source::Programs { .. } | Source::Builds { .. } | Source::Config { .. } => Vec::new(),
    }
}

/// The folders that lie inside none of the others.
pub fn outermost<'a>(folders: impl Iterator<Item = &'a Path>) -> Vec<PathBuf> {
    let all: BTreeSet<&Path> = folders.collect();
    let is_outermost = |folder: &Path| !folder.ancestors().skip(1).any(|above| all.contains(above));
    all.iter().filter(|folder| is_outermost(folder)).map(|folder| folder.to_path_buf()).collect()
}

/// Each with the file that marks one of its trees.
fn kinds_of_build() -> impl Iterator<Item = (Kind, &'static str)> {
    Kind::all().filter_map(|kind| match kind.source {
        Source::Builds { marker } => Some((kind, marker)),
        _ => None,
    })
}

fn holds(path: &Path, kind: Kind) -> bool {
    signed_programs(path, kind).next().is_some()
}

fn has_module(kind: Kind, binaries: &[PathBuf], module: &str) -> bool {
    let Some(modules) = &kind.modules else { return false };
    let mut programs = binaries.iter().flat_map(|path| signed_programs(path, kind));
    programs.any(|program| program.with_file_name((modules.file)(module)).is_file())
}

/// One suite, or one for each module, if the kind has manifests or `is_built`.
fn suites_of<'a>(
    kind: Kind,
    manifests: impl IntoIterator<Item = &'a Manifest>,
    binaries: &[PathBuf],
    is_built: bool,
) -> Vec<Suite> {
    let own = manifests.into_iter().filter(|manifest| Some(manifest.kind) == kind.manifests);
    let files: Vec<PathBuf> = own.map(|manifest| manifest.path.clone()).collect();
    if files.is_empty() && !is_built {
        return Vec::new();
    }
    let Some(modules) = &kind.modules else {
        let is_hip = kind.manifests == Some(ManifestKind::HipGroups) && !files.is_empty();
        return vec![suite(if is_hip { HIP_SUITE } else { kind.name }, kind, &files, binaries)];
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
