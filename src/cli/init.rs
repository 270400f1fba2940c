use std::collections::BTreeSet;
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::source::{Source, default_config};
use super::terminal;
use crate::config::Suite;
use crate::device::find_tool;
use crate::error::{Error, Result};
use crate::input::Variables;
use crate::model::{Kind, counted, portable};
use crate::{manifest, survey};

const WORKFLOW: &str = ".github/workflows/gpu-tests.yml";

/// Write a config and a workflow for a tree. Nothing is overwritten
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate init")]
pub struct Args {
    /// The tree, best with its tests built
    #[arg(default_value = ".")]
    dir: PathBuf,
}

impl Args {
    pub fn execute(self) -> Result<()> {
        std::env::set_current_dir(&self.dir).map_err(|cause| Error::reading(&self.dir, cause))?;
        let suites = survey::of_tree(Path::new("."))?;
        // Manifests with levels and platforms mean a project that has several kinds of machine.
        let large = suites.iter().any(|it| it.kind != Kind::Gtest && it.base.manifests.is_some());
        let runner = (!large).then(local_runner);
        let names: Vec<&str> = suites.iter().map(|suite| &*suite.name).collect();
        match names.len() {
            0 => terminal::warn("found no tests; build them first, or edit the config"),
            count => {
                terminal::say(&format!("found {}: {}", counted(count, "suite"), names.join(", ")))
            }
        }
        create(&default_config(), &config(&suites, runner))?;
        create(Path::new(WORKFLOW), &workflow(runner))?;
        if let Err(error) = Source::default().inputs() {
            terminal::warn(error);
        }
        terminal::say(
            "next: `wavegate plan`, then `wavegate run`; in the workflow, fill in OWNER and your build",
        );
        Ok(())
    }
}

fn local_runner() -> &'static str {
    let has = |tool| find_tool(tool, &Variables::new(Path::new(""))).is_some();
    match (
        cfg!(windows),
        has("rocminfo") && Path::new("/dev/kfd").exists() || has("hipInfo"),
        has("nvidia-smi"),
    ) {
        (false, true, _) => "amd_linux",
        (false, _, true) => "nvidia_linux",
        (false, ..) => "cpu_linux",
        (true, true, _) => "amd_windows",
        (true, _, true) => "nvidia_windows",
        (true, ..) => "cpu_windows",
    }
}

fn config(suites: &[Suite], runner: Option<&str>) -> String {
    let mut text = match runner {
        Some("cpu_linux") => "runners:\n  cpu_linux:\n    runs-on: ubuntu-latest\n".to_owned(),
        Some("cpu_windows") => "runners:\n  cpu_windows:\n    runs-on: windows-latest\n".to_owned(),
        Some(runner) => format!("runners:\n  {runner}:\n"),
        None => "runners:\n  amd_linux:\n  amd_windows:\n  nvidia_linux:\n".to_owned(),
    };
    text += "\nsuites:\n";
    for suite in suites {
        text += &format!("  {}:\n    kind: {}\n", suite.name, suite.kind);
        let settings = &suite.base.settings;
        text.extend(
            suite
                .base
                .manifests
                .iter()
                .map(|files| format!("    manifests:{}\n", list(&shorten(files)))),
        );
        text += &match &settings.binaries {
            Some(paths) => format!("    binaries:{}\n", list(paths)),
            None => "    binaries: build   # none was found: say where they will be\n".to_owned(),
        };
        text.extend(settings.module.iter().map(|module| format!("    module: {module}\n")));
    }
    if suites.is_empty() {
        text += "  tests:   # none was found; this expects a CMake build\n    kind: ctest\n    binaries: build\n";
    }
    text
}

/// The folders of `files` instead, where those hold no other manifest, so that new ones are read.
fn shorten(files: &[String]) -> Vec<String> {
    let folders = survey::outermost(files.iter().filter_map(|file| Path::new(file).parent()));
    let inside = folders.iter().flat_map(|folder| manifest::files_in(folder).unwrap_or_default());
    let inside: BTreeSet<String> = inside.map(|file| portable(&file)).collect();
    match files.len() > 1 && inside == files.iter().cloned().collect() {
        true => folders.iter().map(|folder| portable(folder)).collect(),
        false => files.to_vec(),
    }
}

/// What follows a key's colon.
fn list(paths: &[String]) -> String {
    match paths {
        [only] => format!(" {}", quoted(only)),
        _ => paths.iter().map(|path| format!("\n      - {}", quoted(path))).collect(),
    }
}

fn quoted(path: &str) -> String {
    let is_plain = path.starts_with(char::is_alphabetic)
        && path.chars().all(|c| c.is_alphanumeric() || "_/.-".contains(c))
        && !["null", "true", "false"].contains(&&*path.to_lowercase());
    if is_plain { path.to_owned() } else { serde_json::Value::from(path).to_string() }
}

fn workflow(runner: Option<&str>) -> String {
    let Some(runner) = runner else {
        return include_str!("../../workflows/pull-request.yml").to_owned();
    };
    let starter = include_str!("../../workflows/single-job.yml").replace("amd_linux", runner);
    starter
        .replace("[self-hosted, cpu_linux]", "ubuntu-latest")
        .replace("[self-hosted, cpu_windows]", "windows-latest")
}

fn create(path: &Path, content: &str) -> Result<()> {
    let folder = std::fs::create_dir_all(path.parent().unwrap_or(path));
    match folder.and_then(|()| std::fs::File::create_new(path)?.write_all(content.as_bytes())) {
        Ok(()) => terminal::say(&format!("wrote {}", path.display())),
        Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
            terminal::warn(format!("{} exists, and is left as it is", path.display()));
        }
        Err(cause) => return Err(Error::writing(path, cause)),
    }
    Ok(())
}
