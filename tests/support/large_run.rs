//! A run of a realistic size: 2,470 entries on three runners, with 33 failures, 12 flakes, and a
//! runner that is not required and was lost. Its history is in `h.db`.

use super::Project;

const CONFIG: &str = "
runners:
  spare: { platform: nvidia_linux, required: false, shards: 2 }
  mi200: { platform: amd_linux, shards: 2, flavors: [older] }
  mi300: { platform: amd_linux, shards: 3 }
suites:
  hip:
    kind: catch2
    binaries: bin/hip
    manifests: manifests
    isolate: ['once_*']
    disabled: [{ tests: [fail_on_main], targets: [older] }]";
const ENTRIES: usize = 2470;
const GROUPS: usize = 40;

pub fn large_run() -> Project {
    let mut project = Project::with_gpus(&["gfx942"; 2], "", "");
    project.write("wavegate.yml", CONFIG);
    let numbered =
        |stem: &str, count| Vec::from_iter((1..=count).map(|number| format!("{stem}_{number}")));
    let mut tests =
        [numbered("skip", 100), numbered("Unit_hipMemcpy2DAsync_Host2PinnedMemory", 70)].concat();
    tests.extend(["fail_on_main", "Unit_hipMemcpy2DAsync_Host2PinnedMemory"].map(String::from));
    let of_the_change =
        [numbered("gpufault", 5), numbered("fail", 10), numbered("segv", 1), numbered("once", 6)]
            .concat();
    tests.extend(numbered("Unit_hipMalloc", ENTRIES - tests.len() - of_the_change.len()));

    run(&project, &tests);
    project.run("history record --history h.db --commit 1a2b3c4").exits(0);
    project.shell("rm -r wavegate-results").exits(0);
    run(&project, &[tests, of_the_change].concat());
    project.write("event.json", r#"{ "repository": { "default_branch": "main" } }"#);
    project.env("GITHUB_EVENT_PATH", "event.json");
    project
}

fn run(project: &Project, tests: &[String]) {
    project.fixture("catch2", "bin/hip", &Vec::from_iter(tests.iter().map(String::as_str)));
    for group in 0..GROUPS {
        let entries = tests.iter().skip(group).step_by(GROUPS).map(|test| format!("  {test}:\n"));
        project.write(
            &format!("manifests/group{group}.yaml"),
            format!("group{group}:\n{}", String::from_iter(entries)),
        );
    }
    project.run("plan --out plan.json").exits(0);
    for runner in ["mi200", "mi300"] {
        project.shell("rm -f bin/*.seen").exits(0);
        project.run(&format!("run --plan plan.json --runner {runner} --retries 1 --blame-time 0s"));
    }
}
