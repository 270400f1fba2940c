//! Whether the comment and the terminal answer "was it my change?".

use rusqlite::Connection;

use crate::support::{Project, large_run, words};

#[test]
#[ignore = "slow"]
fn a_large_red_run_leads_with_the_answer_and_tells_each_thing_once() {
    let project = large_run();
    let answer = "failed: 32 new failures, 1 already failing on main, 12 flaky\n";
    let terminal = project.run("report --history h.db").exits(1).stdout;
    assert!(terminal.ends_with(answer), "{terminal}");
    let comment = project.run("report --history h.db --format markdown").exits(1).stdout;
    assert!(comment.starts_with(&format!("### ❌ `wavegate` {answer}")), "{comment}");

    assert!(!comment.contains("may be faulty"), "{comment}");
    assert!(comment.len() < 10_000, "{comment}");

    let headings = Vec::from_iter(comment.lines().filter_map(|line| line.strip_prefix("#### ")));
    assert_eq!(
        headings[..2],
        [
            "11 tests failed at `catch2.cpp:19` (2 runners)",
            "5 tests crashed: GPU memory access fault (2 runners)"
        ]
    );
    let unfolded =
        regex::Regex::new("(?s)<details>.*?</details>").unwrap().replace_all(&comment, "");
    assert!(
        unfolded.contains("Memory access fault by GPU node-2") && !unfolded.contains("SIGABRT")
    );
    assert_eq!(comment.matches("- `gpufault_3` on").count(), 1);
    let lost = "`spare` shard 1/2, shard 2/2 are missing: they left no results, so 2,470 tests did not run (not required)";
    assert!(unfolded.contains(lost), "{comment}");
    for text in [terminal, words(&comment)] {
        assert_eq!(text.matches("no such device").count(), 1);
        assert_eq!(text.matches("left no results").count(), 1);
        assert!(text.contains("100 tests skipped on mi200, mi300: no such device"), "{text}");
    }
}

#[test]
fn a_green_comment_is_short_and_gives_the_wall_time_and_gpu_time() {
    let project = Project::with_gpus(
        &["gfx942"; 2],
        "",
        "s: { kind: gtest, binaries: bin/s, isolate: true }",
    );
    project.fixture("gtest", "bin/s", &["sleep_300_a", "sleep_300_b", "skip"]);
    let report = project.run("run --format json").exits(0).json();
    let [wall, gpu] = ["wall_time_s", "gpu_time_s"].map(|key| report[key].as_f64().unwrap());
    assert!(wall >= 0.3 && gpu >= 0.6 && gpu <= 2.0 * wall, "{wall} {gpu}");

    let comment = project.run("report --format markdown").exits(0).stdout;
    let (unfolded, _) = comment.split_once("<details>").unwrap();
    let expected = format!(
        "### ✅ `wavegate` passed: 2 passed, 1 skipped\n\n{wall:.2}s wall time, {gpu:.2}s GPU time\n\n"
    );
    assert_eq!(unfolded, expected);
    assert_eq!(comment.matches("<details>").count(), 1);
}

#[test]
fn an_abort_is_headed_by_its_last_words_and_shares_a_group_with_its_like() {
    let abort = |words| format!("[sh, -c, 'echo starting; echo {words} >&2; kill -ABRT $$']");
    let project = Project::with_suites(&format!(
        "s: {{ kind: command, tests: {{ a: {}, b: {}, c: {} }} }}",
        abort("queue 3 is full"),
        abort("no such kernel"),
        abort("queue 14 is full"),
    ));
    let outcome = project.run("run").exits(1);
    outcome.prints("2 tests crashed: queue 3 is full\n").prints("1 test crashed: no such kernel\n");
}

#[test]
fn a_test_that_has_doubled_by_a_second_beyond_its_spread_is_listed_and_does_not_gate() {
    let tests = ["sleep_1300_doubled", "sleep_1300_noisy", "sleep_1300_steady", "sleep_50_quick"];
    let project = Project::with_faults("gtest", &tests, "");
    project.run("run --jobs 4").exits(0);
    project.run("history record --history h.db").exits(0);
    let database = Connection::open(project.path("h.db")).unwrap();
    for (name, passes) in
        [("doubled", "[90,100,120]"), ("noisy", "[100,60000,100]"), ("quick", "[1]")]
    {
        let update = "UPDATE tests SET passes_ms = ? WHERE name LIKE '%' || ?";
        assert_eq!(database.execute(update, [passes, name]), Ok(1));
    }
    let report = project.run("report --history h.db --format json").exits(0).json();
    assert_eq!(report["doubled"].as_array().unwrap().len(), 1, "{:#}", report["doubled"]);
    let terminal = project.run("report --history h.db").exits(0);
    terminal
        .prints("Faults.sleep_1300_doubled on cpu_linux")
        .prints("against 0.10s (0.09s to 0.12s in its last 3 passes)");
}
