use crate::model::{Location, ShardId};

/// Where things can be seen. Addresses must be fit to stand inside `(…)`.
pub trait Links {
    /// The place as the repository knows it, and its address.
    fn source(&self, _location: &Location) -> Option<(Location, String)> {
        None
    }

    /// The commit that was tested, and the address of the run.
    fn run(&self) -> Option<(&str, String)> {
        None
    }

    /// The repository as `gh` takes it, and the run's number.
    fn run_for_gh(&self) -> Option<(String, &str)> {
        None
    }

    fn job(&self, _job: &ShardId) -> Option<String> {
        None
    }
}

/// Outside GitHub there is nothing to link to.
pub struct NoLinks;

impl Links for NoLinks {}
