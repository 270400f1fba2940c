//! Looking inside a program without running it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use aho_corasick::AhoCorasick;

/// By content and name, not permission: artifacts lose their executable bits, and such a binary
/// must be reported rather than passed over.
pub fn is_program(path: &Path) -> bool {
    why_not_a_program(path).is_none()
}

pub fn why_not_a_program(path: &Path) -> Option<String> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_library = name.contains(".so.")
        || [".so", ".dll", ".o", ".debug"].iter().any(|suffix| name.ends_with(suffix));
    if is_library {
        return Some("it is named as a library or an object file is".to_owned());
    }
    if !path.is_file() {
        return Some("it is not a regular file".to_owned());
    }
    let mut magic = Vec::new();
    if let Err(cause) = File::open(path).and_then(|file| file.take(4).read_to_end(&mut magic)) {
        return Some(format!("it cannot be read: {cause}"));
    }
    if magic == b"\x7fELF" || magic.starts_with(b"MZ") && name.ends_with(".exe") {
        None
    } else if magic.starts_with(b"#!") {
        Some("it is a script, which is run only if `binaries` names that very file".to_owned())
    } else {
        Some("it is not a program".to_owned())
    }
}

/// Which of the search's strings comes first in a program.
pub fn first_string(path: &Path, search: &AhoCorasick) -> Option<usize> {
    if !is_program(path) {
        return None;
    }
    let found = search.stream_find_iter(File::open(path).ok()?).next()?.ok()?;
    Some(found.pattern().as_usize())
}

/// Whether a program holds `text`, or is a script, whose program cannot be seen.
pub fn may_hold(path: &Path, text: &str) -> bool {
    let search = AhoCorasick::new([text]).expect("the text is short");
    !is_program(path) || first_string(path, &search).is_some()
}
