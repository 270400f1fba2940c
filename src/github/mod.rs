//! GitHub: the Actions environment, and the check run, comment and artifacts of its REST API.

mod annotations;
pub mod artifacts;
pub mod check;
mod client;
pub mod comment;
mod context;
mod links;
pub mod runner;

pub use annotations::Annotation;
pub use client::{Client, Failure};
pub use context::{Context, in_actions};
pub use links::RepositoryLinks;

/// The most bytes in a check's summary, and a safe most for a comment.
pub const BODY_LIMIT: usize = 65_535;
