use std::fmt;

use serde::{Deserialize, Serialize};

use super::Location;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Severity {
    Error,
    Warning,
}

impl Severity {
    pub fn word(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    UnknownTarget,
    MisspeltField,
    DuplicateKey,
    GroupName,
    UndeclaredFeature,
    MalformedExclusion,
    Needs,
    UnknownField,
    UpstreamTarget,
    NegativePattern,
    InertLine,
    OffEverywhere,
    EmptyTier,
    LowerTierOnly,
    NoReason,
    Expired,
    NoMatch,
    Unlisted,
}

impl Code {
    pub fn severity(self) -> Severity {
        match self {
            Self::UnknownTarget
            | Self::MisspeltField
            | Self::DuplicateKey
            | Self::GroupName
            | Self::UndeclaredFeature
            | Self::MalformedExclusion
            | Self::Needs => Severity::Error,
            _ => Severity::Warning,
        }
    }
}

/// A mistake in a manifest or config that does not stop it being read.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Finding {
    pub severity: Severity,
    #[serde(flatten)]
    pub location: Option<Location>,
    pub code: Code,
    pub message: String,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
}

impl Finding {
    pub fn new(code: Code, location: impl Into<Option<Location>>, message: String) -> Self {
        Self { severity: code.severity(), location: location.into(), code, message, help: None }
    }

    pub fn with_help(self, help: &str) -> Self {
        Self { help: Some(help.to_owned()), ..self }
    }

    /// The message and its help, without the place.
    pub fn text(&self) -> String {
        match &self.help {
            Some(help) => format!("{}; {help}", self.message),
            None => self.message.clone(),
        }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{location}: ")?;
        }
        f.write_str(&self.text())
    }
}
