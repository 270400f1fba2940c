//! The plan reconciled with all the evidence: a row for each test on each runner, and the verdict.
//!
//! This is the only place where attempts become statuses. It is pure, and each part returns values.

mod absences;
mod account;
pub mod attempts;
mod choice;
mod context;
mod counts;
mod devices;
mod durations;
mod findings;
mod history;
mod job;
mod listings;
mod pasts;
mod precedent;
mod problem;
mod rerun;
mod row;
mod runner;
mod scope;
mod shard;
mod speed;
mod suite;
mod timeline;
mod whole;

pub use choice::Choice;
pub use counts::Counts;
pub use durations::Doubled;
pub use findings::{OnRunner, RunnerProfile, ShardRun, Span, Trend, Vanished};
pub use pasts::PastsThatMatter;
pub use precedent::Precedent;
pub use problem::{Problem, ProblemKind};
pub use rerun::to_run_again;
pub use row::Row;
pub use scope::Scope;
pub use whole::{Evidence, Ledger, Workflow};
