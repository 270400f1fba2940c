//! The loose shapes that `wavegate.yml` allows, with their line numbers and JSON Schemas.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess};

use crate::input::yaml::Lined;

/// A scalar as it is typed, so that `1.10` and `007` reach a command line unchanged.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(transparent)]
pub struct Word(pub String);

/// One word or a list of them.
#[derive(Clone, Debug, Default)]
pub struct Words(pub Vec<String>);

/// A mapping in file order, with the line of each key.
#[derive(Debug)]
pub struct Named<T>(pub Vec<(Lined<String>, T)>);

/// One word, or a word for each target.
#[derive(Debug, serde::Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a word, or a mapping from targets to words")]
pub enum ByTarget {
    All(String),
    Each(IndexMap<String, String>),
}

/// For a key that means something just by being there, as `job:` does.
pub fn empty_if_null<'de, T: Deserialize<'de> + Default, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<T>, D::Error> {
    Ok(Some(Option::deserialize(deserializer)?.unwrap_or_default()))
}

impl<T> Default for Named<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de> Deserialize<'de> for Words {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> de::Visitor<'de> for Visitor {
            type Value = Words;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a word or a list of words")
            }

            fn visit_bool<E: de::Error>(self, value: bool) -> Result<Words, E> {
                self.visit_str(&value.to_string())
            }

            fn visit_u64<E: de::Error>(self, value: u64) -> Result<Words, E> {
                self.visit_str(&value.to_string())
            }

            fn visit_str<E>(self, word: &str) -> Result<Words, E> {
                Ok(Words(vec![word.to_owned()]))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Words, A::Error> {
                let mut words = Vec::new();
                while let Some(word) = list.next_element()? {
                    words.push(word);
                }
                Ok(Words(words))
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Named<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor<T>(PhantomData<T>);

        impl<'de, T: Deserialize<'de>> de::Visitor<'de> for Visitor<T> {
            type Value = Named<T>;

            fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.write_str("a mapping of names")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Named<T>, A::Error> {
                let mut entries = Vec::new();
                while let Some(entry) = map.next_entry()? {
                    entries.push(entry);
                }
                Ok(Named(entries))
            }
        }

        deserializer.deserialize_map(Visitor(PhantomData))
    }
}

/// Implements `JsonSchema` as an inline schema.
macro_rules! schema {
    ($type:ty $(where $param:ident)?, |$generator:pat_param| $schema:expr) => {
        impl<$($param: JsonSchema)?> JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                $schema
            }
        }
    };
}

schema!(Word, |_| json_schema!({ "type": ["string", "number", "boolean"] }));
schema!(Words, |generator| json_schema!({
    "type": ["string", "integer", "boolean", "array"],
    "items": Word::json_schema(generator),
}));
schema!(Named<T> where T, |generator| generator.subschema_for::<IndexMap<String, T>>());
schema!(Lined<T> where T, |generator| generator.subschema_for::<T>());
