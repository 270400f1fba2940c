//! What can be judged only once every suite and override is known.

use std::collections::HashMap;

use super::job::NAMED_ROW_KEYS;
use crate::config::{Config, Job, Layer, Suite};
use crate::error::{Error, Result};
use crate::model::{Runner, ShardId};

pub fn check(config: &Config) -> Result<()> {
    let runners = config.runners_in_every_tier();
    for suite in &config.suites {
        check_suite(suite, &runners).map_err(|error| at(suite, error))?;
    }
    let mut owners = HashMap::new();
    for Runner { name, .. } in &config.runners {
        owners.insert(name.to_lowercase(), format!("runner `{name}`"));
    }
    for runner in &runners {
        for job in Job::all(&config.suites, runner) {
            check_agreement(&job, runner)?;
            check_matrix(&job)?;
            check_id(&job, &mut owners)?;
        }
    }
    Ok(())
}

fn at(suite: &Suite, error: Error) -> Error {
    Error { location: suite.location.clone(), ..error }
}

fn check_suite(suite: &Suite, runners: &[Runner]) -> Result<()> {
    for runner in runners.iter().filter(|runner| suite.runs_on(runner)) {
        check_required_keys(suite, runner)?;
        check_overrides_by_card(suite, runner)?;
    }
    check_profiler(suite)
}

fn check_agreement(job: &Job, runner: &Runner) -> Result<()> {
    let Some(name) = &job.name else { return Ok(()) };
    let mut earlier = Vec::new();
    for &suite in &job.suites {
        let Some(keys) = suite.job_if_it_runs(runner) else { continue };
        for (other, other_keys) in &earlier {
            if let Some(key) = keys.disagreement(other_keys) {
                let message = format!(
                    "suites `{other}` and `{}` share the job `{name}`, and disagree about its `{key}` \
                     on runner `{}`",
                    suite.name, runner.name
                );
                return Err(at(suite, Error::input(message).help("give it in one of them")));
            }
        }
        earlier.push((&suite.name, keys));
    }
    Ok(())
}

fn check_matrix(job: &Job) -> Result<()> {
    let taken = NAMED_ROW_KEYS.into_iter().find(|key| job.runner.matrix.contains_key(*key));
    let (Some(name), Some(key)) = (&job.name, taken) else { return Ok(()) };
    let message = format!("the matrix rows of job `{name}` already have `{key}`");
    let help = format!(
        "choose another key in the `matrix` of the job, or of runner `{}`",
        job.runner.name
    );
    Err(at(job.suites[0], Error::input(message).help(help)))
}

/// Two jobs of one id would overwrite each other's results. Artifacts, and folders on Windows,
/// ignore letter case.
fn check_id(job: &Job, owners: &mut HashMap<String, String>) -> Result<()> {
    let Some(name) = &job.name else { return Ok(()) };
    let stem = ShardId::stem(&job.runner.name, Some(name));
    let owner = format!("job `{name}` of runner `{}`", job.runner.name);
    let first_owner = owners.entry(stem.to_lowercase()).or_insert_with(|| owner.clone());
    if *first_owner == owner {
        return Ok(());
    }
    let message = format!("{first_owner} and {owner} would both have the id `{stem}`");
    Err(at(job.suites[0], Error::input(message).help("rename one of them")))
}

fn check_required_keys(suite: &Suite, runner: &Runner) -> Result<()> {
    let Layer { settings, manifests, .. } = suite.on(runner);
    let lacks = |what| Error::input(format!("suite `{}` has no {what}", suite.name));
    if !suite.kind.has_binaries() && settings.tests.is_empty() {
        return Err(lacks("tests").help("add `tests: { name: [program, argument] }`"));
    }
    if suite.kind.has_binaries() && settings.binaries.is_none() && manifests.is_none() {
        return Err(lacks("binaries").help("add `binaries:` with a file, folder or glob"));
    }
    if suite.kind.modules.is_some() && settings.module.is_none() {
        return Err(lacks("module").help("add `module: oclruntime` or `module: oclperf`"));
    }
    Ok(())
}

fn check_overrides_by_card(suite: &Suite, runner: &Runner) -> Result<()> {
    for (target, layer) in suite.by_card(runner) {
        if layer.shapes_the_plan() {
            let (what, or_else) = match layer.job {
                Some(_) => ("its job", "name its whole family"),
                None => ("which tests run", "use `disabled` with `targets`"),
            };
            let message = format!(
                "the `{target}` override of suite `{}` changes {what}, \
                 and the plan cannot tell whether runner `{}` is one",
                suite.name, runner.name
            );
            return Err(Error::input(message)
                .help(format!("give the runner an exact `arch`, or {or_else}")));
        }
    }
    Ok(())
}

fn check_profiler(suite: &Suite) -> Result<()> {
    let profiles = Vec::from_iter(suite.layers().map(|layer| &layer.settings.profile));
    let needs_tool =
        profiles.iter().any(|profile| profile.rules.is_some() || profile.tests.is_some());
    let has_tool = profiles.iter().any(|profile| profile.tool.is_some());
    if needs_tool && !has_tool {
        return Err(Error::input(format!("the profile of suite `{}` has no tool", suite.name))
            .help("add `tool:` with rocprofv3, rocprof-sys, rocprof-compute, nsys or self"));
    }
    Ok(())
}
