//! Where a binary's XML report is sent.
//!
//! In a file of its own, no test's output can pose as a result. But a skip marker from `printf` then
//! arrives whenever its buffer is flushed, and belongs to nobody knows which test. So once a binary
//! has printed such a marker, its report goes through that same buffer, which keeps their order.

use std::cell::Cell;
use std::path::PathBuf;

use crate::framework::program;
use crate::process::Command;

#[derive(Clone, Copy, PartialEq)]
pub enum Channel {
    File,
    Output,
}

pub struct ChannelChoice {
    program: PathBuf,
    has_own_out_flag: bool,
    /// `None` until a stray marker calls for a choice.
    chosen: Cell<Option<Channel>>,
}

impl ChannelChoice {
    pub fn new(base: &Command) -> Self {
        let has_own_out_flag = base.has_flag("-o") || base.has_flag("--out");
        Self { program: base.program.clone(), has_own_out_flag, chosen: Cell::new(None) }
    }

    pub fn current(&self) -> Channel {
        self.chosen.get().unwrap_or(Channel::File)
    }

    pub fn after_a_stray_marker(&self) -> Channel {
        if self.chosen.get().is_none() {
            // That call gives `std::cout` a buffer of its own, and the order would then mislead.
            let keeps_order =
                !self.has_own_out_flag && !program::may_hold(&self.program, "sync_with_stdio");
            self.chosen.set(Some(if keeps_order { Channel::Output } else { Channel::File }));
        }
        self.current()
    }
}
