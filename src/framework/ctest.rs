//! A CMake build or install tree. CTest lists its tests, and we run them as commands.

use std::time::Duration;

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;
use serde_json::Value;

use super::{
    Commands, Demands, Framework, Inquiry, Invocation, Mode, Parser, Reply, Scratch, Spec,
};
use crate::model::Listed;
use crate::process::Command;

/// Properties that change neither how a test runs nor its result.
const HARMLESS: [&str; 7] = [
    "COST",
    "PROCESSORS",
    "PROCESSOR_AFFINITY",
    "MEASUREMENT",
    "ATTACHED_FILES",
    "ATTACHED_FILES_ON_FAIL",
    "DEF_SOURCE_LINE",
];

const MOST_NAMED: usize = 8;

pub struct Ctest {
    /// `ctest`, in the tree, with the suite's environment and arguments.
    base: Command,
    commands: Commands,
}

#[derive(Deserialize)]
struct Tree {
    tests: Vec<Test>,
}

#[derive(Deserialize)]
struct Test {
    name: String,
    /// Missing when its program was not built.
    #[serde(default)]
    command: Vec<String>,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Value,
}

impl Ctest {
    pub fn new(base: Command) -> Self {
        Self { base, commands: Commands([].into()) }
    }

    fn convert(&self, test: Test) -> Result<(Listed, Spec), String> {
        let mut listed = Listed::named(&test.name);
        let (program, args) = test.command.split_first().unzip();
        let command = Command {
            // A program that was not built then fails to start, and its test is `not-run`.
            program: program.map_or("(not built)", String::as_str).into(),
            args: Vec::new(),
            ..self.base.clone()
        };
        let mut spec = Spec { command: command.args(args.unwrap_or_default()), ..Spec::default() };
        let (mut refused, mut modifications) = (Vec::new(), Vec::new());
        for Property { name, value } in &test.properties {
            let words = || value.as_array().into_iter().flatten().filter_map(Value::as_str);
            let patterns = || -> Result<Vec<_>, String> {
                let built = words().map(|text| pattern(text).map_err(|_| text));
                built
                    .collect::<Result<_, _>>()
                    .map_err(|text| format!("test `{}` has the {name} `{text}`", test.name))
            };
            let on = value.as_bool().unwrap_or(true);
            match name.as_str() {
                "DISABLED" => listed.hidden = on,
                "LABELS" => listed.tags = words().map(str::to_owned).collect(),
                "WORKING_DIRECTORY" => spec.command.dir = value.as_str().map(Into::into),
                "ENVIRONMENT" => {
                    let pairs = words().filter_map(|pair| pair.split_once('='));
                    spec.command =
                        pairs.fold(spec.command, |it, (name, value)| it.env(name, value));
                }
                "ENVIRONMENT_MODIFICATION" => modifications.extend(words()),
                "TIMEOUT" => {
                    let limit = value.as_f64().and_then(|it| Duration::try_from_secs_f64(it).ok());
                    spec.demands.timeout = limit.filter(|limit| !limit.is_zero());
                }
                // Running with nothing beside it honours any lock.
                "RUN_SERIAL" | "RESOURCE_LOCK" => spec.demands.serial |= on,
                "WILL_FAIL" => spec.will_fail = on,
                "SKIP_RETURN_CODE" => spec.skip_code = value.as_i64().map(|code| code as i32),
                "PASS_REGULAR_EXPRESSION" => spec.pass_patterns = patterns()?,
                "FAIL_REGULAR_EXPRESSION" => spec.fail_patterns = patterns()?,
                "SKIP_REGULAR_EXPRESSION" => spec.skip_patterns = patterns()?,
                name if HARMLESS.contains(&name) || name.starts_with('_') => {}
                name => refused.push(name),
            }
        }
        let unmodified = spec.command.clone();
        for modification in modifications {
            if modify(&mut spec.command, &unmodified, modification).is_none() {
                refused.push(modification);
            }
        }
        if listed.hidden || refused.is_empty() {
            return Ok((listed, spec));
        }
        Err(format!("test `{}` has {}", test.name, refused.join(" and ")))
    }
}

