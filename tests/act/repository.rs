//! A git repository with a pull request, for `act` to run workflows on.

use std::collections::BTreeSet;
use std::process::Command;
use std::{env, fs};

use regex::Regex;
use serde_json::Value;
use walkdir::WalkDir;

use crate::support::github::{ACTIONS_TOKEN, GitHub, Pull, REPOSITORY};
use crate::support::words;
use crate::support::{Outcome, Project, PullRequest, repository, tools};

pub const WORKFLOW: &str = ".github/workflows/gpu-tests.yml";
const REUSABLE: [&str; 2] =
    [".github/workflows/wavegate.yml", ".github/workflows/wavegate-runner.yml"];

/// Runs the calling test again with only loopback to reach, because act looks for the
/// network. The stand-in for GitHub must be in that same namespace. It has no terminals, since act
/// would give each step one, and now and then waits for ever for that to close.
pub fn isolated(test: impl FnOnce()) {
    const INSIDE: &str = "WAVEGATE_TEST_ISOLATED";
    if env::var_os(INSIDE).is_some() {
        return test();
    }
    let script = r#"[ "$(id -u)" = 0 ] || user=--map-root-user
        exec unshare $user --net --mount sh -c \
            'mount --bind /dev/null /dev/ptmx; ip link set lo up && exec "$@"' - "$@""#;
    let name = std::thread::current().name().expect("a test's thread has its name").to_owned();
    let mut again = Command::new("sh");
    again.args(["-c", script, "-"]).arg(env::current_exe().unwrap()).env(INSIDE, "1");
    again.args(["--ignored", "--exact", &name]);
    Outcome::from(again.output().unwrap()).exits(0).prints("ok. 1 passed");
}

/// Each as `NAME@REF`, of those that the action and any workflow use.
fn github_actions() -> BTreeSet<String> {
    let used = Regex::new(r"uses: actions/([\w-]+)[\w/]*(@\S+)").unwrap();
    let mut actions = BTreeSet::new();
    for place in ["action.yml", "workflows", "tests/act/released"] {
        for file in WalkDir::new(repository().join(place)).into_iter().flatten() {
            let text = fs::read_to_string(file.path()).unwrap_or_default();
            actions.extend(used.captures_iter(&text).map(|found| found[1].to_owned() + &found[2]));
        }
    }
    actions
}

pub struct Repository {
    pub project: Project,
    /// What act and the stand-ins for actions keep.
    pub scratch: Project,
    pub github: GitHub,
}

impl Repository {
    /// Its workflow has a job for each of `calls` to our own reusable workflow: an id, and inputs.
    pub fn new(project: Project, calls: &[(&str, &str)]) -> Self {
        let job = |(id, inputs): &(&str, &str)| {
            format!("  {id}: {{ uses: ./{}, with: {{ {inputs} }} }}\n", REUSABLE[0])
        };
        let jobs: String = calls.iter().map(job).collect();
        for file in REUSABLE {
            project.write(file, fs::read(repository().join(file)).unwrap());
        }
        project.write(WORKFLOW, format!("on: pull_request\njobs:\n{jobs}"));
        Self::of(project)
    }

    /// With the workflows that `init` writes, and a `cmake` that makes the file `build/built`.
    pub fn initialized(project: Project) -> Self {
        project.run("init").exits(0);
        Self::of(project)
    }

    fn of(project: Project) -> Self {
        project.commit();
        // act copies an action's whole folder, and this repository's holds `target`.
        let scratch = Project::new();
        let source = repository().display();
        let files = "action.yml Cargo.toml Cargo.lock scripts src workflows .github";
        let copy = format!("mkdir action; for it in {files}; do cp -r '{source}'/$it action; done");
        scratch.shell(&copy).exits(0);
        scratch.script("bin/cmake", "mkdir -p build && touch build/built");
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_wavegate"), scratch.path("bin/wavegate"))
            .unwrap();
        Self { project, scratch, github: GitHub::start() }
    }

    pub fn set_workflow(&self, text: &str) {
        self.project.write(WORKFLOW, text);
    }

    pub fn edit(&self, file: &str, old: &str, new: &str) {
        let text = self.project.read(file);
        assert!(text.contains(old), "no `{old}` in {file}");
        self.project.write(file, text.replace(old, new));
    }

    /// Makes a pull request of the edits so far, and runs the workflow with these variables.
    pub fn act(&self, variables: &[&str]) -> Outcome {
        let PullRequest { event, head, merge } = self.project.pull_request();
        self.github.state().pulls.push(Pull::new(7, &head));
        self.act_on("pull_request", &event, &merge, variables)
    }

