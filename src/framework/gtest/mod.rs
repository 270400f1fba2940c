//! GoogleTest, whatever its `main` has made of it.
//!
//! A `main` may replace the printer, or overrule any filter that is not on its command line. So
//! results are read from the report file as well as from the output, and a flag file is used only
//! for a long selection, and only if the listing has shown that it is obeyed.

pub(super) mod assertion;
mod entry;
mod filter;
mod flags;
mod listing;
mod output;
mod printed;
mod ranks;
mod report;
mod set_ups;

use std::cell::{Cell, OnceCell};
use std::ffi::OsString;
use std::path::Path;
use std::rc::Rc;

pub(super) use self::entry::is_total_of_failures;
use self::flags::{FILTER, MEDDLING};
use self::output::{Output, Printer};
use super::adapter::{Namesake, names, prefixed};
use super::descriptor::FIX_THE_SEED;
use super::entry_support::{EntrySupport, Narrowing};
use super::{Descriptor, Framework, Inquiry, Invocation, Launch, Parser, Reply, Source, program};
use crate::model::{CategoryKeys, Glob, Listed, ManifestKind};
use crate::process::{Command, Scratch, argument_room};

pub const DESCRIPTOR: Descriptor = Descriptor {
    name: "gtest",
    failure_reader: Some(|| Box::new(entry::failed_case)),
    keys: &["binaries", "working-directory"],
    source: Source::Programs { signatures: &["gtest_list_tests", "libgtest", "gtest.dll"] },
    manifests: Some(ManifestKind::Categories),
    if_listings_differ: Some(FIX_THE_SEED),
    if_a_test_is_passed_over: Some("if it prints no results, give it no --gtest_output"),
    could_list: |name| name.contains('.'),
    category_keys: CategoryKeys::Filters,
    meddling: &MEDDLING,
    entry_support: Some(&EntrySupport {
        title: "GoogleTest",
        flag_prefix: Some("--gtest_"),
        skip_expression: r"\[  SKIPPED \]",
        skip_code: None,
        read: entry::read,
        adapter: |base, choosing, seed| Box::new(Gtest::of_entry(base, choosing, seed)),
        sign: entry::sign,
        narrowing: Some(Narrowing { skipped_case: entry::skipped_case, to_cases: entry::to_cases }),
    }),
    adapter: |setup| Ok(Box::new(Gtest::new(setup.base, setup.seed))),
    ..Descriptor::USUAL
};

/// On the command line, for a flag file to replace. No test's name lacks a dot.
const NO_TEST: &str = "none";
/// rocBLAS and hipBLAS announce their tests only under this.
const LISTENER: (&str, &str) = ("GTEST_LISTENER", "PASS_LINE_IN_LOG");
/// With these, rocFFT lists a sample of its tests, by default a new one each time.
const SAMPLING_FLAGS: [&str; 2] = ["--test_prob", "--smoketest"];

/// GoogleTest takes twice as long to write a test into its report as to run an empty one. So a batch
/// of more tests than this gets no report, once a `TRIAL` has shown that the printer tells all.
const MANY_TESTS: usize = 10_000;
const TRIAL: usize = 100;

struct Gtest {
    /// Without any filter.
    base: Command,
    /// The filter among the suite's arguments. It narrows the listing.
    own_filter: Option<String>,
    /// Its tests are those that it runs when given no filter at all, which may be fewer than `*`.
    asks_main: bool,
    main_narrows: bool,
    obeys_flag_file: bool,
    /// Its parsers find this out.
    printer: Rc<Cell<Printer>>,
    seed: Option<u32>,
    has_suite_set_ups: OnceCell<bool>,
}

impl Gtest {
    fn new(mut base: Command, seed: u32) -> Self {
        let filter_in = |arg: &OsString| Some(arg.to_str()?.strip_prefix(FILTER)?.to_owned());
        let own_filter = base.args.iter().rev().find_map(filter_in);
        base.args.retain(|arg| filter_in(arg).is_none());

        let needs_seed = SAMPLING_FLAGS.iter().any(|flag| base.has_flag(flag))
            && !base.has_flag("--seed")
            && program::may_hold(&base.program, &["--seed"]);
        let seed = needs_seed.then_some(seed);
        if let Some(seed) = seed {
            base = base.arg("--seed").arg(seed.to_string());
        }
        Self {
            base,
            own_filter,
            asks_main: false,
            main_narrows: false,
            obeys_flag_file: false,
            printer: Rc::default(),
            has_suite_set_ups: OnceCell::new(),
            seed,
        }
    }

    fn of_entry(base: Command, choosing: Option<Vec<OsString>>, seed: u32) -> Self {
        let asks_main = choosing.as_ref().is_some_and(Vec::is_empty);
        Self { asks_main, ..Self::new(base.args(choosing.unwrap_or_default()), seed) }
    }

    fn command(&self) -> Command {
        let command = self.base.clone().unset(&MEDDLING);
        let (variable, value) = LISTENER;
        if command.env.iter().any(|(name, _)| name == variable) {
            return command;
        }
        command.env(variable, value)
    }

    fn has_own_flag_file(&self) -> bool {
        self.base.has_flag("--gtest_flagfile")
    }

    fn argument_room(&self) -> usize {
        argument_room(&self.base.program, &self.base.args)
    }

    fn listing_command(&self, report: &Path) -> Command {
        self.command().arg("--gtest_list_tests").arg(prefixed("--gtest_output=json:", report))
    }

