//! The suite keys that belong to one kind. The config, the schema and the plan know them only from
//! its descriptor.

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::Kind;
use crate::error::Result;
use crate::input::Variables;
use crate::model::{Glob, Settings};

pub struct OwnKey {
    pub name: &'static str,
    pub shape: Shape,
    /// For the schema.
    pub about: &'static str,
    /// Whether a binary may list other tests under another value.
    pub changes_listing: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    Flag,
    Number,
    /// `${NAME}` is expanded in it, and in each of `Words`.
    Word,
    Words,
    /// Over test names, or `true` for all.
    Globs,
}

impl OwnKey {
    /// Those of every kind.
    pub fn all() -> impl Iterator<Item = &'static Self> {
        Kind::all().flat_map(|kind| kind.own_keys)
    }

    /// Its name among a plan's settings, and in its kind's struct.
    pub fn field(&self) -> String {
        self.name.replace('-', "_")
    }

    /// Its value, if it is set and has that shape.
    pub fn globs(&self, settings: &Settings) -> Vec<Glob> {
        if self.shape != Shape::Globs {
            return Vec::new();
        }
        let value = settings.own.get(&self.field());
        value.and_then(|value| serde_json::from_value(value.clone()).ok()).unwrap_or_default()
    }
}

/// The values of one suite's own keys on this machine.
#[derive(Default)]
pub struct OwnValues(serde_json::Map<String, Value>);

impl OwnValues {
    pub fn expand(kind: Kind, settings: &Settings, variables: &Variables) -> Result<Self> {
        let mut values = settings.own.clone();
        for key in kind.own_keys {
            let words = match (key.shape, values.get_mut(&key.field())) {
                (Shape::Word, Some(word)) => std::slice::from_mut(word),
                (Shape::Words, Some(Value::Array(words))) => words,
                _ => continue,
            };
            for word in words {
                if let Value::String(text) = word {
                    *text = variables.expand(text)?;
                }
            }
        }
        Ok(Self(values))
    }

    /// As the kind's own struct. Only a plan that was edited can fail to fit it.
    pub fn read<Keys: DeserializeOwned>(&self) -> Result<Keys, String> {
        serde_json::from_value(self.0.clone().into())
            .map_err(|cause| format!("the suite's settings in the plan are invalid: {cause}"))
    }
}
