//! A planned suite on this machine: its variables expanded and its binaries found.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use futures_util::future::join_all;
use indexmap::{IndexMap, IndexSet};
use serde_json::json;

use super::expansion;
use super::inquiry::{Binary, Inquirer, Unlistable};
use super::masking::NameMask;
use super::names::{absolute, short_names};
use super::turns::Turns;
use crate::error::{Error, Result};
use crate::framework::{
    Expression, Kind, Located, Locator, OutputRules, OwnValues, Setup, Sight, Source,
    only_for_some_cards,
};
use crate::input::{ARCH, Variables, check_utf8};
use crate::model::{
    Arguments, Cards, CategoryKeys, Device, Env, Listing, Runner, Settings, portable,
};
use crate::plan::{Plan, SuitePlan};
use crate::process::{Command, Secrets, find_tool};
use crate::select::Selector;

pub struct Suite<'a> {
    pub plan: &'a SuitePlan,
    pub settings: Settings,
    pub variables: Variables,
    pub output: OutputRules,
    runner: &'a Runner,
    cards: Cards,
    from_setup: Env,
    /// What `binaries` names, before folders and globs are looked into.
    sources: Vec<PathBuf>,
    commands: IndexMap<String, Vec<String>>,
    args: Vec<String>,
    module: String,
    own: OwnValues,
    dir: Option<PathBuf>,
}

/// A binary, or a tree, that has yet to be asked for its tests.
struct Found {
    name: String,
    /// Empty for a kind without binaries. There are several where they are collected together.
    paths: Vec<PathBuf>,
    /// `binaries` names or matches it, and not just a folder that it is in.
    is_named: bool,
}

impl<'a> Suite<'a> {
    /// Fails on bad input only. What this machine lacks is found by `list`.
    pub fn resolve(
        plan: &'a SuitePlan,
        runner: &'a Runner,
        devices: &[Device],
        variables: Variables,
        from_setup: Env,
    ) -> Result<Self> {
        Self::expand(plan, runner, Cards::of(devices), variables, from_setup)
            .map_err(|error| in_suite(&plan.name, error))
    }

    fn expand(
        plan: &'a SuitePlan,
        runner: &'a Runner,
        cards: Cards,
        variables: Variables,
        from_setup: Env,
    ) -> Result<Self> {
        let settings = plan.settings_for(runner, &cards);
        let variables = plan
            .kind
            .variables(variables)
            .with_layers(&settings.env)?
            .with_values(from_setup.clone());
        if settings.binaries.is_none() && plan.kind.has_binaries() {
            return Err(Error::input("no binaries are given")
                .help("add `binaries:` to the suite, or pass --binaries"));
        }
        let sources = settings.binaries.iter().flatten().map(|path| variables.path(path));
        let mut commands = IndexMap::new();
        for (name, words) in &settings.tests {
            commands.insert(name.clone(), variables.expand_all(words)?);
        }
        let dir = settings.working_directory.as_ref().map(|dir| variables.path(dir)).transpose()?;
        Ok(Self {
            plan,
            runner,
            cards,
            sources: sources.collect::<Result<_>>()?,
            commands,
            output: OutputRules {
                pass: expressions(&settings.output.pass)?,
                fail: expressions(&settings.output.fail)?,
                skip: expressions(&settings.output.skip)?,
                metrics: expressions(&settings.output.metrics)?,
            },
            args: variables.expand_all(settings.args.iter().flatten())?,
            own: OwnValues::expand(plan.kind, &settings, &variables)?,
            module: variables.expand(settings.module.as_deref().unwrap_or_default())?,
            dir: dir.as_deref().map(absolute),
            variables,
            from_setup,
            settings,
        })
    }

    /// Says in an error about its settings which suite is meant.
    pub fn locate_error(&self, error: Error) -> Error {
        in_suite(&self.plan.name, error)
    }

    /// A variable's value, if the suite, its manifests or its `setup` set it and not just the runner.
    pub fn own_variable(&self, name: &str) -> Option<String> {
        let layers = self.settings.env.iter().filter(|layer| layer.contains_key(name)).count();
        let runner_layers = usize::from(self.runner.env.contains_key(name));
        let is_own = layers > runner_layers || self.from_setup.contains_key(name);
        if is_own { self.variables.get(name) } else { None }
    }

