//! Catch2 2 and 3.
//!
//! Shared processes use the XML reporter, the only one of both versions that announces a test's
//! start. It also holds back output and breaks tests that fork, so a test that runs alone gets the
//! console reporter, as under CTest.

mod console;
mod listing;
mod marker;
mod tags;
mod xml;

use std::collections::HashSet;

use super::{Framework, Inquiry, Invocation, Mode, Parser, Reply, Scratch, others};
use crate::model::Listed;
use crate::process::Command;

/// Version 3's exit status when every test skipped.
const ALL_SKIPPED: i32 = 4;

pub struct Catch2 {
    base: Command,
    /// Names, in lower case, that no test spec can tell from another test's.
    ambiguous: HashSet<String>,
}

impl Catch2 {
    pub fn new(base: Command) -> Self {
        Self { base, ambiguous: HashSet::new() }
    }

    fn is_exact(&self, name: &str) -> bool {
        !name.starts_with('*') && !name.ends_with('*') && !self.is_ambiguous(name)
    }

    fn is_ambiguous(&self, name: &str) -> bool {
        !self.ambiguous.is_empty() && self.ambiguous.contains(&name.to_lowercase())
    }

    /// The content of an `-f` file. Matching costs names × tests, so the shorter list is used.
    fn spec(&self, listing: &[Listed], wanted: &[usize]) -> String {
        if wanted.len() * 2 > listing.len() && others(listing, wanted).all(|it| self.is_exact(it)) {
            let unwanted = others(listing, wanted).map(|name| format!("~\"{}\"", escape(name)));
            return format!("\"*\"{}\n", String::from_iter(unwanted));
        }
        wanted.iter().map(|&index| escape(&listing[index].name) + "\n").collect()
    }
}

impl Framework for Catch2 {
    fn list(&mut self, replies: &[Reply], scratch: &Scratch) -> Result<Inquiry, String> {
        let inquiry = listing::inquire(&self.base, replies, scratch)?;
        if let Inquiry::Done(tests) = &inquiry {
            let mut seen = HashSet::new();
            let names = tests.iter().map(|test| test.name.to_lowercase());
            self.ambiguous = names.filter(|name| !seen.insert(name.clone())).collect();
        }
        Ok(inquiry)
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        mode: Mode,
        scratch: &Scratch,
    ) -> (Invocation, Box<dyn Parser>) {
        let report = scratch.file("report");
        let command = unsharded(self.base.clone()).arg("-o").arg(&report);
        let (name, report) = (&listing[wanted[0]].name, Some(report));
        if mode == Mode::Alone && self.is_exact(name) {
            let command = command.arg(argument(name));
            return (Invocation { command, input: None, report }, console::parser(name));
        }
        let spec = scratch.file("spec");
        let command = command.args(["-r", "xml", "-d", "yes", "--order", "decl", "-f"]).arg(&spec);
        let input = Some((spec, self.spec(listing, wanted)));
        (Invocation { command, input, report }, xml::parser())
    }

    fn by_hand(&self, names: &[&str]) -> Command {
        let order: &[&str] = if names.len() > 1 { &["--order", "decl"] } else { &[] };
        let spec: Vec<_> = names.iter().map(|name| argument(name)).collect();
        self.base.clone().args(order).arg(spec.join(","))
    }

    fn reporter_intrudes(&self) -> bool {
        true
    }
}

/// Catch2 3 obeys Bazel's variables, which would drop tests or redirect the report.
fn unsharded(command: Command) -> Command {
    ["BAZEL_TEST", "TESTBRIDGE_TEST_ONLY", "TEST_TOTAL_SHARDS"]
        .iter()
        .fold(command, |command, name| command.unset(name))
}

/// After a leading escape the parser is not yet inside a name, and would drop a space.
fn argument(name: &str) -> String {
    let spec = escape(name);
    if spec.starts_with('\\') { format!("\"{spec}\"") } else { spec }
}

fn escape(name: &str) -> String {
    let mut spec = String::with_capacity(name.len());
    for (at, c) in name.char_indices() {
        if "\\,[]\"~".contains(c) || at == 0 && "-#/".contains(c) {
            spec.push('\\');
        }
        spec.push(c);
    }
    // This prefix negates a spec, but only in lower case, and names match in any case.
    if spec.starts_with("exclude:") {
        spec[..1].make_ascii_uppercase();
    }
    spec
}
