//! Where a process hangs or crashes.

pub mod debugger;
mod frames;
pub mod python;

#[derive(Clone)]
pub struct Stacks {
    /// Or why there are none.
    pub text: String,
    /// Such as `copy_back (copy.cpp:12)`.
    pub place: Option<String>,
}

impl Stacks {
    fn missing(why: String) -> Self {
        Self { text: why, place: None }
    }
}
