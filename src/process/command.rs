//! A command line as a value, and running one for its answer.

use std::borrow::Cow;
use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Seek};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;
use std::{fmt, io};

use indexmap::IndexMap;
use tokio::time::timeout;
use tracing::debug;

use super::{Exit, KILL_WAIT, Process, Secrets, os};
use crate::input::Variables;

const LONGEST_ANSWER_GIB: u64 = 8;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Command {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    /// Changes to the inherited environment, in order. `None` unsets.
    pub env: Vec<(String, Option<OsString>)>,
    pub dir: Option<PathBuf>,
}

impl Command {
    pub fn new(program: impl Into<PathBuf>) -> Self {
        Self { program: program.into(), ..Self::default() }
    }

    pub fn arg(self, arg: impl Into<OsString>) -> Self {
        self.args([arg])
    }

    pub fn args(mut self, args: impl IntoIterator<Item: Into<OsString>>) -> Self {
        self.args.extend(args.into_iter().map(Into::into));
        self
    }

    pub fn without_args(&self) -> Self {
        Self { args: Vec::new(), ..self.clone() }
    }

    pub fn env(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.env.push((name.to_owned(), Some(value.into())));
        self
    }

    /// Adds what a config's layers put on top of the inherited environment.
    pub fn variables(mut self, variables: &Variables) -> Self {
        for (name, value) in variables.layered() {
            self = self.env(name, value);
        }
        self
    }

    pub fn unset(mut self, names: &[&str]) -> Self {
        self.env.extend(names.iter().map(|&name| (name.to_owned(), None)));
        self
    }

    /// Its arguments, and the values of the variables that it sets.
    pub fn words(&self) -> impl Iterator<Item = &OsString> {
        self.args.iter().chain(self.env.iter().filter_map(|(_, value)| value.as_ref()))
    }

    /// With a placeholder filled in, in each of those.
    pub fn replacing(mut self, placeholder: &str, text: &str) -> Self {
        let values = self.env.iter_mut().filter_map(|(_, value)| value.as_mut());
        for word in self.args.iter_mut().chain(values) {
            if let Some(old) = word.to_str() {
                *word = old.replace(placeholder, text).into();
            }
        }
        self
    }

    /// For showing, and no longer for running.
    pub fn masked(mut self, secrets: &Secrets) -> Self {
        let values = self.env.iter_mut().filter_map(|(_, value)| value.as_mut());
        for word in self.args.iter_mut().chain(values) {
            if secrets.occur_in(word.as_encoded_bytes()) {
                *word = secrets.mask(&word.to_string_lossy()).into();
            }
        }
        self
    }

    /// Those that it sets, each time that it does.
    pub fn own_variables(&self) -> impl Iterator<Item = (String, String)> {
        let set = self.env.iter().filter_map(|(name, value)| Some((name, value.as_ref()?)));
        set.map(|(name, value)| (name.clone(), value.to_string_lossy().into_owned()))
    }

    /// As the last arguments of `wrapper`, whose variables and folder then go on top of its own.
    pub fn under(self, wrapper: &Self) -> Self {
        let outer = Self {
            env: [self.env, wrapper.env.clone()].concat(),
            dir: wrapper.dir.clone().or(self.dir),
            ..wrapper.clone()
        };
        outer.arg(self.program).args(self.args)
    }

    /// Unsets those of the variables that it would only inherit.
    pub fn unless_its_own(self, names: &[&str]) -> Self {
        let inherited = names.iter().copied().filter(|name| self.own_variable(name).is_none());
        let inherited = Vec::from_iter(inherited);
        self.unset(&inherited)
    }

    /// The value that its changes leave a variable with. `None` if they unset it or do not touch it.
    pub fn own_variable(&self, name: &str) -> Option<&OsString> {
        self.env.iter().rfind(|(changed, _)| changed == name)?.1.as_ref()
    }

