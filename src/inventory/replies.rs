//! Entries that run one binary ask it many of the same questions. Each is asked once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use tokio::sync::OnceCell;

use crate::framework::{Invocation, Reply};
use crate::process::Command;

#[derive(Default)]
pub struct Replies {
    by_question: RefCell<HashMap<Question, Rc<OnceCell<Reply>>>>,
}

/// Without the names of its temporary files, which differ each time.
#[derive(PartialEq, Eq, Hash)]
struct Question {
    command: Command,
    inputs: Vec<String>,
}

impl Replies {
    /// Where the reply is, or is to go. The invocation's temporary files begin with `stem`.
    pub(super) fn to(&self, invocation: &Invocation, stem: &Path) -> Rc<OnceCell<Reply>> {
        let stem = stem.to_string_lossy();
        let mut command = invocation.command.clone();
        for argument in &mut command.args {
            if let Some(text) = argument.to_str() {
                *argument = text.replace(&*stem, "").into();
            }
        }
        let inputs = invocation.inputs.iter().map(|input| input.content.clone()).collect();
        self.by_question.borrow_mut().entry(Question { command, inputs }).or_default().clone()
    }
}
