//! A shard's append-only record of what happened: one JSON event a line.
//!
//! The terminal, the ledger and history all read these events, so they cannot disagree. A journal
//! that is cut at any byte still reads, as an unfinished one.

mod event;
mod read;
mod results;
mod write;

pub use event::{
    Attempt, BadExit, Blame, Event, Header, Listing, Retirement, Slowdown, Trouble, TroubleKind,
};
pub use read::Journal;
pub use results::Results;
pub use write::Writer;

/// The journal's name in a shard's folder.
pub const FILE: &str = "events.jsonl";
