//! Checks what was typed and turns it into the model's types.

mod resolver;
mod runner;
mod suite;
mod value;
mod whole;

use std::path::Path;

use serde_saphyr::DuplicateKeyPolicy;

use self::resolver::Resolver;
use super::file::ConfigFile;
use super::shapes::Word;
use super::{Config, DEFAULT_NAME};
use crate::error::Result;
use crate::input::yaml::{self, Lined};
use crate::model::portable;

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let text = yaml::read(path)?;
        let file = yaml::parse(&text, &portable(path), 0, DuplicateKeyPolicy::Error)?;
        resolve(file, path, &text)
    }
}

fn resolve(file: ConfigFile, path: &Path, text: &str) -> Result<Config> {
    let mut resolver = Resolver::new(path, text);
    let name = match file.name {
        Some(Lined { line, value: Word(name) }) => resolver.name(Lined { line, value: name })?,
        None => DEFAULT_NAME.to_owned(),
    };
    if let Some(runners) = file.runners {
        let mut resolved = Vec::new();
        for (name, runner) in resolver.at_least_one("runners", runners)? {
            resolved.push(resolver.runner(name, runner.unwrap_or_default())?);
        }
        resolver.runners = resolved;
    }
    let mut suites = Vec::new();
    for (name, mut suite) in resolver.at_least_one("suites", file.suites)? {
        suite.flaky = suite.flaky.or(file.flaky);
        suite.slowdown = suite.slowdown.or(file.slowdown);
        suites.push(resolver.suite(name, suite)?);
    }
    let dir = path.parent().unwrap_or(Path::new("")).to_owned();
    Ok(Config { name, dir, runners: resolver.runners, suites, findings: resolver.findings })
}
