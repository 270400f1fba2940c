use super::source::SourceFlags;
use super::terminal::{self, Format};
use crate::diff::{self, Change};
use crate::error::Result;
use crate::report::text;

/// Show what a change does to coverage and to the gate on each runner
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate diff --base origin/main")]
pub struct Args {
    /// A git revision, or a folder that holds the other version
    #[arg(long, value_name = "REV|DIR")]
    base: String,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    source: SourceFlags,
}

impl Args {
    pub fn execute(self) -> Result<()> {
        let source = self.source.source();
        let changes = diff::changes(&source, &source.project()?, &self.base)?;
        match self.format {
            Format::Json => terminal::print_object(serde_json::json!({ "changes": changes })),
            Format::Text => terminal::print(&describe(&changes)),
        }
    }
}

pub fn describe(changes: &[Change]) -> String {
    if changes.is_empty() {
        return "coverage and the gate are the same on every runner\n".to_owned();
    }
    let mut lists = Vec::new();
    for alike in changes.chunk_by(|a, b| a.runner == b.runner && a.change == b.change) {
        let title = format!("{} on {}", alike[0].change.describe(alike.len()), alike[0].runner);
        lists.extend(text::list(&title, alike.iter().map(line)));
    }
    lists.join("\n\n") + "\n"
}

fn line(Change { name, suite, location, detail, .. }: &Change) -> String {
    let mut line = match location {
        Some(location) => format!("{name} ({suite}, {location})"),
        None => format!("{name} ({suite})"),
    };
    if let Some(detail) = detail {
        line += &format!(": {detail}");
    }
    line
}
