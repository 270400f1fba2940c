//! pytest, through a plugin of ours. A suite's folders and files are collected together, as its one
//! binary.

mod messages;
mod report;
mod therock;

use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use indexmap::IndexSet;

use self::messages::{Node, Request, Uncollected};
pub use self::report::is_a_frame_of_pytest;
use self::report::{Renamed, Report};
use self::therock::Layout;
use super::adapter::{names, prefixed};
use super::checkers::MAY_BE_A_REPORT;
use super::{
    Demands, Descriptor, Framework, Inquiry, Invocation, Launch, OwnKey, Parser, Reply, Setup,
    Shape, Source,
};
use crate::input::text;
use crate::model::{
    Arch, CategoryKeys, Contents, Declared, Listed, ManifestKind, holds_an_address, lasting_name,
};
use crate::process::{Command, Scratch, find_tool};

pub const DESCRIPTOR: Descriptor = Descriptor {
    name: "pytest",
    keys: &["binaries", "working-directory"],
    own_keys: &[OwnKey {
        name: "python",
        shape: Shape::Word,
        about: "For kind: pytest, the interpreter. Default: python3, or on Windows python.",
        changes_listing: true,
    }],
    source: Source::Collected {
        holds_tests,
        read_from_above: &[
            "conftest.py",
            "__init__.py",
            "pytest.ini",
            ".pytest.ini",
            "pytest.toml",
            ".pytest.toml",
            "pyproject.toml",
            "tox.ini",
            "setup.cfg",
        ],
    },
    manifests: Some(ManifestKind::PytestCategories),
    meddling: &MEDDLING,
    lists_tags: true,
    lists_by_card: true,
    lists_on_one_gpu: true,
    function_of: |id| Some(without_parameters(id)),
    could_list: |name| name.contains("::"),
    category_keys: CategoryKeys::Markers,
    failure_reader: Some(|| Box::new(failed_case)),
    adapter: |setup| Ok(Box::new(Pytest::new(&setup)?)),
    ..Descriptor::USUAL
};

const MEDDLING: [&str; 1] = ["PYTEST_ADDOPTS"];
const AS_A_MODULE: [&str; 2] = ["-m", "pytest"];
const HASH_SEED: &str = "PYTHONHASHSEED";
const PLUGIN: &str = "wavegate_pytest";
const DEFAULT_PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };

/// Launchers are often named `test_*.py` too.
fn holds_tests(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let is_named_so =
        name.starts_with("test_") && name.ends_with(".py") || name.ends_with("_test.py");
    let shows_it = |line: &str| {
        ["def test", "class Test", "import pytest"].iter().any(|start| line.starts_with(start))
    };
    is_named_so && text::read(file).is_ok_and(|source| source.lines().any(shows_it))
}

#[derive(serde::Deserialize)]
struct Keys {
    python: Option<String>,
}

struct Pytest {
    /// The interpreter, with the suite's arguments for pytest.
    base: Command,
    to_collect: Vec<PathBuf>,
    /// Set for a suite with categories.
    card: Option<Arch>,
    wants_output: bool,
    seed: u32,
    notes: Vec<String>,
    is_seeded: bool,
    /// What collecting read and imported.
    sources: Vec<PathBuf>,
    /// The file of each listed test.
    files: Vec<PathBuf>,
    /// The key of each listed test.
    keys: Vec<Option<String>>,
    set_ups: Vec<Option<String>>,
    /// By function, the positions of its instances.
    instances: HashMap<String, Vec<usize>>,
    /// Its parsers add to this.
    renamed: Renamed,
}

