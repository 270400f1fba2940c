//! Running a test under its suite's profiler, and reading what that leaves.

use std::io;
use std::path::{Path, PathBuf};

use super::report::Observed;
use crate::error::Result;
use crate::input::Variables;
use crate::model::{Device, ProfileSettings, Profiler};
use crate::process::{Command, Secrets, find_tool};
use crate::profile::{self, Checked, Checker, GpuCategory, Reading, Relay, Rules, Summary};
use crate::run::site::Site;

const LONGEST_FOLDER_NAME: usize = 80;

pub struct Profiling {
    profiler: Profiler,
    tool: Tool,
    args: Vec<String>,
    checker: Checker,
}

/// The profiler's program.
enum Tool {
    /// The path is empty for a test that profiles itself.
    Found(PathBuf),
    Missing {
        name: &'static str,
    },
}

pub struct Harvest {
    summary: Summary,
    errors: Vec<String>,
    /// The check that came closest to passing.
    checked: Option<Checked>,
}

impl Profiling {
    pub fn resolve(
        settings: &ProfileSettings,
        variables: &Variables,
        devices: &[Device],
    ) -> Result<Option<Self>> {
        let Some(profiler) = settings.tool else { return Ok(None) };
        let tool = match profile::program(profiler) {
            Some(name) => find_tool(name, variables).map_or(Tool::Missing { name }, Tool::Found),
            None => Tool::Found(PathBuf::new()),
        };
        let rules = settings.rules.iter().flatten().map(|path| variables.path(path));
        Ok(Some(Self {
            profiler,
            tool,
            args: variables.expand_all(settings.args.iter().flatten())?,
            checker: Checker {
                rules: Rules::read(&rules.collect::<Result<Vec<_>>>()?)?,
                categories: devices.iter().flat_map(GpuCategory::of).collect(),
                unavailable: settings.unavailable.clone().unwrap_or_default(),
                time_limit: Checker::TIME_LIMIT,
            },
        }))
    }

    pub fn missing(&self) -> Option<String> {
        let Tool::Missing { name } = self.tool else { return None };
        Some(format!("the profiler {name} is not on PATH or under ROCM_PATH"))
    }

    /// Without its profiler a test still runs, since its result is worth having.
    pub(super) fn wrap(&self, test: Command, folder: &Path) -> io::Result<Command> {
        let Tool::Found(tool) = &self.tool else { return Ok(test) };
        profile::wrap(self.profiler, tool, &self.args, test, folder)
    }

    pub(super) fn relay(&self, folder: &Path) -> Option<Relay> {
        let Tool::Found(_) = self.tool else { return None };
        Relay::of(self.profiler, folder)
    }

    /// Reads what the profiler wrote to `raw`, and keeps it with the results. `None` without one.
    pub(super) async fn harvest(
        &self,
        test: &str,
        process: u32,
        raw: &Path,
        site: Site<'_>,
    ) -> Option<Harvest> {
        if let Tool::Missing { .. } = self.tool {
            return None;
        }
        let safe = |c: char| if c.is_ascii_alphanumeric() || "-_".contains(c) { c } else { '_' };
        let name: String = test.chars().take(LONGEST_FOLDER_NAME).map(safe).collect();
        let kept = site.folder.join("profiles").join(format!("{name}-{process}"));
        let raw = raw.to_owned();
        let checker = self.checker.clone();
        let secrets = site.secrets.clone();
        // Reading gigabytes must not hold up the other workers' time limits.
        let harvest = tokio::task::spawn_blocking(move || {
            let mut harvest = Harvest::read(&raw, &checker);
            harvest.keep(&raw, &kept, &secrets);
            harvest
        });
        Some(harvest.await.expect("reading does not panic"))
    }
}

impl Harvest {
    fn read(folder: &Path, checker: &Checker) -> Self {
        let files = profile::files(&[folder.to_owned()]);
        let Reading { summary, mut errors } = profile::summarize(&files);
        let mut checked = None;
        if !checker.rules.is_empty() && errors.is_empty() {
            let checks = checker.check(&files);
            errors = checks.errors;
            // As upstream has it, a test of several processes passes when any one file does.
            checked = checks.files.into_iter().min_by_key(|checked| checked.failures.len());
        }
        Self { summary, errors: errors.iter().map(ToString::to_string).collect(), checked }
    }

    fn keep(&mut self, raw: &Path, kept: &Path, secrets: &Secrets) {
        for kernel in &mut self.summary.kernels {
            kernel.name = secrets.mask(&kernel.name);
        }
        let lost = profile::keep(raw, kept, secrets);
        // A damaged file cannot be kept either, and once is enough to say so.
        if self.errors.is_empty() {
            self.errors = lost;
        }
        let prefix = raw.join("").display().to_string();
        for error in &mut self.errors {
            *error = error.replace(&prefix, "");
        }
        _ = std::fs::remove_dir_all(raw);
    }

    /// nsys and rocprof-compute write files even so. Rules may ask for just that.
    fn is_blank(&self) -> bool {
        let records = self.summary.dispatches + self.summary.copies.total.count;
        records == 0 && self.checked.is_none() && self.errors.is_empty()
    }

    /// Why the profile is not whole.
    pub fn gap(&self, test: &str) -> Option<String> {
        if self.is_blank() {
            Some(format!("{test} left no profile; did it launch any kernel?"))
        } else if self.errors.is_empty() {
            None
        } else {
            Some(format!("the profile of {test} is not whole: {}", self.errors.join("; ")))
        }
    }

    pub fn add_to(self, pass: &mut Observed) {
        if self.is_blank() {
            return;
        }
        if let Some(checked) = &self.checked {
            pass.detail.broken_rules = checked.failures.iter().map(ToString::to_string).collect();
        }
        pass.detail.metrics.extend(self.summary.metrics());
        pass.profile = Some(self.summary.into());
    }
}
