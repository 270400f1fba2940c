//! One YAML manifest, with the shapes that its readers expect and errors for anything else.

use std::path::Path;

use indexmap::IndexMap;
use serde_saphyr::DuplicateKeyPolicy;

use crate::error::{Error, Result, nearest};
use crate::input::text;
use crate::input::yaml::{self, Field, Lined, Node, Value};
use crate::model::{Code, Finding, Levels, Location, portable};

pub struct Document<'a> {
    pub root: Node,
    file: Location,
    lines: Vec<&'a str>,
    /// How many lines were placed before the file's own.
    added_lines: u32,
}

impl<'a> Document<'a> {
    /// Anchors do not cross documents, so the definitions' text goes first, as upstream has it.
    pub fn parse(path: &Path, text: &'a str, preamble: &str) -> Result<Self> {
        let file = Location::new(portable(path), 1);
        let own = without_markers(text);
        let in_braces = is_in_braces(&own);
        let added_lines = preamble.lines().count() as u32 + u32::from(in_braces);
        let own = if in_braces { beneath_a_key(&own) } else { own };
        let whole = format!("{preamble}{own}");
        let mut root: Node =
            yaml::parse(&whole, &file.file, added_lines, DuplicateKeyPolicy::PassThrough)?;
        // Only the file's own fields are kept.
        if let Value::Map(fields) = &mut root.value {
            if !in_braces {
                fields.retain(|field| field.line() > added_lines);
            } else if let Some(braces) = fields.pop() {
                root = braces.value;
            }
        }
        Ok(Self { root, file, lines: text.lines().collect(), added_lines })
    }

    pub fn location(&self, line: u32) -> Location {
        self.file.with_line(line.saturating_sub(self.added_lines).max(1))
    }

    pub fn comment(&self, line: u32) -> Option<String> {
        text::comment_for(&self.lines, self.location(line).line)
    }

    pub fn error(&self, line: u32, message: impl Into<String>) -> Error {
        Error::input(message).at(self.location(line))
    }

    pub fn finding(&self, code: Code, line: u32, message: String) -> Finding {
        Finding::new(code, self.location(line), message)
    }

