//! ROCm's rocpd rule files.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::error::{Error, Result, nearest};
use crate::input::text;
use crate::model::{Device, Location, portable};

/// Upstream ignores other keys, and real files keep remarks in them. One that is nearly one of
/// these would quietly check less than its author meant.
const KEYS: [&str; 7] = [
    "min_rows",
    "required_columns",
    "validation_queries",
    "comparison",
    "expected_result_max",
    "requires",
    "gpu_category_to_skip",
];

/// How the architectures of integrated GPUs begin.
const INTEGRATED_ARCHS: [&str; 6] =
    ["gfx90c", "gfx1033", "gfx1035", "gfx1036", "gfx1103", "gfx115"];

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Rules {
    pub(super) required_tables: Vec<TableRule>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct TableRule {
    name: Option<String>,
    name_prefix: Option<String>,
    #[serde(default)]
    pub required_columns: Vec<String>,
    pub min_rows: Option<i64>,
    #[serde(default)]
    pub validation_queries: Vec<QueryRule>,
    #[serde(flatten)]
    remarks: BTreeMap<String, IgnoredAny>,
}

#[derive(Clone, Debug, Deserialize)]
pub(super) struct QueryRule {
    pub query: String,
    pub description: String,
    #[serde(default)]
    pub error_message: String,
    #[serde(deserialize_with = "Value::deserialize")]
    expected_result: Value,
    expected_result_max: Option<Value>,
    #[serde(default)]
    comparison: Operator,
    pub requires: Option<String>,
    #[serde(default)]
    pub gpu_category_to_skip: Vec<GpuCategory>,
    #[serde(flatten)]
    remarks: BTreeMap<String, IgnoredAny>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Operator {
    #[default]
    Equals,
    NotEquals,
    GreaterThan,
    LessThan,
    GreaterThanOrEqual,
    LessThanOrEqual,
    BetweenInclusive,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum GpuCategory {
    Instinct,
    Radeon,
    Apu,
}

impl GpuCategory {
    pub fn of(device: &Device) -> Vec<Self> {
        let arch = device.arch.as_ref().map(ToString::to_string).unwrap_or_default();
        let is_integrated = INTEGRATED_ARCHS.iter().any(|prefix| arch.starts_with(prefix));
        let mut categories = Vec::new();
        if device.name.contains("Instinct") {
            categories.push(Self::Instinct);
        }
        if device.name.contains("Radeon") {
            categories.push(Self::Radeon);
        }
        if is_integrated || device.name.contains("MI300A") {
            categories.push(Self::Apu);
        }
        categories
    }
}

impl Rules {
    /// Several files add up.
    pub fn read(paths: &[impl AsRef<Path>]) -> Result<Self> {
        let mut all = Self::default();
        for path in paths {
            all.required_tables.extend(Self::read_file(path.as_ref())?.required_tables);
        }
        Ok(all)
    }

    fn read_file(path: &Path) -> Result<Self> {
        let rules: Self = serde_json::from_str(&text::read(path)?).map_err(|error| {
            let message = error.to_string();
            Error::input(message.split(" at line ").next().unwrap_or_default())
                .at(Location::new(portable(path), error.line().max(1) as u32))
                .help("a rule file is JSON with a `required_tables` list")
        })?;
        rules.validate().map_err(|why| Error::input(format!("{}: {why}", path.display())))?;
        Ok(rules)
    }

    pub fn is_empty(&self) -> bool {
        self.required_tables.is_empty()
    }

    fn validate(&self) -> Result<(), String> {
        if self.required_tables.iter().all(TableRule::checks_nothing) {
            return Err("it checks nothing; give `required_tables` rows, columns or a query".into());
        }
        for table in &self.required_tables {
            table.validate()?;
        }
        Ok(())
    }
}

impl TableRule {
    pub fn applies_to(&self, table: &str) -> bool {
        match &self.name_prefix {
            Some(prefix) => table.starts_with(prefix),
            None => self.name.as_deref() == Some(table),
        }
    }

    /// The table's name, or its prefix and a `*`.
    pub fn pattern(&self) -> String {
        match &self.name {
            Some(name) => name.clone(),
            None => format!("{}*", self.name_prefix.as_deref().unwrap_or_default()),
        }
    }

    fn checks_nothing(&self) -> bool {
        self.min_rows == Some(0)
            && self.required_columns.is_empty()
            && self.validation_queries.is_empty()
    }

    fn validate(&self) -> Result<(), String> {
        if self.name.is_some() == self.name_prefix.is_some() {
            return Err("each table needs exactly one of `name` and `name_prefix`".into());
        }
        refuse_misspelt_keys(&self.remarks)?;
        for query in &self.validation_queries {
            refuse_misspelt_keys(&query.remarks)?;
        }
        for query in &self.validation_queries {
            if query.comparison == Operator::BetweenInclusive && query.expected_result_max.is_none()
            {
                return Err(format!("`{}` needs `expected_result_max`", query.description));
            }
        }
        Ok(())
    }
}

fn refuse_misspelt_keys(remarks: &BTreeMap<String, IgnoredAny>) -> Result<(), String> {
    for key in remarks.keys() {
        if let Some(near) = nearest(key, KEYS)
            && near != key
        {
            return Err(format!("unknown key `{key}`; did you mean `{near}`?"));
        }
    }
    Ok(())
}

/// Values of different types are unequal, and have no order.
fn compare(actual: &Value, expected: &Value) -> Option<Ordering> {
    match (actual, expected) {
        (Value::Number(actual), Value::Number(expected)) => {
            if let (Some(actual), Some(expected)) = (actual.as_i64(), expected.as_i64()) {
                return Some(actual.cmp(&expected));
            }
            actual.as_f64()?.partial_cmp(&expected.as_f64()?)
        }
        (Value::Number(actual), Value::Bool(expected)) => {
            actual.as_f64()?.partial_cmp(&f64::from(*expected))
        }
        (Value::String(actual), Value::String(expected)) => Some(actual.cmp(expected)),
        _ => None,
    }
}

impl QueryRule {
    pub fn accepts(&self, actual: &Value) -> bool {
        let order = compare(actual, &self.expected_result);
        let equal = order == Some(Ordering::Equal) || *actual == self.expected_result;
        match self.comparison {
            Operator::Equals => equal,
            Operator::NotEquals => !equal,
            Operator::GreaterThan => order.is_some_and(Ordering::is_gt),
            Operator::LessThan => order.is_some_and(Ordering::is_lt),
            Operator::GreaterThanOrEqual => order.is_some_and(Ordering::is_ge),
            Operator::LessThanOrEqual => order.is_some_and(Ordering::is_le),
            Operator::BetweenInclusive => {
                let upper = self.expected_result_max.as_ref().and_then(|max| compare(actual, max));
                order.is_some_and(Ordering::is_ge) && upper.is_some_and(Ordering::is_le)
            }
        }
    }

    pub fn expectation(&self) -> String {
        let expected = &self.expected_result;
        match self.comparison {
            Operator::Equals => expected.to_string(),
            Operator::NotEquals => format!("anything but {expected}"),
            Operator::GreaterThan => format!("more than {expected}"),
            Operator::LessThan => format!("less than {expected}"),
            Operator::GreaterThanOrEqual => format!("at least {expected}"),
            Operator::LessThanOrEqual => format!("at most {expected}"),
            Operator::BetweenInclusive => {
                format!("{expected} to {}", self.expected_result_max.as_ref().unwrap_or(expected))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn every_comparison() {
        for (comparison, accepted, refused) in [
            ("equals", json!([4, 4.0]), json!([5, "4", null])),
            ("not_equals", json!([5, "4", null]), json!([4.0])),
            ("greater_than", json!([4.5]), json!([4, "9", null])),
            ("less_than", json!([3]), json!([4, null])),
            ("greater_than_or_equal", json!([4, 5]), json!([3])),
            ("less_than_or_equal", json!([3, 4]), json!([5])),
            ("between_inclusive", json!([4, 6]), json!([3, 7, null])),
        ] {
            let rule = json!({ "query": "", "description": "", "comparison": comparison,
                               "expected_result": 4, "expected_result_max": 6 });
            let rule: QueryRule = serde_json::from_value(rule).unwrap();
            assert!(
                accepted.as_array().unwrap().iter().all(|value| rule.accepts(value)),
                "{comparison}"
            );
            assert!(
                !refused.as_array().unwrap().iter().any(|value| rule.accepts(value)),
                "{comparison}"
            );
        }
    }
}
