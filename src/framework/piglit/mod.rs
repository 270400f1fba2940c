//! piglit's OpenCL tests. Its profile says what to start, and each test is a process.

mod literal;
mod output;
mod profile;

use std::path::PathBuf;

use self::output::Output;
use super::{Descriptor, Framework, Inquiry, Invocation, Launch, Parser, Reply, Setup, Source};
use crate::model::Listed;
use crate::process::{Command, Scratch};

pub const DESCRIPTOR: Descriptor = Descriptor {
    name: "piglit",
    keys: &["binaries", "module", "working-directory"],
    source: Source::Roots { markers: &["tests/cl.xml.gz", "tests/cl.xml"] },
    could_list: |name| name.contains('@'),
    adapter: |setup| Ok(Box::new(Piglit::new(setup))),
    ..Descriptor::USUAL
};

const DEFAULT_PROFILE: &str = "cl";

struct Piglit {
    root: PathBuf,
    profile: String,
    /// The suite's arguments, environment and working directory.
    base: Command,
    /// In the listing's order.
    tests: Vec<profile::Test>,
}

impl Piglit {
    fn new(setup: Setup) -> Self {
        let root = setup.base.program.clone();
        let profile = if setup.module.is_empty() { DEFAULT_PROFILE } else { setup.module };
        let base = setup.base.env("PIGLIT_SOURCE_DIR", &root);
        Self { root, profile: profile.to_owned(), base, tests: Vec::new() }
    }
}

impl Framework for Piglit {
    fn list(&mut self, _: &[Reply], _: &Scratch) -> Result<Inquiry, String> {
        self.tests = profile::read(&self.root, &self.profile)?;
        Ok(Inquiry::Done(self.tests.iter().map(|test| Listed::named(&test.name)).collect()))
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        _: &Launch,
    ) -> (Invocation, Box<dyn Parser>) {
        let parser = Output::new(&listing[wanted[0]].name);
        let mut invocation = Invocation::from(self.by_hand(listing, wanted));
        let program = &invocation.command.program;
        if !program.is_file() {
            invocation.obstacle = Some(format!("{} is missing", program.display()));
        }
        (invocation, Box::new(parser))
    }

    fn by_hand(&self, _: &[Listed], wanted: &[usize]) -> Command {
        let own = &self.tests[wanted[0]].command;
        Command {
            program: own.program.clone(),
            args: [&*own.args, &*self.base.args].concat(),
            env: [&*self.base.env, &*own.env].concat(),
            dir: self.base.dir.clone(),
        }
    }

    fn room_for_names(&self) -> usize {
        0
    }
}
