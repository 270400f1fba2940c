//! GitHub: the Actions environment, and the check run, comment and artifacts of its REST API.

mod annotations;
pub mod artifacts;
mod check;
mod checkout;
mod client;
mod comment;
mod context;
mod links;
mod publication;
pub mod runner;

use annotations::Annotation;
pub use checkout::{base_of_checkout, check_checkout};
use client::{Client, Failure};
pub use context::{Context, in_actions, job_began};
use links::RepositoryLinks;
pub use publication::{Commenting, News, Publication};
