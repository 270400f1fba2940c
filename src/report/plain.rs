//! Keeps text from tests and users as text, on a terminal and in a job's log.

/// Without colour codes or control characters, apart from newlines and tabs.
pub fn block(text: &str) -> String {
    // Line by line, so that an unfinished escape sequence cannot swallow the rest.
    let lines: Vec<String> =
        text.lines().map(|line| anstream::adapter::strip_str(line).to_string()).collect();
    lines.join("\n").replace(is_unprintable, " ")
}

fn is_unprintable(c: char) -> bool {
    let reorders_text = matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}');
    reorders_text || (c.is_control() && c != '\n' && c != '\t')
}

/// On one line, of at most `most` characters.
pub fn line(text: &str, most: usize) -> String {
    let mut line = block(text).replace(['\n', '\t'], " ");
    if line.chars().count() > most {
        line = line.chars().take(most - 1).chain(['…']).collect();
    }
    line
}

/// The last `count` lines, each of a length fit to read.
pub fn last_lines(text: &str, count: usize) -> String {
    let lines: Vec<&str> = text.trim_matches('\n').lines().collect();
    let last = &lines[lines.len().saturating_sub(count)..];
    let shortened: Vec<String> =
        last.iter().map(|text| line(&text.replace('\t', "    "), 400)).collect();
    shortened.join("\n")
}

/// The first `count` lines, likewise.
pub fn first_lines(text: &str, count: usize) -> String {
    let mut lines = Vec::from_iter(text.lines().take(count).map(|text| line(text, 400)));
    if text.lines().count() > count {
        lines.push("…".to_owned());
    }
    lines.join("\n")
}

/// Breaks whatever the Actions runner would obey: `::` at a line's start, and `##[` anywhere.
pub fn defuse(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for line in text.replace("##[", "# #[").split_inclusive(['\n', '\r']) {
        // Our own colours are dropped on the way to a pipe.
        let mut visible = anstream::adapter::strip_str(line).map(str::trim_start);
        if visible.find(|text| !text.is_empty()).is_some_and(|text| text.starts_with("::")) {
            safe.push_str(&line.replacen("::", ": :", 1));
        } else {
            safe.push_str(line);
        }
    }
    safe
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn workflow_commands_are_broken() {
        let text = "a::b\n \t::error::x\r::debug::y ###[group]\n";
        assert_eq!(defuse(text), "a::b\n \t: :error::x\r: :debug::y ## #[group]\n");
    }

    #[test]
    fn a_colour_does_not_hide_a_workflow_command() {
        assert_eq!(defuse("\x1b[1m::error::x\x1b[0m"), "\x1b[1m: :error::x\x1b[0m");
    }

    #[test]
    fn colours_and_controls_go() {
        assert_eq!(block("\x1b[31mred\x1b[0m \x1b]open\nnext\u{202E}"), "red \nnext ");
    }
}
