//! Checks what was typed and turns it into the model's types.

mod runner;
mod suite;
mod value;
mod whole;

use std::path::Path;

use super::file::ConfigFile;
use super::shapes::Word;
use super::{Config, DEFAULT_NAME, default_runners};
use crate::error::{Error, Result};
use crate::input::yaml::Lined;
use crate::model::{Finding, Location, Runner, portable};

/// Names end up in folder, artifact and job names.
pub fn check_name(name: &str) -> Result<()> {
    let allowed = |c: char| c.is_alphanumeric() || "._-+".contains(c);
    if name.starts_with(char::is_alphanumeric) && name.len() <= 64 && name.chars().all(allowed) {
        return Ok(());
    }
    Err(Error::input(format!("`{name}` cannot be used as a name"))
        .help("use up to 64 letters, digits and `._-+`, starting with a letter or digit"))
}

pub fn config(file: ConfigFile, path: &Path, text: &str) -> Result<Config> {
    let mut resolver = Resolver {
        file: Location::new(portable(path), 1),
        lines: text.lines().collect(),
        runners: default_runners(),
        findings: Vec::new(),
    };
    let name = match file.name {
        Some(Lined { line, value: Word(name) }) => resolver.name(Lined { line, value: name })?,
        None => DEFAULT_NAME.to_owned(),
    };
    if let Some(runners) = file.runners {
        let runners = resolver.some("runners", runners)?.into_iter();
        let runners = runners.map(|(name, file)| resolver.runner(name, file.unwrap_or_default()));
        resolver.runners = runners.collect::<Result<_>>()?;
    }
    let mut suites = Vec::new();
    for (name, mut suite) in resolver.some("suites", file.suites)? {
        suite.flaky = suite.flaky.or(file.flaky);
        suite.slowdown = suite.slowdown.or(file.slowdown);
        suites.push(resolver.suite(name, suite)?);
    }
    let dir = path.parent().unwrap_or(Path::new("")).to_owned();
    Ok(Config { name, dir, runners: resolver.runners, suites, findings: resolver.findings })
}

struct Resolver<'a> {
    file: Location,
    lines: Vec<&'a str>,
    runners: Vec<Runner>,
    findings: Vec<Finding>,
}
