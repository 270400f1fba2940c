//! `--changed`: running only what a change can affect.

use serde_json::json;

use crate::support::Project;

const CONFIG: &str = "
ignore-paths: ['docs/**', '**/*.md']
runners: { cpu_linux: }
defaults: { kind: command }
suites:
  sanity: { tests: { boots: 'true' }, paths: [sanity], job: { first: true } }
  blas: { tests: { gemm: 'true' }, paths: ['libs/blas/**'] }
  solver: { tests: { lu: 'true' }, paths: [libs/solver], uses: blas }
  dnn: { tests: { conv: 'true' }, paths: [libs/dnn], uses: [solver, dnn] }
  fft: { kind: catch2, binaries: bin/fft, manifests: lists/fft, paths: ['libs/fft/*.cpp'] }
";
const ALL: &str = "blas dnn fft sanity solver";

fn project(config: &str) -> Project {
    let project = Project::new();
    project.write("wavegate.yml", config).write("lists/fft/unit.yaml", "unit:\n  pass:\n");
    project.fixture("catch2", "bin/fft", &["pass"]);
    for file in ["libs/blas/gemm.cpp", "libs/fft/radix.cpp", "docs/guide.txt"] {
        project.write(file, file);
    }
    project.commit();
    project.git("checkout -qb topic");
    project
}

#[track_caller]
fn selected(project: &Project, args: &str) -> String {
    let plan = project.run(&format!("plan --changed main --format json {args}")).exits(0).json();
    let tests = plan["shards"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|shard| shard["tests"].as_array().unwrap());
    let mut suites = Vec::from_iter(tests.map(|test| test["suite"].as_str().unwrap()));
    suites.sort_unstable();
    suites.join(" ")
}

#[test]
fn each_kind_of_file_selects_what_it_can_affect() {
    for (file, expected) in [
        ("libs/blas/deep/new.cpp", "blas dnn sanity solver"),
        ("libs/solver/lu ü.cpp", "dnn sanity solver"),
        ("libs/dnn/README.md", "dnn sanity"),
        ("libs/fft/radix.cpp", "fft sanity"),
        ("lists/fft/more.yaml", "fft sanity"),
        ("lists/definitions.yaml", "fft sanity"),
        ("sanity/boots.py", "sanity"),
        ("docs/guide.txt", ""),
        ("README.md", ""),
        ("libs/fft/deep/twiddle.cpp", ALL),
        ("CMakeLists.txt", ALL),
        (".github/README.md", ALL),
    ] {
        let project = project(CONFIG);
        project
            .write(file, if file.contains("definitions") { "definitions:\n" } else { "more:\n" });
        assert_eq!(selected(&project, ""), expected, "{file}, in the work tree");
        project.commit();
        assert_eq!(selected(&project, ""), expected, "{file}, committed");
    }
}

#[test]
fn the_config_selects_everything_whatever_the_globs_say() {
    let config = CONFIG.replace("'docs/**'", "'*.yml'");
    let project = project(&config);
    project.write("wavegate.yml", config + "# a remark\n");
    assert_eq!(selected(&project, ""), ALL);
}

#[test]
fn a_suite_without_paths_runs_unless_every_file_is_ignored() {
    let project = project(&format!("{CONFIG}  any: {{ tests: {{ t: 'true' }} }}"));
    assert_eq!(selected(&project, ""), "");
    project.write("docs/guide.txt", "new");
    assert_eq!(selected(&project, ""), "");
    project.write("libs/fft/radix.cpp", "new");
    assert_eq!(selected(&project, ""), "any fft sanity");
}

/// The suites selected once `file` has changed, of `one` with these keys and an idle other.
#[track_caller]
fn selected_with(keys: &str, prepare: impl Fn(&Project), file: &str) -> String {
    let project = Project::new();
    let config = format!(
        "ignore-paths: ['docs/**', '*.toml']\nrunners: {{ cpu_linux: }}\nexpected: docs/ci\nsuites:
  one: {{ paths: [one], {keys} }}
  other: {{ kind: command, tests: {{ t: 'true' }}, paths: [other] }}"
    );
    project.write("wavegate.yml", config).write("docs/old.sh", "");
    prepare(&project);
    project.commit();
    project.write(file, "# changed");
    let plan = project.run("plan --changed main --format json").exits(0).json();
    let jobs = plan["jobs"].as_array().unwrap().iter();
    let suites = jobs.flat_map(|job| job["suites"].as_array().unwrap());
    Vec::from_iter(suites.map(|suite| suite["name"].as_str().unwrap())).join(" ")
}

