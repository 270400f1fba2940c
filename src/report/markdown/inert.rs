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

/// A message as running text. Only words and numbers of which GitHub makes nothing are left outside
/// code, and what the message has in backticks stays together.
pub fn prose(text: &str, most: usize) -> String {
    let line = plain::line(text, most);
    let parts = Vec::from_iter(line.split('`'));
    let mut spans = Vec::new();
    for (position, part) in parts.iter().enumerate() {
        if position % 2 == 1 && position + 1 < parts.len() {
            spans.push(code_within(part, most));
        } else {
            spans.push(Vec::from_iter(part.split(' ').map(word)).join(" "));
        }
    }
    // Two spans that touched would read as one with a longer fence.
    let append = |all: String, next: String| {
        let gap = if all.ends_with('`') && next.starts_with('`') { " " } else { "" };
        all + gap + &next
    };
    spans.into_iter().reduce(append).unwrap_or_default()
}

fn word(word: &str) -> String {
    let rest = word.trim_start_matches('(');
    let core = rest.trim_end_matches([',', '.', ':', ';', ')', '…']);
    let opening = &word[..word.len() - rest.len()];
    let closing = &rest[core.len()..];
    let is_a_word = core.starts_with(char::is_alphabetic)
        && core.chars().skip(1).all(|c| c.is_lowercase() || "-'".contains(c));
    // Seven digits could be taken for a commit.
    let digits = core.trim_end_matches(['%', 'h', 'm', 's']);
    let is_a_number = digits.starts_with(|c: char| c.is_ascii_digit())
        && digits.len() < 7
        && digits.chars().all(|c| c.is_ascii_digit() || ".,/".contains(c));
    if is_a_word || is_a_number || ["", "×", "GPU", "GPUs", "CTest", "JUnit"].contains(&core) {
        word.to_owned()
    } else {
        format!("{opening}{}{closing}", code(core))
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_leaves_only_plain_words_outside_code() {
        for (text, expected) in [
            ("shard 1/4 on amd_linux: 3 tests (10%)", "shard 1/4 on `amd_linux`: 3 tests (10%)"),
            ("`flaky: fail` is set, after 10m", "`flaky: fail` is set, after 10m"),
            (
                "@team #12 :tada: www.x.org <b> *a*",
                "`@team` `#12` `:tada`: `www.x.org` `<b>` `*a*`",
            ),
            ("a_b`c`d_e `[x](y)", "`a_b` `c` `d_e` `[x](y`)"),
            ("--- GH-12 1234567 - |", "`---` `GH-12` `1234567` `-` `|`"),
        ] {
            assert_eq!(prose(text, 100), expected);
        }
    }
}
