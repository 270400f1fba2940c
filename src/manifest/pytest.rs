//! The categories of a `test_categories.yaml` that is written for TheRock's pytest runner.

use std::collections::BTreeSet;

use super::document::Document;
use crate::error::Result;
use crate::input::yaml::{Field, Lined, Node, Value};
use crate::model::{
    Catalog, Category, Exclusion, Markers, Names, Off, Reason, Rule, SKIP_ON_OWN_ARCH, TestPath,
};

/// Those that say what to run.
pub const KEYS: [&str; 5] =
    ["test_paths", "pytest_markers", "exclude_markers", "pytest_args", "runs"];
const OTHER_KEYS: [&str; 4] = ["labels", "name", "description", "parallel_workers"];

/// One with `runs` becomes a category for each, all in its tiers.
pub fn read_category(document: &Document, definition: &Field, catalog: &mut Catalog) -> Result<()> {
    let name = definition.name();
    let node = &definition.value;
    let mut labels = BTreeSet::from_iter(values(document, node, "labels")?);
    labels.insert(name.to_owned());
    let mut parts = vec![read_part(document, name.to_owned(), definition.line(), node, catalog)?];
    for (number, run) in (1..).zip(runs(document, node)?) {
        let own_name = values(document, run, "name")?.pop().unwrap_or(number.to_string());
        parts.push(read_part(document, format!("{name} {own_name}"), run.line, run, catalog)?);
    }
    parts.retain(|part| !part.paths.is_empty());
    if parts.is_empty() {
        let location = document.location(definition.line());
        catalog.empty_tiers.extend(labels.iter().map(|label| (label.clone(), location.clone())));
    }
    catalog
        .categories
        .extend(parts.into_iter().map(|part| Category { labels: labels.clone(), ..part }));
    Ok(())
}

fn runs<'n>(document: &Document, category: &'n Node) -> Result<&'n [Node]> {
    match category.get("runs") {
        None | Some(Node { value: Value::Null, .. }) => Ok(&[]),
        Some(Node { value: Value::List(runs), .. }) => Ok(runs),
        Some(other) => Err(document
            .error(other.line, "`runs` must be a list")
            .help("begin each run with `- `")),
    }
}

fn read_part(
    document: &Document,
    name: String,
    line: u32,
    node: &Node,
    catalog: &mut Catalog,
) -> Result<Category> {
    let known = [&KEYS[..], &OTHER_KEYS].concat();
    document.check_keys(node, "a category", &known, &mut catalog.findings)?;
    let mut category = Category::new(name, document.location(line));
    category.paths =
        values(document, node, "test_paths")?.iter().map(|path| TestPath::new(path)).collect();
    category.args = values(document, node, "pytest_args")?;
    category.markers =
        markers(document, node, "pytest_markers")?.into_iter().map(|each| each.value).collect();
    let excluded = markers(document, node, "exclude_markers")?;
    if category.paths.is_empty() && !(category.markers.is_empty() && excluded.is_empty()) {
        let message = format!("category `{}` has markers and no `test_paths`", category.name);
        return Err(document.error(line, message).help("add `test_paths: [.]` for every test"));
    }
    for Lined { line, value } in excluded {
        let remark = document.comment(line).unwrap_or(format!("it is marked {value}"));
        category.exclusions.extend([exclusion(document, line, value, remark)]);
    }
    let for_the_card = SKIP_ON_OWN_ARCH.parse().expect("it is one marker");
    let remark = "it has a skip- marker for this GPU".to_owned();
    category.exclusions.extend([exclusion(document, line, for_the_card, remark)]);
    Ok(category)
}

fn exclusion(document: &Document, line: u32, markers: Markers, remark: String) -> Exclusion {
    let reason = Reason {
        remark: Some(remark),
        ..Reason::new(Rule::Exclude, Some(document.location(line)))
    };
    Exclusion { names: Names::Markers(markers), off: Off { targets: None, reason } }
}

fn values(document: &Document, parent: &Node, key: &str) -> Result<Vec<String>> {
    parent.get(key).map_or(Ok(Vec::new()), |node| document.strings(node, key))
}

fn markers(document: &Document, parent: &Node, key: &str) -> Result<Vec<Lined<Markers>>> {
    let Some(list) = parent.get(key) else { return Ok(Vec::new()) };
    let mut all = Vec::new();
    for Lined { line, value: text } in document.words(list, key)? {
        let value = text
            .parse()
            .map_err(|why| document.error(line, why).help("write it as for `pytest -m`"))?;
        all.push(Lined { line, value });
    }
    Ok(all)
}
