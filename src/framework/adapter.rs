//! What an adapter does for one binary: ask it for its tests, and build commands that run some.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use arcstr::ArcStr;
use indexmap::IndexMap;

use super::keys::OwnValues;
use super::output_rules::OutputRules;
use super::parser::Parser;
use super::{Expander, Supply};
use crate::input::Variables;
use crate::model::{Arch, Category, Exclusion, Listed, Mode, Want};
use crate::process::{Answer, Command, Scratch};

/// What an adapter is made from.
pub struct Setup<'a> {
    /// The binary's or tree's, in listings.
    pub name: &'a str,
    /// The binary or tree, with the suite's arguments, environment and working directory.
    pub base: Command,
    pub variables: &'a Variables,
    pub module: &'a str,
    /// The suite's `tests`.
    pub commands: IndexMap<String, Command>,
    pub own: &'a OwnValues,
    pub output: &'a OutputRules,
    /// The suite's own, where it has one. `base` has that or the default.
    pub working_directory: Option<&'a Path>,
    /// All that `binaries` names, for a kind that collects them together.
    pub sources: &'a [PathBuf],
    pub categories: &'a [Category],
    /// The selected ones whose arguments `base` has.
    pub own_categories: Vec<&'a Category>,
    /// Those that hold on this machine.
    pub exclusions: Vec<&'a Exclusion>,
    /// Of the machine's card, or else the runner's.
    pub arch: Option<&'a Arch>,
    pub has_gpus: bool,
    /// The suite's manifests name its tests one by one.
    pub has_entries: bool,
    /// The same on every shard of a plan.
    pub seed: u32,
}

/// How one process is to be started.
pub struct Launch<'a> {
    pub mode: Mode,
    pub scratch: &'a Scratch,
    /// The suite has a wrapper, which may start several copies of the command.
    pub is_wrapped: bool,
    /// The number of its first GPU among all the machine's, where that is ours to choose.
    pub card: Option<usize>,
    /// For each want of its demands, the id of a resource. Empty if it could be given none.
    pub resources: &'a [String],
    /// No two processes that run at once have the same.
    pub worker: usize,
    /// It has all the selected tests of each bundle that it has any of.
    pub has_whole_bundles: bool,
    /// If any, the only cases to run inside its one test. They are from that test's `inner_skips`.
    pub only_cases: &'a [String],
    /// It should end by itself at its first failure. Until a kill arrives it would run more tests,
    /// whose results are lost, and one that fails only the first time would never be seen to.
    pub ends_at_a_failure: bool,
}

/// In each method, `wanted` holds ascending positions in `listing`.
pub trait Framework {
    /// Given the replies so far, asks the next question or gives the tests in the order they run.
    fn list(&mut self, replies: &[Reply], scratch: &Scratch) -> Result<Inquiry, String>;

    /// A process that runs the wanted tests. One that has a namesake, or that `demands` it, is only
    /// ever wanted alone.
    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        launch: &Launch,
    ) -> (Invocation, Box<dyn Parser>);

    /// What a person would type to run the wanted tests in one process.
    fn by_hand(&self, listing: &[Listed], wanted: &[usize]) -> Command;

    /// How many bytes of names one process can be given. With 0, each test has its own.
    fn room_for_names(&self) -> usize {
        usize::MAX
    }

    /// Whether its own runner gives each test a process, so that any sharing is our doing.
    fn is_shared_by_us(&self) -> bool {
        false
    }

    /// A name for the set-up that a test shares with its neighbours, if it has one. Each process that
    /// runs any of them makes it again.
    fn shared_set_up<'l>(&'l self, _listing: &'l [Listed], _position: usize) -> Option<&'l str> {
        None
    }

    /// The most tests for the first process, where what that shows makes the later ones faster.
    fn first_batch(&self, _listing: &[Listed]) -> usize {
        usize::MAX
    }

    /// Whether `Mode::Shared` uses a reporter that slows a test, and changes what a forked child does.
    fn reporter_intrudes(&self) -> bool {
        false
    }

    /// Whether a test may skip by printing words that are still unflushed once it has passed.
    /// `has_a_rule` says that the suite has an `output.skip`.
    fn may_lose_a_printed_skip(&self, _has_a_rule: bool) -> bool {
        false
    }

    /// Whether its parsers go by the suite's `output` themselves.
    fn applies_output_rules(&self) -> bool {
        false
    }

    /// Gives a command of `invoke` or `by_hand` the seed of its tests' data, which is the setup's plus
    /// `offset`.
    fn seed_the_data(&self, command: Command, _offset: u32) -> Command {
        command
    }

    /// The setup's seed, if the binary samples its tests and has been given that.
    fn seed(&self) -> Option<u32> {
        None
    }

    /// What the framework itself says about scheduling a test.
    fn demands(&self, _listing: &[Listed], _position: usize) -> Demands {
        Demands::default()
    }

    /// Whether the command that it was made from would run a listed test, if that is not hidden.
    fn is_chosen(&self, _test: &Listed) -> bool {
        true
    }

    /// Set if its listing is of entries that may hold other binaries' tests.
    fn expander(&mut self) -> Option<&mut dyn Expander> {
        None
    }

    /// For a test whose demands say `lists_again`.
    fn second_listing(&self) -> Option<SecondListing> {
        None
    }

    /// For an entry's second listing, one that needs fewer questions than a new adapter would.
    fn asked_again(&self) -> Option<Box<dyn Framework>> {
        None
    }

    /// What two listings are compared by: one for each test that would run.
    fn fingerprints(&self) -> Vec<Fingerprint> {
        Vec::new()
    }

    /// The files that its tests are built from, besides the programs that their commands name.
    fn sources(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    /// Whether the suite's arguments choose among its tests, and so may choose none.
    fn is_narrowed(&self) -> bool {
        false
    }

    /// The variables that its listing has shown some test to be given, among which may be secrets.
    fn variables(&self) -> Vec<(String, String)> {
        Vec::new()
    }

    /// What a person should know of how its settings were taken.
    fn notes(&self) -> Vec<String> {
        Vec::new()
    }
}

