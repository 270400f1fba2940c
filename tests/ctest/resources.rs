//! `RESOURCE_GROUPS` of GPUs. `random` compares other resources with CTest's.

use super::{assert_not_run, on_gpus, use_the_newest_cmake, written};
use crate::support::{HEALTH, Project};

/// Writes what it was told to the file `$1`, and ends once `$2` has done so too.
const SHOW: &str = r#"G=$CTEST_RESOURCE_GROUP_COUNT
echo "$HIP_VISIBLE_DEVICES|$G|$CTEST_RESOURCE_GROUP_0|$CTEST_RESOURCE_GROUP_0_GPUS$CTEST_RESOURCE_GROUP_0_GFX942|$CTEST_RESOURCE_GROUP_1_GPUS|$CTEST_RESOURCE_GROUP_0_PORT" > $1
until test -e ${2:-$1}; do sleep 0.01; done"#;

fn shown(project: &Project, test: &str) -> (Vec<String>, String) {
    let line = project.read(&format!("build/{test}"));
    let (devices, groups) = line.trim().split_once('|').unwrap();
    (devices.split(',').map(str::to_owned).collect(), groups.to_owned())
}

#[test]
fn a_tests_groups_name_the_gpus_that_it_is_pinned_to() {
    let tests = r#"
sh_test(one "../show one two" RESOURCE_GROUPS gpus:1)
sh_test(two "../show two one" RESOURCE_GROUPS 2,gpus:1)
sh_test(arch "../show arch" RESOURCE_GROUPS 1,gfx942:1)"#;
    let project = on_gpus(&["gfx942"; 4], "", tests, "timeout: 20s");
    project.script("show", SHOW).run("run").exits(0);
    let [one, two, arch] = ["one", "two", "arch"].map(|test| shown(&project, test));
    assert_eq!([one.0.len(), two.0.len(), arch.0.len()], [1, 2, 1]);
    assert!(!two.0.contains(&one.0[0]));
    assert_eq!(one.1, "1|gpus|id:0,slots:1||");
    assert_eq!(two.1, "2|gpus|id:0,slots:1|id:1,slots:1|");
    assert_eq!(arch.1, "1|gfx942|id:0,slots:1||");
}

#[test]
fn a_spec_without_gpus_serves_for_the_rest() {
    let tests = r#"
sh_test(both "../show both" RESOURCE_GROUPS gpus:1,port:1)
sh_test(greedy true RESOURCE_GROUPS port:2)"#;
    let project = on_gpus(&["gfx942"; 2], "", tests, "args: [--resource-spec-file, spec.json]");
    let spec = r#"{ "version": { "major": 1, "minor": 0 },
                    "local": [{ "port": [{ "id": "8080" }] }] }"#;
    project.script("show", SHOW).write("build/spec.json", spec);
    assert_not_run(&project.run("run --format json").exits(3), "greedy", "too little");
    assert_eq!(shown(&project, "both").1, "1|gpus,port|id:0,slots:1||id:8080,slots:1");
}

/// Two GPUs of 100 slots.
const SPEC: &str = r#"{ "version": { "major": 1, "minor": 0 },
    "local": [{ "gpus": [{ "id": "0", "slots": 100 }, { "id": "1", "slots": 100 }] }] }"#;

