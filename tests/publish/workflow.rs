//! A workflow run on a pull request: a project, its `GITHUB_*` variables, and its own GitHub.

use std::fs;

use serde_json::{Value, json};

use crate::support::github::{CheckRun, GitHub, Pull};
use crate::support::{Outcome, Project};

pub const PULL: u64 = 7;
pub const RUN: u64 = 100;
pub const HEAD: &str = "1111111111111111111111111111111111111111";
pub const OTHER_COMMIT: &str = "2222222222222222222222222222222222222222";
const TEST_MERGE: &str = "3333333333333333333333333333333333333333";
pub const PLAN: &str = "wavegate-results/plan.json";

pub struct Workflow {
    pub project: Project,
    pub github: GitHub,
}

impl Workflow {
    pub fn of(project: Project) -> Self {
        Self::on(GitHub::start(), project)
    }

    pub fn on(github: GitHub, mut project: Project) -> Self {
        github.state().pulls.push(Pull::new(PULL, HEAD));
        for (name, value) in github.env() {
            project.env(name, value);
        }
        let root = project.root().display().to_string();
        project
            .env("GITHUB_ACTIONS", true)
            .env("GITHUB_EVENT_NAME", "pull_request")
            .env("GITHUB_SHA", TEST_MERGE)
            .env("GITHUB_WORKSPACE", &root)
            .env("GITHUB_EVENT_PATH", format!("{root}/event.json"))
            .env("GITHUB_OUTPUT", format!("{root}/outputs"))
            .env("GITHUB_STEP_SUMMARY", format!("{root}/summary.md"));
        let mut workflow = Self { project, github };
        workflow.switch_to(HEAD, RUN, 1);
        workflow
    }

    /// One runner and one Catch2 suite, for `record` to make up results of.
    pub fn planned() -> Self {
        let workflow = Self::of(Project::with_suites("unit: { kind: catch2, binaries: unit }"));
        workflow.plan("");
        workflow
    }

    pub fn with_results(tests: &[Value]) -> Self {
        let workflow = Self::planned();
        workflow.record("cpu_linux", tests);
        workflow
    }

    /// This many failures, each on its own line of a file in the repository.
    pub fn with_failures(count: u32) -> Self {
        let test = |line| failed(&format!("Unit_{line}"), "tests/unit.cpp", line);
        let tests: Vec<_> = (1..=count).map(test).chain([passed("Unit_Fine")]).collect();
        let workflow = Self::with_results(&tests);
        workflow.project.write("tests/unit.cpp", "");
        workflow
    }

    /// Later commands belong to this head commit, run and attempt.
    pub fn switch_to(&mut self, commit: &str, run: u64, attempt: u32) -> &mut Self {
        self.project.env("GITHUB_RUN_ID", run).env("GITHUB_RUN_ATTEMPT", attempt);
        let pull = json!({ "number": PULL, "head": { "sha": commit } });
        self.event(&json!({ "number": PULL, "pull_request": pull }));
        self
    }

    pub fn event(&self, event: &Value) {
        self.project.write("event.json", event.to_string());
    }

    pub fn plan(&self, args: &str) {
        self.project.run(&format!("plan --out {PLAN} {args}")).exits(0);
    }

    pub fn run(&self, args: &str) -> Outcome {
        self.project.run(&format!("run --plan {PLAN} {args}"))
    }

    /// Writes the journal of a runner's only shard, with an attempt at each test.
    pub fn record(&self, runner: &str, tests: &[Value]) {
        let plan: Value = serde_json::from_str(&self.project.read(PLAN)).unwrap();
        let names: Vec<_> = tests.iter().map(|test| json!({ "name": test["name"] })).collect();
        let start = [
            json!({ "started": { "format": 1, "plan": plan["id"], "runner": runner,
                "shard": "1/1", "attempt": 1, "time": 0 } }),
            json!({ "listed": { "suite": "unit", "binary": "unit", "tests": names } }),
            json!({ "scheduled": { "tests": tests.len(), "workers": 1 } }),
        ];
        let attempts = tests.iter().map(|test| format!("{{\"attempt\":{test}}}"));
        let end = json!({ "finished": { "stopped": null } }).to_string();
        let lines = start.iter().map(Value::to_string).chain(attempts).chain([end]);
        let journal: String = lines.map(|line| line + "\n").collect();
        self.project.write(&format!("wavegate-results/{runner}/events.jsonl"), journal);
    }

    /// As a step of its own, with a fresh summary and outputs.
    pub fn publish(&self, args: &str) -> Outcome {
        self.project.write("summary.md", "").write("outputs", "");
        self.project.run(&format!("publish {args}"))
    }

    pub fn forget_results(&self) {
        fs::remove_dir_all(self.project.path("wavegate-results")).unwrap();
    }

    pub fn summary(&self) -> String {
        self.project.read("summary.md")
    }

    #[track_caller]
    pub fn output(&self, name: &str) -> String {
        let (outputs, prefix) = (self.project.read("outputs"), format!("{name}="));
        let value = outputs.lines().rev().find_map(|line| line.strip_prefix(&prefix));
        value.unwrap_or_else(|| panic!("no {name} in:\n{outputs}")).to_owned()
    }

    pub fn comments(&self) -> Vec<String> {
        self.github.state().comments.iter().map(|comment| comment.body.clone()).collect()
    }

    #[track_caller]
    pub fn comment(&self) -> String {
        only(self.comments())
    }

    #[track_caller]
    pub fn check(&self) -> CheckRun {
        only(self.github.state().check_runs.clone())
    }
}

#[track_caller]
fn only<T: std::fmt::Debug>(mut all: Vec<T>) -> T {
    assert_eq!(all.len(), 1, "{all:#?}");
    all.remove(0)
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no `{part}` in:\n{text}");
}

pub fn attempt(name: &str, outcome: &str, detail: Value) -> Value {
    json!({ "suite": "unit", "binary": "unit", "name": name, "outcome": outcome, "at_s": 0,
        "duration_s": 0.1, "process": 1, "worker": 0, "alone": true, "detail": detail })
}

pub fn passed(name: &str) -> Value {
    attempt(name, "passed", Value::Null)
}

pub fn failed(name: &str, file: &str, line: u32) -> Value {
    let location = json!({ "file": file, "line": line });
    attempt(name, "failed", json!({ "message": "REQUIRE( a == b )", "location": location }))
}
