//! `wavegate.yml`: as typed (`file`), and as resolved (`resolved`). Validation happens between them.

mod container;
mod file;
mod job;
mod job_keys;
mod overrides;
mod own_keys;
mod resolve;
mod resolved;
mod shapes;
mod suite;

pub use file::schema;
pub use job::Job;
pub use overrides::Overrides;
pub use resolved::{Config, DEFAULT_NAME, check_name, default_runners};
pub use suite::{Layer, Paths, Platforms, Suite};
