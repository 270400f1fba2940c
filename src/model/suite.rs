//! How a suite's tests are run and judged.

use std::time::Duration;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;

use super::{Allowance, Glob, KnownFailures, Listed, Location, Percent, Time};

/// One layer of the environment. Values may refer to the layers before it.
pub type Env = IndexMap<String, String>;

/// What to do with a test that a binary has and no manifest lists.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Unlisted {
    #[default]
    Run,
    Ignore,
    Fail,
}

/// Whether a test that failed and then passed fails the run. If this is not set, it does, unless
/// wavegate's sharing caused the failure or a retry was asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FlakyPolicy {
    Warn,
    FailNew,
    Fail,
}

/// Whether a confirmed slowdown fails the run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SlowdownPolicy {
    #[default]
    Warn,
    Fail,
}

/// What collects a profile.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Profiler {
    Rocprofv3,
    RocprofSys,
    RocprofCompute,
    Nsys,
    /// The test writes its own files into `$WAVEGATE_PROFILE_DIR`.
    #[serde(rename = "self")]
    Itself,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProfileSettings {
    pub tool: Option<Profiler>,
    pub args: Option<Vec<String>>,
    pub tests: Option<Vec<Glob>>,
    pub rules: Option<Vec<String>>,
    pub unavailable: Option<Vec<String>>,
}

/// Regular expressions over a test's output.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct OutputSettings {
    pub pass: Option<Vec<String>>,
    pub fail: Option<Vec<String>>,
    pub skip: Option<Vec<String>>,
    pub metrics: Option<Vec<String>>,
}

impl OutputSettings {
    fn is_unset(&self) -> bool {
        *self == Self::default()
    }
}

/// A suite's settings, or an override of some of them. Paths and commands still hold `${NAME}`.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Settings {
    /// Commands, each a program and its arguments.
    pub setup: Option<Vec<Vec<String>>>,
    pub setup_timeout: Option<Time>,
    pub binaries: Option<Vec<String>>,
    pub module: Option<String>,
    pub tests: IndexMap<String, Vec<String>>,
    #[serde(skip_serializing_if = "OutputSettings::is_unset")]
    pub output: OutputSettings,
    pub wrapper: Option<Vec<String>>,
    pub args: Option<Vec<String>>,
    pub working_directory: Option<String>,
    pub env: Vec<Env>,
    pub timeout: Option<Time>,
    /// Where that is written.
    pub timeout_at: Option<Location>,
    pub list_timeout: Option<Time>,
    pub isolate: Option<Vec<Glob>>,
    pub serial: Option<Vec<Glob>>,
    pub unlisted: Option<Unlisted>,
    pub may_be_absent: Option<Vec<String>>,
    pub max_absent: Option<Allowance>,
    pub reproduce: Option<Vec<String>>,
    pub flaky: Option<FlakyPolicy>,
    pub known_failures: Option<KnownFailures>,
    pub slowdown: Option<SlowdownPolicy>,
    pub slowdown_threshold: Option<Percent>,
    pub profile: ProfileSettings,
    /// The keys that only its kind has.
    #[serde(flatten)]
    pub own: serde_json::Map<String, serde_json::Value>,
}

