//! Random suites on random machines, run whole, and run with a stop and a resume, beside a model of
//! what must come of them.

use fastrand::Rng;
use nix::sys::signal::Signal;

use crate::support::{HEALTH, Outcome, Project, for_each_seed, wait_until};

const GOOD: [&str; 5] = ["skip", "twogpus", "poison", "victim", "unfinished"];
const GOOD_IN_CATCH2: [&str; 3] = ["marker", "rawmarker", "fork"];
const BAD: [&str; 7] = ["fail", "segv", "exit", "atexit", "forkfail", "peerfail", "idle_multigpu"];

const QUARANTINE: &str = "quarantine: [{ tests: ['fail_*', '*.fail_*'], reason: broken }]";
const JUNIT_COMMAND: &str = "working-directory: bin,
    tests: { all_junit: [bin/cases, '--gtest_output=xml:${WAVEGATE_JUNIT}'] }";

#[derive(Debug)]
struct Scenario {
    fixture: &'static str,
    tests: Vec<String>,
    gpus: usize,
    sickness: Option<Sickness>,
    shards: usize,
    /// For `run`.
    flags: String,
    stop: Stop,
    is_wrapped: bool,
    /// The tests whose word is `fail` are in quarantine.
    has_a_quarantine: bool,
    expected: Option<Expected>,
    has_its_own_job: bool,
    /// The word of one case of a second suite, whose command writes JUnit.
    junit: Option<&'static str>,
}

/// The runner's file has a line for each test that skips, and for each whose word is `fail`.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Expected {
    Rightly,
    /// And one for a test that passes.
    WithAFixedTest,
    WithAGoneTest,
}

/// Of device 0, for good.
#[derive(Debug)]
struct Sickness {
    /// The start of a test with which it begins. With 0 it is there before the run.
    turn: usize,
    symptom: &'static str,
}

#[derive(Debug)]
struct Stop {
    turn: usize,
    signal: Signal,
}

impl Scenario {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let fixture = if random.bool() { "catch2" } else { "gtest" };
        let mut good = GOOD.to_vec();
        if fixture == "catch2" {
            good.extend(GOOD_IN_CATCH2);
        }
        let mut words = vec!["pass"; random.usize(2..8)];
        for _ in 0..random.usize(..5) {
            words.push(random.choice(&good).unwrap());
        }
        // One bad test is the likeliest to be lost.
        for _ in 0..random.choice([0, 0, 1, 1, 1, 3]).unwrap() {
            words.push(random.choice(BAD).unwrap());
        }
        random.shuffle(&mut words);

