//! The `DisabledTests` lists of older ROCm branches: one JSON file for each platform.

use std::path::Path;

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

pub fn read(path: &Path, text: &str, catalog: &mut Catalog) -> Result<()> {
    let file = Location::new(portable(path), 1);
    let platform = platform(path).ok_or_else(|| {
        Error::input(format!("the name of {} does not say its platform", path.display()))
            .help("name a DisabledTests list as in config_amd_linux.json")
    })?;
    let is_directive = |line: &str| line.trim_start().starts_with('#');
    if let Some((line, _)) = (1..).zip(text.lines()).find(|(_, line)| is_directive(line)) {
        let json = portable(&path.with_extension("json"));
        return Err(Error::input("this list needs the C preprocessor")
            .at(file.with_line(line))
            .help(format!(
                "run `cpp -P -DGITHASH='\"\"' -D<gfx942> {} > {json}` with your architecture",
                file.file
            )));
    }
    // JSON is YAML, and reading it as such gives line numbers.
    let list: List = yaml::parse(text, &file.file, 0, DuplicateKeyPolicy::Error)?;
    let mut remark = None;
    for Lined { line, value } in list.disabled {
        // Comments are ordinary strings. A test's name has no space before any ` - type`.
        let key = value.split(" - ").next().unwrap_or_default().trim();
        if key.is_empty() || key.starts_with('=') || key.contains(' ') {
            remark = Some(value.trim_matches(['=', ' ']).to_owned()).filter(|it| !it.is_empty());
            continue;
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