    /// Rules that turn tests off go by the GPU that a test gets. Settings are the whole suite's.
    pub fn why_not_on_mixed_cards(&self) -> Option<String> {
        if !self.cards.is_mixed() {
            return None;
        }
        let is_empty = |settings: &Settings| json!(settings) == json!(Settings::default());
        let with_settings = self.plan.overrides.iter().filter(|(_, settings)| !is_empty(settings));
        let with_needs = self.plan.rules.needs.items().iter().filter_map(|need| need.card.as_ref());
        for target in with_settings.map(|(target, _)| target).chain(with_needs) {
            if self.cards.differ_in(|archs| target.holds(self.runner, archs)) {
                return Some(only_for_some_cards(&format!("its override for {target}")));
            }
        }
        if json!(self.settings).to_string().contains(&format!("${{{ARCH}")) {
            return Some(only_for_some_cards(&format!("its ${{{ARCH}}}")));
        }
        let has_categories = !self.plan.rules.categories.is_empty();
        (has_categories && self.plan.kind.category_keys == CategoryKeys::Markers)
            .then(|| only_for_some_cards("what its categories select"))
    }

    /// What is wrong with the programs of the suite's `tests`.
    pub fn missing_programs(&self) -> Vec<String> {
        let mut programs: IndexSet<&String> =
            self.commands.values().map(|words| &words[0]).collect();
        programs.retain(|program| find_tool(program, &self.variables).is_none());
        programs
            .iter()
            .map(|program| format!("{program} is missing, or is not executable"))
            .collect()
    }