/// Applies one `NAME=operation:value` of `ENVIRONMENT_MODIFICATION`, if it is a known one.
fn modify(command: &mut Command, unmodified: &Command, modification: &str) -> Option<()> {
    let (name, change) = modification.split_once('=')?;
    let (operation, value) = change.split_once(':')?;
    let current = |command: &Command| match command.env.iter().rfind(|(it, _)| it == name) {
        Some((_, value)) => value.clone(),
        None => std::env::var_os(name),
    };
    let new = match operation {
        "set" => Some(value.into()),
        "unset" => None,
        "reset" => current(unmodified),
        _ => {
            let (kind, side) = operation.rsplit_once('_')?;
            let separator = match kind {
                "string" => "",
                "path_list" if !cfg!(windows) => ":",
                "path_list" | "cmake_list" => ";",
                _ => return None,
            };
            let mut parts = Vec::from_iter(current(command).filter(|old| !old.is_empty()));
            match side {
                "append" => parts.push(value.into()),
                "prepend" => parts.insert(0, value.into()),
                _ => return None,
            }
            Some(parts.join(separator.as_ref()))
        }
    };
    command.env.push((name.to_owned(), new));
    Some(())
}

/// CMake's dialect works on bytes. Its dot matches a newline, braces are plain, a backslash makes
/// any character plain, and inside brackets nothing is special but `^` and `-`.
fn pattern(text: &str) -> Result<Regex, regex::Error> {
    let plain = |c: char| regex::escape(c.encode_utf8(&mut [0; 4]));
    let (mut chars, mut translated) = (text.chars().peekable(), String::new());
    while let Some(c) = chars.next() {
        match c {
            '\\' => translated += &plain(chars.next().unwrap_or(c)),
            '{' | '}' => translated += &plain(c),
            '[' => {
                translated.push(c);
                translated.extend(chars.next_if_eq(&'^'));
                translated.extend(chars.next_if_eq(&']').map(plain));
                while let Some(c) = chars.next_if(|&c| c != ']') {
                    translated += &if c == '-' { c.to_string() } else { plain(c) };
                }
            }
            _ => translated.push(c),
        }
    }
    RegexBuilder::new(&translated).unicode(false).dot_matches_new_line(true).build()
}

impl Framework for Ctest {
    fn list(&mut self, replies: &[Reply], _: &Scratch) -> Result<Inquiry, String> {
        let [Reply { answer, .. }] = replies else {
            return Ok(Inquiry::Ask(self.base.clone().arg("--show-only=json-v1").into()));
        };
        // Scripts that discover tests may print before the listing.
        let start = answer.stdout.find("\n{").filter(|_| !answer.stdout.starts_with('{'));
        let tree: Tree = serde_json::from_str(&answer.stdout[start.unwrap_or(0)..])
            .map_err(|_| format!("ctest {}", answer.complaint()))?;
        let (mut listing, mut refusals) = (Vec::new(), Vec::new());
        for test in tree.tests {
            let Ok((listed, spec)) = self.convert(test).map_err(|why| refusals.push(why)) else {
                continue;
            };
            if self.commands.0.insert(listed.name.clone(), spec).is_some() {
                return Err(format!("two tests are named `{}`; rename one", listed.name));
            }
            listing.push(listed);
        }
        if refusals.is_empty() {
            return Ok(Inquiry::Done(listing));
        }
        let more = refusals.len().saturating_sub(MOST_NAMED);
        refusals.truncate(MOST_NAMED);
        refusals.extend((more > 0).then(|| format!("{more} more likewise")));
        Err(format!(
            "{}, which wavegate cannot honour; leave them out with the suite's `args: [-E, <regex>]`",
            refusals.join(", ")
        ))
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        mode: Mode,
        scratch: &Scratch,
    ) -> (Invocation, Box<dyn Parser>) {
        self.commands.invoke(listing, wanted, mode, scratch)
    }

    fn by_hand(&self, names: &[&str]) -> Command {
        self.commands.by_hand(names)
    }

    fn shares_processes(&self) -> bool {
        false
    }

    fn demands(&self, name: &str) -> Demands {
        self.commands.demands(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_do_to_cmake() {
        for (text, matching, other) in [
            (r"\d", "d".as_bytes(), "1"),
            (r"\<a\>", b"<a>", "a"),
            ("a{2}", b"a{2}", "aa"),
            (r"[\[]x", b"\\x", "]x"),
            ("[^]a-c]", b"d", "]b"),
            ("^a.+b$", b"a\n\xffb", "c\nacb"),
            ("größe|no", "größe".as_bytes(), "grosse"),
        ] {
            let pattern = pattern(text).unwrap();
            assert!(pattern.is_match(matching) && !pattern.is_match(other.as_bytes()), "{text}");
        }
    }
}
