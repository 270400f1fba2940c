//! A newcomer's first minutes: `init`, completions, and behaving well in a shell.

use std::process::Stdio;

use regex::{Captures, Regex};

use crate::manifests::listed;
use crate::support::{Project, built, repository};

const WORKFLOW: &str = ".github/workflows/gpu-tests.yml";

/// What `init` picks for a small project depends on this machine's GPU, which is not to be used.
const RUN: &str = "run --gpus 0 --format json";

#[test]
fn a_small_project_gets_one_runner() {
    let project = Project::new();
    project.fixture("gtest", "out dir/unit", &["pass"]).fixture("catch2", "other/api", &["A"]);
    project.write("docs/mkdocs.yml", "site_name: x\n");
    project.run("init").exits(0).warns("found 2 suites: catch2, gtest");
    assert_eq!(project.run(RUN).exits(0).statuses(), ["A: passed", "pass: passed"]);

    let plan = project.run("plan --format json").exits(0).json();
    assert_eq!(plan["shards"].as_array().unwrap().len(), 1);
}

#[test]
fn a_cmake_tree_is_taken_through_ctest() {
    let project = Project::new();
    project.write(
        "app/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(a NONE)\nenable_testing()\nadd_test(t true)\n",
    );
    project.shell("cmake -S app -B app/out").exits(0);
    project.run("init app").exits(0);
    let report = project.run(&format!("{RUN} --config app/wavegate.yml")).exits(0);
    assert_eq!(report.statuses(), ["t: passed"]);
}

