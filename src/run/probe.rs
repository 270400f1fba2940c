//! Probing devices, and the events that come of it.

use futures_util::future::join_all;

use super::record::Recorder;
use super::site::Site;
use super::stop::Stop;
use crate::device::Condition;
use crate::error::Result;
use crate::journal::{Event, Probed};
use crate::schedule::{Health, Probe};

/// Probes every device before the first test, and returns those that work.
pub async fn before_tests(
    site: Site<'_>,
    stop: &Stop,
    recorder: &mut Recorder<'_>,
) -> Result<Vec<usize>> {
    let mut health = Health::new(site.devices, site.machine.can_probe());
    for event in recorder.backlog() {
        health.learn(event);
    }
    let probes: Vec<Probe> = std::iter::from_fn(|| health.next_probe(|_| false)).collect();
    let examine = async |probe: &Probe| {
        if !site.machine.has_health_command() {
            return Condition::Healthy;
        }
        site.machine.examine(site.devices.get(probe.device)).await
    };
    let conditions = stop.unless_requested(join_all(probes.iter().map(examine))).await;
    for (probe, condition) in probes.into_iter().zip(conditions.unwrap_or_default()) {
        for event in events(probe, condition, &health, &[], site) {
            health.learn(&event);
            recorder.record(event)?;
        }
    }
    Ok(health.working().collect())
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
            events.extend(health.recovery(&probe, reason).map(|event| fit_to_store(event, site)));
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
