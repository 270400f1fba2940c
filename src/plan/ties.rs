//! What `after` means for a suite's entries, before any binary has been listed.

use std::collections::HashMap;

use crate::config::Suite;
use crate::error::{Error, Result};
use crate::model::{Catalog, Entry, NeedList, Order, Runner, Step, StepKind, Wanted, entry_names};

pub struct EntryTies<'a> {
    order: Order,
    positions: HashMap<&'a str, usize>,
}

impl<'a> EntryTies<'a> {
    /// A name that `needs` spells out is taken for a test's, since it may be an entry's instance.
    pub fn new(needs: &NeedList, entries: &[&'a Entry]) -> Self {
        if !needs.has_order() {
            return Self { order: Order::default(), positions: HashMap::new() };
        }
        let mut names = Vec::from_iter(entries.iter().map(|entry| entry.name.clone()));
        let mut ties = Self {
            order: Order::default(),
            positions: entries.iter().enumerate().map(|(at, entry)| (&*entry.name, at)).collect(),
        };
        for mention in needs.mentions() {
            let name = mention.glob.to_string();
            let is_an_instance =
                entry_names(&name).skip(1).any(|key| ties.positions.contains_key(key));
            if mention.glob.is_literal() || is_an_instance {
                names.push(name);
            }
        }
        ties.order = Order::of_names(needs, names.iter().map(String::as_str));
        ties
    }

    /// The positions of the entries that some selected entry comes after.
    pub fn prerequisites(&self, is_selected: impl Fn(usize) -> bool) -> Vec<usize> {
        let tests = 0..self.order.len();
        let wanted = |test| match self.position(test) {
            Some(entry) if is_selected(entry) => Wanted::Always,
            _ => Wanted::IfRequired,
        };
        let is_required = self.order.required(&Vec::from_iter(tests.clone().map(wanted)));
        tests.filter(|&test| is_required[test]).filter_map(|test| self.position(test)).collect()
    }

    /// The positions of the entries that must share a shard.
    pub fn groups(&self) -> impl Iterator<Item = Vec<usize>> {
        let groups = self.order.groups(StepKind::After).into_iter();
        groups.map(|group| group.into_iter().filter_map(|test| self.position(test)).collect())
    }

    /// That of the entry of a test of the order.
    fn position(&self, test: usize) -> Option<usize> {
        entry_names(self.order.name(test)).find_map(|name| self.positions.get(name).copied())
    }
}

/// Refuses `needs` that can be seen to be wrong without any binary.
pub fn check_needs(suite: &Suite, runner: &Runner, catalog: &Catalog) -> Result<()> {
    if suite.base.needs.is_empty() && suite.overrides.iter().all(|(_, over)| over.needs.is_empty())
    {
        return Ok(());
    }
    let layer = suite.on(runner);
    let needs = suite.needs(&layer, runner);
    if suite.kind.has_binaries() {
        let order = EntryTies::new(&needs, &Vec::from_iter(&catalog.entries)).order;
        return refuse_any(order.steps().iter().filter(|step| step.is_on_a_cycle()));
    }
    // A need may be meant for a command that only another runner has.
    let layers = suite.overrides.iter().map(|(_, over)| over).chain([&suite.base]);
    let commands: Vec<&String> = layers.flat_map(|layer| layer.commands.keys()).collect();
    for need in needs.items() {
        if let Some(glob) =
            need.tests.iter().find(|glob| !commands.iter().any(|name| glob.covers(name)))
        {
            return Err(Error::input(format!("in `needs`, `{glob}` matches no test"))
                .at(need.location.clone()));
        }
    }
    refuse_any(Order::of_names(&needs, layer.commands.keys().map(String::as_str)).steps().iter())
}

fn refuse_any<'a>(steps: impl Iterator<Item = &'a Step>) -> Result<()> {
    for step in steps {
        if let (Some(complaint), Some(location)) = (step.complaint(), &step.location) {
            return Err(Error::input(complaint).at(location.clone()));
        }
    }
    Ok(())
}
