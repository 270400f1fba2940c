//! A CMake build or install tree. CTest lists its tests, and we run them as commands.

use std::time::Duration;

use regex::bytes::RegexBuilder;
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
        let mut refused = Vec::new();
        for Property { name, value } in &test.properties {
            let words = || value.as_array().into_iter().flatten().filter_map(Value::as_str);
            let patterns = || -> Result<Vec<_>, String> {
                // CMake's dialect has no counted repeats, and its dot matches a newline.
                let build = |text: &str| {
                    RegexBuilder::new(&literal_braces(text)).dot_matches_new_line(true).build()
                };
                let built = words().map(|text| build(text).map_err(|_| text));
                built.collect::<Result<_, _>>().map_err(|text| {
                    format!("test `{}` has a {name} that cannot be read: {text}", test.name)
                })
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
        if listed.hidden || refused.is_empty() {
            return Ok((listed, spec));
        }
        Err(format!(
            "test `{}` has {}, which wavegate cannot honour; \
             leave it out with the suite's `args: [-E, <regex>]`",
            test.name,
            refused.join(" and ")
        ))
    }
}

fn literal_braces(pattern: &str) -> String {
    let mut escaped = false;
    let with_escapes = pattern.chars().flat_map(|c| {
        let needs_escape = !escaped && "{}".contains(c);
        escaped = !escaped && c == '\\';
        [needs_escape.then_some('\\'), Some(c)]
    });
    with_escapes.flatten().collect()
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
        let mut listing = Vec::new();
        for test in tree.tests {
            let (listed, spec) = self.convert(test)?;
            if self.commands.0.insert(listed.name.clone(), spec).is_some() {
                return Err(format!("two tests are named `{}`; rename one", listed.name));
            }
            listing.push(listed);
        }
        Ok(Inquiry::Done(listing))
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
