//! LLVM's lit. The suite's own `lit` loads its config, and a hook of ours then runs the wanted tests.
//!
//! lit has no plugins, but it executes the config of each folder that it is given. So the hook is
//! the config of one more folder, which works with whichever Python and package that `lit` has.

mod report;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use self::report::{Message, Report};
use super::{
    Descriptor, Framework, Inquiry, Invocation, Launch, OwnKey, Parser, Reply, Setup, Shape, Source,
};
use crate::device::VISIBILITY_VARIABLES;
use crate::model::{Declared, Listed};
use crate::process::{Command, Scratch, find_tool};

pub const DESCRIPTOR: Descriptor = Descriptor {
    name: "lit",
    keys: &["binaries", "working-directory"],
    own_keys: &[OwnKey {
        name: "lit",
        shape: Shape::Word,
        about: "For kind: lit, its program, such as build/bin/llvm-lit. Default: lit.",
        changes_listing: true,
    }],
    source: Source::Collected { holds_tests: is_a_usable_config, read_from_above: &CONFIGS },
    lists_by_card: true,
    lists_on_one_gpu: true,
    could_list: |name| name.contains(" :: "),
    meddling: &MEDDLING,
    adapter: |setup| Ok(Box::new(Lit::new(setup)?)),
    ..Descriptor::USUAL
};

const CONFIGS: [&str; 6] = [
    "lit.site.cfg.py",
    "lit.site.cfg",
    "lit.cfg.py",
    "lit.cfg",
    "lit.local.cfg.py",
    "lit.local.cfg",
];

const MEDDLING: [&str; 8] = [
    "LIT_OPTS",
    "LIT_FILTER",
    "LIT_FILTER_OUT",
    "LIT_XFAIL",
    "LIT_XFAIL_NOT",
    "LIT_UNSUPPORTED",
    "LIT_NUM_SHARDS",
    "LIT_RUN_SHARD",
];

/// Beside a template it works only through the site config that the build makes of that.
fn is_a_usable_config(file: &std::path::Path) -> bool {
    let is_a_suites = CONFIGS.iter().any(|name| file.ends_with(name) && !name.contains("local"));
    let has_a_template = |name: &&str| file.with_file_name(format!("{name}.in")).is_file();
    is_a_suites && !CONFIGS.iter().any(has_a_template)
}

#[derive(Deserialize)]
struct Keys {
    lit: Option<String>,
}

/// What the hook is to do.
#[derive(Serialize)]
struct Request<'a> {
    report: &'a std::path::Path,
    /// `None` asks for the listing.
    wanted: Option<Vec<Wanted<'a>>>,
    /// lit keeps most variables from its tests. These reach them unless its config sets them.
    variables: Vec<&'a str>,
    /// And these whatever it sets.
    pinning: &'a [&'a str],
}

/// A test's name and its source, since two suites may have one name.
type Wanted<'a> = (&'a str, &'a PathBuf);

struct Lit {
    /// With the suite's arguments.
    base: Command,
    to_collect: Vec<PathBuf>,
    /// For each listed test, the path by which lit finds it.
    paths: Vec<PathBuf>,
    sources: Vec<PathBuf>,
}

impl Lit {
    fn new(setup: Setup) -> Result<Self, String> {
        let keys: Keys = setup.own.read()?;
        let lit = keys.lit.as_deref().unwrap_or("lit");
        let program = find_tool(lit, setup.variables)
            .ok_or(format!("{lit} is missing; name the program with the suite's `lit`"))?;
        Ok(Self {
            base: Command { program, ..setup.base },
            to_collect: setup.sources.to_vec(),
            paths: Vec::new(),
            sources: Vec::new(),
        })
    }

    fn with_hook(&self, wanted: Option<Vec<Wanted>>, scratch: &Scratch) -> Invocation {
        let (folder, report) = (scratch.folder(), scratch.file("jsonl"));
        let variables = self.base.env.iter().map(|(name, _)| &**name).collect();
        let request =
            Request { report: &report, wanted, variables, pinning: &VISIBILITY_VARIABLES };
        let request = serde_json::to_string(&request).unwrap_or_default();
        let command = self.base.clone().unless_its_own(&MEDDLING).arg(&folder);
        Invocation::from(command.args(&self.to_collect))
            .reading(folder.join("lit.cfg"), include_str!("wavegate_lit.py").to_owned())
            .reading(folder.join("request.json"), request)
            .reporting_to(report)
    }
}

impl Framework for Lit {
    fn list(&mut self, replies: &[Reply], scratch: &Scratch) -> Result<Inquiry, String> {
        let Some(reply) = replies.first() else {
            return Ok(Inquiry::Ask(self.with_hook(None, scratch)));
        };
        let mut tests = Vec::new();
        for line in reply.report.lines() {
            match serde_json::from_str(line) {
                Ok(Message::Found { name, path, source, lock }) => {
                    self.paths.push(path);
                    self.sources.push(source);
                    let declared = lock
                        .map(|lock| Declared { locks: vec![lock], ..Declared::default() }.into());
                    tests.push(Listed { declared, ..Listed::named(&name) });
                }
                Ok(Message::Closed(_)) => return Ok(Inquiry::Done(tests)),
                _ => break,
            }
        }
        Err(format!("lit {}", reply.answer.complaint()))
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        launch: &Launch,
    ) -> (Invocation, Box<dyn Parser>) {
        let wanted = wanted.iter().map(|&at| (&*listing[at].name, &self.sources[at])).collect();
        (self.with_hook(Some(wanted), launch.scratch), Box::new(Report::default()))
    }

    fn by_hand(&self, _: &[Listed], wanted: &[usize]) -> Command {
        self.base.clone().arg("-v").args(wanted.iter().map(|&position| &self.paths[position]))
    }

    fn sources(&self) -> Vec<PathBuf> {
        self.sources.clone()
    }
}
