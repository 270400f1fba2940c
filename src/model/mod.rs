//! The product's words as types. Nothing here imports another module of ours.

mod applies;
mod arch;
mod catalog;
mod day;
mod declared;
mod detail;
mod device;
mod excuse;
mod expectation;
mod finding;
mod glob;
mod history;
mod identity;
mod interner;
mod key;
mod level;
mod listed;
mod location;
mod markers;
mod metric;
mod needs;
mod node;
mod order;
mod past_failure;
mod path_glob;
mod patterns;
mod platform;
mod purpose;
mod quantity;
mod resources;
mod rule;
mod runner;
mod shard;
mod share;
mod signature;
mod status;
mod suite;
mod tags;
mod target;
mod trigger;

pub use applies::Applies;
pub use arch::Arch;
pub use catalog::{
    Arguments, Catalog, Category, CategoryKeys, CategoryPattern, Entry, ManifestKind, Tier,
};
pub use day::Day;
pub use declared::{Contents, Declared, EntryId, Tie};
pub use detail::{Detail, ReportedCase, SecondaryFailure};
pub use device::{Cards, Device, Kinds};
pub use excuse::{Excuse, Excuses, KnownFailures, Naming, Quarantine};
pub use expectation::{Expectation, Expectations, Sort};
pub use finding::{Code, Finding, Severity};
pub use glob::Glob;
pub use history::{Baseline, History, Past, PastTest, SuiteHistory};
pub use identity::{Identity, holds_an_address, lasting_name};
pub use interner::Interner;
pub use key::{
    TestKey, entry_names, family, files_of, says_multi_gpu, says_multi_process, subtest, title,
};
pub use level::Levels;
pub use listed::{Bundle, Listed, Listing, number_namesakes};
pub use location::{Location, portable, without_dots};
pub use markers::{Markers, OWN_ARCH, SKIP_ON_OWN_ARCH, TestPath};
pub use metric::{Hardware, Metric};
pub use needs::{Gpus, Need, NeedList, Needs};
pub use node::{Disposition, Node, NodeKind, NodeList, Resolution, Resolved, Selected, TurnedOff};
pub use order::{Order, Side, Step, StepKind, Wanted};
pub use past_failure::{Failure, PastFailure};
pub use path_glob::PathGlob;
pub use patterns::{Pattern, Patterns};
pub use platform::{Os, Platform};
pub use purpose::{Policy, Purpose};
pub use quantity::{Allowance, Percent, Time, counted, some_of};
pub use resources::{Resource, Want, all_slots, allot};
pub use rule::{Exclusion, Names, Off, Reason, Rule};
pub use runner::{Runner, Sharding};
pub use shard::{Shard, ShardId};
pub use share::Share;
pub use signature::{Check, Checks, Signature};
pub use status::{Cause, Mode, Outcome, Pardon, Status, Verdict};
pub use suite::{
    Env, FlakyPolicy, OutputSettings, ProfileSettings, Profiler, Settings, SlowdownPolicy, Unlisted,
};
pub use tags::TagSet;
pub use target::Target;
pub use trigger::Trigger;

/// The version of plans and journals, and the newest of any stored file that can be read.
pub const FORMAT: u32 = 3;

/// The version of the other JSON outputs, which have only ever gained fields.
pub const OUTPUT_FORMAT: u32 = 1;
