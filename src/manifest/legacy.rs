//! The `DisabledTests` lists of older ROCm branches: one JSON file for each platform.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_saphyr::DuplicateKeyPolicy;

use crate::error::{Error, Result};
use crate::input::yaml::{self, Lined};
use crate::model::{
    Catalog, Exclusion, Glob, Location, Names, Off, Platform, Reason, Rule, Target, portable,
};

#[derive(Deserialize)]
struct List {
    #[serde(rename = "DisabledTests")]
    disabled: Vec<Lined<String>>,
}

/// The platform in a name such as `config_amd_linux.json`.
pub fn platform(path: &Path) -> Option<Platform> {
    path.file_stem()?.to_str()?.strip_prefix("config_")?.parse().ok()
}

/// What the C preprocessor made of a list stands in for it.
pub fn preprocessed(path: PathBuf) -> PathBuf {
    let json = path.with_extension("json");
    let is_source = path.extension().is_none() && platform(&path).is_some();
    if is_source && json.is_file() { json } else { path }
}

pub fn read(path: &Path, text: &str, catalog: &mut Catalog) -> Result<()> {
    let file = Location::new(portable(path), 1);
    let platform = platform(path).ok_or_else(|| {
        Error::input(format!("the name of {} does not say its platform", path.display()))
            .help("name a DisabledTests list as in config_amd_linux.json")
    })?;
    for (number, line) in (1..).zip(text.lines()) {
        if line.trim_start().starts_with('#') {
            return Err(needs_preprocessor(path).at(file.with_line(number)));
        }
    }
    // JSON is YAML, and reading it as such gives line numbers.
    let list: List = yaml::parse(text, &file.file, 0, DuplicateKeyPolicy::Error)?;
    let mut remark = None;
    for Lined { line, value } in list.disabled {
        // A word processor's dash, which real lists have.
        let value = value.replace(" – ", " - ");
        let key = value.split(" - ").next().unwrap_or_default().trim();
        if is_comment(key) {
            let comment = value.trim_matches(['=', ' ']);
            remark = if comment.is_empty() { None } else { Some(comment.to_owned()) };
            continue;
        }
        if key.contains(['|', '(', '[', '\\', '^', '$', '+']) {
            return Err(Error::input(format!("`{value}` is a regular expression"))
                .at(file.with_line(line))
                .help("list each name, or use `*`, the one wildcard that is read"));
        }
        let location = Some(file.with_line(line));
        catalog.exclusions.push(Exclusion {
            names: Names::Glob(Glob::new(&value.trim().replace(".*", "*"))),
            off: Off {
                targets: Some(vec![Target::new(&platform.to_string())]),
                reason: Reason { rule: Rule::Disabled, location, remark: remark.clone() },
            },
        });
    }
    Ok(())
}

fn needs_preprocessor(path: &Path) -> Error {
    let quote = |path: &Path| shlex::try_quote(&portable(path)).unwrap_or_default().into_owned();
    let source = quote(path);
    let json = quote(&path.with_extension("json"));
    Error::input("this list needs the C preprocessor").help(format!(
        "run `cpp -P -DGITHASH=0 -Dgfx942 {source} -o {json}`, with your architecture"
    ))
}

/// Comments are ordinary strings: a ticket, or words. A test has no space before any ` - type`.
fn is_comment(key: &str) -> bool {
    let is_ticket = key.split_once('-').is_some_and(|(project, number)| {
        project.chars().all(|c| c.is_ascii_uppercase()) && number.parse::<u32>().is_ok()
    });
    is_ticket || key.is_empty() || key.starts_with('=') || key.contains(char::is_whitespace)
}
