//! The REST API, with our own policy for trying again.
//!
//! octocrab's retries replay a write at once, which posts it twice when only the answer was lost.
//! Here a whole operation is retried instead, and each begins by looking for its own earlier work.

use std::cell::Cell;
use std::fmt;
use std::time::{Duration, Instant, SystemTime};

use http::{HeaderMap, Method, StatusCode};
use octocrab::Octocrab;
use octocrab::service::middleware::retry::RetryConfig;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::Context;
use crate::error::{Error, Result};
use crate::input::stored;

const TRIES: u32 = 4;
/// All the time that one command will lose to waiting and to failed tries.
const RETRY_BUDGET: Duration = Duration::from_mins(3);
const TIMEOUT: Duration = Duration::from_secs(30);
const PER_PAGE: usize = 100;
const MOST_PAGES: usize = 100;

#[derive(Debug)]
pub enum Failure {
    /// The token may not do this.
    Denied(String),
    /// It may work later, after `wait` if GitHub says how long.
    Transient {
        why: String,
        wait: Option<Duration>,
    },
    Rejected(String),
}

impl Failure {
    pub(super) fn transport(error: impl std::error::Error) -> Self {
        let mut cause: &dyn std::error::Error = &error;
        while let Some(source) = cause.source() {
            cause = source;
        }
        Self::Transient { why: format!("GitHub could not be reached: {cause}"), wait: None }
    }

    pub(super) fn of(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let body: Value = serde_json::from_str(body).unwrap_or_default();
        let message = body["message"].as_str().unwrap_or_default();
        let why = format!("GitHub answered {status} {message}").trim_end().to_owned();
        let wait = requested_wait(headers);
        let is_rate_limited = wait.is_some() || message.to_lowercase().contains("rate limit");
        match status.as_u16() {
            403 if !is_rate_limited => Self::Denied(why),
            403 | 429 => Self::Transient { why, wait: wait.or(Some(Duration::from_mins(1))) },
            500.. => Self::Transient { why, wait },
            _ => Self::Rejected(why),
        }
    }
}

/// How long GitHub asks to be left alone: as long as it says, or until a spent rate limit resets.
fn requested_wait(headers: &HeaderMap) -> Option<Duration> {
    let number = |name| headers.get(name)?.to_str().ok()?.parse::<u64>().ok();
    if let Some(seconds) = number("retry-after") {
        return Some(Duration::from_secs(seconds));
    }
    if number("x-ratelimit-remaining") != Some(0) {
        return None;
    }
    let reset = number("x-ratelimit-reset")?;
    let now = stored::timestamp(SystemTime::now()) / 1000;
    Some(Duration::from_secs(reset.saturating_sub(now).saturating_add(1)))
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::Denied(why) | Self::Transient { why, .. } | Self::Rejected(why)) = self;
        f.write_str(why)
    }
}

struct Answer {
    body: Value,
    has_next_page: bool,
}

pub struct Client {
    api: Octocrab,
    http: reqwest::Client,
    api_url: String,
    token: String,
    /// `/repos/OWNER/NAME`.
    pub(super) repository: String,
    /// What is left of `RETRY_BUDGET`.
    budget: Cell<Duration>,
    /// The wait before the next request. A rate limit outlasts the operation that met it.
    next_wait: Cell<Duration>,
}

