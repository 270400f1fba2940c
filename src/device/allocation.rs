//! The GPUs that the job inherited, and pinning inside them.
//!
//! Overwriting a visibility variable escapes the allocation that it held, so a test is only ever
//! given one of that variable's own entries.

use super::card::{Allotted, Card, numbered_in_order};
use crate::model::Device;
use crate::process::Command;

pub const HIP: &str = "HIP_VISIBLE_DEVICES";
const CUDA: &str = "CUDA_VISIBLE_DEVICES";
const OPENCL: &str = "GPU_DEVICE_ORDINAL";
const ROCR: &str = "ROCR_VISIBLE_DEVICES";

/// The variables that choose among what ROCR leaves, in the order that they count.
pub const ABOVE_ROCR: [&str; 3] = [HIP, CUDA, OPENCL];

pub const VISIBILITY_VARIABLES: [&str; 4] = [ROCR, HIP, CUDA, OPENCL];

/// What some layer of the environment says about GPUs.
#[derive(Debug)]
pub struct Allocation {
    nvidia: bool,
    rocr: Option<String>,
    visible: Option<String>,
    /// CUDA numbers the cards as `nvidia-smi` does, and not fastest first.
    is_in_bus_order: bool,
}

/// The devices that a suite's own variables ask for.
#[derive(Debug)]
pub struct Claim {
    /// Positions among the machine's devices.
    pub devices: Vec<usize>,
    env: Command,
}

impl Claim {
    pub fn apply(&self, mut command: Command) -> Command {
        command.env.extend(self.env.env.iter().cloned());
        command
    }
}

impl Allocation {
    pub fn read(vendor: &str, variable: impl Fn(&str) -> Option<String>) -> Self {
        if vendor == "nvidia" {
            let is_in_bus_order = variable("CUDA_DEVICE_ORDER").as_deref() == Some("PCI_BUS_ID");
            return Self { nvidia: true, rocr: None, visible: variable(CUDA), is_in_bus_order };
        }
        let rocr = if cfg!(windows) { None } else { variable(ROCR) };
        let mut visible = variable(HIP).or_else(|| variable(CUDA));
        // Runners that set ROCR repeat it in the OpenCL variable, in numbers that ROCR outdates.
        if rocr.is_none() {
            visible = visible.or_else(|| variable(OPENCL));
        }
        Self { nvidia: false, rocr, visible, is_in_bus_order: true }
    }

    /// Applies ROCR's layer, for a tool that does not obey it.
    pub fn beneath_hip(&self, cards: Vec<Card>) -> Vec<Card> {
        let Some(rocr) = &self.rocr else { return cards };
        numbered_in_order(select(rocr, &cards).into_iter().map(|chosen| chosen.card).collect())
    }

    /// The cards that the job may use. The error says why they cannot be told.
    pub fn allot(&self, cards: &[Card]) -> Result<Vec<Allotted>, String> {
        if let Some(list) = &self.visible {
            let chosen = select(list, cards);
            let has_numbers = chosen.iter().any(|each| each.device.id.parse::<usize>().is_ok());
            let are_alike = cards.iter().all(|card| card.name == cards[0].name);
            if self.is_in_bus_order || are_alike || !has_numbers {
                return Ok(chosen);
            }
            if chosen.len() < cards.len() {
                return Err(format!(
                    "the cards differ, so nothing says which {CUDA}={list} means; \
             give UUIDs there, or set CUDA_DEVICE_ORDER=PCI_BUS_ID"
                ));
            }
        }
        let allot = |card: &Card| match &card.uuid {
            // CUDA numbers cards in an order of its own, so only a UUID is safe there.
            Some(uuid) if self.nvidia => Allotted::new(uuid.clone(), card),
            _ => Allotted::new(card.number.to_string(), card),
        };
        Ok(cards.iter().map(allot).collect())
    }

    pub fn pin(&self, command: Command, devices: &[&Device]) -> Command {
        let ids: Vec<&str> = devices.iter().map(|device| &*device.id).collect();
        let ids = ids.join(",");
        if self.nvidia {
            return command.env(CUDA, ids);
        }
        // OpenCL reads only its own variable, and the profiler objects when the two disagree.
        command.env(HIP, &ids).env(OPENCL, &ids).unset(&[CUDA])
    }

