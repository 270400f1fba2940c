//! Decides which of the listed tests this shard runs, and tells the journal.

use super::workload::{Assignment, Workload};
use crate::error::Result;
use crate::inventory::{Binary, Unlistable};
use crate::journal::{Event, TroubleKind};
use crate::model::{Cards, Listing};
use crate::resolve::Roster;
use crate::run::prepare::suite::PreparedSuite;
use crate::run::record::Recorder;
use crate::run::shard::Run;
use crate::run::site::Site;
use crate::run::workers::Workers;

/// A suite, with what each of its binaries said when it was asked for its tests.
pub struct AskedSuite<'a> {
    pub suite: &'a PreparedSuite<'a>,
    pub answers: Vec<Result<Binary, Unlistable>>,
}

pub struct Assembly<'a> {
    pub workload: Workload<'a>,
    /// The suites whose binaries all answered.
    pub fully_listed: Vec<(&'a PreparedSuite<'a>, Assignment<'a>)>,
}

pub fn assemble<'a>(
    run: &Run<'a>,
    shard: u32,
    suites: Vec<AskedSuite<'a>>,
    cards: &'a Cards,
    site: Site,
    recorder: &mut Recorder,
) -> Result<Assembly<'a>> {
    let mut workload = Workload::new();
    let mut fully_listed = Vec::new();
    for AskedSuite { suite, answers } in suites {
        let asked = answers.len();
        let binaries = record_listings(suite, answers, recorder)?;
        let listings = Vec::from_iter(binaries.iter().map(|binary| binary.listing.clone()));
        let assignment = Assignment {
            roster: Roster::new(run.plan, run.planned, suite.resolved.plan, &listings),
            shard,
            cards,
            devices: site.devices.len(),
            default_share: Workers::new(run.options.jobs, site).default_share(),
            history: run.history,
            isolate: run.options.isolate,
            shares_nothing: !run.plan.policy().shares_processes,
        };
        let mut cases = Vec::new();
        for of_binary in listings.chunk_by(|a, b| a.binary == b.binary) {
            let (resolved, own) = assignment.roster.resolve(cards, of_binary, assignment.shard);
            recorder.record(Event::Resolved(resolved.into()))?;
            cases.push(own);
        }
        let turned_off = assignment.roster.turned_off(cards, assignment.shard);
        if !turned_off.entries.is_empty() {
            recorder.record(Event::TurnedOff(turned_off))?;
        }
        let first_test = workload.count();
        workload.add(suite, binaries, cases, &assignment);
        if let Some(missing) = suite.missing_profiler()
            && (first_test..workload.count()).any(|test| workload.profiling(test).is_some())
        {
            recorder.trouble(TroubleKind::Profile, Some(&suite.resolved.plan.name), &missing)?;
        }
        if listings.len() == asked {
            fully_listed.push((suite, assignment));
        }
    }
    Ok(Assembly { workload, fully_listed })
}

/// Returns the binaries whose tests can be run.
fn record_listings(
    suite: &PreparedSuite,
    answers: Vec<Result<Binary, Unlistable>>,
    recorder: &mut Recorder,
) -> Result<Vec<Binary>> {
    let name = Some(suite.resolved.plan.name.as_str());
    let mut binaries = Vec::new();
    for answer in answers {
        match answer {
            Err(Unlistable { message, is_the_machines_fault }) => {
                let kind =
                    if is_the_machines_fault { TroubleKind::Machine } else { TroubleKind::Binary };
                recorder.trouble(kind, name, &message)?;
            }
            Ok(binary) if was_listed_otherwise(&binary.listing, recorder.backlog()) => {
                recorder.trouble(
                    TroubleKind::Binary,
                    name,
                    &has_changed(&binary.listing.binary),
                )?;
            }
            Ok(binary) => {
                recorder.record(Event::Listed(binary.listing.clone()))?;
                binaries.push(binary);
            }
        }
    }
    for Binary { listing, notes, .. } in &binaries {
        for note in notes {
            recorder.note(&format!("{}: {note}", listing.binary))?;
        }
        if listing.tests.is_empty()
            && !binaries.iter().any(|other| other.listing.is_inside(listing))
        {
            recorder.note(&format!("{} lists no test", listing.binary))?;
        }
    }
    Ok(binaries)
}

pub fn has_changed(what: &str) -> String {
    format!(
        "{what} has changed since the results that are being kept; run without --resume or --failed"
    )
}

/// Whether the journal has other tests for this binary, and so is of another build.
fn was_listed_otherwise(now: &Listing, events: &[Event]) -> bool {
    events.iter().any(|event| match event {
        Event::Listed(before) if before.is_counterpart_of(now) => {
            !before.tests.iter().map(|test| &test.name).eq(now.tests.iter().map(|test| &test.name))
        }
        _ => false,
    })
}
