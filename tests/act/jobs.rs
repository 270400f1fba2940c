//! The workflows that `init` writes, with two runners and named jobs.

use super::repository::{Repository, isolated};
use crate::support::Project;

const CONFIG: &str = "
ignore-paths: [docs]
runners:
  one: { platform: cpu_linux, env: { MACHINE: one } }
  two: { platform: cpu_linux, env: { MACHINE: two } }
defaults: { kind: command, job: { timeout: 10m } }
suites:
  sanity:
    tests: { machine: [test, '!', -e, 'broken-${MACHINE}'] }
    job: { first: true }
    paths: ['broken-*']
  blas:
    tests: { gemm: [test, -e, build/built], axpy: [test, -e, build/built] }
    job: { shards: 2 }
    paths: [blas]
  fft:
    tests: { radix: [test, -e, build/built] }
    paths: [fft]
";

fn repository() -> Repository {
    let project = Project::new();
    project.write("wavegate.yml", CONFIG);
    Repository::initialized(project)
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn a_change_runs_its_jobs_on_each_runner_and_leaves_nothing_behind() {
    isolated(|| {
        let repository = repository();
        // A program of its own, since act removes each job's folders.
        let list = format!(r#"ls "$RUNNER_TEMP" >>{:?}"#, repository.scratch.path("left"));
        let last_step = format!("          clean: true\n      - run: {list}\n");
        for file in ["wavegate.yml", "wavegate-runner.yml"] {
            repository.edit(
                &format!(".github/workflows/{file}"),
                "          clean: true\n",
                &last_step,
            );
        }
        repository.project.commit();
        repository.project.write("blas/gemm.cpp", "");

        repository.act(&[]).exits(0);
        let ran = ["blas-1of2", "blas-2of2", "sanity-1of1"];
        let ran = Vec::from_iter(
            ["one", "two"].iter().flat_map(|runner| ran.map(|id| format!("{runner}-{id}"))),
        );
        repository.assert_ran("wavegate", &Vec::from_iter(ran.iter().map(String::as_str)));
        repository.assert_posted("wavegate", "success", "passed: 6 passed");
        repository.assert_posted("wavegate", "success", "blas: blas/gemm.cpp changed");
        repository.assert_posted("wavegate", "success", "does not affect them: fft");
        repository.scratch.shell("! grep wavegate-job left && grep -q wavegate left").exits(0);
        repository.scratch.shell("! grep -r 'another repository' store").exits(0);
    });
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn a_failed_first_job_holds_back_its_own_runner_alone() {
    isolated(|| {
        let repository = repository();
        repository.project.write("broken-one", "").write("fft/radix.cpp", "");
        repository.act(&[]).exits(1);
        repository.assert_ran("wavegate", &["two-fft-1of1", "two-sanity-1of1"]);
        assert!(!repository.artifacts().iter().any(|name| name.contains("one-fft")));
        let reason = "one: 1 job did not start, because the first job sanity did not pass";
        repository.assert_posted("wavegate", "failure", reason);
        assert!(!repository.github.state().comments[0].body.contains("is missing"));
    });
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn a_lost_job_is_named() {
    isolated(|| {
        let repository = repository();
        repository.project.write("fft/radix.cpp", "");
        repository.act(&["STANDIN_LOSE_UPLOAD=*two-fft*"]).exits(1);
        repository.assert_ran("wavegate", &["one-fft-1of1", "one-sanity-1of1", "two-sanity-1of1"]);
        repository.assert_posted("wavegate", "failure", "two job fft shard 1/1 is missing");
    });
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn a_first_job_whose_machine_cannot_be_set_up_holds_back_the_rest() {
    isolated(|| {
        let repository = repository();
        repository.scratch.script(
            "bin/cmake",
            r#"mkdir -p build && touch build/built; [ "$SETUP_RUNNER" != two ]"#,
        );
        repository.project.write("fft/radix.cpp", "");
        repository.act(&[]).exits(1);
        repository.assert_ran("wavegate", &["one-fft-1of1", "one-sanity-1of1"]);
        repository.assert_posted("wavegate", "failure", "two job sanity shard 1/1 is missing");
        repository.assert_posted("wavegate", "failure", "two: 1 job did not start");
    });
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn a_change_to_docs_alone_is_green_and_runs_nothing() {
    isolated(|| {
        let repository = repository();
        repository.project.write("docs/guide.md", "");
        repository.act(&[]).exits(0);
        repository.assert_ran("wavegate", &[]);
        repository.assert_posted("wavegate", "success", "the change affects no suite");
        repository.assert_posted("wavegate", "success", "every changed file is in ignore-paths");
    });
}

#[test]
#[ignore = "needs act and a network namespace: scripts/install.sh actions"]
fn wavegate_is_built_once_and_handed_to_machines_that_cannot_restore_the_cache() {
    isolated(|| {
        let project = super::one_test();
        // The tests' machine lacks zstd, as many containers do.
        let setup = "{ name: s, description: s, runs: { using: composite, \
                     steps: [{ shell: sh, run: echo STANDIN_CACHE_TOOL=gzip >>$GITHUB_ENV }] } }";
        project.write(".github/actions/wavegate-setup/action.yml", setup);
        let repository = Repository::initialized(project);
        repository.project.write("source.cpp", "");
        let scratch = &repository.scratch;
        std::fs::remove_file(scratch.path("bin/wavegate")).unwrap();
        scratch.script("bin/wavegate", "echo 'error: unexpected argument' >&2; exit 2");
        let cargo = format!(
            r#"[ "$1" = build ] || exec echo 'host: here'
               echo built >>{:?}
               for last; do :; done
               install -D {:?} "$last/here/release/wavegate" "#,
            scratch.path("builds"),
            env!("CARGO_BIN_EXE_wavegate"),
        );
        scratch.script("bin/cargo", &cargo);

        let outcome = repository.act(&[]).exits(0);
        outcome
            .prints("is not of this action's version")
            .prints("Using the build that this run handed over");
        repository.assert_posted("wavegate", "success", "passed: 1 passed");
        assert_eq!(scratch.read("builds"), "built\n");
    });
}
