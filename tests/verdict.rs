//! Green means that everything planned ran, and nothing failed.

use crate::support::{Outcome, Project};

/// Two binaries in a folder, with a manifest group each.
fn two_groups(settings: &str) -> Project {
    let project = Project::with_suites(&format!(
        "hip: {{ kind: catch2, manifests: groups, binaries: bin, {settings} }}"
    ));
    project
        .write("groups/memory.yaml", "memory: { copy:, fill: }")
        .write("groups/graph.yaml", "graph: { launch: }");
    project.fixture("catch2", "bin/MemoryTest", &["copy", "fill - char", "fill - int"]);
    project.fixture("catch2", "bin/GraphTest", &["launch"]);
    project
}

#[test]
fn helpers_in_a_folder_are_not_run() {
    let project = two_groups("");
    project.script("bin/helper", &format!("touch {:?}", project.path("ran")));
    project.shell("cp /usr/bin/yes bin/yes").exits(0);
    assert_eq!(
        project.run("run --format json").exits(0).statuses(),
        ["copy: passed", "fill - char: passed", "fill - int: passed", "launch: passed"]
    );
    assert!(!project.path("ran").exists());
}

#[test]
fn a_missing_binary_is_never_green() {
    let project = two_groups("");
    project.shell("rm bin/GraphTest").exits(0);
    let outcome =
        project.run("run --format json").exits(3).prints("group graph (1 entry) is in no binary");
    assert_eq!(outcome.test("launch")["status"], "absent");

    // An install's CTest files promise it, even if no manifest does.
    project
        .write("bin/script/GraphTest-1a2b3c4_include.cmake", "")
        .write("bin/script/MemoryTest-1a2b3c4_include.cmake", "");
    let outcome = project.run("run --format json").exits(3).prints("bin/GraphTest is missing");
    assert_eq!(
        [&outcome.test("launch")["status"], &outcome.test("copy")["status"]],
        ["not-run", "passed"]
    );
    project.run("report").exits(3).prints("Running again will not help");
}

#[test]
fn an_install_of_2024_names_its_binaries_in_its_own_way() {
    let project = two_groups("");
    for name in ["MemoryTest_include-1a2b3c4", "GraphTest_include-1a2b3c4", "script/catch_include"]
    {
        project.write(&format!("bin/{name}.cmake"), "");
    }
    project.run("run").exits(0).prints("passed: 4 passed");
    project.shell("rm bin/GraphTest").exits(0);
    project.run("run").exits(3).prints("bin/GraphTest is missing");
}

#[test]
fn too_many_absences_are_told_with_the_lines_that_would_accept_them() {
    let without_two = |settings| {
        let project = two_groups(settings);
        project.fixture("catch2", "bin/MemoryTest", &["copy"]).shell("rm bin/GraphTest").exits(0);
        project.run("run --format json")
    };
    let problems = without_two("").exits(3).problems();
    let lines = "overrides: { cpu_linux: { may-be-absent: [graph], max-absent: 50% } }";
    assert!(problems.contains(&format!("add this to the suite: `{lines}`")), "{problems}");
    without_two(lines).exits(0);
}

#[test]
fn a_binary_that_lost_its_permissions_is_reported() {
    let project = two_groups("may-be-absent: graph");
    project.shell("cp bin/GraphTest copy; mv copy bin/GraphTest; chmod -x bin/GraphTest").exits(0);
    project.run("run").exits(3).prints("GraphTest cannot list its tests");
}

#[test]
fn absences_are_tolerated_only_as_configured() {
    let excused = two_groups("may-be-absent: [graph]");
    excused.shell("rm bin/GraphTest").exits(0);
    excused.run("run").exits(0).prints("passed: 3 passed, 1 absent");
    for (settings, code) in
        [("", 3), ("max-absent: 34%", 0), ("max-absent: 1", 0), ("max-absent: 0", 3)]
    {
        two_groups(settings).fixture("catch2", "bin/MemoryTest", &["copy"]).run("run").exits(code);
    }
}

#[test]
fn unlisted_tests_run_are_ignored_or_fail() {
    for (policy, status, code) in
        [("run", "passed", 0), ("ignore", "excluded", 0), ("fail", "failed", 1)]
    {
        let project = two_groups(&format!("unlisted: {policy}"));
        project.fixture("catch2", "bin/GraphTest", &["launch", "stranger"]);
        let row = project.run("run --format json").exits(code).test("stranger");
        assert_eq!(
            (&row["status"], &row["unlisted"]),
            (&status.into(), &(policy != "ignore").into())
        );
    }
}

#[test]
fn a_suite_in_which_nothing_passed_is_incomplete() {
    for fixture in ["catch2", "gtest"] {
        let project = Project::with_faults(fixture, &["skip_1", "skip_2"], "");
        project.run("run").exits(3).prints("nothing passed: 2 skipped");
        // A shard cannot know that the others were no better.
        project.run("run --shard 1/1").exits(0);
        project.run("report").exits(3);
        project
            .fixture(fixture, "bin/faults", &["pass"])
            .run("run --filter nothing")
            .exits(3)
            .prints("the filter `nothing` matched no test");
        project.fixture(fixture, "bin/faults", &[]).run("run").exits(3);
    }
}

