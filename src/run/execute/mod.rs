//! Running one process, and telling what came of it. Nothing here decides a status.

pub mod describe;
pub mod executor;
pub mod faults;
pub mod foreground;
pub mod leftovers;
pub mod listen;
pub mod profiling;
pub mod report;
pub mod reproduce;
pub mod runtimes;
pub mod stacks;
pub mod time_limit;
mod under_a_debugger;
pub mod watch;
