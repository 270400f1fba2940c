//! Checks what was typed and turns it into the model's types.

use std::num::NonZeroU32;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use super::file::{ConfigFile, DisabledFile, RunnerFile, SuiteFile, TierFile};
use super::shapes::{ByTarget, Named, Word, Words};
use super::{Config, DEFAULT_NAME, Layer, Suite, default_runners};
use crate::error::{Error, Result};
use crate::input::yaml::Lined;
use crate::input::{check_references, text};
use crate::model::{
    Code, Env, Exclusion, Finding, Glob, Kind, Levels, Location, Names, Off, ProfileSettings,
    Profiler, Reason, Rule, Runner, Settings, Shard, Sharding, Target, Tier, Time, portable,
};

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

impl Resolver<'_> {
    fn runner(&self, name: Lined<String>, file: RunnerFile) -> Result<Runner> {
        let platform = match self.parse(file.platform)? {
            Some(platform) => platform,
            None => name.value.parse().map_err(|_| {
                self.error(name.line, format!("runner `{}` needs a platform", name.value))
                    .help("add `platform: amd_linux`, or name the runner <vendor>_<os>")
            })?,
        };
        let default = Runner::new(&self.name(name)?, platform);
        let arch = file.arch.iter().flat_map(|arch| {
            arch.value.0.iter().map(|word| word.parse().map_err(|why| self.error(arch.line, why)))
        });
        let mut matrix = default.matrix;
        for (key, value) in file.matrix.unwrap_or_default().0 {
            if ["id", "runner", "platform", "runs-on", "shard", "required"].contains(&&*key.value) {
                let message = format!("every matrix row already has `{}`", key.value);
                return Err(self.error(key.line, message).help("choose another key"));
            }
            matrix.insert(key.value, value);
        }
        Ok(Runner {
            runs_on: file.runs_on.unwrap_or(default.runs_on),
            container: file.container,
            arch: arch.collect::<Result<_>>()?,
            flavors: targets(file.flavors.unwrap_or_default()),
            gpus: file.gpus.unwrap_or(default.gpus),
            jobs_per_gpu: file.jobs_per_gpu.map_or(Ok(1), |jobs| self.count(&jobs))?,
            health: file.health.map(|words| self.command(words.line, words.value)).transpose()?,
            required: file.required.unwrap_or(true),
            sharding: self.sharding(file.shards, file.shard_time)?,
            env: self.env(file.env)?,
            matrix,
            ..default
        })
    }

    fn sharding(&self, shards: Option<Lined<Word>>, time: Option<Lined<Word>>) -> Result<Sharding> {
        match (shards, time) {
            (Some(shards), time) if shards.value.0 == "auto" => {
                Ok(Sharding::Time(self.parse(time)?.unwrap_or(Time(Duration::from_mins(20)))))
            }
            (_, Some(time)) => Err(self
                .error(time.line, "`shard-time` has no effect here")
                .help("add `shards: auto`, or remove it")),
            (shards, None) => {
                shards.map_or(Ok(1), |shards| self.count(&shards)).map(Sharding::Count)
            }
        }
    }

    fn suite(&mut self, name: Lined<String>, mut file: SuiteFile) -> Result<Suite> {
        let line = name.line;
        let kind = file.kind.ok_or_else(|| {
            self.error(line, format!("suite `{}` has no kind", name.value))
                .help("add `kind:` with catch2, gtest, ocltst, command or ctest")
        })?;
        let platforms = file.platforms.take().map(|list| self.platforms(list)).transpose()?;
        let written = file.overrides.take().unwrap_or_default().0;
        let mut overrides = Vec::new();
        let base = self.layer(kind, file, &mut overrides)?;
        for (target, file) in written {
            if file.kind.is_some() || file.platforms.is_some() || file.overrides.is_some() {
                let message = "an override cannot hold `kind`, `platforms` or `overrides`";
                return Err(self.error(target.line, message).help("make it a suite of its own"));
            }
            let layer = self.layer(kind, file, &mut overrides)?;
            overrides.push((self.target(&target.value, target.line), layer));
        }
        let location = Some(self.file.with_line(line));
        let suite = Suite { name: self.name(name)?, kind, location, platforms, base, overrides };
        self.check_whole(&suite).map_err(|error| error.at(self.file.with_line(line)))?;
        Ok(suite)
    }

    /// What can be judged only once a suite's overrides are known.
    fn check_whole(&self, suite: &Suite) -> Result<()> {
        let name = &suite.name;
        for runner in self.runners.iter().filter(|runner| suite.runs_on(runner)) {
            let Layer { settings, manifests, .. } = suite.on(runner);
            let lacks = |what| Error::input(format!("suite `{name}` has no {what}"));
            if suite.kind == Kind::Command && settings.tests.is_empty() {
                return Err(lacks("tests").help("add `tests: { name: [program, argument] }`"));
            }
            if suite.kind != Kind::Command && settings.binaries.is_none() && manifests.is_none() {
                return Err(lacks("binaries").help("add `binaries:` with a file, folder or glob"));
            }
            if suite.kind == Kind::Ocltst && settings.module.is_none() {
                return Err(lacks("module").help("add `module: oclruntime` or `module: oclperf`"));
            }
            if let Some((target, _)) = suite.by_card(runner).find(|(_, on)| on.shapes_the_plan()) {
                let message = format!(
                    "the `{target}` override of suite `{name}` changes which tests exist, \
                     and the plan cannot tell whether runner `{}` is one",
                    runner.name
                );
                return Err(Error::input(message)
                    .help("give the runner an exact `arch`, or use `disabled` with `targets`"));
            }
        }
        let layers = || suite.overrides.iter().map(|(_, layer)| layer).chain([&suite.base]);
        let profiles = || layers().map(|layer| &layer.settings.profile);
        if profiles().any(|profile| profile.rules.is_some() || profile.tests.is_some())
            && profiles().all(|profile| profile.tool.is_none())
        {
            return Err(Error::input(format!("the profile of suite `{name}` has no tool"))
                .help("add `tool:` with rocprofv3, rocprof-sys, rocprof-compute, nsys or self"));
        }
        Ok(())
    }

    /// A profiler chosen by target is added to `overrides`.
    fn layer(
        &mut self,
        kind: Kind,
        file: SuiteFile,
        overrides: &mut Vec<(Target, Layer)>,
    ) -> Result<Layer> {
        let first_test = file.tests.as_ref().and_then(|tests| tests.0.first());
        for (key, line, fits) in [
            ("tests", first_test.map(|(name, _)| name.line), kind == Kind::Command),
            ("binaries", file.binaries.as_ref().map(|it| it.line), kind != Kind::Command),
            ("module", file.module.as_ref().map(|it| it.line), kind == Kind::Ocltst),
        ] {
            if let (Some(line), false) = (line, fits) {
                let message = format!("`{key}` has no meaning for kind {kind}");
                return Err(self.error(line, message).help("remove it, or change the kind"));
            }
        }

        let mut layer = Layer {
            manifests: self.templates(file.manifests)?,
            levels: self.levels(file.levels)?,
            settings: Settings {
                binaries: self.templates(file.binaries)?,
                module: self.template(file.module)?,
                skip_code: file.skip_code,
                args: self.templates(file.args)?,
                working_directory: self.template(file.working_directory)?,
                env: vec![self.env(file.env)?],
                timeout: self.parse(file.timeout)?,
                list_timeout: self.parse(file.list_timeout)?,
                isolate: file.isolate.map(switch),
                serial: file.serial.map(switch),
                unlisted: file.unlisted,
                may_be_absent: file.may_be_absent.map(|words| words.0),
                max_absent: self.parse(file.max_absent)?,
                reproduce: file.reproduce.map(|words| words.0),
                flaky: file.flaky,
                slowdown: file.slowdown,
                slowdown_threshold: self.parse(file.slowdown_threshold)?,
                ..Settings::default()
            },
            ..Layer::default()
        };
        for (name, command) in file.tests.unwrap_or_default().0 {
            layer.settings.tests.insert(name.value.clone(), self.command(name.line, command)?);
            layer.commands.insert(name.value, self.file.with_line(name.line));
        }
        for (name, tier) in file.tiers.unwrap_or_default().0 {
            layer.tiers.insert(name.value, self.tier(name.line, tier)?);
        }
        for disabled in file.disabled.unwrap_or_default() {
            layer.disabled.extend(self.disabled(disabled));
        }
        if let Some(Lined { value: profile, .. }) = file.profile {
            layer.settings.profile = ProfileSettings {
                tool: profile.tool.map(|tool| self.tool(tool, overrides)).transpose()?.flatten(),
                args: self.templates(profile.args)?,
                tests: profile.tests.map(globs),
                rules: self.templates(profile.rules)?,
                unavailable: profile.unavailable.map(|words| words.0),
            };
        }
        Ok(layer)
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

    fn disabled(&mut self, Lined { line, value }: Lined<DisabledFile>) -> Vec<Exclusion> {
        let remark = value.reason.map(|it| it.0).or_else(|| text::comment_for(&self.lines, line));
        let location = Some(self.file.with_line(line));
        let off = Off {
            targets: value
                .targets
                .map(|all| all.0.iter().map(|it| self.target(it, line)).collect()),
            reason: Reason { rule: Rule::Disabled, location, remark },
        };
        let exclusion = |glob| Exclusion { names: Names::Glob(glob), off: off.clone() };
        globs(value.tests).into_iter().map(exclusion).collect()
    }

    /// A misspelling here would silently drop a whole suite, so it is an error.
    fn platforms(&self, list: Lined<Words>) -> Result<(Vec<Target>, Location)> {
        let location = self.file.with_line(list.line);
        let (targets, vocabulary) = (targets(list.value), Target::vocabulary(&self.runners));
        match targets.iter().find(|target| !target.is_known(&vocabulary)) {
            Some(unknown) => {
                let known = vocabulary.iter().map(String::as_str);
                Err(Error::unknown("platform", unknown.as_str(), known).at(location))
            }
            None => Ok((targets, location)),
        }
    }

    fn target(&mut self, word: &str, line: u32) -> Target {
        let (target, vocabulary) = (Target::new(word), Target::vocabulary(&self.runners));
        if !target.is_known(&vocabulary) {
            let error = Error::unknown("target", word, vocabulary.iter().map(String::as_str));
            let location = self.file.with_line(line);
            self.findings.push(Finding::new(Code::UnknownTarget, location, error.to_string()));
        }
        target
    }

    fn name(&self, name: Lined<String>) -> Result<String> {
        check_name(&name.value).map_err(|error| error.at(self.file.with_line(name.line)))?;
        Ok(name.value)
    }

    fn some<T>(&self, key: &str, named: Lined<Named<T>>) -> Result<Vec<(Lined<String>, T)>> {
        if named.value.0.is_empty() {
            return Err(self.error(named.line, format!("`{key}` is empty")).help("name one"));
        }
        Ok(named.value.0)
    }

    fn count(&self, Lined { line, value: Word(word) }: &Lined<Word>) -> Result<u32> {
        let count = word.parse().ok().map(NonZeroU32::get).filter(|&count| count <= Shard::MOST);
        count.ok_or_else(|| {
            self.error(*line, format!("`{word}` is not a usable count"))
                .help(format!("use a whole number from 1 to {}", Shard::MOST))
        })
    }

    fn levels(&self, words: Option<Lined<Words>>) -> Result<Option<Levels>> {
        self.parse(words.map(|it| Lined { line: it.line, value: Word(it.value.0.join(",")) }))
    }

    fn parse<T: FromStr<Err = String>>(&self, word: Option<Lined<Word>>) -> Result<Option<T>> {
        word.map(|word| word.value.0.trim().parse().map_err(|why| self.error(word.line, why)))
            .transpose()
    }

    fn command(&self, line: u32, words: Words) -> Result<Vec<String>> {
        if words.0.first().is_none_or(String::is_empty) {
            return Err(self.error(line, "the command is empty").help("write [program, argument]"));
        }
        words.0.into_iter().map(|word| self.checked(line, word)).collect()
    }

    fn env(&self, env: Option<Named<Word>>) -> Result<Env> {
        let variables = env.unwrap_or_default().0.into_iter();
        variables.map(|(name, value)| Ok((name.value, self.checked(name.line, value.0)?))).collect()
    }

    fn template(&self, word: Option<Lined<Word>>) -> Result<Option<String>> {
        word.map(|word| self.checked(word.line, word.value.0)).transpose()
    }

    fn templates(&self, words: Option<Lined<Words>>) -> Result<Option<Vec<String>>> {
        words
            .map(|all| all.value.0.into_iter().map(|word| self.checked(all.line, word)).collect())
            .transpose()
    }

    fn checked(&self, line: u32, text: String) -> Result<String> {
        check_references(&text).map_err(|error| error.at(self.file.with_line(line)))?;
        Ok(text)
    }

    fn error(&self, line: u32, message: impl Into<String>) -> Error {
        Error::input(message).at(self.file.with_line(line))
    }
}

fn targets(words: Words) -> Vec<Target> {
    words.0.iter().map(|word| Target::new(word)).collect()
}

fn globs(words: Words) -> Vec<Glob> {
    words.0.iter().map(|word| Glob::new(word)).collect()
}

/// Globs, or `true` for every test and `false` for none.
fn switch(words: Words) -> Vec<Glob> {
    match words.0.join(",").to_lowercase().as_str() {
        "true" | "yes" | "on" => vec![Glob::new("*")],
        "false" | "no" | "off" => Vec::new(),
        _ => globs(words),
    }
}
