//! All that other modules may know of a framework.

use super::adapter::{Framework, Setup};
use super::entry_support::EntrySupport;
use crate::model::ManifestKind;

pub struct Descriptor {
    /// The value of `kind:`.
    pub name: &'static str,
    /// Those it takes of the suite keys that not every kind has.
    pub keys: &'static [&'static str],
    pub source: Source,
    /// What `init` pairs its binaries with.
    pub manifests: Option<ManifestKind>,
    pub modules: Option<Modules>,
    /// Whether its listings have tags that select, so that no plan can know them all.
    pub lists_tags: bool,
    /// Whether one of its binaries could list a test of this name.
    pub could_list: fn(&str) -> bool,
    /// Whether its listings can give the tags that a category file selects by.
    pub has_category_tags: bool,
    pub entry_support: Option<&'static EntrySupport>,
    pub adapter: fn(Setup) -> Result<Box<dyn Framework>, String>,
}

/// Where a suite's tests are found, and how that is recognised.
pub enum Source {
    /// In programs that hold one of these strings.
    Programs { signatures: &'static [&'static str] },
    /// In folders that have this file.
    Trees { marker: &'static str },
    /// Under the suite's `tests`.
    Config,
}

/// For a program that loads its tests from a library, which the suite's `module` names.
pub struct Modules {
    /// Those that are looked for beside it.
    pub usual: &'static [&'static str],
    /// A module's file on this system.
    pub file: fn(&str) -> String,
}

impl Descriptor {
    pub fn has_trees(&self) -> bool {
        matches!(self.source, Source::Trees { .. })
    }

    /// Whether it has binaries to ask for their tests.
    pub fn has_binaries(&self) -> bool {
        !matches!(self.source, Source::Config)
    }
}
