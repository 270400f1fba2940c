//! All that other modules may know of a framework.

use std::path::Path;

use super::adapter::{Framework, Setup};
use super::entry_support::EntrySupport;
use super::keys::OwnKey;
use super::printed_failures::FailureReader;
use crate::input::Variables;
use crate::model::{CategoryKeys, ManifestKind, Settings, family};

pub struct Descriptor {
    /// The value of `kind:`.
    pub name: &'static str,
    /// Which it takes of the suite keys that several kinds have, and not all.
    pub keys: &'static [&'static str],
    pub own_keys: &'static [OwnKey],
    pub source: Source,
    pub linked: Linked,
    /// Variables that would drop, repeat or hide tests, if they were inherited.
    pub meddling: &'static [&'static str],
    /// What `init` pairs its binaries with.
    pub manifests: Option<ManifestKind>,
    pub modules: Option<Modules>,
    /// Whether its listings have tags that select, so that no plan can know them all.
    pub lists_tags: bool,
    /// Whether its listings depend on the GPUs in sight, so that they must see one, as a test does.
    pub lists_on_one_gpu: bool,
    /// Whether a listing that was made for one card is wrong for another.
    pub lists_by_card: bool,
    /// Whether it lists only what may be selected, so that no other name is to be supposed.
    pub lists_by_selection: bool,
    /// A test's name without its parameters, if those may differ between machines.
    pub function_of: fn(&str) -> Option<&str>,
    /// Advice, if a binary may list a random sample of its tests.
    pub if_listings_differ: Option<&'static str>,
    /// More of that, for a listed test of which its process said nothing.
    pub if_a_test_is_passed_over: Option<&'static str>,
    /// Advice for what `binaries` names.
    pub if_it_lists_no_test: &'static str,
    /// Given a tag and the name of a tier.
    pub drops_from_tier: fn(&str, &str) -> bool,
    /// Set if `init` is to list a suite, and make tiers of the tags for which this holds.
    pub could_be_a_tier: Option<fn(&str) -> bool>,
    /// The lines that `init` adds to a suite.
    pub starter_keys: &'static [&'static str],
    /// Whether one of its binaries could list a test of this name.
    pub could_list: fn(&str) -> bool,
    /// How to run a test that its binary hides, if there is a way.
    pub to_run_a_hidden_test: Option<&'static str>,
    pub category_keys: CategoryKeys,
    pub entry_support: Option<&'static EntrySupport>,
    /// For when a command or an entry runs it whole.
    pub failure_reader: Option<fn() -> FailureReader>,
    pub adapter: fn(Setup) -> Result<Box<dyn Framework>, String>,
}

/// Where a suite's tests are found, and how that is recognised.
pub enum Source {
    /// In programs that hold one of these strings.
    Programs { signatures: &'static [&'static str] },
    /// In a build's folders, which have this file.
    Builds { marker: &'static str },
    /// In installed suites, whose folders have one of these files.
    Roots { markers: &'static [&'static str] },
    /// In source files, which one process collects from all that `binaries` names.
    Collected {
        holds_tests: fn(&Path) -> bool,
        /// The files that it also reads, in any folder above those.
        read_from_above: &'static [&'static str],
    },
    /// Under the suite's `tests`. Its adapter fills in the one variable.
    Config { late_variable: &'static str },
}

/// Which programs hold its signatures.
#[derive(Clone, Copy, PartialEq)]
pub enum Linked {
    OnlyByItsOwn,
    /// A build may link its library into every test, so another kind's signature says more.
    AlsoByOtherKinds,
}

/// For a program that loads its tests from a library, which the suite's `module` names.
pub struct Modules {
    /// Those that are looked for beside it.
    pub usual: &'static [&'static str],
    /// A module's file on this system.
    pub file: fn(&str) -> String,
}

pub const FIX_THE_SEED: &str = "if it samples its tests at random, fix its seed in the suite, as rocFFT's is by `args: [--seed, 1]`";

impl Descriptor {
    /// What a kind need not say. It must give its own `name`, `source` and `adapter`.
    pub const USUAL: Self = Self {
        name: "",
        keys: &[],
        own_keys: &[],
        source: Source::Programs { signatures: &[] },
        linked: Linked::OnlyByItsOwn,
        meddling: &[],
        manifests: None,
        modules: None,
        lists_tags: false,
        lists_on_one_gpu: false,
        lists_by_card: false,
        lists_by_selection: false,
        function_of: |_| None,
        if_listings_differ: None,
        if_a_test_is_passed_over: None,
        if_it_lists_no_test: "if that is right, take it out of `binaries`",
        drops_from_tier: |_, _| false,
        could_be_a_tier: None,
        starter_keys: &[],
        could_list: |_| true,
        to_run_a_hidden_test: None,
        category_keys: CategoryKeys::Patterns,
        entry_support: None,
        failure_reader: None,
        adapter: |_| Err("its kind has no adapter".to_owned()),
    };
    /// What stays together in one shard.
    pub fn family<'n>(&self, name: &'n str) -> &'n str {
        (self.function_of)(name).unwrap_or_else(|| family(name))
    }

    /// Whether it has binaries to ask for their tests.
    pub fn has_binaries(&self) -> bool {
        !matches!(self.source, Source::Config { .. })
    }

    /// Whether a suite with these settings may have tests that are known only once they have run.
    pub fn reports_cases(&self, settings: &Settings) -> bool {
        let Source::Config { late_variable } = self.source else { return false };
        let commands = settings.tests.values().chain(&settings.args).flatten();
        let mut words = commands.chain(settings.env.iter().flat_map(|layer| layer.values()));
        words.any(|word| word.contains(late_variable))
    }

    /// Leaves alone any variable that gets a new value for each process.
    pub fn variables(&self, variables: Variables) -> Variables {
        match self.source {
            Source::Config { late_variable } => variables.leaving(late_variable),
            _ => variables,
        }
    }
}
