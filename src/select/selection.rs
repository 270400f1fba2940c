use serde::{Deserialize, Serialize};

use crate::model::{Glob, Levels};

/// What the user asked for. An empty part selects everything.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Selection {
    pub levels: Option<Levels>,
    pub tier: Option<String>,
    pub groups: Vec<String>,
    pub tags: Vec<String>,
    pub exclude_tags: Vec<String>,
    pub filters: Vec<Glob>,
}

impl Selection {
    pub fn of_tier(tier: &str) -> Self {
        Self { tier: Some(tier.to_owned()), ..Self::default() }
    }
}
