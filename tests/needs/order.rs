use serde_json::json;

use crate::support::Project;

const CHAIN: &str = "needs: [{ tests: use_*, after: build }, { tests: build, after: fetch }]";
/// In the binary, each comes before what it needs.
const TESTS: [&str; 9] =
    ["use_a", "use_b", "build", "fetch", "free_1", "free_2", "free_3", "free_4", "free_5"];

fn started(project: &Project) -> Vec<String> {
    let names = project.trace().into_iter().map(|traced| traced.name);
    names.filter(|name| !name.starts_with("free")).collect()
}

/// With the tests known only to the binary, and with an entry for each.
fn discovered_and_listed(tests: &[&str], settings: &str) -> [Project; 2] {
    let listed = Project::with_faults("catch2", tests, &format!("manifests: all.yaml, {settings}"));
    listed.write("all.yaml", format!("all: {{ {}: }}", tests.join(":, ")));
    [Project::with_faults("catch2", tests, settings).traced(), listed.traced()]
}

#[test]
fn tied_tests_run_in_order_in_one_shard_and_explain_says_so() {
    for project in discovered_and_listed(&TESTS, CHAIN) {
        let report = project.run("run --shards 4 --jobs 3 --format json").exits(0);
        assert_eq!(report.json()["counts"]["passed"], TESTS.len());
        assert_eq!(started(&project)[..2], ["fetch", "build"]);
        let shard = report.test("fetch")["shard"].as_str().unwrap().to_owned();
        assert!(TESTS[..4].iter().all(|test| report.test(test)["shard"] == shard));

        project.run("explain build --shards 4").exits(0).prints(&format!(
            "runs in shard {shard}; after fetch, in the same shard; before use_a, use_b, in the same shard"
        ));
        let listed = project.run(&format!("list --shard {shard} --format json")).exits(0).stdout;
        assert!(TESTS[..4].iter().all(|test| listed.contains(test)), "{listed}");
    }
}

#[test]
fn selecting_a_test_selects_what_it_comes_after_and_nothing_more() {
    for project in discovered_and_listed(&TESTS, CHAIN) {
        let report = project.run("run --filter use_b --shards 2 --format json").exits(0);
        assert_eq!(started(&project), ["fetch", "build", "use_b"]);
        assert_eq!(report.json()["counts"]["excluded"], TESTS.len() - 3);
        assert_eq!(project.run("list --filter build").exits(0).stdout, "build\nfetch\n");
    }
}

#[test]
fn a_prerequisite_is_selected_from_outside_the_level_or_the_category() {
    let by_level = Project::with_faults(
        "catch2",
        &["use_a", "build"],
        "manifests: all.yaml, needs: [{ tests: use_a, after: build }]",
    );
    by_level.write("all.yaml", "all: { use_a: { level: 0 }, build: { level: 2 } }");
    let by_category = Project::with_faults(
        "gtest",
        &["use_a", "build"],
        "manifests: test_categories.yaml, needs: [{ tests: '*.use_a', after: '*.build' }]",
    );
    by_category.write(
        "test_categories.yaml",
        "test_categories: { quick: { test_patterns: ['*use*'], labels: [quick] } }",
    );
    for (project, flag) in
        [(by_level.traced(), "--level 0"), (by_category.traced(), "--tier quick")]
    {
        project.run(&format!("run {flag}")).exits(0).prints("passed: 2 passed");
        assert_eq!(started(&project), ["build", "use_a"]);
    }
}

#[test]
fn what_comes_after_a_test_that_does_not_pass_is_not_run() {
    for (first, code, fate) in [
        ("fail", 1, "failed"),
        ("segv", 1, "crashed"),
        ("skip", 3, "skipped"),
        ("off", 3, "is left out: disabled (wavegate.yml:2)"),
    ] {
        let settings = format!(
            "disabled: [{{ tests: off }}], needs: [{{ tests: b, after: {first} }}, {{ tests: c, after: b }}]"
        );
        for project in discovered_and_listed(&["c", "b", first, "free"], &settings) {
            let report = project.run("run --format json").exits(code);
            assert_eq!([&report.test("b")["status"], &report.test("c")["status"]], ["not-run"; 2]);
            assert_eq!(report.test("b")["reason"], format!("it comes after {first}, which {fate}"));
            assert_eq!(report.test("c")["reason"], "it comes after b, which did not run");
            assert_eq!(report.test("free")["status"], "passed");
        }
    }
}

#[test]
fn a_pass_opens_the_way_only_once_its_process_has_ended_well() {
    let needs = "flaky: warn, needs: [{ tests: last, after: [a, once] }]";
    let project = Project::with_faults("catch2", &["last", "a", "once"], needs).traced();
    // With this flag a failure stops its process.
    project.run("run --blame-time 0s --max-failures 9").exits(0);
    // The third start of `once` asks whether Catch2's reporter broke it.
    assert_eq!(started(&project), ["a", "once", "once", "once", "a", "last"]);
}

