//! The state as GitHub's JSON: what tests can set, plus the fields that octocrab insists on.

use serde_json::{Value, json};

use super::REPOSITORY;
use super::server::Urls;
use super::state::{Artifact, CheckRun, Comment, Job, Pull};

const TIME: &str = "2026-01-01T00:00:00Z";

fn api(urls: &Urls, path: &str) -> String {
    format!("{}/repos/{REPOSITORY}/{path}", urls.api)
}

fn html(urls: &Urls, path: &str) -> String {
    format!("{}/{REPOSITORY}/{path}", urls.server)
}

pub fn user(urls: &Urls, login: &str) -> Value {
    let id = login.bytes().fold(0u32, |id, byte| id.wrapping_mul(31).wrapping_add(byte.into()));
    let url = format!("{}/users/{id}", urls.api);
    let mut user = json!({
        "id": id,
        "node_id": format!("user-{id}"),
        "login": login,
        "type": if login.ends_with("[bot]") { "Bot" } else { "User" },
        "site_admin": false,
        "gravatar_id": "",
        "url": url,
    });
    let links = "avatar html followers following gists starred subscriptions organizations repos \
                 events received_events";
    for link in links.split(' ') {
        user[format!("{link}_url")] = json!(format!("{url}/{link}"));
    }
    user
}

pub fn comment(urls: &Urls, id: usize, comment: &Comment) -> Value {
    json!({
        "id": id,
        "node_id": format!("comment-{id}"),
        "url": api(urls, &format!("issues/comments/{id}")),
        "html_url": html(urls, &format!("pull/{}#issuecomment-{id}", comment.pull)),
        "issue_url": api(urls, &format!("issues/{}", comment.pull)),
        "user": user(urls, &comment.author),
        "author_association": "NONE",
        "body": comment.body,
        "created_at": TIME,
        "updated_at": TIME,
    })
}

pub fn check_run(urls: &Urls, id: usize, run: &CheckRun) -> Value {
    json!({
        "id": id,
        "node_id": format!("check-run-{id}"),
        "url": api(urls, &format!("check-runs/{id}")),
        "html_url": html(urls, &format!("runs/{id}")),
        "name": run.name,
        "head_sha": run.head_sha,
        "external_id": run.external_id,
        "details_url": run.details_url,
        "status": run.status,
        "conclusion": run.conclusion,
        "started_at": TIME,
        "completed_at": run.conclusion.as_ref().map(|_| TIME),
        "output": {
            "title": run.title,
            "summary": run.summary,
            "text": run.text,
            "annotations_count": run.annotations.len(),
            "annotations_url": api(urls, &format!("check-runs/{id}/annotations")),
        },
        "check_suite": { "id": 1 },
        "app": null,
        "pull_requests": [],
    })
}

pub fn pull(urls: &Urls, pull: &Pull) -> Value {
    json!({
        "id": pull.number,
        "number": pull.number,
        "url": api(urls, &format!("pulls/{}", pull.number)),
        "html_url": html(urls, &format!("pull/{}", pull.number)),
        "state": if pull.open { "open" } else { "closed" },
        "locked": false,
        "head": branch(urls, &pull.head_repository, &pull.head_branch, &pull.head_sha),
        "base": branch(urls, REPOSITORY, "main", &pull.base_sha),
    })
}

fn branch(urls: &Urls, repository: &str, branch: &str, sha: &str) -> Value {
    let (owner, name) = repository.split_once('/').expect("OWNER/REPO");
    let user = user(urls, owner);
    json!({
        "label": format!("{owner}:{branch}"),
        "ref": branch,
        "sha": sha,
        "user": user,
        "repo": {
            "id": user["id"],
            "name": name,
            "full_name": repository,
            "owner": user,
            "fork": repository != REPOSITORY,
            "url": format!("{}/repos/{repository}", urls.api),
        },
    })
}

pub fn job(urls: &Urls, id: usize, job: &Job) -> Value {
    json!({
        "id": id,
        "node_id": format!("job-{id}"),
        "url": api(urls, &format!("actions/jobs/{id}")),
        "html_url": html(urls, &format!("actions/runs/{}/job/{id}", job.run_id)),
        "run_id": job.run_id,
        "run_url": api(urls, &format!("actions/runs/{}", job.run_id)),
        "run_attempt": 1,
        "check_run_url": api(urls, &format!("check-runs/{id}")),
        "workflow_name": "GPU tests",
        "head_branch": "topic",
        "head_sha": "0".repeat(40),
        "name": job.name,
        "status": "completed",
        "conclusion": "success",
        "created_at": TIME,
        "started_at": TIME,
        "completed_at": TIME,
        "steps": [],
        "labels": [],
    })
}

pub fn artifact(urls: &Urls, id: usize, artifact: &Artifact) -> Value {
    json!({
        "id": id,
        "node_id": format!("artifact-{id}"),
        "url": api(urls, &format!("actions/artifacts/{id}")),
        "archive_download_url": api(urls, &format!("actions/artifacts/{id}/zip")),
        "name": artifact.name,
        "size_in_bytes": artifact.claimed_size.unwrap_or(artifact.zip.len() as u64),
        "expired": artifact.expired,
        "created_at": TIME,
        "updated_at": TIME,
        "expires_at": TIME,
        "workflow_run": { "id": artifact.run_id, "head_sha": artifact.head_sha },
    })
}
