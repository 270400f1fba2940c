//! A folder for each test framework, with its descriptor and its adapter.
//!
//! An adapter builds command lines and parses what comes back; it never starts a process.
//! Batching, retrying and judging are written once, in `run`.

mod adapter;
mod benchmark;
mod boost;
mod catch2;
mod checkers;
mod command;
mod ctest;
mod cts;
mod descriptor;
mod entry_support;
mod expander;
mod gtest;
mod keys;
mod kind;
mod lines;
mod lit;
mod locate;
mod ocltst;
mod output_rules;
mod parser;
mod piglit;
mod printed_failures;
mod printed_skips;
mod program;
mod pytest;
mod running;
mod supply;
mod transcript;

pub use adapter::{
    Demands, Fingerprint, Framework, Inquiry, Invocation, LastWarning, Launch, OwnLimit, Reply,
    Resources, SecondListing, Setup, Sight,
};
pub use checkers::{CHECKER_STATUS, Checkers};
pub use command::PrintedMetrics;
pub use descriptor::{Descriptor, Source};
pub use expander::{Expander, Opening, Part, Situation, only_for_some_cards};
pub use keys::{OwnKey, OwnValues, Shape};
pub use kind::Kind;
pub use locate::{Located, Locator, Unrecognised, recognise, signed_programs};
pub use output_rules::OutputRules;
pub use parser::{Ended, Event, GoodExit, Parser, Remedy, StraySkip};
pub use printed_skips::PrintedSkips;
pub use program::{is_code, starts_as_a_script};
pub use pytest::is_a_frame_of_pytest;
pub use supply::Supply;
pub use transcript::Expression;

pub use crate::model::Mode;

/// Every framework, in the order that messages list them.
const DESCRIPTORS: &[&Descriptor] = &[
    &catch2::DESCRIPTOR,
    &gtest::DESCRIPTOR,
    &ocltst::DESCRIPTOR,
    &command::DESCRIPTOR,
    &ctest::DESCRIPTOR,
    &pytest::DESCRIPTOR,
    &piglit::DESCRIPTOR,
    &cts::DESCRIPTOR,
    &lit::DESCRIPTOR,
    &boost::DESCRIPTOR,
    &benchmark::DESCRIPTOR,
];

#[cfg(test)]
mod tests;
