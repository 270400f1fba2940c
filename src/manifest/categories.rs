//! `test_categories.yaml`. hip-tests and the GoogleTest libraries share the name and not the
//! schema: a category with `test_levels` is a HIP tier, and one with `test_patterns` a filter.

use super::document::Document;
use crate::error::Result;
use crate::input::check_references;
use crate::input::yaml::{Field, Node, Value};
use crate::model::{
    Arch, Catalog, Category, Exclusion, Glob, Names, Off, Os, Reason, Rule, Target, Tier,
};

const FIELDS: [&str; 10] = [
    "test_patterns",
    "test_yaml",
    "test_levels",
    "exclude",
    "exclude_linux",
    "exclude_windows",
    "labels",
    "extra_args",
    "description",
    "test_files",
];

pub fn read(document: &Document, catalog: &mut Catalog) -> Result<()> {
    let first = catalog.categories.len();
    let mut fields = |node: Option<_>, what| match node {
        Some(node) => document.fields(node, what, &mut catalog.findings),
        None => Ok(Vec::new()),
    };
    let root = &document.root;
    fields(Some(root), "a manifest")?;
    let categories = fields(root.get("test_categories"), "`test_categories`")?;
    let blocks = fields(root.get("exclude_gpu"), "`exclude_gpu`")?;
    let settings = root.get("execution_settings");
    let environment = fields(settings.and_then(|it| it.get("environment")), "`environment`")?;

    for field in categories {
        category(document, field, catalog)?;
    }
    for block @ (_, body) in blocks {
        let known = ["test_patterns", "labels", "description"];
        for field in document.fields(body, "a GPU's block", &mut catalog.findings)? {
            if !known.contains(&field.0.value.to_lowercase().as_str()) {
                catalog.findings.push(document.unknown_field(field, &known));
            }
        }
        gpu_block(document, block, &mut catalog.categories[first..])?;
    }
    for (name, value) in environment {
        let value = document.strings(value, &name.value)?.join(" ");
        check_references(&value).map_err(|error| error.at(document.location(name.line)))?;
        catalog.env.insert(name.value.clone(), value);
    }
    Ok(())
}

fn category(document: &Document, (name, body): &Field, catalog: &mut Catalog) -> Result<()> {
    let mut category = Category {
        name: name.value.clone(),
        labels: [].into(),
        patterns: Vec::new(),
        exclusions: Vec::new(),
        args: Vec::new(),
        location: document.location(name.line),
    };
    let mut data_file = None;
    for field @ (key, value) in document.fields(body, "a category", &mut catalog.findings)? {
        let key = key.value.to_lowercase();
        match key.as_str() {
            "test_levels" => {
                let levels = Some(document.levels(value)?);
                let location = Some(category.location.clone());
                catalog
                    .tiers
                    .insert(name.value.clone(), Tier { levels, location, ..Tier::default() });
            }
            "test_patterns" => {
                let patterns = patterns(document, value)?.into_iter();
                category.patterns =
                    patterns.map(|(glob, line)| (glob, document.location(line))).collect();
            }
            "exclude" | "exclude_linux" | "exclude_windows" => {
                let os = key.strip_prefix("exclude_").map(|os| vec![Target::new(os)]);
                category.exclusions.extend(exclusions(document, value, os)?);
            }
            "labels" => category.labels = document.strings(value, "labels")?.into_iter().collect(),
            "extra_args" => category.args = arguments(document, value)?,
            "test_yaml" => data_file = document.strings(value, "test_yaml")?.pop(),
            other if FIELDS.contains(&other) => {}
            _ => catalog.findings.push(document.unknown_field(field, &FIELDS)),
        }
    }
    // The file replaces the binary's own cases, so it selects even without patterns.
    if let Some(file) = data_file.filter(|file| !file.is_empty()) {
        category.args.splice(..0, ["--yaml".to_owned(), file]);
        if category.patterns.is_empty() {
            category.patterns.push((Glob::new("*"), category.location.clone()));
        }
    }
    if category.labels.is_empty() {
        category.labels.insert(name.value.clone());
    }
    if !category.patterns.is_empty() {
        catalog.categories.push(category);
    }
    Ok(())
}

/// Adds a block's exclusions to the categories that it names. The others run whole on that GPU,
/// where upstream would run nothing.
fn gpu_block(document: &Document, (key, body): &Field, categories: &mut [Category]) -> Result<()> {
    let name = key.value.to_lowercase();
    let name = name.strip_prefix("exclude_gpu_").unwrap_or(&name);
    let (named_arch, os) = match name.rsplit_once('_') {
        Some((arch, os)) if Os::parse(os).is_some() => (arch, format!("{os}_")),
        _ => (name, String::new()),
    };
    let labels = body.get("labels").map(|labels| document.strings(labels, "labels")).transpose()?;
    let labels = labels.unwrap_or_default();
    let mut archs: Vec<&str> = labels.iter().filter_map(|it| it.strip_prefix("ex_gpu_")).collect();
    if archs.is_empty() {
        archs.push(named_arch);
    }
    for arch in &archs {
        arch.parse::<Arch>().map_err(|why| {
            document.error(key.line, why).help("label the block as in `ex_gpu_gfx110X`")
        })?;
    }
    let Some(patterns) = body.get("test_patterns") else { return Ok(()) };
    let targets = archs.iter().map(|arch| Target::new(&format!("{os}{arch}"))).collect();
    let exclusions = exclusions(document, patterns, Some(targets))?;
    for category in categories.iter_mut().filter(|category| labels.contains(&category.name)) {
        category.exclusions.extend(exclusions.iter().cloned());
    }
    Ok(())
}

/// Upstream joins patterns with colons, so one item may hold several.
fn patterns(document: &Document, list: &Node) -> Result<Vec<(Glob, u32)>> {
    let words = document.words(list, "test_patterns")?.into_iter();
    let parts = words.flat_map(|(word, line)| word.split(':').map(move |part| (part.trim(), line)));
    Ok(parts.filter(|(it, _)| !it.is_empty()).map(|(it, line)| (Glob::new(it), line)).collect())
}

fn exclusions(
    document: &Document,
    list: &Node,
    targets: Option<Vec<Target>>,
) -> Result<Vec<Exclusion>> {
    let exclusion = |(glob, line)| {
        let (location, remark) = (Some(document.location(line)), document.comment(line));
        let reason = Reason { rule: Rule::Exclude, location, remark };
        Exclusion { names: Names::Glob(glob), off: Off { targets: targets.clone(), reason } }
    };
    Ok(patterns(document, list)?.into_iter().map(exclusion).collect())
}

fn arguments(document: &Document, node: &Node) -> Result<Vec<String>> {
    let Value::Scalar(line) = &node.value else { return document.strings(node, "extra_args") };
    shlex::split(line).ok_or_else(|| {
        document.error(node.line, "`extra_args` has an unclosed quote").help("write it as a list")
    })
}
