//! `wavegate.yml`: as typed (`file`), and as resolved (`resolved`). Validation happens between them.

mod container;
mod file;
mod job;
mod name;
mod overrides;
mod resolve;
mod resolved;
mod shapes;
mod suite;

pub use file::schema;
pub use job::Job;
pub use name::{DEFAULT_NAME, check_name};
pub use overrides::Overrides;
pub use resolved::{Config, default_runners};
pub use suite::{Layer, Paths, Platforms, Suite};
