//! What follows the listing of a suite's trees: the card picks its entries, and under `cases: true`
//! those that may be selected are asked for their cases.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::join_all;
use indexmap::IndexSet;

use super::inquiry::{Binary, Inquirer, Unlistable};
use super::names::{absolute, short_names};
use crate::framework::Part;
use crate::model::{EntryId, Listed, Listing, Properties, Role};
use crate::process::Command;
use crate::select::Selector;

/// The trees, and then the binaries that were found inside them, if there is an `inquirer` to ask.
pub async fn complete(
    mut trees: Vec<Result<Binary, Unlistable>>,
    selector: Selector<'_>,
    inquirer: Option<&Inquirer<'_, impl Fn(Command) -> Command>>,
) -> Vec<Result<Binary, Unlistable>> {
    for tree in trees.iter_mut().flatten() {
        selector.mark_passed_over(&mut unshared(&mut tree.listing).tests);
    }
    let Some(inquirer) = inquirer else { return trees };

    let parts: Vec<Part> =
        trees.iter_mut().flatten().flat_map(|tree| parts_of(tree, selector)).collect();
    let tree_names: Vec<String> =
        trees.iter().flatten().map(|tree| tree.listing.binary.clone()).collect();
    let names = binary_names(&parts, &tree_names);
    let ask = async |(index, (part, binary)): (usize, (Part, String))| {
        let listing = Listing {
            suite: selector.suite.to_owned(),
            binary,
            part: Some(index),
            ..Listing::default()
        };
        let answer = inquirer.ask(part.framework, listing).await;
        (part.entries, answer.and_then(|binary| unless_ordered(binary, selector)))
    };
    let mut fates = Fates::default();
    let mut inside = Vec::new();
    for (entries, answer) in join_all(parts.into_iter().zip(names).enumerate().map(ask)).await {
        fates.learn(entries, &answer);
        match answer {
            Ok(binary) if !binary.listing.tests.is_empty() => inside.push(binary),
            Err(why) if why.is_the_machines_fault => trees.push(Err(why)),
            Ok(_) | Err(_) => {}
        }
    }
    for tree in trees.iter_mut().flatten() {
        fates.apply(unshared(&mut tree.listing));
    }
    inside.sort_by(|a, b| a.listing.binary.cmp(&b.listing.binary));
    trees.extend(inside.into_iter().map(Ok));
    trees
}

fn unshared(listing: &mut Arc<Listing>) -> &mut Listing {
    Arc::get_mut(listing).expect("it has just been made")
}

fn parts_of(tree: &mut Binary, selector: Selector) -> Vec<Part> {
    let listing = unshared(&mut tree.listing);
    let mut wanted = Vec::new();
    for entry in listing.tests.iter_mut().filter(|entry| entry.role() != Role::Hook) {
        if selector.may_select_inside(entry) {
            wanted.push(entry);
        } else {
            listing.has_unopened_entries |= !entry.hidden;
        }
    }
    tree.framework.look_inside(wanted)
}

/// An entry that `after` names must go on being a test of that name.
fn unless_ordered(binary: Binary, selector: Selector) -> Result<Binary, Unlistable> {
    match &binary.listing.parent {
        Some(entry) if selector.rules.needs.orders(&entry.name) => {
            Err("`after` names it".to_owned().into())
        }
        _ => Ok(binary),
    }
}

fn keep_whole(entry: &mut Listed, why: String) {
    if let Some(properties) = &mut entry.properties {
        properties.kept_whole = Some(why);
    }
}

/// For each part. None is a tree's.
fn binary_names(parts: &[Part], trees: &[String]) -> Vec<String> {
    let here = absolute(".".as_ref());
    let from_here =
        |part: &Part| part.program.strip_prefix(&here).unwrap_or(&part.program).to_owned();
    let programs: IndexSet<PathBuf> = parts.iter().map(from_here).collect();
    let mut names = short_names(&Vec::from_iter(programs.iter().cloned()));
    for name in names.iter_mut().filter(|name| trees.contains(name)) {
        name.insert_str(0, "./");
    }
    parts
        .iter()
        .filter_map(|part| programs.get_index_of(&from_here(part)))
        .map(|at| names[at].clone())
        .collect()
}

/// What became of the entries that were asked for their cases.
#[derive(Default)]
struct Fates {
    opened: HashSet<EntryId>,
    /// Why an entry stays whole, if it was not opened after all.
    excuses: HashMap<EntryId, String>,
}

impl Fates {
    fn learn(&mut self, entries: Vec<EntryId>, answer: &Result<Binary, Unlistable>) {
        let excuse = match answer {
            Ok(binary) => {
                self.opened.extend(
                    binary.listing.tests.iter().filter_map(Listed::properties).map(Properties::id),
                );
                "its binary lists no case that is plainly its own"
            }
            Err(why) => &why.message,
        };
        self.excuses.extend(entries.into_iter().map(|entry| (entry, excuse.to_owned())));
    }

    fn apply(&self, tree: &mut Listing) {
        let id = |entry: &Listed| entry.properties().expect("it is of a tree").id();
        tree.tests.retain(|entry| !self.opened.contains(&id(entry)));
        for entry in &mut tree.tests {
            if let Some(excuse) = self.excuses.get(&id(entry)) {
                keep_whole(entry, excuse.clone());
            }
        }
    }
}
