//! The settings of a suite, of the defaults, or of one override.

use super::resolver::Resolver;
use super::value::{globs, globs_or_boolean};
use crate::config::Layer;
use crate::config::file::{
    DisabledFile, NeedFile, OutputFile, QuarantineFile, SuiteFile, TierFile,
};
use crate::config::shapes::{ByTarget, Word, Words};
use crate::error::{Error, Result};
use crate::framework::{Expression, PrintedMetrics};
use crate::input::text;
use crate::input::yaml::Lined;
use crate::model::{
    Code, Exclusion, Finding, Glob, Gpus, Names, Need, Off, OutputSettings, ProfileSettings,
    Profiler, Quarantine, Reason, Rule, Settings, Target, Tier,
};

impl Resolver<'_> {
    /// A profiler chosen by target is added to `overrides`.
    pub(super) fn layer(
        &mut self,
        SuiteFile { common: file, own }: SuiteFile,
        overrides: &mut Vec<(Target, Layer)>,
    ) -> Result<Layer> {
        let mut layer = Layer {
            manifests: self.templates(file.manifests)?,
            levels: self.levels(file.levels)?,
            job: file.job.map(|job| self.job(job)).transpose()?,
            settings: Settings {
                setup: file.setup.map(|commands| self.setup(commands)).transpose()?,
                setup_timeout: self.parse(file.setup_timeout)?,
                binaries: self.templates(file.binaries)?,
                module: self.template(file.module)?,
                output: self.output(file.output.unwrap_or_default())?,
                wrapper: self.templates(file.wrapper)?,
                args: self.templates(file.args)?,
                working_directory: self.template(file.working_directory)?,
                env: vec![self.env(file.env)?],
                timeout_at: file.timeout.as_ref().map(|time| self.file.with_line(time.line)),
                timeout: self.parse(file.timeout)?,
                list_timeout: self.parse(file.list_timeout)?,
                isolate: file.isolate.map(globs_or_boolean),
                serial: file.serial.map(globs_or_boolean),
                unlisted: file.unlisted,
                may_be_absent: file.may_be_absent.map(|words| words.0),
                max_absent: self.parse(file.max_absent)?,
                reproduce: file.reproduce.map(|words| words.0),
                flaky: file.flaky,
                known_failures: file.known_failures,
                slowdown: file.slowdown,
                slowdown_threshold: self.parse(file.slowdown_threshold)?,
                ..Settings::default()
            },
            ..Layer::default()
        };
        for (key, words) in own {
            layer.settings.own.insert(key.field(), self.own_value(key.shape, words)?);
        }
        for (name, command) in file.tests.unwrap_or_default().0 {
            layer.settings.tests.insert(name.value.clone(), self.command(name.line, command)?);
            layer.commands.insert(name.value, self.file.with_line(name.line));
        }
        for (name, tier) in file.tiers.unwrap_or_default().0 {
            layer.tiers.insert(name.value, self.tier(name.line, tier)?);
        }
        for disabled in file.disabled.unwrap_or_default() {
            layer.disabled.extend(self.disabled(disabled)?);
        }
        for item in file.quarantine.unwrap_or_default() {
            layer.quarantine.extend(self.quarantine(item)?);
        }
        for need in file.needs.unwrap_or_default() {
            layer.needs.push(self.need(need)?);
        }
        if let Some(Lined { value: profile, .. }) = file.profile {
            let tool = match profile.tool {
                Some(tool) => self.tool(tool, overrides)?,
                None => None,
            };
            layer.settings.profile = ProfileSettings {
                tool,
                args: self.templates(profile.args)?,
                tests: profile.tests.map(globs),
                rules: self.templates(profile.rules)?,
                unavailable: profile.unavailable.map(|words| words.0),
            };
        }
        Ok(layer)
    }

    fn setup(&self, written: Vec<Lined<Words>>) -> Result<Vec<Vec<String>>> {
        let mut commands = Vec::new();
        for Lined { line, value: words } in written {
            let command = self.command(line, words)?;
            if command[0].starts_with('-') {
                return Err(self
                    .error(line, format!("`{}` is not a program", command[0]))
                    .help("`setup` is a list of commands, as in [[cmake, --build, out]]"));
            }
            commands.push(command);
        }
        Ok(commands)
    }

    fn output(&self, file: OutputFile) -> Result<OutputSettings> {
        Ok(OutputSettings {
            pass: self.expressions(file.pass)?,
            fail: self.expressions(file.fail)?,
            skip: self.expressions(file.skip)?,
            metrics: self.metrics(file.metrics)?,
        })
    }

    fn metrics(&self, words: Option<Lined<Words>>) -> Result<Option<Vec<String>>> {
        let Some(line) = words.as_ref().map(|words| words.line) else { return Ok(None) };
        let texts = self.expressions(words)?;
        let expressions = texts.iter().flatten().filter_map(|text| text.parse().ok());
        PrintedMetrics::check(&Vec::from_iter(expressions)).map_err(|why| {
            self.error(line, why).help(r"as in `^(?<name>\w+): (?<value>\S+) (?<unit>\S+)$`")
        })?;
        Ok(texts)
    }

    fn expressions(&self, words: Option<Lined<Words>>) -> Result<Option<Vec<String>>> {
        let Some(Lined { line, value: Words(words) }) = words else { return Ok(None) };
        for word in &words {
            word.parse::<Expression>().map_err(|why| {
                self.error(line, why).help(r"put `\` before a character that is meant as itself")
            })?;
        }
        Ok(Some(words))
    }

    fn tool(
        &mut self,
        Lined { line, value }: Lined<ByTarget>,
        overrides: &mut Vec<(Target, Layer)>,
    ) -> Result<Option<Profiler>> {
        let location = self.file.with_line(line);
        let profiler = |word: &str| {
            let known = ["rocprofv3", "rocprof-sys", "rocprof-compute", "nsys", "self"];
            serde_json::from_value(word.into())
                .map_err(|_| Error::unknown("profiler", word, known).at(location.clone()))
        };
        match value {
            ByTarget::All(word) => profiler(&word).map(Some),
            ByTarget::Each(tools) => {
                for (target, word) in tools {
                    let mut layer = Layer::default();
                    layer.settings.profile.tool = Some(profiler(&word)?);
                    overrides.push((self.target(&target, line), layer));
                }
                Ok(None)
            }
        }
    }

    fn tier(&self, line: u32, file: TierFile) -> Result<Tier> {
        Ok(Tier {
            levels: self.levels(file.levels)?,
            tags: file.tags.unwrap_or_default().0,
            groups: file.groups.unwrap_or_default().0,
            tests: globs(file.tests.unwrap_or_default()),
            location: Some(self.file.with_line(line)),
        })
    }

    fn disabled(&mut self, Lined { line, value }: Lined<DisabledFile>) -> Result<Vec<Exclusion>> {
        let remark = match value.reason {
            Some(Word(reason)) => Some(reason),
            None => text::comment_for(&self.lines, line),
        };
        let targets = value.targets.map(|words| self.targets(words, line)).transpose()?;
        let location = Some(self.file.with_line(line));
        let off = Off { targets, reason: Reason { rule: Rule::Disabled, location, remark } };
        let exclusion = |glob| Exclusion { names: Names::Glob(glob), off: off.clone() };
        Ok(globs(value.tests).into_iter().map(exclusion).collect())
    }

    fn quarantine(
        &mut self,
        Lined { line, value }: Lined<QuarantineFile>,
    ) -> Result<Vec<Quarantine>> {
        let reason = value.reason.map(|Word(reason)| reason).unwrap_or_default();
        if reason.trim().is_empty() {
            return Err(self
                .error(line, "this item of `quarantine` has no `reason`")
                .help("say why its tests fail, or link to the bug"));
        }
        if value.tests.0.is_empty() {
            return Err(self
                .error(line, "this item of `quarantine` has no tests")
                .help("name some"));
        }
        let targets = value.targets.map(|words| self.targets(words, line)).transpose()?;
        let until = self.parse(value.until)?;
        let item = |tests| Quarantine {
            tests,
            targets: targets.clone(),
            card: None,
            reason: reason.clone(),
            until,
            expired: false,
            location: self.file.with_line(line),
        };
        Ok(globs(value.tests).into_iter().map(item).collect())
    }

    fn need(&self, Lined { line, value }: Lined<NeedFile>) -> Result<Need> {
        let need = Need {
            tests: value.tests.map_or_else(|| vec![Glob::new("*")], globs),
            gpus: self.parse(value.gpus)?,
            share: self.parse(value.share)?,
            locks: value.locks.unwrap_or_default().0,
            after: globs(value.after.unwrap_or_default()),
            card: None,
            location: self.file.with_line(line),
        };
        if need.share.is_some() && need.gpus.is_some_and(|gpus| gpus != Gpus::Count(1)) {
            return Err(self
                .error(line, "`share` is for tests of one GPU")
                .help("drop `share` or `gpus` from this item"));
        }
        let names_gpus = need.gpus.is_some() || need.share.is_some();
        if !names_gpus && need.locks.is_empty() && need.after.is_empty() {
            return Err(self
                .error(line, "this item of `needs` needs nothing")
                .help("add `gpus`, `share`, `locks` or `after`"));
        }
        if need.tests.is_empty() {
            return Err(self
                .error(line, "this item of `needs` has no tests")
                .help("name some, or leave `tests` out for all"));
        }
        Ok(need)
    }

    /// A key with nothing after it is what is left when the last of a list is commented out.
    fn targets(&mut self, words: Option<Words>, line: u32) -> Result<Vec<Target>> {
        let Some(Words(words)) = words else {
            return Err(self
                .error(line, "this item's `targets` is empty")
                .help("name some; or remove the item, or for every runner the key"));
        };
        Ok(words.iter().map(|word| self.target(word, line)).collect())
    }

    pub(super) fn target(&mut self, word: &str, line: u32) -> Target {
        let target = Target::new(word);
        let vocabulary = Target::vocabulary(&self.runners);
        if !target.is_known(&vocabulary) {
            let error = Error::unknown_target("target", word, &vocabulary);
            let location = self.file.with_line(line);
            self.findings.push(Finding::new(Code::UnknownTarget, location, error.to_string()));
        }
        target
    }
}