    /// Lets a command see all that was inherited, through OpenCL as through HIP.
    pub fn leave_unpinned(&self, command: Command) -> Command {
        match &self.visible {
            _ if self.nvidia => command,
            Some(list) => command.env(OPENCL, list),
            None => command.unset(&[OPENCL]),
        }
    }

    /// What a suite's `own` variables come to among the job's `usable` cards. `None` if it has none.
    pub fn claim(&self, own: &Self, usable: &[&Allotted]) -> Result<Option<Claim>, String> {
        if let Some(list) = &own.rocr {
            return self.claim_through_rocr(list, own, usable).map(Some);
        }
        let Some(list) = &own.visible else { return Ok(None) };
        let ids: Vec<String> = usable.iter().map(|allotted| allotted.device.id.clone()).collect();
        let devices = find(list, &ids, usable)?;
        let chosen: Vec<&Device> = devices.iter().map(|&index| &usable[index].device).collect();
        Ok(Some(Claim { env: self.pin(Command::default(), &chosen), devices }))
    }

    fn claim_through_rocr(
        &self,
        list: &str,
        own: &Self,
        usable: &[&Allotted],
    ) -> Result<Claim, String> {
        let rocr_id = |allotted: &&Allotted| {
            let number = allotted.card.number;
            let inherited = self.rocr.as_deref().and_then(|list| entries(list).nth(number));
            inherited.map_or(number.to_string(), str::to_owned)
        };
        let ids: Vec<String> = usable.iter().map(rocr_id).collect();
        let devices = find(list, &ids, usable)?;
        let chosen: Vec<&str> = devices.iter().map(|&index| &*ids[index]).collect();
        // The inherited lists number what ROCR left before; the suite's own, what it leaves now.
        let mut env = Command::default().env(ROCR, chosen.join(",")).unset(&ABOVE_ROCR);
        if let Some(visible) = &own.visible {
            env = env.env(HIP, visible).env(OPENCL, visible);
        }
        Ok(Claim { devices, env })
    }
}

fn entries(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(str::trim)
}

/// As the runtimes read a list: an invalid or repeated entry ends it.
fn select(list: &str, cards: &[Card]) -> Vec<Allotted> {
    let mut chosen: Vec<Allotted> = Vec::new();
    for entry in entries(list) {
        let number = entry.parse::<usize>().ok();
        match cards.iter().find(|card| Some(card.number) == number || card.has_uuid(entry)) {
            Some(card) if chosen.iter().any(|taken| taken.card.number == card.number) => break,
            Some(card) => chosen.push(Allotted::new(entry.to_owned(), card)),
            // An adapter that Windows numbers and cannot use is no invalid entry.
            None if number.is_some_and(|gap| cards.iter().any(|card| card.number > gap)) => {}
            None => break,
        }
    }
    chosen
}

/// The positions that a suite's list stands for. Its entries are the job's own `ids` if they all
/// can be, and otherwise count the job's devices from 0.
fn find(list: &str, ids: &[String], usable: &[&Allotted]) -> Result<Vec<usize>, String> {
    if matches!(list.trim(), "" | "-1") {
        return Ok(Vec::new());
    }
    let by_id = |entry: &str| {
        (0..ids.len()).find(|&index| ids[index] == entry || usable[index].card.has_uuid(entry))
    };
    let by_position = |entry: &str| entry.parse().ok().filter(|&index| index < ids.len());
    let found: Option<Vec<usize>> = entries(list).map(by_id).collect();
    found.or_else(|| entries(list).map(by_position).collect()).ok_or_else(|| {
        format!("its `env` asks for GPUs {list}, and this job has only {}", ids.join(","))
    })
}