        let sickness = Sickness {
            turn: random.usize(..=words.len()),
            symptom: random.choice(["skip", "fail", "crash", "none"]).unwrap(),
        };
        let flags = ["--isolate", "--retries 1", "--blame-time 0s", "--jobs 1", "--jobs 4", ""];
        let mut scenario = Self {
            fixture,
            tests: words
                .iter()
                .enumerate()
                .map(|(number, word)| format!("{word}_{number:02}"))
                .collect(),
            gpus: random.usize(1..=3),
            sickness: (random.usize(..3) == 0).then_some(sickness),
            shards: random.usize(1..=3),
            flags: random.choice(flags).unwrap().to_owned(),
            stop: Stop {
                turn: random.usize(1..words.len() + 3),
                signal: random.choice([Signal::SIGINT, Signal::SIGKILL]).unwrap(),
            },
            is_wrapped: random.usize(..4) == 0,
            has_a_quarantine: random.usize(..3) == 0,
            has_its_own_job: random.usize(..4) == 0,
            junit: None,
            expected: None,
        };
        if scenario.sickness.is_none() && random.bool() {
            scenario.junit = random.choice(["pass", "skip", "fail", "fail", "segv"]);
        }
        if scenario.junit.is_none() && !scenario.has_a_quarantine && random.usize(..2) == 0 {
            use Expected::{Rightly, WithAFixedTest, WithAGoneTest};
            scenario.expected = random.choice([Rightly, Rightly, WithAFixedTest, WithAGoneTest]);
        }
        scenario
    }

    fn expected_lines(&self, expected: Expected) -> String {
        let (prefix, failure) = match self.fixture {
            "gtest" => ("Faults.", "failed gtest.cpp: answer == 42"),
            _ => ("", "failed catch2.cpp: REQUIRE( answer == 42 )"),
        };
        let line =
            |name: &str, result| format!("faults faults {prefix}{name} arch=gfx942 {result}\n");
        let mut lines = String::new();
        for name in &self.tests {
            if word(name) == "fail" {
                lines += &line(name, failure);
            } else if self.true_status(name) == "skipped" {
                lines += &line(name, "skipped");
            }
        }
        let passing = self.tests.iter().find(|name| word(name) == "pass").unwrap();
        match expected {
            Expected::Rightly => lines,
            Expected::WithAFixedTest => lines + &line(passing, failure),
            Expected::WithAGoneTest => lines + &line("gone", failure),
        }
    }

    fn has_a_wrong_line(&self) -> bool {
        self.expected.is_some_and(|expected| expected != Expected::Rightly)
    }

    fn project(&self) -> Project {
        let runner = format!("gpus: {}, {HEALTH}", self.gpus);
        let mut keys = vec!["binaries: bin/faults"];
        if self.is_wrapped {
            keys.push("wrapper: /usr/bin/env");
        }
        if self.has_a_quarantine {
            keys.push(QUARANTINE);
        }
        if self.has_its_own_job {
            keys.push("job: {}");
        }
        let mut suites = format!("faults: {{ kind: {}, {} }}", self.fixture, keys.join(", "));
        if self.junit.is_some() {
            let quarantine = if self.has_a_quarantine { QUARANTINE } else { "" };
            suites += &format!(", junit: {{ kind: command, {JUNIT_COMMAND}, {quarantine} }}");
        }
        let mut project = Project::with_gpus(&vec!["gfx942"; self.gpus], &runner, &suites);
        if let Some(expected) = self.expected {
            project.write("wavegate.yml", project.read("wavegate.yml") + "\nexpected: expected");
            project.write("expected/amd_linux.txt", self.expected_lines(expected));
        }
        if let Some(word) = self.junit {
            project.fixture("gtest", "bin/cases", &[&format!("{word}_junit"), "pass_last_junit"]);
        }
        project.fixture(
            self.fixture,
            "bin/faults",
            &Vec::from_iter(self.tests.iter().map(String::as_str)),
        );
        project.env("HIP_VISIBLE_DEVICES", ["0", "1", "2"][..self.gpus].join(","));
        match self.sickness {
            Some(Sickness { turn: 0, .. }) => _ = project.write("bin/wedged-0", ""),
            Some(Sickness { turn, .. }) => _ = project.env("FAULT_WEDGE_AT", turn),
            None => {}
        }
        project.env(
            "FAULT_SYMPTOM",
            self.sickness.as_ref().map_or("none", |sickness| sickness.symptom),
        );
        project.run(&format!("plan --shards {} --out plan.json", self.shards)).exits(0);
        project
    }

    fn command(&self) -> String {
        format!("run --plan plan.json --format json {}", self.flags)
    }

    /// What a test comes to by itself, with every GPU healthy.
    fn true_status(&self, name: &str) -> &'static str {
        let has_several = self.gpus > 1;
        match word(name) {
            "fail" | "forkfail" => "failed",
            "segv" | "exit" | "atexit" => "crashed",
            "peerfail" | "idle" if has_several => "failed",
            "skip" | "marker" | "rawmarker" | "peerfail" => "skipped",
            "twogpus" if !has_several => "skipped",
            _ => "passed",
        }
    }

    fn has_a_bad_test(&self) -> bool {
        let is_excused = |name: &&str| {
            (self.has_a_quarantine || self.expected.is_some()) && word(name) == "fail"
        };
        let mut gating = self
            .tests
            .iter()
            .map(String::as_str)
            .chain(self.junit)
            .filter(|name| !is_excused(name));
        self.has_a_wrong_line()
            || gating.any(|name| ["failed", "crashed"].contains(&self.true_status(name)))
    }

    /// The exit status, unless it depends on when device 0 falls sick and on what it is running.
    fn verdict(&self) -> Option<i32> {
        let needs_device_0 = |name: &String| {
            self.gpus == 1
                || self.true_status(name) == "skipped"
                || ["twogpus", "peerfail", "idle"].iter().any(|word| name.starts_with(word))
        };
        if self.sickness.is_some() && self.tests.iter().any(needs_device_0) {
            return None;
        }
        Some(i32::from(self.has_a_bad_test()))
    }

    /// What holds of any report, even of a run that was stopped.
    fn check(&self, outcome: &Outcome) {
        let mut names: Vec<String> = of_the_binary(outcome)
            .iter()
            .map(|line| line.split(':').next().unwrap().to_owned())
            .collect();
        let mut planned = self.tests.clone();
        names.sort();
        planned.sort();
        assert_eq!(names, planned, "a row is lost or doubled");
        assert!(matches!(outcome.code, Some(0 | 1 | 3)), "{outcome:#?}");
        assert!(
            outcome.code != Some(0) || !self.has_a_bad_test(),
            "green with a bad test: {outcome:#?}"
        );
    }

    fn check_finished(&self, outcome: &Outcome) {
        self.check(outcome);
        // The binary's own run would break it too.
        let has_a_victim = (outcome.statuses().iter())
            .any(|line| line.starts_with("victim") && line.ends_with("flaky"));
        if has_a_victim {
            assert_eq!(outcome.code, Some(1), "{outcome:#?}");
        } else if let Some(verdict) = self.verdict() {
            assert_eq!(outcome.code, Some(verdict), "{outcome:#?}");
        }
        let is_unconfirmed = self.tests.iter().any(|name| self.failed_unconfirmed(name, outcome));
        assert!(
            outcome.code != Some(1) || self.has_a_bad_test() || has_a_victim || is_unconfirmed,
            "a good test is blamed: {outcome:#?}"
        );
        if let Some(word) = self.junit {
            let mut rows = outcome.statuses();
            rows.retain(|line| line.contains("_junit:"));
            let own = format!("{word}_junit: {}", self.true_status(word));
            match word {
                "segv" => assert_eq!(rows, ["all_junit: crashed"]),
                _ => assert!(rows.len() == 2 && rows.contains(&own), "{rows:?}"),
            }
        }
        for line in of_the_binary(outcome) {
            let (name, status) = line.split_once(": ").unwrap();
            let is_right = status == self.true_status(name)
                || status == "flaky" && name.starts_with("victim")
                // It takes a device to show that only the reporter broke it.
                || status == "flaky" && name.starts_with("fork_") && self.may_lose_every_gpu()
                || self.failed_unconfirmed(name, outcome)
                || status == "passed" && self.may_be_unproven(name, outcome)
                || self.sickness.is_some()
                    && outcome.code != Some(0)
                    && matches!(status, "not-run" | "skipped");
            assert!(is_right, "{line}: {outcome:#?}");
        }
    }

    /// A run that is not green need not see every process end, nor trace every bad end.
    fn may_be_unproven(&self, name: &str, outcome: &Outcome) -> bool {
        let crashes_at_exit = self.tests.iter().any(|other| other.starts_with("atexit"));
        let may_pass = match word(name) {
            // A forked child inherits the crash.
            "atexit" | "forkfail" => crashes_at_exit,
            // A crash or a kill takes `printf`'s buffer with it.
            "rawmarker" => crashes_at_exit || self.may_lose_every_gpu(),
            _ => false,
        };
        may_pass && outcome.code != Some(0)
    }

    /// It failed in company, and the last GPU was lost before it could run alone.
    fn failed_unconfirmed(&self, name: &str, outcome: &Outcome) -> bool {
        let listed =
            if self.fixture == "gtest" { format!("Faults.{name}") } else { name.to_owned() };
        self.may_lose_every_gpu()
            && ["victim", "fork"].contains(&word(name))
            && outcome.test(&listed)["attempts"] == serde_json::json!(["failed"])
    }

    fn may_lose_every_gpu(&self) -> bool {
        self.sickness.is_some() && self.gpus == 1
    }

    fn run_whole(&self) -> Outcome {
        let project = self.project();
        let outcome = project.run(&self.command());
        if outcome.code == Some(1)
            && self.sickness.is_none()
            && self.has_a_bad_test()
            && !self.has_a_wrong_line()
        {
            project.run("run --failed").exits(1);
        }
        outcome
    }

    fn run_with_a_stop(&self) -> Outcome {
        let mut project = self.project();
        let mut run = project.env("FAULT_PAUSE_AT", self.stop.turn).start(&self.command());
        let paused = project.path("bin/paused");
        wait_until("the run pauses or ends", || paused.exists() || run.has_ended());
        if !paused.exists() {
            return run.finish();
        }
        run.signal(self.stop.signal);
        std::fs::remove_file(paused).unwrap();
        let stopped = project.run("report --plan plan.json --format json");
        // A job that had not begun has listed nothing.
        if !(self.has_its_own_job && self.junit.is_some() && of_the_binary(&stopped).is_empty()) {
            self.check(&stopped);
        }
        assert_ne!(stopped.code, Some(0), "green though it was stopped");
        project.run(&(self.command() + " --resume"))
    }

    /// Its binary loses its tests between a run and a resume.
    fn check_with_another_build(&self) {
        let project = self.project();
        project.run(&self.command());
        project.fixture(self.fixture, "bin/faults", &["pass_00"]);
        let resumed = project.run(&(self.command() + " --resume"));
        assert!(matches!(resumed.code, Some(1 | 3)), "{resumed:#?}");
    }
}

/// The statuses of the first suite.
fn of_the_binary(outcome: &Outcome) -> Vec<String> {
    outcome.statuses().into_iter().filter(|line| !line.contains("_junit:")).collect()
}

/// What says how a test behaves.
fn word(name: &str) -> &str {
    name.split('_').next().unwrap()
}

#[test]
#[ignore = "slow"]
fn runs_agree_with_the_model() {
    for_each_seed(0..120, |seed| {
        let scenario = Scenario::new(seed);
        let checked = std::panic::catch_unwind(|| {
            scenario.check_finished(&scenario.run_whole());
            scenario.check_finished(&scenario.run_with_a_stop());
            if seed % 8 == 0 {
                scenario.check_with_another_build();
            }
        });
        assert!(checked.is_ok(), "{scenario:#?}");
    });
}
