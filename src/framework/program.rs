//! Looking inside a program without running it.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use aho_corasick::AhoCorasick;

/// By content and name, not permission: artifacts lose their executable bits, and such a binary
/// must be reported rather than passed over.
pub fn is_program(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_library = name.contains(".so.")
        || [".so", ".dll", ".o", ".debug"].iter().any(|suffix| name.ends_with(suffix));
    if is_library || !path.is_file() {
        return false;
    }
    let mut magic = [0; 4];
    if File::open(path).and_then(|mut file| file.read_exact(&mut magic)).is_err() {
        return false;
    }
    magic == *b"\x7fELF" || magic.starts_with(b"MZ") && name.ends_with(".exe")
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
