//! What keeps a test from running.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{
    Applies, Arch, Glob, Listed, Location, Markers, Pattern, Runner, TagSet, Target, subtest,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    Disabled,
    Unsupported,
    /// A line of an ocltst exclusion file, or a GoogleTest category's `exclude`.
    Exclude,
    Platform,
    Level,
    Tier,
    Group,
    Tag,
    Filter,
    /// The binary hides or disables it, and no manifest says otherwise.
    Hidden,
    Unlisted,
    /// An audit runs nothing but disabled tests.
    Audit,
    /// It needs more GPUs than the machine has.
    Gpus,
    /// Its own runner gives this machine's card other tests.
    Card,
    /// Nothing that its suite depends on has changed.
    Unchanged,
    /// It is not among the tests that `--failed` runs again.
    Rerun,
}

impl Rule {
    /// Whether a flag such as `--filter` leaves the test out.
    pub fn is_of_a_selector(self) -> bool {
        self.origin() == Origin::Selector
    }

    /// Whether a file turns the test off, as opposed to this selection leaving it out.
    pub fn turns_off(self) -> bool {
        self.origin() == Origin::File
    }

    fn origin(self) -> Origin {
        match self {
            Self::Disabled | Self::Unsupported | Self::Exclude | Self::Platform | Self::Card => {
                Origin::File
            }
            Self::Level | Self::Tier | Self::Group | Self::Tag | Self::Filter | Self::Unchanged => {
                Origin::Selector
            }
            Self::Hidden | Self::Unlisted | Self::Audit | Self::Gpus | Self::Rerun => Origin::Other,
        }
    }
}

#[derive(PartialEq)]
enum Origin {
    File,
    Selector,
    Other,
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Disabled => "disabled",
            Self::Unsupported => "unsupported",
            Self::Exclude => "excluded",
            Self::Platform => "not among the suite's platforms",
            Self::Level => "out of level",
            Self::Tier => "not in the tier",
            Self::Group => "not in the group",
            Self::Tag => "left out by tag",
            Self::Filter => "left out by the filter",
            Self::Hidden => "hidden or disabled by its binary",
            Self::Unlisted => "in no manifest",
            Self::Audit => "not disabled, so not audited",
            Self::Gpus => "too few GPUs",
            Self::Card => "not for this GPU",
            Self::Unchanged => "not affected by the change",
            Self::Rerun => "not among the failures",
        })
    }
}

/// A rule, with where it is written and why.
#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Reason {
    pub rule: Rule,
    #[serde(flatten)]
    pub location: Option<Location>,
    /// The manifest's `reason`, or the comment above the line.
    #[serde(rename = "reason")]
    pub remark: Option<String>,
}

impl Reason {
    pub fn new(rule: Rule, location: Option<Location>) -> Self {
        Self { rule, location, remark: None }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rule.fmt(f)?;
        if let Some(location) = &self.location {
            write!(f, " ({location})")?;
        }
        if let Some(remark) = &self.remark {
            write!(f, ": {remark}")?;
        }
        Ok(())
    }
}

/// A reason, and the runners on which it holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Off {
    /// `None` is every runner.
    pub targets: Option<Vec<Target>>,
    #[serde(flatten)]
    pub reason: Reason,
}

impl Off {
    pub fn applies(&self, runner: &Runner) -> Applies {
        let Some(targets) = &self.targets else { return Applies::Yes };
        targets.iter().map(|target| target.applies(runner)).max().unwrap_or(Applies::No)
    }

    /// The targets that hold on `runner` only if it turns out to have that card.
    pub fn cards(&self, runner: &Runner) -> Vec<&Target> {
        let targets = self.targets.iter().flatten();
        targets.filter(|target| target.applies(runner) == Applies::DependsOnCard).collect()
    }

    pub fn holds(&self, runner: &Runner, cards: &[Arch]) -> bool {
        self.targets.as_ref().is_none_or(|all| all.iter().any(|one| one.holds(runner, cards)))
    }
}

/// Turns tests off by name, whether or not a manifest has entries for them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Exclusion {
    pub names: Names,
    pub off: Off,
}

impl Pattern for Exclusion {
    fn spelling(&self) -> String {
        match &self.names {
            Names::Glob(glob) => glob.spelling(),
            Names::Subtests { test, .. } => test.clone(),
            Names::Tags(_) | Names::Markers(_) => "*".to_owned(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Names {
    Glob(Glob),
    /// An inclusive range of an ocltst test's subtests.
    Subtests {
        test: String,
        first: u32,
        last: u32,
    },
    Tags(TagSet),
    Markers(Markers),
}

impl Names {
    pub fn are_by_name(&self) -> bool {
        matches!(self, Self::Glob(_) | Self::Subtests { .. })
    }

    pub fn covers_test(&self, test: &Listed) -> bool {
        match self {
            Self::Tags(tags) => tags.are_all_on(test),
            Self::Markers(markers) => !test.is_a_stand_in() && markers.hold_for(test),
            _ => test.names().any(|name| self.covers(name)),
        }
    }

    /// As far as a name alone can tell.
    pub fn covers(&self, name: &str) -> bool {
        match self {
            Self::Glob(glob) => glob.covers(name),
            Self::Subtests { test, first, last } => match subtest(name) {
                Some((name, index)) => name == test && (*first..=*last).contains(&index),
                None => name == test && (*first, *last) == (0, u32::MAX),
            },
            Self::Tags(tags) => tags.to_string() == name,
            Self::Markers(_) => false,
        }
    }

    /// Whether this names `entry`, or some of its instances or subtests.
    pub fn reaches_into(&self, entry: &str) -> bool {
        match self {
            Self::Glob(glob) => glob.reaches_into(entry),
            Self::Subtests { test, .. } => test == entry,
            Self::Tags(_) | Self::Markers(_) => false,
        }
    }
}

impl fmt::Display for Names {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Glob(glob) => glob.fmt(f),
            Self::Tags(tags) => tags.fmt(f),
            Self::Markers(markers) => markers.fmt(f),
            Self::Subtests { test, first: 0, last: u32::MAX } => f.write_str(test),
            Self::Subtests { test, first, last: u32::MAX } => write!(f, "{test}[{first}-]"),
            Self::Subtests { test, first, last } if first == last => write!(f, "{test}[{first}]"),
            Self::Subtests { test, first, last } => write!(f, "{test}[{first}-{last}]"),
        }
    }
}
