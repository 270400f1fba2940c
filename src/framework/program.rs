//! Looking inside a program without running it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use memchr::memmem;

use crate::process::is_cut_short;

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
    } else if magic.starts_with(SHEBANG) {
        Some("it is a script, which is run only if `binaries` names that very file".to_owned())
    } else {
        Some("it is not a program".to_owned())
    }
}

const SHEBANG: &[u8] = b"#!";

/// A program, a library or a script, as opposed to data that a test may write.
pub fn is_code(path: &Path) -> bool {
    const SCRIPTS: [&str; 6] = ["sh", "py", "cmake", "ps1", "cmd", "bat"];
    let is_a_script =
        SCRIPTS.iter().any(|script| path.extension().is_some_and(|own| own == *script));
    if !path.is_file() {
        return false;
    }
    let magic = magic(path);
    is_a_script || [&b"\x7fELF"[..], b"MZ", SHEBANG].iter().any(|start| magic.starts_with(start))
}

pub fn starts_as_a_script(path: &Path) -> bool {
    path.is_file() && magic(path).starts_with(SHEBANG)
}

/// Why it is only what a broken download or a full disk has left of a program.
pub fn damage(path: &Path) -> Option<&'static str> {
    let is_named_as_one = path.extension().is_none_or(|extension| extension == "exe");
    let Ok(file) = path.metadata() else {
        return (is_named_as_one && path.is_symlink()).then_some("is a link to nothing");
    };
    if !file.is_file() {
        None
    } else if is_program(path) {
        is_cut_short(path).then_some("is damaged: it is cut short")
    } else if which::which(path).is_ok() || path.extension().is_some_and(|own| own == "exe") {
        let magic = magic(path);
        let is_blank = magic.iter().all(|&byte| byte == 0) || b"\x7fELF".starts_with(&magic);
        (is_blank && !is_code(path)).then_some("is damaged: it is empty")
    } else {
        None
    }
}

fn magic(path: &Path) -> Vec<u8> {
    let mut magic = Vec::new();
    _ = File::open(path).and_then(|file| file.take(4).read_to_end(&mut magic));
    magic
}

/// Which of `texts` a file holds, by their indexes, in the order that they come. One may repeat.
pub fn strings(path: &Path, texts: Vec<&str>) -> impl Iterator<Item = usize> {
    File::open(path).ok().map(|file| search(file, texts)).into_iter().flatten()
}

/// Whether a program holds any of `texts`, or is a script, whose program cannot be seen.
pub fn may_hold(path: &Path, texts: &[&str]) -> bool {
    !is_program(path) || strings(path, texts.to_vec()).next().is_some()
}

const BLOCK: u64 = 64 * 1024;

/// By blocks, since a search of a stream is several times slower and this may read a gigabyte.
fn search(mut file: impl Read, texts: Vec<&str>) -> impl Iterator<Item = usize> {
    let longest = texts.iter().map(|text| text.len()).max().unwrap_or(0);
    let mut block = Vec::new();
    let search_next_block = move || {
        // A text may have begun in the last.
        block.drain(..block.len().saturating_sub(longest));
        let Ok(1..) = file.by_ref().take(BLOCK).read_to_end(&mut block) else { return None };
        let mut by_position = BTreeMap::new();
        for (index, text) in texts.iter().enumerate() {
            if let Some(position) = memmem::find(&block, text.as_bytes()) {
                by_position.insert(position, index);
            }
        }
        Some(by_position.into_values())
    };
    std::iter::from_fn(search_next_block).flatten()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(file: impl Read, texts: &[&str]) -> bool {
        search(file, texts.to_vec()).next().is_some()
    }

    #[test]
    fn a_text_is_found_wherever_a_block_ends() {
        for before in BLOCK - 8..=BLOCK {
            let file = |text: &'static [u8]| std::io::repeat(0).take(before).chain(text);
            assert!(holds(file(b"OpenCL"), &["cuda", "OpenCL"]), "after {before} bytes");
            assert!(!holds(file(b"OpenC"), &["cuda", "OpenCL"]), "after {before} bytes");
        }
    }

    #[test]
    fn texts_come_in_the_order_of_the_file() {
        assert_eq!(Vec::from_iter(search(&b"second first"[..], vec!["first", "second"])), [1, 0]);
    }
}
