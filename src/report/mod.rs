//! The ledger for people and for other tools. `sections` says what there is to tell, once; text,
//! Markdown and HTML only lay that out.

mod callouts;
pub mod choice;
pub mod differences;
pub mod figures;
mod grid;
mod group;
pub mod html;
pub mod junit;
pub mod markdown;
pub mod plain;
pub mod plan;
pub mod profile;
mod sections;
mod sentence;
mod standing;
pub mod text;
mod trouble;
mod verdict;

pub use group::{Group, whereabouts};
pub use verdict::verdict_line;
