//! A suite's `wrapper`, on this machine.

use std::path::Path;

use crate::error::{Error, Result};
use crate::framework::{CHECKER_STATUS, DEBUGGER};
use crate::input::{Variables, text};
use crate::process::{Command, find_tool};

const VALGRIND: &str = "valgrind";
const COMPUTE_SANITIZER: &str = "compute-sanitizer";
/// How the names of programs begin that start several ranks.
const LAUNCHERS: [&str; 4] = ["mpirun", "mpiexec", "srun", "orterun"];

/// Each with the flag that ends its own arguments. They exit 0 however their program ends.
const DEBUGGERS: [(&str, &str); 4] =
    [("gdb", "--args"), ("rocgdb", "--args"), ("cuda-gdb", "--args"), ("lldb", "--")];

/// `None` unless the word names a debugger, as `/usr/bin/lldb-19` does.
pub fn flag_before_the_program(word: &str) -> Option<&'static str> {
    let program = word.rsplit(['/', '\\']).next()?.trim_end_matches(".exe");
    let is_it = |name: &str| {
        let rest = program.strip_prefix(name);
        rest.is_some_and(|rest| rest.chars().all(|it| it == '-' || it.is_ascii_digit()))
    };
    DEBUGGERS.into_iter().find(|(name, _)| is_it(name)).map(|(_, flag)| flag)
}

pub fn refuse_a_debugger(words: &[String]) -> Result<()> {
    match words.iter().find(|word| flag_before_the_program(word).is_some()) {
        Some(debugger) => Err(Error::input(format!(
            "the wrapper starts {debugger}, whose exit status does not say how a test ended"
        ))
        .help(format!(
            "a run finds the backtrace of a crash by itself; \
             to work in the debugger, use `wavegate debug NAME --wrapper {debugger}`"
        ))),
        None => Ok(()),
    }
}

pub struct Wrapper {
    pub command: Command,
    /// The one that it starts, and that exits with `CHECKER_STATUS` after an error; or `DEBUGGER`.
    pub checker: Option<&'static str>,
    /// Its exit status is then that of whichever rank ends first.
    pub starts_ranks: bool,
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
        let all_words = || words.iter().chain([&script]).flat_map(|text| text.split_whitespace());
        let starts = |name: &str| all_words().map(file_name).any(|word| word.starts_with(name));

        // A script may start one only now and then, so it is not refused.
        let may_debug = all_words().any(|word| flag_before_the_program(word).is_some());
        let mut checker = may_debug.then_some(DEBUGGER);
        let mut words = words.to_vec();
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
        Ok(Some(Self { command, checker, starts_ranks: LAUNCHERS.into_iter().any(starts) }))
    }
}

fn file_name(word: &str) -> &str {
    Path::new(word).file_stem().and_then(|name| name.to_str()).unwrap_or_default()
}
