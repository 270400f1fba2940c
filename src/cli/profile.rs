use std::path::PathBuf;

use super::terminal::{self, Format};
use crate::error::{Error, Result};
use crate::model::{Percent, Time, Verdict, counted, portable};
use crate::profile::{self, Checker, Comparison, GpuCategory, Kernel, Rules, Summary};
use crate::report::figures::nanoseconds;
use crate::report::plain;
use crate::report::text::{self, table};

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
            Self::Summary { paths, format } => {
                let files = files(&paths)?;
                let (summary, errors) = profile::summarize(&files);
                match format {
                    _ if errors.len() == files.len() => {}
                    Format::Json => terminal::print_object(&summary)?,
                    Format::Text => terminal::print(&describe(&summary))?,
                }
                raise(errors).map(|()| Verdict::Passed)
            }
            Self::Check { paths, rules, gpu_category_to_skip, unavailable, time_limit, format } => {
                let time_limit = time_limit.map_or(Checker::TIME_LIMIT, |time| time.0);
                let rules = Rules::read(&rules)?;
                check(
                    &Checker { rules, categories: gpu_category_to_skip, unavailable, time_limit },
                    &paths,
                    format,
                )
            }
            Self::Compare { base, head, threshold, format } => {
                let read = |path| {
                    let (summary, errors) = profile::summarize(&files(&[path])?);
                    raise(errors).map(|()| summary)
                };
                let comparison = profile::compare(&read(base)?, &read(head)?);
                match format {
                    Format::Json => terminal::print_object(&comparison),
                    Format::Text => terminal::print(&contrast(&comparison, threshold.fraction())),
                }
                .map(|()| Verdict::Passed)
            }
        }
    }
}

fn files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    match paths.iter().find(|&path| profile::files(std::slice::from_ref(path)).is_empty()) {
        Some(folder) => Err(Error::input(format!("{} holds no profile", portable(folder)))
            .help("profiles are .db, .sqlite and .csv files; export an .nsys-rep with `nsys export --type sqlite`")),
        None => Ok(profile::files(paths)),
    }
}

/// Shows every error, once what could be read has been printed.
fn raise(mut errors: Vec<Error>) -> Result<()> {
    let last = errors.pop();
    errors.iter().for_each(terminal::error);
    last.map_or(Ok(()), Err)
}

fn describe(summary: &Summary) -> String {
    let time = |total: u64| nanoseconds(total as f64);
    let or_dash = |value: Option<u64>| value.map_or("-".to_owned(), |it| it.to_string());
    let times = summary.kernels.iter().map(|it| {
        let spread = format!("± {}", nanoseconds(it.stddev_ns));
        let share = format!("{:.1}%", it.share * 100.0);
        vec![
            it.name.clone(),
            it.calls.to_string(),
            time(it.total_ns),
            nanoseconds(it.mean_ns),
            spread,
            share,
        ]
    });
    let resources = summary.kernels.iter().map(|it| {
        let resources = [it.vector_registers, it.scalar_registers, it.lds_bytes, it.scratch_bytes];
        [it.name.clone(), launches(it)].into_iter().chain(resources.map(or_dash)).collect()
    });
    let copies = summary.copies.directions.iter().map(|(direction, it)| {
        let direction = direction.to_lowercase().replace('_', " ");
        vec![direction, it.count.to_string(), time(it.total_ns), or_dash(it.bytes)]
    });

    let mut parts = Vec::new();
    if !summary.kernels.is_empty() {
        parts.push(table(&["kernel", "calls", "total", "mean", "spread", "share"], 1, times));
        parts.push(table(
            &["kernel", "grid / workgroup", "VGPR", "SGPR", "LDS", "scratch"],
            2,
            resources,
        ));
    }
    if summary.copies.total.count > 0 {
        parts.push(table(&["copies", "count", "total", "bytes"], 1, copies));
    }
    parts.extend(text::list("Machine", summary.machines.iter().map(ToString::to_string)));
    let dispatches = counted(summary.dispatches as usize, "dispatch");
    parts.push(match summary.kernels.len() {
        0 => "no kernel dispatches\n".to_owned(),
        kernels => format!(
            "{dispatches} of {} in {}\n",
            counted(kernels, "kernel"),
            time(summary.total_ns)
        ),
    });
    parts.join("\n\n")
}

fn launches(kernel: &Kernel) -> String {
    let size = |[x, y, z]: [u64; 3]| format!("{x}×{y}×{z}");
    let Some(first) = kernel.launches.first() else { return "-".to_owned() };
    let more = if kernel.launches.len() > 1 { ", …" } else { "" };
    format!("{} / {}{more}", size(first.grid), size(first.workgroup))
}

fn check(checker: &Checker, paths: &[PathBuf], format: Format) -> Result<Verdict> {
    let (mut checks, mut errors) = (Vec::new(), Vec::new());
    for result in checker.check(&files(paths)?) {
        result.map_or_else(|error| errors.push(error), |checked| checks.push(checked));
    }
    let failed_checks: usize = checks.iter().map(|checked| checked.failures.len()).sum();
    let verdict = match failed_checks {
        0 if errors.is_empty() => Verdict::Passed,
        0 => Verdict::Incomplete,
        _ => Verdict::Failed,
    };
    if format == Format::Json {
        let all = serde_json::json!({ "verdict": verdict, "failed_checks": failed_checks, "files": checks });
        terminal::print_object(all)?;
    }
    for checked in checks.iter().filter(|_| format == Format::Text) {
        let failures = checked.failures.iter().map(|failure| format!("broken: {failure}\n\n"));
        let (file, passed, skipped) = (&checked.file, checked.passed, checked.skipped);
        let total =
            format!("{file}: {} broken, {passed} held, {skipped} skipped", checked.failures.len());
        terminal::print(&(plain::block(&String::from_iter(failures.chain([total]))) + "\n"))?;
    }
    raise(errors).map(|()| verdict)
}

fn contrast(comparison: &Comparison, threshold: f64) -> String {
    let mean = |kernel: &Option<Kernel>| {
        kernel.as_ref().map_or("-".to_owned(), |it| nanoseconds(it.mean_ns))
    };
    let rows = comparison.kernels.iter().map(|kernel| {
        let word = match kernel.change {
            Some(change) if change > threshold => Some("slower"),
            Some(change) if change < -threshold => Some("faster"),
            _ => Some(kernel.presence).filter(|&presence| presence != "kept"),
        };
        let remarks: Vec<_> =
            word.into_iter().chain(kernel.differences.iter().map(String::as_str)).collect();
        let change =
            kernel.change.map_or("-".to_owned(), |change| format!("{:+.1}%", change * 100.0));
        vec![
            kernel.name.clone(),
            remarks.join(", "),
            mean(&kernel.base),
            mean(&kernel.head),
            change,
        ]
    });
    let parts = [
        Some(match comparison.kernels.is_empty() {
            true => "neither profile has a kernel dispatch".to_owned(),
            false => table(&["kernel", "", "base mean", "head mean", "change"], 2, rows),
        }),
        text::list(
            "Times are not compared, as the hardware differs",
            comparison.obstacles.iter().cloned(),
        ),
        text::list("The machines differ a little", comparison.caveats.iter().cloned()),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join("\n\n") + "\n"
}
