//! A scratch project to run the binary in, and the stand-ins for GPUs and GitHub.

mod git;
pub mod github;
mod large_run;
mod machine;
mod markdown;
mod project;
mod running;
mod seeds;
mod trace;

pub use git::PullRequest;
pub use large_run::large_run;
pub use machine::HEALTH;
pub use markdown::{code_blocks, words};
pub use project::{Outcome, Project, built, corpus, python_tool, repository, tools};
pub use running::wait_until;
pub use seeds::for_each_seed;
