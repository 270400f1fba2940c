//! Expressions that decide a test by what it prints: a suite's `output`, and CTest's properties.

use super::transcript::{Expression, Transcript};

#[derive(Clone, Debug, Default)]
pub struct OutputRules {
    pub pass: Vec<Expression>,
    pub fail: Vec<Expression>,
    pub skip: Vec<Expression>,
    /// These decide nothing, and a `Scan` passes them by.
    pub metrics: Vec<Expression>,
}

/// Of each kind of rule, the first that matched.
#[derive(Default)]
pub struct Matches {
    pub pass: Option<Match>,
    pub fail: Option<Match>,
    pub skip: Option<Match>,
}

pub struct Match {
    /// As it was written.
    pub expression: String,
    /// The line of output in which the match ends.
    pub line: String,
}

/// Applies rules to output of any length, as it comes.
pub struct Scan {
    pub rules: OutputRules,
    pub transcript: Transcript,
    matches: Matches,
}

impl OutputRules {
    pub fn is_empty(&self) -> bool {
        self.pass.is_empty() && self.fail.is_empty() && self.skip.is_empty()
    }
}

impl Scan {
    pub fn new(rules: OutputRules) -> Self {
        Self { rules, transcript: Transcript::default(), matches: Matches::default() }
    }

    /// For a suite's rules, which see the output as a person does.
    pub fn without_colours(rules: &OutputRules) -> Self {
        let mut scan = Self::new(rules.clone());
        scan.transcript.drops_colours = true;
        scan
    }

    pub fn push(&mut self, chunk: &[u8]) {
        if self.transcript.is_full() {
            self.search();
            self.transcript.drop_the_oldest();
        }
        self.transcript.push(chunk);
    }

    pub fn push_line(&mut self, line: &str) {
        self.push(line.as_bytes());
        self.push(b"\n");
    }

    /// Ends the output. What is pushed afterwards begins another.
    pub fn end(&mut self) -> Matches {
        self.transcript.end();
        self.search();
        self.transcript.clear();
        std::mem::take(&mut self.matches)
    }

    fn search(&mut self) {
        let Self { rules, transcript, matches } = self;
        let matching = |expression: &Expression| {
            Some(Match { line: transcript.find(expression)?, expression: expression.text.clone() })
        };
        for (found, expressions) in [
            (&mut matches.pass, &rules.pass),
            (&mut matches.fail, &rules.fail),
            (&mut matches.skip, &rules.skip),
        ] {
            if found.is_none() {
                *found = expressions.iter().find_map(matching);
            }
        }
    }
}
