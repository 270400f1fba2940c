//! Which suites a change can affect.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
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
    /// Those of `files` that are submodules or links, inside which anything may have changed.
    pub wholes: HashSet<PathBuf>,
    pub config_dir: PathBuf,
    /// By each of its names.
    pub config_file: Vec<PathBuf>,
    /// For each suite, in the config's order.
    pub reads: Vec<Reads>,
}

/// What counts as a suite's `paths` without being written there.
#[derive(Debug)]
pub struct Reads {
    pub manifests: Vec<PathBuf>,
    /// A change to one may also affect any other suite, unless the config says whose it is.
    pub inputs: Vec<PathGlob>,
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
        let mut changed = match changes.changed_suites(config) {
            Reach::Suites(changed) => changed,
            Reach::Every(trigger) => {
                return Self { comparison, ..Self::everything(config, &trigger) };
            }
        };
        for (suite, change) in config.suites.iter().zip(&mut changed) {
            if let (None, None, Some(file)) = (&change, &suite.paths, unignored) {
                *change = Some(Changed::by(file, |file| Trigger::NoPaths { file }));
            }
        }
        add_users(config, &mut changed);
        let mut suites = HashMap::new();
        for (suite, change) in config.suites.iter().zip(changed) {
            let affected = match change {
                Some(change) => Affected::Yes(change.trigger),
                None => Affected::No(why_not(suite, extent)),
            };
            suites.insert(suite.name.clone(), affected);
        }
        Self { comparison, suites }
    }

    pub fn everything(config: &Config, trigger: &Trigger) -> Self {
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

impl Changed {
    fn by(file: &Path, trigger: impl Fn(String) -> Trigger) -> Self {
        Self { file: portable(file), trigger: trigger(portable(file)) }
    }
}

enum Reach {
    Every(Trigger),
    /// In the config's order.
    Suites(Vec<Option<Changed>>),
}

impl Changes {
    fn changed_suites(&self, config: &Config) -> Reach {
        let steers_ci = |file: &&PathBuf| {
            // The config may lie in a submodule, which changes as a whole.
            self.config_file.iter().any(|own| own.starts_with(file)) || file.starts_with(".github")
        };
        if let Some(file) = self.files.iter().find(steers_ci) {
            return Reach::Every(Trigger::Config { file: portable(file) });
        }
        let starts = self.suites_by_start(config);
        let mut changed = Vec::from_iter(config.suites.iter().map(|_| None));
        for file in &self.files {
            let mut is_claimed = self.is_in(&config.ignore_paths, file);
            for position in suites_near(file, &starts) {
                let (suite, reads) = (&config.suites[position], &self.reads[position]);
                is_claimed |= self.is_in(globs_of(suite), file)
                    || manifest::is_read_for(&reads.manifests, file);
                if changed[position].is_none() {
                    changed[position] = self.change_to(suite, reads, file);
                }
            }
            if !is_claimed {
                return Reach::Every(Trigger::Unclaimed { file: portable(file) });
            }
        }
        Reach::Suites(changed)
    }

    /// So that a file is tried only on the suites that have something around it or inside it.
    fn suites_by_start(&self, config: &Config) -> BTreeMap<PathBuf, BTreeSet<usize>> {
        let mut starts = BTreeMap::<PathBuf, BTreeSet<usize>>::new();
        for (position, (suite, reads)) in config.suites.iter().zip(&self.reads).enumerate() {
            let own = (globs_of(suite).iter().map(|glob| glob.start(&self.config_dir)))
                .chain(reads.inputs.iter().map(|glob| glob.start(Path::new(""))))
                .chain(reads.manifests.iter().cloned())
                .chain(reads.manifests.iter().flat_map(|path| manifest::companions_of(path)));
            for start in own {
                starts.entry(start).or_default().insert(position);
            }
        }
        starts
    }

    fn change_to(&self, suite: &Suite, reads: &Reads, file: &Path) -> Option<Changed> {
        let is_a_whole = self.wholes.contains(file);
        let touches = |globs: &[PathGlob], from: &Path| {
            let mut globs = globs.iter();
            globs
                .any(|glob| glob.matches(file, from) || is_a_whole && glob.reaches_into(file, from))
        };
        let overlaps = |own: &PathBuf| own.starts_with(file) || file.starts_with(own);
        if touches(globs_of(suite), &self.config_dir) {
            Some(Changed::by(file, |file| Trigger::Path { file }))
        } else if manifest::is_read_for(&reads.manifests, file)
            || is_a_whole && reads.manifests.iter().any(overlaps)
        {
            Some(Changed::by(file, |file| Trigger::Manifest { file }))
        } else if touches(&reads.inputs, Path::new("")) {
            Some(Changed::by(file, |file| Trigger::Input { file }))
        } else {
            None
        }
    }

    fn is_in(&self, globs: &[PathGlob], file: &Path) -> bool {
        globs.iter().any(|glob| glob.matches(file, &self.config_dir))
    }
}

fn suites_near(file: &Path, starts: &BTreeMap<PathBuf, BTreeSet<usize>>) -> BTreeSet<usize> {
    let around = file.ancestors().filter_map(|folder| starts.get(folder));
    let inside = starts.range(file.to_owned()..).take_while(|(start, _)| start.starts_with(file));
    around.chain(inside.map(|(_, suites)| suites)).flatten().copied().collect()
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

/// Marks the suites that use a `changed` one, directly or through others.
fn add_users(config: &Config, changed: &mut [Option<Changed>]) {
    let mut users = HashMap::<&str, Vec<usize>>::new();
    for (position, suite) in config.suites.iter().enumerate() {
        for used in &suite.uses {
            users.entry(used).or_default().push(position);
        }
    }
    let files = changed.iter().map(|change| Some(change.as_ref()?.file.clone()));
    let mut waiting = VecDeque::from_iter(
        config.suites.iter().zip(files).filter_map(|(it, file)| Some((it, file?))),
    );
    while let Some((used, file)) = waiting.pop_front() {
        for &user in users.get(&*used.name).into_iter().flatten() {
            if changed[user].is_none() {
                let trigger = Trigger::Uses { suite: used.name.clone(), file: file.clone() };
                changed[user] = Some(Changed { file: file.clone(), trigger });
                waiting.push_back((&config.suites[user], file.clone()));
            }
        }
    }
}
