//! Starting a process, reading what it prints, and ending its whole tree.
//!
//! `unix.rs` and `windows.rs` have the same items; nothing else knows the operating system.

mod capture;
mod command;
mod environment;
mod exit;
mod linking;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;
mod running;
mod scratch;
mod secrets;
mod spelling;

pub use capture::{Log, Tail};
pub use command::{Answer, Command, Unanswered, find_tool, read_answer};
pub use environment::Environment;
pub use exit::Exit;
pub use linking::{is_cut_short, libraries};
pub use os::{
    CTRL_C, Interrupts, argument_room, behind_a_wrapper, is_exhaustion, is_wsl, kill_strays, link,
    mapped_files, prepare, shell_line, short_link_prefix,
};
pub use running::{Activity, Process};
pub use scratch::{Scratch, scratch_folder};
pub use secrets::Secrets;
pub use spelling::{Piece, ShellLine, Spelt};

/// How long a killed process gets to go, where nothing is gained by waiting for a GPU's reset.
pub const KILL_WAIT: std::time::Duration = std::time::Duration::from_secs(3);
