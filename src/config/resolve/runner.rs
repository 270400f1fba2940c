//! A runner's settings.

use super::resolver::Resolver;
use super::value::targets;
use crate::config::file::RunnerFile;
use crate::config::job_keys::Shards;
use crate::config::shapes::Words;
use crate::error::Result;
use crate::input::yaml::Lined;
use crate::model::{Arch, Runner, Sharding};

impl Resolver<'_> {
    pub(super) fn runner(&self, name: Lined<String>, file: RunnerFile) -> Result<Runner> {
        let platform = match self.parse(file.platform)? {
            Some(platform) => platform,
            None => name.value.parse().map_err(|_| {
                self.error(name.line, format!("runner `{}` needs a platform", name.value))
                    .help("add `platform: amd_linux`, or name the runner <vendor>_<os>")
            })?,
        };
        let mut default = Runner::new(&self.name(name)?, platform);
        default.state_gpus(self.number(file.gpus)?);
        let shard_time = self.parse(file.shard_time)?;
        let sharding = match self.shards(file.shards)? {
            Some(Shards::Auto) => Sharding::auto(shard_time),
            Some(Shards::Count(count)) => Sharding::Count(count),
            None => default.sharding,
        };
        Ok(Runner {
            runs_on: self.for_github(file.runs_on)?.map_or(default.runs_on, |labels| labels.value),
            container: self.for_github(file.container)?.map(|container| container.value),
            arch: self.archs(file.arch)?,
            flavors: targets(file.flavors.unwrap_or_default()),
            jobs_per_gpu: file.jobs_per_gpu.map_or(Ok(1), |jobs| self.count(&jobs))?,
            health: file.health.map(|words| self.command(words.line, words.value)).transpose()?,
            recovery_time: self.parse(file.recovery_time)?,
            required: file.required.map_or(Ok(true), |word| self.flag(word))?,
            sharding,
            shard_time,
            env: self.env(file.env)?,
            matrix: self.matrix(file.matrix)?,
            ..default
        })
    }

    fn archs(&self, list: Option<Lined<Words>>) -> Result<Vec<Arch>> {
        let Some(Lined { line, value: Words(words) }) = list else { return Ok(Vec::new()) };
        words.iter().map(|word| word.parse().map_err(|why| self.error(line, why))).collect()
    }
}
