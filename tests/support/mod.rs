//! A scratch project to run the binary in, and the stand-in for GitHub.

pub mod github;
mod project;

pub use project::{Outcome, Project, built, corpus, repository, tools};
