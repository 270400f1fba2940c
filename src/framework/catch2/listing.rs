//! Asking a Catch2 binary for its tests. The two versions have no listing in common.

use std::collections::HashSet;

use super::channel::Channel;
use super::tags::{Tags, Token};
use crate::framework::{Inquiry, Invocation, Reply};
use crate::model::{Listed, says_multi_gpu, says_multi_process};
use crate::process::{Answer, Command, Exit, Scratch};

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

/// Its one listing with tags wraps long names. So it is asked for the names, then for the tags,
/// and then for the names under each tag that matters.
pub fn of_version_2(base: &Command, replies: &[Reply]) -> Result<Inquiry, String> {
    let names_only = |spec| {
        Inquiry::Ask(base.clone().args(["--list-test-names-only", "-v", "high", spec]).into())
    };
    let (all, tags, tagged) = match replies {
        [] => return Ok(names_only("*")),
        [_] => return Ok(Inquiry::Ask(base.clone().args(["--list-tags", "*"]).into())),
        [all, tags, tagged @ ..] => (all, tags, tagged),
    };
    let mut tests: Vec<Listed> = names(&all.answer)?.into_iter().map(Listed::named).collect();
    let tags = tags_that_matter(&tags.answer)?;
    if let Some(tag) = tags.get(tagged.len()) {
        return Ok(names_only(tag));
    }
    for (tag, reply) in tags.into_iter().zip(tagged) {
        let names = HashSet::<&str>::from_iter(names(&reply.answer)?);
        for test in tests.iter_mut().filter(|test| names.contains(&*test.name)) {
            apply_tag(test, tag);
        }
    }
    Ok(Inquiry::Done(tests))
}

/// It prints `name<TAB>@file:line`, and exits with the number of tests.
fn names(answer: &Answer) -> Result<Vec<&str>, String> {
    let lines = answer.stdout.lines().filter_map(|line| line.rsplit_once("\t@"));
    let names: Vec<&str> = lines.map(|(name, _)| unquoted(name).trim()).collect();
    let is_whole = match answer.exit {
        Exit::Code(code) => {
            [0, names.len(), names.len().min(255), names.len() % 256].contains(&(code as usize))
        }
        // Nothing runs between one name and the next, so this was on its way out.
        Exit::Crash(_) => !names.is_empty(),
    };
    if is_whole { Ok(names) } else { Err(format!("it {}", answer.complaint())) }
}

/// A name that starts with `#` is printed in quotes.
fn unquoted(name: &str) -> &str {
    let inside = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
    inside.filter(|inside| inside.starts_with('#')).unwrap_or(name)
}

/// Each line is a count, and then one tag in each of its spellings.
fn tags_that_matter(answer: &Answer) -> Result<Vec<&str>, String> {
    let Some((_, table)) = answer.stdout.split_once("Tags for matching test cases:") else {
        return Err(format!("it {}", answer.complaint()));
    };
    let tags = table.lines().filter_map(|line| line.get(line.find('[')?..=line.find(']')?));
    Ok(tags.filter(|tag| matters(tag)).collect())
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