/// A way to find out whether earlier tests have added to what a binary or tree listed, or changed it.
pub struct SecondListing {
    /// One that has yet to be asked.
    pub framework: Box<dyn Framework>,
    /// What to do if they have.
    pub remedy: &'static str,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Fingerprint {
    pub name: ArcStr,
    /// Of how the test is run, where a listing says that.
    pub digest: u64,
}

/// Which GPUs a binary is shown as it lists.
#[derive(Clone, Copy)]
pub enum Sight {
    /// Those that its suite lists with.
    Usual,
    /// As many as its tests are given.
    Only(usize),
    /// All that its suite has, under the numbers that a resource spec knows them by.
    BySpec,
    /// Whatever its own variables say.
    Unpinned,
}

#[derive(Clone, Debug, Default)]
pub struct Demands {
    pub timeout: Option<OwnLimit>,
    /// That was for a whole entry, so a shorter limit for each case may be set.
    pub timeout_is_of_the_whole: bool,
    pub last_warning: Option<LastWarning>,
    pub serial: bool,
    /// It measures speed, so nothing else may run on its GPU, or on a machine that has none.
    pub is_timed: bool,
    /// How many workers it takes besides its own.
    pub extra_workers: u16,
    pub resources: Option<Resources>,
    /// The spec that it writes, for which it must see every GPU.
    pub generates: Option<Supply>,
    /// It hides every GPU from itself, which pinning would undo.
    pub is_unpinned: bool,
    /// A process of its own.
    pub alone: bool,
    /// Before it starts, its listing must be shown to be whole still.
    pub lists_again: bool,
}

/// A time limit that a test's own runner sets.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OwnLimit {
    pub time: Duration,
    /// Where it is set, for people.
    pub origin: ArcStr,
}

/// What a process gets when its time is up, before it is killed.
#[derive(Clone, Debug)]
pub struct LastWarning {
    pub signal: String,
    pub grace: Duration,
}

/// Some of the resources in a spec.
#[derive(Clone, Debug)]
pub struct Resources {
    pub wants: Vec<Want>,
    pub supply: Supply,
    /// The machine's GPUs are among them. The test chooses those by their ids, and is not pinned.
    pub has_gpus: bool,
}

impl Demands {
    pub fn takes_gpus_by_spec(&self) -> bool {
        self.resources.as_ref().is_some_and(|resources| resources.has_gpus)
    }
}

pub struct Invocation {
    pub command: Command,
    /// Files to write before it starts, such as a long selection.
    pub inputs: Vec<Input>,
    /// A file that it reports into as it goes, where a test's own output cannot pose as a result.
    pub report: Option<PathBuf>,
    /// A file into which it writes its Python frames on SIGURG.
    pub python_frames: Option<PathBuf>,
    /// Why it must not be started after all.
    pub obstacle: Option<String>,
}

pub struct Input {
    pub path: PathBuf,
    pub content: String,
}

impl Invocation {
    pub fn reading(mut self, path: PathBuf, content: String) -> Self {
        self.inputs.push(Input { path, content });
        self
    }

    pub fn reporting_to(self, path: PathBuf) -> Self {
        Self { report: Some(path), ..self }
    }

    pub fn write_inputs(&self) -> std::io::Result<()> {
        for Input { path, content } in &self.inputs {
            if let Some(folder) = path.parent() {
                std::fs::create_dir_all(folder)?;
            }
            std::fs::write(path, content)?;
        }
        Ok(())
    }
}

impl From<Command> for Invocation {
    fn from(command: Command) -> Self {
        Self { command, inputs: Vec::new(), report: None, python_frames: None, obstacle: None }
    }
}

pub enum Inquiry {
    Ask(Invocation),
    Done(Vec<Listed>),
}

#[derive(Clone)]
pub struct Reply {
    pub answer: Answer,
    /// The report file, or nothing.
    pub report: String,
}

/// The names of the listed tests that are not `wanted`.
pub fn unwanted<'a>(listing: &'a [Listed], wanted: &[usize]) -> impl Iterator<Item = &'a str> {
    let positions = (0..listing.len()).filter(|position| wanted.binary_search(position).is_err());
    positions.map(|position| &*listing[position].name)
}

pub fn names<'a>(listing: &'a [Listed], wanted: &[usize]) -> impl Iterator<Item = &'a str> {
    wanted.iter().map(|&position| &*listing[position].name)
}

/// A flag and its path as one argument.
pub fn prefixed(prefix: &str, path: &Path) -> OsString {
    let mut argument = OsString::from(prefix);
    argument.push(path);
    argument
}

/// Which one a test is of the several that its name selects. A framework that splits its selection
/// into as many shards as that runs it by itself.
pub struct Namesake {
    pub index: usize,
    pub count: usize,
}

impl Namesake {
    /// `None` unless just one test is wanted. `selects` says whether a name selects another test.
    pub fn find(
        listing: &[Listed],
        wanted: &[usize],
        selects: impl Fn(&str, &str) -> bool,
    ) -> Option<Self> {
        let &[position] = wanted else { return None };
        let own = &listing[position];
        let selected =
            |tests: &[Listed]| tests.iter().filter(|test| selects(&own.name, &test.name)).count();
        Some(Self { index: selected(&listing[..position]), count: selected(listing) })
    }
}