impl Client {
    pub fn new(context: &Context) -> Result<Self> {
        let unset = |name| Error::input(format!("{name} is not set"));
        let token = context.token.clone().ok_or_else(|| unset("GITHUB_TOKEN"))?;
        let repository = context.repository.as_ref().ok_or_else(|| unset("GITHUB_REPOSITORY"))?;
        let unusable = |cause: &dyn fmt::Display| {
            Error::infrastructure(format!("cannot make a client for {}: {cause}", context.api_url))
        };
        // reqwest is the transport because octocrab's own ignores proxies.
        let http = reqwest::Client::builder()
            .user_agent(concat!("wavegate/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(TIMEOUT)
            .read_timeout(TIMEOUT)
            .build()
            .map_err(|cause| unusable(&cause))?;
        let api = Octocrab::builder()
            .personal_token(token.clone())
            .add_retry_config(RetryConfig::None)
            .base_uri(&context.api_url)
            .and_then(|builder| builder.build_with_reqwest(http.clone()))
            .map_err(|cause| unusable(&cause))?;
        Ok(Self {
            api,
            http,
            api_url: context.api_url.clone(),
            token,
            repository: format!("/repos/{repository}"),
            budget: Cell::new(RETRY_BUDGET),
            next_wait: Cell::default(),
        })
    }

    /// Runs `operation` until it succeeds, fails for good, or the tries or the budget run out.
    pub async fn persist<T>(
        &self,
        operation: impl AsyncFn() -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let mut tries = 0;
        loop {
            self.wait().await?;
            tries += 1;
            let began = Instant::now();
            let result = operation().await;
            let Err(Failure::Transient { wait: requested, .. }) = &result else { return result };
            self.budget.update(|left| left.saturating_sub(began.elapsed()));
            let backoff = Duration::from_millis(250 << tries);
            let wait = requested.unwrap_or(backoff);
            if tries == TRIES || wait > self.budget.get() {
                self.next_wait.set(requested.unwrap_or_default());
                return result;
            }
            self.next_wait.set(wait);
        }
    }

    async fn wait(&self) -> Result<(), Failure> {
        let wait = self.next_wait.get();
        let Some(left) = self.budget.get().checked_sub(wait) else {
            let wait = humantime::format_duration(wait);
            return Err(Failure::Rejected(format!(
                "GitHub's rate limit asks for a wait of {wait}"
            )));
        };
        self.budget.set(left);
        self.next_wait.set(Duration::ZERO);
        tokio::time::sleep(wait).await;
        Ok(())
    }

    pub(super) async fn send(
        &self,
        method: Method,
        route: &str,
        body: Option<&Value>,
    ) -> Result<Value, Failure> {
        Ok(self.exchange(method, route, body).await?.body)
    }

    pub(super) async fn get(&self, route: &str) -> Result<Value, Failure> {
        self.send(Method::GET, route, None).await
    }

    /// Every item of a listing, which is the answer itself or its `field`. Pages are asked for by
    /// number, so that no address from an answer is ever sent the token.
    pub(super) async fn list(
        &self,
        route: &str,
        query: &[(&str, &str)],
        field: &str,
    ) -> Result<Vec<Value>, Failure> {
        let encode = |(name, value): &(&str, &str)| {
            format!("{name}={}&", utf8_percent_encode(value, NON_ALPHANUMERIC))
        };
        let query: String = query.iter().map(encode).collect();
        let mut items = Vec::new();
        for page in 1..=MOST_PAGES {
            let route = format!("{route}?{query}per_page={PER_PAGE}&page={page}");
            let Answer { body, has_next_page } = self.exchange(Method::GET, &route, None).await?;
            if let Some(listed) = body.as_array().or(body[field].as_array()) {
                items.extend_from_slice(listed);
            }
            if !has_next_page {
                break;
            }
        }
        Ok(items)
    }

    /// A download, unbuffered. reqwest drops the token when it is redirected to another host.
    pub(super) async fn stream(&self, route: &str) -> Result<reqwest::Response, Failure> {
        let request = self.http.get(format!("{}{route}", self.api_url)).bearer_auth(&self.token);
        let response =
            request.send().await.map_err(|error| Failure::transport(error.without_url()))?;
        if !response.status().is_success() {
            return Err(Failure::of(response.status(), response.headers(), ""));
        }
        Ok(response)
    }

    async fn exchange(
        &self,
        method: Method,
        route: &str,
        body: Option<&Value>,
    ) -> Result<Answer, Failure> {
        let request =
            self.api.build_request(http::Request::builder().method(method).uri(route), body);
        let request = request.map_err(|error| Failure::Rejected(error.to_string()))?;
        let response = self.api.execute(request).await.map_err(Failure::transport)?;
        let status = response.status();
        let headers = response.headers().clone();
        let text = self.api.body_to_string(response).await.map_err(Failure::transport)?;
        if !status.is_success() {
            return Err(Failure::of(status, &headers, &text));
        }
        let link = headers.get("link").and_then(|link| link.to_str().ok());
        let has_next_page = link.is_some_and(|link| link.contains("rel=\"next\""));
        let body = serde_json::from_str(&text).map_err(Failure::transport)?;
        Ok(Answer { body, has_next_page })
    }
}
