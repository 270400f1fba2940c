//! What is decided on, and what is known of it.

use crate::model::{Declared, Entry, Glob, Levels, Listed, Names, Off, Tier};

/// The plan asks about suites and entries, and these are left out only if every test that they
/// could stand for would be.
#[derive(Clone, Copy)]
pub enum Subject<'s, 'a> {
    /// A suite whose names, and perhaps tags, only its binaries know.
    Suite {
        lists_tags: bool,
    },
    Entry(&'a Entry),
    /// A listed test that no entry stands for.
    Test(&'s Listed),
    /// A listed test whose entry was selected, with the rules that the entry left undecided.
    TestOfEntry(&'s Listed, &'a [Off]),
}

impl<'s, 'a: 's> Subject<'s, 'a> {
    pub(super) fn test(self) -> Option<&'s Listed> {
        match self {
            Self::Test(test) | Self::TestOfEntry(test, _) => Some(test),
            Self::Suite { .. } | Self::Entry(_) => None,
        }
    }

    pub(super) fn name(self) -> Option<&'s str> {
        match self {
            Self::Entry(entry) => Some(&entry.name),
            _ => self.test().map(|test| &*test.name),
        }
    }

    pub(super) fn declared(self) -> Option<&'s Declared> {
        self.test()?.declared()
    }

    pub(super) fn is_a_helper(self) -> bool {
        self.test().is_some_and(Listed::is_a_helper)
    }

    pub(super) fn offs(self) -> &'a [Off] {
        match self {
            Self::Entry(entry) => &entry.off,
            Self::TestOfEntry(_, offs) => offs,
            Self::Suite { .. } | Self::Test(_) => &[],
        }
    }

    /// Whether `names` has every test that this stands for.
    pub(super) fn is_covered_by(self, names: &Names) -> bool {
        match self {
            Self::Suite { .. } => names.to_string() == "*",
            Self::Entry(entry) => names.covers(&entry.name),
            Self::Test(test) | Self::TestOfEntry(test, _) => names.covers_test(test),
        }
    }

    /// Whether some test that this stands for may match a glob. An empty list has every test.
    pub(super) fn is_among(self, globs: &[Glob]) -> bool {
        let may_match = |glob: &Glob| match self {
            Self::Suite { .. } => true,
            Self::Entry(entry) => glob.reaches_into(&entry.name),
            Self::Test(test) | Self::TestOfEntry(test, _) => {
                test.names().any(|name| glob.covers(name))
            }
        };
        globs.is_empty() || globs.iter().any(may_match)
    }
}

/// What selects a test, apart from its name. Each `meet_` is true if nothing is wanted.
pub(super) struct Traits<'a> {
    pub group: &'a str,
    /// `None` runs at every level.
    pub levels: Option<Levels>,
    /// `None` while only the binary knows them.
    pub tags: Option<&'a [String]>,
}

impl Traits<'_> {
    pub fn are_in(&self, tier: &Tier) -> bool {
        self.meet_levels(tier.levels)
            && self.meet_groups(&tier.groups)
            && self.meet_tags(&tier.tags)
    }

    pub fn meet_levels(&self, wanted: Option<Levels>) -> bool {
        match (wanted, self.levels) {
            (Some(wanted), Some(own)) => wanted.intersects(own),
            _ => true,
        }
    }

    pub fn meet_groups(&self, wanted: &[String]) -> bool {
        wanted.is_empty() || wanted.iter().any(|group| group == self.group)
    }

    pub fn meet_tags(&self, wanted: &[String]) -> bool {
        wanted.is_empty() || self.tags.is_none() || self.have_any_of(wanted)
    }

    pub fn have_any_of(&self, tags: &[String]) -> bool {
        self.tags.unwrap_or_default().iter().any(|own| tags.contains(own))
    }
}
