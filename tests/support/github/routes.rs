//! The REST endpoints, with GitHub's permissions, limits and paging.

use serde_json::{Value, json};

use super::http::{Reply, Request};
use super::server::Urls;
use super::state::{CheckRun, Comment, State};
use super::{ACTIONS_LOGIN, ACTIONS_TOKEN, PERSONAL_LOGIN, PERSONAL_TOKEN, REPOSITORY, payloads};

/// The error is a refusal, so that `?` can end a handler.
type Answer<T = Reply> = Result<T, Reply>;

pub fn answer(request: &Request, state: &mut State, urls: &Urls) -> Reply {
    login(request)
        .and_then(|login| Call { request, login, state, urls }.route())
        .unwrap_or_else(|refusal| refusal)
}

/// Where the item with this id is in its list.
pub fn index<T>(id: &str, items: &[T]) -> Answer<usize> {
    let index = id.parse::<usize>().ok().and_then(|id| id.checked_sub(1));
    index.filter(|index| *index < items.len()).ok_or_else(Reply::not_found)
}

fn login(request: &Request) -> Answer<&'static str> {
    let header = request.headers.get("authorization");
    match header.and_then(|header| header.split_once(' ')) {
        Some((_, ACTIONS_TOKEN)) => Ok(ACTIONS_LOGIN),
        Some((_, PERSONAL_TOKEN)) => Ok(PERSONAL_LOGIN),
        _ => Err(Reply::error(401, "Bad credentials")),
    }
}

struct Call<'a> {
    request: &'a Request,
    login: &'static str,
    state: &'a mut State,
    urls: &'a Urls,
}

