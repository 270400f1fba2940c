//! A runner's settings.

use std::time::Duration;

use super::resolver::Resolver;
use super::value::targets;
use crate::config::file::RunnerFile;
use crate::config::shapes::Word;
use crate::error::Result;
use crate::input::yaml::Lined;
use crate::model::{Runner, Sharding, Time};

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
        let arch = file.arch.iter().flat_map(|arch| {
            arch.value.0.iter().map(|word| word.parse().map_err(|why| self.error(arch.line, why)))
        });
        let mut matrix = default.matrix;
        for (key, value) in file.matrix.unwrap_or_default().0 {
            if ["id", "runner", "platform", "runs-on", "shard", "required"].contains(&&*key.value) {
                let message = format!("every matrix row already has `{}`", key.value);
                return Err(self.error(key.line, message).help("choose another key"));
            }
            matrix.insert(key.value, value);
        }
        Ok(Runner {
            runs_on: file.runs_on.unwrap_or(default.runs_on),
            container: file.container,
            arch: arch.collect::<Result<_>>()?,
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

    fn sharding(&self, shards: Option<Lined<Word>>, time: Option<Lined<Word>>) -> Result<Sharding> {
        match (shards, time) {
            (Some(shards), time) if shards.value.0.eq_ignore_ascii_case("auto") => {
                Ok(Sharding::Time(self.parse(time)?.unwrap_or(Time(Duration::from_mins(20)))))
            }
            (_, Some(time)) => Err(self
                .error(time.line, "`shard-time` has no effect here")
                .help("add `shards: auto`, or remove it")),
            (shards, None) => {
                shards.map_or(Ok(1), |shards| self.count(&shards)).map(Sharding::Count)
            }
        }
    }
}