    /// The value that its process would see.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        match self.env.iter().rfind(|(changed, _)| changed == name) {
            Some((_, value)) => value.clone(),
            None => std::env::var_os(name),
        }
    }

    /// Whether an argument is this flag, alone or with `=` and a value.
    pub fn has_flag(&self, flag: &str) -> bool {
        self.args.iter().any(|arg| arg.to_string_lossy().split('=').next() == Some(flag))
    }

    /// With its folder and the variables that it sets, and without secrets.
    pub fn describe(&self) -> String {
        let mut own = IndexMap::new();
        for (name, _) in &self.env {
            if let Some(value) = self.own_variable(name) {
                own.insert(name.clone(), value.to_string_lossy().into_owned());
            }
        }
        let secrets = Secrets::among(Secrets::inherited().chain(own.clone()));
        // Masked first, since quoting can change how a secret is spelt.
        let show = |word: &str| {
            let masked = secrets.mask(word);
            shlex::try_quote(&masked).map_or(masked.clone(), Cow::into_owned)
        };
        let mut words = vec![show(&self.program.to_string_lossy())];
        words.extend(self.args.iter().map(|arg| show(&arg.to_string_lossy())));
        if let Some(dir) = &self.dir {
            words.push(format!("in {}", show(&dir.to_string_lossy())));
        }
        if !own.is_empty() {
            words.push("with".to_owned());
            words.extend(own.iter().map(|(name, value)| format!("{name}={}", show(value))));
        }
        words.join(" ")
    }

    fn start(&self, stdout: Stdio, stderr: Stdio) -> io::Result<os::Tree> {
        let mut command = self.for_the_system();
        command.stdin(Stdio::null()).stdout(stdout).stderr(stderr);
        os::Tree::spawn(command)
    }

    fn for_the_system(&self) -> tokio::process::Command {
        debug!("starting {}", self.describe());
        let mut command = tokio::process::Command::new(&self.program);
        command.args(&self.args);
        for (name, value) in &self.env {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        if let Some(dir) = &self.dir {
            command.current_dir(dir);
        }
        command
    }

    /// With our own streams. Ctrl-C is for it to handle, and any other request to stop kills it.
    pub async fn run_on_the_terminal(&self) -> io::Result<Exit> {
        let mut interrupts = os::Interrupts::listen()?;
        let mut child = self.for_the_system().kill_on_drop(true).spawn()?;
        loop {
            tokio::select! {
                status = child.wait() => return status.map(os::exit_of),
                interrupt = interrupts.next() => if interrupt != os::CTRL_C {
                    child.start_kill()?;
                },
            }
        }
    }

    /// Starts it with both streams on one pipe, which keeps their order.
    pub fn spawn(&self) -> io::Result<Process> {
        let (reader, writer) = io::pipe()?;
        let tree = self.start(writer.try_clone()?.into(), writer.into())?;
        Ok(Process::new(tree, os::readable(reader)?))
    }

    /// Runs it to its end, for a listing or a probe.
    pub async fn ask(&self, limit: Duration) -> Result<Answer, Unanswered> {
        // Files rather than pipes: nothing blocks on them, whoever keeps them open.
        let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        let mut tree = self.start(stdout.try_clone()?.into(), stderr.try_clone()?.into())?;
        let Ok(exit) = timeout(limit, tree.wait()).await else {
            tree.kill();
            _ = timeout(KILL_WAIT, tree.wait()).await;
            return Err(Unanswered::TimedOut {
                limit,
                so_far: read_answer(stdout).unwrap_or_default(),
            });
        };
        Ok(Answer { exit, stdout: read_answer(stdout)?, stderr: read_answer(stderr)? })
    }

    /// What it prints, if it exits 0. The error says how it fell short of that.
    pub async fn output(&self, limit: Duration) -> Result<String, String> {
        match self.ask(limit).await {
            Ok(answer) if answer.exit == Exit::SUCCESS => Ok(answer.stdout),
            Ok(answer) => Err(answer.complaint()),
            Err(unanswered) => Err(unanswered.to_string()),
        }
    }
}

/// The whole of it or an error, since a listing that is cut short can look whole.
pub fn read_answer(mut file: File) -> Result<String, Unanswered> {
    let length = file.metadata()?.len();
    if length > LONGEST_ANSWER_GIB << 30 {
        return Err(Unanswered::TooLong);
    }
    let mut bytes = Vec::with_capacity(length as usize);
    file.rewind()?;
    file.take(length).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Looks on the runner's own `PATH`, then under its `ROCM_PATH` and `HIP_PATH`.
pub fn find_tool(name: &str, variables: &Variables) -> Option<PathBuf> {
    let path = variables.get("PATH").unwrap_or_default();
    let mut folders: Vec<PathBuf> = std::env::split_paths(&path).collect();
    for root in ["ROCM_PATH", "HIP_PATH"] {
        folders.extend(variables.get(root).map(|root| PathBuf::from(root).join("bin")));
    }
    let base = std::path::absolute(variables.config_dir()).ok()?;
    let found = which::which_in(name, std::env::join_paths(folders).ok(), base).ok()?;
    std::path::absolute(found).ok()
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub exit: Exit,
    pub stdout: String,
    pub stderr: String,
}

impl Answer {
    /// How it ended and its last words, for a message.
    pub fn complaint(&self) -> String {
        let said = if self.stderr.trim().is_empty() { &self.stdout } else { &self.stderr };
        let lines: Vec<&str> = said.lines().filter(|line| !line.trim().is_empty()).collect();
        if lines.is_empty() {
            return self.exit.to_string();
        }
        format!("{}: {}", self.exit, lines[lines.len().saturating_sub(3)..].join(" "))
    }
}

#[derive(Debug)]
pub enum Unanswered {
    Unstarted(io::Error),
    TimedOut { limit: Duration, so_far: String },
    TooLong,
}

impl From<io::Error> for Unanswered {
    fn from(cause: io::Error) -> Self {
        Self::Unstarted(cause)
    }
}

impl fmt::Display for Unanswered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unstarted(cause) => write!(f, "could not be started: {cause}"),
            Self::TooLong => {
                write!(f, "answered with over {LONGEST_ANSWER_GIB} GiB, which is the limit")
            }
            Self::TimedOut { limit, .. } => {
                write!(f, "gave no answer in {}", humantime::format_duration(*limit))
            }
        }
    }
}
