use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};

/// One part of a job: `index` of `count`, from 1.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, SerializeDisplay, DeserializeFromStr,
)]
pub struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    /// GitHub's limit on the jobs of one matrix.
    pub const MOST: u32 = 256;
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        text.split_once('/')
            .and_then(|(index, count)| {
                Some(Self { index: index.parse().ok()?, count: count.parse().ok()? })
            })
            .filter(|shard| (1..=shard.count).contains(&shard.index))
            .ok_or_else(|| format!("`{text}` is not a shard such as 1/4; shards count from 1"))
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

/// One row of the Actions matrix: a shard of a job.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ShardId {
    pub runner: String,
    /// `None` for the runner's default job.
    #[serde(rename = "job", skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub shard: Shard,
}

impl ShardId {
    /// Names its job, folder and artifact: `amd_linux-1of4`, or `amd_linux-rocblas-1of6`.
    pub fn slug(&self) -> String {
        let Shard { index, count } = self.shard;
        format!("{}-{index}of{count}", Self::stem(&self.runner, self.name.as_deref()))
    }

    /// What the slugs of a job's shards have in common.
    pub fn stem(runner: &str, job: Option<&str>) -> String {
        match job {
            Some(job) => format!("{runner}-{job}"),
            None => runner.to_owned(),
        }
    }
}

impl fmt::Display for ShardId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(job) => write!(f, "{} job {job} shard {}", self.runner, self.shard),
            None => write!(f, "{} shard {}", self.runner, self.shard),
        }
    }
}
