//! What the vendors' tools print.

use std::time::Duration;

use super::allocation::{ABOVE_ROCR, Allocation, HIP};
use super::card::{Card, numbered_in_order};
use crate::input::Variables;
use crate::process::{Command, find_tool};

/// A sick GPU makes its vendor's tool hang as well.
pub const TOOL_LIMIT: Duration = Duration::from_mins(1);
const MOST_UNUSABLE_ADAPTERS: usize = 4;

/// The cards that HIP or CUDA would see with no variable of their own set.
pub async fn list(
    vendor: &str,
    variables: &Variables,
    allocation: &Allocation,
) -> Result<Vec<Card>, String> {
    let tools: &[&str] = match vendor {
        "amd" => &["rocminfo", "hipInfo", "rocm_agent_enumerator"],
        "nvidia" => &["nvidia-smi"],
        _ => return Ok(Vec::new()),
    };
    for &tool in tools {
        if let Some(program) = find_tool(tool, variables) {
            let command = Command::new(program).variables(variables).unset(&ABOVE_ROCR);
            return ask(tool, command, allocation).await.map_err(|why| format!("{tool} {why}"));
        }
    }
    Err(format!("found no {} on PATH or under ROCM_PATH", tools.join(" or ")))
}

async fn ask(tool: &str, command: Command, allocation: &Allocation) -> Result<Vec<Card>, String> {
    if tool == "nvidia-smi" {
        return ask_nvidia_smi(command).await.map(numbered_in_order);
    }
    let text = command.output(TOOL_LIMIT).await?;
    Ok(match tool {
        "rocminfo" => numbered_in_order(rocminfo(&text)),
        "hipInfo" => numbered_as_adapters(hip_info(&text), &command).await,
        _ => allocation.beneath_hip(numbered_in_order(enumerator(&text))),
    })
}

async fn ask_nvidia_smi(command: Command) -> Result<Vec<Card>, String> {
    let fields = "--query-gpu=index,uuid,name,compute_cap,mig.mode.current";
    let table = command.clone().args([fields, "--format=csv"]).output(TOOL_LIMIT).await?;
    let cards = nvidia_smi(&table);
    if !table.contains("Enabled") {
        return Ok(cards);
    }
    Ok(with_instances(cards, &command.arg("-L").output(TOOL_LIMIT).await?))
}

/// On Windows the runtime numbers every adapter, also one that it cannot use, and hipInfo shows
/// only the others. So each number is tried, to see whether it selects a card.
async fn numbered_as_adapters(mut cards: Vec<Card>, command: &Command) -> Vec<Card> {
    let mut numbered = 0;
    for number in 0..cards.len() + MOST_UNUSABLE_ADAPTERS {
        if numbered == cards.len() {
            break;
        }
        let pinned = command.clone().env(HIP, number.to_string()).output(TOOL_LIMIT).await;
        if hip_info(&pinned.unwrap_or_default()).len() == 1 {
            cards[numbered].number = number;
            numbered += 1;
        }
    }
    if numbered == cards.len() { cards } else { numbered_in_order(cards) }
}

/// The first `key: value` in a block of lines. Later ones describe parts of the device.
fn field<'a>(block: &'a str, key: &str) -> Option<&'a str> {
    block.lines().find_map(|line| Some(line.trim().strip_prefix(key)?.strip_prefix(':')?.trim()))
}

fn rocminfo(text: &str) -> Vec<Card> {
    let agents = text.split("\nAgent ").filter(|agent| field(agent, "Device Type") == Some("GPU"));
    let card = |agent| Card {
        name: field(agent, "Marketing Name").unwrap_or_default().to_owned(),
        arch: field(agent, "Name").and_then(|name| name.parse().ok()),
        uuid: field(agent, "Uuid").filter(|&uuid| uuid != "GPU-XX").map(str::to_owned),
        compute_units: field(agent, "Compute Unit").and_then(|count| count.parse().ok()),
        ..Card::default()
    };
    agents.map(card).collect()
}

fn hip_info(text: &str) -> Vec<Card> {
    let card = |block| Card {
        name: field(block, "Name").unwrap_or_default().to_owned(),
        arch: field(block, "gcnArchName").and_then(|name| name.parse().ok()),
        compute_units: field(block, "multiProcessorCount").and_then(|count| count.parse().ok()),
        ..Card::default()
    };
    format!("\n{text}").split("\ndevice#").skip(1).map(card).collect()
}

