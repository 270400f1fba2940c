//! The shape of an error: what is wrong, where it came from, and what to do next.
//!
//! The words themselves are written beside the code that raises them.

use std::fmt;
use std::path::Path;

use crate::model::{Glob, Location};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Whose problem an error is, which decides the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    Input,
    Infrastructure,
}

#[derive(Debug)]
pub struct Error {
    pub origin: Origin,
    pub message: String,
    pub location: Option<Location>,
    pub help: Option<String>,
}

impl Error {
    pub fn input(message: impl Into<String>) -> Self {
        Self { origin: Origin::Input, message: message.into(), location: None, help: None }
    }

    pub fn infrastructure(message: impl Into<String>) -> Self {
        Self { origin: Origin::Infrastructure, ..Self::input(message) }
    }

    pub fn reading(path: &Path, cause: impl fmt::Display) -> Self {
        Self::input(format!("cannot read {}: {cause}", path.display()))
    }

    pub fn writing(path: &Path, cause: impl fmt::Display) -> Self {
        Self::infrastructure(format!("cannot write {}: {cause}", path.display()))
    }

    /// A `word` that is none of the `known` ones. The help names the nearest, or else a few.
    pub fn unknown<'a>(what: &str, word: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        const SHOWN: usize = 24;
        let mut known: Vec<&str> = known.into_iter().collect();
        known.sort_unstable();
        known.dedup();
        let help = match nearest(word, known.iter().copied()) {
            Some(near) => format!("did you mean `{near}`?"),
            None if known.is_empty() => format!("no {what} is defined"),
            None if known.len() > SHOWN => format!("use one of {}, …", known[..SHOWN].join(", ")),
            None => format!("use one of {}", known.join(", ")),
        };
        Self::input(format!("unknown {what} `{word}`")).help(help)
    }

    /// Architectures and tiers are targets too, and no `vocabulary` can list those.
    pub fn unknown_target(what: &str, word: &str, vocabulary: &[String]) -> Self {
        const FORMS: &str = "an architecture or family such as gfx942, gfx110X, linux_gfx942 or \
                             sm_90, or a tier such as tier_quick";
        let known = vocabulary.iter().map(String::as_str);
        let mut error = Self::unknown(what, word, known.clone());
        if let Some(help) = &mut error.help
            && nearest(word, known).is_none()
        {
            *help += &format!(", or {FORMS}");
        }
        error
    }

    /// Refuses a name or glob that matches none of the `known` names.
    pub fn unless_each_matches(what: &str, asked: &[Glob], known: &[&str]) -> Result<()> {
        match asked.iter().find(|glob| !known.iter().any(|name| glob.matches(name))) {
            Some(unknown) => Err(Self::unknown(what, &unknown.to_string(), known.iter().copied())),
            None => Ok(()),
        }
    }

    pub fn at(mut self, location: Location) -> Self {
        self.location = Some(location);
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }
}

/// The error on one line, for a journal or a warning.
impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = &self.location {
            write!(f, "{location}: ")?;
        }
        f.write_str(&self.message)?;
        if let Some(help) = &self.help {
            write!(f, "; {help}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

/// The known word that `word` is most likely a misspelling of.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let tolerance = word.chars().count().div_ceil(3);
    known
        .into_iter()
        .filter(|known| known.len().abs_diff(word.len()) <= tolerance)
        .map(|known| (strsim::damerau_levenshtein(&word, &known.to_lowercase()), known))
        .filter(|&(distance, _)| distance <= tolerance)
        .min()
        .map(|(_, known)| known)
}