impl Settings {
    /// These settings with `over` on top. Environments stack, and commands merge by name.
    pub fn overlaid(self, over: &Self) -> Self {
        let over = over.clone();
        Self {
            setup: over.setup.or(self.setup),
            setup_timeout: over.setup_timeout.or(self.setup_timeout),
            binaries: over.binaries.or(self.binaries),
            module: over.module.or(self.module),
            tests: self.tests.into_iter().chain(over.tests).collect(),
            own: self.own.into_iter().chain(over.own).collect(),
            output: OutputSettings {
                pass: over.output.pass.or(self.output.pass),
                fail: over.output.fail.or(self.output.fail),
                skip: over.output.skip.or(self.output.skip),
                metrics: over.output.metrics.or(self.output.metrics),
            },
            wrapper: over.wrapper.or(self.wrapper),
            args: over.args.or(self.args),
            working_directory: over.working_directory.or(self.working_directory),
            env: [self.env, over.env].concat(),
            timeout: over.timeout.or(self.timeout),
            timeout_at: over.timeout_at.or(self.timeout_at),
            list_timeout: over.list_timeout.or(self.list_timeout),
            isolate: over.isolate.or(self.isolate),
            serial: over.serial.or(self.serial),
            unlisted: over.unlisted.or(self.unlisted),
            may_be_absent: over.may_be_absent.or(self.may_be_absent),
            max_absent: over.max_absent.or(self.max_absent),
            reproduce: over.reproduce.or(self.reproduce),
            flaky: over.flaky.or(self.flaky),
            known_failures: over.known_failures.or(self.known_failures),
            slowdown: over.slowdown.or(self.slowdown),
            slowdown_threshold: over.slowdown_threshold.or(self.slowdown_threshold),
            profile: ProfileSettings {
                tool: over.profile.tool.or(self.profile.tool),
                args: over.profile.args.or(self.profile.args),
                tests: over.profile.tests.or(self.profile.tests),
                rules: over.profile.rules.or(self.profile.rules),
                unavailable: over.profile.unavailable.or(self.profile.unavailable),
            },
        }
    }

    /// As an override, and apart from its kind's own keys.
    pub fn may_change_a_listing(&self) -> bool {
        self.binaries.is_some()
            || self.module.is_some()
            || self.args.is_some()
            || self.setup.is_some()
            || !self.tests.is_empty()
            || self.env.iter().any(|layer| !layer.is_empty())
    }

    pub fn setup(&self) -> &[Vec<String>] {
        self.setup.as_deref().unwrap_or_default()
    }

    pub fn setup_timeout(&self) -> Duration {
        self.setup_timeout.map_or(Duration::from_hours(1), |time| time.0)
    }

    pub fn timeout(&self) -> Duration {
        self.timeout.map_or(Duration::from_mins(10), |time| time.0)
    }

    /// A suite that allows its tests less than the default allows its listing no more.
    pub fn list_timeout(&self) -> Duration {
        let default = self.timeout().clamp(Duration::from_secs(10), Duration::from_mins(2));
        self.list_timeout.map_or(default, |time| time.0)
    }

    pub fn excuses_known_failures(&self) -> bool {
        self.known_failures == Some(KnownFailures::Warn)
    }

    pub fn max_absent(&self) -> Allowance {
        self.max_absent.unwrap_or(Allowance::Count(0))
    }

    pub fn slowdown_threshold(&self) -> Percent {
        self.slowdown_threshold.unwrap_or(Percent(10.0))
    }

    pub fn isolates(&self, test: &Listed) -> bool {
        covers(&self.isolate, test)
    }

    /// Whether `isolate: false` turns off even the isolation that is the default.
    pub fn refuses_isolation(&self) -> bool {
        self.isolate.as_ref().is_some_and(Vec::is_empty)
    }

    /// Whether a test may leave a shared process to be spared a slow reporter. Under `flaky: fail`,
    /// that could clear a failure which would have gated.
    pub fn allows_parting_for_speed(&self) -> bool {
        self.flaky != Some(FlakyPolicy::Fail) && !self.refuses_isolation()
    }

    pub fn serializes(&self, test: &Listed) -> bool {
        covers(&self.serial, test)
    }

    pub fn profiles(&self, test: &str) -> bool {
        let chosen = |globs: &Vec<Glob>| globs.iter().any(|glob| glob.covers(test));
        self.profile.tool.is_some() && self.profile.tests.as_ref().is_none_or(chosen)
    }
}

fn covers(globs: &Option<Vec<Glob>>, test: &Listed) -> bool {
    globs.iter().flatten().any(|glob| test.names().any(|name| glob.covers(name)))
}
