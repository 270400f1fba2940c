//! One entry of CTest's JSON listing.

use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::scripts::PROPERTY_PREFIX;
use crate::framework::Fingerprint;
use crate::model::Want;

/// In place of the program of a test that the chosen configuration lacks.
pub const NOT_AVAILABLE: &str = "NOT_AVAILABLE";

const TIMEOUT_SIGNALS: [&str; 5] = ["SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2"];

#[derive(Deserialize, Hash)]
pub struct JsonEntry {
    pub name: String,
    #[serde(default)]
    pub command: Vec<String>,
    /// From version 4 on, also those that a project has made up.
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize, Hash)]
struct Property {
    name: String,
    value: Value,
}

impl JsonEntry {
    /// CMake's modules add `TARGET_NOT_BUILT`, perhaps with a hash, in place of a binary's tests.
    pub fn is_placeholder(&self) -> bool {
        let is_its_own_program = self.command.first().is_none_or(|program| *program == self.name);
        self.name.contains("_NOT_BUILT") && is_its_own_program
    }

    /// Takes the properties that our script has passed as measurements, if `ctest` would accept them.
    pub fn recover_unlisted_properties(&mut self) {
        let mut recovered = Vec::new();
        for measurement in items(self.value("MEASUREMENT")) {
            let name = measurement["measurement"].as_str().unwrap_or_default();
            let Some(name) = name.strip_prefix(PROPERTY_PREFIX) else { continue };
            let text = measurement["value"].as_str().unwrap_or_default();
            let value = match name {
                "TIMEOUT_SIGNAL_NAME" if !TIMEOUT_SIGNALS.contains(&text) => Value::Null,
                "TIMEOUT_SIGNAL_GRACE_PERIOD" => {
                    text.parse::<f64>().map_or(Value::Null, Value::from)
                }
                _ => Value::from(text),
            };
            recovered.push(Property { name: name.to_owned(), value });
        }
        self.properties.extend(recovered);
    }

    /// `env` is what the tree's files set for every test.
    pub fn fingerprint(&self, env: &[(String, Option<OsString>)]) -> Fingerprint {
        let mut hasher = DefaultHasher::new();
        (self, env).hash(&mut hasher);
        Fingerprint { name: self.name.as_str().into(), digest: hasher.finish() }
    }

    /// `Null` if it lacks the property.
    pub fn value(&self, property: &str) -> &Value {
        let found = self.properties.iter().find(|each| each.name == property);
        found.map_or(&Value::Null, |found| &found.value)
    }

    pub fn is_on(&self, property: &str) -> bool {
        self.value(property) == true
    }

    pub fn words(&self, property: &str) -> Vec<String> {
        words(self.value(property))
    }

    pub fn duration(&self, property: &str) -> Option<Duration> {
        duration(self.value(property))
    }

    pub fn resource_groups(&self) -> Vec<Vec<Want>> {
        let want = |requirement: &Value| Want {
            kind: requirement[".type"].as_str().unwrap_or_default().to_owned(),
            slots: requirement["slots"]
                .as_u64()
                .and_then(|slots| slots.try_into().ok())
                .unwrap_or(1),
        };
        let groups = items(self.value("RESOURCE_GROUPS"));
        groups.map(|group| items(&group["requirements"]).map(want).collect()).collect()
    }
}

pub fn words(list: &Value) -> Vec<String> {
    items(list).filter_map(Value::as_str).map(str::to_owned).collect()
}

pub fn duration(seconds: &Value) -> Option<Duration> {
    Duration::try_from_secs_f64(seconds.as_f64()?).ok()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
