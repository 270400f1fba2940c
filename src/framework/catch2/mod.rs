//! Catch2 2 and 3.
//!
//! Shared processes use the XML reporter, the only one of both versions that announces a test's
//! start. It also holds back output, breaks tests that fork and is slow over passing assertions, so a
//! test that runs alone gets the console reporter, as under CTest.

mod channel;
mod console;
mod entry;
mod heading;
mod listing;
mod marker;
mod spec;
mod tags;
mod xml;

use std::cell::OnceCell;
use std::collections::HashSet;
use std::ffi::OsString;
use std::rc::Rc;

use arcstr::ArcStr;

use self::channel::{Channel, ChannelChoice};
use self::listing::Version;
use self::spec::Specs;
use super::adapter::{Demands, Namesake, names};
use super::descriptor::FIX_THE_SEED;
use super::entry_support::EntrySupport;
use super::{
    Descriptor, Event, Framework, GoodExit, Inquiry, Invocation, Launch, Mode, Parser, Reply,
    Source, program,
};
use crate::model::{Category, CategoryKeys, Listed, ManifestKind};
use crate::process::{Command, Scratch};

pub const DESCRIPTOR: Descriptor = Descriptor {
    name: "catch2",
    keys: &["binaries", "working-directory"],
    source: Source::Programs { signatures: &["--libidentify", "libCatch2", "Catch2.dll"] },
    manifests: Some(ManifestKind::HipGroups),
    if_listings_differ: Some(FIX_THE_SEED),
    to_run_a_hidden_test: Some("to run it, list it in one of the suite's `manifests`"),
    category_keys: CategoryKeys::Tags,
    failure_reader: Some(heading::failure_reader),
    meddling: &BAZEL,
    entry_support: Some(&EntrySupport {
        title: "Catch2",
        flag_prefix: None,
        skip_expression: marker::MARKER,
        skip_code: Some(ALL_SKIPPED),
        read: entry::read,
        adapter: |base, choosing, _| {
            Box::new(Catch2 { is_shared_by_us: choosing.is_none(), choosing, ..Catch2::new(base) })
        },
        sign: entry::sign,
        // Its console wraps a long name, and shows none beside a printed marker.
        narrowing: None,
    }),
    adapter: |setup| {
        let tags = setup.categories.iter().flat_map(Category::tags).cloned().collect();
        Ok(Box::new(Catch2 { tags, is_shared_by_us: setup.has_entries, ..Catch2::new(setup.base) }))
    },
    ..Descriptor::USUAL
};

/// The status of version 3 when every test has skipped.
const ALL_SKIPPED: i32 = 4;
/// That of newer releases when a test has failed. Older ones count the failed assertions.
const SOME_FAILED: i32 = 42;
const GOOD_EXIT: GoodExit = GoodExit::ZeroOrAllSkipped(ALL_SKIPPED);

/// Version 3 obeys these, which would drop tests or redirect the report.
const BAZEL: [&str; 3] = ["BAZEL_TEST", "TESTBRIDGE_TEST_ONLY", "TEST_TOTAL_SHARDS"];

/// A program that uses a GPU runtime holds one of these, as part of a library's name.
const RUNTIMES: [&str; 4] = ["amdhip64", "libcuda", "nvcuda", "OpenCL"];

fn failure_statuses(failed_assertions: i32) -> [Event; 2] {
    [SOME_FAILED, failed_assertions.min(255)].map(Event::FailureStatus)
}

struct Catch2 {
    base: Command,
    /// Those that the listing must give.
    tags: Vec<String>,
    /// Each test is a CTest entry, as those of hip-tests' manifests are.
    is_shared_by_us: bool,
    /// The specs of a CTest entry, and the names that they choose.
    choosing: Option<Vec<OsString>>,
    chosen: Option<HashSet<ArcStr>>,
    version: Option<Version>,
    /// It is a second listing, which knows its version and asks only what is chosen now.
    is_asked_again: bool,
    specs: Specs,
    holds_marker: OnceCell<bool>,
    /// Its parsers change this.
    channel: Rc<ChannelChoice>,
}

impl Catch2 {
    fn new(base: Command) -> Self {
        let channel = Rc::new(ChannelChoice::new(&base));
        Self {
            base,
            channel,
            tags: Vec::new(),
            is_shared_by_us: false,
            choosing: None,
            chosen: None,
            version: None,
            is_asked_again: false,
            specs: Specs::default(),
            holds_marker: OnceCell::new(),
        }
    }

    /// Whether a test's name selects others too, and only a shard of those can be just that test.
    /// Version 2 has no shards.
    fn needs_a_shard(&self, name: &str) -> bool {
        self.version == Some(Version::Three) && !self.specs.is_exact(name)
    }

