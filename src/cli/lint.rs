use super::source::Source;
use super::terminal;
use crate::device::host_os;
use crate::error::Result;
use crate::github::{in_actions, runner};
use crate::input::Variables;
use crate::lint;
use crate::model::{Finding, History, Kind, Severity, Verdict, counted};
use crate::plan::{self, Inputs, Options};
use crate::report::plain;
use crate::run::Suite;

/// Find mistakes in the manifests
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate lint --manifests manifests/hip")]
pub struct Args {
    /// [default: github in Actions, else text]
    #[arg(long, value_enum)]
    format: Option<Format>,
    /// List each disabled entry that gives no reason
    #[arg(long)]
    reasons: bool,
    #[command(flatten)]
    source: Source,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Text,
    Json,
    /// Annotations for Actions
    Github,
}

impl Args {
    pub async fn execute(self) -> Result<Verdict> {
        let findings = findings(&Inputs::load(self.source.config()?)?, self.reasons).await;
        print(
            &findings,
            self.format.unwrap_or(if in_actions() { Format::Github } else { Format::Text }),
        )
    }
}

/// Everything, including what the binaries show of each suite that is built on this machine.
pub async fn findings(inputs: &Inputs, each_unexplained: bool) -> Vec<Finding> {
    let mut findings = lint::lint(inputs, each_unexplained);
    let plan = plan::draft(inputs, &Options::default(), &History::default());
    for suite in inputs.config.suites.iter().filter(|suite| suite.kind != Kind::Command) {
        let local = plan.runners.iter().filter(|it| host_os().counts_as(it.runner.platform.os));
        let mut plans = local.filter_map(|it| {
            Some((&it.runner, it.suites.iter().find(|it| it.name == suite.name)?))
        });
        let Some((runner, planned)) = plans.next().filter(|(_, it)| it.settings.binaries.is_some())
        else {
            continue;
        };
        match Suite::look(planned, runner, Variables::new(&inputs.config.dir)).await {
            Ok(listings) => {
                let listings: Vec<_> = listings.iter().map(AsRef::as_ref).collect();
                findings.extend(lint::against_listing(
                    inputs.catalog(suite, runner),
                    &suite.on(runner),
                    &listings,
                ));
            }
            Err(why) => {
                let line =
                    format!("suite {} is not checked against its binaries: {why}", suite.name);
                terminal::say(&plain::line(&line, 500));
            }
        }
    }
    findings.sort();
    findings.dedup();
    findings
}

pub fn print(findings: &[Finding], format: Format) -> Result<Verdict> {
    let errors = findings.iter().filter(|finding| finding.severity == Severity::Error).count();
    let level =
        |finding: &Finding| if finding.severity == Severity::Error { "error" } else { "warning" };
    let total =
        format!("{}, {}\n", counted(errors, "error"), counted(findings.len() - errors, "warning"));
    match format {
        Format::Json => terminal::print_object(serde_json::json!({ "findings": findings })),
        Format::Text => {
            let lines = findings.iter().map(|it| {
                let code = serde_json::json!(it.code);
                let (code, text) = (code.as_str().unwrap_or_default(), it.to_string());
                format!("{}: {} [{code}]\n", level(it), plain::line(&text, 2000))
            });
            terminal::print(&String::from_iter(lines.chain([total])))
        }
        Format::Github => {
            let lines = findings
                .iter()
                .map(|it| runner::annotation(level(it), it.location.as_ref(), &it.message));
            terminal::print_verbatim(&String::from_iter(lines.chain([total])))
        }
    }?;
    Ok(if errors == 0 { Verdict::Passed } else { Verdict::Failed })
}
