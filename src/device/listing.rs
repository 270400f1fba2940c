//! What the vendors' tools print.

use super::allocation::Allocation;
use super::{TOOL_LIMIT, command, find_tool};
use crate::input::Variables;
use crate::model::Arch;
use crate::process::Answer;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Card {
    pub name: String,
    pub arch: Option<Arch>,
    pub uuid: Option<String>,
    pub compute_units: Option<u32>,
}

/// The cards in the order that HIP or CUDA would number them with no variable of their own set.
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
    let found = tools.iter().find_map(|&tool| Some((tool, find_tool(tool, variables)?)));
    let (tool, program) = found
        .ok_or_else(|| format!("found no {} on PATH or under ROCM_PATH", tools.join(" or ")))?;
    let ask = async |args: &[&str]| {
        let query = command(program.clone(), variables).args(args);
        let query = Allocation::ABOVE_ROCR.iter().fold(query, |query, name| query.unset(name));
        let answer = query.ask(TOOL_LIMIT).await.and_then(Answer::success);
        answer.map(|answer| answer.stdout).map_err(|why| format!("{tool} {why}"))
    };
    Ok(match tool {
        "rocminfo" => rocminfo(&ask(&[]).await?),
        "hipInfo" => hip_info(&ask(&[]).await?),
        "rocm_agent_enumerator" => allocation.beneath_hip(enumerator(&ask(&[]).await?)),
        _ => {
            let fields = "--query-gpu=index,uuid,name,compute_cap,mig.mode.current";
            let table = ask(&[fields, "--format=csv"]).await?;
            let instances = if table.contains("Enabled") { ask(&["-L"]).await? } else { "".into() };
            with_instances(nvidia_smi(&table), &instances)
        }
    })
}

/// The first `key: value` in a block of lines. Later ones describe parts of the device.
fn field<'a>(block: &'a str, key: &str) -> Option<&'a str> {
    block.lines().find_map(|line| Some(line.trim().strip_prefix(key)?.strip_prefix(':')?.trim()))
}

fn rocminfo(text: &str) -> Vec<Card> {
    let agents = text.split("\nAgent ").filter(|it| field(it, "Device Type") == Some("GPU"));
    let card = |agent| Card {
        name: field(agent, "Marketing Name").unwrap_or_default().to_owned(),
        arch: field(agent, "Name").and_then(|name| name.parse().ok()),
        uuid: field(agent, "Uuid").filter(|&uuid| uuid != "GPU-XX").map(str::to_owned),
        compute_units: field(agent, "Compute Unit").and_then(|count| count.parse().ok()),
    };
    agents.map(card).collect()
}

fn hip_info(text: &str) -> Vec<Card> {
    let card = |block| Card {
        name: field(block, "Name").unwrap_or_default().to_owned(),
        arch: field(block, "gcnArchName").and_then(|name| name.parse().ok()),
        uuid: None,
        compute_units: field(block, "multiProcessorCount").and_then(|count| count.parse().ok()),
    };
    format!("\n{text}").split("\ndevice#").skip(1).map(card).collect()
}

fn enumerator(text: &str) -> Vec<Card> {
    let archs = text.lines().filter(|it| it.trim() != "gfx000").filter_map(|it| it.parse().ok());
    archs.map(|arch| Card { arch: Some(arch), ..Card::default() }).collect()
}

fn nvidia_smi(text: &str) -> Vec<Card> {
    let mut rows = text.lines().map(|line| line.trim().split(", ").collect::<Vec<_>>());
    let Some(header) = rows.find(|row| row.contains(&"uuid")) else { return Vec::new() };
    let card = |row: Vec<&str>| {
        let cell = |name| row.get(header.iter().position(|it| *it == name)?).copied();
        let arch = cell("compute_cap").map(|version| format!("sm_{}", version.replace('.', "")));
        Some(Card {
            name: cell("name")?.to_owned(),
            arch: arch.and_then(|arch| arch.parse().ok()),
            uuid: Some(cell("uuid").filter(|uuid| uuid.starts_with("GPU-"))?.to_owned()),
            compute_units: None,
        })
    };
    rows.filter_map(card).collect()
}

/// Replaces each card that `nvidia-smi -L` shows as split by its MIG instances.
fn with_instances(cards: Vec<Card>, listing: &str) -> Vec<Card> {
    let split = |card: Card| {
        let is_card = |line: &&str| card.uuid.as_ref().is_some_and(|uuid| line.contains(uuid));
        let beneath = listing.lines().skip_while(|line| !is_card(line)).skip(1);
        let instances: Vec<Card> = (beneath.map_while(|line| {
            let (profile, rest) = line.trim().strip_prefix("MIG ")?.split_once(' ')?;
            let uuid = rest.split_once("UUID: ")?.1.trim_end_matches(')').to_owned();
            Some(Card {
                name: format!("{} {profile}", card.name),
                uuid: Some(uuid),
                ..card.clone()
            })
        }))
        .collect();
        if instances.is_empty() { vec![card] } else { instances }
    };
    cards.into_iter().flat_map(split).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs WAVEGATE_CORPUS"]
    fn corpus_real_listings() {
        let read = |name| crate::testing::corpus(&format!("devices/{name}"));
        let summary = |cards: Vec<Card>| -> Vec<String> {
            cards.into_iter().map(|it| format!("{} {}", it.arch.unwrap(), it.name)).collect()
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
