//! The cases inside some entries of a tree. Their framework's own adapter lists and runs them, and
//! this one puts the tree's names and properties on them.

use std::collections::{BTreeMap, HashMap};
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::Arc;

use arcstr::ArcStr;

use super::entry::Conditions;
use super::inside::Group;
use super::{declared_mut, number_of, ties};
use crate::framework::entry_support::EntrySupport;
use crate::framework::{
    Demands, Event, Expander, Fingerprint, Framework, Inquiry, Invocation, Launch, Parser, Reply,
    SecondListing,
};
use crate::model::{Contents, Listed, number_namesakes};
use crate::process::{Command, Exit, Scratch};

/// A binary, as some entries start it.
#[derive(Clone)]
pub struct Source {
    pub support: &'static EntrySupport,
    pub base: Command,
    pub flag_check: Option<Command>,
    pub conditions: Conditions,
    /// The arguments of an entry of several cases that choose them.
    pub choosing: Option<Vec<OsString>>,
    pub seed: u32,
}

pub struct Cases {
    group: Group,
    inner: Box<dyn Framework>,
    /// As the inner adapter has listed them.
    all_cases: Vec<Listed>,
    /// For each test of our own listing.
    origins: Vec<Origin>,
}

#[derive(Clone)]
pub struct Member {
    pub entry: Listed,
    pub demands: Demands,
    pub runs_hidden: bool,
    pub case: Option<String>,
}

#[derive(Clone, Copy)]
struct Origin {
    /// In `all_cases`.
    position: usize,
    member: usize,
}

impl Member {
    fn runs(&self, case: &Listed) -> bool {
        self.runs_hidden || !case.hidden
    }

    fn opened(&self, case: Option<ArcStr>) -> Listed {
        let mut entry = self.entry.clone();
        let declared = declared_mut(&mut entry);
        declared.contents = Contents::Case;
        declared.case = case;
        entry
    }

    /// An entry of one case keeps its name.
    fn standing_for(&self, case: &Listed) -> Listed {
        let other_name = (case.name != self.entry.name).then(|| case.name.clone());
        Listed {
            multi_gpu: case.multi_gpu,
            multi_process: case.multi_process,
            ..self.opened(other_name)
        }
    }
}

impl Cases {
    pub fn new(group: Group) -> Self {
        let Source { support, base, choosing, seed, .. } = group.source.clone();
        let inner = (support.adapter)(base, choosing, seed);
        Self { group, inner, all_cases: Vec::new(), origins: Vec::new() }
    }

    /// Leaves out an entry whose name does not choose just one case, or chooses another entry's.
    fn named_cases(&mut self) -> Vec<Listed> {
        // Catch2 ignores letter case.
        let mut by_name = HashMap::<String, Vec<usize>>::new();
        for (position, case) in self.all_cases.iter().enumerate() {
            by_name.entry(case.name.to_lowercase()).or_default().push(position);
        }
        let mut by_position = BTreeMap::new();
        for (index, member) in self.group.members.iter().enumerate() {
            let name = member.case.as_deref().unwrap_or_default();
            match by_name.get(&name.to_lowercase()).map(Vec::as_slice) {
                None => _ = self.group.empty.borrow_mut().insert(number_of(&member.entry)),
                Some(&[position]) if !member.runs(&self.all_cases[position]) => {
                    self.group.empty.borrow_mut().insert(number_of(&member.entry));
                }
                Some(&[position]) if self.all_cases[position].name == name => {
                    by_position.entry(position).or_insert(index);
                }
                Some(_) => {}
            }
        }
        self.origins =
            by_position.into_iter().map(|(position, member)| Origin { position, member }).collect();
        let test = |origin: &Origin| {
            self.group.members[origin.member].standing_for(&self.all_cases[origin.position])
        };
        self.origins.iter().map(test).collect()
    }

