//! Running a test under its suite's profiler, and judging what that leaves.

use std::path::{Path, PathBuf};

use super::Site;
use super::watch::Observed;
use crate::device::find_tool;
use crate::error::Result;
use crate::input::Variables;
use crate::model::{Cause, Detail, Device, Outcome, ProfileSettings, Profiler, counted};
use crate::process::Command;
use crate::profile::{self, Checked, Checker, GpuCategory, Rules, Summary};

pub struct Profiling {
    profiler: Profiler,
    /// The name of the program that is missing, if it is.
    tool: Result<PathBuf, &'static str>,
    args: Vec<String>,
    checker: Checker,
}

struct Harvest {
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
        let find = |name| find_tool(name, variables).ok_or(name);
        let rules = settings.rules.iter().flatten().map(|path| variables.path(path));
        Ok(Some(Self {
            profiler,
            tool: profile::program(profiler).map_or(Ok(PathBuf::new()), find),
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
        let name = self.tool.as_ref().err()?;
        Some(format!("the profiler {name} is not on PATH or under ROCM_PATH"))
    }

    /// Without its profiler a test still runs, since its result is worth having.
    pub fn wrap(&self, test: Command, folder: &Path) -> Command {
        let Ok(tool) = &self.tool else { return test };
        // If this fails, the profile is reported as missing.
        profile::wrap(self.profiler, tool, &self.args, test.clone(), folder).unwrap_or(test)
    }

    /// Keeps what the profiler wrote to `raw`, and adds what it shows to a passing `result`.
    pub async fn harvest(&self, result: &mut Observed, name: &str, raw: PathBuf, site: Site<'_>) {
        if self.tool.is_err() {
            return;
        }
        let safe = |c: char| if c.is_ascii_alphanumeric() || "-_".contains(c) { c } else { '_' };
        let folder =
            format!("{}-{}", String::from_iter(name.chars().take(80).map(safe)), result.process);
        let kept = site.folder.path.join("profiles").join(folder);
        let (checker, secrets) = (self.checker.clone(), site.secrets.clone());
        // Reading gigabytes must not hold up the other workers' time limits.
        let harvest = tokio::task::spawn_blocking(move || {
            let mut harvest = read(&raw, &checker);
            harvest.summary.kernels.iter_mut().for_each(|it| it.name = secrets.mask(&it.name));
            let lost = profile::keep(&raw, &kept, &secrets);
            // A damaged file cannot be kept either, and once is enough to say so.
            if harvest.errors.is_empty() {
                harvest.errors = lost;
            }
            let prefix = raw.join("").display().to_string();
            harvest.errors.iter_mut().for_each(|error| *error = error.replace(&prefix, ""));
            _ = std::fs::remove_dir_all(raw);
            harvest
        });
        let Harvest { summary, errors, checked } = harvest.await.expect("reading does not panic");
        if result.outcome != Outcome::Passed {
            return;
        }
        // nsys and rocprof-compute write files even so. Rules may ask for just that.
        let blank = summary.dispatches + summary.copies.total.count == 0;
        if blank && checked.is_none() && errors.is_empty() {
            result.trouble = Some(format!("{name} left no profile; did it launch any kernel?"));
            return;
        }
        if !errors.is_empty() {
            result.trouble =
                Some(format!("the profile of {name} is not whole: {}", errors.join("; ")));
        }
        if let Some(failures) = checked.map(|it| it.failures).filter(|it| !it.is_empty()) {
            let broken = format!("{} broken", counted(failures.len(), "profile rule"));
            let lines: Vec<_> =
                [broken].into_iter().chain(failures.iter().map(ToString::to_string)).collect();
            result.outcome = Outcome::Failed;
            result.detail =
                Detail { cause: Some(Cause::ProfileRule), ..Detail::saying(lines.join("\n")) };
        }
        result.detail.metrics.extend(summary.metrics());
        result.profile = Some(summary.into());
    }
}

fn read(folder: &Path, checker: &Checker) -> Harvest {
    let files = profile::files(&[folder.to_owned()]);
    let (summary, mut errors) = profile::summarize(&files);
    let mut checks = Vec::new();
    if !checker.rules.is_empty() && errors.is_empty() {
        for result in checker.check(&files) {
            result.map_or_else(|error| errors.push(error), |checked| checks.push(checked));
        }
    }
    // As upstream has it, a test of several processes passes when any one of their files does.
    let checked = checks.into_iter().min_by_key(|checked| checked.failures.len());
    let errors = errors.iter().map(ToString::to_string).collect();
    Harvest { summary, errors, checked }
}
