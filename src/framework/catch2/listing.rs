//! Asking a Catch2 binary for its tests. The two versions have no listing in common.

use std::collections::HashSet;

use super::channel::Channel;
use super::tags::{Tags, Token};
use crate::framework::{Inquiry, Invocation, Reply};
use crate::model::{Listed, says_multi_gpu, says_multi_process};
use crate::process::{Answer, Command, Scratch};

#[derive(Clone, Copy, PartialEq)]
pub enum Version {
    Two,
    Three,
}

impl Version {
    /// From the answer to `--libidentify`.
    pub fn of(answer: &Answer) -> Result<Self, String> {
        let described = answer.stdout.split_once("testframework");
        match described.and_then(|(_, rest)| rest.split_once("version:")) {
            Some((_, number)) if number.trim_start().starts_with("2.") => Ok(Self::Two),
            Some(_) => Ok(Self::Three),
            None => Err(format!("it did not answer as Catch2 does, and {}", answer.complaint())),
        }
    }
}

fn hides(tag: &str) -> bool {
    tag == "[.]" || tag.eq_ignore_ascii_case("[disabled]")
}

fn matters(tag: &str) -> bool {
    hides(tag) || says_multi_gpu(tag) || says_multi_process(tag)
}

fn apply_tag(test: &mut Listed, tag: &str) {
    test.hidden |= hides(tag);
    test.multi_gpu |= says_multi_gpu(tag);
    test.multi_process |= says_multi_process(tag);
}

/// Its one listing with tags wraps long names. So it is asked for the names and the tags in use,
/// and then for the names under each tag that matters.
pub fn of_version_2(base: &Command, replies: &[Reply]) -> Result<Inquiry, String> {
    let names_and_tags = |spec| {
        let flags = ["--list-test-names-only", "-v", "high", "--list-tags", spec];
        Inquiry::Ask(base.clone().args(flags).into())
    };
    let Some((all, tagged)) = replies.split_first() else { return Ok(names_and_tags("*")) };
    let all = Answered::parse(&all.answer)?;
    let mut tests: Vec<Listed> = all.names().map(Listed::named).collect();
    let tags: Vec<&str> = all.tags().filter(|tag| matters(tag)).collect();
    if let Some(tag) = tags.get(tagged.len()) {
        return Ok(names_and_tags(tag));
    }
    for (tag, reply) in tags.into_iter().zip(tagged) {
        let names = HashSet::<&str>::from_iter(Answered::parse(&reply.answer)?.names());
        for test in tests.iter_mut().filter(|test| names.contains(&*test.name)) {
            apply_tag(test, tag);
        }
    }
    Ok(Inquiry::Done(tests))
}

/// The two parts of an answer of version 2.
struct Answered<'a> {
    names: &'a str,
    tags: &'a str,
}

impl<'a> Answered<'a> {
    /// Its exit status is a count, so only the heading of the tags shows that the names are whole.
    fn parse(answer: &'a Answer) -> Result<Self, String> {
        match answer.stdout.rsplit_once("Tags for matching test cases:") {
            Some((names, tags)) => Ok(Self { names, tags }),
            None => Err(format!("it {}", answer.complaint())),
        }
    }

    /// Each line is `name<TAB>@file:line`.
    fn names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let lines = self.names.lines().filter_map(|line| line.rsplit_once("\t@"));
        lines.map(|(name, _)| unquoted(name).trim())
    }

    /// Each line is a count, and then one tag in each of its spellings.
    fn tags(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.tags.lines().filter_map(|line| line.get(line.find('[')?..=line.find(']')?))
    }
}

/// A name that starts with `#` is printed in quotes.
fn unquoted(name: &str) -> &str {
    let inside = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
    inside.filter(|inside| inside.starts_with('#')).unwrap_or(name)
}

pub fn of_version_3(
    base: Command,
    replies: &[Reply],
    scratch: &Scratch,
) -> Result<Inquiry, String> {
    let Some(reply) = replies.first() else {
        let report = scratch.file("listing");
        let command = base.args(["--list-tests", "--order", "decl", "-r", "xml", "*", "-o"]);
        return Ok(Inquiry::Ask(Invocation::from(command.arg(&report)).reporting_to(report)));
    };
    if !reply.report.contains("</MatchingTests>") && !reply.report.contains("<MatchingTests/>") {
        return Err(format!("it {}", reply.answer.complaint()));
    }
    let mut tests: Vec<Listed> = Vec::new();
    Tags::new(Channel::File).feed(reply.report.as_bytes(), |token| {
        match (token, tests.last_mut()) {
            (Token::Close("Name", name), _) => tests.push(Listed::named(name)),
            (Token::Close("Tags", tags), Some(test)) => {
                for tag in tags.split_inclusive(']') {
                    apply_tag(test, tag);
                }
            }
            _ => {}
        }
    });
    Ok(Inquiry::Done(tests))
}
