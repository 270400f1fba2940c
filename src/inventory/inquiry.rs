//! Asking one binary for its tests, through its adapter.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::replies::Replies;
use super::turns::Turns;
use crate::framework::{Fingerprint, Framework, Inquiry, Invocation, Reply, SecondListing, Sight};
use crate::input::file;
use crate::model::{Listed, Listing, number_namesakes};
use crate::process::{Command, Scratch, Unanswered, is_exhaustion, read_answer};

/// The most that one binary may list. A run needs over a kilobyte of memory for each.
const MOST_TESTS: usize = 20_000_000;

/// A binary under one set of arguments.
pub struct Binary {
    pub framework: Box<dyn Framework>,
    pub listing: Arc<Listing>,
    /// The tests as the binary knows them, if the listing has had secrets masked.
    pub(super) unmasked: Option<Vec<Listed>>,
    sight: Sight,
    /// It gave its listing and then crashed, so it does that whatever tests it runs.
    pub crashes_at_exit: bool,
    /// For whoever reads the run's report.
    pub notes: Vec<String>,
}

impl Binary {
    /// For its adapter.
    pub fn tests(&self) -> &[Listed] {
        self.unmasked.as_deref().unwrap_or(&self.listing.tests)
    }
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

impl From<Unanswered> for Unlistable {
    fn from(unanswered: Unanswered) -> Self {
        let is_the_machines_fault =
            matches!(&unanswered, Unanswered::Unstarted(cause) if is_exhaustion(cause));
        Self { message: format!("it {unanswered}"), is_the_machines_fault }
    }
}

pub struct Inquirer<'a, Pin> {
    pub turns: &'a Turns,
    pub limit: Duration,
    /// Sets which devices a binary sees.
    pub pin: Pin,
    /// Set where many ask the same binary.
    pub replies: Option<&'a Replies>,
}

impl<Pin: Fn(Command, Sight) -> Command> Inquirer<'_, Pin> {
    /// Fills in `listing`, which says what is being asked.
    pub async fn ask(
        &self,
        mut framework: Box<dyn Framework>,
        mut listing: Listing,
        sight: Sight,
    ) -> Result<Binary, Unlistable> {
        let mut replies = Vec::new();
        listing.tests =
            self.converse(&mut *framework, sight, &mut replies).await.map_err(|why| {
                let message = format!("{} cannot list its tests: {}", listing.binary, why.message);
                Unlistable { message, ..why }
            })?;
        listing.seed = framework.seed();
        listing.parent = listing.tests.first().and_then(|test| test.parent.clone());
        number_namesakes(&mut listing.tests);
        let crashes_at_exit = replies.last().is_some_and(|reply| reply.answer.exit.is_crash());
        let notes = framework.notes();
        Ok(Binary {
            framework,
            listing: listing.into(),
            unmasked: None,
            sight,
            crashes_at_exit,
            notes,
        })
    }

    /// Asks once more. The error says that some test is new or different, or that one may be.
    pub async fn confirm(&self, binary: &Binary) -> Result<(), String> {
        let Some(SecondListing { mut framework, remedy }) = binary.framework.second_listing()
        else {
            return Ok(());
        };
        let name = &binary.listing.binary;
        if let Err(why) = self.converse(&mut *framework, binary.sight, &mut Vec::new()).await {
            return Err(format!("{name} can no longer list its tests: {}", why.message));
        }
        match first_unknown(binary.framework.fingerprints(), framework.fingerprints()) {
            Some(Fingerprint { name: test, .. }) => {
                Err(format!("{test} is new or has changed since {name} was listed; {remedy}"))
            }
            None => Ok(()),
        }
    }

    async fn converse(
        &self,
        framework: &mut dyn Framework,
        sight: Sight,
        replies: &mut Vec<Reply>,
    ) -> Result<Vec<Listed>, Unlistable> {
        let turn = self.turns.take().await;
        loop {
            let scratch = Scratch::new(turn.stem.clone());
            let mut invocation = match framework.list(replies, &scratch)? {
                Inquiry::Ask(invocation) => invocation,
                Inquiry::Done(tests) => return Ok(check_count(tests.len()).map(|()| tests)?),
            };
            invocation.command = (self.pin)(invocation.command, sight);
            let ask = || self.reply_to(&invocation, &scratch);
            replies.push(match self.replies {
                Some(shared) => {
                    shared.to(&invocation, &turn.stem).get_or_try_init(ask).await?.clone()
                }
                None => ask().await?,
            });
        }
    }

    async fn reply_to(
        &self,
        invocation: &Invocation,
        scratch: &Scratch,
    ) -> Result<Reply, Unlistable> {
        invocation.write_inputs().map_err(Unanswered::Unstarted)?;
        let answer = invocation.command.ask(self.limit).await?;
        let report = match invocation.report.as_deref().map(file::open_regular) {
            Some(Ok(file)) => read_answer(file)?,
            _ => String::new(),
        };
        // A listing that a full disk has cut short can look whole.
        if let Some(cause) = scratch.exhaustion() {
            let message = format!("its answer could not be stored: {cause}");
            return Err(Unlistable { message, is_the_machines_fault: true });
        }
        Ok(Reply { answer, report })
    }
}

/// They are counted, since a new test may be the very twin of an old one.
fn first_unknown(before: Vec<Fingerprint>, now: Vec<Fingerprint>) -> Option<Fingerprint> {
    let mut known = HashMap::<Fingerprint, usize>::new();
    for test in before {
        *known.entry(test).or_default() += 1;
    }
    for test in now {
        match known.get_mut(&test) {
            Some(count) if *count > 0 => *count -= 1,
            _ => return Some(test),
        }
    }
    None
}

fn check_count(tests: usize) -> Result<(), String> {
    if tests > MOST_TESTS {
        return Err(format!(
            "it has {tests} of them, and wavegate takes at most {MOST_TESTS} from one binary"
        ));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn too_many_tests_are_refused_by_their_number() {
        assert_eq!(check_count(20_000_000), Ok(()));
        assert!(check_count(20_000_001).is_err_and(|why| why.contains("at most 20000000")));
    }
}
