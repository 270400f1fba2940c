//! The GPUs that the job inherited, and pinning inside them.
//!
//! Overwriting a visibility variable escapes the allocation that it held, so a test is only ever
//! given one of that variable's own entries.

use super::listing::Card;
use crate::model::Device;
use crate::process::Command;

const HIP: &str = "HIP_VISIBLE_DEVICES";
const CUDA: &str = "CUDA_VISIBLE_DEVICES";
const OPENCL: &str = "GPU_DEVICE_ORDINAL";
pub const ROCR: &str = "ROCR_VISIBLE_DEVICES";

#[derive(Debug)]
pub struct Allocation {
    nvidia: bool,
    /// The layer beneath HIP's, which we never change.
    rocr: Option<String>,
    visible: Option<String>,
}

impl Allocation {
    /// The variables that would hide cards from a tool, and so upset their numbering.
    pub const ABOVE_ROCR: [&str; 3] = [HIP, CUDA, OPENCL];

    pub fn inherited(vendor: &str, variable: impl Fn(&str) -> Option<String>) -> Self {
        let nvidia = vendor == "nvidia";
        let rocr = variable(ROCR).filter(|_| !nvidia && !cfg!(windows));
        // Runners that set ROCR repeat it in the OpenCL variable, in numbers that ROCR outdates.
        let opencl = || variable(OPENCL).filter(|_| rocr.is_none());
        let visible = match nvidia {
            true => variable(CUDA),
            false => variable(HIP).or_else(|| variable(CUDA)).or_else(opencl),
        };
        Self { nvidia, rocr, visible }
    }

    /// Applies ROCR's layer, for a tool that does not obey it.
    pub fn beneath_hip(&self, cards: Vec<Card>) -> Vec<Card> {
        let Some(rocr) = &self.rocr else { return cards };
        select(rocr, &cards).map(|(_, card)| card.clone()).collect()
    }

    /// The cards that the job may use, each with the word that pins a process to it.
    pub fn devices(&self, cards: Vec<Card>) -> Vec<(Device, Card)> {
        let device = |id: String, card: &Card| {
            let Card { name, arch, compute_units, .. } = card.clone();
            (Device { id, name, arch, compute_units }, card.clone())
        };
        match &self.visible {
            Some(list) => select(list, &cards).map(|(id, card)| device(id.into(), card)).collect(),
            // CUDA numbers cards in an order of its own, so only a UUID is safe there.
            None => (cards.iter().enumerate())
                .map(|(index, card)| match &card.uuid {
                    Some(uuid) if self.nvidia => device(uuid.clone(), card),
                    _ => device(index.to_string(), card),
                })
                .collect(),
        }
    }

    pub fn pin(&self, command: Command, devices: &[&Device]) -> Command {
        let ids = devices.iter().map(|device| &*device.id).collect::<Vec<_>>().join(",");
        if self.nvidia {
            return command.env(CUDA, ids);
        }
        // OpenCL reads only its own variable, and the profiler objects when the two disagree.
        command.env(HIP, &ids).env(OPENCL, &ids).unset(CUDA)
    }
}

/// As the runtimes read a list: an invalid or repeated entry ends it.
fn select<'a>(list: &'a str, cards: &'a [Card]) -> impl Iterator<Item = (&'a str, &'a Card)> {
    let mut taken = Vec::new();
    list.split(',').map(str::trim).map_while(move |entry| {
        let by_uuid = |card: &Card| card.uuid.as_ref().is_some_and(|it| it.starts_with(entry));
        let index = match entry.parse::<usize>() {
            Ok(index) => index,
            Err(_) if entry.is_empty() => return None,
            Err(_) => cards.iter().position(by_uuid)?,
        };
        let fresh = !taken.contains(&index);
        taken.push(index);
        cards.get(index).filter(|_| fresh).map(|card| (entry, card))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids(vendor: &str, variables: &[(&str, &str)]) -> Vec<String> {
        let get = |name: &str| variables.iter().find(|it| it.0 == name).map(|it| it.1.to_owned());
        let allocation = Allocation::inherited(vendor, get);
        let card = |index| Card { uuid: Some(format!("GPU-{index}abc")), ..Card::default() };
        let cards = allocation.beneath_hip((0..4).map(card).collect());
        allocation.devices(cards).into_iter().map(|(device, _)| device.id).collect()
    }

    #[test]
    fn pins_stay_inside_what_was_inherited() {
        assert_eq!(ids("amd", &[]), ["0", "1", "2", "3"]);
        assert_eq!(ids("amd", &[(ROCR, "2,3"), (OPENCL, "2,3")]), ["0", "1"]);
        assert_eq!(ids("amd", &[(ROCR, "2,3"), (HIP, "1,3,0")]), ["1"]);
        assert_eq!(ids("amd", &[(HIP, "3, GPU-1"), (CUDA, "0")]), ["3", "GPU-1"]);
        assert_eq!(ids("amd", &[(CUDA, "2,2,1")]), ["2"]);
        assert_eq!(ids("amd", &[(OPENCL, "3")]), ["3"]);
        assert!(ids("amd", &[(HIP, "")]).is_empty());
        assert_eq!(ids("nvidia", &[(CUDA, "2"), (HIP, "0")]), ["2"]);
        assert_eq!(ids("nvidia", &[])[0], "GPU-0abc");
    }
}
