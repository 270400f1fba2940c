//! A shard's append-only record of what happened: one JSON event a line.
//!
//! The terminal, the schedule and the gate all read these events, so they cannot disagree. A
//! journal that is cut at any byte still reads, as an unfinished one. What may stand in a green run is
//! not decided here.

pub mod attempts;
mod event;
mod fold;
mod parse;
mod processes;
mod read;
mod results;
mod upgrade;
mod write;

use std::path::Path;

pub use event::{
    AllSlow, Attempt, Backtrace, BadExit, Blame, Doubt, Ending, Event, Header, Probed, ProcessEnd,
    Replay, Runtime, Sickness, Slowdown, StillRunning, Trouble, TroubleKind, Unmeasured,
    Unreported, Void,
};
pub use fold::{Journal, Session};
pub use processes::Processes;
pub use read::{Events, Reader};
pub use results::Results;
pub use write::Writer;

use crate::error::Result;
use crate::input::stored;
use crate::plan::Plan;

/// The journal's name in a shard's folder.
pub const FILE: &str = "events.jsonl";
/// The name of the plan's copy beside it.
pub const PLAN_FILE: &str = "plan.json";

/// A process's output, from the shard's folder.
pub fn log_of(process: u32) -> String {
    format!("logs/{process}.log")
}

pub fn read_plan(path: &Path) -> Result<Plan> {
    stored::read(path, "plan", upgrade::plan)
}
