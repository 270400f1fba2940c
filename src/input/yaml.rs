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
    let text = text::read(path)?;
    if text.trim().is_empty() {
        return Err(Error::reading(path, "it is empty").help("restore its content, or delete it"));
    }
    for (number, line) in (1..).zip(text.lines()) {
        if has_misleading_space(line) {
            return Err(Error::input(
                "this line has a no-break space, which YAML takes for a letter",
            )
            .at(Location::new(portable(path), number))
            .help("replace it with a plain space"));
        }
    }
    Ok(text)
}

/// Whether a no-break space stands as indentation, or after a `:` or a `-`.
fn has_misleading_space(line: &str) -> bool {
    const NO_BREAK: char = '\u{a0}';
    let Some((before, _)) = line.split_once(NO_BREAK) else { return false };
    let before = before.trim();
    let may_be_comment_or_quoted = before.contains(['#', '"', '\'']);
    !may_be_comment_or_quoted && (before.is_empty() || before.ends_with([':', '-']))
}

/// Parses a document whose first `preamble` lines are not the file's own.
pub fn parse<T: DeserializeOwned>(
    text: &str,
    file: &str,
    preamble: u32,
    duplicates: DuplicateKeyPolicy,
) -> Result<T> {
    if estimate_nodes(text) > MAX_NODES {
        let message = format!("the YAML is over the limit of {MAX_NODES} keys, values and lines");
        return Err(Error::input(message).at(Location::new(file, 1)).help("split the file"));
    }
    serde_saphyr::from_str_with_options(text, options(text, duplicates)).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line() as u32);
        let column = error.location().map_or(1, |location| location.column() as usize);
        let source = text.lines().nth(line.saturating_sub(1) as usize).unwrap_or_default();
        let line_in_file = line.saturating_sub(preamble).max(1);
        explain(error.original_error(), source, column).at(Location::new(file, line_in_file))
    })
}

/// By what separates them. The parser would build a gigabyte of nodes before it met its own limit.
fn estimate_nodes(text: &str) -> usize {
    let separators = text.bytes().filter(|byte| b",:[{\n".contains(byte)).count();
    separators + text.matches("- - ").count() * 2
}

fn options(text: &str, duplicates: DuplicateKeyPolicy) -> Options {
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
    options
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
            let message = match rendered.rsplit_once(" at line ") {
                Some((message, _position)) => message,
                None => &rendered,
            };
            Error::input(message).help(syntax_help(line))
        }
    }
}

fn past_limit() -> Error {
    Error::input("the YAML nests or expands past the limit")
        .help(format!("keep it within {MAX_DEPTH} levels, and do not build aliases from aliases"))
}

fn syntax_help(line: &str) -> &'static str {
    let line = line.trim_start_matches(' ');
    if line.starts_with('\t') {
        "indent with spaces, not tabs"
    } else if line.starts_with("```") {
        "remove the Markdown fence"
    } else if line.contains('"') && line.contains('\\') {
        BACKSLASHES
    } else if line.contains("${") {
        "inside brackets or braces, put quotes around a ${NAME}"
    } else {
        "check the value, brackets, quotes and indentation on this line and the one above"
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

/// One `key: value` of a mapping.
#[derive(Debug)]
pub struct Field {
    pub key: Lined<String>,
    pub value: Node,
}

impl Field {
    pub fn name(&self) -> &str {
        &self.key.value
    }

    /// The line of the key.
    pub fn line(&self) -> u32 {
        self.key.line
    }
}

impl Node {
    /// The value of `key` in any letter case, if this is a mapping. Of duplicates the last wins.
    pub fn get(&self, key: &str) -> Option<&Node> {
        let Value::Map(fields) = &self.value else { return None };
        let field = fields.iter().rfind(|field| field.name().eq_ignore_ascii_case(key))?;
        Some(&field.value)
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

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(item) = list.next_element()? {
            items.push(item);
        }
        Ok(Value::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Value, A::Error> {
        let mut fields = Vec::new();
        while let Some((key, value)) = map.next_entry()? {
            fields.push(Field { key, value });
        }
        Ok(Value::Map(fields))
    }
}
