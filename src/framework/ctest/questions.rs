//! Asking `ctest` what a tree holds.
//!
//! Its listing leaves out much that decides a result: the variables that the tree's files set, the
//! resource spec, the commands of `CTestCustom.cmake`, and the command of any test whose program is
//! missing. Version 3.25 also runs those commands when it lists. So `ctest` is given a tree of ours,
//! which includes the real one and reports on it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::listing::JsonEntry;
use crate::framework::{Invocation, Reply};
use crate::process::{Command, Environment, Exit, Scratch};

pub const TEST_FILE: &str = "CTestTestfile.cmake";
const CUSTOM_FILES: [&str; 2] = ["CTestCustom.cmake", "CTestCustom.ctest"];

/// Put before each entry's command with our own program, which CTest is sure to find.
const MARKER: &str = "wavegate-entry";

/// With these, `ctest` finds the tree, or its last results, by itself.
const NEED_THE_REAL_FOLDER: [&str; 3] = ["--preset", "--test-dir", "--rerun-failed"];
const SPEC_FLAG: &str = "--resource-spec-file";
const TAKE_A_FILE: [&str; 4] = [SPEC_FLAG, "--tests-from-file", "--exclude-from-file", "-I"];
const LABEL_FLAGS: [&str; 2] = ["-L", "--label-regex"];

/// Appends the environment to the report, as a line.
const REPORT: &str = r#"
function(wavegate_report)
  execute_process(COMMAND "$ENV{WAVEGATE_PROGRAM}" @COMMAND@ OUTPUT_VARIABLE line)
  file(APPEND "$ENV{WAVEGATE_REPORT}" "${line}")
endfunction()
wavegate_report()
"#;

/// A script for `ctest -S`, which reads it in the tree's own folder.
const READ_CUSTOM_FILE: &str = r#"
set(CTEST_RUN_CURRENT_SCRIPT OFF)
include("$ENV{WAVEGATE_FILE}")
set(ENV{WAVEGATE_IGNORED} "${CTEST_CUSTOM_TESTS_IGNORE}")
string(JOIN "\n" commands ${CTEST_CUSTOM_PRE_TEST})
set(ENV{WAVEGATE_PRE_TEST} "${commands}")
string(JOIN "\n" commands ${CTEST_CUSTOM_POST_TEST})
set(ENV{WAVEGATE_POST_TEST} "${commands}")
wavegate_report()
"#;

const OUR_CUSTOM_FILE: &str = r#"set(CTEST_CUSTOM_TESTS_IGNORE "$ENV{WAVEGATE_IGNORED}")"#;

/// Each argument is passed on by its number, since a list would lose empty ones and split others.
const OUR_TEST_FILE: &str = r#"
if(COMMAND cmake_language)
  function(add_test)
    set(words "")
    math(EXPR last "${ARGC} - 1")
    foreach(number RANGE 1 ${last})
      string(APPEND words " \"\${ARGV${number}}\"")
    endforeach()
    cmake_language(EVAL CODE "_add_test(\"\${ARGV0}\" \"\$ENV{WAVEGATE_PROGRAM}\" @MARKER@ ${words})")
  endfunction()
endif()
subdirs("$ENV{WAVEGATE_FILE}")
set(ENV{WAVEGATE_SPEC} "${CTEST_RESOURCE_SPEC_FILE}")
unset(CTEST_RESOURCE_SPEC_FILE)
set(ENV{WAVEGATE_CONFIGURATION} "${CTEST_CONFIGURATION_TYPE}")
set(ENV{WAVEGATE_VERSION} "${CMAKE_VERSION}")
wavegate_report()
"#;

/// All that `ctest` has told of a tree.
#[derive(Default)]
pub struct TreeReport {
    pub entries: Vec<JsonEntry>,
    /// What its files do to the environment of every test.
    pub env: Vec<(String, Option<OsString>)>,
    pub pre_test: Vec<String>,
    pub post_test: Vec<String>,
    pub spec_file: Option<PathBuf>,
    pub configuration: String,
    pub version: String,
}

