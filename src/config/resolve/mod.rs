//! Checks what was typed and turns it into the model's types.

mod job;
mod kind_keys;
mod layer;
mod resolver;
mod runner;
mod suite;
mod value;
mod whole;

use std::path::Path;

use serde_saphyr::DuplicateKeyPolicy;

use self::resolver::Resolver;
use super::file::ConfigFile;
use super::job_keys::Shards;
use super::shapes::Word;
use super::{Config, DEFAULT_NAME, Suite};
use crate::error::Result;
use crate::input::yaml::{self, Lined};
use crate::model::{Sharding, portable};

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let text = yaml::read(path)?;
        let file = yaml::parse(&text, &portable(path), 0, DuplicateKeyPolicy::Error)?;
        resolve(file, path, &text)
    }
}

fn resolve(file: ConfigFile, path: &Path, text: &str) -> Result<Config> {
    let mut resolver = Resolver::new(path, text);
    let name = match file.name {
        Some(Lined { line, value: Word(name) }) => resolver.name(Lined { line, value: name })?,
        None => DEFAULT_NAME.to_owned(),
    };
    // The line of a `shard-time` that its own runner has no use for.
    let mut shard_time_for_jobs = None;
    if let Some(runners) = file.runners {
        let mut resolved = Vec::new();
        for (name, runner) in resolver.at_least_one("runners", runners)? {
            let written = runner.unwrap_or_default();
            let line = written.shard_time.as_ref().map(|time| time.line);
            let runner = resolver.runner(name, written)?;
            if matches!(runner.sharding, Sharding::Count(_)) {
                shard_time_for_jobs = shard_time_for_jobs.or(line);
            }
            resolved.push(runner);
        }
        resolver.runners = resolved;
    }

    let written_suites = resolver.at_least_one("suites", file.suites)?;
    resolver.suite_names = written_suites.iter().map(|(name, _)| name.value.clone()).collect();
    let mut defaults = file.defaults.unwrap_or_default();
    let keys = &mut defaults.common;
    keys.flaky = keys.flaky.or(file.flaky);
    keys.known_failures = keys.known_failures.or(file.known_failures);
    keys.slowdown = keys.slowdown.or(file.slowdown);
    let defaults = resolver.section(defaults)?;
    let mut suites = Vec::new();
    for (name, suite) in written_suites {
        suites.push(resolver.suite(name, suite, &defaults)?);
    }
    if let Some(line) = shard_time_for_jobs
        && !suites.iter().any(has_automatic_shards)
    {
        return Err(resolver.idle_shard_time(line));
    }

    let dir = path.parent().unwrap_or(Path::new(""));
    let config = Config {
        expected: file.expected.map(|Lined { value: Word(folder), .. }| dir.join(folder)),
        name,
        file: Some(path.to_owned()),
        dir: dir.to_owned(),
        ignore_paths: resolver
            .paths(file.ignore_paths)?
            .map(|paths| paths.globs)
            .unwrap_or_default(),
        runners: resolver.runners,
        suites,
        findings: resolver.findings,
    };
    whole::check(&config)?;
    Ok(config)
}

fn has_automatic_shards(suite: &Suite) -> bool {
    let mut jobs = suite.layers().filter_map(|layer| layer.job.as_ref());
    jobs.any(|job| job.shards == Some(Shards::Auto))
}
