//! Loading a config and its manifests, surveying a tree that has no config, and what `init` writes.

mod loaded;
mod source;
mod starter;
mod survey;

pub use loaded::Project;
pub use source::{Files, Source, from_here};
pub use starter::{Creation, Starter};
