//! Single values, each refused with the line that it is written on.

use std::str::FromStr;

use super::resolver::Resolver;
use crate::config::check_name;
use crate::config::shapes::{Named, Word, Words};
use crate::error::Result;
use crate::input::check_references;
use crate::input::yaml::{BACKSLASHES, Lined};
use crate::model::{Env, Glob, Levels, Shard, Target};

impl Resolver<'_> {
    pub(super) fn name(&self, name: Lined<String>) -> Result<String> {
        check_name(&name.value).map_err(|error| error.at(self.file.with_line(name.line)))?;
        Ok(name.value)
    }

    pub(super) fn at_least_one<T>(
        &self,
        key: &str,
        named: Lined<Named<T>>,
    ) -> Result<Vec<(Lined<String>, T)>> {
        let Lined { line, value: Named(entries) } = named;
        if entries.is_empty() {
            return Err(self.error(line, format!("`{key}` is empty")).help("name one"));
        }
        Ok(entries)
    }

    pub(super) fn count(&self, Lined { line, value: Word(word) }: &Lined<Word>) -> Result<u32> {
        match word.trim().parse() {
            Ok(count) if (1..=Shard::MOST).contains(&count) => Ok(count),
            _ => Err(self
                .error(*line, format!("`{word}` is not a usable count"))
                .help(format!("use a whole number from 1 to {}", Shard::MOST))),
        }
    }

    pub(super) fn number<T: FromStr>(&self, word: Option<Lined<Word>>) -> Result<Option<T>> {
        let Some(Lined { line, value: Word(word) }) = word else { return Ok(None) };
        match word.trim().parse() {
            Ok(number) => Ok(Some(number)),
            Err(_) => Err(self
                .error(line, format!("`{word}` is not a usable number"))
                .help("use a whole number, such as 2")),
        }
    }

    pub(super) fn flag(&self, Lined { line, value: Word(word) }: Lined<Word>) -> Result<bool> {
        boolean(&word).ok_or_else(|| {
            self.error(line, format!("`{word}` is neither true nor false")).help("use one of them")
        })
    }

    pub(super) fn levels(&self, words: Option<Lined<Words>>) -> Result<Option<Levels>> {
        let Some(Lined { line, value: Words(words) }) = words else { return Ok(None) };
        self.parse(Some(Lined { line, value: Word(words.join(",")) }))
    }

    pub(super) fn parse<T: FromStr<Err = String>>(
        &self,
        word: Option<Lined<Word>>,
    ) -> Result<Option<T>> {
        let Some(Lined { line, value: Word(word) }) = word else { return Ok(None) };
        let value = word.trim().parse().map_err(|why| self.error(line, why))?;
        Ok(Some(value))
    }

    pub(super) fn command(&self, line: u32, Words(words): Words) -> Result<Vec<String>> {
        if words.first().is_none_or(String::is_empty) {
            return Err(self.error(line, "the command is empty").help("write [program, argument]"));
        }
        self.checked_templates(line, words)
    }

    pub(super) fn env(&self, env: Option<Named<Word>>) -> Result<Env> {
        let Named(variables) = env.unwrap_or_default();
        let mut env = Env::new();
        for (name, Word(value)) in variables {
            env.insert(name.value, self.checked_template(name.line, value)?);
        }
        Ok(env)
    }

    pub(super) fn template(&self, word: Option<Lined<Word>>) -> Result<Option<String>> {
        let Some(Lined { line, value: Word(word) }) = word else { return Ok(None) };
        Ok(Some(self.checked_template(line, word)?))
    }

    pub(super) fn templates(&self, words: Option<Lined<Words>>) -> Result<Option<Vec<String>>> {
        let Some(Lined { line, value: Words(words) }) = words else { return Ok(None) };
        Ok(Some(self.checked_templates(line, words)?))
    }

    fn checked_templates(&self, line: u32, words: Vec<String>) -> Result<Vec<String>> {
        words.into_iter().map(|word| self.checked_template(line, word)).collect()
    }

    fn checked_template(&self, line: u32, text: String) -> Result<String> {
        check_references(&text).map_err(|error| error.at(self.file.with_line(line)))?;
        if has_lost_backslash(&text) {
            let message = format!("`{}` holds a control character", text.escape_debug());
            return Err(self.error(line, message).help(BACKSLASHES));
        }
        Ok(text)
    }
}

pub(super) fn targets(Words(words): Words) -> Vec<Target> {
    words.iter().map(|word| Target::new(word)).collect()
}

pub(super) fn globs(Words(words): Words) -> Vec<Glob> {
    words.iter().map(|word| Glob::new(word)).collect()
}

/// Globs, or `true` for every test and `false` for none.
pub(super) fn globs_or_boolean(Words(words): Words) -> Vec<Glob> {
    match boolean(&words.join(",")) {
        Some(true) => vec![Glob::new("*")],
        Some(false) => Vec::new(),
        None => globs(Words(words)),
    }
}

fn boolean(word: &str) -> Option<bool> {
    match word.trim().to_lowercase().as_str() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

/// In double quotes, `C:\rocm` holds a carriage return and `C:\temp` a tab. A script given to a
/// shell may hold tabs and newlines of its own.
fn has_lost_backslash(text: &str) -> bool {
    matches!(text.as_bytes(), [b'A'..=b'Z', b':', b'\t' | b'\n', ..])
        || text.contains(|c: char| c.is_control() && !"\t\n".contains(c))
}
