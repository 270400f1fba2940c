//! Finding a suite's binaries without running anything, because helpers sit among them.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fmt, fs};

use regex::Regex;

use super::descriptor::Linked;
use super::{Kind, Source, program};
use crate::input::file;
use crate::process::{Command, libraries};

pub enum Located {
    /// `binaries` names or matches it. It may not exist.
    Named(PathBuf),
    InAFolder(PathBuf),
    /// It may hold tests, and cannot be asked for them.
    Unfit {
        path: PathBuf,
        why: String,
    },
}

/// Finds the binaries of one suite.
pub struct Locator {
    kind: Kind,
    /// With the suite's variables, by which libraries are found.
    base: Command,
    /// Whether each has the kind's signature.
    libraries: HashMap<PathBuf, bool>,
}

/// What a file is, to one kind.
enum Finding {
    Binary,
    OfAnotherKind,
    Unfit(String),
    Unrecognised,
}

impl Locator {
    pub fn new(kind: Kind, base: Command) -> Self {
        Self { kind, base, libraries: HashMap::new() }
    }

    /// What a file, folder or glob stands for. Binaries that it promises are included whether or not
    /// they exist, so that a missing one is noticed.
    pub async fn locate(&mut self, setting: &Path) -> Vec<Located> {
        let has_programs = matches!(self.kind.source, Source::Programs { .. });
        let mut located = Vec::new();
        for Candidate { path, origin } in candidates(setting, has_programs) {
            if !has_programs {
                let is_collected = matches!(self.kind.source, Source::Collected { .. });
                if origin == Origin::Named || path.is_dir() || is_collected {
                    located.push(Located::Named(path));
                }
                continue;
            }
            match (self.examine(&path, origin).await, origin) {
                (Finding::Unfit(why), _) => located.push(Located::Unfit { path, why }),
                (_, Origin::Named) | (Finding::Binary, Origin::Matched) => {
                    located.push(Located::Named(path));
                }
                (Finding::Binary, _) | (Finding::Unrecognised, Origin::Promised) => {
                    located.push(Located::InAFolder(path));
                }
                (Finding::Unrecognised, Origin::Matched) if could_be_run(&path) => {
                    let why = format!(
                        "matches `binaries`, and is no {} binary; name that very file to run it, \
                         or narrow the glob",
                        self.kind
                    );
                    located.push(Located::Unfit { path, why });
                }
                (Finding::Unrecognised, _) => file::pass_over(&path, Unrecognised(&path)),
                (Finding::OfAnotherKind, _) => {}
            }
        }
        located
    }

    async fn examine(&mut self, path: &Path, origin: Origin) -> Finding {
        if let Some(why) = program::damage(path) {
            return Finding::Unfit(why.to_owned());
        }
        if origin == Origin::Named {
            return Finding::Binary;
        }
        match recognise(path) {
            Some(found) if found.is(self.kind) => Finding::Binary,
            // It may be of either, and only asking it will tell.
            Some(_) if self.kind.linked == Linked::AlsoByOtherKinds && self.kind.is_in(path) => {
                Finding::Binary
            }
            Some(found) => {
                file::pass_over(path, format_args!("it is of the kind {found}, not {}", self.kind));
                Finding::OfAnotherKind
            }
            None if program::is_program(path) => self.examine_libraries(path).await,
            None => Finding::Unrecognised,
        }
    }

    /// Its `main` may be in a library, with all its tests.
    async fn examine_libraries(&mut self, path: &Path) -> Finding {
        let dir = path.parent().map(Path::to_owned).filter(|folder| folder.is_dir());
        let linked =
            match libraries(&Command { program: path.into(), dir, ..self.base.clone() }).await {
                Ok(linked) => linked,
                Err(why) => return Finding::Unfit(format!("may hold tests, and its loader {why}")),
            };
        for library in linked {
            let is_signed =
                |library: &PathBuf| signature_in(library).is_some_and(|found| found.is(self.kind));
            if *self.libraries.entry(library).or_insert_with_key(is_signed) {
                return Finding::Binary;
            }
        }
        Finding::Unrecognised
    }
}

