//! A command that a test interferes with while it runs.

use std::process::{Child, Stdio};
use std::time::Duration;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::{Outcome, Project};

pub struct Running(Child);

impl Project {
    pub fn start(&self, args: &str) -> Running {
        // These tests may themselves be run under `nohup`.
        let mut command = self.command("/usr/bin/env");
        command.args(["--default-signal=HUP", env!("CARGO_BIN_EXE_wavegate")]);
        command.args(shlex::split(args).unwrap());
        Running(command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap())
    }
}

impl Running {
    pub fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }

    pub fn signal(self, signal: Signal) -> Outcome {
        kill(Pid::from_raw(self.0.id().cast_signed()), signal).unwrap();
        self.finish()
    }

    pub fn finish(self) -> Outcome {
        self.0.wait_with_output().unwrap().into()
    }
}

pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    for _ in 0..12_000 {
        if condition() {
            return;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    panic!("gave up waiting until {what}");
}
