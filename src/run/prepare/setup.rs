//! A suite's `setup`: commands that come before its listing, and the variables that they leave.

use std::path::{Path, PathBuf};

use tokio::time::timeout;

use crate::device::Machine;
use crate::error::{Error, Result};
use crate::input::{Variables, text};
use crate::inventory::in_suite;
use crate::journal::{Event, Trouble, TroubleKind};
use crate::model::{Cards, Env, Runner, Settings, portable};
use crate::plan::SuitePlan;
use crate::process::{Command, Exit, Secrets, ShellLine, Tail, find_tool, shell_line};
use crate::run::record::Recorder;
use crate::run::stop::Stop;

/// Names the file to which a command appends variables.
const ENV_FILE: &str = "WAVEGATE_ENV";
/// Of a command's output, bytes for its log and for the report.
const LOGGED: usize = 1 << 20;
const SHOWN: usize = 4 << 10;

pub struct Setup<'a> {
    pub suite: &'a SuitePlan,
    settings: Settings,
    /// The suite's own, before any command has added to them.
    pub variables: Variables,
}

/// Where the commands of one shard leave their files.
#[derive(Clone, Copy)]
pub struct Folders<'a> {
    pub shard: &'a Path,
    pub scratch: &'a Path,
}

impl<'a> Setup<'a> {
    /// `None` for a suite that has none on this machine. Fails on bad input only.
    pub fn of(suite: &'a SuitePlan, runner: &Runner, machine: &Machine) -> Result<Option<Self>> {
        let settings = suite.settings_for(runner, &Cards::of(&machine.devices()));
        if settings.setup().is_empty() {
            return Ok(None);
        }
        let variables = suite.kind.variables(machine.base_variables()).with_layers(&settings.env);
        let variables = variables.map_err(|error| in_suite(&suite.name, error))?;
        Ok(Some(Self { suite, settings, variables }))
    }

    /// That of the first command, since it may be what makes the others'.
    pub fn missing_program(&self) -> Option<String> {
        let written = &self.settings.setup()[0][0];
        let program = self.variables.expand(written).unwrap_or_else(|_| written.clone());
        if find_tool(&program, &self.variables).is_some() { None } else { Some(program) }
    }

    /// Returns the variables that the commands left. `None` if one failed, which is then recorded,
    /// or if the run was stopped.
    pub async fn run(
        &self,
        folders: Folders<'_>,
        stop: &Stop,
        recorder: &mut Recorder<'_>,
    ) -> Result<Option<Env>> {
        let name = &self.suite.name;
        let env_file = folders.scratch.join(format!("setup-{name}.env"));
        std::fs::write(&env_file, "").map_err(|cause| Error::writing(&env_file, cause))?;
        let mut left = Env::new();
        let mut logs = Vec::<(PathBuf, Tail)>::new();
        for (number, words) in (1..).zip(self.settings.setup()) {
            let own = [(ENV_FILE.to_owned(), env_file.display().to_string())];
            let variables = self.variables.clone().with_values(left.clone()).with_values(own);
            let words = match variables.expand_all(words) {
                Ok(words) => words,
                Err(error) => {
                    self.fail(&error.to_string(), None, recorder)?;
                    return Ok(None);
                }
            };
            let masked = Vec::from_iter(words.iter().map(|word| recorder.secrets.mask(word)));
            let command = shell_line(&ShellLine::of(&masked));
            recorder.record(Event::SettingUp { suite: name.clone(), command: command.clone() })?;

            let mut output = Tail::new(LOGGED);
            let ran = self.execute(&words, &variables, &mut output);
            let ended = stop.unless_requested(ran).await;
            // Before anything is stored, since a command may print the secret that it leaves.
            let read = read_variables(&env_file, &mut left, &mut recorder.secrets);
            let log = folders.shard.join(format!("logs/setup-{name}-{number}.log"));
            for (earlier_log, earlier_output) in &logs {
                store(earlier_output, earlier_log, recorder)?;
            }
            let shown = store(&output, &log, recorder)?;
            logs.push((log.clone(), output));
            let Some(ended) = ended else { return Ok(None) };
            if let Err(why) = ended.and(read) {
                let mut message = format!("`{command}` {why}");
                if shown.is_some() {
                    message += &format!("; see {}", portable(&log));
                }
                self.fail(&message, shown, recorder)?;
                return Ok(None);
            }
        }
        Ok(Some(left))
    }

