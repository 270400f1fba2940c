//! The gate believes nothing that a journal does not show. Green journals are changed one event at a
//! time, and every change that bears on the promise must turn the verdict from green.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::{HEALTH, Project, for_each_seed};

/// Makes a project whose run is green, and gives the flags for that run.
type Feature = fn(&mut Rng) -> (Project, &'static str);

const FEATURES: [Feature; 12] = [
    repeated,
    plain,
    on_gpus,
    in_shards,
    with_absent_entries,
    broken_by_our_sharing,
    broken_by_our_reporter,
    with_junit,
    with_a_skip_beside_an_excused_case,
    with_excuses,
    with_expected_results,
    with_a_fixture,
];

fn some_passes(random: &mut Rng) -> Vec<&'static str> {
    ["a", "b", "c", "d"][..random.usize(2..=4)].to_vec()
}

fn plain(random: &mut Rng) -> (Project, &'static str) {
    let tests = [some_passes(random), vec!["skip", "off"]].concat();
    let fixture = random.choice(["gtest", "catch2"]).unwrap();
    let project = Project::with_faults(fixture, &tests, "disabled: [{ tests: '*off' }]");
    (project, random.choice(["", "--isolate", "--jobs 2"]).unwrap())
}

fn repeated(random: &mut Rng) -> (Project, &'static str) {
    (Project::with_faults("gtest", &some_passes(random), ""), "--repeat 3")
}

fn on_gpus(random: &mut Rng) -> (Project, &'static str) {
    let suite = "s: { kind: gtest, binaries: bin/unit }";
    let mut project = Project::with_gpus(&["gfx942"; 2], HEALTH, suite);
    let tests = [some_passes(random), vec!["skip", "twogpus"]].concat();
    project.env("HIP_VISIBLE_DEVICES", "0,1").fixture("gtest", "bin/unit", &tests);
    (project, "")
}

fn in_shards(random: &mut Rng) -> (Project, &'static str) {
    let tests = [some_passes(random), vec!["e", "f", "g"]].concat();
    (Project::with_faults("gtest", &tests, ""), "--shards 2")
}

fn with_absent_entries(random: &mut Rng) -> (Project, &'static str) {
    let project = Project::with_gpus(
        &["gfx942"],
        "",
        "s: { kind: catch2, binaries: unit, manifests: all.yaml, max-absent: 1 }",
    );
    let tests = some_passes(random);
    let entries = format!("{}:, gone:, elsewhere: {{ disabled: [gfx942] }}", tests.join(":, "));
    project.write("all.yaml", format!("all: {{ {entries} }}")).fixture("catch2", "unit", &tests);
    (project, "")
}

fn broken_by_our_sharing(_: &mut Rng) -> (Project, &'static str) {
    let project = Project::with_suites("s: { kind: ctest, binaries: ., cases: true }");
    let cases = ["poison", "timid", "victim"];
    let entry = |case| format!("add_test({case} ./unit --gtest_filter=Faults.{case})\n");
    project
        .write("CTestTestfile.cmake", cases.map(entry).concat())
        .fixture("gtest", "unit", &cases);
    (project, "")
}

fn broken_by_our_reporter(random: &mut Rng) -> (Project, &'static str) {
    (Project::with_faults("catch2", &[some_passes(random), vec!["fork"]].concat(), ""), "")
}

fn with_junit(random: &mut Rng) -> (Project, &'static str) {
    let project = Project::with_suites(
        "s: { kind: command, tests: { all: [./unit, '--gtest_output=xml:${WAVEGATE_JUNIT}'] } }",
    );
    project.fixture("gtest", "unit", &[some_passes(random), vec!["skip"]].concat());
    (project, "")
}

