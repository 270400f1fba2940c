//! GoogleTest's XML report, which it writes at the end whatever its listeners are.

use std::io::BufReader;
use std::path::Path;

use quick_xml::Reader;
use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event};

use super::assertion;
use crate::framework::parser::append;
use crate::input::file;
use crate::model::{Detail, Location};

#[derive(Default)]
pub struct Case {
    /// `None` for a failure outside any test. The report of 1.12 holds an environment's, and not a suite's.
    pub name: Option<String>,
    /// A test that its environment kept from starting is still reported as completed.
    pub started: bool,
    pub failed: bool,
    pub skipped: bool,
    pub seconds: Option<f64>,
    pub detail: Detail,
}

/// `None` unless the file is there and whole.
pub fn read(path: &Path) -> Option<Vec<Case>> {
    let mut reader = Reader::from_reader(BufReader::new(file::open_regular(path).ok()?));
    let mut buffer = Vec::new();
    let mut cases = Vec::<Case>::new();
    loop {
        match reader.read_event_into(&mut buffer).ok()? {
            Event::Start(element) | Event::Empty(element) => match element.name().into_inner() {
                "testcase" => cases.push(Case::new(&element)),
                "failure" => cases.last_mut()?.fail(&element),
                "skipped" => _ = cases.last_mut()?.add_message(&element),
                _ => {}
            },
            Event::End(element) if element.name().into_inner() == "testsuites" => {
                return Some(cases);
            }
            Event::Eof => return None,
            _ => {}
        }
        buffer.clear();
    }
}

impl Case {
    fn new(element: &BytesStart) -> Self {
        let mut case = Self { started: true, ..Self::default() };
        let mut suite = String::new();
        let mut test = String::new();
        for attribute in element.attributes().with_checks(false).flatten() {
            let value = &*attribute.value;
            match attribute.key.into_inner() {
                "classname" => suite = text(value),
                "name" => test = text(value),
                "result" => case.skipped = value == "skipped",
                "time" => case.seconds = value.parse().ok(),
                // The time that it never had, in any time zone.
                "timestamp" => case.started &= !value.starts_with("19") && !value.is_empty(),
                "status" => case.started &= value == "run",
                _ => {}
            }
        }
        if !suite.is_empty() || !test.is_empty() {
            case.name = Some(format!("{suite}.{test}"));
        }
        case
    }

    fn fail(&mut self, element: &BytesStart) {
        self.failed = true;
        let (place, message) = self.add_message(element);
        self.detail.failed_checks.add(assertion::check(place.as_ref(), &message));
    }

    /// A message is its place, and then its text on the following lines.
    fn add_message(&mut self, element: &BytesStart) -> (Option<Location>, String) {
        let message = element.try_get_attribute("message").ok().flatten();
        let message = message.map(|message| text(&message.value)).unwrap_or_default();
        let (place, rest) = message.split_once('\n').unwrap_or(("", &message));
        if self.detail.location.is_none() {
            self.detail.location = Location::parse(place);
        }
        if !rest.trim().is_empty() {
            append(&mut self.detail.message, rest.trim());
        }
        (Location::parse(place), rest.to_owned())
    }
}

fn text(escaped: &str) -> String {
    unescape(escaped).unwrap_or(escaped.into()).into_owned()
}
