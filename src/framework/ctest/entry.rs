//! One test of CTest's listing, with its properties, as a command.

use std::time::Duration;

use regex::bytes::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::{environment, pattern};
use crate::framework::command::Spec;
use crate::model::Listed;
use crate::process::Command;

/// Properties that change neither how a test runs nor its result.
const HARMLESS: [&str; 7] = [
    "COST",
    "PROCESSORS",
    "PROCESSOR_AFFINITY",
    "MEASUREMENT",
    "ATTACHED_FILES",
    "ATTACHED_FILES_ON_FAIL",
    "DEF_SOURCE_LINE",
];

#[derive(Deserialize)]
pub struct Entry {
    name: String,
    /// Missing when its program was not built.
    #[serde(default)]
    command: Vec<String>,
    #[serde(default)]
    properties: Vec<Property>,
}

#[derive(Deserialize)]
struct Property {
    name: String,
    value: Value,
}

impl Property {
    fn words(&self) -> impl Iterator<Item = &str> {
        self.value.as_array().into_iter().flatten().filter_map(Value::as_str)
    }

    fn is_on(&self) -> bool {
        self.value.as_bool().unwrap_or(true)
    }

    fn duration(&self) -> Option<Duration> {
        let duration = Duration::try_from_secs_f64(self.value.as_f64()?).ok()?;
        Some(duration).filter(|duration| !duration.is_zero())
    }
}

impl Entry {
    /// `base` has the suite's environment. The error names what cannot be honoured.
    pub fn convert(&self, base: &Command) -> Result<(Listed, Spec), String> {
        let mut listed = Listed::named(&self.name);
        let mut spec = Spec { command: self.command(base), ..Spec::default() };
        let (mut refused, mut modifications) = (Vec::new(), Vec::new());
        for property in &self.properties {
            let value = &property.value;
            match property.name.as_str() {
                "DISABLED" => listed.hidden = property.is_on(),
                "LABELS" => listed.tags = property.words().map(str::to_owned).collect(),
                "WORKING_DIRECTORY" => spec.command.dir = value.as_str().map(Into::into),
                "ENVIRONMENT" => {
                    for (name, value) in property.words().filter_map(|pair| pair.split_once('=')) {
                        spec.command = spec.command.env(name, value);
                    }
                }
                "ENVIRONMENT_MODIFICATION" => modifications.extend(property.words()),
                "TIMEOUT" => spec.demands.timeout = property.duration(),
                "RUN_SERIAL" => spec.demands.serial = property.is_on(),
                "RESOURCE_LOCK" => {
                    spec.demands.locks = property.words().map(str::to_owned).collect()
                }
                "WILL_FAIL" => spec.rules.will_fail = property.is_on(),
                "SKIP_RETURN_CODE" => spec.rules.skip_code = value.as_i64().map(|code| code as i32),
                "PASS_REGULAR_EXPRESSION" => spec.rules.pass = self.patterns(property)?,
                "FAIL_REGULAR_EXPRESSION" => spec.rules.fail = self.patterns(property)?,
                "SKIP_REGULAR_EXPRESSION" => spec.rules.skip = self.patterns(property)?,
                name if HARMLESS.contains(&name) || name.starts_with('_') => {}
                name => refused.push(name),
            }
        }
        let unmodified = spec.command.clone();
        for modification in modifications {
            if environment::modify(&mut spec.command, &unmodified, modification).is_none() {
                refused.push(modification);
            }
        }
        if listed.hidden || refused.is_empty() {
            return Ok((listed, spec));
        }
        Err(format!("test `{}` has {}", self.name, refused.join(" and ")))
    }

    fn command(&self, base: &Command) -> Command {
        // A program that was not built then fails to start, and its test is `not-run`.
        let program = self.command.first().map_or("(not built)", String::as_str);
        let command = Command { program: program.into(), args: Vec::new(), ..base.clone() };
        command.args(self.command.iter().skip(1))
    }

    fn patterns(&self, property: &Property) -> Result<Vec<Regex>, String> {
        let invalid = |text| format!("test `{}` has the {} `{text}`", self.name, property.name);
        property.words().map(|text| pattern::compile(text).map_err(|_| invalid(text))).collect()
    }
}
