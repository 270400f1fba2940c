//! The guide and the README show real output.
//!
//! Each `$ command` of a page's `console` blocks is typed, in order, and must print the lines below
//! it. `...` stands for any lines, and a command that fails is marked `# exits N`. A `yaml` block
//! that begins `# wavegate.yml` is saved as that file.

use std::os::unix::fs::symlink;
use std::sync::LazyLock;
use std::{env, fs};

use regex::Regex;

use crate::support::{Project, code_blocks, repository};

const ANY_LINES: &str = "...";

#[test]
fn the_guide_shows_what_its_commands_print() {
    let project = with_the_guides_project();
    assert!(follow("docs/guide.md", &project) > 15);
}

#[test]
fn the_readme_shows_what_its_commands_print() {
    let project = with_the_guides_project();
    let breaks_a_test = "sed -i 's/{scale, x, y}/{scale, y, x}/' vectors.hpp";
    let build = "cmake -S . -B build; cmake --build build";
    project.shell(&format!("cd guide; {breaks_a_test}; {build}")).exits(0);
    assert!(follow("README.md", &project) > 1);
}

#[test]
fn only_what_varies_between_runs_may_differ() {
    let agrees = |shown, printed| is_shown(&steady_lines(shown), &steady_lines(printed));
    assert!(agrees("passed 0.169s a\n...\n3 passed", "passed  12.001s a\nb\nc\n3 passed"));
    assert!(agrees("at /home/me/guide/a.cpp:14", "at /tmp/x/guide/a.cpp:14"));
    assert!(!agrees("at /home/me/guide/a.cpp:14", "at /tmp/x/guide/a.cpp:13"));
    assert!(!agrees("...\n3 passed", "2 passed"));
    assert!(!agrees("3 passed", "a warning\n3 passed"));
    assert!(!agrees("a\n...", "b\na"));
}

fn with_the_guides_project() -> Project {
    let mut project = Project::new();
    let examples = repository().join("examples");
    project.shell(&format!("cp -r {examples:?}/guide {examples:?}/common .; mkdir path")).exits(0);
    // The pages show a machine without a GPU, so this one's tools for finding them are left out.
    let finds_gpus = ["hipInfo", "nvidia-smi", "rocm_agent_enumerator", "rocminfo"];
    symlink(env!("CARGO_BIN_EXE_wavegate"), project.path("path/wavegate")).unwrap();
    for folder in env::split_paths(&env::var_os("PATH").unwrap()) {
        for program in fs::read_dir(folder).into_iter().flatten().flatten() {
            let link = project.path("path").join(program.file_name());
            if !link.is_symlink() && !finds_gpus.iter().any(|tool| link.ends_with(tool)) {
                symlink(program.path(), link).unwrap();
            }
        }
    }
    project.env("PATH", project.path("path").display());
    project
}

/// Returns the number of commands.
fn follow(page: &str, project: &Project) -> usize {
    let mut commands = 0;
    for block in code_blocks(&fs::read_to_string(repository().join(page)).unwrap()) {
        if block.text.starts_with("# wavegate.yml") {
            project.write("guide/wavegate.yml", &block.text);
        } else if block.language == "console" {
            for step in format!("\n{}", block.text).split("\n$ ").skip(1) {
                let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
                check(command, shown, project);
                commands += 1;
            }
        }
    }
    commands
}

fn check(command: &str, shown: &str, project: &Project) {
    let code = command.split_once("# exits ").map_or(0, |(_, code)| code.parse().unwrap());
    let printed = project.shell(&format!("exec 2>&1; cd guide; {command}")).exits(code).stdout;
    assert!(
        is_shown(&steady_lines(shown), &steady_lines(&printed)),
        "`{command}` printed:\n{printed}\nand the page shows:\n{shown}"
    );
}

/// Without what differs between runs and machines: measurements, and the columns that they shift;
/// ids; and the folders and versions of files.
fn steady_lines(text: &str) -> Vec<String> {
    static VARYING: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"[\d.]+ ?([mµun]?s\b|%)|\b[0-9a-f]{16}\b| /\S*/|\.so[\d.]*").unwrap()
    });
    let steady =
        |line| Vec::from_iter(VARYING.replace_all(line, " # ").split_whitespace()).join(" ");
    text.trim_end().lines().map(steady).collect()
}

fn is_shown(shown: &[String], printed: &[String]) -> bool {
    match shown.split_first() {
        None => printed.is_empty(),
        Some((first, rest)) if first == ANY_LINES => {
            (0..=printed.len()).any(|skipped| is_shown(rest, &printed[skipped..]))
        }
        Some((first, rest)) => printed.first() == Some(first) && is_shown(rest, &printed[1..]),
    }
}