    fn chosen_cases(&mut self) -> Vec<Listed> {
        let member = &mut self.group.members[0];
        let all_cases = &self.all_cases;
        let chosen =
            (0..all_cases.len()).filter(|&position| self.inner.is_chosen(&all_cases[position]));
        self.origins = chosen.map(|position| Origin { position, member: 0 }).collect();
        if !self.origins.iter().any(|origin| member.runs(&all_cases[origin.position])) {
            self.group.empty.borrow_mut().insert(number_of(&member.entry));
            return Vec::new();
        }
        // Whatever runs before it may add to its cases.
        member.demands.lists_again =
            number_of(&member.entry) > 0 || ties::comes_after_another(&member.entry);
        if let [only] = self.origins[..] {
            return vec![member.standing_for(&all_cases[only.position])];
        }
        member.demands.timeout_is_of_the_whole = true;
        let parent = Some(Arc::new(member.opened(None)));
        let test = |origin: &Origin| {
            let case = &all_cases[origin.position];
            Listed { hidden: !member.runs(case), parent: parent.clone(), ..case.clone() }
        };
        self.origins.iter().map(test).collect()
    }

    fn positions(&self, wanted: &[usize]) -> Vec<usize> {
        wanted.iter().map(|&test| self.origins[test].position).collect()
    }
}

// A default that is taken unawares would hide what the inner adapter says.
#[deny(clippy::missing_trait_methods)]
impl Framework for Cases {
    fn list(&mut self, mut replies: &[Reply], scratch: &Scratch) -> Result<Inquiry, String> {
        let Source { flag_check, conditions, .. } = &self.group.source;
        if let Some(check) = flag_check {
            let Some((Reply { answer, .. }, rest)) = replies.split_first() else {
                return Ok(Inquiry::Ask(conditions.equip(check.clone().into())));
            };
            if answer.exit != Exit::SUCCESS {
                return Err(format!("with its entry's own flags, it {}", answer.complaint()));
            }
            replies = rest;
        }
        match self.inner.list(replies, scratch)? {
            Inquiry::Done(cases) => self.all_cases = cases,
            Inquiry::Ask(question) => return Ok(Inquiry::Ask(conditions.equip(question))),
        }
        number_namesakes(&mut self.all_cases);
        Ok(Inquiry::Done(if self.group.source.choosing.is_none() {
            self.named_cases()
        } else {
            self.chosen_cases()
        }))
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        launch: &Launch,
    ) -> (Invocation, Box<dyn Parser>) {
        let positions = self.positions(wanted);
        let (invocation, inner) = self.inner.invoke(&self.all_cases, &positions, launch);
        let cases = positions.iter().map(|&position| self.all_cases[position].name.clone());
        let names = cases.zip(wanted.iter().map(|&test| listing[test].name.clone())).collect();
        (
            self.group.source.conditions.apply(invocation, launch.resources),
            Box::new(Renamer { inner, names }),
        )
    }

    fn by_hand(&self, _: &[Listed], wanted: &[usize]) -> Command {
        let command = self.inner.by_hand(&self.all_cases, &self.positions(wanted));
        self.group.source.conditions.apply(command.into(), &[]).command
    }

    fn room_for_names(&self) -> usize {
        // The schedule counts the names of our own listing, and a process is given the cases'.
        let longest_ratio = |origin: &Origin| match &self.group.members[origin.member] {
            Member { entry, case: Some(case), .. } => {
                (case.len() + 1).div_ceil(entry.name.len() + 1)
            }
            _ => 1,
        };
        self.inner.room_for_names() / self.origins.iter().map(longest_ratio).max().unwrap_or(1)
    }

    fn first_batch(&self, _: &[Listed]) -> usize {
        self.inner.first_batch(&self.all_cases)
    }

    fn shared_set_up<'l>(&'l self, _: &'l [Listed], position: usize) -> Option<&'l str> {
        self.inner.shared_set_up(&self.all_cases, self.origins[position].position)
    }

