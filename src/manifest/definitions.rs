//! `definitions.yaml`: the anchors, default level and features that HIP group files rely on.

use std::path::{Path, PathBuf};

use super::categories;
use super::document::{Document, beneath_a_key, is_in_braces, without_markers};
use crate::error::Result;
use crate::input::yaml;
use crate::model::Catalog;

/// Files that are read from a manifest's folder or above it, though no config names them.
pub const COMPANIONS: [&str; 4] =
    ["definitions.yaml", "definitions.yml", "test_categories.yaml", "test_categories.yml"];

pub struct Definitions {
    /// The text to place before each group file.
    pub preamble: String,
    /// What `requires` may name, where a file says.
    pub features: Option<Vec<String>>,
    files: Vec<PathBuf>,
}

/// The closest definitions in or above a manifest's folder.
pub fn nearest(manifest: &Path) -> Option<PathBuf> {
    let absolute = dunce::canonicalize(manifest).ok()?;
    let above = absolute.ancestors().skip(1);
    // The path as given is tried first, so that messages spell it as the user did.
    manifest.ancestors().skip(1).chain(above).find_map(|folder| first_of(folder, &COMPANIONS[..2]))
}

fn first_of(folder: &Path, names: &[&str]) -> Option<PathBuf> {
    names.iter().map(|name| folder.join(name)).find(|path| path.is_file())
}

/// The top-level sections that define an anchor. The rest would be parsed again with every group.
fn anchored_sections(text: &str) -> String {
    if is_in_braces(text) {
        return beneath_a_key(text);
    }
    let lines: Vec<&str> = text.split_inclusive('\n').collect();
    let sections = lines.chunk_by(|_, next| !next.starts_with(char::is_alphabetic));
    sections.map(<[&str]>::concat).filter(|section| section.contains('&')).collect()
}

impl Definitions {
    /// Also reads the tiers that lie beside the definitions.
    pub fn read(path: Option<&Path>, catalog: &mut Catalog) -> Result<Self> {
        let Some(path) = path else {
            let anchors = (0..=4).map(|level| format!("- &level_{level} {{ level: {level} }}\n"));
            let preamble = format!("definitions:\n{}", String::from_iter(anchors));
            return Ok(Self { preamble, features: None, files: Vec::new() });
        };
        let text = yaml::read(path)?;
        let document = Document::parse(path, &text, "")?;
        if let Some(default) = document.root.get("definitions").and_then(|d| d.get("level_default"))
        {
            catalog.default_levels = Some(document.levels(default)?);
        }
        let features = match document.root.get("features") {
            Some(features) => document.fields(features, "`features`", &mut catalog.findings)?,
            None => Vec::new(),
        };
        let mut definitions = Self {
            preamble: anchored_sections(&without_markers(&text)),
            features: Some(features.iter().map(|(name, _)| name.value.clone()).collect()),
            files: vec![path.to_owned()],
        };
        if let Some(tiers) = path.parent().and_then(|folder| first_of(folder, &COMPANIONS[2..])) {
            let text = yaml::read(&tiers)?;
            categories::read(&Document::parse(&tiers, &text, &definitions.preamble)?, catalog)?;
            definitions.files.push(tiers);
        }
        Ok(definitions)
    }

    pub fn was_read_from(&self, file: &Path) -> bool {
        self.files.iter().any(|read| read == file)
    }
}
