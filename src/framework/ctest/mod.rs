//! A CMake build or install tree. CTest lists its entries, and we run them by its rules.

mod arguments;
mod cases;
mod entry;
mod environment;
mod executable;
mod expand;
mod hooks;
mod inside;
mod labels;
mod listing;
mod output;
mod pattern;
mod questions;
mod resources;
mod scripts;
mod strict;
mod ties;
mod tree;

use std::collections::HashSet;

use arcstr::ArcStr;

use self::entry::Entry;
use self::executable::Search;
use self::inside::Group;
use self::pattern::Compiler;
use self::questions::{Step, TEST_FILE, TreeReport};
use self::resources::{Groups, Spec};
use self::strict::Strict;
use self::tree::Converter;
use super::descriptor::FIX_THE_SEED;
use super::{
    Demands, Descriptor, Expander, Fingerprint, Framework, Inquiry, Invocation, Kind, Launch,
    OwnKey, Parser, Reply, SecondListing, Setup, Shape, Source,
};
use crate::model::{Declared, Glob, Listed};
use crate::process::{Command, Scratch, find_tool};

#[derive(Default, serde::Deserialize)]
#[serde(default)]
struct Keys {
    cases: bool,
    case_args: Vec<String>,
    keep_whole: Vec<Glob>,
}

pub const DESCRIPTOR: Descriptor = Descriptor {
    name: "ctest",
    keys: &["binaries"],
    own_keys: &[
        OwnKey {
            name: "cases",
            shape: Shape::Flag,
            about: "For kind: ctest, look inside the entries that are GoogleTest or Catch2 commands.",
            changes_listing: true,
        },
        OwnKey {
            name: "case-args",
            shape: Shape::Words,
            about: "For kind: ctest, more arguments for those binaries.",
            changes_listing: true,
        },
        OwnKey {
            name: "keep-whole",
            shape: Shape::Globs,
            about: "For kind: ctest, entries that are not looked inside: globs, or true for all.",
            changes_listing: true,
        },
    ],
    source: Source::Builds { marker: TEST_FILE },
    lists_tags: true,
    lists_by_card: true,
    lists_by_selection: true,
    if_it_lists_no_test: "is it a CMake build folder, configured with its tests on?",
    drops_from_tier: labels::drops_from_tier,
    could_be_a_tier: Some(labels::could_be_a_tier),
    starter_keys: &["cases: true   # GoogleTest and Catch2 cases share processes"],
    if_listings_differ: Some(FIX_THE_SEED),
    adapter: |setup| Ok(Box::new(Ctest::new(setup)?)),
    ..Descriptor::USUAL
};

struct Ctest {
    name: ArcStr,
    /// `ctest`, in the tree, with the suite's environment and arguments.
    ctest: Command,
    keys: Keys,
    has_gpus: bool,
    seed: u32,
    search: Search,
    /// By their numbers.
    entries: Vec<Entry>,
    /// Also of the entries that have since been opened.
    fingerprints: Vec<Fingerprint>,
    /// While their binaries are being asked for their cases.
    opened: Vec<Group>,
}

impl Ctest {
    fn new(setup: Setup) -> Result<Self, String> {
        let program = find_tool("ctest", setup.variables).ok_or("ctest is not on PATH")?;
        let mut ctest = Command::new(program).args(setup.base.args).unset(&[Groups::COUNT]);
        // Nothing inherited may choose cases: neither as an entry runs, nor as it is discovered.
        for kind in Kind::all().filter(|kind| kind.entry_support.is_some()) {
            ctest = ctest.unset(kind.meddling);
        }
        ctest.env.extend(setup.base.env);
        ctest.dir = Some(setup.base.program);
        arguments::enter_the_tree(&mut ctest);
        Ok(Self {
            name: setup.name.into(),
            ctest,
            keys: setup.own.read()?,
            has_gpus: setup.has_gpus,
            seed: setup.seed,
            search: Search::default(),
            entries: Vec::new(),
            fingerprints: Vec::new(),
            opened: Vec::new(),
        })
    }

