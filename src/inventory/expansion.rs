//! Lists the binaries that an expander finds inside its entries.

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::join_all;
use indexmap::IndexSet;

use super::inquiry::{Binary, Inquirer, Unlistable};
use super::names::{absolute, short_names};
use super::replies::Replies;
use crate::framework::{Part, Sight, Situation};
use crate::model::{Listed, Listing};
use crate::process::Command;
use crate::select::Selector;

/// Returns the answers, and after them the binaries that were found inside.
pub async fn expand(
    mut answers: Vec<Result<Binary, Unlistable>>,
    selector: Selector<'_>,
    inquirer: &Inquirer<'_, impl Fn(Command, Sight) -> Command>,
) -> Vec<Result<Binary, Unlistable>> {
    let situation = Situation {
        runner: selector.runner,
        cards: selector.cards,
        needs: &selector.rules.needs,
        asked_tags: &selector.rules.asked.selection.tags,
        tier_tags: selector.rules.tier_tags(),
        has_wanted_tags: &|entry: &Listed| selector.has_wanted_tags(entry),
        may_select_inside: &|entry: &Listed| selector.may_select_inside(entry),
    };
    let parts = Vec::from_iter(answers.iter_mut().map(|answer| open(answer, &situation)));
    let counts = Vec::from_iter(parts.iter().map(Vec::len));
    let parts = Vec::from_iter(parts.into_iter().flatten());

    let names = binary_names(&parts, &answers);
    let replies = Some(&Replies::default());
    let Inquirer { turns, limit, pin, .. } = inquirer;
    let inquirer = Inquirer { turns, limit: *limit, pin, replies };
    let mut questions = Vec::new();
    for (index, (part, binary)) in parts.into_iter().zip(names).enumerate() {
        let suite = selector.suite.to_owned();
        let listing = Listing { suite, binary, part: Some(index), ..Listing::default() };
        questions.push(inquirer.ask(part.framework, listing, part.sight));
    }
    let mut replies = join_all(questions).await.into_iter();

    let mut inside = Vec::new();
    for (answer, count) in answers.iter_mut().zip(counts) {
        if let Ok(outer) = answer {
            inside.extend(close(outer, replies.by_ref().take(count).collect(), &situation));
        }
    }
    inside.sort_by_cached_key(|answer| answer.as_ref().ok().map(|it| it.listing.binary.clone()));
    answers.extend(inside);
    answers
}

fn open(answer: &mut Result<Binary, Unlistable>, situation: &Situation) -> Vec<Part> {
    let Ok(binary) = answer else { return Vec::new() };
    let Some(expander) = binary.framework.expander() else { return Vec::new() };
    match expander.open(unshared(&mut binary.listing), situation) {
        Ok(opening) => {
            binary.notes.extend(opening.notes);
            opening.parts
        }
        Err(why) => {
            *answer = Err(why.into());
            Vec::new()
        }
    }
}

/// Returns the parts that are to run, and the faults of the machine. An entry whose binary is at
/// fault shows that as it runs whole.
fn close(
    outer: &mut Binary,
    parts: Vec<Result<Binary, Unlistable>>,
    situation: &Situation,
) -> Vec<Result<Binary, Unlistable>> {
    let Some(expander) = outer.framework.expander() else { return Vec::new() };
    let mut answers = Vec::new();
    for part in &parts {
        answers.push(part.as_ref().map(|it| &*it.listing).map_err(|why| &*why.message));
    }
    let runs = expander.close(unshared(&mut outer.listing), &answers, situation);
    let mut kept = Vec::new();
    for (part, runs) in parts.into_iter().zip(runs) {
        if part.as_ref().map_or_else(|why| why.is_the_machines_fault, |_| runs) {
            kept.push(part);
        }
    }
    kept
}

fn unshared(listing: &mut Arc<Listing>) -> &mut Listing {
    Arc::get_mut(listing).expect("it has just been made")
}

/// For each part. None is that of an `outer` listing.
fn binary_names(parts: &[Part], outer: &[Result<Binary, Unlistable>]) -> Vec<String> {
    let here = absolute(".".as_ref());
    let from_here =
        |part: &Part| part.program.strip_prefix(&here).unwrap_or(&part.program).to_owned();
    let programs: IndexSet<PathBuf> = parts.iter().map(from_here).collect();
    let mut names = short_names(&Vec::from_iter(programs.iter().cloned()));
    for name in &mut names {
        if outer.iter().flatten().any(|binary| binary.listing.binary == *name) {
            name.insert_str(0, "./");
        }
    }
    let positions = parts.iter().filter_map(|part| programs.get_index_of(&from_here(part)));
    positions.map(|position| names[position].clone()).collect()
}
