//! Plain commands: a process a test, judged by its exit status.

mod output;
mod transcript;

use indexmap::IndexMap;

pub use self::output::{LimitAfterMatch, Output, Rules};
pub use self::transcript::Expression;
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
    has_category_tags: false,
    entry_support: None,
    adapter: |setup| Ok(Box::new(Commands::new(setup))),
};

struct Commands {
    by_name: IndexMap<String, Command>,
    rules: Rules,
}

impl Commands {
    fn new(setup: Setup) -> Self {
        let rules = Rules { skip_code: setup.skip_code, ..Rules::default() };
        Self { by_name: setup.commands, rules }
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
        (self.by_name[name].clone().into(), Box::new(Output::new(name, self.rules.clone())))
    }

    fn by_hand(&self, listing: &[Listed], wanted: &[usize]) -> Command {
        self.by_name[&*listing[wanted[0]].name].clone()
    }

    fn room_for_names(&self) -> usize {
        0
    }
}
