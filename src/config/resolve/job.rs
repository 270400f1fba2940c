//! A suite's `job`, and the keys that it has in common with a runner.

use serde_json::{Map, Value};

use super::resolver::Resolver;
use crate::config::container::ContainerChange;
use crate::config::file::JobFile;
use crate::config::job_keys::{JobKeys, Shards};
use crate::config::shapes::{Named, Word};
use crate::error::{Error, Result};
use crate::input::yaml::Lined;

/// What wavegate itself puts in every matrix row.
const ROW_KEYS: [&str; 6] = ["id", "runner", "platform", "runs-on", "shard", "required"];
/// And what it adds for a named job.
pub const NAMED_ROW_KEYS: [&str; 3] = ["job", "first", "timeout-minutes"];

impl Resolver<'_> {
    pub(super) fn job(&self, file: JobFile) -> Result<JobKeys> {
        let name = file.name.map(|Lined { line, value: Word(value) }| Lined { line, value });
        let shards = self.shards(file.shards)?;
        if let (Some(Shards::Count(_)), Some(time)) = (shards, &file.shard_time) {
            return Err(self.idle_shard_time(time.line));
        }
        let container = self.for_github(file.container)?.map(|Lined { line, value }| {
            ContainerChange::new(&value).map_err(|error| error.at(self.file.with_line(line)))
        });
        Ok(JobKeys {
            name: name.map(|name| self.name(name)).transpose()?,
            shards,
            shard_time: self.parse(file.shard_time)?,
            runs_on: self.for_github(file.runs_on)?.map(|labels| labels.value),
            gpus: self.number(file.gpus)?,
            required: file.required.map(|word| self.flag(word)).transpose()?,
            container: Vec::from_iter(container.transpose()?),
            matrix: self.matrix(file.matrix)?,
            timeout: self.parse(file.timeout)?,
            first: file.first.map(|word| self.flag(word)).transpose()?,
        })
    }

    /// A value that reaches a workflow through the matrix, as data.
    pub(super) fn for_github(
        &self,
        written: Option<Lined<serde_json::Value>>,
    ) -> Result<Option<Lined<serde_json::Value>>> {
        match written {
            Some(Lined { line, value }) if value.to_string().contains("${{") => Err(self
                .error(line, "GitHub does not evaluate `${{ }}` in the config")
                .help("write the value out; a private image on ghcr.io needs no `credentials`")),
            written => Ok(written),
        }
    }

    pub(super) fn shards(&self, word: Option<Lined<Word>>) -> Result<Option<Shards>> {
        match word {
            None => Ok(None),
            Some(word) if word.value.0.eq_ignore_ascii_case("auto") => Ok(Some(Shards::Auto)),
            Some(word) => Ok(Some(Shards::Count(self.count(&word)?))),
        }
    }

    pub(super) fn idle_shard_time(&self, line: u32) -> Error {
        self.error(line, "`shard-time` has no effect here").help("add `shards: auto`, or remove it")
    }

    pub(super) fn matrix(&self, written: Option<Named<Value>>) -> Result<Map<String, Value>> {
        let mut matrix = Map::new();
        for (key, value) in written.unwrap_or_default().0 {
            if ROW_KEYS.contains(&key.value.as_str()) {
                let message = format!("every matrix row already has `{}`", key.value);
                return Err(self.error(key.line, message).help("choose another key"));
            }
            matrix.insert(key.value, value);
        }
        Ok(matrix)
    }
}