impl Call<'_> {
    fn route(&mut self) -> Answer {
        let (method, path) = (self.request.method.as_str(), self.request.path.as_str());
        if !self.request.headers.contains_key("user-agent") {
            return Err(Reply::error(403, "A User-Agent header is required"));
        }
        if (method, path) == ("GET", "/user") {
            permit(self.login != ACTIONS_LOGIN)?;
            return Ok(Reply::json(200, &payloads::user(self.urls, self.login)));
        }

        let path =
            path.strip_prefix(&format!("/repos/{REPOSITORY}/")).ok_or_else(Reply::not_found)?;
        let segments: Vec<_> = path.split('/').collect();
        if method != "GET" {
            permit(!self.state.read_only)?;
            permit(segments[0] != "check-runs" || self.login == ACTIONS_LOGIN)?;
        }
        permit(segments[0] != "actions" || !self.state.actions_forbidden)?;

        match (method, segments.as_slice()) {
            ("POST", ["check-runs"]) => self.create_check_run(),
            ("PATCH", ["check-runs", id]) => self.update_check_run(id),
            ("GET", ["commits", sha, "check-runs"]) => Ok(self.list_check_runs(sha)),
            ("PATCH", ["issues", "comments", id]) => self.update_comment(id),
            ("GET", ["issues", number, "comments"]) => self.list_comments(number),
            ("POST", ["issues", number, "comments"]) => self.create_comment(number),
            ("GET", ["pulls"]) => Ok(self.list_pulls()),
            ("GET", ["pulls", number]) => {
                let pull = &self.state.pulls[self.find_pull(number)?];
                Ok(Reply::json(200, &payloads::pull(self.urls, pull)))
            }
            ("GET", ["actions", "runs", run, "jobs"]) => self.list_jobs(run),
            ("GET", ["actions", "runs", run, "artifacts"]) => self.list_artifacts(run),
            ("GET", ["actions", "artifacts", id, "zip"]) => self.download_artifact(id),
            _ => Err(Reply::not_found()),
        }
    }

    fn check_run(&self, status: u16, at: usize) -> Reply {
        Reply::json(status, &payloads::check_run(self.urls, at + 1, &self.state.check_runs[at]))
    }

    fn create_check_run(&mut self) -> Answer {
        let body = &self.request.body;
        let blank = CheckRun {
            name: required(body, "name")?,
            head_sha: required(body, "head_sha")?,
            status: "queued".to_owned(),
            ..CheckRun::default()
        };
        self.state.check_runs.push(updated(blank, body)?);
        Ok(self.check_run(201, self.state.check_runs.len() - 1))
    }

    fn update_check_run(&mut self, id: &str) -> Answer {
        let at = index(id, &self.state.check_runs)?;
        self.state.check_runs[at] = updated(self.state.check_runs[at].clone(), &self.request.body)?;
        Ok(self.check_run(200, at))
    }

    fn list_check_runs(&self, sha: &str) -> Reply {
        let mut runs: Vec<_> = with_ids(&self.state.check_runs)
            .filter(|(_, run)| run.head_sha == sha)
            .filter(|(_, run)| self.wants("check_name", &run.name))
            .filter(|(_, run)| self.wants("status", &run.status))
            .collect();
        runs.reverse();
        if self.request.parameter("filter") != Some("all") {
            let mut seen = std::collections::HashSet::new();
            runs.retain(|(_, run)| seen.insert(&run.name));
        }
        let runs = runs.into_iter().map(|(id, run)| payloads::check_run(self.urls, id, run));
        self.page(Some("check_runs"), runs)
    }

    fn comment(&self, status: u16, at: usize) -> Reply {
        Reply::json(status, &payloads::comment(self.urls, at + 1, &self.state.comments[at]))
    }

    fn comment_body(&self) -> Answer<String> {
        let body = required(&self.request.body, "body")?;
        check(body.len() <= 65_536, "Body is too long (maximum is 65536 characters)")?;
        Ok(body)
    }

    fn create_comment(&mut self, number: &str) -> Answer {
        let pull = self.state.pulls[self.find_pull(number)?].number;
        let comment = Comment::new(pull, self.login, &self.comment_body()?);
        self.state.comments.push(comment);
        Ok(self.comment(201, self.state.comments.len() - 1))
    }

    /// As on GitHub, write access is enough to edit somebody else's comment.
    fn update_comment(&mut self, id: &str) -> Answer {
        let at = index(id, &self.state.comments)?;
        self.state.comments[at].body = self.comment_body()?;
        Ok(self.comment(200, at))
    }

    fn list_comments(&self, number: &str) -> Answer {
        let pull = self.state.pulls[self.find_pull(number)?].number;
        let comments = with_ids(&self.state.comments)
            .filter(|(_, comment)| comment.pull == pull)
            .map(|(id, comment)| payloads::comment(self.urls, id, comment));
        Ok(self.page(None, comments))
    }

    fn find_pull(&self, text: &str) -> Answer<usize> {
        let number = number(text)?;
        self.state.pulls.iter().position(|pull| pull.number == number).ok_or_else(Reply::not_found)
    }

    fn list_pulls(&self) -> Reply {
        let state = self.request.parameter("state").unwrap_or("open");
        // A head that is not OWNER:BRANCH filters nothing out.
        let head = self.request.parameter("head").and_then(|head| head.split_once(':'));
        let pulls = self.state.pulls.iter().rev().filter(|pull| {
            (state == "all" || pull.open == (state == "open"))
                && head.is_none_or(|(owner, branch)| {
                    pull.head_repository.starts_with(&format!("{owner}/"))
                        && pull.head_branch == branch
                })
        });
        self.page(None, pulls.map(|pull| payloads::pull(self.urls, pull)))
    }

    fn list_jobs(&self, run: &str) -> Answer {
        let run = number(run)?;
        let jobs = with_ids(&self.state.jobs)
            .filter(|(_, job)| job.run_id == run)
            .map(|(id, job)| payloads::job(self.urls, id, job));
        Ok(self.page(Some("jobs"), jobs))
    }

    fn list_artifacts(&self, run: &str) -> Answer {
        let run = number(run)?;
        let artifacts = with_ids(&self.state.artifacts)
            .filter(|(_, artifact)| artifact.run_id == run && self.wants("name", &artifact.name))
            .map(|(id, artifact)| payloads::artifact(self.urls, id, artifact));
        Ok(self.page(Some("artifacts"), artifacts))
    }

    fn download_artifact(&self, id: &str) -> Answer {
        if self.state.artifacts[index(id, &self.state.artifacts)?].expired {
            return Err(Reply::error(410, "Artifact has expired"));
        }
        Ok(Reply::redirect(&format!("{}/blobs/{id}?signature=stand-in", self.urls.blobs)))
    }

    /// Whether `value` passes the query's filter of this name, if it has one.
    fn wants(&self, filter: &str, value: &str) -> bool {
        self.request.parameter(filter).is_none_or(|wanted| wanted == value)
    }

    /// The requested page: a bare array, or one under `key` beside `total_count`.
    fn page(&self, key: Option<&str>, items: impl Iterator<Item = Value>) -> Reply {
        let setting = |name| self.request.parameter(name)?.parse::<usize>().ok();
        let size = setting("per_page").unwrap_or(30).clamp(1, 100);
        let page = setting("page").unwrap_or(1).max(1);
        let items: Vec<_> = items.collect();
        let shown = items.chunks(size).nth(page - 1).unwrap_or_default();
        let body = match key {
            Some(key) => json!({ "total_count": items.len(), key: shown }),
            None => json!(shown),
        };

        let last = items.len().div_ceil(size);
        let mut links = Vec::new();
        if page < last {
            links.extend([self.link("next", page + 1), self.link("last", last)]);
        }
        if page > 1 {
            links.extend([self.link("prev", page - 1), self.link("first", 1)]);
        }
        let reply = Reply::json(200, &body);
        if links.is_empty() { reply } else { reply.with("link", links.join(", ")) }
    }

    fn link(&self, relation: &str, page: usize) -> String {
        let mut query = self.request.query.clone();
        query.insert("page".to_owned(), page.to_string());
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
        format!("<{}{}?{query}>; rel=\"{relation}\"", self.urls.api, self.request.path)
    }
}

