//! Numbers as people read them.

use std::time::Duration;

use crate::model::counted;

/// Such as `2,278`.
pub fn figure(count: usize) -> String {
    if count < 1000 {
        count.to_string()
    } else {
        format!("{},{:03}", figure(count / 1000), count % 1000)
    }
}

/// Such as `2,278 tests`.
pub fn figure_of(count: usize, noun: &str) -> String {
    counted(count, noun).replacen(&count.to_string(), &figure(count), 1)
}

pub fn nanoseconds(value: f64) -> String {
    for (size, unit) in [(1e9, "s"), (1e6, "ms"), (1e3, "µs")] {
        if value >= size {
            return format!("{:.2} {unit}", value / size);
        }
    }
    format!("{value:.0} ns")
}

pub fn seconds(value: f64) -> String {
    match value.round() as u64 {
        0..10 => format!("{value:.2}s"),
        whole => humantime::format_duration(Duration::from_secs(whole)).to_string(),
    }
}

pub fn measurement(value: f64, unit: &str) -> String {
    if unit == "ns" { nanoseconds(value) } else { format!("{value:.3} {unit}") }
}
