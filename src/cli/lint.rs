use super::source::SourceFlags;
use super::terminal;
use crate::error::Result;
use crate::github::{in_actions, runner};
use crate::lint::{Lint, Unexplained};
use crate::model::{Finding, Severity, Verdict, counted};
use crate::report::plain;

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
    source: SourceFlags,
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
        let unexplained = if self.reasons { Unexplained::Listed } else { Unexplained::Counted };
        let lint = Lint::of(&self.source.source().project()?, unexplained).await;
        let default_format = if in_actions() { Format::Github } else { Format::Text };
        print(&lint, self.format.unwrap_or(default_format))?;
        Ok(lint.verdict())
    }
}

pub fn print(lint: &Lint, format: Format) -> Result<()> {
    for line in &lint.unchecked {
        terminal::say(&plain::line(line, 500));
    }
    let errors = counted(lint.count(Severity::Error), "error");
    let total = format!("{errors}, {}\n", counted(lint.count(Severity::Warning), "warning"));
    let lines =
        |line: fn(&Finding) -> String| String::from_iter(lint.findings.iter().map(line)) + &total;
    match format {
        Format::Json => terminal::print_object(serde_json::json!({ "findings": lint.findings })),
        Format::Text => terminal::print(&lines(text_line)),
        Format::Github => terminal::print_verbatim(&lines(annotation)),
    }
}

fn text_line(finding: &Finding) -> String {
    let severity = finding.severity.word();
    let text = plain::line(&finding.to_string(), 2000);
    let code = serde_json::json!(finding.code);
    format!("{severity}: {text} [{}]\n", code.as_str().unwrap_or_default())
}

fn annotation(finding: &Finding) -> String {
    runner::annotation(finding.severity.word(), finding.location.as_ref(), &finding.text())
}
