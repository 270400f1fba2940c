//! ocltst, ROCm's OpenCL test program. Each subtest, `Name[3]`, is a test of ours.

mod output;
pub mod words;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ops::RangeInclusive;
use std::path::PathBuf;

pub use self::output::Output;
use super::adapter::{names, unwanted};
use super::descriptor::Modules;
use super::{Descriptor, Framework, Inquiry, Invocation, Launch, Parser, Reply, Setup, Source};
use crate::model::{Listed, ManifestKind, subtest};
use crate::process::{Answer, Command, Scratch};

pub const DESCRIPTOR: Descriptor = Descriptor {
    name: "ocltst",
    keys: &["binaries", "module", "working-directory"],
    source: Source::Programs { signatures: &["The OpenCL Testing Module"] },
    manifests: Some(ManifestKind::Exclusions),
    modules: Some(Modules { usual: &["oclruntime", "oclperf"], file: module_file }),
    could_list: |name| name.starts_with("OCL") || subtest(name).is_some(),
    adapter: |setup| Ok(Box::new(Ocltst::new(setup))),
    ..Descriptor::USUAL
};

/// The file for `module: oclperf` on this system, whichever system it is spelt for.
fn module_file(module: &str) -> String {
    let name = match module.strip_suffix(".so") {
        Some(library) => library.strip_prefix("lib").unwrap_or(library),
        None => module.strip_suffix(".dll").unwrap_or(module),
    };
    format!("{DLL_PREFIX}{name}{DLL_SUFFIX}")
}

fn module_path(setup: &Setup) -> PathBuf {
    if setup.module.contains(['/', '\\']) {
        let path = setup.variables.config_dir().join(setup.module);
        return std::path::absolute(&path).unwrap_or(path);
    }
    // A bare name goes through the library search path, which may lack the program's folder.
    let file = module_file(setup.module);
    let beside = setup.base.program.with_file_name(&file);
    if beside.is_file() { beside } else { file.into() }
}

struct Ocltst {
    /// Includes `-m`.
    base: Command,
}

impl Ocltst {
    fn new(setup: Setup) -> Self {
        let module = module_path(&setup);
        Self { base: setup.base.arg("-m").arg(module) }
    }
}

impl Framework for Ocltst {
    fn list(&mut self, replies: &[Reply], scratch: &Scratch) -> Result<Inquiry, String> {
        match replies {
            [] => Ok(Inquiry::Ask(self.base.clone().arg("-l").into())),
            // Subtests are named only as they are passed over, so exclude every test.
            [Reply { answer, .. }] => {
                let tests = words::test_names(&answer.stdout).ok_or_else(|| unlisted(answer))?;
                let file = scratch.file("exclude");
                let command = self.base.clone().args(["-J", "-A"]).arg(&file);
                Ok(Inquiry::Ask(Invocation::from(command).reading(file, tests.join("\n") + "\n")))
            }
            [.., Reply { answer, .. }] => {
                let names = words::subtest_names(&answer.stdout).ok_or_else(|| unlisted(answer))?;
                Ok(Inquiry::Done(names.iter().map(|name| Listed::named(name)).collect()))
            }
        }
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        launch: &Launch,
    ) -> (Invocation, Box<dyn Parser>) {
        let ranges = ranges(names(listing, wanted));
        let command = select(self.base.clone().arg("-J"), &ranges);
        let is_hole = |name: &&str| ranges.iter().any(|range| range.contains(name));
        let holes: Vec<&str> = unwanted(listing, wanted).filter(is_hole).collect();
        let invocation = if holes.is_empty() {
            command.into()
        } else {
            let file = launch.scratch.file("exclude");
            Invocation::from(command.arg("-A").arg(&file)).reading(file, holes.join("\n") + "\n")
        };
        (invocation, Box::new(Output::new(launch.is_wrapped)))
    }

    fn by_hand(&self, listing: &[Listed], wanted: &[usize]) -> Command {
        select(self.base.clone(), &ranges(names(listing, wanted)))
    }
}

fn unlisted(answer: &Answer) -> String {
    match words::refusal(&answer.stdout).or(words::refusal(&answer.stderr)) {
        Some(refusal) => format!("{refusal}: it {}", answer.complaint()),
        None => format!("its listing is not whole, and it {}", answer.complaint()),
    }
}

/// A test, from its first wanted subtest to its last.
struct Range<'a> {
    test: &'a str,
    subtests: RangeInclusive<u32>,
}

impl Range<'_> {
    fn contains(&self, name: &str) -> bool {
        subtest(name)
            .is_some_and(|(test, index)| test == self.test && self.subtests.contains(&index))
    }
}

/// Each test once: naming one twice makes ocltst run another.
fn ranges<'a>(names: impl Iterator<Item = &'a str>) -> Vec<Range<'a>> {
    let mut ranges: Vec<Range> = Vec::new();
    for (test, index) in names.filter_map(subtest) {
        match ranges.last_mut() {
            Some(range) if range.test == test => range.subtests = *range.subtests.start()..=index,
            _ => ranges.push(Range { test, subtests: index..=index }),
        }
    }
    ranges
}

fn select(mut command: Command, ranges: &[Range]) -> Command {
    for Range { test, subtests } in ranges {
        let (first, last) = (subtests.start(), subtests.end());
        let indices = if first == last { first.to_string() } else { format!("{first}-{last}") };
        command = command.arg("-t").arg(format!("{test}[{indices}]"));
    }
    command
}
