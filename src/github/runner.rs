//! Speaking to the Actions runner: step outputs, the job summary and workflow commands.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use super::context::variable;
use crate::error::{Error, Result};
use crate::model::Location;

/// A larger summary is discarded without a word.
pub const SUMMARY_LIMIT: usize = 1 << 20;

fn append(path: &Path, text: &str) -> Result<()> {
    let file = OpenOptions::new().append(true).create(true).open(path);
    let written = file.and_then(|mut file| file.write_all(text.as_bytes()));
    written.map_err(|cause| Error::writing(path, cause))
}

pub fn set_outputs<'a>(outputs: impl IntoIterator<Item = (&'a str, String)>) -> Result<()> {
    let Some(path) = variable("GITHUB_OUTPUT") else { return Ok(()) };
    let mut lines = String::new();
    for (name, value) in outputs {
        // The file has no escapes, and no value of ours needs a line break.
        lines += &format!("{name}={}\n", value.replace(['\r', '\n'], " "));
    }
    append(Path::new(&path), &lines)
}

/// `render` is given the bytes that are left. Outside Actions nothing is written.
pub fn write_summary(render: impl FnOnce(usize) -> String) -> Result<()> {
    let Some(path) = variable("GITHUB_STEP_SUMMARY") else { return Ok(()) };
    let used = std::fs::metadata(&path).map_or(0, |metadata| metadata.len() as usize);
    append(Path::new(&path), &render(SUMMARY_LIMIT.saturating_sub(used)))
}

/// A line that makes the runner show an `error`, `warning` or `notice`.
pub fn annotation(level: &str, location: Option<&Location>, message: &str) -> String {
    let properties = match location {
        Some(Location { file, line }) => format!(" file={},line={line}", escape_property(file)),
        None => String::new(),
    };
    format!("::{level}{properties}::{}\n", escape_data(message))
}

fn escape_data(text: &str) -> String {
    let text = text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    text.replace("##[", "# #[")
}

fn escape_property(text: &str) -> String {
    escape_data(text).replace(':', "%3A").replace(',', "%2C")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_annotation_is_one_command_whatever_it_says() {
        let line = annotation("error", Some(&Location::new("a,b:c", 3)), "50%\n::debug::x ##[y]");
        assert_eq!(line, "::error file=a%2Cb%3Ac,line=3::50%25%0A::debug::x # #[y]\n");
    }
}
