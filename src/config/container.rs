//! What a job does to its runner's container.

use serde_json::{Map, Value};

use crate::error::{Error, Result};

const EXTRA_OPTIONS: &str = "extra-options";
const KEYS: [&str; 7] =
    ["image", "credentials", "env", "ports", "volumes", "options", EXTRA_OPTIONS];

/// One `container` of a `job`.
#[derive(Clone, Debug, PartialEq)]
pub enum ContainerChange {
    Remove,
    Merge { keys: Map<String, Value>, extra_options: Option<String> },
}

impl ContainerChange {
    pub fn new(written: &Value) -> Result<Self> {
        if *written == false {
            return Ok(Self::Remove);
        }
        let Some(mut keys) = keys_of(written) else {
            return Err(Error::input(format!("`{written}` is not a container"))
                .help("give an image, a mapping such as { image: NAME }, or false"));
        };
        if let Some(unknown) = keys.keys().find(|key| !KEYS.contains(&key.as_str())) {
            return Err(Error::unknown("key", unknown, KEYS));
        }
        for key in ["options", EXTRA_OPTIONS] {
            if keys.get(key).is_some_and(|options| !options.is_string()) {
                return Err(Error::input(format!("`{key}` is not one line of text"))
                    .help("write them as for docker, as in `--cap-add=SYS_PTRACE --ipc host`"));
            }
        }
        let extra = keys.shift_remove(EXTRA_OPTIONS);
        let extra_options = extra.as_ref().and_then(Value::as_str).map(str::to_owned);
        Ok(Self::Merge { keys, extra_options })
    }
}

/// A workflow takes an image's name for a container with just that key.
fn keys_of(container: &Value) -> Option<Map<String, Value>> {
    match container {
        Value::String(_) => Some(Map::from_iter([("image".to_owned(), container.clone())])),
        Value::Object(keys) => Some(keys.clone()),
        _ => None,
    }
}

/// Without an image there is no container, so options meant for Linux do no harm on Windows.
pub fn changed(container: Option<&Value>, changes: &[ContainerChange]) -> Option<Value> {
    if changes.is_empty() {
        return container.cloned();
    }
    let mut merged = container.and_then(keys_of).unwrap_or_default();
    let mut extras: Vec<&str> = Vec::new();
    for change in changes {
        match change {
            ContainerChange::Remove => {
                merged.clear();
                extras.clear();
            }
            ContainerChange::Merge { keys, extra_options } => {
                merged.extend(keys.clone());
                extras.extend(extra_options.as_deref());
            }
        }
    }
    if !extras.is_empty() {
        let own = merged.get("options").and_then(Value::as_str);
        let options = Vec::from_iter(own.into_iter().chain(extras).map(str::trim)).join(" ");
        merged.insert("options".to_owned(), options.into());
    }
    if merged.contains_key("image") { Some(merged.into()) } else { None }
}