fn with_a_skip_beside_an_excused_case(_: &mut Rng) -> (Project, &'static str) {
    let suite = "s: { kind: command, quarantine: [{ tests: quarantined, reason: broken }],
                      tests: { all: [./t, '${WAVEGATE_JUNIT}'] } }";
    let cases = r#"<testcase name="a"/><testcase name="b"><skipped/></testcase>
                   <testcase name="quarantined"><failure/></testcase>"#;
    let project = Project::with_gpus(&["gfx942"], HEALTH, suite);
    project.write("all.xml", format!("<testsuite>{cases}</testsuite>"));
    project.script("t", "cat all.xml > $1");
    (project, "")
}

fn with_excuses(random: &mut Rng) -> (Project, &'static str) {
    let tests = [some_passes(random), vec!["fail_known", "fail_quarantined"]].concat();
    let excuses = "known-failures: warn, quarantine: [{ tests: '*quarantined', reason: broken }]";
    let project = Project::with_faults("gtest", &tests, excuses);
    project.run("run").exits(1);
    project.run("history record --history h.db").exits(0);
    (project, "--history h.db")
}

fn with_expected_results(random: &mut Rng) -> (Project, &'static str) {
    let tests = [some_passes(random), vec!["fail_expected", "skip_expected"]].concat();
    let project = Project::with_gpus(&["gfx942"], HEALTH, "s: { kind: gtest, binaries: bin/t }");
    project.fixture("gtest", "bin/t", &tests);
    project.write("wavegate.yml", project.read("wavegate.yml") + "\nexpected: expected");
    project.run("run").exits(1);
    project.run("accept").exits(0);
    (project, "")
}

fn with_a_fixture(_: &mut Rng) -> (Project, &'static str) {
    let project = Project::with_suites("s: { kind: ctest, binaries: . }");
    let mut tree = String::new();
    for (name, part) in [("up", "SETUP"), ("a", "REQUIRED"), ("d", "REQUIRED"), ("down", "CLEANUP")]
    {
        tree += &format!("add_test({name} true)\n");
        tree += &format!("set_tests_properties({name} PROPERTIES FIXTURES_{part} db)\n");
    }
    project.write("CTestTestfile.cmake", tree);
    (project, "--shards 2")
}

/// One shard's events, each as its name and its body.
#[derive(Clone)]
struct Journal(Vec<(String, Value)>);

impl Journal {
    fn parse(text: &str) -> Self {
        let event =
            |line| serde_json::from_str::<BTreeMap<_, _>>(line).unwrap().pop_first().unwrap();
        Self(text.lines().map(event).collect())
    }

    fn text(&self) -> String {
        self.0.iter().map(|(name, body)| format!("{}\n", json!({ name: body }))).collect()
    }

    /// As the release before wrote it, where the run needs nothing newer.
    fn in_format_2(mut self) -> Option<Self> {
        if self.0.iter().any(|(name, _)| name == "replayed") {
            return None;
        }
        self.0.retain(|(name, _)| !["resolved", "turned-off", "built"].contains(&&**name));
        self.0[0].1["format"] = json!(2);
        Some(self)
    }

    /// The attempts on which their tests' statuses rest.
    fn last_attempts(&self) -> Vec<&Value> {
        let attempts = self.0.iter().filter(|(name, _)| name == "attempt").map(|(_, body)| body);
        let by_test = BTreeMap::from_iter(attempts.map(|body| (body["name"].as_str(), body)));
        by_test.into_values().collect()
    }

