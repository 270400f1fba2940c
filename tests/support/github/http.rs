//! Requests and replies as plain values.

use std::collections::BTreeMap;

use serde_json::{Value, json};

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// Without the query and, for the API, without its prefix.
    pub path: String,
    pub query: BTreeMap<String, String>,
    /// Names are in lower case.
    pub headers: BTreeMap<String, String>,
    /// `Null` if there was none, and a string if it was not JSON.
    pub body: Value,
    /// False for downloads of releases and blobs.
    pub is_api: bool,
}

impl Request {
    pub(super) fn read(raw: &mut tiny_http::Request) -> std::io::Result<Self> {
        let mut bytes = Vec::new();
        raw.as_reader().read_to_end(&mut bytes)?;
        let body = match serde_json::from_slice(&bytes) {
            Ok(body) => body,
            Err(_) if bytes.is_empty() => Value::Null,
            Err(_) => String::from_utf8_lossy(&bytes).into(),
        };
        let (path, query) = raw.url().split_once('?').unwrap_or((raw.url(), ""));
        let headers = raw
            .headers()
            .iter()
            .map(|header| (header.field.to_string().to_lowercase(), header.value.to_string()));
        Ok(Self {
            method: raw.method().to_string(),
            path: path.to_owned(),
            query: form_urlencoded::parse(query.as_bytes()).into_owned().collect(),
            headers: headers.collect(),
            body,
            is_api: false,
        })
    }

    pub(super) fn matches(&self, method: &str, path_part: &str) -> bool {
        (method == "*" || method == self.method) && self.path.contains(path_part)
    }

    pub(super) fn parameter(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }
}

pub struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Vec<u8>,
}

impl Reply {
    pub fn json(status: u16, body: &Value) -> Self {
        Self { status, headers: Vec::new(), body: body.to_string().into_bytes() }
            .with("content-type", "application/json; charset=utf-8")
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::json(status, &json!({ "message": message, "status": status.to_string() }))
    }

    pub fn not_found() -> Self {
        Self::error(404, "Not Found")
    }

    pub fn bytes(body: Vec<u8>) -> Self {
        Self { status: 200, headers: Vec::new(), body }
            .with("content-type", "application/octet-stream")
    }

    pub fn redirect(location: &str) -> Self {
        Self { status: 302, headers: Vec::new(), body: Vec::new() }.with("location", location)
    }

    pub fn with(mut self, name: &'static str, value: impl ToString) -> Self {
        self.headers.push((name, value.to_string()));
        self
    }

    pub fn send(self, to: tiny_http::Request) {
        let mut response = tiny_http::Response::from_data(self.body).with_status_code(self.status);
        for (name, value) in self.headers {
            response.add_header(tiny_http::Header::from_bytes(name, value).expect("ASCII header"));
        }
        // A client may hang up early, as on a download that is too large.
        let _ = to.respond(response);
    }
}
