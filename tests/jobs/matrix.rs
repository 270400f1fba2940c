//! What `job` makes of the plan.

use serde_json::{Value, json};

use super::{configured, ids, rows};
use crate::support::Project;

const CONFIG: &str = "
runners:
  big:
    platform: amd_linux
    shards: 2
    container: { image: base, options: --ipc host }
    matrix: { pool: a }
  win: { platform: amd_windows, required: false }
defaults: { kind: gtest, binaries: t }
suites:
  plain: {}
  blas: { job: { shards: 2, timeout: 90s, matrix: { fetch: --blas } } }
  solver: { job: { name: blas, gpus: 2, runs-on: eight } }
  sanity:
    job: { first: true, required: false, container: { extra-options: --privileged } }
";

fn project() -> Project {
    configured(CONFIG)
}

#[test]
fn a_named_jobs_rows_add_its_keys_to_the_runners() {
    let expected = "big-sanity-1of1 big-1of2 big-2of2 big-blas-1of2 big-blas-2of2";
    assert_eq!(ids(&project(), "--runner big"), expected);
    let rows = rows(&project(), "");
    let container = json!({ "image": "base", "options": "--ipc host" });
    let plain = json!({ "id": "big-1of2", "runner": "big", "platform": "amd_linux", "shard": "1/2",
        "runs-on": ["self-hosted", "big"], "required": true, "container": container, "pool": "a" });
    let blas = json!({ "id": "big-blas-1of2", "runner": "big", "platform": "amd_linux", "shard": "1/2",
        "runs-on": "eight", "required": true, "container": container, "pool": "a",
        "job": "blas", "first": false, "timeout-minutes": 2, "fetch": "--blas" });
    assert_eq!([&rows[1], &rows[3]], [&plain, &blas]);
    assert_eq!([&rows[0]["first"], &rows[0]["required"]], [true, false]);
    assert_eq!(rows[0]["container"]["options"], "--ipc host --privileged");
    assert_eq!((&rows[5]["id"], rows[5].get("container")), (&json!("win-sanity-1of1"), None));
}

#[test]
fn a_job_keeps_the_keys_of_a_suite_that_is_not_selected() {
    let rows = rows(&project(), "--runner 'b*' --suite 'sol*'");
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| &row["id"])),
        ["big-blas-1of2", "big-blas-2of2"]
    );
    project().run("plan --suite 'x*'").exits(2).warns("unknown suite `x*`");
}

#[test]
fn a_container_is_merged_replaced_or_removed() {
    for (runners, jobs, expected) in [
        ("base", "{ extra-options: -x }", json!({ "image": "base", "options": "-x" })),
        ("{ image: base, options: -a }", "other", json!({ "image": "other", "options": "-a" })),
        (
            "{ image: base, options: -a }",
            "{ options: -b }",
            json!({ "image": "base", "options": "-b" }),
        ),
        ("base", "false", Value::Null),
        ("null", "{ image: own }", json!({ "image": "own" })),
    ] {
        let project = configured(&format!(
            "runners: {{ amd_linux: {{ container: {runners} }} }}\n\
             suites: {{ s: {{ kind: gtest, binaries: t, job: {{ container: {jobs} }} }} }}"
        ));
        assert_eq!(rows(&project, "")[0]["container"], expected, "{jobs}");
    }
}

#[test]
fn an_empty_job_key_is_enough() {
    for job in ["{}", ""] {
        let project =
            Project::with_suites(&format!("s: {{ kind: gtest, binaries: t, job: {job} }}"));
        assert_eq!(ids(&project, ""), "cpu_linux-s-1of1");
    }
}

#[test]
fn automatic_shards_take_the_runners_shard_time() {
    let tests = "{ a: [sleep, '0.2'], b: [sleep, '0.2'], c: [sleep, '0.2'] }";
    let project = configured(&format!(
        "runners: {{ cpu_linux: {{ shard-time: 10ms }} }}\n\
         suites: {{ s: {{ kind: command, tests: {tests}, job: {{ shards: auto }} }} }}"
    ));
    project.run("run").exits(0);
    project.run("history record --history h.db").exits(0).warns("recorded 3 tests");
    assert_eq!(rows(&project, "--history h.db").len(), 3);
}

#[test]
fn the_table_has_a_line_for_each_job() {
    let table = project().run("plan").exits(0).stdout;
    insta::assert_snapshot!(table[..table.rfind("plan ").unwrap()]);
}

#[test]
fn mistakes_are_named() {
    for (a, b, message) in [
        ("{ name: j, shards: 2 }", "{ name: j, shards: 3 }", "disagree about its `shards`"),
        ("{ matrix: { k: 1 } }", "{ name: a, matrix: { k: 2 } }", "disagree about its `matrix.k`"),
        ("{ container: x }", "{ name: a, container: y }", "disagree about its `container`"),
        ("{ name: J }", "{ name: j }", "would both have the id"),
        ("{ name: ../x }", "{}", "cannot be used as a name"),
        ("{ matrix: { first: 1 } }", "{}", "already have `first`"),
        ("{ matrix: { shard: 1 } }", "{}", "already has `shard`"),
        ("{ container: { extra_options: x } }", "{}", "did you mean `extra-options`"),
        ("{ container: { extra-options: [-x] } }", "{}", "not one line of text"),
        ("{ container: true }", "{}", "is not a container"),
        ("{ shards: 2, shard-time: 1m }", "{}", "`shard-time` has no effect"),
        ("{ timeout: 30 }", "{}", "is not a duration"),
        ("{ frist: true }", "{}", "did you mean `first`"),
    ] {
        let suites = format!(
            "a: {{ kind: gtest, binaries: t, job: {a} }}, b: {{ kind: gtest, binaries: t, job: {b} }}"
        );
        Project::with_suites(&suites).run("plan").exits(2).warns(message).warns("wavegate.yml:2");
    }
    let by_card = "s: { kind: gtest, binaries: t, overrides: { gfx942: { job: {} } } }";
    configured(&format!("suites: {{ {by_card} }}")).run("plan").exits(2).warns("changes its job");
}
