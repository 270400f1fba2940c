//! Speaking to the Actions runner: step outputs, the job summary and workflow commands.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::Path;

use super::context::variable;
use crate::error::{Error, Result};
use crate::model::Location;

/// A larger summary is discarded without a word.
pub const SUMMARY_LIMIT: usize = 1 << 20;

/// Appends to the file that a variable names, and says whether it names one.
fn append(name: &str, text: &str) -> Result<bool> {
    let Some(path) = variable(name) else { return Ok(false) };
    let file = OpenOptions::new().append(true).create(true).open(&path);
    let written = file.and_then(|mut file| file.write_all(text.as_bytes()));
    written.map(|()| true).map_err(|cause| Error::writing(Path::new(&path), cause))
}

pub fn set_outputs<'a>(outputs: impl IntoIterator<Item = (&'a str, String)>) -> Result<()> {
    // The file has no escapes, and no value of ours needs a line break.
    let line =
        |(name, value): (_, String)| format!("{name}={}\n", value.replace(['\r', '\n'], " "));
    append("GITHUB_OUTPUT", &String::from_iter(outputs.into_iter().map(line))).map(drop)
}

/// `render` is given the bytes that are left. Says whether there is a summary to write to.
pub fn write_summary(render: impl FnOnce(usize) -> String) -> Result<bool> {
    let file = variable("GITHUB_STEP_SUMMARY").and_then(|path| std::fs::metadata(path).ok());
    let used = file.map_or(0, |file| file.len() as usize);
    append("GITHUB_STEP_SUMMARY", &render(SUMMARY_LIMIT.saturating_sub(used)))
}

/// A line that makes the runner show an `error`, `warning` or `notice`.
pub fn annotation(level: &str, location: Option<&Location>, message: &str) -> String {
    let data = |text: &str| {
        let text = text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        text.replace("##[", "# #[")
    };
    let place = location.map(|Location { file, line }| {
        format!(" file={},line={line}", data(file).replace(':', "%3A").replace(',', "%2C"))
    });
    format!("::{level}{}::{}\n", place.unwrap_or_default(), data(message))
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
