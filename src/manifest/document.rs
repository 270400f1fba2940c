//! One YAML manifest, with the shapes that its readers expect and errors for anything else.

use std::path::Path;

use indexmap::IndexMap;
use serde_saphyr::DuplicateKeyPolicy;

use crate::error::{Error, Result, nearest};
use crate::input::text;
use crate::input::yaml::{self, Field, Node, Value};
use crate::model::{Code, Finding, Levels, Location, portable};

pub struct Document<'a> {
    pub root: Node,
    file: Location,
    lines: Vec<&'a str>,
    /// How many lines were placed before the file's own.
    preamble: u32,
}

impl<'a> Document<'a> {
    /// Anchors do not cross documents, so the definitions' text goes first, as upstream has it.
    pub fn parse(path: &Path, text: &'a str, preamble: &str) -> Result<Self> {
        let file = Location::new(portable(path), 1);
        let own = without_markers(text);
        let in_braces = is_in_braces(&own);
        let added_lines = preamble.lines().count() as u32 + u32::from(in_braces);
        let whole = format!("{preamble}{}", if in_braces { beneath_a_key(&own) } else { own });
        let mut root: Node =
            yaml::parse(&whole, &file.file, added_lines, DuplicateKeyPolicy::PassThrough)?;
        if let Value::Map(fields) = &mut root.value {
            if !in_braces {
                fields.retain(|(key, _)| key.line > added_lines);
            } else if let Some((_, braces)) = fields.pop() {
                root = braces;
            }
        }
        Ok(Self { root, file, lines: text.lines().collect(), preamble: added_lines })
    }

    pub fn location(&self, line: u32) -> Location {
        self.file.with_line(line.saturating_sub(self.preamble).max(1))
    }

    pub fn comment(&self, line: u32) -> Option<String> {
        text::comment_for(&self.lines, self.location(line).line)
    }

    pub fn error(&self, line: u32, message: impl Into<String>) -> Error {
        Error::input(message).at(self.location(line))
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
        for field @ (key, value) in fields {
            if let Some((first, lost)) = winners.insert(&key.value, field) {
                let erased = ["disabled", "unsupported"].into_iter().find(|&list| {
                    key.value == list || lost.get(list).is_some() && value.get(list).is_none()
                });
                let message = format!(
                    "duplicate key `{}`: line {} replaces line {}{}",
                    key.value,
                    self.location(key.line).line,
                    self.location(first.line).line,
                    erased.map(|list| format!(" and erases its `{list}` list")).unwrap_or_default(),
                );
                findings.push(Finding::new(Code::DuplicateKey, self.location(key.line), message));
            }
        }
        Ok(winners.into_values().collect())
    }

    /// Upstream ignores a field that it does not know, so a misspelt one does nothing.
    pub fn unknown_field(&self, (key, _): &Field, known: &[&str]) -> Finding {
        let (name, location) = (&key.value, self.location(key.line));
        match nearest(name, known.iter().copied()) {
            Some(near) => {
                let message = format!("unknown field `{name}` is ignored; did you mean `{near}`?");
                Finding::new(Code::MisspeltField, location, message)
            }
            None => {
                let message = format!("unknown field `{name}` is ignored");
                Finding::new(Code::UnknownField, location, message)
            }
        }
    }

    /// The words of a list, with their lines. A lone word is a list of one, and lists may nest.
    pub fn words<'n>(&self, node: &'n Node, what: &str) -> Result<Vec<(&'n str, u32)>> {
        match &node.value {
            Value::Null => Ok(Vec::new()),
            Value::Scalar(word) => Ok(vec![(word.trim(), node.line)]),
            Value::List(items) => {
                let lists = items.iter().map(|item| self.words(item, what));
                Ok(lists.collect::<Result<Vec<_>>>()?.concat())
            }
            Value::Map(_) => Err(self
                .error(node.line, format!("`{what}` must be a list of words"))
                .help(format!("write `{what}: [one, two]`"))),
        }
    }

    pub fn strings(&self, node: &Node, what: &str) -> Result<Vec<String>> {
        Ok(self.words(node, what)?.into_iter().map(|(word, _)| word.to_owned()).collect())
    }

    /// `2`, `[0, 1]`, or a list of aliases such as `[*level_0, *level_default]`.
    pub fn levels(&self, node: &Node) -> Result<Levels> {
        let bad = |why: String| {
            self.error(node.line, why).help("write `level: 2`, `level: [0, 1]` or `<<: *level_2`")
        };
        match &node.value {
            Value::Scalar(word) => word.parse().map_err(bad),
            Value::List(items) if !items.is_empty() => items
                .iter()
                .try_fold(Levels::default(), |all, item| Ok(all.union(self.levels(item)?))),
            _ => self.levels(node.get("level").ok_or_else(|| bad("no level is given".into()))?),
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
    let indented = text.lines().flat_map(|line| [" ", line, "\n"]);
    std::iter::once("in-braces:\n").chain(indented).collect()
}
