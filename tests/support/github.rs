//! A stateful stand-in for GitHub on loopback, holding one repository, [`REPOSITORY`].
//!
//! A test fills in [`GitHub::state`], runs wavegate with [`GitHub::env`], and then inspects the
//! state and the recorded requests. Where GitHub's limits are ambiguous, the stricter reading holds.

mod http;
mod openapi;
mod payloads;
mod routes;
mod server;
mod state;

use std::sync::{Arc, MutexGuard};

pub use http::Request;
pub use openapi::violations;
use server::{Listener, Service};
pub use state::{Artifact, CheckRun, Comment, Fault, Job, Pull, State};

pub const REPOSITORY: &str = "acme/gpu";

/// A workflow's token. It acts as [`ACTIONS_LOGIN`] and may not ask who it is.
pub const ACTIONS_TOKEN: &str = "stand-in-actions-token";
pub const ACTIONS_LOGIN: &str = "github-actions[bot]";

/// A classic personal token. It acts as [`PERSONAL_LOGIN`] and may not write check runs.
pub const PERSONAL_TOKEN: &str = "stand-in-personal-token";
pub const PERSONAL_LOGIN: &str = "maintainer";

/// Serves until dropped.
pub struct GitHub {
    service: Arc<Service>,
    _listeners: [Listener; 2],
}

impl GitHub {
    pub fn start() -> Self {
        Self::start_under("")
    }

    /// Serves the API below `prefix`, such as Enterprise Server's `/api/v3`.
    pub fn start_under(prefix: &str) -> Self {
        let (service, listeners) = server::start(prefix);
        Self { service, _listeners: listeners }
    }

    pub fn api_url(&self) -> &str {
        &self.service.urls.api
    }

    pub fn server_url(&self) -> &str {
        &self.service.urls.server
    }

    /// The variables that point wavegate here, with the workflow's token.
    pub fn env(&self) -> [(&'static str, &str); 4] {
        [
            ("GITHUB_API_URL", self.api_url()),
            ("GITHUB_SERVER_URL", self.server_url()),
            ("GITHUB_REPOSITORY", REPOSITORY),
            ("GITHUB_TOKEN", ACTIONS_TOKEN),
        ]
    }

    /// No request is answered while the guard lives.
    pub fn state(&self) -> MutexGuard<'_, State> {
        self.service.state()
    }

    /// Every request so far, to either port, oldest first.
    pub fn requests(&self) -> Vec<Request> {
        self.state().requests.clone()
    }

    /// The requests with this method whose path contains `path_part`.
    pub fn requests_to(&self, method: &str, path_part: &str) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.matches(method, path_part)).collect()
    }

    /// Spoils the next `times` requests with this method (`*` for any) whose path contains
    /// `path_part`. Of several matching faults, the first injected is used up first.
    pub fn inject(&self, method: &str, path_part: &str, times: usize, fault: Fault) {
        let (method, path_part) = (method.to_owned(), path_part.to_owned());
        self.state().faults.push(state::Injection { method, path_part, times, fault });
    }

    /// A fault that no request met would leave its test with nothing to survive.
    #[track_caller]
    pub fn assert_every_fault_struck(&self) {
        let unused = self.state().faults.iter().filter(|injection| injection.times > 0).count();
        assert_eq!(unused, 0, "a fault met none of {:#?}", self.requests());
    }
}
