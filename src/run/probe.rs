//! Probing devices, and the events that come of it.

use std::collections::HashMap;

use futures_util::future::join_all;

use super::record::Recorder;
use super::site::Site;
use super::stop::Stop;
use crate::device::Condition;
use crate::error::Result;
use crate::journal::{Event, Probed};
use crate::schedule::{Health, Probe};

/// What the probes before the first test have shown.
pub struct FirstLook {
    pub working: Vec<usize>,
    /// By device, its complaint. Such a device has its time to recover while the others work.
    pub doubted: HashMap<usize, String>,
}

pub async fn before_tests(
    site: Site<'_>,
    stop: &Stop,
    recorder: &mut Recorder<'_>,
) -> Result<FirstLook> {
    let mut health = Health::new(site.devices, site.machine.can_probe());
    for event in recorder.backlog() {
        health.learn(event);
    }
    let probes: Vec<Probe> = std::iter::from_fn(|| health.next_probe(|_| false)).collect();
    let ask = async |probe: &Probe| {
        if !site.machine.has_health_command() {
            return Ok(());
        }
        site.machine.probe(site.devices.get(probe.device)).await
    };
    let answers = stop.unless_requested(join_all(probes.iter().map(ask))).await.unwrap_or_default();
    let mut doubted = HashMap::new();
    let mut conditions = Vec::new();
    if answers.iter().any(Result::is_ok) {
        for (probe, answer) in probes.into_iter().zip(answers) {
            match answer {
                Ok(()) => conditions.push((probe, Condition::Healthy)),
                Err(complaint) => _ = doubted.insert(probe.device, complaint),
            }
        }
    } else {
        let wait = async |(probe, complaint): (Probe, String)| {
            let device = site.devices.get(probe.device);
            (probe, site.machine.await_recovery(device, complaint).await)
        };
        let sick = probes.into_iter().zip(answers.into_iter().filter_map(Result::err));
        conditions = stop.unless_requested(join_all(sick.map(wait))).await.unwrap_or_default();
    }
    for (probe, condition) in conditions {
        for event in events(probe, condition, &health, &[], site) {
            health.learn(&event);
            recorder.record(event)?;
        }
    }
    let working = health.working().filter(|device| !doubted.contains_key(device)).collect();
    Ok(FirstLook { working, doubted })
}

/// `running` are the processes that are still on the device.
pub fn events(
    probe: Probe,
    condition: Condition,
    health: &Health,
    running: &[u32],
    site: Site,
) -> Vec<Event> {
    let mut events = Vec::new();
    match condition {
        Condition::Healthy => {}
        Condition::Recovered(reason) => {
            events.extend(
                health
                    .recovery(probe.device, reason, running)
                    .map(|event| fit_to_store(event, site)),
            );
        }
        Condition::Sick(reason) => {
            return retirement(probe.device, reason, health, running, site).into();
        }
    }
    let device = health.id(probe.device).cloned();
    events.push(Event::Probed(Probed { device, processes: probe.processes }));
    events
}

pub fn retirement(
    device: usize,
    reason: String,
    health: &Health,
    running: &[u32],
    site: Site,
) -> [Event; 2] {
    health.retirement(device, reason, running).map(|event| fit_to_store(event, site))
}

fn fit_to_store(mut event: Event, site: Site) -> Event {
    if let Event::Recovered(sickness) | Event::Retired(sickness) = &mut event {
        // A process that printed nothing has no log.
        sickness.log.take_if(|log| !site.folder.join(log).exists());
        sickness.reason = site.secrets.mask(&sickness.reason);
    }
    event
}
