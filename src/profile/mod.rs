//! Profiler output: collecting it, reading every format into one model, validating and comparing.

mod check;
mod collect;
mod compare;
mod database;
mod files;
mod format;
mod read;
mod record;
mod rules;
mod scratch;
mod scrub;
pub mod slowdown;
mod summary;
mod sysinfo;
mod table;
mod trace;
mod views;

pub use check::{Checked, Checker};
pub use collect::{Relay, program, wrap};
pub use compare::{Comparison, KernelChange, compare};
pub use files::{files, required_files};
pub use read::{Reading, summarize};
pub use rules::{GpuCategory, Rules};
pub use scrub::keep;
pub use summary::{Kernel, Summary};
