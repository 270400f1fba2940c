//! What a target means on a runner.

use super::target::ArchTarget;
use super::{Arch, Os, Platform, Runner, Target};

/// Whether a target holds on a runner.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Applies {
    No,
    /// It names an architecture, and only the run will know the card.
    DependsOnCard,
    Yes,
}

impl Target {
    pub fn applies(&self, runner: &Runner) -> Applies {
        let names_tier = runner.tier.as_deref().is_some_and(|tier| self.tier() == Some(tier));
        if names_tier || self.names_platform(&runner.platform) || runner.flavors.contains(self) {
            return Applies::Yes;
        }
        let Some(ArchTarget { os, arch }) = self.arch_target() else { return Applies::No };
        if os.is_some_and(|os| !runner.platform.os.counts_as(os)) {
            return Applies::No;
        }
        arch_applies(&arch, runner)
    }

    /// Whether this is the platform's `<vendor>`, `<os>` or `<vendor>_<os>`.
    fn names_platform(&self, platform: &Platform) -> bool {
        let is_vendor = |word: &str| word == platform.vendor;
        let is_os = |word: &str| Os::parse(word).is_some_and(|os| platform.os.counts_as(os));
        is_vendor(self.as_str())
            || is_os(self.as_str())
            || self
                .as_str()
                .split_once('_')
                .is_some_and(|(vendor, os)| is_vendor(vendor) && is_os(os))
    }

    /// Whether the target holds on a runner that turned out to have these cards.
    pub fn holds(&self, runner: &Runner, cards: &[Arch]) -> bool {
        match self.applies(runner) {
            Applies::Yes => true,
            Applies::No => false,
            Applies::DependsOnCard => {
                let Some(ArchTarget { arch, .. }) = self.arch_target() else { return false };
                cards.iter().any(|card| arch.covers(card))
            }
        }
    }

    /// Every word that means something beside `runners`, apart from architectures and tiers.
    pub fn vocabulary(runners: &[Runner]) -> Vec<String> {
        let general = ["amd", "nvidia", "linux", "windows", "wsl", "asan"];
        let mut words: Vec<String> =
            Platform::UPSTREAM.into_iter().chain(general).map(String::from).collect();
        for runner in runners {
            words.extend(runner.flavors.iter().map(Self::to_string));
            words.push(runner.platform.to_string());
            words.push(runner.platform.vendor.clone());
        }
        words
    }
}

fn arch_applies(arch: &Arch, runner: &Runner) -> Applies {
    if runner.arch.is_empty() {
        let is_same_vendor = arch.vendor() == runner.platform.vendor;
        return if is_same_vendor { Applies::DependsOnCard } else { Applies::No };
    }
    if runner.arch.iter().all(|card| arch.covers(card)) {
        Applies::Yes
    } else if runner.arch.iter().any(|card| arch.covers(card) || card.covers(arch)) {
        Applies::DependsOnCard
    } else {
        Applies::No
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
            ("gfx94X-dcgpu", "amd_linux", &["gfx942"], Yes),
            ("gfx950", "amd_linux", &["gfx950-dcgpu"], Yes),
            ("windows_gfx110X-all", "amd_windows", &["gfx110X-all"], Yes),
            ("gfx1103", "amd_linux", &["gfx110X-all"], DependsOnCard),
            ("gfx942-typo", "amd_linux", &["gfx942"], No),
            ("tier_quick", "amd_linux", &[], No),
            ("amd_windows. amd_linux", "amd_linux", &[], No),
        ] {
            let applies = Target::new(target).applies(&runner(platform, arch));
            assert_eq!(applies, expected, "{target} on {platform} {arch:?}");
        }
    }

    #[test]
    fn the_card_settles_what_a_family_leaves_open() {
        let target = Target::new("gfx1101");
        let runner = runner("amd_linux", &["gfx110X"]);
        assert!(target.holds(&runner, &["gfx1101".parse().unwrap()]));
        assert!(!target.holds(&runner, &["gfx1100".parse().unwrap()]));
    }
}