/// Those of a file, folder or glob that hold the kind's signature themselves.
pub fn signed_programs(setting: &Path, kind: Kind) -> impl Iterator<Item = PathBuf> {
    let paths = candidates(setting, true).into_iter().map(|candidate| candidate.path);
    paths.filter(move |path| kind.recognises(path))
}

/// As opposed to the data and libraries that a wide glob also matches. An artifact's files have lost
/// their executable bits.
fn could_be_run(path: &Path) -> bool {
    let is_empty = path.metadata().is_ok_and(|file| file.len() == 0);
    let is_named_as_one =
        path.extension().is_none_or(|extension| extension == "exe" || extension == "sh");
    program::is_program(path) || is_named_as_one && (is_empty || which::which(path).is_ok())
}

struct Candidate {
    path: PathBuf,
    origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Named,
    Matched,
    /// An install's CTest files name it.
    Promised,
    InAFolder,
}

fn candidates(setting: &Path, enters_folders: bool) -> Vec<Candidate> {
    let literal = with_suffix(setting);
    let pattern = setting.to_string_lossy();
    let mut paths = BTreeSet::new();
    let mut origin = Origin::Matched;
    if literal.exists() || !pattern.contains(['*', '?', '[']) {
        paths.insert(literal);
        origin = Origin::Named;
    } else {
        for pattern in [pattern.to_string(), format!("{pattern}.exe")] {
            paths.extend(glob::glob(&pattern).into_iter().flatten().flatten());
        }
    }

    let mut found = Vec::new();
    let mut entered = HashSet::new();
    for path in paths {
        if enters_folders && path.is_dir() {
            search(&path, &mut entered, &mut found);
        } else {
            found.push(Candidate { path, origin });
        }
    }
    found
}

/// Links to folders come last, so that a binary goes by its own path where it can.
fn search(root: &Path, entered: &mut HashSet<PathBuf>, found: &mut Vec<Candidate>) {
    let above = dunce::canonicalize(root).unwrap_or_default();
    let mut folders = vec![root.to_owned()];
    let mut links = Vec::new();
    while let Some(folder) = folders.pop().or_else(|| links.pop()) {
        let real = dunce::canonicalize(&folder).unwrap_or(folder.clone());
        if real != above && above.starts_with(&real) || !entered.insert(real) {
            file::pass_over(&folder, "it is a link to a folder that is searched already, or above");
            continue;
        }
        let promised = named_by_ctest(&folder);
        found.extend(
            promised.iter().map(|path| Candidate { path: path.clone(), origin: Origin::Promised }),
        );
        let first_below = folders.len();
        for path in entries(&folder).into_iter().filter(|path| !promised.contains(path)) {
            if !path.is_dir() {
                found.push(Candidate { path, origin: Origin::InAFolder });
            } else if path.ends_with("CMakeFiles") {
                file::pass_over(&path, "it holds CMake's own files");
            } else if path.is_symlink() {
                links.push(path);
            } else {
                folders.insert(first_below, path);
            }
        }
    }
}

/// The framework whose signature a program holds.
pub fn recognise(path: &Path) -> Option<Kind> {
    if program::is_program(path) { signature_in(path) } else { None }
}

fn signature_in(path: &Path) -> Option<Kind> {
    let mut fallback = None;
    for kind in kinds_in(path) {
        match kind.linked {
            Linked::OnlyByItsOwn => return Some(kind),
            Linked::AlsoByOtherKinds => fallback = fallback.or(Some(kind)),
        }
    }
    fallback
}

/// For each signature in a file.
fn kinds_in(path: &Path) -> impl Iterator<Item = Kind> {
    let (texts, kinds): (Vec<&str>, Vec<Kind>) = signatures().unzip();
    program::strings(path, texts).map(move |found| kinds[found])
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
    fn is_in(self, path: &Path) -> bool {
        kinds_in(path).any(|found| found.is(self))
    }
    /// Whether a program holds this framework's signature.
    pub fn recognises(self, path: &Path) -> bool {
        recognise(path).is_some_and(|found| found.is(self))
    }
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

fn with_suffix(path: &Path) -> PathBuf {
    let has_exe = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("exe"));
    let bare = if has_exe { path.with_extension("") } else { path.to_owned() };
    let native = bare.with_added_extension(std::env::consts::EXE_EXTENSION);
    if native.is_file() { native } else { path.to_owned() }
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
