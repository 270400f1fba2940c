//! `wavegate.yml`, and the flags that stand in for it or override it.

use serde_json::{Value, json};

use super::{configured, listed};
use crate::support::Project;

/// Every key at least once.
const EVERYTHING: &str = r#"
name: nightly
flaky: fail-new
slowdown: fail
runners:
  amd_linux: { runs-on: big-gpu, arch: gfx950, shards: 2, matrix: { tag: "7.0" } }
  amd_windows: { arch: [gfx120X], required: false, env: { SDK: 'D:\sdk' } }
  nvidia_linux:
  checked:
    platform: amd_linux
    container: { image: tools }
    flavors: [asan]
    gpus: 4
    jobs-per-gpu: 2
    health: [probe, --quick]
    shards: auto
    shard-time: 15m
suites:
  api:
    kind: catch2
    manifests: [api.yaml]
    binaries: ${SDK}/tests
    args: [--rng-seed, 1]
    working-directory: ${CONFIG_DIR}
    env: { PATH: "tools:${PATH}" }
    timeout: 5m
    list-timeout: 1m
    isolate: ["*Fork*"]
    serial: true
    levels: [1, 2]
    unlisted: fail
    may-be-absent: [api]
    max-absent: 3
    reproduce: [module load sdk]
    flaky: fail
    slowdown: warn
    slowdown-threshold: 25%
    tiers: { fast: { tags: [fast], levels: 1, groups: api, tests: "*" } }
    disabled:
      - { tests: [Slow], targets: [gfx950], reason: too slow }
    overrides:
      asan: { timeout: 1h }
  perf:
    kind: ocltst
    binaries: ${SDK:-/opt/sdk}/ocltst
    module: oclperf
    platforms: [amd]
  demo:
    kind: command
    skip-code: 77
    tests: { copy: [out/copy, "8"] }
    profile:
      tool: { amd: rocprofv3, nvidia: nsys }
      args: [--stats]
      tests: copy
      rules: rules.json
      unavailable: [gpu_busy]
"#;

fn everything() -> Project {
    let project = Project::new();
    project.write("wavegate.yml", EVERYTHING);
    project.write("api.yaml", "api:\n  Fast: { tags: fast }\n  Slow:\n  Late: *level_4\n");
    project
}

#[test]
fn the_table_counts_each_runner_and_shard() {
    let project = everything();
    let id = project.run("plan --level 1 --format json").exits(0).json()["id"].clone();
    let table = project.run("plan --level 1").exits(0);
    assert_eq!(table.stderr, "");
    insta::assert_snapshot!(table.stdout.replace(id.as_str().unwrap(), "<id>"));
}

#[test]
fn the_matrix_has_a_row_for_each_job() {
    let matrix = everything().run("plan --format matrix").exits(0).json();
    let rows = matrix["include"].as_array().unwrap();
    let ids: Vec<_> = rows.iter().map(|row| row["id"].as_str().unwrap()).collect();
    assert_eq!(
        ids,
        [
            "amd_linux-1of2",
            "amd_linux-2of2",
            "amd_windows-1of1",
            "nvidia_linux-1of1",
            "checked-1of1"
        ]
    );
    let second = json!({
        "id": "amd_linux-2of2", "runner": "amd_linux", "platform": "amd_linux",
        "runs-on": "big-gpu", "shard": "2/2", "required": true, "tag": "7.0",
    });
    assert_eq!(rows[1], second);
    assert_eq!(rows[4]["runs-on"], json!(["self-hosted", "checked"]));
}

#[test]
fn overrides_and_profilers_follow_their_targets() {
    let plan = everything().run("plan --format json").exits(0).json();
    let summary = |runner: &Value| {
        let suites = runner["suites"].as_array().unwrap();
        let [first, last] = [&suites[0], &suites[suites.len() - 1]].map(|suite| &suite["settings"]);
        json!([first["timeout"], first["flaky"], last["flaky"], last["profile"]["tool"]])
    };
    assert_eq!(summary(&plan["jobs"][2]), json!(["5m", "fail", "fail-new", "nsys"]));
    assert_eq!(summary(&plan["jobs"][3]), json!(["1h", "fail", "fail-new", "rocprofv3"]));
}

#[test]
fn the_schema_takes_what_the_reader_takes_and_refuses_a_typo() {
    let schema = Project::new().run("schema").exits(0).json();
    let validator = jsonschema::validator_for(&schema).unwrap();
    let errors = |text: &str| -> Vec<String> {
        let config: Value = serde_saphyr::from_str(text).unwrap();
        validator.iter_errors(&config).map(|error| error.to_string()).collect()
    };
    assert_eq!(errors(EVERYTHING), [""; 0]);
    assert_eq!(errors(&Project::example().read("wavegate.yml")), [""; 0]);
    for (right, wrong) in [("timeout: 5m", "timout: 5m"), ("catch2", "catch"), ("gpus", "gpu")] {
        assert_eq!(errors(&EVERYTHING.replace(right, wrong)).len(), 1, "{wrong}");
    }
}

