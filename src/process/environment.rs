//! The environment as one line, by which a script that we hand to another program reports its own.

use std::collections::BTreeMap;
use std::ffi::OsString;

use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub struct Environment(BTreeMap<String, OsString>);

impl Environment {
    /// The hidden command that prints `Environment::own`.
    pub const COMMAND: &str = "print-environment";

    pub fn own() -> Self {
        let named = |(name, value): (OsString, _)| Some((name.into_string().ok()?, value));
        Self(std::env::vars_os().filter_map(named).collect())
    }

    pub fn to_line(&self) -> String {
        serde_json::to_string(self).expect("its keys are strings") + "\n"
    }

    pub fn from_line(line: &str) -> Option<Self> {
        serde_json::from_str(line).ok()
    }

    /// Empty if the variable is not set.
    pub fn take(&mut self, name: &str) -> String {
        self.0.remove(name).unwrap_or_default().to_string_lossy().into_owned()
    }

    /// As a command holds them.
    pub fn changes_since(&self, before: &Self) -> Vec<(String, Option<OsString>)> {
        let unset = before.0.keys().filter(|name| !self.0.contains_key(*name));
        let set = self.0.iter().filter(|(name, value)| before.0.get(*name) != Some(value));
        let set = set.map(|(name, value)| (name.clone(), Some(value.clone())));
        unset.map(|name| (name.clone(), None)).chain(set).collect()
    }
}
