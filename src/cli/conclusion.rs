//! How `run`, `report` and `publish` end: with a ledger printed, and its outputs set.

use super::terminal;
use crate::error::Result;
use crate::github::runner;
use crate::ledger::Ledger;
use crate::model::{Status, Verdict};
use crate::report::markdown::{Markdown, NoLinks};
use crate::report::{html, junit, text};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum ReportFormat {
    #[default]
    Text,
    Markdown,
    Json,
    Junit,
    Html,
}

pub fn conclude(ledger: &Ledger, format: ReportFormat) -> Result<Verdict> {
    let mut outputs = vec![("verdict", ledger.verdict.to_string())];
    outputs.push(("retry-can-help", ledger.calls_for_a_retry().to_string()));
    outputs
        .extend(Status::ALL.map(|status| (status.word(), ledger.counts.get(status).to_string())));
    runner::set_outputs(outputs)?;
    match format {
        ReportFormat::Text => terminal::print(&text::render(ledger))?,
        ReportFormat::Markdown => {
            let markdown = Markdown { ledger, review: None, links: &NoLinks };
            terminal::print(&markdown.render(runner::SUMMARY_LIMIT))?;
        }
        ReportFormat::Json => terminal::print_json(ledger)?,
        ReportFormat::Junit => terminal::print_with(|out| junit::write(ledger, out))?,
        ReportFormat::Html => terminal::print_verbatim(&html::render(ledger))?,
    }
    Ok(ledger.verdict)
}
