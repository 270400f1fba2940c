//! Random trees, run by CTest and by us: one test at a time, side by side, and in shards.

mod trace;
mod tree;

use std::collections::BTreeSet;

use fastrand::Rng;

use self::trace::Trace;
use self::tree::{Spec, Tree};
use super::{CMAKE_3_31, NEWEST_CMAKE, printed_by_ctest, statuses_in, suite, use_cmake};
use crate::support::{Outcome, Project, for_each_seed};

const WORKERS: usize = 4;

/// What 3.31 says as it abandons a run after a `TIMEOUT_AFTER_MATCH`. No tree has a stop time.
const ABANDONED: &str = "The stop time has been passed";

struct Selection {
    theirs: &'static str,
    /// Without these, CTest's own flags are given as the suite's `args`.
    ours: &'static str,
}

const SELECTIONS: [Selection; 7] = [
    Selection { theirs: "", ours: "" },
    Selection { theirs: "", ours: "" },
    Selection { theirs: "-L gpu", ours: "" },
    Selection { theirs: "-E t[0-4]$", ours: "" },
    Selection { theirs: "-L quick", ours: "--tag quick" },
    Selection { theirs: "-LE gpu", ours: "--exclude-tag gpu" },
    Selection { theirs: "-R ^t[3-6]$", ours: "--filter t3 --filter t4 --filter t5 --filter t6" },
];

/// The kinds of overlap that each runner allowed.
#[derive(Default)]
struct Overlaps {
    theirs: BTreeSet<&'static str>,
    ours: BTreeSet<&'static str>,
}

/// `None` if CTest went wrong.
fn ctest(project: &Project, flags: &str) -> Option<Vec<String>> {
    let printed = printed_by_ctest(project, flags);
    if printed.contains(ABANDONED) {
        return None;
    }
    Some(statuses_in(&printed))
}

/// Without `cmake`, the system's is used.
fn compare(seed: u64, cmake: Option<&str>) -> Option<Overlaps> {
    let mut random = Rng::with_seed(seed);
    let tree = Tree::new(&mut random);
    let selection = random.choice(&SELECTIONS).unwrap();
    let args = selection.theirs.split_whitespace().filter(|_| selection.ours.is_empty());
    let args = format!("args: {:?}", Vec::from_iter(args));
    let mut project = Project::with_suites(&suite(&args));
    // The system's CTest may be too old to generate a spec.
    let has_a_spec =
        tree.spec == Spec::InTheTree || tree.spec == Spec::Generated && cmake.is_some();
    let is_on_gpus = seed.is_multiple_of(2) && has_a_spec;
    if is_on_gpus {
        // With `gpus` stated, an entry that skips is not run again with both.
        let suite = suite(&format!("{args}, needs: [{{ gpus: 1, share: 10% }}]"));
        project = Project::with_gpus(&["gfx942"; 2], "", &suite);
        let stand_ins = project.path("rocm/bin");
        project.env("PATH", std::env::var("PATH").unwrap()).look_first_in(&stand_ins);
    }
    let root = project.root().display().to_string();
    project.env("ROOT", &root).env("TRACE", format!("{root}/trace")).write("trace", "");
    if let Some(package) = cmake {
        use_cmake(&mut project, package);
    }
    tree.write(&project);
    let files = project.shell("cat build/CTest*.cmake build/below/*").stdout;
    println!("seed {seed}, with `{}`:\n{files}", selection.theirs);
    let run = |flags: &str| project.run(&format!("run --format json {} {flags}", selection.ours));

    let mut expected = ctest(&project, selection.theirs)?;
    expected.retain(|line| !line.ends_with("excluded"));
    let in_turn = Trace::take(&project);
    let report = run("--jobs 1");
    if expected.is_empty() {
        assert_ne!(report.code, Some(0));
        return Some(Overlaps::default());
    }
    check(&report, &expected);
    let ours = Trace::take(&project);
    // We put a tree in order before we select from it, and CTest after.
    if selection.ours.is_empty() {
        assert_eq!(Vec::from_iter(&ours.order), Vec::from_iter(&in_turn.order));
    }
    assert_eq!(ours.breaches(&tree, 1), [""; 0]);
    let seen = |trace: &Trace| format!("{:?}", trace.seen);
    if is_on_gpus {
        // While one GPU is probed after a failure, the next entry takes the other.
        assert_eq!(seen(&ours).replace("id:1", "id:0"), seen(&in_turn).replace("id:1", "id:0"));
    } else {
        assert_eq!(seen(&ours), seen(&in_turn));
    }

    ctest(&project, &format!("{} -j {WORKERS}", selection.theirs))?;
    let theirs = Trace::take(&project);
    check(&run(&format!("--jobs {WORKERS}")), &expected);
    let ours = Trace::take(&project);
    assert_eq!(theirs.breaches(&tree, WORKERS), [""; 0], "under CTest");
    assert_eq!(ours.breaches(&tree, WORKERS), [""; 0]);

    project.shell("rm -r wavegate-results").exits(0);
    for shard in ["1/3", "2/3", "3/3"] {
        run(&format!("--jobs {WORKERS} --shard {shard}"));
        assert_eq!(Trace::take(&project).breaches(&tree, WORKERS), [""; 0], "in shard {shard}");
    }
    check(&project.run("report --format json"), &expected);
    Some(Overlaps { theirs: theirs.overlaps(&tree), ours: ours.overlaps(&tree) })
}

/// CTest does not mention what it has not selected.
#[track_caller]
fn check(report: &Outcome, expected: &[String]) {
    let mut statuses = report.statuses_without_variants();
    statuses.retain(|line| !line.ends_with("excluded"));
    assert_eq!(statuses, expected, "{}", report.stderr);
    if expected.iter().any(|line| !line.ends_with("passed") && !line.ends_with("skipped")) {
        assert_ne!(report.code, Some(0));
    } else if expected.iter().all(|line| line.ends_with("passed")) {
        assert_eq!(report.code, Some(0), "{}", report.stdout);
    }
}

fn compare_all(cmake: Option<&str>) {
    let mut all = Overlaps::default();
    let seeds = Vec::from_iter(for_each_seed(0..40, |seed| compare(seed, cmake)));
    let unsound = seeds.iter().filter(|overlaps| overlaps.is_none()).count();
    println!("CTest went wrong on {unsound} of {} trees", seeds.len());
    assert!(unsound * 4 <= seeds.len() && (unsound == 0 || cmake != Some(NEWEST_CMAKE)));
    for overlaps in seeds.into_iter().flatten() {
        all.theirs.extend(overlaps.theirs);
        all.ours.extend(overlaps.ours);
    }
    assert!(all.theirs.len() > 3 && all.ours.is_superset(&all.theirs), "{:?}", all.ours);
}

#[test]
#[ignore = "slow"]
fn statuses_order_and_overlaps_are_those_of_the_systems_ctest() {
    compare_all(None);
}

#[test]
#[ignore = "needs CMake from conda-forge: scripts/install.sh cmake"]
fn statuses_order_and_overlaps_are_those_of_the_newest_ctest() {
    compare_all(Some(NEWEST_CMAKE));
}

#[test]
#[ignore = "needs CMake from conda-forge: scripts/install.sh cmake"]
fn statuses_order_and_overlaps_are_those_of_ctest_3_31() {
    compare_all(Some(CMAKE_3_31));
}
