//! Known faults, by what runtimes and sanitizers print. They name a cause, and decide no status.

use crate::model::{Cause, Detail};

/// In lower case. The first cause with a match wins.
const SIGNS: [(Cause, &[&str]); 6] = [
    (Cause::Sanitizer, &["sanitizer: "]),
    (
        Cause::MemoryAccessFault,
        &[
            "memory access fault by gpu",
            "illegal memory access",
            "hiperrorillegaladdress",
            "unspecified launch failure",
        ],
    ),
    (Cause::GpuHang, &["gpu hang", "hw exception by gpu", "the launch timed out"]),
    (
        Cause::NoCodeObject,
        &["hiperrornobinaryforgpu", "no kernel image is available", "no compatible code object"],
    ),
    (
        Cause::MissingLibrary,
        &[
            "error while loading shared libraries",
            "cannot open shared object",
            "status_dll_not_found",
        ],
    ),
    (
        Cause::OutOfMemory,
        &["out of memory", "hiperroroutofmemory", "cudaerrormemoryallocation", "std::bad_alloc"],
    ),
];

/// What the C and C++ libraries and LLVM say before they abort, in lower case.
const LAST_WORDS: [&str; 8] = [
    "what(): ",
    "terminate called",
    "assertion `",
    "assertion '",
    "assertion failed",
    "llvm error",
    "double free",
    "stack smashing",
];
/// How the lines begin that frameworks print of an abort.
const FRAMING: [&str; 7] = ["=", "-", "~", ".", "<", "test cases:", "assertions:"];
/// How the last lines begin that GoogleTest, Google Benchmark and Boost.Test print before a test.
const PREAMBLES: [&str; 6] =
    ["[ RUN ", "[------", "[======", "***WARNING***", "Load Average:", "Running "];

/// Sets the cause and the clue, as far as the message and the output tell them.
pub fn diagnose(detail: &mut Detail) {
    let texts = [&detail.message, &detail.output].into_iter().flatten();
    let lines = Vec::from_iter(texts.flat_map(|text| text.lines()).map(str::trim));
    let last_with = |signs: &[&str]| {
        let has_one = |line: &str| signs.iter().any(|sign| line.contains(sign));
        lines.iter().rfind(|line| has_one(&line.to_lowercase())).map(|&line| line.to_owned())
    };
    for (cause, signs) in SIGNS {
        if let Some(line) = last_with(signs) {
            detail.cause = Some(cause);
            detail.clue = Some(line);
            return;
        }
    }
    // An abort is the program's own doing, and it has usually said why.
    if detail.message.as_ref().is_some_and(|message| message.contains("SIGABRT")) {
        let is_its_own =
            |line: &&str| !line.is_empty() && !FRAMING.iter().any(|start| line.starts_with(start));
        let output = detail.output.iter().flat_map(|output| output.lines()).map(str::trim);
        let is_a_preamble = |line: &str| PREAMBLES.iter().any(|start| line.starts_with(start));
        let last_line = output.rev().take_while(|line| !is_a_preamble(line)).find(is_its_own);
        detail.clue = last_with(&LAST_WORDS).or(last_line.map(str::to_owned));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_fault_is_recognised() {
        for (text, cause) in [
            ("Memory access fault by GPU node-1 on address 0x7f", Some(Cause::MemoryAccessFault)),
            ("HW Exception by GPU node-4 reason :GPU Hang", Some(Cause::GpuHang)),
            ("hipErrorNoBinaryForGpu: Unable to find code object", Some(Cause::NoCodeObject)),
            ("hipMalloc: hipErrorOutOfMemory", Some(Cause::OutOfMemory)),
            ("./a: error while loading shared libraries: libx.so", Some(Cause::MissingLibrary)),
            ("SUMMARY: AddressSanitizer: out of memory", Some(Cause::Sanitizer)),
            ("41 == 42", None),
        ] {
            let mut detail = Detail::saying(format!("before\n{text}\nafter"));
            diagnose(&mut detail);
            assert_eq!(detail.cause, cause, "{text}");
            assert_eq!(detail.clue.as_deref(), cause.map(|_| text));
        }
    }
}