impl Pytest {
    fn new(setup: &Setup) -> Result<Self, String> {
        let keys: Keys = setup.own.read()?;
        let python = keys.python.as_deref().unwrap_or(DEFAULT_PYTHON);
        let program = find_tool(python, setup.variables).ok_or(format!(
            "{python} is missing; name the interpreter with the suite's `python`"
        ))?;
        let mut pytest = Self {
            base: Command { program, ..setup.base.clone() },
            to_collect: setup.sources.to_vec(),
            card: None,
            wants_output: !setup.output.skip.is_empty(),
            seed: setup.seed,
            notes: Vec::new(),
            is_seeded: false,
            sources: Vec::new(),
            files: Vec::new(),
            keys: Vec::new(),
            set_ups: Vec::new(),
            instances: HashMap::new(),
            renamed: Renamed::default(),
        };
        if setup.categories.iter().any(|category| !category.paths.is_empty()) {
            let Layout { root, to_collect, notes } = Layout::of(setup)?;
            // Ids then begin with the test paths.
            let base = therock::fill_in(pytest.base, setup.arch)?.arg("--rootdir=.");
            pytest.base = Command { dir: Some(root), ..base };
            pytest.to_collect = to_collect;
            pytest.notes = notes;
            pytest.card = setup.arch.cloned();
        }
        Ok(pytest)
    }

    /// `own_args` go before the suite's, which can overrule them.
    fn command(&self, own_args: impl IntoIterator<Item: Into<OsString>>) -> Command {
        self.base.without_args().args(AS_A_MODULE).args(own_args).args(&self.base.args)
    }

    fn with_plugin(&self, mut own_args: Vec<OsString>, scratch: &Scratch) -> Invocation {
        let folder = scratch.folder();
        let report = scratch.file("jsonl");
        own_args.extend(["-p".into(), PLUGIN.into(), prefixed("--wavegate-report=", &report)]);
        // With a cache of its own, --last-failed has nothing to leave tests out by.
        own_args.push(prefixed("--override-ini=cache_dir=", &folder.join("cache")));
        own_args.extend(self.to_collect.iter().map(OsString::from));
        let mut python_path = folder.clone().into_os_string();
        if let Some(others) = self.base.variable("PYTHONPATH").filter(|paths| !paths.is_empty()) {
            python_path.push(if cfg!(windows) { ";" } else { ":" });
            python_path.push(others);
        }
        let command =
            self.command(own_args).env("PYTHONPATH", python_path).env("PYTHONUNBUFFERED", "1");
        Invocation::from(command.unless_its_own(&MEDDLING))
            .reading(
                folder.join(PLUGIN).with_extension("py"),
                include_str!("wavegate_pytest.py").into(),
            )
            .reading(folder.join("wavegate_bundles.py"), include_str!("wavegate_bundles.py").into())
            .reporting_to(report)
    }

    fn request<'a>(
        &'a self,
        listing: &'a [Listed],
        wanted: &[usize],
        launch: &Launch,
    ) -> Request<'a> {
        let mut request = Request {
            wants_output: self.wants_output,
            checker_line: MAY_BE_A_REPORT,
            worker: launch.worker,
            has_whole_bundles: launch.has_whole_bundles,
            ..Request::default()
        };
        for &position in wanted {
            let name = &*listing[position].name;
            request.wanted.push(name);
            request.paths.insert(&self.files[position]);
            if listing[position].is_a_stand_in() {
                request.uncollected.push(name);
            } else {
                let function = without_parameters(name);
                let instance = |&at: &usize| (&*listing[at].name, self.keys[at].as_deref());
                let instances = || self.instances[function].iter().map(instance).collect();
                request.listed.entry(function).or_insert_with(instances);
            }
        }
        request
    }
}

/// From a line of the closing summary.
fn failed_case(line: &str) -> Option<String> {
    let rest = line.strip_prefix("FAILED ").or_else(|| line.strip_prefix("ERROR "))?;
    let id = rest.split(" - ").next()?;
    id.contains(".py::").then(|| lasting_name(id).into_owned())
}

/// As the plugin has it.
fn without_parameters(id: &str) -> &str {
    let Some((path, rest)) = id.split_once("::") else { return id };
    rest.find('[').map_or(id, |at| &id[..path.len() + "::".len() + at])
}

