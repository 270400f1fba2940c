//! Single values, each refused with the line that it is written on.

use std::num::NonZeroU32;
use std::str::FromStr;

use super::{Resolver, check_name};
use crate::config::shapes::{Named, Word, Words};
use crate::error::{Error, Result};
use crate::input::check_references;
use crate::input::yaml::{BACKSLASHES, Lined};
use crate::model::{Env, Glob, Levels, Shard, Target};

impl Resolver<'_> {
    pub(super) fn name(&self, name: Lined<String>) -> Result<String> {
        check_name(&name.value).map_err(|error| error.at(self.file.with_line(name.line)))?;
        Ok(name.value)
    }

    pub(super) fn some<T>(
        &self,
        key: &str,
        named: Lined<Named<T>>,
    ) -> Result<Vec<(Lined<String>, T)>> {
        if named.value.0.is_empty() {
            return Err(self.error(named.line, format!("`{key}` is empty")).help("name one"));
        }
        Ok(named.value.0)
    }

    pub(super) fn count(&self, Lined { line, value: Word(word) }: &Lined<Word>) -> Result<u32> {
        let count =
            word.trim().parse().ok().map(NonZeroU32::get).filter(|&count| count <= Shard::MOST);
        count.ok_or_else(|| {
            self.error(*line, format!("`{word}` is not a usable count"))
                .help(format!("use a whole number from 1 to {}", Shard::MOST))
        })
    }

    pub(super) fn number<T: FromStr>(&self, word: Option<Lined<Word>>) -> Result<Option<T>> {
        let number = |Lined { line, value: Word(word) }| {
            word.trim().parse().map_err(|_| {
                self.error(line, format!("`{word}` is not a usable number"))
                    .help("use a whole number, such as 2")
            })
        };
        word.map(number).transpose()
    }

    pub(super) fn flag(&self, Lined { line, value: Word(word) }: Lined<Word>) -> Result<bool> {
        boolean(&word).ok_or_else(|| {
            self.error(line, format!("`{word}` is neither true nor false")).help("use one of them")
        })
    }

    pub(super) fn levels(&self, words: Option<Lined<Words>>) -> Result<Option<Levels>> {
        self.parse(words.map(|it| Lined { line: it.line, value: Word(it.value.0.join(",")) }))
    }

    pub(super) fn parse<T: FromStr<Err = String>>(
        &self,
        word: Option<Lined<Word>>,
    ) -> Result<Option<T>> {
        word.map(|word| word.value.0.trim().parse().map_err(|why| self.error(word.line, why)))
            .transpose()
    }

    pub(super) fn command(&self, line: u32, words: Words) -> Result<Vec<String>> {
        if words.0.first().is_none_or(String::is_empty) {
            return Err(self.error(line, "the command is empty").help("write [program, argument]"));
        }
        words.0.into_iter().map(|word| self.checked(line, word)).collect()
    }

    pub(super) fn env(&self, env: Option<Named<Word>>) -> Result<Env> {
        let variables = env.unwrap_or_default().0.into_iter();
        variables.map(|(name, value)| Ok((name.value, self.checked(name.line, value.0)?))).collect()
    }

    pub(super) fn template(&self, word: Option<Lined<Word>>) -> Result<Option<String>> {
        word.map(|word| self.checked(word.line, word.value.0)).transpose()
    }

    pub(super) fn templates(&self, words: Option<Lined<Words>>) -> Result<Option<Vec<String>>> {
        words
            .map(|all| all.value.0.into_iter().map(|word| self.checked(all.line, word)).collect())
            .transpose()
    }

    fn checked(&self, line: u32, text: String) -> Result<String> {
        check_references(&text).map_err(|error| error.at(self.file.with_line(line)))?;
        if has_lost_backslash(&text) {
            let message = format!("`{}` holds a control character", text.escape_debug());
            return Err(self.error(line, message).help(BACKSLASHES));
        }
        Ok(text)
    }

    pub(super) fn error(&self, line: u32, message: impl Into<String>) -> Error {
        Error::input(message).at(self.file.with_line(line))
    }
}

pub(super) fn targets(words: Words) -> Vec<Target> {
    words.0.iter().map(|word| Target::new(word)).collect()
}

pub(super) fn globs(words: Words) -> Vec<Glob> {
    words.0.iter().map(|word| Glob::new(word)).collect()
}

/// Globs, or `true` for every test and `false` for none.
pub(super) fn switch(words: Words) -> Vec<Glob> {
    match boolean(&words.0.join(",")) {
        Some(true) => vec![Glob::new("*")],
        Some(false) => Vec::new(),
        None => globs(words),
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
