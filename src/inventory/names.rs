//! What binaries are called in listings and reports.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::model::portable;

/// For distinct paths. A file's name is the same on every runner, so it serves wherever it is unique.
pub fn short_names(paths: &[PathBuf]) -> Vec<String> {
    let mut uses = HashMap::<String, usize>::new();
    for path in paths {
        *uses.entry(file_name(path)).or_default() += 1;
    }
    let name =
        |path: &PathBuf| if uses[&file_name(path)] == 1 { file_name(path) } else { portable(path) };
    paths.iter().map(name).collect()
}

fn file_name(path: &Path) -> String {
    let path = absolute(path);
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.strip_suffix(".exe").unwrap_or(&name).to_owned()
}

pub fn absolute(path: &Path) -> PathBuf {
    std::path::absolute(path).unwrap_or_else(|_| path.to_owned())
}
