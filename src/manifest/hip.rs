//! hip-tests' group files: one top-level key, and an entry beneath it for each test.

use std::path::Path;

use super::definitions::Definitions;
use super::document::Document;
use crate::error::{Error, Result};
use crate::input::yaml::{Field, Node, Value};
use crate::model::{Catalog, Code, Entry, Finding, Off, Reason, Rule, Target};

const NOT_GROUPS: [&str; 3] = ["definitions", "cmd_options", "features"];
const FIELDS: [&str; 8] =
    ["level", "tags", "disabled", "unsupported", "reason", "requires", "tracker", "defect"];

pub fn read(
    document: &Document,
    path: &Path,
    definitions: &Definitions,
    catalog: &mut Catalog,
) -> Result<()> {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let findings = &mut catalog.findings;
    let mut top_level = document.fields(&document.root, "a manifest", findings)?;
    top_level.retain(|field| !NOT_GROUPS.contains(&field.name()));
    let Some(group) = find_group(document, &top_level, &stem, findings)? else { return Ok(()) };
    for field in &top_level {
        if field.name() != group.name() && looks_like_test(field) {
            let message =
                format!("`{}` is outside group `{}`; indent it", field.name(), group.name());
            findings.push(document.finding(Code::GroupName, field.line(), message));
        }
    }
    for test in document.fields(&group.value, "a group", findings)? {
        catalog.entries.push(read_entry(document, group.name(), test, definitions, findings)?);
    }
    Ok(())
}

/// The top-level key that is named as the file is, or else the only one.
fn find_group<'a>(
    document: &Document,
    top_level: &[&'a Field],
    stem: &str,
    findings: &mut Vec<Finding>,
) -> Result<Option<&'a Field>> {
    if let Some(group) = top_level.iter().find(|field| field.name() == stem) {
        return Ok(Some(group));
    }
    match top_level {
        [] => Ok(None),
        [only] => {
            let message = format!(
                "group `{}` differs from its file's name, so upstream ignores the whole file; \
                 rename it `{stem}`",
                only.name()
            );
            findings.push(document.finding(Code::GroupName, only.line(), message));
            Ok(Some(only))
        }
        [first, ..] => Err(document
            .error(first.line(), format!("the manifest has no top-level key `{stem}`"))
            .help(format!("indent its tests beneath `{stem}:`, the file's name"))),
    }
}

fn looks_like_test(field: &Field) -> bool {
    field.value.get("level").is_some()
}

fn read_entry(
    document: &Document,
    group: &str,
    test: &Field,
    definitions: &Definitions,
    findings: &mut Vec<Finding>,
) -> Result<Entry> {
    if FIELDS.contains(&test.name()) {
        return Err(document
            .error(test.line(), format!("`{}` stands where a test's name should", test.name()))
            .help("indent it beneath its test"));
    }
    let mut entry = Entry {
        name: test.name().trim().to_owned(),
        group: group.to_owned(),
        levels: None,
        tags: Vec::new(),
        off: Vec::new(),
        location: Some(document.location(test.line())),
    };
    for field in document.fields(&test.value, "a test's entry", findings)? {
        match field.name().to_lowercase().as_str() {
            "level" => entry.levels = Some(document.levels(&field.value)?),
            "tags" => entry.tags = document.strings(&field.value, "tags")?,
            "disabled" => {
                entry.off.push(read_off(document, test, field, Rule::Disabled, findings)?)
            }
            "unsupported" => {
                entry.off.push(read_off(document, test, field, Rule::Unsupported, findings)?)
            }
            "requires" => check_features(document, &field.value, definitions, findings)?,
            other if FIELDS.contains(&other) => {}
            _ if looks_like_test(field) => {
                let message =
                    format!("`{}` is inside `{}`; indent them alike", field.name(), test.name());
                findings.push(document.finding(Code::MisspeltField, field.line(), message));
            }
            _ => findings.push(document.unknown_field(field, &FIELDS)),
        }
    }
    Ok(entry)
}

/// A test's `disabled` or `unsupported` list.
fn read_off(
    document: &Document,
    test: &Field,
    list: &Field,
    rule: Rule,
    findings: &mut Vec<Finding>,
) -> Result<Off> {
    let remark = read_remark(document, test, list)?;
    let reason = Reason { rule, location: Some(document.location(list.line())), remark };
    Ok(Off { targets: Some(read_targets(document, list, findings)?), reason })
}

/// The `reason` of the list or of its test, or else a comment on either.
fn read_remark(document: &Document, test: &Field, list: &Field) -> Result<Option<String>> {
    if let Some(reason) = list.value.get("reason").or(test.value.get("reason")) {
        let remark = document.strings(reason, "reason")?.join(" ");
        if !remark.is_empty() {
            return Ok(Some(remark));
        }
    }
    Ok(document.comment(list.line()).or_else(|| document.comment(test.line())))
}

/// A flat list, or a mapping with `targets` and `reason`.
fn read_targets(
    document: &Document,
    list: &Field,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Target>> {
    let targets = if let Value::Map(_) = list.value.value {
        document.check_keys(&list.value, list.name(), &["targets", "reason"], findings)?;
        let Some(targets) = list.value.get("targets") else {
            let message = format!("`{}` has no `targets`, so it turns nothing off", list.name());
            findings.push(document.finding(Code::MisspeltField, list.line(), message));
            return Ok(Vec::new());
        };
        targets
    } else {
        &list.value
    };
    let words = document.words(targets, list.name())?;
    // Without brackets, `a, b` is one scalar.
    Ok(words.into_iter().flat_map(|word| word.value.split(',')).map(Target::new).collect())
}

fn check_features(
    document: &Document,
    requires: &Node,
    definitions: &Definitions,
    findings: &mut Vec<Finding>,
) -> Result<()> {
    let Some(declared) = &definitions.features else { return Ok(()) };
    for feature in document.words(requires, "requires")? {
        if !declared.iter().any(|name| name == feature.value) {
            let known = declared.iter().map(String::as_str);
            let message = Error::unknown("feature", feature.value, known).to_string();
            findings.push(document.finding(Code::UndeclaredFeature, feature.line, message));
        }
    }
    Ok(())
}
