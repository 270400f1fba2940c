//! Running one shard: check the machine, set its suites up, list their binaries, run the tests,
//! then look into what was strange.
//!
//! All that is learnt goes into the journal, and no verdict is reached here.

mod blame;
mod build;
mod cleanup;
mod describe;
mod dispatch;
mod executor;
mod experiment;
mod faults;
mod folder;
mod job_limit;
mod leftovers;
mod listen;
mod locks;
mod order;
mod preparation;
mod probe;
mod profiling;
mod record;
mod remeasure;
mod replay;
mod report;
mod reproduce;
mod requirements;
mod runtimes;
mod schedule;
mod sequence;
mod setup;
mod shard;
mod site;
mod stacks;
mod stop;
mod suite;
mod time_limit;
mod timings;
mod unmeasured;
mod watch;
mod workload;
mod wrapper;

pub use sequence::{Sequence, Step};
pub use setup::Setup;
pub use shard::Options;
pub use stop::Stop;
pub use suite::PreparedSuite;
