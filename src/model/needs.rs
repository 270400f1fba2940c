//! What a test must have to start: GPUs, locks, earlier tests.

use std::collections::BTreeSet;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay, skip_serializing_none};

use super::{
    Arch, Glob, Listed, Location, Pattern, Patterns, Runner, Share, Side, Target, says_multi_gpu,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, SerializeDisplay, DeserializeFromStr)]
pub enum Gpus {
    Count(usize),
    /// All that the machine has, however few.
    All,
}

/// One item of a suite's `needs`.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Need {
    pub tests: Vec<Glob>,
    pub gpus: Option<Gpus>,
    pub share: Option<Share>,
    pub locks: Vec<String>,
    pub after: Vec<Glob>,
    /// The target of its override, if only the runner's card can settle that.
    pub card: Option<Target>,
    pub location: Location,
}

impl Need {
    pub fn holds(&self, runner: &Runner, cards: &[Arch]) -> bool {
        self.card.as_ref().is_none_or(|target| target.holds(runner, cards))
    }
}

/// What the items that match one test come to, apart from order.
#[derive(Default)]
pub struct Needs<'a> {
    /// For these two, the last item that says decides.
    pub gpus: Option<Gpus>,
    pub share: Option<Share>,
    pub gpus_stated_at: Option<&'a Location>,
    pub locks: BTreeSet<&'a str>,
}

impl Needs<'_> {
    /// `None` if nothing says. A test that is marked by one of its `words`, which are its name, tags
    /// and labels, often just returns when it sees one GPU, and so would pass untested.
    pub fn gpus_for<'w>(&self, mut words: impl Iterator<Item = &'w str>) -> Option<Gpus> {
        self.gpus.or_else(|| words.any(says_multi_gpu).then_some(Gpus::All))
    }
}

/// A suite's `needs`, ready to be asked about many tests.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<Need>", into = "Vec<Need>")]
pub struct NeedList {
    items: Vec<Need>,
    mentions: Patterns<Mention>,
}

/// A glob, and where it is written.
#[derive(Clone, Debug)]
pub struct Mention {
    pub glob: Glob,
    pub item: usize,
    /// `Then` for the item's `tests`, and `Before` for its `after`.
    pub side: Side,
}

impl NeedList {
    pub fn items(&self) -> &[Need] {
        &self.items
    }

    pub fn mentions(&self) -> &Patterns<Mention> {
        &self.mentions
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    pub fn has_order(&self) -> bool {
        self.items.iter().any(|need| !need.after.is_empty())
    }

    pub fn of(&self, test: &Listed, runner: &Runner, cards: &[Arch]) -> Needs<'_> {
        let mut mentions = Vec::new();
        for name in test.names() {
            let candidates = self.mentions.candidates(name).into_iter();
            mentions.extend(
                candidates.filter(|each| each.side == Side::Then && each.glob.covers(name)),
            );
        }
        mentions.sort_by_key(|mention| mention.item);
        let mut needs = Needs::default();
        for need in mentions.iter().map(|mention| &self.items[mention.item]) {
            if need.holds(runner, cards) {
                if need.gpus.is_some() {
                    needs.gpus = need.gpus;
                    needs.gpus_stated_at = Some(&need.location);
                }
                needs.share = need.share.or(needs.share);
                needs.locks.extend(need.locks.iter().map(String::as_str));
            }
        }
        needs
    }

    /// Whether an item with `after` singles a name out, and would not match just any.
    pub fn orders(&self, name: &str) -> bool {
        self.places_of(name).iter().any(|mention| mention.spelling() != "*")
    }

    /// The items for a test that hold only on some card, each with that card.
    pub fn by_card(&self, test: &str) -> Vec<(&Target, &Need)> {
        let own = self.items.iter().filter(|need| need.tests.iter().any(|glob| glob.covers(test)));
        own.filter_map(|need| Some((need.card.as_ref()?, need))).collect()
    }

    /// The globs that give a test a place in an item with `after`.
    ///
    /// Where both of an item's lists match, the test comes first, so that `*` can come after `setup`.
    /// Unless `tests` is the narrower, so that `report` can come after `*`.
    pub(super) fn places_of(&self, test: &str) -> Vec<&Mention> {
        let mut mentions = self.mentions.candidates(test);
        mentions.retain(|each| !self.items[each.item].after.is_empty() && each.glob.covers(test));
        let mut places = Vec::new();
        for of_item in mentions.chunk_by(|a, b| a.item == b.item) {
            let (tests, after): (Vec<&Mention>, Vec<&Mention>) =
                of_item.iter().partition(|each| each.side == Side::Then);
            let is_narrower =
                |own: &&Mention| after.iter().all(|other| other.glob.covers(&own.spelling()));
            let is_in_both = |own: &&Mention| after.iter().any(|other| other.glob == own.glob);
            if tests.iter().any(is_in_both) {
                places.extend(of_item);
            } else if tests.iter().any(is_narrower) {
                places.extend(tests);
            } else {
                places.extend(after);
            }
        }
        places
    }
}

impl From<Vec<Need>> for NeedList {
    fn from(items: Vec<Need>) -> Self {
        let mut mentions = Patterns::default();
        for (item, need) in items.iter().enumerate() {
            for (side, globs) in [(Side::Then, &need.tests), (Side::Before, &need.after)] {
                mentions.extend(globs.iter().map(|glob| Mention {
                    glob: glob.clone(),
                    item,
                    side,
                }));
            }
        }
        Self { items, mentions }
    }
}

impl From<NeedList> for Vec<Need> {
    fn from(list: NeedList) -> Self {
        list.items
    }
}

impl Pattern for Mention {
    fn spelling(&self) -> String {
        self.glob.spelling()
    }
}

impl FromStr for Gpus {
    type Err = String;

    fn from_str(word: &str) -> Result<Self, String> {
        if word.eq_ignore_ascii_case("all") {
            return Ok(Self::All);
        }
        let count =
            word.parse().map_err(|_| format!("`{word}` is neither a number of GPUs nor `all`"))?;
        Ok(Self::Count(count))
    }
}

impl fmt::Display for Gpus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Count(count) => count.fmt(f),
            Self::All => f.write_str("all"),
        }
    }
}
