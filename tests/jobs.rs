//! Jobs, set-ups, and the settings that many suites share.

mod matrix;
mod running;
mod settings;
mod setup;

use serde_json::Value;

use crate::support::Project;

fn configured(config: &str) -> Project {
    let project = Project::new();
    project.write("wavegate.yml", config);
    project
}

#[track_caller]
fn rows(project: &Project, args: &str) -> Vec<Value> {
    let matrix = project.run(&format!("plan --format matrix {args}")).exits(0).json();
    matrix["include"].as_array().unwrap().clone()
}

#[track_caller]
fn ids(project: &Project, args: &str) -> String {
    let rows = rows(project, args);
    Vec::from_iter(rows.iter().map(|row| row["id"].as_str().unwrap())).join(" ")
}