pub enum Step {
    Ask(Invocation),
    Done(TreeReport),
}

/// `ctest` is that program, in the tree, with the suite's environment and arguments.
pub fn next(ctest: &Command, replies: &[Reply], scratch: &Scratch) -> Result<Step, String> {
    let tree = ctest.dir.as_deref().expect("it is given the tree");
    let args = with_absolute_files(&ctest.args, tree);
    let mut tree_report = TreeReport {
        spec_file: value_of(&args, SPEC_FLAG).map(PathBuf::from),
        ..TreeReport::default()
    };
    let mut replies = replies.iter();
    if NEED_THE_REAL_FOLDER.iter().any(|flag| ctest.has_flag(flag)) {
        let Some(reply) = replies.next() else {
            return Ok(Step::Ask(ctest.clone().arg("--show-only=json-v1").into()));
        };
        return Ok(Step::Done(TreeReport { entries: entries(reply)?, ..tree_report }));
    }

    // `ctest` would list nothing if the spec were faulty, and not say why.
    let args = without(&args, &[SPEC_FLAG]);
    let mut ctest = Command { args: Vec::new(), ..ctest.clone() };
    if let Some(file) = CUSTOM_FILES.iter().map(|name| tree.join(name)).find(|file| file.is_file())
    {
        let Some(reply) = replies.next() else {
            let script = scratch.file("cmake");
            let command = ctest.arg("-S").arg(&script);
            return reporting(command, &file, script, READ_CUSTOM_FILE, scratch).map(Step::Ask);
        };
        let ignored = tree_report.learn_custom_file(reply)?;
        ctest.env.extend(tree_report.env.iter().cloned());
        ctest = ctest.env("WAVEGATE_IGNORED", ignored);
    }

    let Some(reply) = replies.next() else { return listing(ctest.args(args), tree, scratch) };
    tree_report.learn_test_files(reply, tree)?;
    // The placeholder of a binary that was not built has no labels.
    let without_labels = without(&args, &LABEL_FLAGS);
    if without_labels != args {
        let Some(reply) = replies.next() else {
            return listing(ctest.args(without_labels), tree, scratch);
        };
        tree_report.entries.retain(|entry| !entry.is_placeholder());
        tree_report.entries.extend(entries(reply)?.into_iter().filter(JsonEntry::is_placeholder));
    }
    Ok(Step::Done(tree_report))
}

impl TreeReport {
    /// Returns the names to ignore, as a CMake list.
    fn learn_custom_file(&mut self, reply: &Reply) -> Result<String, String> {
        let (before, mut after) = environments(reply)?;
        let lines = |text: String| text.lines().map(str::to_owned).collect();
        self.pre_test = lines(after.take("WAVEGATE_PRE_TEST"));
        self.post_test = lines(after.take("WAVEGATE_POST_TEST"));
        let ignored = after.take("WAVEGATE_IGNORED");
        self.env = after.changes_since(&before);
        Ok(ignored)
    }

    fn learn_test_files(&mut self, reply: &Reply, tree: &Path) -> Result<(), String> {
        self.entries = entries(reply)?;
        let (before, mut after) = environments(reply)?;
        self.configuration = after.take("WAVEGATE_CONFIGURATION");
        self.version = after.take("WAVEGATE_VERSION");
        let spec_file = after.take("WAVEGATE_SPEC");
        if !spec_file.is_empty() {
            self.spec_file.get_or_insert(tree.join(spec_file));
        }
        self.env.extend(after.changes_since(&before));
        Ok(())
    }
}

fn listing(ctest: Command, tree: &Path, scratch: &Scratch) -> Result<Step, String> {
    let folder = scratch.folder();
    let command = Command { dir: Some(folder.clone()), ..ctest }.arg("--show-only=json-v1");
    let invocation = reporting(command, tree, folder.join(TEST_FILE), OUR_TEST_FILE, scratch)?;
    Ok(Step::Ask(invocation.reading(folder.join(CUSTOM_FILES[0]), OUR_CUSTOM_FILE.to_owned())))
}

