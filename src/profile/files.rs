//! Which files of a folder make up its profile. Profilers often record one dispatch in several.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::trace;

const TRACES: [&str; 2] = ["kernel_trace", "memory_copy_trace"];
/// How rocprof-compute's files begin. Each holds the dispatches of one run of the program.
const PASSES: [&str; 5] = ["pmc_perf", "results_", "timestamps", "sq_", "sqc_"];

/// The files named, and the profiles in the folders named, each once.
pub fn files(paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut seen = HashSet::new();
    let all = paths.iter().flat_map(|it| if it.is_dir() { within(it) } else { vec![it.clone()] });
    all.filter(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone()))).collect()
}

fn within(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter().flatten();
    let mut workloads = HashSet::new();
    let is_profile = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_database = name.ends_with(".db") || name.ends_with(".sqlite");
        if !path.is_file() || !is_database && !name.trim_end_matches(".gz").ends_with(".csv") {
            return false;
        }
        let sysinfo = path.with_file_name("sysinfo.csv");
        if PASSES.iter().any(|pass| name.starts_with(pass)) && sysinfo.is_file() {
            return (is_database || trace::is_readable(path)) && workloads.insert(sysinfo);
        }
        // A trace is known by its name too, so that a damaged one is reported.
        match TRACES.iter().any(|trace| name.contains(trace)) {
            _ if is_database => true,
            true => !has_database(path),
            false => !name.contains("counter_collection") && trace::is_readable(path),
        }
    };
    entries.map(walkdir::DirEntry::into_path).filter(is_profile).collect()
}

/// Whether rocprofv3 also wrote this trace as rocpd.
fn has_database(trace: &Path) -> bool {
    let name = trace.file_name().unwrap_or_default().to_string_lossy();
    let prefix = TRACES.iter().find_map(|kind| name.split_once(kind));
    prefix.is_some_and(|(prefix, _)| trace.with_file_name(format!("{prefix}results.db")).is_file())
}
