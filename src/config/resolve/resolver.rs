//! What is known while one file is resolved. The files beside this one add its methods.

use std::path::Path;

use crate::config::default_runners;
use crate::error::Error;
use crate::model::{Finding, Location, Runner, portable};

pub struct Resolver<'a> {
    pub file: Location,
    pub lines: Vec<&'a str>,
    /// The default ones, until the file's own are resolved.
    pub runners: Vec<Runner>,
    pub suite_names: Vec<String>,
    pub findings: Vec<Finding>,
}

impl<'a> Resolver<'a> {
    pub fn new(path: &Path, text: &'a str) -> Self {
        Self {
            file: Location::new(portable(path), 1),
            lines: text.lines().collect(),
            runners: default_runners(),
            suite_names: Vec::new(),
            findings: Vec::new(),
        }
    }

    pub fn error(&self, line: u32, message: impl Into<String>) -> Error {
        Error::input(message).at(self.file.with_line(line))
    }
}
