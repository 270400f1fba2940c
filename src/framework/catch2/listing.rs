//! Asking a Catch2 binary for its tests. The two versions have no listing in common.

use std::collections::HashSet;

use super::tags::{Tags, Token};
use super::unsharded;
use crate::framework::{Inquiry, Invocation, Reply, Scratch};
use crate::model::Listed;
use crate::process::{Command, Exit};

pub fn inquire(base: &Command, replies: &[Reply], scratch: &Scratch) -> Result<Inquiry, String> {
    let base = unsharded(Command { args: Vec::new(), ..base.clone() });
    let Some((identity, listings)) = replies.split_first() else {
        return Ok(Inquiry::Ask(base.arg("--libidentify").into()));
    };
    let said = &identity.answer.stdout;
    let version = said.split_once("testframework").and_then(|(_, it)| it.split_once("version:"));
    let Some((_, version)) = version else {
        return Err(format!(
            "it did not answer as Catch2 does, and {}",
            identity.answer.complaint()
        ));
    };
    let names_only = |spec| base.clone().args(["--list-test-names-only", "-v", "high", spec]);
    Ok(match (version.trim_start().starts_with("2."), listings) {
        (true, []) => Inquiry::Ask(names_only("*").into()),
        (true, [_]) => Inquiry::Ask(names_only("[.],[disabled]").into()),
        (true, [all, hidden, ..]) => {
            let hidden: HashSet<&str> = names(hidden)?.into_iter().collect();
            let test = |name| Listed { hidden: hidden.contains(name), ..Listed::named(name) };
            Inquiry::Done(names(all)?.into_iter().map(test).collect())
        }
        (false, []) => {
            let report = scratch.file("listing");
            let command = base.args(["--list-tests", "--order", "decl", "-r", "xml", "*", "-o"]);
            Inquiry::Ask(Invocation {
                command: command.arg(&report),
                input: None,
                report: Some(report),
            })
        }
        (false, [all, ..]) => Inquiry::Done(from_xml(all)?),
    })
}

/// Version 2 prints `name<TAB>@file:line`, and exits with the number of tests.
fn names(reply: &Reply) -> Result<Vec<&str>, String> {
    let names = reply.answer.stdout.lines().filter_map(|line| {
        let name = line.rsplit_once("\t@")?.0;
        let unquoted = name.strip_prefix('"').and_then(|name| name.strip_suffix('"'));
        Some(unquoted.filter(|name| name.starts_with('#')).unwrap_or(name).trim())
    });
    let names: Vec<&str> = names.collect();
    let counts = [0, names.len(), names.len().min(255), names.len() % 256];
    match reply.answer.exit {
        Exit::Code(code) if counts.contains(&(code as usize)) => Ok(names),
        _ => Err(format!("it {}", reply.answer.complaint())),
    }
}

fn from_xml(reply: &Reply) -> Result<Vec<Listed>, String> {
    if !reply.report.contains("</MatchingTests>") && !reply.report.contains("<MatchingTests/>") {
        return Err(format!("it {}", reply.answer.complaint()));
    }
    let mut tests: Vec<Listed> = Vec::new();
    Tags::default().feed(reply.report.as_bytes(), |token| match (token, tests.last_mut()) {
        (Token::Close("Name", name), _) => tests.push(Listed::named(name)),
        (Token::Close("Tags", tags), Some(test)) => {
            test.hidden = tags.contains("[.]") || tags.contains("[disabled]");
        }
        _ => {}
    });
    Ok(tests)
}
