//! A folder for each test framework, with its descriptor and its adapter.
//!
//! An adapter builds command lines and parses what comes back; it never starts a process.
//! Batching, retrying and judging are written once, in `run`.

mod adapter;
mod catch2;
mod command;
mod ctest;
mod descriptor;
mod entry_support;
mod gtest;
mod kind;
mod lines;
mod locate;
mod ocltst;
mod parser;
mod program;

pub use adapter::{
    Demands, Fingerprint, Framework, Inquiry, Invocation, LastWarning, Mode, Part, Reply,
    Resources, SecondListing, Setup,
};
pub use descriptor::{Descriptor, Source};
pub use kind::Kind;
pub use locate::{locate, recognise};
pub use parser::{Ended, Event, GoodExit, Parser, Remedy};

/// Every framework, in the order that messages list them.
const DESCRIPTORS: &[&Descriptor] = &[
    &catch2::DESCRIPTOR,
    &gtest::DESCRIPTOR,
    &ocltst::DESCRIPTOR,
    &command::DESCRIPTOR,
    &ctest::DESCRIPTOR,
];

#[cfg(test)]
mod tests;