    /// The arguments that select that shard.
    fn apart_from_namesakes(&self, listing: &[Listed], wanted: &[usize]) -> Option<Vec<String>> {
        if !self.needs_a_shard(&listing[wanted[0]].name) {
            return None;
        }
        let Namesake { index, count } = Namesake::find(listing, wanted, spec::selects)?;
        let (index, count) = (index.to_string(), count.to_string());
        let args = ["--order", "decl", "--shard-count", &count, "--shard-index", &index];
        Some(args.map(String::from).into())
    }
}

impl Framework for Catch2 {
    fn list(&mut self, replies: &[Reply], scratch: &Scratch) -> Result<Inquiry, String> {
        let bare = self.base.without_args().unset(&BAZEL);
        let (version, mut replies) = match (self.version, replies) {
            (Some(version), _) if self.is_asked_again => (version, replies),
            (_, [identity, rest @ ..]) => (Version::of(&identity.answer)?, rest),
            (_, []) => return Ok(Inquiry::Ask(bare.arg("--libidentify").into())),
        };
        self.version = Some(version);
        if let Some(specs) = &self.choosing {
            let Some((chosen, rest)) = replies.split_first() else {
                let command = self.base.clone().unset(&BAZEL).args(specs);
                return Ok(listing::ask_for_chosen(version, command, scratch));
            };
            let chosen = listing::chosen(version, chosen)?;
            if self.is_asked_again {
                return Ok(Inquiry::Done(chosen));
            }
            self.chosen = Some(chosen.into_iter().map(|test| test.name).collect());
            replies = rest;
        }
        let inquiry = match version {
            Version::Two => listing::of_version_2(&bare, replies, &self.tags)?,
            Version::Three => listing::of_version_3(bare, replies, &self.tags, scratch)?,
        };
        if let Inquiry::Done(tests) = &inquiry {
            self.specs = Specs::new(tests);
        }
        Ok(inquiry)
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        &Launch { mode, scratch, is_wrapped, ends_at_a_failure, .. }: &Launch,
    ) -> (Invocation, Box<dyn Parser>) {
        let channel = self.channel.for_process(mode, is_wrapped);
        let mut command = self.base.clone().unset(&BAZEL);
        let report = (channel == Channel::File).then(|| scratch.file("report"));
        if let Some(report) = &report {
            command = command.arg("-o").arg(report);
        }
        // A rank that skips must exit 0, or mpirun kills the others before they can fail.
        if is_wrapped && self.version == Some(Version::Three) {
            command = command.arg("--allow-running-no-tests");
        }
        let name = &listing[wanted[0]].name;
        let apart = self.apart_from_namesakes(listing, wanted);
        if mode == Mode::Alone && (apart.is_some() || self.specs.is_exact(name)) {
            let command = command.args(apart.unwrap_or_default()).arg(spec::argument(name));
            return (Invocation { report, ..command.into() }, console::parser(name, channel));
        }
        if ends_at_a_failure {
            command = command.arg("--abort");
        }
        let file = scratch.file("spec");
        let command = command.args(["-r", "xml", "-d", "yes", "--order", "decl", "-f"]).arg(&file);
        let invocation = Invocation::from(command).reading(file, self.specs.file(listing, wanted));
        (Invocation { report, ..invocation }, xml::parser(channel, self.channel.clone()))
    }

    fn by_hand(&self, listing: &[Listed], wanted: &[usize]) -> Command {
        let mut command = self.base.clone();
        if wanted.len() > 1 {
            command = command.args(["--order", "decl"]);
        }
        let specs: Vec<String> = names(listing, wanted).map(spec::argument).collect();
        command
            .args(self.apart_from_namesakes(listing, wanted).unwrap_or_default())
            .arg(specs.join(","))
    }

    fn demands(&self, listing: &[Listed], position: usize) -> Demands {
        Demands { alone: self.needs_a_shard(&listing[position].name), ..Demands::default() }
    }

    fn is_chosen(&self, test: &Listed) -> bool {
        self.chosen.as_ref().is_none_or(|chosen| chosen.contains(&test.name))
    }

    fn asked_again(&self) -> Option<Box<dyn Framework>> {
        let (version, choosing) = (self.version, self.choosing.clone());
        Some(Box::new(Self {
            version,
            choosing,
            is_asked_again: true,
            ..Self::new(self.base.clone())
        }))
    }

    fn is_shared_by_us(&self) -> bool {
        self.is_shared_by_us
    }

    /// With no runtime to start, the XML reporter may cost more than sharing saves. A test on the
    /// console shows whether it would.
    fn first_batch(&self, _: &[Listed]) -> usize {
        if self.is_shared_by_us && !program::may_hold(&self.base.program, &RUNTIMES) {
            1
        } else {
            usize::MAX
        }
    }

    fn reporter_intrudes(&self) -> bool {
        true
    }

    fn may_lose_a_printed_skip(&self, has_a_rule: bool) -> bool {
        has_a_rule
            || *self
                .holds_marker
                .get_or_init(|| program::may_hold(&self.base.program, &[marker::MARKER]))
    }
}