    /// The error says how it fell short of exiting 0.
    async fn execute(
        &self,
        words: &[String],
        variables: &Variables,
        output: &mut Tail,
    ) -> Result<(), String> {
        let Some(program) = find_tool(&words[0], variables) else {
            let hint = if words[0].contains(' ') { "; write its words as a list" } else { "" };
            return Err(format!("could not be started: its program is missing{hint}"));
        };
        let mut command = Command::new(program).variables(variables).args(&words[1..]);
        command.dir = Some(variables.config_dir().to_owned());
        let mut process =
            command.spawn().map_err(|cause| format!("could not be started: {cause}"))?;
        // It may start a server for the tests.
        process.spare_children();
        let limit = self.settings.setup_timeout();
        match timeout(limit, process.wait(output)).await {
            Ok(Exit::SUCCESS) => Ok(()),
            Ok(exit) => Err(exit.to_string()),
            Err(_) if process.has_ended() => match process.wait(output).await {
                Exit::SUCCESS => Ok(()),
                exit => Err(exit.to_string()),
            },
            Err(_) => Err(format!(
                "ran past the `setup-timeout` of {}",
                humantime::format_duration(limit)
            )),
        }
    }

    /// Records why the suite cannot go on.
    pub fn fail(&self, why: &str, output: Option<String>, recorder: &mut Recorder) -> Result<()> {
        let message = recorder.secrets.mask(&format!("its `setup` failed: {why}"));
        let suite = Some(self.suite.name.clone());
        recorder.record(Event::Trouble(Trouble {
            kind: TroubleKind::Setup,
            suite,
            message,
            output,
        }))
    }
}

/// Writes the log, and returns its end.
fn store(output: &Tail, path: &Path, recorder: &Recorder) -> Result<Option<String>> {
    let Some(text) = output.text() else { return Ok(None) };
    let text = recorder.secrets.mask(&text);
    std::fs::write(path, format!("{text}\n")).map_err(|cause| Error::writing(path, cause))?;
    Ok(Some(text[text.ceil_char_boundary(text.len().saturating_sub(SHOWN))..].to_owned()))
}

/// Adds to the secrets even if the file is wrong.
fn read_variables(file: &Path, variables: &mut Env, secrets: &mut Secrets) -> Result<(), String> {
    let text = text::read_regular(file)
        .map_err(|error| format!("spoilt ${ENV_FILE}: {}", error.message))?;
    let is_name = |name: &str| {
        !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || letter == '_')
    };
    let mut first_wrong = None;
    let mut written = Vec::new();
    let mut last_name = "";
    for (number, line) in (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()) {
        match line.split_once('=') {
            Some((name, value)) if is_name(name) => {
                variables.insert(name.to_owned(), value.to_owned());
                written.push((name.to_owned(), value.to_owned()));
                last_name = name;
            }
            // As in `export NAME=value`, `NAME<<END`, or the next line of a value.
            _ => {
                first_wrong.get_or_insert(number);
                written.push((last_name.to_owned(), line.to_owned()));
                if let Some((name, value)) = line.split_once(['=', '<', ':']) {
                    last_name = name.trim().rsplit(' ').next().unwrap_or_default();
                    written.push((last_name.to_owned(), value.to_owned()));
                }
            }
        }
    }
    *secrets = secrets.and(written);
    match first_wrong {
        Some(number) => Err(format!("left line {number} of ${ENV_FILE} as other than NAME=value")),
        None => Ok(()),
    }
}
