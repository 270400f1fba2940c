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

fn matters(tag: &str, wanted: &[String]) -> bool {
    hides(tag)
        || says_multi_gpu(tag)
        || says_multi_process(tag)
        || wanted.contains(&tag.to_lowercase())
}

fn apply_tag(test: &mut Listed, tag: &str, wanted: &[String]) {
    test.hidden |= hides(tag);
    test.multi_gpu |= says_multi_gpu(tag);
    test.multi_process |= says_multi_process(tag);
    let tag = tag.to_lowercase();
    if wanted.contains(&tag) {
        test.tags = test.tags.iter().cloned().chain([tag]).collect();
    }
}

/// Asks which tests a command's own specs choose.
pub fn ask_for_chosen(version: Version, command: Command, scratch: &Scratch) -> Inquiry {
    match version {
        Version::Two => ask_version_2(command),
        Version::Three => ask_version_3(command, scratch),
    }
}

pub fn chosen(version: Version, reply: &Reply) -> Result<Vec<Listed>, String> {
    match version {
        Version::Two => Ok(Answered::parse(&reply.answer)?.names().map(Listed::named).collect()),
        Version::Three => parse_version_3(reply, &[]),
    }
}

fn ask_version_2(command: Command) -> Inquiry {
    Inquiry::Ask(command.args(["--list-test-names-only", "-v", "high", "--list-tags"]).into())
}

fn ask_version_3(command: Command, scratch: &Scratch) -> Inquiry {
    let report = scratch.file("listing");
    let command = command.args(["--list-tests", "--order", "decl", "-r", "xml", "-o"]).arg(&report);
    Inquiry::Ask(Invocation::from(command).reporting_to(report))
}

/// Its one listing with tags wraps long names. So it is asked for the names and the tags in use,
/// and then for the names under each tag that matters.
pub fn of_version_2(
    base: &Command,
    replies: &[Reply],
    wanted: &[String],
) -> Result<Inquiry, String> {
    let names_and_tags = |spec| ask_version_2(base.clone().arg(spec));
    let Some((all, tagged)) = replies.split_first() else { return Ok(names_and_tags("*")) };
    let all = Answered::parse(&all.answer)?;
    let mut tests: Vec<Listed> = all.names().map(Listed::named).collect();
    let tags: Vec<&str> = all.tags().filter(|tag| matters(tag, wanted)).collect();
    if let Some(tag) = tags.get(tagged.len()) {
        return Ok(names_and_tags(tag));
    }
    for (tag, reply) in tags.into_iter().zip(tagged) {
        let names = HashSet::<&str>::from_iter(Answered::parse(&reply.answer)?.names());
        for test in tests.iter_mut().filter(|test| names.contains(&*test.name)) {
            apply_tag(test, tag, wanted);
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
        let split_at = |heading| answer.stdout.rsplit_once(heading);
        match split_at("Tags for matching test cases:").or_else(|| split_at("All available tags:"))
        {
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
    wanted: &[String],
    scratch: &Scratch,
) -> Result<Inquiry, String> {
    match replies.first() {
        Some(reply) => parse_version_3(reply, wanted).map(Inquiry::Done),
        None => Ok(ask_version_3(base.arg("*"), scratch)),
    }
}

fn parse_version_3(reply: &Reply, wanted: &[String]) -> Result<Vec<Listed>, String> {
    if !reply.report.contains("</MatchingTests>") && !reply.report.contains("<MatchingTests/>") {
        return Err(format!("it {}", reply.answer.complaint()));
    }
    let mut tests: Vec<Listed> = Vec::new();
    Tags::new(Channel::File).feed(reply.report.as_bytes(), |token| {
        match (token, tests.last_mut()) {
            (Token::Close("Name", name), _) => tests.push(Listed::named(name)),
            (Token::Close("Tags", tags), Some(test)) => {
                for tag in tags.split_inclusive(']') {
                    apply_tag(test, tag, wanted);
                }
            }
            _ => {}
        }
    });
    Ok(tests)
}