#[test]
fn what_a_suite_runs_or_reads_counts_as_its_paths() {
    let command = |rest: &str| format!("kind: command, tests: {{ t: [./t] }}, {rest}");
    for (keys, file, expected) in [
        ("kind: command, tests: { t: [docs/old.sh] }", "docs/old.sh", "one"),
        ("kind: command, tests: { t: [docs/old.sh] }", "docs/else.sh", ""),
        ("kind: command, tests: { t: ['docs/a b.sh'] }", "docs/a b.sh", "one"),
        ("kind: command, tests: { t: [sh, -c, 'cd . && sh docs/x.sh'] }", "docs/x.sh", "one"),
        ("kind: command, tests: { t: [sh, -c, 'cd . && sh docs/x.sh'] }", "docs/y.sh", ""),
        ("kind: command, tests: { t: ['${CONFIG_DIR}/other/x'] }", "other/x", "one other"),
        ("kind: command, tests: { t: ['docs/${ON_THE_RUNNER}/x'] }", "docs/a/x", "one"),
        (&command("working-directory: docs/in"), "docs/in/Makefile", "one"),
        (&command("setup: [[sh, docs/s.sh]]"), "docs/s.sh", "one"),
        (&command("env: { DATA: 'a:docs/data' }"), "docs/data/in.bin", "one"),
        (&command("overrides: { cpu_linux: { args: [--in=docs/in] } }"), "docs/in", "one"),
        (&command("args: [-Idocs/in]"), "docs/in/a.h", "one"),
        (&command(""), "docs/ci/cpu_linux.txt", "one other"),
        ("kind: pytest, binaries: docs/py/t", "docs/py/t/test_a.py", "one"),
        ("kind: pytest, binaries: docs/py/t", "docs/conftest.py", "one"),
        ("kind: pytest, binaries: docs/py/t", "pyproject.toml", "one"),
        ("kind: pytest, binaries: docs/py/t", "docs/py/u/conftest.py", ""),
    ] {
        assert_eq!(selected_with(keys, |_| {}, file), expected, "{keys} on {file}");
    }
    let categories = "test_categories: { quick: { test_patterns: ['*'], test_yaml: smoke.yaml } }";
    let write = |project: &Project| _ = project.write("c.yaml", categories);
    let keys = "kind: gtest, binaries: build/t, manifests: c.yaml";
    assert_eq!(selected_with(keys, write, "docs/data/smoke.yaml"), "one");
}

#[test]
#[cfg(unix)]
fn links_are_followed() {
    let keys = "kind: command, tests: { t: 'true' }";
    for (links, file, expected) in [
        ("ln -s ../docs/old.sh one/l", "docs/old.sh", "one"),
        ("ln -s ../docs one/l", "docs/new", "one"),
        ("ln -s ../docs/l one/l; ln -s ../other docs/l", "other/new", "one other"),
        ("ln -s ../docs/old.sh one/l", "docs/new", ""),
        ("ln -s . docs/a; ln -s . docs/b", "docs/new", ""),
    ] {
        let link = |project: &Project| _ = project.shell(&format!("mkdir one; {links}")).exits(0);
        assert_eq!(selected_with(keys, link, file), expected, "{links}");
    }
}

#[test]
fn a_suite_that_uses_one_without_paths_runs_with_it() {
    let project = project(&CONFIG.replace(", paths: ['libs/blas/**']", ""));
    project.write("libs/dnn/conv.cpp", "");
    assert_eq!(selected(&project, ""), "blas dnn sanity solver");
}

#[test]
fn only_our_own_results_are_passed_over() {
    let project = project(CONFIG);
    project.run("run --out libs/dnn/out").exits(0);
    assert_eq!(selected(&project, ""), "");
    project.write("libs/dnn/data/events.jsonl", "{}\n");
    assert_eq!(selected(&project, ""), "dnn sanity");
}

#[test]
fn a_rename_changes_both_paths_and_what_main_did_since_is_no_change() {
    let project = project(CONFIG);
    project.git("checkout -q main");
    project.write("CMakeLists.txt", "").commit();
    project.git("checkout -q topic");
    project.git("mv libs/fft/radix.cpp docs/radix.cpp");
    project.commit();
    assert_eq!(selected(&project, ""), "fft sanity");
}

