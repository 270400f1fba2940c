//! The files of expected results: one for each runner, with a line for each test that does not pass.

mod line;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use self::line::Line;
use crate::error::{Error, Result};
use crate::input::text;
use crate::model::{Expectation, Identity, Location, Signature, portable};

const EXTENSION: &str = "txt";
const HEADER: &str = "\
# The tests that are not expected to pass. `wavegate accept` updates this file, and keeps comments.
# suite binary test [variant=] [arch=] [tier=] status signature";
const MERGE_MARKERS: [&str; 4] = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];

#[derive(Debug)]
pub struct File {
    pub path: PathBuf,
    /// The comments before the first empty line, if no test comes among them.
    header: Vec<String>,
    entries: BTreeMap<Identity, Entry>,
    /// The comments that no test follows.
    footer: Vec<String>,
}

#[derive(Debug)]
struct Entry {
    result: Signature,
    line: u32,
    comments_above: Vec<String>,
    comment_after: Option<String>,
}

pub fn path_of(folder: &Path, runner: &str) -> PathBuf {
    folder.join(format!("{runner}.{EXTENSION}"))
}

/// The runners that `folder` has a file for.
pub fn runners_in(folder: &Path) -> Vec<String> {
    let paths = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|file| file.path());
    let own = paths.filter(|path| path.extension().is_some_and(|it| it == EXTENSION));
    own.filter_map(|path| Some(path.file_stem()?.to_str()?.to_owned())).collect()
}

impl File {
    /// One that does not exist has no lines.
    pub fn read(folder: &Path, runner: &str) -> Result<Self> {
        if folder.is_file() {
            return Err(Error::input(format!("`expected` names the file {}", portable(folder)))
                .help("name a folder, which will hold a file for each runner"));
        }
        let path = path_of(folder, runner);
        let exists = path.symlink_metadata().is_ok();
        let text = if exists { text::read_regular(&path)? } else { format!("{HEADER}\n\n") };
        Self::parse(path, &text)
    }

    fn parse(path: PathBuf, text: &str) -> Result<Self> {
        let file = Location::new(portable(&path), 0);
        let mut header = Vec::new();
        let mut entries = BTreeMap::<Identity, Entry>::new();
        let mut comments = Vec::new();
        for (number, text) in (1..).zip(text.lines().map(str::trim)) {
            if text.is_empty() && header.is_empty() && entries.is_empty() {
                header.append(&mut comments);
            } else if text.starts_with('#') {
                comments.push(text.to_owned());
            } else if MERGE_MARKERS.iter().any(|marker| text.starts_with(marker)) {
                return Err(Error::input("the line is a marker of an unfinished merge")
                    .at(file.with_line(number))
                    .help("keep either side, run the tests, and `wavegate accept` the results"));
            } else if !text.is_empty() {
                let Line { test, result, comment } =
                    text.parse().map_err(|error: Error| error.at(file.with_line(number)))?;
                let entry = entries.entry(test).or_insert_with(|| Entry {
                    result: result.clone(),
                    line: number,
                    comments_above: Vec::new(),
                    comment_after: None,
                });
                if entry.result != result {
                    let first = entry.line;
                    return Err(Error::input(format!(
                        "line {first} expects another result of this test"
                    ))
                    .at(file.with_line(number))
                    .help("delete one of the two"));
                }
                entry.comments_above.append(&mut comments);
                match comment {
                    Some(other) if entry.comment_after.as_ref().is_some_and(|it| *it != other) => {
                        entry.comments_above.push(other);
                    }
                    _ => entry.comment_after = entry.comment_after.take().or(comment),
                }
            }
        }
        Ok(Self { path, header, entries, footer: comments })
    }

    pub fn expectations(&self) -> impl Iterator<Item = Expectation> {
        let file = Location::new(portable(&self.path), 0);
        self.entries.iter().map(move |(test, entry)| Expectation {
            test: test.clone(),
            result: entry.result.clone(),
            location: file.with_line(entry.line),
            is_selected: false,
        })
    }

    pub fn set(&mut self, test: &Identity, result: &Signature) {
        let entry = self.entries.entry(test.clone()).or_insert_with(|| Entry {
            result: result.clone(),
            line: 0,
            comments_above: Vec::new(),
            comment_after: None,
        });
        entry.result = result.clone();
    }

    /// The comments above it may be about the next tests too, and stay.
    pub fn remove(&mut self, test: &Identity) {
        let Some(mut removed) = self.entries.remove(test) else { return };
        let next = match self.entries.range_mut(test..).next() {
            Some((_, next)) => &mut next.comments_above,
            None => &mut self.footer,
        };
        removed.comments_above.append(next);
        *next = removed.comments_above;
    }

    fn text(&self) -> String {
        let mut lines = self.header.clone();
        if !lines.is_empty() {
            lines.push(String::new());
        }
        for (test, Entry { result, comments_above, comment_after, .. }) in &self.entries {
            lines.extend(comments_above.iter().cloned());
            let comment = comment_after.clone();
            lines.push(Line { test: test.clone(), result: result.clone(), comment }.to_string());
        }
        lines.extend(self.footer.iter().cloned());
        lines.into_iter().map(|line| line + "\n").collect()
    }

    /// Whole, or not at all.
    pub fn write(&self) -> Result<()> {
        let write = || {
            // Through any link.
            let path = dunce::canonicalize(&self.path).unwrap_or(self.path.clone());
            let unfinished = path.with_added_extension("new");
            std::fs::create_dir_all(path.with_file_name(""))?;
            std::fs::File::create(&unfinished)?.write_all(self.text().as_bytes())?;
            std::fs::rename(unfinished, path)
        };
        write().map_err(|cause| Error::writing(&self.path, cause))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Result<File> {
        File::parse("r.txt".into(), text)
    }

    #[test]
    fn lines_are_sorted_and_keep_their_comments() {
        let text =
            "# top\n\ns t z skipped\n\n# bug 1\n s\tt  a  failed x  y # bug 2\ns t z skipped\n";
        let mut file = parse(text).unwrap();
        assert_eq!(file.text(), "# top\n\n# bug 1\ns t a failed x y # bug 2\ns t z skipped\n");
        let first = file.expectations().next().unwrap();
        file.remove(&first.test);
        assert_eq!(file.text(), "# top\n\n# bug 1\ns t z skipped\n");
    }

    #[test]
    fn a_mistake_is_told_with_its_line() {
        for (text, message) in [
            ("s t a failed\n=======", "r.txt:2: the line is a marker"),
            ("s t a failed x\ns t a failed y", "r.txt:2: line 1 expects another"),
            ("\ns t a fialed", "r.txt:2: unknown status `fialed`; did you mean `failed`?"),
            ("s t a passed", "r.txt:1: a test that passes has no line"),
            ("s t \"a b failed", "r.txt:1: a quoted word is not closed"),
            ("s t a", "r.txt:1: the line ends too soon"),
            ("s t a arc=x failed", "r.txt:1: unknown key `arc`"),
            ("s t a skipped why", "r.txt:1: a skip has no signature"),
        ] {
            let error = parse(text).unwrap_err().to_string();
            assert!(error.starts_with(message), "{error}");
        }
    }
}
