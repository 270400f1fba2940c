//! A suite's `wrapper`, on this machine.

use std::path::Path;

use crate::error::Result;
use crate::input::Variables;
use crate::process::{Command, find_tool};

/// valgrind reads these before its arguments, which can overrule them. By itself it exits 0 after
/// errors, and under `-q` it does not sum them up.
const VALGRIND_OPTIONS: &str = "--error-exitcode=86 --show-error-list=yes";

pub enum Wrapper {
    Found(Command),
    Missing { program: String },
}

impl Wrapper {
    /// `None` if there are no words.
    pub fn resolve(words: &[String], variables: &Variables) -> Result<Option<Self>> {
        let words = variables.expand_all(words)?;
        let Some((program, args)) = words.split_first() else { return Ok(None) };
        let Some(found) = find_tool(program, variables) else {
            return Ok(Some(Self::Missing { program: program.clone() }));
        };
        let mut command = Command::new(found).args(args);
        if words.iter().any(|word| Path::new(word).ends_with("valgrind")) {
            let own = variables.get("VALGRIND_OPTS").unwrap_or_default();
            command = command.env("VALGRIND_OPTS", format!("{VALGRIND_OPTIONS} {own}").trim_end());
        }
        Ok(Some(Self::Found(command)))
    }

    pub fn command(&self) -> Option<&Command> {
        match self {
            Self::Found(command) => Some(command),
            Self::Missing { .. } => None,
        }
    }

    pub fn missing(&self) -> Option<String> {
        let Self::Missing { program } = self else { return None };
        let mut message = format!("the wrapper `{program}` is missing, or is not executable");
        if program.contains(" -") {
            message += "; write its program and arguments as a list";
        }
        Some(message)
    }
}
