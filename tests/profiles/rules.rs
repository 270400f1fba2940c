use std::fs;

use serde_json::{Value, json};

use super::samples::{self, query, rules, sysinfo};
use crate::support::{Outcome, Project};

const FORMATS: [&str; 3] = ["csv", "rocpd.db", "nsys.sqlite"];

fn check(project: &Project, rules: impl ToString, args: &str) -> Outcome {
    project.write("rules.json", rules.to_string());
    project.run(&format!("profile check --rules rules.json {args}"))
}

fn tables(tables: Value) -> Value {
    json!({ "required_tables": tables })
}

#[test]
fn one_rule_file_serves_every_format() {
    let project = samples::project();
    let rules = |launches| {
        tables(json!([
            { "name": "kernels", "required_columns": ["name", "start", "end", "duration", "grid_x"],
              "min_rows": 3, "validation_queries": [
                query("SELECT 0, count(*) AS count FROM {table_name} WHERE name LIKE 'scale%';", launches),
                query("SELECT sum(end - start) FROM kernels WHERE grid_x = 1024", 400),
                query("SELECT sqrt(count(*) + 1) FROM kernels", 2),
                query("SELECT count(*) FROM json_each('[1, 2]') WHERE json_valid('{}')", 2),
            ] },
            { "name_prefix": "memory_cop", "validation_queries": [
                query("SELECT name FROM {table_name} WHERE duration = 70", "MEMORY_COPY_HOST_TO_DEVICE"),
            ] },
        ]))
    };
    for path in FORMATS {
        check(&project, rules(2), path).exits(0).prints(": 0 broken, 9 held, 0 skipped");
        check(&project, rules(5), path).exits(1).prints(
            "broken: As expected: it is not
  query:    SELECT 0, count(*) AS count FROM kernels WHERE name LIKE 'scale%';
  expected: 5
  actual:   2",
        );
    }
}

#[test]
fn a_wrong_shape_is_one_failure_and_spares_the_queries() {
    let project = samples::project();
    let never = [query("SELECT 1", 2)];
    let rules = tables(json!([
        { "name": "kernels", "required_columns": ["Name", "end"], "validation_queries": never },
        { "name_prefix": "rocpd_info_", "min_rows": 2 },
        { "name": "rocpd_metadata", "validation_queries": never },
        { "name_prefix": "nowhere" },
    ]));
    let report = check(&project, rules, "rocpd.db --format json").exits(1).json();
    let line = |failure: &Value| {
        format!("{} {}", failure["description"], failure["actual"]).replace('"', "")
    };
    let failures: Vec<_> =
        report["files"][0]["failures"].as_array().unwrap().iter().map(line).collect();
    assert_eq!(
        failures,
        [
            "columns of kernels no Name",
            "rows of rocpd_info_process_a1 1",
            "rows of rocpd_metadata 0",
            "table nowhere* missing"
        ]
    );
}

#[test]
fn queries_are_skipped_only_for_hardware_that_is_known() {
    let project = samples::project();
    let mut needy = query("SELECT 1", 2);
    let mut picky = query("SELECT 1", 2);
    needy["requires"] = json!("power");
    picky["gpu_category_to_skip"] = json!(["apu", "radeon"]);
    let rules = rules(&[needy, picky]);
    check(&project, &rules, "csv").exits(1).prints(": 2 broken, 2 held, 0 skipped");
    let others = "csv --unavailable temp --gpu-category-to-skip instinct";
    check(&project, &rules, others).exits(1).prints(": 2 broken, 2 held, 0 skipped");
    let these = "csv --unavailable temp,power --gpu-category-to-skip apu";
    check(&project, &rules, these).exits(0).prints(": 0 broken, 2 held, 2 skipped");
}

#[test]
fn queries_cannot_write_or_attach() {
    let project = samples::project();
    let files = || ["rocpd.db", "nsys.sqlite"].map(|file| fs::read(project.path(file)).unwrap());
    let before = files();
    let mut queries = Vec::from(
        [
            "DELETE FROM memory_copies",
            "CREATE TEMP TABLE mine (x)",
            "ATTACH 'made.db' AS made",
            "VACUUM INTO 'made.db'",
            "PRAGMA user_version = 9",
            "SELECT NULL; DELETE FROM memory_copies",
            "SELECT load_extension('./made')",
        ]
        .map(|sql| query(sql, Value::Null)),
    );
    queries.push(query("SELECT count(*) FROM memory_copies", 1));
    for path in FORMATS {
        let outcome = check(&project, rules(&queries), path).exits(1);
        outcome.prints("refused, because a query may only read").prints(": 7 broken, 3 held");
    }
    assert!(!project.path("made.db").exists());
    assert!(files() == before);
}

#[test]
fn an_endless_query_is_stopped_and_the_next_one_runs() {
    let project = samples::project();
    let endless =
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n";
    let rules = rules(&[query(endless, 1), query("SELECT nonsense", 1), query("SELECT 1", 1)]);
    let outcome = check(&project, rules, "rocpd.db --time-limit 200ms").exits(1);
    outcome
        .prints("no answer in 200ms")
        .prints("no such column: nonsense")
        .prints(": 2 broken, 3 held");
}

#[test]
fn a_rule_file_that_checks_less_than_it_seems_to_is_an_error() {
    let project = samples::project();
    let with = |key: &str, value: &str| {
        let mut query = query("SELECT 1", 1);
        query[key] = json!(value);
        rules(&[query])
    };
    for (rules, complaint) in [
        (tables(json!([])).to_string(), "it checks nothing"),
        (tables(json!([{ "name": "kernels", "min_rows": 0 }])).to_string(), "it checks nothing"),
        (tables(json!([{ "min_rows": 2 }])).to_string(), "exactly one of `name` and `name_prefix`"),
        (
            tables(json!([{ "name": "kernels", "min_row": 9 }])).to_string(),
            "did you mean `min_rows`",
        ),
        (with("comparison", "between"), "unknown variant `between`"),
        (with("comparison", "between_inclusive"), "needs `expected_result_max`"),
        ("{}".to_owned(), "missing field `required_tables`"),
    ] {
        check(&project, rules, "csv").exits(2).warns("rules.json").warns(complaint);
    }
    check(&project, with("_comment", "a remark"), "csv").exits(0);
}

#[test]
fn a_damaged_file_does_not_hide_the_others() {
    let project = samples::project();
    project.write("cut.db", &fs::read(project.path("rocpd.db")).unwrap()[..5000]);
    let outcome = check(&project, rules(&[]), "cut.db rocpd.db").exits(2);
    outcome.warns("cut.db: it is damaged or cut short").prints("rocpd.db: 0 broken, 2 held");
}

#[test]
fn sysinfo_is_not_taken_for_an_empty_trace() {
    let project = samples::project();
    project.write("sysinfo.csv", sysinfo(256, "7.0.0"));
    check(&project, rules(&[]), "sysinfo.csv rocpd.db").exits(0);
    check(&project, rules(&[]), "sysinfo.csv").exits(2).warns("holds no trace");
}
