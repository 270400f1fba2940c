//! Asking git what has changed in a project.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::config::{Config, Suite};
use crate::input::Variables;
use crate::select::Changes;
use crate::{git, journal};

const SUBMODULE_MODE: &str = "160000";

/// The repository that a config lies in.
pub struct Repository<'a> {
    pub root: PathBuf,
    config: &'a Config,
}

impl<'a> Repository<'a> {
    pub fn around(config: &'a Config) -> Result<Self, String> {
        Ok(Self { root: git::root(&Path::new(".").join(&config.dir))?, config })
    }

    /// The work tree against its merge base with `revision`, with the files that git has yet to be
    /// told of.
    pub fn changes_in_work_tree(&self, revision: &str) -> Result<Changes, String> {
        let base = git::merge_base(&self.root, revision)?;
        let mut changes = self.diff(base, None)?;
        let untracked = self.fields(&["ls-files", "-z", "--others", "--exclude-standard"])?;
        let untracked = untracked.into_iter().map(PathBuf::from);
        changes.files.extend(untracked.filter(|file| !self.is_our_output(file)));
        Ok(changes)
    }

    /// The checked-out commit against `base`. What a job's steps have written since is no change.
    pub fn changes_in_commit(&self, base: &str) -> Result<Changes, String> {
        self.diff(git::resolve(&self.root, base)?, Some("HEAD"))
    }

    fn diff(&self, base: String, head: Option<&str>) -> Result<Changes, String> {
        // Each flag overrules a setting of the user's that would hide a change.
        let mut args = vec!["diff", "--raw", "-z", "--no-renames", "--ignore-submodules=untracked"];
        args.push(&base);
        args.extend(head);
        args.push("--");
        let mut files = Vec::new();
        let mut submodules = HashSet::new();
        for [modes_and_ids, file] in self.fields(&args)?.as_chunks().0 {
            files.push(PathBuf::from(file));
            if modes_and_ids.split([':', ' ']).any(|word| word == SUBMODULE_MODE) {
                submodules.insert(PathBuf::from(file));
            }
        }
        let manifests_of = |suite: &Suite| (suite.name.clone(), self.manifests(suite));
        Ok(Changes {
            base,
            files,
            submodules,
            config_dir: self.inside(&self.config.dir).ok_or("the config is outside it")?,
            config_file: self.config.file.as_deref().and_then(|file| self.inside(file)),
            manifests: self.config.suites.iter().map(manifests_of).collect(),
        })
    }

    fn fields(&self, args: &[&str]) -> Result<Vec<String>, String> {
        let output = git::bytes(&self.root, args)?;
        Ok(String::from_utf8_lossy(&output).split_terminator('\0').map(str::to_owned).collect())
    }

    fn manifests(&self, suite: &Suite) -> Vec<PathBuf> {
        let variables = Variables::new(&self.config.dir);
        let paths = suite.manifests().filter_map(|path| variables.path(path).ok());
        paths.filter_map(|path| self.inside(&path)).collect()
    }

    /// From the root. `None` if it is elsewhere, or does not exist.
    fn inside(&self, path: &Path) -> Option<PathBuf> {
        let whole = dunce::canonicalize(Path::new(".").join(path)).ok()?;
        Some(whole.strip_prefix(&self.root).ok()?.to_owned())
    }

    /// Otherwise one run's results would make the next select everything.
    fn is_our_output(&self, file: &Path) -> bool {
        let holds_results = |folder: &Path| self.root.join(folder).join(journal::FILE).exists();
        let is_a_plan =
            file.ends_with(journal::PLAN_FILE) && journal::read_plan(&self.root.join(file)).is_ok();
        is_a_plan || file.ancestors().any(holds_results)
    }
}
