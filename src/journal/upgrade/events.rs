//! Single lines of a journal of format 2.

use std::collections::HashMap;
use std::sync::Arc;

use arcstr::ArcStr;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::journal::{Doubt, Event, Void};
use crate::model::{Arch, Contents, Declared, EntryId, Gpus, Listing, Side, StepKind, Tie};

/// A CTest entry's way of running its cases was a number. Entries that ran them alike had the same.
pub(super) type WayOfEach = HashMap<EntryId, usize>;

/// Each listing's are kept apart, since two runners may number theirs differently.
#[derive(Default)]
pub struct Ways {
    by_address: HashMap<usize, WayOfEach>,
}

impl Ways {
    pub fn keep(&mut self, listing: &Arc<Listing>, ways: WayOfEach) {
        if !ways.is_empty() {
            self.by_address.insert(Arc::as_ptr(listing).addr(), ways);
        }
    }

    pub fn of(&self, listing: &Arc<Listing>) -> Option<&WayOfEach> {
        self.by_address.get(&Arc::as_ptr(listing).addr())
    }
}

/// What a CTest tree said of an entry.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Properties {
    tree: ArcStr,
    number: usize,
    role: String,
    depends: Vec<usize>,
    has_dependants: bool,
    requires: Vec<String>,
    sets_up: Vec<String>,
    cleans_up: Vec<String>,
    locks: Vec<String>,
    gpus: Option<Gpus>,
    arch: Option<Arch>,
    passed_over: Option<String>,
    obstacle: Option<String>,
    inside: Inside,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Inside {
    #[default]
    NotAsked,
    KeptWhole {
        why: String,
    },
    NotBuilt {
        why: String,
    },
    Unlistable {
        why: String,
    },
    Empty,
    Opened {
        way: Option<usize>,
        case: Option<ArcStr>,
    },
}

pub fn listing(line: &[u8], ways: &mut WayOfEach) -> serde_json::Result<Event> {
    // A million plain tests would take gigabytes as a `Value`.
    let text = String::from_utf8_lossy(line);
    if !text.contains(r#""properties":"#) && !text.contains(r#""uncollected":"#) {
        return serde_json::from_slice(line);
    }
    let mut event: Value = serde_json::from_slice(line)?;
    if let Some(parent) = event.pointer_mut("/listed/parent") {
        declare(parent, ways)?;
    }
    let tests = event.pointer_mut("/listed/tests").and_then(Value::as_array_mut);
    for test in tests.into_iter().flatten() {
        declare(test, ways)?;
    }
    serde_json::from_value(event)
}

fn declare(test: &mut Value, ways: &mut WayOfEach) -> serde_json::Result<()> {
    let Some(test) = test.as_object_mut() else { return Ok(()) };
    if let Some(why) = test.remove("uncollected") {
        let contents = stand_in(why == "broken");
        test.insert("declared".into(), json!(Declared { contents, ..Declared::default() }));
    }
    if let Some(properties) = test.remove("properties") {
        let properties = Properties::deserialize(properties)?;
        if let Inside::Opened { way: Some(way), .. } = properties.inside {
            ways.insert(properties.id(), way);
        }
        test.insert("declared".into(), json!(properties.declared()));
    }
    Ok(())
}

fn stand_in(surely_has_tests: bool) -> Contents {
    Contents::Unknown { why: None, surely_has_tests, has_their_tags: false }
}

impl Properties {
    fn id(&self) -> EntryId {
        EntryId { list: self.tree.clone(), number: self.number }
    }

    fn declared(self) -> Declared {
        let mut declared = Declared {
            entry: Some(self.id()),
            ties: self.ties(),
            is_a_helper: self.role == "hook",
            locks: self.locks,
            gpus: self.gpus,
            arch: self.arch,
            passed_over: self.passed_over,
            obstacle: self.obstacle,
            ..Declared::default()
        };
        let unknown = |why, surely_has_tests| Contents::Unknown {
            why: Some(why),
            surely_has_tests,
            has_their_tags: true,
        };
        declared.contents = match self.inside {
            _ if self.role == "placeholder" => stand_in(false),
            Inside::NotAsked | Inside::Empty => Contents::Opaque { why: None },
            Inside::KeptWhole { why } => Contents::kept_whole(why),
            Inside::NotBuilt { why } => unknown(why, false),
            Inside::Unlistable { why } => unknown(why, true),
            Inside::Opened { case, .. } => {
                declared.case = case;
                Contents::Case
            }
        };
        declared
    }

    fn ties(&self) -> Vec<Tie> {
        let mut ties = Vec::new();
        if self.has_dependants {
            ties.push(Tie::new(StepKind::Depends, self.number, Side::Before));
        }
        ties.extend(
            self.depends.iter().map(|earlier| Tie::new(StepKind::Depends, earlier, Side::Then)),
        );
        let sides = [Side::Before, Side::Then, Side::CleanUp];
        for (fixtures, side) in
            [&self.sets_up, &self.requires, &self.cleans_up].into_iter().zip(sides)
        {
            ties.extend(fixtures.iter().map(|fixture| Tie::new(StepKind::Fixture, fixture, side)));
        }
        ties
    }
}

/// The end of a process, and the sickness of a device, said themselves what they struck out.
pub fn void_in(line: &[u8], event: &Event) -> Option<Void> {
    #[derive(Deserialize)]
    struct Body {
        #[serde(default)]
        void: Vec<u32>,
        #[serde(default)]
        hid_a_skip: bool,
    }
    let body = || serde_json::from_slice::<HashMap<&str, Body>>(line).ok()?.into_values().next();
    match event {
        Event::Ended(end) if body()?.hid_a_skip => {
            Some(Void { processes: vec![end.process], why: Doubt::HiddenSkip })
        }
        Event::Recovered(_) | Event::Retired(_) => {
            Some(Void { processes: body()?.void, why: Doubt::SickDevice })
        }
        _ => None,
    }
}
