//! The reusable workflows that `init` puts in a user's repository, and keeps current.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;

use super::starter::NewFile;
use crate::error::{Error, Result};
use crate::input::text;

const FOLDER: &str = ".github/workflows";
const TEMPLATES: [(&str, &str); 2] = [
    ("wavegate.yml", include_str!("../../workflows/reusable/wavegate.yml")),
    ("wavegate-runner.yml", include_str!("../../workflows/reusable/wavegate-runner.yml")),
];
/// How each of them begins.
const SIGNATURE: &str = "# Written by `wavegate init`";
const PLACEHOLDER: &str = "OWNER/wavegate@v0.2.0";

/// Our action as a step's `uses` names it, with any comment that a pinning tool put after that.
#[derive(Clone)]
pub struct Action(String);

pub struct Reusable {
    pub file: NewFile,
    pub freshness: Freshness,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Freshness {
    Current,
    Missing,
    Outdated,
    /// The user has a workflow of their own under its name.
    Taken,
}

impl Action {
    /// The one that the workflows in the working directory use, which is the user's to choose.
    pub fn in_use() -> Self {
        let texts = TEMPLATES.iter().filter_map(|(name, _)| text::read(&path_of(name)).ok());
        let mut own = texts.filter(|text| text.starts_with(SIGNATURE));
        own.find_map(|text| Self::named_in(&text)).unwrap_or(Self(PLACEHOLDER.to_owned()))
    }

    fn named_in(workflow: &str) -> Option<Self> {
        let mut used = workflow.lines().filter_map(|line| line.trim().strip_prefix("- uses: "));
        used.find(|action| !action.starts_with("actions/")).map(|action| Self(action.to_owned()))
    }

    pub fn is_placeholder(&self) -> bool {
        self.0.starts_with("OWNER/")
    }
}

impl FromStr for Action {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let is_word = |word: &str| {
            word.starts_with(|letter: char| letter.is_ascii_alphanumeric())
                && word
                    .chars()
                    .all(|letter| letter.is_ascii_alphanumeric() || "._-+/".contains(letter))
        };
        match text.split_once('@') {
            Some((place, version)) if place.contains('/') && is_word(place) && is_word(version) => {
                Ok(Self(text.to_owned()))
            }
            _ => Err("write it as OWNER/REPOSITORY@REF, with a tag or a commit as REF"),
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl Reusable {
    /// For the working directory.
    pub fn all(action: &Action) -> Result<Vec<Self>> {
        let mut all = Vec::new();
        for (name, template) in TEMPLATES {
            // The source may have been checked out with Windows line ends.
            let content = template.replace("\r\n", "\n").replace(PLACEHOLDER, &action.0);
            let file = NewFile { path: path_of(name), content };
            all.push(Self { freshness: freshness(&file)?, file });
        }
        Ok(all)
    }

    pub fn overwrite(&self) -> Result<()> {
        let NewFile { path, content } = &self.file;
        let written = std::fs::create_dir_all(FOLDER).and_then(|()| std::fs::write(path, content));
        written.map_err(|cause| Error::writing(path, cause))
    }
}

fn path_of(name: &str) -> PathBuf {
    format!("{FOLDER}/{name}").into()
}

fn freshness(file: &NewFile) -> Result<Freshness> {
    if !file.path.exists() {
        return Ok(Freshness::Missing);
    }
    let found = text::read(&file.path)?;
    Ok(if found.trim_end() == file.content.trim_end() {
        Freshness::Current
    } else if found.contains("jobs:") && !found.contains(SIGNATURE) {
        Freshness::Taken
    } else {
        Freshness::Outdated
    })
}