    pub fn act_on(
        &self,
        trigger: &str,
        event: &Value,
        commit: &str,
        variables: &[&str],
    ) -> Outcome {
        self.scratch.write("event.json", event.to_string());
        let scratch = self.scratch.root().display();
        let mut act = self.project.command(tools().join("bin/act"));
        act.env("PATH", format!("{scratch}/bin:{}", env::var("PATH").unwrap()))
            .env("ACT_DISABLE_VERSION_CHECK", "1")
            // Its jobs share a map of local actions without a lock.
            .env("GOMAXPROCS", "1")
            .env("GODEBUG", "asyncpreemptoff=1")
            .env("DOCKER_HOST", format!("unix://{scratch}/none.sock"))
            .envs(
                ["XDG_CACHE_HOME", "XDG_CONFIG_HOME"].map(|name| (name, self.scratch.path("xdg"))),
            )
            .args([trigger, "-W", WORKFLOW, "-e", &format!("{scratch}/event.json")])
            .args(["-P", "ubuntu-latest=-self-hosted", "-P", "self-hosted=-self-hosted"])
            .args(["--no-cache-server", "--action-offline-mode", "--no-skip-checkout"])
            .args([
                "--container-daemon-socket",
                "-",
                "-s",
                &format!("GITHUB_TOKEN={ACTIONS_TOKEN}"),
            ])
            // The workflows that a release wrote name the first.
            .args(["0.1.0", env!("CARGO_PKG_VERSION")].map(|version| {
                format!("--local-repository=OWNER/wavegate@v{version}={scratch}/action")
            }));
        for action in github_actions() {
            let folder = repository().join("tests/act").join(action.split('@').next().unwrap());
            act.arg(format!("--local-repository=actions/{action}={}", folder.display()));
        }
        let own = [
            format!("STANDIN_ORIGIN={}", self.project.root().display()),
            format!("STANDIN_ACTION={scratch}/action"),
            format!("STANDIN_STORE={scratch}/store"),
            format!("GITHUB_API_URL={}", self.github.api_url()),
            format!("GITHUB_SERVER_URL={}", self.github.server_url()),
            format!("GITHUB_REPOSITORY={REPOSITORY}"),
            format!("SHA_REF={commit}"),
            "GITHUB_RUN_ID=1".to_owned(),
        ];
        for variable in own.iter().map(String::as_str).chain(variables.iter().copied()) {
            act.args(["--env", variable]);
        }
        let outcome = Outcome::from(act.output().unwrap());
        // Shown if the test fails.
        println!("{}", outcome.stdout);
        outcome
    }

    /// Exactly these shards of `name` uploaded a journal in which a test passed. act skips a job
    /// that it cannot place, and still succeeds.
    #[track_caller]
    pub fn assert_ran(&self, name: &str, shards: &[&str]) {
        let journals = format!("store/artifacts/1/{name}@results@*/*/events.jsonl");
        let script = format!(r#"grep -l '"outcome":"passed"' {journals} | cut -d@ -f3"#);
        assert_eq!(Vec::from_iter(self.scratch.shell(&script).stdout.lines()), shards);
    }

    pub fn artifacts(&self) -> Vec<String> {
        self.scratch.shell("ls store/artifacts/1").stdout.lines().map(str::to_owned).collect()
    }

    pub fn uploaded(&self, artifact: &str, file: &str) -> String {
        self.scratch.read(&format!("store/artifacts/1/{artifact}/{file}"))
    }

    #[track_caller]
    pub fn assert_checked(&self, name: &str, conclusion: &str) {
        let state = self.github.state();
        let checks = state.check_runs.iter().filter(|check| check.name == name);
        assert_eq!(
            Vec::from_iter(checks.map(|check| check.conclusion.as_deref())),
            [Some(conclusion)]
        );
    }

    #[track_caller]
    pub fn assert_posted(&self, name: &str, conclusion: &str, text: &str) {
        self.assert_checked(name, conclusion);
        let state = self.github.state();
        let marker = format!("<!-- wavegate {name} ");
        let comments: Vec<_> =
            state.comments.iter().filter(|comment| comment.body.starts_with(&marker)).collect();
        assert!(
            matches!(comments[..], [only] if words(&only.body).contains(text)),
            "{comments:#?}"
        );
    }
}