#[test]
fn a_trees_labels_become_tiers_and_its_cases_are_opened() {
    let project = Project::new();
    project.fixture("gtest", "build/unit", &["G.x", "G.y"]).write(
        "build/CTestTestfile.cmake",
        r#"add_test(unit ./unit)
           add_test(odd true)
           set_tests_properties(unit PROPERTIES LABELS "full;quick;full_exclude")
           set_tests_properties(odd PROPERTIES LABELS "full;a: {b};ex_gpu_gfx942;multi_gpu")"#,
    );
    project.run("init").exits(0);
    let config = project.read("wavegate.yml");
    let tiers = config.lines().skip_while(|line| !line.contains("tiers:")).skip(1).map(str::trim);
    assert_eq!(
        Vec::from_iter(tiers),
        ["quick: { tags: [quick] }", "full: { tags: [full] }", r#""a: {b}": { tags: ["a: {b}"] }"#]
    );
    assert_eq!(listed(&project, "--tier quick"), ["G.x", "G.y"]);
}

#[test]
fn each_librarys_categories_get_its_own_binaries() {
    let project = Project::new();
    let quick = |pattern| format!("test_categories:\n  quick:\n    test_patterns: ['{pattern}']\n");
    for file in ["projects/blas/clients/gtest", "build/bin/blas"] {
        project.write(&format!("{file}/test_categories.yaml"), quick("*.x"));
    }
    project.write("projects/blaslt/test_categories.yaml", quick("*.y"));
    project.write("projects/unbuilt/test_categories.yaml", quick("*"));
    project.write(
        "projects/roller/test_categories.yaml",
        "test_categories:\n  quick:\n    test_tags: ['[gpu]']\n",
    );
    project.fixture("gtest", "build/bin/blas-test", &["Blas.x", "Blas.y"]);
    project.fixture("gtest", "build/bin/blasLt/test_gemm", &["Lt.x", "Lt.y"]);
    project.fixture("gtest", "build/bin/other-test", &["Other.z"]);
    project.fixture("catch2", "build/bin/roller-tests", &["R\t[gpu]", "S"]);

    project.run("init").exits(0).warns("projects/unbuilt/test_categories.yaml is left out");
    let config = project.read("wavegate.yml");
    insta::assert_snapshot!(config.split_once("suites:").unwrap().1);
    assert_eq!(listed(&project, "--tier quick"), ["Blas.x", "Lt.y", "Other.z", "R"]);
}

#[test]
fn libraries_that_are_not_built_yet_keep_to_their_own_binaries() {
    let project = Project::new();
    for (library, pattern) in [("fft", "*.x"), ("rand", "*.y")] {
        let categories = format!("test_categories:\n  quick:\n    test_patterns: ['{pattern}']\n");
        project.write(&format!("{library}/test_categories.yaml"), categories);
    }
    project.run("init").exits(0);
    project.fixture("gtest", "build/bin/fft-test", &["Fft.x", "Fft.y"]);
    project.fixture("gtest", "build/bin/rand-test", &["Rand.x", "Rand.y"]);
    assert_eq!(listed(&project, "--tier quick"), ["Fft.x", "Rand.y"]);
}

#[test]
fn init_tells_of_a_tree_that_it_leaves_out_and_of_files_that_git_ignores() {
    let project = Project::new();
    project.write("test_categories.yaml", "test_categories:\n  quick:\n    test_patterns: ['*']\n");
    project.fixture("gtest", "build/unit", &["pass"]);
    project.write("build/CTestTestfile.cmake", "add_test(script false)").write(".gitignore", ".*");
    project.shell("git init --quiet").exits(0);
    let outcome = project.run("init").exits(0);
    assert!(!outcome.stderr.contains("git ignores wavegate.yml"));
    outcome
        .warns("add a suite of `kind: ctest` with `binaries: build`")
        .warns("git ignores .github/workflows/gpu-tests.yml");
}

#[test]
fn init_ends_with_a_command_that_works() {
    let project = Project::new();
    project.fixture("gtest", "my app/build/unit", &["pass"]);
    let said = project.run("init 'my app'").exits(0).stderr;
    let next = said.lines().last().unwrap().strip_prefix("next: wavegate ").unwrap();
    project.run(&format!("{next} --gpus 0")).exits(0).prints("1 passed");
}

#[test]
fn binstall_asks_for_the_files_that_a_release_has() {
    let read = |name| std::fs::read_to_string(repository().join(name)).unwrap();
    let pairs = |pattern, text: &str| {
        let all = Regex::new(pattern).unwrap();
        let pair = |found: Captures| format!("{} {}", &found["target"], &found["asset"]);
        Vec::from_iter(all.captures_iter(text).map(pair))
    };
    let asked = pairs(r#"(?<target>\S+)\.pkg-url = .*/(?<asset>\S+)""#, &read("Cargo.toml"));
    let release = read(".github/workflows/release.yml");
    assert_eq!(asked, pairs(r"asset: (?<asset>\S+),.* target: (?<target>\S+)", &release));
    assert_eq!(asked.len(), 3);
}

#[test]
fn a_tree_with_every_kind_of_manifest_gets_the_three_runners() {
    let project = Project::new();
    project.write("config/definitions.yaml", "definitions:\n  low: &low { level: 0 }\n");
    project
        .write("config/unit/memory.yaml", "memory:\n  A: *low\n  B: { level: 0, disabled: amd }\n");
    project.write("config/unit/event.yaml", "event:\n  C: *low\n");
    project.write(
        "lib/test_categories.yaml",
        "test_categories:\n  all:\n    test_patterns: '*'\n    exclude: '*.y'\n",
    );
    project.write("cl/oclperf.exclude", "OCLPerfCopySpeed\nOCLPerfFillSpeed\nOCLPerfLatency\n");
    project.write("cl/ocldx.exclude", "Direct3D\n");
    project.fixture("catch2", "build/catch/api", &["A", "B", "C"]);
    project.fixture("gtest", "build/lib/unit", &["G.x", "G.y"]);
    project.shell(&format!("cp -r '{}' build", built("examples/ocltst").display())).exits(0);

    project.run("init").exits(0);
    insta::assert_snapshot!(project.read("wavegate.yml"));
    assert!(project.read(WORKFLOW).contains("uses: ./.github/workflows/wavegate.yml\n"));
    let mut ran = project.run(&format!("{RUN} --runner amd_linux")).exits(0).statuses();
    ran.retain(|line| !line.ends_with("excluded"));
    assert_eq!(ran, ["A: passed", "C: passed", "G.x: passed", "OCLPerfDispatchSpeed[0]: passed"]);
}

#[test]
fn manifests_alone_give_a_config_that_plans() {
    let project = Project::new();
    project.write("a.yaml", "a:\n  A: *level_0\n").write("b.yaml", "b:\n  B: *level_1\n");
    project.run("init").exits(0);
    assert_eq!(listed(&project, "--runner nvidia_linux"), ["A", "B"]);
}

#[test]
fn init_says_what_remains_to_be_done() {
    let project = Project::new();
    project.run("init").exits(0).warns("found no tests");
    project.run("plan").exits(0);

    let project = Project::new();
    project.write("config/config_amd_linux", "#define ALL\n{ \"DisabledTests\": [] }\n");
    project.run("init").exits(0).warns("run `cpp ");
}

#[test]
fn init_overwrites_and_shadows_nothing() {
    for config in ["wavegate.yml", "wavegate.yaml"] {
        let project = Project::new();
        project.write(config, "mine").write(WORKFLOW, "mine too");
        project.run("init").exits(0).warns(&format!("{config} exists"));
        assert_eq!([config, WORKFLOW].map(|file| project.read(file)), ["mine", "mine too"]);
        assert_eq!(project.shell("ls").exits(0).stdout.trim(), config);
    }
}

const REUSABLE: [&str; 2] =
    [".github/workflows/wavegate.yml", ".github/workflows/wavegate-runner.yml"];

#[test]
fn the_reusable_workflows_need_nothing_of_our_repository_but_the_action() {
    let project = Project::new();
    project.run("init").exits(0).warns("do not yet say where wavegate is");
    project.run("init --update --action acme/wavegate@v1").exits(0);
    for file in REUSABLE.into_iter().chain([WORKFLOW]) {
        let text = project.read(file);
        for used in text.lines().filter_map(|line| line.split_once("uses: ")).map(|(_, used)| used)
        {
            let is_allowed =
                ["actions/", "./.github/", "acme/wavegate@v1"].map(|start| used.starts_with(start));
            assert!(is_allowed.contains(&true), "{file} uses {used}");
        }
    }
    project
        .run("init --update --action 'acme/wavegate@v1 #'")
        .exits(2)
        .warns("OWNER/REPOSITORY@REF");
}

#[test]
fn ours_are_made_from_the_same_source() {
    for file in REUSABLE {
        let name = file.rsplit('/').next().unwrap();
        let made = Project::new()
            .shell(&format!("{:?} {name}", repository().join("scripts/own-workflow.sh")));
        let ours = std::fs::read_to_string(repository().join(file)).unwrap();
        assert!(made.exits(0).stdout == ours, "run: scripts/own-workflow.sh {name} >{file}");
    }
}

#[test]
fn check_and_update_keep_them_current_and_touch_nothing_else() {
    let project = Project::new();
    project.run("init --check").exits(1).warns("wavegate.yml is missing");
    assert!(!project.path(".github").exists());
    project.run("init --action acme/wavegate@v1").exits(0);
    project.write(WORKFLOW, "mine").write("wavegate.yml", "mine too");
    // As a tool that pins actions leaves them, in a checkout on Windows.
    for file in REUSABLE {
        project.write(
            file,
            project
                .read(file)
                .replace("wavegate@v1", &format!("wavegate@{} # v1", "0a".repeat(20)))
                .replace("checkout@", "checkout@their-pin # was ")
                .replace('\n', "\r\n"),
        );
    }
    project.run("init --check").exits(0).warns("are current");

    let current = project.read(REUSABLE[1]).replace('\r', "");
    project.write(REUSABLE[1], current.replace("fail-fast: false", "fail-fast: true"));
    project.run("init --check").exits(1).warns("wavegate-runner.yml differs");
    project.run("init --update").exits(0).warns("0a0a # v1");
    assert_eq!(project.read(REUSABLE[1]), current);
    assert_eq!([WORKFLOW, "wavegate.yml"].map(|file| project.read(file)), ["mine", "mine too"]);
}

#[test]
fn what_github_would_refuse_is_not_called_current() {
    let project = Project::new();
    project.run("init --action acme/wavegate@0123abc").exits(2).warns("all 40 digits");
    project.run("init").exits(0);
    project.run("init --check").exits(1).warns("do not yet say where wavegate is");
    project.run("init --update --action acme/wavegate@v1").exits(0);
    project.run("init --check").exits(0);
    project.write(WORKFLOW, project.read(WORKFLOW).replace("packages: read, ", ""));
    project.run("init --check").exits(1).warns("add `packages: read`");

    let container = "{ image: i, credentials: { password: '${{ secrets.X }}' } }";
    let config = project.read("wavegate.yml");
    let runner = format!("runners:\n  amd_windows:\n    container: {container}\n");
    project.write("wavegate.yml", config.replace("runners:\n", &runner));
    project.run("plan").exits(2).warns("wavegate.yml:3").warns("does not evaluate");
}

#[test]
fn the_workflow_runs_on_pushes_to_the_default_branch() {
    let of_origin = "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/release/2";
    for (command, branch) in [("status", "develop"), (of_origin, "release/2")] {
        let project = Project::new();
        project.git("init -qb develop");
        project.git(command);
        project.run("init").exits(0);
        assert!(project.read(WORKFLOW).contains(&format!("branches: [{branch}]")));
    }
}

#[test]
fn a_workflow_of_the_users_own_under_that_name_is_never_lost() {
    let project = Project::new();
    project.write(REUSABLE[0], "on: push\njobs: {}\n");
    for (flag, code) in [("", 0), ("--check", 1), ("--update", 2)] {
        project.run(&format!("init {flag}")).exits(code).warns("that wavegate did not write");
    }
    assert_eq!(project.read(REUSABLE[0]), "on: push\njobs: {}\n");
}

#[test]
fn completions_complete() {
    let project = Project::new();
    project.write("script", project.run("completions bash").exits(0).stdout);
    let ask = "source ./script; COMP_WORDS=(wavegate plan --tie); COMP_CWORD=2; \
               _wavegate wavegate --tie plan; echo ${COMPREPLY[@]}";
    assert_eq!(project.shell(&format!("bash -c '{ask}'")).exits(0).stdout, "--tier\n");
    for shell in ["zsh", "fish", "powershell"] {
        project.run(&format!("completions {shell}")).exits(0).prints("exclude-tag");
    }
}

#[test]
fn colour_needs_a_terminal_and_yields_to_no_color() {
    let coloured = |project: &Project| {
        let table = project.run("plan").exits(0).stdout;
        let error = project.run("plan --group x").exits(2).stderr;
        [table, error].map(|text| text.contains('\x1b'))
    };
    let mut project = Project::example();
    assert_eq!(coloured(&project), [false; 2]);
    assert_eq!(coloured(project.env("CLICOLOR_FORCE", 1)), [true; 2]);
    assert_eq!(coloured(project.env("NO_COLOR", 1)), [false; 2]);
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let project = Project::example();
    for args in [
        "plan",
        "plan --format json",
        "list --runner cpu_linux",
        "schema",
        "completions zsh",
        "--help",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = project.wavegate(args).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert_eq!((output.status.code(), &*output.stderr), (Some(0), &b""[..]), "{args}");
    }
}
