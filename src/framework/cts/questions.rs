//! What a program answers without running a test.

use crate::model::Listed;
use crate::process::{Answer, Exit};

/// Asked for this device, the harness says how many there are. It then never looks at the name.
pub const NO_DEVICE: usize = 9999;
pub const NO_TEST: &str = "no-such-test";

/// A name stands after a tab. `--list` prints nothing else, and `--help` ends with them.
pub fn tests(answer: &Answer) -> Option<Vec<Listed>> {
    let after_help = answer.stdout.rsplit_once("Test names:").map(|(_, names)| names);
    let mut tests = Vec::new();
    for line in after_help.unwrap_or(&answer.stdout).lines().filter(|line| !line.trim().is_empty())
    {
        let name = line.strip_prefix('\t')?.trim();
        tests.push(Listed::named(name));
    }
    (answer.exit == Exit::SUCCESS && !tests.is_empty()).then_some(tests)
}

pub fn device_count(answer: &Answer) -> Option<usize> {
    let (_, rest) = answer.stdout.split_once(">= num_devices (")?;
    rest.split_once(')')?.0.parse().ok()
}
