//! wavegate runs GPU test suites and accounts for every test, from its line in a manifest to its
//! verdict. `docs/architecture.md` shows how these modules fit together.

mod cli;
mod config;
mod device;
mod diff;
mod error;
mod explain;
mod framework;
mod github;
mod history;
mod input;
mod journal;
mod ledger;
mod lint;
mod manifest;
mod model;
mod plan;
mod process;
mod profile;
mod report;
mod review;
mod run;
mod survey;
#[cfg(test)]
mod testing;

fn main() -> std::process::ExitCode {
    cli::main()
}