    /// Whether the verdict rests on the event.
    fn needs(&self, name: &str, body: &Value) -> bool {
        let last = self.last_attempts();
        let has_a_skip = |attempt: &&&Value| attempt.to_string().contains(r#""outcome":"skipped""#);
        match name {
            "started" | "listed" | "resolved" | "turned-off" | "scheduled" | "finished" => true,
            "replayed" => true,
            "attempt" => last.contains(&body),
            "ended" => last.iter().any(|attempt| attempt["process"] == body["process"]),
            "probed" => (last.iter().filter(has_a_skip))
                .any(|skip| body["processes"].as_array().unwrap().contains(&skip["process"])),
            "blame" => body["cause"] == "reporter",
            _ => false,
        }
    }
}

/// Changes to an event that the verdict rests on, each of which takes away what it showed.
fn alterations(name: &str, body: &Value) -> Vec<Value> {
    let mut changes: Vec<(&str, Value)> = Vec::new();
    match name {
        "started" => changes.extend([("/plan", json!("another")), ("/shard", json!("9/9"))]),
        "listed" if body["tests"] != json!([]) => {
            let mut tests = body["tests"].as_array().unwrap().clone();
            tests.push(json!({ "name": "added" }));
            changes.extend([("/tests", json!(tests)), ("/binary", json!("another"))]);
        }
        "resolved" if body["resolutions"] != json!([]) => {
            let mut excluded = body["resolutions"].clone();
            let mut elsewhere = excluded.clone();
            for position in 0..excluded.as_array().unwrap().len() {
                excluded[position]["disposition"] = json!({ "excluded": { "rule": "filter" } });
                elsewhere[position]["shards"] = json!([9]);
            }
            changes.extend([("/resolutions", excluded), ("/resolutions", elsewhere)]);
            changes.extend([("/nodes/0", json!([])), ("/nodes/0/0", json!(99))]);
        }
        "turned-off" => changes.push(("/entries", json!({}))),
        "scheduled" => changes.push(("/tests", json!(500))),
        "attempt" => {
            changes.extend([("/outcome", json!("not-run")), ("/name", json!("another"))]);
            if !body["name"].as_str().unwrap().ends_with("quarantined") {
                changes.push(("/outcome", json!("crashed")));
            }
            if body["alone"] == false {
                changes.push(("/process", json!(999)));
            } else if body["outcome"] == "passed" {
                changes.push(("/alone", json!(false)));
            }
            changes.push(("/detail/cases/0/outcome", json!("failed")));
            changes.push(("/detail/cases/0/outcome", json!("not-run")));
            if body["name"] == "Faults.fail_expected" {
                changes.extend([("/outcome", json!("passed")), ("/outcome", json!("skipped"))]);
                changes.push(("/devices", json!([])));
            }
            if body["name"] == "Faults.skip_expected" {
                changes.push(("/outcome", json!("passed")));
            }
            if body["name"] == "Faults.fail_known" || body["name"] == "Faults.fail_expected" {
                changes.push(("/detail/checks", json!("another.cpp: ok()")));
            }
        }
        "ended" => {
            changes
                .extend(["badly", "early", "cancelled"].map(|ending| ("/ending", json!(ending))));
        }
        "probed" => changes.extend([("/processes", json!([])), ("/device", json!("9"))]),
        "replayed" => changes.extend([("/outcome", json!("passed")), ("/failed_in", json!(999))]),
        "blame" => changes.push(("/cause", json!("order"))),
        "finished" => changes.push(("/stopped", json!("cancelled"))),
        _ => {}
    }
    let altered = |(pointer, value): (&str, Value)| {
        let mut body = body.clone();
        *body.pointer_mut(pointer)? = value;
        Some(body)
    };
    changes.into_iter().filter_map(altered).collect()
}

/// Events that no green journal has.
fn intruders(journal: &Journal) -> Vec<(String, Value)> {
    let attempt = *journal.last_attempts().first().unwrap();
    let mut unlisted = attempt.clone();
    unlisted["name"] = json!("unlisted");
    unlisted["outcome"] = json!("failed");
    let place = json!({ "suite": attempt["suite"], "binary": attempt["binary"], "process": 999 });
    let with = |key: &str, value: Value| {
        let mut body = place.clone();
        body[key] = value;
        body
    };
    let events = [
        ("attempt", unlisted),
        ("bad-exit", with("detail", json!({ "message": "it crashed" }))),
        ("ended", with("ending", json!("badly"))),
        ("unreported", with("how", json!("crashed"))),
        ("trouble", json!({ "kind": "machine", "suite": null, "message": "it is sick" })),
    ];
    events.map(|(name, body)| (name.to_owned(), body)).into()
}

/// Returns the names of the events that the verdict was shown to rest on.
fn change_each_event(project: &Project, path: &str, green: &Journal) -> Vec<String> {
    let report =
        |journal: &Journal| project.write(path, journal.text()).run("report --format json");
    let statuses = report(green).exits(0).statuses();
    let assert_red = |journal: &Journal, what: String| {
        let outcome = report(journal);
        assert!(matches!(outcome.code, Some(1 | 3)), "{what}\n{}\n{outcome:#?}", green.text());
        let is_explained = outcome.code == Some(1) || !outcome.problems().is_empty();
        assert!(is_explained, "red with no word of why: {what}");
    };
    let mut needed = Vec::new();
    for (position, (name, body)) in green.0.iter().enumerate() {
        let mut doubled = green.clone();
        doubled.0.insert(position, (name.clone(), body.clone()));
        let outcome = report(&doubled);
        assert!(outcome.code == Some(3) || outcome.statuses() == statuses, "{name}: {outcome:#?}");
        if !green.needs(name, body) {
            continue;
        }
        needed.push(name.clone());
        let mut without = green.clone();
        without.0.remove(position);
        assert_red(&without, format!("without {name} {body}"));
        for altered in alterations(name, body) {
            let mut journal = green.clone();
            journal.0[position].1 = altered.clone();
            assert_red(&journal, format!("with {name} {altered}"));
        }
    }
    for intruder in intruders(green) {
        let mut journal = green.clone();
        journal.0.insert(green.0.len() - 1, intruder.clone());
        assert_red(&journal, format!("with {intruder:?}"));
    }
    needed
}

#[test]
fn every_change_to_a_journal_that_matters_turns_the_verdict_from_green() {
    let needed = for_each_seed(0..FEATURES.len() as u64, |seed| {
        let random = &mut Rng::with_seed(seed);
        let (project, flags) = FEATURES[seed as usize % FEATURES.len()](random);
        project.run(&format!("run {flags}")).exits(0);
        let paths = project.shell("/bin/ls wavegate-results/*/events.jsonl").stdout;
        let path = random.choice(Vec::from_iter(paths.lines())).unwrap();
        let green = Journal::parse(&project.read(path));
        let needed = change_each_event(&project, path, &green);
        if let Some(older) = green.in_format_2() {
            change_each_event(&project, path, &older);
        }
        needed
    });
    for event in ["ended", "probed", "replayed", "blame", "turned-off"] {
        assert!(needed.concat().iter().any(|name| name == event), "no verdict rested on {event}");
    }
}

#[test]
fn a_test_that_is_given_to_no_planned_shard_is_noticed() {
    let project = Project::with_faults("gtest", &["a", "b"], "");
    project.run("run").exits(0);
    let path = "wavegate-results/cpu_linux-1of1/events.jsonl";
    let mut journal = Journal::parse(&project.read(path));
    journal.0.retain(|(_, body)| body["name"] != "Faults.b");
    for (name, body) in &mut journal.0 {
        if name == "scheduled" {
            body["tests"] = json!(1);
        } else if name == "resolved" {
            let mut elsewhere = body["resolutions"][0].clone();
            elsewhere["shards"] = json!([7]);
            body["resolutions"].as_array_mut().unwrap().push(elsewhere);
            body["nodes"] = json!([[0, 1]]);
        }
    }
    project.write(path, journal.text()).run("report").exits(3).prints("was not planned");
}

/// A command that does `first` the first time, and writes the JUnit `later` after that.
fn command_that_changes(first: &str, later: &str, settings: &str) -> Project {
    let project = Project::with_suites(&format!(
        "s: {{ kind: command, tests: {{ all: [./t, '${{WAVEGATE_JUNIT}}'] }}, {settings} }}"
    ));
    let script = format!("test -e seen && exec cp later.xml $1\ntouch seen\n{first}");
    project.write("later.xml", format!("<testsuite>{later}</testsuite>")).script("t", &script);
    project
}

#[test]
fn an_excused_case_does_not_hide_a_crash_at_an_earlier_attempt() {
    let later = r#"<testcase name="q"><failure/></testcase><testcase name="a"/>"#;
    let quarantine = "quarantine: [{ tests: q, reason: broken }]";
    command_that_changes("kill -SEGV $$", later, quarantine).run("run --retries 1").exits(1);
}

#[test]
fn a_case_that_its_tool_retried_does_not_hide_a_crash_beside_a_neighbour() {
    let tests = "all: [./t, '${WAVEGATE_JUNIT}'], neighbour: [./neighbour]";
    let suite = format!("s: {{ kind: command, tests: {{ {tests} }} }}");
    let project = Project::with_gpus(&["gfx942"], "jobs-per-gpu: 2", &suite);
    let junit = r#"<testsuite><testcase name="a"><flakyFailure/></testcase></testsuite>"#;
    let crashes_once = "test -e seen && exec /bin/cp later.xml $1
                        until test -e begun; do sleep 0.01; done; touch seen; kill -SEGV $$";
    project.write("later.xml", junit).script("t", crashes_once);
    project.script("neighbour", "touch begun; until test -e seen; do sleep 0.01; done");
    project.run("run").exits(1).prints("SIGSEGV");
}

#[test]
fn a_skip_beside_an_excused_case_is_tried_with_every_gpu() {
    let suite = "s: { kind: command, quarantine: [{ tests: q, reason: broken }],
                      tests: { all: [./t, '${WAVEGATE_JUNIT}'] } }";
    let script = r#"case "${HIP_VISIBLE_DEVICES-0,1}" in *,*) b=$WITH_TWO;; *) b='<skipped/>';; esac
        echo "<testsuite><testcase name='q'><failure/></testcase><testcase name='a'/>
              <testcase name='b'>$b</testcase></testsuite>" > $1; exit 1"#;
    for (with_two, status, exit) in [("<failure/>", "failed", 1), ("", "passed", 0)] {
        let mut project = Project::with_gpus(&["gfx942"; 2], "", suite);
        project.env("WITH_TWO", with_two).script("t", script);
        assert_eq!(project.run("run --format json").exits(exit).test("b")["status"], status);
    }
}