/// A command that runs `script`, from `path`, on a file or folder of the tree's.
fn reporting(
    command: Command,
    subject: &Path,
    path: PathBuf,
    script: &str,
    scratch: &Scratch,
) -> Result<Invocation, String> {
    let program =
        std::env::current_exe().map_err(|cause| format!("wavegate cannot find itself: {cause}"))?;
    let report = scratch.file("environments");
    let command = command
        .env("WAVEGATE_PROGRAM", program)
        .env("WAVEGATE_REPORT", &report)
        .env("WAVEGATE_FILE", subject);
    let script =
        REPORT.replace("@COMMAND@", Environment::COMMAND) + &script.replace("@MARKER@", MARKER);
    Ok(Invocation::from(command).reading(path, script).reporting_to(report))
}

/// Before and after the tree's files were read.
fn environments(reply: &Reply) -> Result<(Environment, Environment), String> {
    let mut lines = reply.report.lines().filter_map(Environment::from_line);
    match (lines.next(), lines.next()) {
        (Some(before), Some(after)) if reply.answer.exit == Exit::SUCCESS => Ok((before, after)),
        _ => Err(complaint(reply)),
    }
}

fn entries(reply: &Reply) -> Result<Vec<JsonEntry>, String> {
    #[derive(Deserialize)]
    struct Tree {
        tests: Vec<JsonEntry>,
    }

    // The tree's scripts may print before the listing, and after it.
    let stdout = &reply.answer.stdout;
    let start = stdout.rfind("\"backtraceGraph\" :").and_then(|key| stdout[..key].rfind('{'));
    let json = &stdout[start.unwrap_or_default()..];
    let tree = Tree::deserialize(&mut serde_json::Deserializer::from_str(json));
    let mut entries = tree.map_err(|_| complaint(reply))?.tests;
    for entry in &mut entries {
        if entry.command.get(1).is_some_and(|word| word == MARKER) {
            entry.command.drain(..2);
        }
    }
    Ok(entries)
}

/// CMake says what is wrong first, and then by which calls it came there.
fn complaint(reply: &Reply) -> String {
    let answer = &reply.answer;
    let Some(at) = answer.stderr.find("CMake Error") else {
        return format!("ctest {}", answer.complaint());
    };
    let error = answer.stderr[at..].split("Call Stack").next().unwrap_or_default();
    format!("ctest {}: {}", answer.exit, Vec::from_iter(error.split_whitespace()).join(" "))
}

/// `ctest` is no longer in the folder that they are relative to.
fn with_absolute_files(args: &[OsString], tree: &Path) -> Vec<OsString> {
    let mut words: Vec<OsString> = Vec::new();
    for arg in args {
        match arg.to_str().and_then(|arg| arg.split_once('=')) {
            Some((flag, value)) if TAKE_A_FILE.contains(&flag) || LABEL_FLAGS.contains(&flag) => {
                words.extend([flag.into(), value.into()]);
            }
            _ => words.push(arg.clone()),
        }
    }
    for at in 1..words.len() {
        let file = tree.join(&words[at]);
        if TAKE_A_FILE.iter().any(|flag| words[at - 1] == *flag) && file.is_file() {
            words[at] = file.into();
        }
    }
    words
}

fn value_of<'a>(args: &'a [OsString], flag: &str) -> Option<&'a OsString> {
    args.get(args.iter().rposition(|arg| arg == flag)? + 1)
}

/// Without these flags and their values.
fn without(args: &[OsString], flags: &[&str]) -> Vec<OsString> {
    let (mut args, mut kept) = (args.iter(), Vec::new());
    while let Some(arg) = args.next() {
        if flags.iter().any(|flag| arg == flag) {
            args.next();
        } else {
            kept.push(arg.clone());
        }
    }
    kept
}
