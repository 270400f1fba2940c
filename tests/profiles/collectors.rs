//! Each profiler is a script that takes the real one's command line and writes where it does. A
//! process of the test "launches kernels" by running `./launch`, which writes that process's file.

use std::path::Path;

use super::samples::{self, configure, kept, query, rules, sysinfo};
use crate::support::Project;

/// Execs the application. A process without records writes nothing.
const ROCPROFV3: &str = r#"
dir=. name='%hostname%/%pid%' sample=rocpd.db file=results.db
until [ "$1" = -- ]; do
  case $1 in
    -d) dir=$2; shift ;;
    -o) name=$2; shift ;;
    --output-format) [ "$2" = csv ] && sample=csv/7_kernel_trace.csv file=kernel_trace.csv; shift ;;
    --kernel-trace) kernels=1 ;;
    --memory-copy-trace) copies=1 ;;
    *) exit 64 ;;
  esac
  shift
done
shift
[ "$kernels$copies" = 11 ] && export SAMPLE=$sample OUTPUT="$dir/${name}_$file"
exec "$@""#;

const ROCPROF_SYS: &str = r#"
[ "$1" = -- ] || exit 64
shift
[ "$ROCPROFSYS_TIME_OUTPUT" = OFF ] || exit 64
[ "$ROCPROFSYS_USE_ROCPD" = ON ] && export SAMPLE=rocpd.db OUTPUT="$ROCPROFSYS_OUTPUT_PATH/rocpd-%pid%.db"
exec "$@""#;

/// Runs the application once for each pass of counters, and joins the passes. As in late 2025, it
/// splits the application's arguments at spaces.
const ROCPROF_COMPUTE: &str = r#"
[ "$1 $2 $4 $5" = "profile --name --no-roof --" ] || exit 64
out=$PWD/workloads/$3/MI350
shift 5
mkdir -p "$out/perfmon"
cp "$PROJECT/sysinfo.csv" "$out"
for pass in SQ_LEVEL_WAVES pmc_perf_0 timestamps; do
  SAMPLE=csv/7_kernel_trace.csv OUTPUT=$out/$pass.csv $* > "$out/said" 2>&1 || failed=1
  sed 's/^/   INFO    |-> [rocprofiler-sdk] /' "$out/said"; rm "$out/said"
  [ -z "$failed" ] || exit 1
done
[ ! -e "$out/timestamps.csv" ] || cp "$out/timestamps.csv" "$out/pmc_perf.csv""#;

/// Takes no `--`, and writes one report for the process tree, kernels or not.
const NSYS: &str = r#"
[ "$1" = profile ] || exit 64
shift
while case $1 in
  -o) out=$2; shift ;;
  --export=sqlite) export=1 ;;
  --cuda-graph-trace=node) graphs=1 ;;
  --trace=cuda | --sample=none | --cpuctxsw=none | --wait=primary | --force-overwrite=true) ;;
  -*) exit 64 ;;
  *) false ;;
esac; do shift; done
[ -n "$graphs" ] || exit 64
[ -z "$export" ] || cp "$PROJECT/idle.sqlite" "$out.sqlite"
SAMPLE=nsys.sqlite OUTPUT=$out.sqlite "$@"
status=$?
env | gzip >"$out.nsys-rep"
exit $status"#;

const LAUNCH: &str = r#"
[ -z "$OUTPUT" ] || install -D -m 644 "$PROJECT/$SAMPLE" "$(echo "$OUTPUT" | sed s/%pid%/$$/)""#;

const TOOLS: [&str; 4] = ["rocprofv3", "rocprof-sys", "rocprof-compute", "nsys"];

fn project(profile: &str, app: &str) -> Project {
    let mut project = samples::project();
    configure(&project, &format!("profile: {{ {profile} }}"));
    project.write("sysinfo.csv", sysinfo(256, "7.0.0"));
    samples::execute(&project, "idle.sqlite", "CREATE TABLE StringIds (id, value)");
    project.script("app", app).script("launch", LAUNCH);
    project.script("rocm/bin/rocprofv3", ROCPROFV3).script("rocm/bin/rocprof-sys-run", ROCPROF_SYS);
    project.script("rocm/bin/rocprof-compute", ROCPROF_COMPUTE).script("rocm/bin/nsys", NSYS);
    // A profiler that is installed on this machine must not be found first.
    let root = project.root().display().to_string();
    project.env("PROJECT", &root).env("PATH", format!("{root}/rocm/bin:/usr/bin:/bin"));
    project
}

fn kept_names(project: &Project) -> Vec<String> {
    let name = |path: &Path| path.file_name().unwrap().to_string_lossy().into_owned();
    kept(project, "/profiles/").iter().map(|path| name(path)).collect()
}

