//! A planned suite on this machine: its variables expanded, its binaries found and listed.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexMap;

use super::profiling::Profiling;
use super::scratch;
use crate::device::{command, find_tool};
use crate::error::{Error, Result};
use crate::framework::{
    self, Catch2, Commands, Ctest, Framework, Gtest, Inquiry, Ocltst, Reply, Scratch, Spec,
};
use crate::input::Variables;
use crate::journal::Listing;
use crate::model::{Device, Kind, Listed, Runner, Settings, portable};
use crate::plan::SuitePlan;
use crate::process::Command;

pub struct Suite<'a> {
    pub plan: &'a SuitePlan,
    pub settings: Settings,
    pub variables: Variables,
    pub(super) profiling: Option<Profiling>,
    /// What `binaries` names, before folders and globs are looked into.
    sources: Vec<PathBuf>,
    commands: IndexMap<String, Vec<String>>,
    args: Vec<String>,
    module: String,
    dir: Option<PathBuf>,
}

/// A binary's name and adapter, before it has listed its tests.
type Candidate = (String, Box<dyn Framework>);

pub struct Binary {
    pub framework: Box<dyn Framework>,
    pub listing: Arc<Listing>,
}

impl<'a> Suite<'a> {
    /// Fails on bad input only. What this machine lacks is found by `list`.
    pub fn resolve(
        plan: &'a SuitePlan,
        runner: &Runner,
        devices: &[Device],
        variables: Variables,
    ) -> Result<Self> {
        let settings = plan.settings_for(runner, &Device::cards(devices));
        let resolve = || {
            let variables = variables.with_layers(&settings.env)?;
            if settings.binaries.is_none() && plan.kind != Kind::Command {
                return Err(Error::input("no binaries are given")
                    .help("add `binaries:` to the suite, or pass --binaries"));
            }
            let sources = settings.binaries.iter().flatten().map(|it| variables.path(it));
            let commands = settings.tests.iter();
            let commands =
                commands.map(|(name, words)| Ok((name.clone(), variables.expand_all(words)?)));
            let dir = settings.working_directory.as_ref().map(|dir| variables.path(dir));
            Ok(Self {
                plan,
                profiling: Profiling::resolve(&settings.profile, &variables, devices)?,
                sources: sources.collect::<Result<_>>()?,
                commands: commands.collect::<Result<_>>()?,
                args: variables.expand_all(settings.args.iter().flatten())?,
                module: variables.expand(settings.module.as_deref().unwrap_or_default())?,
                dir: dir.transpose()?.map(|dir| absolute(&dir)),
                variables,
                settings,
            })
        };
        resolve().map_err(|it: Error| Error {
            message: format!("suite {}: {}", plan.name, it.message),
            ..it
        })
    }

    /// The listings of all of a suite's binaries, outside any run, or the first thing amiss.
    pub async fn look(
        plan: &SuitePlan,
        runner: &Runner,
        variables: Variables,
    ) -> Result<Vec<Arc<Listing>>, String> {
        let suite =
            Suite::resolve(plan, runner, &[], variables).map_err(|error| error.to_string())?;
        let scratch = scratch().map_err(|error| error.to_string())?;
        let binaries = suite.list(scratch.path(), |command| command).await;
        binaries.into_iter().map(|binary| binary.map(|it| it.listing)).collect()
    }

    /// What is wrong with the programs of `kind: command`.
    pub fn missing_programs(&self) -> Vec<String> {
        let programs: indexmap::IndexSet<_> =
            self.commands.values().map(|words| &words[0]).collect();
        let missing =
            programs.into_iter().filter(|program| find_tool(program, &self.variables).is_none());
        missing.map(|program| format!("{program} is missing, or is not executable")).collect()
    }

    pub fn missing_profiler(&self) -> Option<String> {
        self.profiling.as_ref()?.missing()
    }

    /// Each binary with its tests, or what is wrong with it. `pin` sets which devices it sees.
    pub async fn list(
        &self,
        scratch: &Path,
        pin: impl Fn(Command) -> Command,
    ) -> Vec<Result<Binary, String>> {
        let mut binaries = Vec::new();
        for candidate in self.candidates() {
            binaries.push(match candidate {
                Ok((binary, mut framework)) => {
                    match self.inquire(&mut *framework, scratch, &pin).await {
                        Ok(tests) => {
                            let listing = Listing { suite: self.plan.name.clone(), binary, tests };
                            Ok(Binary { framework, listing: listing.into() })
                        }
                        Err(why) => Err(format!("{binary} cannot list its tests: {why}")),
                    }
                }
                Err(message) => Err(message),
            });
        }
        binaries
    }