    /// Each binary under each set of arguments, or what is wrong with it. A binary's listings are
    /// neighbours. `pin` sets which devices it sees.
    pub async fn list(
        &self,
        plan: &Plan,
        turns: &Turns,
        pin: impl Fn(Command, Sight) -> Command,
    ) -> Vec<Result<Binary, Unlistable>> {
        let inquirer = Inquirer { turns, limit: self.settings.list_timeout(), pin, replies: None };
        let selector = self.plan.selector(self.runner, &self.cards, plan.policy());
        let argument_sets = self.plan.rules.argument_sets();
        let has_arguments = argument_sets.iter().any(|args| !args.is_empty());
        let ask = async |found: &Found, arguments: Arguments<'_>| {
            let listing = Listing {
                suite: self.plan.name.clone(),
                binary: found.name.clone(),
                category_args: has_arguments.then(|| arguments.args.to_vec()),
                category_env: arguments.env.to_vec(),
                ..Listing::default()
            };
            let setup = self.setup(found, arguments, selector, plan.seed());
            let framework = (self.plan.kind.adapter)(setup.map_err(|error| error.message)?)?;
            inquirer.ask(framework, listing, Sight::Usual).await
        };
        let ask_each_way = async |found: Result<Found, String>| {
            let found = match found {
                Ok(found) => found,
                Err(why) => return vec![Err(why.into())],
            };
            let answers = join_all(argument_sets.iter().map(|&each| ask(&found, each))).await;
            let is_empty = |answer: &Result<Binary, Unlistable>| {
                answer.as_ref().is_ok_and(|binary| {
                    binary.listing.tests.is_empty() && !binary.framework.is_narrowed()
                })
            };
            if found.is_named && !answers.is_empty() && answers.iter().all(is_empty) {
                let hint = self.plan.kind.if_it_lists_no_test;
                return vec![Err(format!("{} lists no test; {hint}", found.name).into())];
            }
            answers
        };
        let answers = join_all(self.find().await.into_iter().map(ask_each_way)).await;
        let answers = Vec::from_iter(answers.into_iter().flatten());
        let mut answers = expansion::expand(answers, selector, &inquirer).await;
        self.mask(&mut answers, plan);
        answers
    }

    fn mask(&self, answers: &mut [Result<Binary, Unlistable>], plan: &Plan) {
        let of_binaries = answers.iter().flatten().flat_map(|binary| binary.framework.variables());
        let of_suite = Secrets::inherited().chain(self.variables.layered().clone());
        let secrets = Secrets::among(of_suite.chain(of_binaries));
        let names = NameMask::new(&secrets, plan);
        for answer in answers {
            match answer {
                Ok(binary) => names.mask_listing(binary),
                Err(unlistable) => unlistable.message = secrets.mask(&unlistable.message),
            }
        }
    }

    async fn find(&self) -> Vec<Result<Found, String>> {
        let kind = self.plan.kind;
        if !kind.has_binaries() {
            return vec![Ok(Found {
                name: self.plan.name.clone(),
                paths: Vec::new(),
                is_named: false,
            })];
        }
        let is_collected = matches!(kind.source, Source::Collected { .. });
        let what = if is_collected { "file" } else { "binary" };
        let mut found = Vec::new();
        let mut paths = IndexMap::<PathBuf, bool>::new();
        let mut locator = Locator::new(kind, Command::default().variables(&self.variables));
        for source in &self.sources {
            if let Err(error) = check_spelling(source, kind) {
                found.push(Err(error.to_string()));
                continue;
            }
            let located = locator.locate(source).await;
            if located.is_empty() {
                found.push(Err(format!("{} holds no {kind} {what}", portable(source))));
            }
            for each in located {
                match each {
                    Located::Named(path) => *paths.entry(path).or_default() = true,
                    Located::InAFolder(path) => _ = paths.entry(path).or_default(),
                    Located::Unfit { path, why } => {
                        found.push(Err(format!("{} {why}", portable(&path))))
                    }
                }
            }
        }

        let mut collected = Vec::new();
        let names = short_names(&Vec::from_iter(paths.keys().cloned()));
        for ((path, is_named), name) in paths.into_iter().zip(names) {
            if !path.exists() {
                found.push(Err(format!("{} is missing", portable(&path))));
            } else if is_collected {
                collected.push(absolute(&path));
            } else {
                found.push(Ok(Found { name, paths: vec![absolute(&path)], is_named }));
            }
        }
        if !collected.is_empty() {
            found.push(Ok(Found {
                name: self.plan.name.clone(),
                paths: collected,
                is_named: false,
            }));
        }
        found
    }

    fn setup<'s>(
        &'s self,
        found: &'s Found,
        arguments: Arguments,
        selector: Selector<'s>,
        seed: u32,
    ) -> Result<Setup<'s>> {
        let mut env = Vec::new();
        for (name, value) in arguments.env.iter().filter_map(|setting| setting.split_once('=')) {
            env.push((name.to_owned(), Some(self.variables.expand(value)?.into())));
        }
        let of_category = |mut command: Command| {
            command.env.extend(env.iter().cloned());
            command.args(arguments.args)
        };
        let rules = &self.plan.rules;
        let path = found.paths.first().cloned().unwrap_or_default();
        let default_dir = match self.plan.kind.source {
            Source::Programs { .. } | Source::Builds { .. } => {
                path.parent().unwrap_or(&path).to_owned()
            }
            Source::Roots { .. } => path.clone(),
            Source::Collected { .. } | Source::Config { .. } => {
                absolute(self.variables.config_dir())
            }
        };
        let base = self.command(&path, &[], &default_dir);
        Ok(Setup {
            name: &found.name,
            base: of_category(base),
            variables: &self.variables,
            module: &self.module,
            commands: self.plain_commands(of_category),
            own: &self.own,
            output: &self.output,
            working_directory: self.dir.as_deref(),
            sources: &found.paths,
            categories: &rules.categories,
            own_categories: rules
                .selected_categories()
                .filter(|each| each.arguments() == arguments)
                .collect(),
            exclusions: selector.exclusions_in_force().collect(),
            arch: self.cards.archs.first().or(self.runner.arch.first()),
            // Outside a run, no devices have been looked for.
            has_gpus: self.cards.count > Some(0) || self.runner.gpus > 0,
            has_entries: !rules.discover,
            seed,
        })
    }

    fn plain_commands(
        &self,
        of_category: impl Fn(Command) -> Command,
    ) -> IndexMap<String, Command> {
        let here = absolute(self.variables.config_dir());
        let mut commands = IndexMap::new();
        let mut programs = HashMap::new();
        for (name, words) in &self.commands {
            let program = &words[0];
            let args = &words[1..];
            let program = programs.entry(program).or_insert_with(|| {
                find_tool(program, &self.variables).unwrap_or_else(|| here.join(program))
            });
            commands.insert(name.clone(), of_category(self.command(program, args, &here)));
        }
        commands
    }

    fn command(&self, program: &Path, args: &[String], default_dir: &Path) -> Command {
        let command = Command::new(program).variables(&self.variables).args(args).args(&self.args);
        Command { dir: Some(self.dir.as_deref().unwrap_or(default_dir).to_owned()), ..command }
    }
}

/// CTest and pytest tell of paths in JSON, and a glob is text.
fn check_spelling(source: &Path, kind: Kind) -> Result<()> {
    match kind.source {
        Source::Builds { .. } | Source::Collected { .. } => {
            check_utf8(&absolute(source), &format!("{kind}'s listing"))
        }
        _ if source.exists() => Ok(()),
        _ if source.to_string_lossy().contains(['*', '?', '[']) => check_utf8(source, "a glob"),
        _ => Ok(()),
    }
}

fn expressions(texts: &Option<Vec<String>>) -> Result<Vec<Expression>> {
    texts.iter().flatten().map(|text| text.parse().map_err(Error::input)).collect()
}

pub fn in_suite(suite: &str, error: Error) -> Error {
    Error { message: format!("suite {suite}: {}", error.message), ..error }
}
