//! Files as people save them, and files past the limits.

use serde_json::Value;

use crate::manifests::{configured, listed};
use crate::support::{Outcome, Project};

const FILES: [(&str, &str); 6] = [
    (
        "wavegate.yml",
        "runners:
  amd_linux:
    gpus: 2
    required: false
suites:
  hip:
    kind: catch2
    manifests: [hip, config_amd_linux.json]
  lib:
    kind: gtest
    manifests: test_categories.yaml
  perf:
    kind: ocltst
    module: oclperf
    manifests: oclperf.exclude
",
    ),
    ("hip/definitions.yaml", "---\ndefinitions:\n  level_1: &level_1\n    level: 1\n"),
    (
        "hip/memory.yaml",
        "---
memory:
  A: *level_1
  B:
    level: 2
    disabled: [amd_linux, amd_windows]
  C:
    unsupported:
      targets: [amd_linux]
  D:
  E:
    level: 2
",
    ),
    (
        "test_categories.yaml",
        "test_categories:\n  all:\n    test_patterns:\n      - A.*\n    exclude_linux:\n      - A.b\n",
    ),
    ("oclperf.exclude", "Copy[1-2]\nFill\n"),
    ("config_amd_linux.json", "{\n  \"DisabledTests\": [\n    \"D\"\n  ]\n}\n"),
];

/// The plan from `FILES` as `save` writes them, less what says where things are written.
fn plan(save: impl Fn(&str) -> Vec<u8>) -> Value {
    fn forget_places(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(forget_places),
            Value::Object(fields) => {
                fields.retain(|key, _| !["id", "created", "line"].contains(&key.as_str()));
                fields.values_mut().for_each(forget_places);
            }
            _ => {}
        }
    }
    let project = Project::new();
    for (name, text) in FILES {
        project.write(name, save(text));
    }
    let outcome = project.run("plan --level 2 --format json").exits(0);
    assert_eq!(outcome.stderr, "");
    let mut plan = outcome.json();
    forget_places(&mut plan);
    plan
}

fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{}", text.replace('\n', "\r\n")).encode_utf16().flat_map(bytes).collect()
}

#[test]
fn encodings_and_line_endings_change_nothing() {
    let clean = plan(|text| text.into());
    assert_eq!(clean["excluded"].as_array().unwrap().len(), 4);
    assert_eq!(plan(|text| format!("\u{feff}{text}").into()), clean);
    assert_eq!(plan(|text| utf16(text, u16::to_le_bytes)), clean);
    assert_eq!(plan(|text| utf16(text, u16::to_be_bytes)), clean);
    assert_eq!(plan(|text| text.trim_end().into()), clean);
    for ending in ["\r\n", "\r", "\n\n", "  \n", " \t\r\n \r\n"] {
        assert_eq!(plan(|text| text.replace('\n', ending).into()), clean, "{ending:?}");
    }
}

#[test]
fn loose_spellings_change_nothing() {
    let clean = plan(|text| text.into());
    for (written, loose) in [
        ("[amd_linux]", "amd_linux"),
        ("[amd_linux, amd_windows]", "amd_windows, amd_linux"),
        ("[amd_linux]", "[' AMD_Linux ']"),
        ("level: 2", "level: \"2\""),
        ("disabled:", "Disabled:"),
        ("targets:", "Targets:"),
        ("test_categories:", "Test_Categories:"),
        ("exclude_linux:", "Exclude_Linux:"),
        ("gpus: 2", "gpus: \"2\""),
        ("required: false", "required: No"),
        ("Copy[1-2]", "  Copy [1 - 2]"),
        ("\"D\"", "\" D \","),
    ] {
        assert!(FILES.iter().any(|(_, text)| text.contains(written)), "{written}");
        assert_eq!(plan(|text| text.replace(written, loose).into()), clean, "{loose}");
    }
}

#[test]
fn either_extension_is_read_and_a_config_may_lie_among_manifests() {
    let project = Project::new();
    project.write("wavegate.yaml", "suites: { s: { kind: catch2, manifests: . } }");
    project.write("definitions.yml", "definitions: { low: &low { level: 0 } }");
    project.write("a.yml", "a: { A: *low }").write("b.YAML", "b: { B: *low }");
    assert_eq!(listed(&project, "--runner amd_linux --level 0"), ["A", "B"]);
}

