//! The action's inputs, which arrive as variables, as a command's arguments.

use std::ffi::{OsStr, OsString};

use clap::{Args as _, Command, FromArgMatches};

use crate::cli::verbose::Verbosity;
use crate::error::{Error, Result};

pub fn input(name: &str) -> Option<String> {
    let variable = format!("WAVEGATE_INPUT_{}", name.to_uppercase().replace('-', "_"));
    let value = std::env::var(variable).unwrap_or_default().trim().to_owned();
    if value.is_empty() { None } else { Some(value) }
}

pub fn switch(name: &str, default: bool) -> Result<bool> {
    let Some(value) = input(name) else { return Ok(default) };
    let invalid =
        |_| Error::input(format!("input `{name}` is `{value}`")).help("use true or false");
    value.to_lowercase().parse().map_err(invalid)
}

#[derive(Default)]
pub struct Arguments(Vec<OsString>);

impl Arguments {
    pub fn word(&mut self, word: impl Into<OsString>) {
        self.0.push(word.into());
    }

    pub fn flag(&mut self, name: &str, value: impl AsRef<OsStr>) {
        let mut flag = OsString::from(format!("--{name}="));
        flag.push(value);
        self.word(flag);
    }

    /// A flag for each of these inputs that is given.
    pub fn inputs(&mut self, names: &[&str]) {
        for name in names {
            if let Some(value) = input(name) {
                self.flag(name, value);
            }
        }
    }

    /// With the input `args` last, so that it overrides.
    pub fn parse<Args: clap::Args + FromArgMatches>(mut self) -> Result<Args> {
        let extra = shlex::split(&input("args").unwrap_or_default());
        let extra = extra.ok_or_else(|| Error::input("input `args` has an unclosed quote"))?;
        self.0.extend(extra.into_iter().map(OsString::from));
        let command = Command::new("wavegate").no_binary_name(true).args_override_self(true);
        let command = Verbosity::augment_args(Args::augment_args(command));
        let parsed = command.try_get_matches_from(self.0).and_then(|matches| {
            Verbosity::from_arg_matches(&matches)?.apply();
            Args::from_arg_matches(&matches)
        });
        parsed.map_err(|error| {
            let with_usage = error.to_string();
            let first_paragraph = with_usage.split("\n\n").next().unwrap_or_default();
            Error::input(first_paragraph.trim_start_matches("error: "))
                .help("check the action's inputs")
        })
    }
}
