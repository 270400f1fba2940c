//! A shard's processes on its devices, as the page draws them.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;

use crate::ledger::{ShardRun, Span};
use crate::model::{Device, Share};

/// A shard's time is cut into this many slots, and processes that fit in one are drawn together.
const SLOTS: f64 = 200.0;

#[derive(Serialize)]
pub struct Timeline<'a> {
    runner: &'a str,
    /// Within its runner.
    name: String,
    required: bool,
    suites: &'a [String],
    seconds: f32,
    /// `None` if it left no results.
    machine: Option<String>,
    lanes: Vec<Lane<'a>>,
}

/// A GPU, or for processes that have none, a worker.
#[derive(Serialize)]
struct Lane<'a> {
    label: String,
    /// The most processes that shared it at a time.
    rows: usize,
    bars: Vec<Bar<'a>>,
}

#[derive(Serialize)]
struct Bar<'a> {
    start: f32,
    end: f32,
    row: usize,
    /// Of a GPU, unless it is the whole.
    share: Option<Share>,
    /// Of its first process to fail, or else of its first.
    label: &'a str,
    processes: usize,
    tests: usize,
    failed: bool,
}

impl<'a> Timeline<'a> {
    pub fn of(shard: &'a ShardRun) -> Self {
        let mut by_worker = BTreeMap::<u32, Vec<&Span>>::new();
        let mut by_device: IndexMap<&str, Vec<&Span>> =
            shard.devices.iter().map(|device| (&*device.id, Vec::new())).collect();
        for process in &shard.spans {
            if process.devices.is_empty() {
                by_worker.entry(process.worker).or_default().push(process);
            }
            for device in &*process.devices {
                by_device.entry(device).or_default().push(process);
            }
        }
        let gpus = by_device.into_iter().map(|(id, spans)| (label_of(id), spans));
        let workers =
            by_worker.into_iter().map(|(worker, spans)| (format!("worker {worker}"), spans));
        let mut lanes = Vec::new();
        for (label, spans) in gpus.chain(workers).filter(|(_, spans)| !spans.is_empty()) {
            let rows = in_rows(spans);
            let of_row =
                |(row, spans): (usize, &Vec<_>)| bars(spans, row, shard.duration_s / SLOTS);
            let bars = rows.iter().enumerate().flat_map(of_row).collect();
            lanes.push(Lane { label, rows: rows.len(), bars });
        }
        Self {
            runner: &shard.id.runner,
            name: format!("{} {}", shard.id.name.as_deref().unwrap_or("shard"), shard.id.shard),
            required: shard.required,
            suites: &shard.suites,
            seconds: rounded(shard.duration_s),
            machine: shard.started.map(|_| Device::describe_all(&shard.devices)),
            lanes,
        }
    }
}

/// NVIDIA's ids are UUIDs that begin with `GPU-` or `MIG-`, and a lane has room for little.
fn label_of(id: &str) -> String {
    match id.split_once('-') {
        Some((kind, uuid)) => format!("{kind} {uuid:.4}"),
        None => format!("GPU {id}"),
    }
}

/// Processes that share a GPU are drawn one above the other.
fn in_rows(spans: Vec<&Span>) -> Vec<Vec<&Span>> {
    let mut rows: Vec<Vec<&Span>> = Vec::new();
    for span in spans {
        // Frameworks round their times, so a process may seem to begin before the last has ended.
        let has_room = |row: &&mut Vec<&Span>| {
            row.last().is_none_or(|last| {
                last.worker == span.worker
                    || last.end_s <= span.at_s
                    || last.share.is_whole()
                    || span.share.is_whole()
            })
        };
        match rows.iter_mut().find(has_room) {
            Some(row) => row.push(span),
            None => rows.push(vec![span]),
        }
    }
    rows
}

fn bars<'a>(spans: &[&'a Span], row: usize, slot_s: f64) -> Vec<Bar<'a>> {
    let is_brief = |span: &Span| span.end_s - span.at_s < slot_s;
    let slot = |span: &Span| (span.at_s / slot_s) as u64;
    let mut bars = Vec::new();
    for together in spans.chunk_by(|a, b| is_brief(a) && is_brief(b) && slot(a) == slot(b)) {
        let failed = together.iter().find(|span| span.failed);
        bars.push(Bar {
            start: rounded(together[0].at_s),
            end: rounded(together.iter().map(|span| span.end_s).fold(0.0, f64::max)),
            row,
            share: together.iter().map(|span| span.share).max().filter(|share| !share.is_whole()),
            label: &failed.unwrap_or(&together[0]).label,
            processes: together.len(),
            tests: together.iter().map(|span| span.tests).sum(),
            failed: failed.is_some(),
        });
    }
    bars
}

pub fn rounded(seconds: f64) -> f32 {
    ((seconds * 1e3).round() / 1e3) as f32
}
