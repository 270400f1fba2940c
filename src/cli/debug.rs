//! `debug`: a run that is planned for one test, into a folder that is thrown away.

use std::cell::{Cell, OnceCell};
use std::ffi::OsString;
use std::time::Duration;

use super::evidence::DEFAULT_RESULTS;
use super::selection::{self, Selectors};
use super::source::{CommandLine, SourceFlags};
use super::{progress, terminal};
use crate::device::choose_runner;
use crate::error::{Error, Result, nearest};
use crate::input::Variables;
use crate::journal::{Event, Journal, Results};
use crate::ledger::Ledger;
use crate::model::{Glob, History, NodeKind, ShardId, Verdict, holds_an_address, some_of};
use crate::plan::{self, Plan};
use crate::process::{self, CTRL_C, Command, Exit, find_tool};
use crate::project::Project;
use crate::report::plain;
use crate::run::{Foreground, Options, Sequence, Step, Stop, Wanted};
use crate::select::RerunTest;

const OUTPUT_LINES: usize = 15;
const MOST_NAMED: usize = 5;
/// How their names begin, and the flag that ends their own arguments.
const DEBUGGERS: [(&str, &str); 4] =
    [("gdb", "--args"), ("rocgdb", "--args"), ("cuda-gdb", "--args"), ("lldb", "--")];

/// Run one test on the terminal, with all that it needs and no time limit, and record nothing
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  wavegate debug Saxpy.Ramp --wrapper gdb

Exit status: 0 if its process exits 0, and 1 if not; 2 if there is no such test; 3 if it cannot start.")]
pub struct Args {
    /// The test's name as a report gives it, or a pytest id up to its function or class
    #[arg(value_name = "NAME")]
    test: String,
    /// The runner whose settings it gets [default: the one that fits this machine]
    #[arg(long)]
    runner: Option<Glob>,
    /// Look for it only in this suite
    #[arg(long)]
    suite: Option<Glob>,
    /// Its binary, where several have a test of that name
    #[arg(long)]
    binary: Option<String>,
    /// Its variant, where it has several
    #[arg(long)]
    variant: Option<String>,
    /// The tier whose settings it gets
    #[arg(long)]
    tier: Option<String>,
    /// Look for it among the disabled tests
    #[arg(long)]
    disabled: bool,
    /// Give it every GPU, as a run does after it has skipped with one
    #[arg(long)]
    all_gpus: bool,
    /// More arguments for the test
    #[arg(last = true)]
    args: Vec<OsString>,
    #[command(flatten)]
    source: SourceFlags,
}

impl Args {
    pub async fn execute(mut self) -> Result<Verdict> {
        process::prepare();
        // It is for the one test, and not for the fixtures too.
        let wrapper = self.source.wrapper.take_if(|CommandLine(words)| !words.is_empty());
        let project = self.source.project()?;
        let variables = Variables::new(&project.config.dir);
        let foreground = Foreground {
            wanted: Wanted {
                name: lasting_part(&self.test, &project).to_owned(),
                binary: self.binary.clone(),
                variant: self.variant.clone(),
            },
            wrapper: wrapper.map(|words| wrapper_of(words, &variables)).transpose()?,
            args: self.args.clone(),
            announce: |line| terminal::say(&format!("starting {}", plain::line(line, 2000))),
            has_all_gpus: self.all_gpus,
            is_running: Cell::new(false),
            chosen: OnceCell::new(),
            exit: OnceCell::new(),
        };
        let runners = Vec::from_iter(&project.config.runners);
        let chosen = choose_runner(&runners, self.runner.as_slice(), &variables).await?;
        let seed = seed_of_the_last_run(&foreground.wanted);
        let plan_of =
            |suites| self.plan(&project, &runners[chosen].name, suites, &foreground.wanted, seed);

        let stop = &Stop::default();
        let mut journals = Vec::new();
        let search = async {
            for suites in rounds(&plan_of(Vec::from_iter(self.suite.clone()))?) {
                journals.extend(run(&plan_of(suites)?, &foreground, stop).await?);
                if foreground.chosen.get().is_some() {
                    break;
                }
            }
            Ok(())
        };
        let is_the_tests = |signal: &str| signal == CTRL_C && foreground.is_running.get();
        stop.guard_unless(is_the_tests, None, search).await?;
        self.conclude(&foreground, &journals, stop)
    }

