use std::path::{Path, PathBuf};

use super::source::{Source, from_here};
use super::{Format, terminal};
use crate::diff::git::{Revision, without_dots};
use crate::diff::{self, Change};
use crate::error::{Error, Result};
use crate::input::Variables;
use crate::plan::Inputs;
use crate::report::text;

/// Show what a change does to coverage on each runner
#[derive(clap::Args)]
#[command(after_help = "Example:\n  wavegate diff --base origin/main")]
pub struct Args {
    /// A git revision, or a folder that holds the other version
    #[arg(long, value_name = "REV|DIR")]
    base: String,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    #[command(flatten)]
    source: Source,
}

impl Args {
    pub fn execute(self) -> Result<()> {
        let changes = changes(&self.source, &Inputs::load(self.source.config()?)?, &self.base)?;
        match self.format {
            Format::Json => terminal::print_object(serde_json::json!({ "changes": changes })),
            Format::Text => terminal::print(&describe(&changes)),
        }
    }
}

pub fn changes(source: &Source, head: &Inputs, base: &str) -> Result<Vec<Change>> {
    let scratch = crate::run::scratch()?;
    let older = match Path::new(base).is_dir() {
        true => Some(in_folder(source, Path::new(base))?),
        false => in_revision(source, base, scratch.path())?,
    };
    let older =
        older.map(|source| Inputs::load(source.config()?)).transpose().map_err(|error| {
            let problem =
                error.to_string().replace(&scratch.path().join("").display().to_string(), "");
            Error::input(format!("in the base, {problem}"))
        })?;
    Ok(diff::diff(older.as_ref(), head))
}

/// The folder stands for the working directory, the config's folder, or the manifests' own.
fn in_folder(source: &Source, folder: &Path) -> Result<Source> {
    let mirrored = |path: &Path| {
        Some(folder.join(from_here(path))).filter(|it| it.starts_with(folder) && it.exists())
    };
    let by_name = |path: &Path| Some(folder.join(path.file_name()?)).filter(|it| it.is_file());
    let find = |path: &PathBuf| mirrored(path).or_else(|| by_name(path));
    let config = source.config_file().map(|file| {
        find(&file)
            .ok_or_else(|| Error::input(format!("{} has no {}", folder.display(), file.display())))
    });
    let manifests = source.manifests.iter().map(|path| find(path).unwrap_or(folder.to_owned()));
    Ok(Source { config: config.transpose()?, manifests: manifests.collect(), ..source.clone() })
}

/// Writes the revision's files into `target`. `None` if it had no config or manifests yet.
fn in_revision(source: &Source, name: &str, target: &Path) -> Result<Option<Source>> {
    let config = source.config_file();
    let given: Vec<PathBuf> = config.iter().chain(&source.manifests).cloned().collect();
    let revision = Revision::find(Path::new("."), name)?;
    let from_root = |path: &PathBuf| {
        let whole = dunce::canonicalize(path).map_err(|cause| Error::reading(path, cause))?;
        let inside = whole.strip_prefix(&revision.root).map(Path::to_owned);
        inside.map_err(|_| Error::input(format!("{} is outside this repository", path.display())))
    };
    let given: Vec<PathBuf> = given.iter().map(from_root).collect::<Result<_>>()?;
    revision.export(&given, target)?;
    let mut exported: Vec<_> =
        given.iter().map(|path| target.join(path)).filter(|it| it.exists()).collect();
    if exported.is_empty() {
        return Ok(None);
    }
    if config.is_none() {
        return Ok(Some(Source { manifests: exported, ..source.clone() }));
    }

    let older = Source { config: exported.pop(), ..source.clone() };
    // A config that cannot be read is reported when it is loaded again.
    let Ok(config) = older.config() else { return Ok(Some(older)) };
    let layers =
        config.suites.iter().flat_map(|it| config.runners.iter().map(|runner| it.on(runner)));
    let variables = Variables::new(&config.dir);
    let paths = layers
        .flat_map(|layer| layer.manifests.unwrap_or_default())
        .filter_map(|it| variables.path(&it).ok());
    let paths: Vec<_> =
        paths.filter_map(|path| Some(without_dots(path.strip_prefix(target).ok()?))).collect();
    revision.export(&paths, target)?;
    Ok(Some(older))
}

pub fn describe(changes: &[Change]) -> String {
    let groups = changes.chunk_by(|a, b| (&a.runner, a.change) == (&b.runner, b.change));
    let lists = groups.filter_map(|group| {
        let items = group.iter().map(|it| {
            let location = it.location.as_ref().map(|location| format!(", {location}"));
            let detail = it.detail.as_ref().map(|detail| format!(": {detail}"));
            format!(
                "{} ({}{}){}",
                it.name,
                it.suite,
                location.unwrap_or_default(),
                detail.unwrap_or_default()
            )
        });
        text::list(
            &format!("{} on {}", group[0].change.describe(group.len()), group[0].runner),
            items,
        )
    });
    match changes.is_empty() {
        true => "coverage is the same on every runner\n".to_owned(),
        false => lists.collect::<Vec<_>>().join("\n\n") + "\n",
    }
}
