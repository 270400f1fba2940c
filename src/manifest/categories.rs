//! `test_categories.yaml`. ROCm's projects share the name and not the schema: a category with
//! `test_levels` is a HIP tier, one with `test_patterns` a GoogleTest filter, one with
//! `test_tags` a Catch2 spec, and one with `test_paths` a pytest command.

use super::dialect::Dialect;
use super::document::Document;
use super::pytest;
use crate::error::Result;
use crate::input::check_references;
use crate::input::yaml::{Field, Lined, Node, Value};
use crate::model::{
    Arch, Catalog, Category, CategoryKeys, CategoryPattern, Exclusion, Glob, Names, Off, Os,
    Reason, Rule, TagSet, Target, Tier,
};

const FIELDS: [&str; 14] = [
    "test_patterns",
    "test_yaml",
    "test_levels",
    "exclude",
    "exclude_linux",
    "exclude_windows",
    "test_tags",
    "exclude_tags",
    "exclude_tags_linux",
    "exclude_tags_windows",
    "labels",
    "extra_args",
    "description",
    "test_files",
];
const GPU_BLOCK_FIELDS: [&str; 3] = ["test_patterns", "labels", "description"];

pub fn read(document: &Document, keys: CategoryKeys, catalog: &mut Catalog) -> Result<()> {
    let dialect = Dialect::for_suite(document, keys)?;
    let root = &document.root;
    let findings = &mut catalog.findings;
    // Only for the duplicate keys that it finds.
    document.fields(root, "a manifest", findings)?;
    let categories = document.fields_under(root, "test_categories", findings)?;
    let gpu_blocks = document.fields_under(root, "exclude_gpu", findings)?;
    let environment = match root.get("execution_settings") {
        Some(settings) => document.fields_under(settings, "environment", findings)?,
        None => Vec::new(),
    };

    let first_of_this_file = catalog.categories.len();
    for category in categories {
        if dialect == Dialect::Pytest {
            pytest::read_category(document, category, catalog)?;
        } else {
            read_category(document, dialect, category, catalog)?;
        }
    }
    for block in gpu_blocks {
        document.check_keys(
            &block.value,
            "a GPU's block",
            &GPU_BLOCK_FIELDS,
            &mut catalog.findings,
        )?;
        apply_gpu_block(document, block, &mut catalog.categories[first_of_this_file..])?;
    }
    for variable in environment {
        let value = document.strings(&variable.value, variable.name())?.join(" ");
        check_references(&value).map_err(|error| error.at(document.location(variable.line())))?;
        catalog.env.insert(variable.name().to_owned(), value);
    }
    Ok(())
}

fn read_category(
    document: &Document,
    dialect: Dialect,
    definition: &Field,
    catalog: &mut Catalog,
) -> Result<()> {
    let mut category =
        Category::new(definition.name().to_owned(), document.location(definition.line()));
    let mut data_file = None;
    for field in document.fields(&definition.value, "a category", &mut catalog.findings)? {
        let key = field.name().to_lowercase();
        let value = &field.value;
        match key.as_str() {
            "test_levels" => {
                let tier = Tier {
                    levels: Some(document.levels(value)?),
                    location: Some(category.location.clone()),
                    ..Tier::default()
                };
                catalog.tiers.insert(category.name.clone(), tier);
            }
            "test_tags" if dialect == Dialect::Catch2 => {
                category.tag_sets =
                    tag_sets(document, value)?.into_iter().map(|tags| tags.value).collect();
            }
            "exclude_tags" | "exclude_tags_linux" | "exclude_tags_windows"
                if dialect == Dialect::Catch2 =>
            {
                let targets = key.strip_prefix("exclude_tags_").map(|os| vec![Target::new(os)]);
                // `[]` stands for no tag here.
                for tags in
                    tag_sets(document, value)?.into_iter().filter(|tags| !tags.value.0.is_empty())
                {
                    category.exclusions.extend([exclusion(
                        document,
                        Names::Tags(tags.value),
                        tags.line,
                        &targets,
                    )]);
                }
            }
            // One file can serve a binary of each framework.
            "test_patterns" | "exclude" | "exclude_linux" | "exclude_windows"
                if dialect == Dialect::Catch2 => {}
            "test_patterns" => {
                category.patterns = patterns(document, value)?
                    .into_iter()
                    .map(|pattern| CategoryPattern {
                        glob: pattern.value,
                        location: document.location(pattern.line),
                    })
                    .collect();
            }
            "exclude" | "exclude_linux" | "exclude_windows" => {
                let targets = key.strip_prefix("exclude_").map(|os| vec![Target::new(os)]);
                category.exclusions.extend(exclusions(document, value, targets)?);
            }
            "labels" => category.labels = document.strings(value, "labels")?.into_iter().collect(),
            "extra_args" => category.args = arguments(document, value)?,
            "test_yaml" => data_file = document.strings(value, "test_yaml")?.pop(),
            other if FIELDS.contains(&other) => {}
            _ => catalog.findings.push(document.unknown_field(field, &FIELDS)),
        }
    }
    // The file replaces the binary's own cases, so it selects even without patterns.
    if let Some(file) = data_file
        && !file.is_empty()
    {
        category.args.splice(..0, ["--yaml".to_owned(), file]);
        if category.patterns.is_empty() {
            let location = category.location.clone();
            category.patterns.extend([CategoryPattern { glob: Glob::new("*"), location }]);
        }
    }
    if category.labels.is_empty() {
        category.labels.insert(category.name.clone());
    }
    if !category.patterns.is_empty() || !category.tag_sets.is_empty() {
        catalog.categories.push(category);
    } else if !catalog.tiers.contains_key(&category.name) {
        for label in category.labels {
            catalog.empty_tiers.insert(label, category.location.clone());
        }
    }
    Ok(())
}

