//! A command for a person to type, perhaps on another machine.

use std::path::Path;

/// One word, or one variable's value.
pub type Spelt = Vec<Piece>;

#[derive(Debug, PartialEq)]
pub enum Piece {
    Text(String),
    /// Whatever that variable holds where the command is typed.
    Variable(String),
    /// The folder in which it is typed.
    Start,
}

pub struct ShellLine<'a> {
    /// Where it runs, if not in that folder.
    pub dir: Option<&'a Path>,
    pub env: Vec<(&'a str, Spelt)>,
    pub words: Vec<Spelt>,
}

impl ShellLine<'_> {
    /// These words, as they are.
    pub fn of(words: &[String]) -> Self {
        let words = words.iter().map(|word| vec![Piece::Text(word.clone())]).collect();
        Self { dir: None, env: Vec::new(), words }
    }
}
