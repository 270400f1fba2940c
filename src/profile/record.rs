//! What every format of profile is read into, one record at a time.

use crate::model::Hardware;

pub const UNNAMED: &str = "(unnamed)";

/// One launch of a kernel. Times are nanoseconds.
#[derive(Debug, Default)]
pub struct Dispatch<'a> {
    pub name: &'a str,
    pub start: u64,
    pub end: u64,
    pub queue: Option<u64>,
    pub stream: Option<u64>,
    /// In work-items, not blocks.
    pub grid: Dimensions,
    pub workgroup: Dimensions,
    pub vector_registers: Option<u64>,
    pub scalar_registers: Option<u64>,
    pub lds: Option<u64>,
    pub scratch: Option<u64>,
}

/// A launch's size along each axis that the profiler records.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dimensions {
    pub x: Option<u64>,
    pub y: Option<u64>,
    pub z: Option<u64>,
}

#[derive(Debug)]
pub struct Transfer<'a> {
    /// Such as `HOST_TO_DEVICE`.
    pub direction: &'a str,
    pub start: u64,
    pub end: u64,
    pub bytes: Option<u64>,
}

/// Readers stream into one of these, so no file is ever held whole.
pub trait Sink {
    fn dispatch(&mut self, dispatch: &Dispatch) -> Result<(), String>;
    fn transfer(&mut self, transfer: &Transfer) -> Result<(), String>;
    fn machine(&mut self, hardware: Hardware);
}

pub fn elapsed(start: u64, end: u64) -> Result<u64, String> {
    end.checked_sub(start)
        .ok_or_else(|| format!("a record ends at {end}, before its start {start}"))
}
