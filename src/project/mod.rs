//! Loading a config and its manifests, surveying a tree that has no config, and what `init` writes.

mod found;
mod inputs;
mod libraries;
mod loaded;
mod reusable;
mod source;
mod starter;
mod survey;

pub use inputs::Inputs;
pub use loaded::Project;
pub use reusable::{Action, Freshness, Reusable};
pub use source::{Files, Source, default_config, from_here};
pub use starter::{Creation, Starter};
pub use survey::Survey;
