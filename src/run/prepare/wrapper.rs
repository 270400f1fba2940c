//! A suite's `wrapper`, on this machine.

use std::path::Path;
use std::time::Duration;

use crate::framework::CHECKER_STATUS;
use crate::input::{Variables, text};
use crate::process::{Command, Exit, find_tool};

const VALGRIND: &str = "valgrind";
const COMPUTE_SANITIZER: &str = "compute-sanitizer";
/// How the names of programs begin that start several ranks.
const LAUNCHERS: [&str; 4] = ["mpirun", "mpiexec", "srun", "orterun"];

const DEBUGGERS: [&str; 2] = ["gdb", "lldb"];
/// Scripts for `sh`. Under a debugger, either may exit 0.
const BAD_ENDS: [&str; 2] = ["exit 1", "ulimit -c 0; kill -SEGV $$"];
const TIME_FOR_A_TRIAL: Duration = Duration::from_secs(60);

pub struct Wrapper {
    pub command: Command,
    /// The one that it starts, and that exits with `CHECKER_STATUS` after an error.
    pub checker: Option<&'static str>,
    /// Its exit status is then that of whichever rank ends first.
    pub starts_ranks: bool,
    mentions_a_debugger: bool,
}

impl Wrapper {
    /// `None` if there are no words. The error says that its program is missing.
    pub fn find(words: &[String], variables: &Variables) -> Result<Option<Self>, String> {
        let Some(program) = words.first() else { return Ok(None) };
        let Some(found) = find_tool(program, variables) else {
            let mut message = format!("the wrapper `{program}` is missing, or is not executable");
            if program.contains(" -") {
                message += "; write its program and arguments as a list";
            }
            return Err(message);
        };
        // A script's own words count too. A program is no text, and has none.
        let script = text::read(&found).unwrap_or_default();
        let starts = |name: &str| {
            let all = words.iter().chain([&script]).flat_map(|text| text.split_whitespace());
            all.map(file_name).any(|word| word.starts_with(name))
        };

        let mentions = |name: &str| words.iter().chain([&script]).any(|text| text.contains(name));
        let mentions_a_debugger = DEBUGGERS.into_iter().any(mentions);

        let mut words = words.to_vec();
        let mut checker = None;
        if let Some(at) = words.iter().position(|word| file_name(word) == COMPUTE_SANITIZER) {
            checker = Some(COMPUTE_SANITIZER);
            let status = CHECKER_STATUS.to_string();
            for (flag, value) in [("--error-exitcode", &*status), ("--target-processes", "all")] {
                if !words.iter().any(|word| word.starts_with(flag)) {
                    words.splice(at + 1..at + 1, [flag.to_owned(), value.to_owned()]);
                }
            }
        }
        let mut command = Command::new(&found).args(&words[1..]);
        if starts(VALGRIND) {
            checker = Some(VALGRIND);
            // Its arguments overrule these. The error list overcomes `-q`.
            let ours = format!(
                "--error-exitcode={CHECKER_STATUS} --show-error-list=yes --trace-children=yes"
            );
            let own = variables.get("VALGRIND_OPTS").unwrap_or_default();
            command = command.env("VALGRIND_OPTS", format!("{ours} {own}").trim_end());
        }
        let starts_ranks = LAUNCHERS.into_iter().any(starts);
        Ok(Some(Self { command, checker, starts_ranks, mentions_a_debugger }))
    }

    /// Whether it may start a debugger, and has let a program that failed exit 0.
    pub async fn hides_failures(&self, variables: &Variables) -> bool {
        if !self.mentions_a_debugger {
            return false;
        }
        let Some(shell) = find_tool("sh", variables) else { return true };
        for script in BAD_ENDS {
            let trial = Command::new(&shell).variables(variables).args(["-c", script]);
            let answer = trial.under(&self.command).ask(TIME_FOR_A_TRIAL).await;
            if answer.is_ok_and(|answer| answer.exit == Exit::SUCCESS) {
                return true;
            }
        }
        false
    }
}

fn file_name(word: &str) -> &str {
    Path::new(word).file_stem().and_then(|name| name.to_str()).unwrap_or_default()
}
