//! From a job's planned suites to ones that can be listed and run on this machine.

pub mod preparation;
pub mod setup;
pub mod suite;
pub mod wrapper;
