//! `output.metrics`: measurements among the lines that a command prints.

use indexmap::IndexMap;

use crate::framework::Expression;
use crate::framework::lines::Lines;
use crate::model::Metric;
use crate::profile::slowdown::median;

/// So that output without end cannot fill the memory or the history.
const MOST_VALUES: usize = 100_000;

#[derive(Default)]
pub struct PrintedMetrics {
    lines: Lines,
    found: Found,
}

#[derive(Default)]
struct Found {
    /// It holds until another is printed, since tables have theirs in a heading.
    unit: Option<String>,
    /// By name and unit.
    values: IndexMap<(String, String), Vec<f64>>,
    count: usize,
    mistake: Option<String>,
}

impl PrintedMetrics {
    /// Why these could never give a metric.
    pub fn check(expressions: &[Expression]) -> Result<(), String> {
        let regexes = expressions.iter().filter_map(|expression| expression.regex.as_ref());
        let groups = Vec::from_iter(regexes.flat_map(|regex| regex.capture_names().flatten()));
        if let Some(other) = groups.iter().find(|it| !["name", "value", "unit"].contains(it)) {
            return Err(format!("a metric has no part `{other}`"));
        }
        match ["value", "unit"].into_iter().find(|needed| !groups.contains(needed)) {
            Some(missing) if !expressions.is_empty() => {
                Err(format!("no expression of `metrics` has a group named `{missing}`"))
            }
            _ => Ok(()),
        }
    }

    pub fn feed(&mut self, chunk: &[u8], expressions: &[Expression]) {
        self.lines.feed(chunk, |line| self.found.line(line, expressions));
    }

    /// One that was printed several times has the median of its values.
    pub fn finish(mut self, expressions: &[Expression]) -> Result<Vec<Metric>, String> {
        self.lines.finish(|line| self.found.line(line, expressions));
        let metric =
            |((name, unit), values): (_, Vec<f64>)| Metric { name, unit, value: median(values) };
        self.found.mistake.map_or(Ok(self.found.values.into_iter().map(metric).collect()), Err)
    }
}

impl Found {
    fn line(&mut self, line: &str, expressions: &[Expression]) {
        let line = anstream::adapter::strip_str(line).to_string();
        for regex in expressions.iter().filter_map(|expression| expression.regex.as_ref()) {
            for groups in regex.captures_iter(line.as_bytes()) {
                let group = |name| {
                    Some(String::from_utf8_lossy(groups.name(name)?.as_bytes()).trim().to_owned())
                };
                self.unit = group("unit").or(self.unit.take());
                let name = group("name").unwrap_or(Metric::PRINTED.to_owned());
                if let Some(Err(why)) = group("value").map(|value| self.add(name, &value)) {
                    self.mistake.get_or_insert(format!("`output.metrics` {why}:\n{line}"));
                }
            }
        }
    }

    fn add(&mut self, name: String, value: &str) -> Result<(), String> {
        let unit = self.unit.clone().ok_or("found a value before any unit")?;
        if !Metric::is_unit(&unit) {
            return Err(format!(
                "found the unknown unit `{unit}`; the known ones are {}",
                Metric::units()
            ));
        }
        let value = value.parse().map_err(|_| format!("found `{value}`, which is no number"))?;
        self.count += 1;
        if self.count > MOST_VALUES {
            return Err(format!("found over {MOST_VALUES} values"));
        }
        if Metric::is_usable(value) {
            self.values.entry((name, unit)).or_default().push(value);
        }
        Ok(())
    }
}
