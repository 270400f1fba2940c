//! Asking git what has changed in a project.

use std::collections::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

use crate::config::Suite;
use crate::input::Variables;
use crate::model::{PathGlob, portable};
use crate::project::{Inputs, Project};
use crate::select::{Changes, Reads};
use crate::{git, journal};

const SUBMODULE_MODE: &str = "160000";
const LINK_MODE: &str = "120000";
/// Links can lead in circles, and so give a file names without end.
const MOST_LINKS_IN_A_NAME: usize = 3;

/// The repository that a config lies in.
pub struct Repository<'a> {
    pub root: PathBuf,
    project: &'a Project,
}

/// What git's index holds.
struct Tracked {
    folders: HashSet<PathBuf>,
    /// By what they lead to.
    links: HashMap<PathBuf, Vec<PathBuf>>,
}

impl<'a> Repository<'a> {
    pub fn around(project: &'a Project) -> Result<Self, String> {
        Ok(Self { root: git::root(&Path::new(".").join(&project.config.dir))?, project })
    }

    /// The work tree against its merge base with `revision`, with the files that git has yet to be
    /// told of.
    pub fn changes_in_work_tree(&self, revision: &str) -> Result<Changes, String> {
        let tracked = self.tracked()?;
        let mut changes = self.diff(git::merge_base(&self.root, revision)?, None)?;
        let mut is_results = HashMap::new();
        for file in self.fields(&["ls-files", "-z", "--others", "--exclude-standard"])? {
            let file = PathBuf::from(file);
            // Otherwise one run's results would make the next select everything.
            let mut new_folders =
                file.ancestors().skip(1).take_while(|folder| !tracked.folders.contains(*folder));
            let is_a_result = new_folders.any(|folder| {
                *is_results.entry(folder.to_owned()).or_insert_with(|| self.has_a_journal(folder))
            });
            if is_a_result || self.is_a_plan(&file) {
                continue;
            }
            if self.root.join(&file).is_dir() {
                changes.wholes.insert(file.clone());
            }
            changes.files.push(file);
        }
        tracked.add_other_names(&mut changes);
        Ok(changes)
    }

    /// The checked-out commit against `base`. What a job's steps have written since is no change.
    pub fn changes_in_commit(&self, base: &str) -> Result<Changes, String> {
        let mut changes = self.diff(git::resolve(&self.root, base)?, Some("HEAD"))?;
        self.tracked()?.add_other_names(&mut changes);
        Ok(changes)
    }

    fn diff(&self, base: String, head: Option<&str>) -> Result<Changes, String> {
        // Each flag overrules a setting of the user's that would hide a change.
        let mut args = vec!["diff", "--raw", "-z", "--no-renames", "--ignore-submodules=none"];
        args.push(&base);
        args.extend(head);
        args.push("--");
        let mut files = Vec::new();
        let mut wholes = HashSet::new();
        for [modes_and_ids, file] in self.fields(&args)?.as_chunks().0 {
            files.push(PathBuf::from(file));
            let mut words = modes_and_ids.split([':', ' ']);
            if words.any(|word| word == SUBMODULE_MODE || word == LINK_MODE) {
                wholes.insert(PathBuf::from(file));
            }
        }
        let config = &self.project.config;
        let here = dunce::canonicalize(".").map_err(|cause| cause.to_string())?;
        let config_dir =
            self.target_of(&here.join(&config.dir)).ok_or("the config is outside it")?;
        let reads_of = |suite| self.reads(suite, &here, &config_dir);
        Ok(Changes {
            base,
            files,
            wholes,
            config_file: config.file.iter().flat_map(|it| self.names_of(&here.join(it))).collect(),
            reads: config.suites.iter().map(reads_of).collect(),
            config_dir,
        })
    }

    fn tracked(&self) -> Result<Tracked, String> {
        let mut tracked =
            Tracked { folders: HashSet::from([PathBuf::new()]), links: HashMap::new() };
        for entry in self.fields(&["ls-files", "-z", "--stage"])? {
            let Some((facts, file)) = entry.split_once('\t') else { continue };
            for folder in Path::new(file).ancestors().skip(1) {
                if !tracked.folders.insert(folder.to_owned()) {
                    break;
                }
            }
            let link = self.root.join(file);
            if facts.starts_with(LINK_MODE)
                && let Ok(target) = link.read_link()
            {
                for target in self.names_of(&link.with_file_name("").join(target)) {
                    tracked.links.entry(target).or_default().push(file.into());
                }
            }
        }
        Ok(tracked)
    }

