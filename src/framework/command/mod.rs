//! Plain commands: a process each, judged by its exit status, its output, and any JUnit that it writes.

mod exit;
mod junit;
mod metrics;
mod result;

use std::path::Path;
use std::rc::Rc;

use indexmap::IndexMap;

use self::exit::ExitCheck;
pub use self::metrics::PrintedMetrics;
use self::result::{Judge, JunitFile, Rules};
use super::{
    Descriptor, Framework, Inquiry, Invocation, Kind, Launch, OwnKey, Parser, Reply, Setup, Shape,
    Source,
};
use crate::model::Listed;
use crate::process::{Command, Scratch};

pub const DESCRIPTOR: Descriptor = Descriptor {
    name: "command",
    keys: &["tests", "output.pass", "output.fail", "output.metrics", "working-directory"],
    own_keys: &[OwnKey {
        name: "skip-code",
        shape: Shape::Number,
        about: "For kind: command, the exit status that means skipped.",
        changes_listing: false,
    }],
    source: Source::Config { late_variable: JUNIT },
    could_list: |_| false,
    adapter: |setup| {
        let keys = setup.own.read()?;
        Ok(Box::new(Commands::new(setup, keys)))
    },
    ..Descriptor::USUAL
};

/// Names the file for a command's JUnit.
const JUNIT: &str = "WAVEGATE_JUNIT";

#[derive(serde::Deserialize)]
struct Keys {
    skip_code: Option<i32>,
}

struct Commands {
    by_name: IndexMap<String, Command>,
    rules: Rc<Rules>,
}

impl Commands {
    fn new(setup: Setup, keys: Keys) -> Self {
        let rules = Rules {
            skip_code: keys.skip_code,
            output: setup.output.clone(),
            exclusions: setup.exclusions.into_iter().cloned().collect(),
        };
        let mut by_name = setup.commands;
        for command in by_name.values_mut() {
            let own = std::mem::take(&mut command.env);
            let meddling = Kind::all().flat_map(|kind| kind.meddling);
            command.env.extend(meddling.map(|&name| (name.to_owned(), None)).chain(own));
        }
        Self { by_name, rules: rules.into() }
    }
}

/// Without braces too, as a script for a shell has it.
fn writes_junit(command: &Command) -> bool {
    command.words().any(|word| word.to_string_lossy().contains(JUNIT))
}

fn with_junit_file(command: Command, file: &Path) -> Command {
    command.replacing(&format!("${{{JUNIT}}}"), &file.to_string_lossy()).env(JUNIT, file)
}

impl Framework for Commands {
    fn list(&mut self, _: &[Reply], _: &Scratch) -> Result<Inquiry, String> {
        let listed = |(name, command): (&String, &Command)| Listed {
            reports_cases: writes_junit(command),
            ..Listed::named(name)
        };
        Ok(Inquiry::Done(self.by_name.iter().map(listed).collect()))
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        launch: &Launch,
    ) -> (Invocation, Box<dyn Parser>) {
        let test = &listing[wanted[0]];
        let mut command = self.by_name[&*test.name].clone();
        let mut junit = None;
        if test.reports_cases {
            let path = launch.scratch.file("xml");
            command = with_junit_file(command, &path);
            junit = Some(JunitFile { path, exit: ExitCheck::new(&command, launch.is_wrapped) });
        }
        (command.into(), Box::new(Judge::new(&test.name, self.rules.clone(), junit)))
    }

    fn by_hand(&self, listing: &[Listed], wanted: &[usize]) -> Command {
        let test = &listing[wanted[0]];
        let command = self.by_name[&*test.name].clone();
        if test.reports_cases { with_junit_file(command, "junit.xml".as_ref()) } else { command }
    }

    fn room_for_names(&self) -> usize {
        0
    }

    fn applies_output_rules(&self) -> bool {
        true
    }
}
