//! Arguments and terminal output, a file for each command.

mod accept;
mod action;
mod changes;
mod command;
mod compare;
mod conclusion;
mod debug;
mod diff;
mod doctor;
mod evidence;
mod explain;
mod failed;
mod history;
mod init;
mod lint;
mod list;
mod part;
mod plan;
mod profile;
mod progress;
mod publish;
mod report;
mod run;
mod selection;
mod source;
mod terminal;
mod verbose;

use std::process::ExitCode;

use clap::Parser;

use self::command::{Cli, Command};
use crate::error::{Error, Origin, Result};
use crate::model::Verdict;

/// `git bisect run` skips a commit on this, and takes most others to mean that it is bad.
const CANNOT_TELL: u8 = 125;

pub fn main() -> ExitCode {
    let (status, is_bisecting) = match Cli::try_parse() {
        Ok(cli) => {
            let is_bisecting = matches!(&cli.command, Command::Run(args) if args.bisect);
            (status_of(execute(cli)), is_bisecting)
        }
        Err(usage) if std::env::args_os().any(|word| word == "--bisect") && usage.use_stderr() => {
            _ = usage.print();
            (2, true)
        }
        Err(usage) => usage.exit(),
    };
    ExitCode::from(if is_bisecting && status > 1 { CANNOT_TELL } else { status })
}

fn status_of(outcome: Result<Verdict>) -> u8 {
    match outcome {
        Ok(Verdict::Passed) => 0,
        Ok(Verdict::Failed) => 1,
        Ok(Verdict::Incomplete) => 3,
        Err(error) => {
            terminal::error(&error);
            if error.origin == Origin::Input { 2 } else { 3 }
        }
    }
}

fn execute(cli: Cli) -> Result<Verdict> {
    cli.verbosity.apply();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime =
        runtime.map_err(|cause| Error::infrastructure(format!("cannot start: {cause}")))?;
    let outcome = runtime.block_on(cli.command.execute());
    // An abandoned process can leave a thread blocked on it for good.
    runtime.shutdown_background();
    outcome
}