/// Adds a block's exclusions to the categories that it names. The others run whole on that GPU,
/// where upstream would run nothing.
fn apply_gpu_block(document: &Document, block: &Field, categories: &mut [Category]) -> Result<()> {
    let labels = match block.value.get("labels") {
        Some(labels) => document.strings(labels, "labels")?,
        None => Vec::new(),
    };
    let targets = gpu_block_targets(document, block, &labels)?;
    let Some(patterns) = block.value.get("test_patterns") else { return Ok(()) };
    let exclusions = exclusions(document, patterns, Some(targets))?;
    for category in categories.iter_mut().filter(|category| labels.contains(&category.name)) {
        category.exclusions.extend(exclusions.iter().cloned());
    }
    Ok(())
}

/// A block is named `exclude_gpu_<arch>` or `exclude_gpu_<arch>_<os>`. Labels of the form
/// `ex_gpu_<arch>` take the place of the architecture in its name.
fn gpu_block_targets(document: &Document, block: &Field, labels: &[String]) -> Result<Vec<Target>> {
    let name = block.name().to_lowercase();
    let name = name.strip_prefix("exclude_gpu_").unwrap_or(&name);
    let (named_arch, os_prefix) = match name.rsplit_once('_') {
        Some((arch, os)) if Os::parse(os).is_some() => (arch, format!("{os}_")),
        _ => (name, String::new()),
    };
    let mut archs: Vec<&str> =
        labels.iter().filter_map(|label| label.strip_prefix("ex_gpu_")).collect();
    if archs.is_empty() {
        archs.push(named_arch);
    }
    let mut targets = Vec::new();
    for arch in archs {
        if let Err(why) = arch.parse::<Arch>() {
            return Err(document
                .error(block.line(), why)
                .help("label the block as in `ex_gpu_gfx110X`"));
        }
        targets.push(Target::new(&format!("{os_prefix}{arch}")));
    }
    Ok(targets)
}

/// Upstream joins patterns with colons, so one item may hold several.
fn patterns(document: &Document, list: &Node) -> Result<Vec<Lined<Glob>>> {
    let mut patterns = Vec::new();
    for word in document.words(list, "test_patterns")? {
        for part in word.value.split(':').map(str::trim) {
            if !part.is_empty() {
                patterns.push(Lined { line: word.line, value: Glob::new(part) });
            }
        }
    }
    Ok(patterns)
}

fn exclusions(
    document: &Document,
    list: &Node,
    targets: Option<Vec<Target>>,
) -> Result<Vec<Exclusion>> {
    let of_pattern =
        |Lined { line, value }| exclusion(document, Names::Glob(value), line, &targets);
    Ok(patterns(document, list)?.into_iter().map(of_pattern).collect())
}

fn exclusion(
    document: &Document,
    names: Names,
    line: u32,
    targets: &Option<Vec<Target>>,
) -> Exclusion {
    let reason = Reason {
        rule: Rule::Exclude,
        location: Some(document.location(line)),
        remark: document.comment(line),
    };
    Exclusion { names, off: Off { targets: targets.clone(), reason } }
}

fn tag_sets(document: &Document, list: &Node) -> Result<Vec<Lined<TagSet>>> {
    let mut sets = Vec::new();
    for Lined { line, value: word } in document.words(list, "test_tags")? {
        let value = word.parse().map_err(|why| {
            document.error(line, why).help(r#"write it in quotes, as in "[gpu]""#)
        })?;
        sets.push(Lined { line, value });
    }
    Ok(sets)
}

fn arguments(document: &Document, node: &Node) -> Result<Vec<String>> {
    let Value::Scalar(line) = &node.value else { return document.strings(node, "extra_args") };
    shlex::split(line).ok_or_else(|| {
        document.error(node.line, "`extra_args` has an unclosed quote").help("write it as a list")
    })
}
