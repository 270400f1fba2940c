//! hip-tests' group files: one top-level key, and an entry beneath it for each test.

use std::path::Path;

use super::definitions::Definitions;
use super::document::Document;
use crate::error::{Error, Result};
use crate::input::yaml::{Field, Value};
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
    let mut keys = document.fields(&document.root, "a manifest", &mut catalog.findings)?;
    keys.retain(|(key, _)| !NOT_GROUPS.contains(&key.value.as_str()));
    let (group, tests) = match (keys.iter().find(|(key, _)| key.value == stem), &keys[..]) {
        (Some(group), _) => group,
        (None, []) => return Ok(()),
        (None, [group @ (key, _)]) => {
            let message = format!(
                "group `{}` differs from its file's name, so upstream ignores the whole file; \
                 rename it `{stem}`",
                key.value
            );
            let location = document.location(key.line);
            catalog.findings.push(Finding::new(Code::GroupName, location, message));
            group
        }
        (None, [(key, _), ..]) => {
            return Err(document
                .error(key.line, format!("the manifest has no top-level key `{stem}`"))
                .help(format!("indent its tests beneath `{stem}:`, the file's name")));
        }
    };
    for stray in keys.iter().filter(|(key, _)| key.value != group.value) {
        if stray.1.get("level").is_some() {
            let name = &stray.0.value;
            let message = format!("`{name}` is outside group `{}`; indent it", group.value);
            let location = document.location(stray.0.line);
            catalog.findings.push(Finding::new(Code::GroupName, location, message));
        }
    }
    for test in document.fields(tests, "a group", &mut catalog.findings)? {
        let entry = entry(document, &group.value, test, definitions, &mut catalog.findings)?;
        catalog.entries.push(entry);
    }
    Ok(())
}

fn entry(
    document: &Document,
    group: &str,
    (name, body): &Field,
    definitions: &Definitions,
    findings: &mut Vec<Finding>,
) -> Result<Entry> {
    if FIELDS.contains(&name.value.as_str()) {
        return Err(document
            .error(name.line, format!("`{}` stands where a test's name should", name.value))
            .help("indent it beneath its test"));
    }
    let mut entry = Entry {
        name: name.value.trim().to_owned(),
        group: group.to_owned(),
        levels: None,
        tags: Vec::new(),
        off: Vec::new(),
        location: Some(document.location(name.line)),
    };
    for field @ (key, value) in document.fields(body, "a test's entry", findings)? {
        match key.value.to_lowercase().as_str() {
            "level" => entry.levels = Some(document.levels(value)?),
            "tags" => entry.tags = document.strings(value, "tags")?,
            list @ ("disabled" | "unsupported") => {
                let rule = if list == "disabled" { Rule::Disabled } else { Rule::Unsupported };
                let remark = value.get("reason").or(body.get("reason"));
                let remark = remark.map(|reason| document.strings(reason, "reason")).transpose()?;
                let remark = (remark.map(|words| words.join(" ")).filter(|it| !it.is_empty()))
                    .or_else(|| document.comment(key.line))
                    .or_else(|| document.comment(name.line));
                entry.off.push(Off {
                    targets: Some(targets(document, field, findings)?),
                    reason: Reason { rule, location: Some(document.location(key.line)), remark },
                });
            }
            "requires" => {
                let Some(features) = &definitions.features else { continue };
                for (feature, line) in document.words(value, "requires")? {
                    if !features.iter().any(|known| known == feature) {
                        let known = features.iter().map(String::as_str);
                        let message = Error::unknown("feature", feature, known).to_string();
                        let location = document.location(line);
                        findings.push(Finding::new(Code::UndeclaredFeature, location, message));
                    }
                }
            }
            other if FIELDS.contains(&other) => {}
            _ if value.get("level").is_some() => {
                let message =
                    format!("`{}` is inside `{}`; indent them alike", key.value, name.value);
                findings.push(Finding::new(
                    Code::MisspeltField,
                    document.location(key.line),
                    message,
                ));
            }
            _ => findings.push(document.unknown_field(field, &FIELDS)),
        }
    }
    Ok(entry)
}

/// A flat list, or a mapping with `targets` and `reason`.
fn targets(
    document: &Document,
    (key, value): &Field,
    findings: &mut Vec<Finding>,
) -> Result<Vec<Target>> {
    let mut list = value;
    if let Value::Map(_) = value.value {
        let known = ["targets", "reason"];
        for field in document.fields(value, &key.value, findings)? {
            if !known.contains(&field.0.value.to_lowercase().as_str()) {
                findings.push(document.unknown_field(field, &known));
            }
        }
        let Some(targets) = value.get("targets") else {
            let message = format!("`{}` has no `targets`, so it turns nothing off", key.value);
            findings.push(Finding::new(Code::MisspeltField, document.location(key.line), message));
            return Ok(Vec::new());
        };
        list = targets;
    }
    let words = document.words(list, &key.value)?;
    // Without brackets, `a, b` is one scalar.
    Ok(words.into_iter().flat_map(|(word, _)| word.split(',')).map(Target::new).collect())
}
