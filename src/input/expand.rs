//! `${NAME}` and `${NAME:-default}`, and the layered environment that they look into.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::model::{Arch, Env};

/// What wavegate tells of a run. Each is empty where there is none.
pub const ARCH: &str = "WAVEGATE_ARCH";
pub const TIER: &str = "WAVEGATE_TIER";

/// The inherited environment with a config's layers on top.
#[derive(Clone, Debug)]
pub struct Variables {
    config_dir: PathBuf,
    layered: Env,
    /// One whose references are left as they are.
    late: Option<&'static str>,
}

impl Variables {
    pub fn new(config_dir: &Path) -> Self {
        let config_dir = if config_dir == Path::new("") { Path::new(".") } else { config_dir };
        Self { config_dir: config_dir.to_owned(), layered: Env::new(), late: None }
    }

    /// For a variable that gets a new value for each process.
    pub fn leaving(self, name: &'static str) -> Self {
        Self { late: Some(name), ..self }
    }

    pub fn with_layers<'a>(mut self, layers: impl IntoIterator<Item = &'a Env>) -> Result<Self> {
        for layer in layers {
            // Expanded before any is set, so that a layer sees only those before it.
            let mut expanded = Env::new();
            for (name, value) in layer {
                expanded.insert(name.clone(), self.expand(value)?);
            }
            self = self.with_values(expanded);
        }
        Ok(self)
    }

    /// A layer whose values are taken as they are.
    pub fn with_values(mut self, values: impl IntoIterator<Item = (String, String)>) -> Self {
        for (name, value) in values {
            self.layered.retain(|other, _| !same_name(other, &name));
            self.layered.insert(name, value);
        }
        self
    }

    /// The lowest layer.
    pub fn of_run(self, tier: Option<&str>, arch: Option<&Arch>) -> Self {
        self.with_values([
            (ARCH.to_owned(), arch.map(Arch::to_string).unwrap_or_default()),
            (TIER.to_owned(), tier.unwrap_or_default().to_owned()),
        ])
    }

    /// What the layers add to the inherited environment.
    pub fn layered(&self) -> &Env {
        &self.layered
    }

    pub fn config_dir(&self) -> &Path {
        &self.config_dir
    }

    pub fn get(&self, name: &str) -> Option<String> {
        if name == "CONFIG_DIR" {
            return Some(std::path::absolute(&self.config_dir).ok()?.display().to_string());
        }
        if self.late == Some(name) {
            return Some(format!("${{{name}}}"));
        }
        match self.layered.iter().find(|(other, _)| same_name(other, name)) {
            Some((_, value)) => Some(value.clone()),
            None => std::env::var(name).ok(),
        }
    }

    pub fn expand(&self, text: &str) -> Result<String> {
        if text.contains("${CONFIG_DIR") {
            check_utf8(
                &std::path::absolute(&self.config_dir).unwrap_or_default(),
                "${CONFIG_DIR}",
            )?;
        }
        expand(text, &|name| self.get(name), Unset::Refuse)
    }

    /// Leaves to the shell what is not set here, and a `PATH` that is this machine's alone.
    /// Each value goes through `spell`.
    pub fn expand_for_a_shell(&self, line: &str, spell: impl Fn(&str) -> String) -> String {
        let lookup = |name: &str| match name {
            "PATH" => None,
            _ => self.get(name).map(|value| spell(&value)),
        };
        expand(line, &lookup, Unset::Leave).unwrap_or_else(|_| line.to_owned())
    }

    pub fn expand_all<'a>(&self, all: impl IntoIterator<Item = &'a String>) -> Result<Vec<String>> {
        all.into_iter().map(|text| self.expand(text)).collect()
    }

    /// A path as a config gives it: expanded, and relative to the config's folder.
    pub fn path(&self, text: &str) -> Result<PathBuf> {
        Ok(self.config_dir.join(self.expand(text)?).components().collect())
    }
}

/// Refuses a path that `what` would have to hold as text, and could only misspell.
pub fn check_utf8(path: &Path, what: &str) -> Result<()> {
    if path.to_str().is_some() {
        return Ok(());
    }
    Err(Error::input(format!("{what} cannot hold {}, which is not UTF-8", path.display()))
        .help("rename the folder"))
}

fn same_name(a: &str, b: &str) -> bool {
    if cfg!(windows) { a.eq_ignore_ascii_case(b) } else { a == b }
}

/// Catches a malformed reference while planning, long before a runner would expand it.
pub fn check_references(text: &str) -> Result<()> {
    expand(text, &|_| Some(String::new()), Unset::Refuse)?;
    Ok(())
}

/// What becomes of a reference that has neither a value nor a default.
#[derive(Clone, Copy, PartialEq)]
enum Unset {
    Refuse,
    Leave,
}

fn expand(text: &str, lookup: &dyn Fn(&str) -> Option<String>, unset: Unset) -> Result<String> {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, after_opening)) = rest.split_once("${") {
        let Some(Reference { name, default, following }) = Reference::parse(after_opening) else {
            return Err(Error::input(format!("malformed variable in `{text}`"))
                .help("write ${NAME} or ${NAME:-default}"));
        };
        let value = match (lookup(name), default) {
            (Some(value), Some(_)) if !value.is_empty() => value,
            (_, Some(default)) => expand(default, lookup, unset)?,
            (Some(value), None) => value,
            (None, None) if unset == Unset::Leave => format!("${{{name}}}"),
            (None, None) => {
                return Err(Error::input(format!("${{{name}}} is not set, and `{text}` needs it"))
                    .help(format!("set it, or write ${{{name}:-default}}")));
            }
        };
        expanded += before;
        expanded += &value;
        rest = following;
    }
    Ok(expanded + rest)
}

struct Reference<'a> {
    name: &'a str,
    default: Option<&'a str>,
    /// The text after the closing brace.
    following: &'a str,
}

impl<'a> Reference<'a> {
    /// `text` begins just after a `${`.
    fn parse(text: &'a str) -> Option<Self> {
        let end = closing_brace(text)?;
        let inside = &text[..end];
        let (name, default) = match inside.split_once(":-") {
            Some((name, default)) => (name, Some(default)),
            None => (inside, None),
        };
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_()".contains(c)) {
            return None;
        }
        Some(Self { name, default, following: &text[end + 1..] })
    }
}

fn closing_brace(text: &str) -> Option<usize> {
    const MAX_DEPTH: u32 = 16;
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'}' if depth == 0 => return Some(at),
            b'}' => depth -= 1,
            b'{' if depth == MAX_DEPTH => return None,
            b'{' => depth += 1,
            _ => {}
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_braced_names_expand() {
        let lookup = |name: &str| if name == "A" { Some("${B}".to_owned()) } else { None };
        let run = |text| expand(text, &lookup, Unset::Refuse);
        assert_eq!(run("$A ~ %A% ${A}/${B:-x${A}}").unwrap(), "$A ~ %A% ${B}/x${B}");
        assert!(run("${B}").unwrap_err().message.contains("${B} is not set"));
        assert!(run("${A").unwrap_err().message.contains("malformed"));
        assert!(run("${{ github.sha }}").unwrap_err().message.contains("malformed"));
    }

    #[test]
    fn a_layer_sees_those_before_it() {
        let layer = |value: &str| Env::from([("LAYERED".to_owned(), value.to_owned())]);
        let layers = [layer("a"), layer("b:${LAYERED}")];
        let variables = Variables::new(Path::new("")).with_layers(&layers).unwrap();
        assert_eq!(variables.get("LAYERED").unwrap(), "b:a");
    }
}