    fn fields(&self, args: &[&str]) -> Result<Vec<String>, String> {
        let output = git::bytes(&self.root, args)?;
        Ok(String::from_utf8_lossy(&output).split_terminator('\0').map(str::to_owned).collect())
    }

    fn reads(&self, suite: &Suite, here: &Path, config_dir: &Path) -> Reads {
        let names_in = |paths: Vec<PathBuf>| {
            let distinct = HashSet::<PathBuf>::from_iter(paths);
            distinct.into_iter().flat_map(|path| self.names_of(&here.join(path)))
        };
        let variables = Variables::new(&self.project.config.dir);
        let manifests = suite.manifests().filter_map(|path| variables.path(path).ok());
        let Inputs { paths, mentions, file_names } = Inputs::of(suite, self.project);
        let is_particular =
            |path: &PathBuf| !config_dir.starts_with(path) && *path != config_dir.join("*");
        let inputs = (names_in(paths).chain(names_in(mentions).filter(is_particular)))
            .map(|path| format!("./{}", portable(&path)))
            .chain(file_names.iter().map(|name| format!("**/{name}")));
        Reads {
            manifests: names_in(manifests.collect()).collect(),
            inputs: inputs.filter_map(|text| text.parse::<PathGlob>().ok()).collect(),
        }
    }

    /// From the root: as it is written, and where its links lead. Neither if it is elsewhere.
    fn names_of(&self, absolute: &Path) -> Vec<PathBuf> {
        let mut plain = PathBuf::new();
        for part in absolute.components() {
            match part {
                Component::ParentDir => _ = plain.pop(),
                part => plain.push(part),
            }
        }
        let written = plain.strip_prefix(&self.root).ok().map(Path::to_owned);
        let mut names = Vec::from_iter(written.into_iter().chain(self.target_of(absolute)));
        names.dedup();
        names
    }

    fn target_of(&self, absolute: &Path) -> Option<PathBuf> {
        Some(dunce::canonicalize(absolute).ok()?.strip_prefix(&self.root).ok()?.to_owned())
    }

    fn has_a_journal(&self, folder: &Path) -> bool {
        let path = self.root.join(folder).join(journal::FILE);
        path.is_file() && matches!(journal::Reader::header(&path), Ok(Some(_)))
    }

    fn is_a_plan(&self, file: &Path) -> bool {
        file.ends_with(journal::PLAN_FILE) && journal::read_plan(&self.root.join(file)).is_ok()
    }
}

impl Tracked {
    /// A file has changed under every name by which links reach it.
    fn add_other_names(&self, changes: &mut Changes) {
        let mut seen = HashSet::<PathBuf>::from_iter(changes.files.iter().cloned());
        let mut newest = changes.files.clone();
        for (target, links) in &self.links {
            if target.ancestors().skip(1).any(|folder| changes.wholes.contains(folder)) {
                newest.extend(links.iter().filter(|link| seen.insert((*link).clone())).cloned());
                changes.wholes.extend(links.iter().cloned());
            }
        }
        changes.files.clone_from(&newest);
        for _ in 0..MOST_LINKS_IN_A_NAME {
            for file in std::mem::take(&mut newest) {
                for name in self.names_through_a_link(&file) {
                    if changes.wholes.contains(&file) {
                        changes.wholes.insert(name.clone());
                    }
                    if seen.insert(name.clone()) {
                        newest.push(name);
                    }
                }
            }
            changes.files.extend_from_slice(&newest);
        }
    }

    fn names_through_a_link(&self, file: &Path) -> Vec<PathBuf> {
        let mut names = Vec::new();
        for target in file.ancestors() {
            let rest = file.components().skip(target.components().count());
            for link in self.links.get(target).into_iter().flatten() {
                names.push(link.components().chain(rest.clone()).collect());
            }
        }
        names
    }
}
