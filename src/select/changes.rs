//! Which suites a change can affect.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::config::{Config, Suite};
use crate::manifest;
use crate::model::{PathGlob, Reason, Rule, Trigger, portable};

const LABEL_PREFIX: &str = "test:";
const ALL: &str = "all";

/// What differs from a base. Every path starts from the repository's root.
#[derive(Debug)]
pub struct Changes {
    /// A commit.
    pub base: String,
    pub files: Vec<PathBuf>,
    /// Those of `files` that are submodules, inside which anything may have changed.
    pub submodules: HashSet<PathBuf>,
    pub config_dir: PathBuf,
    pub config_file: Option<PathBuf>,
    /// By suite, the files and folders of its `manifests`.
    pub manifests: HashMap<String, Vec<PathBuf>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Comparison {
    /// A commit.
    pub base: String,
    #[serde(rename = "changed")]
    pub extent: Extent,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Extent {
    Nothing,
    OnlyIgnored,
    Files,
}

#[derive(Clone, Debug)]
pub enum Affected {
    Yes(Trigger),
    No(Reason),
}

/// What a change means for each suite of a config.
#[derive(Debug)]
pub struct Impact {
    /// `None` if the base could not be found.
    pub comparison: Option<Comparison>,
    suites: HashMap<String, Affected>,
}

impl Impact {
    pub fn of(changes: &Changes, config: &Config) -> Self {
        let unignored =
            changes.files.iter().find(|file| !changes.is_in(&config.ignore_paths, file));
        let extent = match unignored {
            Some(_) => Extent::Files,
            None if changes.files.is_empty() => Extent::Nothing,
            None => Extent::OnlyIgnored,
        };
        let comparison = Some(Comparison { base: changes.base.clone(), extent });
        if let Some(trigger) = changes.for_every_suite(config) {
            return Self { comparison, ..Self::everything(config, &trigger) };
        }
        let mut changed = changes.changed_suites(config);
        let mut suites = HashMap::new();
        for suite in &config.suites {
            let affected = match (changed.remove(&*suite.name), &suite.paths, unignored) {
                (Some(changed), ..) => Affected::Yes(changed.trigger),
                (None, None, Some(file)) => {
                    Affected::Yes(Trigger::NoPaths { file: portable(file) })
                }
                (None, ..) => Affected::No(why_not(suite, extent)),
            };
            suites.insert(suite.name.clone(), affected);
        }
        Self { comparison, suites }
    }

    /// With nothing to compare, every suite runs.
    pub fn unknown(why: String, config: &Config) -> Self {
        Self::everything(config, &Trigger::NoBase { why })
    }

    fn everything(config: &Config, trigger: &Trigger) -> Self {
        let affected = |suite: &Suite| (suite.name.clone(), Affected::Yes(trigger.clone()));
        Self { comparison: None, suites: config.suites.iter().map(affected).collect() }
    }

    /// Adds the suites that a pull request's label asks for. The error says that it names none.
    pub fn add_label(&mut self, label: &str) -> Result<(), String> {
        // GitHub's labels ignore letter case.
        let lowered = label.to_lowercase();
        let Some(asked) = lowered.strip_prefix(LABEL_PREFIX).map(str::trim) else { return Ok(()) };
        let mut names_a_suite = false;
        for (suite, affected) in &mut self.suites {
            if asked == ALL || asked == suite.to_lowercase() {
                names_a_suite = true;
                if matches!(affected, Affected::No(_)) {
                    *affected = Affected::Yes(Trigger::Label { label: label.to_owned() });
                }
            }
        }
        if names_a_suite { Ok(()) } else { Err(format!("the label `{label}` names no suite")) }
    }

    pub fn on(&self, suite: &Suite, occasion: Occasion) -> Affected {
        match &self.suites[&suite.name] {
            Affected::No(_) if occasion == Occasion::BeforeAnother => {
                Affected::Yes(Trigger::FirstJob)
            }
            affected => affected.clone(),
        }
    }
}

/// Why a suite's job would run.
#[derive(Clone, Copy, PartialEq)]
pub enum Occasion {
    ForItsOwnSake,
    /// It is a first job, and another job runs.
    BeforeAnother,
}

/// A suite that has changed, or that uses one which has.
struct Changed {
    file: String,
    trigger: Trigger,
}

impl Changes {
    fn for_every_suite(&self, config: &Config) -> Option<Trigger> {
        let steers_ci = |file: &&PathBuf| {
            // The config may lie in a submodule, which changes as a whole.
            let holds_config = self.config_file.as_ref().is_some_and(|own| own.starts_with(file));
            holds_config || file.starts_with(".github")
        };
        if let Some(file) = self.files.iter().find(steers_ci) {
            return Some(Trigger::Config { file: portable(file) });
        }
        let is_claimed = |file: &Path| {
            let claims =
                |suite: &Suite| self.is_in(globs_of(suite), file) || self.is_manifest(suite, file);
            self.is_in(&config.ignore_paths, file) || config.suites.iter().any(claims)
        };
        let unclaimed = self.files.iter().find(|file| !is_claimed(file))?;
        Some(Trigger::Unclaimed { file: portable(unclaimed) })
    }

    fn changed_suites<'a>(&self, config: &'a Config) -> HashMap<&'a str, Changed> {
        let mut changed = HashMap::new();
        for suite in &config.suites {
            changed.extend(self.own_change(suite).map(|change| (&*suite.name, change)));
        }
        while let Some((user, change)) = next_user(config, &changed) {
            changed.insert(user, change);
        }
        changed
    }

