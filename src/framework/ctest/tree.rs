//! From what `ctest` has told to the tests of a tree: each property, and what it becomes.

use std::path::PathBuf;
use std::time::Duration;

use arcstr::ArcStr;

use super::entry::{Conditions, Entry};
use super::environment;
use super::listing::{self, JsonEntry};
use super::output::{LimitAfterMatch, Rules};
use super::pattern::Compiler;
use super::resources::Spec;
use super::ties;
use crate::device::VISIBILITY_VARIABLES;
use crate::framework::Supply;
use crate::framework::{Demands, Expression, LastWarning, OutputRules, OwnLimit, Resources};
use crate::model::{Contents, Declared, EntryId, Gpus, Listed, Side, StepKind, Want};
use crate::process::Command;

/// For a `TIMEOUT` of 0. The versions that take that for the default do not list it.
const UNLIMITED: Duration = Duration::from_hours(24 * 365);
const USUAL_GRACE: Duration = Duration::from_secs(1);

/// Both lists are by the entries' numbers.
#[derive(Default)]
pub struct Tree {
    pub name: ArcStr,
    pub listed: Vec<Listed>,
    pub entries: Vec<Entry>,
}

pub struct Converter {
    pub name: ArcStr,
    /// With the environment and working directory of every test.
    pub base: Command,
    /// How many of its changes to the environment are the suite's, and not the tree's.
    pub changes_by_the_suite: usize,
    pub spec: Spec,
    /// Those of the entry that generates the spec.
    pub spec_fixtures: Vec<String>,
    pub has_gpus: bool,
    pub compiler: Compiler,
}

impl Converter {
    pub fn convert(mut self, json: Vec<JsonEntry>) -> Tree {
        let json = ties::in_serial_order(json);
        for entry in &json {
            let Some(file) = generated_spec(entry) else { continue };
            self.spec_fixtures = entry.words("FIXTURES_SETUP");
            self.spec = match self.spec {
                Spec::None => Spec::Usable(Supply::Generated(file)),
                _ => Spec::Unusable("the tree has more than one resource spec".to_owned()),
            };
        }
        let mut tree = Tree { name: self.name.clone(), ..Tree::default() };
        for (number, (json, mut declared)) in json.iter().zip(ties::of_each(&json)).enumerate() {
            declared.entry = Some(EntryId { list: self.name.clone(), number });
            let entry = self.entry(json, &mut declared);
            tree.listed.push(self.listed(json, &entry, declared));
            tree.entries.push(entry);
        }
        tree
    }

    fn listed(&self, json: &JsonEntry, entry: &Entry, mut declared: Declared) -> Listed {
        let Conditions { groups, spec, .. } = &entry.conditions;
        declared.contents = Contents::Opaque { why: None };
        declared.locks = json.words("RESOURCE_LOCK");
        let requires_the_spec = declared.ties.iter().any(|tie| {
            tie.kind == StepKind::Fixture
                && tie.side == Side::Then
                && self.spec_fixtures.contains(&tie.key)
        });
        if spec.is_generated() && !groups.wants().is_empty() && !requires_the_spec {
            let why = "it does not require the fixture that generates its resource spec";
            declared.obstacle.get_or_insert(why.to_owned());
        }
        if self.has_gpus
            && let Some(wanted) = spec.gpus_for(groups)
        {
            declared.gpus = Some(Gpus::Count(wanted.count));
            declared.share = wanted.share;
            declared.arch = wanted.arch;
        } else if self.own_gpu_lists(&entry.command).any(|list| list.contains(',')) {
            declared.gpus = Some(Gpus::All);
        }
        if json.is_placeholder() {
            declared.contents =
                Contents::Unknown { why: None, surely_has_tests: false, has_their_tags: false };
            declared.obstacle =
                Some("its binary was not built, so its tests are not known".to_owned());
        }
        Listed {
            hidden: json.is_on("DISABLED"),
            tags: json.words("LABELS").into(),
            declared: Some(declared.into()),
            ..Listed::named(&json.name)
        }
    }

    fn entry(&mut self, json: &JsonEntry, declared: &mut Declared) -> Entry {
        let mut command = self.command(json);
        let unmodified = command.clone();
        for modification in json.words("ENVIRONMENT_MODIFICATION") {
            if environment::modify(&mut command, &unmodified, &modification).is_none() {
                declared.obstacle =
                    Some(format!("its ENVIRONMENT_MODIFICATION `{modification}` is invalid"));
            }
        }
        let dir = command.dir.clone().unwrap_or_default();
        let conditions = Conditions {
            required_files: json
                .words("REQUIRED_FILES")
                .iter()
                .map(|file| dir.join(file))
                .collect(),
            groups: self.spec.groups(json.resource_groups(), self.has_gpus),
            spec: self.spec.clone(),
        };
        Entry {
            demands: self.demands(json, &command, &conditions),
            rules: self.rules(json),
            generates: generated_spec(json),
            is_empty: false,
            command,
            conditions,
        }
    }

