//! Random trees of real GoogleTest and Catch2 binaries whose cases affect one another, under CTest
//! and under wavegate.

use fastrand::Rng;

use super::{printed_by_ctest, statuses_in, written};
use crate::support::{Project, for_each_seed};

/// `tests/fixtures/faults.hpp` says what these do.
const LEAVE_STATE: [&str; 4] = ["poison", "poison", "wander", "litter"];
const MIND_STATE: [&str; 9] =
    ["victim", "mine", "homely", "tidy", "scavenger", "timid", "evasive", "once", "fresh"];
/// They pass at first, and may fail when they run again.
const CANNOT_PASS_TWICE: [&str; 2] = ["fresh", "tidy"];

#[derive(Debug)]
struct Tree {
    fixture: &'static str,
    cases: Vec<String>,
    /// The cases of each entry. An entry with none runs the whole binary.
    entries: Vec<Vec<String>>,
    flags: &'static str,
}

impl Tree {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let mut words = vec!["pass"; random.usize(1..4)];
        for choices in [&LEAVE_STATE[..], &MIND_STATE] {
            for _ in 0..random.usize(1..=2) {
                words.push(random.choice(choices).unwrap());
            }
        }
        random.shuffle(&mut words);
        // Catch2 3 and GoogleTest then agree on the order.
        let cases: Vec<String> =
            (words.iter().enumerate()).map(|(number, word)| format!("{word}_{number}")).collect();

        let one_by_one = || Vec::from_iter(cases.iter().map(|case| vec![case.clone()]));
        let mut entries = match random.usize(..5) {
            0 => vec![Vec::new()],
            1 => {
                let middle = cases.len() / 2;
                vec![cases[..=middle].to_vec(), cases[middle - 1..].to_vec()]
            }
            2 => [vec![Vec::new()], one_by_one()].concat(),
            _ => one_by_one(),
        };
        if random.bool() {
            random.shuffle(&mut entries);
        }
        Self {
            fixture: random.choice(["gtest", "catch2"]).unwrap(),
            cases,
            entries,
            flags: random.choice(["", "", "--blame-time 0s"]).unwrap(),
        }
    }

    fn project(&self) -> Project {
        let mut tests = String::new();
        for (number, cases) in self.entries.iter().enumerate() {
            let choice = match self.fixture {
                _ if cases.is_empty() => String::new(),
                "gtest" => format!("--gtest_filter=Faults.{}", cases.join(":Faults.")),
                _ => cases.join(","),
            };
            tests += &format!("add_test(entry{number} ./unit {choice})\n");
        }
        let project = written(&tests, "cases: true");
        let cases = Vec::from_iter(self.cases.iter().map(String::as_str));
        project.fixture(self.fixture, "build/unit", &cases);
        project
    }

    fn has(&self, words: &[&str]) -> bool {
        self.cases.iter().any(|case| words.iter().any(|word| case.starts_with(word)))
    }
}

#[derive(PartialEq)]
enum Compared {
    BothRed,
    BothGreen,
    GreenDespiteOurSharing,
    RedForRunningAgain,
}

fn compare(tree: &Tree) -> Compared {
    let by_ctest = printed_by_ctest(&tree.project(), "");
    assert_eq!(statuses_in(&by_ctest).len(), tree.entries.len(), "{by_ctest}");
    let ours = tree.project().run(&format!("run --format json {}", tree.flags));
    let both = format!("{tree:#?}\n{by_ctest}\n{}\n{}", ours.stderr, ours.problems());
    assert!(matches!(ours.code, Some(0 | 1 | 3)), "{both}");
    if !by_ctest.contains("100% tests passed") {
        assert_ne!(ours.code, Some(0), "greener than CTest: {both}");
        return Compared::BothRed;
    }
    if ours.code != Some(0) {
        assert!(tree.has(&CANNOT_PASS_TWICE), "red for no reason: {both}");
        return Compared::RedForRunningAgain;
    }
    let report = ours.json();
    let mut compared = Compared::BothGreen;
    for flake in report["tests"].as_array().unwrap().iter().filter(|row| row["status"] == "flaky") {
        assert_eq!(flake["pardon"], "sharing", "{both}");
        compared = Compared::GreenDespiteOurSharing;
    }
    compared
}

#[test]
#[ignore = "slow"]
fn wavegate_is_never_greener_than_ctest_and_owns_up_to_its_sharing() {
    let all = for_each_seed(0..250, |seed| compare(&Tree::new(seed)));
    for wanted in [Compared::BothRed, Compared::BothGreen, Compared::GreenDespiteOurSharing] {
        assert!(all.contains(&wanted), "the trees are too alike");
    }
}