/// The positions of the cards that a resource spec's ids stand for. They are the job's own ids if
/// they all can be or if they name all its cards, and otherwise count those from 0. If none is either, they go by their order.
pub fn named(ids: &[&str], cards: &[&Allotted]) -> Vec<Option<usize>> {
    let by_id =
        |id: &&str| cards.iter().position(|card| card.device.id == *id || card.card.has_uuid(id));
    let if_present = |position: usize| (position < cards.len()).then_some(position);
    let by_number = |id: &&str| id.parse().ok().and_then(if_present);
    let found = ids.iter().filter_map(by_id).count();
    if found == ids.len() || found == cards.len() {
        ids.iter().map(by_id).collect()
    } else if ids.iter().any(|id| by_number(id).is_some()) {
        ids.iter().map(by_number).collect()
    } else if ids.iter().any(|id| by_id(id).is_some()) {
        ids.iter().map(by_id).collect()
    } else {
        (0..ids.len()).map(if_present).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn allocation(vendor: &str, variables: &[(&str, &str)]) -> Allocation {
        Allocation::read(vendor, |wanted| {
            let (_, value) = variables.iter().find(|(name, _)| *name == wanted)?;
            Some(value.to_string())
        })
    }

    fn allotted(allocation: &Allocation) -> Vec<Allotted> {
        let card =
            |number| Card { number, uuid: Some(format!("GPU-{number}abc")), ..Card::default() };
        allocation.allot(&allocation.beneath_hip((0..4).map(card).collect())).unwrap()
    }

    fn ids(vendor: &str, variables: &[(&str, &str)]) -> Vec<String> {
        let allotted = allotted(&allocation(vendor, variables));
        allotted.into_iter().map(|allotted| allotted.device.id).collect()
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

    #[test]
    fn cuda_numbers_are_not_taken_for_those_of_unlike_cards() {
        let card = |(number, name): (usize, &str)| Card {
            number,
            name: name.into(),
            uuid: Some(format!("GPU-{name}")),
            ..Card::default()
        };
        let cards = [(0, "T400"), (1, "H100")].map(card);
        let ids = |variables| {
            let allotted = allocation("nvidia", variables).allot(&cards)?;
            Ok::<_, String>(Vec::from_iter(allotted.into_iter().map(|each| each.device.id)))
        };
        assert!(ids(&[(CUDA, "1")]).unwrap_err().contains("CUDA_DEVICE_ORDER"));
        assert_eq!(ids(&[(CUDA, "1"), ("CUDA_DEVICE_ORDER", "PCI_BUS_ID")]).unwrap(), ["1"]);
        assert_eq!(ids(&[(CUDA, "1,0")]).unwrap(), ["GPU-T400", "GPU-H100"]);
        assert_eq!(ids(&[(CUDA, "GPU-H100")]).unwrap(), ["GPU-H100"]);
    }

    #[test]
    fn a_specs_ids_name_only_cards_of_the_job() {
        let cards = allotted(&allocation("amd", &[(HIP, "3,2")]));
        let named = |ids: &[&str]| named(ids, &Vec::from_iter(&cards));
        assert_eq!(named(&["2", "3"]), [Some(1), Some(0)]);
        assert_eq!(named(&["0", "1", "2", "3"]), [None, None, Some(1), Some(0)]);
        assert_eq!(named(&["0", "1"]), [Some(0), Some(1)]);
        assert_eq!(named(&["GPU-0abc", "GPU-2abc"]), [None, Some(1)]);
        assert_eq!(named(&["left", "middle", "right"]), [Some(0), Some(1), None]);
    }

    #[test]
    fn a_suite_claims_by_id_or_else_by_position_and_never_outside_the_job() {
        for (vendor, variable, inherited, own, expected) in [
            ("amd", HIP, "2,3", "3", Some("3")),
            ("amd", HIP, "2,3", "1,0", Some("3,2")),
            ("amd", HIP, "2,3", "GPU-3", Some("3")),
            ("amd", HIP, "2,3", "-1", Some("")),
            ("amd", HIP, "0,1", "2", None),
            ("amd", ROCR, "2,3", "3", Some("3")),
            ("amd", ROCR, "2,3", "0", Some("2")),
            ("amd", ROCR, "2", "3", None),
            ("nvidia", CUDA, "GPU-1,GPU-2", "1", Some("GPU-2")),
        ] {
            let job = allocation(vendor, &[(variable, inherited)]);
            let usable = allotted(&job);
            let claim =
                job.claim(&allocation(vendor, &[(variable, own)]), &Vec::from_iter(&usable));
            let value = claim.ok().map(|claim| claim.unwrap().env.env.remove(0));
            let expected = expected.map(|value| (variable.to_owned(), Some(value.into())));
            assert_eq!(value, expected, "{variable}={own} within {inherited}");
        }
    }
}
