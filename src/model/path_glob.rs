//! Patterns over a repository's files, as `paths` and `ignore-paths` hold them.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use glob::{MatchOptions, Pattern};

use super::portable;

const WILDCARDS: [char; 3] = ['*', '?', '['];
const WITHIN_ONE_NAME: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: false,
};

/// It starts from the config's folder. One without a wildcard is a file, or a folder with all that
/// is in it.
#[derive(Clone, Debug)]
pub struct PathGlob {
    written: String,
    /// How many times it begins with `../`.
    ups: usize,
    /// The names that follow, up to the first with a wildcard.
    literal: PathBuf,
    /// The rest.
    pattern: Option<Pattern>,
}

impl PathGlob {
    /// The file or folder that holds all it can match, if the config is in `config_dir`.
    pub fn start(&self, config_dir: &Path) -> PathBuf {
        let mut start = config_dir.to_owned();
        for _ in 0..self.ups {
            if !start.pop() {
                start.push("..");
            }
        }
        start.join(&self.literal)
    }

    pub fn matches(&self, file: &Path, config_dir: &Path) -> bool {
        let Ok(rest) = file.strip_prefix(self.start(config_dir)) else { return false };
        // A submodule changes under the very name at which `folder/**` starts.
        self.pattern
            .as_ref()
            .is_none_or(|pattern| pattern.matches_with(&portable(rest), WITHIN_ONE_NAME))
    }

    /// Whether it could match something inside `folder`.
    pub fn reaches_into(&self, folder: &Path, config_dir: &Path) -> bool {
        let start = self.start(config_dir);
        let Ok(rest) = folder.strip_prefix(&start) else { return start.starts_with(folder) };
        let Some(pattern) = &self.pattern else { return true };
        let mut parts = pattern.as_str().split('/');
        for name in rest {
            match parts.next().map(Pattern::new) {
                Some(Ok(part)) if part.as_str() == "**" => return true,
                Some(Ok(part)) if part.matches(&name.to_string_lossy()) => {}
                _ => return false,
            }
        }
        parts.next().is_some()
    }
}

impl FromStr for PathGlob {
    type Err = String;

    fn from_str(written: &str) -> Result<Self, String> {
        let refuse = |why: &str| Err(format!("`{written}` is not a usable path: {why}"));
        if written.is_empty() {
            return refuse("it is empty");
        }
        if written.starts_with('!') {
            return refuse("`!` does not negate here");
        }
        if written.starts_with('/') {
            return refuse("it must start from the config's folder, without a `/`");
        }
        if written.contains('\\') {
            return refuse("folders are separated by `/`");
        }
        if written.contains(['{', '}']) {
            return refuse("braces do not expand here, so write each path out");
        }
        let names = Vec::from_iter(written.split('/').filter(|name| !["", "."].contains(name)));
        let ups = names.iter().take_while(|name| **name == "..").count();
        let names = &names[ups..];
        if names.contains(&"..") {
            return refuse("`..` can only begin it");
        }
        let plain = names.iter().take_while(|name| !name.contains(WILDCARDS)).count();
        let (literal, wild) = names.split_at(plain);
        let mut pattern = None;
        if !wild.is_empty() {
            let contents = if written.ends_with('/') { "/**" } else { "" };
            match Pattern::new(&(wild.join("/") + contents)) {
                Ok(parsed) => pattern = Some(parsed),
                Err(error) => return refuse(&format!("{}, as in `src/**/*.cpp`", error.msg)),
            }
        }
        Ok(Self { written: written.to_owned(), ups, literal: literal.iter().collect(), pattern })
    }
}

impl fmt::Display for PathGlob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_a_glob_matches() {
        for (glob, config_dir, file, expected) in [
            ("src/**", "", "src/a/b.c", true),
            ("src/**", "", "src", true),
            ("src/**", "", "src2/a.c", false),
            ("src", "", "src/a/.hidden", true),
            ("./src/", "", "src/a.c", true),
            ("src/*.c", "", "src/a/b.c", false),
            ("libs/*/", "", "libs/a/b/c.c", true),
            ("**/*.md", "", "README.md", true),
            ("**/*.md", "", ".ci/a/b.md", true),
            ("*.md", "", "docs/a.md", false),
            ("src/**", "gpu", "src/a.c", false),
            ("src/**", "gpu", "gpu/src/a.c", true),
            ("../src/**", "gpu", "src/a.c", true),
            ("../src/**", "", "src/a.c", false),
        ] {
            let matches =
                glob.parse::<PathGlob>().unwrap().matches(file.as_ref(), config_dir.as_ref());
            assert_eq!(matches, expected, "{glob} in `{config_dir}` on {file}");
        }
    }

    #[test]
    fn what_a_glob_reaches_into() {
        for (glob, folder, expected) in [
            ("ext/lib/blas/**", "ext/lib", true),
            ("ext/*/include/*.h", "ext/lib", true),
            ("**/*.h", "ext/lib", true),
            ("ext/*.h", "ext/lib", false),
            ("ext/other/**", "ext/lib", false),
        ] {
            let reaches =
                glob.parse::<PathGlob>().unwrap().reaches_into(folder.as_ref(), "".as_ref());
            assert_eq!(reaches, expected, "{glob} into {folder}");
        }
    }
}
