//! Numbers as people read them.

use std::time::Duration;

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