    fn plan(
        &self,
        project: &Project,
        runner: &str,
        suites: Vec<Glob>,
        wanted: &Wanted,
        seed: Option<u32>,
    ) -> Result<Plan> {
        let selectors = Selectors {
            runner: vec![Glob::new(runner)],
            suite: suites,
            tier: self.tier.clone(),
            shards: Some(1),
            audit: self.disabled.then_some(1),
            allow_empty: true,
            ..Selectors::default()
        };
        let name = &*wanted.name;
        let in_each_suite = project.config.suites.iter().map(|suite| {
            let is_a_function = name.contains("::") && (suite.kind.function_of)(name) == Some(name);
            let kind = if is_a_function { NodeKind::Container } else { NodeKind::Case };
            RerunTest { kind, ..RerunTest::container(&suite.name, name) }
        });
        let options = plan::Options {
            rerun: Some(in_each_suite.collect()),
            // Every test then has a process and a GPU to itself, and no excuse.
            repeat: Some(1),
            seed,
            ..selectors.options(project)?
        };
        selection::plan(project, options, &History::default())
    }

    fn conclude(
        &self,
        foreground: &Foreground,
        journals: &[Journal],
        stop: &Stop,
    ) -> Result<Verdict> {
        let name = &foreground.wanted.name;
        let unstarted = |why: &str| Error::infrastructure(format!("{name} did not start: {why}"));
        match (foreground.exit.get(), stop.reason()) {
            (Some(Ok(exit)), _) => {
                let what = if foreground.wrapper.is_some() { "wrapper" } else { "process" };
                terminal::say(&format!("the {what} {exit}"));
                Ok(if *exit == Exit::SUCCESS { Verdict::Passed } else { Verdict::Failed })
            }
            (Some(Err(why)), _) => Err(unstarted(why)),
            (None, Some(reason)) => Err(unstarted(&reason)),
            (None, None) if foreground.chosen.get().is_some() => {
                Err(unstarted("something that it needs went wrong, as is said above"))
            }
            (None, None) if journals.iter().any(|journal| journal.troubles().next().is_some()) => {
                Err(unstarted("it was not found, perhaps for what is said above"))
            }
            (None, None) => Err(Error::input(format!("no test that runs here is named {name}"))
                .help(self.advice_on(name, journals))),
        }
    }

    fn advice_on(&self, name: &str, journals: &[Journal]) -> String {
        let lists = journals.iter().flat_map(|journal| journal.session.lists.values());
        let tests = Vec::from_iter(lists.flat_map(|list| &list.listings).flat_map(|it| &it.tests));
        let listed = tests.iter().map(|test| &*test.name);
        let longer = Vec::from_iter(listed.clone().filter(|other| other.contains(name)));
        let exact = tests.iter().find(|test| test.name == name);
        if self.disabled {
            "--disabled finds only a test that a manifest or the config disables".to_owned()
        } else if exact.is_some_and(|test| test.hidden) {
            "its binary hides or disables it, so only the binary itself can run it".to_owned()
        } else if exact.is_some() {
            "`wavegate explain` says why it does not run; if it is disabled, pass --disabled"
                .to_owned()
        } else if !longer.is_empty() {
            format!("did you mean {}?", some_of(&longer, MOST_NAMED))
        } else if let Some(nearest) = nearest(name, listed) {
            format!("did you mean {nearest}?")
        } else {
            "`wavegate list --filter NAME` has the cases of a file or an entry; \
             for a disabled test, pass --disabled"
                .to_owned()
        }
    }
}

