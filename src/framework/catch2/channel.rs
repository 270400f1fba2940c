//! Where a binary's report is sent.
//!
//! In a file of its own, no test's output can pose as a result. But a skip marker from `printf` then
//! arrives whenever its buffer is flushed, and belongs to nobody knows which test. So once a binary
//! has printed such a marker, its report goes through that same buffer, which keeps their order.
//!
//! It does so under a wrapper too, whose ranks would write over each other in a file unnoticed.

use std::cell::{Cell, OnceCell};
use std::path::PathBuf;

use crate::framework::{Mode, program};
use crate::process::Command;

#[derive(Clone, Copy, PartialEq)]
pub enum Channel {
    File,
    Output,
}

pub struct ChannelChoice {
    program: PathBuf,
    has_own_out_flag: bool,
    has_had_a_stray_marker: Cell<bool>,
    keeps_order: OnceCell<bool>,
}

impl ChannelChoice {
    pub fn new(base: &Command) -> Self {
        Self {
            program: base.program.clone(),
            has_own_out_flag: base.has_flag("-o") || base.has_flag("--out"),
            has_had_a_stray_marker: Cell::new(false),
            keeps_order: OnceCell::new(),
        }
    }

    pub fn for_process(&self, mode: Mode, is_wrapped: bool) -> Channel {
        let must_place_markers =
            mode == Mode::Shared && self.has_had_a_stray_marker.get() && self.keeps_order();
        let uses_output = must_place_markers || is_wrapped && !self.has_own_out_flag;
        if uses_output { Channel::Output } else { Channel::File }
    }

    /// That of the binary's later shared processes.
    pub fn after_a_stray_marker(&self) -> Channel {
        self.has_had_a_stray_marker.set(true);
        self.for_process(Mode::Shared, false)
    }

    /// `sync_with_stdio` gives `std::cout` a buffer of its own, and the order would then mislead.
    pub fn keeps_order(&self) -> bool {
        let look =
            || !self.has_own_out_flag && !program::may_hold(&self.program, &["sync_with_stdio"]);
        *self.keeps_order.get_or_init(look)
    }
}
