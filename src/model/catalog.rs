use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Env, Exclusion, Finding, Glob, Levels, Location, Off, Pattern, Patterns};

/// The kinds of manifest that belong with a framework.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ManifestKind {
    HipGroups,
    Categories,
    /// A file for each module.
    Exclusions,
}

/// Everything that a suite's manifests say, whatever their formats.
#[derive(Debug, Default)]
pub struct Catalog {
    pub entries: Vec<Entry>,
    /// `level_default`, where that is defined.
    pub default_levels: Option<Levels>,
    pub tiers: BTreeMap<String, Tier>,
    pub categories: Vec<Category>,
    /// The labels of categories that have no pattern, which are not among `categories`.
    pub empty_tiers: BTreeMap<String, Location>,
    pub exclusions: Vec<Exclusion>,
    pub env: Env,
    /// Mistakes noticed while reading.
    pub findings: Vec<Finding>,
}

impl Catalog {
    /// Every place that turns something off.
    pub fn offs(&self) -> impl Iterator<Item = &Off> {
        let categories = self.categories.iter().flat_map(|category| &category.exclusions);
        let exclusions = self.exclusions.iter().chain(categories).map(|exclusion| &exclusion.off);
        self.entries.iter().flat_map(|entry| &entry.off).chain(exclusions)
    }
}

/// A test as a manifest lists it. Template instances and subtests share one entry.
#[derive(Clone, Debug)]
pub struct Entry {
    pub name: String,
    pub group: String,
    pub levels: Option<Levels>,
    pub tags: Vec<String>,
    pub off: Vec<Off>,
    /// Absent only for a suite that no file describes.
    pub location: Option<Location>,
}

/// A named selection. A test belongs to it when it meets every part that is given.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tier {
    pub levels: Option<Levels>,
    pub tags: Vec<String>,
    pub groups: Vec<String>,
    pub tests: Vec<Glob>,
    pub location: Option<Location>,
}

/// A GoogleTest category.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Category {
    pub name: String,
    /// The tiers that select it.
    pub labels: BTreeSet<String>,
    pub patterns: Patterns<CategoryPattern>,
    /// Its own, its per-OS ones, and those of the GPU blocks that name it.
    pub exclusions: Patterns<Exclusion>,
    pub args: Vec<String>,
    pub location: Location,
}

impl Category {
    pub fn includes(&self, name: &str) -> bool {
        self.patterns.candidates(name).iter().any(|pattern| pattern.glob.matches(name))
    }
}

/// One of a category's `test_patterns`. Plans store it as a pair.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "(Glob, Location)", into = "(Glob, Location)")]
pub struct CategoryPattern {
    pub glob: Glob,
    pub location: Location,
}

impl Pattern for CategoryPattern {
    fn spelling(&self) -> String {
        self.glob.spelling()
    }
}

impl From<(Glob, Location)> for CategoryPattern {
    fn from((glob, location): (Glob, Location)) -> Self {
        Self { glob, location }
    }
}

impl From<CategoryPattern> for (Glob, Location) {
    fn from(pattern: CategoryPattern) -> Self {
        (pattern.glob, pattern.location)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_is_stored_as_a_pair() {
        let stored = r#"["Fft.*",{"file":"a.yaml","line":3}]"#;
        let pattern: CategoryPattern = serde_json::from_str(stored).unwrap();
        assert_eq!(serde_json::to_string(&pattern).unwrap(), stored);
    }
}
