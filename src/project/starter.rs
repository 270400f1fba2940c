//! The config and calling workflow that `init` writes for a tree, which are then the user's own.

use std::collections::BTreeSet;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::source::default_config;
use super::survey::{self, HIP_SUITE, Survey};
use crate::config::Suite;
use crate::error::{Error, Result};
use crate::model::portable;
use crate::{git, manifest};

const WORKFLOW: &str = ".github/workflows/gpu-tests.yml";
const CALLER: &str = include_str!("../../workflows/pull-request.yml");

const HIP_ALLOWANCES: &str =
    "    max-absent: 10%   # hip-tests' manifests list cases that a build may leave out
    overrides:
      nvidia_linux:
        max-absent: 30%   # about a fifth of hip-tests' cases are compiled only for AMD
";

const NO_SUITE: &str = "  tests:   # none was found; this expects a CMake build
    kind: ctest
    binaries: build
    cases: true
";

pub struct Starter {
    /// Whether it has the three usual runners, of which this machine can be only one.
    pub has_several_runners: bool,
    pub files: [NewFile; 2],
}

pub struct NewFile {
    pub path: PathBuf,
    pub(super) content: String,
}

pub enum Creation {
    Written,
    LeftAlone,
}

impl Starter {
    /// For the working directory. `tiers` are labels of the survey's CTest trees, and a small
    /// project's only runner is `local_platform`.
    pub fn new(survey: &Survey, tiers: &[String], local_platform: &str) -> Self {
        // Manifests with levels and platforms mean a project that has several kinds of machine.
        let has_several_runners = survey.suites.iter().any(|suite| {
            let has_exclusions = suite.kind.modules.is_some() && suite.base.manifests.is_some();
            suite.name == HIP_SUITE || has_exclusions
        });
        let only_runner = if has_several_runners { None } else { Some(local_platform) };
        let files = [
            NewFile { path: default_config(), content: config(survey, tiers, only_runner) },
            NewFile { path: WORKFLOW.into(), content: caller() },
        ];
        Self { has_several_runners, files }
    }
}

impl NewFile {
    /// Never overwrites.
    pub fn create(&self) -> Result<Creation> {
        let write = || {
            std::fs::create_dir_all(self.path.with_file_name(""))?;
            std::fs::File::create_new(&self.path)?.write_all(self.content.as_bytes())
        };
        match write() {
            Ok(()) => Ok(Creation::Written),
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(Creation::LeftAlone),
            Err(cause) => Err(Error::writing(&self.path, cause)),
        }
    }
}

fn caller() -> String {
    let branch_of = |name| git::text(Path::new("."), &["symbolic-ref", name]).ok();
    let of_origin = branch_of("refs/remotes/origin/HEAD");
    let current = branch_of("HEAD");
    let default = (of_origin.as_deref().and_then(|name| name.strip_prefix("refs/remotes/origin/")))
        .or(current.as_deref().and_then(|name| name.strip_prefix("refs/heads/")));
    // In a filter, these two are wildcards.
    let filter = default.unwrap_or("main").replace('+', r"\+").replace('!', r"\!");
    CALLER.replace("branches: [main]", &format!("branches: [{}]", quoted(&filter)))
}

/// GitHub's own machines serve a runner that needs no GPU.
fn hosted_label(runner: &str) -> Option<&'static str> {
    match runner {
        "cpu_linux" => Some("ubuntu-latest"),
        "cpu_windows" => Some("windows-latest"),
        _ => None,
    }
}

fn config(survey: &Survey, tiers: &[String], only_runner: Option<&str>) -> String {
    let mut text = "runners:\n".to_owned();
    match only_runner {
        Some(runner) => text += &format!("  {runner}:\n"),
        None => text += "  amd_linux:\n  amd_windows:\n  nvidia_linux:\n",
    }
    if let Some(label) = only_runner.and_then(hosted_label) {
        text += &format!("    runs-on: {label}\n");
    }
    text += "\nsuites:\n";
    text.extend(survey.suites.iter().map(|suite| suite_section(suite, tiers)));
    if survey.suites.is_empty() {
        text += NO_SUITE;
    }
    text
}

fn suite_section(suite: &Suite, tiers: &[String]) -> String {
    let settings = &suite.base.settings;
    let mut text = format!("  {}:\n    kind: {}\n", quoted(&suite.name), suite.kind);
    if let Some(files) = &suite.base.manifests {
        text += &format!("    manifests:{}\n", list(&shorten(files)));
    }
    match &settings.binaries {
        Some(paths) => text += &format!("    binaries:{}\n", list(paths)),
        None => text += "    binaries: build   # none was found: say where they will be\n",
    }
    if let Some(module) = &settings.module {
        text += &format!("    module: {module}\n");
    }
    for line in suite.kind.starter_keys {
        text += &format!("    {line}\n");
    }
    if suite.kind.could_be_a_tier.is_some() {
        text += &tiers_section(tiers);
    }
    if suite.name == HIP_SUITE {
        text += HIP_ALLOWANCES;
    }
    text
}

fn tiers_section(labels: &[String]) -> String {
    if labels.is_empty() {
        return String::new();
    }
    let mut text = "    tiers:   # from the tree's labels; choose one with --tier\n".to_owned();
    for label in labels.iter().map(|label| quoted(label)) {
        text += &format!("      {label}: {{ tags: [{label}] }}\n");
    }
    text
}

/// The folders of `files` instead, where those hold no other manifest, so that new ones are read.
fn shorten(files: &[String]) -> Vec<String> {
    let folders = survey::outermost(files.iter().filter_map(|file| Path::new(file).parent()));
    let inside = folders.iter().flat_map(|folder| manifest::files_in(folder).unwrap_or_default());
    let inside: BTreeSet<String> = inside.map(|file| portable(&file)).collect();
    if files.len() > 1 && inside == files.iter().cloned().collect() {
        folders.iter().map(|folder| portable(folder)).collect()
    } else {
        files.to_vec()
    }
}

/// What follows a key's colon.
fn list(paths: &[String]) -> String {
    match paths {
        [only] => format!(" {}", quoted(only)),
        _ => paths.iter().map(|path| format!("\n      - {}", quoted(path))).collect(),
    }
}

fn quoted(path: &str) -> String {
    let is_plain = path.starts_with(char::is_alphabetic)
        && path.chars().all(|c| c.is_alphanumeric() || "_/.-".contains(c))
        && !["null", "true", "false"].contains(&&*path.to_lowercase());
    if is_plain { path.to_owned() } else { serde_json::Value::from(path).to_string() }
}
