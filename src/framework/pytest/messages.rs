//! What goes to the plugin and comes back from it. `wavegate_pytest.py` is the other side.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::model::{Detail, Outcome, Uncollected};

#[derive(Default, Serialize)]
pub struct Request<'a> {
    pub wanted: Vec<&'a str>,
    /// Of their files.
    pub paths: BTreeSet<&'a Path>,
    /// Those of the wanted that stand for a file.
    pub uncollected: Vec<&'a str>,
    /// Every instance of each wanted function.
    pub listed: BTreeMap<&'a str, Vec<&'a str>>,
    pub wants_output: bool,
}

/// One line of the report.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Message {
    Collecting(String),
    Found(Node),
    /// Each rank says this, and `Closed` at its end.
    Opened,
    /// With its position among the wanted.
    Started(usize),
    Captured(String),
    Ended(Box<TestResult>),
    /// With the status that pytest means to exit with.
    Closed(i32),
}

#[derive(Deserialize)]
pub struct Node {
    pub id: String,
    pub path: PathBuf,
    #[serde(default)]
    pub markers: Vec<String>,
    pub uncollected: Option<Uncollected>,
}

#[derive(Deserialize)]
pub struct TestResult {
    pub test: usize,
    pub outcome: Outcome,
    pub seconds: f64,
    #[serde(flatten)]
    pub detail: Detail,
}
