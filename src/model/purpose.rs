//! What a plan is for, and all that follows from it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    #[default]
    Check,
    /// To find disabled tests that work again, by running each this many times.
    Audit { runs: u32 },
}

/// How a plan's tests are selected, run and judged.
#[derive(Clone, Copy, Debug)]
pub struct Policy {
    /// Only disabled tests are selected, and those that pass are the news.
    pub seeks_disabled: bool,
    /// How many times a test must pass.
    pub passes_needed: u32,
    /// Each test runs this many times, however it ends, and no pass makes up for a failure.
    pub repeats: Option<u32>,
    pub shares_processes: bool,
    pub failures_gate: bool,
    /// Whether absences, and a suite in which nothing passed, are problems.
    pub judges_suites: bool,
    /// Whether results are marked from history.
    pub uses_history: bool,
}

impl Policy {
    pub fn repeating(self, repeats: Option<u32>) -> Self {
        Self { repeats, shares_processes: self.shares_processes && repeats.is_none(), ..self }
    }

    /// One failure among many repeats would make a known failure of a flake.
    pub fn may_be_recorded(self) -> bool {
        self.uses_history && self.repeats.is_none()
    }

    /// An audit's failures need no excuse, and tests are repeated to see whether they fail at all.
    pub fn allows_excuses(self) -> bool {
        self.failures_gate && self.repeats.is_none()
    }
}

impl Purpose {
    pub fn policy(self) -> Policy {
        match self {
            Self::Check => Policy {
                seeks_disabled: false,
                passes_needed: 1,
                repeats: None,
                shares_processes: true,
                failures_gate: true,
                judges_suites: true,
                uses_history: true,
            },
            Self::Audit { runs } => Policy {
                seeks_disabled: true,
                passes_needed: runs,
                repeats: None,
                shares_processes: false,
                failures_gate: false,
                judges_suites: false,
                uses_history: false,
            },
        }
    }
}