impl Framework for Pytest {
    fn list(&mut self, replies: &[Reply], scratch: &Scratch) -> Result<Inquiry, String> {
        let Some(reply) = replies.first() else {
            let seed = format!("--wavegate-seed={}", self.seed);
            let own_args = vec!["--collect-only".into(), "-qq".into(), seed.into()];
            let mut question = self.with_plugin(own_args, scratch);
            question.command = self.seed_the_data(question.command, 0);
            return Ok(Inquiry::Ask(question));
        };
        let mut tests = Vec::new();
        let collection = report::collection(reply)?;
        self.is_seeded = collection.is_seeded;
        self.sources = collection.sources;
        for mut node in collection.nodes {
            if matches!(&*node.id, "" | ".") {
                return Err(format!("pytest could not collect, and {}", reply.answer.complaint()));
            }
            if let Some(card) = &self.card {
                therock::add_tags_for_the_card(&mut node.markers, card);
            }
            self.instances
                .entry(without_parameters(&node.id).to_owned())
                .or_default()
                .push(tests.len());
            let Node { id, path, markers, uncollected, bundle, key, set_up } = node;
            self.files.push(path);
            self.keys.push(key);
            self.set_ups.push(set_up);
            let bundle = bundle.map(Arc::new);
            let declared = uncollected.map(|why| {
                let surely_has_tests = why == Uncollected::Broken;
                let contents =
                    Contents::Unknown { why: None, surely_has_tests, has_their_tags: false };
                Box::new(Declared { contents, ..Declared::default() })
            });
            tests.push(Listed { tags: markers.into(), declared, bundle, ..Listed::named(&id) });
        }
        Ok(Inquiry::Done(tests))
    }

    fn shared_set_up<'l>(&'l self, _listing: &'l [Listed], position: usize) -> Option<&'l str> {
        self.set_ups[position].as_deref()
    }

    fn invoke(
        &self,
        listing: &[Listed],
        wanted: &[usize],
        launch: &Launch,
    ) -> (Invocation, Box<dyn Parser>) {
        let scratch = launch.scratch;
        let file = scratch.file("request");
        let own_args = vec![prefixed("--wavegate-request=", &file), "-q".into()];
        let request = serde_json::to_string(&self.request(listing, wanted, launch));
        let invocation = self
            .with_plugin(own_args, scratch)
            .reading(file, request.expect("its paths came as JSON"));
        let python_frames = Some(scratch.folder().join("frames"));
        let report = Report::new(names(listing, wanted), self.renamed.clone(), scratch.folder());
        (Invocation { python_frames, ..invocation }, Box::new(report))
    }

    fn by_hand(&self, listing: &[Listed], wanted: &[usize]) -> Command {
        let argument = |&position: &usize| {
            let mut argument = self.files[position].clone().into_os_string();
            let mut id = &*listing[position].name;
            let instances = &self.instances[without_parameters(id)];
            let wants_them_all = instances.iter().all(|instance| wanted.contains(instance));
            if wants_them_all || holds_an_address(id) || self.renamed.borrow().contains(id) {
                id = without_parameters(id);
            }
            if let Some((_, inside)) = id.split_once("::") {
                argument.push(format!("::{inside}"));
            }
            argument
        };
        self.command(wanted.iter().map(argument).collect::<IndexSet<_>>())
    }

    fn seed_the_data(&self, mut command: Command, offset: u32) -> Command {
        let seed = self.seed.wrapping_add(offset);
        if self.is_seeded {
            command.args.insert(AS_A_MODULE.len(), format!("--randomly-seed={seed}").into());
        }
        // It decides the order of a set, and so of the parameters that come from one.
        if command.own_variable(HASH_SEED).is_none() {
            // One that is inherited is set too, so that a reproduce command has it.
            let hash_seed = command.variable(HASH_SEED).unwrap_or(seed.to_string().into());
            command = command.env(HASH_SEED, hash_seed);
        }
        command
    }

    fn demands(&self, listing: &[Listed], position: usize) -> Demands {
        let alone = matches!(
            listing[position].contents(),
            Contents::Unknown { surely_has_tests: true, .. }
        );
        Demands { alone, ..Demands::default() }
    }

    fn sources(&self) -> Vec<PathBuf> {
        BTreeSet::from_iter(self.files.iter().chain(&self.sources)).into_iter().cloned().collect()
    }

    fn notes(&self) -> Vec<String> {
        self.notes.clone()
    }
}