/// The check run after a create or update request, which applies whole or not at all.
fn updated(mut run: CheckRun, body: &Value) -> Answer<CheckRun> {
    run.name = optional(body, "name").unwrap_or(run.name);
    run.external_id = optional(body, "external_id").or(run.external_id);
    run.details_url = optional(body, "details_url").or(run.details_url);
    run.status = optional(body, "status").unwrap_or(run.status);
    if let Some(conclusion) = optional(body, "conclusion") {
        let known = "success failure neutral cancelled skipped timed_out action_required";
        check(known.split(' ').any(|each| each == conclusion), "conclusion is not allowed")?;
        run.conclusion = Some(conclusion);
        run.status = "completed".to_owned();
    }
    check(run.status != "completed" || run.conclusion.is_some(), "conclusion is missing")?;

    let Some(output) = body.get("output") else { return Ok(run) };
    run.title = Some(required(output, "title")?);
    run.summary = Some(required(output, "summary")?);
    run.text = optional(output, "text").or(run.text);
    check_bytes(output, &["summary", "text"])?;
    let annotations = output["annotations"].as_array().map_or(&[][..], Vec::as_slice);
    check(annotations.len() <= 50, "no more than 50 annotations are allowed")?;
    annotations.iter().try_for_each(check_annotation)?;
    run.annotations.extend_from_slice(annotations);
    Ok(run)
}

fn check_annotation(annotation: &Value) -> Answer<()> {
    required(annotation, "path")?;
    required(annotation, "message")?;
    let level = required(annotation, "annotation_level")?;
    check(matches!(&*level, "notice" | "warning" | "failure"), "annotation_level is not allowed")?;
    check_bytes(annotation, &["message", "raw_details"])?;
    let title = optional(annotation, "title").unwrap_or_default();
    check(title.chars().count() <= 255, "title is longer than 255 characters")?;

    let (start, end) = (annotation["start_line"].as_u64(), annotation["end_line"].as_u64());
    check(start >= Some(1) && end >= start, "start_line and end_line are not a range of lines")?;
    let has_columns = !(annotation["start_column"].is_null() && annotation["end_column"].is_null());
    check(start == end || !has_columns, "columns are allowed only on a single line")
}

fn check_bytes(object: &Value, keys: &[&str]) -> Answer<()> {
    keys.iter().try_for_each(|key| {
        let bytes = object[key].as_str().map_or(0, str::len);
        check(bytes <= 65_535, &format!("{key} exceeds a maximum bytesize of 65535"))
    })
}

fn check(valid: bool, complaint: &str) -> Answer<()> {
    valid.then_some(()).ok_or_else(|| invalid(complaint))
}

fn invalid(complaint: &str) -> Reply {
    Reply::error(422, &format!("Validation Failed: {complaint}"))
}

fn permit(allowed: bool) -> Answer<()> {
    allowed.then_some(()).ok_or_else(|| Reply::error(403, "Resource not accessible by integration"))
}

fn optional(object: &Value, key: &str) -> Option<String> {
    object[key].as_str().map(str::to_owned)
}

fn required(object: &Value, key: &str) -> Answer<String> {
    optional(object, key)
        .filter(|text| !text.is_empty())
        .ok_or_else(|| invalid(&format!("{key} is missing")))
}

fn number(text: &str) -> Answer<u64> {
    text.parse().map_err(|_| Reply::not_found())
}

fn with_ids<T>(items: &[T]) -> impl Iterator<Item = (usize, &T)> {
    (1..).zip(items)
}
