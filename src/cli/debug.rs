//! `debug`: a run that is planned for one test, into a folder that is thrown away.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::time::Duration;

use super::selection::{self, Selectors};
use super::source::{CommandLine, SourceFlags};
use super::{progress, terminal};
use crate::device::choose_runner;
use crate::error::{Error, Result};
use crate::input::Variables;
use crate::journal::{Event, Journal};
use crate::model::{Glob, History, NodeKind, ShardId, Verdict, lasting_name};
use crate::plan::{self, Plan};
use crate::process::{self, Command, Exit, find_tool};
use crate::project::Project;
use crate::report::plain;
use crate::run::{Foreground, Options, Sequence, Step, Stop, Wanted, flag_before_the_program};
use crate::select::RerunTest;

const OUTPUT_LINES: usize = 15;

/// Run one test on the terminal, with all that it needs and no time limit, and record nothing
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  wavegate debug Saxpy.Ramp --wrapper gdb

Exit status: 0 if its process exits 0, and 1 if not; 2 if there is no such test; 3 if it cannot start.")]
pub struct Args {
    /// The test's name as a report gives it, or a pytest function's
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
        let wrapper = self.source.wrapper.take();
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
            chosen: OnceCell::new(),
            exit: OnceCell::new(),
        };
        let plan = self.plan(&project, &foreground.wanted, &variables).await?;
        let stop = Stop::default();
        let journals = stop.guard(None, run(&plan, &foreground, &stop)).await?;
        conclude(&foreground, &journals, &stop)
    }

    async fn plan(
        &self,
        project: &Project,
        wanted: &Wanted,
        variables: &Variables,
    ) -> Result<Plan> {
        let runners = Vec::from_iter(&project.config.runners);
        let chosen = choose_runner(&runners, self.runner.as_slice(), variables).await?;
        let selectors = Selectors {
            runner: vec![Glob::new(&runners[chosen].name)],
            suite: Vec::from_iter(self.suite.clone()),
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
            ..selectors.options(project)?
        };
        selection::plan(project, options, &History::default())
    }
}

/// The function of an instance whose name holds an address, which is another by now.
fn lasting_part<'n>(name: &'n str, project: &Project) -> &'n str {
    let function = project.config.suites.iter().find_map(|suite| (suite.kind.function_of)(name));
    if lasting_name(name) == name { name } else { function.unwrap_or(name) }
}

fn wrapper_of(CommandLine(mut words): CommandLine, variables: &Variables) -> Result<Command> {
    let name = words.first().cloned().unwrap_or_default();
    let program = find_tool(&name, variables).ok_or_else(|| {
        Error::input(format!("the wrapper `{name}` is missing, or is not executable"))
    })?;
    if let Some(flag) = flag_before_the_program(&name)
        && !words.iter().any(|word| word == flag)
    {
        words.push(flag.to_owned());
    }
    Ok(Command::new(program).args(&words[1..]))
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

fn conclude(foreground: &Foreground, journals: &[Journal], stop: &Stop) -> Result<Verdict> {
    let name = &foreground.wanted.name;
    let unstarted = |why: &str| Error::infrastructure(format!("{name} did not start: {why}"));
    match (foreground.exit.get(), stop.reason()) {
        (Some(Ok(exit)), _) => {
            terminal::say(&format!("the process {exit}"));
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
        (None, None) => Err(Error::input(format!("no test that runs here is named {name}")).help(
            "`wavegate list` has the names, and `wavegate explain NAME` says why one does not run; \
             for a disabled test, pass --disabled",
        )),
    }
}
