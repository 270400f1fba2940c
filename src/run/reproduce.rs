use std::path::{MAIN_SEPARATOR, Path};

use super::schedule::TestId;
use super::workload::Workload;
use crate::input::{ARCH, TIER};
use crate::process::shell_line;

/// What to type, where the run was started, to run these tests in one process.
pub fn reproduce(workload: &Workload, tests: &[TestId]) -> String {
    let binary = workload.binary(tests[0]);
    let mut command = binary.framework.by_hand(&binary.listing.tests, &workload.positions(tests));
    if let Some(wrapper) = workload.suite(tests[0]).wrapper() {
        command = command.under(&wrapper.command);
    }
    let here = std::env::current_dir().unwrap_or_default();
    let dir = command.dir.as_deref().unwrap_or(&here);

    let mut words = vec![spelt_from(dir, &command.program)];
    words.extend(command.args.iter().map(|arg| spelt_from(dir, arg.as_ref())));
    let mut env = Vec::new();
    for (name, value) in &command.env {
        let Some(value) = value.as_ref().and_then(|value| value.to_str()) else { continue };
        let says_nothing = value.is_empty() && [ARCH, TIER].contains(&name.as_str());
        if !says_nothing {
            env.push((name.as_str(), value));
        }
    }
    let elsewhere = if dir == here { None } else { Some(dir.strip_prefix(&here).unwrap_or(dir)) };
    let mut lines =
        workload.suite(tests[0]).resolved.settings.reproduce.clone().unwrap_or_default();
    lines.push(shell_line(elsewhere, &env, &words));
    lines.join("\n")
}

fn spelt_from(dir: &Path, word: &Path) -> String {
    match word.strip_prefix(dir) {
        Ok(inside) => format!(".{MAIN_SEPARATOR}{}", inside.display()),
        Err(_) => word.to_string_lossy().into_owned(),
    }
}
