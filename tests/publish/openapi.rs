//! What we send, against GitHub's own description of its API.

use std::collections::BTreeSet;

use super::follow_up::uploaded;
use super::workflow::{HEAD, Workflow};
use crate::support::github::{Request, violations};

#[test]
#[ignore = "needs GitHub's OpenAPI description: scripts/install.sh actions"]
fn every_kind_of_request_is_valid() {
    let (direct, follow_up) = (Workflow::with_failures(60), uploaded(0));
    direct.publish("").exits(1);
    direct.publish("").exits(1);
    follow_up.publish("--follow-up").exits(0);
    let mut requests = [direct.github.requests(), follow_up.github.requests()].concat();
    requests.retain(|request| request.is_api);
    assert_eq!(Vec::from_iter(requests.iter().flat_map(violations)), [""; 0]);

    let kind = |request: &Request| {
        let path = request.path.replace("/repos/acme/gpu", "").replace(HEAD, "SHA");
        format!("{} {}", request.method, path.replace(char::is_numeric, ""))
    };
    let kinds = [
        "GET /actions/artifacts//zip",
        "GET /actions/runs//artifacts",
        "GET /actions/runs//jobs",
        "GET /commits/SHA/check-runs",
        "GET /issues//comments",
        "GET /pulls",
        "GET /pulls/",
        "GET /user",
        "PATCH /check-runs/",
        "PATCH /issues/comments/",
        "POST /check-runs",
        "POST /issues//comments",
    ];
    assert_eq!(Vec::from_iter(BTreeSet::from_iter(requests.iter().map(kind))), kinds);

    let mut wrong = direct.github.requests_to("POST", "check-runs").remove(0);
    wrong.body["conclusion"] = "incomplete".into();
    assert!(!violations(&wrong).is_empty(), "the validation can fail");
}
