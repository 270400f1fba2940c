//! What follows the listing of a tree: the card picks its entries, and under `cases: true` those that
//! may be selected give way to their cases.

use std::collections::HashMap;

use super::inside::{Group, Opener};
use super::{Ctest, declared, declared_mut, labels, number_of};
use crate::framework::{Expander, Opening, Situation};
use crate::model::{Arch, Contents, Gpus, Listed, Listing, counted};

impl Expander for Ctest {
    fn open(&mut self, listing: &mut Listing, situation: &Situation) -> Result<Opening, String> {
        let note = labels::pick_for_the_card(&mut listing.tests, &self.entries, situation)?;
        let mut opening = Opening { parts: Vec::new(), notes: Vec::from_iter(note) };
        let mut groups = if self.keys.cases { self.groups(listing, situation) } else { Vec::new() };
        // Only now, so that the cases of an entry that cannot start are known.
        let members = groups.iter_mut().flat_map(|group| &mut group.members);
        for entry in members.map(|member| &mut member.entry).chain(&mut listing.tests) {
            require_gpus(entry, situation);
        }
        opening.parts = groups.iter().map(Group::part).collect();
        self.opened = groups;
        Ok(opening)
    }

    fn close(
        &mut self,
        listing: &mut Listing,
        answers: &[Result<&Listing, &str>],
        situation: &Situation,
    ) -> Vec<bool> {
        // By entry, what it is if it stays. `None` is for one that its cases stand for.
        let mut fates = HashMap::<usize, Option<Contents>>::new();
        let mut runs = Vec::new();
        for (group, answer) in std::mem::take(&mut self.opened).iter().zip(answers) {
            let cases = answer.map_err(|why| group.if_unlistable(why)).and_then(|cases| {
                // It must go on being a test of that name.
                match &cases.parent {
                    Some(entry) if situation.needs.orders(&entry.name) => {
                        Err(Contents::kept_whole("`after` names it"))
                    }
                    _ => Ok(&cases.tests),
                }
            });
            for number in group.members.iter().map(|member| number_of(&member.entry)) {
                self.entries[number].is_empty = group.empty.borrow().contains(&number);
                let why = if self.entries[number].is_empty {
                    "its binary lists no case that it would run"
                } else {
                    "its binary lists no case that is plainly its own"
                };
                fates
                    .insert(number, Some(cases.clone().err().unwrap_or(Contents::kept_whole(why))));
            }
            let cases = cases.map_or(&[][..], Vec::as_slice);
            fates.extend(cases.iter().map(|case| (number_of(case), None)));
            runs.push(!cases.is_empty());
        }
        listing.tests.retain_mut(|entry| match fates.remove(&number_of(entry)) {
            Some(None) => false,
            Some(Some(contents)) => {
                declared_mut(entry).contents = contents;
                true
            }
            None => true,
        });
        runs
    }
}

impl Ctest {
    /// An entry that is in none is marked with the reason.
    fn groups(&self, listing: &mut Listing, situation: &Situation) -> Vec<Group> {
        let mut wanted = Vec::new();
        for test in listing.tests.iter_mut().filter(|test| !declared(test).is_a_helper) {
            if self.keys.keep_whole.iter().any(|glob| glob.covers(&test.name)) {
                if !test.is_a_stand_in() {
                    declared_mut(test).contents = Contents::kept_whole("`keep-whole` names it");
                }
            } else if (situation.may_select_inside)(test) {
                let entry = self.entry(test);
                wanted.push((test, entry));
            } else {
                listing.has_unopened_entries |= !test.hidden;
            }
        }
        Opener { search: &self.search, case_args: &self.keys.case_args, seed: self.seed }
            .open(wanted)
    }
}

/// An entry whose groups the machine cannot meet does not start, as in CTest. It is left for the
/// selector to exclude only if the runner says that its machines are not meant for it.
fn require_gpus(entry: &mut Listed, situation: &Situation) {
    let Situation { runner, cards, needs, .. } = *situation;
    let (Some(present @ 1..), Some(Gpus::Count(needed))) = (cards.count, declared(entry).gpus)
    else {
        return;
    };
    let arch = declared(entry).arch.as_ref();
    let fitting = arch.map_or(present, |arch| {
        cards.archs.iter().filter(|card| arch.covers(card)).count().min(present)
    });
    let asks_for_more = runner.states_its_gpus && needed > runner.gpus as usize;
    let asks_for_another = arch.is_some_and(|arch| {
        let is_alike = |own: &Arch| own.covers(arch) || arch.covers(own);
        !runner.arch.is_empty() && !runner.arch.iter().any(is_alike)
    });
    let is_overruled = || needs.of(entry, runner, &cards.archs).gpus.is_some();
    if needed <= fitting || asks_for_more || asks_for_another || is_overruled() {
        return;
    }
    let kind = arch.map(|arch| format!("{arch} ")).unwrap_or_default();
    let key = if fitting == 0 { "arch" } else { "gpus" };
    let why = format!(
        "its RESOURCE_GROUPS need {}, and the machine has {fitting}; \
         to leave such entries out, state the runner's `{key}`",
        counted(needed, &format!("{kind}GPU"))
    );
    let declared = declared_mut(entry);
    declared.obstacle.get_or_insert(why);
    declared.gpus = None;
    declared.arch = None;
}