/// A test must be given the data that it failed on.
fn seed_of_the_last_run(wanted: &Wanted) -> Option<u32> {
    let results = &Results::find(&[DEFAULT_RESULTS.into()], None, None).ok()?;
    let plan = results.plan.as_ref().ok()?;
    let ledger = Ledger::of_results(results);
    Some(ledger.seed_of_a_failure(plan, |row| wanted.has_the_name_of(&row.name)))
}

/// The suites to look in, by turns. A set-up may take minutes, so each comes only if it must.
fn rounds(plan: &Plan) -> Vec<Vec<Glob>> {
    let mut rounds = vec![Vec::new()];
    for suite in plan.suites() {
        if suite.settings.setup().is_empty() {
            rounds[0].push(Glob::new(&suite.name));
        } else {
            rounds.push(vec![Glob::new(&suite.name)]);
        }
    }
    rounds.retain(|suites| !suites.is_empty());
    rounds
}

/// The function of an instance whose name holds an address, which is another by now.
fn lasting_part<'n>(name: &'n str, project: &Project) -> &'n str {
    let function = project.config.suites.iter().find_map(|suite| (suite.kind.function_of)(name));
    if holds_an_address(name) { function.unwrap_or(name) } else { name }
}

fn wrapper_of(CommandLine(words): CommandLine, variables: &Variables) -> Result<Command> {
    let name = &words[0];
    let program = find_tool(name, variables).ok_or_else(|| {
        Error::input(format!("the wrapper `{name}` is missing, or is not executable"))
    })?;
    let file = program.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let mut command = Command::new(program).args(&words[1..]);
    if let Some((_, flag)) = DEBUGGERS.into_iter().find(|(name, _)| file.starts_with(name)) {
        if !command.has_flag(flag) {
            command = command.arg(flag);
        }
        // GoogleTest would unwind the stack before the debugger could show it.
        command = command.env("GTEST_CATCH_EXCEPTIONS", "0");
    }
    Ok(command)
}

/// Job by job, until one has the test.
async fn run(plan: &Plan, foreground: &Foreground, stop: &Stop) -> Result<Vec<Journal>> {
    let out = process::scratch_folder().map_err(|why| Error::infrastructure(why.to_string()))?;
    let options = &Options {
        out: out.path().to_owned(),
        config_dir: plan.config_dir().to_owned(),
        jobs: Some(1),
        blame_time: Duration::ZERO,
        foreground: Some(foreground),
        ..Options::default()
    };
    let history = &History::default();
    let observer = |_: &ShardId| |event: &Event| show(event, &foreground.wanted);
    let mut journals = Vec::new();
    for job in &plan.jobs {
        let steps = plan.shards_of_job(job).map(|shard| Step { job, shard: &shard.id }).collect();
        let sequence = Sequence { plan, steps, history, options, stop };
        journals.extend(sequence.run(observer, |_| true).await?);
        if foreground.chosen.get().is_some() {
            break;
        }
    }
    Ok(journals)
}

/// What comes before and after the test. No log outlasts the command, so a failure has its output.
fn show(event: &Event, wanted: &Wanted) {
    let say_the_end = |text: &Option<String>| {
        let end = plain::last_lines(text.as_deref().unwrap_or_default(), OUTPUT_LINES);
        end.lines().for_each(|line| terminal::say(&format!("  │ {line}")));
    };
    match event {
        Event::SettingUp { suite, command } => {
            terminal::say(&format!("setting up {suite}: {}", plain::line(command, 300)));
        }
        Event::Trouble(trouble) => {
            terminal::warn(&trouble.message);
            say_the_end(&trouble.output);
        }
        Event::Attempt(attempt) if !wanted.has_the_name_of(&attempt.name) => {
            terminal::say(&progress::describe(attempt, ""));
            if let Some(detail) = attempt.detail.as_ref().filter(|_| !attempt.outcome.went_well()) {
                say_the_end(&detail.message);
                say_the_end(&detail.output);
            }
        }
        _ => {}
    }
}
