//! A suite, from its own section and that of the defaults.

use super::kind_keys;
use super::resolver::Resolver;
use super::value::targets;
use crate::config::file::{SuiteFile, SuiteKeys};
use crate::config::shapes::{Named, Words};
use crate::config::{Layer, Paths, Platforms, Suite};
use crate::error::{Error, Result};
use crate::framework::Kind;
use crate::input::yaml::Lined;
use crate::model::Target;

/// What one suite says, or `defaults`.
pub struct Section {
    kind: Option<Kind>,
    platforms: Option<Platforms>,
    except_platforms: Option<Platforms>,
    paths: Option<Paths>,
    uses: Option<Vec<String>>,
    base: Layer,
    overrides: Vec<(Target, Layer)>,
}

impl Resolver<'_> {
    pub(super) fn suite(
        &mut self,
        name: Lined<String>,
        file: SuiteFile,
        defaults: &Section,
    ) -> Result<Suite> {
        let Some(kind) = file.common.kind.or(defaults.kind) else {
            let (last, others) = Kind::names().split_last().expect("there are kinds");
            return Err(self
                .error(name.line, format!("suite `{}` has no kind", name.value))
                .help(format!("add `kind:` with {} or {last}", others.join(", "))));
        };
        self.check_keys(kind, &file)?;
        let own = self.section(file)?;
        let of_defaults = defaults
            .overrides
            .iter()
            .map(|(target, layer)| (target.clone(), kind_keys::usable(kind, layer)));
        let mut overrides = Vec::from_iter(of_defaults.chain(own.overrides));
        overrides.sort_by_key(|(target, _)| target.tier().is_some());
        let paths = own.paths.or(defaults.paths.clone());
        Ok(Suite {
            location: Some(self.file.with_line(name.line)),
            name: self.name(name)?,
            kind,
            platforms: own.platforms.or(defaults.platforms.clone()),
            except_platforms: own.except_platforms.or(defaults.except_platforms.clone()),
            paths: paths.filter(|paths| !paths.globs.is_empty()),
            uses: own.uses.or(defaults.uses.clone()).unwrap_or_default(),
            base: kind_keys::usable(kind, &defaults.base).overlaid(&own.base),
            overrides,
        })
    }

    pub(super) fn section(&mut self, mut file: SuiteFile) -> Result<Section> {
        let keys = &mut file.common;
        let Named(written_overrides) = keys.overrides.take().unwrap_or_default();
        let mut overrides = Vec::new();
        let section = Section {
            kind: keys.kind,
            platforms: self.platforms(keys.platforms.take())?,
            except_platforms: self.platforms(keys.except_platforms.take())?,
            paths: self.paths(keys.paths.take())?,
            uses: keys.uses.take().map(|names| self.uses(names)).transpose()?,
            base: self.layer(file, &mut overrides)?,
            overrides: Vec::new(),
        };
        for (target, file) in written_overrides {
            self.check_override(&file.common, target.line)?;
            let layer = self.layer(file, &mut overrides)?;
            overrides.push((self.target(&target.value, target.line), layer));
        }
        Ok(Section { overrides, ..section })
    }

    fn check_override(&self, file: &SuiteKeys, line: u32) -> Result<()> {
        let keys = [
            ("kind", file.kind.is_some()),
            ("platforms", file.platforms.is_some()),
            ("except-platforms", file.except_platforms.is_some()),
            ("paths", file.paths.is_some()),
            ("uses", file.uses.is_some()),
            ("overrides", file.overrides.is_some()),
        ];
        match keys.into_iter().find(|(_, is_given)| *is_given) {
            Some((key, _)) => Err(self
                .error(line, format!("an override cannot hold `{key}`"))
                .help("move it to the suite, or make the override a suite of its own")),
            None => Ok(()),
        }
    }

    /// A misspelling here would silently drop a whole suite, so it is an error.
    fn platforms(&self, list: Option<Lined<Words>>) -> Result<Option<Platforms>> {
        let Some(list) = list else { return Ok(None) };
        let location = self.file.with_line(list.line);
        let targets = targets(list.value);
        let vocabulary = Target::vocabulary(&self.runners);
        match targets.iter().find(|target| !target.is_known(&vocabulary)) {
            Some(unknown) => {
                Err(Error::unknown_target("platform", unknown.as_str(), &vocabulary).at(location))
            }
            None => Ok(Some(Platforms { targets, location })),
        }
    }

    pub(super) fn paths(&self, list: Option<Lined<Words>>) -> Result<Option<Paths>> {
        let Some(Lined { line, value: Words(words) }) = list else { return Ok(None) };
        let globs =
            words.iter().map(|word| word.trim().parse().map_err(|why| self.error(line, why)));
        Ok(Some(Paths {
            globs: globs.collect::<Result<_>>()?,
            location: self.file.with_line(line),
        }))
    }

    fn uses(&self, Lined { line, value: Words(names) }: Lined<Words>) -> Result<Vec<String>> {
        match names.iter().find(|name| !self.suite_names.contains(name)) {
            Some(unknown) => {
                let known = self.suite_names.iter().map(String::as_str);
                Err(Error::unknown("suite", unknown, known).at(self.file.with_line(line)))
            }
            None => Ok(names),
        }
    }
}
