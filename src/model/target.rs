use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Arch, Os, Platform, Runner};

/// Whether a target holds on a runner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Applies {
    No,
    /// It names an architecture, and only the run will know the card.
    DependsOnCard,
    Yes,
}

/// A word in a `disabled` list.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Target(String);

impl Target {
    pub fn new(word: &str) -> Self {
        Self(word.trim().to_lowercase())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn applies(&self, runner: &Runner) -> Applies {
        let Platform { vendor, os } = &runner.platform;
        let is_os = |word| Os::parse(word).is_some_and(|other| os.counts_as(other));
        let word = self.as_str();
        if word == vendor
            || is_os(word)
            || word.split_once('_').is_some_and(|(left, right)| left == vendor && is_os(right))
            || runner.flavors.contains(self)
        {
            return Applies::Yes;
        }
        match self.arch() {
            Some((only, arch)) if only.is_none_or(|only| os.counts_as(only)) => {
                arch_applies(&arch, runner)
            }
            _ => Applies::No,
        }
    }

    /// Whether the target holds on a runner that turned out to have these cards.
    pub fn holds(&self, runner: &Runner, cards: &[Arch]) -> bool {
        match self.applies(runner) {
            Applies::DependsOnCard => {
                self.arch().is_some_and(|(_, arch)| cards.iter().any(|card| arch.covers(card)))
            }
            applies => applies == Applies::Yes,
        }
    }

    /// Every word that means something beside `runners`, apart from architectures.
    pub fn vocabulary(runners: &[Runner]) -> Vec<String> {
        let general = ["amd", "nvidia", "linux", "windows", "wsl", "asan"];
        let declared = runners.iter().flat_map(|runner| {
            let flavors = runner.flavors.iter().map(Self::to_string);
            flavors.chain([runner.platform.to_string(), runner.platform.vendor.clone()])
        });
        Platform::UPSTREAM.into_iter().chain(general).map(String::from).chain(declared).collect()
    }

    pub fn is_known(&self, vocabulary: &[String]) -> bool {
        vocabulary.contains(&self.0) || self.arch().is_some()
    }

    /// Reads `<arch>` or `<os>_<arch>`.
    fn arch(&self) -> Option<(Option<Os>, Arch)> {
        match self.0.split_once('_').and_then(|(os, arch)| Some((Os::parse(os)?, arch))) {
            Some((os, arch)) => Some((Some(os), arch.parse().ok()?)),
            None => Some((None, self.0.parse().ok()?)),
        }
    }
}

fn arch_applies(arch: &Arch, runner: &Runner) -> Applies {
    let possible = if runner.arch.is_empty() {
        arch.vendor() == runner.platform.vendor
    } else if runner.arch.iter().all(|card| arch.covers(card)) {
        return Applies::Yes;
    } else {
        runner.arch.iter().any(|card| arch.covers(card) || card.covers(arch))
    };
    if possible { Applies::DependsOnCard } else { Applies::No }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::Applies::{DependsOnCard, No, Yes};
    use super::*;

    fn runner(platform: &str, arch: &[&str]) -> Runner {
        Runner {
            arch: arch.iter().map(|arch| arch.parse().unwrap()).collect(),
            flavors: vec![Target::new("asan")],
            ..Runner::new(platform, platform.parse().unwrap())
        }
    }

    #[test]
    fn every_kind_of_target() {
        for (target, platform, arch, expected) in [
            ("amd_linux", "amd_linux", &[][..], Yes),
            ("AMD_Linux ", "amd_wsl", &[], Yes),
            ("amd_wsl", "amd_linux", &[], No),
            ("nvidia", "nvidia_windows", &[], Yes),
            ("linux", "amd_wsl", &[], Yes),
            ("windows", "amd_wsl", &[], No),
            ("asan", "cpu_linux", &[], Yes),
            ("gfx90a", "amd_linux", &["gfx90a:xnack+"], Yes),
            ("gfx90", "amd_linux", &["gfx90a"], No),
            ("linux_gfx942", "amd_wsl", &["gfx942"], Yes),
            ("windows_gfx942", "amd_linux", &["gfx942"], No),
            ("gfx11X", "amd_linux", &["gfx110X"], Yes),
            ("gfx1101", "amd_linux", &["gfx110X"], DependsOnCard),
            ("gfx1151", "amd_linux", &["gfx110X"], No),
            ("gfx942", "amd_linux", &["gfx942", "gfx950"], DependsOnCard),
            ("gfx942", "amd_linux", &[], DependsOnCard),
            ("gfx942", "nvidia_linux", &[], No),
            ("linux_sm_90", "nvidia_linux", &["sm_90"], Yes),
            ("amd_windows. amd_linux", "amd_linux", &[], No),
        ] {
            let applies = Target::new(target).applies(&runner(platform, arch));
            assert_eq!(applies, expected, "{target} on {platform} {arch:?}");
        }
    }

    #[test]
    fn the_card_settles_what_a_family_leaves_open() {
        let (target, runner) = (Target::new("gfx1101"), runner("amd_linux", &["gfx110X"]));
        assert!(target.holds(&runner, &["gfx1101".parse().unwrap()]));
        assert!(!target.holds(&runner, &["gfx1100".parse().unwrap()]));
    }
}
