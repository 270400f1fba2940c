//! ocltst, ROCm's OpenCL test program. Each subtest, `Name[3]`, is a test of ours.

mod output;

pub(super) use self::output::Output;
use super::{Framework, Inquiry, Invocation, Mode, Parser, Reply, Scratch, others};
use crate::model::{Listed, subtest};
use crate::process::Command;

/// What it prints, outside any test, when it cannot do as asked.
const REFUSALS: [(&str, &str); 5] = [
    ("Could not load module", "module not loaded"),
    ("clGetPlatformIDs failed", "no platform"),
    ("clGetDeviceIDs failed", "no device"),
    ("User specified deviceId", "wrong device"),
    (": enable Jenkins service messages", "usage"),
];

/// The file for `module: oclperf` on this system.
pub fn module_file(module: &str) -> String {
    use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
    if module.contains(['/', '\\']) {
        return module.to_owned();
    }
    let linux = module.strip_suffix(".so").map(|name| name.strip_prefix("lib").unwrap_or(name));
    format!("{DLL_PREFIX}{}{DLL_SUFFIX}", linux.or(module.strip_suffix(".dll")).unwrap_or(module))
}

pub struct Ocltst {
    /// Includes `-m`.
    base: Command,
}

impl Ocltst {
    pub fn new(base: Command, module: &str) -> Self {
        // A bare name goes through the library search path, which may lack the program's folder.
        let file = module_file(module);
        let beside = base.program.with_file_name(&file);
        Self { base: base.arg("-m").arg(if beside.is_file() { beside } else { file.into() }) }
    }
}

impl Framework for Ocltst {
    fn list(&mut self, replies: &[Reply], scratch: &Scratch) -> Result<Inquiry, String> {
        let base = self.base.clone();
        let Some(last) = replies.last() else { return Ok(Inquiry::Ask(base.arg("-l").into())) };
        let (stdout, stderr) = (&last.answer.stdout, &last.answer.stderr);
        let unlisted = || match refusal(stdout).or(refusal(stderr)) {
            Some(refusal) => format!("{refusal}: it {}", last.answer.complaint()),
            None => format!("its listing is not whole, and it {}", last.answer.complaint()),
        };
        if replies.len() == 1 {
            // Subtests are named only as they are passed over, so exclude every test.
            let (file, names) = (scratch.file("exclude"), test_names(stdout).ok_or_else(unlisted)?);
            let command = base.args(["-J", "-A"]).arg(&file);
            let input = Some((file, names.join("\n") + "\n"));
            return Ok(Inquiry::Ask(Invocation { command, input, report: None }));
        }
        subtest_names(stdout).map(Inquiry::Done).ok_or_else(unlisted)
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        _: Mode,
        scratch: &Scratch,
    ) -> (Invocation, Box<dyn Parser>) {
        let ranges = ranges(wanted.iter().map(|&index| &*listing[index].name));
        let holes = others(listing, wanted).filter(|name| {
            let inside = |(test, index), &(name, first, last): &(&str, u32, u32)| {
                test == name && (first..=last).contains(&index)
            };
            subtest(name).is_some_and(|it| ranges.iter().any(|range| inside(it, range)))
        });
        let holes: String = holes.flat_map(|name| [name, "\n"]).collect();
        let mut invocation = Invocation::from(self.base.clone().arg("-J").args(selection(&ranges)));
        if !holes.is_empty() {
            let file = scratch.file("exclude");
            invocation.command = invocation.command.arg("-A").arg(&file);
            invocation.input = Some((file, holes));
        }
        (invocation, Box::<Output>::default())
    }

    fn by_hand(&self, names: &[&str]) -> Command {
        self.base.clone().args(selection(&ranges(names.iter().copied())))
    }
}

/// Each test once, with its first and last wanted subtest: naming one twice makes ocltst run
/// another.
fn ranges<'a>(names: impl Iterator<Item = &'a str>) -> Vec<(&'a str, u32, u32)> {
    let subtests: Vec<_> = names.filter_map(subtest).collect();
    let range = |all: &[(&'a str, u32)]| (all[0].0, all[0].1, all[all.len() - 1].1);
    subtests.chunk_by(|a, b| a.0 == b.0).map(range).collect()
}

fn selection(ranges: &[(&str, u32, u32)]) -> impl Iterator<Item = String> {
    ranges.iter().flat_map(|&(test, first, last)| {
        let end = if first == last { String::new() } else { format!("-{last}") };
        ["-t".to_owned(), format!("{test}[{first}{end}]")]
    })
}

fn refusal(text: &str) -> Option<&'static str> {
    REFUSALS.iter().find(|(phrase, _)| text.contains(phrase)).map(|(_, reason)| *reason)
}

/// The names beneath `Module: PATH (N tests)`, if all are there.
pub(super) fn test_names(stdout: &str) -> Option<Vec<&str>> {
    let mut lines = stdout.lines().map(str::trim).skip_while(|line| !line.starts_with("Module: "));
    let count = lines.next()?.rsplit_once('(')?.1.split(' ').next()?.parse().ok()?;
    let is_name = |it: &&str| !it.is_empty() && it.chars().all(|c| c.is_alphanumeric() || c == '_');
    Some(lines.filter(is_name).take(count).collect::<Vec<_>>()).filter(|it| it.len() == count)
}

pub(super) fn subtest_names(stdout: &str) -> Option<Vec<Listed>> {
    let ignored = stdout.lines().filter_map(message).filter(|(_, kind, _)| *kind == "testIgnored");
    let tests = ignored.filter_map(|(_, _, id)| Some(Listed::named(&name(id)?)));
    stdout.contains("[testSuiteFinished").then(|| tests.collect())
}

/// Splits `text##jenkins[kind name='id' …]`.
fn message(line: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = line.split_once("##jenkins[")?;
    let (kind, rest) = rest.split_once(" name='")?;
    Some((before, kind, rest.split_once('\'')?.0))
}

/// `module.Name.3` as `Name[3]`.
fn name(id: &str) -> Option<String> {
    let mut parts = id.rsplit('.');
    let (index, test) = (parts.next()?, parts.next()?);
    Some(format!("{test}[{index}]"))
}
