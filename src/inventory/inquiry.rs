//! Asking one binary for its tests, through its adapter.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use crate::framework::{Framework, Inquiry, Invocation, Reply};
use crate::model::{Listed, Listing};
use crate::process::{Command, Scratch, Unanswered, is_exhaustion};

/// A binary under one set of arguments.
pub struct Binary {
    pub framework: Box<dyn Framework>,
    pub listing: Arc<Listing>,
    /// It gave its listing and then crashed, so it does that whatever tests it runs.
    pub crashes_at_exit: bool,
}

pub struct Unlistable {
    pub message: String,
    /// As when it has run out of temporary space. The binary is then not to blame.
    pub is_the_machines_fault: bool,
}

impl From<String> for Unlistable {
    fn from(message: String) -> Self {
        Self { message, is_the_machines_fault: false }
    }
}

impl Unlistable {
    fn unstarted(cause: &io::Error) -> Self {
        Self {
            message: format!("it could not be started: {cause}"),
            is_the_machines_fault: is_exhaustion(cause),
        }
    }
}

pub struct Inquirer<'a, Pin> {
    pub scratch: &'a Path,
    pub limit: Duration,
    /// Sets which devices a binary sees.
    pub pin: Pin,
}

impl<Pin: Fn(Command) -> Command> Inquirer<'_, Pin> {
    /// Fills in `listing`, which says what is being asked.
    pub async fn ask(
        &self,
        mut framework: Box<dyn Framework>,
        mut listing: Listing,
    ) -> Result<Binary, Unlistable> {
        let mut replies = Vec::new();
        listing.tests = self.converse(&mut *framework, &mut replies).await.map_err(|why| {
            let message = format!("{} cannot list its tests: {}", listing.binary, why.message);
            Unlistable { message, ..why }
        })?;
        listing.seed = framework.seed();
        number_namesakes(&mut listing.tests);
        let crashes_at_exit = replies.last().is_some_and(|reply| reply.answer.exit.is_crash());
        Ok(Binary { framework, listing: listing.into(), crashes_at_exit })
    }

    async fn converse(
        &self,
        framework: &mut dyn Framework,
        replies: &mut Vec<Reply>,
    ) -> Result<Vec<Listed>, Unlistable> {
        loop {
            let scratch = Scratch::new(self.scratch.join("listing"));
            let invocation = match framework.list(replies, &scratch)? {
                Inquiry::Ask(invocation) => invocation,
                Inquiry::Done(tests) => return Ok(tests),
            };
            replies.push(self.reply_to(invocation).await?);
            // A listing that a full disk has cut short can look whole.
            if let Some(cause) = scratch.exhaustion() {
                let message = format!("its answer could not be stored: {cause}");
                return Err(Unlistable { message, is_the_machines_fault: true });
            }
        }
    }

    async fn reply_to(&self, invocation: Invocation) -> Result<Reply, Unlistable> {
        invocation.write_input().map_err(|cause| Unlistable::unstarted(&cause))?;
        let answer = match (self.pin)(invocation.command).ask(self.limit).await {
            Ok(answer) => answer,
            Err(Unanswered::Unstarted(cause)) => return Err(Unlistable::unstarted(&cause)),
            Err(late) => return Err(format!("it {late}").into()),
        };
        let report = invocation.report.and_then(|path| fs::read(path).ok()).unwrap_or_default();
        Ok(Reply { answer, report: String::from_utf8_lossy(&report).into_owned() })
    }
}

fn number_namesakes(tests: &mut [Listed]) {
    let mut first_of_name = HashMap::with_capacity(tests.len());
    let mut namesakes = HashMap::<usize, Vec<usize>>::new();
    for (position, test) in tests.iter().enumerate() {
        let first = *first_of_name.entry(&test.name).or_insert(position);
        if first != position {
            namesakes.entry(first).or_insert_with(|| vec![first]).push(position);
        }
    }
    for positions in namesakes.into_values() {
        for (ordinal, position) in (1..).zip(positions) {
            tests[position].ordinal = Some(ordinal);
        }
    }
}
