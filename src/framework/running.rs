//! The tests that have started and not ended, where several ranks may each be in a different one.

use indexmap::IndexMap;

use super::{Ended, Event};
use crate::model::Detail;

#[derive(Default)]
pub struct Running {
    /// How many ranks are in each.
    ranks: IndexMap<String, usize>,
}

impl Running {
    pub fn has(&self, name: &str) -> bool {
        self.ranks.contains_key(name)
    }

    pub fn start(&mut self, name: &str, events: &mut Vec<Event>) {
        *self.ranks.entry(name.to_owned()).or_default() += 1;
        events.push(Event::Started(name.to_owned()));
    }

    pub fn end(&mut self, name: &str, ended: Ended, events: &mut Vec<Event>) {
        match self.ranks.get_mut(name) {
            Some(count) if *count > 1 => *count -= 1,
            _ => _ = self.ranks.shift_remove(name),
        }
        events.push(Event::Reported(name.to_owned(), ended));
    }

    /// The process has ended. `detail` gives what is known of a test that it was still in.
    pub fn finish(&mut self, detail: impl FnOnce(&str) -> Detail, events: &mut Vec<Event>) {
        let names = Vec::from_iter(std::mem::take(&mut self.ranks).into_keys());
        match &names[..] {
            [] => {}
            [only] => {
                events.extend([Event::Started(only.clone()), Event::Unfinished(detail(only))])
            }
            _ => events.push(Event::SeveralUnfinished(names)),
        }
    }
}
