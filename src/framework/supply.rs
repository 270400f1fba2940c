//! Where the resources that tests ask for are listed: a resource spec.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

use crate::input::text;
use crate::model::Resource;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Supply {
    Listed(Arc<[Resource]>),
    /// A set-up writes this file.
    Generated(PathBuf),
}

impl Supply {
    pub fn resources(&self) -> Result<Arc<[Resource]>, String> {
        match self {
            Self::Listed(resources) => Ok(resources.clone()),
            Self::Generated(file) => read_spec(file),
        }
    }
}

pub fn read_spec(file: &Path) -> Result<Arc<[Resource]>, String> {
    #[derive(Deserialize)]
    struct File {
        local: Vec<BTreeMap<String, Vec<Item>>>,
    }

    #[derive(Deserialize)]
    struct Item {
        id: String,
        slots: Option<u32>,
    }

    let text = text::read_regular(file).map_err(|error| error.message)?;
    let File { local } = serde_json::from_str(&text)
        .map_err(|cause| format!("{} is no resource spec: {cause}", file.display()))?;
    let mut resources = Vec::new();
    for (kind, items) in local.into_iter().flatten() {
        for Item { id, slots } in items {
            resources.push(Resource { kind: kind.clone(), id, slots: slots.unwrap_or(1) });
        }
    }
    Ok(resources.into())
}