    /// Also finds out whether it obeys a flag file.
    fn list_by_filter(&mut self, replies: &[Reply], scratch: &Scratch) -> Result<Inquiry, String> {
        let tries_flag_file = !self.has_own_flag_file();
        if let Some(reply) = replies.last() {
            let tests = listing::parse(reply);
            let used_flag_file = tries_flag_file && replies.len() == 1;
            // A `main` that ignores the file is left with the filter that selects nothing.
            let ignored_it = used_flag_file && !tests.as_ref().is_ok_and(|tests| !tests.is_empty());
            if !ignored_it {
                self.obeys_flag_file = used_flag_file;
                return tests.map(Inquiry::Done);
            }
        }
        let report = scratch.file("json");
        let command = self.listing_command(&report);
        let filter = self.own_filter.as_deref().unwrap_or("*");
        let invocation = if tries_flag_file && replies.is_empty() {
            filtered_by_file(command, filter, scratch)
        } else if tries_flag_file || self.own_filter.is_some() {
            filtered(command, filter).into()
        } else {
            command.into()
        };
        Ok(Inquiry::Ask(invocation.reporting_to(report)))
    }
}

impl Framework for Gtest {
    fn list(&mut self, replies: &[Reply], scratch: &Scratch) -> Result<Inquiry, String> {
        if !self.asks_main {
            return self.list_by_filter(replies, scratch);
        }
        let Some((unfiltered, replies)) = replies.split_first() else {
            let report = scratch.file("json");
            return Ok(Inquiry::Ask(
                Invocation::from(self.listing_command(&report)).reporting_to(report),
            ));
        };
        let own = listing::parse(unfiltered)?;
        match self.list_by_filter(replies, scratch)? {
            Inquiry::Done(all) => {
                self.main_narrows = all != own;
                Ok(Inquiry::Done(own))
            }
            question => Ok(question),
        }
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        &Launch { scratch, is_wrapped, ends_at_a_failure, .. }: &Launch,
    ) -> (Invocation, Box<dyn Parser>) {
        let mut command = apart_from_namesakes(self.command(), listing, wanted)
            .args(["--gtest_also_run_disabled_tests", "--gtest_color=no"]);
        // As a variable, since a version that lacks the flag would print its help.
        if ends_at_a_failure {
            command = command.env("GTEST_FAIL_FAST", "1");
        }
        // There can be only one report, and a suite that asks for it keeps it.
        let mut report = None;
        let can_do_without = wanted.len() > MANY_TESTS && self.printer.get() == Printer::TellsAll;
        if !can_do_without && !self.base.has_flag("--gtest_output") {
            let file = report.insert(scratch.file("xml"));
            command = command.arg(prefixed("--gtest_output=xml:", file));
        }
        let filter = if wanted.len() == 1 || self.is_narrowed() {
            filter::exactly(names(listing, wanted))
        } else {
            filter::shortest(listing, wanted)
        };
        let invocation = if self.obeys_flag_file && filter.len() > self.argument_room() {
            filtered_by_file(command, &filter, scratch)
        } else {
            filtered(command, &filter).into()
        };
        let parser = Output::new(names(listing, wanted), report, self.printer.clone(), is_wrapped);
        (invocation, Box::new(parser))
    }

    fn shared_set_up<'l>(&'l self, listing: &'l [Listed], position: usize) -> Option<&'l str> {
        let has_any = self.has_suite_set_ups.get_or_init(|| set_ups::are_in(&self.base.program));
        let (suite, _) = listing[position].name.split_once('.').filter(|_| *has_any)?;
        Some(suite)
    }

    fn by_hand(&self, listing: &[Listed], wanted: &[usize]) -> Command {
        let command = apart_from_namesakes(self.base.clone(), listing, wanted);
        filtered(command, &filter::exactly(names(listing, wanted)))
    }

    fn room_for_names(&self) -> usize {
        if self.obeys_flag_file { usize::MAX } else { self.argument_room() }
    }

    fn first_batch(&self, listing: &[Listed]) -> usize {
        if listing.len() > MANY_TESTS + TRIAL { TRIAL } else { usize::MAX }
    }

    /// The listing then lacks tests that a wildcard would let in.
    fn is_narrowed(&self) -> bool {
        self.own_filter.is_some() || self.has_own_flag_file() || self.main_narrows
    }

    fn seed(&self) -> Option<u32> {
        self.seed
    }
}

fn filtered(command: Command, filter: &str) -> Command {
    command.arg(format!("{FILTER}{filter}"))
}

/// rocBLAS forces a filter of its own unless its command line has one, however useless.
fn filtered_by_file(command: Command, filter: &str, scratch: &Scratch) -> Invocation {
    let file = scratch.file("flags");
    let command = filtered(command, NO_TEST).arg(prefixed("--gtest_flagfile=", &file));
    Invocation::from(command).reading(file, format!("{FILTER}{filter}"))
}

fn apart_from_namesakes(command: Command, listing: &[Listed], wanted: &[usize]) -> Command {
    if listing[wanted[0]].ordinal.is_none() {
        return command;
    }
    let selects = |name: &str, other: &str| Glob::new(&filter::pattern(name)).matches(other);
    match Namesake::find(listing, wanted, selects) {
        Some(Namesake { index, count }) => command
            .env("GTEST_TOTAL_SHARDS", count.to_string())
            .env("GTEST_SHARD_INDEX", index.to_string()),
        None => command,
    }
}
