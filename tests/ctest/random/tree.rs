//! A random tree. Its entries run one script, which records when it starts and ends.

use std::fmt::Write;

use fastrand::Rng;

use crate::support::Project;

/// It is given its number, how to end, and what to print.
const SCRIPT: &str = r#"
groups="$CTEST_RESOURCE_GROUP_0_GPUS;$CTEST_RESOURCE_GROUP_1_GPUS"
seen="$OF_TREE/$OF_CUSTOM/$OWN/${PWD##*/}/${CTEST_RESOURCE_GROUP_COUNT:-$USUAL_COUNT}/$CTEST_RESOURCE_GROUP_0/$groups"
echo "start $1 $groups $seen" >> "$TRACE"
sleep 0.04
printf '%b' "$3"
test "$2" = spec && cp "$ROOT/spec.json" "$ROOT/generated.json"
echo "end $1" >> "$TRACE"
case $2 in
  crash) kill -SEGV $$ ;;
  hang) exec sleep 60 ;;
  spec) exit 0 ;;
  *) exit "$2" ;;
esac"#;

const SPEC: &str = r#"{ "version": { "major": 1, "minor": 0 },
  "local": [{ "gpus": [{ "id": "0", "slots": 3 }, { "id": "1" }] }] }"#;
pub const SLOTS: [(&str, usize); 2] = [("0", 3), ("1", 1)];

const OUTPUTS: [&str; 7] =
    ["", r"ok\n", r"d 1\n", r"a{2}\r\nok", r"ERROR: x\n", r"one\ntwo\n", r"[:] & é\n"];
const EXPRESSIONS: [&str; 16] = [
    "ok",
    "^ok",
    "ok$",
    "ok.$",
    "^$",
    r"\d 1",
    r"\d\d",
    "a{2}",
    "}.ok",
    "one.two",
    "^two",
    "(?i)error",
    "ERR(OR)?|two",
    "[[:digit:]]",
    "[a&&b] ..\n",
    "o+?k",
];

#[derive(Debug, Default)]
pub struct Entry {
    pub name: String,
    pub locks: Vec<String>,
    pub processors: usize,
    pub is_serial: bool,
    pub depends: Vec<String>,
    pub sets_up: Vec<String>,
    pub requires: Vec<String>,
    pub cleans_up: Vec<String>,
    /// A status, or `crash`, `hang`, `spec` or `unbuilt`.
    ending: &'static str,
    output: &'static str,
    /// Those that have no bearing on order or overlaps.
    others: Vec<(&'static str, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Spec {
    None,
    InTheTree,
    Generated,
}

#[derive(Debug)]
pub struct Tree {
    pub entries: Vec<Entry>,
    pub spec: Spec,
    custom: Option<String>,
}

impl Tree {
    pub fn new(random: &mut Rng) -> Self {
        let spec = random.choice([Spec::None, Spec::InTheTree, Spec::InTheTree, Spec::Generated]);
        let mut tree = Self { entries: Vec::new(), spec: spec.unwrap(), custom: None };
        if tree.spec == Spec::Generated {
            tree.entries.push(Entry {
                name: "find_resources".into(),
                sets_up: vec!["resources".into()],
                ending: "spec",
                others: vec![("GENERATED_RESOURCE_SPEC_FILE", "$ENV{ROOT}/generated.json".into())],
                ..Entry::default()
            });
        }
        // Entries are made in an order that is allowed, so that there is no cycle.
        let fixtures = &["f", "g", "h"][..random.usize(..=3)];
        for (made, fixture) in fixtures.iter().enumerate() {
            for _ in 0..random.choice([0, 1, 1, 1, 2]).unwrap() {
                tree.add(random, &fixtures[..made]).sets_up.push(fixture.to_string());
            }
        }
        for _ in 0..random.usize(4..10) {
            tree.add(random, fixtures);
        }
        for (left, fixture) in fixtures.iter().enumerate().rev() {
            for _ in 0..random.choice([0, 1, 1, 2]).unwrap() {
                tree.add(random, &fixtures[..left]).cleans_up.push(fixture.to_string());
            }
        }
        if chance(random, 20) {
            let ignored = &random.choice(&tree.entries).unwrap().name;
            let ignored = if ignored == "find_resources" { "" } else { ignored };
            tree.custom = Some(format!(
                "set(ENV{{OF_CUSTOM}} custom)\nset(CTEST_CUSTOM_TESTS_IGNORE nobody {ignored})\n"
            ));
        }
        random.shuffle(&mut tree.entries);
        tree
    }

    fn add(&mut self, random: &mut Rng, fixtures: &[&str]) -> &mut Entry {
        let earlier: Vec<&str> = self.entries.iter().map(|entry| &*entry.name).collect();
        let endings = ["1", "1", "77", "77", "crash", "hang", "unbuilt"];
        let mut entry = Entry {
            name: format!("t{}", self.entries.len()),
            locks: some_of(random, &["x", "y"], 20),
            processors: if chance(random, 15) { random.usize(2..6) } else { 0 },
            is_serial: chance(random, 7),
            depends: some_of(random, &[&earlier[..], &["nobody"]].concat(), 7),
            requires: some_of(random, fixtures, 35),
            ending: if chance(random, 25) { random.choice(endings).unwrap() } else { "0" },
            output: random.choice(OUTPUTS).unwrap(),
            others: other_properties(random),
            ..Entry::default()
        };
        if entry.ending == "hang" {
            entry.others.extend(time_limit(random));
            entry.output = r"waiting\n";
        }
        if chance(random, 25) {
            let groups =
                ["gpus:1", "gpus:2", "2,gpus:1", "gpus:1,gpus:3", "gpus:2;gpus:1", "gpus:4"];
            entry.others.push(("RESOURCE_GROUPS", random.choice(groups).unwrap().into()));
            if self.spec == Spec::Generated {
                entry.requires.push("resources".into());
            }
        }
        self.entries.push(entry);
        self.entries.last_mut().unwrap()
    }

