//! `paths` held against the files that are there.

use std::path::Path;

use walkdir::WalkDir;

use crate::config::Config;
use crate::model::{Code, Finding, PathGlob};

/// A glob that matches nothing never selects its suite, and nothing else would tell.
pub fn findings(config: &Config) -> Vec<Finding> {
    let Ok(config_dir) = dunce::canonicalize(Path::new(".").join(&config.dir)) else {
        return Vec::new();
    };
    let mut findings = Vec::new();
    for paths in config.suites.iter().filter_map(|suite| suite.paths.as_ref()) {
        for glob in paths.globs.iter().filter(|glob| !matches_a_file(glob, &config_dir)) {
            let message = format!("in `paths`, `{glob}` matches no file");
            let finding = Finding::new(Code::NoMatch, paths.location.clone(), message);
            findings.push(finding.with_help("globs start from the config's folder"));
        }
    }
    findings
}

fn matches_a_file(glob: &PathGlob, config_dir: &Path) -> bool {
    let is_worth_a_look = |entry: &walkdir::DirEntry| {
        let is_folder = entry.file_type().is_dir();
        entry.file_name() != ".git" && (!is_folder || glob.reaches_into(entry.path(), config_dir))
    };
    let walk = WalkDir::new(glob.start(config_dir)).into_iter().filter_entry(is_worth_a_look);
    // The start itself may be a submodule that is not checked out.
    let mut entries =
        walk.flatten().filter(|entry| entry.depth() == 0 || !entry.file_type().is_dir());
    entries.any(|entry| glob.matches(entry.path(), config_dir))
}
