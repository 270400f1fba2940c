//! Finding GPUs with the vendors' tools, pinning a process to one, and checking its health.

mod allocation;
mod card;
mod choice;
mod listing;
mod machine;

pub use allocation::{Claim, VISIBILITY_VARIABLES};
pub use choice::{choose_runner, local_platform};
pub use machine::{Condition, Machine, host_os};
