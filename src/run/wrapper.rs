//! A suite's `wrapper`, on this machine.

use std::path::Path;

use crate::framework::VALGRIND_OPTIONS;
use crate::input::Variables;
use crate::process::{Command, find_tool};

pub struct Wrapper {
    pub command: Command,
    pub has_valgrind: bool,
}

impl Wrapper {
    /// `None` if there are no words. The error says that its program is missing.
    pub fn find(words: &[String], variables: &Variables) -> Result<Option<Self>, String> {
        let Some((program, args)) = words.split_first() else { return Ok(None) };
        let Some(found) = find_tool(program, variables) else {
            let mut message = format!("the wrapper `{program}` is missing, or is not executable");
            if program.contains(" -") {
                message += "; write its program and arguments as a list";
            }
            return Err(message);
        };
        let mut command = Command::new(found).args(args);
        let has_valgrind = words.iter().any(|word| Path::new(word).ends_with("valgrind"));
        if has_valgrind {
            let own = variables.get("VALGRIND_OPTS").unwrap_or_default();
            command = command.env("VALGRIND_OPTS", format!("{VALGRIND_OPTIONS} {own}").trim_end());
        }
        Ok(Some(Self { command, has_valgrind }))
    }
}
