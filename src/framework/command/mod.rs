//! Plain commands: a process a test, judged by its exit status.

mod output;

use indexmap::IndexMap;

use self::output::Output;
pub use self::output::Rules;
use super::adapter::Demands;
use super::{Descriptor, Framework, Inquiry, Invocation, Mode, Parser, Reply, Setup, Source};
use crate::model::Listed;
use crate::process::{Command, Scratch};

pub const DESCRIPTOR: Descriptor = Descriptor {
    name: "command",
    keys: &["tests", "skip-code", "working-directory"],
    source: Source::Config,
    manifests: None,
    modules: None,
    lists_tags: false,
    could_list: |_| false,
    adapter: |setup| Ok(Box::new(Commands::new(setup))),
};

#[derive(Default)]
pub struct Commands {
    pub by_name: IndexMap<String, Spec>,
}

/// One command, and how to run and judge it.
#[derive(Debug, Default)]
pub struct Spec {
    pub command: Command,
    pub rules: Rules,
    pub demands: Demands,
}

impl Commands {
    fn new(setup: Setup) -> Self {
        let mut by_name = IndexMap::new();
        for (name, command) in setup.commands {
            let rules = Rules { skip_code: setup.skip_code, ..Rules::default() };
            by_name.insert(name, Spec { command, rules, ..Spec::default() });
        }
        Self { by_name }
    }
}

impl Framework for Commands {
    fn list(&mut self, _: &[Reply], _: &Scratch) -> Result<Inquiry, String> {
        Ok(Inquiry::Done(self.by_name.keys().map(|name| Listed::named(name)).collect()))
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        _: Mode,
        _: &Scratch,
    ) -> (Invocation, Box<dyn Parser>) {
        let name = &*listing[wanted[0]].name;
        let spec = &self.by_name[name];
        (spec.command.clone().into(), Box::new(Output::new(name, spec.rules.clone())))
    }

    fn by_hand(&self, listing: &[Listed], wanted: &[usize]) -> Command {
        self.by_name[&*listing[wanted[0]].name].command.clone()
    }

    fn room_for_names(&self) -> usize {
        0
    }

    fn demands(&self, name: &str) -> Demands {
        self.by_name[name].demands.clone()
    }
}
