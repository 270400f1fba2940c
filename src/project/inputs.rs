//! The files that a suite runs or reads, as far as its config shows.
//!
//! Nobody can tell which words of a command are paths, so each is taken for one. A word that names
//! no file costs nothing, since no such file changes.

use std::path::{Path, PathBuf};

use super::Project;
use crate::config::Suite;
use crate::framework::Source;
use crate::input::Variables;
use crate::model::{Runner, Settings};

/// What stands between paths in a script, an option or a variable.
const SEPARATORS: &str = "\"'`=:;,&|<>()@";

/// Each may hold wildcards, and need not exist.
#[derive(Default)]
pub struct Inputs {
    /// With all that is in them.
    pub paths: Vec<PathBuf>,
    /// These may not be paths at all, or may only say where the project is, as in `cmake -S .`.
    pub mentions: Vec<PathBuf>,
    /// Of files that a build copies from anywhere to where its tests find them.
    pub file_names: Vec<String>,
}

impl Inputs {
    pub fn of(suite: &Suite, project: &Project) -> Self {
        let config = &project.config;
        let mut inputs = Self { paths: Vec::from_iter(config.expected.clone()), ..Self::default() };
        for runner in &config.runners_in_every_tier() {
            let settings = suite.on(runner).settings;
            let plain = Variables::new(&config.dir);
            let variables = plain.clone().with_layers(&settings.env).unwrap_or(plain);
            inputs.add_binaries(suite, &settings, &variables);
            inputs.add_mentions(&settings, runner, &variables);
            let categories = &project.catalog(suite, runner).categories;
            let words = categories.iter().flat_map(|it| &it.args).flat_map(|arg| words_of(arg));
            let names = words.filter_map(|word| Path::new(word).file_name()?.to_str());
            inputs.file_names.extend(names.filter(|name| name.contains('.')).map(str::to_owned));
        }
        inputs
    }

    fn add_binaries(&mut self, suite: &Suite, settings: &Settings, variables: &Variables) {
        for written in settings.binaries.iter().flatten() {
            let expanded = expand(written, variables);
            let file = expanded.split("::").next().unwrap_or_default();
            let path = variables.config_dir().join(file);
            if let Source::Collected { read_from_above, .. } = suite.kind.source {
                let whole = std::path::absolute(&path).unwrap_or_default();
                for folder in whole.ancestors().skip(1) {
                    self.paths.extend(read_from_above.iter().map(|name| folder.join(name)));
                }
            }
            self.paths.push(path);
        }
    }

    fn add_mentions(&mut self, settings: &Settings, runner: &Runner, variables: &Variables) {
        let mut folders = vec![variables.config_dir().to_owned()];
        if let Some(written) = &settings.working_directory {
            folders.push(variables.config_dir().join(expand(written, variables)));
            self.mentions.extend(folders.last().cloned());
        }
        let lists = [&settings.wrapper, &settings.args, &settings.profile.rules, &runner.health];
        let texts = (settings.tests.values().chain(settings.setup()).flatten())
            .chain(lists.into_iter().flatten().flatten())
            .chain(settings.env.iter().chain([&runner.env]).flat_map(|layer| layer.values()))
            .map(String::as_str)
            .chain(settings.own.values().filter_map(|value| value.as_str()));
        for text in texts.map(|text| expand(text, variables)) {
            // As in `-Iinclude`.
            let after_flags = words_of(&text).filter_map(|word| word.strip_prefix('-')?.get(1..));
            for word in words_of(&text).chain(after_flags).chain([&*text]) {
                self.mentions.extend(folders.iter().map(|folder| folder.join(word)));
            }
        }
    }
}

/// A variable that only a runner knows could be anything.
fn expand(text: &str, variables: &Variables) -> String {
    let known = variables.expand_for_a_shell(text, str::to_owned);
    let mut pieces = known.split("${");
    let mut expanded = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        expanded += "*";
        expanded += piece.split_once('}').map_or("", |(_name, rest)| rest);
    }
    expanded
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|letter: char| letter.is_whitespace() || SEPARATORS.contains(letter));
    words.filter(|word| word.contains(char::is_alphanumeric))
}
