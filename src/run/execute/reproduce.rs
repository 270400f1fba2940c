//! What to type to run a test again, on its runner or on another machine with the same build.

use std::path::{MAIN_SEPARATOR, Path};

use crate::input::{ARCH, TIER, Variables};
use crate::process::{Command, Piece, ShellLine, Spelt, find_tool, shell_line};
use crate::run::prepare::suite::PreparedSuite;
use crate::run::site::Site;
use crate::run::work::workload::Workload;
use crate::schedule::{Batch, TestId};

const LIST_SEPARATOR: char = if cfg!(windows) { ';' } else { ':' };

/// For these tests in one process, as `batch` ran them. It is typed where the run was started.
pub fn reproduce(
    workload: &Workload,
    site: Site,
    tests: &[TestId],
    batch: Option<&Batch>,
) -> String {
    let devices = batch.map_or(&[][..], |batch| &batch.devices);
    let (suite, binary) = (workload.suite(tests[0]), workload.binary(tests[0]));
    let mut command = binary.framework.by_hand(binary.tests(), &workload.positions(tests));
    command = binary.framework.seed_the_data(command, batch.map_or(0, |batch| batch.seed_offset));
    if let Some(wrapper) = suite.wrapper() {
        command = command.under(&wrapper.command);
    }
    let mut remarks =
        Vec::from_iter(site.runner.image().map(|image| format!("in the container {image}")));
    let demands = workload.demands(tests[0]);
    if !demands.is_unpinned && !demands.takes_gpus_by_spec() && !devices.is_empty() {
        remarks.extend(pinning(suite, devices, site));
    }
    let mut lines = Vec::new();
    for remark in remarks {
        lines.push(format!("# {}", remark.replace(char::is_control, " ")));
    }
    let variables = &suite.resolved.variables;
    let own_lines = suite.resolved.settings.reproduce.iter().flatten();
    lines.extend(own_lines.map(|line| own_line(line, variables)));
    lines.push(last_line(&command.masked(site.secrets), variables));
    lines.join("\n")
}

/// It is no part of the command, since another machine may have no GPU of that number.
fn pinning(suite: &PreparedSuite, devices: &[usize], site: Site) -> Option<String> {
    let pinned = suite.pin(Command::default(), devices, site);
    let mut settings = Vec::new();
    for (name, value) in &pinned.env {
        settings.extend(value.as_ref().map(|value| format!("{name}={}", value.display())));
    }
    if settings.is_empty() { None } else { Some(format!("pinned with {}", settings.join(" "))) }
}

/// One of the suite's `reproduce` lines, whose paths must not be this machine's either.
fn own_line(line: &str, variables: &Variables) -> String {
    // No shell would expand `${PWD}` in those quotes.
    if line.contains('\'') {
        return variables.expand_for_a_shell(line, str::to_owned);
    }
    let here = std::env::current_dir().unwrap_or_default();
    let spell = |piece| match piece {
        Piece::Text(text) => text,
        Piece::Start => "${PWD}".to_owned(),
        Piece::Variable(name) => format!("${{{name}}}"),
    };
    variables.expand_for_a_shell(line, |value| {
        from_the_start(value, &here).into_iter().map(spell).collect()
    })
}

fn last_line(command: &Command, variables: &Variables) -> String {
    let here = std::env::current_dir().unwrap_or_default();
    let dir = command.dir.as_deref().unwrap_or(&here);
    let word = |word: &Path| match word.strip_prefix(dir) {
        Ok(inside) => vec![Piece::Text(format!(".{MAIN_SEPARATOR}{}", inside.display()))],
        Err(_) => from_the_start(&word.to_string_lossy(), &here),
    };
    let mut words = vec![word(as_on_the_path(&command.program, &here, variables))];
    words.extend(command.args.iter().map(|arg| word(arg.as_ref())));

    let mut env = Vec::new();
    for (name, value) in &command.env {
        let Some(value) = value.as_ref().and_then(|value| value.to_str()) else { continue };
        let says_nothing = value.is_empty() && [ARCH, TIER].contains(&name.as_str());
        if !says_nothing {
            env.push((name.as_str(), keeping_what_is_inherited(name, value, &here)));
        }
    }
    let dir = if dir == here { None } else { Some(dir.strip_prefix(&here).unwrap_or(dir)) };
    shell_line(&ShellLine { dir, env, words })
}

/// Just the name of an installed program, which another machine may have elsewhere.
fn as_on_the_path<'p>(program: &'p Path, here: &Path, variables: &Variables) -> &'p Path {
    let Some(name) = program.file_name().and_then(|name| name.to_str()) else { return program };
    let is_on_the_path = variables.get("PATH").is_some_and(|path| {
        std::env::split_paths(&path).any(|folder| Some(&*folder) == program.parent())
    });
    let is_found_first = find_tool(name, variables).is_some_and(|found| found == program);
    if is_on_the_path && is_found_first && !program.starts_with(here) {
        name.as_ref()
    } else {
        program
    }
}

/// `lib:$PATH` in place of a list that ends in the runner's whole `PATH`, and likewise for others.
fn keeping_what_is_inherited(name: &str, value: &str, here: &Path) -> Spelt {
    let inherited = std::env::var(name).unwrap_or_default();
    // A variable such as `ROCM_PATH` that merely has the runner's value must still be given.
    let is_a_list = name.eq_ignore_ascii_case("PATH") || value != inherited;
    if !is_a_list || inherited.is_empty() {
        return from_the_start(value, here);
    }
    let parts = value.split_once(&inherited).filter(|(before, after)| {
        (before.is_empty() || before.ends_with(LIST_SEPARATOR))
            && (after.is_empty() || after.starts_with(LIST_SEPARATOR))
    });
    let Some((before, after)) = parts else {
        return from_the_start(value, here);
    };
    let mut pieces = from_the_start(before, here);
    pieces.push(Piece::Variable(name.to_owned()));
    pieces.extend(from_the_start(after, here));
    pieces.retain(|piece| *piece != Piece::Text(String::new()));
    pieces
}

/// With each path inside `here` spelt from wherever the command is typed.
fn from_the_start(text: &str, here: &Path) -> Spelt {
    // Every path lies inside the root.
    if here.parent().is_none() {
        return vec![Piece::Text(text.to_owned())];
    }
    let mut pieces = Vec::new();
    let mut taken = 0;
    let start = here.to_string_lossy();
    for (at, _) in text.match_indices(&*start) {
        let before = &text[..at];
        let after = &text[at + start.len()..];
        let begins_a_path = before.is_empty() || before.ends_with([LIST_SEPARATOR, '=', ',', ' ']);
        if begins_a_path && (after.is_empty() || after.starts_with(['/', '\\', LIST_SEPARATOR])) {
            pieces.extend((at > taken).then(|| Piece::Text(text[taken..at].to_owned())));
            pieces.push(Piece::Start);
            taken = at + start.len();
        }
    }
    if taken < text.len() || pieces.is_empty() {
        pieces.push(Piece::Text(text[taken..].to_owned()));
    }
    pieces
}
