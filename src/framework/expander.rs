//! For a kind whose listing is of entries, some of which hold the tests of other binaries.

use std::path::PathBuf;

use super::{Framework, Sight};
use crate::model::{Cards, Listed, Listing, NeedList, Runner};

pub trait Expander {
    /// Settles what this machine makes of the entries, and says which binaries to ask for their cases.
    fn open(&mut self, listing: &mut Listing, situation: &Situation) -> Result<Opening, String>;

    /// Takes the entries out of `listing` whose cases now stand for them. `answers` has what each
    /// part listed, or why it could not. Returns whether each part is to run.
    fn close(
        &mut self,
        listing: &mut Listing,
        answers: &[Result<&Listing, &str>],
        situation: &Situation,
    ) -> Vec<bool>;
}

/// What an expander may know of the machine, and of what was asked for.
pub struct Situation<'a> {
    pub runner: &'a Runner,
    pub cards: &'a Cards,
    pub needs: &'a NeedList,
    pub asked_tags: &'a [String],
    /// Those that the selected tier is defined by.
    pub tier_tags: &'a [String],
    /// Whether an entry has the tags that are asked for, and is not hidden.
    pub has_wanted_tags: &'a dyn Fn(&Listed) -> bool,
    /// Whether some case inside an entry could be selected, whatever it is named.
    pub may_select_inside: &'a dyn Fn(&Listed) -> bool,
}

#[derive(Default)]
pub struct Opening {
    pub parts: Vec<Part>,
    /// For whoever reads the run's report.
    pub notes: Vec<String>,
}

/// The cases of one or more entries, all of one program.
pub struct Part {
    pub program: PathBuf,
    pub sight: Sight,
    pub framework: Box<dyn Framework>,
}

/// Why a suite cannot be listed on a machine with unlike GPUs.
pub fn only_for_some_cards(what: &str) -> String {
    format!(
        "{what} fits only some of this machine's GPUs; give the runner one `arch`, or pass --arch"
    )
}
