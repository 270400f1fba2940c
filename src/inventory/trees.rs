//! What follows the listing of a suite's trees: the card picks its entries, and under `cases: true`
//! those that may be selected are asked for their cases.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::join_all;
use indexmap::IndexSet;

use super::inquiry::only_for_some_cards;
use super::inquiry::{Binary, Inquirer, Unlistable};
use super::names::{absolute, short_names};
use crate::framework::{Part, Sight, TreeKeys};
use crate::model::{Arch, EntryId, Gpus, Inside, Listed, Listing, Properties, Role, counted};
use crate::process::Command;
use crate::select::Selector;

/// The trees, and then the binaries that were found inside them.
pub async fn complete(
    mut trees: Vec<Result<Binary, Unlistable>>,
    selector: Selector<'_>,
    keys: &TreeKeys,
    inquirer: &Inquirer<'_, impl Fn(Command, Sight) -> Command>,
) -> Vec<Result<Binary, Unlistable>> {
    for answer in &mut trees {
        let Ok(tree) = answer else { continue };
        let entries = &mut unshared(&mut tree.listing).tests;
        tree.notes.extend(selector.mark_passed_over(entries));
        if let Some(entry) = selector.entry_for_some_cards(entries) {
            *answer = Err(only_for_some_cards(&format!("the entry {}", entry.name)).into());
        }
    }
    if keys.cases {
        trees = with_cases(trees, selector, keys, inquirer).await;
    }
    for binary in trees.iter_mut().flatten() {
        unshared(&mut binary.listing).edit_each(|entry| require_gpus(entry, selector));
    }
    trees
}

async fn with_cases(
    mut trees: Vec<Result<Binary, Unlistable>>,
    selector: Selector<'_>,
    keys: &TreeKeys,
    inquirer: &Inquirer<'_, impl Fn(Command, Sight) -> Command>,
) -> Vec<Result<Binary, Unlistable>> {
    let parts: Vec<Part> =
        trees.iter_mut().flatten().flat_map(|tree| parts_of(tree, selector, keys)).collect();
    let tree_names: Vec<String> =
        trees.iter().flatten().map(|tree| tree.listing.binary.clone()).collect();
    let names = binary_names(&parts, &tree_names);
    let mut questions = Vec::new();
    for (index, (part, binary)) in parts.into_iter().zip(names).enumerate() {
        let suite = selector.suite.to_owned();
        let listing = Listing { suite, binary, part: Some(index), ..Listing::default() };
        questions.push(open(part, listing, selector, inquirer));
    }
    let (mut still_whole, mut opened, mut inside) = (HashMap::new(), HashSet::new(), Vec::new());
    for opening in join_all(questions).await {
        still_whole.extend(opening.still_whole);
        match opening.cases {
            Some(Ok(binary)) => {
                opened.extend(entry_ids(&binary));
                inside.push(binary);
            }
            Some(Err(why)) => trees.push(Err(why)),
            None => {}
        }
    }
    for tree in trees.iter_mut().flatten() {
        let entries = &mut unshared(&mut tree.listing).tests;
        entries.retain(|entry| !opened.contains(&id(entry)));
        for entry in entries {
            if let Some(inside) = still_whole.remove(&id(entry)) {
                entry.set_inside(inside);
            }
        }
    }
    inside.sort_by(|a, b| a.listing.binary.cmp(&b.listing.binary));
    trees.extend(inside.into_iter().map(Ok));
    trees
}

fn unshared(listing: &mut Arc<Listing>) -> &mut Listing {
    Arc::get_mut(listing).expect("it has just been made")
}

fn id(test: &Listed) -> EntryId {
    test.properties().map(Properties::id).expect("it is of a tree")
}

fn entry_ids(binary: &Binary) -> HashSet<EntryId> {
    binary.listing.tests.iter().map(id).collect()
}

