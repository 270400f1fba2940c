//! What is stored and printed stays small however many tests there are.

use rusqlite::Connection;

use crate::support::Project;

const RECORD: &str = "history record --history h.db";

/// With this many tests that pass and have long names, and then these.
fn large(passing: usize, others: &[&str]) -> Project {
    let padding = "x".repeat(200);
    let names: Vec<String> =
        (0..passing).map(|number| format!("S{}.t{number}_{padding}", number / 100)).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).chain(others.iter().copied()).collect();
    Project::with_faults("gtest", &names, "")
}

#[test]
fn a_long_log_has_failures_and_counts_and_a_short_one_has_every_test() {
    let log =
        large(2000, &["fail_here"]).run("run").exits(1).warns("fail_here").warns("% done").stderr;
    assert!(log.lines().count() < 30 && !log.contains("xxx"), "{log}");
    assert_eq!(large(20, &[]).run("run").exits(0).stderr.matches("passed").count(), 20);
}

#[test]
#[ignore = "slow"]
fn a_plan_places_only_the_longest_tests_and_still_runs_each_once() {
    let project = large(15_000, &["long_a", "long_b", "long_c"]);
    project.run("run").exits(0);
    project.run(RECORD).exits(0);
    let database = Connection::open(project.path("h.db")).unwrap();
    database
        .execute("UPDATE tests SET duration_s = iif(name LIKE '%long%', 1000, 0.1)", [])
        .unwrap();

    let plan =
        project.run("plan --shards 3 --history h.db --out plan.json --format json").exits(0).json();
    assert!(project.read("plan.json").len() < 5 << 19);
    for shard in plan["shards"].as_array().unwrap() {
        assert!((shard["estimate_s"].as_f64().unwrap() - 1500.0).abs() < 2.0, "{shard}");
    }
    project.run("run --plan plan.json").exits(0).prints("passed: 15,003 passed");
}

#[test]
#[ignore = "slow"]
fn the_page_lists_every_failure_and_counts_the_passes_that_it_has_no_room_for() {
    let project = large(30_000, &["fail_last", "skip_last"]);
    project.run("run").exits(1);
    let page = project.run("report --format html").exits(1).stdout;
    assert!(page.len() < 6 << 20 && page.contains("fail_last") && page.contains("skip_last"));

    let (_, rest) = page.split_once(r#"id="data">"#).unwrap();
    let data: serde_json::Value =
        serde_json::from_str(rest.split_once("</script>").unwrap().0).unwrap();
    let [omitted] = &data["omitted"].as_array().unwrap()[..] else { panic!("{}", data["omitted"]) };
    assert_eq!(omitted["status"], "passed");
    assert_eq!(omitted["count"], 30_002 - data["tests"].as_array().unwrap().len());
}

#[test]
#[ignore = "slow"]
fn history_drops_its_oldest_tests_past_a_million_and_says_so() {
    let project = Project::with_faults("gtest", &["a", "b", "c"], "");
    project.run("run").exits(0);
    project.run(RECORD).exits(0);
    let database = Connection::open(project.path("h.db")).unwrap();
    let fill = "
        UPDATE journals SET run = 2;
        DELETE FROM tests;
        WITH RECURSIVE numbers(n) AS (SELECT 1000001 UNION ALL SELECT n + 1 FROM numbers LIMIT 999999)
        INSERT INTO tests SELECT 'r', 's', n, 'p', 1, NULL, 0, 0, iif(n % 500000 = 7, 1, 2), NULL, '[]', NULL
        FROM numbers";
    database.execute_batch(fill).unwrap();

    project.run("run").exits(0);
    project
        .run(RECORD)
        .exits(0)
        .warns("history holds at most 1000000 tests, so it dropped the 2 that ran longest ago");
    let counts = "SELECT count(*), sum(run = 1), sum(run = 3) FROM tests";
    let counts: (i64, i64, i64) = database.query_one(counts, [], |row| row.try_into()).unwrap();
    assert_eq!(counts, (1_000_000, 0, 3));
}

#[test]
#[ignore = "writes 257 MiB"]
fn a_journal_line_of_any_length_is_read_and_a_damaged_one_is_named() {
    let project = Project::with_faults("gtest", &["a", "b"], "");
    project.run("run").exits(0);
    let path = "wavegate-results/cpu_linux-1of1/events.jsonl";
    let journal = project.read(path);
    project.write(
        path,
        journal.replacen(r#""tests":["#, &format!(r#""tests":{}["#, " ".repeat(257 << 20)), 1),
    );
    project.run("report").exits(0).prints("passed: 2 passed");

    project.write(path, journal.replacen(r#"{"machine""#, "oops", 1));
    project.run("report").exits(3).prints("line 2 of its journal is damaged");
}

#[test]
#[ignore = "writes a sparse file of 9 GiB"]
fn an_answer_past_the_limit_is_refused_and_not_cut_short() {
    let project = Project::with_suites("s: { kind: gtest, binaries: huge }");
    project.script("huge", "truncate -s 9G /dev/stdout");
    project
        .run("run")
        .exits(3)
        .prints("huge cannot list its tests: it answered with over 8 GiB, which is the limit");
}
