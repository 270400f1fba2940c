//! A runner's settings.

use std::time::Duration;

use super::resolver::Resolver;
use super::value::targets;
use crate::config::file::RunnerFile;
use crate::config::shapes::{Word, Words};
use crate::error::Result;
use crate::input::yaml::Lined;
use crate::model::{Arch, Runner, Sharding, Time};

/// What wavegate itself puts in every matrix row.
const MATRIX_KEYS: [&str; 6] = ["id", "runner", "platform", "runs-on", "shard", "required"];
const DEFAULT_SHARD_TIME: Time = Time(Duration::from_mins(20));

impl Resolver<'_> {
    pub(super) fn runner(&self, name: Lined<String>, file: RunnerFile) -> Result<Runner> {
        let platform = match self.parse(file.platform)? {
            Some(platform) => platform,
            None => name.value.parse().map_err(|_| {
                self.error(name.line, format!("runner `{}` needs a platform", name.value))
                    .help("add `platform: amd_linux`, or name the runner <vendor>_<os>")
            })?,
        };
        let default = Runner::new(&self.name(name)?, platform);
        let mut matrix = default.matrix;
        for (key, value) in file.matrix.unwrap_or_default().0 {
            if MATRIX_KEYS.contains(&key.value.as_str()) {
                let message = format!("every matrix row already has `{}`", key.value);
                return Err(self.error(key.line, message).help("choose another key"));
            }
            matrix.insert(key.value, value);
        }
        Ok(Runner {
            runs_on: file.runs_on.unwrap_or(default.runs_on),
            container: file.container,
            arch: self.archs(file.arch)?,
            flavors: targets(file.flavors.unwrap_or_default()),
            gpus: self.number(file.gpus)?.unwrap_or(default.gpus),
            jobs_per_gpu: file.jobs_per_gpu.map_or(Ok(1), |jobs| self.count(&jobs))?,
            health: file.health.map(|words| self.command(words.line, words.value)).transpose()?,
            recovery_time: self.parse(file.recovery_time)?,
            required: file.required.map_or(Ok(true), |word| self.flag(word))?,
            sharding: self.sharding(file.shards, file.shard_time)?,
            env: self.env(file.env)?,
            matrix,
            ..default
        })
    }

    fn archs(&self, list: Option<Lined<Words>>) -> Result<Vec<Arch>> {
        let Some(Lined { line, value: Words(words) }) = list else { return Ok(Vec::new()) };
        words.iter().map(|word| word.parse().map_err(|why| self.error(line, why))).collect()
    }

    fn sharding(&self, shards: Option<Lined<Word>>, time: Option<Lined<Word>>) -> Result<Sharding> {
        let is_auto = shards.as_ref().is_some_and(|word| word.value.0.eq_ignore_ascii_case("auto"));
        if is_auto {
            return Ok(Sharding::Time(self.parse(time)?.unwrap_or(DEFAULT_SHARD_TIME)));
        }
        if let Some(time) = time {
            return Err(self
                .error(time.line, "`shard-time` has no effect here")
                .help("add `shards: auto`, or remove it"));
        }
        match shards {
            Some(shards) => Ok(Sharding::Count(self.count(&shards)?)),
            None => Ok(Sharding::Count(1)),
        }
    }
}
