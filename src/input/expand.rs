//! `${NAME}` and `${NAME:-default}`, and the layered environment that they look into.

use std::path::{Path, PathBuf};

use crate::error::{Error, Result};
use crate::model::Env;

/// The inherited environment with a config's layers on top.
#[derive(Clone, Debug)]
pub struct Variables {
    config_dir: PathBuf,
    layered: Env,
}

impl Variables {
    pub fn new(config_dir: &Path) -> Self {
        let config_dir = if config_dir == Path::new("") { Path::new(".") } else { config_dir };
        Self { config_dir: config_dir.to_owned(), layered: Env::new() }
    }

    pub fn with_layers<'a>(mut self, layers: impl IntoIterator<Item = &'a Env>) -> Result<Self> {
        for layer in layers {
            let expanded =
                layer.iter().map(|(name, value)| Ok((name.clone(), self.expand(value)?)));
            let expanded: Env = expanded.collect::<Result<_>>()?;
            for (name, value) in expanded {
                self.layered.retain(|other, _| !same_name(other, &name));
                self.layered.insert(name, value);
            }
        }
        Ok(self)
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
        let layered = self.layered.iter().find(|(other, _)| same_name(other, name));
        layered.map(|(_, value)| value.clone()).or_else(|| std::env::var(name).ok())
    }

    pub fn expand(&self, text: &str) -> Result<String> {
        expand(text, &|name| self.get(name))
    }

    pub fn expand_all<'a>(&self, all: impl IntoIterator<Item = &'a String>) -> Result<Vec<String>> {
        all.into_iter().map(|text| self.expand(text)).collect()
    }

    /// A path as a config gives it: expanded, and relative to the config's folder.
    pub fn path(&self, text: &str) -> Result<PathBuf> {
        Ok(self.config_dir.join(self.expand(text)?).components().collect())
    }
}

fn same_name(a: &str, b: &str) -> bool {
    if cfg!(windows) { a.eq_ignore_ascii_case(b) } else { a == b }
}

/// Catches a malformed reference while planning, long before a runner would expand it.
pub fn check_references(text: &str) -> Result<()> {
    expand(text, &|_| Some(String::new())).map(drop)
}

fn expand(text: &str, lookup: &dyn Fn(&str) -> Option<String>) -> Result<String> {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, reference)) = rest.split_once("${") {
        let malformed = || {
            Error::input(format!("malformed variable in `{text}`"))
                .help("write ${NAME} or ${NAME:-default}")
        };
        let end = closing_brace(reference).ok_or_else(malformed)?;
        let (name, default) = match reference[..end].split_once(":-") {
            Some((name, default)) => (name, Some(default)),
            None => (&reference[..end], None),
        };
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "_()".contains(c)) {
            return Err(malformed());
        }
        expanded += before;
        expanded += &match (lookup(name), default) {
            (Some(value), Some(_)) if !value.is_empty() => value,
            (_, Some(default)) => expand(default, lookup)?,
            (Some(value), None) => value,
            (None, None) => {
                return Err(Error::input(format!("${{{name}}} is not set, and `{text}` needs it"))
                    .help(format!("set it, or write ${{{name}:-default}}")));
            }
        };
        rest = &reference[end + 1..];
    }
    Ok(expanded + rest)
}

fn closing_brace(text: &str) -> Option<usize> {
    const DEEPEST: u32 = 16;
    let mut depth = 0;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'}' if depth == 0 => return Some(at),
            b'}' => depth -= 1,
            b'{' if depth == DEEPEST => return None,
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
        let run = |text| expand(text, &|name| (name == "A").then(|| "${B}".to_owned()));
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
