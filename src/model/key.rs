//! What identifies a test.

use serde::{Deserialize, Serialize};

/// One test of a runner. `TestKey<&str>` is the borrowed form, for look-ups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TestKey<S = String> {
    pub suite: S,
    pub binary: S,
    pub name: S,
    /// What tells apart tests of one name: a category, or an ordinal. Most tests have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<S>,
}

impl TestKey {
    pub fn borrowed(&self) -> TestKey<&str> {
        let Self { suite, binary, name, variant } = self;
        TestKey { suite, binary, name, variant: variant.as_deref() }
    }
}

impl TestKey<&str> {
    pub fn owned(self) -> TestKey {
        TestKey {
            suite: self.suite.to_owned(),
            binary: self.binary.to_owned(),
            name: self.name.to_owned(),
            variant: self.variant.map(str::to_owned),
        }
    }

    pub fn title(self) -> String {
        title(self.name, self.variant)
    }
}

/// A test as people are shown it: `Fft.repro`, or with a variant `Fft.repro (bitwise)`.
pub fn title(name: &str, variant: Option<&str>) -> String {
    match variant {
        Some(variant) => format!("{name} ({variant})"),
        None => name.to_owned(),
    }
}

/// What a test shares with its fellow instances or subtests: `Key` for `Key - type`, and `Name`
/// for `Name[3]`. A family stays together in one shard.
pub fn family(name: &str) -> &str {
    let test = subtest(name).map_or(name, |(test, _)| test);
    test.split_once(" - ").map_or(test, |(key, _)| key)
}

/// Splits `Name[3]`.
pub fn subtest(name: &str) -> Option<(&str, u32)> {
    let (test, index) = name.strip_suffix(']')?.rsplit_once('[')?;
    Some((test, index.parse().ok()?))
}

/// The names under which a manifest could list `test`, most specific first: its own, then `Key`
/// for `Key - type`, `Name` for `Name[3]`, and a pytest id's function, class, file and folders.
pub fn entry_names(test: &str) -> impl Iterator<Item = &str> {
    let keys = test.rmatch_indices('-').filter_map(|(at, _)| {
        if test[at..].starts_with("- ") { test[..at].strip_suffix(' ') } else { None }
    });
    let of_subtest = subtest(test).map(|(name, _)| name);
    std::iter::once(test).chain(keys).chain(of_subtest).chain(pytest_containers(test))
}

/// The file and the folders that a test's name begins with, if it is such a name.
pub fn files_of(test: &str) -> impl Iterator<Item = &str> {
    pytest_containers(test).into_iter().filter(|container| !container.contains("::"))
}

/// `a/b.py::C::d`, `a/b.py::C`, `a/b.py` and `a` for `a/b.py::C::d[e]`.
fn pytest_containers(test: &str) -> Vec<&str> {
    let Some(extension) = test.find(".py::") else { return Vec::new() };
    let mut containers = Vec::new();
    let mut function = test;
    if let Some(parameters) = test[extension..].find('[') {
        function = &test[..extension + parameters];
        containers.push(function);
    }
    for separator in ["::", "/"] {
        containers.extend(function.rmatch_indices(separator).map(|(at, _)| &function[..at]));
    }
    containers
}

/// Whether a name, tag or label marks a test that needs several GPUs.
pub fn says_multi_gpu(word: &str) -> bool {
    holds(word, "multigpu") || holds(word, "multi_gpu")
}

/// Whether a group, tag or binary is hip-tests' `multiproc`, whose tests fork and need a runtime
/// that has not started.
pub fn says_multi_process(word: &str) -> bool {
    holds(word, "multiproc")
}

fn holds(word: &str, part: &str) -> bool {
    let mut windows = word.as_bytes().windows(part.len());
    windows.any(|window| window.eq_ignore_ascii_case(part.as_bytes()))
}