    /// Some entries are in a folder below, and the last has a namesake.
    pub fn write(&self, project: &Project) {
        let mut files = ["set(ENV{OF_TREE} tree)\nsubdirs(below)\n".to_owned(), String::new()];
        for (number, entry) in self.entries.iter().enumerate() {
            files[usize::from(number % 4 == 3)] += &entry.to_cmake(number);
        }
        let [mut top, below] = files;
        for (number, status) in [(100, 0), (101, 1)] {
            writeln!(top, "add_test(twin $ENV{{ROOT}}/act {number} {status})").unwrap();
        }
        if self.spec == Spec::InTheTree {
            top += "set(CTEST_RESOURCE_SPEC_FILE $ENV{ROOT}/spec.json)\n";
        }
        if self.spec == Spec::Generated {
            // CTest gives a test without groups a count only if it starts after the spec is written.
            top += "set(ENV{USUAL_COUNT} 0)\n";
        }
        if let Some(custom) = &self.custom {
            project.write("build/CTestCustom.cmake", custom);
        }
        project.write("build/CTestTestfile.cmake", top);
        project.write("build/below/CTestTestfile.cmake", below);
        project.write("spec.json", SPEC).script("act", SCRIPT);
    }
}

impl Entry {
    fn to_cmake(&self, number: usize) -> String {
        let Self { name, ending, output, .. } = self;
        let program = if *ending == "unbuilt" { "missing" } else { "act" };
        let mut properties = self.others.clone();
        for (property, words) in [
            ("RESOURCE_LOCK", &self.locks),
            ("DEPENDS", &self.depends),
            ("FIXTURES_SETUP", &self.sets_up),
            ("FIXTURES_REQUIRED", &self.requires),
            ("FIXTURES_CLEANUP", &self.cleans_up),
        ] {
            properties.extend((!words.is_empty()).then(|| (property, words.join(";"))));
        }
        properties.extend(self.is_serial.then(|| ("RUN_SERIAL", "ON".into())));
        properties
            .extend((self.processors > 0).then(|| ("PROCESSORS", self.processors.to_string())));

        let mut text =
            format!("add_test({name} $ENV{{ROOT}}/{program} {number} {ending} [=[{output}]=])\n");
        for (property, value) in properties {
            let value = value.replace('\\', r"\\");
            writeln!(text, "set_tests_properties({name} PROPERTIES {property} \"{value}\")")
                .unwrap();
        }
        text
    }

    /// Whether the tree puts it after `other`.
    pub fn is_after(&self, other: &Self) -> bool {
        self.depends.contains(&other.name)
            || share_one(&self.requires, &other.sets_up)
            || share_one(&self.cleans_up, &other.requires)
            || share_one(&self.cleans_up, &other.sets_up)
    }
}

pub fn share_one(ours: &[String], theirs: &[String]) -> bool {
    ours.iter().any(|word| theirs.contains(word))
}

fn other_properties(random: &mut Rng) -> Vec<(&'static str, String)> {
    let mut properties = Vec::new();
    for (property, percent, values) in [
        ("LABELS", 40, &["quick", "quick;gpu", "gpu"][..]),
        ("DISABLED", 6, &["ON"]),
        ("WILL_FAIL", 6, &["ON"]),
        ("SKIP_RETURN_CODE", 40, &["77"]),
        ("PASS_REGULAR_EXPRESSION", 10, &EXPRESSIONS),
        ("FAIL_REGULAR_EXPRESSION", 20, &EXPRESSIONS),
        ("SKIP_REGULAR_EXPRESSION", 20, &EXPRESSIONS),
        ("REQUIRED_FILES", 10, &["CTestTestfile.cmake", "below", "nowhere"]),
        ("WORKING_DIRECTORY", 10, &["$ENV{ROOT}/build/below", "$ENV{ROOT}/build"]),
        ("ENVIRONMENT", 20, &["OWN=own", "OF_TREE=own;OF_CUSTOM="]),
        ("ENVIRONMENT_MODIFICATION", 10, &["OF_TREE=path_list_append:x", "OWN=reset:"]),
        ("COST", 10, &["1", "2.5"]),
        ("OWNER", 10, &["the project's own"]),
    ] {
        if chance(random, percent) {
            properties.push((property, random.choice(values).unwrap().to_string()));
        }
    }
    properties
}

fn time_limit(random: &mut Rng) -> Vec<(&'static str, String)> {
    let limits: [&[(&str, &str)]; 3] = [
        &[("TIMEOUT", "1")],
        &[("TIMEOUT_AFTER_MATCH", "0.2;wait")],
        &[("TIMEOUT", "1"), ("TIMEOUT_SIGNAL_NAME", "SIGTERM")],
    ];
    random.choice(limits).unwrap().iter().map(|(name, value)| (*name, value.to_string())).collect()
}

fn chance(random: &mut Rng, percent: u8) -> bool {
    random.u8(..100) < percent
}

fn some_of(random: &mut Rng, words: &[&str], percent: u8) -> Vec<String> {
    words.iter().filter(|_| chance(random, percent)).map(ToString::to_string).collect()
}
