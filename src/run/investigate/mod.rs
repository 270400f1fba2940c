//! Processes outside the schedule, which look into a flake, a crash, a bad exit or a slowdown.

pub mod backtrace;
pub mod blame;
pub mod experiment;
pub mod remeasure;
pub mod replay;
pub mod timings;
pub mod unmeasured;
