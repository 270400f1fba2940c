//! The programs of the OpenCL conformance test suite, which share one harness.

mod output;
mod questions;
mod results;

use self::output::Output;
use super::adapter::names;
use super::{
    Descriptor, Framework, Inquiry, Invocation, Launch, Parser, Reply, Setup, Source, program,
};
use crate::model::Listed;
use crate::process::{Command, Scratch, argument_room};

pub const DESCRIPTOR: Descriptor = Descriptor {
    name: "opencl-cts",
    keys: &["binaries", "working-directory"],
    source: Source::Programs { signatures: &[RESULTS_FILE] },
    lists_on_one_gpu: true,
    could_list: |name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'),
    adapter: |setup| Ok(Box::new(Cts::new(setup))),
    ..Descriptor::USUAL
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
    asked: Option<Question>,
}

enum Question {
    List,
    Help,
    /// How many it sees. This comes last, once its tests are known.
    Devices {
        tests: Vec<Listed>,
    },
}

impl Cts {
    fn new(setup: Setup) -> Self {
        let may_pin = setup.has_gpus && setup.base.own_variable(DEVICE_INDEX).is_none();
        let mut base = setup.base;
        // Its default is the first platform's default device, which may be the CPU.
        if setup.has_gpus && base.own_variable(DEVICE_TYPE).is_none() {
            base = base.env(DEVICE_TYPE, "gpu");
        }
        Self { base, may_pin, pins_by_index: false, asked: None }
    }

    fn ask(&mut self, question: Question) -> Inquiry {
        let command = match &question {
            Question::List => self.base.without_args().arg("--list"),
            Question::Help => self.base.without_args().arg("--help"),
            Question::Devices { .. } => {
                let command = self.base.without_args().arg(questions::NO_TEST);
                command.env(DEVICE_INDEX, questions::NO_DEVICE.to_string())
            }
        };
        self.asked = Some(question);
        Inquiry::Ask(command.into())
    }
}

impl Framework for Cts {
    fn list(&mut self, replies: &[Reply], _: &Scratch) -> Result<Inquiry, String> {
        let (Some(asked), Some(Reply { answer, .. })) = (self.asked.take(), replies.last()) else {
            // An older program would take `--list` for a test's name, and start the driver to say so.
            let has_list = program::may_hold(&self.base.program, &["--list"]);
            return Ok(self.ask(if has_list { Question::List } else { Question::Help }));
        };
        match (asked, questions::tests(answer)) {
            (Question::Devices { tests }, _) => {
                self.pins_by_index = questions::device_count(answer) > Some(1);
                Ok(Inquiry::Done(tests))
            }
            (_, Some(tests)) if self.may_pin => Ok(self.ask(Question::Devices { tests })),
            (_, Some(tests)) => Ok(Inquiry::Done(tests)),
            (Question::List, None) => Ok(self.ask(Question::Help)),
            (Question::Help, None) => {
                Err(format!("it gave no test names, and {}", answer.complaint()))
            }
        }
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
            Some(number) if self.pins_by_index => {
                command = command.env(DEVICE_INDEX, number.to_string())
            }
            Some(_) if self.may_pin => command = command.unset(&[DEVICE_INDEX]),
            _ => {}
        }
        (command.into(), Box::new(Output::new(names(listing, wanted), results)))
    }

    /// The harness takes its settings from the end of the command line, so the names go first.
    fn by_hand(&self, listing: &[Listed], wanted: &[usize]) -> Command {
        let mut command = self.base.without_args().args(names(listing, wanted));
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
    ["all", "randomize", "cpu", "gpu", "accelerator", "custom"].contains(&name)
        || ["id", "pid", "CL_DEVICE_TYPE_"].iter().any(|start| name.starts_with(start))
        || name.parse::<i64>().is_ok()
}