/// Notes its GPU and its variable in `seen/$1`, and ends once `$2` tests have begun.
const GATHER: &str = r#"mkdir -p seen
echo "$CTEST_RESOURCE_GROUP_0_GPUS ${HIP_VISIBLE_DEVICES-unpinned}" > seen/$1
until set -- $1 $2 seen/*; test $(($# - 2)) -ge $2; do sleep 0.01; done"#;

fn by_slots(gpus: usize, tests: &str) -> Project {
    let tests = format!("set(CTEST_RESOURCE_SPEC_FILE spec.json)\n{tests}");
    let project = on_gpus(&vec!["gfx942"; gpus], "", &tests, "timeout: 20s");
    project.write("build/spec.json", SPEC).script("gather", GATHER);
    project
}

/// Each test is on the GPU that its row names, and that many are on each.
fn assert_spread(project: &Project, on_each: [usize; 2]) {
    let report = project.run("run --format json").exits(0);
    let mut counts = [0; 2];
    for number in 1..=on_each.iter().sum() {
        let name = format!("t{number}");
        let device = report.test(&name)["devices"][0].as_str().unwrap().to_owned();
        let seen = project.read(&format!("build/seen/{name}"));
        assert_eq!(seen, format!("id:{device},slots:30 unpinned\n"));
        counts[device.parse::<usize>().unwrap()] += 1;
    }
    assert_eq!(counts, on_each);
}

#[test]
fn slots_fill_each_gpu_of_the_spec_under_its_own_id() {
    let tests = r#"foreach(n RANGE 1 6)
                     sh_test(t${n} "../gather t${n} 6" RESOURCE_GROUPS gpus:30)
                   endforeach()"#;
    let project = by_slots(2, tests);
    assert_spread(&project, [3, 3]);
    project.run("explain t1").exits(0).prints("takes 30% of a GPU");
}

#[test]
#[ignore = "needs CMake from conda-forge: scripts/install.sh cmake"]
fn so_do_those_of_a_generated_spec_whose_generator_sees_every_gpu() {
    let tests = r#"sh_test(generate "test -z $HIP_VISIBLE_DEVICES && cat ../spec > made.json"
                     FIXTURES_SETUP spec GENERATED_RESOURCE_SPEC_FILE $ENV{MADE})
                   foreach(n RANGE 1 6)
                     sh_test(t${n} "../gather t${n} 6" RESOURCE_GROUPS gpus:30 FIXTURES_REQUIRED spec)
                   endforeach()"#;
    let mut project = on_gpus(&["gfx942"; 2], "", tests, "timeout: 20s");
    project.env("MADE", project.path("build/made.json").display().to_string());
    use_the_newest_cmake(&mut project);
    project.write("spec", SPEC).script("gather", GATHER);
    assert_spread(&project, [3, 3]);
}

#[test]
fn a_gpu_of_the_spec_that_the_job_lacks_is_never_given() {
    let tests = r#"foreach(n RANGE 1 4)
                     sh_test(t${n} "../gather t${n} 3" RESOURCE_GROUPS gpus:30)
                   endforeach()"#;
    assert_spread(&by_slots(1, tests), [4, 0]);
}

#[test]
fn nor_is_a_sick_one() {
    let tests = r#"set(CTEST_RESOURCE_SPEC_FILE spec.json)
                   foreach(n RANGE 1 4)
                     sh_test(t${n} "../gather t${n} 3" RESOURCE_GROUPS gpus:30)
                   endforeach()"#;
    let project = on_gpus(&["gfx942"; 2], HEALTH, tests, "timeout: 20s");
    project.write("build/spec.json", SPEC).script("gather", GATHER).write("bin/wedged-0", "");
    assert_spread(&project, [0, 4]);
}

#[test]
fn two_groups_may_lie_on_one_gpu() {
    let project = by_slots(1, r#"sh_test(a "../show a" RESOURCE_GROUPS 2,gpus:50)"#);
    project.script("show", SHOW).run("run").exits(0);
    assert_eq!(shown(&project, "a").1, "2|gpus|id:0,slots:50|id:0,slots:50|");
}

/// CTest would have had them share too, and been red.
#[test]
fn lack_of_memory_among_a_trees_own_slots_is_not_pardoned() {
    let tests = r#"sh_test(t1 "../gather t1 2" RESOURCE_GROUPS gpus:30)
                   sh_test(t2 ../starve RESOURCE_GROUPS gpus:30)"#;
    let starve = "test -e seen/t2 && exit; ../gather t2 2; echo out of memory; exit 1";
    let report = by_slots(1, tests).script("starve", starve).run("run --format json").exits(1);
    assert_eq!(report.statuses(), ["t1: passed", "t2: flaky"]);
}

#[test]
fn a_test_of_more_or_other_gpus_is_excluded_only_if_the_runner_is_meant_to_lack_them() {
    let tests = "sh_test(a true)
                 sh_test(many false RESOURCE_GROUPS 3,gpus:1)
                 sh_test(other false RESOURCE_GROUPS gfx1100:1)";
    let report = on_gpus(&["gfx942"; 2], "", tests, "").run("run --format json").exits(3);
    assert_eq!(report.statuses(), ["a: passed", "many: not-run", "other: not-run"]);
    let project = on_gpus(&["gfx942"; 2], "gpus: 2, arch: gfx942", tests, "");
    let report = project.run("run --format json").exits(0);
    assert_eq!(report.statuses(), ["a: passed", "many: excluded", "other: excluded"]);
    assert_eq!(report.test("many")["rule"], "gpus");
}

#[test]
fn with_no_gpu_and_no_spec_groups_are_ignored() {
    let mut project = written(r#"sh_test(a "../show a" RESOURCE_GROUPS 2,gpus:1)"#, "");
    project.env("CTEST_RESOURCE_GROUP_COUNT", 5).script("show", SHOW).run("run").exits(0);
    assert_eq!(shown(&project, "a").1, "||||");
}

#[test]
fn a_spec_that_cannot_be_read_stops_only_the_tests_that_need_it() {
    let tests = "set(CTEST_RESOURCE_SPEC_FILE spec.json)
                 sh_test(a true)
                 sh_test(b true RESOURCE_GROUPS port:1)";
    let report = written(tests, "").write("build/spec.json", "{").run("run --format json").exits(3);
    assert_eq!(report.test("a")["status"], "passed");
    assert_not_run(&report, "b", "spec.json is no resource spec");
}

#[test]
fn slots_that_just_fill_a_gpu_need_no_second_one() {
    let tests = r#"set(CTEST_RESOURCE_SPEC_FILE spec.json)
                   sh_test(ok true)
                   sh_test(full false RESOURCE_GROUPS "20,gpus:5")"#;
    let spec = r#"{ "version": { "major": 1, "minor": 0 },
                    "local": [{ "gpus": [{ "id": "0", "slots": 100 }] }] }"#;
    let project = on_gpus(&["gfx942"], "gpus: 1", tests, "");
    project.write("build/spec.json", spec).run("run").exits(1);
}

#[test]
fn a_group_has_its_gpu_to_itself() {
    let tests = r#"foreach(n RANGE 1 4)
                     sh_test(t${n} "mkdir held && sleep 0.1 && rmdir held" RESOURCE_GROUPS gpus:1)
                   endforeach()"#;
    on_gpus(&["gfx942"], "", tests, "").run("run --jobs 4").exits(0);
}

#[test]
fn a_test_of_one_architecture_never_gets_a_gpu_of_another() {
    let tests = r#"sh_test(a "../show a" RESOURCE_GROUPS gfx942:1)"#;
    let project = on_gpus(&["gfx1100", "gfx942"], "", tests, "");
    project.script("show", SHOW).run("run").exits(0);
    assert_eq!(shown(&project, "a").0, ["1"]);
}

#[test]
fn a_test_whose_set_up_lacks_its_gpus_is_not_run() {
    let tests = "sh_test(start true FIXTURES_SETUP db RESOURCE_GROUPS 2,gpus:1)
                 sh_test(query true FIXTURES_REQUIRED db)";
    let report = on_gpus(&["gfx942"], "", tests, "").run("run --format json").exits(3);
    assert_not_run(&report, "query", "its set-up start did not run");
}

#[test]
#[ignore = "needs CMake from conda-forge: scripts/install.sh cmake"]
fn a_test_cannot_draw_on_a_generated_spec_without_its_fixture() {
    let tests = r#"sh_test(generate true FIXTURES_SETUP spec GENERATED_RESOURCE_SPEC_FILE /spec.json)
                   sh_test(a true RESOURCE_GROUPS port:1)"#;
    let mut project = written(tests, "");
    use_the_newest_cmake(&mut project);
    assert_not_run(&project.run("run --format json"), "a", "does not require the fixture");
}
