use std::path::PathBuf;

use super::terminal::{self, Format};
use crate::error::{Error, Result};
use crate::model::{Percent, Time, Verdict};
use crate::profile::{self, Checker, GpuCategory, Reading, Rules, Summary};
use crate::report;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Show time per kernel, copies and the machine
    #[command(
        after_help = "Example:\n  wavegate profile summary kernel_trace.csv memory_copy_trace.csv"
    )]
    Summary {
        /// rocpd databases, CSV traces, nsys SQLite exports, sysinfo.csv, or folders of them
        #[arg(value_name = "FILE", required = true)]
        paths: Vec<PathBuf>,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Validate profiles against rocpd rule files
    #[command(after_help = "Example:\n  wavegate profile check results.db --rules transpose.json")]
    Check {
        /// Each database is checked by itself, and the CSV traces together
        #[arg(value_name = "DB", required = true)]
        paths: Vec<PathBuf>,
        /// A rule file; give the flag again for more
        #[arg(long, value_name = "FILE", required = true)]
        rules: Vec<PathBuf>,
        /// Skip the queries that are marked for this kind of GPU
        #[arg(long, value_name = "CATEGORY", value_enum, value_delimiter = ',')]
        gpu_category_to_skip: Vec<GpuCategory>,
        /// Skip the queries that require this metric
        #[arg(long, value_name = "METRIC", value_delimiter = ',')]
        unavailable: Vec<String>,
        /// How long a query may take [default: 30s]
        #[arg(long, value_name = "TIME")]
        time_limit: Option<Time>,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
    /// Show the change in each kernel between two profiles
    #[command(after_help = "Example:\n  wavegate profile compare before.db after.db")]
    Compare {
        /// A file or a folder
        base: PathBuf,
        /// A file or a folder
        head: PathBuf,
        /// The change in mean time that is called slower or faster
        #[arg(long, default_value = "10%")]
        threshold: Percent,
        #[arg(long, value_enum, default_value_t)]
        format: Format,
    },
}

impl Command {
    pub fn execute(self) -> Result<Verdict> {
        match self {
            Self::Summary { paths, format } => summarize(&paths, format),
            Self::Check { paths, rules, gpu_category_to_skip, unavailable, time_limit, format } => {
                let checker = Checker {
                    rules: Rules::read(&rules)?,
                    categories: gpu_category_to_skip,
                    unavailable,
                    time_limit: time_limit.map_or(Checker::TIME_LIMIT, |time| time.0),
                };
                check(&checker, &paths, format)
            }
            Self::Compare { base, head, threshold, format } => {
                compare(base, head, threshold, format)
            }
        }
    }
}

fn summarize(paths: &[PathBuf], format: Format) -> Result<Verdict> {
    let files = profile::required_files(paths)?;
    let Reading { summary, errors } = profile::summarize(&files);
    let any_was_read = errors.len() < files.len();
    if any_was_read {
        match format {
            Format::Json => terminal::print_object(&summary)?,
            Format::Text => terminal::print(&report::profile::summary(&summary))?,
        }
    }
    raise(errors)?;
    Ok(Verdict::Passed)
}

fn check(checker: &Checker, paths: &[PathBuf], format: Format) -> Result<Verdict> {
    let checks = checker.check(&profile::required_files(paths)?);
    let verdict = checks.verdict();
    match format {
        Format::Json => terminal::print_object(serde_json::json!({
            "verdict": verdict,
            "failed_checks": checks.failure_count(),
            "files": checks.files,
        }))?,
        Format::Text => {
            for checked in &checks.files {
                terminal::print(&report::profile::checked(checked))?;
            }
        }
    }
    raise(checks.errors)?;
    Ok(verdict)
}

fn compare(base: PathBuf, head: PathBuf, threshold: Percent, format: Format) -> Result<Verdict> {
    let comparison = profile::compare(&read_whole(base)?, &read_whole(head)?);
    match format {
        Format::Json => terminal::print_object(&comparison)?,
        Format::Text => terminal::print(&report::profile::comparison(&comparison, threshold))?,
    }
    Ok(Verdict::Passed)
}

fn read_whole(path: PathBuf) -> Result<Summary> {
    let Reading { summary, errors } = profile::summarize(&profile::required_files(&[path])?);
    raise(errors)?;
    Ok(summary)
}

/// Shows every error but the last, and returns that one for the caller to show.
fn raise(mut errors: Vec<Error>) -> Result<()> {
    let Some(last) = errors.pop() else { return Ok(()) };
    for error in &errors {
        terminal::error(error);
    }
    Err(last)
}
