//! ocltst's exclusion files. ocltst compares each line untrimmed, so a line ending or a comment
//! makes it inert; here a line means what it looks like.

use std::ops::RangeInclusive;
use std::path::Path;

use crate::input::text;
use crate::model::{
    Catalog, Code, Exclusion, Finding, Location, Names, Off, Reason, Rule, portable,
};

pub fn read(path: &Path, text: &str, catalog: &mut Catalog) {
    let file = Location::new(portable(path), 1);
    let lines: Vec<&str> = text.lines().collect();
    // A comment heads every line beneath it, as far as the next blank one.
    let mut heading = None;
    for (number, line) in (1..).zip(&lines) {
        let written = line.split('#').next().unwrap_or_default().trim();
        if written.is_empty() {
            heading = None;
            continue;
        }
        let trailing_comment = line.split_once('#').map(|(_, comment)| comment.trim().to_owned());
        if trailing_comment.is_none()
            && let Some(comment) = text::comment_for(&lines, number)
        {
            heading = Some(comment);
        }
        let location = file.with_line(number);
        let Some(names) = parse(written) else {
            let message = format!("`{written}` is not an exclusion");
            let help = "write one to a line, as Name, Name[2], Name[1-3], Name[2-] or Name[-1]";
            let finding = Finding::new(Code::MalformedExclusion, location, message);
            catalog.findings.push(finding.with_help(help));
            continue;
        };
        if before_range(line) != before_range(written).trim() {
            let message = format!(
                "ocltst itself ignores this line, because of the spaces or comment around `{written}`"
            );
            catalog.findings.push(Finding::new(Code::InertLine, location.clone(), message));
        }
        let remark = trailing_comment.or_else(|| heading.clone());
        let reason = Reason { rule: Rule::Exclude, location: Some(location), remark };
        catalog.exclusions.push(Exclusion { names, off: Off { targets: None, reason } });
    }
    if let Ok(bytes) = std::fs::read(path)
        && let Some(what) = encoding_problem(&bytes)
    {
        let message = format!("ocltst itself ignores lines of this file, because it has {what}");
        catalog.findings.push(Finding::new(Code::InertLine, file, message));
    }
}

fn before_range(line: &str) -> &str {
    line.split('[').next().unwrap_or_default()
}

fn encoding_problem(bytes: &[u8]) -> Option<&'static str> {
    if matches!(bytes, [0xEF, 0xBB, 0xBF, ..] | [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
        Some("a byte-order mark")
    } else if bytes.contains(&b'\r') {
        Some("CRLF line endings, which only Windows accepts")
    } else {
        None
    }
}

fn parse(line: &str) -> Option<Names> {
    let (test, subtests) = match line.split_once('[') {
        Some((test, range)) => (test.trim(), parse_range(range.strip_suffix(']')?)?),
        None => (line, 0..=u32::MAX),
    };
    if test.is_empty() || !test.chars().all(|c| c.is_alphanumeric() || c == '_') {
        return None;
    }
    Some(Names::Subtests { test: test.to_owned(), first: *subtests.start(), last: *subtests.end() })
}

/// `2`, `1-3`, `3-1`, `2-` or `-1`.
fn parse_range(text: &str) -> Option<RangeInclusive<u32>> {
    let Some((first, last)) = text.split_once('-') else {
        let index = text.trim().parse().ok()?;
        return Some(index..=index);
    };
    let first = parse_bound(first, 0)?;
    let last = parse_bound(last, u32::MAX)?;
    Some(first.min(last)..=first.max(last))
}

fn parse_bound(word: &str, if_omitted: u32) -> Option<u32> {
    match word.trim() {
        "" => Some(if_omitted),
        word => word.parse().ok(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_inclusive_and_may_be_open_or_reversed() {
        for (line, expected) in [
            ("A", [0, 1, 2, 3].as_slice()),
            ("A[2]", &[2]),
            ("A[1-2]", &[1, 2]),
            ("A [ 2 - 1 ]", &[1, 2]),
            ("A[2-]", &[2, 3]),
            ("A[-1]", &[0, 1]),
            ("AB", &[]),
        ] {
            let names = parse(line).unwrap();
            let covered: Vec<_> = (0..4).filter(|i| names.covers(&format!("A[{i}]"))).collect();
            assert_eq!(covered, expected, "{line}");
        }
    }

    #[test]
    fn forms_that_ocltst_misreads_are_refused() {
        for line in ["A[1,3]", "A[]", "A[*]", "A[1", "A*", "A B", "[1]"] {
            assert!(parse(line).is_none(), "{line}");
        }
    }
}
