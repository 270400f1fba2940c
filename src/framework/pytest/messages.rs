//! What goes to the plugin and comes back from it. `wavegate_pytest.py` is the other side.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::model::{Bundle, Detail, Outcome};

#[derive(Default, Serialize)]
pub struct Request<'a> {
    pub wanted: Vec<&'a str>,
    /// Of their files.
    pub paths: BTreeSet<&'a Path>,
    /// Those of the wanted that stand for a file.
    pub uncollected: Vec<&'a str>,
    /// Every instance of each wanted function, with its key.
    pub listed: BTreeMap<&'a str, IndexMap<&'a str, Option<&'a str>>>,
    pub wants_output: bool,
    /// Captured lines that match this are wanted in any case.
    pub checker_line: &'a str,
    pub worker: usize,
    pub has_whole_bundles: bool,
}

/// One line of the report.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Message {
    Collecting(String),
    Found(Node),
    /// A file that the tests are made from.
    Source(PathBuf),
    /// pytest-randomly has been given our seed.
    Seeded,
    /// Each rank says this, and `Closed` at its end.
    Opened,
    /// With its position among the wanted.
    Started(usize),
    /// One of the wanted, by its position, has another id in this process.
    Renamed(usize),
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
    pub bundle: Option<Bundle>,
    /// A digest of the parameters that its id only numbers.
    pub key: Option<String>,
    /// The module or class whose fixtures it shares.
    pub set_up: Option<String>,
}

#[derive(Deserialize)]
pub struct TestResult {
    pub test: usize,
    pub outcome: Outcome,
    pub seconds: f64,
    #[serde(flatten)]
    pub detail: Detail,
}

/// Why pytest could not say which tests a file has.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Uncollected {
    Broken,
    Skipped,
}
