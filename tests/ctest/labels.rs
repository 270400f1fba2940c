//! The labels and category files of ROCm's trees.

use super::{on_gpus, written};
use crate::manifests::listed;
use crate::support::{Project, corpus};

const TIERS: &str = "tiers: { quick: { tags: [quick] }, full: { tags: [full] } }";

const TREE: &str = r#"
function(entry name)
  add_test(${name} /bin/true)
  set_tests_properties(${name} PROPERTIES LABELS "${ARGN}")
endfunction()
entry(quick quick)
entry(quick_gfx950 quick ex_gpu ex_gpu_gfx950)
entry(quick_gfx11X quick ex_gpu ex_gpu_gfx11X)
entry(quick_gfx115X quick ex_gpu ex_gpu_gfx115X)
entry(full full)
entry(full_gfx950 full ex_gpu ex_gpu_gfx950)
entry(dropped quick quick_exclude)
entry(dropped_in_ci full full_therock_ci_exclude)
"#;

/// The entries that passed.
fn ran(project: &Project, tier: &str) -> Vec<String> {
    let statuses = project.run(&format!("run --tier {tier} --format json")).statuses();
    let is_fine = |line: &String| line.ends_with(": passed") || line.ends_with(": excluded");
    assert!(statuses.iter().all(is_fine), "{statuses:?}");
    statuses.iter().filter_map(|line| line.strip_suffix(": passed")).map(str::to_owned).collect()
}

#[test]
fn the_card_picks_its_entries_and_else_the_plain_ones() {
    for (card, quick, full) in [
        ("gfx942", "quick", "full"),
        ("gfx950", "quick_gfx950", "full_gfx950"),
        ("gfx1100", "quick_gfx11X", "full"),
        ("gfx1151", "quick_gfx115X", "full"),
    ] {
        let project = on_gpus(&[card], "", TREE, TIERS);
        assert_eq!([ran(&project, "quick"), ran(&project, "full")], [[quick], [full]], "{card}");
    }
    assert_eq!(ran(&written(TREE, TIERS), "quick"), ["quick"]);
}

#[test]
fn list_and_explain_go_by_the_runners_card() {
    let project = on_gpus(&["gfx950"], "arch: gfx950", TREE, TIERS);
    assert_eq!(listed(&project, "--tier quick"), ["quick_gfx950"]);
    project.run("explain quick --tier quick").prints("ex_gpu_gfx950 run in its place");
    project.run("explain dropped --tier quick").prints("labelled quick_exclude");
}

#[test]
fn before_the_card_is_known_any_entry_may_run() {
    let project = on_gpus(&["gfx950"], "", TREE, TIERS);
    assert_eq!(listed(&project, "--tier full"), ["full", "full_gfx950"]);
    project.run("explain full --tier full").prints("`ex_gpu_*` labels");
}

#[test]
fn a_cards_entry_gets_the_plain_set_up_that_it_requires() {
    let tests = r#"sh_test(fetch "touch model" FIXTURES_SETUP model LABELS quick)
                   add_test(own sh -c "test -e model")
                   set_tests_properties(own PROPERTIES FIXTURES_REQUIRED model LABELS "quick;ex_gpu_gfx950")"#;
    assert_eq!(ran(&on_gpus(&["gfx950"], "", tests, TIERS), "quick"), ["fetch", "own"]);
}

#[test]
fn a_program_that_the_card_has_no_entry_for_runs_without_a_tier_and_is_noted_in_one() {
    let tests = format!("{TREE}\nsh_test(script true LABELS full)");
    let project = on_gpus(&["gfx950"], "", &tests, TIERS);
    assert_eq!(project.run("run --format json").test("script")["status"], "passed");
    project.run("run --tier full").exits(0).prints("take the place of script,");
}

#[test]
#[ignore = "needs WAVEGATE_CORPUS"]
fn rocms_trees_give_the_entries_that_its_own_runner_chooses() {
    let table = std::fs::read_to_string(corpus("ctest/EXPECTED-entries.tsv")).unwrap();
    assert!(table.lines().count() > 70);
    for line in table.lines().skip(1) {
        let [tree, tier, card, entries, _] = line.split('\t').collect::<Vec<_>>()[..] else {
            panic!("{line}")
        };
        let tests = std::fs::read_to_string(corpus(&format!("ctest/{tree}/CTestTestfile.cmake")));
        let (tests, tiers) = (tests.unwrap(), format!("tiers: {{ {tier}: {{ tags: [{tier}] }} }}"));
        let project = match card {
            "none" => written(&tests, &tiers),
            _ => on_gpus(&[card], "", &tests, &tiers),
        };
        for program in ["miopen_gtest", "rocblas-test", "rocfft-test", "build/python3"] {
            project.script(program, "true");
        }
        let expected = Vec::from_iter(entries.split(' ').filter(|&entry| entry != "-"));
        assert_eq!(ran(&project, tier), expected, "{line}");
    }
}

const OF_CATCH2: &str = r#"
test_categories:
  quick:
    test_tags: ["[codegen]", "[graph][small]"]
    exclude_tags: ["[gpu]"]
    exclude_tags_windows: ["[codegen]"]
  full:
    test_tags: ["[]"]
    exclude_tags_linux: ["[small]"]
"#;

#[test]
fn catch2s_dialect_selects_by_tags() {
    let cases = ["a\t[codegen]", "b\t[codegen][gpu]", "c\t[graph]", "d\t[Graph][small]", "e"];
    let project = Project::with_faults("catch2", &cases, "manifests: test_categories.yaml");
    project.write("test_categories.yaml", OF_CATCH2);
    assert_eq!(ran(&project, "quick"), ["a", "d"]);
    assert_eq!(ran(&project, "full"), ["a", "b", "c", "e"]);
}

#[test]
fn neither_dialect_is_read_as_googletests() {
    let of_ctest = "test_categories: { quick: { test_patterns: ['^unit_.*$'], labels: [quick] } }";
    for (categories, help) in [(OF_CATCH2, "kind: catch2"), (of_ctest, "kind: ctest")] {
        let project = Project::with_faults("gtest", &["a"], "manifests: test_categories.yaml");
        project.write("test_categories.yaml", categories).run("plan").exits(2).warns(help);
    }
}

#[test]
#[ignore = "needs WAVEGATE_CORPUS"]
fn rocms_files_in_those_dialects_are_told_apart() {
    let plan = |kind, file: &str| {
        let file = corpus(&format!("manifests/other-categories/{file}.yaml"));
        Project::with_faults(kind, &["a"], &format!("manifests: {file:?}")).run("plan --tier quick")
    };
    plan("catch2", "rocroller-catch2").exits(0);
    plan("gtest", "rocroller-catch2").exits(2).warns("kind: catch2");
    plan("gtest", "hiptensor-ctest").exits(2).warns("kind: ctest");
}