#[test]
fn each_layer_of_the_environment_sees_those_before_it() {
    let mut project = configured(
        "cpu_linux: { flavors: asan, env: { L: '${L} runner' } }",
        "kind: command, manifests: c.yaml, env: { L: '${L} suite', EMPTY: , N: 1.10 },
          overrides: { asan: { env: { L: '${L} override' } }, windows: { env: { L: no } } },
          tests: { t: [sh, -c, 'echo \"$L|$EMPTY|$N|$0|$1\" > seen', '${NONE:-$HOME}', '${CONFIG_DIR}'] }",
    );
    project.write(
        "c.yaml",
        "test_categories:\nexecution_settings:\n  environment: { L: '${L} manifest' }\n",
    );
    project.env("L", "inherited").run("run").exits(0);
    let layers = "inherited runner manifest suite override";
    assert_eq!(
        project.read("seen"),
        format!("{layers}||1.10|$HOME|{}\n", project.root().display())
    );
}

#[test]
fn an_unset_variable_stops_the_run_and_not_the_plan() {
    let project = Project::with_suites("s: { kind: gtest, binaries: '${SDK}/t' }");
    project.run("plan").exits(0);
    project.run("run").exits(2).warns("${SDK} is not set");
}

#[test]
fn paths_are_relative_to_the_config() {
    let project = Project::with_faults("catch2", &["A"], "manifests: g.yaml");
    project
        .write("g.yaml", "g:\n  A:\n")
        .shell("mkdir ci && mv bin g.yaml wavegate.yml ci")
        .exits(0);
    let report = project.run("run --config ci/wavegate.yml --format json").exits(0);
    assert_eq!(report.statuses(), ["A: passed"]);
}

#[test]
fn flags_override_the_file() {
    let project = everything();
    let flags = "--arch gfx90a --gpus 0 --name other --runs-on 'nvidia_linux=a, b'";
    let plan = project.run(&format!("plan --format json {flags}")).exits(0).json();
    let [amd, nvidia] = [0, 2].map(|index| &plan["jobs"][index]);
    assert_eq!(
        json!([plan["name"], amd["arch"], amd["gpus"], nvidia["arch"], nvidia["runs_on"]]),
        json!(["other", ["gfx90a"], 0, [], ["a", "b"]])
    );
    let args = "--runner amd_linux --suite api";
    assert_eq!(listed(&project, args), ["Fast", "Late"]);
    assert_eq!(listed(&project, &format!("{args} --arch gfx90a")), ["Fast", "Late", "Slow"]);
}

#[test]
fn a_runner_with_everything_off_gets_no_job() {
    let project = configured("amd_linux: , amd_windows: ", "kind: catch2, manifests: g.yaml");
    project.write("g.yaml", "g:\n  A: { disabled: windows }\n");
    project.run("plan").exits(0).prints("amd_windows  no job").prints(": 1 job\n");
    project.run("plan --runner amd_windows").exits(2).warns("or pass --allow-empty");
    let empty = project.run("plan --runner amd_windows --allow-empty --format matrix").exits(0);
    assert_eq!(empty.json(), json!({ "include": [] }));
}

#[test]
fn without_a_config_each_kind_found_is_a_suite_on_the_default_runners() {
    let project = Project::new();
    project.fixture("catch2", "bin/c", &["A", "B"]).fixture("gtest", "bin/g", &["G.x", "G.y"]);
    project.write("m/g.yaml", "# Has no test_patterns.\ng:\n  A:\n  B: { disabled: amd_linux }\n");
    project.write(
        "m/lib/test_categories.yaml",
        "test_categories:\n  all:\n    test_patterns: '*'\n    exclude: G.y\n",
    );

    let matrix = project.run("plan --manifests m --format matrix").exits(0).json();
    let runners = matrix["include"].as_array().unwrap().iter().map(|row| row["runner"].clone());
    assert_eq!(Value::from_iter(runners), json!(["amd_linux", "amd_windows", "nvidia_linux"]));

    let run = |args| project.run(&format!("run {args} --runner amd_linux --gpus 0 --format json"));
    assert_eq!(
        run("--manifests m --binaries bin").exits(0).statuses(),
        ["A: passed", "B: excluded", "G.x: passed", "G.y: excluded"]
    );
    assert_eq!(run("--binaries bin/c").exits(0).statuses(), ["A: passed", "B: passed"]);
    run("--binaries m").exits(2).warns("found no tests of a known kind");
    run("--manifests m").exits(2).warns("add `binaries:` to the suite, or pass --binaries");
}
