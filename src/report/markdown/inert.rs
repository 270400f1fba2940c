//! Text from tests, manifests and artifacts appears in Markdown only through these functions.
//! Inside code, GitHub makes no mention, link, emoji or HTML of anything.

use crate::report::plain;

const LONGEST_SPAN: usize = 300;

/// GitHub's parser counts only so many backticks, so a fence longer than the text's longest run
/// is safe only while that run is short. A look-alike breaks the long ones.
fn with_short_runs(text: &str) -> String {
    text.replace("````````", "```````ˋ")
}

/// At least `least` backticks, and more than any run of them in `text`.
fn fence_for(text: &str, least: usize) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    "`".repeat(least.max(longest_run + 1))
}

pub fn code(text: &str) -> String {
    code_within(text, LONGEST_SPAN)
}

pub fn code_within(text: &str, most: usize) -> String {
    let text = with_short_runs(&plain::line(text, most));
    let padding = if text.is_empty() || text.contains('`') { " " } else { "" };
    let fence = fence_for(&text, 1);
    format!("{fence}{padding}{text}{padding}{fence}")
}

/// Tables are split at `|` before code is recognised, and parsers differ on `\|` after a
/// backslash, so a look-alike stands in.
pub fn cell(text: &str) -> String {
    code_within(&text.replace('|', "¦"), 100)
}

pub fn block(text: &str) -> String {
    let text = with_short_runs(&plain::block(text));
    let fence = fence_for(&text, 3);
    format!("{fence}text\n{text}\n{fence}\n")
}
