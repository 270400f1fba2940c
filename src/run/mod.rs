//! Running one shard: check the machine, set its suites up, list their binaries, run the tests,
//! then look into what was strange.
//!
//! All that is learnt goes into the journal. The caller is asked for the verdict on first jobs.

mod cleanup;
mod dispatch;
mod execute;
mod folder;
mod investigate;
mod job_limit;
mod machines_fault;
mod prepare;
mod probe;
mod record;
mod second_attempt;
mod sequence;
mod shard;
mod site;
mod stop;
mod work;
mod workers;

pub use execute::foreground::{Foreground, Wanted};
pub use prepare::setup::Setup;
pub use prepare::suite::PreparedSuite;
pub use sequence::{Sequence, Step};
pub use shard::Options;
pub use stop::Stop;
