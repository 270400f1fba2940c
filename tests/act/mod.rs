//! The reusable workflow, the starters and the action under `act`, with the real binary.

mod build;
mod jobs;
mod repository;
mod starters;

use std::fs;

use self::repository::{Repository, isolated};
use crate::support::{Project, built};

/// The example, called through the reusable workflow. Its build arrives by the setup script.
fn example() -> Repository {
    let project = Project::example();
    fs::remove_dir_all(project.path("build")).unwrap();
    let setup = format!("mkdir build && ln -s '{}' build/examples", built("examples").display());
    Repository::new(project, &[("gpu", &format!("runner: cpu_linux, setup: \"{setup}\""))])
}

fn one_test() -> Project {
    Project::with_suites(
        "s: { kind: command, tests: { built: [test, -e, '${CONFIG_DIR}/build/built'] } }",
    )
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn a_green_pull_request_says_what_it_turns_off() {
    isolated(|| {
        let repository = example();
        let entry = "  Unit_Saxpy_OddSize:\n    <<: *level_default\n    disabled: [cpu_linux]\n";
        let manifest = "manifests/kernels/unit/math.yaml";
        repository.edit(manifest, "  Unit_Saxpy_OddSize: *level_default\n", entry);
        repository.act(&[]).exits(0);
        repository.assert_ran("example", &["cpu_linux-1of2", "cpu_linux-2of2"]);
        repository.assert_posted("example", "success", "turns off 1 test on cpu_linux");
    });
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn a_failing_test_turns_the_gate_red() {
    isolated(|| {
        let repository = example();
        let suite = "\nsuites:\n  broken: { kind: command, tests: { Always_Fails: ['false'] } }\n";
        repository.edit("wavegate.yml", "\nsuites:\n", suite);
        repository.act(&[]).exits(1);
        repository.assert_ran("example", &["cpu_linux-1of2", "cpu_linux-2of2"]);
        repository.assert_posted("example", "failure", "- Always_Fails of");
        assert!(repository.uploaded("example@report@1", "report.html").contains("Always_Fails"));
    });
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn a_lost_shard_turns_the_gate_red() {
    isolated(|| {
        let repository = example();
        repository.act(&["STANDIN_LOSE_UPLOAD=*2of2*"]).exits(1);
        repository.assert_ran("example", &["cpu_linux-1of2"]);
        repository.assert_posted("example", "failure", "cpu_linux shard 2/2 is missing");
    });
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn a_download_that_fails_part_way_is_made_again() {
    isolated(|| {
        let repository = example();
        repository.act(&["STANDIN_FAIL_DOWNLOAD=*2of2*"]).exits(1);
        // The stand-in for GitHub's API has not been given this run's artifacts.
        assert_eq!(repository.github.requests_to("GET", "/runs/1/artifacts").len(), 1);
        assert!(repository.artifacts().contains(&"example@digest@1".to_owned()));
    });
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn calls_in_one_run_keep_apart() {
    isolated(|| {
        let project = one_test();
        let setup = "{ name: s, description: s, runs: { using: composite, \
                     steps: [{ shell: sh, run: mkdir -p build && touch build/built }] } }";
        project.write(".github/actions/wavegate-setup/action.yml", setup);
        let calls = [
            ("a", "review: false, name: hip"),
            ("b", "review: false, name: hip-empty, filter: nothing, allow-empty: true"),
            ("c", "review: false, name: hip-unplanned, config: missing.yml"),
        ];
        let repository = Repository::new(project, &calls);
        repository.act(&[]).exits(1);
        repository.assert_ran("hip", &["cpu_linux-1of1"]);
        repository.assert_posted("hip", "success", "passed: 1 passed");
        repository.assert_ran("hip-empty", &[]);
        repository.assert_posted("hip-empty", "success", "passed: 0 passed");
        repository.assert_posted("hip-unplanned", "failure", "the plan of this run is missing");
    });
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn profiles_travel_apart_from_the_results() {
    isolated(|| {
        let project = Project::with_suites(
            "s: { kind: command, tests: { t: [./trace] }, profile: { tool: self } }",
        );
        let columns = "Kind,Agent_Id,Queue_Id,Kernel_Id,Kernel_Name,Correlation_Id,Start_Timestamp,\
                       End_Timestamp,Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,\
                       Grid_Size_Y,Grid_Size_Z";
        let trace = format!("{columns}\nKERNEL_DISPATCH,0,1,0,k,1,1000,2000,1,1,1,1,1,1\n");
        project.write("kernel_trace.csv", trace);
        project.script("trace", r#"cp kernel_trace.csv "$WAVEGATE_PROFILE_DIR""#);
        let repository = Repository::new(project, &[("gpu", "review: false")]);
        repository.act(&[]).exits(0);
        let holders = repository.scratch.shell("find store/artifacts -name '*.csv' | cut -d/ -f4");
        assert_eq!(holders.stdout, "wavegate@profiles@cpu_linux-1of1@1\n");
    });
}
