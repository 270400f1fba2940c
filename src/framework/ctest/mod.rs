//! A CMake build or install tree. CTest lists its tests, and we run them as commands.

mod entry;
mod environment;
mod pattern;

use serde::Deserialize;

use self::entry::Entry;
use super::adapter::Demands;
use super::command::Commands;
use super::{Descriptor, Framework, Inquiry, Invocation, Mode, Parser, Reply, Setup, Source};
use crate::model::Listed;
use crate::process::{Answer, Command, Scratch, find_tool};

pub const DESCRIPTOR: Descriptor = Descriptor {
    name: "ctest",
    keys: &["binaries"],
    source: Source::Trees { marker: "CTestTestfile.cmake" },
    manifests: None,
    modules: None,
    lists_tags: true,
    could_list: |_| true,
    adapter: |setup| Ok(Box::new(Ctest::new(setup)?)),
};

const MOST_NAMED: usize = 8;

struct Ctest {
    /// `ctest`, in the tree, with the suite's environment and arguments.
    base: Command,
    commands: Commands,
}

impl Ctest {
    fn new(setup: Setup) -> Result<Self, String> {
        let program = find_tool("ctest", setup.variables).ok_or("ctest is not on PATH")?;
        let dir = Some(setup.base.program.clone());
        Ok(Self { base: Command { program, dir, ..setup.base }, commands: Commands::default() })
    }
}

fn entries(answer: &Answer) -> Result<Vec<Entry>, String> {
    #[derive(Deserialize)]
    struct Tree {
        tests: Vec<Entry>,
    }

    // Scripts that discover tests may print before the listing.
    let mut json = answer.stdout.as_str();
    if !json.starts_with('{') {
        json = &json[json.find("\n{").unwrap_or(0)..];
    }
    match serde_json::from_str::<Tree>(json) {
        Ok(tree) => Ok(tree.tests),
        Err(_) => Err(format!("ctest {}", answer.complaint())),
    }
}

fn refusal(mut reasons: Vec<String>) -> String {
    if reasons.len() > MOST_NAMED {
        let more = reasons.split_off(MOST_NAMED).len();
        reasons.push(format!("{more} more likewise"));
    }
    format!(
        "{}, which wavegate cannot honour; leave them out with the suite's `args: [-E, <regex>]`",
        reasons.join(", ")
    )
}

impl Framework for Ctest {
    fn list(&mut self, replies: &[Reply], _: &Scratch) -> Result<Inquiry, String> {
        let [reply] = replies else {
            return Ok(Inquiry::Ask(self.base.clone().arg("--show-only=json-v1").into()));
        };
        let (mut listing, mut refused) = (Vec::new(), Vec::new());
        for entry in entries(&reply.answer)? {
            match entry.convert(&self.base) {
                Ok((listed, _)) if self.commands.by_name.contains_key(&*listed.name) => {
                    return Err(format!("two tests are named `{}`; rename one", listed.name));
                }
                Ok((listed, spec)) => {
                    self.commands.by_name.insert(listed.name.to_string(), spec);
                    listing.push(listed);
                }
                Err(why) => refused.push(why),
            }
        }
        if refused.is_empty() { Ok(Inquiry::Done(listing)) } else { Err(refusal(refused)) }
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

    fn by_hand(&self, listing: &[Listed], wanted: &[usize]) -> Command {
        self.commands.by_hand(listing, wanted)
    }

    fn room_for_names(&self) -> usize {
        self.commands.room_for_names()
    }

    fn demands(&self, name: &str) -> Demands {
        self.commands.demands(name)
    }
}
