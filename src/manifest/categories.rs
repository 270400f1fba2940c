//! `test_categories.yaml`. ROCm's projects share the name and not the schema: a category with
//! `test_levels` is a HIP tier, one with `test_patterns` a GoogleTest filter, one with
//! `test_tags` a Catch2 spec, and one with `test_paths` a pytest command.

use std::collections::BTreeMap;

use super::dialect::Dialect;
use super::document::Document;
use super::pytest;
use crate::error::Result;
use crate::input::check_references;
use crate::input::yaml::{Field, Lined, Node, Value};
use crate::model::{
    Arch, Catalog, Category, CategoryKeys, CategoryPattern, Code, Exclusion, Finding, Glob, Levels,
    Names, Off, Os, Reason, Rule, TagSet, Target, Tier,
};

const FIELDS: [&str; 20] = [
    "env_variables",
    "notes",
    "source_coverage",
    "api_coverage",
    "feature_tags",
    "dependencies",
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
            read_category(document, dialect, keys, category, catalog)?;
        }
    }
    let mut blocks = Vec::new();
    // A list here only gives its patterns an anchor.
    for block in gpu_blocks.into_iter().filter(|block| !is_only_an_anchor(block)) {
        document.check_keys(
            &block.value,
            "a GPU's block",
            &GPU_BLOCK_FIELDS,
            &mut catalog.findings,
        )?;
        blocks.push(GpuBlock::read(document, block)?);
    }
    apply_gpu_blocks(document, &blocks, &mut catalog.categories[first_of_this_file..]);
    if let Some(block) = root.get("exclude_SRIOV") {
        let message = "`exclude_SRIOV` is not read, so its tests run on every runner".to_owned();
        let finding = Finding::new(Code::UnknownField, document.location(block.line), message);
        catalog
            .findings
            .push(finding.with_help("give such runners a flavor, and disable the tests on that"));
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
    keys: CategoryKeys,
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
                // Every revision of hip-tests takes `level_N`; only late ones take a tier's name.
                if let Some(level) = tier.levels.and_then(Levels::highest) {
                    let env = [("HIP_TEST_LEVEL".to_owned(), format!("level_{level}"))];
                    catalog.tier_env.insert(category.name.clone(), env.into());
                }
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
            "test_patterns" => read_filter(document, keys, value, &mut category, catalog)?,
            "env_variables" => category.env = variables(document, value)?,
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

/// For GoogleTest, whatever follows an item's first `-` is excluded.
fn read_filter(
    document: &Document,
    keys: CategoryKeys,
    list: &Node,
    category: &mut Category,
    catalog: &mut Catalog,
) -> Result<()> {
    let mut wanted = Vec::new();
    let mut first_negative = None;
    let mut has_patterns_after_it = false;
    for Lined { line, value: item } in document.words(list, "test_patterns")? {
        let (positive, negative) = match item.split_once('-') {
            Some(parts) if keys == CategoryKeys::Filters => parts,
            _ => (item, ""),
        };
        let location = document.location(line);
        has_patterns_after_it |= first_negative.is_some() && globs(positive).next().is_some();
        wanted.extend(
            globs(positive).map(|glob| CategoryPattern { glob, location: location.clone() }),
        );
        for glob in globs(negative) {
            category.exclusions.extend([exclusion(document, Names::Glob(glob), line, &None)]);
            first_negative.get_or_insert(location.clone());
        }
    }
    if let Some(location) = first_negative {
        if wanted.is_empty() {
            wanted.push(CategoryPattern { glob: Glob::new("*"), location });
        } else if has_patterns_after_it {
            let message =
                "upstream excludes all patterns after this `-`, and wavegate only this item's";
            let finding = Finding::new(Code::NegativePattern, location, message.to_owned());
            catalog.findings.push(finding.with_help("move those after the `-` to `exclude`"));
        }
    }
    category.patterns = wanted.into_iter().collect();
    Ok(())
}

/// A list of `NAME=value`, or a mapping.
fn variables(document: &Document, node: &Node) -> Result<Vec<String>> {
    let mut settings = Vec::new();
    if let Value::Map(fields) = &node.value {
        for field in fields {
            let value = document.strings(&field.value, field.name())?.join(" ");
            settings.push((field.line(), format!("{}={value}", field.name())));
        }
    } else {
        let words = document.words(node, "env_variables")?;
        settings.extend(words.into_iter().map(|word| (word.line, word.value.to_owned())));
    }
    let mut by_name = BTreeMap::new();
    for (line, setting) in settings {
        let Some((name, value)) = setting.split_once('=').filter(|(name, _)| !name.is_empty())
        else {
            let message = format!("`{setting}` sets no variable");
            return Err(document.error(line, message).help("write it as NAME=value"));
        };
        check_references(value).map_err(|error| error.at(document.location(line)))?;
        by_name.insert(name.to_owned(), setting.clone());
    }
    Ok(by_name.into_values().collect())
}

fn is_only_an_anchor(block: &Field) -> bool {
    matches!(block.value.value, Value::List(_)) && !block.name().starts_with("exclude_gpu_")
}

struct GpuBlock {
    gpus: Vec<BlockGpu>,
    labels: Vec<String>,
    patterns: Vec<Lined<Glob>>,
}

#[derive(Clone, PartialEq)]
struct BlockGpu {
    arch: Arch,
    os: Option<String>,
}

impl GpuBlock {
    fn read(document: &Document, block: &Field) -> Result<Self> {
        let labels = match block.value.get("labels") {
            Some(labels) => document.strings(labels, "labels")?,
            None => Vec::new(),
        };
        let patterns = match block.value.get("test_patterns") {
            Some(list) => patterns(document, list)?,
            None => Vec::new(),
        };
        Ok(Self { gpus: gpus_of_block(document, block, &labels)?, labels, patterns })
    }
}

impl BlockGpu {
    /// The machines that both stand for.
    fn shared_with(&self, other: &Self) -> Option<Self> {
        if self.os.is_some() && other.os.is_some() && self.os != other.os {
            return None;
        }
        let (wide, narrow) =
            if self.arch.covers(&other.arch) { (self, other) } else { (other, self) };
        let os = self.os.clone().or(other.os.clone());
        wide.arch.covers(&narrow.arch).then(|| Self { arch: narrow.arch.clone(), os })
    }

    fn target(&self) -> Target {
        match &self.os {
            Some(os) => Target::new(&format!("{os}_{}", self.arch)),
            None => Target::new(&self.arch.to_string()),
        }
    }
}

/// As upstream does, it pools the blocks that cover a GPU: the patterns of each are excluded from the
/// categories of all. Other categories run whole on that GPU, where upstream would run nothing.
fn apply_gpu_blocks(document: &Document, blocks: &[GpuBlock], categories: &mut [Category]) {
    for category in categories {
        let naming = blocks.iter().filter(|block| block.labels.contains(&category.name));
        let of_category = Vec::from_iter(naming.flat_map(|block| &block.gpus));
        for block in blocks {
            let mut gpus = block.gpus.clone();
            if !block.labels.contains(&category.name) {
                let shared =
                    |own| of_category.iter().filter_map(move |other| other.shared_with(own));
                gpus = block.gpus.iter().flat_map(shared).collect();
            }
            if gpus.is_empty() {
                continue;
            }
            let targets = Some(gpus.iter().map(BlockGpu::target).collect());
            for Lined { line, value } in &block.patterns {
                let names = Names::Glob(value.clone());
                category.exclusions.extend([exclusion(document, names, *line, &targets)]);
            }
        }
    }
}

/// A block is named `exclude_gpu_<arch>` or `exclude_gpu_<arch>_<os>`. Labels of the form
/// `ex_gpu_<arch>` take the place of the architecture in its name.
fn gpus_of_block(document: &Document, block: &Field, labels: &[String]) -> Result<Vec<BlockGpu>> {
    let name = block.name().to_lowercase();
    let name = name.strip_prefix("exclude_gpu_").unwrap_or(&name);
    let (named_arch, os) = match name.rsplit_once('_') {
        Some((arch, os)) if Os::parse(os).is_some() => (arch, Some(os.to_owned())),
        _ => (name, None),
    };
    let mut archs: Vec<&str> =
        labels.iter().filter_map(|label| label.strip_prefix("ex_gpu_")).collect();
    if archs.is_empty() {
        archs.push(named_arch);
    }
    let mut gpus = Vec::new();
    for arch in archs {
        let arch = arch.parse().map_err(|why: String| {
            document.error(block.line(), why).help("label the block as in `ex_gpu_gfx110X`")
        })?;
        gpus.push(BlockGpu { arch, os: os.clone() });
    }
    Ok(gpus)
}

/// Upstream joins patterns with colons, so one item may hold several.
fn globs(item: &str) -> impl Iterator<Item = Glob> {
    item.split(':').map(str::trim).filter(|part| !part.is_empty()).map(Glob::new)
}

fn patterns(document: &Document, list: &Node) -> Result<Vec<Lined<Glob>>> {
    let mut patterns = Vec::new();
    for word in document.words(list, "test_patterns")? {
        patterns.extend(globs(word.value).map(|value| Lined { line: word.line, value }));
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
