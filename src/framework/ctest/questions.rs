//! Asking `ctest` what a tree holds.
//!
//! Its listing leaves out much that decides a result: the variables that the tree's files set, the
//! resource spec, the commands of `CTestCustom.cmake`, and the command of any test whose program is
//! missing. Version 3.25 also runs those commands when it lists. So `ctest` is given a tree of ours,
//! which includes the real one and reports on it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::arguments::{self, LABEL_FLAGS, SPEC_FLAG, value_of, with_absolute_files, without};
use super::listing::JsonEntry;
use super::scripts::{self, MARKER, OUR_CUSTOM_FILE, OUR_TEST_FILE, READ_CUSTOM_FILE};
use crate::framework::{Invocation, Reply};
use crate::process::{Command, Environment, Exit, Scratch};

pub const TEST_FILE: &str = "CTestTestfile.cmake";
const CUSTOM_FILES: [&str; 2] = ["CTestCustom.cmake", "CTestCustom.ctest"];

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
    if arguments::needing_the_real_folder(ctest).is_some() {
        let Some(reply) = replies.next() else {
            return Ok(Step::Ask(ctest.clone().arg("--show-only=json-v1").into()));
        };
        return Ok(Step::Done(TreeReport { entries: entries(reply)?, ..tree_report }));
    }

    // `ctest` would list nothing if the spec were faulty, and not say why.
    let args = without(&args, &[SPEC_FLAG]);
    let mut ctest = ctest.without_args();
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
    Ok(Invocation::from(command).reading(path, scripts::complete(script)).reporting_to(report))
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
        entry.recover_unlisted_properties();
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
