use serde::Serialize;

use super::source::Source;
use super::{Format, terminal};
use crate::device::Machine;
use crate::error::Result;
use crate::input::Variables;
use crate::model::{Device, History, Status, Verdict, counted};
use crate::plan::{self, Options, RunnerPlan};
use crate::report::plain;
use crate::report::text::{BOLD, style};
use crate::run::{self, Suite};

/// Check this machine against a runner: GPUs, binaries, libraries and profilers
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate doctor --runner amd_linux")]
pub struct Args {
    /// Only these runners [default: all, of which one must be ready]
    #[arg(long, value_delimiter = ',')]
    runner: Vec<String>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    source: Source,
}

#[derive(Serialize)]
struct Examination {
    runner: String,
    ready: bool,
    devices: Vec<Device>,
    checks: Vec<Check>,
}

#[derive(Serialize)]
struct Check {
    subject: String,
    ok: bool,
    message: String,
}

impl Args {
    pub async fn execute(self) -> Result<Verdict> {
        crate::process::prepare();
        let inputs = self.source.inputs()?;
        let options = Options { runners: self.runner.clone(), ..Options::default() };
        options.check(&inputs)?;
        let variables = Variables::new(&inputs.config.dir);
        let mut all = Vec::new();
        for planned in &plan::draft(&inputs, &options, &History::default()).runners {
            all.push(examine(planned, &variables, !self.runner.is_empty()).await?);
        }
        match self.format {
            Format::Json => terminal::print_object(serde_json::json!({ "runners": all })),
            Format::Text => {
                terminal::print(&all.iter().map(describe).collect::<Vec<_>>().join("\n"))
            }
        }?;
        let ready = all.iter().filter(|examination| examination.ready).count();
        Ok(if ready >= self.runner.len().max(1) { Verdict::Passed } else { Verdict::Incomplete })
    }
}

/// Unless `thorough`, it stops at a machine that does not fit.
async fn examine(
    planned: &RunnerPlan,
    variables: &Variables,
    thorough: bool,
) -> Result<Examination> {
    let runner = &planned.runner;
    let mut checks = Vec::new();
    let mut check = |subject: &str, result: Result<String, String>| {
        let ok = result.is_ok();
        let (Ok(message) | Err(message)) = result;
        checks.push(Check { subject: subject.to_owned(), ok, message });
    };
    let machine = Machine::inspect(runner, variables).await.map_err(|error| error.to_string());
    let devices = machine.as_ref().map(Machine::devices).unwrap_or_default();
    let shortfall = machine.as_ref().map_or_else(|why| Some(why.clone()), Machine::shortfall);
    let fits = shortfall.is_none();
    check("machine", shortfall.map_or(Ok(Device::describe_all(&devices)), Err));
    if let Some(machine) = machine.ok().filter(|machine| fits && machine.can_probe()) {
        for device in (0..devices.len().max(1)).map(|index| devices.get(index)) {
            let subject = device.map_or("health".to_owned(), |device| format!("GPU {}", device.id));
            check(&subject, machine.probe(device).await.map(|()| "healthy".to_owned()));
        }
    }

    let scratch = run::scratch()?;
    for plan in planned.suites.iter().filter(|_| fits || thorough) {
        let subject = format!("suite {}", plan.name);
        let suite = match Suite::resolve(plan, runner, &devices, variables.clone()) {
            Ok(suite) => suite,
            Err(error) => {
                check(&subject, Err(error.to_string()));
                continue;
            }
        };
        // Listing loads a binary's libraries, so a missing one is named here.
        for binary in suite.list(scratch.path(), |command| command).await {
            let found = |it: &crate::journal::Listing| {
                format!("{} has {}", it.binary, counted(it.tests.len(), "test"))
            };
            check(&subject, binary.map(|binary| found(&binary.listing)));
        }
        suite.missing_programs().into_iter().for_each(|missing| check(&subject, Err(missing)));
        if let Some(profiler) = suite.settings.profile.tool.and_then(crate::profile::program) {
            check(
                &subject,
                suite.missing_profiler().map_or(Ok(format!("{profiler} is installed")), Err),
            );
        }
    }
    Ok(Examination {
        runner: runner.name.clone(),
        ready: checks.iter().all(|it| it.ok),
        devices,
        checks,
    })
}

fn describe(examination: &Examination) -> String {
    let line = |check: &Check| {
        let (word, style) = if check.ok {
            ("ok", style(Status::Passed))
        } else {
            ("not ok", style(Status::Failed))
        };
        format!(
            "  {style}{word:6}{style:#}  {}: {}\n",
            check.subject,
            plain::line(&check.message, 2000)
        )
    };
    let state = if examination.ready { "ready" } else { "not ready" };
    format!(
        "{BOLD}{}: {state}{BOLD:#}\n{}",
        examination.runner,
        String::from_iter(examination.checks.iter().map(line))
    )
}
