//! A config with its manifests read: all that planning, linting and diffing start from.

use std::collections::{BTreeMap, BTreeSet, btree_map};

use crate::config::{Config, Suite};
use crate::error::{Error, Result};
use crate::expected;
use crate::input::Variables;
use crate::manifest::{self, Format};
use crate::model::{
    Catalog, CategoryKeys, Code, Entry, Expectation, Finding, ManifestKind, Runner, Severity,
    Target,
};

#[derive(Debug)]
pub struct Project {
    pub config: Config,
    catalogs: BTreeMap<Reading, Catalog>,
    /// By runner.
    expected: BTreeMap<String, expected::File>,
}

/// What a catalog is read from, and how.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Reading {
    /// An override can make this differ between runners.
    manifests: Vec<String>,
    keys: CategoryKeys,
}

impl Reading {
    fn of(suite: &Suite, runner: &Runner) -> Self {
        Self {
            manifests: suite.on(runner).manifests.unwrap_or_default(),
            keys: suite.kind.category_keys,
        }
    }
}

impl Project {
    pub fn load(config: Config) -> Result<Self> {
        let variables = Variables::new(&config.dir);
        let mut catalogs = BTreeMap::new();
        let runners = config.runners_in_every_tier();
        for suite in &config.suites {
            for runner in &runners {
                if let btree_map::Entry::Vacant(unread) = catalogs.entry(Reading::of(suite, runner))
                {
                    let catalog = read_catalog(suite, unread.key(), &variables);
                    unread.insert(catalog.map_err(|error| at_suite(error, suite))?);
                }
            }
        }
        let mut expected = BTreeMap::new();
        if let Some(folder) = &config.expected {
            for Runner { name, .. } in &config.runners {
                expected.insert(name.clone(), expected::File::read(folder, name)?);
            }
        }
        Ok(Self { config, catalogs, expected })
    }

    pub fn expected(&self, runner: &str) -> impl Iterator<Item = Expectation> + use<'_> {
        self.expected.get(runner).into_iter().flat_map(expected::File::expectations)
    }

    pub fn catalog(&self, suite: &Suite, runner: &Runner) -> &Catalog {
        &self.catalogs[&Reading::of(suite, runner)]
    }

    pub fn catalogs(&self) -> impl Iterator<Item = &Catalog> {
        self.catalogs.values()
    }

    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.catalogs().flat_map(|catalog| &catalog.entries)
    }

    pub fn tags(&self) -> BTreeSet<String> {
        self.entries().flat_map(|entry| &entry.tags).cloned().collect()
    }

    /// What reading turned up, and the targets that mean nothing beside these runners.
    pub fn findings(&self) -> Vec<Finding> {
        let vocabulary = Target::vocabulary(&self.config.runners);
        let mut findings = self.config.findings.clone();
        for catalog in self.catalogs() {
            findings.extend(catalog.findings.iter().cloned());
            for off in catalog.offs() {
                let targets = off.targets.iter().flatten();
                for target in targets.filter(|target| !target.is_known(&vocabulary)) {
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

    /// The findings that change what runs. Fails on one with which no plan could be trusted.
    pub fn mistakes(&self) -> Result<Vec<Finding>> {
        let mut mistakes = self.findings();
        mistakes.retain(|finding| finding.severity == Severity::Error);
        // There is no telling which tests such a line was meant to keep from running.
        match mistakes.iter().find(|finding| finding.code == Code::MalformedExclusion).cloned() {
            Some(Finding { message, location, help, .. }) => {
                Err(Error { location, help, ..Error::input(message) })
            }
            None => Ok(mistakes),
        }
    }
}

fn read_catalog(suite: &Suite, reading: &Reading, variables: &Variables) -> Result<Catalog> {
    let paths: Result<Vec<_>> = reading.manifests.iter().map(|path| variables.path(path)).collect();
    let unnamed = match suite.kind.manifests {
        Some(ManifestKind::Exclusions) => Format::Exclude,
        _ => Format::Yaml,
    };
    manifest::read(&paths?, unnamed, reading.keys)
}

/// An error that is on no line of a manifest is about the path that led to it.
fn at_suite(mut error: Error, suite: &Suite) -> Error {
    if error.location.is_none() {
        error.location = suite.location.clone();
        error.help.get_or_insert_with(|| "check the path of `manifests`".into());
    }
    error
}

fn unknown_target(target: &Target, vocabulary: &[String]) -> String {
    let parts = target.as_str().split(['.', ' ', ';', '|', '/']).filter(|part| !part.is_empty());
    let parts: Vec<&str> = parts.collect();
    let is_list =
        parts.len() > 1 && parts.iter().all(|part| Target::new(part).is_known(vocabulary));
    let error = Error::unknown_target("target", target.as_str(), vocabulary);
    let help = if is_list {
        format!("did you mean `{}`?", parts.join(", "))
    } else {
        error.help.unwrap_or_default()
    };
    format!("{} matches nothing; {help}", error.message)
}