#[test]
fn a_missing_shard_is_named_with_its_tests() {
    let project = Project::with_faults("gtest", &["a", "b", "c", "d", "e", "f"], "");
    project.run("plan --shards 2 --out plan.json").exits(0);
    let ran =
        project.run("run --plan plan.json --shard 1/2 --format json").exits(0).statuses().len();
    assert!((1..6).contains(&ran), "each shard needs a test, and the first has {ran} of 6");
    project.run("report").exits(3).prints("shard 2/2 is missing").prints("Running again can help");
    let counts = &project.run("report --format json").exits(3).json()["counts"];
    assert_eq!([&counts["passed"], &counts["not-run"]], [ran, 6 - ran]);
    project.run("run --plan plan.json --shard 2/2").exits(0);
    project.run("report").exits(0).prints("passed: 6 passed");
    project.run("run --plan plan.json --shard 1/3").exits(2).warns("1/2 to 2/2");
}

#[test]
fn shards_with_different_builds_are_incomplete() {
    let project = Project::with_faults("gtest", &["a", "b", "c"], "");
    project.run("run --shard 1/2").exits(0);
    project.fixture("gtest", "bin/faults", &["a", "b", "c", "d"]).run("run --shard 2/2").exits(0);
    project.run("report").exits(3).prints("listed different tests");
}

#[test]
fn only_the_newest_plan_counts() {
    let project = Project::with_faults("gtest", &["a", "fail"], "");
    project.run("report").exits(3).prints("there are no results in wavegate-results");
    project.run("run --shards 2").exits(1);
    project.run("run --filter Faults.a").exits(0);
    project.run("report").exits(0).prints("ignored 2 journals of another plan");
    project.run("report --plan wavegate-results/cpu_linux-1of2/plan.json").exits(1);
}

#[test]
fn a_runner_that_is_not_required_is_reported_and_never_gates() {
    let project = Project::new();
    project.write(
        "wavegate.yml",
        "runners: { cpu_linux:, spare: { platform: cpu_linux, required: false, env: { CODE: 1 } } }
suites: { plain: { kind: command, tests: { one: [sh, -c, 'exit ${CODE:-0}'] } } }",
    );
    project.run("plan --out plan.json").exits(0);
    project.run("run --plan plan.json").exits(2).warns("several runners fit");
    project.run("run --plan plan.json --runner cpu_linux").exits(0);
    project.run("report").exits(0).prints("spare shard 1/1 is missing");
    project.run("run --plan plan.json --runner spare").exits(1);
    project
        .run("report")
        .exits(0)
        .prints("passed: 1 passed (")
        .prints("one on spare · not required");
}

#[test]
fn bad_input_costs_no_earlier_results_and_other_files_are_never_replaced() {
    let mut project =
        Project::with_suites("plain: { kind: command, tests: { one: [test, '${WORD}'] } }");
    project.write("elsewhere/cpu_linux-1of1/notes.txt", "mine");
    Outcome::from(project.wavegate("run").env("WORD", "set").output().unwrap()).exits(0);
    project.run("run").exits(2).warns("${WORD} is not set");
    project.run("report").exits(0);
    project
        .env("WORD", "set")
        .run("run --out elsewhere")
        .exits(2)
        .warns("holds files that are not results");
    assert_eq!(project.read("elsewhere/cpu_linux-1of1/notes.txt"), "mine");
}

#[test]
#[ignore = "slow"]
fn a_journal_cut_at_any_byte_reads_and_is_never_green() {
    let project = Project::with_suites("plain: { kind: command, tests: { é: [/bin/true] } }");
    project.run("run").exits(0);
    let path = "wavegate-results/cpu_linux-1of1/events.jsonl";
    let journal = project.read(path).into_bytes();
    for length in 0..journal.len() {
        project.write(path, &journal[..length]).run("report").exits(3);
    }
    project.write(path, &journal).run("report").exits(0);
}

#[test]
fn the_text_report() {
    let mut project = two_groups("");
    // A debugger would add its backtrace.
    project.env("PATH", "/nowhere");
    project.fixture(
        "catch2",
        "bin/GraphTest",
        &["launch", "fail", "skip", "poison", "victim", "gpufault"],
    );
    let report = project.run("run").exits(1).stdout;
    // Process numbers and source lines are not what this is about.
    let steady = regex::Regex::new(r"\S*catch2\.cpp:\d+|\d+\.log|\S+ wall time")
        .unwrap()
        .replace_all(&report, "…");
    insta::assert_snapshot!(steady);
}

#[test]
fn what_a_broken_download_leaves_of_a_binary_is_reported() {
    for (remnant, said) in [
        ("ln -s nowhere bin/Other", "is a link to nothing"),
        ("install /dev/null bin/Other", "is damaged"),
    ] {
        let project = two_groups("");
        project.write("bin/empty-marker", "").run("run").exits(0);
        project.shell(remnant).exits(0);
        project.run("run").exits(3).prints(&format!("Other {said}"));
    }
}
