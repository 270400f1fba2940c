//! The commands.

use clap::{CommandFactory, Parser, Subcommand};

use super::verbose::Verbosity;
use super::{
    accept, action, compare, debug, diff, doctor, explain, history, init, lint, list, plan,
    profile, publish, report, run, terminal,
};
use crate::error::Result;
use crate::model::Verdict;
use crate::process::Environment;

/// Runs HIP and OpenCL test suites across GPU runners, and accounts for every test.
#[derive(Parser)]
#[command(name = "wavegate", version, max_term_width = 100, args_override_self = true)]
#[command(after_help = "\
Example:
  wavegate plan && wavegate run --runner amd_linux

Exit status: 0 passed; 1 failed; 2 bad usage, config or input; 3 incomplete.")]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub verbosity: Verbosity,
}

#[derive(Subcommand)]
pub enum Command {
    Plan(plan::Args),
    List(list::Args),
    Explain(explain::Args),
    Run(run::Args),
    Debug(debug::Args),
    Report(report::Args),
    Publish(publish::Args),
    Accept(accept::Args),
    Compare(compare::Args),
    /// Summarise, validate or compare any profiler files
    #[command(subcommand, after_help = "Example:\n  wavegate profile summary results.db")]
    Profile(profile::Command),
    Lint(lint::Args),
    Diff(diff::Args),
    /// Update or read history
    #[command(subcommand, after_help = "Example:\n  wavegate history show --history history.db")]
    History(history::Command),
    Init(init::Args),
    Doctor(doctor::Args),
    /// Print the JSON Schema of wavegate.yml
    #[command(after_help = "Example:\n  wavegate schema > wavegate.schema.json")]
    Schema,
    /// Print a shell's completions
    #[command(after_help = "Example:\n  source <(wavegate completions bash)")]
    Completions {
        shell: clap_complete::Shell,
    },
    #[command(hide = true)]
    Action(action::Args),
    #[command(hide = true, name = Environment::COMMAND)]
    PrintEnvironment,
}

impl Command {
    pub async fn execute(self) -> Result<Verdict> {
        let done = |result: Result<()>| result.map(|()| Verdict::Passed);
        match self {
            Self::Plan(args) => done(args.execute()),
            Self::List(args) => done(args.execute().await),
            Self::Explain(args) => done(args.execute().await),
            Self::Run(args) => args.execute().await,
            Self::Debug(args) => args.execute().await,
            Self::Report(args) => args.execute(),
            Self::Publish(args) => args.execute().await,
            Self::Accept(args) => done(args.execute()),
            Self::Compare(args) => args.execute(),
            Self::Profile(command) => command.execute(),
            Self::Lint(args) => args.execute().await,
            Self::Diff(args) => done(args.execute()),
            Self::History(command) => done(command.execute()),
            Self::Init(args) => args.execute().await,
            Self::Doctor(args) => args.execute().await,
            Self::Schema => {
                done(terminal::print(&format!("{:#}\n", crate::config::schema().as_value())))
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Cli::command(), "wavegate", &mut script);
                done(terminal::print_verbatim(&String::from_utf8_lossy(&script)))
            }
            Self::Action(args) => args.execute().await,
            Self::PrintEnvironment => done(terminal::print_verbatim(&Environment::own().to_line())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_has_an_example_that_parses() {
        fn check(command: &clap::Command) {
            let help = command
                .get_after_help()
                .unwrap_or_else(|| panic!("{command} has none"))
                .to_string();
            let example = help.lines().nth(1).unwrap().rsplit("wavegate ").next().unwrap();
            let words = shlex::split(example.split(['>', ')']).next().unwrap()).unwrap();
            Cli::try_parse_from(["wavegate".to_owned()].into_iter().chain(words)).unwrap();
            command.get_subcommands().filter(|command| !command.is_hide_set()).for_each(check);
        }
        check(&Cli::command());
    }
}