    async fn inquire(
        &self,
        framework: &mut dyn Framework,
        scratch: &Path,
        pin: impl Fn(Command) -> Command,
    ) -> Result<Vec<Listed>, String> {
        let (scratch, mut replies) = (Scratch(scratch.join("listing")), Vec::new());
        loop {
            let invocation = match framework.list(&replies, &scratch)? {
                Inquiry::Ask(invocation) => invocation,
                Inquiry::Done(mut tests) => {
                    // Tests are told apart by name, so a name listed twice is one test.
                    let mut seen = HashSet::with_capacity(tests.len());
                    tests.retain(|test| seen.insert(test.name.clone()));
                    return Ok(tests);
                }
            };
            if let Some((path, content)) = &invocation.input {
                std::fs::write(path, content)
                    .map_err(|cause| Error::writing(path, cause).message)?;
            }
            let answer = pin(invocation.command).ask(self.settings.list_timeout()).await;
            let report = invocation.report.and_then(|path| {
                let bytes = std::fs::read(&path).ok()?;
                _ = std::fs::remove_file(path);
                Some(String::from_utf8_lossy(&bytes).into_owned())
            });
            let answer = answer.map_err(|why| format!("it {why}"))?;
            replies.push(Reply { answer, report: report.unwrap_or_default() });
        }
    }

    fn candidates(&self) -> Vec<Result<Candidate, String>> {
        let kind = self.plan.kind;
        if kind == Kind::Command {
            return vec![Ok((self.plan.name.clone(), Box::new(self.plain_commands())))];
        }
        let mut candidates = Vec::new();
        let mut paths = indexmap::IndexSet::new();
        for source in &self.sources {
            let found = framework::locate(source, kind);
            if found.is_empty() {
                candidates.push(Err(format!("{} holds no {kind} binary", portable(source))));
            }
            paths.extend(found);
        }
        // A binary goes by its file's name, which is the same on every runner, where that is unique.
        let short = |path: &Path| {
            let name =
                absolute(path).file_name().unwrap_or_default().to_string_lossy().into_owned();
            name.strip_suffix(".exe").unwrap_or(&name).to_owned()
        };
        let mut uses = HashMap::<String, usize>::new();
        paths.iter().for_each(|path| *uses.entry(short(path)).or_default() += 1);
        for path in paths {
            let name = Some(short(&path)).filter(|name| uses[name] == 1);
            candidates.push(self.adapter(&path).map(|it| (name.unwrap_or(portable(&path)), it)));
        }
        candidates
    }

    fn adapter(&self, path: &Path) -> Result<Box<dyn Framework>, String> {
        if !path.exists() {
            return Err(format!("{} is missing", portable(path)));
        }
        let whole = absolute(path);
        let base = self.command(whole.clone(), &[], whole.parent().unwrap_or(&whole));
        Ok(match self.plan.kind {
            Kind::Catch2 => Box::new(Catch2::new(base)),
            Kind::Gtest => Box::new(Gtest::new(base)),
            Kind::Ocltst if self.module.contains(['/', '\\']) => {
                let module = absolute(&self.variables.config_dir().join(&self.module));
                Box::new(Ocltst::new(base, &module.to_string_lossy()))
            }
            Kind::Ocltst => Box::new(Ocltst::new(base, &self.module)),
            Kind::Ctest | Kind::Command => {
                let program = find_tool("ctest", &self.variables).ok_or("ctest is not on PATH")?;
                Box::new(Ctest::new(Command { program, dir: Some(whole), ..base }))
            }
        })
    }

    fn plain_commands(&self) -> Commands {
        let here = absolute(self.variables.config_dir());
        let mut programs = HashMap::new();
        let specs = self.commands.iter().map(|(name, words)| {
            let program = programs.entry(&words[0]).or_insert_with(|| {
                find_tool(&words[0], &self.variables).unwrap_or_else(|| here.join(&words[0]))
            });
            let command = self.command(program.clone(), &words[1..], &here);
            (name.clone(), Spec { command, skip_code: self.settings.skip_code, ..Spec::default() })
        });
        Commands(specs.collect())
    }

    fn command(&self, program: PathBuf, args: &[String], default_dir: &Path) -> Command {
        let dir = Some(self.dir.as_deref().unwrap_or(default_dir).to_owned());
        Command { dir, ..command(program, &self.variables).args(args).args(&self.args) }
    }
}

fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}
