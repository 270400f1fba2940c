//! The check run.

use http::Method;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::{Annotation, Client, Context, Failure};
use crate::ledger::Ledger;
use crate::model::Verdict;
use crate::report;

const ANNOTATIONS_PER_REQUEST: usize = 50;

pub struct Check<'a> {
    commit: &'a str,
    /// The request that creates it, but for the annotations.
    body: Value,
    annotations: &'a [Annotation],
}

impl<'a> Check<'a> {
    pub fn new(
        context: &'a Context,
        ledger: &Ledger,
        summary: &str,
        annotations: &'a [Annotation],
    ) -> Option<Self> {
        let commit = context.commit.as_deref()?;
        // Identifies this very report, so that it is recognised if it is already there.
        let digest = hex::encode(&Sha256::digest(summary)[..8]);
        let run = context.run.as_deref().unwrap_or("local");
        let mut body = json!({
            "name": ledger.name,
            "head_sha": commit,
            "external_id": format!("{run}-{}-{digest}", context.attempt),
            "status": "completed",
            // `neutral` would satisfy a required check, so an incomplete run is a failure too.
            "conclusion": if ledger.verdict == Verdict::Passed { "success" } else { "failure" },
            "output": { "title": report::verdict_line(ledger), "summary": summary },
        });
        if let Some(url) = context.run_url() {
            body["details_url"] = url.into();
        }
        Some(Self { commit, body, annotations })
    }

    /// The first request, which for up to fifty annotations is the only one.
    pub fn request(&self) -> Value {
        let mut body = self.body.clone();
        body["output"] = self.output(0);
        body
    }

    /// The requests that add the annotations after the first `sent`.
    fn updates_after(&self, sent: usize) -> impl Iterator<Item = Value> {
        let starts = (sent..self.annotations.len()).step_by(ANNOTATIONS_PER_REQUEST);
        starts.map(|sent| json!({ "output": self.output(sent) }))
    }

    /// The requests that follow the first.
    pub fn updates(&self) -> Vec<Value> {
        self.updates_after(ANNOTATIONS_PER_REQUEST).collect()
    }

    /// The output with the batch of annotations that follows the first `sent`.
    fn output(&self, sent: usize) -> Value {
        let batch = self.annotations.iter().skip(sent).take(ANNOTATIONS_PER_REQUEST);
        let mut output = self.body["output"].clone();
        output["annotations"] = batch.map(Annotation::json).collect();
        output
    }

    /// Updates append their annotations, so this carries on from however many are there.
    pub async fn post(&self, client: &Client) -> Result<(), Failure> {
        let route = format!("{}/check-runs", client.repository);
        let (check, sent) = if let Some(check) = self.find_posted(client).await? {
            let sent = check["output"]["annotations_count"].as_u64().unwrap_or_default();
            (check, sent as usize)
        } else {
            let check = client.send(Method::POST, &route, Some(&self.request())).await?;
            (check, ANNOTATIONS_PER_REQUEST)
        };
        for body in self.updates_after(sent) {
            client.send(Method::PATCH, &format!("{route}/{}", check["id"]), Some(&body)).await?;
        }
        Ok(())
    }

    /// This very check, if an earlier try created it.
    async fn find_posted(&self, client: &Client) -> Result<Option<Value>, Failure> {
        let route = format!("{}/commits/{}/check-runs", client.repository, self.commit);
        let name = self.body["name"].as_str().unwrap_or_default();
        let query = [("check_name", name), ("filter", "all")];
        let checks = client.list(&route, &query, "check_runs").await?;
        Ok(checks.into_iter().find(|check| check["external_id"] == self.body["external_id"]))
    }
}
