//! The parsers against recordings of the real ocltst, and against any chunking of any bytes.

use proptest::prelude::*;

use super::*;
use crate::input::Variables;
use crate::model::{CategoryKeys, Listed, Outcome};
use crate::process::{Command, Exit, Scratch};
use crate::testing::corpus;

fn events(parser: &mut dyn Parser, chunks: &[&[u8]], exit: &Exit) -> Vec<Event> {
    let mut events = Vec::new();
    for chunk in chunks {
        parser.output(chunk, &mut events);
    }
    for chunk in chunks {
        parser.report(chunk, &mut events);
    }
    parser.finish(Some(exit), &mut events);
    events
}

fn recording(name: &str, exit: &Exit) -> Vec<Event> {
    let mut output = String::new();
    if name == "missing-module" {
        output += &corpus("ocltst/missing-module.stderr");
    }
    output += &corpus(&format!("ocltst/{name}.stdout"));
    events(&mut ocltst::Output::default(), &[output.as_bytes()], exit)
}

/// Each subtest with the index's word for how it ended.
fn classify(events: &[Event], unfinished: &'static str) -> Vec<(String, &'static str)> {
    let mut results = Vec::new();
    for event in events {
        match event {
            Event::Started(name) => results.push((name.clone(), unfinished)),
            Event::Ended(ended) => {
                results.last_mut().unwrap().1 = match ended.outcome {
                    Outcome::Passed => "pass",
                    Outcome::Skipped => "skip",
                    _ => "fail",
                }
            }
            _ => {}
        }
    }
    results
}

#[test]
#[ignore = "needs WAVEGATE_CORPUS"]
fn corpus_ocltst_recordings_get_their_classification() {
    let mut checked = 0;
    for row in corpus("ocltst/INDEX.tsv").lines().skip(1) {
        let [name, command, status, expected, _] = row.split('\t').collect::<Vec<_>>()[..] else {
            panic!("malformed row: {row}")
        };
        let exit = status.parse().map_or(Exit::Crash(status.into()), Exit::Code);
        if let Some(error) = expected.strip_prefix("error: ") {
            assert_eq!(
                recording(name, &exit)[0],
                Event::Refused(error.to_owned().leak()),
                "{name}"
            );
        } else if !command.contains(" -J ") || expected == "listing" || name == "skip-no-message" {
            continue;
        } else {
            let unfinished = if status == "signal 9" { "timeout" } else { "crash" };
            let mut results = classify(&recording(name, &exit), unfinished);
            if expected.contains(' ') {
                let ran = expected
                    .split("; ")
                    .filter(|part| part.contains(']') && !part.ends_with("excluded"));
                let ran: Vec<_> = ran.map(|part| part.trim_end_matches(" (ran twice)")).collect();
                results.dedup();
                let found: Vec<_> =
                    results.iter().map(|(test, word)| format!("{test} {word}")).collect();
                assert_eq!(found, ran, "{name}");
            } else {
                assert!(!results.is_empty(), "{name}");
                assert!(results.iter().all(|(_, word)| *word == expected), "{name}: {results:?}");
            }
        }
        checked += 1;
    }
    assert_eq!(checked, 21);
}

#[test]
#[ignore = "needs WAVEGATE_CORPUS"]
fn corpus_ocltst_listings_and_the_perf_exclusions() {
    let count = |name| ocltst::words::test_names(&corpus(name)).unwrap().len();
    assert_eq!((count("ocltst/list-runtime.stdout"), count("ocltst/list-perf.stdout")), (40, 77));
    let subtests =
        ocltst::words::subtest_names(&corpus("ocltst/list-subtests-runtime.stdout")).unwrap();
    assert_eq!((subtests.len(), &*subtests[3]), (117, "OCLKernelBinary[1]"));

    let path = crate::testing::corpus_path("ocltst/oclperf.exclude");
    let catalog =
        crate::manifest::read(&[path], crate::manifest::Format::Exclude, CategoryKeys::Patterns)
            .unwrap();
    let listing = corpus("ocltst/list-perf.stdout");
    let mut remaining = ocltst::words::test_names(&listing).unwrap();
    remaining
        .retain(|name| !catalog.exclusions.iter().any(|exclusion| exclusion.names.covers(name)));
    assert_eq!(remaining.len(), 50);
}

