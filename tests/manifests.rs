//! From manifests and a config to what each runner is given.

mod categories;
mod config;
mod hip;
mod lists;
mod mistakes;
mod sharding;

use crate::support::Project;

/// What `list` prints.
#[track_caller]
pub fn listed(project: &Project, args: &str) -> Vec<String> {
    project.run(&format!("list {args}")).exits(0).stdout.lines().map(str::to_owned).collect()
}

/// A config with these runners and one suite, `s`, both in flow style.
pub fn configured(runners: &str, suite: &str) -> Project {
    let project = Project::new();
    project
        .write("wavegate.yml", format!("runners: {{ {runners} }}\nsuites:\n  s: {{ {suite} }}\n"));
    project
}

/// The settings of the one runner, `r`, that stands for a platform and an architecture or `-`.
pub fn runner(platform: &str, arch: &str) -> String {
    let arch = if arch == "-" { "[]" } else { arch };
    format!("r: {{ platform: {platform}, arch: {arch} }}")
}
