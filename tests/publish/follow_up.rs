//! The `workflow_run` follow-up, which trusts nothing that a fork uploaded.

use std::collections::BTreeSet;
use std::io::{Cursor, Write};
use std::path::Path;

use serde_json::json;
use walkdir::WalkDir;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use super::workflow::{HEAD, OTHER_COMMIT, PLAN, PULL, RUN, Workflow, assert_has};
use crate::support::github::{Artifact, Fault, Pull};
use crate::support::words;

const FORK: &str = "contributor/gpu";
const JOURNAL: &str = "wavegate-results/cpu_linux/events.jsonl";
const RESULTS: &str = "wavegate@results@cpu_linux-1of1@1";

fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in files {
        zip.start_file(*name, SimpleFileOptions::default()).unwrap();
        zip.write_all(content.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// The files in a folder, as GitHub serves an artifact of it.
pub fn zip_of_folder(folder: &Path) -> Vec<u8> {
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).into_iter().flatten().filter(|entry| entry.path().is_file()) {
        let name = entry.path().strip_prefix(folder).unwrap().display().to_string();
        files.push((name, std::fs::read_to_string(entry.path()).unwrap()));
    }
    zip(&Vec::from_iter(files.iter().map(|(name, text)| (&**name, &**text))))
}

pub fn ended(workflow: &Workflow, commit: &str, run: u64, conclusion: &str) {
    workflow.event(&json!({ "workflow_run": {
        "id": run, "run_attempt": 1, "head_sha": commit, "head_branch": "topic",
        "head_repository": { "full_name": FORK }, "conclusion": conclusion, "pull_requests": [],
    } }));
}

/// A fork's run has uploaded its plan and then its results, and the follow-up is about to start.
pub fn uploaded(failures: u32) -> Workflow {
    let mut workflow = Workflow::with_failures(failures);
    let [plan, journal] = [PLAN, JOURNAL].map(|file| workflow.project.read(file));
    workflow.github.state().artifacts = vec![
        Artifact::new(RUN, HEAD, "wavegate@plan@1", zip(&[("plan.json", &plan)])),
        Artifact::new(RUN, HEAD, RESULTS, zip(&[("shard/events.jsonl", &journal)])),
    ];
    workflow.github.state().pulls[0].head_repository = FORK.into();
    workflow.project.env("GITHUB_EVENT_NAME", "workflow_run").env("GITHUB_RUN_ID", RUN + 50);
    ended(&workflow, HEAD, RUN, "success");
    workflow
}

#[test]
fn it_posts_on_the_pull_request_whose_head_was_tested() {
    let workflow = uploaded(1);
    workflow.forget_results();
    let decoy = |number, commit, fork: &str| Pull {
        head_repository: fork.into(),
        ..Pull::new(number, commit)
    };
    workflow.github.state().pulls.extend([
        decoy(8, HEAD, "contributor/other"),
        decoy(9, OTHER_COMMIT, FORK),
        Pull { open: false, ..decoy(10, HEAD, FORK) },
    ]);
    workflow.github.state().artifacts.push(Artifact::new(RUN, HEAD, "build", zip(&[])));
    workflow.github.inject("GET", "/blobs/", 1, Fault::RetryAfter { status: 503, seconds: 0 });
    workflow.publish("--follow-up").exits(1);

    assert_eq!(workflow.check().head_sha, HEAD);
    assert_has(&workflow.comment(), "- `Unit_1` on");
    assert_has(&workflow.comment(), &format!("/actions/runs/{RUN})"));
    assert_eq!(workflow.github.state().comments[0].pull, PULL);
    let blobs = workflow.github.requests_to("GET", "/blobs/");
    let paths = BTreeSet::from_iter(blobs.iter().map(|blob| &*blob.path));
    assert_eq!((blobs.len(), paths), (3, ["/blobs/1", "/blobs/2"].into()));
    assert!(blobs.iter().all(|request| !request.headers.contains_key("authorization")));
}

#[test]
fn the_copies_of_the_plan_among_results_are_not_unpacked() {
    let workflow = uploaded(0);
    let files = [("a/plan.json", "damaged"), ("b/events.jsonl", &workflow.project.read(JOURNAL))];
    workflow.github.state().artifacts[1].zip = zip(&files);
    workflow.github.state().artifacts.reverse();
    assert!(!workflow.publish("--follow-up").exits(0).stdout.contains("ignored a plan"));
}

#[test]
fn a_pull_request_that_has_moved_on_gets_no_comment() {
    let workflow = uploaded(0);
    workflow.github.state().pulls[0].head_sha = OTHER_COMMIT.into();
    workflow.publish("--follow-up").exits(0).warns("no open pull request has this commit");
    assert!(workflow.comments().is_empty());
}

#[test]
fn no_path_in_an_archive_is_used() {
    let mut workflow = uploaded(0);
    let (journal, root) = (workflow.project.read(JOURNAL), workflow.project.root().to_owned());
    workflow.project.env("TMPDIR", root.join("deep/tmp").display()).write("deep/tmp/keep", "");
    let absolute = root.join("deep/events.jsonl");
    let names = ["../events.jsonl", "../../events.jsonl", r"..\..\plan.json", "../../x.sh"];
    let files = names.into_iter().chain(absolute.to_str()).map(|name| (name, &*journal));
    workflow.github.state().artifacts[1].zip = zip(&Vec::from_iter(files));
    workflow.publish("--follow-up").exits(0);
    assert_eq!(workflow.project.shell("find deep ! -type d").exits(0).stdout, "deep/tmp/keep\n");
}

#[test]
fn artifacts_of_another_commit_or_run_never_count() {
    for (commit, run, in_actions) in
        [(OTHER_COMMIT, RUN, true), (HEAD, RUN + 1, true), (HEAD, RUN + 1, false)]
    {
        let mut workflow = uploaded(0);
        workflow.project.env("GITHUB_ACTIONS", in_actions);
        workflow.github.state().artifacts.iter_mut().for_each(|artifact| artifact.run_id = run);
        ended(&workflow, commit, run, "success");
        workflow.publish("--follow-up").exits(3).prints("of another commit or run");
        assert_eq!(workflow.check().conclusion.unwrap(), "failure");
    }
}

#[test]
fn an_artifact_cannot_choose_the_checks_name() {
    let workflow = uploaded(0);
    let plan =
        workflow.project.read(PLAN).replace("\"name\":\"wavegate\"", "\"name\":\"security\"");
    assert_has(&plan, "security");
    workflow.github.state().artifacts[0].zip = zip(&[("plan.json", &plan)]);
    workflow.publish("--follow-up").exits(0);
    assert_eq!(workflow.check().name, "wavegate");
}

#[test]
fn an_unusable_artifact_is_named_and_its_shard_is_missing() {
    /// Declares 2 GiB as the file's unpacked size, in the central directory.
    fn inflate(artifact: &mut Artifact) {
        let entry = artifact.zip.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
        artifact.zip[entry + 24..][..4].copy_from_slice(&(1u32 << 31).to_le_bytes());
    }
    /// Changes the file's checksum there, so that its content no longer matches.
    fn corrupt(artifact: &mut Artifact) {
        let entry = artifact.zip.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
        artifact.zip[entry + 16] ^= 1;
    }
    /// Declares that the file holds one byte.
    fn understate(artifact: &mut Artifact) {
        let entry = artifact.zip.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
        artifact.zip[entry + 24..][..4].copy_from_slice(&1u32.to_le_bytes());
    }
    let spoilers = [
        (inflate as fn(&mut Artifact), "the artifacts unpack past the limit"),
        (corrupt, "events.jsonl cannot be unpacked: Invalid checksum"),
        (understate, "events.jsonl cannot be unpacked: "),
        (|artifact| artifact.expired = true, "it has expired"),
        (|artifact| artifact.claimed_size = Some(5 << 30), "the artifacts are over the limit"),
        (|artifact| artifact.zip = b"no archive".into(), "invalid Zip archive"),
    ];
    for (spoil, why) in spoilers {
        let workflow = uploaded(0);
        spoil(&mut workflow.github.state().artifacts[1]);
        workflow.publish("--follow-up").exits(3);
        assert_has(
            &words(&workflow.comment()),
            &format!("artifact {RESULTS} could not be used: {why}"),
        );
        assert_has(&words(&workflow.comment()), "cpu_linux shard 1/1 is missing");
    }
}

#[test]
fn green_results_of_a_red_run_say_so() {
    let workflow = uploaded(0);
    ended(&workflow, HEAD, RUN, "failure");
    workflow.publish("--follow-up").exits(0);
    assert_has(&workflow.comment(), "their run ended in failure");
}

#[test]
fn it_needs_its_event_and_permission() {
    Workflow::planned().publish("--follow-up").exits(2).warns("not a workflow_run event");
    let workflow = uploaded(0);
    workflow.github.state().actions_forbidden = true;
    workflow.publish("--follow-up").exits(3).warns("cannot list the run's artifacts");
}

#[test]
fn a_run_that_never_started_is_left_alone() {
    for (conclusion, why) in [("action_required", "awaits approval"), ("skipped", "was skipped")] {
        let workflow = uploaded(0);
        workflow.github.state().artifacts.clear();
        ended(&workflow, HEAD, RUN, conclusion);
        workflow.publish("--follow-up").exits(0).warns(why);
        assert!(workflow.github.requests().is_empty());
    }
}
