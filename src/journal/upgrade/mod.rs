//! What older formats left unsaid or said otherwise, spelt out as they are loaded. Nothing else knows
//! of them.

mod events;
mod plan;
mod repeats;
mod results;

pub use events::{Ways, listing, void_in};
pub use plan::plan;
pub use results::journals;

/// Whether this folder's changes apply to a format.
pub fn is_old(format: u32) -> bool {
    format < 3
}