    /// A mapping's fields. Of duplicate keys the last wins, and `findings` says what that costs.
    pub fn fields<'n>(
        &self,
        node: &'n Node,
        what: &str,
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<&'n Field>> {
        let fields = match &node.value {
            Value::Null => return Ok(Vec::new()),
            Value::Map(fields) => fields,
            _ => {
                return Err(self
                    .error(node.line, format!("{what} must be a mapping"))
                    .help("write `key: value` lines, indented beneath it"));
            }
        };
        let mut winners = IndexMap::with_capacity(fields.len());
        for field in fields {
            if let Some(replaced) = winners.insert(field.name(), field) {
                findings.push(self.duplicate_key(replaced, field));
            }
        }
        Ok(winners.into_values().collect())
    }

    /// The fields of the mapping that `parent` has under `key`, or none if it lacks the key.
    pub fn fields_under<'n>(
        &self,
        parent: &'n Node,
        key: &str,
        findings: &mut Vec<Finding>,
    ) -> Result<Vec<&'n Field>> {
        match parent.get(key) {
            Some(node) => self.fields(node, &format!("`{key}`"), findings),
            None => Ok(Vec::new()),
        }
    }

    fn duplicate_key(&self, replaced: &Field, winner: &Field) -> Finding {
        let mut message = format!(
            "duplicate key `{}`: line {} replaces line {}",
            winner.name(),
            self.location(winner.line()).line,
            self.location(replaced.line()).line,
        );
        let is_erased = |list: &str| {
            let only_replaced_has_it =
                replaced.value.get(list).is_some() && winner.value.get(list).is_none();
            winner.name() == list || only_replaced_has_it
        };
        if let Some(list) = ["disabled", "unsupported"].into_iter().find(|list| is_erased(list)) {
            message += &format!(" and erases its `{list}` list");
        }
        self.finding(Code::DuplicateKey, winner.line(), message)
    }

    /// Upstream ignores a field that it does not know, so a misspelt one does nothing.
    pub fn unknown_field(&self, field: &Field, known: &[&str]) -> Finding {
        let name = field.name();
        match nearest(name, known.iter().copied()).filter(|near| is_slip(name, near)) {
            Some(near) => {
                let message = format!("unknown field `{name}` is ignored; did you mean `{near}`?");
                self.finding(Code::MisspeltField, field.line(), message)
            }
            None => {
                let message = format!("unknown field `{name}` is ignored");
                self.finding(Code::UnknownField, field.line(), message)
            }
        }
    }

    /// Adds a finding for each key of a mapping that is repeated or is not one of `known`.
    pub fn check_keys(
        &self,
        node: &Node,
        what: &str,
        known: &[&str],
        findings: &mut Vec<Finding>,
    ) -> Result<()> {
        for field in self.fields(node, what, findings)? {
            if !known.contains(&field.name().to_lowercase().as_str()) {
                findings.push(self.unknown_field(field, known));
            }
        }
        Ok(())
    }

    /// The words of a list, with their lines. A lone word is a list of one, and lists may nest.
    pub fn words<'n>(&self, node: &'n Node, what: &str) -> Result<Vec<Lined<&'n str>>> {
        match &node.value {
            Value::Null => Ok(Vec::new()),
            Value::Scalar(word) => Ok(vec![Lined { line: node.line, value: word.trim() }]),
            Value::List(items) => {
                let mut words = Vec::with_capacity(items.len());
                for item in items {
                    words.extend(self.words(item, what)?);
                }
                Ok(words)
            }
            Value::Map(_) => Err(self
                .error(node.line, format!("`{what}` must be a list of words"))
                .help(format!("write `{what}: [one, two]`"))),
        }
    }

    pub fn strings(&self, node: &Node, what: &str) -> Result<Vec<String>> {
        Ok(self.words(node, what)?.into_iter().map(|word| word.value.to_owned()).collect())
    }

    /// `2`, `[0, 1]`, or a list of aliases such as `[*level_0, *level_default]`.
    pub fn levels(&self, node: &Node) -> Result<Levels> {
        let invalid = |why: String| {
            self.error(node.line, why).help("write `level: 2`, `level: [0, 1]` or `<<: *level_2`")
        };
        match &node.value {
            Value::Scalar(word) => word.parse().map_err(invalid),
            Value::List(items) if !items.is_empty() => {
                let mut levels = Levels::default();
                for item in items {
                    levels = levels.union(self.levels(item)?);
                }
                Ok(levels)
            }
            _ => match node.get("level") {
                Some(level) => self.levels(level),
                None => Err(invalid("no level is given".into())),
            },
        }
    }
}

/// The text with its `---` and `...` blanked, so that it can join another and keep its lines.
pub fn without_markers(text: &str) -> String {
    let mut joinable = String::with_capacity(text.len() + 1);
    for line in text.lines() {
        let bare = line.split('#').next().unwrap_or_default().trim_end();
        if !matches!(bare, "---" | "...") && !bare.starts_with("%YAML") {
            joinable += line.strip_prefix("--- ").unwrap_or(line);
        }
        joinable += "\n";
    }
    joinable
}

/// Whether the document is one mapping in braces, as JSON writes it.
pub fn is_in_braces(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim_start);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('#'));
    first.is_some_and(|line| line.starts_with('{'))
}

/// Braces cannot stand beside another file's keys, but they can be the value of one more key.
/// This adds one line.
pub fn beneath_a_key(text: &str) -> String {
    let mut nested = String::from("in-braces:\n");
    for line in text.lines() {
        nested.push(' ');
        nested.push_str(line);
        nested.push('\n');
    }
    nested
}

/// Whether `name` is `near` mistyped. `test_data` is close to `test_yaml`, yet another word.
fn is_slip(name: &str, near: &str) -> bool {
    match (name.strip_prefix("test_"), near.strip_prefix("test_")) {
        (Some(word), Some(known)) => nearest(word, [known]).is_some(),
        _ => true,
    }
}
