//! `definitions.yaml`: the anchors, default level and features that HIP group files rely on.

use std::path::{Path, PathBuf};

use super::categories;
use super::document::{Document, beneath_a_key, is_in_braces, without_markers};
use crate::error::Result;
use crate::input::yaml;
use crate::model::{Catalog, CategoryKeys};

const DEFINITIONS_FILES: [&str; 2] = ["definitions.yaml", "definitions.yml"];
const TIERS_FILES: [&str; 2] = ["test_categories.yaml", "test_categories.yml"];
/// Files that are read from a manifest's folder or above it, though no config names them.
pub const COMPANIONS: [&str; 4] =
    [DEFINITIONS_FILES[0], DEFINITIONS_FILES[1], TIERS_FILES[0], TIERS_FILES[1]];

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
    // The path as given is tried first, so that messages spell it as the user did.
    let mut folders = manifest.ancestors().skip(1).chain(absolute.ancestors().skip(1));
    folders.find_map(|folder| first_of(folder, &DEFINITIONS_FILES))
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
    sections.map(|section| section.concat()).filter(|section| section.contains('&')).collect()
}

impl Definitions {
    /// Also reads the tiers that lie beside the definitions.
    pub fn read(path: Option<&Path>, catalog: &mut Catalog) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::built_in()) };
        let text = yaml::read(path)?;
        let document = Document::parse(path, &text, "")?;
        if let Some(section) = document.root.get("definitions")
            && let Some(default) = section.get("level_default")
        {
            catalog.default_levels = Some(document.levels(default)?);
        }
        let features = document.fields_under(&document.root, "features", &mut catalog.findings)?;
        let mut definitions = Self {
            preamble: anchored_sections(&without_markers(&text)),
            features: Some(features.iter().map(|feature| feature.name().to_owned()).collect()),
            files: vec![path.to_owned()],
        };
        if let Some(folder) = path.parent()
            && let Some(tiers) = first_of(folder, &TIERS_FILES)
        {
            let text = yaml::read(&tiers)?;
            categories::read(
                &Document::parse(&tiers, &text, &definitions.preamble)?,
                CategoryKeys::Patterns,
                catalog,
            )?;
            definitions.files.push(tiers);
        }
        Ok(definitions)
    }

    /// The anchors `level_0` to `level_4`, for group files that have no definitions.
    fn built_in() -> Self {
        let mut preamble = String::from("definitions:\n");
        for level in 0..=4 {
            preamble += &format!("- &level_{level} {{ level: {level} }}\n");
        }
        Self { preamble, features: None, files: Vec::new() }
    }

    pub fn was_read_from(&self, file: &Path) -> bool {
        self.files.iter().any(|read| read == file)
    }
}
