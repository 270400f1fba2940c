//! A config with its manifests read: all that planning, linting and diffing start from.

use std::collections::BTreeMap;

use crate::config::{Config, Suite};
use crate::error::{Error, Result};
use crate::input::Variables;
use crate::manifest::{self, Format};
use crate::model::{Catalog, Code, Finding, Kind, Runner, Target};

#[derive(Debug)]
pub struct Inputs {
    pub config: Config,
    /// By `manifests` setting, which an override can make differ between runners.
    catalogs: BTreeMap<Vec<String>, Catalog>,
}

impl Inputs {
    pub fn load(config: Config) -> Result<Self> {
        let variables = Variables::new(&config.dir);
        let mut catalogs = BTreeMap::new();
        for suite in &config.suites {
            let unnamed = if suite.kind == Kind::Ocltst { Format::Exclude } else { Format::Yaml };
            for runner in &config.runners {
                let setting = suite.on(runner).manifests.unwrap_or_default();
                if catalogs.contains_key(&setting) {
                    continue;
                }
                let paths: Result<Vec<_>> = setting.iter().map(|it| variables.path(it)).collect();
                let catalog = paths.and_then(|paths| manifest::read(&paths, unnamed));
                let catalog = catalog.map_err(|mut error| {
                    if error.location.is_none() {
                        error.location = suite.location.clone();
                        error.help.get_or_insert_with(|| "check the path of `manifests`".into());
                    }
                    error
                })?;
                catalogs.insert(setting, catalog);
            }
        }
        Ok(Self { config, catalogs })
    }

    pub fn catalog(&self, suite: &Suite, runner: &Runner) -> &Catalog {
        &self.catalogs[&suite.on(runner).manifests.unwrap_or_default()]
    }

    pub fn catalogs(&self) -> impl Iterator<Item = &Catalog> {
        self.catalogs.values()
    }

    /// What reading turned up, and the targets that mean nothing beside these runners.
    pub fn findings(&self) -> Vec<Finding> {
        let vocabulary = Target::vocabulary(&self.config.runners);
        let mut findings = self.config.findings.clone();
        for catalog in self.catalogs() {
            findings.extend(catalog.findings.iter().cloned());
            for off in catalog.offs() {
                for target in off.targets.iter().flatten().filter(|it| !it.is_known(&vocabulary)) {
                    let message = unknown_target(target, &vocabulary);
                    let location = off.reason.location.clone();
                    findings.push(Finding::new(Code::UnknownTarget, location, message));
                }
            }
        }
        findings.sort();
        findings.dedup();
        findings
    }
}

fn unknown_target(target: &Target, vocabulary: &[String]) -> String {
    let parts = target.as_str().split(['.', ' ', ';', '|', '/']).filter(|part| !part.is_empty());
    let parts: Vec<&str> = parts.collect();
    let error = Error::unknown("target", target.as_str(), vocabulary.iter().map(String::as_str));
    let help = if parts.len() > 1 && parts.iter().all(|it| Target::new(it).is_known(vocabulary)) {
        format!("did you mean `{}`?", parts.join(", "))
    } else {
        error.help.unwrap_or_default()
    };
    format!("{} matches nothing; {help}", error.message)
}
