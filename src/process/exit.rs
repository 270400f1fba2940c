use std::fmt;

/// How a process ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    Code(i32),
    /// A signal or an NTSTATUS, by name.
    Crash(String),
}

impl Exit {
    pub const SUCCESS: Self = Self::Code(0);

    pub fn is_crash(&self) -> bool {
        matches!(self, Self::Crash(_))
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Code(code) => write!(f, "exited with status {code}"),
            Self::Crash(name) => write!(f, "crashed with {name}"),
        }
    }
}
