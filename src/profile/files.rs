//! Which files of a folder make up its profile. Profilers often record one dispatch in several.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::trace;
use crate::error::{Error, Result};
use crate::model::portable;

const TRACES: [&str; 2] = ["kernel_trace", "memory_copy_trace"];
/// How rocprof-compute's files begin. Each holds the dispatches of one run of the program.
const PASSES: [&str; 5] = ["pmc_perf", "results_", "timestamps", "sq_", "sqc_"];

/// The files named, and the profiles in the folders named, each once.
pub fn files(paths: &[PathBuf]) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            files.extend(profiles_in(path));
        } else {
            files.push(path.clone());
        }
    }
    let mut seen = HashSet::new();
    files.retain(|file| seen.insert(file.canonicalize().unwrap_or_else(|_| file.clone())));
    files
}

/// As `files`, for paths that a user gave: a folder without a profile is a mistake.
pub fn required_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    for path in paths {
        if path.is_dir() && profiles_in(path).is_empty() {
            return Err(Error::input(format!("{} holds no profile", portable(path))).help(
                "profiles are .db, .sqlite and .csv files; \
                 export an .nsys-rep with `nsys export --type sqlite`",
            ));
        }
    }
    Ok(files(paths))
}

fn profiles_in(folder: &Path) -> Vec<PathBuf> {
    let mut profiles = Vec::new();
    let mut workloads = HashSet::new();
    for entry in WalkDir::new(folder).sort_by_file_name().into_iter().flatten() {
        let path = entry.into_path();
        match role(&path) {
            Role::Profile => profiles.push(path),
            Role::Pass { sysinfo } => {
                let is_first_pass = workloads.insert(sysinfo);
                if is_first_pass {
                    profiles.push(path);
                }
            }
            Role::Ignored => {}
        }
    }
    profiles
}

enum Role {
    Profile,
    /// One of rocprof-compute's runs of the workload that `sysinfo` belongs to.
    Pass {
        sysinfo: PathBuf,
    },
    Ignored,
}

fn role(path: &Path) -> Role {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_database = name.ends_with(".db") || name.ends_with(".sqlite");
    let is_csv = name.trim_end_matches(".gz").ends_with(".csv");
    if !path.is_file() || !(is_database || is_csv) {
        return Role::Ignored;
    }
    let sysinfo = path.with_file_name("sysinfo.csv");
    if PASSES.iter().any(|pass| name.starts_with(pass)) && sysinfo.is_file() {
        let is_readable = is_database || trace::is_readable(path);
        return if is_readable { Role::Pass { sysinfo } } else { Role::Ignored };
    }
    let is_profile = if is_database {
        true
    } else if TRACES.iter().any(|trace| name.contains(trace)) {
        // A trace is known by its name too, so that a damaged one is reported.
        !has_database(path)
    } else {
        !name.contains("counter_collection") && trace::is_readable(path)
    };
    if is_profile { Role::Profile } else { Role::Ignored }
}

/// Whether rocprofv3 also wrote this trace as rocpd.
fn has_database(trace: &Path) -> bool {
    let name = trace.file_name().unwrap_or_default().to_string_lossy();
    let Some((prefix, _)) = TRACES.iter().find_map(|kind| name.split_once(kind)) else {
        return false;
    };
    trace.with_file_name(format!("{prefix}results.db")).is_file()
}
