use serde::{Deserialize, Serialize};

/// Why a suite is selected, when suites are chosen by what changed. Files start from the
/// repository's root.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(tag = "because", rename_all = "kebab-case")]
pub enum Trigger {
    /// The file matches its `paths`.
    Path {
        file: String,
    },
    Manifest {
        file: String,
    },
    /// It runs the file, or reads it.
    Input {
        file: String,
    },
    /// It uses a suite that the file affects.
    Uses {
        suite: String,
        file: String,
    },
    /// It has no `paths`, and the file is not ignored.
    NoPaths {
        file: String,
    },
    /// The file matches no suite's `paths`, so it could affect any.
    Unclaimed {
        file: String,
    },
    /// The file is the config, or lies under `.github`.
    Config {
        file: String,
    },
    Label {
        label: String,
    },
    /// Its job is a first one, and another job runs.
    FirstJob,
    /// The pull request may be given another base, and its check would stand.
    OtherBase,
    /// What changed could not be found out.
    NoBase {
        why: String,
    },
}

impl Trigger {
    pub fn selects_every_suite(&self) -> bool {
        matches!(
            self,
            Self::Unclaimed { .. } | Self::Config { .. } | Self::OtherBase | Self::NoBase { .. }
        )
    }
}