fn enumerator(text: &str) -> Vec<Card> {
    let gpus = text.lines().filter(|line| line.trim() != "gfx000");
    let archs = gpus.filter_map(|line| line.parse().ok());
    archs.map(|arch| Card { arch: Some(arch), ..Card::default() }).collect()
}

fn nvidia_smi(text: &str) -> Vec<Card> {
    let mut rows = text.lines().map(|line| line.trim().split(", ").collect::<Vec<_>>());
    let Some(header) = rows.find(|row| row.contains(&"uuid")) else { return Vec::new() };
    let card = |row: Vec<&str>| {
        let cell = |name| row.get(header.iter().position(|&column| column == name)?).copied();
        let arch = cell("compute_cap").map(|version| format!("sm_{}", version.replace('.', "")));
        Some(Card {
            name: cell("name")?.to_owned(),
            arch: arch.and_then(|arch| arch.parse().ok()),
            uuid: Some(cell("uuid").filter(|uuid| uuid.starts_with("GPU-"))?.to_owned()),
            ..Card::default()
        })
    };
    rows.filter_map(card).collect()
}

/// Replaces each card that `nvidia-smi -L` shows as split by its MIG instances.
fn with_instances(cards: Vec<Card>, listing: &str) -> Vec<Card> {
    let mut devices = Vec::new();
    for card in cards {
        let is_card = |line: &str| card.uuid.as_ref().is_some_and(|uuid| line.contains(uuid));
        let beneath = listing.lines().skip_while(|line| !is_card(line)).skip(1);
        let instances: Vec<Card> = beneath.map_while(|line| instance(&card, line)).collect();
        if instances.is_empty() {
            devices.push(card);
        }
        devices.extend(instances);
    }
    devices
}

/// Reads `MIG 3g.40gb Device 0: (UUID: MIG-…)`.
fn instance(card: &Card, line: &str) -> Option<Card> {
    let (profile, rest) = line.trim().strip_prefix("MIG ")?.split_once(' ')?;
    let (_, uuid) = rest.split_once("UUID: ")?;
    Some(Card {
        name: format!("{} {profile}", card.name),
        uuid: Some(uuid.trim_end_matches(')').to_owned()),
        ..card.clone()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs WAVEGATE_CORPUS"]
    fn corpus_real_listings() {
        let read = |name| crate::testing::corpus(&format!("devices/{name}"));
        let summary = |cards: Vec<Card>| -> Vec<String> {
            cards.into_iter().map(|card| format!("{} {}", card.arch.unwrap(), card.name)).collect()
        };
        let mi300x = rocminfo(&read("rocminfo-mi300x-docs.txt"));
        assert_eq!(mi300x[0].uuid.as_deref(), Some("GPU-a8673551b40c6374"));
        assert_eq!(mi300x[0].compute_units, Some(304));
        assert_eq!(summary(mi300x), ["gfx941 AMD Instinct MI300X"]);
        let seven = summary(rocminfo(&read("rocminfo-7x-gfx900.txt")));
        assert_eq!(seven.iter().filter(|card| card.starts_with("gfx900 ")).count(), 7);
        assert_eq!(summary(hip_info(&read("hipInfo-gfx906-linux.txt"))), ["gfx906 "]);
        assert_eq!(summary(enumerator(&read("rocm_agent_enumerator-docs.txt"))), ["gfx941 "]);
        for (file, expected) in [
            ("nvidia-smi-query-gpu-h200-linux.csv", "sm_90 NVIDIA H200"),
            ("nvidia-smi-query-gpu-rtx2080s-windows.csv", "sm_75 NVIDIA GeForce RTX 2080 SUPER"),
        ] {
            assert_eq!(summary(nvidia_smi(&read(file))), [expected]);
        }
        let h100 = nvidia_smi(&read("nvidia-smi-query-gpu-h100-mig-linux.csv"));
        let instances = with_instances(h100, &read("nvidia-smi-L-h100-mig-linux.txt"));
        assert_eq!(instances.len(), 4);
        assert_eq!(summary(instances)[0], "sm_90 NVIDIA H100 80GB HBM3 3g.40gb");
    }
}
