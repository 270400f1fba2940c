//! `defaults`, `tier_NAME`, `except-platforms` and the variables that tell of a run.

use serde_json::json;

use super::{configured, ids};
use crate::support::Project;

#[test]
fn settings_apply_from_the_defaults_up_to_a_suites_tier() {
    let layer = |word: &str| format!("env: {{ SEEN: '${{SEEN:-}} {word}' }}");
    let overrides = |whose| {
        let (tier, platform) = (layer(&format!("{whose}-tier")), layer(&format!("{whose}-linux")));
        format!("overrides: {{ tier_Quick: {{ {tier} }}, linux: {{ {platform} }} }}")
    };
    let project = configured(&format!(
        "runners: {{ cpu_linux: }}\ndefaults: {{ kind: command, {}, {} }}\n\
         suites: {{ s: {{ tests: {{ t: [sh, -c, 'echo $SEEN >seen'] }}, {}, {} }} }}",
        layer("defaults"),
        overrides("defaults"),
        layer("own"),
        overrides("own"),
    ));
    project.run("run").exits(0);
    assert_eq!(project.read("seen"), "defaults own defaults-linux own-linux\n");
    project.run("run --tier Quick").exits(0);
    assert_eq!(
        project.read("seen"),
        "defaults own defaults-linux own-linux defaults-tier own-tier\n"
    );
}

#[test]
fn a_default_that_a_kind_has_no_use_for_is_passed_over() {
    let project = configured(
        "runners: { cpu_linux: }
defaults:
  binaries: bin/unit
  cases: true
  tests: { shared: 'true' }
  overrides: { linux: { skip-code: 0, output: { pass: never } } }
suites:
  unit: { kind: gtest }
  commands: { kind: command, overrides: { linux: { skip-code: 2, output: { pass: [] } } } }",
    );
    project.fixture("gtest", "bin/unit", &["pass"]);
    assert_eq!(
        project.run("run --format json").exits(0).statuses(),
        ["pass: passed", "shared: passed"]
    );
    project.write(
        "wavegate.yml",
        "defaults: { timeout: soon }\nsuites: { s: { kind: gtest, binaries: t } }",
    );
    project.run("plan").exits(2).warns("wavegate.yml:1").warns("`soon` is not a duration");
}

#[test]
fn a_tier_target_makes_its_tier_known_and_leaves_no_suite_out_of_others() {
    let project = configured(
        "runners: { cpu_linux: }
defaults: { kind: gtest, binaries: t, job: { shards: 2 }, overrides: { tier_quick: { job: { shards: 1 } } } }
suites:
  a: {}
  b: { tiers: { quick: {}, standard: {} } }
  c: { platforms: tier_nightly }",
    );
    assert_eq!(ids(&project, "--tier quick"), "cpu_linux-a-1of1 cpu_linux-b-1of1");
    assert_eq!(ids(&project, "--tier standard --suite a"), "cpu_linux-a-1of2 cpu_linux-a-2of2");
    assert_eq!(ids(&project, "--tier nightly --suite c"), "cpu_linux-c-1of2 cpu_linux-c-2of2");
    project.run("plan --tier quik").exits(2).warns("did you mean `quick`");
}

#[test]
fn a_tiers_own_binaries_and_manifests_do_not_make_the_others_vanish() {
    let project = Project::with_suites(
        "s: { kind: catch2, binaries: bin/all, \
         overrides: { tier_quick: { binaries: bin/few, manifests: quick.yaml } } }",
    );
    project.fixture("catch2", "bin/all", &["pass_1", "pass_2"]).fixture(
        "catch2",
        "bin/few",
        &["pass_1"],
    );
    project.write("quick.yaml", "quick:\n  pass_1:\n");
    project.run("run").exits(0);
    project.run("history record --history h.db").exits(0);
    let report = project.run("run --tier quick --history h.db --format json").exits(0);
    assert_eq!(report.test("pass_1")["group"], "quick");
    assert_eq!(report.json()["vanished"], json!([]));
}

#[test]
fn except_platforms_leaves_out_a_family_of_which_any_member_is_named() {
    let project = configured(
        "runners:
  mi300: { platform: amd_linux, arch: gfx94X-dcgpu }
  navi: { platform: amd_linux, arch: gfx110X-all }
  halo: { platform: amd_windows, arch: gfx1151 }
suites:
  s:
    kind: command
    tests: { t: 'true' }
    except-platforms: [gfx1103, windows]
    disabled: [{ tests: t, targets: gfx110X }]",
    );
    assert_eq!(ids(&project, ""), "mi300-1of1");
    assert_eq!(ids(&project, "--audit --allow-empty"), "");
    project.run("explain t").exits(0).prints("(wavegate.yml:9): `except-platforms` has gfx1103");
    let mistyped = "s: { kind: gtest, binaries: t, except-platforms: gfx110X-al }";
    Project::with_suites(mistyped).run("plan").exits(2).warns("unknown platform");
}

#[test]
fn on_a_runner_with_no_arch_it_waits_for_the_card() {
    let suites = "s: { kind: command, tests: { t: [test, x] }, except-platforms: gfx1030 }, \
                  other: { kind: command, tests: { u: [test, x] } }";
    for (card, status) in [("gfx942", "passed"), ("gfx1030", "excluded")] {
        let report = Project::with_gpus(&[card], "", suites).run("run --format json").exits(0);
        assert_eq!(report.test("t")["status"], status);
    }
}

#[test]
fn the_card_and_the_tier_reach_settings_and_tests() {
    let suites = "s: { kind: command, tiers: { quick: {} }, \
                  tests: { t: [sh, -c, 'echo ${WAVEGATE_ARCH},$WAVEGATE_ARCH,$OF_RUNNER,${WAVEGATE_TIER},$WAVEGATE_TIER >seen'] } }";
    let runner = "arch: gfx94X, gpus: 0, env: { OF_RUNNER: '${WAVEGATE_ARCH}' }";
    let project = Project::with_gpus(&["gfx942"], runner, suites);
    project.run("run --tier quick").exits(0);
    assert_eq!(project.read("seen"), "gfx942,gfx942,gfx942,quick,quick\n");

    let mut project = Project::with_gpus(&[], runner, suites);
    project.env("WAVEGATE_TIER", "inherited").run("run").exits(0);
    assert_eq!(project.read("seen"), ",,,,\n");
}
