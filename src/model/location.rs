use std::fmt;
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};

use arcstr::ArcStr;
use serde::{Deserialize, Serialize};

/// A line of a manifest, config or source file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    pub file: ArcStr,
    pub line: u32,
}

impl Location {
    pub fn new(file: impl Into<ArcStr>, line: u32) -> Self {
        Self { file: file.into(), line }
    }

    /// Another line of the same file.
    pub fn with_line(&self, line: u32) -> Self {
        Self { file: self.file.clone(), line }
    }

    /// Without its folders, whichever system's they are.
    pub fn file_name(&self) -> &str {
        self.file.rsplit(['/', '\\']).next().unwrap_or_default()
    }

    /// Reads `file:12`, or MSVC's `file(12)`.
    pub fn parse(text: &str) -> Option<Self> {
        let (file, line) = match text.strip_suffix(')') {
            Some(text) => text.rsplit_once('(')?,
            None => text.rsplit_once(':')?,
        };
        Some(Self::new(file, line.parse().ok()?))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A path as stored files spell it, which reads the same on Linux and Windows.
pub fn portable(path: &Path) -> String {
    let text = path.to_string_lossy().replace(MAIN_SEPARATOR, "/");
    text.strip_prefix("./").unwrap_or(&text).to_owned()
}

/// By the text alone, since the folders need not exist.
pub fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part == Component::ParentDir {
            plain.pop();
        } else {
            plain.push(part);
        }
    }
    plain
}