    fn command(&self, json: &JsonEntry) -> Command {
        // Where `ctest` reads the tree itself, it gives no command for a program that is missing.
        let program = json.command.first().unwrap_or(&json.name).into();
        let mut command =
            Command { program, ..self.base.clone() }.args(json.command.iter().skip(1));
        if let Some(dir) = json.value("WORKING_DIRECTORY").as_str() {
            command.dir = command.dir.map(|tree| tree.join(dir));
        }
        for setting in json.words("ENVIRONMENT") {
            command = match setting.split_once('=') {
                Some((name, value)) => command.env(name, value),
                None => command.unset(&[&setting]),
            };
        }
        command
    }

    fn demands(&self, json: &JsonEntry, command: &Command, conditions: &Conditions) -> Demands {
        let last_warning = json.value("TIMEOUT_SIGNAL_NAME").as_str().map(|signal| LastWarning {
            signal: signal.to_owned(),
            grace: json.duration("TIMEOUT_SIGNAL_GRACE_PERIOD").unwrap_or(USUAL_GRACE),
        });
        let mut resources = None;
        let wants = conditions.groups.wants();
        if let Spec::Usable(supply) = &conditions.spec
            && !wants.is_empty()
        {
            resources = Some(Resources {
                supply: supply.clone(),
                has_gpus: self.has_gpus && wants.iter().any(Want::is_of_a_gpu),
                wants,
            });
        }
        let processors = json.value("PROCESSORS").as_u64().unwrap_or(1);
        Demands {
            timeout: json
                .duration("TIMEOUT")
                .map(|time| self.limit("TIMEOUT", within_reason(time))),
            last_warning,
            serial: json.is_on("RUN_SERIAL"),
            extra_workers: processors.saturating_sub(1).try_into().unwrap_or(u16::MAX),
            resources,
            generates: generated_spec(json).map(Supply::Generated),
            is_unpinned: self.own_gpu_lists(command).any(|list| ["", "-1"].contains(&list.trim())),
            ..Demands::default()
        }
    }

    fn limit(&self, property: &str, time: Duration) -> OwnLimit {
        let origin = format!("its `{property}` property in the CTest tree {}", self.name);
        OwnLimit { time, origin: origin.into() }
    }

    /// The values that the tree gives the variables which choose GPUs.
    fn own_gpu_lists<'c>(&self, command: &'c Command) -> impl Iterator<Item = &'c str> + use<'c> {
        let own = command.env[self.changes_by_the_suite..].iter();
        let lists = own.filter(|(name, _)| VISIBILITY_VARIABLES.contains(&name.as_str()));
        lists.filter_map(|(_, list)| list.as_ref()?.to_str())
    }

    fn rules(&mut self, json: &JsonEntry) -> Rules {
        let after_match = json.value("TIMEOUT_AFTER_MATCH");
        let limit_after_match =
            listing::duration(&after_match["timeout"]).map(|limit| LimitAfterMatch {
                limit: self.limit("TIMEOUT_AFTER_MATCH", limit.min(UNLIMITED)),
                expressions: self.compile(listing::words(&after_match["regex"])),
            });
        Rules {
            skip_code: json
                .value("SKIP_RETURN_CODE")
                .as_i64()
                .and_then(|code| code.try_into().ok()),
            will_fail: json.is_on("WILL_FAIL"),
            output: OutputRules {
                pass: self.compile(json.words("PASS_REGULAR_EXPRESSION")),
                fail: self.compile(json.words("FAIL_REGULAR_EXPRESSION")),
                skip: self.compile(json.words("SKIP_REGULAR_EXPRESSION")),
                metrics: Vec::new(),
            },
            limit_after_match,
        }
    }

    fn compile(&mut self, texts: Vec<String>) -> Vec<Expression> {
        texts.iter().map(|text| self.compiler.compile(text)).collect()
    }
}

fn within_reason(limit: Duration) -> Duration {
    if limit.is_zero() { UNLIMITED } else { limit.min(UNLIMITED) }
}

fn generated_spec(json: &JsonEntry) -> Option<PathBuf> {
    json.value("GENERATED_RESOURCE_SPEC_FILE").as_str().map(PathBuf::from)
}