    fn learn(&mut self, tree_report: TreeReport) -> Vec<Listed> {
        let enabled = tree_report.entries.iter().filter(|entry| !entry.is_on("DISABLED"));
        self.fingerprints = enabled.map(|entry| entry.fingerprint(&tree_report.env)).collect();
        let mut base = self.ctest.without_args();
        base.env.extend(tree_report.env);
        self.search = Search::new(tree_report.configuration, base.variable("PATH"));
        let converter = Converter {
            name: self.name.clone(),
            base: base.clone(),
            changes_by_the_suite: self.ctest.env.len(),
            spec_fixtures: Vec::new(),
            spec: tree_report.spec_file.as_deref().map(Spec::read).unwrap_or_default(),
            has_gpus: self.has_gpus,
            compiler: Compiler::new(&tree_report.version),
        };
        let mut tree = converter.convert(tree_report.entries);
        if !tree.entries.is_empty() {
            hooks::add(&mut tree, &base, &tree_report.pre_test, &tree_report.post_test);
        }
        self.entries = tree.entries;
        tree.listed
    }

    fn entry(&self, test: &Listed) -> &Entry {
        &self.entries[number_of(test)]
    }

    fn invocation(&self, test: &Listed, resources: &[String]) -> Invocation {
        let entry = self.entry(test);
        match self.search.resolve(&entry.command) {
            Ok(command) => entry.conditions.apply(self.with_case_args(command).into(), resources),
            Err(why) => Invocation { obstacle: Some(why), ..entry.command.clone().into() },
        }
    }

    fn with_case_args(&self, command: Command) -> Command {
        if self.keys.case_args.is_empty() || self.search.support_for(&command.program).is_none() {
            return command;
        }
        command.args(&self.keys.case_args)
    }
}

fn declared(test: &Listed) -> &Declared {
    test.declared().expect("it is of a tree")
}

fn declared_mut(entry: &mut Listed) -> &mut Declared {
    entry.declared.as_mut().expect("it is an entry of a tree")
}

fn number_of(test: &Listed) -> usize {
    declared(test).entry.as_ref().expect("it is of a tree").number
}

impl Framework for Ctest {
    fn list(&mut self, replies: &[Reply], scratch: &Scratch) -> Result<Inquiry, String> {
        Ok(match questions::next(&self.ctest, replies, scratch)? {
            Step::Ask(invocation) => Inquiry::Ask(invocation),
            Step::Done(tree_report) => Inquiry::Done(self.learn(tree_report)),
        })
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        launch: &Launch,
    ) -> (Invocation, Box<dyn Parser>) {
        let test = &listing[wanted[0]];
        let mut invocation = self.invocation(test, launch.resources);
        let mut parser = Strict::new(test, self.entry(test), invocation.command.clone());
        if let Some(narrowed) = parser.narrow(launch.only_cases) {
            invocation.command = narrowed;
        }
        (invocation, Box::new(parser))
    }

    fn by_hand(&self, listing: &[Listed], wanted: &[usize]) -> Command {
        self.invocation(&listing[wanted[0]], &[]).command
    }

    fn room_for_names(&self) -> usize {
        0
    }

    fn demands(&self, listing: &[Listed], position: usize) -> Demands {
        self.entry(&listing[position]).demands.clone()
    }

    fn expander(&mut self) -> Option<&mut dyn Expander> {
        Some(self)
    }

    fn second_listing(&self) -> Option<SecondListing> {
        let unasked = Self {
            name: self.name.clone(),
            ctest: self.ctest.clone(),
            keys: Keys::default(),
            search: Search::default(),
            entries: Vec::new(),
            fingerprints: Vec::new(),
            opened: Vec::new(),
            ..*self
        };
        Some(SecondListing {
            framework: Box::new(unasked),
            remedy: "run the commands of CTEST_CUSTOM_PRE_TEST before wavegate",
        })
    }

    fn fingerprints(&self) -> Vec<Fingerprint> {
        self.fingerprints.clone()
    }

    fn is_narrowed(&self) -> bool {
        arguments::choose_entries(&self.ctest)
    }

    fn variables(&self) -> Vec<(String, String)> {
        let all = self.entries.iter().flat_map(|entry| entry.command.own_variables());
        Vec::from_iter(HashSet::<(String, String)>::from_iter(all))
    }

    fn notes(&self) -> Vec<String> {
        arguments::notes(&self.ctest)
    }
}