/// An entry whose groups the machine cannot meet does not start, as in CTest. It is left for the
/// selector to exclude only if the runner says that its machines are not meant for it.
fn require_gpus(entry: &mut Listed, selector: Selector) {
    let Selector { runner, cards, .. } = selector;
    let (Some(present @ 1..), Some(properties)) = (cards.count, &entry.properties) else { return };
    let Some(Gpus::Count(needed)) = properties.gpus else { return };
    let arch = properties.arch.as_ref();
    let fitting = arch.map_or(present, |arch| {
        cards.archs.iter().filter(|card| arch.covers(card)).count().min(present)
    });
    let asks_for_more = runner.states_its_gpus && needed > runner.gpus as usize;
    let asks_for_another = arch.is_some_and(|arch| {
        let is_alike = |own: &Arch| own.covers(arch) || arch.covers(own);
        !runner.arch.is_empty() && !runner.arch.iter().any(is_alike)
    });
    if needed <= fitting
        || asks_for_more
        || asks_for_another
        || selector.needs(entry).gpus.is_some()
    {
        return;
    }

    let kind = arch.map(|arch| format!("{arch} ")).unwrap_or_default();
    let key = if fitting == 0 { "arch" } else { "gpus" };
    let why = format!(
        "its RESOURCE_GROUPS need {}, and the machine has {fitting}; \
         to leave such entries out, state the runner's `{key}`",
        counted(needed, &format!("{kind}GPU"))
    );
    if let Some(properties) = &mut entry.properties {
        properties.obstacle.get_or_insert(why);
        properties.gpus = None;
        properties.arch = None;
    }
}

fn parts_of(tree: &mut Binary, selector: Selector, keys: &TreeKeys) -> Vec<Part> {
    let listing = unshared(&mut tree.listing);
    let mut wanted = Vec::new();
    for entry in listing.tests.iter_mut().filter(|entry| entry.role() != Role::Hook) {
        if keys.keeps_whole(entry) {
            entry.set_inside(Inside::KeptWhole { why: "`keep-whole` names it".to_owned() });
        } else if selector.may_select_inside(entry) {
            wanted.push(entry);
        } else {
            listing.has_unopened_entries |= !entry.hidden;
        }
    }
    tree.framework.look_inside(wanted)
}

/// What came of asking one part for its cases.
struct Opening {
    /// An error is the machine's fault. An entry whose binary is at fault shows that as it runs whole.
    cases: Option<Result<Binary, Unlistable>>,
    still_whole: HashMap<EntryId, Inside>,
}

async fn open(
    part: Part,
    listing: Listing,
    selector: Selector<'_>,
    inquirer: &Inquirer<'_, impl Fn(Command, Sight) -> Command>,
) -> Opening {
    let all = |inside: Inside| part.entries.iter().map(|id| (id.clone(), inside.clone())).collect();
    let kept_whole = |why: &str| Inside::KeptWhole { why: why.to_owned() };
    let binary = match inquirer.ask(part.framework, listing, part.sight).await {
        Ok(binary) => binary,
        Err(fault) => {
            let why = fault.message.clone();
            let inside = if part.names_its_cases {
                Inside::KeptWhole { why }
            } else {
                Inside::Unlistable { why }
            };
            return Opening {
                cases: fault.is_the_machines_fault.then_some(Err(fault)),
                still_whole: all(inside),
            };
        }
    };
    // It must go on being a test of that name.
    if binary.listing.parent.as_ref().is_some_and(|entry| selector.rules.needs.orders(&entry.name))
    {
        return Opening { cases: None, still_whole: all(kept_whole("`after` names it")) };
    }
    let mut still_whole: HashMap<EntryId, Inside> =
        all(kept_whole("its binary lists no case that is plainly its own"));
    still_whole.extend(binary.framework.empty_entries().into_iter().map(|id| (id, Inside::Empty)));
    for opened in entry_ids(&binary) {
        still_whole.remove(&opened);
    }
    Opening { cases: (!binary.listing.tests.is_empty()).then_some(Ok(binary)), still_whole }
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
