//! GoogleTest's listing, as JSON.

use serde::Deserialize;

use crate::framework::Reply;
use crate::model::Listed;

#[derive(Deserialize)]
struct Program {
    #[serde(default)]
    testsuites: Vec<Suite>,
}

#[derive(Deserialize)]
struct Suite {
    name: String,
    #[serde(default)]
    testsuite: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    name: String,
}

pub fn parse(reply: &Reply) -> Result<Vec<Listed>, String> {
    let program: Program = serde_json::from_str(&reply.report).map_err(|_| {
        format!("it did not answer as GoogleTest does, and {}", reply.answer.complaint())
    })?;
    let mut tests = Vec::new();
    for suite in program.testsuites {
        for test in suite.testsuite {
            let name = mend(format!("{}.{}", suite.name, test.name));
            let hidden = name.split(['.', '/']).any(|part| part.starts_with("DISABLED_"));
            tests.push(Listed { name: name.into(), hidden, ..Listed::default() });
        }
    }
    Ok(tests)
}

/// The listing escapes each byte of a non-ASCII letter as if it were a character.
fn mend(name: String) -> String {
    let bytes: Option<Vec<u8>> = name.chars().map(|c| u8::try_from(c).ok()).collect();
    bytes.and_then(|bytes| String::from_utf8(bytes).ok()).unwrap_or(name)
}
