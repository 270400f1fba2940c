//! Boost.Test. Its cases share a process, and its log tells of each as it runs.

mod entry;
mod filter;
mod flags;
mod listing;
mod output;

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexSet;

use self::output::Output;
use super::adapter::{names, prefixed};
use super::descriptor::Linked;
use super::entry_support::EntrySupport;
use super::{Descriptor, Framework, Inquiry, Invocation, Launch, Parser, Reply, Source};
use crate::model::{Bundle, Listed};
use crate::process::{Command, Scratch, argument_room};

pub const DESCRIPTOR: Descriptor = Descriptor {
    name: "boost",
    keys: &["binaries", "working-directory"],
    source: Source::Programs {
        signatures: &["BOOST_TEST_LIST_CONTENT", "boost_unit_test_framework"],
    },
    linked: Linked::AlsoByOtherKinds,
    meddling: &flags::MEDDLING,
    lists_tags: true,
    failure_reader: Some(|| Box::new(entry::failed_case)),
    entry_support: Some(&EntrySupport {
        title: "Boost.Test",
        flag_prefix: Some("--run_test"),
        // No expression is empty, and its CMake module has none for skips.
        skip_expression: "",
        skip_code: None,
        read: entry::read,
        adapter: |base, choosing, _| {
            let args = [choosing.unwrap_or_default(), base.args.clone()].concat();
            Box::new(Boost::new(Command { args, ..base }))
        },
        sign: entry::sign,
        narrowing: None,
    }),
    adapter: |setup| Ok(Box::new(Boost::new(setup.base))),
    ..Descriptor::USUAL
};

/// Unless it is off, a crash is reported as a failed assertion, without its signal.
const CATCH_SIGNALS: &str = "BOOST_TEST_CATCH_SYSTEM_ERRORS";

struct Boost {
    /// Without any flag that chooses cases or shapes the log.
    base: Command,
    /// Those among the suite's arguments. Boost's listing ignores them.
    own_filters: Vec<String>,
    /// By case, how many of its checks may fail.
    expected_failures: HashMap<String, usize>,
}

impl Boost {
    fn new(mut base: Command) -> Self {
        let own_filters = flags::take(&mut base).filters;
        Self { base, own_filters, expected_failures: HashMap::new() }
    }

    /// Ours come first, since whatever follows a `--` is the program's own.
    fn command(&self, own_args: impl IntoIterator<Item: Into<std::ffi::OsString>>) -> Command {
        self.base.without_args().args(own_args).args(&self.base.args)
    }
}

impl Framework for Boost {
    fn list(&mut self, replies: &[Reply], scratch: &Scratch) -> Result<Inquiry, String> {
        let Some(reply) = replies.first() else {
            let file = scratch.file("dot");
            let args = ["--list_content=DOT".into(), prefixed("--report_sink=", &file)];
            let command = flags::without_variables(self.command(args));
            return Ok(Inquiry::Ask(Invocation::from(command).reporting_to(file)));
        };
        let cases = listing::parse(reply)?;
        let mut tests = Vec::new();
        let mut timed_suites = IndexSet::new();
        for (case, runs) in cases.iter().zip(filter::apply(&self.own_filters, &cases)) {
            if case.expected_failures > 0 {
                self.expected_failures.insert(case.path.clone(), case.expected_failures);
            }
            if runs || self.own_filters.is_empty() {
                let tags = case.labels.clone().into();
                let bundle = case.timed_suite.as_ref().map(|suite| {
                    let (number, _) = timed_suites.insert_full(suite);
                    Arc::new(Bundle { number, is_for_completeness: false })
                });
                tests.push(Listed { hidden: !runs, tags, bundle, ..Listed::named(&case.path) });
            }
        }
        Ok(Inquiry::Done(tests))
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        _: &Launch,
    ) -> (Invocation, Box<dyn Parser>) {
        let filter = filter::exactly(names(listing, wanted), &self.own_filters);
        let log = ["--log_format=HRF", "--log_level=test_suite", "--color_output=no"];
        let mut command = flags::without_variables(self.command([&*filter].into_iter().chain(log)));
        if command.own_variable(CATCH_SIGNALS).is_none() {
            command = command.env(CATCH_SIGNALS, "no");
        }
        let allowance = |name: &str| self.expected_failures.get(name).copied().unwrap_or(0);
        let wanted = names(listing, wanted).map(|name| (name.to_owned(), allowance(name)));
        (command.into(), Box::new(Output::new(wanted.collect())))
    }

    fn by_hand(&self, listing: &[Listed], wanted: &[usize]) -> Command {
        self.command([filter::exactly(names(listing, wanted), &self.own_filters)])
    }

    fn room_for_names(&self) -> usize {
        argument_room(&self.base.program, &self.base.args)
    }

    fn is_narrowed(&self) -> bool {
        !self.own_filters.is_empty()
    }
}
