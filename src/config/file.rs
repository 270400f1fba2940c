//! `wavegate.yml` as it is typed. The doc comments become the JSON Schema's descriptions.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_with::rust::double_option;

use super::own_keys::WithOwnKeys;
use super::shapes::{ByTarget, Named, Word, Words, empty_if_null};
use crate::framework::Kind;
use crate::input::yaml::Lined;
use crate::model::{FlakyPolicy, KnownFailures, SlowdownPolicy, Unlisted};

pub fn schema() -> schemars::Schema {
    schemars::schema_for!(ConfigFile)
}

/// Which test suites run on which GPU runners.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(title = "wavegate.yml")]
pub struct ConfigFile {
    /// Scopes artifacts, the check and the comment. Default: wavegate.
    pub name: Option<Lined<Word>>,
    pub flaky: Option<FlakyPolicy>,
    /// With warn, a case that fails just as it does on the base branch does not gate.
    pub known_failures: Option<KnownFailures>,
    pub slowdown: Option<SlowdownPolicy>,
    /// A folder with a file for each runner, of the tests that do not pass. Any difference gates.
    pub expected: Option<Lined<Word>>,
    /// Globs over files whose change calls for no test, unless a suite's paths have them.
    pub ignore_paths: Option<Lined<Words>>,
    /// Suite keys, for every suite that has a use for them.
    pub defaults: Option<SuiteFile>,
    /// Replaces the default amd_linux, amd_windows and nvidia_linux.
    pub runners: Option<Lined<Named<Option<RunnerFile>>>>,
    pub suites: Lined<Named<SuiteFile>>,
}

/// A kind of machine.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct RunnerFile {
    /// Such as amd_linux. Default: the runner's name.
    pub platform: Option<Lined<Word>>,
    /// As in a workflow. Default: self-hosted and the runner's name.
    pub runs_on: Option<Lined<serde_json::Value>>,
    /// As in a workflow; the reusable workflow runs this runner's jobs in it.
    pub container: Option<Lined<serde_json::Value>>,
    /// An architecture (gfx942, sm_90), a family (gfx110X, gfx94X-dcgpu), or a list.
    pub arch: Option<Lined<Words>>,
    /// More targets that this runner matches, such as asan.
    pub flavors: Option<Words>,
    /// The least number of GPUs. Default: 1 on amd and nvidia platforms, else 0.
    #[schemars(with = "Option<u32>")]
    pub gpus: Option<Lined<Word>>,
    /// Tests at a time on each GPU. Default: 1.
    pub jobs_per_gpu: Option<Lined<Word>>,
    /// A command that exits 0 while a device works. Default: the vendor's listing.
    pub health: Option<Lined<Words>>,
    /// How long a device may take to come back from a reset before it is retired. Default: 1m.
    pub recovery_time: Option<Lined<Word>>,
    /// With false, its results are reported and never gate.
    #[schemars(with = "Option<bool>")]
    pub required: Option<Lined<Word>>,
    /// A number of jobs, or auto. Default: 1.
    pub shards: Option<Lined<Word>>,
    /// With shards: auto, how long a shard should take. Default: 20m.
    pub shard_time: Option<Lined<Word>>,
    pub env: Option<Named<Word>>,
    /// Anything; copied into this runner's matrix rows.
    pub matrix: Option<Named<serde_json::Value>>,
}

pub type SuiteFile = WithOwnKeys<SuiteKeys>;

/// Binaries of one framework, with their manifests.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
#[schemars(rename = "SuiteFile")]
pub struct SuiteKeys {
    pub kind: Option<Kind>,
    /// A file, a folder, or a list.
    pub manifests: Option<Lined<Words>>,
    /// A file, a folder, a glob, or a list. For ctest, the build or install folder; for pytest, what
    /// to collect; for piglit, its root.
    pub binaries: Option<Lined<Words>>,
    /// ocltst's module, such as oclperf; or piglit's profile, by default cl.
    pub module: Option<Lined<Word>>,
    /// For kind: command, each test's program and arguments. No shell is involved.
    pub tests: Option<Named<Words>>,
    pub output: Option<OutputFile>,
    /// A program and arguments to put before each test process, such as valgrind or mpirun.
    pub wrapper: Option<Lined<Words>>,
    /// The targets on which the suite runs. Default: all.
    pub platforms: Option<Lined<Words>>,
    /// The targets on which it does not. A runner of a family is left out if any member is named.
    pub except_platforms: Option<Lined<Words>>,
    /// Gives the suite a job of its own.
    #[serde(default, deserialize_with = "empty_if_null")]
    pub job: Option<JobFile>,
    /// Commands to run in each shard before the suite is listed. No shell is involved.
    pub setup: Option<Vec<Lined<Words>>>,
    /// For each of those. Default: 1h.
    pub setup_timeout: Option<Lined<Word>>,
    /// Under --changed, globs over the files whose change selects the suite.
    pub paths: Option<Lined<Words>>,
    /// Under --changed, the suites whose change selects this one too.
    pub uses: Option<Lined<Words>>,
    /// The levels of tests that no manifest gives one.
    pub levels: Option<Lined<Words>>,
    /// Tiers that the manifests do not define.
    pub tiers: Option<Named<TierFile>>,
    /// Tests to turn off, on top of the manifests.
    pub disabled: Option<Vec<Lined<DisabledFile>>>,
    /// Tests that run apart from the rest, and whose failures do not gate.
    pub quarantine: Option<Vec<Lined<QuarantineFile>>>,
    /// More arguments for every test process, or for kind: ctest, for ctest as it lists.
    pub args: Option<Lined<Words>>,
    /// Default: the binary's folder, or for kind: command and pytest this file's.
    pub working_directory: Option<Lined<Word>>,
    pub env: Option<Named<Word>>,
    /// For each test. Default: 10m.
    pub timeout: Option<Lined<Word>>,
    /// For listing one binary's tests. Default: the timeout, kept between 10s and 2m.
    pub list_timeout: Option<Lined<Word>>,
    /// Tests that get a process each: globs, or true for all.
    pub isolate: Option<Words>,
    /// Tests beside which nothing else may run: globs, or true for all.
    pub serial: Option<Words>,
    /// What tests must have to start: GPUs, locks, earlier tests.
    pub needs: Option<Vec<Lined<NeedFile>>>,
    pub unlisted: Option<Unlisted>,
    /// Groups that a build may lack entirely.
    pub may_be_absent: Option<Words>,
    /// How many selected entries may be in no binary: a count or a percentage. Default: 0.
    pub max_absent: Option<Lined<Word>>,
    /// Lines shown before a failure's command.
    pub reproduce: Option<Words>,
    pub flaky: Option<FlakyPolicy>,
    /// With warn, a case that fails just as it does on the base branch does not gate.
    pub known_failures: Option<KnownFailures>,
    pub slowdown: Option<SlowdownPolicy>,
    /// The least change that counts as a slowdown. Default: 10%.
    pub slowdown_threshold: Option<Lined<Word>>,
    pub profile: Option<Lined<ProfileFile>>,
    /// By target, any of these settings but kind, platforms, except-platforms, paths and uses.
    pub overrides: Option<Named<SuiteFile>>,
}