#[test]
fn a_test_is_judged_by_its_own_output_and_status_whatever_rocprof_compute_makes_of_them() {
    for (app, settings, status) in [
        ("./launch; echo error: bad", "output: { fail: '^error:' }", "failed"),
        ("./launch; exit 77", "skip-code: 77", "skipped"),
        ("./launch; kill -SEGV $$", "", "crashed"),
    ] {
        let project = project("", app);
        configure(&project, &format!("profile: {{ tool: rocprof-compute }}, {settings}"));
        assert_eq!(project.run("run --format json").json()["tests"][0]["status"], status, "{app}");
    }
}

#[test]
fn each_profiler_feeds_the_rules_and_the_report() {
    for tool in TOOLS {
        let project = project(&format!("tool: {tool}, rules: rules.json"), "./launch");
        let launches = |count| rules(&[query("SELECT count(*) FROM kernels", count)]);
        project.write("rules.json", launches(3));
        project.run("run").exits(0).prints("scale(float*, int)");
        project
            .run("profile summary wavegate-results")
            .exits(0)
            .prints("\n3 dispatches of 2 kernels");
        project.run("profile check wavegate-results --rules rules.json").exits(0);

        project.write("rules.json", launches(4));
        let test = project.run("run --format json").exits(1).test("launch");
        assert_eq!([&test["status"], &test["cause"]], ["failed", "profile-rule"], "{tool}");
    }
}

#[test]
fn the_comment_shows_broken_rules_top_kernels_and_the_machine() {
    let project = project("tool: rocprofv3, rules: rules.json", "./launch");
    project.write("rules.json", rules(&[query("SELECT count(*) FROM kernels", 4)]));
    project.run("run").exits(1);
    for format in ["text", "markdown"] {
        let report = project.run(&format!("report --format {format}")).exits(1);
        let report = report.prints("SELECT count(*) FROM kernels").prints("expected: 4\n");
        report.prints("actual:   3\n").prints("scale(float*, int)").prints("Some GPU, gfx942");
    }
}

#[test]
fn every_process_leaves_its_own_file() {
    for profile in
        ["tool: rocprofv3", "tool: rocprof-sys", "tool: rocprofv3, args: [--output-format, csv]"]
    {
        let project = project(profile, "./launch & ./launch; wait");
        project.run("run").exits(0);
        assert_eq!(kept(&project, "/profiles/launch-").len(), 2, "{profile}");
        project
            .run("profile summary wavegate-results")
            .exits(0)
            .prints("\n6 dispatches of 2 kernels");
    }
}

#[test]
fn one_process_that_satisfies_the_rules_is_enough() {
    let project =
        project("tool: rocprofv3, rules: rules.json", "SAMPLE=idle.sqlite ./launch; ./launch");
    project.write("rules.json", rules(&[query("SELECT count(*) FROM kernels", 3)]));
    project.run("run").exits(0);
}

#[test]
fn a_test_that_leaves_no_profile_is_incomplete() {
    for tool in TOOLS {
        let outcome = project(&format!("tool: {tool}"), "true").run("run --format json").exits(3);
        assert_eq!(
            outcome.prints("launch left no profile").statuses(),
            ["launch: passed"],
            "{tool}"
        );
    }
}

#[test]
fn rules_can_ask_for_a_profile_without_kernels() {
    let project = project("tool: nsys, rules: rules.json", "true");
    let rules = rules(&[query("SELECT count(*) FROM kernels", 0)]);
    project.write("rules.json", rules.replace("\"name\"", "\"min_rows\":0,\"name\""));
    project.run("run").exits(0);
}

#[test]
fn a_failing_test_is_a_failure_and_keeps_its_profile() {
    for tool in TOOLS {
        let project = project(&format!("tool: {tool}"), "./launch; exit 1");
        assert_eq!(project.run("run --format json").exits(1).statuses(), ["launch: failed"]);
        project
            .run("profile summary wavegate-results")
            .exits(0)
            .prints("\n3 dispatches of 2 kernels");
    }
}

#[test]
fn a_damaged_profile_is_incomplete_and_the_rest_is_reported() {
    let project =
        project("tool: rocprofv3", "./launch; head -c 5000 rocpd.db >\"${OUTPUT%/*}/cut.db\"");
    let outcome = project.run("run").exits(3).prints("cut.db: it is damaged or cut short");
    outcome.prints("scale(float*, int)");
    assert_eq!(kept_names(&project).len(), 1, "what cannot be scrubbed is not kept");
}

