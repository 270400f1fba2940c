//! Known faults, by what runtimes and sanitizers print. They name a cause, and decide no status.

use crate::model::Cause;

/// In lower case. The first cause with a match wins.
const SIGNS: [(Cause, &[&str]); 6] = [
    (Cause::Sanitizer, &["sanitizer: "]),
    (
        Cause::MemoryAccessFault,
        &["memory access fault by gpu", "illegal memory access", "hiperrorillegaladdress"],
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

pub fn recognise<'a>(texts: impl Iterator<Item = &'a str>) -> Option<Cause> {
    let text = texts.collect::<Vec<_>>().join("\n").to_lowercase();
    for (cause, signs) in SIGNS {
        if signs.iter().any(|sign| text.contains(sign)) {
            return Some(cause);
        }
    }
    None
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
            assert_eq!(recognise([text].into_iter()), cause, "{text}");
        }
    }
}
