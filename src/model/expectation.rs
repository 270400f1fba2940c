//! Expected results, and how a run can differ from them.

use std::collections::BTreeMap;
use std::ops::Not;

use serde::{Deserialize, Serialize};

use super::{Identity, Location, Signature, Status, lasting_name};

/// One line of a runner's file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Expectation {
    #[serde(flatten)]
    pub test: Identity,
    #[serde(flatten)]
    pub result: Signature,
    #[serde(flatten)]
    pub location: Location,
    /// The plan would run a test of that name, so if there is none, it is gone.
    #[serde(default, skip_serializing_if = "Not::not")]
    pub is_selected: bool,
}

/// Those of one suite on one runner, by name. Any other test is expected to pass.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Expectation>", into = "Vec<Expectation>")]
pub struct Expectations(BTreeMap<String, Vec<Expectation>>);

impl Expectations {
    pub fn all(&self) -> impl Iterator<Item = &Expectation> {
        self.0.values().flatten()
    }

    pub fn named(&self, name: &str) -> &[Expectation] {
        self.0.get(&*lasting_name(name)).map_or(&[], Vec::as_slice)
    }

    pub fn of(&self, test: &Identity) -> Option<&Expectation> {
        self.named(&test.name).iter().find(|line| line.test == *test)
    }
}

impl From<Vec<Expectation>> for Expectations {
    fn from(lines: Vec<Expectation>) -> Self {
        let mut by_name = BTreeMap::<String, Vec<Expectation>>::new();
        for line in lines {
            by_name.entry(line.test.name.clone()).or_default().push(line);
        }
        Self(by_name)
    }
}

impl From<Expectations> for Vec<Expectation> {
    fn from(Expectations(by_name): Expectations) -> Self {
        by_name.into_values().flatten().collect()
    }
}

/// How one result of a test differs from another. What needs attention comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Sort {
    NewlyFailing,
    FailingInAnotherWay,
    NewlyFlaky,
    NewlySkipped,
    Fixed,
    Gone,
    /// It had no result, and passes.
    Added,
}

impl Sort {
    /// `None` if they are alike. Any status that is no result counts as there being no test.
    pub fn of(from: &Signature, to: &Signature) -> Option<Self> {
        let is_a_result =
            |status: Status| !matches!(status, Status::NotRun | Status::Absent | Status::Excluded);
        if from == to || !is_a_result(from.status) && !is_a_result(to.status) {
            return None;
        }
        Some(match to.status {
            Status::Failed | Status::Crashed | Status::TimedOut if from.status.is_failure() => {
                Self::FailingInAnotherWay
            }
            Status::Failed | Status::Crashed | Status::TimedOut => Self::NewlyFailing,
            Status::Flaky => Self::NewlyFlaky,
            Status::Skipped => Self::NewlySkipped,
            Status::Passed if is_a_result(from.status) => Self::Fixed,
            Status::Passed => Self::Added,
            Status::NotRun | Status::Absent | Status::Excluded => Self::Gone,
        })
    }

    /// To follow a count.
    pub fn words(self) -> &'static str {
        match self {
            Self::NewlyFailing => "newly failing",
            Self::FailingInAnotherWay => "failing in another way",
            Self::NewlyFlaky => "newly flaky",
            Self::NewlySkipped => "newly skipped",
            Self::Fixed => "fixed",
            Self::Gone => "gone",
            Self::Added => "added",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::NewlyFailing => "Newly failing",
            Self::FailingInAnotherWay => "Failing in another way",
            Self::NewlyFlaky => "Newly flaky",
            Self::NewlySkipped => "Newly skipped",
            Self::Fixed => "Fixed",
            Self::Gone => "Gone",
            Self::Added => "Added",
        }
    }
}
