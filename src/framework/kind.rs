//! A suite's `kind`.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;
use std::sync::LazyLock;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, de};
use serde_with::SerializeDisplay;

use super::{DESCRIPTORS, Descriptor};

/// A framework. Kinds cannot be compared: whatever depends on one is in its descriptor.
#[derive(Clone, Copy, SerializeDisplay)]
pub struct Kind(&'static Descriptor);

impl Kind {
    pub fn all() -> impl Iterator<Item = Self> {
        DESCRIPTORS.iter().map(|&descriptor| Self(descriptor))
    }

    pub fn names() -> &'static [&'static str] {
        static NAMES: LazyLock<Vec<&str>> =
            LazyLock::new(|| Kind::all().map(|kind| kind.name).collect());
        &NAMES
    }

    pub(super) fn is(self, other: Self) -> bool {
        self.name == other.name
    }
}

impl Deref for Kind {
    type Target = Descriptor;

    fn deref(&self) -> &Descriptor {
        self.0
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Debug for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl<'de> Deserialize<'de> for Kind {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let known = Self::all().find(|kind| kind.name == name);
        known.ok_or_else(|| de::Error::unknown_variant(&name, Self::names()))
    }
}

impl JsonSchema for Kind {
    fn schema_name() -> Cow<'static, str> {
        "Kind".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "description": "The test framework.", "type": "string", "enum": Self::names() })
    }
}
