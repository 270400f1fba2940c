//! Loading a config and its manifests, finding what has changed in them, surveying a tree that has
//! no config, and what `init` writes.

mod changes;
mod loaded;
mod reusable;
mod source;
mod starter;
mod survey;

pub use changes::Repository;
pub use loaded::Project;
pub use reusable::{Action, Freshness, Reusable};
pub use source::{Files, Source, from_here};
pub use starter::{Creation, Starter};