#[test]
fn a_resumed_run_goes_on_after_what_has_passed() {
    let mut project = Project::with_faults("catch2", &TESTS[..4], CHAIN).traced();
    let run = project.env("FAULT_PAUSE_AT", 2).start("run");
    crate::support::wait_until("the second test starts", || project.path("bin/paused").exists());
    run.signal(nix::sys::signal::Signal::SIGINT);
    project.run("run --resume").exits(0).prints("passed: 4 passed");
    assert_eq!(started(&project), ["fetch", "build", "build", "use_a", "use_b"]);
}

#[test]
fn a_cycle_is_refused_with_its_tests_named() {
    let needs = "needs: [{ tests: a, after: b }, { tests: b, after: c }, { tests: c, after: a }]";
    for project in discovered_and_listed(&["a", "b", "c", "free"], needs) {
        project
            .run("plan")
            .exits(2)
            .warns("`after` makes a cycle of a, b, c")
            .warns("wavegate.yml:2");
        project.run("lint").exits(1).prints("`after` makes a cycle of a, b, c");
    }
}

#[test]
fn what_only_the_binary_can_show_to_be_wrong_keeps_the_run_from_green() {
    for (needs, reason, lint) in [
        (
            "{ tests: a*, after: b* }, { tests: b*, after: a* }",
            "`after` makes a cycle of a1, b1",
            1,
        ),
        ("{ tests: a*, after: [b*, tpyo] }", "`after` names `tpyo`, which matches no test", 0),
    ] {
        let project =
            Project::with_faults("catch2", &["a1", "b1", "free"], &format!("needs: [{needs}]"));
        let report = project.run("run --format json").exits(3);
        assert_eq!(
            [&report.test("a1")["status"], &report.test("free")["status"]],
            ["not-run", "passed"]
        );
        assert!(
            report.problems().contains(&format!("{reason} (wavegate.yml:2)")),
            "{}",
            report.problems()
        );
        project.run("lint").exits(lint).prints("wavegate.yml:2");
    }
}

#[test]
fn an_audit_runs_a_prerequisite_without_calling_it_revived() {
    let settings = "disabled: [{ tests: use_a }], needs: [{ tests: use_a, after: build }]";
    for project in discovered_and_listed(&["use_a", "build", "free"], settings) {
        let report = project.run("run --audit").exits(0).prints("use_a passed");
        assert!(!report.stdout.contains("build passed"), "{}", report.stdout);
        assert_eq!(project.run("report --format json").test("build")["prerequisite"], json!(true));
    }
}

#[test]
fn a_prerequisite_from_another_category_keeps_its_arguments_and_exclusions() {
    for (quick, full, reason) in [
        ("extra_args: [--small]", "extra_args: [--small]", None),
        ("extra_args: [--small]", "extra_args: [--big]", Some("other arguments than it needs")),
        ("", "extra_args: [--big]", Some("other arguments than it needs")),
        ("", "exclude_linux: ['*build']", Some("is left out: excluded (test_categories.yaml:1)")),
    ] {
        let settings =
            "manifests: test_categories.yaml, needs: [{ tests: '*.use', after: '*.build' }]";
        let project = Project::with_faults("gtest", &["use", "build"], settings);
        let quick = format!("quick: {{ test_patterns: ['*use'], labels: [quick], {quick} }}");
        let full = format!("full: {{ test_patterns: ['*build'], labels: [full], {full} }}");
        project.write("test_categories.yaml", format!("test_categories: {{ {quick}, {full} }}"));
        match reason {
            Some(reason) => project.run("run --tier quick").exits(3).prints(reason),
            None => project.run("run --tier quick").exits(0).prints("passed: 2 passed"),
        };
    }
}

#[test]
fn an_instance_that_a_tie_takes_to_another_shard_is_not_absent_from_its_own() {
    let settings = "manifests: all.yaml, needs: [{ tests: 'B*int', after: 'A*int' }]";
    let project = Project::with_faults("catch2", &["B - int", "A - int", "C", "D"], settings);
    project.write("all.yaml", "all: { A:, B:, C:, D: }");
    assert_eq!(project.run("run --shard 2/2 --format json").exits(0).statuses(), ["D: passed"]);
    project.run("run --shard 1/2").exits(0);
    project.run("report").exits(0).prints("passed: 4 passed\n");
}

#[test]
fn no_cause_is_sought_by_running_a_test_after_one_that_follows_it() {
    let needs = "flaky: warn, needs: [{ tests: clean, after: '*_use' }]";
    let project =
        Project::with_faults("catch2", &["clean", "poison_use", "victim_use"], needs).traced();
    project.run("run").exits(0).prints("1 flaky");
    assert_eq!(started(&project).last().unwrap(), "clean");
}

#[test]
fn explain_tells_what_may_yet_change_a_need_or_keep_a_test_waiting() {
    let suite = "s: { kind: catch2, binaries: faults, disabled: [{ tests: off }],
                      needs: [{ tests: a, after: off }], overrides: { gfx942: { needs: [{ tests: a, gpus: 2 }] } } }";
    let project = Project::with_gpus(&["gfx942"], "", suite);
    project.fixture("catch2", "faults", &["a", "off", "peers\t[multigpu]"]);
    project
        .run("explain a")
        .exits(0)
        .prints("but off is disabled")
        .prints("but on gfx942 it has the needs of wavegate.yml:3");
    project.run("explain peers").exits(0).prints("needs every GPU");
}