#[test]
fn a_missing_profiler_is_incomplete_and_the_test_still_runs() {
    let mut project = project("tool: rocprofv3", "./launch");
    project.env("PATH", project.path("nowhere").display().to_string());
    let outcome = project.run("run --format json").exits(3).prints("rocprofv3 is not on PATH");
    assert_eq!(outcome.statuses(), ["launch: passed"]);

    project.script("app", "PATH=/usr/bin:/bin ./launch");
    project.env("ROCM_PATH", project.path("rocm").display().to_string());
    project.run("run").exits(0);
}

#[test]
fn a_profiler_that_hangs_is_killed_though_it_ignores_sigterm() {
    let project = project("", "./launch");
    configure(&project, "timeout: 1s, profile: { tool: nsys }");
    project.script("rocm/bin/nsys", "trap '' TERM INT; echo $$ >pid; exec sleep 300");
    assert_eq!(project.run("run --format json").exits(1).statuses(), ["launch: timed-out"]);
    assert!(!Path::new("/proc").join(project.read("pid").trim()).exists());
}

#[test]
fn the_profiler_can_differ_by_platform() {
    let project = project("tool: { amd: rocprof-sys, nvidia: nsys }", "./launch");
    let runners = "amd_linux: { gpus: 0 }, nvidia_linux: { gpus: 0 }, cpu_linux:";
    project.write("wavegate.yml", project.read("wavegate.yml").replace("cpu_linux:", runners));
    for (runner, files) in [("cpu_linux", 0), ("nvidia_linux", 1), ("amd_linux", 2)] {
        project.run(&format!("run --runner {runner}")).exits(0);
        assert_eq!(kept_names(&project).len(), files, "after {runner}");
    }
    let names = kept_names(&project);
    assert!(names[0].starts_with("rocpd-") && names[1] == "profile.sqlite", "{names:?}");
}

#[test]
fn only_matching_tests_are_profiled_and_each_runs_alone() {
    let mut project = project("", "");
    let suite =
        "kind: gtest, binaries: bin/faults, profile: { tool: rocprofv3, tests: ['*perf*'] }";
    project.write(
        "wavegate.yml",
        format!("runners: {{ cpu_linux: }}\nsuites: {{ s: {{ {suite} }} }}"),
    );
    project.fixture("gtest", "bin/faults", &["a", "perf_1", "perf_2", "b"]);
    let launching = ROCPROFV3.replace("exec ", "\"$PROJECT/launch\"; exec ");
    project.script("rocm/bin/rocprofv3", &launching);
    project.env("FAULT_TRACE", project.path("trace").display().to_string());
    project.run("run").exits(0);

    let trace = project.read("trace");
    let processes: std::collections::HashSet<_> =
        trace.lines().map(|line| line.split('\t').next()).collect();
    assert_eq!(processes.len(), 3, "{trace}");
    let profiles = ["/profiles/", "/profiles/Faults_perf_1-", "/profiles/Faults_perf_2-"];
    assert_eq!(profiles.map(|folder| kept(&project, folder).len()), [2, 1, 1]);
}

#[test]
fn the_card_that_is_found_decides_which_queries_are_skipped() {
    let project = project("tool: rocprofv3, rules: rules.json, unavailable: [power]", "./launch");
    project.write("wavegate.yml", project.read("wavegate.yml").replace("cpu_linux", "amd_linux"));
    let mut needy = query("SELECT 1", 2);
    let mut picky = query("SELECT 1", 2);
    needy["requires"] = "power".into();
    picky["gpu_category_to_skip"] = ["radeon"].into();
    project.write("rules.json", rules(&[needy, picky]));
    for (card, status) in [("Radeon PRO W7800", 0), ("Instinct MI300X", 1)] {
        let agent =
            format!("\nAgent 1\nName: gfx942\nMarketing Name: AMD {card}\nDevice Type: GPU");
        project.script("rocm/bin/rocminfo", &format!("echo '{agent}'"));
        project.run("run").exits(status);
    }
}

#[test]
fn arguments_with_spaces_reach_a_test_whole_under_every_profiler() {
    for tool in TOOLS {
        let project = project(&format!("tool: {tool}"), "./launch");
        let test =
            r#"[sh, -c, 'printf "%s|" "$@" >given; ./launch', sh, 'Unit_X - T<a, b>', "it's"]"#;
        let suite =
            format!("kind: command, tests: {{ spaced: {test} }}, profile: {{ tool: {tool} }}");
        project.write(
            "wavegate.yml",
            format!("runners: {{ cpu_linux: }}\nsuites: {{ s: {{ {suite} }} }}"),
        );
        project.run("run").exits(0);
        assert_eq!(project.read("given"), "Unit_X - T<a, b>|it's|", "{tool}");
    }
}
