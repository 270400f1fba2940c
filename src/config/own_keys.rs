//! Reading a suite whose keys are those of `SuiteFile` and those that the kinds declare.
//!
//! serde's `flatten` would lose the lines of values, and the check for unknown keys.

use std::borrow::Cow;
use std::fmt;
use std::sync::OnceLock;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{self, DeserializeSeed, IntoDeserializer, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::shapes::{Word, Words};
use crate::framework::{OwnKey, Shape};
use crate::input::yaml::Lined;

/// A struct, and the kinds' own keys that were written among its fields.
#[derive(Default)]
pub struct WithOwnKeys<T> {
    pub common: T,
    pub own: Vec<(&'static OwnKey, Lined<Words>)>,
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for WithOwnKeys<T> {
    fn deserialize<D: Deserializer<'de>>(inner: D) -> Result<Self, D::Error> {
        let mut own = Vec::new();
        let common = T::deserialize(Sorting { inner, own: &mut own, known: &[] })?;
        Ok(Self { common, own })
    }
}

/// Stands in front of a deserializer, its visitor and then its map, and sets the own keys aside.
struct Sorting<'o, Inner> {
    inner: Inner,
    own: &'o mut Vec<(&'static OwnKey, Lined<Words>)>,
    /// Every key, for the message about an unknown one.
    known: &'static [&'static str],
}

impl<'de, D: Deserializer<'de>> Deserializer<'de> for Sorting<'_, D> {
    type Error = D::Error;

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, D::Error> {
        static KNOWN: OnceLock<Vec<&str>> = OnceLock::new();
        let own = OwnKey::all().map(|key| key.name);
        let known = KNOWN.get_or_init(|| fields.iter().copied().chain(own).collect());
        self.inner.deserialize_struct(name, known, Sorting { inner: visitor, own: self.own, known })
    }

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, D::Error> {
        self.inner.deserialize_any(visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'de, V: Visitor<'de>> Visitor<'de> for Sorting<'_, V> {
    type Value = V::Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.inner.expecting(f)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<V::Value, A::Error> {
        self.inner.visit_map(Sorting { inner: map, own: self.own, known: self.known })
    }
}

impl<'de, A: MapAccess<'de>> MapAccess<'de> for Sorting<'_, A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        while let Some(name) = self.inner.next_key_seed(KnownKey(self.known))? {
            let Some(key) = OwnKey::all().find(|key| key.name == name) else {
                return seed.deserialize(name.into_deserializer()).map(Some);
            };
            let value = match key.shape {
                Shape::Words | Shape::Globs => self.inner.next_value()?,
                Shape::Flag | Shape::Number | Shape::Word => {
                    let word: Option<Lined<Word>> = self.inner.next_value()?;
                    word.map(|Lined { line, value }| Lined { line, value: Words(vec![value.0]) })
                }
            };
            self.own.extend(value.map(|value| (key, value)));
        }
        Ok(None)
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        self.inner.next_value_seed(seed)
    }
}

/// Refuses an unknown key while the parser is still at it, so that the error has its line.
struct KnownKey(&'static [&'static str]);

impl<'de> DeserializeSeed<'de> for KnownKey {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, key: D) -> Result<String, D::Error> {
        let name = String::deserialize(key)?;
        if !self.0.contains(&&*name) {
            return Err(de::Error::unknown_field(&name, self.0));
        }
        Ok(name)
    }
}

impl<T: JsonSchema> JsonSchema for WithOwnKeys<T> {
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = T::json_schema(generator);
        for key in OwnKey::all() {
            let mut property = match key.shape {
                Shape::Flag => generator.subschema_for::<Option<bool>>(),
                Shape::Number => generator.subschema_for::<Option<i32>>(),
                Shape::Word => generator.subschema_for::<Option<Word>>(),
                Shape::Words | Shape::Globs => generator.subschema_for::<Option<Words>>(),
            };
            property.insert("description".to_owned(), key.about.into());
            schema.ensure_object()["properties"][key.name] = property.into();
        }
        schema
    }
}
