//! The reusable workflows that `init` puts in a user's repository, and keeps current.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::{Captures, Regex};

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

/// The line of a step with one of GitHub's own actions: the action, and its version.
static GITHUBS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"uses: (actions/[^@\s]+)@([^\r\n]*)").expect("the pattern is valid")
});
const SHORT_COMMIT: &str = "GitHub takes no short commit name; give all 40 digits, as \
                            `git rev-parse` prints them, or a tag as refs/tags/NAME";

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

    /// Why GitHub would refuse it.
    pub fn flaw(&self) -> Option<&'static str> {
        let version = self.0.split(['@', ' ']).nth(1).unwrap_or_default();
        if self.0.starts_with("OWNER/") {
            Some("the workflows do not yet say where wavegate is")
        } else {
            is_a_short_commit(version).then_some(SHORT_COMMIT)
        }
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
            Some((_, version)) if is_a_short_commit(version) => Err(SHORT_COMMIT),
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
            let path = path_of(name);
            let content = with_the_users_pins(&content, &text::read(&path).unwrap_or_default());
            let file = NewFile { path, content };
            all.push(Self { freshness: freshness(&file)?, file });
        }
        Ok(all)
    }

    /// The user's workflows that call ours, and grant it too little for GitHub to start it.
    pub fn callers_without_packages() -> Vec<PathBuf> {
        let call = format!("uses: ./{FOLDER}/{}", TEMPLATES[0].0);
        let files = std::fs::read_dir(FOLDER).into_iter().flatten().flatten().map(|it| it.path());
        let grants_too_little = |text: String| {
            text.contains(&call) && text.contains("contents:") && !text.contains("packages:")
        };
        files.filter(|path| text::read(path).is_ok_and(grants_too_little)).collect()
    }

    pub fn overwrite(&self) -> Result<()> {
        let NewFile { path, content } = &self.file;
        let written = std::fs::create_dir_all(FOLDER).and_then(|()| std::fs::write(path, content));
        written.map_err(|cause| Error::writing(path, cause))
    }
}

fn is_a_short_commit(version: &str) -> bool {
    (7..40).contains(&version.len()) && version.chars().all(|digit| digit.is_ascii_hexdigit())
}

/// The versions of GitHub's actions are the user's to choose, or their Dependabot's.
fn with_the_users_pins(template: &str, theirs: &str) -> String {
    let mut versions = HashMap::<String, VecDeque<String>>::new();
    for found in GITHUBS.captures_iter(theirs) {
        versions.entry(found[1].to_owned()).or_default().push_back(found[2].to_owned());
    }
    let pinned = GITHUBS.replace_all(template, |found: &Captures| {
        let Some(theirs) = versions.get_mut(&found[1]) else { return found[0].to_owned() };
        let line = format!("uses: {}@{}", &found[1], theirs[0]);
        theirs.rotate_left(1);
        line
    });
    pinned.into_owned()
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
