//! Google Benchmark. Each benchmark has a process of its own, so that it measures the same whatever
//! else was selected, and when it is measured again.

mod results;

use indexmap::IndexSet;

use self::results::Results;
use super::adapter::prefixed;
use super::descriptor::Linked;
use super::{Demands, Descriptor, Framework, Inquiry, Invocation, Launch, Parser, Reply, Source};
use crate::model::Listed;
use crate::process::{Command, Exit, Scratch};

pub const DESCRIPTOR: Descriptor = Descriptor {
    name: "benchmark",
    keys: &["binaries", "working-directory"],
    source: Source::Programs {
        signatures: &["benchmark_list_tests", "libbenchmark.so", "benchmark.dll"],
    },
    linked: Linked::AlsoByOtherKinds,
    adapter: |setup| Ok(Box::new(Benchmarks { base: setup.base })),
    ..Descriptor::USUAL
};

const FILTER: &str = "--benchmark_filter";
/// Inherited, these would drop benchmarks, or keep them from measuring.
const MEDDLING: [&str; 3] = ["BENCHMARK_FILTER", "BENCHMARK_LIST_TESTS", "BENCHMARK_DRY_RUN"];

struct Benchmarks {
    base: Command,
}

impl Benchmarks {
    fn command(&self) -> Command {
        self.base.clone().unless_its_own(&MEDDLING)
    }
}

impl Framework for Benchmarks {
    fn list(&mut self, replies: &[Reply], _: &Scratch) -> Result<Inquiry, String> {
        let listing = self.command().arg("--benchmark_list_tests=true");
        match replies {
            [] => Ok(Inquiry::Ask(listing.into())),
            [all] if all.answer.exit != Exit::SUCCESS => {
                Err(format!("it {}", all.answer.complaint()))
            }
            // A listing has no form, so only an empty one shows what else the program prints.
            [_] => Ok(Inquiry::Ask(listing.arg(format!("{FILTER}=^$")).into())),
            [all, none, ..] => {
                let names = without_chatter(&all.answer.stdout, &none.answer.stdout);
                // No filter can tell namesakes apart, so they are one test.
                let names = IndexSet::<&str>::from_iter(names);
                Ok(Inquiry::Done(names.into_iter().map(Listed::named).collect()))
            }
        }
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        launch: &Launch,
    ) -> (Invocation, Box<dyn Parser>) {
        let name = &listing[wanted[0]].name;
        let file = launch.scratch.file("json");
        // The last of each flag counts.
        let command = (self.command().arg(only(name)).arg(prefixed("--benchmark_out=", &file)))
            .args(["--benchmark_out_format=json", "--benchmark_format=console"])
            .args(["--benchmark_color=false", "--benchmark_counters_tabular=false"]);
        (Invocation::from(command).reporting_to(file), Box::new(Results::new(name)))
    }

    fn by_hand(&self, listing: &[Listed], wanted: &[usize]) -> Command {
        self.base.clone().arg(only(&listing[wanted[0]].name))
    }

    fn room_for_names(&self) -> usize {
        0
    }

    fn demands(&self, _: &[Listed], _: usize) -> Demands {
        Demands { is_timed: true, ..Demands::default() }
    }

    fn is_narrowed(&self) -> bool {
        self.base.has_flag(FILTER)
    }
}

/// Each line of `chatter` takes one line away: the same, or else one with other numbers.
fn without_chatter<'a>(listing: &'a str, chatter: &str) -> Vec<&'a str> {
    let shape = |line: &str| line.replace(|letter: char| letter.is_ascii_digit(), "");
    let mut lines = Vec::from_iter(listing.lines());
    for said in chatter.lines() {
        let same = lines.iter().position(|line| *line == said);
        if let Some(at) = same.or_else(|| lines.iter().position(|it| shape(it) == shape(said))) {
            lines.remove(at);
        } else if let Some(line) = lines.iter_mut().find(|line| line.starts_with(said)) {
            // It lacks its newline.
            *line = &line[said.len()..];
        }
    }
    lines.retain(|line| !line.is_empty());
    lines
}

/// In POSIX's extended syntax, where few characters may follow a backslash.
fn only(name: &str) -> String {
    let escape = |letter: char| match letter {
        '^' | '\\' => format!("\\{letter}"),
        '.' | '[' | '$' | '(' | ')' | '|' | '*' | '+' | '?' | '{' | '}' => format!("[{letter}]"),
        _ => letter.to_string(),
    };
    format!("{FILTER}=^{}$", String::from_iter(name.chars().map(escape)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chatter_takes_no_benchmark_along() {
        assert_eq!(without_chatter("\ngemm\n1024\ngemm\n", "\ngemm\n"), ["1024", "gemm"]);
    }
}
