use super::source::SourceFlags;
use super::terminal::{self, Format};
use crate::doctor::{Check, Doctor, Examination};
use crate::error::Result;
use crate::model::{Glob, History, Status, Verdict};
use crate::plan::{self, Options};
use crate::process;
use crate::report::plain;
use crate::report::text::{BOLD, style};

/// Check this machine against a runner: GPUs, binaries, libraries and profilers
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate doctor --runner amd_linux")]
pub struct Args {
    /// Only these runners [default: all, of which one must be ready]
    #[arg(long, value_delimiter = ',')]
    runner: Vec<Glob>,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    source: SourceFlags,
}

impl Args {
    pub async fn execute(self) -> Result<Verdict> {
        process::prepare();
        let project = self.source.project()?;
        let options = Options { runners: self.runner.clone(), ..Options::default() };
        options.check(&project)?;
        let plan = plan::draft(&project, &options, &History::default());
        let doctor = Doctor { plan: &plan, wants_every_runner: !self.runner.is_empty() };
        let mut all = Vec::new();
        for planned in plan.runners() {
            all.push(doctor.examine(planned).await?);
        }
        match self.format {
            Format::Json => terminal::print_object(serde_json::json!({ "runners": all }))?,
            Format::Text => {
                terminal::print(&all.iter().map(describe).collect::<Vec<_>>().join("\n"))?
            }
        }
        Ok(doctor.verdict(&all))
    }
}

fn describe(examination: &Examination) -> String {
    let state = if examination.ready { "ready" } else { "not ready" };
    let mut text = format!("{BOLD}{}: {state}{BOLD:#}\n", examination.runner);
    for Check { subject, ok, message } in &examination.checks {
        let word = if *ok { "ok" } else { "not ok" };
        let style = style(if *ok { Status::Passed } else { Status::Failed });
        text += &format!("  {style}{word:6}{style:#}  {subject}: {}\n", plain::line(message, 2000));
    }
    text
}
