//! The programs of the OpenCL conformance test suite, which share one harness.

mod output;
mod questions;
mod results;

use self::output::Output;
use super::adapter::names;
use super::{
    Descriptor, Framework, Inquiry, Invocation, Launch, Parser, Reply, Setup, Source, program,
};
use crate::model::{CategoryKeys, Listed};
use crate::process::{Command, Scratch, argument_room};

pub const DESCRIPTOR: Descriptor = Descriptor {
    name: "opencl-cts",
    keys: &["binaries", "working-directory"],
    source: Source::Programs { signatures: &[RESULTS_FILE] },
    manifests: None,
    modules: None,
    lists_tags: false,
    lists_on_one_gpu: true,
    could_list: |name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'),
    category_keys: CategoryKeys::Patterns,
    entry_support: None,
    adapter: |setup| Ok(Box::new(Cts::new(setup))),
};

const RESULTS_FILE: &str = "CL_CONFORMANCE_RESULTS_FILENAME";
const DEVICE_INDEX: &str = "CL_DEVICE_INDEX";
const DEVICE_TYPE: &str = "CL_DEVICE_TYPE";

struct Cts {
    base: Command,
    /// It may be for us to choose its device.
    may_pin: bool,
    /// Its driver shows it several devices when the vendor's variable says one.
    pins_by_index: bool,
    /// Once it has answered, and until they are handed over.
    tests: Option<Vec<Listed>>,
}

impl Cts {
    fn new(setup: Setup) -> Self {
        let may_pin = setup.has_gpus && setup.base.own_variable(DEVICE_INDEX).is_none();
        Self { base: setup.base, may_pin, pins_by_index: false, tests: None }
    }

    fn without_arguments(&self) -> Command {
        Command { args: Vec::new(), ..self.base.clone() }
    }

    /// The default device type stands for a single device.
    fn on_device(&self, command: Command, index: usize) -> Command {
        let device_type = self.base.variable(DEVICE_TYPE).unwrap_or("gpu".into());
        command.env(DEVICE_TYPE, device_type).env(DEVICE_INDEX, index.to_string())
    }

    fn ask_for_names(&mut self, replies: &[Reply]) -> Result<Option<Command>, String> {
        // An older program would take `--list` for a test's name, and start the driver to say so.
        let has_list = program::may_hold(&self.base.program, "--list");
        let flags = if has_list { &["--list", "--help"][..] } else { &["--help"] };
        if let Some(Reply { answer, .. }) = replies.last() {
            self.tests = questions::tests(answer);
            if self.tests.is_some() {
                return Ok(None);
            }
            if replies.len() == flags.len() {
                return Err(format!("it gave no test names, and {}", answer.complaint()));
            }
        }
        Ok(Some(self.without_arguments().arg(flags[replies.len()])))
    }
}

impl Framework for Cts {
    fn list(&mut self, replies: &[Reply], _: &Scratch) -> Result<Inquiry, String> {
        if let (Some(_), Some(probe)) = (&self.tests, replies.last()) {
            self.pins_by_index = questions::device_count(&probe.answer) > Some(1);
        } else if let Some(question) = self.ask_for_names(replies)? {
            return Ok(Inquiry::Ask(question.into()));
        } else if self.may_pin {
            let probe = self.without_arguments().arg(questions::NO_TEST);
            return Ok(Inquiry::Ask(self.on_device(probe, questions::NO_DEVICE).into()));
        }
        Ok(Inquiry::Done(self.tests.take().unwrap_or_default()))
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        launch: &Launch,
    ) -> (Invocation, Box<dyn Parser>) {
        let results = launch.scratch.file("json");
        // Under Bazel the file's name would be taken as relative to another folder.
        let mut command =
            self.by_hand(listing, wanted).env(RESULTS_FILE, &results).unset(&["BAZEL_TEST"]);
        match launch.card {
            Some(number) if self.pins_by_index => command = self.on_device(command, number),
            Some(_) if self.may_pin => command = command.unset(&[DEVICE_INDEX]),
            _ => {}
        }
        (command.into(), Box::new(Output::new(names(listing, wanted), results)))
    }

    /// The harness takes its settings from the end of the command line, so the names go first.
    fn by_hand(&self, listing: &[Listed], wanted: &[usize]) -> Command {
        let mut command = self.without_arguments().args(names(listing, wanted));
        let has_a_platform =
            self.base.args.iter().any(|arg| arg.to_string_lossy().starts_with("pid"));
        // The platform is the last setting that it looks for, so all before that are names.
        if names(listing, wanted).last().is_some_and(looks_like_a_setting) && !has_a_platform {
            let platform = self.base.variable("CL_PLATFORM_INDEX").unwrap_or("0".into());
            command = command.arg(format!("pid{}", platform.display()));
        }
        command.args(&self.base.args)
    }

    fn room_for_names(&self) -> usize {
        // Tests on several threads would mix their lines.
        if self.base.has_flag("--num-worker-threads") {
            return 0;
        }
        argument_room(&self.base.program, &self.base.args)
    }
}

fn looks_like_a_setting(name: &str) -> bool {
    ["randomize", "cpu", "gpu", "accelerator", "custom"].contains(&name)
        || ["id", "pid", "CL_DEVICE_TYPE_"].iter().any(|start| name.starts_with(start))
        || name.parse::<i64>().is_ok()
}