#[test]
fn what_is_ambiguous_is_refused_with_its_cause() {
    for (name, content, cause) in [
        ("g.yaml", &b""[..], "it is empty"),
        ("g.yaml", b"g:\n  Gr\xf6\xdfe:\n", "save it as UTF-8"),
        ("g.yaml", b"g\0:\0\n\0", "UTF-16 with a byte-order mark"),
        ("g.yaml", b"```yaml\ng:\n```\n", "Markdown fence"),
        ("oclperf.exclude", b"Excluded tests\nCopy\n", "`Excluded tests` is not an exclusion"),
        ("oclperf.exclude", b"Copy;Fill\n", "write one to a line"),
        ("config_amd_linux.json", b"// Old\n{\n\"DisabledTests\": [] }", "starts no comment"),
        ("disabled.json", b"{ \"DisabledTests\": [] }", "does not say its platform"),
    ] {
        Project::new()
            .write(name, content)
            .run(&format!("plan --manifests {name}"))
            .exits(2)
            .warns(cause);
    }
}

#[test]
fn paths_may_hold_spaces_brackets_and_any_letters() {
    let project = Project::new();
    project.write(
        "mes tests/wavegate.yml",
        "runners: { cpu_linux: }
suites:
  größe: { kind: catch2, manifests: 一覧 1, binaries: 'bin [é]' }
  other: { kind: gtest, binaries: 'autre é/t*' }
",
    );
    project.write("mes tests/一覧 1/mémoire.yaml", "mémoire:\n  pass_é:\n");
    project.fixture("catch2", "mes tests/bin [é]/un test", &["pass_é"]);
    project.fixture("gtest", "mes tests/autre é/t 1", &["pass"]);
    project.run("plan --config 'mes tests/wavegate.yml' --out 'le plan é.json'").exits(0);
    project.run("run --plan 'le plan é.json' --out 'résultats 1'").exits(0);
    let report = project.run("report 'résultats 1' --format json").exits(0);
    assert_eq!(report.statuses(), ["pass: passed", "pass_é: passed"]);
}

/// Plans with at most this much memory and processor time.
fn capped(project: &Project, args: &str, megabytes: u32, seconds: u32) -> Outcome {
    let program = env!("CARGO_BIN_EXE_wavegate");
    project.shell(&format!(
        "ulimit -v {megabytes}000; ulimit -t {seconds}; exec '{program}' plan {args}"
    ))
}

#[test]
fn files_past_a_limit_are_refused_within_little_memory_and_time() {
    let doubling = |level| format!("a{level}: &a{level} [*a{0}, *a{0}, *a{0}]\n", level - 1);
    let bomb = format!("a0: &a0 [x]\n{}", String::from_iter((1..30).map(doubling)));
    let long_words = format!("a: &a {}\ng: [{}]\n", "x".repeat(100_000), "*a, ".repeat(20_000));
    let indented: String = (0..200).map(|depth| format!("{}k:\n", " ".repeat(depth))).collect();
    for (content, limit) in [
        (bomb, "expands past the limit"),
        (long_words, "expands past the limit"),
        (format!("g: {}", "[".repeat(100_000)), "32 levels"),
        (indented, "32 levels"),
        (format!("g:\n  {}:\n", "x".repeat(2 << 20)), "over the limit of 1 MiB"),
    ] {
        let project = Project::new();
        capped(project.write("g.yaml", &content), "--manifests g.yaml", 600, 20)
            .exits(2)
            .warns(limit);
    }
    for name in ["wavegate.yml", "g.yaml", "oclperf.exclude", "config_amd_linux.json"] {
        let project = configured("cpu_linux: ", &format!("kind: catch2, manifests: {name}"));
        std::fs::File::create(project.path(name)).unwrap().set_len(8 << 30).unwrap();
        capped(&project, "", 600, 20).exits(2).warns("over the limit of 64 MiB");
    }
}

#[test]
fn a_manifest_larger_than_any_real_one_is_within_the_limits() {
    let entry =
        |index| format!("  T{index}: {{ <<: *level_2, tags: [a, b], disabled: [amd_wsl] }}\n");
    let project = configured("cpu_linux: ", "kind: catch2, manifests: g.yaml");
    // Past the YAML library's own defaults for merges, and for aliases to an anchor.
    project.write("g.yaml", format!("g:\n{}", String::from_iter((0..11_000).map(entry))));
    capped(&project, "", 1000, 120).exits(0).prints(" 1/1       11000 ");
}