/// Suites that run together on a runner.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct JobFile {
    /// Suites that give one name share a job. Default: the suite's.
    pub name: Option<Lined<Word>>,
    /// A number, or auto. Default: 1.
    pub shards: Option<Lined<Word>>,
    /// With shards: auto, how long a shard should take. Default: the runner's.
    pub shard_time: Option<Lined<Word>>,
    /// As in a workflow. Default: the runner's.
    pub runs_on: Option<Lined<serde_json::Value>>,
    /// The least number of GPUs; with 0 the job needs no card. Default: the runner's.
    #[schemars(with = "Option<u32>")]
    pub gpus: Option<Lined<Word>>,
    /// With false, its results are reported and never gate. Default: the runner's.
    #[schemars(with = "Option<bool>")]
    pub required: Option<Lined<Word>>,
    /// Merged into the runner's, key by key. extra-options adds to its options; false removes it.
    pub container: Option<Lined<serde_json::Value>>,
    /// Anything; added to the runner's.
    pub matrix: Option<Named<serde_json::Value>>,
    /// The Actions job's limit, set-up included.
    pub timeout: Option<Lined<Word>>,
    /// Runs before the runner's other jobs, which start only if it passes.
    #[schemars(with = "Option<bool>")]
    pub first: Option<Lined<Word>>,
}

/// Regular expressions over a test's whole output. Kinds other than command take only skip.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OutputFile {
    /// A pass needs a match, besides exit status 0.
    pub pass: Option<Lined<Words>>,
    /// A match fails the test, whatever else matches.
    pub fail: Option<Lined<Words>>,
    /// A match makes a test that would pass a skipped one.
    pub skip: Option<Lined<Words>>,
    /// Each match in a line is a measurement, with the groups name, value and unit.
    pub metrics: Option<Lined<Words>>,
}

/// A test belongs to the tier when it meets every part that is given.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct TierFile {
    pub levels: Option<Lined<Words>>,
    pub tags: Option<Words>,
    pub groups: Option<Words>,
    /// Globs over test names.
    pub tests: Option<Words>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DisabledFile {
    /// Globs over test names.
    pub tests: Words,
    /// Default: every runner.
    #[serde(default, deserialize_with = "double_option::deserialize")]
    #[schemars(with = "Option<Words>")]
    pub targets: Option<Option<Words>>,
    pub reason: Option<Word>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct QuarantineFile {
    /// Globs over test names.
    pub tests: Words,
    /// Default: every runner.
    #[serde(default, deserialize_with = "double_option::deserialize")]
    #[schemars(with = "Option<Words>")]
    pub targets: Option<Option<Words>>,
    /// Shown beside each failure.
    #[schemars(required)]
    pub reason: Option<Word>,
    /// The last day, such as 2027-03-01, in UTC. After it the tests gate again.
    pub until: Option<Lined<Word>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NeedFile {
    /// Globs over test names. Default: all.
    pub tests: Option<Words>,
    /// A number, or all. With more than one, a test has them to itself.
    pub gpus: Option<Lined<Word>>,
    /// The part of its one GPU that a test takes, such as 15%.
    pub share: Option<Lined<Word>>,
    /// Names. Tests that share one never overlap.
    pub locks: Option<Words>,
    /// Globs over the tests of this suite that must pass first.
    pub after: Option<Words>,
}

/// Runs tests alone under a profiler.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProfileFile {
    /// rocprofv3, rocprof-sys, rocprof-compute, nsys or self; or one for each target.
    pub tool: Option<Lined<ByTarget>>,
    /// More arguments for the profiler.
    pub args: Option<Lined<Words>>,
    /// Globs over test names. Default: all.
    pub tests: Option<Words>,
    /// Rule files that each profile must satisfy.
    pub rules: Option<Lined<Words>>,
    /// Metrics that these GPUs lack. A rule that requires one is skipped.
    pub unavailable: Option<Words>,
}