    fn is_shared_by_us(&self) -> bool {
        self.group.source.choosing.is_none()
    }

    fn reporter_intrudes(&self) -> bool {
        self.inner.reporter_intrudes()
    }

    fn may_lose_a_printed_skip(&self, has_a_rule: bool) -> bool {
        self.inner.may_lose_a_printed_skip(has_a_rule)
    }

    fn seed_the_data(&self, command: Command, offset: u32) -> Command {
        self.inner.seed_the_data(command, offset)
    }

    fn seed(&self) -> Option<u32> {
        self.inner.seed()
    }

    fn demands(&self, _: &[Listed], position: usize) -> Demands {
        let Origin { position, member } = self.origins[position];
        let alone = self.inner.demands(&self.all_cases, position).alone;
        Demands { alone, ..self.group.members[member].demands.clone() }
    }

    fn applies_output_rules(&self) -> bool {
        self.inner.applies_output_rules()
    }

    fn sources(&self) -> Vec<PathBuf> {
        self.inner.sources()
    }

    fn is_narrowed(&self) -> bool {
        self.inner.is_narrowed()
    }

    fn variables(&self) -> Vec<(String, String)> {
        self.inner.variables()
    }

    fn notes(&self) -> Vec<String> {
        self.inner.notes()
    }

    /// It lists no other.
    fn is_chosen(&self, _: &Listed) -> bool {
        true
    }

    fn expander(&mut self) -> Option<&mut dyn Expander> {
        None
    }

    fn second_listing(&self) -> Option<SecondListing> {
        let mut unasked = Self::new(self.group.clone());
        unasked.group.source.flag_check = None;
        if let Some(inner) = self.inner.asked_again() {
            unasked.inner = inner;
        }
        Some(SecondListing {
            framework: Box::new(unasked),
            remedy: "add its entry to the suite's `keep-whole`",
        })
    }

    fn asked_again(&self) -> Option<Box<dyn Framework>> {
        None
    }

    fn fingerprints(&self) -> Vec<Fingerprint> {
        let mut fingerprints = Vec::new();
        for origin in &self.origins {
            let case = &self.all_cases[origin.position];
            if self.group.members[origin.member].runs(case) {
                fingerprints.push(Fingerprint { name: case.name.clone(), digest: 0 });
            }
        }
        fingerprints
    }
}

struct Renamer {
    inner: Box<dyn Parser>,
    /// From the binary's name for each wanted case to ours.
    names: HashMap<ArcStr, ArcStr>,
}

impl Renamer {
    fn rename(&self, events: &mut [Event]) {
        // A case that was not wanted must not pass for an entry of its name.
        let rename = |name: &mut String| {
            *name = self.names.get(&**name).map(ArcStr::to_string).unwrap_or_default();
        };
        for event in events {
            match event {
                Event::Started(name) | Event::Reported(name, _) => rename(name),
                Event::SeveralUnfinished(names) => names.iter_mut().for_each(rename),
                _ => {}
            }
        }
    }
}

#[deny(clippy::missing_trait_methods)]
impl Parser for Renamer {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        let known = events.len();
        self.inner.output(chunk, events);
        self.rename(&mut events[known..]);
    }

    fn report(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        let known = events.len();
        self.inner.report(chunk, events);
        self.rename(&mut events[known..]);
    }

    fn finish(&mut self, exit: Option<&Exit>, events: &mut Vec<Event>) {
        let known = events.len();
        self.inner.finish(exit, events);
        self.rename(&mut events[known..]);
    }

    fn expects(&self, report: &str) -> bool {
        self.inner.expects(report)
    }

    fn is_in_step_with_output(&self) -> bool {
        self.inner.is_in_step_with_output()
    }

    fn without_own_words<'l>(&self, line: &'l str) -> Option<&'l str> {
        self.inner.without_own_words(line)
    }
}
