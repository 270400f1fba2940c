//! The product's words as types. Nothing here imports another module of ours.

mod arch;
mod catalog;
mod detail;
mod device;
mod finding;
mod glob;
mod history;
mod level;
mod listed;
mod location;
mod metric;
mod platform;
mod quantity;
mod rule;
mod runner;
mod shard;
mod status;
mod suite;
mod target;

pub use arch::Arch;
pub use catalog::{Catalog, Category, Entry, Tier};
pub use detail::Detail;
pub use device::Device;
pub use finding::{Code, Finding, Severity};
pub use glob::Glob;
pub use history::{Baseline, History, Past, SuiteHistory};
pub use level::Levels;
pub use listed::Listed;
pub use location::{Location, portable};
pub use metric::{Hardware, Metric};
pub use platform::{Os, Platform};
pub use quantity::{Allowance, Percent, Time, counted};
pub use rule::{Exclusion, Names, Off, Reason, Rule, entry_names, subtest};
pub use runner::{Runner, Sharding};
pub use shard::Shard;
pub use status::{Cause, Outcome, Status, Verdict};
pub use suite::{
    Env, FlakyPolicy, Kind, ProfileSettings, Profiler, Settings, SlowdownPolicy, Unlisted,
};
pub use target::{Applies, Target};

/// The version of every stored file and JSON output.
pub const FORMAT: u32 = 1;