#[test]
#[ignore = "needs WAVEGATE_CORPUS"]
fn corpus_ocltst_perf_values_come_with_their_units() {
    let metrics =
        recording("perf-units", &Exit::SUCCESS).into_iter().flat_map(|event| match event {
            Event::Ended(ended) => ended.detail.metrics,
            _ => Vec::new(),
        });
    let metrics: Vec<_> =
        metrics.map(|metric| format!("{} {}", metric.value, metric.unit)).collect();
    let expected =
        ["594.692 us/disp", "3.236 GFLOPS", "2.532 ns", "19.515 us", "12.381 GB/s", "17.402 GB/s"];
    assert_eq!(metrics, expected);
}

/// Every kind's parser, for one test in company and alone.
fn parsers() -> Vec<Box<dyn Parser>> {
    let variables = Variables::new("".as_ref());
    let listing = [Listed::named("A.b")];
    let scratch = Scratch::new("scratch".into());
    let rules = OutputRules { skip: vec!["skipping".parse().unwrap()], ..OutputRules::default() };
    let mut parsers = Vec::<Box<dyn Parser>>::new();
    for kind in Kind::all().filter(|kind| matches!(kind.source, Source::Programs { .. })) {
        let setup = Setup {
            name: "program",
            own: &Default::default(),
            output: &rules,
            working_directory: None,
            sources: &[],
            categories: &[],
            own_categories: Vec::new(),
            exclusions: Vec::new(),
            arch: None,
            has_gpus: false,
            has_entries: false,
            base: Command::new("program"),
            variables: &variables,
            module: "module",
            commands: Default::default(),
            seed: 0,
        };
        let adapter = (kind.adapter)(setup).unwrap();
        for mode in [Mode::Shared, Mode::Alone] {
            for is_wrapped in [false, true] {
                let launch = Launch {
                    mode,
                    scratch: &scratch,
                    is_wrapped,
                    card: None,
                    worker: 0,
                    resources: &[],
                    has_whole_bundles: true,
                    only_cases: &[],
                    ends_at_a_failure: false,
                };
                let (_, parser) = adapter.invoke(&listing, &[0], &launch);
                parsers.push(if is_wrapped {
                    Box::new(PrintedSkips::new(parser, &rules))
                } else {
                    parser
                });
            }
        }
    }
    parsers
}

const FRAGMENTS: [&str; 28] = [
    "\n",
    "\r\n",
    "\"",
    "<",
    "é&lt;",
    "<TestCase name=\"a>b\">",
    "<Expression success=\"false\" type=\"CHECK\" filename=\"f\" line=\"1\">",
    "<OverallResult success=\"true\"/>",
    "</Original>",
    "</TestCase>",
    "HIP_SKIP_THIS_TEST",
    "f.cpp:1: FAILED:\n",
    "=====\ntest cases: 1 | 1 failed\n",
    "[ RUN      ] A.b\n",
    "[       OK ] A.b (1 ms)\n",
    "[  FAILED  ] A.b",
    "f.cpp:1: Failure\n",
    "[==========] 1 test ran.\n",
    "##jenkins[testStarted name='m.A.0']\n",
    "##jenkins[testFinished name='m.A.0']\n",
    "A[  0] (GB/s) PASSED: GPU[0] T[0] [  0],",
    " FAILED: ],",
    " 1.5",
    "skipping",
    "[==========] Running 1 test\n",
    "A.b...\n",
    "A.b passed\n",
    "Test skipped while initialization\n",
];

proptest! {
    #![proptest_config(crate::testing::seeded(300))]

    #[test]
    fn chunking_changes_nothing_and_no_bytes_panic(
        pieces in prop::collection::vec(prop_oneof![
            4 => prop::sample::select(&FRAGMENTS[..]).prop_map(|text| text.as_bytes().to_vec()),
            1 => prop::collection::vec(any::<u8>(), 0..6),
        ], 0..40),
        size in 1..40_usize,
    ) {
        let bytes = pieces.concat();
        let chunks: Vec<&[u8]> = bytes.chunks(size).collect();
        for (mut whole, mut chunked) in parsers().into_iter().zip(parsers()) {
            let expected = events(&mut *whole, &[&bytes], &Exit::SUCCESS);
            prop_assert_eq!(events(&mut *chunked, &chunks, &Exit::SUCCESS), expected);
        }
    }
}
