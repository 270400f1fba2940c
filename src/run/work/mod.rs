//! From a shard's nodes to the schedule's tests, with all that each needs.

pub mod assembly;
pub mod build;
pub mod locks;
pub mod order;
pub mod requirements;
pub mod specs;
pub mod workload;