    fn own_change(&self, suite: &Suite) -> Option<Changed> {
        for path in &self.files {
            let file = portable(path);
            let trigger = if self.is_in(globs_of(suite), path) || self.may_hold_paths(suite, path) {
                Trigger::Path { file: file.clone() }
            } else if self.is_manifest(suite, path) || self.holds_a_manifest(suite, path) {
                Trigger::Manifest { file: file.clone() }
            } else {
                continue;
            };
            return Some(Changed { file, trigger });
        }
        None
    }

    fn is_in(&self, globs: &[PathGlob], file: &Path) -> bool {
        globs.iter().any(|glob| glob.matches(file, &self.config_dir))
    }

    fn may_hold_paths(&self, suite: &Suite, path: &Path) -> bool {
        let reaches = |glob: &PathGlob| glob.reaches_into(path, &self.config_dir);
        self.submodules.contains(path) && globs_of(suite).iter().any(reaches)
    }

    fn is_manifest(&self, suite: &Suite, file: &Path) -> bool {
        self.manifests.get(&suite.name).is_some_and(|paths| manifest::is_read_for(paths, file))
    }

    fn holds_a_manifest(&self, suite: &Suite, path: &Path) -> bool {
        let mut manifests = self.manifests.get(&suite.name).into_iter().flatten();
        self.submodules.contains(path)
            && manifests.any(|own| own.starts_with(path) || path.starts_with(own))
    }
}

fn why_not(suite: &Suite, extent: Extent) -> Reason {
    let remark = match extent {
        Extent::Nothing => "no file changed",
        Extent::OnlyIgnored => "every changed file is in `ignore-paths`",
        Extent::Files => "no changed file is in its `paths`",
    };
    let location = suite.paths.as_ref().map(|paths| paths.location.clone());
    Reason {
        rule: Rule::Unchanged,
        location: location.or(suite.location.clone()),
        remark: Some(remark.to_owned()),
    }
}

fn globs_of(suite: &Suite) -> &[PathGlob] {
    suite.paths.as_ref().map_or(&[], |paths| &paths.globs)
}

/// A suite that is not yet among the `changed`, and uses one that is.
fn next_user<'a>(
    config: &'a Config,
    changed: &HashMap<&str, Changed>,
) -> Option<(&'a str, Changed)> {
    for suite in config.suites.iter().filter(|suite| !changed.contains_key(&*suite.name)) {
        for used in &suite.uses {
            if let Some(Changed { file, .. }) = changed.get(&**used) {
                let trigger = Trigger::Uses { suite: used.clone(), file: file.clone() };
                return Some((&suite.name, Changed { file: file.clone(), trigger }));
            }
        }
    }
    None
}
