use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{
    Env, Exclusion, Finding, Glob, Levels, Listed, Location, Markers, Names, Off, Pattern,
    Patterns, TagSet, TestPath,
};

/// The kinds of manifest that belong with a framework.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ManifestKind {
    HipGroups,
    Categories,
    PytestCategories,
    /// A file for each module.
    Exclusions,
}

/// What a category file can select a framework's tests by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CategoryKeys {
    Patterns,
    /// Those, with GoogleTest's `-` before any to leave out.
    Filters,
    /// Patterns or Catch2's tags.
    Tags,
    /// Paths and pytest's markers.
    Markers,
}

/// Everything that a suite's manifests say, whatever their formats.
#[derive(Debug, Default)]
pub struct Catalog {
    pub entries: Vec<Entry>,
    /// `level_default`, where that is defined.
    pub default_levels: Option<Levels>,
    pub tiers: BTreeMap<String, Tier>,
    /// By tier, the variables that its tests get.
    pub tier_env: BTreeMap<String, Env>,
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

/// A GoogleTest, Catch2 or pytest category.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Category {
    pub name: String,
    /// The tiers that select it.
    pub labels: BTreeSet<String>,
    pub patterns: Patterns<CategoryPattern>,
    /// Catch2's: it has each test with all the tags of one of these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tag_sets: Vec<TagSet>,
    /// pytest's: it has each test in one of these paths for which one of the expressions holds, if
    /// there are any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub paths: Vec<TestPath>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub markers: Vec<Markers>,
    /// Its own, its per-OS ones, and those of the GPU blocks that name it.
    pub exclusions: Patterns<Exclusion>,
    pub args: Vec<String>,
    /// Each as `NAME=value`, in the order of their names.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub env: Vec<String>,
    pub location: Location,
}

/// What a category gives its binary. Tests run once for each distinct set.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Arguments<'a> {
    pub args: &'a [String],
    pub env: &'a [String],
}

impl Arguments<'_> {
    pub fn is_empty(self) -> bool {
        self == Arguments::default()
    }
}

impl Category {
    /// One that has no test yet.
    pub fn new(name: String, location: Location) -> Self {
        Self {
            name,
            labels: BTreeSet::new(),
            patterns: Patterns::default(),
            tag_sets: Vec::new(),
            paths: Vec::new(),
            markers: Vec::new(),
            exclusions: Patterns::default(),
            args: Vec::new(),
            env: Vec::new(),
            location,
        }
    }

    pub fn arguments(&self) -> Arguments<'_> {
        Arguments { args: &self.args, env: &self.env }
    }

    pub fn includes(&self, test: &Listed) -> bool {
        let name = &*test.name;
        self.patterns.candidates(name).iter().any(|pattern| pattern.glob.matches(name))
            || self.tag_sets.iter().any(|tags| tags.are_all_on(test))
            || self.paths.iter().any(|path| path.covers(test)) && self.may_have_markers(test)
    }

    fn may_have_markers(&self, test: &Listed) -> bool {
        self.markers.is_empty()
            || test.is_a_stand_in()
            || self.markers.iter().any(|markers| markers.hold_for(test))
    }

    /// Whether it asks for a test by a tag, which Catch2 lets overrule its being hidden.
    pub fn asks_for(&self, test: &Listed) -> bool {
        self.tag_sets.iter().any(|tags| !tags.0.is_empty() && tags.are_all_on(test))
    }

    /// Every one that it selects or excludes by.
    pub fn tags(&self) -> impl Iterator<Item = &String> {
        let excluded = self.exclusions.iter().filter_map(|exclusion| match &exclusion.names {
            Names::Tags(tags) => Some(tags),
            Names::Glob(_) | Names::Subtests { .. } | Names::Markers(_) => None,
        });
        self.tag_sets.iter().chain(excluded).flat_map(|tags| &tags.0)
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
