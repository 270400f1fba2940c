//! The Python literals in a profile: a string or a list of strings, as `repr` writes them.

use std::str::Chars;

/// `None` for any other literal.
pub fn strings(literal: &str) -> Option<Vec<String>> {
    let literal = literal.trim();
    let items = literal.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    let mut rest = items.unwrap_or(literal).chars();
    let mut strings = Vec::new();
    while let Some(next) = rest.next() {
        match next {
            '\'' | '"' => strings.push(string(&mut rest, next)?),
            ',' | ' ' => {}
            _ => return None,
        }
    }
    Some(strings)
}

/// From after its opening quote.
fn string(rest: &mut Chars, quote: char) -> Option<String> {
    let mut string = String::new();
    loop {
        match rest.next()? {
            next if next == quote => return Some(string),
            '\\' => string.push(match rest.next()? {
                'n' => '\n',
                't' => '\t',
                itself @ ('\\' | '\'' | '"') => itself,
                _ => return None,
            }),
            next => string.push(next),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_are_read_as_python_does() {
        assert_eq!(strings(r"'tests\\cl\\a b.cl'").unwrap(), [r"tests\cl\a b.cl"]);
        assert_eq!(
            strings(r#"['a, b', "it's", '\'"]', '']"#).unwrap(),
            ["a, b", "it's", "'\"]", ""]
        );
        for other in ["True", "['unclosed]", "['a', 1]"] {
            assert_eq!(strings(other), None, "{other}");
        }
    }
}