#[test]
fn a_case_that_passes_is_no_second_try_of_its_namesake() {
    let twins = r#"<testcase name="a"><failure/></testcase><testcase name="a"/>"#;
    let quarantine = "flaky: warn, quarantine: [{ tests: q, reason: broken }]";
    let cases = format!(r#"{twins}<testcase name="q"><failure/></testcase>"#);
    command_that_changes("cp later.xml $1", &cases, quarantine).run("run").exits(1);
}

#[test]
fn a_quarantine_holds_only_on_the_gpu_that_it_names() {
    let suite = "s: { kind: command, tests: { a: [test, 1, =, 2], b: [test, 1] },
                      quarantine: [{ tests: a, targets: [gfx942], reason: broken }] }";
    for (gpus, exit) in [
        (&["gfx942"][..], 0),
        (&["gfx1100"], 1),
        (&["gfx942", "gfx1100"], 0),
        (&["gfx1100", "gfx942"], 1),
    ] {
        Project::with_gpus(gpus, "", suite).run("run").exits(exit);
    }
}

#[test]
fn repeating_accepts_no_retry_by_the_tool() {
    let first =
        "echo '<testsuite><testcase name=\"a\"><flakyFailure/></testcase></testsuite>' > $1";
    let project = command_that_changes(first, r#"<testcase name="a"/>"#, "");
    project.run("run --repeat 3").exits(1).prints("--repeat does not accept");
}

#[test]
fn a_failure_stays_when_its_binary_has_gone_at_a_resume() {
    let project = Project::with_suites("s: { kind: gtest, binaries: bin }");
    project.fixture("gtest", "bin/a", &["fail"]).fixture("gtest", "bin/b", &["pass"]);
    project.run("run").exits(1);
    project.shell("rm bin/a").exits(0);
    project.run("run --resume").exits(3);
    project.run("report").exits(3);
}
