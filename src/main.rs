//! wavegate runs GPU test suites and accounts for every test, from its line in a manifest to its
//! verdict. `docs/contributing.md` shows how these modules fit together.

mod accept;
mod cli;
mod compare;
mod config;
mod device;
mod diff;
mod doctor;
mod error;
mod expected;
mod explain;
mod framework;
mod gate;
mod git;
mod github;
mod handover;
mod history;
mod input;
mod inventory;
mod journal;
mod ledger;
mod lint;
mod list;
mod manifest;
mod model;
mod plan;
mod process;
mod profile;
mod project;
mod report;
mod repository;
mod resolve;
mod review;
mod run;
mod schedule;
mod select;
#[cfg(test)]
mod testing;

fn main() -> std::process::ExitCode {
    cli::main()
}
