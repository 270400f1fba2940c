//! `publish` and the action's steps, against the stand-in for GitHub.

mod binary;
mod changed;
mod check;
mod checkout;
mod comment;
mod follow_up;
mod gate;
mod markdown;
mod openapi;
mod steps;
mod transport;
mod untrusted_text;
mod windows_setup;
mod workflow;

pub use follow_up::zip_of_folder;
