//! Checks a request against GitHub's OpenAPI description.
//!
//! Stricter than the description in one way: a body field that it does not name is a violation,
//! because GitHub would ignore a misspelt one in silence.

use std::fs;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::Request;
use crate::support::tools;

static DESCRIPTION: LazyLock<Value> = LazyLock::new(|| {
    let file = tools().join("openapi.json");
    let bytes = fs::read(&file).unwrap_or_else(|error| {
        panic!("cannot read {}: {error}; run scripts/install.sh actions", file.display())
    });
    serde_json::from_slice(&bytes).expect("openapi.json holds JSON")
});

/// Panics without `$WAVEGATE_TOOLS/openapi.json`, which `scripts/install.sh actions` provides.
pub fn violations(request: &Request) -> Vec<String> {
    let found = match operation(request) {
        Some((template, operation)) => {
            let mut found = parameter_violations(request, template, operation);
            found.extend(body_violations(&request.body, &operation["requestBody"]));
            found
        }
        None => vec!["no such operation".to_owned()],
    };
    found.iter().map(|text| format!("{} {}: {text}", request.method, request.path)).collect()
}

/// The path is chosen before the method, and literal segments win, as in OpenAPI itself.
fn operation(request: &Request) -> Option<(&'static str, &'static Value)> {
    let segments: Vec<_> = request.path.split('/').collect();
    let (template, methods) = DESCRIPTION["paths"]
        .as_object()?
        .iter()
        .filter(|(template, _)| {
            let parts = || template.split('/');
            parts().count() == segments.len()
                && parts().zip(&segments).all(|(part, sent)| part == *sent || part.starts_with('{'))
        })
        .min_by_key(|(template, _)| template.matches('{').count())?;
    Some((template, methods.get(request.method.to_lowercase())?))
}

fn parameter_violations(
    request: &Request,
    template: &str,
    operation: &'static Value,
) -> Vec<String> {
    let declared: Vec<_> =
        operation["parameters"].as_array().into_iter().flatten().map(resolve).collect();
    let in_path = template.split('/').zip(request.path.split('/')).filter_map(|(part, sent)| {
        Some(("path", part.strip_prefix('{')?.strip_suffix('}')?, sent))
    });
    let in_query = request.query.iter().map(|(name, sent)| ("query", name.as_str(), sent.as_str()));

    let mut found = Vec::new();
    for (place, name, sent) in in_path.chain(in_query) {
        let Some(parameter) =
            declared.iter().find(|each| each["in"] == place && each["name"] == name)
        else {
            found.push(format!("unknown {place} parameter {name}"));
            continue;
        };
        let schema = resolve(&parameter["schema"]);
        let value = match serde_json::from_str(sent) {
            Ok(value) if schema["type"] != "string" => value,
            _ => json!(sent),
        };
        found.extend(validate(&value, schema, name));
    }
    found
}

fn body_violations(body: &Value, declared: &'static Value) -> Vec<String> {
    let declared = resolve(declared);
    let schema = &declared["content"]["application/json"]["schema"];
    match (body.is_null(), schema.is_null()) {
        (true, _) if declared["required"] == true => vec!["the body is missing".to_owned()],
        (true, _) => Vec::new(),
        (false, true) => vec!["the operation takes no body".to_owned()],
        (false, false) => validate(body, schema, "body"),
    }
}

fn validate(value: &Value, schema: &'static Value, label: &str) -> Vec<String> {
    let validator = jsonschema::draft4::options()
        .should_validate_formats(true)
        .build(&json_schema(schema))
        .expect("a valid schema");
    validator
        .iter_errors(value)
        .map(|error| format!("{label}{}: {:.300}", error.instance_path(), error.to_string()))
        .collect()
}

fn resolve(value: &'static Value) -> &'static Value {
    match value["$ref"].as_str() {
        Some(target) => resolve(DESCRIPTION.pointer(&target[1..]).expect("a local reference")),
        None => value,
    }
}

/// OpenAPI 3.0's dialect as self-contained JSON Schema.
fn json_schema(value: &'static Value) -> Value {
    match resolve(value) {
        Value::Array(items) => items.iter().map(json_schema).collect(),
        Value::Object(fields) => {
            let mut schema: Value =
                fields.iter().map(|(key, value)| (key, json_schema(value))).collect();
            let is_record = schema["type"] == "object" && fields.contains_key("properties");
            if is_record && !fields.contains_key("additionalProperties") {
                schema["additionalProperties"] = json!(false);
            }
            if schema["nullable"] == true {
                schema = json!({ "anyOf": [{ "type": "null" }, schema] });
            }
            schema
        }
        scalar => scalar.clone(),
    }
}
