//! A reader for each manifest format, all filling one catalog that remembers source lines.

mod categories;
mod definitions;
mod dialect;
mod document;
mod exclude;
mod hip;
mod legacy;
mod pytest;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use walkdir::WalkDir;

pub use dialect::Dialect;

use self::definitions::{COMPANIONS, Definitions};
use self::document::Document;
use crate::error::{Error, Result};
use crate::input::{file, text, yaml};
use crate::model::{Catalog, CategoryKeys, Code, Entry, Finding};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// HIP groups, their definitions and tiers, and GoogleTest categories.
    Yaml,
    Exclude,
    Legacy,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str()? {
            // A config may lie among its manifests.
            "yaml" | "yml" if path.file_stem()? == "wavegate" => None,
            "yaml" | "yml" => Some(Self::Yaml),
            "exclude" => Some(Self::Exclude),
            "json" | "" if legacy::platform(path).is_some() => Some(Self::Legacy),
            _ => None,
        }
    }
}

/// The manifests in a folder, in a fixed order.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(is_worth_a_look) {
        let entry = entry.map_err(|cause| Error::reading(folder, cause))?;
        if entry.file_type().is_file() {
            files.push(entry.into_path());
        }
    }
    Ok(files)
}

fn is_worth_a_look(entry: &walkdir::DirEntry) -> bool {
    if entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".") {
        file::pass_over(entry.path(), "it is hidden");
        return false;
    }
    if entry.file_type().is_file() && Format::of(entry.path()).is_none() {
        file::pass_over(entry.path(), "it is not named as a manifest is");
        return false;
    }
    true
}

/// The manifests that these files and folders stand for, each once.
pub fn files_of(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = IndexSet::new();
    for path in paths {
        let found = if path.is_dir() { files_in(path)? } else { vec![path.clone()] };
        if found.is_empty() {
            return Err(Error::input(format!("{} holds no manifest", path.display()))
                .help("manifests end in .yaml, .yml or .exclude"));
        }
        files.extend(found.into_iter().map(legacy::preprocessed));
    }
    Ok(Vec::from_iter(files))
}

/// Whether reading `paths` would read `file`, going by their names alone.
pub fn is_read_for(paths: &[PathBuf], file: &Path) -> bool {
    let is_companion = COMPANIONS.iter().any(|name| file.ends_with(name));
    paths.iter().any(|path| {
        let is_manifest_beneath = file.starts_with(path) && Format::of(file).is_some();
        let lies_above = file.parent().is_some_and(|folder| path.starts_with(folder));
        file == path || is_manifest_beneath || (is_companion && lies_above)
    })
}

/// Where the files may lie that are read beside the manifests at `path`.
pub fn companions_of(path: &Path) -> impl Iterator<Item = PathBuf> {
    path.ancestors().flat_map(|folder| COMPANIONS.map(|name| folder.join(name)))
}

/// Reads files and folders of manifests. A file whose name says nothing is read as `unnamed`.
pub fn read(paths: &[PathBuf], unnamed: Format, keys: CategoryKeys) -> Result<Catalog> {
    let mut catalog = Catalog::default();
    let mut all_definitions = HashMap::new();
    for file in files_of(paths)? {
        let is_json = file.extension().is_some_and(|extension| extension == "json");
        let fallback = if is_json { Format::Legacy } else { unnamed };
        match Format::of(&file).unwrap_or(fallback) {
            Format::Exclude => exclude::read(&file, &text::read(&file)?, &mut catalog),
            Format::Legacy => legacy::read(&file, &yaml::read(&file)?, &mut catalog)?,
            Format::Yaml => {
                let nearest = definitions::nearest(&file);
                if !all_definitions.contains_key(&nearest) {
                    let definitions = Definitions::read(nearest.as_deref(), &mut catalog)?;
                    all_definitions.insert(nearest.clone(), definitions);
                }
                read_yaml(&file, &all_definitions[&nearest], keys, &mut catalog)?;
            }
        }
    }
    drop_shadowed_entries(&mut catalog);
    Ok(catalog)
}

/// `None` for any other file, and for one that cannot be read by itself.
pub fn dialect_of_categories(file: &Path) -> Option<Dialect> {
    let text = yaml::read(file).ok().filter(|text| text.contains("test_categories"))?;
    let document = Document::parse(file, &text, "").ok()?;
    document.root.get("test_categories").map(|_| Dialect::of(&document))
}

fn read_yaml(
    file: &Path,
    definitions: &Definitions,
    keys: CategoryKeys,
    catalog: &mut Catalog,
) -> Result<()> {
    if definitions.was_read_from(file) {
        return Ok(());
    }
    let text = yaml::read(file)?;
    let document = Document::parse(file, &text, &definitions.preamble)?;
    if document.root.get("test_categories").is_some() {
        categories::read(&document, keys, catalog)
    } else {
        hip::read(&document, file, definitions, catalog)
    }
}

/// A binary knows a test by its name alone, so of two groups that list one name the last wins.
fn drop_shadowed_entries(catalog: &mut Catalog) {
    let mut by_name = IndexMap::<String, Entry>::with_capacity(catalog.entries.len());
    for entry in std::mem::take(&mut catalog.entries) {
        let location = entry.location.clone();
        let replaced = by_name.insert(entry.name.clone(), entry);
        if let Some(Entry { name, location: Some(first), .. }) = replaced {
            let message = format!("`{name}` is also listed at {first}; this entry replaces that");
            catalog.findings.push(Finding::new(Code::DuplicateKey, location, message));
        }
    }
    catalog.entries = by_name.into_values().collect();
}
