//! Plans of formats 1 and 2, as JSON.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::is_old;

use crate::model::FORMAT;

/// Whatever is not shaped as a plan is left for its reader to refuse.
pub fn plan(plan: &mut Value) {
    let Some(plan) = plan.as_object_mut() else { return };
    let format = plan.insert("format".into(), FORMAT.into());
    if !format.and_then(|it| u32::deserialize(it).ok()).is_some_and(is_old) {
        return;
    }
    if let Some(exact) = plan.remove("exact_config_dir") {
        plan.insert("config_dir".into(), exact);
    }
    let purpose = match plan.remove("audit") {
        None | Some(Value::Null) => json!("check"),
        Some(runs) => json!({ "audit": { "runs": runs } }),
    };
    plan.insert("purpose".into(), purpose);

    if let Some(Value::Object(by_suite)) = plan.remove("postponed") {
        let all = by_suite.iter().flat_map(|(suite, old)| identities(suite, old));
        plan.insert("postponed".into(), all.collect());
    }

    // A runner was its default job, with the named ones inside it.
    let Some(Value::Array(runners)) = plan.remove("runners") else { return };
    let mut jobs = Vec::new();
    for mut default in runners {
        let named = match default.as_object_mut().and_then(|job| job.remove("jobs")) {
            Some(Value::Array(named)) => named,
            _ => Vec::new(),
        };
        let (first, rest): (Vec<_>, Vec<_>) =
            named.into_iter().partition(|job| job["first"] == true);
        jobs.extend(first.into_iter().chain([default]).chain(rest));
    }
    jobs.iter_mut().filter_map(Value::as_object_mut).for_each(keep_old_defaults);
    plan.insert("jobs".into(), jobs.into());
}

/// Results keep the verdict that their own release gave them.
fn keep_old_defaults(job: &mut Map<String, Value>) {
    job.insert("states_its_gpus".into(), true.into());
    job.entry("empty_tiers").or_insert(json!([]));
    for suite in job.get_mut("suites").and_then(Value::as_array_mut).into_iter().flatten() {
        if let Some(old) = suite.get("rerun") {
            suite["rerun"] = identities(suite["name"].as_str().unwrap_or_default(), old).into();
        }
        if let Some(settings) = suite.get_mut("settings").and_then(Value::as_object_mut) {
            settings.entry("flaky").or_insert("warn".into());
            settings.entry("max_absent").or_insert("10%".into());
        }
    }
}

/// What `--failed` was to run was several lists for each suite, and is now one of identities.
fn identities(suite: &str, old: &Value) -> Vec<Value> {
    let mut all = Vec::new();
    let mut add = |name: &str, kind: &str, binary: &Value, variant: &Value| {
        all.push(json!({ "suite": suite, "name": name, "kind": kind, "binary": binary, "variant": variant }));
    };
    let names =
        |list: &'_ Value| Vec::from_iter(items(list).filter_map(Value::as_str).map(str::to_owned));
    for (name, namesakes) in old["tests"].as_object().into_iter().flatten() {
        for namesake in items(namesakes) {
            add(name, "case", &namesake["binary"], &namesake["variant"]);
        }
    }
    for (command, cases) in old["cases"].as_object().into_iter().flatten() {
        for case in names(cases) {
            add(&case, "case-of-a-command", &json!(command), &Value::Null);
        }
    }
    let whole = (old["is_whole"] == true).then(|| "*".to_owned());
    for container in names(&old["containers"]).into_iter().chain(whole) {
        add(&container, "container", &Value::Null, &Value::Null);
    }
    all
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
