//! YAML with line numbers, duplicate keys kept, and limits that real manifests fit in.

use std::fmt;
use std::path::Path;

use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, MapAccess, SeqAccess};
use serde_saphyr::{Budget, DuplicateKeyPolicy, Options, Spanned};

use super::text;
use crate::error::{Error, Result};
use crate::model::{Location, portable};

const MAX_DEPTH: usize = 32;
const MAX_NODES: usize = 16_000_000;
/// Aliases may repeat this many nodes for each byte of the file, and at least `MIN_REPLAY`.
const REPLAY_PER_BYTE: usize = 2;
const MIN_REPLAY: usize = 250_000;

pub const BACKSLASHES: &str = r"put a Windows path in single quotes, as in 'C:\rocm'";

/// A file's text, unless YAML would quietly take it for something that it does not look like.
pub fn read(path: &Path) -> Result<String> {
    const NO_BREAK: char = '\u{a0}';
    let text = text::read(path)?;
    if text.trim().is_empty() {
        return Err(Error::reading(path, "it is empty").help("restore its content, or delete it"));
    }
    let misleads = |line: &str| {
        line.split_once(NO_BREAK).is_some_and(|(before, _)| {
            let before = before.trim();
            !before.contains(['#', '"', '\''])
                && (before.is_empty() || before.ends_with([':', '-']))
        })
    };
    match (1..).zip(text.lines()).find(|(_, line)| misleads(line)) {
        Some((line, _)) => {
            Err(Error::input("this line has a no-break space, which YAML takes for a letter")
                .at(Location::new(portable(path), line))
                .help("replace it with a plain space"))
        }
        None => Ok(text),
    }
}

/// Parses a document whose first `preamble` lines are not the file's own.
pub fn parse<T: DeserializeOwned>(
    text: &str,
    file: &str,
    preamble: u32,
    duplicates: DuplicateKeyPolicy,
) -> Result<T> {
    let mut budget = Budget::default();
    budget.enforce_alias_anchor_ratio = false;
    budget.max_depth = MAX_DEPTH;
    budget.max_nodes = MAX_NODES;
    budget.max_events = 2 * MAX_NODES;
    budget.max_aliases = MAX_NODES;
    budget.max_merge_keys = MAX_NODES;
    let mut options = Options::default();
    options.budget = Some(budget);
    options.alias_limits.max_total_replayed_events = MIN_REPLAY.max(text.len() * REPLAY_PER_BYTE);
    options.duplicate_keys = duplicates;
    options.strict_booleans = true;
    options.null_as_string = true;
    options.leading_zero_numbers_as_strings = true;
    options.with_snippet = false;
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line() as u32);
        let source = text.lines().nth(line.saturating_sub(1) as usize).unwrap_or_default();
        let column = error.location().map_or(1, |location| location.column() as usize);
        explain(error.original_error(), source, column)
            .at(Location::new(file, line.saturating_sub(preamble).max(1)))
    })
}

fn explain(error: &serde_saphyr::Error, line: &str, column: usize) -> Error {
    use serde_saphyr::Error as Yaml;
    match error {
        Yaml::SerdeUnknownField { field, expected, .. } => {
            Error::unknown("key", field, expected.iter().copied())
        }
        Yaml::SerdeUnknownVariant { variant, expected, .. } => {
            Error::unknown("value", variant, expected.iter().copied())
        }
        Yaml::SerdeMissingField { field, .. } => {
            Error::input(format!("`{field}` is missing")).help(format!("add `{field}:`"))
        }
        _ if line.trim_start().starts_with("//") => {
            Error::input("`//` starts no comment here").help("remove the line")
        }
        Yaml::Unexpected { expected: "mapping start", .. } => {
            Error::input("a mapping is needed here")
                .help("write `key: value` lines, or { key: value }")
        }
        Yaml::Unexpected { expected: "sequence start", .. } => {
            Error::input("a list is needed here")
                .help("start each item with `- `, or write [one, two]")
        }
        Yaml::UnknownAnchor { .. } => {
            let rest = line.chars().skip(column.saturating_sub(1));
            let alias: String = rest.take_while(|c| !" ,]}".contains(*c)).collect();
            Error::input(format!("unknown alias `{alias}`")).help(
                "define its anchor in definitions.yaml or earlier in this file; \
                 a pattern that starts with `*` needs quotes",
            )
        }
        Yaml::DuplicateMappingKey { key, .. } => {
            Error::input(format!("duplicate key `{}`", key.as_deref().unwrap_or_default()))
                .help("merge the two, or remove one")
        }
        Yaml::Budget { .. }
        | Yaml::AliasReplayLimitExceeded { .. }
        | Yaml::AliasReplayStackDepthExceeded { .. } => past_limit(),
        // The scanner looks ahead, so it meets very deep brackets before the budget does.
        other if other.to_string().contains("recursion limit") => past_limit(),
        other => {
            let rendered = other.to_string();
            let message = rendered.rsplit_once(" at line ").map_or(&*rendered, |(text, _)| text);
            Error::input(message).help(syntax_help(line))
        }
    }
}

fn past_limit() -> Error {
    Error::input("the YAML nests or expands past the limit")
        .help(format!("keep it within {MAX_DEPTH} levels, and do not build aliases from aliases"))
}

fn syntax_help(line: &str) -> &'static str {
    match line.trim_start_matches(' ') {
        it if it.starts_with('\t') => "indent with spaces, not tabs",
        it if it.starts_with("```") => "remove the Markdown fence",
        it if it.contains('"') && it.contains('\\') => BACKSLASHES,
        it if it.contains("${") => "inside brackets or braces, put quotes around a ${NAME}",
        _ => "check the value, brackets, quotes and indentation on this line and the one above",
    }
}

/// A value and the line that it is written on.
#[derive(Clone, Debug)]
pub struct Lined<T> {
    pub line: u32,
    pub value: T,
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Lined<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let spanned = Spanned::<T>::deserialize(deserializer)?;
        Ok(Self { line: spanned.referenced.line() as u32, value: spanned.value })
    }
}

/// YAML of any shape, for formats that are too loose for a struct.
#[derive(Debug)]
pub enum Value {
    Null,
    Scalar(String),
    List(Vec<Node>),
    Map(Vec<Field>),
}

pub type Node = Lined<Value>;
pub type Field = (Lined<String>, Node);

impl Node {
    /// The value of `key` in any letter case, if this is a mapping. Of duplicates the last wins.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let Value::Map(fields) = &self.value else { return None };
        fields.iter().rfind(|(name, _)| name.value.eq_ignore_ascii_case(key)).map(|(_, node)| node)
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ValueVisitor)
    }
}

struct ValueVisitor;

impl<'de> de::Visitor<'de> for ValueVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a YAML value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Scalar(value.to_string()))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(Value::Scalar(value.to_string()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(Value::Scalar(value.to_string()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        // `11.0` keeps its point.
        Ok(Value::Scalar(format!("{value:?}")))
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(Value::Scalar(value.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        let items = std::iter::from_fn(|| items.next_element().transpose());
        items.collect::<Result<_, _>>().map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<Value, A::Error> {
        let fields = std::iter::from_fn(|| fields.next_entry().transpose());
        fields.collect::<Result<_, _>>().map(Value::Map)
    }
}