#[test]
fn a_submodule_changes_all_that_is_inside_it() {
    let config =
        "runners: { cpu_linux: }\ndefaults: { kind: command, tests: { t: 'true' } }\nsuites:
      whole: { paths: ['ext/*'] }
      part: { paths: ['ext/libs/blas/**'] }
      other: { paths: [other] }";
    let project = project(config);
    let commit = project.git("rev-parse HEAD");
    project.git(&format!("update-index --add --cacheinfo 160000,{commit},ext/libs"));
    project.shell("mkdir -p ext/libs").exits(0);
    project.git("commit -qm submodule");
    project.git("config diff.ignoreSubmodules all");
    assert_eq!(selected(&project, ""), "part whole");
}

#[test]
fn globs_start_from_the_configs_folder() {
    let project = project(CONFIG);
    let config = "runners: { cpu_linux: }\ndefaults: { kind: command, tests: { t: 'true' } }\n\
                  suites: { near: { paths: [libs] }, far: { paths: [../libs] } }";
    project.git("checkout -q main");
    project.write("ci/wavegate.yml", config).commit();
    project.write("libs/blas/gemm.cpp", "new");
    assert_eq!(selected(&project, "--config ci/wavegate.yml"), "far");
}

#[test]
fn the_report_and_explain_say_which_file_selected_what() {
    let project = project(CONFIG);
    project.write("libs/solver/lu.cpp", "");
    let report = project.run("run --changed main --format json").exits(0);
    assert_eq!(report.test("gemm")["rule"], "unchanged");
    assert_eq!(report.json()["changes"]["left_out"], json!(["blas", "fft"]));
    project
        .run("report")
        .exits(0)
        .prints("solver: libs/solver/lu.cpp changed\n")
        .prints("dnn: libs/solver/lu.cpp changed, which affects solver")
        .prints("sanity: a first job runs whenever another does")
        .prints("Left out, as the change does not affect them: blas, fft");
    project
        .run("explain conv --changed main")
        .exits(0)
        .prints("selected: libs/solver/lu.cpp changed");
    let left_out = project.run("explain gemm --changed main").exits(0);
    left_out
        .prints("not affected by the change (wavegate.yml:7): no changed file is in its `paths`");
    // The results that have just been written are no change.
    assert_eq!(selected(&project, ""), "dnn sanity solver");
}

#[test]
fn a_change_that_selects_nothing_is_green_and_says_why() {
    let project = project(CONFIG);
    project.write("docs/guide.txt", "new");
    let outcome = project.run("run --changed main").exits(0);
    outcome.prints("every changed file is in ignore-paths").prints("the change affects no suite");
    project.run("report").exits(0).prints("the change affects no suite");
    project.run("plan --changed main --out plan.json").exits(0);
    project.run("report --plan plan.json").exits(0);
}

#[test]
fn a_selection_that_is_empty_for_another_reason_is_still_refused() {
    let project = project(
        &CONFIG.replace("{ kind: command }", "{ kind: command, disabled: [{ tests: '*' }] }"),
    );
    project.run("plan --changed main").exits(2).warns("the plan selects no test");
    project.run("plan --changed mian").exits(2).warns("cannot compare with `mian`");
    Project::with_suites("s: { kind: gtest, binaries: t }").run("plan --changed main").exits(2);
}

#[test]
fn suites_that_are_left_out_have_not_vanished() {
    let project = project(&CONFIG.replace("manifests: lists/fft, ", ""));
    project.run("run").exits(0);
    project.run("history record --history docs/history.db").exits(0);
    project.write("libs/dnn/conv.cpp", "");
    let report = project.run("run --changed main --history docs/history.db --format json").exits(0);
    assert_eq!(report.test("*")["rule"], "unchanged");
    assert_eq!(report.json()["vanished"], json!([]));
}

#[test]
fn mistakes_in_paths_and_uses_are_named() {
    let linted = project(CONFIG).run("lint").exits(0);
    let unmatched = Vec::from_iter(linted.stdout.lines().filter_map(|line| line.split('`').nth(3)));
    assert_eq!(unmatched, ["sanity", "libs/solver", "libs/dnn"]);
    for (setting, message) in [
        ("uses: bals", "unknown suite `bals`"),
        ("paths: ['!docs']", "`!` does not negate"),
        ("paths: ['src/**.cpp']", "as in `src/**/*.cpp`"),
        ("paths: ['*.{c,h}']", "braces do not expand"),
        (r"paths: ['src\gpu']", "separated by `/`"),
        ("overrides: { linux: { paths: [src] } }", "an override cannot hold `paths`"),
    ] {
        let suite = format!("blas: {{ kind: gtest, binaries: t, {setting} }}");
        Project::with_suites(&suite).run("plan").exits(2).warns(message);
    }
}
