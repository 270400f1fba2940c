//! What a suite's `job` says, and what that makes of a runner.

use serde_json::{Map, Value};

use super::container::{self, ContainerChange};
use crate::model::{Runner, Sharding, Time};

#[derive(Clone, Debug, Default)]
pub struct JobKeys {
    pub name: Option<String>,
    pub shards: Option<Shards>,
    pub shard_time: Option<Time>,
    pub runs_on: Option<Value>,
    pub gpus: Option<u32>,
    pub required: Option<bool>,
    /// In the order that they apply.
    pub container: Vec<ContainerChange>,
    pub matrix: Map<String, Value>,
    pub timeout: Option<Time>,
    pub first: Option<bool>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shards {
    Count(u32),
    Auto,
}

impl JobKeys {
    pub(super) fn overlaid(self, over: &Self) -> Self {
        let over = over.clone();
        Self {
            name: over.name.or(self.name),
            shards: over.shards.or(self.shards),
            shard_time: over.shard_time.or(self.shard_time),
            runs_on: over.runs_on.or(self.runs_on),
            gpus: over.gpus.or(self.gpus),
            required: over.required.or(self.required),
            container: [self.container, over.container].concat(),
            matrix: self.matrix.into_iter().chain(over.matrix).collect(),
            timeout: over.timeout.or(self.timeout),
            first: over.first.or(self.first),
        }
    }

    /// Those of two suites in one job. Options that both add are added once.
    pub(super) fn shared_with(mut self, other: &Self) -> Self {
        if !other.container.is_empty() {
            self.container.clear();
        }
        self.overlaid(other)
    }

    /// A key to which both give a value, and not the same one.
    pub(super) fn disagreement(&self, other: &Self) -> Option<String> {
        fn differ<T: PartialEq>(ours: &Option<T>, theirs: &Option<T>) -> bool {
            ours.is_some() && theirs.is_some() && ours != theirs
        }

        let both_have_containers = !self.container.is_empty() && !other.container.is_empty();
        let keys = [
            ("shards", differ(&self.shards, &other.shards)),
            ("shard-time", differ(&self.shard_time, &other.shard_time)),
            ("runs-on", differ(&self.runs_on, &other.runs_on)),
            ("gpus", differ(&self.gpus, &other.gpus)),
            ("required", differ(&self.required, &other.required)),
            ("container", both_have_containers && self.container != other.container),
            ("timeout", differ(&self.timeout, &other.timeout)),
            ("first", differ(&self.first, &other.first)),
        ];
        if let Some((key, _)) = keys.into_iter().find(|(_, differs)| *differs) {
            return Some(key.to_owned());
        }
        let differs = |key: &&String| differ(&self.matrix.get(*key), &other.matrix.get(*key));
        self.matrix.keys().find(differs).map(|key| format!("matrix.{key}"))
    }

    pub(super) fn applied_to(&self, runner: &Runner) -> Runner {
        let needs_no_card = self.gpus == Some(0);
        Runner {
            runs_on: self.runs_on.as_ref().unwrap_or(&runner.runs_on).clone(),
            container: container::changed(runner.container.as_ref(), &self.container),
            gpus: self.gpus.unwrap_or(runner.gpus),
            states_its_gpus: runner.states_its_gpus || self.gpus.is_some(),
            needs_no_card,
            // That check is of a card.
            health: if needs_no_card { None } else { runner.health.clone() },
            required: self.required.unwrap_or(runner.required),
            sharding: match self.shards {
                Some(Shards::Auto) => Sharding::auto(self.shard_time.or(runner.shard_time)),
                Some(Shards::Count(count)) => Sharding::Count(count),
                None => Sharding::Count(1),
            },
            matrix: runner.matrix.clone().into_iter().chain(self.matrix.clone()).collect(),
            ..runner.clone()
        }
    }
}
